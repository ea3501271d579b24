#include "check.h"

struct point { int x, y; };
struct shape { char name[4]; struct point corners[2]; union { long wide; char narrow; }; };
int numbers[8], *const literal = (int[]){ 6, 7 };

#define DECLARATIONS(storage) \
    storage struct shape elided = { "abcd", 1, 2, 3, 4, 5 }; \
    storage struct shape designated = { .corners[0].y = 2, 3, .wide = -1, .narrow = 7, .name = { "x" } }; \
    storage struct point replaced[] = { [2] = { 1, 2 }, [0].y = 3, [2] = { 4 } }; \
    storage short ranges[3][40] = { [0 ... 2][1 ... 38] = 9, [1][2] = 0 }; \
    storage int *addresses[] = { numbers + 2, &numbers[7] - 1, 0, literal + 1 }; \
    storage struct { unsigned a : 4, : 4, b : 4; } bits[2] = { [0 ... 1].b = 3, [1].a = 2 }; \
    storage int scalar = { 3 }; \
    CHECK(elided.name[3] == 'd' && elided.corners[1].y == 4 && elided.wide == 5); \
    CHECK(designated.corners[1].x == 3 && !designated.corners[0].x && designated.wide == 7 && !designated.name[1]); \
    CHECK(sizeof replaced == 24 && replaced[0].y == 3 && replaced[2].x == 4 && replaced[2].y == 0); \
    CHECK(ranges[2][38] == 9 && ranges[2][39] == 0 && ranges[1][0] == 0 && ranges[1][2] == 0 && ranges[1][3] == 9); \
    CHECK(addresses[1] - addresses[0] == 4 && !addresses[2] && *addresses[3] == 7); \
    CHECK(bits[0].a == 0 && bits[0].b == 3 && bits[1].a == 2 && bits[1].b == 3 && scalar == 3)

struct { int count; char text[]; } flexible = { 3, "flexible" };
static const int limit = 4;
int folded[] = { limit * 2, "abc"[1], sizeof "abc", (long)&((struct point *)0)->y, __builtin_strlen("four") };
struct point copied = (struct point){ 8, 9 };

static int next(void) { static int count; return ++count; }

int main(void) {
    { DECLARATIONS(static); }
    { DECLARATIONS(auto); }
    CHECK(flexible.text[7] == 'e' && copied.y == 9);
    CHECK(folded[0] == 8 && folded[1] == 'b' && folded[2] == 4 && folded[3] == 4 && folded[4] == 4);
    const int local_limit = 5;
    static int from_local = local_limit + 1;
    static union number { int whole; float real; } cast = (union number)2.0f;
    CHECK(from_local == 6 && cast.real == 2);
    int once[4] = { [0 ... 3] = next() };
    CHECK(once[3] == 1 && next() == 2);
    struct point swapped = { 1, 2 }, pair[] = { swapped, 3 };
    swapped = (struct point){ swapped.y, swapped.x };
    CHECK(swapped.x == 2 && swapped.y == 1 && pair[0].y == 2 && pair[1].x == 3);
    for (int round = 0; round < 2; round++) {
        int *fresh = (int[2]){ round };
        CHECK(fresh[0] == round && fresh[1]++ == 0);
    }
}
