/* The ranges of the integer types. The C library's header of this name adds the limits of POSIX. */

#ifndef __FIRTH_LIMITS_H
#define __FIRTH_LIMITS_H

/* Tells glibc that the compiler's header has been read. */
#define _GCC_LIMITS_H_
/* If glibc's has come first, no other may follow: its own build would install over any that it depends on. */
#if __STDC_HOSTED__ && !defined _LIBC_LIMITS_H_ && __has_include_next(<limits.h>)
#include_next <limits.h>
#endif

#ifndef MB_LEN_MAX
#define MB_LEN_MAX 1
#endif

#define CHAR_BIT __CHAR_BIT__
#define SCHAR_MIN (-__SCHAR_MAX__ - 1)
#define SCHAR_MAX __SCHAR_MAX__
#define UCHAR_MAX __UINT8_MAX__
#ifdef __CHAR_UNSIGNED__
#define CHAR_MIN 0
#define CHAR_MAX UCHAR_MAX
#else
#define CHAR_MIN SCHAR_MIN
#define CHAR_MAX SCHAR_MAX
#endif

#define SHRT_MIN (-__SHRT_MAX__ - 1)
#define SHRT_MAX __SHRT_MAX__
#define USHRT_MAX __UINT16_MAX__
#define INT_MIN (-__INT_MAX__ - 1)
#define INT_MAX __INT_MAX__
#define UINT_MAX __UINT32_MAX__
#define LONG_MIN (-__LONG_MAX__ - 1)
#define LONG_MAX __LONG_MAX__
#define ULONG_MAX __UINT64_MAX__

#if defined __STDC_VERSION__ && __STDC_VERSION__ >= 199901L
#define LLONG_MIN (-__LONG_LONG_MAX__ - 1)
#define LLONG_MAX __LONG_LONG_MAX__
#define ULLONG_MAX 0xffffffffffffffffULL
#endif

#if defined __USE_GNU || !defined __GLIBC__ && !defined __STRICT_ANSI__
#define LONG_LONG_MIN (-__LONG_LONG_MAX__ - 1)
#define LONG_LONG_MAX __LONG_LONG_MAX__
#define ULONG_LONG_MAX 0xffffffffffffffffULL
#endif

#if defined __STDC_VERSION__ && __STDC_VERSION__ > 201710L
#define BOOL_MAX 1
#define BITINT_MAXWIDTH __BITINT_MAXWIDTH__
#define BOOL_WIDTH 1
#define CHAR_WIDTH __SCHAR_WIDTH__
#define SCHAR_WIDTH __SCHAR_WIDTH__
#define UCHAR_WIDTH __SCHAR_WIDTH__
#define SHRT_WIDTH __SHRT_WIDTH__
#define USHRT_WIDTH __SHRT_WIDTH__
#define INT_WIDTH __INT_WIDTH__
#define UINT_WIDTH __INT_WIDTH__
#define LONG_WIDTH __LONG_WIDTH__
#define ULONG_WIDTH __LONG_WIDTH__
#define LLONG_WIDTH __LONG_LONG_WIDTH__
#define ULLONG_WIDTH __LONG_LONG_WIDTH__
#endif

#endif
