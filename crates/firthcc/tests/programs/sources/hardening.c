/* Each argument picks one way to abuse the stack. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE = 4096, STACK = 64 * PAGE, BELOW = 256 * PAGE };
volatile unsigned long amount;

__attribute__((noinline)) static void keep(void *pointer) { __asm__ volatile("" : : "r"(pointer) : "memory"); }

__attribute__((noinline)) static void overflow(void) {
    char buffer[16];
    memset(buffer, 'x', amount);
    keep(buffer);
}

static void *large_frame(void *unused) {
    char buffer[2 * STACK];
    keep(buffer);
    return unused;
}

static void *large_array(void *unused) {
    char buffer[amount];
    keep(buffer);
    return unused;
}

/* The thread's stack has one guard page, and usable memory below that. */
static void jump_guard(void *(*function)(void *)) {
    char *memory = mmap(0, BELOW + PAGE + STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pthread_attr_t attributes;
    pthread_t thread;
    mprotect(memory + BELOW, PAGE, PROT_NONE);
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, memory + BELOW + PAGE, STACK);
    amount = 2 * STACK;
    pthread_create(&thread, &attributes, function, 0);
    pthread_join(thread, 0);
}

int main(int count, char **words) {
    amount = atoi(words[count - 1]);
    if (amount)
        overflow();
    else
        jump_guard(words[1][0] == 'f' ? large_frame : large_array);
}
