//! What a function definition must satisfy (C17 6.9.1), and what is known while its body is read.

use super::jump::Jumps;
use super::{Checker, Declarator, Parameters, Parsed, Specifiers, Storage, fail, warning};
use crate::diagnostic::Warning;
use crate::options::Standard;
use crate::source::Location;
use crate::tree::{ExprKind, Flags, Global, GlobalId, Linkage, LocalId, StatementId, StringId};
use crate::types::Type;

/// What the parser knows about the function whose body it reads.
pub(crate) struct FunctionState {
    pub global: GlobalId,
    pub result: Type,
    pub variadic: bool,
    /// The variables from this index on are its own.
    pub first_local: usize,
    pub calls_returns_twice: bool,
    pub forwards_arguments: bool,
    pub measures_objects: bool,
    /// The string that `__func__` names, once it is used.
    pub name_string: Option<StringId>,
    /// The statements of the open blocks, outermost first.
    pub statements: Vec<StatementId>,
    /// The compound literals of the open blocks.
    pub literals: Vec<crate::tree::LocalId>,
    pub jumps: Jumps,
}

impl Checker<'_, '_> {
    /// Notes what an inline definition may not do: name something `static`, or define a `static` variable that can
    /// change (C17 6.7.4). Only the end of the unit shows whether the function is such a definition.
    pub fn note_static_use(&mut self, id: GlobalId, location: Location) {
        let Some(function) = self.function.as_ref().map(|function| function.global) else { return };
        let (outer, used) = (&self.unit.globals[function], &self.unit.globals[id]);
        let is_private = match used.linkage {
            Linkage::None => used.location == location && !used.ty.is_const(),
            linkage => linkage == Linkage::Internal,
        };
        if outer.inline && outer.linkage == Linkage::External && is_private {
            self.static_uses.push((function, id, location));
        }
    }

    pub fn warn_of_static_uses(&mut self) {
        for (function, used, location) in std::mem::take(&mut self.static_uses) {
            if self.unit.globals[function].is_inline_only() {
                let [function, used] = [function, used].map(|id| self.unit.globals[id].name);
                warning!(
                    self,
                    Constraint,
                    location,
                    "'{}' is static, but the inline function '{}' is not",
                    self.text(used),
                    self.text(function)
                );
            }
        }
    }

    /// A function's variables start with its parameters and their lengths. What those name of other functions was read
    /// before this one was open, and is captured now.
    pub fn own_parameters(&mut self, list: &Parameters) {
        self.function_state().first_local = list.first_local.unwrap_or(self.unit.locals.len());
        let mut pending = if self.enclosing_functions.is_empty() { return } else { list.lengths.clone() };
        list.locals.iter().for_each(|&id| self.capture_lengths(self.unit.locals[id].ty));
        while let Some(expr) = pending.pop() {
            match self.unit.kind(expr) {
                ExprKind::Local(id) => self.capture(id),
                ExprKind::SizeOf(ty) => self.capture_lengths(ty),
                ExprKind::Global(id) => self.note_nested_use(id, false),
                kind => self.unit.for_each_operand(kind, |operand| pending.push(operand)),
            }
        }
    }

    pub fn warn_of_undeclared_definition(&mut self, id: GlobalId, location: Location) {
        let Global { name, linkage, .. } = self.unit.globals[id];
        if linkage != Linkage::External || self.text(name) == "main" {
            return;
        }
        if self.may_warn(Warning::MissingPrototypes) {
            warning!(self, MissingPrototypes, location, "no earlier prototype for '{}'", self.text(name));
        } else {
            warning!(self, MissingDeclarations, location, "no earlier declaration of '{}'", self.text(name));
        }
    }

    pub fn begin_definition(&mut self, id: GlobalId, specifiers: &Specifiers, declarator: &Declarator) -> Parsed<()> {
        let location = declarator.location;
        if let Some(pragma) = self.pragmas.optimization {
            let own = self.unit.globals[id].attributes.options.map_or("", |own| self.text(own)).to_owned();
            self.unit.globals[id].attributes.options = self.add_options(Some(pragma), &own, location);
        }
        let global = &mut self.unit.globals[id];
        let (name, earlier) = (global.name, std::mem::replace(&mut global.location, location));
        let is_gnu = global.attributes.has(Flags::GNU_INLINE);
        // GNU C's `extern inline` may be followed by the real definition.
        let is_only_inline = specifiers.inline && specifiers.storage == Some(Storage::Extern);
        let is_replaceable = is_gnu && !global.provides_definition && !is_only_inline;
        if global.body().is_some() && !is_replaceable {
            return Err(self.redefinition(name, location, Some(earlier)));
        }
        if is_gnu {
            global.provides_definition = !is_only_inline;
        }
        let Some(signature) = self.unit.types.signature(global.ty) else { unreachable!("it is a function") };
        let (result, variadic) = (signature.result.unqualified(), signature.variadic);
        if !self.types().is_void(result) && !self.types().is_complete(result) {
            fail!(self, location, "'{}' returns the incomplete type {}", self.text(name), self.describe(result));
        }
        self.function = Some(FunctionState {
            global: id,
            result,
            variadic,
            calls_returns_twice: false,
            forwards_arguments: false,
            measures_objects: false,
            name_string: None,
            first_local: 0,
            literals: Vec::new(),
            statements: Vec::new(),
            jumps: Jumps::new(self.unit.labels.len()),
        });
        Ok(())
    }

    /// In the old style, a parameter arrives as the prototype says if there is one, and promoted otherwise.
    pub fn passed_types(&mut self, global: GlobalId, list: &Parameters) -> Parsed<Vec<(LocalId, Type)>> {
        let prototype = self.types().signature(self.unit.globals[global].ty).filter(|signature| signature.prototyped);
        let prototype = prototype.map(|signature| signature.parameters.clone());
        let location = self.unit.globals[global].location;
        if prototype.as_ref().is_some_and(|types| types.len() != list.locals.len()) {
            fail!(self, location, "the number of parameters does not match the prototype");
        }
        if prototype.is_none() {
            warning!(self, StrictPrototypes, location, "this definition is not a prototype");
        }
        let mut parameters = Vec::with_capacity(list.locals.len());
        for (index, &id) in list.locals.iter().enumerate() {
            let local = &mut self.unit.locals[id];
            let (name, location) = (local.name.unwrap_or_default(), local.location);
            if !local.is_parameter {
                (local.ty, local.is_parameter) = (Type::INT, true);
                if self.options().standard >= Standard::C99 {
                    warning!(self, ImplicitInt, location, "the type of '{}' defaults to 'int'", self.text(name));
                }
            }
            let ty = self.unit.locals[id].ty;
            self.check_object_type(name, ty, location)?;
            let promoted = self.types().promoted_argument(ty);
            let passed = match &prototype {
                _ if list.prototyped => ty.unqualified(),
                None => promoted,
                Some(types) if types[index].is_atomic() != ty.is_atomic() => {
                    fail!(self, location, "the parameter '{}' does not match the prototype", self.text(name))
                }
                Some(types) if self.types().compatible_unqualified(promoted, types[index]) => types[index],
                Some(types) if self.types().compatible_unqualified(ty, types[index]) => {
                    self.extension(location, "prototypes that overrule the promotion of a parameter");
                    types[index]
                }
                Some(_) => fail!(self, location, "the parameter '{}' does not match the prototype", self.text(name)),
            };
            parameters.push((id, passed.unqualified()));
        }
        Ok(parameters)
    }
}
