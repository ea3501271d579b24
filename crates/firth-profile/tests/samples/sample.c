#include <stdlib.h>

static int odd(int n) { return n % 2 ? 1 : 0; }

static void leave(int status)
{
    if (status == 0)
        exit(0);
}

int main(void)
{
    int odds = 0;
    for (int i = 0; i < 10; i++) odds += odd(i);
    leave(odds);
    leave(odds - 5);
    return 1;
}
