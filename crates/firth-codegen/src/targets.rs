//! The table of targets. Nothing else outside a target's own folder names one.

#[cfg(target_arch = "aarch64")]
pub(crate) use crate::aarch64::host;
use crate::target::Backend;
#[cfg(target_arch = "x86_64")]
pub(crate) use crate::x86_64::host;
pub use crate::x86_64::{Conventions, InstructionSet};

/// For each target, what turns the name of an instruction into the payload of an `intrinsic`.
pub mod intrinsics {
    pub use crate::aarch64::intrinsic as aarch64_intrinsic;
    pub use crate::x86_64::intrinsic as x86_intrinsic;
}

/// The first serves a machine that is none of them. No code is generated for one that is not listed.
pub(crate) const BACKENDS: &[&dyn Backend] = &[
    #[cfg(feature = "x86-64")]
    &crate::x86_64::SystemV,
    #[cfg(feature = "aarch64")]
    &crate::aarch64::Aapcs64,
];

#[cfg(not(any(feature = "x86-64", feature = "aarch64")))]
compile_error!("Firth needs a target: turn on the feature `x86-64` or `aarch64`");
