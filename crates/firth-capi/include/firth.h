/* The C interface of Firth. docs/embedding/c-api.md is its manual.

   A function that fails gives 0, false or NULL, and firth_error() says why. Any thread may call any function. */

#ifndef FIRTH_H
#define FIRTH_H

/* Made by cbindgen from the crate firth-capi. Do not edit. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FIRTH_TRAP_NOT_COMPILED 250

#define FIRTH_TRAP_UNREACHABLE 251

#define FIRTH_TRAP_OVERFLOW 252

#define FIRTH_TRAP_DIVISION_BY_ZERO 253

#define FIRTH_TRAP_MEMORY 254

#define FIRTH_TRAP_STACK_OVERFLOW 255

// A module, a builder, a JIT, code or an output. It lives until `firth_free`.
typedef uint64_t FirthObject;

// A function that is being written. After a mistake every call fails with the same message, so it is enough to check
// `firth_finish`.
typedef FirthObject FirthBuilder;

// Functions and data.
typedef FirthObject FirthModule;

// A function or a datum of one module.
typedef uint64_t FirthSymbol;

// The type of a value. An address is a `FIRTH_I64`.
typedef uint32_t FirthType;

// A calling convention.
typedef uint32_t FirthConvention;

// How a function is called.
typedef struct FirthSignature {
    const FirthType *params;
    size_t param_count;
    const FirthType *results;
    size_t result_count;
    FirthConvention convention;
    // For a variadic function, how many of the parameters are named. Otherwise zero.
    uint32_t named_count;
} FirthSignature;

// A block of one builder.
typedef uint64_t FirthBlock;

// A variable of one builder.
typedef uint64_t FirthVariable;

// A value of one builder.
typedef uint64_t FirthValue;

// One case of a switch, from `first` to `last` inclusive.
typedef struct FirthCase {
    uint64_t first;
    uint64_t last;
    FirthBlock target;
} FirthCase;

// Options, and addresses for the symbols that modules import.
typedef FirthObject FirthJit;

// How hard to optimize. Zero is `FIRTH_O2`.
typedef uint32_t FirthLevel;

// What to ask of the compiler. Zeros, or a null pointer, give the defaults.
typedef struct FirthOptions {
    FirthLevel level;
    // A triple such as `"aarch64-linux-gnu"`.
    const char *target;
    // Whether debuggers see names and lines.
    bool debug_info;
    // Whether a register is kept for `get_pinned` and `set_pinned`.
    bool pinned_register;
    // Whether an object file lists its traps.
    bool trap_table;
} FirthOptions;

// A module in memory.
typedef FirthObject FirthCode;

// Bytes that the compiler has made.
typedef FirthObject FirthOutput;

// Who can name a symbol.
typedef uint32_t FirthLinkage;

// What to compile to.
typedef uint32_t FirthEmit;

#define FIRTH_BOOL 1

#define FIRTH_I8 2

#define FIRTH_I16 3

#define FIRTH_I32 4

#define FIRTH_I64 5

#define FIRTH_I128 6

#define FIRTH_F32 7

#define FIRTH_F64 8

#define FIRTH_I8X16 9

#define FIRTH_I16X8 10

#define FIRTH_I32X4 11

#define FIRTH_I64X2 12

#define FIRTH_F32X4 13

#define FIRTH_F64X2 14

#define FIRTH_C 0

#define FIRTH_TAIL 1

#define FIRTH_PRESERVE_MOST 2

#define FIRTH_PRESERVE_ALL 3

#define FIRTH_PRESERVE_NONE 4

#define FIRTH_EXTERNAL 0

#define FIRTH_INTERNAL 1

#define FIRTH_WEAK 2

#define FIRTH_O2 0

#define FIRTH_O0 1

#define FIRTH_O1 2

#define FIRTH_O3 3

#define FIRTH_OS 4

#define FIRTH_OBJECT 0

#define FIRTH_ASSEMBLY 1

#define FIRTH_IR 2

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Starts the body of a function, in its entry block. With `fully_defined` it has no undefined behaviour.
FirthBuilder firth_builder_new(FirthModule module,
                               FirthSymbol function,
                               const struct FirthSignature *signature,
                               bool fully_defined);

// Puts the function in its module, and frees the builder even if that fails. Wrong types show when it is compiled.
bool firth_finish(FirthBuilder builder);

// Starts a statement at a place in the source, for errors, traps and debuggers.
bool firth_statement(FirthBuilder builder, const char *file, uint32_t line, uint32_t column);

// A new block.
FirthBlock firth_block(FirthBuilder builder);

// Goes on in a block.
bool firth_switch_to(FirthBuilder builder, FirthBlock block);

// A new variable. Firth builds the SSA form.
FirthVariable firth_variable(FirthBuilder builder, FirthType ty);

// A variable's value.
FirthValue firth_read(FirthBuilder builder, FirthVariable variable);

// Assigns a variable.
bool firth_write(FirthBuilder builder, FirthVariable variable, FirthValue value);

// A parameter, counted from zero.
FirthValue firth_param(FirthBuilder builder, size_t index);

// An integer constant, in each lane if the type is a vector.
FirthValue firth_int(FirthBuilder builder, FirthType ty, int64_t number);

// A `FIRTH_F32` constant.
FirthValue firth_f32(FirthBuilder builder, float number);

// A `FIRTH_F64` constant.
FirthValue firth_f64(FirthBuilder builder, double number);

// The address of a function or of data.
FirthValue firth_symbol_address(FirthBuilder builder, FirthSymbol symbol);

// The address of new bytes in the function's frame.
FirthValue firth_slot(FirthBuilder builder, uint64_t size, uint32_t align);

// An operation of one operand, by its name in IR text, such as `"fneg"`.
FirthValue firth_unary(FirthBuilder builder, const char *name, FirthValue operand);

// An operation of two operands, such as `"add"` or `"slt"`.
FirthValue firth_binary(FirthBuilder builder, const char *name, FirthValue left, FirthValue right);

// A conversion, such as `"sext"`.
FirthValue firth_convert(FirthBuilder builder, const char *name, FirthType ty, FirthValue operand);

// Another operation, such as `"select"` or `"reference"`. `ty` is that of its result, or zero if it has none.
// `number` is the lane or the alignment that it takes, or zero.
FirthValue firth_operation(FirthBuilder builder,
                           const char *name,
                           FirthType ty,
                           const FirthValue *operands,
                           size_t count,
                           uint64_t number);

// A load. Unless `trap_code` is zero, a fault in it is a trap with that code.
FirthValue firth_load(FirthBuilder builder, FirthType ty, FirthValue address, uint32_t align, uint8_t trap_code);

// A store, likewise.
bool firth_store(FirthBuilder builder, FirthValue address, FirthValue value, uint32_t align, uint8_t trap_code);

// Calls an address. `results` has room for the signature's results, or is null.
bool firth_call(FirthBuilder builder,
                FirthValue callee,
                const struct FirthSignature *signature,
                const FirthValue *args,
                size_t count,
                FirthValue *results);

// The same, but an exception arrives in the new block that this gives, as the value in `*exception`. Building goes
// on where the callee has returned.
FirthBlock firth_try_call(FirthBuilder builder,
                          FirthValue callee,
                          const struct FirthSignature *signature,
                          const FirthValue *args,
                          size_t count,
                          FirthValue *results,
                          FirthValue *exception);

// Ends the block with a call that takes this function's place on the stack.
bool firth_tail_call(FirthBuilder builder,
                     FirthValue callee,
                     const struct FirthSignature *signature,
                     const FirthValue *args,
                     size_t count);

// Traps if a condition holds. The codes from 1 to 239 are yours.
bool firth_trap_if(FirthBuilder builder, FirthValue condition, uint8_t code);

// Ends the block with a trap.
bool firth_trap(FirthBuilder builder, uint8_t code);

// Ends the block with a jump.
bool firth_jump(FirthBuilder builder, FirthBlock target);

// Ends the block with a branch on a `FIRTH_BOOL`.
bool firth_branch(FirthBuilder builder, FirthValue condition, FirthBlock yes, FirthBlock no);

// Ends the block with a switch on an integer.
bool firth_switch(FirthBuilder builder,
                  FirthValue value,
                  FirthBlock otherwise,
                  const struct FirthCase *cases,
                  size_t count);

// Ends the block with a return.
bool firth_return(FirthBuilder builder, const FirthValue *values, size_t count);

// A JIT. With `binds_to_process`, modules may use what the process's libraries define.
FirthJit firth_jit_new(const struct FirthOptions *options, bool binds_to_process);

// Gives a name an address, for every module from now on.
bool firth_jit_define(FirthJit jit, const char *name, const void *address);

// Compiles and loads a module, which stays as it is.
FirthCode firth_jit_compile(FirthJit jit, FirthModule module);

// The same, but each function is compiled at its first call, and optimized after `hot_calls` calls.
FirthCode firth_jit_compile_lazily(FirthJit jit, FirthModule module, uint64_t hot_calls);

// Compiles a module to bytes for `firth_jit_load`.
FirthOutput firth_jit_save(FirthJit jit, FirthModule module);

// Loads such bytes, in this process or in another.
FirthCode firth_jit_load(FirthJit jit, const uint8_t *bytes, size_t size);

// The address of a function or of data.
void *firth_address(FirthCode code, const char *name);

// Runs `work(context)`, which calls compiled code. If that traps, this fails: the message says where, and the code is
// left in `*code` unless that is null. The frames in between are abandoned, as by `longjmp`.
bool firth_catch_traps(void (*work)(void *context), void *context, uint8_t *code);

// Shows `visit` each reference in the frames of compiled code on this thread's stack. It may change them.
bool firth_visit_references(void (*visit)(void **reference, void *context), void *context);

// An empty module.
FirthModule firth_module_new(const char *name);

// A module read from IR text, which can say all that the IR can.
FirthModule firth_module_parse(const char *source);

// Declares a function. Unless a builder defines it, it is imported.
FirthSymbol firth_declare_function(FirthModule module, const char *name, FirthLinkage linkage);

// Defines `size` bytes of data. They are zeros if `bytes` is null.
FirthSymbol firth_define_data(FirthModule module,
                              const char *name,
                              FirthLinkage linkage,
                              const uint8_t *bytes,
                              size_t size,
                              uint32_t align,
                              bool read_only);

// Compiles a module, which stays as it is.
FirthOutput firth_compile(FirthModule module, FirthEmit emit, const struct FirthOptions *options);

// The bytes of an output. A NUL follows them.
const uint8_t *firth_output_bytes(FirthOutput output);

// How many they are.
size_t firth_output_size(FirthOutput output);

// Why this thread's latest failure happened. The text lasts until its next one.
const char *firth_error(void);

// Frees an object. No address in freed code or in a freed output may be used again.
bool firth_free(FirthObject object);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* FIRTH_H */
