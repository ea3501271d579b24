/* Calls a function that is described to debuggers: `head(list)` gives `list->value`, on line 6 of demo.src. */

#include "check.h"

struct link { long value; struct link *next; };

int main(void) {
    FirthModule module = firth_module_new("demo.src");
    FirthSourceType word = firth_source_scalar(module, "word", FIRTH_SIGNED, 8);
    FirthSourceType link = firth_source_struct(module, "link", 16), list = firth_source_pointer(module, link);
    DONE(firth_source_member(module, link, "value", word, 0) && firth_source_member(module, link, "next", list, 8));
    FirthBuilder b = firth_builder_new(module, firth_declare_function(module, "head", NULL), &unary, false);
    firth_describe_function(b, "head", word, "demo.src", 4);
    FirthVariable parameter = firth_variable(b, FIRTH_I64);
    firth_write(b, parameter, firth_param(b, 0));
    firth_describe_variable(b, "list", list, parameter, true);
    firth_statement(b, "demo.src", 5, 1);
    FirthValue copy = firth_slot(b, 8, 8);
    firth_describe_memory(b, "copies", firth_source_array(module, word, 1), copy, false);
    firth_store(b, copy, firth_load(b, FIRTH_I64, firth_read(b, parameter), NULL), NULL);
    firth_statement(b, "demo.src", 6, 1);
    FirthValue first = firth_load(b, FIRTH_I64, firth_read(b, parameter), NULL);
    firth_return(b, &(FirthValue){firth_binary(b, "and", first, firth_load(b, FIRTH_I64, copy, NULL))}, 1);
    DONE(firth_finish(b));
    FirthCode code = firth_jit_compile(firth_jit_new(&(FirthOptions){FIRTH_O0, .debug_info = true}, true), module);
    DONE(code);
    return ((long (*)(struct link *))firth_address(code, "head"))(&(struct link){7, &(struct link){8}}) != 7;
}
