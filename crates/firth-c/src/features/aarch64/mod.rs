//! The headers and the intrinsics of AArch64.

use super::intrinsics::{Catalogue, header, intrinsics};

pub(super) static CATALOGUE: Catalogue = Catalogue {
    marker: "__firth_aarch64",
    payload: firth::ir::aarch64_intrinsic,
    header: |name| header!(name, "aarch64/": "arm_acle.h" "arm_fp16.h" | "arm_bf16.h" "arm_neon.h"),
    table: intrinsics!("aarch64/": "neon.txt" "general.txt"),
};
