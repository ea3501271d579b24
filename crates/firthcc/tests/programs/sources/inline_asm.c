/* Inline assembly that Firth's own assembler handles. Each line of output names a failed check. */
int printf(const char *, ...);
#define CHECK(condition) if (!(condition)) printf("line %d: %s\n", __LINE__, #condition)

typedef int v4si __attribute__((vector_size(16)));
int table[4] = {10, 20, 30, 40};
volatile int seven = 7;

static void registers(void) {
    int a = seven, b = 5, sum;
    __asm__("addl %2, %0" : "=r"(sum) : "0"(a), "g"(b));
    CHECK(sum == 12 && a == 7);
    __asm__("movl %1, %0; addl %2, %0" : "=&r"(sum) : "r"(a), "r"(b));
    CHECK(sum == 12);
    __asm__("xchg %[x], %[y]" : [x] "+r"(a), [y] "+r"(b));
    CHECK(a == 5 && b == 7);
    unsigned short word = 0x1234;
    __asm__("xchgb %h0, %b0" : "+Q"(word));
    CHECK(word == 0x3412);
    long wide = -1;
    __asm__("movl %k0, %k0" : "+r"(wide));
    CHECK(wide == 0xffffffff);
    __asm__("{subq %1, %0|sub %0, %1}" : "+r,m"(wide) : "re,re"(15L));
    CHECK(wide == 0xfffffff0);
    __asm__("" : "+r"(a) : : "memory");
    CHECK(a == 5);
}

static void fixed_registers(void) {
    unsigned a, b, c, d;
    __asm__("cpuid" : "=a"(a), "=b"(b), "=c"(c), "=d"(d) : "a"(0));
    CHECK(a >= 1 && b != 0 && c != 0 && d != 0);
    unsigned __int128 product;
    __asm__("mulq %2" : "=A"(product) : "a"(1UL << 63), "r"(seven + 0UL) : "cc");
    CHECK(product == (unsigned __int128)7 << 63);
    register long tenth __asm__("r10") = seven;
    long copy;
    __asm__("movq %%r10, %0" : "=r"(copy) : "r"(tenth));
    CHECK(copy == 7);
    char from[] = "text", to[5], *source = from, *target = to;
    unsigned long count = sizeof from;
    __asm__ volatile("rep movsb" : "+S"(source), "+D"(target), "+c"(count) : : "memory");
    CHECK(to[3] == 't' && count == 0 && target == to + 5);
    long live = seven * 3;
    __asm__ volatile("xorl %%ebx, %%ebx; xorl %%r12d, %%r12d; xorl %%eax, %%eax" : : : "rbx", "r12", "eax", "cc");
    CHECK(live == 21);
}

static void memory_and_constants(void) {
    int local = 1, old = 2, index = seven - 5;
    __asm__("lock xaddl %0, %1" : "+r"(old), "+m"(local));
    CHECK(old == 1 && local == 3);
    __asm__("add%z0 %1, %0" : "+m"(table[index]) : "i"(4));
    __asm__("movl %H1, %0" : "=r"(old) : "o"(table));
    CHECK(old == 34);
    __asm__("leal %c2(%q1), %0; addl $%n2, %0; shll %3, %0" : "=r"(old) : "r"(index), "n"(100), "I"(3));
    CHECK(old == 16);
}

static void vectors(void) {
    double value = seven * 7;
    __asm__("sqrtsd %0, %0" : "+x"(value));
    CHECK(value == 7);
    long bits;
    __asm__("movq %1, %0" : "=r"(bits) : "r"(value));
    CHECK(bits == 0x401c000000000000);
    v4si lanes = {1, 2, 3, seven};
    __asm__("pshufd $0x1b, %1, %0" : "=x"(lanes) : "x"(lanes));
    CHECK(lanes[0] == 7 && lanes[3] == 1);
}

static void x87(void) {
    long double x = seven * 7;
    __asm__("fsqrt" : "+t"(x));
    CHECK(x == 7);
    /* An unbalanced stack would overflow within eight rounds. */
    for (int round = 0; round < 20; round++) {
        long double rest;
        double half = 2.5;
        long rounded;
        __asm__("fprem" : "=t"(rest) : "0"(x), "u"(4.0L));
        __asm__("fistpq %0" : "=m"(rounded) : "t"(rest) : "st");
        __asm__("fchs" : "+t"(half));
        CHECK(rest == 3 && rounded == 3 && half == -2.5);
    }
}

static int classify(int value) {
    int doubled;
    __asm__ goto("leal (%q1,%q1), %0; testl %1, %1; js %l[negative]; jz %l[zero]"
                 : "=&r"(doubled) : "r"(value) : "cc" : negative, zero);
    return doubled;
negative:
    return doubled - 1;
zero:
    return 100;
}

static void control(void) {
    _Bool equal;
    int below, count = seven, sum = 0;
    __asm__("cmpl %3, %2" : "=@ccz"(equal), "=@ccb"(below) : "r"(count), "i"(9));
    CHECK(!equal && below == 1);
    __asm__(".p2align 4\n1:\taddl %1, %0\n\tdecl %1\n\tjnz 1b" : "+r"(sum), "+r"(count));
    CHECK(sum == 28);
    CHECK(classify(seven) == 14 && classify(-seven) == -15 && classify(seven - 7) == 100);
    __asm__("nop; xchg %eax, %ecx; xchg %eax, %ecx");
}

int main(void) {
    registers();
    fixed_registers();
    memory_and_constants();
    vectors();
    x87();
    control();
    printf("done\n");
}
