#include <signal.h>

static volatile int work;

static void stop(void)
{
    raise(SIGTERM);                             // 1
    work++;                                     // 0
}

int main(void)
{
    for (int i = 0; i < 50; i++)
        work++;                                 // 50
    stop();                                     // 1
    return 0;                                   // 0
}
