//! Small functions between the host and compiled code. The host's side of each has its values in an array of `u128`.

use firth::ir::{Access, Attributes, Builder, Catch, Function, Linkage, Module, Node, Signature, Type};
use firth::{Code, Jit};
use wasmparser::{FuncType, ValType};

use crate::objects::Exception;
use crate::value::{firth_type, signature};
use crate::{Error, Value};

pub const NAME: &str = "trampoline";
const CELL_BYTES: i64 = 16;

/// What a function of the host's may count on. An overflow in it would end the process, and not be a trap.
const HOST_STACK_BYTES: u32 = 64 << 10;

/// It takes a function's code and its arguments, leaves the results in their place, and gives what was thrown.
pub type Entry = extern "C" fn(usize, *mut u128) -> *mut Exception;

pub struct Host {
    pub ty: FuncType,
    pub body: Box<Body>,
}

type Body = dyn Fn(&[Value]) -> Vec<Value>;

pub fn load_cells(builder: &mut Builder<'_>, cells: Node, types: &[ValType]) -> Vec<Node> {
    let load = |(index, &ty)| {
        let cell = builder.offset(cells, index * CELL_BYTES);
        builder.load(firth_type(ty), cell, Access::aligned(16))
    };
    (0..).zip(types).map(load).collect()
}

pub fn store_cells(builder: &mut Builder<'_>, cells: Node, values: &[Node]) {
    for (index, &value) in (0..).zip(values) {
        let cell = builder.offset(cells, index * CELL_BYTES);
        builder.store(cell, value, Access::aligned(16));
    }
}

/// Calls a function of the host's that takes words, gives one and does not unwind.
pub fn call_host(builder: &mut Builder<'_>, function: *const (), words: &[Node]) -> Node {
    builder.require_stack(HOST_STACK_BYTES);
    let (callee, signature) =
        (builder.int(Type::POINTER, function as i64), Signature::new(vec![Type::I64; words.len()], [Type::I64]));
    builder.call(callee, &signature, Attributes::NO_UNWIND, words)[0]
}

fn compile(jit: &Jit, function: Function) -> Result<Code, Error> {
    let mut module = Module::new(NAME);
    let symbol = module.declare_function(NAME, Linkage::External);
    module.define_function(symbol, function);
    Ok(jit.compile(module)?)
}

/// The [`Entry`] for functions of one type.
pub fn entry(jit: &Jit, ty: &FuncType) -> Result<Code, Error> {
    let mut function = Function::new(Signature::new([Type::POINTER; 2], [Type::POINTER]));
    let mut builder = Builder::new(&mut function);
    let (callee, cells, nothing) = (builder.param(0), builder.param(1), builder.int(Type::POINTER, 0));
    let arguments = load_cells(&mut builder, cells, ty.params());
    let (results, landing) = builder.try_call(callee, &signature(ty), Attributes::NONE, &arguments, Catch::All);
    store_cells(&mut builder, cells, &results);
    builder.ret(&[nothing]);
    builder.switch_to(landing.block);
    builder.ret(&[landing.exception]);
    compile(jit, function)
}

/// Code that stands for a function of the host's, and its address.
pub fn exit(jit: &Jit, host: &Host) -> Result<(Code, usize), Error> {
    let (params, results) = (host.ty.params(), host.ty.results());
    let mut function = Function::new(signature(&host.ty));
    let mut builder = Builder::new(&mut function);
    let size = params.len().max(results.len()) as i64 * CELL_BYTES;
    let slot = builder.slot(size as u64, 16);
    let (cells, zero, size) = (builder.slot_address(slot), builder.int(Type::I8, 0), builder.int(Type::I64, size));
    builder.fill(cells, zero, size, Access::aligned(16));
    let arguments: Vec<Node> = (0..params.len()).map(|index| builder.param(index)).collect();
    store_cells(&mut builder, cells, &arguments);
    let host = builder.int(Type::POINTER, &raw const *host as i64);
    call_host(&mut builder, run_host as *const (), &[host, cells]);
    let values = load_cells(&mut builder, cells, results);
    builder.ret(&values);
    let code = compile(jit, function)?;
    let address = code.address(NAME).expect("it is there") as usize;
    Ok((code, address))
}

extern "C" fn run_host(host: &Host, cells: *mut u128) -> u64 {
    let (params, results) = (host.ty.params(), host.ty.results());
    // SAFETY: the trampoline has so many cells.
    let cells = unsafe { std::slice::from_raw_parts_mut(cells, params.len().max(results.len())) };
    let arguments: Vec<Value> = cells.iter().zip(params).map(|(&bits, &ty)| Value::from_bits(bits, ty)).collect();
    let mut values = (host.body)(&arguments).into_iter();
    for (cell, &ty) in cells.iter_mut().zip(results) {
        *cell =
            values.next().and_then(|value| value.to_bits(ty)).expect("a host function gives the results of its type");
    }
    0
}
