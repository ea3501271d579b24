struct pair { long first, second; };
struct record { unsigned flags; char name[20]; };
int work(int);

// element: movl ret
int element(int *array, long index) { return array[index + 3]; }

// scaled_sum: leaq ret
long scaled_sum(long a, long b) { return a + 4 * b + 7; }

// times_ten: leal addl ret
int times_ten(int a) { return 10 * a; }

// add_loaded: movq addq ret
long add_loaded(struct pair *pair) { return pair->first + pair->second; }

// increment: addl ret
void increment(int *counter) { ++*counter; }

// widen_byte: movzbl ret
unsigned long widen_byte(unsigned char *byte) { return *byte; }

// widen_sum: leal ret
unsigned long widen_sum(unsigned a, unsigned b) { return a + b; }

// zero: xorl ret
int zero(void) { return 0; }

// has_flag: testb jne ret xorl jmp
void has_flag(struct record *record) { if (record->flags & 0x400) work(0); }

// smaller: movl cmpl cmovge ret
int smaller(int a, int b) { return a < b ? a : b; }

// count_below: movl cmpl adcl ret
unsigned count_below(unsigned a, unsigned b, unsigned count) { return count + (a < b); }

// float_minimum: minsd ret
double float_minimum(double a, double b) { return a < b ? a : b; }

// to_double: xorps cvtsi2sdl ret
double to_double(int a) { return a; }

// rotate: movl roll ret
unsigned rotate(unsigned a) { return a << 5 | a >> 27; }

// both_results: movl cltd idivl addl ret
int both_results(int a, int b) { return a / b + a % b; }

// high_product: movq mulq movq ret
unsigned long high_product(unsigned long a, unsigned long b) { return (unsigned __int128)a * b >> 64; }

// swap_pair: movq movq ret
struct pair swap_pair(struct pair pair) { return (struct pair){pair.second, pair.first}; }

// copy_record: movups movups movq movq ret
void copy_record(struct record *to, struct record *from) { *to = *from; }

// tail_call: addl jmp
int tail_call(int a) { return work(a + 1); }

// early_exit: testl jne xorl ret pushq movl call addl popq ret
int early_exit(int a) { return a == 0 ? 0 : work(a) + a; }

// extended: fldt fldt fmulp fstpt ret
void extended(long double *a, long double *b) { *a *= *b; }

// clear_pair: xorps movups ret
void clear_pair(struct pair *pair) { pair->second = 0; pair->first = 0; }

// set_name: movl ret
void set_name(char *name) { name[0] = 'a'; name[1] = 'b'; name[2] = 'c'; name[3] = 0; }

// is_less: xorl cmpl setl ret
int is_less(int a, int b) { return a < b; }

// step_back: movq subq ret
char *step_back(char *end, long count) { return end - count; }

// pair_on_stack: movq addq ret
long pair_on_stack(long a, long b, long c, long d, long e, struct pair pair) { return pair.first + pair.second; }

__attribute__((noinline)) static int halved(int a) { return a >> 1; }

// round_a_leaf: subq call addl addq ret
int round_a_leaf(int a, int b) { return halved(a) + b; }

// highest_bit: bsrl ret
int highest_bit(unsigned x) { return 31 - __builtin_clz(x); }

// add_product: movq mulq addq adcq ret
void add_product(unsigned __int128 *sum, const unsigned long *a, unsigned long b) { *sum += (unsigned __int128)*a * b; }

// low_product: movq imulq ret
unsigned long low_product(unsigned long a, unsigned long b) { return (unsigned __int128)a * b; }

// add_four: movups movups addps movups ret
void add_four(float *restrict a, const float *b) {
    for (int i = 0; i < 4; i++) a[i] += b[i];
}

// power_of_three: leal testl je movl leal subl jae ret movl ret
int power_of_three(int n) {
    int power = 1;
    while (n--) power *= 3;
    return power;
}

struct point { float x, y; };

// shear: movaps pshufd addss pshufd unpcklps ret
struct point shear(struct point p) { return (struct point){p.x + p.y, p.y}; }

struct flags { unsigned first : 7, second : 7, third : 7; };

// set_flags: movl andl orl movl ret
void set_flags(struct flags *flags) { flags->first = 1, flags->second = 2, flags->third = 3; }

// distance: movups movups psadbw pshufd paddd pshufd paddd movd ret
int distance(const unsigned char *a, const unsigned char *b) {
    int sum = 0;
    for (int i = 0; i < 16; i++) sum += __builtin_abs(a[i] - b[i]);
    return sum;
}

/* The rest only has to assemble. */
_Thread_local int per_thread;
extern int elsewhere[];

int choose(int which, double x, long double y, ...)
{
    switch (which) {
    case 0: return per_thread++;
    case 1: return elsewhere[which];
    case 2: return x / 3 > 1;
    case 3: return (y - x) / y;
    case 4: return __atomic_fetch_add(elsewhere, 2, __ATOMIC_SEQ_CST);
    case 5: return work(*(char *)__builtin_alloca(work(1)));
    }
    return __builtin_clz(which) << which;
}

// second_table: movzbl movq ret
long second_table(long *tables, unsigned char *byte) { return tables[*byte + 256]; }

// by_sign: xorl cmpl setg movl ret
int by_sign(int *pair, int x) { return pair[x > 3]; }

// bit_length: bsrl addl ret
int bit_length(unsigned x) { return 32 - __builtin_clz(x); }

/* Rotation makes new nodes for the sums. They stay where the source has them, so one product is live at a time. */
// in_source_order: testq jle xorl xorps xorps movss mulss addss movss mulss addss addq cmpq jl subss ret xorps xorps subss ret
__attribute__((optimize("no-tree-slp-vectorize")))
float in_source_order(const float *a, long n) {
    float even = 0, odd = 0;
    for (long i = 0; i < n; i += 2) {
        even += a[i] * a[i];
        odd += a[i + 1] * a[i + 1];
    }
    return even - odd;
}

// early_barrier: nop testl jne movl ret subq call movl addq ret
int early_barrier(int a) { __asm__ volatile("nop" ::: "memory"); if (a) work(a); return 1; }

// early_clobber: pushq nop testl jne movl popq ret call movl popq ret
int early_clobber(int a) { __asm__ volatile("nop" ::: "rbx"); if (a) work(a); return 1; }

// hypotenuse: mulsd mulsd addsd sqrtsd ret
double hypotenuse(double a, double b) { return __builtin_sqrt(a * a + b * b); }

// checked_product: imull seto movl movzbl ret
int checked_product(int a, int b, int *product) { return __builtin_mul_overflow(a, b, product); }

// saturated_sum: addq movq cmovb movq ret
unsigned long saturated_sum(unsigned long a, unsigned long b) { return a + b < a ? -1 : a + b; }
