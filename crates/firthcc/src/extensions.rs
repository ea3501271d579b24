//! The instruction-set extensions that `-march=` and the `-m` flags allow. They decide which macros a program sees, and
//! which revision of the instruction set the back end may use.

use firth::InstructionSet;

/// Each extension, and the one that it builds on.
const EXTENSIONS: &[(&str, &str)] = &[
    ("sse3", ""),
    ("ssse3", "sse3"),
    ("sse4.1", "ssse3"),
    ("sse4.2", "sse4.1"),
    ("avx", "sse4.2"),
    ("avx2", "avx"),
    ("fma", "avx"),
    ("f16c", "avx"),
    ("popcnt", ""),
    ("lzcnt", ""),
    ("bmi", ""),
    ("bmi2", ""),
    ("adx", ""),
    ("aes", ""),
    ("pclmul", ""),
    ("sha", ""),
    ("crc32", ""),
    ("movbe", ""),
    ("xsave", ""),
    ("rdrnd", ""),
    ("rdseed", ""),
];

/// The revisions above the baseline: the extensions that each has, and the processors that count as it.
const REVISIONS: [(InstructionSet, &str, &str); 2] = [
    (
        InstructionSet::V3,
        "avx2 fma f16c bmi bmi2 lzcnt movbe popcnt",
        "x86-64-v3 x86-64-v4 haswell core-avx2 broadwell skylake skylake-avx512 cannonlake icelake-client icelake-server \
         cascadelake cooperlake tigerlake rocketlake sapphirerapids alderlake knl knm bdver4 znver1 znver2 znver3 znver4",
    ),
    (
        InstructionSet::V2,
        "sse4.2 popcnt",
        "x86-64-v2 nehalem corei7 westmere sandybridge corei7-avx ivybridge core-avx-i silvermont slm goldmont \
         goldmont-plus tremont bdver1 bdver2 bdver3 btver2",
    ),
];
const BASELINE_PROCESSORS: &str =
    "x86-64 nocona core2 atom bonnell k8 k8-sse3 opteron opteron-sse3 athlon64 athlon64-sse3 amdfam10 barcelona btver1";

#[derive(Default)]
pub struct Extensions {
    /// What the processor of `-march=` has.
    of_processor: &'static str,
    /// The `-m` flags in order, which override that wherever they stand.
    flags: Vec<(&'static str, bool)>,
}

/// An extension and all that it builds on.
fn with_foundations(name: &str) -> impl Iterator<Item = &'static str> + use<> {
    let find = |name: &str| EXTENSIONS.iter().find(|extension| extension.0 == name);
    std::iter::successors(find(name), move |extension| find(extension.1)).map(|extension| extension.0)
}

/// The highest revision that this machine runs.
fn native_processor() -> &'static str {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::is_x86_feature_detected as has;
        if has!("avx2") && has!("fma") && has!("f16c") && has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("movbe")
        {
            return "x86-64-v3";
        } else if has!("sse4.2") && has!("popcnt") {
            return "x86-64-v2";
        }
    }
    "x86-64"
}

impl Extensions {
    /// Obeys `-march=NAME`. Returns false if there is no such processor.
    pub fn set_processor(&mut self, name: &str) -> bool {
        let name = if name == "native" { native_processor() } else { name };
        let is_among = |processors: &str| processors.split(' ').any(|processor| processor == name);
        self.of_processor = REVISIONS.iter().find(|revision| is_among(revision.2)).map_or("", |revision| revision.1);
        !self.of_processor.is_empty() || is_among(BASELINE_PROCESSORS)
    }

    /// Obeys `-mNAME` or `-mno-NAME`. Returns false if there is no such extension.
    pub fn set(&mut self, name: &str, is_on: bool) -> bool {
        let known = match name {
            "sse4" => Some(if is_on { "sse4.2" } else { "sse4.1" }),
            _ => with_foundations(name).next(),
        };
        self.flags.extend(known.map(|name| (name, is_on)));
        known.is_some() || !is_on && name.starts_with("avx512")
    }

    fn has(&self, name: &str) -> bool {
        let needs = |extension: &str, foundation: &str| with_foundations(extension).any(|each| each == foundation);
        let bears_on_it =
            |&(flag, is_on): &(&'static str, bool)| if is_on { needs(flag, name) } else { needs(name, flag) };
        let settings = self.of_processor.split(' ').map(|name| (name, true)).chain(self.flags.iter().copied());
        let setting = settings.rev().find(bears_on_it);
        setting.map_or_else(|| matches!(name, "popcnt" | "crc32") && self.has("sse4.2"), |(_, is_on)| is_on)
    }

    pub fn instruction_set(&self) -> InstructionSet {
        let revision = REVISIONS.iter().find(|revision| revision.1.split(' ').all(|name| self.has(name)));
        revision.map_or(InstructionSet::Baseline, |revision| revision.0)
    }

    pub fn macros(&self) -> impl Iterator<Item = String> {
        let names = EXTENSIONS.iter().map(|extension| extension.0).filter(|name| self.has(name));
        names.map(|name| format!("__{}__", name.to_uppercase().replace('.', "_")))
    }
}
