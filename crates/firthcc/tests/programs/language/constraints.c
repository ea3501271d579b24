_Alignas(1) int loose; // cannot lower the alignment of 'int'
_Alignas(0) int plain;
typedef _Alignas(8) int aligned; // a typedef cannot have '_Alignas'
_Alignas(8) void entry(void); // this function cannot have '_Alignas'
struct bits { _Alignas(8) int few : 3; }; // a bit-field cannot have '_Alignas'
struct member { _Thread_local int each; }; // a member cannot be thread-local
register int fast(void) { return 0; } // this function cannot have this storage class
int cast = (static int)1; // a type name cannot have this storage class
__auto_type *derived = &plain; // cannot take its type from an initializer
inline struct nameless { int a; }; // these specifiers need a name

int gone __attribute__((unavailable));
typedef int lost __attribute__((unavailable));
struct __attribute__((unavailable)) closed { struct closed *next; };
struct partly { int old __attribute__((unavailable)), new; } partly;
enum { RETIRED __attribute__((unavailable)) };
int *use_object = &gone; // 'gone' is unavailable
lost use_typedef; // 'lost' is unavailable
struct closed *use_tag; // 'closed' is unavailable
int *use_member = &partly.old; // 'old' is unavailable
int use_constant = RETIRED; // 'RETIRED' is unavailable
int hides(int gone) { return gone + partly.new; }

typedef int pair[2];
_Atomic pair both; // cannot be '_Atomic'
_Atomic(const int) qualified; // cannot hold the qualified type
void (*restrict call)(void); // cannot be 'restrict'
_Complex _Bool truth; // do not go together
typedef float narrow __attribute__((mode(SI))); // the mode 'SI' is not supported for 'float'
void inner(int (*rows)[static 2]); // only a parameter's outermost brackets
int outer[const 2]; // cannot have 'static' or qualifiers in its brackets
void prototype(int rows[*]);
void definition(int rows[*]) {} // '[*]' can stand only in a prototype
void nothing(const void); // cannot have the type 'void'
int twice(a, a) { return 0; } // redefinition of 'a'
int old(a) int a; { return a; }
int old(int, int); // conflicting types for 'old'
int caller(void) { return later(); }
double later(void); // conflicting types for 'later'
typedef int open[];
typedef int open[2]; // conflicting types for 'open'
int twin __attribute__((alias("plain"))) = 1; // 'twin' is an alias, so it cannot have a definition
enum nested { OUTER = sizeof(enum nested { INNER }) }; // redefinition of 'enum nested'
enum __attribute__((mode(QI))) small { LARGE = 300 }; // the mode does not suit

struct flexible { int count, items[]; };
struct flexible overlapping[] = { { 1, { 2 } }, { 3 } }; // only in the outermost structure
struct { struct flexible head; int next; } followed = { { 1, { 2 } } }; // only in the outermost structure
struct partly terse = { .new 1 }; // expected '='
int wide[] = U"text"; // cannot initialize 'int[]'
long mixed = 1lL; // must have the same case
int repeated = _Generic(1, int: 1, long: 2, long: 3); // two associations of '_Generic' match 'long'
int valueless = _Generic(1, int: 1, void: 2); // cannot have the type 'void'

enum unfinished;
void (*pointer)(int *);
void statements(int n, long *wider, struct {} *empty, _Bool *flag) {
    struct { int field : 3; } bits;
    register struct partly held;
    const int fixed = 1;
    union either { int only; };
    for (static int shared;;) break; // a 'for' can declare only automatic variables
    int guarded __attribute__((cleanup(pointer))); // the cleanup 'pointer' is not a function
    __typeof__(bits.field) copy; // 'typeof' cannot be applied to a bit-field
    (void)&held.new; // a 'register' variable has no address
    (void)(enum unfinished)n; // cannot cast
    ((union either)n).only = 1; // only an lvalue
    n = empty - empty; // cannot be subtracted
    __asm__("" : "=r"(fixed)); // cannot be read-only
    __asm__ goto(""); // lists labels
    __asm__("" : : [same] "r"(n), [same] "r"(n)); // two operands named 'same'
    __atomic_load(wider, &n, 0); // does not point to a value as large as 'long'
    __atomic_fetch_add(flag, 1, 0); // cannot take these arguments
    __builtin_alloca_with_align(1, n); // not constant
}
