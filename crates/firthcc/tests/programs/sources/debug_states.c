/* What could make a debugger show a false value. One assignment a line; END lets gdb see a block's last state. */
#ifdef __OPTIMIZE__
#define END
#else
#define END __asm__("nop");
#endif

struct record { int first, second; long third; };
int input = 5, output, cells[24] = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3};

__attribute__((noinline)) int look(const int *at) {
    return *at + input++;
}

__attribute__((noinline)) int dead_store(int seed) {
    int watched = seed;
    output = look(&watched);
    watched = 17;
    output = seed * 3;
    watched = seed + 40;
    return look(&watched) + 1;
}

__attribute__((noinline)) int promoted_location(int count) {
    int sum = 1;
    output = look(&sum);
    for (int index = 0;
         index < count;
         index++) {
        sum = sum * 7 + index;
        END
    }
    return look(&sum) + 1;
}

__attribute__((noinline)) int shared_slots(int seed) {
    int result = seed;
    {
        int early[2] = {seed + 100, seed + 200};
        result += look(early + 1);
        END
    }
    {
        int late[2] = {seed + 300, seed + 400};
        result += look(late);
        END
    }
    return result + 1;
}

__attribute__((noinline)) int merged_stores(int seed) {
    struct record record = {seed, seed + 1, seed + 2};
    output = look(&record.second);
    record.first = 11;
    record.second = 0;
    return look(&record.first) + 1;
}

__attribute__((noinline)) int spills(int seed, struct record record, double ratio) {
    int a = look(cells) * 3;
    int b = look(cells + 1) * 5;
    int c = look(cells + 2) * 7;
    int d = look(cells + 3) * 11;
    int e = look(cells + 4) * 13;
    int f = look(cells + 5) * 17;
    long g = (unsigned)look(cells + 6);
    for (int index = 0;
         index < seed;
         index++) {
        int kept = a;
        a = b;
        b = kept + look(cells + index);
        record.third += c;
        END
    }
    return a + b * c + d * e + f * g + record.first + record.third + (int)(ratio * a);
}

__attribute__((noinline)) int threaded(int value) {
    int kind = 0;
    if (value > 6) {
        kind = 2;
        output = value;
        END
    }
    int scaled = value * 9 + kind;
    if (kind == 2) {
        scaled = look(cells) + scaled;
        END
    }
    return scaled + 1;
}

__attribute__((noinline)) int vectorized(int count) {
    int total = 1000;
    for (int index = 0;
         index < count;
         index++) {
        int cell = cells[index] * 3;
        total += cell;
        END
    }
    return total + 1;
}

static int speculated(int left, int right) {
    int choice = 1;
    if (left > right) {
        choice = 77;
        right = left * choice;
        END
    }
    return right + choice;
}

__attribute__((noinline)) void run(void) {
    output = dead_store(input);
    output = promoted_location(input - 2);
    output = shared_slots(input);
    output = merged_stores(input);
    output = spills(input & 3 | 2, (struct record){input, 8, 9}, 0.5);
    output = threaded(input);
    output = threaded(input - 40);
    output = vectorized(input & 1 | 18);
    output = speculated(input, 900);
    END
}

int main(void) {
    run();
    return 0;
}
