//! The instruction-set extensions that `-m` flags allow. They decide which macros a program sees, and so which intrinsics
//! it uses; Firth's own choice of instructions stays within baseline x86-64.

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
    ("crc32", ""),
    ("lzcnt", ""),
    ("bmi", ""),
    ("bmi2", ""),
    ("adx", ""),
    ("aes", ""),
    ("pclmul", ""),
    ("sha", ""),
    ("movbe", ""),
    ("xsave", ""),
    ("rdrnd", ""),
    ("rdseed", ""),
];

#[derive(Default)]
pub struct Extensions(Vec<&'static str>);

/// An extension and all that it builds on.
fn with_foundations(name: &str) -> impl Iterator<Item = &'static str> {
    let find = |name: &str| EXTENSIONS.iter().find(|extension| extension.0 == name);
    std::iter::successors(find(name), move |extension| find(extension.1)).map(|extension| extension.0)
}

impl Extensions {
    /// Obeys `-mNAME` or `-mno-NAME`. Returns false if there is no such extension.
    pub fn set(&mut self, name: &str, is_on: bool) -> bool {
        let name = if name != "sse4" {
            name
        } else if is_on {
            "sse4.2"
        } else {
            "sse4.1"
        };
        if is_on {
            self.0.extend(with_foundations(name));
        } else {
            self.0.retain(|allowed| with_foundations(allowed).all(|foundation| foundation != name));
        }
        with_foundations(name).next().is_some() || !is_on && name.starts_with("avx512")
    }

    pub fn macros(&self) -> impl Iterator<Item = String> {
        let implied = if self.0.contains(&"sse4.2") { &["popcnt", "crc32"][..] } else { &[] };
        self.0.iter().chain(implied).map(|name| format!("__{}__", name.to_uppercase().replace('.', "_")))
    }
}
