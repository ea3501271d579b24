struct node { struct node next; }; // error: the member 'next' has the incomplete type 'struct node'
struct point { int x, y; };
struct point { int z; }; // error: redefinition of 'struct point'
struct wide { char bits : 9; }; // error: the width of this bit-field must be from 1 to 8, not 9
typedef unsigned long size;
size count(int);
int count(int); // error: conflicting types for 'count': 'int (int)' here, but 'size (int)' (aka 'unsigned long (int)') before
sise length; // error: unknown type name 'sise'
int twice = 1, twice = 2; // error: redefinition of 'twice'
int computed = count(1); // error: the initializer is not constant
int negative[-1]; // error: the length of an array cannot be -1
char huge[1ULL << 62][4]; // error: the array is too large
int beyond[2] = { [2] = 1 }; // error: the designator is outside the bounds of 'int[2]'
short long odd; // error: these type specifiers do not go together
_Static_assert(sizeof(int) == 2, "small"); // error: static assertion failed: small
_BitInt(129) precise; // error: the width of this '_BitInt' must be from 2 to 128, not 129
_BitInt(1) sign; // must be from 2 to 128, not 1
long _BitInt(8) twice; // error: these type specifiers do not go together
int __attribute__((interrupt)) foreign(void); // error: the attribute 'interrupt' is not supported
static int shy __attribute__((weak)); // error: this variable cannot be weak
restrict int alone; // error: 'int' cannot be 'restrict'
typedef int spaced __attribute__((aligned(16)));
spaced crowded[2]; // error: the size of 'spaced' (aka 'int') is not a multiple of its alignment
_Decimal64 money; // error: '_Decimal64' is not supported
struct __attribute__((scalar_storage_order("big-endian"))) wire { int word; } wire;
int *native = &wire.word; // error: a pointer cannot lead to a big-endian number

int expressions(struct point point, const int *fixed) {
    point.x = 1 +; // error: expected an expression before ';'
    point.z = 1; // error: 'struct point' has no member named 'z'
    point->x = 1; // error: '->' needs a pointer, not 'struct point'; did you mean '.'?
    *fixed = 1; // error: an object of the type 'const int' is read-only
    absent = 1; // error: 'absent' is not declared
    absent = 2;
    count(1, 2); // error: too many arguments: 'count' takes 1, not 2
    count(point); // error: incompatible types in passing 'struct point' as argument 1 of the type 'int'
    point.x = fixed * 2; // error: '*' cannot be applied to 'const int *' and 'int'
    point.x = 09; // error: invalid digits in an integer constant of base 8
    point.x = _Generic(1.0, int: 1); // error: no association of '_Generic' matches 'double'
    if (point) { point.x = 1; } else { point.y = 1; } // error: a scalar is needed here, not 'struct point'
    for (int i = 0; i < unknown; i++) point.x++; // error: 'unknown' is not declared
    return 0 // error: expected ';' before '}'
}

void statements(int n) {
    static int inner(void) { return 1; } // error: a nested function cannot have this storage class
    break; // error: 'break' is not inside a loop or a 'switch'
    switch (n) { case 1 ... 3: case 2:; } // error: duplicate case value 2
    goto nowhere; // error: the label 'nowhere' is not defined
    goto inside; // error: this jump enters the scope of a variably modified type
    int varying[n];
inside:
    goto within; // error: this jump enters a statement expression
    ({ within:; });
}
