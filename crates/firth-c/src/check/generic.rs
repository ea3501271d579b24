//! The builtins whose types depend on their arguments. Those that plain C can spell are rewritten into it here.

use super::{Checker, Parsed, Purpose, fail};
use crate::constant::{Constant, Float, Number};
use crate::features::{Generic, Processor};
use crate::name::Name;
use crate::source::Location;
use crate::tree::{BinaryOp, Builtin, ExprId, ExprKind};
use crate::types::{FloatKind, IntegerKind, Qualifiers, Type, TypeKind};

impl Checker<'_, '_> {
    pub fn call_generic(
        &mut self,
        generic: Generic,
        name: Name,
        arguments: &mut [ExprId],
        location: Location,
    ) -> Parsed<ExprId> {
        if !generic.argument_counts().contains(&arguments.len()) {
            fail!(self, location, "wrong number of arguments to '{}'", self.text(name));
        }
        for argument in arguments.iter_mut() {
            *argument = self.value(*argument)?;
        }
        self.generic_operation(generic, name, arguments, location)?.ok_or_else(|| {
            let types: Vec<_> = arguments.iter().map(|&argument| self.describe_value(argument)).collect();
            self.error(location, format!("'{}' cannot take these arguments: {}", self.text(name), types.join(", ")))
        })
    }

    /// `None` if the arguments have the wrong types.
    fn generic_operation(
        &mut self,
        generic: Generic,
        name: Name,
        arguments: &mut [ExprId],
        location: Location,
    ) -> Parsed<Option<ExprId>> {
        Ok(match generic {
            Generic::Atomic(atomic) => {
                self.apply_size_suffix(name, arguments, location);
                self.atomic_operation(atomic, arguments, location)?
            }
            Generic::ClassifyAs(class, kind) => {
                arguments[0] = self.convert_as_if_assigned(arguments[0], kind.ty(), Purpose::Argument(1))?;
                self.generic_operation(Generic::Classify(class), name, arguments, location)?
            }
            Generic::Classify(class) => {
                self.with_floats([arguments[0]], |checker, [value]| checker.classify(class, value, location))?
            }
            Generic::Compare(comparison) => {
                self.quiet_comparison(comparison, [arguments[0], arguments[1]], location)?
            }
            Generic::Checked { op, stores } => self.checked(op, stores, arguments, location),
            Generic::Infinity(kind) => Some(self.constant(
                Number::Float(Float::infinity(kind.format(self.types().long_double))),
                kind.ty(),
                location,
            )),
            Generic::Nan { kind, signalling } => self.nan(kind, signalling, arguments[0], location),
            Generic::ClassifyType => {
                Some(self.integer(self.type_class(self.unit.type_of(arguments[0])), Type::INT, location))
            }
            Generic::ClearPadding => self.clear_padding(arguments[0], location)?,
            Generic::Complex => self.make_complex(arguments[0], arguments[1], location),
            Generic::ConstantP => Some(self.constant_p(arguments[0], location)),
            Generic::File | Generic::Function | Generic::Line => Some(self.source_place(generic, location)?),
            Generic::FpClassify => self.fpclassify(arguments, location)?,
            Generic::ObjectSize { at_run_time } => {
                self.object_size(arguments[0], arguments[1], at_run_time, location)?
            }
            Generic::Processor(_)
                if !self.types().target.has_instruction_sets
                    && !matches!(generic, Generic::Processor(Processor::SaveRegisters)) =>
            {
                fail!(self, location, "'{}' is not supported for {}", self.text(name), self.types().target.triple)
            }
            Generic::Processor(builtin) => Some(self.processor_builtin(builtin, arguments, location)?),
            Generic::Intrinsic => self.instruction(arguments, location),
            Generic::Shuffle => self.shuffle(arguments, location),
            Generic::ShuffleVector => self.shuffle_vector(arguments, location),
            Generic::VaArgPack(_) | Generic::VaCopy | Generic::VaEnd | Generic::VaStart { .. } => {
                Some(self.variadic_builtin(generic, name, arguments, location)?)
            }
        })
    }

    fn variadic_builtin(
        &mut self,
        generic: Generic,
        name: Name,
        arguments: &[ExprId],
        location: Location,
    ) -> Parsed<ExprId> {
        if let Generic::VaStart { .. } | Generic::VaArgPack(_) = generic {
            let Some(function) = self.function.as_mut().filter(|function| function.variadic) else {
                fail!(self, location, "'{}' is used in a function that has no '...'", self.text(name));
            };
            let signature = self.unit.types.signature(self.unit.globals[function.global].ty);
            if signature.is_some_and(|it| it.microsoft) != matches!(generic, Generic::VaStart { is_microsoft: true }) {
                fail!(self, location, "'{}' does not suit this function's calling convention", self.text(name));
            }
            if let Generic::VaArgPack(builtin) = generic {
                function.forwards_arguments = true;
                return Ok(self.builtin(builtin, &[], Type::INT, location));
            }
        }
        let list = self.va_list_argument(arguments[0])?;
        Ok(match generic {
            Generic::VaStart { is_microsoft } => {
                self.require_list_of_convention(list, is_microsoft)?;
                self.builtin(Builtin::VaStart, &[list], Type::VOID, location)
            }
            Generic::VaCopy => {
                let source = self.va_list_argument(arguments[1])?;
                self.require_list_of_convention(source, self.unit.is_microsoft_list(list))?;
                self.builtin(Builtin::VaCopy, &[list, source], Type::VOID, location)
            }
            _ => self.convert_explicitly(list, Type::VOID, location),
        })
    }

    fn require_list_of_convention(&mut self, list: ExprId, is_microsoft: bool) -> Parsed<()> {
        if self.unit.is_microsoft_list(list) != is_microsoft {
            fail!(self, list, "this list of arguments is for the other calling convention");
        }
        Ok(())
    }

    /// The address of a `va_list`'s state.
    pub fn va_list_argument(&mut self, list: ExprId) -> Parsed<ExprId> {
        let (types, ty) = (self.types(), self.unit.type_of(list));
        let is_microsoft = types.target.has_instruction_sets && types.pointee(ty) == Some(types.char);
        if is_microsoft || types.compatible_unqualified(ty, self.va_list) && !types.is_array(self.va_list) {
            let location = self.unit.expressions[list].location;
            return self.address_of(list, location);
        }
        let (list, types) = (self.value(list)?, self.types());
        let state = types.pointee(self.unit.type_of(list)).zip(types.array(self.va_list));
        if !state.is_some_and(|(given, (state, _))| types.compatible_unqualified(given, state)) {
            fail!(self, list, "a 'va_list' is needed here, not {}", self.describe_value(list));
        }
        Ok(list)
    }

    fn source_place(&mut self, generic: Generic, location: Location) -> Parsed<ExprId> {
        let context = &self.preprocessor.context;
        let position = context.sources.position(location);
        let text = match generic {
            Generic::Line => {
                return Ok(self.integer(position.map_or(0, |position| position.line.into()), Type::INT, location));
            }
            Generic::Function => self.function_name(location),
            _ => {
                let file = position.map_or("", |position| context.sources.file_name(position.file));
                self.string_of(&context.options.preprocessor.prefix_map.apply(file), location)
            }
        };
        self.value(text)
    }

    /// The numbers of GCC's `enum type_class`, which `<tgmath.h>` relies on.
    fn type_class(&self, ty: Type) -> i64 {
        match self.types().kind(ty) {
            TypeKind::Void => 0,
            TypeKind::Integer(_) | TypeKind::Enum(_) => 1,
            TypeKind::BitInt(..) => 18,
            TypeKind::Float(_) => 8,
            TypeKind::Complex(_) => 9,
            TypeKind::Record(id) => 12 + i64::from(self.types().records[id].is_union()),
            TypeKind::Vector(..) => -1,
            _ => 5,
        }
    }

    fn nan(&mut self, kind: FloatKind, signalling: bool, text: ExprId, location: Location) -> Option<ExprId> {
        let payload = match self.unit.c_string(text)? {
            [] => 0,
            digits => match crate::literal::number(digits).ok()? {
                (crate::literal::Numeral::Integer(value, _), false) => value.into(),
                _ => return None,
            },
        };
        Some(self.constant(
            Number::Float(Float::nan(kind.format(self.types().long_double), payload, signalling)),
            kind.ty(),
            location,
        ))
    }

    fn make_complex(&mut self, real: ExprId, imaginary: ExprId, location: Location) -> Option<ExprId> {
        let kind = self.types().float(self.unit.type_of(real))?;
        let ty = self.unit.types.complex_of(kind.ty());
        let agree = self.types().float(self.unit.type_of(imaginary)) == Some(kind);
        agree.then(|| self.make(ExprKind::MakeComplex(real, imaginary), ty, location))
    }

    /// What is not plainly constant may yet become so after inlining.
    fn constant_p(&mut self, value: ExprId, location: Location) -> ExprId {
        let known = match self.unit.evaluate(value) {
            Some(Constant::Address(base, _)) => matches!(base, crate::constant::Base::String(_)),
            Some(_) => true,
            None if self.unit.is_decided(value) => true,
            None if self.options().optimize
                && self.function.is_some()
                && !self.unit.expressions[value].has_effects
                && self.types().is_real(self.unit.type_of(value)) =>
            {
                return self.builtin(Builtin::ConstantP, &[value], Type::INT, location);
            }
            None => false,
        };
        let answer = self.integer(known.into(), Type::INT, location);
        self.unit.expressions[answer].constancy = crate::tree::Constancy::Guard;
        answer
    }

    fn object_size(
        &mut self,
        pointer: ExprId,
        kind: ExprId,
        at_run_time: bool,
        location: Location,
    ) -> Parsed<Option<ExprId>> {
        let any_pointer = self.unit.types.pointer_to(Type::VOID.with(Qualifiers::CONST).with(Qualifiers::VOLATILE));
        let pointer = self.convert_as_if_assigned(pointer, any_pointer, Purpose::Argument(1))?;
        let kind @ 0..=3 = self.require_integer_constant(kind)? else { return Ok(None) };
        let has_effects = self.unit.expressions[pointer].has_effects;
        let left = |innermost| self.unit.bytes_left_in_object(pointer, innermost, |_| None).filter(|_| !has_effects);
        // The optimizer may yet find that the object ends before its member does.
        let may_shrink = kind == 1 && self.options().optimize && self.function.is_some() && left(false).is_none();
        if let Some(size) = left(kind & 1 != 0).filter(|_| !may_shrink) {
            return Ok(Some(self.integer(size as i64, Type::SIZE, location)));
        }
        let Some(function) = self.function.as_mut().filter(|_| !has_effects) else {
            return Ok(Some(self.integer(if kind < 2 { -1 } else { 0 }, Type::SIZE, location)));
        };
        function.measures_objects = true;
        let kind = self.integer(kind as i64, Type::INT, location);
        Ok(Some(self.builtin(Builtin::ObjectSize { at_run_time }, &[pointer, kind], Type::SIZE, location)))
    }

    fn checked(&mut self, op: BinaryOp, stores: bool, arguments: &[ExprId], location: Location) -> Option<ExprId> {
        let (types, [left, right, result]) = (self.types(), [0, 1, 2].map(|index| self.unit.type_of(arguments[index])));
        let result =
            if stores { types.pointee(result).filter(|ty| !ty.is_const() && !ty.is_atomic())? } else { result };
        let fits = [left, right, result].iter().all(|&ty| types.is_integer(ty)) && !types.is_bool(result);
        let builtin = if stores { Builtin::Overflow(op) } else { Builtin::WouldOverflow(op) };
        fits.then(|| self.builtin(builtin, arguments, Type::BOOL, location))
    }

    fn shuffle(&mut self, arguments: &[ExprId], location: Location) -> Option<ExprId> {
        let (&mask, sources) = arguments.split_last()?;
        let (types, ty) = (self.types(), self.unit.type_of(sources[0]).unqualified());
        let (index, lanes) = types.vector(self.unit.type_of(mask))?;
        let agree = sources.iter().all(|&source| types.compatible_unqualified(self.unit.type_of(source), ty));
        let fits = agree && types.is_integer(index) && types.vector(ty)?.1 == lanes;
        fits.then(|| self.builtin(Builtin::Shuffle, arguments, ty, location))
    }

    fn shuffle_vector(&mut self, arguments: &mut [ExprId], location: Location) -> Option<ExprId> {
        let [first, second] = [0, 1].map(|index| self.types().vector(self.unit.type_of(arguments[index])));
        let ((lane, first_lanes), (other_lane, second_lanes)) = (first?, second?);
        for index in &mut arguments[2..] {
            let value = self
                .unit
                .evaluate_integer(*index)
                .filter(|value| (-1..i128::from(first_lanes + second_lanes)).contains(value))?;
            *index = self.constant(Number::integer(value.max(0), IntegerKind::Int), Type::INT, location);
        }
        let lanes = u32::try_from(arguments.len() - 2).ok().filter(|lanes| lanes.is_power_of_two() && *lanes <= 256)?;
        let ty = self.unit.types.intern(TypeKind::Vector(lane, lanes));
        self.types().compatible(lane, other_lane).then(|| self.builtin(Builtin::ShuffleVector, arguments, ty, location))
    }

    /// Selecting by a type instead of an expression allows the types that no value has.
    pub fn check_association(&mut self, ty: Type, earlier: &[Type], by_type: bool, location: Location) -> Parsed<()> {
        self.require_known(ty)?;
        if self.types().is_variably_modified(ty) || !by_type && !self.types().is_complete(ty) {
            fail!(self, location, "an association of '_Generic' cannot have the type {}", self.describe(ty));
        }
        if earlier.iter().any(|&other| self.types().compatible(ty, other)) {
            fail!(self, location, "two associations of '_Generic' match {}", self.describe(ty));
        }
        Ok(())
    }

    fn clear_padding(&mut self, pointer: ExprId, location: Location) -> Parsed<Option<ExprId>> {
        /// Lowering makes a mask as large as a structure.
        const MAX_SIZE: u64 = 1 << 20;
        let types = self.types();
        let is_clearable = |&ty: &Type| types.is_complete(ty) && !ty.is_const() && !types.ends_in_flexible_array(ty);
        let Some(ty) = types.pointee(self.unit.type_of(pointer)).filter(is_clearable) else { return Ok(None) };
        let element = types.innermost_element(ty);
        if types.has_variable_size(element) {
            fail!(self, location, "clearing the padding of a structure of variable size is not supported");
        } else if types.size_of(element) > MAX_SIZE {
            fail!(self, location, "clearing the padding of a structure of more than {MAX_SIZE} bytes is not supported");
        }
        Ok(Some(self.builtin(Builtin::ClearPadding, &[pointer], Type::VOID, location)))
    }
}
