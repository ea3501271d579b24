//! Types spelled as C spells them, for messages.

use super::{ArrayLength, Qualifiers, Signature, Type, TypeKind, Types};
use crate::name::{Name, Names};

/// Parts of a type that lie deeper than this are shown as `...`.
const DEPTH_SHOWN: u32 = 12;

struct Speller<'a> {
    types: &'a Types,
    names: &'a Names,
    keep_typedefs: bool,
}

impl Types {
    /// The type in quotes, followed by what it stands for if it uses typedefs.
    pub fn describe(&self, ty: Type, names: &Names) -> String {
        let spell = |keep_typedefs| Speller { types: self, names, keep_typedefs }.spell(ty, String::new(), 0);
        let (written, meant) = (spell(true), spell(false));
        if written == meant || meant.contains("<anonymous>") {
            format!("'{written}'")
        } else {
            format!("'{written}' (aka '{meant}')")
        }
    }
}

impl Qualifiers {
    /// The keywords, each followed by a space.
    pub fn spelling(self) -> String {
        let all = [
            (Qualifiers::CONST, "const "),
            (Qualifiers::VOLATILE, "volatile "),
            (Qualifiers::RESTRICT, "restrict "),
            (Qualifiers::ATOMIC, "_Atomic "),
            (Qualifiers::FS, "__seg_fs "),
            (Qualifiers::GS, "__seg_gs "),
        ];
        all.into_iter().filter(|&(qualifier, _)| self.contains(qualifier)).map(|(_, word)| word).collect()
    }
}

impl Speller<'_> {
    /// Spells `ty` around the part of the declarator that is already spelled.
    fn spell(&self, ty: Type, inner: String, depth: u32) -> String {
        let around = |qualifiers: Qualifiers, base: &str| {
            let space = if inner.is_empty() || inner.starts_with('[') { "" } else { " " };
            format!("{}{base}{space}{inner}", qualifiers.spelling())
        };
        let grouped = || if inner.starts_with('*') { format!("({inner})") } else { inner.clone() };
        if let (true, Some((name, named))) = (self.keep_typedefs, self.types.variant(ty).typedef) {
            return around(ty.qualifiers().without(named.qualifiers()), self.names.text(name));
        }
        let base = match self.types.kind(ty) {
            _ if depth > DEPTH_SHOWN => "...".to_owned(),
            TypeKind::Pointer(pointee) => {
                let declarator = format!("*{}{inner}", ty.qualifiers().spelling());
                return self.spell(pointee, declarator.trim_end().to_owned(), depth + 1);
            }
            TypeKind::Array(element, length) => {
                let length = match length {
                    ArrayLength::Fixed(length) => length.to_string(),
                    ArrayLength::Unknown => String::new(),
                    ArrayLength::Variable(_) => "*".to_owned(),
                };
                return self.spell(element, format!("{}[{length}]", grouped()), depth + 1);
            }
            TypeKind::Function(id) => {
                let signature = &self.types.signatures[id];
                let declarator = format!("{}({})", grouped(), self.parameters(signature, depth));
                return self.spell(signature.result, declarator, depth + 1);
            }
            TypeKind::Void => "void".to_owned(),
            TypeKind::NullPointer => "nullptr_t".to_owned(),
            TypeKind::Integer(kind) => kind.spelling().to_owned(),
            TypeKind::BitInt(kind, width) => {
                format!("{}_BitInt({width})", if kind.is_signed() { "" } else { "unsigned " })
            }
            TypeKind::Float(kind) => kind.spelling().to_owned(),
            TypeKind::Complex(part) => format!("_Complex {}", self.spell(part, String::new(), depth + 1)),
            TypeKind::Vector(lane, count) => {
                format!("__vector({count}) {}", self.spell(lane, String::new(), depth + 1))
            }
            TypeKind::Enum(id) => self.tagged("enum", self.types.enums[id].tag),
            TypeKind::Record(id) => {
                let record = &self.types.records[id];
                self.tagged(if record.is_union() { "union" } else { "struct" }, record.tag)
            }
        };
        around(ty.qualifiers(), &base)
    }

    fn parameters(&self, signature: &Signature, depth: u32) -> String {
        let mut parts: Vec<_> =
            signature.parameters.iter().map(|&ty| self.spell(ty, String::new(), depth + 4)).collect();
        if signature.variadic {
            parts.push("...".to_owned());
        }
        if parts.is_empty() && signature.prototyped { "void".to_owned() } else { parts.join(", ") }
    }

    fn tagged(&self, keyword: &str, tag: Option<Name>) -> String {
        format!("{keyword} {}", tag.map_or("<anonymous>", |tag| self.names.text(tag)))
    }
}
