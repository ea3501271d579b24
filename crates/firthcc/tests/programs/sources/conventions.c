// Calls, jumps and copies of every kind, with integers alone. Returns zero if all is well.
#include <stdarg.h>
struct block { long words[9]; };
static char huge[100000];
const char table[70000] = {1, [69999] = 2};
int counts[64];

__attribute__((noipa)) static long sum(int count, ...) {
    va_list list;
    long total = 0;
    va_start(list, count);
    while (count--) total += va_arg(list, long);
    va_end(list);
    return total;
}
__attribute__((noipa)) static int twice(int x) { return 2 * x; }
__attribute__((noipa)) static int through(int (*f)(int), int x) { return f(x) + 1; }
__attribute__((noipa)) static int last(int (**f)(int), int x) { return (*f)(x); }
__attribute__((noipa)) static int jump(int x) {
    static void *const labels[] = {&&one, &&two};
    volatile int kept = 5;
    goto *labels[x];
one: return kept;
two: return kept + 1;
}
__attribute__((noipa)) static struct block copy(const struct block *from) { struct block to = *from; to.words[8]++; return to; }
__attribute__((noipa)) static int is_aligned(void *p) { return (unsigned long)p % 16 == 0; }
__attribute__((noipa)) static int aligned(void) { _Alignas(16) char bytes[16] = {}; return is_aligned(bytes); }
__attribute__((noipa)) static int shifted(int x) { volatile long pad = x; return aligned() + pad; }
__attribute__((noipa)) static void clear(struct block *block) { block->words[0] = block->words[1] = 0; }

int main(void) {
    int (*f)(int) = twice;
    struct block block = {{[8] = 3}};
    clear(&block);
    for (int i = 0; i < 64; i++) counts[i] += i;
    ((volatile char *)huge)[99999] = ((const volatile char *)table)[69999];
    return sum(7, 1L, 2L, 3L, 4L, 5L, 6L, 7L) != 28 || through(twice, 2) != 5 || last(&f, 4) != 8 || jump(1) != 6
        || copy(&block).words[8] != 4 || !aligned() || !shifted(0) || counts[63] != 63 || huge[99999] != 2;
}
