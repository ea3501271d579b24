//! Which checks of accesses can find nothing new.
//!
//! That holds if the bytes lie within a global, or within a variable that is in scope and that no other code can reach
//! to poison it. It also holds if the same bytes have passed a check on every path, and nothing since can have freed them.

use firth_ir::analysis::{CallSummary, ControlFlow, Location, Loop, PointerUse, Roots};
use firth_ir::{BitSet, Block, Function, Node, Op, Ordering, Payload, Symbols, Table};

use super::checks::Check;
use super::scopes;
use crate::Context;

/// How many valid places are remembered.
const MAX_VALID: usize = 32;

/// Which bytes may have become invalid after some code.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Threat {
    None,
    /// Those of the function's own frame.
    Frame,
    All,
}

impl Threat {
    fn of(function: &Function, symbols: &Symbols, node: Node) -> Threat {
        let is_total = match function.op(node) {
            Op::SlotEnd | Op::StackRestore => return Threat::Frame,
            // `free` has no summary, so whatever leads to it may write anything.
            Op::Call => {
                function.call_attributes(node).may_write()
                    && CallSummary::of_call(function, symbols, node).is_none_or(|it| it.writes.is_unbounded())
            }
            Op::Asm | Op::SetJump => true,
            // Another thread may have freed them by the time that this one synchronizes.
            op => op.info().payload == Payload::Access && function.access(node).ordering != Ordering::NotAtomic,
        };
        if is_total { Threat::All } else { Threat::None }
    }

    /// Forgets the places that it may spoil.
    fn strike(self, function: &Function, roots: &Roots, valid: &mut Vec<Location>) {
        match self {
            Threat::None => {}
            Threat::Frame => {
                valid.retain(|it| matches!(function.op(roots.of(function, it.base)), Op::Param | Op::Symbol))
            }
            Threat::All => valid.clear(),
        }
    }
}

/// The worst that each loop does to the validity of memory. It is empty for a function without checks.
pub(crate) struct Threats(Table<Loop, Threat>);

impl Threats {
    pub fn new(function: &Function, context: &Context<'_>) -> Threats {
        if !function.may_have_checks() {
            return Threats(Table::new());
        }
        let loops = &context.flow(function).loops;
        let mut worst = Table::filled(loops.all().len(), Threat::None);
        for (block, data) in function.blocks.iter().filter(|&(block, _)| loops.innermost(block).is_some()) {
            let threats = data.nodes.iter().map(|&node| Threat::of(function, context.symbols, node));
            let threat = threats.max().unwrap_or(Threat::None);
            for this in loops.around(block) {
                if worst[this] >= threat {
                    break;
                }
                worst[this] = threat;
            }
        }
        Threats(worst)
    }

    /// Whether all bytes that are valid when a loop is entered stay so while it runs.
    pub fn spare(&self, this: Loop) -> bool {
        self.0.get(this) == Some(&Threat::None)
    }

    /// What may happen on the paths that come back to a block.
    fn round(&self, flow: &ControlFlow, block: Block) -> Threat {
        let returning = flow.cfg.predecessors(block).iter().filter(|edge| flow.cfg.is_retreating(edge.from, block));
        let around = |from| flow.loops.headed_by(block).filter(|&this| flow.loops.contains(this, from));
        returning.map(|edge| around(edge.from).map_or(Threat::All, |this| self.0[this])).max().unwrap_or(Threat::None)
    }
}

pub(super) fn is_within(location: &Location, size: u64) -> bool {
    u64::try_from(location.offset).is_ok_and(|offset| offset.saturating_add(location.size) <= size)
}

/// The checks of accesses that can go.
pub(in crate::sanitize) fn needless(function: &Function, context: &Context<'_>) -> Vec<Node> {
    if !context.options.sanitizers.addresses {
        return Vec::new();
    }
    let (flow, roots, threats) = (context.flow(function), Roots::new(function), Threats::new(function, context));
    let of_variables = within_variables(function, context, &roots);
    let (mut at_end, mut needless) = (Table::filled(function.blocks.len(), Vec::new()), Vec::new());
    for &block in flow.cfg.order() {
        let mut valid = on_all_entries(flow, &at_end, block);
        threats.round(flow, block).strike(function, &roots, &mut valid);
        for &node in &function.blocks[block].nodes {
            match Check::of(function, node).map(|check| check.location(function)) {
                Some(place)
                    if of_variables.contains(node) || place.size == 0 || valid.iter().any(|it| it.covers(&place)) =>
                {
                    needless.push(node);
                }
                Some(place) => {
                    valid.push(place);
                    valid.drain(..valid.len().saturating_sub(MAX_VALID));
                }
                None => Threat::of(function, context.symbols, node).strike(function, &roots, &mut valid),
            }
        }
        at_end[block] = valid;
    }
    needless
}

/// The checks of constant places in variables that are sure to be usable.
fn within_variables(function: &Function, context: &Context<'_>, roots: &Roots) -> BitSet<Node> {
    let mut escaped = BitSet::new(function.slots.len());
    roots.for_each_use(function, |root, _, usage| {
        if let (Some(slot), PointerUse::Argument(_) | PointerUse::Escape) = (function.slot(root), usage) {
            escaped.insert(slot);
        }
    });
    let (mut of_slots, mut of_globals) = (Vec::new(), Vec::new());
    for node in function.nodes() {
        let Some(place) = Check::of(function, node).map(|check| check.location(function)) else { continue };
        if let Some(slot) = function.slot(place.base).filter(|&slot| !escaped.contains(slot)) {
            of_slots.extend(is_within(&place, function.slots[slot].size).then_some((node, slot)));
        } else if let Some(symbol) = function.symbol(place.base) {
            // What another file defines may be smaller than this one thinks.
            let size = context.symbols[symbol].data.as_ref().map_or(1, |data| data.size);
            of_globals.extend(is_within(&place, size).then_some(node));
        }
    }
    let mut found = scopes::in_scope(function, &context.flow(function).cfg, &of_slots);
    of_globals.into_iter().for_each(|check| _ = found.insert(check));
    found
}

fn on_all_entries(flow: &ControlFlow, at_end: &Table<Block, Vec<Location>>, block: Block) -> Vec<Location> {
    let mut entries = flow.cfg.predecessors(block).iter().filter(|edge| !flow.cfg.is_retreating(edge.from, block));
    let mut valid = entries.next().map_or(Vec::new(), |first| at_end[first.from].clone());
    entries.for_each(|edge| valid.retain(|known| at_end[edge.from].contains(known)));
    valid
}
