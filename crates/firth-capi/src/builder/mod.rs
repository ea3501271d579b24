//! Building a function: the builder itself, with its blocks and variables.

mod calls;
mod control;
mod memory;
mod values;

use std::ffi::c_char;

use firth::ir::{Attributes, Block, Builder, Function, Module, Node, Position, Symbol, Variable};

pub use self::calls::*;
pub use self::control::*;
pub use self::memory::*;
pub use self::values::*;
use crate::arguments::*;
use crate::debug::Description;
use crate::module::{FirthModule, FirthSymbol, to_symbol};
use crate::objects::{FirthObject, Object, Outcome, add, guard, index, part, with};
use crate::types::{FirthSignature, FirthType, to_signature, to_type};

/// A function that is being written. After a mistake every call fails with the same message, so it is enough to check
/// `firth_finish`.
pub type FirthBuilder = FirthObject;
/// A value of one builder.
pub type FirthValue = u64;
/// A block of one builder.
pub type FirthBlock = u64;
/// A variable of one builder.
pub type FirthVariable = u64;

#[derive(Clone, Copy)]
enum Part {
    Value(Node),
    Block(Block),
    Variable(Variable),
}

pub(crate) struct Work {
    /// It borrows `_function`, and so is dropped first.
    pub builder: Builder<'static>,
    _function: Owned,
    handle: FirthBuilder,
    pub module: FirthModule,
    pub symbol: Symbol,
    attributes: Attributes,
    /// What debuggers are told of the function and its variables.
    pub description: Description,
    parts: Vec<Part>,
    failure: Option<String>,
}

/// A box that may move while its contents are borrowed.
struct Owned(*mut Function);

// SAFETY: it is a `Box<Function>`.
unsafe impl Send for Owned {}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: it came from a box, and its borrower is gone.
        drop(unsafe { Box::from_raw(self.0) });
    }
}

impl Object for Work {
    const KIND: &str = "builder";
}

impl Work {
    fn add(&mut self, new: Part) -> u64 {
        self.parts.push(new);
        part(self.handle, self.parts.len() - 1)
    }

    fn find<T>(&self, handle: u64, kind: &str, pick: impl FnOnce(Part) -> Option<T>) -> Outcome<T> {
        let found = self.parts.get(index(self.handle, handle)).copied().and_then(pick);
        Ok(found.ok_or_else(|| format!("{handle:#x} is not a {kind} of this builder"))?)
    }

    pub fn value(&self, handle: FirthValue) -> Outcome<Node> {
        self.find(handle, "value", |part| if let Part::Value(it) = part { Some(it) } else { None })
    }

    fn block(&self, handle: FirthBlock) -> Outcome<Block> {
        self.find(handle, "block", |part| if let Part::Block(it) = part { Some(it) } else { None })
    }

    pub fn variable(&self, handle: FirthVariable) -> Outcome<Variable> {
        self.find(handle, "variable", |part| if let Part::Variable(it) = part { Some(it) } else { None })
    }

    unsafe fn values(&self, handles: *const FirthValue, count: usize) -> Outcome<Vec<Node>> {
        unsafe { each(handles, count, |&handle| self.value(handle)) }
    }

    /// A place in a source file, which the module lists from now on.
    pub unsafe fn position(&self, file: *const c_char, line: u32, column: u32) -> Outcome<Position> {
        let path = unsafe { text(file) }?;
        with(self.module, |module: &mut Module| {
            let known = module.files.iter().rfind(|file| file.1 == path).map(|file| file.0);
            Ok(Position::new(known.unwrap_or_else(|| module.files.push(path.to_owned())), line, column))
        })
    }

    unsafe fn give(&mut self, values: &[Node], out: *mut FirthValue) {
        for (index, &value) in values.iter().enumerate().filter(|_| !out.is_null()) {
            // SAFETY: the crate's rule for pointers.
            unsafe { out.add(index).write_unaligned(self.add(Part::Value(value))) };
        }
    }
}

fn step<T: Default>(builder: FirthBuilder, work: impl FnOnce(&mut Work) -> Outcome<T>) -> T {
    guard(|| {
        with(builder, |it: &mut Work| match &it.failure {
            Some(message) => Err(message.as_str().into()),
            None => work(it).inspect_err(|error| it.failure = Some(error.to_string())),
        })
    })
}

fn make(builder: FirthBuilder, work: impl FnOnce(&mut Work) -> Outcome<Part>) -> u64 {
    step(builder, |it| work(it).map(|part| it.add(part)))
}

fn value(builder: FirthBuilder, work: impl FnOnce(&mut Work) -> Outcome<Node>) -> FirthValue {
    make(builder, |it| work(it).map(Part::Value))
}

pub(crate) fn act(builder: FirthBuilder, work: impl FnOnce(&mut Work) -> Outcome<()>) -> bool {
    step(builder, |it| work(it).map(|()| true))
}

/// What a builder has written.
pub(crate) struct Body {
    pub module: FirthModule,
    pub symbol: Symbol,
    pub function: Function,
    attributes: Attributes,
    description: Description,
}

/// Takes the function out of a builder, and frees that even if it has failed.
pub(crate) fn finish(builder: FirthBuilder) -> Outcome<Body> {
    let body = with(builder, |it: &mut Work| {
        let Work { module, symbol, attributes, .. } = *it;
        let empty = Function::new(it.builder.function.signature.clone());
        let function = std::mem::replace(it.builder.function, empty);
        let body = Body { module, symbol, function, attributes, description: std::mem::take(&mut it.description) };
        Ok(it.failure.replace("the builder has finished".to_owned()).map_or(Ok(body), Err))
    })?;
    crate::firth_free(builder);
    Ok(body?)
}

/// Starts the body of a function, in its entry block. With `fully_defined` it has no undefined behaviour.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_builder_new(
    module: FirthModule,
    function: FirthSymbol,
    signature: *const FirthSignature,
    fully_defined: bool,
) -> FirthBuilder {
    guard(|| {
        let (symbol, (signature, attributes)) = (to_symbol(module, function)?, unsafe { to_signature(signature) }?);
        let owned = Owned(Box::into_raw(Box::new(Function::new(signature))));
        // SAFETY: only the builder uses it, and is dropped first.
        let function = unsafe { &mut *owned.0 };
        let builder = if fully_defined { Builder::fully_defined(function) } else { Builder::new(function) };
        let (handle, description, parts, failure) = Default::default();
        let work = Work { builder, _function: owned, handle, module, symbol, attributes, description, parts, failure };
        let handle = add(work)?;
        with(handle, |it: &mut Work| {
            it.handle = handle;
            Ok(handle)
        })
    })
}

/// Puts the function in its module, and frees the builder even if that fails. Wrong types show when it is compiled.
#[unsafe(no_mangle)]
pub extern "C" fn firth_finish(builder: FirthBuilder) -> bool {
    guard(|| {
        let Body { module, symbol, mut function, attributes, description } = finish(builder)?;
        with(module, |module: &mut Module| {
            description.complete(module, &mut function);
            module.symbols[symbol].attributes |= attributes;
            module.define_function(symbol, function);
            Ok(true)
        })
    })
}

/// Starts a statement at a place in the source, for errors, traps and debuggers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_statement(builder: FirthBuilder, file: *const c_char, line: u32, column: u32) -> bool {
    act(builder, |it| {
        it.builder.set_position(unsafe { it.position(file, line, column) }?);
        it.builder.statement();
        Ok(())
    })
}

/// A new block.
#[unsafe(no_mangle)]
pub extern "C" fn firth_block(builder: FirthBuilder) -> FirthBlock {
    make(builder, |it| Ok(Part::Block(it.builder.block())))
}

/// Goes on in a block.
#[unsafe(no_mangle)]
pub extern "C" fn firth_switch_to(builder: FirthBuilder, block: FirthBlock) -> bool {
    act(builder, |it| it.block(block).map(|block| it.builder.switch_to(block)))
}

/// A new variable. Firth builds the SSA form.
#[unsafe(no_mangle)]
pub extern "C" fn firth_variable(builder: FirthBuilder, ty: FirthType) -> FirthVariable {
    make(builder, |it| Ok(Part::Variable(it.builder.variable(to_type(ty)?))))
}

/// A variable's value.
#[unsafe(no_mangle)]
pub extern "C" fn firth_read(builder: FirthBuilder, variable: FirthVariable) -> FirthValue {
    value(builder, |it| Ok(it.builder.read(it.variable(variable)?)))
}

/// Assigns a variable.
#[unsafe(no_mangle)]
pub extern "C" fn firth_write(builder: FirthBuilder, variable: FirthVariable, value: FirthValue) -> bool {
    act(builder, |it| {
        it.builder.write(it.variable(variable)?, it.value(value)?);
        Ok(())
    })
}
