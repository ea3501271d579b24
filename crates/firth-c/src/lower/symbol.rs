//! The symbols of functions and objects: linkage, aliases, and which body a call to an inline function reaches.

use firth::ir::{self, Attributes, Symbol, SymbolData, SymbolKind};
use firth_table::Handle;

use super::{CallSite, Job, ModuleLowering};
use crate::constant::{Base, Constant};
use crate::context::Context;
use crate::name::Name;
use crate::options::DefaultVisibility;
use crate::tree::{Definition, ExprId, Flags, Global, GlobalId, LabelId, Linkage, TlsModel};
use crate::types::Type;

/// How many aliases may lead to one another, and how many arguments a call may forward.
const MAX_CHAIN: usize = 256;

/// Arrays of this size or more are aligned to it (System V ABI for x86-64, 3.1.2).
pub(super) const ARRAY_ALIGNMENT: u32 = 16;

pub(super) fn is_defined(global: &Global) -> bool {
    let attributes = &global.attributes;
    let is_alias = attributes.alias.is_some() && !attributes.has(Flags::WEAK_REFERENCE);
    !matches!(global.definition, Definition::None) || is_alias || attributes.resolver.is_some()
}

fn link_name<'a>(global: &Global, context: &'a Context) -> &'a str {
    context.names.text(global.symbol.unwrap_or(global.name)).trim_start_matches('*')
}

/// Whether a definition stays public in a unit that is the whole program.
fn is_named_from_outside(global: &Global, name: &str) -> bool {
    let attributes = &global.attributes;
    attributes.has(Flags::EXTERNALLY_VISIBLE.with(Flags::USED))
        || attributes.resolver.is_some()
        || name == "main"
        || ir::Symbols::LIBRARY_FUNCTIONS.contains(&name)
}

/// What a declaration promises about calls to a function.
pub(super) fn call_attributes(global: &Global) -> Attributes {
    let returns = if global.attributes.has(Flags::NO_RETURN) { Attributes::NONE } else { Attributes::ALWAYS_RETURNS };
    let table = [
        (Flags::NO_RETURN, Attributes::NO_RETURN),
        (Flags::RETURNS_TWICE, Attributes::RETURNS_TWICE),
        (Flags::CONST, Attributes::NO_MEMORY | returns),
        (Flags::PURE, Attributes::READ_ONLY | returns),
        (Flags::MALLOC, Attributes::ALLOCATES),
        (Flags::COLD, Attributes::COLD),
    ];
    // A fortified function may be declared pure, and yet its checks must run even if its result is not used.
    let is_checked = global.body().is_some_and(|body| body.measures_objects) && needs_copies(global);
    translate_flags(global, &table).without(if is_checked { Attributes::ALWAYS_RETURNS } else { Attributes::NONE })
}

fn translate_flags(global: &Global, table: &[(Flags, Attributes)]) -> Attributes {
    table.iter().filter(|row| global.attributes.has(row.0)).fold(Attributes::NONE, |all, row| all | row.1)
}

fn function_attributes(global: &Global) -> Attributes {
    let table = [
        (Flags::HOT, Attributes::HOT),
        (Flags::NO_INLINE, Attributes::NO_INLINE),
        (Flags::OPAQUE, Attributes::OPAQUE),
        (Flags::NO_PROFILE, Attributes::NO_PROFILE),
        (Flags::ALWAYS_INLINE, Attributes::ALWAYS_INLINE),
    ];
    let hint = if global.inline { Attributes::INLINE_HINT } else { Attributes::NONE };
    call_attributes(global) | translate_flags(global, &table) | hint | global.attributes.code.without_sizes()
}

impl<'a> ModuleLowering<'a> {
    /// Finds the definition behind each symbol's name. A body that only serves for inlining gives way to any other.
    pub(super) fn index_definitions(&mut self) {
        let globals = &self.unit.globals;
        let has_name = |global: &Global| global.linkage != Linkage::None || global.symbol.is_some();
        for id in globals.keys().filter(|&id| has_name(&globals[id]) && is_defined(&globals[id])) {
            let (global, name) = (&globals[id], link_name(&globals[id], self.context));
            let known = self.definitions_by_name.entry(name).or_insert(id);
            if globals[*known].is_inline_only() && !global.is_inline_only() {
                *known = id;
            } else if global.attributes.alias.is_some() && global.attributes.alias == globals[*known].attributes.alias {
                // The assembler lets an alias be stated twice.
            } else if *known != id && !global.is_inline_only() {
                self.errors.push((global.location, format!("the symbol '{name}' is defined twice")));
            }
        }
    }

    /// Whether a definition stays though nothing refers to it. Without optimization most do, as in GCC: programs gather
    /// tables in sections that way, and a debugger may call any function.
    pub(super) fn is_kept(&self, global: &Global) -> bool {
        let options = &self.context.options;
        match global.definition {
            _ if global.attributes.has(Flags::USED.with(Flags::EXTERNALLY_VISIBLE)) => true,
            _ if global.linkage == Linkage::External || global.name == Name::EMPTY || global.constexpr => false,
            Definition::Function(_) if global.attributes.has(Flags::ALWAYS_INLINE) || needs_copies(global) => false,
            Definition::Function(_) if global.inline => options.keep_inline_functions,
            Definition::Function(_) => !options.optimize || options.keep_static_functions,
            _ => (!options.optimize || global.ty.is_volatile()) && !self.holds_labels(global),
        }
    }

    /// Whether an object's value names labels, which exist only if their function is emitted.
    fn holds_labels(&self, global: &Global) -> bool {
        let Definition::Object(initializer) = global.definition else { return false };
        global.linkage == Linkage::None
            && self.unit.initializers[initializer].items.iter().any(|item| {
                let value = self.unit.evaluate_initializer(item.value);
                matches!(value, Some(Constant::Address(Base::Label(_), _) | Constant::LabelDifference(..)))
            })
    }

    /// Builtins, and the calls that the compiler makes up, go to the `asm` label that the function was declared with.
    /// A `static` function stands in for the library's only if it is marked as used.
    pub(super) fn bind_library(&mut self) {
        let (unit, names) = (self.unit, &self.context.names);
        let mut bound = Vec::new();
        for id in unit.globals.keys() {
            let global = &unit.globals[id];
            if global.symbol.is_none() && !global.attributes.has(Flags::USED) || !unit.types.is_function(global.ty) {
                continue;
            }
            let name = names.text(global.name);
            let is_called_unseen = ir::Symbols::LIBRARY_FUNCTIONS.contains(&name);
            if global.linkage != Linkage::External {
                let stands_in = global.attributes.has(Flags::USED) && (is_called_unseen || name.starts_with("__"));
                bound.extend((stands_in && is_defined(global)).then_some((name, id)));
            } else if global.symbol.is_some() && !name.starts_with("__builtin_") {
                self.relabelled.insert(name, id);
                bound.extend(is_called_unseen.then_some((name, id)));
            }
        }
        for (name, id) in bound {
            let symbol = self.symbol(id);
            self.module.symbols.library.push((name.to_owned(), symbol));
        }
    }

    /// The symbol of a function or an object.
    pub(super) fn symbol(&mut self, id: GlobalId) -> Symbol {
        if let Some(known) = self.symbols[id.index()] {
            return known;
        }
        let (global, names) = (&self.unit.globals[id], &self.context.names);
        let referent = global.attributes.alias.filter(|_| global.attributes.has(Flags::WEAK_REFERENCE));
        let name = referent.map_or(link_name(global, self.context), |referent| names.text(referent));
        if names.text(global.name).starts_with("__builtin_")
            && let Some(&declared) = self.relabelled.get(name)
        {
            return self.symbol(declared);
        }
        if global.builtin.is_some() && name.starts_with("__builtin_") {
            self.errors.push((global.location, format!("'{name}' has no address, so it can only be called")));
        }
        let symbol = if global.linkage == Linkage::None && global.symbol.is_none() {
            let stem = if global.name == Name::EMPTY { "literal" } else { name };
            self.declare(id, format!("{stem}.{}", self.module.symbols.len()))
        } else {
            self.named_symbol(name, id)
        };
        // A strong reference to an undefined symbol outweighs a weak reference.
        let data = &mut self.module.symbols[symbol];
        if referent.is_none()
            && !global.attributes.has(Flags::WEAK)
            && !self.definitions_by_name.contains_key(name)
            && data.linkage == ir::Linkage::Weak
        {
            data.linkage = ir::Linkage::External;
        }
        *self.symbols[id.index()].insert(symbol)
    }

    /// The symbol of a name, which its definition describes if there is one, and `declaration` otherwise.
    fn named_symbol(&mut self, name: &'a str, declaration: GlobalId) -> Symbol {
        if let Some(&known) = self.symbols_by_name.get(name) {
            return known;
        }
        let id = self.definitions_by_name.get(name).copied().unwrap_or(declaration);
        let symbol = self.declare(id, name.to_owned());
        self.symbols_by_name.insert(name, symbol);
        let attributes = &self.unit.globals[id].attributes;
        if attributes.alias.is_some() && !attributes.has(Flags::WEAK_REFERENCE) {
            self.define_alias(symbol, id);
        } else if let Some(resolver) = attributes.resolver {
            self.define_indirect_function(symbol, id, resolver);
        }
        symbol
    }

    /// A function of the C library or of the compiler's runtime.
    pub(super) fn runtime_function(&mut self, name: &'a str) -> Symbol {
        if let Some(&known) = self.relabelled.get(name).or(self.definitions_by_name.get(name)) {
            return self.symbol(known);
        }
        let module = &mut self.module;
        let declare = || module.declare(SymbolData::new(name, SymbolKind::Function, ir::Linkage::External));
        *self.symbols_by_name.entry(name).or_insert_with(declare)
    }

    /// Adds the symbol for a global, and queues its definition.
    fn declare(&mut self, id: GlobalId, name: String) -> Symbol {
        let data = self.describe(id, name);
        let has_body = data.linkage == ir::Linkage::InlineOnly
            || !matches!(self.unit.globals[id].definition, Definition::None) && !self.unit.globals[id].is_inline_only();
        let symbol = self.module.declare(data);
        if has_body && self.unit.globals[id].attributes.alias.is_none() {
            self.jobs.push_back(Job { symbol, global: id, call_site: CallSite::default() });
        }
        symbol
    }

    fn describe(&mut self, id: GlobalId, name: String) -> SymbolData {
        let (global, types, options) = (&self.unit.globals[id], &self.unit.types, &self.context.options);
        let (attributes, is_function) = (&global.attributes, types.is_function(global.ty));
        let kind = if is_function { SymbolKind::Function } else { SymbolKind::Data };
        let mut data = SymbolData::new(name, kind, self.linkage(global));
        let defined_here = is_defined(global) && !global.is_inline_only();
        if options.is_whole_program && defined_here && !is_named_from_outside(global, &data.name) {
            data.linkage = ir::Linkage::Internal;
        }
        data.visibility = match attributes.visibility.or(defined_here.then_some(options.visibility)) {
            _ if data.is_local() => ir::Visibility::Default,
            Some(DefaultVisibility::Hidden | DefaultVisibility::Internal) => ir::Visibility::Hidden,
            Some(DefaultVisibility::Protected) => ir::Visibility::Protected,
            _ => ir::Visibility::Default,
        };
        data.keep = defined_here && self.is_kept(global);
        data.retain = attributes.has(Flags::RETAIN) && defined_here;
        data.section = attributes.section.map(|section| self.context.names.text(section).to_owned());
        data.align = attributes.alignment.unwrap_or(1);
        if defined_here || global.is_inline_only() {
            data.position = self.position(global.location);
        }
        if is_function {
            data.attributes = function_attributes(global);
            data.standard = global.is_standard && !is_defined(global) && options.knows_library_function(&data.name);
            return data;
        }
        let is_long_array = types.is_array(global.ty) && types.size_of(global.ty) >= ARRAY_ALIGNMENT.into();
        let preferred = if is_long_array && defined_here && data.section.is_none() { ARRAY_ALIGNMENT } else { 1 };
        data.align = attributes.alignment.unwrap_or(types.alignment_of(global.ty).max(preferred));
        data.read_only = global.ty.is_const() && !global.ty.is_volatile() && !global.ty.is_atomic();
        let is_written = !data.read_only && !global.thread_local && matches!(global.definition, Definition::Object(_));
        if options.zeros_in_data && is_written {
            data.section.get_or_insert_with(|| ".data".into());
        }
        data.thread_local = global.thread_local.then_some(match attributes.tls_model {
            None | Some(TlsModel::GlobalDynamic) => ir::TlsModel::GlobalDynamic,
            Some(TlsModel::LocalDynamic) => ir::TlsModel::LocalDynamic,
            Some(TlsModel::InitialExec) => ir::TlsModel::InitialExec,
            Some(TlsModel::LocalExec) => ir::TlsModel::LocalExec,
        });
        data
    }

    fn linkage(&self, global: &Global) -> ir::Linkage {
        let (attributes, options) = (&global.attributes, &self.context.options);
        let may_be_common =
            matches!(global.definition, Definition::Tentative) && attributes.section.is_none() && !global.thread_local;
        if attributes.has(Flags::WEAK_REFERENCE) {
            ir::Linkage::Weak
        } else if global.linkage != Linkage::External && is_defined(global) && attributes.resolver.is_none() {
            ir::Linkage::Internal
        } else if attributes.has(Flags::WEAK) {
            ir::Linkage::Weak
        } else if global.is_inline_only()
            && options.optimize
            && !needs_copies(global)
            && !attributes.has(Flags::NO_INLINE)
        {
            ir::Linkage::InlineOnly
        } else if may_be_common
            && (attributes.has(Flags::COMMON) || options.common && !attributes.has(Flags::NO_COMMON))
        {
            ir::Linkage::Common
        } else {
            ir::Linkage::External
        }
    }

    fn define_alias(&mut self, symbol: Symbol, alias: GlobalId) {
        let (unit, names) = (self.unit, &self.context.names);
        let next =
            |&id: &GlobalId| self.definitions_by_name.get(names.text(unit.globals[id].attributes.alias?)).copied();
        let last = std::iter::successors(Some(alias), next).take(MAX_CHAIN).last();
        let Some(target) =
            last.filter(|&id| unit.globals[id].attributes.alias.is_none() && !unit.globals[id].is_inline_only())
        else {
            let message = format!(
                "'{}' is an alias of something that this file does not define",
                names.text(unit.globals[alias].name)
            );
            return self.errors.push((unit.globals[alias].location, message));
        };
        if unit.types.is_function(unit.globals[alias].ty) != unit.types.is_function(unit.globals[target].ty) {
            self.errors.push((unit.globals[alias].location, "a function and an object cannot be aliases".into()));
        }
        if let Some(resolver) = unit.globals[target].attributes.resolver {
            return self.define_indirect_function(symbol, alias, resolver);
        }
        let target = self.symbol(target);
        let data = &mut self.module.symbols[symbol];
        (data.kind, data.defined) = (SymbolKind::Alias(target), true);
    }

    /// The IR sees an `ifunc` as an external function, which a few directives define.
    fn define_indirect_function(&mut self, symbol: Symbol, id: GlobalId, resolver: Name) {
        let global = &self.unit.globals[id];
        let Some(&resolver) = self
            .definitions_by_name
            .get(self.context.names.text(resolver))
            .filter(|&&resolver| self.unit.globals[resolver].body().is_some())
        else {
            return self
                .errors
                .push((global.location, "the resolver of an 'ifunc' must be defined in this file".into()));
        };
        let resolver = self.symbol(resolver);
        self.module.symbols[resolver].keep = true;
        let [name, resolver] = [symbol, resolver].map(|symbol| format!("{:?}", self.module.symbols[symbol].name));
        let data = &mut self.module.symbols[symbol];
        let binding = match data.linkage {
            _ if global.linkage != Linkage::External => None,
            ir::Linkage::Weak => Some("weak"),
            _ => Some("globl"),
        };
        // The address of an `ifunc` is never the symbol's own, so code must not take it for a near one.
        let visibility = match std::mem::take(&mut data.visibility) {
            ir::Visibility::Hidden => Some("hidden"),
            ir::Visibility::Protected => Some("protected"),
            _ => None,
        };
        let export: String =
            [binding, binding.and(visibility)].iter().flatten().map(|word| format!(".{word} {name}\n")).collect();
        self.module.assembly.push(format!("{export}.type {name}, @gnu_indirect_function\n.set {name}, {resolver}"));
    }

    /// Gives a definition the versioned names that `symver` asks for.
    pub(super) fn add_versions(&mut self, id: GlobalId, versions: Name) {
        let global = &self.unit.globals[id];
        if !is_defined(global) || global.linkage != Linkage::External {
            return self.errors.push((global.location, "'symver' needs a definition that is not 'static'".into()));
        }
        let symbol = self.symbol(id);
        for version in self.context.names.text(versions).split(',') {
            self.module.assembly.push(format!(".symver {:?}, {version}", self.module.symbols[symbol].name));
        }
    }

    /// The function that a direct call reaches, and whether it takes the arguments for `...` as named parameters.
    ///
    /// A function that must be inlined though its external definition lies elsewhere gets a private copy, so that its
    /// body can call the external one under the same name, as glibc's fortified functions do. One that uses
    /// `__builtin_va_arg_pack` or `__builtin_object_size` gets a copy for each set of answers that its calls give.
    pub(super) fn callee(
        &mut self,
        id: GlobalId,
        arguments: &[ExprId],
        extra: &[Type],
        caller: GlobalId,
    ) -> (Symbol, bool) {
        let global = &self.unit.globals[id];
        if !needs_copies(global) || id == caller || extra.len() > MAX_CHAIN {
            return (self.symbol(id), false);
        }
        let forwards = global.body().is_some_and(|body| body.forwards_arguments);
        let measured = if global.body().is_some_and(|body| body.measures_objects) { arguments } else { &[] };
        let measure = |&pointer| [false, true].map(|innermost| self.unit.most_bytes_left(pointer, innermost, |_| None));
        let key = (
            id,
            CallSite {
                is_wrapped: false,
                forwarded: forwards.then(|| extra.to_vec()),
                object_sizes: measured.iter().map(measure).collect(),
            },
        );
        if let Some(&copy) = self.copies.get(&key) {
            return (copy, forwards);
        }
        let name = format!("{}.inline.{}", self.context.names.text(global.name), self.copies.len());
        let mut data = self.describe(id, name);
        (data.linkage, data.visibility, data.keep) = (ir::Linkage::Internal, ir::Visibility::Default, false);
        let symbol = self.module.declare(data);
        self.jobs.push_back(Job { symbol, global: id, call_site: key.1.clone() });
        self.copies.insert(key, symbol);
        (symbol, forwards)
    }

    pub(super) fn label_symbol(&mut self, label: LabelId) -> Symbol {
        let module = &mut self.module;
        let declare = || {
            module.declare(SymbolData::new(
                format!(".Llabel.{}", label.index()),
                SymbolKind::Label,
                ir::Linkage::Private,
            ))
        };
        *self.labels.entry(label).or_insert_with(declare)
    }
}

pub(super) fn needs_copies(global: &Global) -> bool {
    global.is_inline_only() && global.attributes.has(Flags::ALWAYS_INLINE)
        || global.body().is_some_and(|body| body.forwards_arguments)
}
