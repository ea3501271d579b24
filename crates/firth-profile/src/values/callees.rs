//! Direct calls to a function that is local to another module.
//!
//! No name reaches such a function. So the caller declares a weak symbol that spells out the function's identity. In an
//! ordinary link that stays null, and the test for it never passes. In a whole program the function takes that name.

use firth_ir::{Linkage, Module, SymbolData, SymbolKind, Visibility};
use rustc_hash::{FxHashMap, FxHashSet};

use super::sites::identity;

const PREFIX: &str = "firth.callee.";

/// The declaration of the function with this identity.
pub(super) fn declaration(identity: u64) -> SymbolData {
    let mut data = SymbolData::new(format!("{PREFIX}{identity:x}"), SymbolKind::Function, Linkage::Weak);
    data.visibility = Visibility::Hidden;
    data
}

/// Gives the local functions that other modules ask for the names that those use. Returns the old name for each new one.
pub fn expose_callees(modules: &mut [Module]) -> FxHashMap<String, String> {
    let asked = |data: &SymbolData| u64::from_str_radix(data.name.strip_prefix(PREFIX)?, 16).ok();
    let mut wanted: FxHashSet<u64> = modules.iter().flat_map(|it| it.symbols.values()).filter_map(asked).collect();
    let mut old_names = FxHashMap::default();
    for module in modules {
        for symbol in module.symbols.keys() {
            let data = &module.symbols[symbol];
            let may_rename = !wanted.is_empty() && data.is_local() && !data.keep && module.body(symbol).is_some();
            if let Some(identity) = may_rename.then(|| identity(module, symbol)).filter(|it| wanted.remove(it)) {
                let (data, SymbolData { name, visibility, .. }) = (&mut module.symbols[symbol], declaration(identity));
                (data.linkage, data.visibility) = (Linkage::External, visibility);
                old_names.insert(name.clone(), std::mem::replace(&mut data.name, name));
            }
        }
    }
    old_names
}
