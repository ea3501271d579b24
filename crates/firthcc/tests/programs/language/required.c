/* What C17 demands a message for, and valid neighbours. */
int *plain; _Atomic int *atomic; void *any; void function(void); enum e { ONE }; struct open *open; _Complex float z;
struct flexible { int count, rest[]; };
struct holder { struct flexible inner; int after; }; // members that have a flexible array member
struct flexible several[2]; // arrays of structures
union loose { int a, rest[]; }; // belongs in a structure
struct unnamed { int : 1; }; // without named members
typedef enum e twice; typedef unsigned twice; // conflicting types
typedef int (*row)[]; typedef int (*row)[2]; // conflicting types
_Atomic char text[] = ""; // cannot initialize
char both[2] = {"a", "b"}; // nothing can follow
char wrapped[] = ("a"); // parentheses around a string
const int fixed = 1;
enum { FROM_VARIABLE = fixed }; // it reads a variable
enum { LAST = 2147483647, BEYOND }; // overflows 'int'
enum { WRAPPED = 2147483647 + 1 }; // such integer constant expressions
enum { FOLDED = 1 ? 1 : fixed }; // such integer constant expressions
enum { UNREACHED = 1 ? 1 : 2147483647 + 1, TRUNCATED = (int)1.5, MEASURED = sizeof fixed };
int overflowed = 2147483647 * 2; // constant expressions that overflow
struct { int member; }; // neither a name nor a tag
_Complex bare; // without a floating type
int open_alignment = _Alignof(int[]); // incomplete type
static int private, measured(void);
int size = sizeof measured();
inline int shared(void) { return private; } // is static, but
inline int counter(void) { static int calls; static const int step = 1; return calls += step; } // is static, but
#define JOINED+1 // a space must follow
#define NOT_VARIADIC(x) __VA_ARGS__ // can stand only in
#ifdef defined
#endif
enum { SHIFTED = 3 << 31 }; // such integer constant expressions
struct again { struct again { int inner; } *outer; }; // is defined inside itself
int copied[2] = (int[2]){1, 2}; // arrays that a compound literal initializes
void abort();
void statements(int count) {
    plain = atomic; // incompatible pointer types
    any = atomic;
    count = plain - atomic; // cannot be applied
    count = any < plain; // comparing
    count = plain > 0; // an order between a pointer and zero
    count = any == function; // mix pointers to functions
    count = function == (void *)0;
    plain = (int)(long)(void *)0; // a pointer from an integer
    count ? function() : 1; // only one 'void' operand
    function[0]; // cannot be subscripted
    *open; // incomplete type
    z++; // on complex numbers
    int (*made(void))[count]; // variably modified
    __asm__ volatile volatile(""); // is repeated
    if (0) abort(1); // takes 0 arguments
}
