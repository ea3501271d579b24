/* What a language needs beyond arithmetic, each built, run and compared with C's own result. */

#include "check.h"

typedef long Unary(long);

static FirthModule module;
static FirthJit jit;

static FirthBuilder start(const char *name, const FirthSignature *signature) {
    return firth_builder_new(module, firth_declare_function(module, name, NULL), signature, false);
}

static FirthValue number(FirthBuilder b, long value) { return firth_int(b, FIRTH_I64, value); }

static void give(FirthBuilder b, FirthValue result) {
    firth_return(b, &result, result != 0);
    DONE(firth_finish(b));
}

static void *compiled(const char *name) {
    FirthCode code = firth_jit_compile(jit, module);
    DONE(code);
    return firth_address(code, name);
}

struct pair { struct { float x, y; } point; long tag; };
struct large { long words[5]; };

static struct large spread(struct pair pair, signed char bias) {
    return (struct large){{pair.point.x, pair.point.y, pair.tag, bias, 5}};
}

/* relay(pair) is {pair.point, the sum of the words of spread(pair, -3)}. */
static void aggregates(void) {
    FirthType point = firth_aggregate(8, 4, (FirthField[]){{0, FIRTH_F32}, {4, FIRTH_F32}}, 2);
    FirthType pair = firth_aggregate(16, 8, (FirthField[]){{0, point}, {8, FIRTH_I64}}, 2);
    FirthField words[5];
    for (int i = 0; i < 5; i++)
        words[i] = (FirthField){8 * i, FIRTH_I64};
    FirthType large = firth_aggregate(40, 8, words, 5), params[] = {pair, FIRTH_I8 + FIRTH_SIGN_EXTENDED};
    FirthBuilder b = start("relay", &(FirthSignature){&pair, 1, &pair, 1});
    FirthValue result = firth_param(b, 0), sum = number(b, 0);
    FirthValue args[] = {firth_slot(b, 40, 8), firth_param(b, 1), firth_int(b, FIRTH_I8, -3)};
    firth_call(b, number(b, (long)spread), &(FirthSignature){params, 2, &large, 1}, args, 3, NULL);
    for (int i = 0; i < 5; i++) {
        FirthValue word = firth_load(b, FIRTH_I64, firth_binary(b, "ptradd", args[0], number(b, 8 * i)), NULL);
        sum = firth_binary(b, "add nsw", sum, word);
    }
    firth_copy(b, result, args[1], number(b, 8), NULL);
    firth_store(b, firth_binary(b, "ptradd", result, number(b, 8)), sum, NULL);
    give(b, 0);
    struct pair got = ((struct pair (*)(struct pair))compiled("relay"))((struct pair){{1, 20}, 300});
    assert(got.point.x == 1 && got.point.y == 20 && got.tag == 323);
}

/* Adds 2, swaps in ten times the old value, and replaces 50 with 7. Gives the sum of the three old values. */
static void atomics(void) {
    FirthBuilder b = start("update", &unary);
    FirthValue cell = firth_param(b, 0);
    FirthValue first = firth_atomic_add(b, cell, number(b, 2), &(FirthAccess){.ordering = FIRTH_RELAXED});
    FirthValue second = firth_atomic_swap(b, cell, firth_binary(b, "mul", first, number(b, 10)), NULL);
    firth_fence(b, FIRTH_SEQUENTIAL);
    FirthValue third = firth_compare_swap(b, cell, number(b, 50), number(b, 7), NULL);
    give(b, firth_binary(b, "add", firth_binary(b, "add", first, second), third));
    long (*update)(long *) = compiled("update"), value = 5;
    assert(update(&value) == 5 + 7 + 50 && value == 7);
    assert(update(&value) == 7 + 9 + 70 && value == 70);
}

/* An interpreter's dispatch, through a table of labels. */
static void labels(void) {
    FirthSymbol table = firth_declare_data(module, "table", &(FirthProperties){FIRTH_INTERNAL, .is_read_only = true});
    FirthBuilder b = start("dispatch", &unary);
    FirthLabel ways[] = {{firth_declare_label(module, "a"), firth_block(b)},
                         {firth_declare_label(module, "b"), firth_block(b)}};
    DONE(firth_define_data(module, table, NULL, 16, (FirthPointer[]){{8, ways[1].label}, {0, ways[0].label}}, 2));
    FirthValue entry = firth_binary(b, "ptradd", firth_symbol_address(b, table), firth_param(b, 0));
    firth_indirect_jump(b, firth_load(b, FIRTH_I64, entry, NULL), ways, 2);
    firth_switch_to(b, ways[0].target);
    firth_return(b, &(FirthValue){firth_unary(b, "neg", number(b, 11))}, 1);
    firth_switch_to(b, ways[1].target);
    give(b, firth_binary(b, "rotr", firth_bits(b, FIRTH_I64, 44, 0), number(b, 1)));
    Unary *dispatch = compiled("dispatch");
    assert(dispatch(0) == -11 && dispatch(8) == 22);
}

static void variadic(void) {
    FirthBuilder b = start("second", &(FirthSignature){types, 1, types, 1, .is_variadic = true, .named_count = 1});
    FirthValue list = firth_slot(b, 32, 8);
    firth_operation(b, "va_start", 0, &list, 1, 0);
    give(b, firth_va_arg(b, list, FIRTH_I64));
    assert(((long (*)(long, ...))compiled("second"))(1, 42L) == 42);
}

static void assembly(void) {
#ifdef __x86_64__
    const char *text = "leaq 1(%1), %0";
#else
    const char *text = "add %0, %1, 1";
#endif
    FirthBuilder b = start("next", &unary);
    FirthAsmOperand operands[] = {{"=r", FIRTH_I64}, {"r", FIRTH_I64, .value = firth_param(b, 0)}};
    FirthValue result;
    DONE(firth_asm(b, &(FirthAsm){text, operands, 2, "cc"}, &result));
    give(b, result);
    assert(((Unary *)compiled("next"))(41) == 42);
}

static void *resolve(const char *name, void *questions) {
    ++*(int *)questions;
    return strcmp(name, "twice") ? NULL : twice;
}

static void lazily(void) {
    int questions = 0;
    DONE(firth_jit_resolve_with(jit, resolve, &questions));
    FirthSymbol host = firth_declare_function(module, "twice", NULL);
    FirthBuilder b = start("step", &unary);
    firth_tail_call(b, firth_symbol_address(b, host), &unary, &(FirthValue){firth_param(b, 0)}, 1);
    DONE(firth_finish(b));
    FirthCode code = firth_jit_compile_lazily(jit, module, 100);
    DONE(code);
    Unary *step = firth_address(code, "step");
    REFUSED(firth_level(code, "step"), "no code");
    assert(step(4) == 8 && questions > 0 && firth_level(code, "step") == FIRTH_O0);
    assert(firth_optimize(code, "step") && firth_level(code, "step") == FIRTH_O2 && step(5) == 10);
    assert(!strcmp((const char *)firth_output_bytes(firth_function_at(step)), "step"));

    b = firth_builder_new(module, firth_find_symbol(module, "step"), &unary, false);
    firth_statement(b, "edited.src", 1, 1);
    firth_return(b, &(FirthValue){firth_unary(b, "not", firth_param(b, 0))}, 1);
    DONE(firth_replace(code, b));
    assert(step(5) == ~5);
    b = firth_builder_new(module, firth_find_symbol(module, "step"), &(FirthSignature){0}, false);
    firth_return(b, NULL, 0);
    REFUSED(firth_replace(code, b), "another signature");
    REFUSED(firth_free(b), "not a live object");
    REFUSED(firth_optimize(firth_jit_compile(jit, module), "step"), "not compiled lazily");
}

static void several_modules(void) {
    FirthModule parts[] = {
        firth_module_parse("data @cell size 8\nfn @set() {\nb0:\nstore @cell, 42: i64\nreturn\n}"),
        firth_module_parse("data @cell\nfn @get(%x: i64) -> i64 {\nb0:\n%v = load i64 @cell\nreturn %v\n}"),
    };
    DONE(firth_add_initializer(parts[0], firth_find_symbol(parts[0], "set"), false));
    FirthOutput saved = firth_module_save(firth_module_merge(parts, 2));
    FirthCode code = firth_jit_compile(jit, firth_module_load(firth_output_bytes(saved), firth_output_size(saved)));
    DONE(code);
    Unary *get = firth_address(code, "get");
    assert(get(0) == 0 && firth_run_initializers(code, false) && get(0) == 42);
}

int main(void) {
    void (*const tests[])(void) = {aggregates, atomics, labels, variadic, assembly, lazily, several_modules};
    for (size_t i = 0; i < sizeof tests / sizeof *tests; i++) {
        module = firth_module_new("features");
        jit = firth_jit_new(NULL, false);
        tests[i]();
    }
    puts("ok");
}
