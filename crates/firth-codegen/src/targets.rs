//! The table of targets. Nothing else outside a target's own folder names one.

pub use crate::aarch64::intrinsic as aarch64_intrinsic;
use crate::target::Backend;
pub use crate::x86_64::{Conventions, InstructionSet, intrinsic as x86_intrinsic};

/// The first serves a machine that is none of them.
pub(crate) const BACKENDS: &[&dyn Backend] = &[&crate::x86_64::SystemV, &crate::aarch64::Aapcs64];
