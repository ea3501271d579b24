#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define SAY(arguments...) printf(arguments) // [-Werror=variadic-macros]
int zero[0]; // ISO C does not have arrays of length zero
struct empty {}; // without members
struct outer { int a; union { int b; }; }; // anonymous structures and unions before C11
__extension__ typedef __int128 quiet;
__int128 wide; // '__int128'
enum { HUGE_ONE = 1LL << 40 }; // beyond the range of 'int' before C23
int ranged[4] = { [0 ... 3] = 1 }; // ranges with '...'
int none[2] = {}; // empty initializers before C23
; // an extra ';'

int extensions(int n, void *bytes, unsigned char *text) {
    void *function = extensions; // mixes a pointer to a function with one to an object
    n = ({ n + 1; }); // statement expressions
    n = __extension__({ n ?: 1; });
    n = n ?: 0x1; // '?:' without a middle operand
    n += 0b1; // binary constants before C23
    bytes++; // [-Werror=pointer-arith]
    puts(text); // [-Werror=pointer-sign]
    assert(n && isnan(HUGE_VAL));
    bytes = &&end; // the addresses of labels
    goto *bytes; // computed 'goto'
end:
    return function == NULL;
}
