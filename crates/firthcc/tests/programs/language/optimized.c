/* Programs that come close to what the passes for loops, memory and whole modules assume. */
#include <setjmp.h>

#include "check.h"

APART int same(int value) { return value; }

/* The only read of a static goes through a phi once the branch on `known` is threaded. */
static int table[80];

APART void set(int index, int value) { table[index] = value; }

APART int get(int first, int unknown) {
    int index, known;
    if (first) index = same(1), known = 1;
    else index = same(2), known = unknown;
    int *place = &table[index];
    if (known) same(5);
    else same(6), same(7);
    return *place;
}

/* A function may trap though it takes no argument and touches no memory that changes. */
extern int missing_function(void) __attribute__((weak, const));
extern const int missing_constant __attribute__((weak));
__attribute__((noinline)) static int read_missing(void) { return missing_constant; }

APART int guarded(const int *wanted, int count) {
    int sum = 0;
    for (int i = 0; i < count; i++) if (wanted[i]) sum += missing_function();
    for (int i = 0; i < count; i++) if (wanted[i]) sum += read_missing();
    return sum;
}

/* No callee can read through a `restrict` parameter, but one can jump to a caller that does. */
static jmp_buf on_failure;
int status;

APART void fail(void) { longjmp(on_failure, 1); }
APART void attempt(int *restrict out) { *out = 1, fail(), *out = 2; }

APART int status_after_failure(void) {
    if (!setjmp(on_failure)) attempt(&status);
    return status;
}

/* Members that no integer is as wide as, at either end of a long chain of copies. */
typedef int wide __attribute__((vector_size(32)));
struct extended { long double value; };
struct vector { wide value; };

APART void pass_out(long double value, struct extended *out) {
    struct extended a, b, c, d, e, f;
    a.value = value, b = a, c = b, d = c, e = d, f = e, *out = f;
}

APART void pass_in(const struct vector *in, wide *out) {
    struct vector a, b, c, d, e, f;
    a = *in, b = a, c = b, d = c, e = d, f = e, *out = f.value;
}

/* All lanes turn by one amount that is not a constant. */
APART void rotate(unsigned *words, int count, int by) {
    for (int i = 0; i < count; i++) words[i] = words[i] << (by & 31) | words[i] >> (-by & 31);
}

int main(void) {
    set(1, 5), set(2, 6);
    CHECK(get(1, 0) == 5 && get(0, 1) == 6);
    CHECK(guarded((int[9]){0}, 9) == 0);
    CHECK(status_after_failure() == 1);

    struct extended extended;
    wide lanes;
    pass_out(2.5, &extended), pass_in(&(struct vector){{1, 2, 3, 4, 5, 6, 7, 8}}, &lanes);
    CHECK(extended.value == 2.5 && lanes[0] == 1 && lanes[7] == 8);

    unsigned words[19] = {[0 ... 18] = 0x12345678};
    rotate(words, 19, 0), rotate(words, 19, 40);
    CHECK(words[0] == 0x34567812 && words[15] == 0x34567812 && words[18] == 0x34567812);
}
