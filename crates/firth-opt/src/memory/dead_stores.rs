//! Dead store elimination.
//!
//! Going backwards, it keeps a short list of the locations that are sure to be overwritten, or to die, before anything
//! reads them. A write that one of them covers is dead. So is any write to a private slot that is never read.

use firth_ir::analysis::{AliasAnalysis, Location};
use firth_ir::internal::*;
use firth_ir::{AliasTag, BitSet, Block, Function, Node, Op, Slot, Table};

use super::{describe, may_stop};
use crate::{Context, Pass};

pub(crate) const PASS: Pass = Pass::new("remove-dead-stores", "removes stores that nothing can read", run);

/// How many locations are tracked at once, which makes the pass linear.
const MAX_TRACKED: usize = 16;

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    if !function.nodes().any(|node| Location::written_by(function, node).is_some()) {
        return false;
    }
    let (cfg, sweeper) = (&context.flow(function).cfg, Sweeper::new(function, context));
    let mut changed = false;
    let mut at_entry: Table<Block, Vec<Location>> = Table::filled(function.blocks.len(), Vec::new());
    for &block in cfg.order().iter().rev() {
        let mut doomed = match function.terminator_op(block) {
            Op::Return => sweeper.slots.values().iter().flatten().copied().take(MAX_TRACKED / 2).collect(),
            // A successor that has not been visited, round a cycle, has an empty list.
            _ => common_to_all(function.blocks[block].successors().map(|next| &at_entry[next][..])),
        };
        changed |= sweeper.sweep(function, block, &mut doomed);
        at_entry[block] = doomed;
    }
    changed
}

struct Sweeper<'a> {
    context: &'a Context<'a>,
    aliases: &'a AliasAnalysis,
    /// The roots of all the addresses that are read.
    read_roots: BitSet<Node>,
    /// The whole of each slot that is used.
    slots: Table<Slot, Option<Location>>,
}

impl<'a> Sweeper<'a> {
    fn new(function: &Function, context: &'a Context<'a>) -> Self {
        let (aliases, mut read_roots) = (context.aliases(function), BitSet::new(function.node_count()));
        let mut slots = Table::filled(function.slots.len(), None);
        for node in function.nodes() {
            if let Some(read) = Location::read_by(function, node) {
                read_roots.insert(aliases.root(function, read.base));
            } else if let (Op::SlotAddress, Some(slot)) = (function.op(node), function.slot(node)) {
                slots[slot] = Some(Location::new(function, node, function.slots[slot].size, AliasTag::ANY));
            }
        }
        Sweeper { context, aliases, read_roots, slots }
    }

    fn is_never_read(&self, function: &Function, location: &Location) -> bool {
        let root = self.aliases.root(function, location.base);
        function.op(root) == Op::SlotAddress
            && self.aliases.is_private(function, location)
            && !self.read_roots.contains(root)
    }

    /// Whether something may see, at or because of `node`, what a location holds.
    fn may_expose(&self, function: &Function, node: Node, location: &Location) -> bool {
        let is_in_frame =
            || matches!(function.op(self.aliases.root(function, location.base)), Op::SlotAddress | Op::Alloca);
        self.aliases.may_read(function, node, location)
            || match function.op(node) {
                // A signal handler or a debugger may look at memory here.
                Op::Load | Op::Store => function.access(node).may_stop(),
                // After a `longjmp` the caller may read what the callee cannot, as behind a `restrict` parameter.
                Op::Call | Op::TrapIf => may_stop(function, node) && !is_in_frame(),
                _ => false,
            }
    }

    /// Removes the dead writes of a block, and takes `doomed` from its end to its start.
    fn sweep(&self, function: &mut Function, block: Block, doomed: &mut Vec<Location>) -> bool {
        let mut changed = false;
        for place in (0..function.blocks[block].nodes.len()).rev() {
            let node = function.blocks[block].nodes[place];
            let written = Location::written_by(function, node).filter(|_| function.access(node).is_plain());
            if let Some(written) = &written
                && (doomed.iter().any(|later| later.covers(written))
                    || self.is_never_read(function, written)
                    || puts_back_what_was_there(function, &function.blocks[block].nodes[..=place]))
            {
                self.context.remark(function, node, || "nothing depends on this store".to_owned());
                function.remove(node);
                changed = true;
                continue;
            }
            if written.is_some() && self.context.options.remarks {
                explain_why_it_stays(function, self.context, &function.blocks[block].nodes[place..]);
            }
            let ending = function.slot(node).filter(|_| function.op(node) == Op::SlotEnd);
            if let Some(location) = written.or(ending.and_then(|slot| self.slots[slot])) {
                if doomed.len() == MAX_TRACKED {
                    doomed.remove(0);
                }
                // The store that it covers may have another type, so no read may be ruled out by this one's.
                doomed.push(location.untyped());
            }
            doomed.retain(|location| !self.may_expose(function, node, location));
        }
        changed
    }
}

/// If the first of `nodes` is overwritten shortly after, says what may read it in between.
fn explain_why_it_stays(function: &Function, context: &Context<'_>, nodes: &[Node]) {
    let Some(written) = Location::written_by(function, nodes[0]) else { return };
    let overwrites = |&node: &Node| Location::written_by(function, node).is_some_and(|later| later.covers(&written));
    let between = nodes[1..].iter().take(4 * MAX_TRACKED).position(overwrites).map_or(&[][..], |end| &nodes[1..=end]);
    let reads = |&&node: &&Node| context.aliases(function).may_read(function, node, &written.untyped());
    if let Some(&reader) = between.iter().find(reads) {
        let message = || format!("this store is overwritten, but {} may read it first", describe(function, reader));
        context.missed(function, nodes[0], message);
    }
}

fn common_to_all<'a>(mut lists: impl Iterator<Item = &'a [Location]>) -> Vec<Location> {
    let mut common = lists.next().unwrap_or_default().to_vec();
    for list in lists {
        common.retain(|location| list.iter().any(|other| other.covers(location)));
    }
    common
}

/// Whether the last of `nodes` stores what one shortly before it loaded from the same address. A store with another
/// alias tag is needed, since it gives the bytes a new type.
fn puts_back_what_was_there(function: &Function, nodes: &[Node]) -> bool {
    let Some((&store, before)) = nodes.split_last().filter(|(last, _)| function.op(**last) == Op::Store) else {
        return false;
    };
    let value = function.operand(store, 1);
    let mut quiet = before.iter().rev().take(MAX_TRACKED).take_while(|&&node| !function.has_effect(node));
    function.op(value) == Op::Load
        && function.operand(value, 0) == function.operand(store, 0)
        && function.access(value).tag == function.access(store).tag
        && quiet.any(|&node| node == value)
}
