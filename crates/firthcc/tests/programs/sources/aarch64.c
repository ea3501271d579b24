/* What AArch64 does in a way of its own. It prints each check that fails. */
#include <execinfo.h>
#include <float.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define CHECK(test) ((test) || printf("%d: %s\n", __LINE__, #test))
#define CALLED __attribute__((noipa))

_Static_assert((char)-1 > 0 && L'\0' - 1 > 0 && LDBL_MANT_DIG == 113 && sizeof(va_list) == 32, "the data model");
_Static_assert(sizeof(struct { char c; int : 0; char d; }) == 8, "a bit-field without a name aligns");

__thread int own = 5;
int counter, cleaned;
__int128 pair;

static void clean(int *value) { cleaned += *value; }

static void *count(void *unused) {
    __attribute__((cleanup(clean))) int zero = 0;
    for (int i = 0; i < 10000; i++) own++, __atomic_fetch_add(&counter, 1, __ATOMIC_RELAXED);
    return own == 10005 ? unused : &own;
}

static void *leave(void *unused) {
    __attribute__((cleanup(clean))) int seven = 7;
    pthread_exit(unused);
}

CALLED int depth(char *touched) {
    void *frames[32];
    return *touched = backtrace(frames, 32);
}

CALLED int large(int n) {
    char bytes[100000];
    _Alignas(256) char aligned[64];
    char dynamic[n];
    bytes[99999] = dynamic[n - 1] = 1;
    return depth(bytes) + depth(dynamic) + depth(aligned) + bytes[99999] + ((long)aligned & 255);
}

CALLED int is_in_range(long x) { return x <= __LONG_MAX__ && x >= -__LONG_MAX__ - 1; }

typedef int Vector __attribute__((vector_size(16)));
CALLED double keep(double x) { __asm__ volatile("" ::: "v8", "v9", "v10"); return x; }
CALLED int across(Vector v) { return keep(1) + (v + v)[3]; }

typedef struct { float x, y, z; } Point;
CALLED float sum(int n, ...) {
    va_list list;
    va_start(list, n);
    float total = 0;
    while (n--) total += va_arg(list, Point).z;
    return total;
}

#ifdef ASM
static void assembly(void) {
    long sum = 40, memory = 3;
    int is_less;
    double root;
    __asm__("add %0, %0, %1" : "+r"(sum) : "rI"(2));
    __asm__("cmp %w1, %w2" : "=@cclt"(is_less) : "r"(-1), "rZ"(0));
    __asm__("fsqrt %d0, %d1" : "=w"(root) : "w"(9.0));
    __fp16 half = 1.5;
    __asm__("fcvt s0, %h0; fadd s0, s0, s0; fcvt %h0, s0" : "+w"(half) : : "v0");
    CHECK(half == 3);
    __asm__("str %x1, %0" : "=Q"(memory) : "rZ"(0L));
    Vector v = {1, 2, 3, 4};
    __asm__("ld1r {%0.4s}, [%1]" : "=w"(v) : "r"(&counter) : "memory");
    register long x0 __asm__("x0"), x8 __asm__("x8") = 172;
    __asm__ volatile("svc #0" : "=r"(x0) : "r"(x8));
    long process = x0;
    CHECK(sum == 42 && is_less && root == 3 && !memory && v[2] == counter && process > 0);
    __asm__ goto("cbnz %0, %l1" ::"r"(sum)::taken);
    CHECK(0);
taken:;
}
#else
static void assembly(void) {}
#endif

int main(void) {
    pthread_t threads[2];
    void *result;
    for (int i = 0; i < 2; i++) pthread_create(&threads[i], 0, count, 0);
    for (int i = 0; i < 2; i++) CHECK(!pthread_join(threads[i], &result) && !result);
    CHECK(counter == 20000 && own == 5);
#ifdef __EXCEPTIONS
    pthread_create(threads, 0, leave, 0), pthread_join(threads[0], 0);
    CHECK(cleaned == 7);
#endif
    signed char small = -3, expected = -3;
    CHECK(__atomic_compare_exchange_n(&small, &expected, 9, 0, 5, 5) && __atomic_exchange_n(&small, 1, 5) == 9);
    CHECK(__sync_bool_compare_and_swap(&pair, 0, (__int128)3 << 70) && !__sync_bool_compare_and_swap(&pair, 0, 1));
    CHECK(is_in_range(counter));
    char byte;
    CHECK(pair >> 70 == 3 && large(9000) == 3 * (depth(&byte) + 1) + 1);
    Point p = {1, 2, 3};
    CHECK(across((Vector){1, 2, 3, 4}) == 9 && sum(4, p, p, p, p) == 12);
    char text[64];
    snprintf(text, sizeof text, "%.30Lf", 1.0L / 3);
    CHECK(!strcmp(text, "0.333333333333333333333333333333"));
    __builtin___clear_cache(text, text + 8);
    assembly();
    return 0;
}
