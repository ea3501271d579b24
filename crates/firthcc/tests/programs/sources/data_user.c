#include <pthread.h>
#include <stdio.h>

extern _Thread_local int thread_zero, thread_three;
extern char aligned[3];
int common __attribute__((common));
void report(void);

int replaced(void) { return 5; }

static void *other_thread(void *unused) {
    thread_zero = 50;
    report();
    return unused;
}

int main(void) {
    pthread_t thread;
    char *volatile address = aligned;
    common = 15;
    thread_three = 30;
    report();
    pthread_create(&thread, 0, other_thread, 0);
    pthread_join(thread, 0);
    printf("%d %ld\n", thread_zero, (long)address % 4096);
}
