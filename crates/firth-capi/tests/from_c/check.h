/* What the tests share. */

#include <assert.h>
#include <firth.h>
#include <stdio.h>
#include <string.h>

#define DONE(call) assert((call) || !puts(firth_error()) || fflush(stdout))
#define REFUSED(call, words) assert(!(call) && (strstr(firth_error(), words) || !puts(firth_error()) || fflush(stdout)))

static const FirthType types[] = {FIRTH_I64};
static const FirthSignature unary = {types, 1, types, 1};

static inline long twice(long value) { return 2 * value; }
