#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>

void __gcov_flush(void);

enum { PAGE = 4096 };
static volatile char *page;
static volatile int work;
static volatile int is_last;

static void on_fault(int number)
{
    if (is_last)
        exit(0);                                // 1
    __gcov_flush();                             // 10
    mprotect((char *)page, PAGE, PROT_READ);
}

static void small(void) { work += 1; }          // 3
static void large(void) { work += 2; }          // 7
static void never(void) { work *= 3; }          // 0
static void always(void) { work = 0; }          // 10

/* The count of never() follows from the other three, and is -1 when the counts are saved between the branches. */
__attribute__((noinline)) static void step(int i)
{
    if (__builtin_expect(is_last, 1))
        never();                                // 0
    else
        always();                               // 10
    work = *page;
    if (i < 3)
        small();                                // 3
    else
        large();                                // 7
}

static void spin(void)
{
    for (;;)
        work = *page;
}

int main(void)
{
    page = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    signal(SIGSEGV, on_fault);                  // 1
    for (int i = 0; i < 10; i++) {
        step(i);                                // 10
        mprotect((char *)page, PAGE, PROT_NONE);
    }
    is_last = 1;                                // 1
    spin();                                     // 1
    return 1;                                   // 0
}
