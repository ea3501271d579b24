//! Building a function.

use std::ffi::c_char;

use firth::ir::{
    Access, Attributes, Block, Builder, Catch, Function, Module, Node, Payload, Position, Symbol, TrapCode, Type,
    Variable,
};

use crate::arguments::*;
use crate::module::{FirthModule, FirthSymbol, to_symbol};
use crate::objects::{FirthObject, Object, Outcome, add, guard, index, part, with};

/// A function that is being written. After a mistake every call fails with the same message, so it is enough to check
/// `firth_finish`.
pub type FirthBuilder = FirthObject;
/// A value of one builder.
pub type FirthValue = u64;
/// A block of one builder.
pub type FirthBlock = u64;
/// A variable of one builder.
pub type FirthVariable = u64;

/// One case of a switch, from `first` to `last` inclusive.
#[repr(C)]
pub struct FirthCase {
    pub first: u64,
    pub last: u64,
    pub target: FirthBlock,
}

#[derive(Clone, Copy)]
enum Part {
    Value(Node),
    Block(Block),
    Variable(Variable),
}

struct Work {
    /// It borrows `_function`, and so is dropped first.
    builder: Builder<'static>,
    _function: Owned,
    handle: FirthBuilder,
    module: FirthModule,
    symbol: Symbol,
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

    fn value(&self, handle: FirthValue) -> Outcome<Node> {
        self.find(handle, "value", |part| if let Part::Value(it) = part { Some(it) } else { None })
    }

    fn block(&self, handle: FirthBlock) -> Outcome<Block> {
        self.find(handle, "block", |part| if let Part::Block(it) = part { Some(it) } else { None })
    }

    fn variable(&self, handle: FirthVariable) -> Outcome<Variable> {
        self.find(handle, "variable", |part| if let Part::Variable(it) = part { Some(it) } else { None })
    }

    unsafe fn values(&self, handles: *const FirthValue, count: usize) -> Outcome<Vec<Node>> {
        unsafe { array(handles, count) }?.iter().map(|&handle| self.value(handle)).collect()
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

fn act(builder: FirthBuilder, work: impl FnOnce(&mut Work) -> Outcome<()>) -> bool {
    step(builder, |it| work(it).map(|()| true))
}

fn access(align: u32, trap_code: u8) -> Outcome<Access> {
    let access = Access::aligned(to_alignment(align)?);
    Ok(if trap_code == 0 { access } else { access.trapping(TrapCode(trap_code)) })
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
        let symbol = to_symbol(module, function)?;
        let owned = Owned(Box::into_raw(Box::new(Function::new(unsafe { to_signature(signature) }?))));
        // SAFETY: only the builder uses it, and is dropped first.
        let function = unsafe { &mut *owned.0 };
        let builder = if fully_defined { Builder::fully_defined(function) } else { Builder::new(function) };
        let handle =
            add(Work { builder, _function: owned, handle: 0, module, symbol, parts: Vec::new(), failure: None })?;
        with(handle, |it: &mut Work| {
            it.handle = handle;
            Ok(handle)
        })
    })
}

/// Puts the function in its module, and frees the builder even if that fails. Wrong types show when it is compiled.
#[unsafe(no_mangle)]
pub extern "C" fn firth_finish(builder: FirthBuilder) -> bool {
    let is_done = act(builder, |it| {
        let empty = Function::new(it.builder.function.signature.clone());
        let function = std::mem::replace(it.builder.function, empty);
        with(it.module, |module: &mut Module| {
            module.define_function(it.symbol, function);
            Ok(())
        })
    });
    with(builder, |_: &mut Work| Ok(())).is_ok() && crate::firth_free(builder) && is_done
}

/// Starts a statement at a place in the source, for errors, traps and debuggers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_statement(builder: FirthBuilder, file: *const c_char, line: u32, column: u32) -> bool {
    act(builder, |it| {
        let path = unsafe { text(file) }?;
        let file = with(it.module, |module: &mut Module| {
            let known = module.files.iter().find(|file| file.1 == path).map(|file| file.0);
            Ok(known.unwrap_or_else(|| module.files.push(path.to_owned())))
        })?;
        it.builder.set_position(Position::new(file, line, column));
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

/// A parameter, counted from zero.
#[unsafe(no_mangle)]
pub extern "C" fn firth_param(builder: FirthBuilder, index: usize) -> FirthValue {
    value(builder, |it| Ok(it.builder.param(index)))
}

/// An integer constant, in each lane if the type is a vector.
#[unsafe(no_mangle)]
pub extern "C" fn firth_int(builder: FirthBuilder, ty: FirthType, number: i64) -> FirthValue {
    value(builder, |it| Ok(it.builder.int_in_lanes(to_type(ty)?, number)))
}

/// A `FIRTH_F32` constant.
#[unsafe(no_mangle)]
pub extern "C" fn firth_f32(builder: FirthBuilder, number: f32) -> FirthValue {
    value(builder, |it| Ok(it.builder.f32(number)))
}

/// A `FIRTH_F64` constant.
#[unsafe(no_mangle)]
pub extern "C" fn firth_f64(builder: FirthBuilder, number: f64) -> FirthValue {
    value(builder, |it| Ok(it.builder.f64(number)))
}

/// The address of a function or of data.
#[unsafe(no_mangle)]
pub extern "C" fn firth_symbol_address(builder: FirthBuilder, symbol: FirthSymbol) -> FirthValue {
    value(builder, |it| Ok(it.builder.symbol_address(to_symbol(it.module, symbol)?)))
}

/// The address of new bytes in the function's frame.
#[unsafe(no_mangle)]
pub extern "C" fn firth_slot(builder: FirthBuilder, size: u64, align: u32) -> FirthValue {
    value(builder, |it| {
        let slot = it.builder.slot(size, to_alignment(align)?);
        Ok(it.builder.slot_address(slot))
    })
}

/// An operation of one operand, by its name in IR text, such as `"fneg"`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_unary(builder: FirthBuilder, name: *const c_char, operand: FirthValue) -> FirthValue {
    value(builder, |it| Ok(it.builder.unary(unsafe { to_op(name) }?, it.value(operand)?)))
}

/// An operation of two operands, such as `"add"` or `"slt"`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_binary(
    builder: FirthBuilder,
    name: *const c_char,
    left: FirthValue,
    right: FirthValue,
) -> FirthValue {
    value(builder, |it| Ok(it.builder.binary(unsafe { to_op(name) }?, it.value(left)?, it.value(right)?)))
}

/// A conversion, such as `"sext"`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_convert(
    builder: FirthBuilder,
    name: *const c_char,
    ty: FirthType,
    operand: FirthValue,
) -> FirthValue {
    value(builder, |it| Ok(it.builder.convert(unsafe { to_op(name) }?, to_type(ty)?, it.value(operand)?)))
}

/// Another operation, such as `"select"` or `"reference"`. `ty` is that of its result, or zero if it has none.
/// `number` is the lane or the alignment that it takes, or zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_operation(
    builder: FirthBuilder,
    name: *const c_char,
    ty: FirthType,
    operands: *const FirthValue,
    count: usize,
    number: u64,
) -> FirthValue {
    value(builder, |it| {
        let (op, operands) = unsafe { (to_op(name)?, it.values(operands, count)?) };
        if op.is_terminator() || op.is_leaf() || !matches!(op.info().payload, Payload::None | Payload::Number) {
            return Err(format!("`{}` needs a function of its own, or IR text", op.name()).into());
        }
        Ok(it.builder.operation(op, if ty == 0 { Type::Void } else { to_type(ty)? }, &operands, number))
    })
}

/// A load. Unless `trap_code` is zero, a fault in it is a trap with that code.
#[unsafe(no_mangle)]
pub extern "C" fn firth_load(
    builder: FirthBuilder,
    ty: FirthType,
    address: FirthValue,
    align: u32,
    trap_code: u8,
) -> FirthValue {
    value(builder, |it| Ok(it.builder.load(to_type(ty)?, it.value(address)?, access(align, trap_code)?)))
}

/// A store, likewise.
#[unsafe(no_mangle)]
pub extern "C" fn firth_store(
    builder: FirthBuilder,
    address: FirthValue,
    value: FirthValue,
    align: u32,
    trap_code: u8,
) -> bool {
    act(builder, |it| {
        it.builder.store(it.value(address)?, it.value(value)?, access(align, trap_code)?);
        Ok(())
    })
}

/// Calls an address. `results` has room for the signature's results, or is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_call(
    builder: FirthBuilder,
    callee: FirthValue,
    signature: *const FirthSignature,
    args: *const FirthValue,
    count: usize,
    results: *mut FirthValue,
) -> bool {
    act(builder, |it| {
        let (signature, args) = unsafe { (to_signature(signature)?, it.values(args, count)?) };
        let values = it.builder.call(it.value(callee)?, &signature, Attributes::NONE, &args);
        unsafe { it.give(&values, results) };
        Ok(())
    })
}

/// The same, but an exception arrives in the new block that this gives, as the value in `*exception`. Building goes
/// on where the callee has returned.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_try_call(
    builder: FirthBuilder,
    callee: FirthValue,
    signature: *const FirthSignature,
    args: *const FirthValue,
    count: usize,
    results: *mut FirthValue,
    exception: *mut FirthValue,
) -> FirthBlock {
    make(builder, |it| {
        let (signature, args) = unsafe { (to_signature(signature)?, it.values(args, count)?) };
        let (values, landing) = it.builder.try_call(it.value(callee)?, &signature, Attributes::NONE, &args, Catch::All);
        unsafe { it.give(&values, results) };
        unsafe { it.give(&[landing.exception], exception) };
        Ok(Part::Block(landing.block))
    })
}

/// Ends the block with a call that takes this function's place on the stack.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_tail_call(
    builder: FirthBuilder,
    callee: FirthValue,
    signature: *const FirthSignature,
    args: *const FirthValue,
    count: usize,
) -> bool {
    act(builder, |it| {
        let (signature, args) = unsafe { (to_signature(signature)?, it.values(args, count)?) };
        it.builder.tail_call(it.value(callee)?, &signature, &args);
        Ok(())
    })
}

/// Traps if a condition holds. The codes from 1 to 239 are yours.
#[unsafe(no_mangle)]
pub extern "C" fn firth_trap_if(builder: FirthBuilder, condition: FirthValue, code: u8) -> bool {
    act(builder, |it| it.value(condition).map(|condition| it.builder.trap_if(condition, TrapCode(code))))
}

/// Ends the block with a trap.
#[unsafe(no_mangle)]
pub extern "C" fn firth_trap(builder: FirthBuilder, code: u8) -> bool {
    act(builder, |it| {
        it.builder.trap_with(TrapCode(code));
        Ok(())
    })
}

/// Ends the block with a jump.
#[unsafe(no_mangle)]
pub extern "C" fn firth_jump(builder: FirthBuilder, target: FirthBlock) -> bool {
    act(builder, |it| it.block(target).map(|target| it.builder.jump(target)))
}

/// Ends the block with a branch on a `FIRTH_BOOL`.
#[unsafe(no_mangle)]
pub extern "C" fn firth_branch(builder: FirthBuilder, condition: FirthValue, yes: FirthBlock, no: FirthBlock) -> bool {
    act(builder, |it| {
        it.builder.branch(it.value(condition)?, it.block(yes)?, it.block(no)?);
        Ok(())
    })
}

/// Ends the block with a switch on an integer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_switch(
    builder: FirthBuilder,
    value: FirthValue,
    otherwise: FirthBlock,
    cases: *const FirthCase,
    count: usize,
) -> bool {
    act(builder, |it| {
        let cases =
            unsafe { array(cases, count) }?.iter().map(|case| Ok((case.first, case.last, it.block(case.target)?)));
        let cases = cases.collect::<Outcome<Vec<_>>>()?;
        it.builder.switch(it.value(value)?, it.block(otherwise)?, &cases);
        Ok(())
    })
}

/// Ends the block with a return.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_return(builder: FirthBuilder, values: *const FirthValue, count: usize) -> bool {
    act(builder, |it| unsafe { it.values(values, count) }.map(|values| it.builder.ret(&values)))
}
