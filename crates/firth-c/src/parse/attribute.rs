//! Attributes, in GNU's syntax and in C23's.

use firth::ir::Attributes as Code;

use super::pragma::visibility_named;
use super::scope::Space;
use super::{Meaning, Parsed, Parser, fail, warning};
use crate::keyword::Keyword;
use crate::name::Name;
use crate::source::Location;
use crate::token::{Punct, TokenKind};
use crate::tree::{Attributes, Flags, Format, TlsModel};
use crate::types::{FloatKind, IntegerKind, Type, TypeKind};

/// What `aligned` asks for when it has no argument.
const BIGGEST_ALIGNMENT: u32 = 16;
const MAX_ALIGNMENT: i128 = 1 << 28;
const MAX_VECTOR_SIZE: i128 = 1 << 12;

#[derive(Clone, Copy)]
enum Attribute {
    Flag(Flags),
    /// It concerns only the code that is generated.
    Generation(Code),
    AllocationSize,
    /// `error` and `warning`.
    Complaint(Flags),
    Alias,
    Aligned,
    Cleanup,
    Constructor,
    Copy,
    Destructor,
    Format,
    Ifunc,
    Mode,
    Optimize,
    Section,
    Target,
    TlsModel,
    VectorSize,
    Visibility,
    WeakReference,
    /// It promises or asks for something that a compiler need not act on.
    Hint,
    /// Ignoring it would change the program's meaning.
    Unsupported,
}

/// A name without the underscores that may surround it.
fn bare(name: &str) -> &str {
    name.strip_prefix("__").and_then(|rest| rest.strip_suffix("__")).unwrap_or(name)
}

fn attribute_named(name: &str) -> Option<Attribute> {
    use Attribute::*;
    Some(match bare(name) {
        "alias" => Alias,
        "aligned" => Aligned,
        "alloc_size" => AllocationSize,
        "always_inline" => Flag(Flags::ALWAYS_INLINE),
        "cleanup" => Cleanup,
        "cold" => Flag(Flags::COLD),
        "common" => Flag(Flags::COMMON),
        "const" => Flag(Flags::CONST),
        "constructor" => Constructor,
        "copy" => Copy,
        "deprecated" => Flag(Flags::DEPRECATED),
        "destructor" => Destructor,
        "error" => Complaint(Flags::FORBIDDEN),
        "flatten" => Generation(Code::FLATTEN),
        "format" => Format,
        "gnu_inline" => Flag(Flags::GNU_INLINE),
        "hot" => Flag(Flags::HOT),
        "ifunc" => Ifunc,
        "malloc" => Flag(Flags::MALLOC),
        "may_alias" => Flag(Flags::MAY_ALIAS),
        "mode" => Mode,
        "musttail" => Flag(Flags::MUST_TAIL),
        "no_profile_instrument_function" => Flag(Flags::NO_PROFILE),
        "no_stack_protector" => Generation(Code::NO_CANARY),
        "nocommon" => Flag(Flags::NO_COMMON),
        "noinline" => Flag(Flags::NO_INLINE),
        "noipa" => Flag(Flags::NO_INLINE.with(Flags::OPAQUE)),
        "noreturn" | "_Noreturn" => Flag(Flags::NO_RETURN),
        "optimize" => Optimize,
        "packed" => Flag(Flags::PACKED),
        "pure" => Flag(Flags::PURE),
        "returns_twice" => Flag(Flags::RETURNS_TWICE),
        "section" => Section,
        "stack_protect" => Generation(Code::CANARY),
        "target" => Target,
        "tls_model" => TlsModel,
        "transparent_union" => Flag(Flags::TRANSPARENT_UNION),
        "unused" | "maybe_unused" => Flag(Flags::UNUSED),
        "used" => Flag(Flags::USED),
        "vector_size" => VectorSize,
        "visibility" => Visibility,
        "warn_unused_result" | "nodiscard" => Flag(Flags::WARN_UNUSED_RESULT),
        "warning" => Complaint(Flags::NONE),
        "weak" => Flag(Flags::WEAK),
        "weakref" => WeakReference,
        "access"
        | "alloc_align"
        | "artificial"
        | "assume_aligned"
        | "cdecl"
        | "designated_init"
        | "externally_visible"
        | "fallthrough"
        | "fastcall"
        | "format_arg"
        | "gcc_struct"
        | "leaf"
        | "no_icf"
        | "no_instrument_function"
        | "no_reorder"
        | "no_sanitize"
        | "no_sanitize_address"
        | "no_sanitize_coverage"
        | "no_sanitize_thread"
        | "no_sanitize_undefined"
        | "no_address_safety_analysis"
        | "no_split_stack"
        | "no_stack_limit"
        | "noclone"
        | "nonnull"
        | "nonstring"
        | "noplt"
        | "nothrow"
        | "regparm"
        | "reproducible"
        | "returns_nonnull"
        | "sentinel"
        | "simd"
        | "stdcall"
        | "sysv_abi"
        | "target_clones"
        | "unavailable"
        | "uninitialized"
        | "unsequenced"
        | "warn_if_not_aligned" => Hint,
        "force_align_arg_pointer"
        | "interrupt"
        | "ms_abi"
        | "ms_struct"
        | "naked"
        | "no_caller_saved_registers"
        | "scalar_storage_order"
        | "symver"
        | "zero_call_used_regs" => Unsupported,
        _ => return None,
    })
}

pub(crate) fn has_attribute(name: &str) -> bool {
    attribute_named(name).is_some_and(|attribute| !matches!(attribute, Attribute::Unsupported))
}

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

    fn attribute_list(&mut self, into: &mut Attributes) -> Parsed<()> {
        let gnu = self.eat_keyword(Keyword::Attribute);
        let (open, close) =
            if gnu { (Punct::LeftParen, Punct::RightParen) } else { (Punct::LeftBracket, Punct::RightBracket) };
        self.expect(open)?;
        self.expect(open)?;
        loop {
            if !self.token.is(Punct::Comma) && !self.token.is(close) {
                self.nested(|parser| parser.attribute(into))?;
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

    fn attribute(&mut self, into: &mut Attributes) -> Parsed<()> {
        let location = self.token.location;
        let (mut name, mut known_vendor) = (self.word()?, true);
        if self.eat(Punct::Colon) {
            self.expect(Punct::Colon)?;
            known_vendor = matches!(bare(self.text(name)), "gnu" | "clang");
            name = self.word()?;
        }
        let attribute = attribute_named(self.text(name)).filter(|_| known_vendor);
        let parenthesized = self.eat(Punct::LeftParen);
        let has_arguments = parenthesized && !self.token.is(Punct::RightParen);
        match attribute {
            None => warning!(self, Attributes, location, "ignoring the unknown attribute '{}'", self.text(name)),
            Some(Attribute::Unsupported) => {
                self.error(location, format!("the attribute '{}' is not supported", self.text(name)));
            }
            Some(Attribute::Hint) => {}
            // With arguments, `malloc` only names the function that frees the result.
            Some(Attribute::Flag(Flags::MALLOC)) if has_arguments => {}
            Some(Attribute::Flag(flags)) => into.set(flags),
            Some(Attribute::Generation(code)) => into.code |= code,
            Some(attribute) if has_arguments => self.attribute_arguments(attribute, into)?,
            Some(Attribute::Aligned) => into.alignment = into.alignment.max(Some(BIGGEST_ALIGNMENT)),
            Some(Attribute::Constructor) => into.constructor = Some(u16::MAX),
            Some(Attribute::Destructor) => into.destructor = Some(u16::MAX),
            Some(Attribute::WeakReference) => into.set(Flags::WEAK_REFERENCE),
            Some(_) => fail!(self, location, "the attribute '{}' needs an argument", self.text(name)),
        }
        if parenthesized { self.skip_to_closing_parenthesis() } else { Ok(()) }
    }

    fn attribute_arguments(&mut self, attribute: Attribute, into: &mut Attributes) -> Parsed<()> {
        let location = self.token.location;
        match attribute {
            Attribute::Alias => into.alias = Some(self.string_as_name()?),
            Attribute::Aligned => into.alignment = into.alignment.max(self.alignment()?),
            Attribute::AllocationSize => into.code |= self.size_arguments()?,
            Attribute::Cleanup => {
                let name = self.identifier()?;
                let Some(Meaning::Global(function)) = self.scopes.find(Space::Ordinary, name) else {
                    fail!(self, location, "the cleanup '{}' is not a function", self.text(name));
                };
                into.cleanup = Some(function);
            }
            Attribute::Complaint(flags) => {
                into.set(flags);
                into.complaint = Some(self.string_as_name()?);
            }
            Attribute::Constructor => into.constructor = Some(self.priority()?),
            Attribute::Destructor => into.destructor = Some(self.priority()?),
            Attribute::Copy => {
                let original = self.assignment_expression()?;
                if let Some(global) = self.unit.direct_callee(original) {
                    let uninherited = Flags::WEAK.with(Flags::WEAK_REFERENCE).with(Flags::DEPRECATED);
                    let inlining = Flags::ALWAYS_INLINE.with(Flags::GNU_INLINE).with(Flags::NO_INLINE);
                    into.set(self.unit.globals[global].attributes.flags.without(uninherited).without(inlining));
                }
            }
            Attribute::Format => into.format = self.format_arguments()?,
            Attribute::Ifunc => into.resolver = Some(self.string_as_name()?),
            Attribute::Mode => into.mode = Some(self.word()?),
            Attribute::Optimize => {
                let options = self.string_list()?;
                self.optimize_options(&options, into, location);
            }
            Attribute::Section => into.section = Some(self.string_as_name()?),
            Attribute::Target => {
                let settings = self.string_list()?;
                into.target = self.add_target(into.target, &settings, location);
            }
            Attribute::TlsModel => {
                into.tls_model = Some(match self.narrow_string()?.as_str() {
                    "global-dynamic" => TlsModel::GlobalDynamic,
                    "local-dynamic" => TlsModel::LocalDynamic,
                    "initial-exec" => TlsModel::InitialExec,
                    "local-exec" => TlsModel::LocalExec,
                    other => fail!(self, location, "unknown model of thread-local storage '{other}'"),
                });
            }
            Attribute::VectorSize => match self.integer_constant()? {
                size @ 1..=MAX_VECTOR_SIZE => into.vector_size = Some(size as u32),
                _ => fail!(self, location, "the size of a vector must be from 1 to {MAX_VECTOR_SIZE} bytes"),
            },
            Attribute::Visibility => {
                let name = self.narrow_string()?;
                let Some(visibility) = visibility_named(&name) else {
                    fail!(self, location, "unknown visibility '{name}'")
                };
                into.visibility = Some(visibility);
            }
            Attribute::WeakReference => {
                into.set(Flags::WEAK_REFERENCE);
                into.alias = Some(self.string_as_name()?);
            }
            Attribute::Flag(_) | Attribute::Generation(_) | Attribute::Hint | Attribute::Unsupported => {}
        }
        Ok(())
    }

    /// The leading string arguments, joined by commas.
    fn string_list(&mut self) -> Parsed<String> {
        let mut strings = Vec::new();
        while self.token.kind == TokenKind::String {
            strings.push(self.narrow_string()?);
            self.eat(Punct::Comma);
        }
        Ok(strings.join(","))
    }

    /// The marks for the arguments that `alloc_size` names, or none unless each has one.
    fn size_arguments(&mut self) -> Parsed<Code> {
        let mark = |position: i128| Code::SIZE_ARGUMENTS.get(usize::try_from(position).ok()?.checked_sub(1)?).copied();
        let first = mark(self.integer_constant()?);
        let second = if self.eat(Punct::Comma) { mark(self.integer_constant()?) } else { Some(Code::NONE) };
        Ok(first
            .zip(second)
            .filter(|(first, second)| first != second)
            .map_or(Code::NONE, |(first, second)| first | second))
    }

    fn priority(&mut self) -> Parsed<u16> {
        let location = self.token.location;
        u16::try_from(self.integer_constant()?).map_err(|_| self.error(location, "a priority must be from 0 to 65535"))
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
            bytes => fail!(self, location, "the alignment {bytes} is not a power of two of at most {MAX_ALIGNMENT}"),
        }
    }

    /// Applies, and takes out of `attributes`, those that make another type of `ty`: `mode` and `vector_size`.
    #[inline]
    pub(super) fn reshape(&mut self, mut ty: Type, attributes: &mut Attributes, location: Location) -> Parsed<Type> {
        if let Some(mode) = attributes.mode.take() {
            ty = self.with_mode(ty, mode, location)?.with(ty.qualifiers());
        }
        if let Some(size) = attributes.vector_size.take() {
            ty = self.with_vector_size(ty, size, location)?;
        }
        Ok(ty)
    }

    pub(super) fn with_mode(&mut self, ty: Type, mode: Name, location: Location) -> Parsed<Type> {
        let name = bare(self.text(mode)).to_owned();
        let vector = name.strip_prefix('V').and_then(|rest| rest.split_at_checked(rest.len().checked_sub(2)?));
        let signed = self.types().is_signed(self.types().component(ty));
        let integer = |size| IntegerKind::of_size(size, signed).map(IntegerKind::ty);
        let scalar_mode = vector.map_or(name.as_str(), |(_, lane)| lane);
        let scalar = match scalar_mode {
            "DI" | "word" | "pointer" if self.types().is_pointer(ty) => return Ok(ty),
            "QI" | "byte" => integer(1),
            "HI" => integer(2),
            "SI" => integer(4),
            "DI" | "word" | "pointer" | "unwind_word" => integer(8),
            "TI" => integer(16),
            "SF" | "SC" => Some(Type::FLOAT),
            "DF" | "DC" => Some(Type::DOUBLE),
            "XF" | "XC" => Some(FloatKind::LongDouble.ty()),
            "TF" | "TC" => Some(FloatKind::Float128.ty()),
            _ => None,
        };
        let Some(scalar) = scalar.filter(|_| self.types().is_arithmetic(ty)) else {
            fail!(self, location, "the mode '{name}' is not supported for {}", self.describe(ty));
        };
        match vector.map(|(lanes, _)| lanes.parse::<u8>()) {
            Some(lanes) => {
                let size = u32::from(lanes.unwrap_or(0)) * self.types().size_of(scalar) as u32;
                self.with_vector_size(scalar, size, location)
            }
            None if scalar_mode.ends_with('C') => Ok(self.unit.types.complex_of(scalar)),
            None => Ok(scalar),
        }
    }

    /// Makes a vector of the type at the bottom of `ty`'s derivations.
    fn with_vector_size(&mut self, ty: Type, size: u32, location: Location) -> Parsed<Type> {
        let kind = match self.types().kind(ty) {
            TypeKind::Pointer(pointee) => TypeKind::Pointer(self.with_vector_size(pointee, size, location)?),
            TypeKind::Array(element, length) => {
                TypeKind::Array(self.with_vector_size(element, size, location)?, length)
            }
            TypeKind::Function(id) => {
                let mut signature = self.types().signatures[id].clone();
                signature.result = self.with_vector_size(signature.result, size, location)?;
                return Ok(self.unit.types.function(signature));
            }
            _ => {
                let lane_size = self.types().size_of(ty).max(1) as u32;
                let valid_lane = self.types().is_real(ty) && !self.types().is_bool(ty);
                if !valid_lane || !size.is_multiple_of(lane_size) || !(size / lane_size).is_power_of_two() {
                    fail!(self, location, "cannot make a vector of {size} bytes from {}", self.describe(ty));
                }
                let lane = self.types().integer(ty).map_or(ty.unqualified(), IntegerKind::ty);
                TypeKind::Vector(lane, size / lane_size)
            }
        };
        Ok(self.unit.types.intern(kind).with(ty.qualifiers()))
    }

    /// Applies the attributes that make a variant of a type, as those of a typedef or a type name do.
    pub(super) fn with_type_attributes(&mut self, ty: Type, attributes: &Attributes) -> Type {
        if attributes.alignment.is_none() && !attributes.has(Flags::MAY_ALIAS.with(Flags::TRANSPARENT_UNION)) {
            return ty;
        }
        self.unit.types.vary(ty, |variant| {
            variant.alignment = attributes.alignment.or(variant.alignment);
            variant.may_alias |= attributes.has(Flags::MAY_ALIAS);
            variant.transparent_union |= attributes.has(Flags::TRANSPARENT_UNION);
        })
    }
}
