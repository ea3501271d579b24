//! The version stamp. `gcov` refuses files that do not carry its own.

use std::fmt;
use std::process::{Command, Stdio};
use std::str::FromStr;

/// The release of GCC whose `gcov` is to read the files. The default is 12.2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GcovVersion {
    major: u8,
    minor: u8,
}

/// The first release with the layout that this crate knows.
const OLDEST_MAJOR: u8 = 12;

impl Default for GcovVersion {
    fn default() -> Self {
        GcovVersion { major: 12, minor: 2 }
    }
}

impl GcovVersion {
    /// The version of the `gcov` on the `PATH` if it is 12 or later, or else the default.
    pub fn installed() -> Self {
        let output = Command::new("gcov").arg("--version").stdin(Stdio::null()).output();
        output.ok().and_then(|output| Self::from_banner(&String::from_utf8_lossy(&output.stdout))).unwrap_or_default()
    }

    /// Reads `gcov (Vendor 13.2.0-4) 13.2.0 ...`.
    fn from_banner(banner: &str) -> Option<Self> {
        let (_, after_vendor) = banner.lines().next()?.strip_prefix("gcov")?.split_once(") ")?;
        after_vendor.split_whitespace().next()?.parse().ok()
    }

    /// Four characters: the tens of the major version as a letter, its units, the minor version
    /// and the kind of release. 12.2 is `B22*`.
    pub(super) fn to_word(self) -> u32 {
        u32::from_be_bytes([b'A' + self.major / 10, b'0' + self.major % 10, b'0' + self.minor, b'*'])
    }

    pub(super) fn from_word(word: u32) -> Option<Self> {
        let [tens @ b'A'..=b'Y', units @ b'0'..=b'9', minor @ b'0'..=b'9', _] = word.to_be_bytes() else {
            return None;
        };
        let major = (tens - b'A') * 10 + (units - b'0');
        (major >= OLDEST_MAJOR).then_some(GcovVersion { major, minor: minor - b'0' })
    }
}

impl FromStr for GcovVersion {
    type Err = String;

    /// Reads `MAJOR.MINOR`, with or without a patch level.
    fn from_str(text: &str) -> Result<Self, String> {
        let mut numbers = text.split('.').map(|number| number.parse::<u8>().ok());
        match (numbers.next().flatten(), numbers.next().flatten()) {
            (Some(major @ OLDEST_MAJOR..=249), Some(minor @ 0..=9)) => Ok(GcovVersion { major, minor }),
            _ => Err(format!("'{text}' is not a gcov version: expected MAJOR.MINOR, {OLDEST_MAJOR}.0 or later")),
        }
    }
}

impl fmt::Display for GcovVersion {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}.{}.0", self.major, self.minor)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn banners_give_stamps() {
        let stamp = |banner| GcovVersion::from_banner(banner).map(|version| version.to_word().to_be_bytes());
        assert_eq!(stamp("gcov (Debian 12.2.0-14) 12.2.0\nmore"), Some(*b"B22*"));
        assert_eq!(stamp("gcov (GCC) 14.1.1 20240522 (Red Hat 14.1.1-4)"), Some(*b"B41*"));
        assert_eq!(stamp("gcov (Ubuntu 11.4.0-1) 11.4.0"), None);
        assert_eq!(stamp("LLVM (http://llvm.org/):"), None);
    }
}
