/* Variables in registers and in segments, and the rarer operands of `asm`. */
#include "check.h"

register long total __asm__("r14");
register int *cursor __asm__("%r15");
register char *stack __asm__("rsp");

APART static void step(void) { total += *cursor++; }

APART static long crowded(volatile long *values) {
    long a = values[0], b = values[1], c = values[2], d = values[3], e = values[4], f = values[5];
    step();
    return a + b + c + d + e + f;
}

struct block { long word; char bytes[3]; unsigned low : 3, high : 9; double real; };
__thread struct block own;

static void segments(void) {
    char *base = *(char *__seg_fs *)0;
    __seg_fs struct block *far = (__seg_fs struct block *)((char *)&own - base);
    far->word = 5, far->bytes[OPAQUE(2)] = 6, far->high = 300, far->low = 1, far->real = 1.5;
    far->word *= 3;
    __asm__ volatile("incq %0" : "+m"(far->word) : : "memory");
    CHECK(own.word == 16 && own.bytes[2] == 6 && own.high == 300 && own.low == 1 && own.real == 1.5);
    struct block copy = *far;
    CHECK(copy.high == 300 && far->high == 300 && far->real == 1.5);
}

int main(void) {
    long outer_total = total, values[] = {1, 2, 3, 4, 5, 6};
    int *outer_cursor = cursor, numbers[] = {10, 20};
    total = 0, cursor = numbers;
    step();
    CHECK(crowded(values) == 21 && total == 30 && cursor == numbers + 2);
    __asm__("incq %0" : "+r"(total), "+r"(stack));
    CHECK(total == 31 && (char *)values - stack < 4096 && (char *)values - stack > -256);
    total = outer_total, cursor = outer_cursor;

    register void *frame __asm__("rbp");
    void *copy;
    __asm__("mov %1, %0" : "=r"(copy) : "r"(frame));
    CHECK(copy == __builtin_frame_address(0));
    segments();

    int count = 1;
    unsigned long word;
    __asm__("decl %0" : "=m"(count) : "0"(count));
    __asm__("movq $3, %0" : "=r"((unsigned long)word));
    CHECK(count == 0 && word == 3);
}
