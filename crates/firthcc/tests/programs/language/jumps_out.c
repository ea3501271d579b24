/* A `goto` from a nested function to a label of one around it. */
#include "check.h"

APART static void use_stack(void) {
    volatile char filler[512];
    for (int index = 0; index < 512; index++) filler[index] = 0x55;
}

/* Variables that the nested functions do not share have their latest values too. */
APART static int search(int wanted) {
    __label__ found, failed;
    int steps = 0;
    void descend(int depth) {
        void give_up(void) { goto failed; }
        if (depth == wanted) goto found;
        if (depth == 5) give_up();
        descend(depth + 1);
    }
    for (;;) steps += 10, descend(0), steps = -1;
found:
    return steps + wanted;
failed:
    return -steps;
}

APART static int keeps_arrays(int length) {
    __label__ again;
    int rounds = 0;
    char array[length];
    __builtin_memset(array, 1, length);
    void repeat(void) { goto again; }
again:
    use_stack();
    if (++rounds < 3) repeat();
    int sum = 0;
    for (int index = 0; index < length; index++) sum += array[index];
    return sum + rounds;
}

int main(void) {
    CHECK(search(3) == 13 && search(9) == -10);
    CHECK(keeps_arrays(200) == 203);
}
