//! Answers `object_size`: how many bytes lie between a pointer and the end of its object. `_FORTIFY_SOURCE` rests on it.
//!
//! A pointer is followed back through offsets, selects and phis to slots, symbols and allocations. [`bounds`] finds
//! the constant limits of what is left; [`exact`] computes it at run time, for a question that allows that.
//!
//! Inlining and forwarding bring more objects into sight, so a question stays open until its answer is exact, or until
//! the last pass. The work is linear in the number of pointers that the questions depend on.

mod bounds;
mod exact;

use firth_ir::analysis::Cfg;
use firth_ir::{Attributes, BitSet, Function, Linkage, Node, Op, SizeQuestion, Symbols, Type};
use smallvec::SmallVec;

use crate::{Context, Pass};

pub(crate) const MEASURE: Pass =
    Pass::new("measure-objects", "answers each `object_size` whose object is in sight", |function, context| {
        run(function, context, false)
    });

pub(crate) const SETTLE: Pass =
    Pass::new("settle-object-sizes", "answers each `object_size` that is still open", |function, context| {
        run(function, context, true)
    })
    .required();

/// Where a pointer comes from.
enum Origin {
    /// The start of a slot or a datum of this size.
    Declared(u64),
    /// The start of an object whose size is the product of these.
    Allocated(SmallVec<[Node; 2]>),
    Offset {
        base: Node,
        bytes: Node,
    },
    /// A select or a phi.
    OneOf(SmallVec<[Node; 2]>),
    Unknown,
}

fn run(function: &mut Function, context: &Context<'_>, is_last_chance: bool) -> bool {
    let questions: Vec<Node> = function.nodes().filter(|&node| function.op(node) == Op::ObjectSize).collect();
    if questions.is_empty() {
        return false;
    }
    let cfg = &context.flow(function).cfg;
    let mut pointers = trace(function, context.symbols, cfg, &questions);
    let bounds = bounds::solve(function, &pointers);
    pointers.retain(|(pointer, _)| bounds.contains_key(pointer));
    let (mut extents, mut changed) = (None, false);
    for node in questions {
        let (pointer, question) = (function.operand(node, 0), SizeQuestion::unpack(function.node(node).payload));
        let answer = match bounds.get(&pointer).map(bounds::Bounds::bytes_left) {
            Some((least, most)) if least == most => function.int(Type::I64, least as i64),
            Some(_) if question.at_run_time && function.folds => {
                extents.get_or_insert_with(|| exact::extents(function, cfg, &pointers))[&pointer].bytes_left(function)
            }
            _ if !is_last_chance => continue,
            limits => {
                let (least, most) = limits.unwrap_or((0, u64::MAX));
                function.int(Type::I64, if question.at_least { least } else { most } as i64)
            }
        };
        function.replace(node, answer);
        changed = true;
    }
    changed
}

/// The pointers that the questions depend on. Each comes after those that it is made from, unless it is a phi.
fn trace(function: &Function, symbols: &Symbols, cfg: &Cfg, questions: &[Node]) -> Vec<(Node, Origin)> {
    let mut pending: Vec<Node> = questions.iter().map(|&question| function.operand(question, 0)).collect();
    let (mut seen, mut pointers) = (BitSet::new(function.node_count()), Vec::new());
    while let Some(pointer) = pending.pop() {
        if seen.insert(pointer) {
            let origin = origin(function, symbols, cfg, pointer).unwrap_or(Origin::Unknown);
            match &origin {
                Origin::Offset { base, .. } => pending.push(*base),
                Origin::OneOf(choices) => pending.extend(choices),
                _ => {}
            }
            pointers.push((pointer, origin));
        }
    }
    pointers.sort_unstable_by_key(|&(pointer, _)| pointer);
    pointers
}

fn origin(function: &Function, symbols: &Symbols, cfg: &Cfg, pointer: Node) -> Option<Origin> {
    let operands = function.operands(pointer);
    Some(match function.op(pointer) {
        Op::SlotAddress => Origin::Declared(function.slots[function.slot(pointer)?].size),
        Op::Symbol => {
            let declared = &symbols[function.symbol(pointer)?];
            let may_be_larger = matches!(declared.linkage, Linkage::Weak | Linkage::Common);
            Origin::Declared(declared.data.as_ref().filter(|_| !may_be_larger)?.size)
        }
        Op::Alloca => Origin::Allocated(operands.into()),
        Op::Call => {
            let marked = operands[1..].iter().zip(Attributes::SIZE_ARGUMENTS);
            let marked = marked.filter(|&(_, mark)| function.call_attributes(pointer).has(mark));
            let factors: SmallVec<_> = marked.map(|(&factor, _)| factor).collect();
            let is_count = |&factor: &Node| function.ty(factor).is_int() && function.ty(factor).bits() <= 64;
            (!factors.is_empty() && factors.iter().all(is_count)).then_some(Origin::Allocated(factors))?
        }
        Op::PtrAdd => Origin::Offset { base: operands[0], bytes: operands[1] },
        Op::Select => Origin::OneOf(operands[1..].into()),
        Op::Phi => Origin::OneOf(cfg.phi_inputs(function, pointer).map(|(_, input)| input).collect()),
        _ => return None,
    })
}
