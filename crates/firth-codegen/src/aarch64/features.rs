//! The extensions that code may use, and how it protects itself. Each setting is spelled as GCC's flag is, without its
//! `-m` or `-f`.
//!
//! A target's features are a bit for each [`Feature`], then sixteen bits for the canary's offset, and then a bit for each
//! general register from `x10` on that is set aside.

use firth_regalloc::RegisterSet;

use crate::Target;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Feature {
    /// The atomic instructions of Armv8.1, and its rounding products.
    Lse,
    Rdm,
    Crc,
    Aes,
    Sha2,
    Sha3,
    DotProduct,
    Sm4,
    /// Arithmetic on floats of 16 bits, and their products with sums of 32.
    Fp16,
    Fp16Fml,
    Bf16,
    /// Products of matrices of bytes.
    I8mm,
    Complex,
    /// Rounding to floats that fit an integer.
    Frint,
    /// No float or vector register is touched.
    GeneralOnly,
    /// The targets of indirect branches are marked.
    Bti,
    /// A return address is signed while it is in memory.
    SignedReturns,
    /// So is one that stays in its register.
    SignedLeaves,
    NoPlt,
    /// Data may lie anywhere, and is reached through the global offset table.
    LargeModel,
    /// The canary lies at an offset from `sp_el0`, where Linux keeps the running task.
    GuardInTask,
    /// A caller must not rely on the registers that a function leaves alone.
    HiddenClobbers,
}

use Feature::*;

const GUARD_OFFSET_SHIFT: u32 = 26;
const FIXED_SHIFT: u32 = GUARD_OFFSET_SHIFT + 16;
const FIRST_FIXED: u32 = 10;

/// The extensions by GCC's names, with the macros that tell of them.
const EXTENSIONS: [(Feature, &str, &str); 14] = [
    (Lse, "lse", "__ARM_FEATURE_ATOMICS=1"),
    (Rdm, "rdma", "__ARM_FEATURE_QRDMX=1"),
    (Crc, "crc", "__ARM_FEATURE_CRC32=1"),
    (Aes, "aes", "__ARM_FEATURE_AES=1"),
    (Sha2, "sha2", "__ARM_FEATURE_SHA2=1"),
    (Sha3, "sha3", "__ARM_FEATURE_SHA3=1 __ARM_FEATURE_SHA512=1"),
    (DotProduct, "dotprod", "__ARM_FEATURE_DOTPROD=1"),
    (Sm4, "sm4", "__ARM_FEATURE_SM3=1 __ARM_FEATURE_SM4=1"),
    (Fp16, "fp16", "__ARM_FEATURE_FP16_SCALAR_ARITHMETIC=1 __ARM_FEATURE_FP16_VECTOR_ARITHMETIC=1"),
    (Fp16Fml, "fp16fml", "__ARM_FEATURE_FP16_FML=1"),
    (Bf16, "bf16", "__ARM_FEATURE_BF16_SCALAR_ARITHMETIC=1 __ARM_FEATURE_BF16_VECTOR_ARITHMETIC=1"),
    (I8mm, "i8mm", "__ARM_FEATURE_MATMUL_INT8=1"),
    (Complex, "fcma", "__ARM_FEATURE_COMPLEX=1"),
    (Frint, "frintts", "__ARM_FEATURE_FRINT=1"),
];
const ALL_EXTENSIONS: u64 = (1 << EXTENSIONS.len()) - 1;
const CRYPTO: u64 = Aes.bit() | Sha2.bit();
const ARMV8_1: u64 = Lse.bit() | Rdm.bit() | Crc.bit();
const ARMV8_3: u64 = ARMV8_1 | Complex.bit();
const ARMV8_4: u64 = ARMV8_3 | DotProduct.bit();
const ARMV8_5: u64 = ARMV8_4 | Frint.bit();
const ARMV8_6: u64 = ARMV8_5 | Bf16.bit() | I8mm.bit();
const HALVES: u64 = Fp16.bit() | Fp16Fml.bit();

impl Feature {
    const fn bit(self) -> u64 {
        1 << self as u32
    }

    pub fn is_in(self, target: Target) -> bool {
        target.features() & self.bit() != 0
    }

    /// GCC's name for an extension.
    pub fn name(self) -> &'static str {
        EXTENSIONS[self as usize].1
    }
}

/// The general registers that the compiler leaves alone.
pub fn fixed_registers(target: Target) -> RegisterSet {
    RegisterSet(target.features() >> FIXED_SHIFT << FIRST_FIXED)
}

pub fn guard_offset(target: Target) -> i64 {
    ((target.features() >> GUARD_OFFSET_SHIFT) as u16).into()
}

/// Whether code for `inner` may become part of a function for `outer`.
pub fn includes(outer: Target, inner: Target) -> bool {
    (inner.features() & !outer.features() | outer.features() & !inner.features() & !ALL_EXTENSIONS) == 0
}

/// Firth makes no use of these, so they change nothing.
const UNUSED_EXTENSIONS: &str = "fp simd rcpc sve sve2 sb ssbs predres memtag pauth flagm rng profile mops";
const PROCESSORS: [(&str, u64); 7] = [
    ("cortex-a34 cortex-a35 cortex-a53 cortex-a57 cortex-a72 cortex-a73 thunderx", Crc.bit()),
    ("thunderx2t99", ARMV8_1),
    ("a64fx tsv110", ARMV8_1 | Fp16.bit()),
    (
        "cortex-a55 cortex-a75 cortex-a76 cortex-a77 cortex-a78 cortex-x1 neoverse-e1 neoverse-n1",
        ARMV8_1 | Fp16.bit() | DotProduct.bit(),
    ),
    ("neoverse-v1", ARMV8_4 | HALVES | Bf16.bit() | I8mm.bit()),
    ("ampere1", ARMV8_6),
    ("cortex-a510 cortex-a710 cortex-x2 neoverse-n2 neoverse-v2", ARMV8_6 | HALVES),
];
/// What Firth does anyway, and tuning.
const NO_CHANGE: &str = "abi=lp64 little-endian no-strict-align outline-atomics \
    no-outline-atomics omit-leaf-frame-pointer no-omit-leaf-frame-pointer tls-dialect=desc fix-cortex-a53-843419 \
    no-fix-cortex-a53-835769 stack-protector-guard-reg=sp_el0 glibc";

fn lists(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|entry| entry == name)
}

fn switched(features: u64, feature: Feature, is_on: bool) -> u64 {
    if is_on { features | feature.bit() } else { features & !feature.bit() }
}

/// `features` after a name such as `armv8.2-a+crypto`, `cortex-a72` or `+crc`.
fn with_processor(features: u64, text: &str) -> Option<u64> {
    let mut parts = text.split('+');
    let version = |name: &str| name.strip_prefix("armv")?.strip_suffix("-a")?.parse::<f32>().ok();
    let extensions = match parts.next()? {
        "" => features & ALL_EXTENSIONS,
        "armv8-a" | "generic" | "native" => 0,
        "armv9-a" => ARMV8_5 | HALVES,
        name if let Some(&(_, extensions)) = PROCESSORS.iter().find(|entry| lists(entry.0, name)) => extensions,
        name => match version(name)? {
            8.1..8.3 => ARMV8_1,
            8.3..8.4 => ARMV8_3,
            8.4..8.5 => ARMV8_4,
            8.5..8.6 => ARMV8_5,
            8.6..9.0 => ARMV8_6,
            9.1..10.0 => ARMV8_6 | HALVES,
            _ => return None,
        },
    };
    parts.try_fold(features & !ALL_EXTENSIONS | extensions, |features, part| {
        let (name, is_on) = part.strip_prefix("no").map_or((part, true), |name| (name, false));
        let bits = match name {
            "crypto" if is_on => CRYPTO,
            "crypto" => CRYPTO | Sha3.bit() | Sm4.bit(),
            // From Armv8.4 on, the one comes with the other.
            "fp16" if !is_on || features & ARMV8_4 == ARMV8_4 => HALVES,
            "fp16fml" if is_on => HALVES,
            "sha3" if is_on => Sha2.bit() | Sha3.bit(),
            "fp" | "simd" if !is_on => return Some(features | GeneralOnly.bit()),
            _ if lists(UNUSED_EXTENSIONS, name) => 0,
            _ => EXTENSIONS.iter().find(|entry| entry.1 == name)?.0.bit(),
        };
        Some(if is_on { features | bits } else { features & !bits })
    })
}

pub fn with_setting(features: u64, setting: &str) -> Option<u64> {
    match setting.split_once('=').unwrap_or((setting, "")) {
        ("arch" | "cpu", name) => with_processor(features, name),
        ("branch-protection", kinds) => kinds.split('+').try_fold(
            features & !(Bti.bit() | SignedReturns.bit() | SignedLeaves.bit()),
            |all, kind| match kind {
                "none" => Some(all),
                "standard" => Some(all | Bti.bit() | SignedReturns.bit()),
                "bti" => Some(all | Bti.bit()),
                "pac-ret" => Some(all | SignedReturns.bit()),
                "leaf" if all & SignedReturns.bit() != 0 => Some(all | SignedLeaves.bit()),
                _ => None,
            },
        ),
        ("general-regs-only", "") => Some(features | GeneralOnly.bit()),
        ("cmodel", model @ ("tiny" | "small" | "large")) => Some(switched(features, LargeModel, model == "large")),
        ("stack-protector-guard", place @ ("global" | "sysreg")) => {
            Some(switched(features, GuardInTask, place == "sysreg"))
        }
        ("stack-protector-guard-offset", offset) => Some(
            features & !(0xffff << GUARD_OFFSET_SHIFT) | u64::from(offset.parse::<u16>().ok()?) << GUARD_OFFSET_SHIFT,
        ),
        // The others carry arguments, or belong to the linker and to frames.
        _ if let Some(number) = setting.strip_prefix("fixed-x") => {
            let number = number.parse::<u32>().ok().filter(|number| matches!(*number, FIRST_FIXED..=15 | 18..=28))?;
            Some(features | 1 << (FIXED_SHIFT + number - FIRST_FIXED))
        }
        ("plt" | "no-plt", "") => Some(switched(features, NoPlt, setting != "plt")),
        ("ipa-ra" | "no-ipa-ra", "") => Some(switched(features, HiddenClobbers, setting != "ipa-ra")),
        _ if setting.starts_with('+') => with_processor(features, setting),
        (name, _) => (name == "tune" || lists(NO_CHANGE, setting)).then_some(features),
    }
}

pub fn macros(features: u64) -> Vec<String> {
    let has = |feature: Feature| features & feature.bit() != 0;
    let macros = [
        ("__ARM_FP16_FORMAT_IEEE=1 __ARM_FP16_ARGS=1", !has(GeneralOnly)),
        ("__ARM_FP=14 __ARM_NEON=1 __ARM_FEATURE_NUMERIC_MAXMIN=1", !has(GeneralOnly)),
        ("__ARM_FEATURE_FMA=1 __FP_FAST_FMA=1 __FP_FAST_FMAF=1", !has(GeneralOnly)),
        ("__ARM_FEATURE_CRYPTO=1", features & CRYPTO == CRYPTO),
        ("__AARCH64_CMODEL_SMALL__=1", !has(LargeModel)),
        ("__AARCH64_CMODEL_LARGE__=1", has(LargeModel)),
        ("__ARM_FEATURE_BTI_DEFAULT=1", has(Bti)),
        (
            ["__ARM_FEATURE_PAC_DEFAULT=1", "__ARM_FEATURE_PAC_DEFAULT=5"][usize::from(has(SignedLeaves))],
            has(SignedReturns),
        ),
    ];
    let extensions = EXTENSIONS.map(|(extension, _, macros)| (macros, has(extension)));
    macros
        .into_iter()
        .chain(extensions)
        .filter(|entry| entry.1)
        .flat_map(|entry| entry.0.split(' '))
        .map(String::from)
        .collect()
}
