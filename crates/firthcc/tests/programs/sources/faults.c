/* Each case has one fault, on its own line, which strikes if the second argument is 1. */
#include <alloca.h>
#include <limits.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noipa)) static
struct record { int first[4]; _Bool flag; };
int table[10];
volatile long sink;
static jmp_buf back;

APART void *hidden(void *pointer) { return pointer; }
APART int *returned(void) { int gone = 1; return hidden(&gone); }
APART void leave(void) { char big[200]; hidden(big); longjmp(back, 1); }
APART void use_stack(void) { char big[900]; memset(hidden(big), 1, sizeof big); }
__attribute__((nonnull)) APART void takes(void *pointer) {}
__attribute__((no_sanitize("address", "undefined"))) static int exempt(int *at, int n) { return at[10] + (INT_MAX + n); }

int main(int count, char **words) {
    int bad = atoi(words[2]), *pointer = hidden(table), local[5] = {0};
    char *heap = hidden(calloc(13, 1));
    struct record record = {{0}}, *whole = hidden(&record);
    sink = exempt(pointer, 1) + (long)&((struct record *)0)->flag;
    switch (atoi(words[1])) {
    case 0: sink = heap[12 + bad]; break; /* heap-buffer-overflow */
    case 1: for (int i = 0; i < 13 + bad; i++) heap[i] = i; break; /* heap-buffer-overflow */
    case 2: if (bad) free(heap); sink = *heap; break; /* heap-use-after-free */
    case 3: ((int *)hidden(local))[4 + bad] = 1; break; /* 'local' (line 22) */
    case 4: sink = ((int *)hidden(local))[-bad]; break; /* underflows this variable */
    case 5: sink = pointer[9 + bad]; break; /* global variable 'table' */
    case 6: { int inner = 0; if (bad) pointer = hidden(&inner); } sink = *pointer; break; /* stack-use-after-scope */
    case 7: sink = *(bad ? returned() : pointer); break; /* stack-use-after-return */
    case 8: ((char *)hidden(alloca(count + 4)))[6 + bad] = 0; break; /* dynamic-stack-buffer-overflow */
    case 9: for (int n = 1; n < 90; n++) { char grown[n]; ((char *)hidden(grown))[n - 1 + bad] = 0; } break; /* dynamic-stack */
    case 10: memcpy(local, heap + 5 + bad, 8); sink = local[1]; break; /* READ of size 8 */
    case 11: sink = INT_MAX + bad; break; /* signed integer overflow: 2147483647 + 1 */
    case 12: sink = -(INT_MIN + 1 - bad); break; /* negation of -2147483648 */
    case 13: sink = 7 / (1 - bad); break; /* division by zero */
    case 14: sink = 1u << (31 + bad); break; /* shift exponent 32 */
    case 15: sink = 1 << (30 + bad); break; /* left shift of 1 by 31 places */
    case 16: sink = whole->first[3 + bad]; break; /* index 4 out of bounds */
    case 17: sink = *(int *)(heap + bad); break; /* misaligned address */
    case 18: sink = (bad ? 0 : whole)->flag; break; /* member access within null pointer */
    case 19: *(char *)hidden(&record.flag) = 1 + bad; sink = whole->flag; break; /* load of value 2 */
    case 20: { char none[1 - bad]; hidden(none); } break; /* bound evaluates to non-positive value 0 */
    case 21: sink = __builtin_ctz(1 - bad); break; /* passing zero to ctz() */
    case 22: takes(bad ? 0 : heap); break; /* null pointer passed as argument 1 */
    case 23: sink = (unsigned char)(255.5 + bad); break; /* 256.5 is outside the range */
    case 24: sink = ((__int128)1 << 126) * (1 + bad) != 0; break; /* cannot be represented in type '__int128' */
    case 25: if (bad) __builtin_unreachable(); break; /* unreachable program point */
    case 26: if (bad) { struct record *none = 0; sink = none->flag; } break; /* member access within null */
    case 27: heap += bad; heap[1] = 1; heap[12] = heap[7]; break; /* heap-buffer-overflow */
    case 28: pointer += 2 * bad; pointer[0] = pointer[3]; pointer[9] = 1; break; /* global-buffer-overflow */
    }
    free(heap);
    if (!setjmp(back)) leave();
    use_stack();
    return 0;
}
