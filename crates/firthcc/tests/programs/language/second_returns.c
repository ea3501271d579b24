// Functions that call setjmp are optimized, and still see the latest values when it returns again.
#include <setjmp.h>
#include <signal.h>

#include "check.h"

static jmp_buf place;
static sigjmp_buf signal_place;
static void *words[5];

APART static void leave(int code) { longjmp(place, code); }
APART static void leave_by_builtin(void) { __builtin_longjmp(words, 1); }
APART static int opaque(int value) { return value; }
APART static void touch(void *address) { (void)address; }

static int counts_its_returns(void) {
    int returns = 0, last[2] = {0, 0};
    _Bool odd = 0;
    double half = 0;
    int code = setjmp(place);
    returns++, odd = !odd, half += 0.5, last[returns & 1] = code;
    if (returns < 5) leave(returns + 10);
    return returns * 1000 + odd * 100 + (int)(half * 2) + last[0] + last[1];
}

static int keeps_what_it_never_changes(int a, int b) {
    int product = a * b, sum = opaque(a) + b;
    if (setjmp(place)) return product + sum;
    long total = 0;
    for (int i = 0; i < 100; i++) total += opaque(i) * opaque(i + a) + opaque(b);
    leave(total != 0);
    return -1;
}

static int stores_before_a_call_stay(void) {
    int steps[4] = {0};
    if (setjmp(place)) return steps[opaque(2)];
    steps[opaque(2)] = 7;
    leave(1);
    steps[opaque(2)] = 8;
    return -1;
}

static int comes_back_to_an_earlier_iteration(void) {
    int kept = 0;
    for (int i = opaque(3); i < 10; i++) {
        if (i == 3) {
            kept = i * 11;
            if (setjmp(place)) return kept;
        }
        if (i == 8) leave(1);
    }
    return -1;
}

static void on_signal(int number) { siglongjmp(signal_place, number); }

static int comes_back_from_a_fault(int *nowhere) {
    volatile int stage = 0;
    signal(SIGSEGV, on_signal);
    if (sigsetjmp(signal_place, 1)) return stage;
    stage = 1;
    *(volatile int *)nowhere = 0;
    stage = 2;
    return -1;
}

static int recurs(int depth) {
    if (depth == 3 && setjmp(place)) return depth;
    if (depth == 0) leave(1);
    return recurs(depth - 1);
}

static int builtin_finds_its_frame(int length) {
    _Alignas(64) int aligned[4] = {length};
    char variable[length];
    volatile int returns = 0;
    int unchanged = opaque(length) * 3;
    touch(aligned), touch(variable);
    __builtin_setjmp(words);
    if (++returns < 3) leave_by_builtin();
    return aligned[0] + returns + unchanged;
}

int main(void) {
    CHECK(counts_its_returns() == 5000 + 100 + 5 + 13 + 14);
    CHECK(keeps_what_it_never_changes(opaque(6), opaque(7)) == 55);
    CHECK(stores_before_a_call_stay() == 7);
    CHECK(comes_back_to_an_earlier_iteration() == 33);
    CHECK(comes_back_from_a_fault((int *)(long)opaque(8)) == 1);
    CHECK(recurs(5) == 3);
    CHECK(builtin_finds_its_frame(opaque(10)) == 43);
}
