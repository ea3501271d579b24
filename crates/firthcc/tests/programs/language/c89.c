#include "check.h"

/* Names that later editions reserve, and declarations that they forbid. */
static restrict = 2, inline;
tentative[];
tentative[3];

main() {
    char *copy = malloc(4);
    CHECK(later(restrict) == 3 && sizeof tentative == 12 && strlen(strcpy(copy, "abc")) == 3);
    return inline;
}

later(value) { return value + 1; }
