//! The flags that concern x86-64 alone. Any other target reads its `-m` flags itself.

pub(super) mod narrow;

use super::Action::{Joined, Plain, Switch};
use super::values::{self, convention};
use super::{Flag, Valid, unknown};
use crate::invocation::Invocation;

/// The flag that takes back every extension of the instruction set.
pub const BASELINE_PROCESSOR: &str = "-march=x86-64";

#[rustfmt::skip]
pub(super) const FLAGS: &[Flag] = &[
    Flag("-mcmodel=", Joined(|it, value| convention(it, &format!("cmodel={value}"))), "small, kernel, medium or large"),
    Flag("-mfpmath=", Joined(|_, value| values::only(value, "sse")), ""),
    Flag("-mabi=", Joined(|_, value| values::only(value, "sysv")), ""),
    Flag("-masm=", Joined(|_, value| values::only(value, "att")), ""),
    Flag("-march=", Joined(processor), "x86-64, x86-64-v2, x86-64-v3, native or a processor"),
    Flag("-mfma4", Switch(|it, on| _ = on && it.extensions.set("avx", true)), ""),
    Flag("-msse2avx", Plain(|it| it.assembler_flags.push("-msse2avx".into())), ""),
    Flag("-m", Joined(extension), "sse4.2, avx2, bmi2 and so on: allow an extension"),
    Flag("-momit-leaf-frame-pointer -mvzeroupper -maccumulate-outgoing-args -mpush-args -m8bit-idiv -mrecip -mfancy-math-387", Switch(|_, _| ()), ""),
    Flag("-malign-stringops -minline-all-stringops -minline-stringops-dynamically -mprefer-avx128", Switch(|_, _| ()), ""),
    Flag("-mavx256-split-unaligned-load -mavx256-split-unaligned-store", Switch(|_, _| ()), ""),
    Flag("-m128bit-long-double -mlong-double-80 -malign-double -mglibc -freg-struct-return", Plain(|_| ()), ""),
];

pub(super) const REFUSED: &[(&str, &str)] =
    &[("-mavx512fp16 -mavx512bf16 -mavx512er -mavx512pf -mavx512vp2intersect", "such part of AVX-512")];

fn processor(invocation: &mut Invocation, value: &str) -> Valid {
    invocation
        .extensions
        .set_processor(value)
        .then_some(())
        .ok_or("'{flag}' names no processor that Firth knows".into())
}

/// A `-m` flag, which may concern the instruction set, the conventions or both.
fn extension(invocation: &mut Invocation, value: &str) -> Valid {
    let (name, is_on) = value.strip_prefix("no-").map_or((value, true), |name| (name, false));
    let is_convention = convention(invocation, value).is_ok();
    if !invocation.back_end.conventions.has_vector_registers() {
        invocation.extensions.set("sse3", false);
    }
    let is_known = invocation.extensions.set(name, is_on) || is_convention;
    if is_known { Ok(()) } else { Err(unknown(&format!("-m{value}"))) }
}
