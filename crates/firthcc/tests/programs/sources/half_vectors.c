/* Prints what vectors of 16-bit floats and __bf16 come to. CALLEE and CALLER each leave out the other's half. */
#include <arm_neon.h>
#include <stdarg.h>
#include <stdio.h>

struct two { bfloat16_t a, b; };
float16x8_t blend(float16x4_t a, float16x8_t b);
struct two swap(bfloat16_t a, struct two b, int count, ...);

#ifndef CALLER
float16x8_t blend(float16x4_t a, float16x8_t b) { return vcombine_f16(-a / vget_high_f16(b), a) * b + b; }

struct two swap(bfloat16_t a, struct two b, int count, ...) {
    va_list list;
    va_start(list, count);
    bfloat16_t last = va_arg(list, struct two).b;
    return (struct two){count ? b.b : a, last};
}
#endif

#ifndef CALLEE
static void print(const void *bits, int size) {
    for (int i = 0; i < size / 2; i++) printf("%02x%02x ", ((unsigned char *)bits)[2 * i + 1], ((unsigned char *)bits)[2 * i]);
    puts("");
}
#define PRINT(value) ({ __auto_type kept = value; print(&kept, sizeof kept); })

float16x8_t table = {1, -2.5, 0.1, 1000, 3, 7, -0.375, 11};
union { unsigned short bits[4]; bfloat16x4_t vector; struct two pairs[2]; } brain = {{0x3f80, 0x4049, 0xc000, 0x0001}};

int main(void) {
    float16x4_t low = vget_low_f16(table);
    PRINT(blend(low, table));
    PRINT(low < vget_high_f16(table));
    PRINT(__builtin_convertvector(low, float32x4_t));
    PRINT(__builtin_convertvector((int16x4_t){1, -2, 2049, 4}, float16x4_t));
    low[2] += 1;
    PRINT(__builtin_shuffle(low, (uint16x4_t){2, 0, 3, 3}));
    for (int count = 0; count < 2; count++) PRINT(swap(brain.vector[2], brain.pairs[0], count, brain.pairs[1]));
}
#endif
