//! Cuts values into the live ranges that get one register each, and states the colouring problem over them.
//!
//! This replays the spiller's decisions. A new range starts at each definition and each reload, at a join where the
//! predecessors disagree, at each loop header, and before an instruction that names registers, where every range that
//! might be in the way is cut. The ranges are thus in SSA form themselves, and are numbered in dominance order. Each
//! interferes with the ones that are live where it starts: fewer than there are registers, so the graph is linear in
//! the size of the code, and colouring it greedily in order always succeeds (Hack, Grund and Goos, CC 2006).

mod inst;

use firth_table::Lists;

use self::inst::Visit;
use crate::coalesce::{CopyKind, Node, ProblemBuilder, Weights};
use crate::code::PerClass;
use crate::function::{Block, Inst, VirtualReg};
use crate::holding::Holding;
use crate::registers::{Class, RegisterSet};
use crate::spill::{Context, Resident, Spilling, find_resident};

/// Where a value is, before colouring.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    /// In the register of a live range, which belongs to the problem of the value's class.
    Range(Node),
    /// In its slot, or to be rematerialised.
    Memory,
}

/// The steps between two instructions, in their order. The transfers of one step happen at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    /// Values leave the fixed registers that defined them.
    Release,
    Store,
    /// Values go where the next instruction wants them.
    Prepare,
    /// Values go where a join wants them. Every live register takes part, if only by staying.
    Edge,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Transfer {
    pub step: Step,
    pub to: (VirtualReg, Place),
    pub from: (VirtualReg, Place),
}

pub(crate) struct Ranges {
    /// For each entry of [`crate::code::Code::ops`]. A tied use has the place that it is copied to.
    pub places: Vec<Place>,
    pub before: Lists<Inst, Transfer>,
    /// The transfers of [`Step::Edge`], which come last before a jump.
    pub on_edge: Lists<Block, Transfer>,
    /// The range of each entry of the spiller's entry lists.
    pub entry: Lists<Block, Node>,
    /// The range of each entry of the spiller's exit lists.
    pub exit: Lists<Block, Node>,
}

struct Cutter<'a> {
    context: Context<'a>,
    spilling: &'a Spilling,
    weights: Weights,
    ranges: Ranges,
    problems: PerClass<ProblemBuilder>,
    /// The ranges that are live at the current point.
    live: Holding<Node>,
    /// The transfers before the next instruction.
    transfers: Vec<Transfer>,
    /// The range of each resident at the start of the current block, once that is known.
    arrivals: Vec<Option<Node>>,
    block: Block,
    /// What a copy costs in `block`.
    weight: u64,
}

impl Ranges {
    pub fn cut(context: Context<'_>, spilling: &Spilling, weights: Weights) -> (Self, PerClass<ProblemBuilder>) {
        let code = context.code;
        let ranges = Ranges {
            places: vec![Place::Memory; code.ops.items().len()],
            before: Lists::with_capacity(code.inst_count(), code.inst_count()),
            on_edge: Lists::new(code.block_count()),
            entry: Lists::with_capacity(code.block_count(), spilling.residency.entry.items().len()),
            exit: Lists::with_capacity(code.block_count(), spilling.residency.exit.items().len()),
        };
        let problems = code.value_counts.map(|values| ProblemBuilder::new(2 * values));
        let (live, transfers) = (Holding::new(code), Vec::with_capacity(16));
        let mut cutter = Cutter {
            context,
            spilling,
            weights,
            ranges,
            problems,
            live,
            transfers,
            arrivals: Vec::new(),
            block: Block(0),
            weight: 0,
        };
        let mut visits = Vec::with_capacity(8);
        for &block in &code.flow.order {
            cutter.move_to(block);
            cutter.walk_block(&mut visits);
        }
        for &block in &code.flow.order {
            if let Some(join) = code.flow.join_after(block) {
                cutter.move_to(block);
                cutter.connect(join);
            }
        }
        (cutter.ranges, cutter.problems)
    }

    /// Where `value` is at the end of `block`.
    pub fn place_at_exit(&self, spilling: &Spilling, block: Block, value: VirtualReg) -> Place {
        let index = find_resident(&spilling.residency.exit[block], value);
        index.map_or(Place::Memory, |index| Place::Range(self.exit[block][index]))
    }
}

impl Cutter<'_> {
    fn move_to(&mut self, block: Block) {
        (self.block, self.weight) = (block, self.weights.of(&self.context.code.flow, block));
    }

    fn class_of(&self, value: VirtualReg) -> Class {
        self.context.code.values[value].class
    }

    #[inline]
    fn place_of(&self, class: Class, value: VirtualReg) -> Place {
        self.live.get(class, value).map_or(Place::Memory, Place::Range)
    }

    /// Starts a range of `value` that interferes with the live ones, except for those of the values in `except`.
    fn start(&mut self, value: VirtualReg, allowed: RegisterSet, except: &[VirtualReg]) -> Node {
        let class = self.class_of(value);
        let (problem, live) = (&mut self.problems[class.index()], self.live.of(class).iter());
        let node = if except.iter().all(|&value| self.live.find(class, value).is_none()) {
            problem.add_node(allowed, live.map(|live| live.1))
        } else {
            problem.add_node(allowed, live.filter(|live| !except.contains(&live.0)).map(|live| live.1))
        };
        self.live.push(class, value, node);
        node
    }

    fn transfer(&mut self, transfer: Transfer, kind: CopyKind) {
        if let (Place::Range(to), Place::Range(from)) = (transfer.to.1, transfer.from.1) {
            self.problems[self.class_of(transfer.to.0).index()].add_copy(to, from, self.weight, kind);
        }
        self.transfers.push(transfer);
    }

    /// A transfer of one value. For an operand, a constant is made anew, so that it asks nothing of the colouring.
    fn shift(&mut self, step: Step, value: VirtualReg, to: Place, from: Place, kind: CopyKind) {
        let is_remade = kind != CopyKind::Permutation && self.context.code.values[value].is_free();
        self.transfer(
            Transfer { step, to: (value, to), from: (value, if is_remade { Place::Memory } else { from }) },
            kind,
        );
    }

    /// The range of a value that the spiller has in a register.
    fn node_of(&self, value: VirtualReg) -> Node {
        self.live.get(self.class_of(value), value).expect("no value leaves its register unnoticed")
    }

    fn store(&mut self, value: VirtualReg) {
        self.shift(Step::Store, value, Place::Memory, Place::Range(self.node_of(value)), CopyKind::Permutation);
    }

    fn walk_block(&mut self, visits: &mut Vec<Visit>) {
        let (code, spilling, block) = (self.context.code, self.spilling, self.block);
        self.enter();
        for inst in code.insts(block) {
            spilling.stores.before[inst].iter().for_each(|&value| self.store(value));
            if !code.elided[inst] {
                self.visit(inst, visits);
                self.prepare(inst, visits);
            }
            if !self.transfers.is_empty() {
                self.ranges.before.set(inst, self.transfers.drain(..));
            }
            if !code.elided[inst] {
                self.define(inst, visits);
            }
        }
        let node_of =
            |it: &Resident| self.live.get(code.values[it.value].class, it.value).expect("a resident has a range");
        self.ranges.exit.set(block, spilling.residency.exit[block].iter().map(node_of));
        self.live.clear();
    }

    /// For each resident at the start of the block, the range that all predecessors agree on.
    fn inherit(&self, nodes: &mut Vec<Option<Node>>) {
        let (code, residency, block) = (self.context.code, &self.spilling.residency, self.block);
        let residents = &residency.entry[block];
        nodes.clear();
        nodes.resize(residents.len(), None);
        if code.flow.loop_headed_by(block).is_some() {
            return;
        }
        for (index, &from) in code.flow.predecessors[block].iter().enumerate() {
            // Both lists are sorted.
            let mut leaving = residency.exit[from].iter().zip(&self.ranges.exit[from]).peekable();
            for (&Resident { value, .. }, node) in residents.iter().zip(&mut *nodes) {
                while leaving.next_if(|left| left.0.value < value).is_some() {}
                let there = leaving.peek().filter(|left| left.0.value == value).map(|left| *left.1);
                let agrees = if index == 0 { !code.values[value].is_parameter_of(block) } else { *node == there };
                *node = there.filter(|_| agrees);
            }
        }
    }

    /// Takes over the inherited ranges, and starts new ones for the other residents.
    fn enter(&mut self) {
        let (Context { code, supply, .. }, block) = (self.context, self.block);
        let (residents, predecessors) = (&self.spilling.residency.entry[block], &code.flow.predecessors[block]);
        let mut nodes = std::mem::take(&mut self.arrivals);
        self.inherit(&mut nodes);
        // Just after the prologue, one move to a callee-saved register can serve all the calls below.
        let follows_prologue = matches!(*predecessors, [from] if supply.registers(from) != supply.registers(block));
        for (resident, node) in residents.iter().zip(&nodes).filter(|_| !follows_prologue) {
            node.iter().for_each(|&node| self.live.push(self.class_of(resident.value), resident.value, node));
        }
        for (value, node) in residents.iter().map(|resident| resident.value).zip(&mut nodes) {
            if node.is_some() && !follows_prologue {
                continue;
            }
            let new = self.start(value, self.context.registers(block, self.class_of(value).index()), &[]);
            if let Some(old) = node.replace(new) {
                self.shift(Step::Release, value, Place::Range(new), Place::Range(old), CopyKind::Permutation);
            } else if code.values[value].is_parameter_of(block) && self.spilling.stores.at_definition[value] {
                self.store(value);
            }
        }
        self.ranges.entry.set(block, nodes.iter().map(|node| node.expect("each has one by now")));
        self.arrivals = nodes;
    }

    /// Adds the transfers on the edge from the current block to `join`.
    fn connect(&mut self, join: Block) {
        let (code, block, spilling) = (self.context.code, self.block, self.spilling);
        let residents = &spilling.residency.entry[join];
        for (index, value) in residents.iter().map(|resident| resident.value).enumerate() {
            if !code.values[value].is_parameter_of(join) {
                let (to, from) =
                    (Place::Range(self.ranges.entry[join][index]), self.ranges.place_at_exit(spilling, block, value));
                self.shift(Step::Edge, value, to, from, CopyKind::Permutation);
            }
        }
        for (parameter, argument) in code.phi_inputs(block) {
            let is_free = code.values[argument].is_free();
            let from = if is_free { Place::Memory } else { self.ranges.place_at_exit(spilling, block, argument) };
            let register =
                find_resident(residents, parameter).map(|index| Place::Range(self.ranges.entry[join][index]));
            let needs_store = spilling.stores.fills_slot(self.context, &spilling.residency, parameter)
                && !self.is_in_slot_of(argument, parameter);
            for to in register.into_iter().chain(needs_store.then_some(Place::Memory)) {
                self.transfer(
                    Transfer { step: Step::Edge, to: (parameter, to), from: (argument, from) },
                    CopyKind::Permutation,
                );
            }
        }
        self.ranges.on_edge.set(block, self.transfers.drain(..));
    }

    /// Whether the slot of `parameter` holds `argument` at the end of the current block.
    fn is_in_slot_of(&self, argument: VirtualReg, parameter: VirtualReg) -> bool {
        let Spilling { residency, stores, slot_of, .. } = self.spilling;
        let exit = &residency.exit[self.block];
        let is_stored = stores.at_definition[argument]
            || stores.is_mirrored[argument]
            || find_resident(exit, argument).is_none_or(|index| exit[index].is_clean);
        let size = |value| self.context.code.values[value].size;
        is_stored && slot_of[argument] == slot_of[parameter] && size(argument) >= size(parameter)
    }
}
