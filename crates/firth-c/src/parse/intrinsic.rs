//! Calls of intrinsics. The [table](crate::features::Catalogue) gives an expression for each, which is read in place of
//! the call, in a scope where the parameters are bound. So an intrinsic costs nothing until it is used, needs no
//! inlining, and sees a constant argument as a constant at every level of optimization.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Parser;
use crate::check::{Meaning, Parsed, Purpose, fail};
use crate::features::{BUILTIN_PREFIX, Catalogue, Intrinsic};
use crate::name::Name;
use crate::source::Location;
use crate::token::Punct;
use crate::tree::{ExprId, ExprKind, Global, GlobalId, Linkage};
use crate::types::{Signature, Type};

/// An intrinsic with its types resolved.
pub(super) struct Known {
    row: Intrinsic,
    result: Type,
    parameters: Vec<(Name, Type)>,
    /// The words for types that its text uses.
    words: Vec<(Name, Type)>,
}

#[derive(Default)]
pub(super) struct Intrinsics {
    /// The typedef that the headers declare.
    marker: Name,
    known: FxHashMap<Name, Option<Rc<Known>>>,
    /// Those that are used as values, with the functions that are still to be defined for them.
    functions: Vec<(Name, GlobalId)>,
}

impl Parser<'_, '_> {
    /// The intrinsic that has this name, if its header has been included.
    #[inline]
    pub(super) fn intrinsic_named(&mut self, name: Name) -> Option<Rc<Known>> {
        let catalogue = Catalogue::of(self.types().target);
        if self.intrinsics.marker == Name::EMPTY {
            self.intrinsics.marker = self.checker.intern(catalogue.marker);
        }
        if self.checker.scopes.typedef(self.intrinsics.marker).is_none()
            && !self.text(name).starts_with(BUILTIN_PREFIX)
            && !self.is_in_intrinsic()
        {
            return None;
        }
        if !self.intrinsics.known.contains_key(&name) {
            let known = catalogue.find(self.text(name)).and_then(|row| self.resolve(row));
            self.intrinsics.known.insert(name, known.map(Rc::new));
        }
        self.intrinsics.known[&name].clone()
    }

    /// The intrinsic that a function is, which the program has only declared. The tables match more names than there are
    /// intrinsics, and a library may define those, so this holds only for reserved names and without vectors.
    #[inline]
    pub(super) fn redeclared_intrinsic(&mut self, name: Name, function: GlobalId) -> Option<Rc<Known>> {
        let is_external = |global: &Global| global.linkage == Linkage::External && global.body().is_none();
        if !self.text(name).starts_with('_') || !is_external(&self.checker.unit.globals[function]) {
            return None;
        }
        let known = self.intrinsic_named(name)?;
        let mut types = known.parameters.iter().map(|parameter| parameter.1).chain([known.result]);
        (!types.any(|ty| self.types().is_vector(ty))).then(|| known.clone())
    }

    fn is_in_intrinsic(&self) -> bool {
        self.checker.preprocessor.context.diagnostics.is_muted
    }

    fn resolve(&mut self, row: Intrinsic) -> Option<Known> {
        let checker = &mut self.checker;
        let parameters =
            row.parameters.iter().map(|(ty, name)| Some((checker.intern(name), checker.intrinsic_type(ty)?)));
        let parameters = parameters.collect::<Option<_>>()?;
        let mut words: Vec<&str> = row.body.split(|letter: char| !letter.is_alphanumeric() && letter != '_').collect();
        words.sort_unstable();
        words.dedup();
        let words =
            words.into_iter().filter_map(|word| checker.type_word(word).map(|ty| (checker.intern(word), ty))).collect();
        Some(Known { result: checker.intrinsic_type(&row.result)?, parameters, words, row })
    }

    /// A call of an intrinsic whose name has been read, or that as a function.
    pub(super) fn intrinsic_expression(&mut self, name: Name, known: &Known, location: Location) -> Parsed<ExprId> {
        if !self.token.is(Punct::LeftParen) {
            return Ok(self.intrinsic_function(name, known, location));
        }
        let mut arguments = self.arguments()?;
        if arguments.len() != known.parameters.len() {
            let (wanted, given) = (known.parameters.len(), arguments.len());
            let problem = if given < wanted { "few" } else { "many" };
            fail!(self.checker, location, "too {problem} arguments: '{}' takes {wanted}, not {given}", self.text(name));
        }
        for (index, (argument, &(_, ty))) in arguments.iter_mut().zip(&known.parameters).enumerate() {
            *argument = match self.is_in_intrinsic() {
                true => self.reinterpret(*argument, ty, location)?,
                false => self.checker.convert_as_if_assigned(*argument, ty, Purpose::Argument(index + 1))?,
            };
        }
        let meanings: Vec<_> = arguments.iter().map(|&argument| self.hold(argument, location)).collect();
        let bindings = known.parameters.iter().zip(&meanings).map(|(parameter, held)| (parameter.0, held.0));
        let words = known.words.iter().map(|&(word, ty)| (word, Meaning::Typedef(ty)));
        let result = self.read_text(&known.row.body, location, |parser| {
            parser.checker.scopes.enter();
            bindings.chain(words).for_each(|(name, meaning)| parser.checker.scopes.bind(name, meaning));
            let body = parser.nested(Self::expression)?;
            parser.reinterpret(body, known.result, location)
        })?;
        // As in any call, the last argument comes first.
        Ok(meanings
            .iter()
            .filter_map(|held| held.1)
            .fold(result, |rest, assignment| self.checker.sequence(assignment, rest)))
    }

    /// A table need not cast between vectors of one size.
    fn reinterpret(&mut self, value: ExprId, ty: Type, location: Location) -> Parsed<ExprId> {
        match self.types().record(ty) {
            Some(_) => self.checker.value(value),
            None => self.checker.cast(value, ty, location),
        }
    }

    /// What a parameter stands for, and the assignment that makes it so unless the argument is a constant.
    fn hold(&mut self, argument: ExprId, location: Location) -> (Meaning, Option<ExprId>) {
        let (unit, ty) = (&self.checker.unit, self.checker.unit.type_of(argument).unqualified());
        if self.types().is_integer(ty)
            && self.types().size_of(ty) <= 8
            && !unit.expressions[argument].has_effects
            && let Some(value) = unit.evaluate_integer(argument)
        {
            return (Meaning::Enumerator(value as i64, ty), None);
        }
        let local = self.checker.temporary(ty, location);
        let target = self.checker.make(ExprKind::Local(local), ty, location);
        (Meaning::Local(local), Some(self.checker.make(ExprKind::Assign(target, argument), ty, location)))
    }

    /// Runs a rule on text of our own, which no warning is about.
    fn read_text<T>(
        &mut self,
        text: &str,
        location: Location,
        parse: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        let was_muted = std::mem::replace(&mut self.checker.context().diagnostics.is_muted, true);
        let tokens = self.checker.preprocessor.tokens_of(text, location);
        let result = self.read_inserted(tokens, parse);
        self.checker.context().diagnostics.is_muted = was_muted;
        result
    }

    /// A function that does what the intrinsic does, and that is defined at the end of the unit.
    fn intrinsic_function(&mut self, name: Name, known: &Known, location: Location) -> ExprId {
        let earlier = self.intrinsics.functions.iter().find(|function| function.0 == name).map(|function| function.1);
        let global = earlier.unwrap_or_else(|| {
            let parameters = known.parameters.iter().map(|parameter| parameter.1).collect();
            let signature = Signature {
                result: known.result,
                parameters,
                variadic: false,
                prototyped: true,
                microsoft: false,
                convention: Default::default(),
            };
            let (ty, own) = (
                self.checker.unit.types.function(signature),
                self.checker.intern(&format!("__firth{}", self.text(name))),
            );
            let global = self.checker.unit.globals.push(Global::new(own, ty, location, Linkage::Internal));
            self.checker.scopes.link(own, global);
            self.intrinsics.functions.push((name, global));
            global
        });
        self.checker.global_reference(global, location)
    }

    /// Defines the functions that stand for intrinsics. Each may use what the file may, and is inlined where it can be.
    pub(super) fn define_intrinsic_functions(&mut self) {
        for (name, global) in std::mem::take(&mut self.intrinsics.functions) {
            let Global { name: own, location, .. } = self.checker.unit.globals[global];
            let Some(known) = self.intrinsic_named(name) else { continue };
            for (index, ty) in known.parameters.iter().map(|parameter| parameter.1).chain([known.result]).enumerate() {
                let word = self.checker.intern(&format!("__type{index}"));
                self.checker.scopes.bind(word, Meaning::Typedef(ty));
            }
            let count = known.parameters.len();
            let list = |item: fn(usize) -> String| (0..count).map(item).collect::<Vec<_>>().join(", ");
            let text = format!(
                "static __inline__ __attribute__((__always_inline__)) __type{count} {}({}) {{ return {}({}); }}",
                self.text(own),
                if count == 0 { "void".to_owned() } else { list(|index| format!("__type{index} p{index}")) },
                self.text(name),
                list(|index| format!("p{index}")),
            );
            _ = self.read_text(&text, location, Self::external_declaration);
        }
    }
}
