//! Answers `object_size`: how many bytes lie between a pointer and the end of its object. `_FORTIFY_SOURCE` rests on it.
//!
//! A pointer is followed back through offsets, selects and phis to slots, symbols and allocations. [`bounds`] finds
//! the constant limits of what is left; [`exact`] computes it at run time, for a question that allows that.
//!
//! Inlining and forwarding bring more objects into sight, so a question stays open until its answer is exact, or until
//! the last pass. The work is linear in the number of pointers that the questions depend on.
//!
//! What only the source knows, such as where a member ends, comes as a `bounded` around a pointer. Those would hinder
//! every other pass, so the first run in a function, just after inlining, hands them to the questions and removes them:
//!
//! ```text
//! object_size (bounded %p, 8)   =>   umin (object_size %p), 8
//! ```

mod bounds;
mod exact;

use firth_ir::analysis::Cfg;
use firth_ir::internal::*;
use firth_ir::{Attributes, BitSet, Function, Linkage, Node, NodeData, Op, SizeQuestion, Symbols, Type};
use rustc_hash::{FxHashMap, FxHashSet};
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

/// Which `bounded` nodes count as the start of an object.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Bounded {
    None,
    Objects,
    Members,
}

/// What is known of the pointers that some questions depend on.
struct Survey {
    heeded: Bounded,
    pointers: Vec<(Node, Origin)>,
    bounds: FxHashMap<Node, bounds::Bounds>,
    extents: Option<FxHashMap<Node, exact::Extent>>,
}

impl Survey {
    fn new(function: &mut Function, symbols: &Symbols, cfg: &Cfg, questions: &[Node], heeded: Bounded) -> Survey {
        let mut pointers = trace(function, symbols, cfg, questions, heeded);
        let bounds = bounds::solve(function, &pointers);
        pointers.retain(|(pointer, _)| bounds.contains_key(pointer));
        Survey { heeded, pointers, bounds, extents: None }
    }

    /// The answer to the question `node`, if it is exact or `is_last_chance` and its object is in sight.
    fn answer(&mut self, function: &mut Function, cfg: &Cfg, node: Node, is_last_chance: bool) -> Option<Node> {
        let (pointer, question) = (function.operand(node, 0), question_of(function, node));
        let bounds = self.bounds.get(&pointer)?;
        // A step back may lead from a member to the structure that holds it, of which a `bounded` says nothing.
        let may_leave = self.heeded != Bounded::None && bounds.may_step_back;
        let (least, most) = if may_leave { (0, u64::MAX) } else { bounds.bytes_left() };
        if least != most && question.at_run_time && function.folds {
            let extents = self.extents.get_or_insert_with(|| exact::extents(function, cfg, &self.pointers));
            let extent = extents[&pointer];
            return Some(if may_leave { extent.bytes_left_from_start(function) } else { extent.bytes_left(function) });
        }
        let limit = if question.at_least { least } else { most };
        (least == most || is_last_chance).then(|| function.int(Type::I64, limit as i64))
    }
}

fn question_of(function: &Function, node: Node) -> SizeQuestion {
    SizeQuestion::unpack(function.node(node).payload)
}

fn run(function: &mut Function, context: &Context<'_>, is_last_chance: bool) -> bool {
    let found = function.nodes().filter(|&node| matches!(function.op(node), Op::ObjectSize | Op::Bounded));
    let (questions, mut marks): (Vec<Node>, Vec<Node>) = found.partition(|&node| function.op(node) == Op::ObjectSize);
    let changed = !questions.is_empty() && answer_all(function, context, &questions, !marks.is_empty(), is_last_chance);
    if !is_last_chance && !marks.is_empty() {
        // The bounds of a result matter to the callers, once they have inlined this function.
        let exits = function.blocks.keys().filter(|&block| function.terminator_op(block) == Op::Return);
        let results: FxHashSet<&Node> =
            exits.flat_map(|exit| function.operands(function.blocks[exit].terminator)).collect();
        marks.retain(|mark| !results.contains(mark));
    }
    marks.iter().for_each(|&mark| function.replace(mark, function.operand(mark, 0)));
    if changed {
        // An answer may index the constant that it measures, and a `__builtin_constant_p` may wait for that element.
        super::fold_globals::run(function, context);
    }
    changed || !marks.is_empty()
}

fn answer_all(
    function: &mut Function,
    context: &Context<'_>,
    questions: &[Node],
    has_marks: bool,
    is_last_chance: bool,
) -> bool {
    let cfg = &context.flow(function).cfg;
    let mut survey = |heeded| Survey::new(function, context.symbols, cfg, questions, heeded);
    let mut objects = survey(Bounded::None);
    let mut marked = has_marks.then(|| [Bounded::Objects, Bounded::Members].map(&mut survey));
    let mut changed = false;
    for &node in questions {
        let mut question = question_of(function, node);
        let heeds = [question.heeds_bounds, question.heeds_members].map(|heeds| heeds && !question.at_least);
        let heeded = marked.iter_mut().flatten().zip(heeds).filter(|&(_, heeds)| heeds);
        let limits: Vec<Node> = heeded.filter_map(|(survey, _)| survey.answer(function, cfg, node, true)).collect();
        let answer = match objects.answer(function, cfg, node, is_last_chance) {
            Some(answer) => answer,
            None if is_last_chance => function.int(Type::I64, question.safe_answer() as i64),
            None if limits.is_empty() || !function.folds => continue,
            None => {
                (question.heeds_bounds, question.heeds_members) = (false, false);
                let pointer = function.operand(node, 0);
                function.make(NodeData::new(Op::ObjectSize, Type::I64, &[pointer]).with_payload(question.pack()))
            }
        };
        let answer = limits.into_iter().fold(answer, |answer, limit| function.binary(Op::UMin, answer, limit));
        function.replace(node, answer);
        changed = true;
    }
    changed
}

/// The pointers that the questions depend on. Each comes after those that it is made from, unless it is a phi.
fn trace(
    function: &mut Function,
    symbols: &Symbols,
    cfg: &Cfg,
    questions: &[Node],
    heeded: Bounded,
) -> Vec<(Node, Origin)> {
    let mut pending: Vec<Node> = questions.iter().map(|&question| function.operand(question, 0)).collect();
    let (mut seen, mut pointers) = (BitSet::new(function.node_count()), Vec::new());
    while let Some(pointer) = pending.pop() {
        if seen.insert(pointer) {
            let origin = match function.op(pointer) {
                Op::Bounded => marked_origin(function, pointer, heeded),
                _ => origin(function, symbols, cfg, pointer, heeded).unwrap_or(Origin::Unknown),
            };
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

fn marked_origin(function: &mut Function, mark: Node, heeded: Bounded) -> Origin {
    let (base, bytes) = (function.operand(mark, 0), function.operand(mark, 1));
    let kind = if function.node(mark).payload == 1 { Bounded::Members } else { Bounded::Objects };
    match function.constant(bytes).map(|bytes| bytes as u64) {
        _ if kind != heeded => Origin::Offset { base, bytes: function.int(Type::I64, 0) },
        Some(u64::MAX) => Origin::Unknown,
        Some(size) => Origin::Declared(size),
        None => Origin::Allocated([bytes][..].into()),
    }
}

fn origin(function: &Function, symbols: &Symbols, cfg: &Cfg, pointer: Node, heeded: Bounded) -> Option<Origin> {
    let operands = function.operands(pointer);
    Some(match function.op(pointer) {
        Op::SlotAddress | Op::Symbol | Op::Alloca | Op::Call if heeded == Bounded::Objects => return None,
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
