/* `asm goto`: every way out has the values that it should, however the number of the way is used. */
#include "check.h"

#define CHOOSE "cmpl $1, %[n]; je %l[one]; cmpl $2, %[n]; je %l[two]; cmpl $3, %[n]; je %l[three]"

static int calls;
APART static int note(int value) { return calls++, value; }

static inline int way(int n) {
    __asm__ goto(CHOOSE : : [n] "r"(n) : "cc" : one, two, three);
    return 0;
one: return 1;
two: return 2;
three: return 3;
}

APART static int as_value(int n) { return 10 * way(n) + way(n + 1); }

APART static int with_shared_targets(int n) {
    __asm__ goto(CHOOSE : : [n] "r"(n) : "cc" : one, two, three);
three: return note(7) + n;
one: two: return note(8) - n;
}

APART static int ignored_twice(int n) {
    way(n), way(n + 1);
    return n;
}

/* The statement takes nearly every register, so values are spilled and reloaded around it. */
APART static long under_pressure(long a, long b, long c, long d, long e, int count) {
    for (int n = 0; n < count; n++) {
        __asm__ goto("addq $100, %[a]; " CHOOSE : [a] "+r"(a) : [n] "r"(n % 5)
                     : "cc", "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12" : one, two, three);
        b += a;
        continue;
    one: c += note(b);
    two: d ^= c;
        continue;
    three: e += d + a;
    }
    return a + 3 * b + 5 * c + 7 * d + 11 * e;
}

static long plainly(long a, long b, long c, long d, long e, int count) {
    for (int n = 0; n < count; n++) {
        a += 100;
        switch (n % 5) {
        default: b += a; break;
        case 1: c += (int)b;
        case 2: d ^= c; break;
        case 3: e += d + a;
        }
    }
    return a + 3 * b + 5 * c + 7 * d + 11 * e;
}

APART static int with_a_flag(int n) {
    _Bool less;
    __asm__ goto("cmpl $0, %1; jne %l[other]" : "=@ccl"(less) : "r"(n) : : other);
    return 10 + less;
other: return 20 + less;
}

APART static int as_a_loop(int n) {
    int sum = 0;
again: sum += n;
    __asm__ goto("decl %0; jnz %l[again]" : "+r"(n) : : "cc" : again);
    return sum;
}

int main(void) {
    CHECK(as_value(0) == 1 && as_value(1) == 12 && as_value(2) == 23 && as_value(3) == 30);
    CHECK(with_shared_targets(0) == 7 && with_shared_targets(1) == 7 && with_shared_targets(2) == 6);
    CHECK(with_shared_targets(3) == 10 && calls == 4 && ignored_twice(1) == 1);
    CHECK(under_pressure(1, 2, 3, 4, 5, 23) == plainly(1, 2, 3, 4, 5, 23));
    CHECK(with_a_flag(0) == 10 && with_a_flag(-1) == 21 && with_a_flag(1) == 20);
    CHECK(as_a_loop(10) == 55);
}
