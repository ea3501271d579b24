/* Each scenario leaves a thread through frames that have cleanups, and prints the order in which those ran. */
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <unistd.h>

#define GUARD(name, mark) __attribute__((cleanup(say))) char name = mark

struct large { long words[8]; };
static volatile int size = 3;
static jmp_buf back;

static inline __attribute__((always_inline)) void say(char *mark) { putchar(*mark); }
static struct large say_first(void *bytes) { putchar(*(char *)bytes); return (struct large){{1}}; }
static void handler(void *text) { fputs(text, stdout); }
__attribute__((noinline)) static void leave(void) { pthread_exit(0); }
__attribute__((noinline)) static void jump(void) { longjmp(back, 1); }
static void leave_too(char *mark) { putchar(*mark); leave(); }

static void inner(void) { GUARD(a, '?'); a = 'a'; leave(); }

static void *nested(void *unused) {
    GUARD(c, 'c');
    { GUARD(done, '-'); }
    for (int i = 0;; i++) {
        GUARD(b, i ? 'b' : '+');
        if (i) inner();
    }
    GUARD(never, '!');
}

static void *cancelled(void *unused) {
    pthread_cleanup_push(handler, "outer");
    pthread_cleanup_push(handler, "popped ");
    pthread_cleanup_pop(0);
    pthread_cleanup_push(handler, "inner ");
    pthread_cancel(pthread_self());
    for (;;) pause();
    pthread_cleanup_pop(0);
    pthread_cleanup_pop(0);
}

static void realigned(void) { _Alignas(64) GUARD(r, 'r'); leave(); }

static void both(void) {
    _Alignas(64) GUARD(b, 'b');
    __attribute__((cleanup(say_first))) char array[size];
    array[0] = 'v';
    realigned();
}

static void *frames(void *unused) {
    __attribute__((cleanup(say_first))) char array[size];
    array[0] = 'w';
    both();
    return 0;
}

static void *jumps(void *unused) {
    GUARD(outer, 'o');
    if (!setjmp(back)) { GUARD(abandoned, '!'); jump(); }
    if (size) goto inside;
    {
        GUARD(skipped, '!');
    inside:
        skipped = 's';
        leave();
    }
    return 0;
}

static void *throwing_cleanup(void *unused) {
    GUARD(outer, 'o');
    __attribute__((cleanup(leave_too))) char once = '1';
    return 0;
}

int main(void) {
    void *(*scenarios[])(void *) = {nested, cancelled, frames, jumps, throwing_cleanup};
    for (unsigned i = 0; i < sizeof scenarios / sizeof *scenarios; i++) {
        pthread_t thread;
        if (pthread_create(&thread, 0, scenarios[i], 0) || pthread_join(thread, 0)) return 1;
        putchar('\n');
    }
}
