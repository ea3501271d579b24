/* Builds a loop, runs it in each way that the JIT offers, and then misuses the interface. */

#include "check.h"

/* The sum of twice(i) for i up to n, and 100 from data. */
static FirthModule build_sum(void) {
    long hundred = 100;
    FirthModule module = firth_module_new("sum");
    FirthSymbol host = firth_declare_function(module, "twice", NULL);
    FirthSymbol start = firth_declare_data(module, "start", &(FirthProperties){FIRTH_INTERNAL, .is_read_only = true});
    assert(firth_define_data(module, start, (uint8_t *)&hundred, 8, NULL, 0));
    FirthBuilder b = firth_builder_new(module, firth_declare_function(module, "sum", NULL), &unary, false);
    FirthVariable n = firth_variable(b, FIRTH_I64);
    FirthBlock head = firth_block(b), body = firth_block(b), end = firth_block(b);
    FirthValue total = firth_slot(b, 8, 8), doubled, exception;
    firth_store(b, total, firth_load(b, FIRTH_I64, firth_symbol_address(b, start), NULL), NULL);
    firth_write(b, n, firth_param(b, 0));
    firth_jump(b, head);
    firth_switch_to(b, head);
    FirthValue count = firth_read(b, n), sum = firth_load(b, FIRTH_I64, total, NULL);
    firth_switch(b, count, body, &(FirthCase){0, 0, end}, 1);
    firth_switch_to(b, body);
    FirthBlock pad = firth_try_call(b, firth_symbol_address(b, host), &unary, &count, 1, &doubled, &exception, false);
    firth_store(b, total, firth_binary(b, "add", sum, doubled), NULL);
    firth_write(b, n, firth_binary(b, "sub", count, firth_int(b, FIRTH_I64, 1)));
    firth_jump(b, head);
    firth_switch_to(b, pad);
    firth_trap(b, 1);
    firth_switch_to(b, end);
    firth_return(b, &sum, 1);
    assert(firth_finish(b));
    return module;
}

static void use(FirthModule module) {
    FirthJit jit = firth_jit_new(&(FirthOptions){.level = FIRTH_O1}, false);
    REFUSED(firth_jit_compile(jit, module), "undefined symbol 'twice'");
    assert(firth_jit_define(jit, "twice", twice));
    FirthOutput saved = firth_jit_save(jit, module);
    FirthCode codes[] = {firth_jit_compile(jit, module), firth_jit_compile_lazily(jit, module, 2),
                         firth_jit_load(jit, firth_output_bytes(saved), firth_output_size(saved))};
    for (int call = 0; call < 15; call++)
        assert(((long (*)(long))firth_address(codes[call % 3], "sum"))(10) == 210);
    REFUSED(firth_jit_load(jit, firth_output_bytes(saved), 40), "damaged");
    REFUSED(firth_address(codes[0], "none"), "no symbol 'none'");
    FirthOutput object = firth_compile(module, FIRTH_OBJECT, &(FirthOptions){.target = "aarch64-linux-gnu"});
    assert(firth_output_bytes(object)[18] == 183);
}

static void misuse(FirthModule module) {
    FirthSymbol f = firth_declare_function(module, "f", NULL);
    FirthBuilder a = firth_builder_new(module, f, &unary, false), b = firth_builder_new(module, f, &unary, false);
    REFUSED(firth_module_new(NULL), "null");
    REFUSED(firth_module_parse("fn fn"), "");
    REFUSED(firth_builder_new(module, f, NULL, false), "null");
    REFUSED(firth_builder_new(module, f + 1, &unary, false), "not a symbol");
    REFUSED(firth_compile(a, FIRTH_IR, NULL), "not a live module");
    REFUSED(firth_compile(module, 9, NULL), "9 is not");
    REFUSED(firth_unary(b, "abs", firth_param(a, 0)), "not a value of this builder");
    REFUSED(firth_finish(b), "not a value of this builder");
    REFUSED(firth_block(b), "not a live builder");
    REFUSED(firth_catch_traps(NULL, NULL, NULL), "null");
    REFUSED(firth_declare_function(module, "g", &(FirthProperties){.attributes = "cold tepid"}), "attribute `tepid`");
    REFUSED(firth_aggregate(8, 8, &(FirthField){4, FIRTH_I64}, 1), "outside its aggregate");
    REFUSED(firth_aggregate(8, 8, &(FirthField){0, module}, 1), "not a live aggregate");
    REFUSED(firth_jit_new(&(FirthOptions){.processor = "z80"}, true), "no processor 'z80'");
    REFUSED(firth_source_pointer(module, f), "not a source type");
    REFUSED(firth_source_member(module, 0, "x", 0, 0), "only a struct");
    FirthValue wrong = firth_binary(a, "add", firth_param(a, 0), firth_f64(a, 1));
    assert(firth_return(a, &wrong, 1) && firth_finish(a));
    REFUSED(firth_compile(module, FIRTH_OBJECT, NULL), "`add` cannot take");
    assert(firth_free(module));
    REFUSED(firth_free(module), "not a live object");
}

/* Sizes that no memory holds. */
static void exaggerate(void) {
    FirthModule module = firth_module_new("huge");
    FirthSymbol huge = firth_declare_data(module, "huge", &(FirthProperties){.is_read_only = true});
    assert(firth_define_data(module, huge, NULL, (size_t)1 << 60, NULL, 0));
    REFUSED(firth_compile(module, FIRTH_OBJECT, NULL), "too large");
    REFUSED(firth_jit_compile(firth_jit_new(NULL, true), module), "too large");
}

int main(void) {
    FirthModule module = build_sum();
    use(module);
    misuse(module);
    exaggerate();
    puts("ok");
}
