#include <setjmp.h>
#include <stdlib.h>

static jmp_buf again;
static int tries;

static void fail(void)
{
    if (++tries < 3)                            // 3
        longjmp(again, 1);                      // 2
}                                               // 1

static void attempt(void)
{
    fail();                                     // 3
    tries += 10;                                // 1
}

static void leave(void)
{
    exit(0);                                    // 1
}

__attribute__((destructor)) static void last(void)
{
    tries = 0;                                  // 1
}

int main(void)
{
    tries = 0;                                  // 1
    setjmp(again);                              // 1
    attempt();                                  // 3
    for (;;) {
        if (tries++ == 15)                      // 3
            leave();                            // 1
        tries += 0;                             // 2
    }
}
