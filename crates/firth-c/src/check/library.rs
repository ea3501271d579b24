//! Recognizing the functions that [`crate::features`] knows, and giving their declarations what it says of them.

use super::Checker;
use crate::constant::{Constant, mathematical_value};
use crate::features::{
    format_of, is_free_in, is_library_builtin, known_function, library_name, mathematical_stem, size_arguments,
};
use crate::name::Name;
use crate::source::Location;
use crate::tree::{Constancy, ExprId, ExprKind, Flags, Global, GlobalId, Linkage};
use crate::types::{FloatKind, IntegerKind, Qualifiers, Signature, Type};

impl Checker<'_, '_> {
    fn prototype(&mut self, spelling: &str, real: FloatKind) -> Type {
        let types = &mut self.unit.types;
        let (mut list, mut is_pointer) = (Vec::new(), false);
        for letter in spelling.trim_end_matches('.').chars() {
            let ty = match letter {
                '*' => {
                    is_pointer = true;
                    continue;
                }
                'b' => Type::BOOL,
                'h' => IntegerKind::UnsignedShort.ty(),
                'i' => Type::INT,
                'u' => Type::UNSIGNED,
                'l' => Type::LONG,
                'z' => Type::SIZE,
                'L' => IntegerKind::LongLong.ty(),
                'Z' => IntegerKind::UnsignedLongLong.ty(),
                'x' => IntegerKind::UnsignedInt128.ty(),
                'd' => Type::DOUBLE,
                'e' => FloatKind::LongDouble.ty(),
                'R' => real.ty(),
                'C' => types.complex_of(real.ty()),
                'p' => Type::VOID_POINTER,
                'P' => types.pointer_to(Type::VOID.with(Qualifiers::CONST)),
                's' => types.pointer_to(types.char),
                'S' => types.pointer_to(types.char.with(Qualifiers::CONST)),
                'V' => types.decayed(self.va_list),
                _ => Type::VOID,
            };
            list.push(if std::mem::take(&mut is_pointer) { types.pointer_to(ty) } else { ty });
        }
        let result = list.remove(0);
        types.function(Signature {
            result,
            parameters: list,
            variadic: spelling.ends_with('.'),
            prototyped: true,
            microsoft: false,
            convention: Default::default(),
        })
    }

    fn may_assume_meaning(&self, name: &str) -> bool {
        let options = self.options();
        name.starts_with("__builtin_")
            || options.knows_library_function(name) && !(options.strict && is_free_in(options.standard, name))
    }

    /// The function behind a name that starts with `__builtin_`, if there is one.
    pub fn declare_builtin(&mut self, name: Name, location: Location) -> Option<GlobalId> {
        let text = self.text(name);
        (text.starts_with("__builtin_") && is_library_builtin(text)).then(|| self.declare_implicitly(name, location))
    }

    /// Declares a function that is called without a declaration. One of the library's gets its true type.
    pub fn declare_implicitly(&mut self, name: Name, location: Location) -> GlobalId {
        if let Some(known) = self.scopes.linked(name) {
            return known;
        }
        let text = self.text(name);
        let ty = match known_function(text).filter(|_| self.may_assume_meaning(text)) {
            Some(((prototype, ..), real)) => self.prototype(prototype, real),
            None => self.unit.types.function(Signature {
                result: Type::INT,
                parameters: Vec::new(),
                variadic: false,
                prototyped: false,
                microsoft: false,
                convention: Default::default(),
            }),
        };
        let id =
            self.unit.globals.push(Global { implicit: true, ..Global::new(name, ty, location, Linkage::External) });
        self.scopes.link(name, id);
        self.recognize(id);
        id
    }

    /// Gives a function what is known of the library function of that name, if its declaration fits.
    #[inline]
    pub fn recognize(&mut self, id: GlobalId) {
        let global = &mut self.unit.globals[id];
        if !std::mem::replace(&mut global.recognized, true) && global.linkage == Linkage::External {
            self.look_up(id);
        }
    }

    fn look_up(&mut self, id: GlobalId) {
        let Global { name, ty, symbol, .. } = self.unit.globals[id];
        let name = self.text(name).to_owned();
        if matches!(name.trim_start_matches('_'), "setjmp" | "sigsetjmp" | "savectx" | "vfork" | "getcontext") {
            self.unit.globals[id].attributes.set(Flags::RETURNS_TWICE);
        }
        let known = known_function(&name).filter(|_| self.may_assume_meaning(&name));
        let Some(((spelling, flags, builtin), real)) = known else { return };
        let prototype = self.prototype(spelling, real);
        let has_prototype = self.types().signature(ty).is_some_and(|signature| signature.prototyped);
        let is_open = self.function.as_ref().is_some_and(|function| function.global == id);
        let is_old_style = !has_prototype && (is_open || self.unit.globals[id].body().is_some());
        if is_old_style || !self.passes_alike(ty, prototype) {
            return;
        }
        let library_name = library_name(&name, real.format(self.types().long_double)).map(|plain| self.intern(&plain));
        let ty = if has_prototype { ty } else { self.with_parameters_of(ty, prototype) };
        let global = &mut self.unit.globals[id];
        global.ty = ty;
        global.is_mathematical = symbol.is_none() && mathematical_stem(&name).is_some();
        global.borrows_prototype = !has_prototype;
        global.is_standard = symbol.is_none();
        global.symbol = symbol.or(library_name);
        global.builtin = builtin.filter(|_| symbol.is_none());
        global.attributes.set(flags);
        global.attributes.code |= size_arguments(name.trim_start_matches("__builtin_"));
        global.attributes.format = global.attributes.format.or(format_of(&name, spelling));
    }

    /// Completes a declaration such as `char *malloc()`, whose result stays as it is.
    fn with_parameters_of(&mut self, declared: Type, prototype: Type) -> Type {
        let types = &mut self.unit.types;
        let (Some(declared), Some(known)) = (types.signature(declared), types.signature(prototype)) else {
            unreachable!("both are functions")
        };
        types.function(Signature { result: declared.result, ..known.clone() })
    }

    /// Rounding a `float` to an integer gives a `float`, so `floor(x)` is exactly `floorf(x)`. Returns that function and
    /// its argument, unless that function is the one being defined.
    pub fn narrower_rounding(&mut self, id: GlobalId, arguments: &[ExprId]) -> Option<(GlobalId, ExprId)> {
        let (&[argument], global) = (arguments, &self.unit.globals[id]) else { return None };
        let ExprKind::Convert(single) = self.unit.kind(argument) else { return None };
        let is_widened = [(single, FloatKind::Float), (argument, FloatKind::Double)]
            .iter()
            .all(|&(value, kind)| self.types().float(self.unit.type_of(value)) == Some(kind));
        let name = self.text(global.symbol.unwrap_or(global.name));
        let is_library = global.linkage == Linkage::External
            && global.body().is_none()
            && self.may_assume_meaning(self.text(global.name));
        if !(is_widened
            && self.options().optimize
            && is_library
            && matches!(name, "ceil" | "floor" | "round" | "trunc"))
        {
            return None;
        }
        let (narrower, caller) = (format!("__builtin_{name}f"), self.unit.globals[self.function.as_ref()?.global].name);
        let name = (!narrower.ends_with(self.text(caller))).then(|| self.intern(&narrower))?;
        Some((self.declare_builtin(name, self.location(argument))?, single))
    }

    /// Whether a declaration agrees with a prototype in all but what its pointers point to.
    fn passes_alike(&self, declared: Type, prototype: Type) -> bool {
        let types = self.types();
        let (Some(declared), Some(known)) = (types.signature(declared), types.signature(prototype)) else {
            return false;
        };
        let alike =
            |&a: &Type, &b: &Type| types.compatible_unqualified(a, b) || types.is_pointer(a) && types.is_pointer(b);
        !declared.microsoft
            && declared.convention == known.convention
            && alike(&declared.result, &known.result)
            && (!declared.prototyped
                || (declared.variadic, declared.parameters.len()) == (known.variadic, known.parameters.len())
                    && declared.parameters.iter().zip(&known.parameters).all(|(a, b)| alike(a, b)))
    }

    /// The value of a call of a mathematical function, if its arguments are constant.
    pub(super) fn mathematical_constant(
        &mut self,
        id: GlobalId,
        arguments: &[ExprId],
        result: Type,
        location: Location,
    ) -> Option<ExprId> {
        let (global, is_static) = (&self.unit.globals[id], self.in_static_initializer);
        if !global.is_mathematical || global.body().is_some() || self.options().rounding_math && !is_static {
            return None;
        }
        let mut numbers = Vec::new();
        for &argument in arguments {
            match if is_static { self.unit.evaluate_initializer(argument) } else { self.unit.evaluate(argument) }? {
                Constant::Real(number) => numbers.push(number),
                Constant::Complex(parts) => numbers.extend(parts),
                _ => return None,
            }
        }
        let value = mathematical_value(mathematical_stem(self.text(global.name))?, &numbers)?;
        let constant = self.constant(value.converted(result, self.types()), result, location);
        self.unit.expressions[constant].constancy = Constancy::Loose;
        Some(constant)
    }
}
