//! The front end's table of targets.

use firth::Description;

use super::{Catalogue, aarch64, x86_64};

impl Catalogue {
    pub fn of(target: &Description) -> &'static Catalogue {
        if target.triple.starts_with("aarch64") { &aarch64::CATALOGUE } else { &x86_64::CATALOGUE }
    }
}
