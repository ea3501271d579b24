#include "check.h"
#define SHAPE(size, align, ...) extern __VA_ARGS__ JOIN(object, __LINE__); \
    _Static_assert(sizeof JOIN(object, __LINE__) == size && __alignof__(JOIN(object, __LINE__)) == align, #__VA_ARGS__)
#define JOIN(a, b) PASTE(a, b)
#define PASTE(a, b) a##b

typedef long __attribute__((aligned(2))) loose_long;

SHAPE(8, 4, struct { char c; int bits : 25; });
SHAPE(4, 4, struct { char c; int bits : 24; });
SHAPE(5, 1, struct { char c; int : 0; char d; });
SHAPE(3, 1, struct { char c; int : 9; });
SHAPE(5, 1, struct __attribute__((packed)) { char c; int bits : 25; });
SHAPE(32, 16, struct { char c; _Alignas(16) char d; });
SHAPE(10, 2, struct { char c; loose_long l; });
SHAPE(4, 4, struct { char c; int tail[]; });
SHAPE(0, 1, struct {});
SHAPE(1, 1, enum __attribute__((packed)) { SMALL = 200 });
SHAPE(8, 8, enum { LARGE = 1L << 40 });
SHAPE(8, 8, _Atomic struct { int a, b; });
#pragma pack(push, 2)
SHAPE(10, 2, struct { char c; double d; });
#pragma pack(pop)
SHAPE(16, 8, struct { char c; double d; });

struct __attribute__((packed)) bits { unsigned a : 3; signed b : 20; char guard; unsigned c : 1; long d : 64; _Bool e : 1; };
struct bits fixed = { 5, -2, 'g', 1, -0x123456789abcdef, 1 };

int main(void) {
    struct bits local = { OPAQUE(5), -2, 'g', 1, -0x123456789abcdef, 1 };
    for (struct bits *p = &local; p; p = p == &local ? &fixed : 0) {
        CHECK(p->a == 5 && p->b == -2 && p->guard == 'g' && p->c == 1 && p->d == -0x123456789abcdef && p->e);
        CHECK((p->a += 4) == 1 && (p->b = 1 << 19) == -(1 << 19) && p->a - 2 < 0);
        p->d = ~p->d;
        CHECK(p->a == 1 && p->guard == 'g' && p->c == 1 && p->d == 0x123456789abcdee && p->e);
    }
    _Alignas(64) char aligned[3];
    CHECK(OPAQUE((long)aligned) % 64 == 0);
    CHECK(__builtin_offsetof(struct { int a; struct { char b[4][3]; }; }, b[OPAQUE(2)][1]) == 11);
}
