#include <stdio.h>
#include <stdlib.h>

enum colour { RED, GREEN };
static int idle; // [-Wunused-variable]
static void forgotten(void) {} // [-Wunused-function]
__attribute__((warn_unused_result)) int important(void);
__attribute__((deprecated)) void old(void);
untyped; // [-Wimplicit-int]

int *careless(const char *text, unsigned size, enum colour colour, int ignored) { // [-Wunused-parameter]
    int local = text; // [-Wint-conversion]
    char *writable = text; // [-Wdiscarded-qualifiers]
    long *wider = &local; // [-Wincompatible-pointer-types]
    char small = 300; // [-Woverflow]
    int spare; // [-Wunused-variable]
    undeclared(writable, wider, small); // [-Wimplicit-function-declaration]
    printf("%d", text); // '%d' takes 'int', but the argument is 'const char *' [-Wformat]
    printf("%*s", local); // '%*s' has no argument
    printf("%zu %5.2f %%", sizeof local, 1.0f);
    important(); // [-Wunused-result]
    old(); // [-Wdeprecated-declarations]
    local == 1; // [-Wunused-value]
    if (local = 2) local <<= 1; // [-Wparentheses]
    if (local & size == 1) local = 0; // [-Wparentheses]
    if (local < size) local = 0; // [-Wsign-compare]
    local = local << 40; // [-Wshift-count-overflow]
    if ((local & 7) < size || *text == 'a') local++;
    switch (colour) { case RED: break; } // the 'switch' does not handle 'GREEN' [-Wswitch]
spot: // [-Wunused-label]
    return &local; // [-Wreturn-local-addr]
}

int sometimes(int n) {
    if (n) return 1;
} // [-Wreturn-type]

int unset(int n) {
    int never, late, carried, measured;
    late++; // [-Wuninitialized]
    late += never; // 'never' is read before it has a value [-Wuninitialized]
    for (int i = 0; i < n; i++) { if (i) n -= carried; carried = late + sizeof(measured + 1); }
    return n;
}

int always(int n) {
    switch (n) { case 0: return 1; break; default: abort(); }
}

int forever(int n) {
    while (1) if (n++ == 9) return n;
}

void hidden(struct unseen *); // is declared in this parameter list
int renamed(void) __asm__("first"), renamed(void) __asm__("second"); // ignoring 'second'
int nameless(a, b); // only a definition can name its parameters
char path[] = "C:\dir"; // unknown escape sequence '\d'
char high = '\x100'; // out of the range

int odd(int list[4], unsigned size, char letter, const char *text) {
    int written; // [-Wunused-but-set-variable]
    int; // this declares nothing
    written = 2147483647 + 1; // the result, 2147483648, does not fit in 'int' [-Woverflow]
    size /= 0; // [-Wdiv-by-zero]
    if (size); // [-Wempty-body]
    if (forever) size++; // the address of 'forever' is never null [-Waddress]
    if (text == "yes") size++; // [-Waddress]
    if (size >= 0) size++; // [-Wtype-limits]
    if (size == size) size++; // [-Wtautological-compare]
    size += sizeof list; // [-Wsizeof-array-argument]
    size += list[letter]; // [-Wchar-subscripts]
    size += sizeof size > 4 ? size >> 32 : 0;
    return; // [-Wreturn-type]
}

long aliased(const char *text, long count) { return text[count]; }
long long alike(void *, long long) __attribute__((alias("aliased")));
long unprototyped() __attribute__((alias("aliased")));
long shorter(const char *) __attribute__((alias("aliased"))); // [-Wattribute-alias]
int narrower(const char *, long) __attribute__((alias("aliased"))); // [-Wattribute-alias]
#pragma GCC diagnostic ignored "-Wattribute-alias"
void excused(void) __attribute__((alias("aliased")));
