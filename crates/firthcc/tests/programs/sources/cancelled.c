/* A thread that is cancelled between two calls still runs its handlers, with the right arguments. */
#include <pthread.h>
#include <stdio.h>

static volatile int ready, stop;
static volatile unsigned sink;

static void handler(void *text) { fputs(text, stdout); }

static void *work(void *text) {
    int old;
    pthread_cleanup_push(handler, "outer\n");
    pthread_cleanup_push(handler, text);
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &old);
    /* This wants every register. */
    for (unsigned a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8, i = 9, j = 10, k = 11, l = 12; !stop; ready = 1)
        a *= l, b ^= a, c += b, d *= c, e ^= d, f += e, g *= f, h ^= g, i += h, j *= i, k ^= j, l += k, sink = l;
    pthread_setcanceltype(old, 0);
    pthread_cleanup_pop(0);
    pthread_cleanup_pop(0);
    return 0;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, 0, work, "inner ");
    while (!ready) {}
    pthread_cancel(thread);
    return pthread_join(thread, 0);
}
