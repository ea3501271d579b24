//! Function calls.

use super::{Checker, Parsed, Purpose, Reported, fail, warning};
use crate::source::Location;
use crate::tree::{Builtin, ExprId, ExprKind, Flags, Global, GlobalId};
use crate::types::{Signature, SignatureId, Type, TypeKind};

impl Checker<'_, '_> {
    pub fn call(&mut self, callee: ExprId, arguments: &mut [ExprId], location: Location) -> Parsed<ExprId> {
        let direct = self.unit.direct_callee(callee);
        if let Some(function) = direct {
            self.recognize(function);
        }
        let callee = self.value(callee)?;
        let shows_prototype = self
            .types()
            .pointee(self.unit.type_of(callee))
            .and_then(|ty| self.types().signature(ty))
            .is_some_and(|signature| signature.prototyped);
        let function_type =
            direct.map(|function| self.unit.globals[function].ty).or(self.types().pointee(self.unit.type_of(callee)));
        let Some((function_type, TypeKind::Function(id))) = function_type.map(|ty| (ty, self.types().kind(ty))) else {
            fail!(self, callee, "{} cannot be called", self.describe_value(callee));
        };
        // Recognizing a function may have given it a prototype.
        let pointer = self.unit.types.pointer_to(function_type);
        if direct.is_some() {
            self.unit.expressions[callee].ty = pointer;
        }
        let signature = &self.types().signatures[id];
        let (result, named) = (signature.result.unqualified(), signature.parameters.len());
        if arguments.len() < named || arguments.len() > named && signature.prototyped && !signature.variadic {
            let is_borrowed = direct.is_some_and(|function| self.unit.globals[function].borrows_prototype);
            if is_borrowed {
                let given = arguments.len();
                warning!(
                    self,
                    Other,
                    location,
                    "the library's function of this name takes {named} arguments, not {given}"
                );
            }
            if is_borrowed || !shows_prototype {
                let callee = self.without_prototype(callee, id, location);
                return self.call(callee, arguments, location);
            }
            return Err(self.wrong_argument_count(direct, named, arguments, location));
        }
        self.pass_arguments(id, direct, arguments, location)?;
        if !self.types().is_void(result) && !self.types().is_complete(result) {
            fail!(self, location, "the function returns the incomplete type {}", self.describe(result));
        }
        self.check_automatic_size(result, location)?;
        self.require_fixed_size(result, location)?;
        if let Some(value) =
            direct.and_then(|function| self.mathematical_constant(function, arguments, result, location))
        {
            return Ok(value);
        }
        if let Some((function, argument)) = direct.and_then(|function| self.narrower_rounding(function, arguments)) {
            let callee = self.global_reference(function, location);
            return self.call(callee, &mut [argument], location).map(|rounded| self.convert(rounded, result));
        }
        if let Some(function) = direct {
            self.check_known_call(function, id, arguments)?;
        }
        let run = self.unit.arguments.push(arguments);
        let call = self.make(ExprKind::Call(callee, run), result, location);
        Ok(if direct.is_some_and(|function| self.unit.globals[function].builtin.is_some()) {
            self.folded(call)
        } else {
            call
        })
    }

    /// A callee that has this signature, as a function that takes any arguments.
    fn without_prototype(&mut self, callee: ExprId, signature: SignatureId, location: Location) -> ExprId {
        let open = Signature {
            parameters: Vec::new(),
            variadic: false,
            prototyped: false,
            ..self.types().signatures[signature]
        };
        let function = self.unit.types.function(open);
        let pointer = self.unit.types.pointer_to(function);
        self.convert_explicitly(callee, pointer, location)
    }

    /// Converts each argument to its parameter's type, or promotes it if it has no parameter.
    fn pass_arguments(
        &mut self,
        signature: SignatureId,
        direct: Option<GlobalId>,
        arguments: &mut [ExprId],
        location: Location,
    ) -> Parsed<()> {
        for (index, argument) in arguments.iter_mut().enumerate() {
            *argument = match self.types().signatures[signature].parameters.get(index) {
                Some(&parameter) => self.convert_argument(*argument, parameter, index, direct)?,
                None => self.promote_argument(*argument)?,
            };
            self.check_automatic_size(self.unit.type_of(*argument), location)?;
            self.require_fixed_size(self.unit.type_of(*argument), location)?;
        }
        Ok(())
    }

    /// Applies what attributes and builtins ask of a direct call.
    fn check_known_call(&mut self, function: GlobalId, signature: SignatureId, arguments: &mut [ExprId]) -> Parsed<()> {
        let Global { attributes, builtin, .. } = self.unit.globals[function];
        if let Some(caller) = &mut self.function {
            caller.calls_returns_twice |= attributes.has(Flags::RETURNS_TWICE);
        }
        if let Some(format) = attributes.format {
            self.check_format(format, arguments);
        }
        match (builtin, arguments) {
            (Some(Builtin::FrameAddress | Builtin::ReturnAddress), &mut [level]) => {
                _ = self.require_integer_constant(level)?
            }
            (Some(Builtin::Alloca), &mut [_, alignment]) => {
                let bits = self.require_integer_constant(alignment)?;
                if bits < 8 || bits.count_ones() != 1 {
                    fail!(self, alignment, "the alignment must be a power of two of at least 8 bits");
                }
            }
            // A pointer keeps its type through implicit conversions, and this one gives the type of the result.
            (Some(Builtin::Overflow(_)), [_, _, result]) => {
                let pointer = self.types().signatures[signature].parameters[2];
                *result = self.convert_explicitly(*result, pointer, self.location(*result));
            }
            _ => {}
        }
        Ok(())
    }

    fn convert_argument(
        &mut self,
        argument: ExprId,
        ty: Type,
        index: usize,
        callee: Option<GlobalId>,
    ) -> Parsed<ExprId> {
        if !self.types().is_complete(ty) {
            fail!(self, argument, "the parameter has the incomplete type {}", self.describe(ty));
        }
        let reported = |checker: &Self| checker.preprocessor.context.diagnostics.reported().len();
        let (before, converted) =
            (reported(self), self.convert_as_if_assigned(argument, ty, Purpose::Argument(index + 1)));
        if reported(self) > before {
            self.note_declaration(callee);
        }
        converted
    }

    #[cold]
    fn note_declaration(&mut self, callee: Option<GlobalId>) {
        if let Some(global) = callee.map(|id| &self.unit.globals[id]).filter(|global| !global.implicit) {
            let (location, note) = (global.location, format!("'{}' is declared here", self.text(global.name)));
            self.context().note(location, note);
        }
    }

    #[cold]
    fn wrong_argument_count(
        &mut self,
        callee: Option<GlobalId>,
        wanted: usize,
        arguments: &[ExprId],
        location: Location,
    ) -> Reported {
        let name =
            callee.map_or("the function".to_owned(), |id| format!("'{}'", self.text(self.unit.globals[id].name)));
        let message = |problem| format!("too {problem} arguments: {name} takes {wanted}, not {}", arguments.len());
        let reported = match arguments.get(wanted) {
            Some(&extra) => self.error((location, extra, arguments[arguments.len() - 1]), message("many")),
            None => self.error(location, message("few")),
        };
        self.note_declaration(callee);
        reported
    }

    /// The default argument promotions.
    fn promote_argument(&mut self, argument: ExprId) -> Parsed<ExprId> {
        let value = self.value(argument)?;
        let ty = self.unit.type_of(value);
        if self.types().is_void(ty) {
            fail!(self, value, "an argument cannot have the type 'void'");
        }
        Ok(self.convert(value, self.types().promoted_argument(self.promoted_type(value))))
    }
}
