//! The tables of intrinsics, in `crates/firth-c/intrinsics`.
//!
//! x86 and NEON each have thousands of intrinsics, of which a program uses a few. So their headers declare only types
//! and constants, and a name that is not declared is looked up here. One row stands for a whole family:
//!
//! ```text
//! [V (P V a, V b)]
//! _{w}_{m}avg_{epu8 epu16}    @pavg$x$M
//! ```
//!
//! gives, for `_mm256_maskz_avg_epu8`, the signature `s64x4 (u32 k, s64x4 a, s64x4 b)` and a C expression of those
//! parameters, which the parser reads in place of the call. `docs/internals/intrinsics.md` describes the notation.

mod catalogue;
mod table;
mod template;

pub(crate) use catalogue::{BUILTIN_PREFIX, Catalogue, header, intrinsics};
pub(super) use table::Table;

/// One intrinsic. Its types are words such as `u8`, `f32x4` or `in`.
#[derive(Debug)]
pub(crate) struct Intrinsic {
    pub result: String,
    /// The type and the name of each.
    pub parameters: Vec<(String, String)>,
    /// A C expression.
    pub body: String,
}
