/* One of each kind of symbol and section. It is linked with data_user.c. */
int printf(const char *, ...);

int zeros[1000];
int common __attribute__((common));
int initialized = 1;
const int constant = 2;
const char *const words[] = {"relocated", "quote\" backslash\\ \303\251", "relocated" + 2};
_Alignas(4096) char aligned[3] = "ab";
_Thread_local int thread_zero;
_Thread_local int thread_three = 3;
static _Thread_local long thread_private = 4;
__attribute__((weak)) int replaced(void) { return -1; }
extern int missing(void) __attribute__((weak));
__attribute__((visibility("hidden"))) int hidden = 6;
__attribute__((visibility("protected"))) int protected(void) { return 7; }
int alias(void) __attribute__((alias("protected")));
int renamed __asm__("other.name") = 8;
__attribute__((section("registry"), used)) static const int first = 9, second = 10;
extern const int __start_registry[], __stop_registry[];
__attribute__((section(".text.special"))) double scale(double value) { return value * 1.25; }

__attribute__((constructor)) static void last(void) { printf("last\n"); }
__attribute__((constructor(2000))) static void later(void) { printf("later\n"); }
__attribute__((constructor(300))) static void early(void) { printf("early\n"); }
__attribute__((destructor(300))) static void farewell(void) { printf("farewell\n"); }
__attribute__((destructor)) static void leaving(void) { printf("leaving\n"); }

int jump(int index) {
    static const int offsets[] = {&&one - &&one, &&two - &&one};
    static void *const addresses[] = {&&three, &&four};
    goto *(index < 2 ? &&one + offsets[index] : addresses[index - 2]);
one: return 11;
two: return 12;
three: return 13;
four: return 14;
}

void report(void) {
    int sum = 0;
    for (const int *entry = __start_registry; entry < __stop_registry; entry++)
        sum += *entry;
    printf("%d %d %d %d %s %s %s\n", zeros[999], common, initialized, constant, words[0], words[1] + 7, words[2]);
    printf("%d %d %ld %d %d\n", thread_zero, thread_three, thread_private++, replaced(), missing == 0);
    printf("%d %d %d %d %g\n", hidden, alias(), renamed, sum, scale(2));
    printf("%d %d %d %d\n", jump(0), jump(1), jump(2), jump(3));
}
