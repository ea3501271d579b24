/* Something for every use of a profile. It prints a checksum that depends on its argument. */
int printf(const char *, ...), atoi(const char *);

struct link { struct link *next; long value; };
static struct link links[64];
static unsigned char bytes[200];
int grid[4096];

static int twice(int x) { return 2 * x; }
int negated(int x) { return -x; }
static int (*const operations[])(int) = { twice, negated, twice };

static long divide(long a, int b, unsigned c) { return a / b + (int)a % b + (unsigned)a % c + a % (b + 100L); }
static long depth(int n, long sum) { return n == 0 ? sum : depth(n - 1, sum * 3 % 1001 + n); }

static int classify(int n)
{
    int is_special = 0;
    switch (n % 23) {
    case 0: return 5;
    case 1: case 2: is_special = 1; break;
    case 3: n += twice(n); break;
    case 4: n ^= 85; break;
    case 9: n *= n; break;
    case 20: return -n;
    }
    if (is_special || (n >= 40 && n <= 90))
        n += 1000;
    return n;
}

static long interpret(int steps)
{
    static void *const handlers[] = { &&add, &&shift, &&add };
    long value = steps;
    if (steps & 1)
        goto shift;
add:
    value += steps;
    if (--steps <= 0)
        return value;
    goto *handlers[steps % 3];
shift:
    value = (value << 1) & 0xffff;
    goto *handlers[value & 2];
}

int main(int argc, char **argv)
{
    int n = atoi(argv[1]);
    unsigned long sum = 0;
    for (int i = 0; i < 64; i++)
        links[i] = (struct link){ i < 63 ? &links[i + 1] : 0, i * n };
    for (int i = 0; i < 200; i++) {
        sum = sum * 31 + divide(i - n, i % 2 ? n + 1 : -1 - i, i / 8 + 1) + classify(i * n) + operations[i % 3](i);
        sum += interpret(i % 9) + depth(i % 5, i);
        bytes[i] = grid[i * 20] = sum;
        __builtin_memmove(bytes + i % 3, bytes + 8, (i + n) % 70);
        __builtin_memset(bytes + 100, i, i % 67);
        for (struct link *link = &links[i % 64]; link; link = link->next)
            sum += link->value + bytes[link - links] + bytes[100 + (link - links)];
        for (int row = 0; row < 8; row++)
            sum += n > 5 ? grid[row * i] : row;
    }
    printf("%lu\n", sum);
}
