//! What the tables of intrinsics are made of: the words for types, and the builtin that names an instruction.

use super::Checker;
use crate::features::Catalogue;
use crate::source::Location;
use crate::tree::{Builtin, ExprId};
use crate::types::{FloatKind, IntegerKind, Qualifiers, Type, TypeKind};

impl Checker<'_, '_> {
    /// The type that a word of a table stands for: a scalar such as `u8`, `s64`, `f32`, `b16`, which is `__bf16`, or `c8`,
    /// which is `char`; a vector such as `u8x16`; or one of those that may alias anything, with `_a`, or lie anywhere
    /// too, with `_u`.
    pub fn type_word(&mut self, word: &str) -> Option<Type> {
        if let Some((plain, alignment)) = [("_a", None), ("_u", Some(1))]
            .into_iter()
            .find_map(|(end, alignment)| Some((word.strip_suffix(end)?, alignment)))
        {
            let ty = self.type_word(plain)?;
            return Some(
                self.unit.types.vary(ty, |variant| (variant.may_alias, variant.alignment) = (true, alignment)),
            );
        }
        if let Some((lane, count)) = word.split_once('x') {
            let kind = TypeKind::Vector(self.type_word(lane)?, count.parse().ok()?);
            return Some(self.unit.types.intern(kind));
        }
        // Intel's headers spell 64 bits `long long`, and Arm's `int64_t`.
        let is_intel = self.types().target.has_instruction_sets;
        Some(match word.split_at_checked(1)? {
            ("b", "16") if !is_intel => FloatKind::Bf16.ty(),
            ("f", "16") if !is_intel => FloatKind::Fp16.ty(),
            ("f", "32") => Type::FLOAT,
            ("f", "64") => Type::DOUBLE,
            ("c", "8") => self.types().char,
            ("s", "64") if is_intel => IntegerKind::LongLong.ty(),
            ("u", "64") if is_intel => IntegerKind::UnsignedLongLong.ty(),
            (sign @ ("s" | "u"), bits @ ("8" | "16" | "32" | "64" | "128")) => {
                IntegerKind::of_size(bits.parse::<u64>().ok()? / 8, sign == "s")?.ty()
            }
            _ => return None,
        })
    }

    /// The type of an intrinsic's parameter or result. Beside the words above there are `in` and `out`, for the
    /// addresses of what it reads and writes, and the typedefs of its header.
    pub fn intrinsic_type(&mut self, word: &str) -> Option<Type> {
        match word {
            "void" => Some(Type::VOID),
            "int" => Some(Type::INT),
            "in" => Some(self.unit.types.pointer_to(Type::VOID.with(Qualifiers::CONST))),
            "out" => Some(Type::VOID_POINTER),
            _ => self.type_word(word).or_else(|| {
                let name = self.intern(word);
                self.scopes.typedef(name)
            }),
        }
    }

    /// `__builtin_firth_instruction("mnemonic", (Result *)0, operands...)`.
    pub fn instruction(&mut self, arguments: &mut [ExprId], location: Location) -> Option<ExprId> {
        let (types, name) = (self.types(), str::from_utf8(self.unit.c_string(arguments[0])?).ok()?);
        let payload = (Catalogue::of(types.target).payload)(name)?;
        let fits_register = |ty: Type| match types.vector(ty) {
            Some((lane, _)) => matches!(types.size_of(ty), 8 | 16 | 32 | 64) && types.size_of(lane) <= 8,
            None => types.is_real(ty) && types.is_complete(ty) && types.size_of(ty) <= 8,
        };
        let operands = || arguments[2..].iter().map(|&operand| self.unit.type_of(operand));
        let is_access = operands().any(|ty| types.is_pointer(ty));
        let result = types.pointee(self.unit.type_of(arguments[1]))?;
        let gives_value = fits_register(result) || is_access && types.is_void(result);
        (gives_value && operands().all(|ty| fits_register(ty) || types.is_pointer(ty))).then(|| {
            arguments[1] = self.integer(payload as i64, Type::SIZE, location);
            self.builtin(Builtin::Intrinsic, &arguments[1..], result.unqualified(), location)
        })
    }
}
