//! C's types, interned in one table.
//!
//! A [`Type`] is an index into the table with the qualifiers in its low bits. A typedef makes an entry of its own that
//! repeats the [`TypeKind`] of what it names, so no query has to look through typedefs, while messages can still print
//! their names and attributes such as `aligned` have a place. Equal handles are thus the same type, but the same type
//! may have several handles: compare with [`Types::compatible`].

mod arithmetic;
mod compatibility;
mod display;
mod layout;
mod members;
mod promotion;
mod queries;

use firth_table::{Table, handle};
use rustc_hash::FxHashMap;

pub(crate) use arithmetic::{FloatFormat, FloatKind, IntegerKind};
pub(crate) use layout::{BitField, Field, FieldDeclaration, Packing, Record, RecordKind, VariableLayout};

use crate::name::Name;
use crate::tree::LocalId;

handle! {
    /// A structure or union.
    pub(crate) RecordId, "record"
}
handle!(pub(crate) EnumId, "enum");
handle!(pub(crate) SignatureId, "signature");

/// No object is larger than this, so that sizes in bits and differences of pointers fit in 64 bits.
pub(crate) const MAX_OBJECT_SIZE: u64 = 1 << 60;

/// The ABI looks inside no aggregate that is larger.
pub(crate) const MAX_CLASSIFIED_SIZE: u64 = 64;

/// `BITINT_MAXWIDTH`.
pub(crate) const MAX_BIT_INT_WIDTH: u32 = 128;

/// The widths for which bit-fields have types of their own. These follow the predefined types in the table.
const BIT_FIELD_WIDTHS: std::ops::Range<u32> = 33..128;

/// A set of type qualifiers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Qualifiers(u8);

impl Qualifiers {
    pub const NONE: Qualifiers = Qualifiers(0);
    pub const CONST: Qualifiers = Qualifiers(1);
    pub const VOLATILE: Qualifiers = Qualifiers(2);
    pub const RESTRICT: Qualifiers = Qualifiers(4);
    pub const ATOMIC: Qualifiers = Qualifiers(8);
    /// The address spaces `__seg_fs` and `__seg_gs`.
    pub const FS: Qualifiers = Qualifiers(16);
    pub const GS: Qualifiers = Qualifiers(32);
    pub const SEGMENTS: Qualifiers = Qualifiers(Self::FS.0 | Self::GS.0);

    pub fn with(self, other: Qualifiers) -> Qualifiers {
        Qualifiers(self.0 | other.0)
    }

    pub fn without(self, other: Qualifiers) -> Qualifiers {
        Qualifiers(self.0 & !other.0)
    }

    pub fn contains(self, other: Qualifiers) -> bool {
        self.0 & other.0 == other.0
    }
}

/// A qualified type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Type(u32);

impl Type {
    const QUALIFIER_BITS: u32 = 6;
    const FIRST_INTEGER: u32 = 2;
    const FIRST_FLOAT: u32 = Type::FIRST_INTEGER + IntegerKind::ALL.len() as u32;

    pub const VOID: Type = Type::predefined(0);
    pub const NULL_POINTER: Type = Type::predefined(1);
    pub const BOOL: Type = IntegerKind::Bool.ty();
    pub const INT: Type = IntegerKind::Int.ty();
    pub const UNSIGNED: Type = IntegerKind::UnsignedInt.ty();
    /// Also `ptrdiff_t`.
    pub const LONG: Type = IntegerKind::Long.ty();
    pub const SIZE: Type = IntegerKind::UnsignedLong.ty();
    pub const HALF: Type = FloatKind::Float16.ty();
    pub const FLOAT: Type = FloatKind::Float.ty();
    pub const DOUBLE: Type = FloatKind::Double.ty();
    pub const VOID_POINTER: Type = Type::predefined(Type::FIRST_FLOAT + FloatKind::ALL.len() as u32);

    const fn predefined(index: u32) -> Type {
        Type(index << Type::QUALIFIER_BITS)
    }

    /// The position in the table, which types that differ only in qualifiers share.
    pub fn index(self) -> usize {
        (self.0 >> Type::QUALIFIER_BITS) as usize
    }

    pub fn qualifiers(self) -> Qualifiers {
        Qualifiers((self.0 & ((1 << Type::QUALIFIER_BITS) - 1)) as u8)
    }

    pub fn unqualified(self) -> Type {
        Type::predefined(self.index() as u32)
    }

    /// The type as a parameter or a result has it in a function's type, where only `_Atomic` counts.
    pub fn in_signature(self) -> Type {
        if self.is_atomic() { self.unqualified().with(Qualifiers::ATOMIC) } else { self.unqualified() }
    }

    /// Adds qualifiers to a type that is known not to be an array; see [`Types::qualified`].
    pub fn with(self, qualifiers: Qualifiers) -> Type {
        Type(self.0 | u32::from(qualifiers.0))
    }

    pub fn is_const(self) -> bool {
        self.qualifiers().contains(Qualifiers::CONST)
    }

    pub fn is_volatile(self) -> bool {
        self.qualifiers().contains(Qualifiers::VOLATILE)
    }

    /// The segment register that an object's address is relative to.
    pub fn segment(self) -> Option<&'static str> {
        [(Qualifiers::FS, "fs"), (Qualifiers::GS, "gs")]
            .into_iter()
            .find(|entry| self.qualifiers().contains(entry.0))
            .map(|entry| entry.1)
    }

    pub fn is_atomic(self) -> bool {
        self.qualifiers().contains(Qualifiers::ATOMIC)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ArrayLength {
    Fixed(u64),
    Unknown,
    /// The length is kept in a hidden variable, which is set where the declarator stands.
    Variable(LocalId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum TypeKind {
    Void,
    NullPointer,
    Integer(IntegerKind),
    /// The smallest standard type that holds it, and its width.
    BitInt(IntegerKind, u8),
    Float(FloatKind),
    /// Of a floating type or, in GNU C, of an integer type.
    Complex(Type),
    Enum(EnumId),
    Pointer(Type),
    /// The handle of an array repeats the qualifiers of its element.
    Array(Type, ArrayLength),
    Vector(Type, u32),
    Function(SignatureId),
    Record(RecordId),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Signature {
    pub result: Type,
    /// Adjusted, and without qualifiers but `_Atomic`.
    pub parameters: Vec<Type>,
    pub variadic: bool,
    /// False for `int f()` before C23.
    pub prototyped: bool,
    /// Whether it has Microsoft's calling convention: `ms_abi`.
    pub microsoft: bool,
    /// What `preserve_none` and its kin ask for.
    pub convention: firth::ir::Convention,
}

pub(crate) struct Enumeration {
    pub tag: Option<Name>,
    /// `None` until the type is complete.
    pub underlying: Option<IntegerKind>,
    pub enumerators: Vec<(Name, i128)>,
}

/// What a typedef or an attribute adds to a type without making it a different one.
#[derive(Clone, Copy, Default)]
pub(crate) struct Variant {
    /// The typedef's name, and the type that it names.
    pub typedef: Option<(Name, Type)>,
    pub alignment: Option<u32>,
    pub may_alias: bool,
    pub transparent_union: bool,
    /// Whether it is the result of comparing vectors, which converts to any vector of its size.
    pub is_mask: bool,
    /// For a pointer to a function, whether calls through it never return.
    pub no_return: bool,
    /// The width of a `_BitInt`, or of the type of a bit-field that is wider than `int`, if it leaves bits unused.
    pub precision: Option<u8>,
}

struct Entry {
    kind: TypeKind,
    variant: Variant,
    /// How many derivations lie below this type. The parser bounds it, and so every recursion over types.
    depth: u32,
    variably_modified: bool,
    /// Whether it is, or is derived from, the stand-in for an unknown type name.
    erroneous: bool,
}

/// The depth of a type whose parts are all walked, as the parameters are when two functions are compared. The deep
/// parts add up, so that the limit on depth also bounds the walk of types that share their parts.
fn branching_depth(parts: impl Iterator<Item = u32> + Clone) -> u32 {
    const SHALLOW: u32 = 4;
    let excess = parts.clone().fold(0u32, |sum, depth| sum.saturating_add(depth.saturating_sub(SHALLOW)));
    parts.fold(excess, u32::max).saturating_add(1)
}

/// All the types of a translation unit.
pub(crate) struct Types {
    entries: Vec<Entry>,
    derived: FxHashMap<TypeKind, Type>,
    signature_ids: FxHashMap<Signature, SignatureId>,
    pub signatures: Table<SignatureId, Signature>,
    pub records: Table<RecordId, Record>,
    pub enums: Table<EnumId, Enumeration>,
    pub has_reversed_records: bool,
    pub char: Type,
    pub long_double: FloatFormat,
    pub target: &'static firth::Description,
    /// For each tag, the definitions that differ from all before them. Only C23 needs them.
    definitions: FxHashMap<Name, Vec<Type>>,
    /// The earlier definition that each later one is compatible with.
    originals: FxHashMap<TypeKind, TypeKind>,
}

impl Types {
    pub fn new(target: firth::Target, char_is_signed: bool) -> Types {
        let char = if char_is_signed { IntegerKind::PlainSignedChar } else { IntegerKind::PlainUnsignedChar };
        let mut types = Types {
            entries: Vec::new(),
            derived: FxHashMap::default(),
            signature_ids: FxHashMap::default(),
            signatures: Table::default(),
            records: Table::default(),
            enums: Table::default(),
            has_reversed_records: false,
            char: char.ty(),
            long_double: FloatFormat::of_long_double(target),
            target: target.description(),
            definitions: FxHashMap::default(),
            originals: FxHashMap::default(),
        };
        let predefined = [TypeKind::Void, TypeKind::NullPointer]
            .into_iter()
            .chain(IntegerKind::ALL.iter().copied().map(TypeKind::Integer))
            .chain(FloatKind::ALL.iter().copied().map(TypeKind::Float))
            .chain([TypeKind::Pointer(Type::VOID)]);
        for kind in predefined {
            types.intern(kind);
        }
        for signed in [false, true] {
            for width in BIT_FIELD_WIDTHS {
                let kind =
                    IntegerKind::of_size(if width <= 64 { 8 } else { 16 }, signed).expect("these sizes have types");
                types.vary(kind.ty(), |variant| variant.precision = (width != 64).then_some(width as u8));
            }
        }
        types
    }

    /// The type of a bit-field that is wider than `int`.
    pub fn with_precision(&self, width: u32, signed: bool) -> Type {
        let first = Type::VOID_POINTER.index() as u32 + 1 + u32::from(signed) * BIT_FIELD_WIDTHS.len() as u32;
        Type::predefined(first + width - BIT_FIELD_WIDTHS.start)
    }

    pub fn bit_int(&mut self, width: u32, signed: bool) -> Type {
        let size = width.div_ceil(8).next_power_of_two();
        let kind = IntegerKind::of_size(size.into(), signed).expect("the width has been checked");
        let ty = self.intern(TypeKind::BitInt(kind, width as u8));
        self.entries[ty.index()].variant.precision = (width != kind.bits()).then_some(width as u8);
        ty
    }

    pub fn is_bit_int(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::BitInt(..))
    }

    /// How many bits an integer type uses, with its sign.
    pub fn width(&self, ty: Type) -> u32 {
        self.precision(ty).unwrap_or_else(|| 8 * self.size_of(ty) as u32)
    }

    /// The width of an integer type, if it is less than that of the standard type that represents it.
    pub fn precision(&self, ty: Type) -> Option<u32> {
        self.entries[ty.index()].variant.precision.map(u32::from)
    }

    pub fn intern(&mut self, kind: TypeKind) -> Type {
        if let Some(&known) = self.derived.get(&kind) {
            return known;
        }
        let (depth, variably_modified) = match kind {
            TypeKind::Array(element, ArrayLength::Variable(_)) => (self.depth(element) + 1, true),
            TypeKind::Array(element, _) => (self.depth(element) + 1, self.is_variably_modified(element)),
            TypeKind::Pointer(pointee) => (self.entries[pointee.index()].depth + 1, self.is_variably_modified(pointee)),
            TypeKind::Function(id) => {
                let signature = &self.signatures[id];
                let parts = signature.parameters.iter().chain([&signature.result]);
                (
                    branching_depth(parts.map(|ty| self.entries[ty.index()].depth)),
                    self.is_variably_modified(signature.result),
                )
            }
            _ => (0, false),
        };
        let erroneous = match kind {
            TypeKind::Array(inner, _) | TypeKind::Pointer(inner) => self.is_erroneous(inner),
            TypeKind::Function(id) => {
                let Signature { result, parameters, .. } = &self.signatures[id];
                parameters.iter().chain([result]).any(|&part| self.is_erroneous(part))
            }
            _ => false,
        };
        let ty = self.push(Entry { kind, variant: Variant::default(), depth, variably_modified, erroneous });
        self.derived.insert(kind, ty);
        ty
    }

    fn push(&mut self, entry: Entry) -> Type {
        self.entries.push(entry);
        Type::predefined(self.entries.len() as u32 - 1)
    }

    /// A new handle for `ty` whose [`Variant`] is changed by `change`.
    pub fn vary(&mut self, ty: Type, change: impl FnOnce(&mut Variant)) -> Type {
        let mut entry = Entry { ..self.entries[ty.index()] };
        change(&mut entry.variant);
        self.push(entry).with(ty.qualifiers())
    }

    /// A stand-in for a type whose name is unknown, which is laid out as `int`.
    pub fn erroneous(&mut self) -> Type {
        self.push(Entry { erroneous: true, ..self.entries[Type::INT.index()] })
    }

    pub fn is_erroneous(&self, ty: Type) -> bool {
        self.entries[ty.index()].erroneous
    }

    pub fn pointer_to(&mut self, pointee: Type) -> Type {
        self.intern(TypeKind::Pointer(pointee))
    }

    pub fn array_of(&mut self, element: Type, length: ArrayLength) -> Type {
        self.intern(TypeKind::Array(element, length)).with(element.qualifiers())
    }

    pub fn complex_of(&mut self, part: Type) -> Type {
        self.intern(TypeKind::Complex(part.unqualified()))
    }

    pub fn function(&mut self, signature: Signature) -> Type {
        let signatures = &mut self.signatures;
        let id = *self.signature_ids.entry(signature).or_insert_with_key(|key| signatures.push(key.clone()));
        self.intern(TypeKind::Function(id))
    }

    /// Adds qualifiers to `ty`, or to its element if it is an array.
    pub fn qualified(&mut self, ty: Type, qualifiers: Qualifiers) -> Type {
        match self.kind(ty) {
            _ if ty.qualifiers().contains(qualifiers) => ty,
            TypeKind::Array(element, length) => {
                let element = self.qualified(element, qualifiers);
                let array = self.array_of(element, length);
                match self.variant(ty).alignment {
                    None => array,
                    alignment => self.vary(array, |variant| variant.alignment = alignment),
                }
            }
            TypeKind::Function(_) => ty,
            _ => ty.with(qualifiers),
        }
    }

    /// Removes the qualifiers of `ty`, and of its element if it is an array.
    pub fn deeply_unqualified(&mut self, ty: Type) -> Type {
        match self.kind(ty) {
            TypeKind::Array(element, length) if element != element.unqualified() => {
                let element = self.deeply_unqualified(element);
                self.array_of(element, length)
            }
            _ => ty.unqualified(),
        }
    }

    /// The type of the value of an expression of type `ty`: arrays and functions become pointers.
    pub fn decayed(&mut self, ty: Type) -> Type {
        match self.kind(ty) {
            TypeKind::Array(element, _) => self.pointer_to(element),
            TypeKind::Function(_) => self.pointer_to(ty),
            _ => ty.unqualified(),
        }
    }

    pub fn kind(&self, ty: Type) -> TypeKind {
        self.entries[ty.index()].kind
    }

    /// The typedefs, structures, unions and enumerations that do not depend on a function's variables.
    pub fn named(&self) -> impl Iterator<Item = Type> {
        let is_tagged = |ty| matches!(self.kind(ty), TypeKind::Record(_) | TypeKind::Enum(_));
        let all = (0..self.entries.len() as u32).map(Type::predefined);
        all.filter(move |&ty| (is_tagged(ty) || self.variant(ty).typedef.is_some()) && !self.is_variably_modified(ty))
    }

    pub fn variant(&self, ty: Type) -> Variant {
        self.entries[ty.index()].variant
    }

    pub fn depth(&self, ty: Type) -> u32 {
        self.record(ty).map_or(self.entries[ty.index()].depth, |record| record.depth)
    }

    pub fn is_variably_modified(&self, ty: Type) -> bool {
        self.entries[ty.index()].variably_modified
    }

    /// Gives a complete record a layout that is computed at run time.
    pub fn make_variable(&mut self, id: RecordId, fields: Vec<Field>, layout: VariableLayout) {
        let (ty, record) = (self.intern(TypeKind::Record(id)), &mut self.records[id]);
        (record.fields, record.size, record.variable) = (fields, 0, Some(Box::new(layout)));
        self.entries[ty.index()].variably_modified = true;
    }
}
