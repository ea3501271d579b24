/* Writes as many bytes as the second argument says, in the way that the first names. Each object has room for 16. */
#define _GNU_SOURCE
#include <alloca.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char text[64] = "a text that is far longer than any of the objects here";
static volatile size_t sixteen = 16;
static volatile int yes = 1;
static char global[16];
static struct { char name[16]; char rest[48]; } record;

static void keep(void *object) { __asm__ volatile("" : : "r"(object) : "memory"); }
static inline void copy(char *to, size_t length) { memcpy(to, text, length); keep(to); }
static const char *string(size_t bytes) { return text + strlen(text) + 1 - bytes; }

__attribute__((noinline, alloc_size(2, 3))) void *allocate(const char *purpose, int count, size_t each) {
    return *purpose ? calloc(count + 10, each) : 0;
}

static void inlined(size_t n) { char array[16]; copy(array, n); }
static void variable(size_t n) { char *pointer = global; memset(pointer, 1, n); keep(pointer); }
static void offset(size_t n) { char array[24], *pointer = array + 4; copy(pointer + 4, n); }
static void choice(size_t n) { char large[16], small[8]; copy(yes ? large : small, n); }
static void heap(size_t n) { char *block = malloc(16); strcpy(block, string(n)); keep(block); }
static void zeroed(size_t n) { char *block = calloc(4, 4); strncpy(block, text, n); keep(block); }
static void attribute(size_t n) { copy(allocate("test", 2, 8), n); }
static void member(size_t n) { strcpy(record.name, string(n)); keep(&record); }
static void element(size_t n) { sprintf(&record.name[yes - 1], "%s", string(n)); keep(&record); }
static void input(size_t n) { char *block = malloc(16); if (read(0, block, n) > 0) keep(block); }

static void sized(size_t n) { copy(malloc(sixteen), n); }
static void grown(size_t n) { copy(realloc(malloc(4), sixteen), n); }
static void array(size_t n) { char array[sixteen]; copy(array, n); }
static void stack(size_t n) { char *block = alloca(sixteen); snprintf(block, n, "%d", yes); keep(block); }
static void smaller(size_t n) { char large[64]; copy(yes ? malloc(sixteen) : large, n); }
static void walk(size_t n) {
    char array[64], *pointer = array;
    for (size_t i = 0; i < 3 * sixteen; i++) *pointer++ = yes;
    copy(pointer, n);
}

#define WAY(name) if (!strcmp(argv[1], #name)) return name(atoi(argv[2])), 0;

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    WAY(inlined) WAY(variable) WAY(offset) WAY(choice) WAY(heap) WAY(zeroed) WAY(attribute) WAY(member) WAY(element)
    WAY(input) WAY(sized) WAY(grown) WAY(array) WAY(stack) WAY(smaller) WAY(walk)
    return 2;
}
