//! The table of targets. Nothing else outside a target's own folder names one.

pub use crate::aarch64::intrinsic as aarch64_intrinsic;
use crate::target::Backend;
pub use crate::x86_64::{Conventions, InstructionSet, intrinsic as x86_intrinsic};

/// The first serves a machine that is none of them. No code is generated for one that is not listed.
pub(crate) const BACKENDS: &[&dyn Backend] = &[
    #[cfg(feature = "x86-64")]
    &crate::x86_64::SystemV,
    #[cfg(feature = "aarch64")]
    &crate::aarch64::Aapcs64,
];

#[cfg(not(any(feature = "x86-64", feature = "aarch64")))]
compile_error!("Firth needs a target: turn on the feature `x86-64` or `aarch64`");
