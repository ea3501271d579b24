/* What the extensions of the instruction set give. A comment names a function and its instructions. */
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))
typedef int v8si __attribute__((vector_size(32)));
typedef short v8hi __attribute__((vector_size(16)));
void elsewhere(void);

// as_pairs: movups movups movups movups paddd paddd movups movups ret
void as_pairs(v8si *a, const v8si *b) { *a += *b; }

// whole: vmovups vpaddd vmovups vzeroupper ret
AVX2 void whole(v8si *a, const v8si *b) { *a += *b; }

// passed_in_registers: vpmaddwd ret
AVX2 __m256i passed_in_registers(__m256i a, __m256i b) { return _mm256_madd_epi16(a, b); }

// cleared_before_a_call: vmovups vzeroupper jmp
AVX2 void cleared_before_a_call(__m256i *p, __m256i a) { *p = a; elsewhere(); }

// from_memory: vpshufb ret
AVX2 __m256i from_memory(__m256i a, const void *p) { return _mm256_shuffle_epi8(a, _mm256_loadu_si256(p)); }

// broadcast: vpbroadcastd ret
AVX2 __m256i broadcast(const int *p) { return _mm256_set1_epi32(*p); }

// constant_shift: vpsrld ret
AVX2 __m256i constant_shift(__m256i a) { return _mm256_srli_epi32(a, 7); }

// upper_half: vextracti128 vzeroupper ret
AVX2 __m128i upper_half(__m256i a) { return _mm256_extracti128_si256(a, 1); }

// widened: vpmovsxwd ret
AVX2 v8si widened(v8hi a) { return __builtin_convertvector(a, v8si); }

// reversed: vmovups vpermd ret
AVX2 v8si reversed(v8si a) { return __builtin_shuffle(a, (v8si){7, 6, 5, 4, 3, 2, 1, 0}); }

// computed_once: pmaddwd paddd ret
__m128i computed_once(__m128i a, __m128i b) { return _mm_add_epi32(_mm_madd_epi16(a, b), _mm_madd_epi16(a, b)); }

#pragma GCC push_options
#pragma GCC target("fma", "bmi,bmi2")

// asked_to_fuse: vfmadd231sd ret
double asked_to_fuse(double c, double a, double b) { return __builtin_fma(a, b, c); }

// rounded_down: vroundsd ret
double rounded_down(double a) { return __builtin_floor(a); }

// not_asked_to_fuse: vmulsd vaddsd ret
double not_asked_to_fuse(double a, double b, double c) { return a * b + c; }

// without_lowest_bit: blsrq ret
unsigned long without_lowest_bit(unsigned long a) { return a & (a - 1); }

// low_bits: bzhil ret
unsigned low_bits(unsigned a, int n) { return a & ((1u << n) - 1); }

static unsigned rotated(unsigned a) { return a << 5 | a >> 27; }

// inlined_among_equals: rorxl ret
unsigned inlined_among_equals(unsigned a) { return rotated(a); }

#pragma GCC pop_options

// not_inlined_into_less: jmp
unsigned not_inlined_into_less(unsigned a) { return rotated(a); }
