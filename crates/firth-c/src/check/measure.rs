//! The operands of `sizeof` and `_Alignof`, and the lengths of variable-length arrays.

use super::{Checker, Parsed, fail};
use crate::diagnostic::Warning;
use crate::keyword::Keyword;
use crate::name::Name;
use crate::options::Standard;
use crate::source::Location;
use crate::token::Punct;
use crate::tree::{BinaryOp, ExprId, ExprKind};
use crate::types::Type;

impl Checker<'_, '_> {
    /// `++` or `--`.
    pub fn step_by_one(
        &mut self,
        punct: Punct,
        target: ExprId,
        is_postfix: bool,
        location: Location,
    ) -> Parsed<ExprId> {
        if self.types().is_complex(self.unit.type_of(target)) {
            self.extension(location, "'++' or '--' on complex numbers");
        }
        let (op, one) = (
            if punct == Punct::PlusPlus { BinaryOp::Add } else { BinaryOp::Subtract },
            self.integer(1, Type::INT, location),
        );
        self.modify(op, target, one, is_postfix, location)
    }

    /// Puts before `result` the assignments to array lengths that have been pending since there were `count`.
    pub fn after_lengths(&mut self, count: usize, mut result: ExprId) -> ExprId {
        for assignment in self.pending_lengths.split_off(count).into_iter().rev() {
            result = self.sequence(assignment, result);
        }
        result
    }

    pub fn check_measurable(
        &mut self,
        keyword: Keyword,
        ty: Type,
        operand: Option<ExprId>,
        location: Location,
    ) -> Parsed<()> {
        let (types, name) = (self.types(), if keyword == Keyword::Sizeof { "sizeof" } else { "_Alignof" });
        let has_alignment = keyword != Keyword::Sizeof && types.is_array(ty) && operand.is_some();
        if !(types.is_complete(ty) || types.is_void(ty) || types.is_function(ty) || has_alignment) {
            fail!(self, location, "'{name}' cannot be applied to the incomplete type {}", self.describe(ty));
        }
        if keyword == Keyword::Alignof && (types.is_function(ty) || types.is_void(ty)) {
            self.extension(location, "the alignment of a function or of 'void'");
        }
        operand.map_or(Ok(()), |operand| self.refuse_bit_field(operand, name))
    }

    pub fn declared_alignment(&self, operand: ExprId) -> u32 {
        let declared = match self.unit.kind(operand) {
            ExprKind::Local(local) => self.unit.locals[local].alignment,
            ExprKind::Global(global) => self.unit.globals[global].attributes.alignment,
            ExprKind::Member(base, index) => Some(self.unit.field(base, index).alignment),
            ExprKind::Dereference(pointer) => return self.pointee_alignment(pointer),
            _ => None,
        };
        declared.unwrap_or_else(|| self.types().alignment_of(self.unit.type_of(operand)))
    }

    /// As in GCC, `*&x` is `x`, and a cast does not lower the alignment that a pointer's own type promises.
    fn pointee_alignment(&self, pointer: ExprId) -> u32 {
        let types = self.types();
        let promised =
            |pointer| types.pointee(self.unit.type_of(pointer)).map_or(1, |pointee| types.alignment_of(pointee));
        let mut innermost = pointer;
        while let ExprKind::Convert(inner) = self.unit.kind(innermost)
            && types.is_pointer(self.unit.type_of(inner))
        {
            innermost = inner;
        }
        match self.unit.kind(innermost) {
            ExprKind::AddressOf(object)
                if types.pointee(self.unit.type_of(pointer)) == Some(self.unit.type_of(object)) =>
            {
                self.declared_alignment(object)
            }
            _ => promised(pointer).max(promised(innermost)),
        }
    }

    /// C89 allows it, and each function is reported once.
    pub fn warn_of_implicit_declaration(&mut self, name: Name, location: Location) {
        let warning = if self.options().standard < Standard::C99 {
            Warning::C89ImplicitDeclaration
        } else {
            Warning::ImplicitFunctionDeclaration
        };
        let is_repeated = self.scopes.linked(name).is_some_and(|global| self.unit.globals[global].implicit);
        if self.would_warn(warning, location) && !is_repeated && (self.is_whole() || self.excuse(name)) {
            let message = format!("implicit declaration of the function '{}'", self.text(name));
            self.context().warn(warning, location, message);
            self.suggest_value(location, name);
        }
    }
}
