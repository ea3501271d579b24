/* `scalar_storage_order`: members, arrays, bit-fields and initializers that are big-endian. */
#include "check.h"

struct native { short value; };
struct __attribute__((scalar_storage_order("big-endian"), packed)) header {
    unsigned version : 4, length : 4;
    int flags : 3;
    unsigned offset : 21;
    unsigned short ports[2][1];
    float scale;
    _Complex short z;
    struct native inner;
};

#pragma scalar_storage_order big-endian
struct linked { int *next; __CHAR16_TYPE__ text[2]; };
#pragma scalar_storage_order default

#define VALUES(one) {4 * one, 5, -2 * one, 0x12345, {{0x102 * one}, {0x304}}, one, 1 + 2i, {0x506 * one}}
#define BYTES "\x45\xc1\x23\x45" "\1\2\3\4" "\x3f\x80\0\0" "\0\1\0\2" "\6\5"
#define HAS_BYTES(object, text) (sizeof object == sizeof text - 1 && !__builtin_memcmp((void *)&object, text, sizeof object))

static struct header fixed = VALUES(1), overridden = {15, 15, .version = 1, .ports[0 ... 1][0] = 0x708};

APART static void change(struct header *header, int index) {
    header->length += 3, header->flags = 3, header->offset--;
    header->ports[index][0] <<= 4, header->scale *= -2, __imag__ header->z = 0x900;
}

int main(void) {
    int one = OPAQUE(1);
    struct header built = VALUES(one);
    CHECK(HAS_BYTES(fixed, BYTES) && HAS_BYTES(built, BYTES));
    CHECK(HAS_BYTES(overridden, "\x1f\0\0\0" "\7\x8\7\x8" "\0\0\0\0" "\0\0\0\0" "\0\0"));
    CHECK(built.version == 4 && built.length == 5 && built.flags == -2 && built.offset == 0x12345);
    CHECK(fixed.ports[one][0] == 0x304 && fixed.scale == 1 && fixed.z == 1 + 2i && fixed.inner.value == 0x506);
    change(&built, one);
    CHECK(HAS_BYTES(built, "\x48\x61\x23\x44" "\1\2\x30\x40" "\xc0\0\0\0" "\0\1\x9\0" "\6\5"));
    _Static_assert(__builtin_offsetof(struct header, scale) == 8, "");

#ifdef __FIRTH__ /* GCC initializes these in another order than it reads them. */
    struct linked link = {&one, u"a"};
    CHECK(*link.next == 1 && link.next[0] == 1 && link.text[0] == 'a' && ((unsigned char *)(void *)&link)[9] == 'a');
#endif
}
