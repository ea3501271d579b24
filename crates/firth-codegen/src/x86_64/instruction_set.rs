//! The extensions of the instruction set, and the processors that have them.

macro_rules! extensions {
    ($($extension:ident $name:literal $(on $foundation:ident)?;)*) => {
        /// Instructions that not every x86-64 processor has.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Extension { $($extension),* }

        /// Each extension with GCC's name for it, and the one that it builds on.
        const EXTENSIONS: &[(Extension, &str, &[Extension])] =
            &[$((Extension::$extension, $name, &[$(Extension::$foundation)?])),*];
    };
}

extensions! {
    Sse3 "sse3";
    Ssse3 "ssse3" on Sse3;
    Sse41 "sse4.1" on Ssse3;
    Sse42 "sse4.2" on Sse41;
    Avx "avx" on Sse42;
    Avx2 "avx2" on Avx;
    Fma "fma" on Avx;
    F16c "f16c" on Avx;
    Popcnt "popcnt";
    Crc32 "crc32";
    Cx16 "cx16";
    Lzcnt "lzcnt";
    Bmi "bmi";
    Bmi2 "bmi2";
    Movbe "movbe";
    Xsave "xsave";
    Adx "adx";
    Aes "aes";
    Pclmul "pclmul";
    Sha "sha";
    Rdrnd "rdrnd";
    Rdseed "rdseed";
    Gfni "gfni";
    Vaes "vaes";
    Vpclmulqdq "vpclmulqdq";
    Avxvnni "avxvnni" on Avx2;
    Avx512f "avx512f" on Avx2;
    Avx512vl "avx512vl" on Avx512f;
    Avx512bw "avx512bw" on Avx512f;
    Avx512dq "avx512dq" on Avx512f;
    Avx512cd "avx512cd" on Avx512f;
    Avx512vbmi "avx512vbmi" on Avx512bw;
    Avx512vbmi2 "avx512vbmi2" on Avx512f;
    Avx512vnni "avx512vnni" on Avx512f;
    Avx512ifma "avx512ifma" on Avx512f;
    Avx512bitalg "avx512bitalg" on Avx512f;
    Avx512vpopcntdq "avx512vpopcntdq" on Avx512f;
    Rtm "rtm";
    Prfchw "prfchw";
    Clflushopt "clflushopt";
    Clwb "clwb";
    Fsgsbase "fsgsbase";
    Rdpid "rdpid";
    Xsaveopt "xsaveopt" on Xsave;
    Xsavec "xsavec" on Xsave;
    Xsaves "xsaves" on Xsave;
    Serialize "serialize";
    Waitpkg "waitpkg";
}

use Extension::*;

/// The processors by GCC's names, in groups, with the extensions that all of a group have.
const PROCESSORS: &[(InstructionSet, &[Extension], &str)] = &[
    (InstructionSet::BASELINE, &[], "x86-64 k8 opteron athlon64"),
    (InstructionSet::BASELINE, &[Sse3], "nocona k8-sse3 opteron-sse3 athlon64-sse3 amdfam10 barcelona"),
    (InstructionSet::BASELINE, &[Ssse3, Cx16], "core2 atom bonnell btver1"),
    (InstructionSet::V2, &[], "x86-64-v2 nehalem corei7"),
    (InstructionSet::V2, &[Pclmul], "westmere silvermont slm"),
    (InstructionSet::V2, &[Aes, Pclmul, Sha, Movbe, Rdrnd, Rdseed], "goldmont goldmont-plus tremont"),
    (InstructionSet::V2, &[Avx, Pclmul], "sandybridge corei7-avx bdver1"),
    (InstructionSet::V2, &[F16c, Pclmul], "ivybridge core-avx-i bdver2 bdver3 btver2"),
    (InstructionSet::V3, &[], "x86-64-v3"),
    (InstructionSet::V4, &[], "x86-64-v4"),
    (InstructionSet::V3, &[Pclmul, Rdrnd], "haswell core-avx2 bdver4"),
    (InstructionSet::V3, &[Pclmul, Rdrnd, Rdseed, Adx], "broadwell"),
    (InstructionSet::SKYLAKE, &[], "skylake"),
    (InstructionSet::SKYLAKE, &[Avx512f, Avx512cd], "knl knm"),
    (InstructionSet::SKYLAKE, &[Sha], "znver1 znver2"),
    (InstructionSet::SKYLAKE, &[Sha, Vaes, Vpclmulqdq], "znver3"),
    (InstructionSet::SKYLAKE, &[Sha, Vaes, Vpclmulqdq, Gfni, Avxvnni], "alderlake"),
    (InstructionSet::SKYLAKE_SERVER, &[], "skylake-avx512"),
    (InstructionSet::SKYLAKE_SERVER, &[Avx512vnni], "cascadelake cooperlake"),
    (InstructionSet::SKYLAKE_SERVER, &[Sha, Avx512vbmi, Avx512ifma], "cannonlake"),
    (
        InstructionSet::SKYLAKE_SERVER,
        &[Sha, Vaes, Vpclmulqdq, Gfni, Avx512vbmi, Avx512vbmi2, Avx512vnni, Avx512ifma, Avx512bitalg, Avx512vpopcntdq],
        "icelake-client icelake-server tigerlake rocketlake sapphirerapids znver4 znver5",
    ),
];

impl Extension {
    pub(crate) fn name(self) -> &'static str {
        EXTENSIONS[self as usize].1
    }

    fn named(name: &str) -> Option<Extension> {
        EXTENSIONS.iter().find(|entry| entry.1 == name).map(|entry| entry.0)
    }

    /// Whether it is `foundation`, or builds on that.
    fn needs(self, foundation: Extension) -> bool {
        self == foundation || EXTENSIONS[self as usize].2.iter().any(|below| below.needs(foundation))
    }
}

/// The instructions that code may use: SSE2, which every x86-64 processor has, and a set of extensions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct InstructionSet(u64);

impl InstructionSet {
    /// No extension.
    pub const BASELINE: InstructionSet = InstructionSet(0);
    /// `x86-64-v2`: up to SSE4.2, `popcnt` and `cmpxchg16b`.
    pub const V2: InstructionSet = Self::BASELINE.plus(&[Sse42, Cx16]);
    /// `x86-64-v3`: also AVX2, FMA, F16C, BMI, BMI2, `lzcnt` and `movbe`.
    pub const V3: InstructionSet = Self::V2.plus(&[Avx2, Fma, F16c, Bmi, Bmi2, Lzcnt, Movbe]);
    /// `x86-64-v4`: also AVX-512 F, VL, BW, DQ and CD.
    pub const V4: InstructionSet = Self::V3.plus(&[Avx512vl, Avx512bw, Avx512dq, Avx512cd]);
    const SKYLAKE: InstructionSet = Self::V3.plus(&[Pclmul, Rdrnd, Rdseed, Adx, Aes]);
    const SKYLAKE_SERVER: InstructionSet = InstructionSet(Self::SKYLAKE.0 | Self::V4.0);

    const fn plus(self, extensions: &[Extension]) -> InstructionSet {
        let [extension, rest @ ..] = extensions else { return self };
        // Every processor that has one of these has its companions too.
        let companions: &[Extension] = match extension {
            Sse42 => &[Popcnt, Crc32],
            Avx => &[Xsave],
            Avx512f => &[Fma, F16c],
            _ => &[],
        };
        let foundations = EXTENSIONS[*extension as usize].2;
        InstructionSet(self.0 | 1 << *extension as u32).plus(foundations).plus(companions).plus(rest)
    }

    fn minus(self, extension: Extension) -> InstructionSet {
        let lost = EXTENSIONS.iter().filter(|entry| entry.0.needs(extension));
        InstructionSet(lost.fold(self.0, |bits, entry| bits & !(1 << entry.0 as u32)))
    }

    pub(crate) fn has(self, extension: Extension) -> bool {
        self.0 & 1 << extension as u32 != 0
    }

    /// What the processor that GCC's `-march=` calls `name` has, as far as Firth can use it.
    pub fn of_processor(name: &str) -> Option<InstructionSet> {
        let group = PROCESSORS.iter().find(|group| group.2.split(' ').any(|processor| processor == name));
        group.map(|group| group.0.plus(group.1)).or_else(|| (name == "native").then(Self::native))
    }

    /// What this machine has.
    pub fn native() -> InstructionSet {
        macro_rules! detected {
            ($($extension:ident $name:tt)*) => {
                [$(#[cfg(target_arch = "x86_64")] ($extension, std::arch::is_x86_feature_detected!($name))),*]
            };
        }
        let found: &[(Extension, bool)] = &detected! {
            Sse3 "sse3" Ssse3 "ssse3" Sse41 "sse4.1" Sse42 "sse4.2" Avx "avx" Avx2 "avx2" Fma "fma" F16c "f16c"
            Popcnt "popcnt" Cx16 "cmpxchg16b" Lzcnt "lzcnt" Bmi "bmi1" Bmi2 "bmi2" Movbe "movbe" Xsave "xsave" Adx "adx"
            Aes "aes" Pclmul "pclmulqdq" Sha "sha" Rdrnd "rdrand" Rdseed "rdseed" Gfni "gfni" Vaes "vaes"
            Vpclmulqdq "vpclmulqdq" Avx512f "avx512f" Avx512vl "avx512vl" Avx512bw "avx512bw" Avx512dq "avx512dq"
            Avx512cd "avx512cd" Avx512vbmi "avx512vbmi" Avx512vbmi2 "avx512vbmi2" Avx512vnni "avx512vnni"
            Avx512ifma "avx512ifma" Avx512bitalg "avx512bitalg" Avx512vpopcntdq "avx512vpopcntdq" Rtm "rtm"
            Avxvnni "avxvnni"
        };
        found.iter().filter(|entry| entry.1).fold(Self::BASELINE, |set, entry| set.plus(&[entry.0]))
    }

    /// This set after one of the settings of GCC's `target` attribute, such as `avx2`, `no-fma` or `arch=haswell`.
    /// `None` if Firth does not know it.
    pub fn with(self, setting: &str) -> Option<InstructionSet> {
        match (setting, setting.strip_prefix("no-")) {
            ("sse" | "sse2" | "mmx" | "fxsr", _) => Some(self),
            ("sse4", _) => self.with("sse4.2"),
            ("abm", _) => Some(self.plus(&[Lzcnt, Popcnt])),
            (_, Some("sse4")) => self.with("no-sse4.1"),
            (_, Some(name)) if name.starts_with("avx512") && Extension::named(name).is_none() => Some(self),
            (_, Some(name)) => Extension::named(name).map(|extension| self.minus(extension)),
            _ if let Some(processor) = setting.strip_prefix("arch=") => Self::of_processor(processor),
            _ => Extension::named(setting).map(|extension| self.plus(&[extension])),
        }
    }

    /// This set after each of the comma-separated `settings` that Firth knows.
    pub fn with_all(self, settings: &str) -> InstructionSet {
        settings.split(',').fold(self, |set, setting| set.with(setting).unwrap_or(set))
    }

    /// Whether it has all that `other` has.
    pub fn includes(self, other: InstructionSet) -> bool {
        other.0 & !self.0 == 0
    }

    /// The bytes in the widest vector register.
    pub fn vector_bytes(self) -> u64 {
        16 << (u32::from(self.has(Avx)) + u32::from(self.has(Avx512f)))
    }

    /// GCC's names for the extensions in the set.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        EXTENSIONS.iter().filter(move |entry| self.has(entry.0)).map(|entry| entry.1)
    }
}
