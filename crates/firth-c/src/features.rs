//! Answers to the preprocessor's `__has_*` tests.

pub fn has_builtin(_name: &str) -> bool {
    false
}

pub fn has_attribute(_name: &str) -> u32 {
    0
}

pub fn has_c_attribute(_name: &str) -> u32 {
    0
}
