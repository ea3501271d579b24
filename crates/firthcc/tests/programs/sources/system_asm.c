/* Inline assembly that needs the system's assembler, next to functions that do not. */
int printf(const char *, ...);

int answer(void);
__asm__(".globl answer\n.type answer, @function\nanswer: movl $42, %eax\nret");

__attribute__((used)) static int counter = 5;
_Thread_local int per_thread = 3;
static int helper(void) { return 11; }

static inline __attribute__((always_inline)) int recorded(void) {
    int value;
    __asm__(".pushsection .rodata\nnumber%=: .long 6 * 7\n.popsection\nmovl number%=(%%rip), %0" : "=r"(value));
    return value;
}

static const char *name(int number) {
    switch (number) {
    case 0: return "zero";
    case 1: per_thread++; return "one";
    case 2: per_thread *= 3; return "two";
    case 3: counter++; return "three";
    case 4: counter--; return "four";
    case 5: return "five" + 1;
    }
    return "many";
}
const char *(*volatile namer)(int) = name;

int main(void) {
    long double sine, cosine;
    int read;
    int (*function)(void);
    __asm__("fsincos" : "=t"(cosine), "=u"(sine) : "0"(0.0L));
    __asm__("movl counter(%%rip), %0" : "=r"(read));
    __asm__("leaq %P1(%%rip), %0" : "=r"(function) : "i"(helper));
    printf("%d %d %Lg %Lg %d %d ", answer(), recorded() + recorded(), sine, cosine, read, function());
    printf("%s %s ", namer(2), namer(5));
    printf("%d\n", per_thread);
}
