/* The loops have no volatile or atomic access. The empty `asm` keeps the store of their progress inside them. */
long rounds[4], data[64], sink;

#define SHOW(index, value) do { rounds[index] = value; __asm__("" : "+m"(rounds[index])); } while (0)

static void *counted(void *limit)
{
    for (long i = 0; i < (long)limit; i++) {
        if (i == 2)
            data[0] += 5;                       // 1
        else
            data[i & 63] ^= i;                  /* often */
        if (data[1] == -77)
            sink = 3;                           // 0
        SHOW(0, i);                             /* often */
    }
    return 0;                                   // 0
}

static void *searching(void *limit)
{
    unsigned long x = 1, i = 0;                 // 1
    while (x != 0) {
        if (x & 2)
            x = 5 * x + 2;                      /* often */
        else
            x += 2;                             /* often */
        SHOW(1, ++i);
    }
    return limit;                               // 0
}

__attribute__((noinline)) static long step(long i)
{
    if (__builtin_expect(i == 1, 1))
        sink += 2;                              // 1
    if (__builtin_expect(i < 0, 1))
        return 9;                               // 0
    return i % 7;                               /* often */
}

static void *calling(void *limit)
{
    for (long i = 0; i < (long)limit; i++)
        SHOW(2, i + step(i) / 8);
    return 0;                                   // 0
}

__attribute__((noinline)) static long descend(long depth, long i)
{
    SHOW(3, i);
    if (depth == 0)
        return i + 1;                           /* often */
    return descend(depth - 1, descend(depth - 1, i));
}

static void *recursing(void *limit)
{
    sink = descend(60, 0);                      // 1
    return limit;                               // 0
}

void *(*const workers[4])(void *) = {counted, searching, calling, recursing};
