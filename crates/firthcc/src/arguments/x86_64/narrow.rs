//! `-m16` and `-m32`, with which kernels and boot loaders assemble the code that leads up to 64-bit mode.
//!
//! They only have to reach the preprocessor and the assembler. No code is generated, so other `-m` flags mean nothing.

use std::ffi::OsString;

use firth_c::options::MacroOption;

use crate::arguments::Valid;
use crate::invocation::{Invocation, Language, Stage};

const LOST_MACROS: &str = "__x86_64 __x86_64__ __amd64 __amd64__ __k8 __k8__ _LP64 __LP64__ __code_model_small__ \
    __MMX__ __MMX_WITH_SSE__ __FXSR__ __SSE__ __SSE2__ __SSE_MATH__ __SSE2_MATH__ __SIZEOF_INT128__";
const ADDED_MACROS: &str = "__i386=1 __i386__=1 _ILP32=1 __ILP32__=1 __SIZEOF_LONG__=4 __SIZEOF_POINTER__=4 \
    __SIZEOF_SIZE_T__=4 __SIZEOF_PTRDIFF_T__=4 __LONG_WIDTH__=32 __LONG_MAX__=0x7fffffffL";

/// The last of `-m16`, `-m32` and `-m64`, unless it is `-m64`.
pub fn chosen_mode(invocation: &Invocation, arguments: &[OsString]) -> Option<&'static str> {
    let mode = |argument: &OsString| ["-m16", "-m32", "-m64"].into_iter().find(|mode| argument == mode);
    let is_x86 = invocation.back_end.target.description().has_instruction_sets;
    arguments.iter().rev().find_map(mode).filter(|&mode| is_x86 && mode != "-m64")
}

/// Refuses all but assembly in such a mode, and tells the preprocessor and the assembler of it.
pub fn settle(invocation: &mut Invocation) -> Valid {
    let Some(mode) = invocation.narrow_mode else { return Ok(()) };
    let is_assembly = |language| matches!(language, Language::Assembly | Language::AssemblyToPreprocess);
    if invocation.stage == Stage::Link || !invocation.sources().all(|(_, language)| is_assembly(language)) {
        return Err(format!(
            "'{mode}' is not supported for C or for linking: Firth only assembles code of fewer than 64 bits. \
             For Linux, make 'vmlinux', and turn off IA32_EMULATION, SUSPEND and HIBERNATION"
        ));
    }
    let added = ADDED_MACROS.split_ascii_whitespace();
    let lost = LOST_MACROS.split_ascii_whitespace().chain(added.clone().filter_map(|text| text.split('=').next()));
    let lost = lost.map(|name| MacroOption::Undefine(name.into()));
    let added = added.map(|text| MacroOption::Define(text.into()));
    invocation.front_end.preprocessor.macros.splice(..0, lost.chain(added));
    invocation.assembler_flags.insert(0, "--32".into());
    Ok(())
}
