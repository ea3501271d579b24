//! Instantiating modules, and calling their functions.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use firth::ir::TrapCode;
use firth::{Code, Jit, Options};
use wasmparser::{
    ConstExpr, DataKind, ElementItems, ElementKind, ExternalKind, FuncType, Operator, TableInit, TypeRef, ValType,
};

use crate::objects::{Exception, Function, Global, KeptExceptions, Memory, Objects, Segment, Table, Tag};
use crate::trampolines::{self, Host};
use crate::{Error, Module, Value, translate, trap, unsupported};

/// Instances that may refer to one another. They all live as long as it does, on one thread.
pub struct Store {
    jit: Jit,
    /// Tells its objects from those of other stores.
    identity: Rc<()>,
    type_ids: HashMap<(Vec<Vec<TypePart>>, usize), u32>,
    /// For each type, the code through which the host calls a function.
    entries: HashMap<u32, Code>,
    instances: Vec<Rc<Objects>>,
    hosts: Vec<(Rc<Function>, Rc<Host>)>,
    code: Vec<Code>,
    kept_exceptions: Rc<KeptExceptions>,
}

/// A function's type is a list of these.
#[derive(Clone, PartialEq, Eq, Hash)]
enum TypePart {
    Plain(ValType),
    /// A reference, perhaps null, to a type with this id; or to the one with this place in the same group.
    Outer(bool, u32),
    Inner(bool, usize),
    Arrow,
}

/// What a module imports or exports.
#[derive(Clone)]
pub struct Extern {
    object: Object,
    store: Rc<()>,
}

#[derive(Clone)]
enum Object {
    Function(Rc<Function>),
    Table(Rc<Table>),
    Memory(Rc<Memory>),
    Global(Rc<Global>),
    Tag(Rc<Tag>),
}

/// An instance's exports, by their names.
pub type Instance = HashMap<String, Extern>;

impl Extern {
    /// The contents of a memory.
    pub fn bytes(&self) -> Option<&[Cell<u8>]> {
        if let Object::Memory(memory) = &self.object { Some(memory.bytes()) } else { None }
    }
}

impl Store {
    pub fn new(mut options: Options) -> Store {
        // A large frame must not jump over the end of the stack.
        options.probe_stack = true;
        let mut jit = Jit::new(options);
        jit.bind_to_process(false);
        let (identity, type_ids, entries, instances, hosts, code, kept_exceptions) = Default::default();
        Store { jit, identity, type_ids, entries, instances, hosts, code, kept_exceptions }
    }

    /// The compiler, for example to show its code to perf.
    pub fn jit(&mut self) -> &mut Jit {
        &mut self.jit
    }

    /// Where the time of the latest compilation went.
    pub fn timings(&self) -> &[firth::Timing] {
        self.code.last().map_or(&[], |code| &code.report().timings)
    }

    /// A function for modules to import. The process ends if `body` panics, or gives results of other types.
    pub fn host_function(
        &mut self,
        ty: &FuncType,
        body: impl Fn(&[Value]) -> Vec<Value> + 'static,
    ) -> Result<Extern, Error> {
        if ty
            .params()
            .iter()
            .chain(ty.results())
            .any(|ty| ty.as_reference_type().is_some_and(|it| it.is_concrete_type_ref()))
        {
            return Err(unsupported(ty));
        }
        let host = Rc::new(Host { ty: ty.clone(), body: Box::new(body) });
        let (code, address) = trampolines::exit(&self.jit, &host)?;
        let type_id = self.intern(std::slice::from_ref(ty), &[])[0];
        let function = Rc::new(Function { code: Cell::new(address), type_id, ty: ty.clone() });
        self.code.push(code);
        self.hosts.push((function.clone(), host));
        Ok(Extern { object: Object::Function(function), store: self.identity.clone() })
    }

    /// Links, compiles and starts a module.
    pub fn instantiate(&mut self, module: &Module<'_>, imports: &[Extern]) -> Result<Instance, Error> {
        let mut objects = Objects { kept_exceptions: self.kept_exceptions.clone(), ..Objects::default() };
        for &count in &module.groups {
            let ids = self.intern(&module.types[objects.type_ids.len()..][..count], &objects.type_ids);
            objects.type_ids.extend(ids);
        }
        for (index, import) in module.imports.iter().enumerate() {
            let given = imports.get(index).filter(|given| Rc::ptr_eq(&given.store, &self.identity));
            if !given.is_some_and(|given| objects.import(import.ty, given.object.clone())) {
                return Err(Error::Link(format!("incompatible import type for {}.{}", import.module, import.name)));
            }
        }
        let mut visible = HashSet::new();
        objects.define(module, &mut visible)?;
        visible.extend(module.start);
        visible.extend(module.exports.iter().filter(|it| it.kind == ExternalKind::Func).map(|it| it.index));
        self.code.push(translate::compile(&self.jit, module, &objects, &visible)?);

        // Its functions may get into the tables of others, even if it then traps.
        let objects = Rc::new(objects);
        self.instances.push(objects.clone());
        objects.initialize(module)?;
        module.start.map(|start| self.invoke(&objects.functions[start as usize], &[])).transpose()?;
        let export = |export: &wasmparser::Export<'_>| {
            let object = objects.export(export.kind, export.index as usize);
            (export.name.to_owned(), Extern { object, store: self.identity.clone() })
        };
        Ok(module.exports.iter().map(export).collect())
    }

    /// Calls a function, or reads a global.
    pub fn call(&mut self, target: &Extern, arguments: &[Value]) -> Result<Vec<Value>, Error> {
        match &target.object {
            _ if !Rc::ptr_eq(&target.store, &self.identity) => Err(Error::Invalid("it is of another store".to_owned())),
            Object::Function(function) => self.invoke(function, arguments),
            Object::Global(global) => Ok(vec![Value::from_bits(global.bits(), global.ty.content_type)]),
            _ => Err(Error::Invalid("it is neither a function nor a global".to_owned())),
        }
    }

    fn invoke(&mut self, function: &Function, arguments: &[Value]) -> Result<Vec<Value>, Error> {
        let (params, results) = (function.ty.params(), function.ty.results());
        let bits: Option<Vec<u128>> = arguments.iter().zip(params).map(|(value, &ty)| value.to_bits(ty)).collect();
        let wrong = || Error::Invalid(format!("the arguments do not suit {}", function.ty));
        let mut cells = bits.filter(|_| arguments.len() == params.len()).ok_or_else(wrong)?;
        cells.resize(params.len().max(results.len()), 0);
        if !self.entries.contains_key(&function.type_id) {
            self.entries.insert(function.type_id, trampolines::entry(&self.jit, &function.ty)?);
        }
        // SAFETY: the entry is for this type, the cells suit that, and no frame in between has anything to drop.
        let exception = unsafe {
            let entry: trampolines::Entry =
                self.entries[&function.type_id].function(trampolines::NAME).expect("it is there");
            firth::runtime::catch_traps(|| entry(function.code.get(), cells.as_mut_ptr()))
        };
        let exception =
            exception.map_err(|trap| Error::Trap(trap.code, trap.position.map(|position| position.line)))?;
        if !exception.is_null() {
            // SAFETY: the entry has caught it.
            unsafe { Exception::release(exception) };
            return Err(Error::Exception);
        }
        Ok(cells.into_iter().zip(results).map(|(bits, &ty)| Value::from_bits(bits, ty)).collect())
    }

    /// The ids of a recursive group's types, which follow those with the ids `earlier` in their module.
    fn intern(&mut self, group: &[FuncType], earlier: &[u32]) -> Vec<u32> {
        let part = |&ty: &ValType| {
            let target =
                ty.as_reference_type().and_then(|it| Some((it.is_nullable(), it.type_index()?.as_module_index()?)));
            target.map_or(TypePart::Plain(ty), |(is_nullable, index)| match earlier.get(index as usize) {
                Some(&id) => TypePart::Outer(is_nullable, id),
                None => TypePart::Inner(is_nullable, index as usize - earlier.len()),
            })
        };
        let parts = |ty: &FuncType| {
            ty.params().iter().map(part).chain([TypePart::Arrow]).chain(ty.results().iter().map(part)).collect()
        };
        let key: Vec<Vec<TypePart>> = group.iter().map(parts).collect();
        let id = |place| {
            let next = self.type_ids.len() as u32;
            *self.type_ids.entry((key.clone(), place)).or_insert(next)
        };
        (0..group.len()).map(id).collect()
    }
}

/// Whether something with this size and maximum can stand for one with the second pair.
fn has_limits((size, maximum): (u64, Option<u64>), (least, most): (u64, Option<u64>)) -> bool {
    size >= least && most.is_none_or(|most| maximum.is_some_and(|maximum| maximum <= most))
}

impl Objects {
    /// Adds an import, if it has the type that is asked for.
    fn import(&mut self, wanted: TypeRef, given: Object) -> bool {
        match (wanted, given) {
            (TypeRef::Func(index), Object::Function(it)) if it.type_id == self.type_ids[index as usize] => {
                self.functions.push(it);
            }
            (TypeRef::Tag(ty), Object::Tag(it)) if it.type_id == self.type_ids[ty.func_type_idx as usize] => {
                self.tags.push(it)
            }
            (TypeRef::Global(ty), Object::Global(it)) if it.ty == ty => self.globals.push(it),
            (TypeRef::Table(ty), Object::Table(it))
                if it.ty.element_type == ty.element_type
                    && has_limits((it.length.get(), it.ty.maximum), (ty.initial, ty.maximum)) =>
            {
                self.tables.push(it);
            }
            (TypeRef::Memory(ty), Object::Memory(it))
                if has_limits(
                    (it.size.get() >> crate::objects::PAGE_BITS, it.ty.maximum),
                    (ty.initial, ty.maximum),
                ) =>
            {
                self.memory = Some(it);
            }
            _ => return false,
        }
        true
    }

    fn export(&self, kind: ExternalKind, index: usize) -> Object {
        match kind {
            ExternalKind::Table => Object::Table(self.tables[index].clone()),
            ExternalKind::Memory => Object::Memory(self.memory().clone()),
            ExternalKind::Global => Object::Global(self.globals[index].clone()),
            ExternalKind::Tag => Object::Tag(self.tags[index].clone()),
            ExternalKind::Func | ExternalKind::FuncExact => Object::Function(self.functions[index].clone()),
        }
    }

    /// Adds what the module defines. `visible` gains the functions that there are references to.
    fn define(&mut self, module: &Module<'_>, visible: &mut HashSet<u32>) -> Result<(), Error> {
        let type_of = |&index: &u32| (self.type_ids[index as usize], module.types[index as usize].clone());
        let functions = module.functions.iter().map(type_of);
        self.functions.extend(functions.map(|(type_id, ty)| Rc::new(Function { code: Cell::new(0), type_id, ty })));
        self.tags.extend(module.tags.iter().map(type_of).map(|(type_id, ty)| Rc::new(Tag { type_id, ty })));
        for &ty in &module.memories {
            self.memory = Some(Rc::new(Memory::new(ty).map_err(Error::System)?));
        }
        for global in &module.globals {
            let initial = self.evaluate(&global.init_expr, visible)?;
            self.globals.push(Rc::new(Global { ty: global.ty, initial, address: Cell::new(0) }));
        }
        for table in &module.tables {
            let filler = if let TableInit::Expr(filler) = &table.init { self.evaluate(filler, visible)? } else { 0 };
            self.tables.push(Rc::new(Table::new(table.ty, filler as u64).map_err(Error::System)?));
        }
        for element in &module.elements {
            let items: Result<Vec<u64>, Error> = match element.items.clone() {
                ElementItems::Functions(all) => {
                    all.into_iter().map(|index| Ok(self.reference(index?, visible))).collect()
                }
                ElementItems::Expressions(_, all) => {
                    all.into_iter().map(|it| Ok(self.evaluate(&it?, visible)? as u64)).collect()
                }
            };
            self.elements.push(Rc::new(Segment(RefCell::new(items?))));
        }
        self.data.extend(module.data.iter().map(|data| Rc::new(Segment(RefCell::new(data.data.to_vec())))));
        Ok(())
    }

    fn reference(&self, function: u32, visible: &mut HashSet<u32>) -> u64 {
        visible.insert(function);
        Rc::as_ptr(&self.functions[function as usize]) as u64
    }

    fn evaluate(&self, expression: &ConstExpr<'_>, visible: &mut HashSet<u32>) -> Result<u128, Error> {
        let mut operators = expression.get_operators_reader();
        let bits = match operators.read()? {
            Operator::I32Const { value } => (value as u32).into(),
            Operator::I64Const { value } => (value as u64).into(),
            Operator::F32Const { value } => value.bits().into(),
            Operator::F64Const { value } => value.bits().into(),
            Operator::V128Const { value } => value.i128() as u128,
            Operator::RefNull { .. } => 0,
            Operator::RefFunc { function_index } => self.reference(function_index, visible).into(),
            Operator::GlobalGet { global_index } => self.globals[global_index as usize].initial,
            other => return Err(unsupported(other)),
        };
        match operators.read()? {
            Operator::End => Ok(bits),
            other => Err(unsupported(other)),
        }
    }

    /// Copies the active segments to their places.
    fn initialize(&self, module: &Module<'_>) -> Result<(), Error> {
        let start = |offset| self.evaluate(offset, &mut HashSet::new()).map(|bits| bits as u64);
        let check = |fits: u64, code| if fits == 0 { Err(Error::Trap(code, None)) } else { Ok(()) };
        for (element, segment) in module.elements.iter().zip(&self.elements) {
            if let ElementKind::Active { table_index, offset_expr } = &element.kind {
                let (table, count) = (&self.tables[table_index.unwrap_or(0) as usize], segment.0.borrow().len() as u64);
                check(table.init(segment, start(offset_expr)?, 0, count), trap::TABLE)?;
            }
            if !matches!(element.kind, ElementKind::Passive) {
                segment.discard();
            }
        }
        for (data, segment) in module.data.iter().zip(&self.data) {
            if let DataKind::Active { offset_expr, .. } = &data.kind {
                check(self.memory().init(segment, start(offset_expr)?, 0, data.data.len() as u64), TrapCode::MEMORY)?;
                segment.discard();
            }
        }
        Ok(())
    }
}
