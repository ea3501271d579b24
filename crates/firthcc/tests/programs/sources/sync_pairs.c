/* Two threads update 16 bytes with the __sync builtins. Each step carries into the upper half. */
#include <pthread.h>
#include <stdio.h>

typedef unsigned __int128 pair;
static pair sum, swapped, bits;
static const pair STEP = (pair)3 << 63;

static void *work(void *unused) {
    for (int i = 0; i < 20000; i++) {
        pair seen = 0, found;
        __sync_fetch_and_add(&sum, 2 * STEP), __sync_sub_and_fetch(&sum, STEP);
        while ((found = __sync_val_compare_and_swap(&swapped, seen, seen + STEP)) != seen) seen = found;
    }
    return unused;
}

int main(void) {
    pthread_t other;
    pthread_create(&other, 0, work, 0), work(0), pthread_join(other, 0);
    printf("%d%d", sum == 40000 * STEP, swapped == sum);
    printf("%d", __sync_lock_test_and_set(&bits, STEP) == 0);
    printf("%d", __sync_nand_and_fetch(&bits, (pair)1 << 64) == ~((pair)1 << 64));
    printf("%d", !__sync_bool_compare_and_swap(&bits, 0, 1));
    __sync_lock_release(&bits);
    printf("%d\n", bits == 0);
}
