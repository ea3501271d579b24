int calls;

void plugin(void)
{
    calls++;                                    // 2
}
