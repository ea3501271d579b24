#include "check.h"

static const _Complex double folded = (1 + 2.0i) * (3 - 1.0i) / 2.0i;
__attribute__((noinline)) static _Complex long double square(_Complex long double z) { return z * z; }
__attribute__((noinline)) static _Complex float halve(_Complex float z) { return z / 2; }

int main(void) {
    _Complex double z = OPAQUE(1 + 2.0i), infinite = __builtin_complex(OPAQUE(__builtin_inf()), __builtin_inf());
    CHECK(z * (3 - 1.0i) / 2.0i == folded && folded == 2.5 - 2.5i);
    CHECK(square(z) == -3 + 4.0i && halve(z) == 0.5 + 1.0i && ~z == 1 - 2.0i && -z != z && 3 - z == 2 - 2.0i);
    CHECK(__builtin_isinf(__real__(infinite * OPAQUE(1 + 0.0i))) && __builtin_isinf(__imag__(infinite * 2)));
    __imag__ z = 0;
    CHECK(z == 1 && (int)z == 1 && z++ == 1 && z == 2 && (_Bool)OPAQUE(1.0i) && !OPAQUE(0.0i));
    _Complex int gaussian = OPAQUE(7 + 1i);
    CHECK(gaussian / (1 + 1i) == 4 - 3i && (gaussian *= 2.5) == 17 + 2i);
}
