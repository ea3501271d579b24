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

// A module, an aggregate, a builder, a JIT, code or an output. It lives until `firth_free`.
typedef uint64_t FirthObject;

// A function that is being written. After a mistake every call fails with the same message, so it is enough to check
// `firth_finish`.
typedef FirthObject FirthBuilder;

// Functions and data.
typedef FirthObject FirthModule;

// A function, a datum or a label of one module.
typedef uint64_t FirthSymbol;

// The type of a value. An address is a `FIRTH_I64`. In a signature it may also be what `firth_aggregate` gives.
typedef uint64_t FirthType;

// A calling convention.
typedef uint32_t FirthConvention;

// How a function is called.
//
// An aggregate is passed as C would pass it, but its value is always the address of its bytes. One that is returned
// must be the only result. The place for it is then one more parameter, before all others, and no value is returned.
typedef struct FirthSignature {
    const FirthType *params;
    size_t param_count;
    const FirthType *results;
    size_t result_count;
    FirthConvention convention;
    // Whether further arguments may follow the named ones. The signature of a call lists them too.
    bool is_variadic;
    // If so, how many of `params` are named.
    uint32_t named_count;
    // Null, or what is promised or wished of the function or of the call, as in IR text: `"noreturn cold"`.
    const char *attributes;
} FirthSignature;

// A block of one builder.
typedef uint64_t FirthBlock;

// A variable of one builder.
typedef uint64_t FirthVariable;

// A value of one builder.
typedef uint64_t FirthValue;

// One numbered operand of inline assembly.
typedef struct FirthAsmOperand {
    // As in GCC, such as `"=&r"` or `"+m"`. A named register is `"{name}"`.
    const char *constraint;
    // For an operand in memory, a type of its size or else zero.
    FirthType ty;
    // Whether `value` is the operand's address.
    bool in_memory;
    // An output in a register that starts with `=` needs none.
    FirthValue value;
} FirthAsmOperand;

// A statement of inline assembly, in GCC's notation.
typedef struct FirthAsm {
    const char *text;
    // The outputs, and then the inputs.
    const struct FirthAsmOperand *operands;
    size_t operand_count;
    // Null, or what it overwrites, as in `"rax cc memory"`.
    const char *clobbers;
    // Whether it has effects beyond its outputs.
    bool is_volatile;
} FirthAsm;

// One case of a switch, from `first` to `last` inclusive.
typedef struct FirthCase {
    uint64_t first;
    uint64_t last;
    FirthBlock target;
} FirthCase;

// The block that a label stands for.
typedef struct FirthLabel {
    FirthSymbol label;
    FirthBlock target;
} FirthLabel;

// The ordering of an atomic access, as in C11.
typedef uint32_t FirthOrdering;

// How memory is touched. Zeros, or a null pointer, give a plain access that is aligned as its type is.
typedef struct FirthAccess {
    // A power of two that divides the address.
    uint32_t align;
    FirthOrdering ordering;
    // Two accesses are independent if their classes differ or their members do. Zero differs from nothing.
    uint32_t alias_member;
    uint16_t alias_class;
    // Unless it is zero, a fault is a trap with this code.
    uint8_t trap_code;
    bool is_volatile;
} FirthAccess;

// Bytes that the compiler has made.
typedef FirthObject FirthOutput;

// What to compile to.
typedef uint32_t FirthEmit;

// How hard to optimize. Zero is `FIRTH_O2`.
typedef uint32_t FirthLevel;

// What to ask of the compiler. Zeros, or a null pointer, give the defaults.
typedef struct FirthOptions {
    FirthLevel level;
    // How many threads a large module may use. They never change the output.
    uint32_t threads;
    // A triple such as `"aarch64-linux-gnu"`.
    const char *target;
    // On x86-64, whose instructions the code may use: `"native"`, or a name that GCC's `-march=` takes.
    const char *processor;
    // Whether debuggers see names, lines and variables.
    bool debug_info;
    // Whether a register is kept for `get_pinned` and `set_pinned`.
    bool pinned_register;
    // Whether an object file lists its traps.
    bool trap_table;
    // Whether an object file is for a shared library.
    bool shared_library;
    // Whether every function keeps a frame pointer.
    bool keep_frame_pointer;
    // Whether a large frame touches each page, so that a stack overflow is always a trap.
    bool probe_stack;
    // Whether to skip the check of the module. A malformed one may then give wrong code.
    bool trust_input;
} FirthOptions;

// A type of the source language, as one module describes it to debuggers. Zero stands for `void`.
typedef uint64_t FirthSourceType;

// How the bits of a scalar are read.
typedef uint32_t FirthEncoding;

// Options, and addresses for the symbols that modules import.
typedef FirthObject FirthJit;

// A module in memory.
typedef FirthObject FirthCode;

// Who can name a symbol.
typedef uint32_t FirthLinkage;

// What is special about a symbol. Zeros, or a null pointer, declare an ordinary external one.
typedef struct FirthProperties {
    FirthLinkage linkage;
    // Its alignment in bytes. For data, zero stands for 16.
    uint32_t align;
    // For a function: null, or attributes as in IR text, such as `"noinline nounwind"`.
    const char *attributes;
    // Null, or the name of its section.
    const char *section;
    // For data: whether it is never written, and whether each thread has its own.
    bool is_read_only;
    bool is_thread_local;
    // Whether a shared library keeps it to itself.
    bool is_hidden;
    // Whether it stays though nothing refers to it.
    bool is_kept;
} FirthProperties;

// The eight bytes at `offset` in a datum hold the address of `symbol`, plus `addend`.
typedef struct FirthPointer {
    uint64_t offset;
    FirthSymbol symbol;
    int64_t addend;
} FirthPointer;

// A member of an aggregate. Its type may be another aggregate.
typedef struct FirthField {
    uint64_t offset;
    FirthType ty;
} FirthField;

#define FIRTH_NOT_ATOMIC 0

#define FIRTH_RELAXED 1

#define FIRTH_ACQUIRE 2

#define FIRTH_RELEASE 3

#define FIRTH_ACQUIRE_RELEASE 4

#define FIRTH_SEQUENTIAL 5

#define FIRTH_OBJECT 0

#define FIRTH_ASSEMBLY 1

#define FIRTH_IR 2

#define FIRTH_O0 1

#define FIRTH_O1 2

#define FIRTH_O2 3

#define FIRTH_O3 4

#define FIRTH_OS 5

#define FIRTH_SIGNED 0

#define FIRTH_UNSIGNED 1

#define FIRTH_FLOAT 2

#define FIRTH_BOOLEAN 3

#define FIRTH_CHARACTER 4

#define FIRTH_EXTERNAL 0

#define FIRTH_INTERNAL 1

#define FIRTH_WEAK 2

#define FIRTH_BOOL 1

#define FIRTH_I8 2

#define FIRTH_I16 3

#define FIRTH_I32 4

#define FIRTH_I64 5

#define FIRTH_I128 6

#define FIRTH_F32 7

#define FIRTH_F64 8

#define FIRTH_F80 9

#define FIRTH_F128 10

#define FIRTH_I8X16 11

#define FIRTH_I16X8 12

#define FIRTH_I32X4 13

#define FIRTH_I64X2 14

#define FIRTH_F32X4 15

#define FIRTH_F64X2 16

#define FIRTH_I8X32 17

#define FIRTH_I16X16 18

#define FIRTH_I32X8 19

#define FIRTH_I64X4 20

#define FIRTH_F32X8 21

#define FIRTH_F64X4 22

#define FIRTH_I8X64 23

#define FIRTH_I16X32 24

#define FIRTH_I32X16 25

#define FIRTH_I64X8 26

#define FIRTH_F32X16 27

#define FIRTH_F64X8 28

// Added to a narrow integer type in a signature, as C's `short` and `unsigned short` need.
#define FIRTH_SIGN_EXTENDED 256

#define FIRTH_ZERO_EXTENDED 512

#define FIRTH_C 0

#define FIRTH_TAIL 1

#define FIRTH_PRESERVE_MOST 2

#define FIRTH_PRESERVE_ALL 3

#define FIRTH_PRESERVE_NONE 4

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

// Calls an address. `results` has room for the signature's results, or is null.
bool firth_call(FirthBuilder builder,
                FirthValue callee,
                const struct FirthSignature *signature,
                const FirthValue *args,
                size_t count,
                FirthValue *results);

// The same, but an exception arrives in the new block that this gives, as the value in `*exception`. Building goes
// on where the callee has returned. If `is_cleanup`, that block must pass the exception on with `_Unwind_Resume`.
FirthBlock firth_try_call(FirthBuilder builder,
                          FirthValue callee,
                          const struct FirthSignature *signature,
                          const FirthValue *args,
                          size_t count,
                          FirthValue *results,
                          FirthValue *exception,
                          bool is_cleanup);

// Ends the block with a call that takes this function's place on the stack.
bool firth_tail_call(FirthBuilder builder,
                     FirthValue callee,
                     const struct FirthSignature *signature,
                     const FirthValue *args,
                     size_t count);

// The next argument from the `va_list` at `list`, which the operation `"va_start"` sets up in 32 bytes.
FirthValue firth_va_arg(FirthBuilder builder, FirthValue list, FirthType ty);

// Runs inline assembly. `results` has room for the outputs that are not in memory, or is null.
bool firth_asm(FirthBuilder builder, const struct FirthAsm *statement, FirthValue *results);

// Traps with `FIRTH_TRAP_STACK_OVERFLOW` unless so many bytes of stack are left for the host's code.
bool firth_require_stack(FirthBuilder builder, uint32_t bytes);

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

// Says how likely each way of the branch that was just built is, in proportion to `weights`. A switch has a way for
// `otherwise`, and then one for each other block that its cases name.
bool firth_weigh(FirthBuilder builder, const float *weights, size_t count);

// Ends the block with a jump to the address of one of these labels. A function has one such jump at most. Its copies
// are made for each block that leads to it, as an interpreter needs.
bool firth_indirect_jump(FirthBuilder builder, FirthValue address, const struct FirthLabel *labels, size_t count);

// Ends the block with the promise that it is never left.
bool firth_unreachable(FirthBuilder builder);

// Ends the block with a return.
bool firth_return(FirthBuilder builder, const FirthValue *values, size_t count);

// The address of new bytes in the function's frame.
FirthValue firth_slot(FirthBuilder builder, uint64_t size, uint32_t align);

// Reads memory.
FirthValue firth_load(FirthBuilder builder, FirthType ty, FirthValue address, const struct FirthAccess *access);

// Writes memory.
bool firth_store(FirthBuilder builder, FirthValue address, FirthValue value, const struct FirthAccess *access);

// Copies `length` bytes (a `FIRTH_I64`) between places that are the same or do not overlap.
bool firth_copy(FirthBuilder builder,
                FirthValue to,
                FirthValue from,
                FirthValue length,
                const struct FirthAccess *access);

// The same between places that may overlap.
bool firth_move(FirthBuilder builder,
                FirthValue to,
                FirthValue from,
                FirthValue length,
                const struct FirthAccess *access);

// Sets `length` bytes to `byte` (a `FIRTH_I8`).
bool firth_fill(FirthBuilder builder,
                FirthValue to,
                FirthValue byte,
                FirthValue length,
                const struct FirthAccess *access);

// Stores atomically, and gives the old value. Without an ordering, this and the next two are `FIRTH_SEQUENTIAL`.
FirthValue firth_atomic_swap(FirthBuilder builder,
                             FirthValue address,
                             FirthValue desired,
                             const struct FirthAccess *access);

// Adds to memory atomically, and gives the old value.
FirthValue firth_atomic_add(FirthBuilder builder,
                            FirthValue address,
                            FirthValue amount,
                            const struct FirthAccess *access);

// Stores `desired` if memory holds `expected`, atomically, and gives what it held.
FirthValue firth_compare_swap(FirthBuilder builder,
                              FirthValue address,
                              FirthValue expected,
                              FirthValue desired,
                              const struct FirthAccess *access);

// A fence. With `FIRTH_NOT_ATOMIC` it holds back only the compiler.
bool firth_fence(FirthBuilder builder, FirthOrdering ordering);

// A parameter, counted from zero.
FirthValue firth_param(FirthBuilder builder, size_t index);

// An integer constant, in each lane if the type is a vector.
FirthValue firth_int(FirthBuilder builder, FirthType ty, int64_t number);

// A `FIRTH_F32` constant.
FirthValue firth_f32(FirthBuilder builder, float number);

// A `FIRTH_F64` constant.
FirthValue firth_f64(FirthBuilder builder, double number);

// A constant of any type, from the low and the high half of its bits. A wider vector repeats them.
FirthValue firth_bits(FirthBuilder builder, FirthType ty, uint64_t low, uint64_t high);

// Some value of a type, not known which.
FirthValue firth_undef(FirthBuilder builder, FirthType ty);

// The address of a function or of data.
FirthValue firth_symbol_address(FirthBuilder builder, FirthSymbol symbol);

// An operation of one operand, by its name in IR text, such as `"fneg"`; or `"neg"` or `"not"`.
FirthValue firth_unary(FirthBuilder builder, const char *name, FirthValue operand);

// An operation of two operands, such as `"slt"` or `"add nsw"`. Besides those of IR text there are `"sgt"`, `"sge"`,
// `"ugt"`, `"uge"`, `"fgt"`, `"fge"`, `"rotr"`, `"uadd_overflows"` and `"usub_overflows"`.
FirthValue firth_binary(FirthBuilder builder, const char *name, FirthValue left, FirthValue right);

// `"sdiv"`, `"udiv"`, `"srem"` or `"urem"`, which traps where the plain operation is undefined.
FirthValue firth_trapping_division(FirthBuilder builder, const char *name, FirthValue dividend, FirthValue divisor);

// A conversion, such as `"sext"`.
FirthValue firth_convert(FirthBuilder builder, const char *name, FirthType ty, FirthValue operand);

// Another operation, such as `"select"`, `"alloca"` or `"reference"`. `ty` is that of its result, or zero if it has
// none. `number` is the lane or the alignment that it takes, or zero.
FirthValue firth_operation(FirthBuilder builder,
                           const char *name,
                           FirthType ty,
                           const FirthValue *operands,
                           size_t count,
                           uint64_t number);

// Compiles a module, which stays as it is.
FirthOutput firth_compile(FirthModule module, FirthEmit emit, const struct FirthOptions *options);

// The bytes of an output. A NUL follows them.
const uint8_t *firth_output_bytes(FirthOutput output);

// How many they are.
size_t firth_output_size(FirthOutput output);

// A number, a character or a truth value of `size` bytes.
FirthSourceType firth_source_scalar(FirthModule module, const char *name, FirthEncoding encoding, uint64_t size);

// A pointer.
FirthSourceType firth_source_pointer(FirthModule module, FirthSourceType pointee);

// An array.
FirthSourceType firth_source_array(FirthModule module, FirthSourceType element, uint64_t length);

// A struct of `size` bytes. Its members are added afterwards, so that they can point to it.
FirthSourceType firth_source_struct(FirthModule module, const char *name, uint64_t size);

// Adds a member to such a struct.
bool firth_source_member(FirthModule module,
                         FirthSourceType record,
                         const char *name,
                         FirthSourceType ty,
                         uint32_t offset);

// Tells debuggers the function's name in the source, its result's type and where it starts. Call this first.
bool firth_describe_function(FirthBuilder builder,
                             const char *name,
                             FirthSourceType result,
                             const char *file,
                             uint32_t line);

// Tells debuggers that a variable of the source is kept in `variable` from here on. They then find it at any level,
// wherever its value still exists. Describe the parameters in their order, each just after writing it.
bool firth_describe_variable(FirthBuilder builder,
                             const char *name,
                             FirthSourceType ty,
                             FirthVariable variable,
                             bool is_parameter);

// The same for one that is kept in memory.
bool firth_describe_memory(FirthBuilder builder,
                           const char *name,
                           FirthSourceType ty,
                           FirthValue address,
                           bool is_parameter);

// A JIT. With `binds_to_process`, modules may use what the process's libraries define.
FirthJit firth_jit_new(const struct FirthOptions *options, bool binds_to_process);

// Gives a name an address, for every module from now on.
bool firth_jit_define(FirthJit jit, const char *name, const void *address);

// Has `resolve` asked for the address of each symbol that is not defined so. It gives null if it knows none.
// Any thread that compiles may call it, and so may any that runs lazily compiled code.
bool firth_jit_resolve_with(FirthJit jit, void *(*resolve)(const char *name, void *context), void *context);

// Says whether gdb, and whether perf, is told the names of the functions from now on.
bool firth_jit_show(FirthJit jit, bool to_debuggers, bool to_perf);

// Compiles and loads a module, which stays as it is.
FirthCode firth_jit_compile(FirthJit jit, FirthModule module);

// The same, but each function is compiled at its first call, at `FIRTH_O0` and with counters. After `hot_calls` calls
// it is compiled again, at the JIT's level and with its profile. With zero it gets that level at once.
FirthCode firth_jit_compile_lazily(FirthJit jit, FirthModule module, uint64_t hot_calls);

// Compiles a module to bytes for `firth_jit_load`.
FirthOutput firth_jit_save(FirthJit jit, FirthModule module);

// Loads such bytes, in this process or in another.
FirthCode firth_jit_load(FirthJit jit, const uint8_t *bytes, size_t size);

// The address of a function or of data.
void *firth_address(FirthCode code, const char *name);

// Calls the code's constructors, or its destructors.
bool firth_run_initializers(FirthCode code, bool destructors);

// Makes what a builder has written the new body of its function in lazily compiled code, and frees the builder even if
// that fails. The function keeps its address and its signature, and a call that is under way finishes in the old body.
// The builder must be one for the code's module, and use only the symbols and files that this had when it was compiled.
bool firth_replace(FirthCode code, FirthBuilder builder);

// Compiles a function of lazily compiled code now as if it were hot, with the profile that it has so far.
bool firth_optimize(FirthCode code, const char *name);

// The level of a function's present code, in lazily compiled code. It fails if there is none, and then says why, which
// explains a `FIRTH_TRAP_NOT_COMPILED`.
FirthLevel firth_level(FirthCode code, const char *name);

// An empty module.
FirthModule firth_module_new(const char *name);

// A module read from IR text, which can say all that the IR can.
FirthModule firth_module_parse(const char *source);

// A module as bytes, which the same version of Firth can load.
FirthOutput firth_module_save(FirthModule module);

// A module read from such bytes.
FirthModule firth_module_load(const uint8_t *bytes, size_t size);

// A new module made of several, by a linker's rules for names, so that calls between them can be inlined.
FirthModule firth_module_merge(const FirthModule *modules, size_t count);

// Declares a function. Unless a builder defines it, it is imported.
FirthSymbol firth_declare_function(FirthModule module, const char *name, const struct FirthProperties *properties);

// Declares a datum. Unless it is defined, it is imported.
FirthSymbol firth_declare_data(FirthModule module, const char *name, const struct FirthProperties *properties);

// Declares another name for a symbol that the module defines.
FirthSymbol firth_declare_alias(FirthModule module,
                                const char *name,
                                FirthSymbol target,
                                const struct FirthProperties *properties);

// Declares a label, whose address is a target for `firth_indirect_jump`.
FirthSymbol firth_declare_label(FirthModule module, const char *name);

// The symbol of this name, by linear search.
FirthSymbol firth_find_symbol(FirthModule module, const char *name);

// Gives a datum `size` bytes. They are zeros if `bytes` is null, but for the pointers.
bool firth_define_data(FirthModule module,
                       FirthSymbol datum,
                       const uint8_t *bytes,
                       size_t size,
                       const struct FirthPointer *pointers,
                       size_t pointer_count);

// Has a function run before `main` or, as a destructor, at exit. In the JIT, `firth_run_initializers` runs it.
bool firth_add_initializer(FirthModule module, FirthSymbol function, bool is_destructor);

// Why this thread's latest failure happened. The text lasts until its next one.
const char *firth_error(void);

// Frees an object. No address in freed code or in a freed output may be used again.
bool firth_free(FirthObject object);

// Runs `work(context)`, which calls compiled code. If that traps, this fails: the message says where, and the code is
// left in `*code` unless that is null. The frames in between are abandoned, as by `longjmp`.
bool firth_catch_traps(void (*work)(void *context), void *context, uint8_t *code);

// Shows `visit` each reference in the frames of compiled code on this thread's stack. It may change them.
bool firth_visit_references(void (*visit)(void **reference, void *context), void *context);

// The code of the trap that may happen at an instruction, or zero. A signal's handler may call this.
uint8_t firth_trap_code_at(const void *instruction);

// The name of the loaded function that holds an address.
FirthOutput firth_function_at(const void *address);

// The type of a struct or a union, for signatures. An array has a field for each element. It lives until `firth_free`.
FirthType firth_aggregate(uint64_t size, uint32_t align, const struct FirthField *fields, size_t count);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* FIRTH_H */
