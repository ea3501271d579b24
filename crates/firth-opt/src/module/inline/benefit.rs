//! Decides which calls to inline.
//!
//! A callee is inlined if it is no larger than the call, if this is its only use, or if its size, less what its
//! constant arguments would fold away, is within a limit that rises with the frequency of the call.
//!
//! A callee that is too large may still have a [`quick_exit`] that is worth inlining into a loop.
//!
//! A profile tells what a call costs the whole program, so a hot call may add code in proportion to its count, and the
//! parts of the callee that never ran count for little. A call that never ran adds none.

use std::cell::OnceCell;
use std::sync::OnceLock;

use firth_ir::analysis::{ControlFlow, Frequencies, Heat, PointerUse, Roots};
use firth_ir::internal::*;
use firth_ir::{Attributes, BitSet, Effect, Function, Node, Op, Param, Switches, Symbol, link};

use super::quick_exit;
use crate::module::Callees;
use crate::{Context, Level, size};

/// The size up to which any function is inlined at an ordinary call, and one that asks for it.
const LIMIT: u32 = 18;
const HINTED_LIMIT: u32 = 70;
/// The same for one that asks for it at a cold call. Checks at build time rely on such helpers to fold.
const COLD_HINTED_LIMIT: u32 = 4;
/// A call that runs this often for each run of its caller has its limit multiplied.
const HOT: f32 = 3.0;
const HOT_FACTOR: f32 = 2.5;
/// What a call that is just hot by a profile may add, and the most that a hotter one may.
const MEASURED_LIMIT: f32 = 40.0;
const MAX_MEASURED_LIMIT: f32 = 400.0;
/// At such a call, code that never ran counts for this share of its size.
const UNUSED_SHARE: f32 = 0.25;
/// The largest function that moves into its only caller, and the largest that does so at a cold call.
const SINGLE_USE_LIMIT: u32 = 1500;
const COLD_SINGLE_USE_LIMIT: u32 = 30;
/// The same where size matters. Two large functions spill more together than apart.
const SINGLE_USE_LIMIT_FOR_SIZE: u32 = 400;
/// What a function takes besides its body: its frame, its return and its row in the unwind tables.
const FUNCTION_OVERHEAD: u32 = 4;
/// Code moves into an only caller this many times at most, since it is simplified again each time.
const MAX_SINGLE_USE_DEPTH: u32 = 32;
/// A caller may grow by this much or to three times its size, whichever is more.
const GROWTH: u32 = 3000;
/// A callee with a larger frame stays apart, since its caller may be recursive or may seldom call it.
const MAX_FRAME_BYTES: u64 = 512;
/// Where stack is scarce, a frame may grow to this size or to this multiple of its own, as in GCC.
const CONSERVED_FRAME_BYTES: u64 = 100;
const CONSERVED_FRAME_FACTOR: u64 = 5;
/// What a test, a call or a division is thought to save when its operand becomes known.
const FOLDED_TEST: u32 = 5;
const FOLDED_CALL: u32 = 25;
/// What a load or store saves when it goes to a slot, which can then be promoted.
const PROMOTED_ACCESS: u32 = 2;
/// A slot that is also passed to a larger function than this is taken to stay in memory.
const MAX_SLOT_USER: u32 = 2 * HINTED_LIMIT;

/// What the decision needs to know about a callee.
#[derive(Clone)]
pub(crate) struct Summary {
    size: u32,
    /// How much of that never ran, if there is a profile.
    unused_size: u32,
    frame_bytes: u64,
    /// Whether nothing is left of it if all its arguments are constants.
    folds_away: bool,
    has_loop: bool,
    /// Whether it relies on what only its own object has: the names that its assembly uses, or the routine that catches.
    needs_own_unit: bool,
    /// Its quick exit as a function, once a caller has asked for that.
    quick_exit: OnceLock<Option<Box<Function>>>,
    /// One for each parameter.
    savings: Vec<Saving>,
}

/// What is saved if a parameter is a constant, and if it is the address of a slot.
#[derive(Clone, Copy, Default)]
struct Saving {
    if_constant: u32,
    if_slot: u32,
}

impl Summary {
    /// Sums up a committed function, unless it cannot be inlined.
    pub(crate) fn new(function: &Function, attributes: Attributes) -> Option<Summary> {
        let is_forced = attributes.has(Attributes::ALWAYS_INLINE);
        let must_stay = |node: Node| match function.op(node) {
            Op::VaStart | Op::IndirectJump | Op::OnUnwind | Op::SetJump => true,
            Op::Alloca | Op::FrameAddress | Op::ReturnAddress => !is_forced,
            Op::Call => {
                let call = function.call_attributes(node);
                call.has(Attributes::RETURNS_TWICE) || (call.has(Attributes::MUST_TAIL) && !is_forced)
            }
            _ => false,
        };
        let is_allowed = function.labels.is_empty() && (is_forced || !attributes.has(Attributes::NO_INLINE));
        let has_loop = function.blocks.iter().any(|(block, data)| data.successors().any(|next| next <= block));
        let only_computes = |&node: &Node| matches!(function.op(node).effect(), Effect::Pure | Effect::Traps);
        (is_allowed && !function.nodes().any(must_stay)).then(|| Summary {
            size: size::of_function(function),
            unused_size: unused_size(function),
            frame_bytes: frame_bytes(function),
            folds_away: !has_loop && function.blocks.values().iter().flat_map(|data| &data.nodes).all(only_computes),
            has_loop,
            needs_own_unit: function.catches() || link::asm_templates(function).any(|text| !text.trim().is_empty()),
            quick_exit: OnceLock::new(),
            savings: savings(function),
        })
    }

    /// Whether the code of `callee`, which this sums up, may go into the unit of the function at hand.
    pub(super) fn can_move(&self, context: &Context<'_>, callee: Symbol) -> bool {
        let kind = |symbol: Symbol| context.options.unit_kinds.get(context.symbols[symbol].unit as usize);
        !is_foreign(context, callee)
            || (!self.needs_own_unit && kind(callee) == kind(context.symbol) && context.symbols.is_final(callee))
    }

    /// How much the caller grows if `call` is inlined.
    fn growth(&self, function: &Function, call: Node, stays_in_memory: impl Fn(Node) -> bool) -> u32 {
        if self.folds_away && function.operands(call)[1..].iter().all(|&arg| function.op(arg) == Op::Const) {
            return 0;
        }
        let saved = function.operands(call)[1..].iter().zip(&self.savings).map(|(&arg, saving)| {
            let base = function.base_and_offset(arg).0;
            match function.op(base) {
                Op::Const | Op::Symbol => saving.if_constant,
                Op::SlotAddress if saving.if_slot > 0 && !stays_in_memory(base) => saving.if_slot,
                _ => 0,
            }
        });
        self.size.saturating_sub(size::of_node(function, call) + saved.sum::<u32>().min(self.size / 2))
    }
}

/// Whether a function is from another unit of a whole program.
fn is_foreign(context: &Context<'_>, callee: Symbol) -> bool {
    context.symbols[callee].unit != context.symbols[context.symbol].unit
}

fn frame_bytes(function: &Function) -> u64 {
    function.slots.values().iter().fold(0, |sum, slot| sum.saturating_add(slot.size))
}

/// The largest frame that a callee may bring along. Those of different calls share their bytes.
fn room_in_frame(function: &Function, context: &Context<'_>) -> u64 {
    if !context.settings.has(Switches::CONSERVE_STACK) {
        return MAX_FRAME_BYTES;
    }
    let own = frame_bytes(function);
    (own.saturating_mul(CONSERVED_FRAME_FACTOR).max(CONSERVED_FRAME_BYTES) - own).min(MAX_FRAME_BYTES)
}

fn savings(function: &Function) -> Vec<Saving> {
    let mut savings = vec![Saving::default(); function.signature.params.len()];
    for node in function.nodes() {
        for (index, &operand) in function.operands(node).iter().enumerate() {
            let base = function.node(function.base_and_offset(operand).0);
            if base.op != Op::Param {
                continue;
            }
            let Saving { if_constant, if_slot } = &mut savings[base.payload as usize];
            match (function.op(node), index) {
                (Op::Call, 0) | (Op::Switch | Op::IsConstant, _) => *if_constant += FOLDED_CALL,
                (Op::SDiv | Op::UDiv | Op::SRem | Op::URem, 1) | (Op::Copy | Op::Fill, 2) => {
                    *if_constant += FOLDED_TEST
                }
                (Op::Load | Op::Store, 0) => *if_slot += PROMOTED_ACCESS,
                (op, _) if op.is_test() && function.op(function.operand(node, 1)) == Op::Const => {
                    *if_constant += FOLDED_TEST
                }
                _ => {}
            }
        }
    }
    savings
}

fn unused_size(function: &Function) -> u32 {
    if function.entry_count.is_none_or(|count| count == 0) {
        return 0;
    }
    let frequencies = Frequencies::new(function, &ControlFlow::new(function));
    size::of_blocks(function).iter().filter(|&(block, _)| frequencies.is_cold(block)).map(|(_, size)| size).sum()
}

struct Candidate<'a> {
    call: Node,
    symbol: Symbol,
    body: &'a Function,
    summary: &'a Summary,
    frequency: f32,
    is_cold: bool,
    /// How many times as often it ran as a hot call must; zero without a profile.
    heat: f32,
}

/// The calls to inline, with their callees.
pub(super) fn choose<'a>(
    function: &Function,
    context: &Context<'_>,
    callees: Callees<'a>,
    by_benefit: bool,
) -> Vec<(Node, &'a Function)> {
    let (mut chosen, mut candidates) = (Vec::new(), Vec::new());
    for (block, data) in function.blocks.iter() {
        for &call in &data.nodes {
            let Some(symbol) = function.callee(call) else { continue };
            let Some((body, summary)) = callees.get(symbol).filter(|(body, _)| fits(function, call, body)) else {
                continue;
            };
            if !summary.can_move(context, symbol) {
                continue;
            }
            if context.symbols[symbol].attributes.has(Attributes::ALWAYS_INLINE) && !is_foreign(context, symbol) {
                chosen.push((call, body));
            } else if by_benefit && !function.is_musttail_call(call) && can_hold(context, body) {
                let frequencies = context.frequencies(function);
                let (frequency, is_cold) = (frequencies.of(block), frequencies.is_cold(block));
                let heat = Heat::of(function).map_or(0.0, |heat| frequency / heat.hot_from);
                candidates.push(Candidate { call, symbol, body, summary, frequency, is_cold, heat });
            }
        }
    }
    chosen.extend(within_budget(function, context, callees, candidates));
    chosen
}

/// The candidates that are worth their growth, taken from the most valuable for as long as the caller may grow.
fn within_budget<'a>(
    function: &Function,
    context: &Context<'_>,
    callees: Callees<'a>,
    mut candidates: Vec<Candidate<'a>>,
) -> Vec<(Node, &'a Function)> {
    let value = |candidate: &Candidate<'_>| candidate.frequency / (candidate.summary.size + 1) as f32;
    candidates.sort_by(|a, b| value(b).total_cmp(&value(a)));
    let (mut budget, mut chosen) = (GROWTH.max(function.node_count() as u32 * 2), Vec::new());
    let (staying, room) = (OnceCell::new(), room_in_frame(function, context));
    let stays_in_memory = |slot| staying.get_or_init(|| slots_in_memory(function, callees)).contains(slot);
    for candidate in candidates {
        let (call, name) = (candidate.call, &context.symbols[candidate.symbol].name);
        let growth = candidate.summary.growth(function, call, stays_in_memory);
        let stays_apart = candidate.summary.frame_bytes > room || loses_restrict(function, context, &candidate);
        let limit = if stays_apart { 0 } else { limit(&candidate, context, callees) };
        let limit = limit.min(budget);
        if growth <= limit {
            budget -= growth;
            chosen.push((call, candidate.body));
            context.remark(function, call, || format!("inlined '{name}' (growth {growth}, limit {limit})"));
        } else if let Some(part) = quick_exit_of(function, context, &candidate).filter(|_| limit >= LIMIT) {
            budget = budget.saturating_sub(size::of_function(part));
            chosen.push((call, part));
            context.remark(function, call, || format!("inlined the quick exit of '{name}'"));
        } else {
            context.missed(function, call, || format!("'{name}' is too large (growth {growth}, limit {limit})"));
        }
    }
    chosen
}

/// The addresses of the slots that inlining will not let be promoted.
fn slots_in_memory(function: &Function, callees: Callees<'_>) -> BitSet<Node> {
    let mut staying = BitSet::new(function.node_count());
    let may_be_inlined = |call| {
        let symbol = function.callee(call)?;
        callees.get(symbol).filter(|(_, summary)| summary.size <= MAX_SLOT_USER || callees.references(symbol) == 1)
    };
    Roots::new(function).for_each_use(function, |root, user, how| {
        if matches!(how, PointerUse::Argument(_)) && may_be_inlined(user).is_none() {
            staying.insert(root);
        }
    });
    staying
}

/// Whether the callee's loops are better off where they are: `restrict` holds only there, and the call tells nothing.
fn loses_restrict(function: &Function, context: &Context<'_>, candidate: &Candidate<'_>) -> bool {
    let args = &function.operands(candidate.call)[1..];
    let is_opaque = |&index: &u32| {
        let base = function.node(function.base_and_offset(args[index as usize]).0);
        let is_restricted = base.op == Op::Param && function.restrict_params.contains(&(base.payload as u32));
        !(is_restricted || matches!(base.op, Op::SlotAddress | Op::Symbol))
    };
    candidate.summary.has_loop
        && candidate.body.restrict_params.iter().any(is_opaque)
        && args.iter().all(|&arg| function.op(arg) != Op::Const)
        && !context.prefers_size()
        && !context.symbols[candidate.symbol].attributes.has(Attributes::INLINE_HINT)
}

/// The callee's quick exit, if the call runs often enough to be worth it.
fn quick_exit_of<'a>(function: &Function, context: &Context<'_>, candidate: &Candidate<'a>) -> Option<&'a Function> {
    let is_wanted = candidate.frequency >= HOT
        && matches!(context.level(), Level::O2 | Level::O3)
        && !function.call_attributes(candidate.call).has(Attributes::NO_INLINE);
    let extract = || quick_exit::extract(candidate.body, candidate.symbol).map(Box::new);
    if is_wanted { candidate.summary.quick_exit.get_or_init(extract).as_deref() } else { None }
}

/// Whether a call passes and expects what the callee takes and gives. In C it need not.
pub(super) fn fits(function: &Function, call: Node, callee: &Function) -> bool {
    let (ours, theirs) = (function.call_signature(call), &callee.signature);
    let agree = |a: &[Param], b: &[Param]| {
        a.len() == b.len()
            && a.iter().zip(b).all(|pair| match pair {
                (Param::Scalar(a, _), Param::Scalar(b, _)) => a == b,
                (a, b) => a == b,
            })
    };
    let named = theirs.variadic_after.map_or(ours.params.len(), |named| ours.params.len().min(named as usize));
    agree(&ours.params[..named], &theirs.params)
        && agree(ours.returned(), &theirs.results)
        && function.rounding_math == callee.rounding_math
}

/// Whether the function's instructions and settings will do for the code of `callee`.
pub(super) fn can_hold(context: &Context<'_>, callee: &Function) -> bool {
    context.target.can_inline(callee) && callee.settings.can_move_into(&context.settings)
}

/// How much growth a call is worth.
fn limit(candidate: &Candidate<'_>, context: &Context<'_>, callees: Callees<'_>) -> u32 {
    let attributes = context.symbols[candidate.symbol].attributes;
    let is_cold = candidate.is_cold || attributes.has(Attributes::COLD);
    let is_single_use = callees.references(candidate.symbol) == 1 && context.symbols[candidate.symbol].is_local();
    if is_single_use && candidate.body.inlining_depth < MAX_SINGLE_USE_DEPTH {
        return match is_cold {
            _ if context.prefers_size() => SINGLE_USE_LIMIT_FOR_SIZE,
            true => COLD_SINGLE_USE_LIMIT,
            false => SINGLE_USE_LIMIT,
        };
    }
    if context.level() == Level::Os {
        // If all calls do as this one, the function goes, and they may share its size.
        let is_local = context.symbols[candidate.symbol].is_local();
        let freed = if is_local { candidate.summary.size + FUNCTION_OVERHEAD } else { 0 };
        return freed / callees.references(candidate.symbol).max(1);
    }
    if is_cold || context.prefers_size() {
        return if attributes.has(Attributes::INLINE_HINT) { COLD_HINTED_LIMIT } else { 0 };
    }
    let base = if attributes.has(Attributes::INLINE_HINT) { HINTED_LIMIT } else { LIMIT };
    let by_level = match context.level() {
        Level::O1 => 0.4,
        // Beside a loop, a call costs little.
        Level::O3 if !candidate.summary.has_loop => 2.0,
        _ => 1.0,
    };
    let guessed = base as f32 * if candidate.frequency >= HOT { HOT_FACTOR } else { 1.0 };
    let measured = match candidate.heat {
        ..1.0 => 0.0,
        heat => {
            let worth = (MEASURED_LIMIT * heat).min(MAX_MEASURED_LIMIT);
            (worth + candidate.summary.unused_size as f32 * (1.0 - UNUSED_SHARE)).min(worth / UNUSED_SHARE)
        }
    };
    (guessed.max(measured) * by_level) as u32
}
