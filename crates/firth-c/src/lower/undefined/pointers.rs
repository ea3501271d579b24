//! The checks of pointers and indices.

use firth::ir::{Attributes, Node, Op, SizeQuestion};

use super::{Detail, Report};
use crate::lower::call::Arguments;
use crate::lower::function::FunctionLowering;
use crate::lower::place::Value;
use crate::sanitizers::Checks;
use crate::source::Location;
use crate::tree::{ExprId, ExprKind, Flags, GlobalId};
use crate::types::{ArrayLength, Type};

/// What an object is named for. The library knows those that access it by these numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::lower) enum Purpose {
    Load = 0,
    Store = 1,
    Member = 3,
    Address,
}

impl FunctionLowering<'_, '_> {
    /// What the place that is being lowered is wanted for. Ask before lowering its operands.
    pub(in crate::lower) fn purpose(&self) -> Purpose {
        self.checking.purpose.filter(|&(expr, _)| Some(expr) == self.checking.site).map_or(Purpose::Load, |it| it.1)
    }

    /// Checks that there can be an object of the type `ty` at an address.
    pub(in crate::lower) fn check_object(&mut self, address: Node, ty: Type, purpose: Purpose) {
        let types = self.types;
        let any = Checks::NULL | Checks::ALIGNMENT | Checks::OBJECT_SIZE;
        if !self.checks(any) || purpose == Purpose::Address || !types.is_complete(ty) || types.is_function(ty) {
            return;
        }
        let align = if self.checks(Checks::ALIGNMENT) { types.alignment_of(ty) } else { 1 };
        let mut failures = Vec::new();
        if self.checks(Checks::NULL) && ty.segment().is_none() {
            failures.push((Checks::NULL, self.is_zero(address)));
        }
        if align > 1 {
            let low_bits = self.builder.binary_int(Op::And, address, i64::from(align) - 1);
            failures.push((Checks::ALIGNMENT, self.builder.binary_int(Op::Ne, low_bits, 0)));
        }
        // A structure may well be allocated without its last members.
        if self.checks(Checks::OBJECT_SIZE)
            && self.options.optimize
            && purpose != Purpose::Member
            && !types.is_array(ty)
        {
            let mut question = SizeQuestion::default();
            question.at_run_time = true;
            let room = self.builder.object_size(address, question);
            failures.push((Checks::OBJECT_SIZE, self.builder.binary_int(Op::ULt, room, types.size_of(ty) as i64)));
        }
        let details = &[Detail::Type(ty.unqualified()), Detail::Byte(align.ilog2() as u8), Detail::Byte(purpose as u8)];
        // Checks share a report if both stop there or both go on.
        let options = self.options;
        let share = |one: Checks, other: Checks| {
            !options.trapping_checks.has(one | other)
                && options.fatal_checks.has(one) == options.fatal_checks.has(other)
        };
        for alike in failures.chunk_by(|one, other| share(one.0, other.0)) {
            let (check, first) = alike[0];
            let fails = alike[1..].iter().fold(first, |all, one| self.builder.binary(Op::Or, all, one.1));
            self.report_if(fails, Report { check, handler: "type_mismatch_v1", details, values: &[address] });
        }
    }

    /// Checks an index into the object `array`. Only an address may be that of the end.
    pub(in crate::lower) fn check_index(&mut self, array: ExprId, index: (ExprId, Node), purpose: Purpose) {
        let ty = self.unit.type_of(array);
        if !self.checks(Checks::BOUNDS) || self.may_run_on(array) && !self.checks(Checks::STRICT_BOUNDS) {
            return;
        }
        let length = match self.types.array(ty) {
            Some((_, ArrayLength::Fixed(length))) if length > 0 => self.size(length),
            Some((_, ArrayLength::Variable(length))) => {
                let place = self.local(length);
                self.load(place, Type::SIZE).node()
            }
            _ => return,
        };
        let written = if let ExprKind::Convert(operand) = self.unit.kind(index.0) { operand } else { index.0 };
        let index_type = self.unit.type_of(written);
        let fails = self.builder.binary(if purpose == Purpose::Address { Op::ULt } else { Op::ULe }, length, index.1);
        let (details, values) = (
            &[Detail::Type(ty), Detail::Type(index_type)],
            &[self.resize(index.1, self.types.scalar(index_type), true)],
        );
        self.report_if(fails, Report { check: Checks::BOUNDS, handler: "out_of_bounds", details, values });
    }

    /// Whether an array ends a structure that a pointer leads to. Programs allocate more for those.
    fn may_run_on(&self, array: ExprId) -> bool {
        let mut part = array;
        while let ExprKind::Member(whole, index) = self.unit.kind(part) {
            let record = self.types.record(self.unit.type_of(whole)).expect("only records have members");
            if !record.is_union() && index as usize + 1 < record.fields.len() {
                return false;
            }
            part = whole;
        }
        part != array && matches!(self.unit.kind(part), ExprKind::Dereference(_))
    }

    /// Checks that adding a signed number of bytes to a pointer does not go round the end of memory.
    pub(in crate::lower) fn check_advance(&mut self, address: Node, count: Node, element: Type) {
        if !self.checks(Checks::POINTER_OVERFLOW) {
            return;
        }
        let stride = self.size_of(element);
        let bytes = self.builder.binary(Op::Mul, count, stride);
        let (fails, result) =
            (self.builder.ptr_add_wraps(address, bytes), self.builder.binary(Op::Add, address, bytes));
        let values = &[address, result];
        self.report_if(
            fails,
            Report { check: Checks::POINTER_OVERFLOW, handler: "pointer_overflow", details: &[], values },
        );
    }

    /// Has AddressSanitizer check that two pointers, which are compared or subtracted, lead into one object.
    pub(in crate::lower) fn check_pair(&mut self, pointers: [Node; 2], check: Checks) {
        if self.checks(check) && self.checks(Checks::ADDRESS) {
            let name = if check == Checks::POINTER_COMPARE { "__sanitizer_ptr_cmp" } else { "__sanitizer_ptr_sub" };
            let arguments = pointers.map(|pointer| (Value::Scalar(pointer), Type::VOID_POINTER));
            self.call_runtime(name, &arguments, Type::VOID, Attributes::NO_UNWIND);
        }
    }

    pub(in crate::lower) fn check_arguments(&mut self, callee: GlobalId, arguments: &Arguments) {
        let (callee, check) = (&self.unit.globals[callee], Checks::NONNULL_ARGUMENT);
        for (&(value, ty), index) in
            arguments.iter().zip(0..u32::BITS).filter(|&(_, index)| callee.attributes.nonnull >> index & 1 != 0)
        {
            if self.checks(check) && self.types.is_pointer(ty) {
                let (fails, details) =
                    (self.is_zero(value.node()), &[Detail::Place(Location::NONE), Detail::Number(index + 1)]);
                self.report_if(fails, Report { check, handler: "nonnull_arg", details, values: &[] });
            }
        }
    }

    pub(in crate::lower) fn check_result(&mut self, expr: ExprId, results: &[Node]) {
        let (global, check) = (&self.unit.globals[self.global], Checks::NONNULL_RESULT);
        if self.checks(check) && global.attributes.has(Flags::NONNULL_RESULT) && self.types.is_pointer(self.result) {
            // This handler takes the place of the promise first, and that of the `return` as a value.
            let place = self.module.report_data(&[Detail::Place(self.unit.expressions[expr].location)]);
            let (fails, values) = (self.is_zero(results[0]), &[self.builder.symbol_address(place)]);
            self.report_if(fails, Report { check, handler: "nonnull_return_v1", details: &[], values });
        }
    }
}
