/* The runtime of coverage and profiling, first part: all that it needs of the system.
 *
 * A unit test may mock or wrap any function of the C library, and counts may be saved in a signal handler or in the
 * child of vfork. So the runtime asks the kernel itself, and has its own few string functions. That also leaves errno
 * alone, and makes no point of cancellation. Each executable and shared library has its own copy.
 */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define HIDDEN __attribute__((visibility("hidden")))
#define WEAK __attribute__((weak))

/* Two jobs need the C library's own state. In glibc they have second names, which no test replaces. */
#ifdef __GLIBC__
extern void *__dso_handle HIDDEN WEAK;
int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void), void *owner);
int __sigaction(int number, const struct sigaction *new, struct sigaction *old);
#define ON_FORK(child) __register_atfork(NULL, NULL, child, &__dso_handle ? __dso_handle : NULL)
#define SET_ACTION __sigaction
#else
#define ON_FORK(child) pthread_atfork(NULL, NULL, child)
#define SET_ACTION sigaction
#endif

/* A failure gives the negated number of the error. */
static long system_call(long number, long a, long b, long c, long d, long e, long f)
{
#ifdef __aarch64__
    register long x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c, x3 __asm__("x3") = d;
    register long x4 __asm__("x4") = e, x5 __asm__("x5") = f, x8 __asm__("x8") = number;
    __asm__ volatile("svc #0" : "+r"(x0) : "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5), "r"(x8) : "memory");
    return x0;
#else
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
#endif
}

#define SYSTEM(...) SYSTEM_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYSTEM_PADDED(number, a, b, c, d, e, f, ...) \
    system_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

/* The loops below store through a volatile pointer, or a compiler might turn them back into calls. */

/* Returns the end of the copy. */
static void *copy_bytes(void *to, const void *from, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((volatile char *)to)[i] = ((const char *)from)[i];
    return (char *)to + size;
}

static void clear_words(void *start, size_t size)
{
    for (volatile uint64_t *word = start; size >= sizeof *word; size -= sizeof *word, word++) {
        if (*word != 0)
            *word = 0;
    }
}

/* Reads no further than the first difference. */
static bool same_bytes(const char *a, const char *b, size_t size)
{
    while (size > 0 && *a++ == *b++)
        size--;
    return size == 0;
}

/* The first place of `wanted` in `text`, or null. */
static char *find(const char *text, char wanted)
{
    while (*text && *text != wanted)
        text++;
    return *text == wanted ? (char *)text : NULL;
}

static size_t length_of(const char *text)
{
    return find(text, '\0') - text;
}

/* The value of a variable of the environment, which is empty if it is not set. */
static const char *variable(const char *name, size_t length)
{
    for (char **entry = __environ; entry && *entry; entry++) {
        if (same_bytes(*entry, name, length) && (*entry)[length] == '=')
            return *entry + length + 1;
    }
    return "";
}

#define VARIABLE(name) variable(name, sizeof name - 1)

/* Null for an error that saving seldom meets. */
static const char *describe_error(int error)
{
    switch (error) {
    case EACCES: case EPERM: return "Permission denied";
    case EDQUOT: return "Disk quota exceeded";
    case EFBIG: return "File too large";
    case EIO: return "Input/output error";
    case EISDIR: return "Is a directory";
    case ELOOP: return "Too many levels of symbolic links";
    case EMFILE: case ENFILE: return "Too many open files";
    case ENAMETOOLONG: return "File name too long";
    case ENOENT: return "No such file or directory";
    case ENOMEM: return "Cannot allocate memory";
    case ENOSPC: return "No space left on device";
    case ENOTDIR: return "Not a directory";
    case EROFS: return "Read-only file system";
    default: return NULL;
    }
}

