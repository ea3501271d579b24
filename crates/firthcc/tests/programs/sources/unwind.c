/* Walks the stack through frames of every shape, and prints the functions that it finds. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <execinfo.h>
#include <stdio.h>
#include <string.h>

#define SEPARATE __attribute__((noinline))
volatile int one = 1;

SEPARATE void keep(void *pointer) { __asm__ volatile("" : : "r"(pointer) : "memory"); }

SEPARATE int walk(void) {
    void *addresses[16];
    int count = backtrace(addresses, 16);
    for (int index = 0; index < count; index++) {
        Dl_info info;
        if (!dladdr((char *)addresses[index] - 1, &info) || !info.dli_sname)
            break;
        printf("%s ", info.dli_sname);
        if (!strcmp(info.dli_sname, "main"))
            break;
    }
    return count;
}

SEPARATE int saves_registers(void) {
    int a = one, b = one, c = one, d = one, e = one, f = one, g = one;
    return walk() * a + (b ^ one) * (c ^ one) + (d ^ one) * (e ^ one) + (f ^ one) * (g ^ one);
}

SEPARATE int returns_early(int value) {
    if (value == 0)
        return 0;
    char buffer[100000];
    keep(buffer);
    if (__builtin_expect(buffer[0] = value - 1, 1))
        return 1;
    return saves_registers() + buffer[0];
}

SEPARATE int over_aligned(int size) {
    _Alignas(64) char fixed[64];
    char varying[size];
    keep(fixed);
    keep(varying);
    return returns_early(one) + one;
}

SEPARATE int allocates(int size) {
    keep(__builtin_alloca(size));
    return over_aligned(size) + one;
}

int main(void) {
    allocates(one * 5000);
    printf("\n");
}
