#include "check.h"

/* Each function reads bytes that it has written under another type, in a way that GNU C allows. */
union pun { float real; unsigned bits; unsigned short halves[2]; struct { short low, high; } parts; };
typedef unsigned __attribute__((may_alias)) any_word;
struct inner { int first, second; };
struct outer { int tag; struct inner inner; };

#define SEPARATE __attribute__((noipa))
SEPARATE unsigned member(union pun *a, union pun *b) { a->bits = 0; b->real = 1; return a->bits; }
SEPARATE int element(union pun *a, union pun *b, int i) { a->halves[i] = 0; b->real = 1; return a->halves[i]; }
SEPARATE int nested(union pun *a, union pun *b) { a->parts.high = 0; b->real = 1; return a->parts.high; }
SEPARATE unsigned attribute(any_word *word, float *real) { *word = 0; *real = 1; return *word; }
SEPARATE int bytes(struct inner *inner, char *byte) { inner->first = 0; *byte = 1; return inner->first; }
SEPARATE int paths(struct outer *outer, struct inner *inner, int *plain) {
    outer->inner.second = 0;
    inner->second++;
    ++*plain;
    return outer->inner.second;
}

int main(void) {
    union pun pun;
    struct outer outer;
    CHECK(member(&pun, &pun) == 0x3f800000 && element(&pun, &pun, 1) == 0x3f80 && nested(&pun, &pun) == 0x3f80);
    CHECK(attribute(&pun.bits, &pun.real) == 0x3f800000);
    CHECK(bytes(&outer.inner, (char *)&outer.inner) == 1 && paths(&outer, &outer.inner, &outer.inner.second) == 2);
}
