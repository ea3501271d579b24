//! `-Wformat`: the arguments of `printf` and `scanf` against their format.

use super::{Checker, warning};
use crate::diagnostic::Warning;
use crate::tree::{ExprId, ExprKind, Format};
use crate::types::{FloatKind, IntegerKind, Type};

/// One argument that a format takes.
struct Expectation {
    /// The text of the conversion.
    conversion: String,
    ty: Type,
    /// Whether the argument points to `ty`.
    indirect: bool,
}

/// The integer type that a length modifier names.
fn integer_of(length: &str) -> Type {
    match length {
        "hh" => IntegerKind::SignedChar.ty(),
        "h" => IntegerKind::Short.ty(),
        "l" | "j" | "z" | "Z" | "t" => Type::LONG,
        "ll" | "L" | "q" => IntegerKind::LongLong.ty(),
        _ => Type::INT,
    }
}

/// What a format takes, or the conversion that is not known. Formats that number their arguments give `Ok(None)`.
fn expectations(mut rest: &str, scans: bool, char: Type) -> Result<Option<Vec<Expectation>>, String> {
    let mut expected = Vec::new();
    while let Some(start) = rest.find('%') {
        let text = &rest[start..];
        let after_flags =
            text[1..].trim_start_matches(|flag: char| flag.is_ascii_digit() || "-+ #'I.*$".contains(flag));
        let flags = &text[1..text.len() - after_flags.len()];
        let after_length =
            after_flags.trim_start_matches(|letter| "hljztLqZ".contains(letter) || scans && letter == 'm');
        let length = &after_flags[..after_flags.len() - after_length.len()];
        let letter = after_length.chars().next().ok_or_else(|| text.to_owned())?;
        rest = &after_length[letter.len_utf8()..];
        let conversion = &text[..text.len() - rest.len()];
        if flags.contains('$') || length.contains('m') {
            return Ok(None);
        }
        if scans && letter == '[' {
            let set = rest.strip_prefix('^').unwrap_or(rest);
            rest = set.get(1..).and_then(|set| set.split_once(']')).ok_or_else(|| conversion.to_owned())?.1;
        }
        let character = if length == "l" || letter.is_ascii_uppercase() { Type::INT } else { char };
        let (ty, indirect) = match letter {
            '%' | 'm' => continue,
            'd' | 'i' | 'o' | 'u' | 'x' | 'X' | 'b' | 'B' | 'n' => (integer_of(length), scans || letter == 'n'),
            'a' | 'A' | 'e' | 'E' | 'f' | 'F' | 'g' | 'G' => match length {
                "L" | "ll" => (FloatKind::LongDouble.ty(), scans),
                "" if scans => (Type::FLOAT, true),
                _ => (Type::DOUBLE, scans),
            },
            'c' | 'C' => (character, scans),
            's' | 'S' | '[' => (character, true),
            'p' => (Type::VOID_POINTER, scans),
            _ => return Err(conversion.to_owned()),
        };
        let stars = flags.matches('*').count();
        let mut expect = |ty, indirect| expected.push(Expectation { conversion: conversion.to_owned(), ty, indirect });
        (0..stars).filter(|_| !scans).for_each(|_| expect(Type::INT, false));
        if !scans || stars == 0 {
            expect(ty, indirect);
        }
    }
    Ok(Some(expected))
}

impl Checker<'_, '_> {
    pub fn check_format(&mut self, format: Format, arguments: &[ExprId]) {
        if !self.may_warn(Warning::Format) && !self.may_warn(Warning::FormatSecurity) {
            return;
        }
        let values = format.first_value.and_then(|first| arguments.get(usize::from(first)..));
        let (Some(&string), Some(values)) = (arguments.get(usize::from(format.string)), values) else { return };
        if values
            .iter()
            .any(|&value| matches!(self.unit.kind(value), ExprKind::Builtin(crate::tree::Builtin::VaArgPack, _)))
        {
            return;
        }
        let Some(text) = self.unit.c_string(string) else {
            let is_variable =
                matches!(self.unit.kind(string), ExprKind::Local(_) | ExprKind::Member(..) | ExprKind::Dereference(_));
            if values.is_empty() && is_variable {
                warning!(self, FormatSecurity, string, "the format is not a string literal, and has no arguments");
            }
            return;
        };
        match expectations(&String::from_utf8_lossy(text), format.scans, self.types().char) {
            Err(conversion) => warning!(self, Format, string, "'{}' is not a conversion", conversion.escape_debug()),
            Ok(None) => {}
            Ok(Some(expected)) => {
                expected.iter().zip(values).for_each(|(expectation, &value)| self.check_formatted(expectation, value));
                if let Some(unmet) = expected.get(values.len()) {
                    warning!(self, Format, string, "'{}' has no argument", unmet.conversion);
                } else if let Some(&extra) = values.get(expected.len()) {
                    warning!(self, FormatExtraArgs, extra, "the format does not use this argument");
                }
            }
        }
    }

    fn check_formatted(&mut self, expectation: &Expectation, value: ExprId) {
        let (types, given) = (self.types(), self.unit.type_of(value));
        let alike = |given: Type, wanted: Type| match (types.integer(given), types.integer(wanted)) {
            (Some(a), Some(b)) => a.rank() == b.rank(),
            _ => types.is_pointer(given) && types.is_pointer(wanted) || types.compatible_unqualified(given, wanted),
        };
        let fits = match expectation.indirect {
            true => types.pointee(given).is_some_and(|pointee| alike(pointee, expectation.ty)),
            false => alike(given, types.promoted(expectation.ty)),
        };
        if !fits {
            let wanted = if expectation.indirect {
                self.unit.types.pointer_to(expectation.ty)
            } else {
                types.promoted(expectation.ty)
            };
            let (wanted, given) = (self.describe(wanted), self.describe_value(value));
            warning!(self, Format, value, "'{}' takes {wanted}, but the argument is {given}", expectation.conversion);
        }
    }
}
