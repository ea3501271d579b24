/* Builds a function that divides, prints its IR, calls it, and catches its trap. */

#include <firth.h>
#include <stdio.h>
#include <stdlib.h>

struct division {
    int64_t (*function)(int64_t, int64_t);
    int64_t dividend, divisor;
};

static void check(bool is_good) {
    if (!is_good) {
        fprintf(stderr, "error: %s\n", firth_error());
        exit(1);
    }
}

static FirthModule build(void) {
    FirthType types[] = {FIRTH_I64, FIRTH_I64};
    FirthSignature signature = {.params = types, .param_count = 2, .results = types, .result_count = 1};
    FirthModule module = firth_module_new("example");
    FirthSymbol divide = firth_declare_function(module, "divide", NULL);
    FirthBuilder builder = firth_builder_new(module, divide, &signature, true);
    firth_statement(builder, "divide.src", 3, 5);
    FirthValue quotient = firth_binary(builder, "sdiv", firth_param(builder, 0), firth_param(builder, 1));
    firth_return(builder, &quotient, 1);
    check(firth_finish(builder));
    return module;
}

static void run(void *context) {
    struct division *division = context;
    printf("%lld\n", (long long)division->function(division->dividend, division->divisor));
}

int main(void) {
    FirthModule module = build();
    FirthOutput text = firth_compile(module, FIRTH_IR, NULL);
    check(text);
    puts((const char *)firth_output_bytes(text));

    FirthJit jit = firth_jit_new(NULL, true);
    FirthCode code = firth_jit_compile(jit, module);
    check(code);
    struct division division = {firth_address(code, "divide"), 84, 2};
    check(firth_catch_traps(run, &division, NULL));
    division.divisor = 0;
    if (!firth_catch_traps(run, &division, NULL))
        puts(firth_error());

    check(firth_free(code) && firth_free(jit) && firth_free(text) && firth_free(module));
}
