//! Attributes, in GNU's syntax and in C23's.

use std::num::NonZeroU8;

use firth::ir::Attributes as Code;

use super::Parser;
use crate::check::{Meaning, Parsed, Space, fail, visibility_named, warning};
use crate::features::{Attribute, attribute_named, bare};
use crate::keyword::Keyword;
use crate::name::Name;
use crate::sanitizers::Checks;
use crate::token::{Punct, TokenKind};
use crate::tree::{Attributes, ExprKind, Flags, Format, GlobalId, TlsModel};

/// What `aligned` asks for when it has no argument.
const BIGGEST_ALIGNMENT: u32 = 16;
const MAX_ALIGNMENT: i128 = 1 << 28;
const MAX_VECTOR_SIZE: i128 = 1 << 12;

impl Parser<'_, '_> {
    #[inline]
    pub(super) fn at_attribute(&mut self) -> bool {
        self.token.is_keyword(Keyword::Attribute)
            || self.token.is(Punct::LeftBracket) && self.peek().is(Punct::LeftBracket)
    }

    /// Reads any number of attribute lists.
    #[inline]
    pub(super) fn attributes(&mut self, into: &mut Attributes) -> Parsed<()> {
        while self.at_attribute() {
            self.attribute_list(into)?;
        }
        Ok(())
    }

    /// Reads any number of lists in GNU's syntax. After a closing brace, only those belong to the definition.
    pub(super) fn gnu_attributes(&mut self, into: &mut Attributes) -> Parsed<()> {
        while self.token.is_keyword(Keyword::Attribute) {
            self.attribute_list(into)?;
        }
        Ok(())
    }

    /// Reads the lists in C23's syntax that follow a type, and so say nothing of what is declared.
    pub(super) fn type_attributes(&mut self) -> Parsed<Attributes> {
        let mut attributes = Attributes::default();
        while self.token.is(Punct::LeftBracket) && self.at_attribute() {
            self.attribute_list(&mut attributes)?;
        }
        if attributes.has(Flags::ISO) {
            warning!(self.checker, Constraint, self.previous, "this attribute cannot apply to a type");
        }
        Ok(attributes.of_type())
    }

    pub(super) fn attribute_list(&mut self, into: &mut Attributes) -> Parsed<()> {
        let gnu = self.eat_keyword(Keyword::Attribute);
        let (open, close) =
            if gnu { (Punct::LeftParen, Punct::RightParen) } else { (Punct::LeftBracket, Punct::RightBracket) };
        if !gnu {
            self.checker.feature(self.token.location, crate::options::Standard::C23, "attributes in brackets");
        }
        self.expect(open)?;
        self.expect(open)?;
        loop {
            if !self.token.is(Punct::Comma) && !self.token.is(close) {
                self.nested(|parser| parser.attribute(gnu, into))?;
            }
            if !self.eat(Punct::Comma) {
                break;
            }
        }
        self.expect(close)?;
        self.expect(close)
    }

    /// An identifier or a keyword.
    fn word(&mut self) -> Parsed<Name> {
        if matches!(self.token.kind, TokenKind::Keyword(_)) { Ok(self.advance().name) } else { self.identifier() }
    }

    fn attribute(&mut self, gnu: bool, into: &mut Attributes) -> Parsed<()> {
        let location = self.token.location;
        let mut name = self.word()?;
        let mut known_vendor = gnu || crate::features::has_c_attribute(self.text(name)) != 0;
        if self.eat(Punct::Colon) {
            self.expect(Punct::Colon)?;
            known_vendor = matches!(bare(self.text(name)), "gnu" | "clang");
            name = self.word()?;
        }
        let is_standard = !gnu && self.previous == location && known_vendor;
        let attribute = attribute_named(self.text(name)).filter(|_| known_vendor);
        let parenthesized = self.eat(Punct::LeftParen);
        let has_arguments = parenthesized && !self.token.is(Punct::RightParen);
        let takes_message = matches!(bare(self.text(name)), "deprecated" | "nodiscard");
        if is_standard
            && parenthesized
            && !(takes_message && self.token.kind == TokenKind::String && !self.peek().is(Punct::Comma))
        {
            fail!(self.checker, location, "wrong arguments for the attribute '{}'", self.text(name));
        }
        if let (true, Some(Attribute::Flag(flags))) = (is_standard, attribute) {
            into.set(match flags {
                Flags::WARN_UNUSED_RESULT => Flags::ISO.with(Flags::ISO_NO_DISCARD),
                Flags::NO_RETURN => Flags::ISO.with(Flags::ISO_NO_RETURN),
                Flags::FALL_THROUGH => Flags::NONE,
                _ => Flags::ISO,
            });
        }
        match attribute {
            None => {
                warning!(self.checker, Attributes, location, "ignoring the unknown attribute '{}'", self.text(name))
            }
            Some(Attribute::Unsupported) => {
                self.checker.error(location, format!("the attribute '{}' is not supported", self.text(name)));
            }
            Some(Attribute::Hint(..)) => {}
            Some(Attribute::NonNull) if !self.checker.options().checks.has(Checks::NONNULL_ARGUMENT) => {}
            Some(Attribute::NonNull) if !has_arguments => into.nonnull = u32::MAX,
            Some(Attribute::Unchecked(checks)) => into.unchecked = into.unchecked | checks,
            // With arguments, `malloc` only names the function that frees the result.
            Some(Attribute::Flag(Flags::MALLOC)) if has_arguments => {}
            Some(Attribute::Placement(section)) => into.section = Some(self.checker.intern(section)),
            Some(Attribute::Flag(flags)) => into.set(flags),
            Some(Attribute::Convention(setting)) => self.convention(setting, has_arguments, into)?,
            Some(Attribute::Generation(code)) => into.code |= code,
            Some(attribute) if has_arguments => self.attribute_arguments(attribute, into)?,
            Some(Attribute::Aligned) => into.alignment = into.alignment.max(Some(BIGGEST_ALIGNMENT)),
            Some(Attribute::Constructor) => into.constructor = Some(u16::MAX),
            Some(Attribute::Destructor) => into.destructor = Some(u16::MAX),
            Some(Attribute::WeakReference) => into.set(Flags::WEAK_REFERENCE),
            Some(_) => fail!(self.checker, location, "the attribute '{}' needs an argument", self.text(name)),
        }
        let unread = if parenthesized { self.skip_arguments()? } else { 0 };
        if attribute.is_some_and(|attribute| !attribute.unread_arguments().contains(&unread)) {
            self.checker.error(location, format!("wrong number of arguments for the attribute '{}'", self.text(name)));
        }
        Ok(())
    }

    fn attribute_arguments(&mut self, attribute: Attribute, into: &mut Attributes) -> Parsed<()> {
        let location = self.token.location;
        match attribute {
            Attribute::Access => self.access_arguments(into)?,
            Attribute::Alias => into.alias = Some(self.string_as_name()?),
            Attribute::Aligned => into.alignment = into.alignment.max(self.alignment()?),
            Attribute::AllocationSize => self.size_arguments(into)?,
            Attribute::Cleanup => into.cleanup = Some(self.cleanup_function()?),
            Attribute::Complaint(flags) => {
                into.set(flags);
                let message = self.narrow_string()?;
                into.complaint = Some(self.checker.intern(&message));
            }
            Attribute::Constructor => into.constructor = Some(self.priority()?),
            Attribute::Destructor => into.destructor = Some(self.priority()?),
            Attribute::Copy => into.merge(&self.copied_attributes()?),
            Attribute::Format => into.format = self.format_arguments()?,
            Attribute::Ifunc => into.resolver = Some(self.string_as_name()?),
            Attribute::Mode => into.mode = Some(self.word()?),
            Attribute::NonNull => loop {
                let index = u32::try_from(self.integer_constant()? - 1).ok();
                into.nonnull |= index.and_then(|index| 1u32.checked_shl(index)).unwrap_or(0);
                if !self.eat(Punct::Comma) {
                    break;
                }
            },
            Attribute::NoSanitize => {
                let is_wrapped = self.eat(Punct::LeftParen);
                let names = self.string_list()?;
                if is_wrapped {
                    self.expect(Punct::RightParen)?;
                }
                into.unchecked = names.split(',').filter_map(Checks::named).fold(into.unchecked, |all, one| all | one);
            }
            Attribute::Optimize => {
                let options = self.optimize_arguments()?;
                into.options = self.checker.add_options(into.options, &options, location);
            }
            Attribute::Section => into.section = Some(self.string_as_name()?),
            Attribute::StorageOrder => into.set(match self.narrow_string()?.as_str() {
                "big-endian" => Flags::BIG_ENDIAN,
                "little-endian" => Flags::LITTLE_ENDIAN,
                _ => fail!(self.checker, location, "a storage order is \"big-endian\" or \"little-endian\""),
            }),
            Attribute::Target => {
                let settings = self.string_list()?;
                into.target = self.checker.add_target(into.target, &settings, location);
            }
            Attribute::TargetClones => {
                let targets = self.string_list()?;
                into.clones = Some(self.checker.intern(&targets));
            }
            Attribute::SymbolVersion => {
                let version = self.narrow_string()?;
                let is_word = |text: &str| {
                    !text.is_empty() && text.chars().all(|letter| letter.is_alphanumeric() || "_.$".contains(letter))
                };
                if !version
                    .split_once('@')
                    .is_some_and(|(name, node)| is_word(name) && is_word(node.strip_prefix('@').unwrap_or(node)))
                {
                    fail!(self.checker, location, "the argument of 'symver' must be 'name@version' or 'name@@version'");
                }
                let all = into.versions.map_or(version.clone(), |earlier| format!("{},{version}", self.text(earlier)));
                into.versions = Some(self.checker.intern(&all));
            }
            Attribute::TlsModel => into.tls_model = Some(self.tls_model()?),
            Attribute::VectorSize => match self.integer_constant()? {
                size @ 1..=MAX_VECTOR_SIZE => into.vector_size = Some(size as u32),
                _ => fail!(self.checker, location, "the size of a vector must be from 1 to {MAX_VECTOR_SIZE} bytes"),
            },
            Attribute::Visibility => {
                let name = self.narrow_string()?;
                let Some(visibility) = visibility_named(&name) else {
                    fail!(self.checker, location, "unknown visibility '{name}'")
                };
                into.visibility = Some(visibility);
            }
            Attribute::WeakReference => {
                into.set(Flags::WEAK_REFERENCE);
                into.alias = Some(self.string_as_name()?);
            }
            Attribute::Placement(_)
            | Attribute::Flag(_)
            | Attribute::Convention(_)
            | Attribute::Generation(_)
            | Attribute::Hint(..)
            | Attribute::Unchecked(_)
            | Attribute::Unsupported => {}
        }
        Ok(())
    }

    fn cleanup_function(&mut self) -> Parsed<GlobalId> {
        let (location, name) = (self.token.location, self.identifier()?);
        match self.checker.scopes.find(Space::Ordinary, name) {
            Some(Meaning::Global(function)) if self.types().is_function(self.checker.unit.globals[function].ty) => {
                Ok(function)
            }
            _ => fail!(self.checker, location, "the cleanup '{}' is not a function", self.text(name)),
        }
    }

    /// What `copy` takes over from the declaration and the type that its argument names or points to.
    fn copied_attributes(&mut self) -> Parsed<Attributes> {
        let mut original = self.unevaluated(Self::assignment_expression)?;
        while let ExprKind::AddressOf(inner) | ExprKind::Dereference(inner) = self.checker.unit.kind(original) {
            original = inner;
        }
        let (types, ty) = (self.types(), self.checker.unit.type_of(original));
        let mut copied = Attributes::default();
        if let Some(record) = types.record(types.pointee(ty).unwrap_or(ty)).filter(|_| {
            !matches!(self.checker.unit.kind(original), ExprKind::Global(_) | ExprKind::Local(_))
                || types.record(ty).is_some()
        }) {
            copied.alignment = record.packing.alignment;
            for (is_set, flag) in [(record.packing.packed, Flags::PACKED), (record.may_alias, Flags::MAY_ALIAS)] {
                copied.set(if is_set { flag } else { Flags::NONE });
            }
        }
        match self.checker.unit.kind(original) {
            ExprKind::Global(global) => copied.merge(&self.checker.unit.globals[global].attributes.inherited()),
            ExprKind::Local(local) => {
                copied.alignment = copied.alignment.max(self.checker.unit.locals[local].alignment)
            }
            ExprKind::Member(base, index) if self.checker.unit.field(base, index).is_aligned => {
                copied.alignment = Some(self.checker.unit.field(base, index).alignment)
            }
            _ => {}
        }
        Ok(copied)
    }

    fn tls_model(&mut self) -> Parsed<TlsModel> {
        let location = self.token.location;
        Ok(match self.narrow_string()?.as_str() {
            "global-dynamic" => TlsModel::GlobalDynamic,
            "local-dynamic" => TlsModel::LocalDynamic,
            "initial-exec" => TlsModel::InitialExec,
            "local-exec" => TlsModel::LocalExec,
            other => fail!(self.checker, location, "unknown model of thread-local storage '{other}'"),
        })
    }

    /// The leading string arguments, joined by commas.
    pub(super) fn string_list(&mut self) -> Parsed<String> {
        let mut strings = Vec::new();
        while self.token.kind == TokenKind::String {
            strings.push(self.narrow_string()?);
            self.eat(Punct::Comma);
        }
        Ok(strings.join(","))
    }

    /// The arguments of `alloc_size`. A call carries them as marks, if each has one.
    fn size_arguments(&mut self, into: &mut Attributes) -> Parsed<()> {
        into.size_factors = self.parameter_places()?;
        let marks = into.size_factors.into_iter().flatten();
        let marks = marks.map(|place| Code::SIZE_ARGUMENTS.get(usize::from(place.get()) - 1).copied());
        let all = marks.reduce(|first, second| (first != second).then_some(first? | second?));
        into.code |= all.flatten().unwrap_or(Code::NONE);
        Ok(())
    }

    /// One or two places of parameters, counted from one. Neither counts if one is out of range.
    fn parameter_places(&mut self) -> Parsed<[Option<NonZeroU8>; 2]> {
        let place = |number: i128| u8::try_from(number).ok().and_then(NonZeroU8::new);
        let first = place(self.integer_constant()?);
        let second = if self.eat(Punct::Comma) { Some(place(self.integer_constant()?)) } else { None };
        Ok(if first.is_none() || second == Some(None) { [None; 2] } else { [first, second.flatten()] })
    }

    /// `access(mode, pointer, count)`. Only the count matters, which `_FORTIFY_SOURCE` uses.
    fn access_arguments(&mut self, into: &mut Attributes) -> Parsed<()> {
        let (location, mode) = (self.token.location, self.word()?);
        if !matches!(bare(self.text(mode)), "read_only" | "read_write" | "write_only" | "none") {
            fail!(self.checker, location, "the mode of 'access' is 'read_only', 'read_write', 'write_only' or 'none'");
        }
        self.expect(Punct::Comma)?;
        let places = self.parameter_places()?;
        if let Some(count) = places[0].and_then(|pointer| into.element_counts.get_mut(usize::from(pointer.get()) - 1)) {
            *count = places[1];
        }
        Ok(())
    }

    fn priority(&mut self) -> Parsed<u16> {
        let location = self.token.location;
        u16::try_from(self.integer_constant()?)
            .map_err(|_| self.checker.error(location, "a priority must be from 0 to 65535"))
    }

    fn format_arguments(&mut self) -> Parsed<Option<Format>> {
        let kind = self.word()?;
        let mut numbers = [None; 2];
        for number in &mut numbers {
            self.expect(Punct::Comma)?;
            *number = u8::try_from(self.integer_constant()?).ok().and_then(|position| position.checked_sub(1));
        }
        let kind = bare(self.text(kind)).trim_start_matches("gnu_");
        let string = numbers[0].filter(|_| matches!(kind, "printf" | "scanf"));
        Ok(string.map(|string| Format { scans: kind == "scanf", string, first_value: numbers[1] }))
    }

    /// A constant that gives an alignment. Zero asks for none.
    pub(super) fn alignment(&mut self) -> Parsed<Option<u32>> {
        let location = self.token.location;
        match self.integer_constant()? {
            0 => Ok(None),
            bytes @ 1..=MAX_ALIGNMENT if bytes.count_ones() == 1 => Ok(Some(bytes as u32)),
            bytes => {
                fail!(self.checker, location, "the alignment {bytes} is not a power of two of at most {MAX_ALIGNMENT}")
            }
        }
    }
}
