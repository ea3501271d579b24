/* Prints what vectors of 8 and of 64 bytes come to. CALLEE and CALLER each leave out the other's half. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define VECTOR(lane, bytes) lane __attribute__((vector_size(bytes)))
typedef VECTOR(int, 64) i32x16;
typedef VECTOR(short, 8) i16x4;
struct wrapped { i32x16 only; };
struct pair { i16x4 first; float second; };

i32x16 many(i32x16 a, i16x4 b, struct wrapped c, struct pair d, ...);
i16x4 halves(i16x4 a, double b, i16x4 c);

#ifndef CALLER
i32x16 many(i32x16 a, i16x4 b, struct wrapped c, struct pair d, ...) {
    va_list list;
    va_start(list, d);
    i16x4 e = va_arg(list, i16x4);
    return a * c.only + va_arg(list, i32x16) + b[1] + d.first[2] + (int)d.second + e[3];
}
i16x4 halves(i16x4 a, double b, i16x4 c) { return a * c + (short)b; }
#endif

#ifndef CALLEE
static _Alignas(64) unsigned char bytes[2048];
static volatile int three = 3;

static void show(const char *what, const void *value, int size) {
    unsigned hash = 0;
    for (int i = 0; i < size; i++) hash = hash * 31 + ((const unsigned char *)value)[i];
    printf("%s %x\n", what, hash);
}
#define SHOW(e) do { __auto_type value = (e); show(#e, &value, sizeof value); } while (0)

#define ANY(T, lane, size) \
    typedef VECTOR(lane, size) T; \
    enum { count = size / sizeof(lane) }; \
    T a, b; \
    for (int i = 0; i < count; i++) a[i] = (signed char)bytes[i], b[i] = bytes[i + 64] % 7 + 1; \
    typedef VECTOR(__typeof__((a < b)[0]), size) indices; \
    indices order; \
    for (int i = 0; i < count; i++) order[i] = bytes[i]; \
    SHOW(a + b); SHOW(a - b); SHOW(a * b); SHOW(a / b); SHOW(-a); SHOW(a < b); SHOW(a != b); SHOW(a + 2); \
    SHOW(three ? a : b); SHOW(a[count - 1]); SHOW(a[three % count]); SHOW(((T){three, 5})); SHOW(((T){1, 2})); \
    SHOW(__builtin_shuffle(a, b, order)); SHOW(__builtin_shuffle(a, b, (indices){count + 1, 1})); \
    SHOW(__builtin_shufflevector(a, b, 1, count)); SHOW(__builtin_shufflevector(a, b, 1, 0, count, count + 1)); \
    SHOW(__builtin_convertvector(a, VECTOR(int, 4 * count))); SHOW(__builtin_convertvector(a, VECTOR(short, 2 * count))); \
    SHOW(__builtin_convertvector(a, VECTOR(double, 8 * count))); \
    T c = a; c[1] = 9; c += b; SHOW(c);
#define INTEGERS(T, lane, size) static void T##_test(void) { \
    ANY(T, lane, size) SHOW(a & b); SHOW(a | ~b); SHOW(a ^ b); SHOW(a % b); SHOW(a << 2); SHOW(a >> three); SHOW(a >> b); }
#define FLOATS(T, lane, size) static void T##_test(void) { ANY(T, lane, size) }
#define EACH(X, Y) X(s8x8, signed char, 8) X(u16x4, unsigned short, 8) X(s32x2, int, 8) Y(f32x2, float, 8) \
    X(u8x64, unsigned char, 64) X(s16x32, short, 64) X(u32x16, unsigned, 64) X(s64x8, long, 64) Y(f32x16, float, 64) \
    Y(f64x8, double, 64)
EACH(INTEGERS, FLOATS)

#ifdef __AVX512F__
#include <immintrin.h>

#define TEN(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7) X(n##8) X(n##9)
#define FORTY(X) TEN(X, 1) TEN(X, 2) TEN(X, 3) TEN(X, 4)
#define LOAD(n) __m512i v##n = _mm512_loadu_si512(bytes + n); __m128i x##n = _mm_loadu_si128((void *)(bytes + 9 * n));
#define TEST(n) __mmask16 k##n = _mm512_cmplt_epi32_mask(v##n, last);
#define STEP(n) last = v##n = _mm512_mask_add_epi32(v##n, k##n, _mm512_rol_epi32(last, 3), v##n ^ ~last); \
    low = x##n = _mm_hadd_epi16(_mm_add_epi32(x##n, low), _mm_cmpgt_epi8(~x##n, low)) ^ x##n;

static void crowded(int calls) {
    FORTY(LOAD)
    __m512i last = v10;
    __m128i low = x10;
    for (int round = 0; round < three; round++) {
        FORTY(TEST)
        if (calls) printf("%g\n", 1.5 * k12);
        FORTY(STEP)
    }
    SHOW(last); SHOW(low);
}

static void memory(void) {
    int local[16] = {1, 2, 3};
    _mm512_mask_storeu_epi32(local, 0x6, _mm512_set1_epi32(three));
    local[0] += local[1];
    __m512i indices = _mm512_maskz_loadu_epi32(0x7, local);
    local[2] = 7;
    SHOW(_mm512_mask_i32gather_epi32(indices, 0xff, indices, bytes, 4));
    SHOW(_mm512_maskz_loadu_epi32(0x7, local));
    __mmask16 mask = three, equal;
    __asm__("vpaddd %0, %0, %0%{%2%}; vpcmpeqd %3, %0, %1; knotw %2, %2"
            : "+&v"(indices), "=&k"(equal), "+Yk"(mask) : "v"(_mm512_set1_epi32(2)));
    SHOW(indices); SHOW(equal); SHOW(mask);
}
#endif

#ifdef __x86_64__
__attribute__((target("arch=x86-64")))
#endif
__attribute__((noinline)) static i32x16 plain(i32x16 a) { return a + a; }

int main(void) {
    for (unsigned i = 0, seed = 1; i < sizeof bytes; i++) bytes[i] = (seed = seed * 1103515245 + 12345) >> 16;
#define CALL(T, lane, size) T##_test();
    EACH(CALL, CALL)
    i32x16 wide;
    i16x4 narrow = {1, 2, three, 4};
    memcpy(&wide, bytes, sizeof wide);
    SHOW(many(wide, narrow, (struct wrapped){wide + 1}, (struct pair){narrow, 2}, narrow + 1, wide - 1));
    SHOW(halves(narrow, 7, -narrow));
    SHOW((long)narrow);
#ifdef __AVX512F__
    crowded(0), crowded(1), memory();
#endif
#ifdef __FIRTH__
    SHOW(plain(wide));
#else
    { i32x16 twice = wide + wide; show("plain(wide)", &twice, sizeof twice); }
#endif
}
#endif
