//! What C and the system's tools need to know about x86-64 Linux.

use firth_ir::Type;

use crate::target::{Description, VaList};

pub const DESCRIPTION: Description = Description {
    triple: "x86_64-linux-gnu",
    char_is_signed: true,
    wchar_is_signed: true,
    long_double: Type::F80,
    padding_aligns: false,
    vector_alignment: u32::MAX,
    swaps_pairs: false,
    has_float_functions: false,
    has_instruction_cache: false,
    memory_letters: "moV<>",
    preserved_registers: "rbx r12 r13 r14 r15",
    va_list: VaList {
        tag: "__va_list_tag",
        members: &[
            ("gp_offset", Type::I32),
            ("fp_offset", Type::I32),
            ("overflow_arg_area", Type::POINTER),
            ("reg_save_area", Type::POINTER),
        ],
        is_array: true,
    },
    has_instruction_sets: true,
    macros: "__x86_64=1 __x86_64__=1 __amd64=1 __amd64__=1 __k8=1 __k8__=1 __code_model_small__=1 __MMX__=1 \
        __MMX_WITH_SSE__=1 __FXSR__=1 __SSE__=1 __SSE2__=1 __SSE_MATH__=1 __SSE2_MATH__=1 __SEG_FS=1 __SEG_GS=1 \
        __SIZEOF_FLOAT80__=16 __SIZEOF_FLOAT128__=16 __GCC_DESTRUCTIVE_SIZE=64",
    dynamic_linker: "/lib64/ld-linux-x86-64.so.2",
    assembler_flags: &["--64"],
    linker_flags: &["-m", "elf_x86_64"],
    erratum: None,
    debian_architecture: "amd64",
};
