#define _GNU_SOURCE
#include <sys/wait.h>
#include <unistd.h>

static int work;

static int split(void)
{
    return fork();                              // 8
}

int main(void)
{
    work++;                                     // 1
    for (int child = 0; child < 8; child++) {
        if (split() != 0)
            continue;                           // 8
        for (int i = 0; i < 1000; i++)
            work++;                             // 8000
        if (child < 2)                          // 8
            _exit(0);                           // 2
        if (child < 4)                          // 6
            execvpe("true", (char *[]){"true", 0}, environ); // 2
        execl("/", "a directory", (char *)0);   // 4
        return 0;                               // 4
    }
    if (vfork() == 0)
        _exit(0);                               // 1
    while (wait(0) > 0)
        work++;                                 // 9
    return 0;                                   // 1
}
