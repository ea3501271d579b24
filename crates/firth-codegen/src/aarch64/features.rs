//! The extensions that code may use, and how it protects itself. Each setting is spelled as GCC's flag is, without its
//! `-m` or `-f`.

use crate::Target;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Feature {
    /// The atomic instructions of Armv8.1.
    Lse,
    /// No float or vector register is touched.
    GeneralOnly,
    /// The targets of indirect branches are marked.
    Bti,
    /// A return address is signed while it is in memory.
    SignedReturns,
    NoPlt,
    FixedX18,
    /// A caller must not rely on the registers that a function leaves alone.
    HiddenClobbers,
}

use Feature::*;

impl Feature {
    const fn bit(self) -> u32 {
        1 << self as u32
    }

    pub fn is_in(self, target: Target) -> bool {
        target.features() & self.bit() != 0
    }
}

/// Firth makes no use of these, so they change nothing.
const UNUSED_EXTENSIONS: &str = "fp simd crc crypto aes sha2 sha3 sm4 rdma fp16 fp16fml rcpc dotprod i8mm bf16 sve \
    sve2 sb ssbs predres memtag pauth flagm rng profile mops";
const FIRST_PROCESSORS: &str =
    "armv8-a generic native cortex-a34 cortex-a35 cortex-a53 cortex-a57 cortex-a72 cortex-a73 thunderx";
const LATER_PROCESSORS: &str = "cortex-a55 cortex-a75 cortex-a76 cortex-a77 cortex-a78 cortex-a510 cortex-a710 \
    cortex-x1 cortex-x2 neoverse-e1 neoverse-n1 neoverse-n2 neoverse-v1 neoverse-v2 ampere1 thunderx2t99 a64fx \
    tsv110";
/// What Firth does anyway, and tuning.
const NO_CHANGE: &str = "abi=lp64 little-endian cmodel=small cmodel=tiny no-strict-align outline-atomics \
    no-outline-atomics omit-leaf-frame-pointer no-omit-leaf-frame-pointer tls-dialect=desc fix-cortex-a53-843419 \
    no-fix-cortex-a53-835769 stack-protector-guard=global glibc";

fn lists(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|entry| entry == name)
}

fn switched(features: u32, feature: Feature, is_on: bool) -> u32 {
    if is_on { features | feature.bit() } else { features & !feature.bit() }
}

/// `features` after a name such as `armv8.2-a+crypto`, `cortex-a72` or `+crc`.
fn with_processor(features: u32, text: &str) -> Option<u32> {
    let mut parts = text.split('+');
    let rest = features & !Lse.bit();
    let version = |name: &str| name.strip_prefix("armv")?.strip_suffix("-a")?.parse::<f32>().ok();
    let base = match parts.next()? {
        "" => features,
        name if lists(FIRST_PROCESSORS, name) => rest,
        name if lists(LATER_PROCESSORS, name)
            || version(name).is_some_and(|version| (8.1..10.0).contains(&version)) =>
        {
            rest | Lse.bit()
        }
        _ => return None,
    };
    parts.try_fold(base, |features, part| {
        let (name, is_on) = part.strip_prefix("no").map_or((part, true), |name| (name, false));
        match name {
            "lse" => Some(switched(features, Lse, is_on)),
            "fp" | "simd" if !is_on => Some(features | GeneralOnly.bit()),
            _ => lists(UNUSED_EXTENSIONS, name).then_some(features),
        }
    })
}

pub fn with_setting(features: u32, setting: &str) -> Option<u32> {
    match setting.split_once('=').unwrap_or((setting, "")) {
        ("arch" | "cpu", name) => with_processor(features, name),
        ("branch-protection", kinds) => {
            kinds.split('+').try_fold(features & !(Bti.bit() | SignedReturns.bit()), |all, kind| match kind {
                "none" => Some(all),
                "standard" => Some(all | Bti.bit() | SignedReturns.bit()),
                "bti" => Some(all | Bti.bit()),
                "pac-ret" => Some(all | SignedReturns.bit()),
                _ => None,
            })
        }
        ("general-regs-only", "") => Some(features | GeneralOnly.bit()),
        ("fixed-x18", "") => Some(features | FixedX18.bit()),
        ("plt" | "no-plt", "") => Some(switched(features, NoPlt, setting != "plt")),
        ("ipa-ra" | "no-ipa-ra", "") => Some(switched(features, HiddenClobbers, setting != "ipa-ra")),
        _ if setting.starts_with('+') => with_processor(features, setting),
        (name, _) => (name == "tune" || lists(NO_CHANGE, setting)).then_some(features),
    }
}

/// `__ARM_NEON` and the like promise the headers of the intrinsics, which Firth does not have, so they are left out.
pub fn macros(features: u32) -> Vec<String> {
    let has = |feature: Feature| features & feature.bit() != 0;
    let macros = [
        ("__ARM_FP=14 __ARM_FEATURE_FMA=1 __FP_FAST_FMA=1 __FP_FAST_FMAF=1", !has(GeneralOnly)),
        ("__ARM_FEATURE_ATOMICS=1", has(Lse)),
        ("__ARM_FEATURE_BTI_DEFAULT=1", has(Bti)),
        ("__ARM_FEATURE_PAC_DEFAULT=1", has(SignedReturns)),
    ];
    macros.into_iter().filter(|entry| entry.1).flat_map(|entry| entry.0.split(' ')).map(String::from).collect()
}
