/* Prints a greeting and the primes below 50. */

#include <stdbool.h>
#include <stdio.h>

enum { LIMIT = 50 };

int main(void) {
    bool is_composite[LIMIT] = {false};

    printf("Hello from Firth. Primes:");
    for (int n = 2; n < LIMIT; n++) {
        if (is_composite[n]) continue;
        printf(" %d", n);
        for (int multiple = n * n; multiple < LIMIT; multiple += n) is_composite[multiple] = true;
    }
    putchar('\n');
}
