// A runtime that finds the cause of each fault in the trap table.
#define _GNU_SOURCE
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>

struct trap { int32_t instruction, file; uint32_t line; uint16_t column; uint8_t code; };
extern const struct trap __start_firth_traps[], __stop_firth_traps[];
extern volatile long progress;
long stage(int stage, void *bad, void *good);

static sigjmp_buf back;
static const char *target(const int32_t *field) { return (const char *)field + *field; }

static void handle(int signal, siginfo_t *info, void *context) {
#ifdef __x86_64__
    const char *at = (const char *)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
#else
    const char *at = (const char *)((ucontext_t *)context)->uc_mcontext.pc;
#endif
    for (const struct trap *row = __start_firth_traps; row < __stop_firth_traps; row++) {
        if (target(&row->instruction) != at)
            continue;
        if (row->file)
            printf("%d %s:%u:%u %ld\n", row->code, target(&row->file), row->line, row->column, progress);
        else
            printf("%d none %ld\n", row->code, progress);
    }
    siglongjmp(back, 1);
}

int main(void) {
    static _Alignas(8) char good[50000];
    void *bad = mmap(0, sizeof good, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct sigaction action = {.sa_sigaction = handle, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, 0), sigaction(SIGILL, &action, 0), sigaction(SIGTRAP, &action, 0);
    for (volatile int number = 1; number <= 7; number++)
        if (!sigsetjmp(back, 1))
            stage(number, bad, good);
}
