//! Checks the module that a user gives.
//!
//! The verifier knows the rules of the IR. Some of what those allow is of use to the optimizer or to C, but in any
//! other front end is far more likely a mistake, and that is rejected here too.
//!
//! Whether a module is valid must not depend on the level. So all is checked before the optimizer can remove the fault.

mod descriptions;
mod trial;
mod unassigned;

use firth_ir::verify::{Stage, VerifyError, verify_module};
use firth_ir::{
    Attributes, BitSet, Block, Convention, Function, Layout, Linkage, Module, Node, Op, Ordering, Param, Payload,
    Signature, Symbol, Type,
};

use self::unassigned::unassigned_read;
use crate::{Emit, Error, Level, Options, Position, library};

/// What is wrong with a definition, and where in the source.
type Fault = (firth_ir::Position, String);

/// No frame can be aligned to more. It is GCC's limit too.
const LARGEST_ALIGNMENT: u64 = 1 << 28;

pub fn check(module: &Module, emit: Emit, options: &Options) -> Result<(), Error> {
    verify_module(module, Stage::Built).map_err(|fault| describe(module, &fault))?;
    if options.trust_input {
        return Ok(());
    }
    descriptions::check(module).map_err(Error::new)?;
    for (symbol, _) in module.symbols.iter().filter(|(_, data)| data.defined) {
        let in_body = open_block(module, symbol).or_else(|| wrong_node(module.body(symbol)?));
        let in_body = in_body.or_else(|| unassigned_read(module.body(symbol)?));
        if let Some(fault) = in_body.or_else(|| wrong_use(module, symbol)) {
            return Err(blame(module, symbol, fault));
        }
    }
    if options.level != Level::O0 && emit != Emit::Ir && trial::is_needed(module, options) {
        trial::compile(module, emit, options)?;
    }
    Ok(())
}

/// Checks what a module offers to the linker.
pub fn check_exports(module: &Module, options: &Options) -> Result<(), Error> {
    let message = "compiled code calls the C library's function of this name, and this is no such function; \
                   make it internal, or rename it";
    let impostor = if options.trust_input { None } else { library::impostor(module) };
    impostor.map_or(Ok(()), |symbol| Err(blame(module, symbol, (Default::default(), message.to_owned()))))
}

/// Checks that `resolve` finds each symbol that the module needs. The module may be malformed.
pub fn check_imports(module: &Module, options: &Options, resolve: &dyn Fn(&str) -> Option<usize>) -> Result<(), Error> {
    if options.trust_input {
        return Ok(());
    }
    let mut seen = BitSet::new(module.symbols.len());
    let mut is_missing = |symbol| {
        let is_needed = |data: &&firth_ir::SymbolData| match data.linkage {
            Linkage::External => !data.defined && data.thread_local.is_none(),
            linkage => linkage == Linkage::InlineOnly && !data.attributes.has(Attributes::ALWAYS_INLINE),
        };
        module
            .symbols
            .get(symbol)
            .filter(is_needed)
            .is_some_and(|data| seen.insert(symbol) && resolve(&data.name).is_none())
            && !assembly_may_define(module, &module.symbols[symbol].name)
    };
    for (user, data) in module.symbols.iter() {
        let in_code = module.body(user).into_iter().flat_map(|body| body.nodes().filter_map(|node| body.symbol(node)));
        let in_data = data.data.iter().flat_map(|data| &data.relocations).map(|relocation| relocation.symbol);
        if let Some(missing) = in_code.chain(in_data).find(|&symbol| is_missing(symbol)) {
            let message = format!("undefined symbol '{}'", module.symbols[missing].name);
            return Err(blame(module, user, (Default::default(), message)));
        }
    }
    Ok(())
}

/// If it does not, loading finds that out.
fn assembly_may_define(module: &Module, name: &str) -> bool {
    let in_function = |function: &Function| {
        function.nodes().any(|node| function.op(node) == Op::Asm && function.asm(node).template.contains(name))
    };
    module.assembly.iter().any(|text| text.contains(name)) || module.functions().any(|(_, body)| in_function(body))
}

fn blame(module: &Module, symbol: Symbol, (position, message): Fault) -> Error {
    let data = &module.symbols[symbol];
    let position = if position.is_known() { position } else { data.position };
    Error::new(format!("@{}: {message}", data.name.escape_debug())).at(Position::new(&module.files, position))
}

/// The first signature or operation that means nothing.
fn wrong_node(function: &Function) -> Option<Fault> {
    let in_slots = || function.slots.values().iter().find_map(|slot| wrong_alignment(slot.align.into()));
    let own = wrong_signature(&function.signature).or_else(in_slots).map(|message| (function.extent.0, message));
    own.or_else(|| {
        function.nodes().find_map(|node| Some((function.position_of(node), wrong_operation(function, node)?)))
    })
}

fn wrong_operation(function: &Function, node: Node) -> Option<String> {
    let op = function.op(node);
    match op.info().payload {
        Payload::Call => wrong_signature(function.call_signature(node)),
        Payload::Access if matches!(op, Op::Copy | Op::Move | Op::Fill) && function.access(node).trap.is_some() => {
            Some(format!("`{}` cannot be trapping, as the C library may do it: check its range first", op.name()))
        }
        Payload::Access if function.access(node).ordering != Ordering::NotAtomic => {
            let ty = function.ty(if op == Op::Store { function.operand(node, 1) } else { node });
            match op {
                Op::Copy | Op::Move | Op::Fill => Some(format!("`{}` cannot be atomic", op.name())),
                _ if ty.bits() > 64 && ty != Type::I128 => {
                    Some(format!("the target has no atomic `{}` of {ty}", op.name()))
                }
                _ => None,
            }
        }
        _ if matches!(op, Op::EnterSafepoint)
            && function.operands(node).iter().any(|&it| function.slot(it).is_none()) =>
        {
            Some("`enter_safepoint` expects the addresses of slots".to_owned())
        }
        _ if op == Op::Alloca => wrong_alignment(function.number(node)?),
        _ if op == Op::VaStart && function.signature.variadic_after.is_none() => {
            Some("it has a `va_start`, but is not variadic".to_owned())
        }
        _ => None,
    }
}

fn wrong_signature(signature: &Signature) -> Option<String> {
    signature.params.iter().find_map(|param| match param {
        Param::Aggregate(layout) | Param::AggregateResult(layout) => {
            wrong_layout(layout).or_else(|| wrong_alignment(layout.align.into()))
        }
        _ => None,
    })
}

fn wrong_alignment(align: u64) -> Option<String> {
    (align > LARGEST_ALIGNMENT).then(|| format!("the alignment {align} is above the greatest, {LARGEST_ALIGNMENT}"))
}

fn wrong_layout(Layout { size, fields, nested, .. }: &Layout) -> Option<String> {
    if let Some((offset, ty)) = fields.iter().find(|(offset, ty)| offset.saturating_add(ty.bytes().into()) > *size) {
        return Some(format!("the {ty} at offset {offset} lies outside its layout of {size} bytes"));
    }
    let stray = nested.iter().find(|&run| fields.get(run.clone()).is_none())?;
    Some(format!("a layout has no fields {} to {} to nest", stray.start, stray.end))
}

pub fn describe(module: &Module, fault: &VerifyError) -> Error {
    Error::new(fault.to_string()).at(Position::new(&module.files, fault.position))
}

/// To the optimizer an open block is one that never runs.
fn open_block(module: &Module, symbol: Symbol) -> Option<Fault> {
    let function = module.body(symbol)?;
    let block = reached_open_block(function)?;
    let position = function.nodes_in(block).last().map_or(function.extent.0, |&last| function.position_of(last));
    Some((position, format!("{block}: the block is reached, but has no terminator")))
}

fn reached_open_block(function: &Function) -> Option<Block> {
    let (mut reached, mut pending) = (BitSet::new(function.blocks.len()), vec![Function::ENTRY]);
    while let Some(block) = pending.pop() {
        if function.terminator(block).is_none() {
            return Some(block);
        }
        pending.extend(function.blocks[block].successors().filter(|&next| reached.insert(next)));
    }
    None
}

/// The first use of a symbol that nothing can define, or call that does not fit its callee.
fn wrong_use(module: &Module, user: Symbol) -> Option<Fault> {
    let mut fault = None;
    module.for_each_use(user, |symbol, call| {
        if fault.is_none() {
            fault = check_use(module, symbol, call.and_then(|call| Some((module.body(user)?, call))));
        }
    });
    fault
}

fn check_use(module: &Module, symbol: Symbol, call: Option<(&Function, Node)>) -> Option<Fault> {
    let (data, position) = (module.symbols.get(symbol)?, call.map(|(caller, call)| caller.position_of(call)));
    let fault =
        |problem: &str| Some((position.unwrap_or_default(), format!("@{} {problem}", data.name.escape_debug())));
    if data.is_local() && !data.defined {
        return fault("is local to the module, but is not defined");
    }
    let (given, wanted) = (call.map(|(caller, call)| caller.call_signature(call))?, &module.body(symbol)?.signature);
    if fits(given, wanted) {
        return None;
    }
    fault(&format!("is defined as {}, but called as {}", outline(wanted), outline(given)))
}

/// A caller may ignore all of the results, if they are sure to come in registers.
fn fits(given: &Signature, wanted: &Signature) -> bool {
    let same = |pair: (&Param, &Param)| match pair {
        (Param::Scalar(a, _), Param::Scalar(b, _)) => a == b,
        (a, b) => a == b,
    };
    let alike = |a: &[Param], b: &[Param]| a.len() == b.len() && a.iter().zip(b).all(same);
    let named =
        if wanted.variadic_after.is_some() { given.params.get(..wanted.params.len()) } else { Some(&given.params[..]) };
    let bits = wanted.results.iter().map(|result| result.ty().bits());
    let may_be_ignored = wanted.results.len() <= 2 && bits.max() <= Some(128 / wanted.results.len().max(1) as u32);
    named.is_some_and(|named| alike(named, &wanted.params))
        && given.convention == wanted.convention
        && (given.returned().is_empty() && may_be_ignored || alike(given.returned(), &wanted.results))
}

fn outline(signature: &Signature) -> String {
    let list = |params: &[Param]| params.iter().map(Param::to_string).collect::<Vec<_>>().join(", ");
    let convention = if signature.convention == Convention::C { "" } else { signature.convention.name() };
    format!("{convention}({}) -> ({})", list(&signature.params), list(&signature.results))
}
