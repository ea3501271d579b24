//! From WebAssembly's instructions to Firth's.
//!
//! The operand stack exists only while translating, as a list of nodes. Each local, and each value that a branch
//! carries, is a variable of the builder's. An instruction's offset in the module serves as its line.

mod calls;
mod control;
mod numeric;
mod simd;
mod state;

use std::collections::HashSet;
use std::rc::Rc;

use firth::ir::{self, Attributes, Builder, Data, FileId, Linkage, Node, Position, Symbol, Type, Variable};
use firth::{Code, Jit};
use wasmparser::{ExternalKind, FuncType, FunctionBody, Operator};

use crate::objects::Objects;
use crate::value::{firth_type, signature};
use crate::{Error, Module, unsupported};

/// What the functions of one instance share.
struct Environment<'a> {
    module: &'a Module<'a>,
    objects: &'a Objects,
    file: FileId,
    /// The symbol of each function and of each mutable global that the module defines.
    functions: Vec<Option<Symbol>>,
    globals: Vec<Option<Symbol>>,
}

/// Compiles an instance, and tells its objects where they lie. Only the `visible` functions are sure to get an address.
pub fn compile(jit: &Jit, module: &Module<'_>, objects: &Objects, visible: &HashSet<u32>) -> Result<Code, Error> {
    let mut output = ir::Module::new("wasm");
    let linkage = |is_visible| if is_visible { Linkage::External } else { Linkage::Internal };
    let (first_function, first_global) =
        (objects.functions.len() - module.bodies.len(), objects.globals.len() - module.globals.len());
    let (mut functions, mut globals) = (vec![None; objects.functions.len()], vec![None; objects.globals.len()]);
    for (index, place) in functions.iter_mut().enumerate().skip(first_function) {
        let symbol = output.declare_function(format!("function{index}"), linkage(visible.contains(&(index as u32))));
        // Endless recursion must exhaust the stack.
        output.symbols[symbol].attributes = Attributes::NO_TAIL_CALLS;
        *place = Some(symbol);
    }
    let exported: HashSet<u32> =
        module.exports.iter().filter(|it| it.kind == ExternalKind::Global).map(|it| it.index).collect();
    for (index, global) in objects.globals.iter().enumerate().skip(first_global).filter(|entry| entry.1.ty.mutable) {
        let symbol = output.declare_data(format!("global{index}"), linkage(exported.contains(&(index as u32))), 16);
        output.define_data(symbol, Data::new(16, global.initial.to_le_bytes().into()));
        globals[index] = Some(symbol);
    }
    let environment = Environment { module, objects, file: output.files.push("wasm".to_owned()), functions, globals };
    for (index, body) in (first_function..).zip(&module.bodies) {
        let function = translate(&environment, &objects.functions[index].ty, body)?;
        output.define_function(environment.functions[index].expect("it was declared"), function);
    }

    let code = jit.compile(output)?;
    let address = |name: String| code.address(&name).map_or(0, |address| address as usize);
    for (index, function) in objects.functions.iter().enumerate().skip(first_function) {
        function.code.set(address(format!("function{index}")));
    }
    for index in exported.into_iter().map(|index| index as usize).filter(|&index| index >= first_global) {
        objects.globals[index].address.set(address(format!("global{index}")));
    }
    Ok(code)
}

struct Translator<'a> {
    environment: &'a Environment<'a>,
    builder: Builder<'a>,
    locals: Vec<Variable>,
    stack: Vec<Node>,
    frames: Vec<control::Frame>,
    /// In code that cannot be reached, how many blocks have been opened since.
    dead_depth: Option<u32>,
}

fn translate(environment: &Environment<'_>, ty: &FuncType, body: &FunctionBody<'_>) -> Result<ir::Function, Error> {
    let mut function = ir::Function::new(signature(ty));
    let (locals, stack, frames) = Default::default();
    let mut translator =
        Translator { environment, builder: Builder::new(&mut function), locals, stack, frames, dead_depth: None };
    for index in 0..ty.params().len() {
        let value = translator.builder.param(index);
        translator.add_local(value);
    }
    for declaration in body.get_locals_reader()? {
        let (count, ty) = declaration?;
        let zero = translator.builder.bits(firth_type(ty), 0);
        (0..count).for_each(|_| translator.add_local(zero));
    }
    translator.open_block(0, ty.results());
    for operator in body.get_operators_reader()?.into_iter_with_offsets() {
        let (operator, offset) = operator?;
        translator.builder.set_position(Position::new(environment.file, offset as u32, 0));
        translator.operator(&operator)?;
    }
    if translator.dead_depth.is_none() {
        translator.builder.ret(&translator.stack);
    }
    Ok(function)
}

impl Translator<'_> {
    fn operator(&mut self, operator: &Operator<'_>) -> Result<(), Error> {
        if self.dead_depth.is_some() {
            self.skip(operator);
            return Ok(());
        }
        let is_known = self.state(operator)
            || self.numeric(operator)
            || self.control(operator)?
            || self.call(operator)
            || self.simd(operator);
        if is_known { Ok(()) } else { Err(unsupported(operator)) }
    }

    fn add_local(&mut self, value: Node) {
        let variable = self.builder.variable(self.builder.ty(value));
        self.builder.write(variable, value);
        self.locals.push(variable);
    }

    fn pop<const N: usize>(&mut self) -> [Node; N] {
        let start = self.stack.len() - N;
        let values = std::array::from_fn(|index| self.stack[start + index]);
        self.stack.truncate(start);
        values
    }

    fn pop_many(&mut self, count: usize) -> Vec<Node> {
        self.stack.split_off(self.stack.len() - count)
    }

    /// Pops an `i32`, as a `bool`.
    fn pop_condition(&mut self) -> Node {
        let [value] = self.pop();
        self.builder.binary_int(ir::Op::Ne, value, 0)
    }

    /// Pops integers, each as an `i64`.
    fn pop_words<const N: usize>(&mut self) -> [Node; N] {
        self.pop().map(|value| self.resize(Type::I64, value))
    }

    /// An integer with zeros added, or its upper bits dropped.
    fn resize(&mut self, ty: Type, value: Node) -> Node {
        match self.builder.ty(value).bits().cmp(&ty.bits()) {
            std::cmp::Ordering::Less => self.builder.zero_extend(ty, value),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.builder.truncate(ty, value),
        }
    }

    /// Replaces the top `N` values with what `build` makes of them.
    fn apply<const N: usize>(&mut self, build: impl FnOnce(&mut Builder<'_>, [Node; N]) -> Node) {
        let operands = self.pop();
        let result = build(&mut self.builder, operands);
        self.stack.push(result);
    }

    fn address_of<T>(&mut self, object: &Rc<T>) -> Node {
        self.builder.int(Type::POINTER, Rc::as_ptr(object) as i64)
    }
}
