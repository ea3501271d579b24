//! Declaration specifiers and type names.

use super::Parser;
use super::declarator::Naming;
use crate::check::{Declarator, Meaning, Parsed, Role, Space, Specifiers, Storage, Typing, fail, warning};
use crate::keyword::Keyword;
use crate::options::Standard;
use crate::source::Location;
use crate::token::{Punct, Token, TokenKind};
use crate::tree::{Attributes, Flags};
use crate::types::{FloatKind, IntegerKind, Qualifiers, RecordKind, Type, TypeKind};

/// The type specifiers seen so far.
#[derive(Default)]
struct TypeWords {
    /// From any specifier that is not one of those below.
    base: Option<Type>,
    /// Whether `base` is a keyword that `signed`, `long` and the like may join.
    base_is_keyword: bool,
    signed: Option<bool>,
    short: bool,
    longs: u8,
    complex: bool,
    /// The argument of `_BitInt`, for which `base` is `int`.
    width: Option<i128>,
}

impl TypeWords {
    fn has_modifier(&self) -> bool {
        self.signed.is_some() || self.short || self.longs > 0
    }

    fn is_empty(&self) -> bool {
        self.base.is_none() && !self.has_modifier() && !self.complex
    }

    /// The type, or its part if it is complex.
    fn real_type(&self, char: Type) -> Option<Type> {
        let may_be_modified =
            self.base.is_none_or(|base| self.base_is_keyword && !matches!(base, Type::BOOL | Type::VOID));
        if !may_be_modified && (self.complex || self.has_modifier()) {
            return None;
        }
        if !self.has_modifier() {
            return Some(self.base.unwrap_or(if self.complex { Type::DOUBLE } else { Type::INT }));
        }
        let kind = match (self.base.unwrap_or(Type::INT), self.short, self.longs) {
            (Type::DOUBLE, false, 1) if self.signed.is_none() => return Some(FloatKind::LongDouble.ty()),
            (Type::INT, true, 0) => IntegerKind::Short,
            (Type::INT, false, 0) => IntegerKind::Int,
            (Type::INT, false, 1) => IntegerKind::Long,
            (Type::INT, false, 2) => IntegerKind::LongLong,
            (base, false, 0) if base == char => IntegerKind::SignedChar,
            (base, false, 0) if base == IntegerKind::Int128.ty() => IntegerKind::Int128,
            _ => return None,
        };
        Some(if self.signed == Some(false) { kind.to_unsigned() } else { kind }.ty())
    }
}

pub(super) fn qualifier_of(keyword: Keyword) -> Option<Qualifiers> {
    Some(match keyword {
        Keyword::Const => Qualifiers::CONST,
        Keyword::Volatile => Qualifiers::VOLATILE,
        Keyword::Restrict => Qualifiers::RESTRICT,
        Keyword::Atomic => Qualifiers::ATOMIC,
        Keyword::SegmentFs => Qualifiers::FS,
        Keyword::SegmentGs => Qualifiers::GS,
        _ => return None,
    })
}

fn storage_of(keyword: Keyword) -> Option<Storage> {
    Some(match keyword {
        Keyword::Typedef => Storage::Typedef,
        Keyword::Extern => Storage::Extern,
        Keyword::Static => Storage::Static,
        Keyword::Auto => Storage::Auto,
        Keyword::Register => Storage::Register,
        _ => return None,
    })
}

impl Parser<'_, '_> {
    /// Whether a token can begin declaration specifiers.
    #[inline]
    pub(super) fn starts_specifiers(&self, token: Token) -> bool {
        use Keyword::*;
        match token.kind {
            TokenKind::Identifier => self.checker.scopes.typedef(token.name).is_some(),
            TokenKind::Keyword(If | Else | Switch | Case | Default | While | Do | For) => false,
            TokenKind::Keyword(Break | Continue | Goto | Return | Asm | Label | StaticAssert | Extension) => false,
            TokenKind::Keyword(Sizeof | Alignof | GnuAlignof | Generic | Real | Imag) => false,
            TokenKind::Keyword(True | False | Nullptr | FunctionName) => false,
            TokenKind::Keyword(_) => true,
            _ => false,
        }
    }

    /// Whether the current token is an undeclared name that stands where only a type would make sense.
    pub(super) fn at_unknown_type(&mut self) -> bool {
        self.token.kind == TokenKind::Identifier
            && self.checker.scopes.find(Space::Ordinary, self.token.name).is_none()
            && matches!(self.peek().kind, TokenKind::Identifier | TokenKind::Punct(Punct::Star))
    }

    /// Reads specifiers, which follow the attributes given.
    pub(super) fn specifiers(&mut self, attributes: Attributes) -> Parsed<Specifiers> {
        let location = self.token.location;
        let mut specifiers = Specifiers {
            ty: Type::INT,
            typing: Typing::Stated,
            storage: None,
            thread_local: false,
            inline: false,
            no_return: false,
            constexpr: false,
            alignas: None,
            attributes,
            location,
        };
        let (mut words, mut qualifiers) = (TypeWords::default(), Qualifiers::NONE);
        let mut of_type = None;
        self.attributes(&mut specifiers.attributes)?;
        loop {
            self.gnu_attributes(&mut specifiers.attributes)?;
            if self.token.is(Punct::LeftBracket) && self.at_attribute() {
                of_type = Some(self.type_attributes()?);
                break;
            }
            match self.token.kind {
                TokenKind::Keyword(keyword) if self.starts_specifiers(self.token) => {
                    self.keyword_specifier(keyword, &mut specifiers, &mut words, &mut qualifiers)?;
                }
                TokenKind::Keyword(Keyword::Extension) => _ = self.advance(),
                TokenKind::Identifier if words.is_empty() && specifiers.typing == Typing::Stated => {
                    words.base = self.named_type();
                    if words.base.is_none() {
                        break;
                    }
                }
                _ => break,
            }
        }
        self.finish_specifiers(&mut specifiers, &words, qualifiers)?;
        if let Some(mut attributes) = of_type {
            let ty = self.checker.reshape(specifiers.ty, &mut attributes, location)?;
            specifiers.ty = self.checker.with_type_attributes(ty, &attributes);
        }
        Ok(specifiers)
    }

    /// Reads the name of a type, if one comes next.
    fn named_type(&mut self) -> Option<Type> {
        let Token { name, location, .. } = self.token;
        let ty = self.checker.scopes.typedef(name).or_else(|| self.at_unknown_type().then(|| self.unknown_type()))?;
        self.checker.check_availability(name, Meaning::Typedef(ty), location);
        self.checker.capture_lengths(ty);
        self.advance();
        Some(ty)
    }

    /// Gives specifiers the type that their words amount to.
    fn finish_specifiers(
        &mut self,
        specifiers: &mut Specifiers,
        words: &TypeWords,
        qualifiers: Qualifiers,
    ) -> Parsed<()> {
        let location = specifiers.location;
        if words.is_empty() && specifiers.typing == Typing::Stated {
            let infers = self.is_c23() && specifiers.storage == Some(Storage::Auto);
            specifiers.typing = if infers { Typing::Inferred } else { Typing::Implicit };
        }
        let real =
            words.real_type(self.types().char).filter(|_| specifiers.typing != Typing::Inferred || words.is_empty());
        let real = real.filter(|_| words.width.is_none() || !words.short && words.longs == 0 && !words.complex);
        let Some(mut real) = real else { fail!(self.checker, location, "these type specifiers do not go together") };
        if let Some(width) = words.width {
            real = self.checker.bit_int_type(width, words.signed != Some(false), location)?;
        }
        if words.complex && (words.base.is_none() || !self.types().is_float(real)) {
            self.checker.extension(location, "'_Complex' without a floating type");
        }
        let ty = if words.complex { self.checker.unit.types.complex_of(real) } else { real };
        let ty = self.checker.reshape(ty, &mut specifiers.attributes, location)?;
        specifiers.ty = match specifiers.typing {
            Typing::Inferred => ty.with(qualifiers),
            _ => self.checker.qualify(ty, qualifiers, location),
        };
        Ok(())
    }

    /// Reports the current name, which from now on stands for an erroneous type.
    #[cold]
    fn unknown_type(&mut self) -> Type {
        let Token { name, location, .. } = self.token;
        if self.checker.excuse(name) {
            self.checker.error(location, format!("unknown type name '{}'", self.text(name)));
            self.checker.suggest_type(location, name);
        }
        let ty = self.checker.unit.types.erroneous();
        self.checker.scopes.bind(name, Meaning::Typedef(ty));
        ty
    }

    /// Notes, for `-pedantic`, a specifier that C89 does not have.
    fn warn_of_newer_keyword(
        &mut self,
        keyword: Keyword,
        name: crate::name::Name,
        words: &TypeWords,
        location: Location,
    ) {
        match keyword {
            Keyword::Long if words.longs == 1 && self.options().standard < Standard::C99 => {
                warning!(self.checker, LongLong, location, "ISO C does not have 'long long' before C99");
            }
            Keyword::Bool => self.checker.feature(location, Standard::C99, "'_Bool'"),
            Keyword::Complex => self.checker.feature(location, Standard::C99, "complex types"),
            Keyword::Alignas => self.checker.feature(location, Standard::C11, "'_Alignas'"),
            Keyword::Atomic => self.checker.feature(location, Standard::C11, "'_Atomic'"),
            Keyword::Noreturn => self.checker.feature(location, Standard::C11, "'_Noreturn'"),
            Keyword::ThreadLocal if self.text(name) == "_Thread_local" => {
                self.checker.feature(location, Standard::C11, "'_Thread_local'")
            }
            Keyword::Float16
            | Keyword::Float32
            | Keyword::Float32x
            | Keyword::Float64
            | Keyword::Float64x
            | Keyword::Float128 => self.checker.feature(location, Standard::C23, "the '_FloatN' types"),
            Keyword::Int128 => self.checker.extension(location, "'__int128'"),
            _ => {}
        }
    }

    fn keyword_specifier(
        &mut self,
        keyword: Keyword,
        specifiers: &mut Specifiers,
        words: &mut TypeWords,
        qualifiers: &mut Qualifiers,
    ) -> Parsed<()> {
        let Token { name, location, .. } = self.advance();
        self.warn_of_newer_keyword(keyword, name, words, location);
        if keyword == Keyword::BitInt {
            words.width = Some(self.parenthesized(Self::integer_constant)?);
        }
        if let Some(ty) = self.keyword_type(keyword) {
            words.base_is_keyword = true;
            return self.set_base(words, ty, location);
        }
        if let Some(ty) = self.composite_specifier(keyword)? {
            return self.set_base(words, ty, location);
        }
        match keyword {
            Keyword::Signed | Keyword::Unsigned if words.signed.is_none() => {
                words.signed = Some(keyword == Keyword::Signed)
            }
            Keyword::Short if !words.short => words.short = true,
            Keyword::Long if words.longs < 2 => words.longs += 1,
            Keyword::Complex if !words.complex => words.complex = true,
            Keyword::AutoType => specifiers.typing = Typing::Inferred,
            Keyword::ThreadLocal if !specifiers.thread_local => specifiers.thread_local = true,
            Keyword::Inline => specifiers.inline = true,
            Keyword::Constexpr if !specifiers.constexpr => specifiers.constexpr = true,
            Keyword::Noreturn => {
                specifiers.no_return = true;
                specifiers.attributes.set(Flags::NO_RETURN);
            }
            Keyword::Alignas => {
                let alignment = self.parenthesized(Self::alignas_operand)?;
                specifiers.attributes.alignment = specifiers.attributes.alignment.max(alignment);
                specifiers.alignas = specifiers.alignas.max(Some(alignment.unwrap_or(0)));
            }
            Keyword::Unsupported => fail!(self.checker, location, "'{}' is not supported", self.text(name)),
            _ => match (qualifier_of(keyword), storage_of(keyword), specifiers.storage) {
                (Some(qualifier), ..) => {
                    if qualifiers.contains(qualifier) {
                        self.checker.feature(location, Standard::C99, "repeated qualifiers");
                    }
                    *qualifiers = qualifiers.with(qualifier);
                }
                (_, Some(storage), None) => specifiers.storage = Some(storage),
                // C23's `auto`, beside another storage class, only asks for inference.
                (_, Some(Storage::Auto), Some(other)) | (_, Some(other), Some(Storage::Auto))
                    if self.is_c23() && other != Storage::Auto =>
                {
                    (specifiers.storage, specifiers.typing) = (Some(other), Typing::Inferred);
                }
                _ => fail!(self.checker, location, "'{}' does not go with the specifiers before it", self.text(name)),
            },
        }
        Ok(())
    }

    fn set_base(&mut self, words: &mut TypeWords, ty: Type, location: Location) -> Parsed<()> {
        match words.base.replace(ty) {
            None => Ok(()),
            Some(first)
                if self.types().is_arithmetic(first) && !matches!(self.types().kind(first), TypeKind::Enum(_)) =>
            {
                fail!(self.checker, location, "a declaration cannot have two types")
            }
            // The second type begins a declaration of its own, which goes on as if it were alone.
            Some(first) => {
                self.checker.error(location, "a declaration cannot have two types");
                let note = format!("is a ';' missing after {}?", self.describe(first));
                self.checker.context().note(location, note);
                Ok(())
            }
        }
    }

    fn keyword_type(&self, keyword: Keyword) -> Option<Type> {
        Some(match keyword {
            Keyword::Void => Type::VOID,
            Keyword::Bool => Type::BOOL,
            Keyword::Char => self.types().char,
            Keyword::Int | Keyword::BitInt => Type::INT,
            Keyword::Int128 => IntegerKind::Int128.ty(),
            Keyword::Float => Type::FLOAT,
            Keyword::Double => Type::DOUBLE,
            Keyword::Float16 => Type::HALF,
            Keyword::Float32 => FloatKind::Float32.ty(),
            Keyword::Float32x => FloatKind::Float32x.ty(),
            Keyword::Float64 => FloatKind::Float64.ty(),
            Keyword::Float64x => FloatKind::Float64x.ty(),
            Keyword::Float128 => FloatKind::Float128.ty(),
            _ => return None,
        })
    }

    /// Reads the rest of a type specifier of more than one token, if `keyword` begins one.
    fn composite_specifier(&mut self, keyword: Keyword) -> Parsed<Option<Type>> {
        Ok(Some(match keyword {
            Keyword::Struct => self.nested(|parser| parser.record_specifier(RecordKind::Struct))?,
            Keyword::Union => self.nested(|parser| parser.record_specifier(RecordKind::Union))?,
            Keyword::Enum => self.nested(Self::enum_specifier)?,
            Keyword::Typeof => self.parenthesized(Self::typeof_operand)?,
            Keyword::TypeofUnqual => {
                let ty = self.parenthesized(Self::typeof_operand)?;
                self.checker.unit.types.deeply_unqualified(ty)
            }
            Keyword::Atomic if self.token.is(Punct::LeftParen) => {
                let ty = self.parenthesized(Self::type_name)?;
                if ty != ty.unqualified() {
                    fail!(
                        self.checker,
                        self.previous,
                        "'_Atomic(...)' cannot hold the qualified type {}",
                        self.describe(ty)
                    );
                }
                self.checker.qualify(ty, Qualifiers::ATOMIC, self.previous)
            }
            _ => return Ok(None),
        }))
    }

    fn typeof_operand(&mut self) -> Parsed<Type> {
        if self.starts_specifiers(self.token) {
            return self.type_name();
        }
        let operand = self.unevaluated(Self::expression)?;
        self.checker.refuse_bit_field(operand, "typeof")?;
        let ty = self.checker.unit.type_of(operand);
        if self.types().is_variably_modified(ty) && self.checker.unit.expressions[operand].has_effects {
            self.checker.pending_lengths.push(operand);
        }
        Ok(ty)
    }

    fn alignas_operand(&mut self) -> Parsed<Option<u32>> {
        if !self.starts_specifiers(self.token) {
            return self.alignment();
        }
        let ty = self.type_name()?;
        if !self.types().is_void(ty) && !self.types().is_function(ty) && !self.types().is_complete(ty) {
            fail!(self.checker, self.previous, "the incomplete type {} has no alignment", self.describe(ty));
        }
        Ok(Some(self.types().alignment_of(ty)))
    }

    pub(super) fn type_name(&mut self) -> Parsed<Type> {
        let (specifiers, declarator) = self.unchecked_type_name()?;
        self.checker.check_role(Role::TypeName, &specifiers, &declarator);
        Ok(declarator.ty)
    }

    /// A type name that may yet prove to be that of a compound literal, which allows more specifiers.
    pub(super) fn unchecked_type_name(&mut self) -> Parsed<(Specifiers, Declarator)> {
        if !self.starts_specifiers(self.token) && !self.at_unknown_type() {
            return Err(self.expected("a type"));
        }
        self.nested(|parser| {
            let specifiers = parser.specifiers(Attributes::default())?;
            let mut declarator = parser.declarator(&specifiers, Naming::Abstract)?;
            parser.checker.check_implicit_int(&specifiers, specifiers.location)?;
            parser.checker.check_alignas(&specifiers, declarator.ty, specifiers.location);
            declarator.ty = parser.checker.with_type_attributes(declarator.ty, &declarator.attributes);
            Ok((specifiers, declarator))
        })
    }
}
