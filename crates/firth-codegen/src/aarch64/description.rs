//! What C and the system's tools need to know about AArch64 Linux.

use firth_ir::Type;

use crate::target::{Description, VaList};

pub const DESCRIPTION: Description = Description {
    triple: "aarch64-linux-gnu",
    char_is_signed: false,
    wchar_is_signed: false,
    long_double: Type::F128,
    padding_aligns: true,
    vector_alignment: 16,
    swaps_pairs: true,
    has_float_functions: true,
    has_instruction_cache: true,
    memory_letters: "moV<>Q",
    preserved_registers: "x19 x20 x21 x22 x23 x24 x25 x26 x27 x28 v8 v9 v10 v11 v12 v13 v14 v15",
    va_list: VaList {
        tag: "__va_list",
        members: &[
            ("__stack", Type::POINTER),
            ("__gr_top", Type::POINTER),
            ("__vr_top", Type::POINTER),
            ("__gr_offs", Type::I32),
            ("__vr_offs", Type::I32),
        ],
        is_array: false,
    },
    has_instruction_sets: false,
    macros: "__aarch64__=1 __AARCH64EL__=1 __ARM_64BIT_STATE=1 __ARM_ARCH=8 __ARM_ARCH_8A=1 \
        __ARM_ARCH_ISA_A64=1 __ARM_ARCH_PROFILE=65 __ARM_PCS_AAPCS64=1 __ARM_ALIGN_MAX_PWR=28 \
        __ARM_ALIGN_MAX_STACK_PWR=16 __ARM_FEATURE_CLZ=1 __ARM_FEATURE_IDIV=1 __ARM_FEATURE_UNALIGNED=1 \
        __ARM_SIZEOF_MINIMAL_ENUM=4 __ARM_SIZEOF_WCHAR_T=__SIZEOF_WCHAR_T__ __GCC_HAVE_SYNC_COMPARE_AND_SWAP_16=1 \
        __GCC_DESTRUCTIVE_SIZE=256",
    dynamic_linker: "/lib/ld-linux-aarch64.so.1",
    // Any function may ask for more than its module has, so the assembler takes all.
    assembler_flags: &["-march=armv8.5-a+crypto+sha3+sm4+fp16+sve2+memtag+rng+i8mm+bf16"],
    linker_flags: &["-m", "aarch64linux"],
    erratum: Some(super::erratum::ERRATUM),
    debian_architecture: "arm64",
};
