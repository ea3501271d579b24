/* Structures and unions with members of variable size. */
#include "check.h"

#define OFFSET(object, member) ((char *)&(object).member - (char *)&(object))

APART static void layout(int n) {
    int asked = n;
    struct record { short first; char text[n++]; int count; char low : 3, high : 4; double rows[asked][2]; char last; } a, b;
    int count = (2 + asked + 3) & -4, rows = (count + 5 + 7) & -8;
    CHECK(n == asked + 1 && sizeof a.text == asked && sizeof a == rows + 16 * asked + 8 && _Alignof(struct record) == 8);
    CHECK(OFFSET(a, count) == count && OFFSET(a, rows) == rows && __builtin_offsetof(struct record, last) == rows + 16 * asked);

    __builtin_memset(&a, 0xff, sizeof a);
    a.first = 1, a.text[asked - 1] = 2, a.count = 3, a.low = -2, a.high = 5, a.rows[asked - 1][1] = 6, a.last = 7;
    b = a;
    CHECK(b.first == 1 && b.text[asked - 1] == 2 && b.count == 3 && b.low == -2 && b.high == 5);
    CHECK(b.rows[asked - 1][1] == 6 && b.last == 7 && ((unsigned char *)&b)[count + 4] == 0xae);

    struct outer { char tag; struct record inner[2]; struct outer *next; } pair[2], *cursor = pair;
    pair[1].inner[1] = b, cursor->next = cursor + 1;
    CHECK(sizeof pair == 2 * (16 + 2 * sizeof a) && cursor->next->inner[1].last == 7 && cursor->next - cursor == 1);

    int from_inside(void) { return b.last + sizeof(struct record) + sizeof b.text; }
    CHECK(from_inside() == 7 + sizeof a + asked);
    CHECK(sizeof(union { int word; char bytes[asked]; short half; }) == (asked < 4 ? 4 : (asked + 3) & -4));
    CHECK(sizeof(struct __attribute__((packed)) { char bytes[asked]; int word; }) == asked + 4);
}

int main(void) {
    for (int n = 1; n < 12; n++) layout(n);
}
