/* Each test is a program that prints nothing and exits with 0, or names the first check that fails. */
int printf(const char *, ...);
void exit(int);

#define CHECK(...) ((__VA_ARGS__) ? (void)0 : (printf("%s:%d: %s\n", __FILE__, __LINE__, #__VA_ARGS__), exit(1)))
#define HAS_TYPE(type, ...) _Static_assert(__builtin_types_compatible_p(__typeof__(__VA_ARGS__), type), #__VA_ARGS__)

/* A function that is never inlined, and one of which its callers know nothing. */
#define CALLED __attribute__((noinline))
#define APART __attribute__((noipa))

/* The same value, but not a constant. */
#define OPAQUE(...) ({ __auto_type first_ = (__VA_ARGS__); volatile __typeof__(first_) copy_ = first_; copy_; })
