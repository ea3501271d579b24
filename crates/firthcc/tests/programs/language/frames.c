/* Frames and labels in their rarer shapes. */
#include <stdarg.h>

#include "check.h"

struct __attribute__((aligned(32))) wide { long cells[4]; };

CALLED long ends(int count, ...) {
    va_list list;
    va_start(list, count);
    struct wide wide = va_arg(list, struct wide);
    va_end(list);
    return wide.cells[0] + wide.cells[3];
}

CALLED void touch(char *bytes) { *(volatile char *)bytes = 0; }

/* An array of any length leaves the stack aligned for an over-aligned argument. */
CALLED long after_array(int length) {
    char bytes[length];
    touch(bytes);
    return ends(1, (struct wide){{1, 2, 3, 4}});
}

/* A label has an address though nothing jumps to it. */
CALLED int has_addresses(void) {
    static void *volatile table[] = {&&here};
here:
    return table[0] != 0 && OPAQUE(&&here) == table[0];
}

CALLED __attribute__((force_align_arg_pointer)) static long misalignment(void) {
    _Alignas(16) char bytes[16];
    return (long)OPAQUE(&bytes[0]) % 16;
}

/* Calls with the stack eight bytes off. */
long call_askew(long (*function)(void));
__asm__(".pushsection .text\ncall_askew: call *%rdi\nret\n.popsection");

int main(void) {
    CHECK(misalignment() == 0 && call_askew(misalignment) == 0);
    for (int length = 1; length < 64; length += 16) CHECK(after_array(length) == 5);
    CHECK(has_addresses());
}
