//! The headers and the intrinsics of x86-64.

use super::intrinsics::{Catalogue, header, intrinsics};

pub(super) static CATALOGUE: Catalogue = Catalogue {
    marker: "__firth_x86",
    payload: firth::ir::x86_intrinsic,
    header: |name| {
        header!(name, "x86/":
            "cet.h" "cpuid.h" "firth_intrinsics.h" "mm_malloc.h"
            "xmmintrin.h" | "mmintrin.h" | "emmintrin.h" | "wmmintrin.h" | "shaintrin.h"
            "pmmintrin.h" | "tmmintrin.h"
            "smmintrin.h" | "nmmintrin.h"
            "x86gprintrin.h" | "popcntintrin.h"
            "immintrin.h" | "x86intrin.h" | "avxintrin.h" | "avx2intrin.h" | "fmaintrin.h"
        )
    },
    table: intrinsics!("x86/": "words.txt" "vectors.txt" "mmx.txt" "general.txt" "builtins.txt"),
};
