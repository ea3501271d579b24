/* The intrinsics on general registers: BMI, BMI2, LZCNT, POPCNT, CRC32, ADX, and reading the processor's state. */

#ifndef __FIRTH_X86GPRINTRIN_H
#define __FIRTH_X86GPRINTRIN_H

#include <firth_intrinsics.h>

#pragma GCC push_options
#pragma GCC target("bmi,bmi2,lzcnt,popcnt,crc32")

/* 16 bits */
__FIRTH_UNARY(unsigned short, unsigned short, __tzcnt_u16, "tzcnt")
__FIRTH_UNARY(unsigned short, unsigned short, __lzcnt16, "lzcnt")
#define _tzcnt_u16 __tzcnt_u16

/* 32 bits */
__FIRTH_UNARY(unsigned, unsigned, _tzcnt_u32, "tzcnt")
__FIRTH_UNARY(unsigned, unsigned, _lzcnt_u32, "lzcnt")
__FIRTH_UNARY(unsigned, unsigned, _blsi_u32, "blsi")
__FIRTH_UNARY(unsigned, unsigned, _blsmsk_u32, "blsmsk")
__FIRTH_UNARY(unsigned, unsigned, _blsr_u32, "blsr")
__FIRTH_UNARY(int, int, _mm_popcnt_u32, "popcnt")
__FIRTH_BINARY(unsigned, _pdep_u32, "pdep")
__FIRTH_BINARY(unsigned, _pext_u32, "pext")
__FIRTH_BINARY(unsigned, _bzhi_u32, "bzhi")
__FIRTH_BINARY(unsigned, __bextr_u32, "bextr")
__FIRTH_INLINE unsigned _bextr_u32(unsigned __a, unsigned __start, unsigned __length) {
    return __bextr_u32(__a, (__start & 255) | (__length & 255) << 8);
}
__FIRTH_INLINE unsigned _andn_u32(unsigned __a, unsigned __b) { return ~__a & __b; }
__FIRTH_INLINE int _bswap(int __a) { return __builtin_bswap32(__a); }
__FIRTH_INLINE int __popcntd(unsigned __a) { return __builtin_popcount(__a); }
#define _popcnt32 __popcntd
#define __bswapd _bswap
#define __tzcnt_u32 _tzcnt_u32
#define __blsi_u32 _blsi_u32
#define __blsmsk_u32 _blsmsk_u32
#define __blsr_u32 _blsr_u32
#define __andn_u32 _andn_u32
#define __lzcnt32 _lzcnt_u32

/* 64 bits */
__FIRTH_UNARY(unsigned long long, unsigned long long, _tzcnt_u64, "tzcnt")
__FIRTH_UNARY(unsigned long long, unsigned long long, _lzcnt_u64, "lzcnt")
__FIRTH_UNARY(unsigned long long, unsigned long long, _blsi_u64, "blsi")
__FIRTH_UNARY(unsigned long long, unsigned long long, _blsmsk_u64, "blsmsk")
__FIRTH_UNARY(unsigned long long, unsigned long long, _blsr_u64, "blsr")
__FIRTH_UNARY(long long, long long, _mm_popcnt_u64, "popcnt")
__FIRTH_BINARY(unsigned long long, _pdep_u64, "pdep")
__FIRTH_BINARY(unsigned long long, _pext_u64, "pext")
__FIRTH_BINARY(unsigned long long, _bzhi_u64, "bzhi")
__FIRTH_BINARY(unsigned long long, __bextr_u64, "bextr")
__FIRTH_INLINE unsigned long long _bextr_u64(unsigned long long __a, unsigned __start, unsigned __length) {
    return __bextr_u64(__a, (__start & 255) | (__length & 255) << 8);
}
__FIRTH_INLINE unsigned long long _andn_u64(unsigned long long __a, unsigned long long __b) { return ~__a & __b; }
__FIRTH_INLINE long long _bswap64(long long __a) { return __builtin_bswap64(__a); }
__FIRTH_INLINE long long __popcntq(unsigned long long __a) { return __builtin_popcountll(__a); }
#define _popcnt64 __popcntq
#define __bswapq _bswap64
#define __tzcnt_u64 _tzcnt_u64
#define __blsi_u64 _blsi_u64
#define __blsmsk_u64 _blsmsk_u64
#define __blsr_u64 _blsr_u64
#define __andn_u64 _andn_u64
#define __lzcnt64 _lzcnt_u64
__FIRTH_INLINE unsigned long long _mulx_u64(unsigned long long __a, unsigned long long __b,
        unsigned long long *__high) {
    __uint128_t __product = (__uint128_t)__a * __b;
    *__high = __product >> 64;
    return __product;
}

/* Sums and differences that take a carry and give one */
#define __FIRTH_CARRY(type, name, overflows) \
    __FIRTH_INLINE unsigned char name(unsigned char __carry, type __a, type __b, type *__result) { \
        int __first = overflows(__a, __b, &__a); \
        return __first | overflows(__a, (type)(__carry != 0), __result); \
    }
__FIRTH_CARRY(unsigned, _addcarry_u32, __builtin_add_overflow)
__FIRTH_CARRY(unsigned, _subborrow_u32, __builtin_sub_overflow)
__FIRTH_CARRY(unsigned long long, _addcarry_u64, __builtin_add_overflow)
__FIRTH_CARRY(unsigned long long, _subborrow_u64, __builtin_sub_overflow)
#define _addcarryx_u32 _addcarry_u32
#define _addcarryx_u64 _addcarry_u64

/* Rotations and scans */
#define __FIRTH_ROTATIONS(type, left, right, last) \
    __FIRTH_INLINE type left(type __a, int __n) { return __a << (__n & last) | __a >> (-__n & last); } \
    __FIRTH_INLINE type right(type __a, int __n) { return __a >> (__n & last) | __a << (-__n & last); }
__FIRTH_ROTATIONS(unsigned char, __rolb, __rorb, 7)
__FIRTH_ROTATIONS(unsigned short, __rolw, __rorw, 15)
__FIRTH_ROTATIONS(unsigned, __rold, __rord, 31)
__FIRTH_ROTATIONS(unsigned long long, __rolq, __rorq, 63)
__FIRTH_INLINE int __bsfd(int __a) { return __builtin_ctz(__a); }
__FIRTH_INLINE int __bsrd(int __a) { return 31 - __builtin_clz(__a); }
__FIRTH_INLINE int __bsfq(long long __a) { return __builtin_ctzll(__a); }
__FIRTH_INLINE int __bsrq(long long __a) { return 63 - __builtin_clzll(__a); }
#define _rotwl(a, n) __rolw(a, n)
#define _rotwr(a, n) __rorw(a, n)
#define _rotl(a, n) __rold(a, n)
#define _rotr(a, n) __rord(a, n)
#define _lrotl(a, n) __rolq(a, n)
#define _lrotr(a, n) __rorq(a, n)
#define _bit_scan_forward(a) __bsfd(a)
#define _bit_scan_reverse(a) __bsrd(a)

/* CRC-32C */
__FIRTH_MIXED(unsigned, unsigned char, _mm_crc32_u8, "crc32", __a, __b)
__FIRTH_MIXED(unsigned, unsigned short, _mm_crc32_u16, "crc32", __a, __b)
__FIRTH_BINARY(unsigned, _mm_crc32_u32, "crc32")
__FIRTH_BINARY(unsigned long long, _mm_crc32_u64, "crc32")
#define __crc32b _mm_crc32_u8
#define __crc32w _mm_crc32_u16
#define __crc32d _mm_crc32_u32
#define __crc32q _mm_crc32_u64

/* Random numbers. Each gives whether one was ready. */
#define __FIRTH_RANDOM(type, name, instruction) \
    __FIRTH_INLINE int name(type *__p) { \
        int __valid; \
        __asm__ __volatile__(instruction " %0" : "=r"(*__p), "=@ccc"(__valid)); \
        return __valid; \
    }
__FIRTH_RANDOM(unsigned, _rdrand32_step, "rdrand")
__FIRTH_RANDOM(unsigned, _rdseed32_step, "rdseed")
__FIRTH_RANDOM(unsigned long long, _rdrand64_step, "rdrand")
__FIRTH_RANDOM(unsigned long long, _rdseed64_step, "rdseed")

/* The processor's state */
__FIRTH_INLINE unsigned long long __rdtsc(void) {
    unsigned __low, __high;
    __asm__ __volatile__("rdtsc" : "=a"(__low), "=d"(__high));
    return (unsigned long long)__high << 32 | __low;
}
__FIRTH_INLINE unsigned long long __rdtscp(unsigned *__core) {
    unsigned __low, __high;
    __asm__ __volatile__("rdtscp" : "=a"(__low), "=d"(__high), "=c"(*__core));
    return (unsigned long long)__high << 32 | __low;
}
__FIRTH_INLINE unsigned long long _xgetbv(unsigned __which) {
    unsigned __low, __high;
    __asm__ __volatile__("xgetbv" : "=a"(__low), "=d"(__high) : "c"(__which));
    return (unsigned long long)__high << 32 | __low;
}
__FIRTH_INLINE void __pause(void) { __builtin_ia32_pause(); }
#define _rdtsc __rdtsc
#define _rdtscp __rdtscp
#define _XCR_XFEATURE_ENABLED_MASK 0

#pragma GCC pop_options

#endif
