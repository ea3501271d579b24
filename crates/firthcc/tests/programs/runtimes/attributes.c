// Many values live across calls of each convention. With -DCALLEES or -DCALLER it is one half, for another compiler's other.
int printf(const char *, ...);

#define MOST __attribute__((preserve_most, noinline))
#define ALL __attribute__((preserve_all, noinline))
#define NONE __attribute__((preserve_none, noinline))
#define TWELVE(each) each(a) each(b) each(c) each(d) each(e) each(f) each(g) each(h) each(i) each(j) each(k) each(l)
#define PARAMETER(name) , long name

struct pair { long low, high; };
MOST long most(long);
ALL void all(long);
NONE long none(long steps TWELVE(PARAMETER), struct pair last);

#ifndef CALLER
static long busy(long seed) {
    char text[64];
    return __builtin_snprintf(text, sizeof text, "%ld %f", seed, seed * 0.5);
}
MOST long most(long seed) { return busy(seed); }
ALL void all(long seed) { busy(seed); }
NONE long none(long steps TWELVE(PARAMETER), struct pair last) {
    if (!steps)
        return busy(1) + a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j + 11 * k + 12 * l + last.low - last.high;
    return none(steps - 1, b, c, d, e, f, g, h, i, j, k, l, a, last) + 1;
}
#endif

#ifndef CALLEES
static NONE long odd(long n, long sum);
static NONE long even(long n, long sum) {
    if (!n)
        return sum;
    __attribute__((musttail)) return odd(n - 1, sum + 1);
}
static NONE long odd(long n, long sum) {
    static NONE long (*volatile next)(long, long) = even;
    __attribute__((musttail)) return next(n - 1, sum + 2);
}

int main(void) {
    volatile long next = 0;
#define DEFINE(name) long name = ++next; double half_##name = next * 0.5;
    TWELVE(DEFINE)
    long results = most(a);
    all(b);
    results += none(12, a, b, c, d, e, f, g, h, i, j, k, l, (struct pair){5, 3}) + even(1000000, 0);
    all(c), most(d);
    long position = 0, wrong = results != 10 + 12 + 10 + 650 + 2 + 1500000;
#define CHECK(name) wrong |= name != ++position || half_##name != position * 0.5;
    TWELVE(CHECK)
    printf(wrong ? "wrong\n" : "ok\n");
}
#endif
