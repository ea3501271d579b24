//! The instruction-set extensions that `-march=` and the `-m` flags allow. They decide which macros a program sees, and
//! which instructions the back end may use.

use firth::InstructionSet;

#[derive(Default)]
pub struct Extensions {
    /// What the processor of `-march=` has.
    of_processor: InstructionSet,
    /// The `-m` flags in order and with commas between them. They override that wherever they stand.
    settings: String,
    /// Whether the user has named a processor or an extension.
    pub are_named: bool,
    /// Whether `-ffp-contract=` says `fast`, if it is given.
    pub contracts: Option<bool>,
}

impl Extensions {
    /// Obeys `-march=NAME`. Returns false if there is no such processor.
    pub fn set_processor(&mut self, name: &str) -> bool {
        self.are_named = true;
        InstructionSet::of_processor(name).map(|set| self.of_processor = set).is_some()
    }

    /// Obeys `-mNAME` or `-mno-NAME`. Returns false if there is no such extension.
    pub fn set(&mut self, name: &str, is_on: bool) -> bool {
        let setting = format!("{}{name}", if is_on { "" } else { "no-" });
        let is_known = self.of_processor.with(&setting).map(|_| self.settings += &format!("{setting},")).is_some();
        self.are_named |= is_known;
        is_known
    }

    pub fn instruction_set(&self) -> InstructionSet {
        self.of_processor.with_all(&self.settings)
    }

    pub fn macros(&self) -> impl Iterator<Item = String> {
        firth_c::options::extension_macros(self.instruction_set())
    }
}
