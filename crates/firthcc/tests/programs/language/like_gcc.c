/* What C leaves open, or GNU C adds, and where a program can tell one compiler from another. GCC passes this too. */
#include "check.h"

#define AFTER(empty, ...) __VA_OPT__(unsigned empty) ## long
#define BEFORE(empty, ...) unsigned ## __VA_OPT__(empty long)
#define JOINED(word, ...) __VA_OPT__(unsigned word) ## ng
#define JOIN(a, b) a##b
HAS_TYPE(unsigned long, AFTER(, 1));
HAS_TYPE(unsigned long, BEFORE(, 1));
HAS_TYPE(unsigned long, JOINED(lo, 1));
int JOIN(delay, 10µs);

typedef int over __attribute__((aligned(8)));
typedef int under __attribute__((aligned(1)));
_Static_assert(sizeof(struct { char c; over whole : 8; }) == 8, "");
_Static_assert(sizeof(struct { char c; over part : 7; }) == 16, "");
_Static_assert(_Alignof(struct { under whole : 32; }) == 4, "");
_Static_assert(sizeof(struct __attribute__((ms_struct)) { char a : 1; int b : 1; char c; }) == 12, "");
struct late { char c; int i; } [[gnu::packed]];
struct [[packed]] bare { char c; int i; };
struct [[gnu::packed]] tight { char c; int i; };
struct __attribute__((copy((struct tight *)0))) alike { char c; int i; };
_Static_assert(sizeof(struct late) == 8 && sizeof(struct bare) == 8 && sizeof(struct alike) == 5, "");
typedef char cell __attribute__((aligned(64)));
typedef char cell;
_Static_assert(_Alignof(cell) == 64, "");
int model __attribute__((aligned(256))), twin __attribute__((copy(model)));
_Static_assert(__alignof__(*&twin) == 256 && __alignof__(*(char *)(long *)&delay10µs) >= 4, "");

#define IS_NULL(x) _Generic(model ? (int *)0 : (x), int *: 1, default: 0)
_Static_assert(IS_NULL((void *)(1 - 1)) && IS_NULL((void *)(int)0.0) && IS_NULL((void *)(0 && 1 / 0)), "");
_Static_assert(IS_NULL((void *)(__builtin_constant_p(1) ? 0l : model)), "");
_Static_assert(!IS_NULL((void *)(void *)0) && !IS_NULL((void *)(long)(0 && model)), "");
_Static_assert(!IS_NULL((void *)(1 ? 0l : model)) && !IS_NULL((void *)(long)(1.0 - 1.0)), "");

static void wide_bit_fields(void) {
    struct { unsigned long a : 40; long b : 40; unsigned long c : 33; unsigned d : 3, e : 8; } s = {OPAQUE(-1), -1, 1};
    CHECK(s.a + 1 == 0 && s.a + 1L == 1L << 40 && s.a << 8 == 0xffffffff00 && s.a == -1);
    CHECK(-s.c == 0x1ffffffff && s.a + s.b == 0xfffffffffe && s.c - 2 + s.a == 0x1fffffffe && ~s.a == 0);
    CHECK(_Generic(s.d, unsigned: 0, int: 0, default: 1) && _Generic(s.e, unsigned char: 1));
    s.a /= -1;
    CHECK(s.a == 1);
}

static int ticks;
static int tick(void) { return ++ticks; }
static int digits(int a, int b, int c) { return 100 * a + 10 * b + c; }
static int last(int count; const int values[count], int count) { return values[count - 1]; }

char *strpbrk(const char *, const char *) __asm__("own_finder");
char *finder(const char *text, const char *set) __asm__("own_finder");
char *finder(const char *text, const char *set) { return (char *)set; }

__attribute__((target_clones("avx2", "arch=znver2", "default"))) int cloned(void) { static int calls; return ++calls; }
int chosen(void) __attribute__((ifunc("choose"))), second_name(void) __attribute__((weak, alias("chosen")));
static void *choose(void) { return tick; }

#pragma GCC push_options
#pragma GCC target("avx2")
#if !__AVX2__ || !__SSE4_2__
#error
#endif
#pragma GCC pop_options
#ifdef __AVX2__
#error
#endif

#if 0
R"(
#endif
)"
#endif

int unknown, *somewhere;
static long identities[] = {
    unknown * 0 + 1, unknown - (unknown - 2), somewhere - (somewhere + 3), (unknown | -1) + (unknown == unknown),
    unknown ? 4 : 4, (unknown || 1) + ((unsigned)unknown >= 0),
};

int main(void) {
    CHECK(!__builtin_memcmp(identities, (long[]){1, 2, -3, 0, 4, 2}, sizeof identities));
    CHECK(OPAQUE(&__func__[0]) != OPAQUE(&"main"[0]));
    static int mask = ({ 1 << 3; }), differ = &model != &twin;
    static const char *name = __builtin_strrchr("a/b/c", '/') + 1;
    CHECK(mask == 8 && differ && *name == 'c');
    wide_bit_fields();
    CHECK(digits(tick(), tick(), tick()) == 321 && second_name() == 4);
    CHECK(last((int[]){3, 5}, 2) == 5);
    CHECK(*__builtin_strpbrk(OPAQUE("abc"), OPAQUE("cb")) == 'c');
    CHECK(cloned() == 1 && OPAQUE(cloned)() == 2);
    CHECK(OPAQUE(7 + 3i) / (2 + 5i) == -1i && (7 + 3i) / (2 + 5i) == -1i && OPAQUE(90 + 7i) / (5 + 2i) == 18 + 1i);
    CHECK(__builtin_strcmp(R"x(\n)"
)x", "\\n)\"\n") == 0 && sizeof LR"(a)" == 8);
}
