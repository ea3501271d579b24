/* What the optimizer makes of __builtin_object_size. It prints the line of each wrong answer. */
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) ((condition) || printf("line %d\n", __LINE__))
#define MOST(pointer) __builtin_object_size(pointer, 0)
#define LEAST(pointer) __builtin_object_size(pointer, 2)
#define EXACT(pointer) __builtin_dynamic_object_size(pointer, 0)

static volatile int one = 1;
static char *volatile unseen;
__attribute__((weak)) char replaceable[4];
struct outer { char head[8]; struct inner { char bytes[8]; } inner; char tail[8]; };

int main(void) {
    char small[10], large[30], *pointer = one ? small + 2 : large;
    /* With a branch between them, each path might get answers of its own. */
    volatile size_t most = MOST(pointer), least = LEAST(pointer), exact = EXACT(pointer);
    CHECK(most == 30 && least == 8 && exact == 8);

    pointer = large + 5;
    for (int i = 0; i < 3 * one; i++) pointer += 2;
    CHECK(MOST(pointer) == 25 && LEAST(pointer) == 0 && EXACT(pointer) == 19);

    pointer = large + 25;
    for (int i = 0; i < 3 * one; i++) pointer -= 2;
    CHECK(MOST(pointer) == 30 && EXACT(pointer) == 11);

    pointer = large + -one + 8;
    CHECK(MOST(pointer) == 30 && EXACT(pointer) == 23);

    int step = one;
    pointer = malloc(20 * one);
    CHECK(MOST(pointer) == -1ul && LEAST(pointer) == 0 && EXACT(pointer + 20) == 0 && EXACT(pointer + step) == 19);

    pointer = unseen;
    CHECK(MOST(pointer) == -1ul && LEAST(pointer) == 0 && EXACT(pointer) == -1ul);
    pointer = one ? pointer : small;
    CHECK(MOST(pointer) == -1ul && EXACT(pointer) == -1ul);
    pointer = replaceable;
    CHECK(MOST(pointer) == sizeof replaceable);

    struct outer *stub = malloc(4);
    struct { struct inner rows[3]; } *table = (void *)unseen;
    CHECK(__builtin_object_size(stub->head, 1) == 4 && __builtin_object_size(table->rows[1].bytes, 1) == 8);

    struct outer outer;
    CHECK(__builtin_object_size((char *)&outer.inner - 8, 1) == sizeof outer);
}
