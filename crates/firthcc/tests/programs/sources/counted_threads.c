#include <pthread.h>

static volatile int sink;

static void step(int i)
{
    if (i % 4 == 0)                             // 800000
        sink = i;                               // 200000
}

static void *work(void *unused)
{
    for (int i = 0; i < 200000; i++)            // 800004
        step(i);                                // 800000
    return unused;                              // 4
}

int main(void)
{
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], 0, work, 0);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], 0);
}
