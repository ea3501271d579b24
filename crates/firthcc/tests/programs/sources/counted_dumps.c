void __gcov_dump(void), __gcov_reset(void), __gcov_flush(void);

static int work;

int main(void)
{
    work++;                                     // 0
    __gcov_reset();
    work++;                                     // 1
    __gcov_flush();
    work++;                                     // 1
    __gcov_dump();
    work++;                                     // 0
    return 0;                                   // 0
}
