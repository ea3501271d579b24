static int half(int x) { return x / 2; }
int (*step)(int) = half;
char bytes[64];
int main(int argc, char **argv)
{
    int sum = 0;
    for (int i = 0; i < 10; i++) {
        sum += step(i) % (argc + 3) + bytes[i * argc];
        __builtin_memset(bytes + 16, 0, i);
    }
    return sum < 0;
}
