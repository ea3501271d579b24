static int total;

static void note(int n)                         // 4
{
    if (n < 0)                                  // 4
        return;                                 // 1
    total += n;                                 // 3
}                                               // 3

static int classify(int n)                      // 6
{
    switch (n) {                                // 6
    case 0:                                     // 1
        total++;                                // 1
    case 1:                                     // 2
        break;                                  // 2
    case 9:                                     // 0
    case 10:                                    // -
        return -1;                              // 0
    default:                                    // 4
        goto other;                             // 4
    }
    return 0;                                   // 2
other:                                          // 4
    return n > 2 && n < 5 ? 1 : 2;              // 4
}

static int interpret(const char *code)          // 1
{
    static void *const handlers[] = {&&stop, &&twice, &&more};
    int value = 1;                              // 1
    goto *handlers[*code++ - '0'];              // 1
twice:
    value *= 2;                                 // 3
    goto *handlers[*code++ - '0'];              // 3
more:
    value++;                                    // 1
    goto *handlers[*code++ - '0'];              // 1
stop:
    return value;                               // 1
}

__attribute__((no_profile_instrument_function)) static int hidden(void)
{
    return 1;                                   // -
}

int main(int argc, char **argv)                 // 1
{
    for (int i = -1; i < 3; i++)                // 5
        note(i);                                // 4
    for (int i = 0; i < 6; i++) classify(i);    // 7
    for (int i = 0; i < 3 * argc; i++) for (int j = 0; j < 4; j++) if (j & 1) total++; // 16
    int left = 100 * argc;                      // 1
    while (1) {
        if (--left == 0)                        // 100
            break;                              // 1
        if (left % 10)                          // 99
            continue;                           // 90
        total++;                                // 9
    }
    (void)argv, (void)0;                        // -
    total++; goto ahead; back: total++;         // 2
ahead:
    if (argc-- > 0)                             // 2
        goto back;                              // 1
    do total--; while (++left < 5);             // 5
    return interpret("12110") != 12 * hidden(); // 1
}
