#include <stdlib.h>

volatile int limit = 3, sink;

static int fetch(const int *cells, int index) {
    return cells[index]; /* fetch */
}

static int weigh(const int *cells, int index, int weight) {
    int cell = fetch(cells, index); /* weigh */
    sink = cell;
    return cell * weight;
}

__attribute__((noinline)) int total(const int *cells, int weight) {
    if (!cells)
        return -1;
    int sum = 0;
    for (int index = 0; index <= limit; index++)
        sum += weigh(cells, index, weight) + rand() / -RAND_MAX; /* total */
    return sum;
}

int main(int count, char **arguments) {
    int *volatile none = 0, *cells = calloc(limit, sizeof(int));
    sink = total(none, count);
    sink = total(cells, count + 6); /* main */
    return 0;
}
