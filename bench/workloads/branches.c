/* Small kernels whose branches depend on random data, so that if-conversion decides their speed.
   usage: program KERNEL ROUNDS */
#include "input.h"

enum { LENGTH = 1 << 16 };
#define KERNEL __attribute__((noinline))

KERNEL int search(int n, const int *sorted, int key) {
    int low = 0, high = n;
    while (low < high) {
        int middle = (unsigned)(low + high) >> 1;
        if (sorted[middle] < key) low = middle + 1; else high = middle;
    }
    return low;
}

KERNEL int merge(int n, int *out, const int *a, const int *b) {
    int i = 0, j = 0, k = 0;
    while (i < n && j < n) {
        if (a[i] <= b[j]) out[k++] = a[i++]; else out[k++] = b[j++];
    }
    return k;
}

KERNEL void clamp(int n, int *out, const int *in, int least, int most) {
    for (int i = 0; i < n; i++) {
        int value = in[i];
        if (value < least) value = least; else if (value > most) value = most;
        out[i] = value;
    }
}

KERNEL unsigned sum_above(int n, const int *in, int limit) {
    unsigned sum = 0;
    for (int i = 0; i < n; i++)
        if (in[i] > limit) sum += in[i];
    return sum;
}

int main(int argc, char **argv) {
    static int noise[LENGTH], rising[2][LENGTH], out[2 * LENGTH];
    CHECK(argc == 3);
    int rounds = atoi(argv[2]), length = LENGTH - (rounds < 0);
    uint32_t seed = 1, sum = 0;
    for (int i = 1; i < length; i++) {
        noise[i] = next_random(&seed) % (8 * LENGTH);
        /* The generator's high bits: its low ones repeat so soon that a branch predictor learns them. */
        for (int side = 0; side < 2; side++) rising[side][i] = rising[side][i - 1] + (next_random(&seed) >> 20);
    }
    while (rounds--) {
        if (!strcmp(argv[1], "search"))
            for (int i = 0; i < length; i++) sum += search(length, rising[0], noise[i]);
        if (!strcmp(argv[1], "merge")) sum += merge(length, out, rising[0], rising[1]);
        if (!strcmp(argv[1], "clamp")) clamp(length, out, noise, 2 * LENGTH + rounds, 6 * LENGTH);
        if (!strcmp(argv[1], "sum")) sum += sum_above(length, noise, 4 * LENGTH + rounds);
    }
    printf("%x\n", checksum(sum, out, sizeof out));
}
