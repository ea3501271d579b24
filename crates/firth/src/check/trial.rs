//! Finds what only the back end or the assembler can refuse, before the optimizer may remove it: by compiling a copy of
//! the module without optimization. Few modules have anything of the kind.

use firth_ir::{Convention, Function, Handle, Module, Node, Op, Param, Signature, Type};

use crate::{Emit, Error, Level, Options, Output, generate, optimize};

/// A function whose slots and arguments take less than this has a frame that every target can address.
const HARMLESS_BYTES: u64 = 1 << 28;

pub fn is_needed(module: &Module, options: &Options) -> bool {
    options.conventions != Default::default()
        || module.functions().any(|(_, function)| may_be_refused(function, options))
}

pub fn compile(module: &Module, emit: Emit, options: &Options) -> Result<(), Error> {
    let (mut module, mut output) = (module.clone(), Output::default());
    let Options { target, instruction_set, conventions, pinned_register, .. } = *options;
    let (level, assembler) = (Level::O0, options.assembler.clone());
    let options =
        Options { level, target, instruction_set, conventions, pinned_register, assembler, ..Options::default() };
    optimize::optimize(&mut module, emit, &options, &mut output)?;
    generate::with_unit(module, emit, &options, &mut output, |unit, output| {
        let is_assembled = emit == Emit::Object && unit.needs_assembler();
        if is_assembled { crate::compile::write(unit, emit, &options, output).map(drop) } else { Ok(()) }
    })
}

fn may_be_refused(function: &Function, options: &Options) -> bool {
    let is_rare = |node| match function.op(node) {
        Op::Asm | Op::Intrinsic | Op::IntrinsicAccess | Op::MaskedLoad | Op::MaskedStore => true,
        Op::OnUnwind | Op::JumpTable | Op::GetPinned | Op::SetPinned => true,
        Op::Alloca => options.pinned_register,
        Op::Call if function.is_musttail_call(node) => !is_sure_tail_call(function, node),
        Op::Call if aggregate_bytes(function.call_signature(node)) >= HARMLESS_BYTES => true,
        _ => matches!(function.ty(node), Type::F80 | Type::F128 | Type::I128) || function.ty(node).is_extra_wide(),
    };
    let slots = function.slots.values().iter().map(|slot| slot.size.saturating_add(slot.align.into()));
    slots.fold(aggregate_bytes(&function.signature), u64::saturating_add) >= HARMLESS_BYTES
        || function.target.is_some()
        || function.nodes().any(is_rare)
}

fn aggregate_bytes(signature: &Signature) -> u64 {
    let size = |param: &Param| if let Param::Aggregate(layout) = param { layout.size } else { 0 };
    signature.params.iter().map(size).fold(0, u64::saturating_add)
}

/// Whether a call is what [`Builder::tail_call`](firth_ir::Builder::tail_call) makes, under the convention for that.
fn is_sure_tail_call(function: &Function, call: Node) -> bool {
    let (own, callee) = (&function.signature, function.call_signature(call));
    let after = || (call.index() + 1..function.node_count()).map(Node::new);
    let results: Vec<Node> = match function.ty(call) {
        Type::Void => after().take_while(|&node| function.op(node) == Op::Result).collect(),
        _ => vec![call],
    };
    let next = after().find(|&node| function.op(node) != Op::Result);
    (own.convention, callee.convention) == (Convention::Tail, Convention::Tail)
        && own.results == callee.results
        && next.is_some_and(|next| function.op(next) == Op::Return && function.operands(next) == results)
}
