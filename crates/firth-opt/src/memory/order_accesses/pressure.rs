//! How many registers a block needs in some order.

use firth_ir::{Block, Function, Handle, Lists, Node, Op, Table, Type};
use smallvec::SmallVec;

use crate::{Context, size};

firth_ir::handle! {
    /// What a block computes or takes in. Those that it computes are numbered in the order of the source.
    pub Value, "v"
}

/// The registers of each kind that an order should leave for what instructions need besides their operands.
const RESERVED: u32 = 2;

/// The youngest user of each node, and a table that one block after another borrows.
pub(super) struct LastUses {
    users: Table<Node, Node>,
    values: Table<Node, Value>,
}

impl LastUses {
    pub fn new(function: &Function) -> LastUses {
        let mut users = Table::filled(function.node_count(), Node::new(0));
        for node in function.nodes() {
            for &operand in function.operands(node) {
                users[operand] = node;
                users[held_in_register(function, operand)] = node;
            }
        }
        for arg in function.edge_args() {
            users[held_in_register(function, arg)] = Node::new(function.node_count() - 1);
        }
        LastUses { users, values: Table::filled(function.node_count(), Value::NONE) }
    }
}

/// The node that stands behind an operand. A constant offset is part of the instruction that uses it.
fn held_in_register(function: &Function, node: Node) -> Node {
    let is_offset = function.op(node) == Op::PtrAdd && function.op(function.operand(node, 1)) == Op::Const;
    if is_offset && !function.is_pinned(node) { function.operand(node, 0) } else { node }
}

pub(super) struct ValueData {
    pub node: Node,
    /// Without repetition.
    pub operands: SmallVec<[Value; 2]>,
    /// How many registers it takes, and whether they are those for floats and vectors.
    pub width: u32,
    is_float: bool,
    /// Whether it is needed after the block.
    outlives: bool,
}

/// One block as a graph of values.
pub(super) struct Region {
    pub values: Table<Value, ValueData>,
    /// The values that it computes, in order.
    pub steps: Vec<Value>,
    pub users: Lists<Value, Value>,
    /// How many registers there are for integers, and for floats.
    registers: [u32; 2],
}

impl Region {
    pub fn new(function: &Function, context: &Context<'_>, last: &mut LastUses, block: Block) -> Region {
        let (loops, homes) = (&context.flow(function).loops, context.homes(function));
        let is_invariant = |node: Node| loops.innermost(block).is_some_and(|this| !loops.contains(this, homes[node]));
        let terminator = function.blocks[block].terminator;
        let describe = |node: Node, operands, last_user: Node| {
            let ty = function.ty(node);
            let width = match ty {
                Type::Void | Type::Bool => 0,
                Type::I128 => 2,
                _ if ty.is_vector() && ty.bits() > context.target.vector_bits() => 2,
                _ => 1,
            };
            let outlives = last_user >= terminator || is_invariant(node);
            ValueData { node, operands, width, is_float: ty.is_float() || ty.is_vector(), outlives }
        };
        let is_step = |&node: &Node| match function.op(node) {
            Op::Phi => false,
            _ if function.is_pinned(node) => node != terminator,
            op => !op.is_leaf() && held_in_register(function, node) == node && !is_invariant(node),
        };
        let (mut values, mut steps, mut uses) = (Table::new(), Vec::new(), Vec::new());
        for node in size::nodes_of(function, block).filter(is_step) {
            let mut operands = SmallVec::new();
            for input in function.operands(node).iter().map(|&operand| held_in_register(function, operand)) {
                if matches!(function.op(input), Op::Const | Op::Symbol | Op::SlotAddress) {
                    continue;
                }
                if last.values[input] == Value::NONE {
                    last.values[input] = values.push(describe(input, SmallVec::new(), last.users[input]));
                }
                if !operands.contains(&last.values[input]) {
                    operands.push(last.values[input]);
                }
            }
            uses.extend(operands.iter().map(|&operand| (operand, Value::new(values.len()))));
            last.values[node] = values.push(describe(node, operands, last.users[node]));
            steps.push(last.values[node]);
        }
        values.values().iter().for_each(|value| last.values[value.node] = Value::NONE);
        let registers = [Type::POINTER, Type::F64].map(|ty| context.target.registers(ty).saturating_sub(RESERVED));
        Region { users: Lists::from_pairs(values.len(), &uses), values, steps, registers }
    }

    /// About how many values go to memory if the steps run in this order: one each time that the registers are full.
    pub fn spills(&self, order: impl Iterator<Item = Value>) -> u32 {
        let (mut live, mut spilled, mut spills) = (Live::new(self), [0; 2], 0);
        for step in order {
            live.pass(step);
            for (kind, spilled) in spilled.iter_mut().enumerate() {
                let excess = live.counts[kind].saturating_sub(self.registers[kind]);
                spills += excess.saturating_sub(*spilled);
                // A value that went to memory stays there while the count only wavers.
                *spilled = if excess == 0 { 0 } else { excess.max(*spilled).min(excess + 2) };
            }
        }
        spills
    }
}

/// The values that are live at some point of a block.
pub(super) struct Live<'a> {
    region: &'a Region,
    /// How many users each has yet to see. What follows the block counts as two, so that it is never nearly dead.
    remaining: Table<Value, u32>,
    /// How many registers they take, for integers and for floats.
    counts: [u32; 2],
}

impl<'a> Live<'a> {
    /// Those at its start.
    pub fn new(region: &'a Region) -> Self {
        let uses = |(value, data): (Value, &ValueData)| region.users[value].len() as u32 + 2 * u32::from(data.outlives);
        let mut counts = [0; 2];
        region.values.values().iter().for_each(|data| counts[usize::from(data.is_float)] += data.width);
        for data in region.steps.iter().map(|&step| &region.values[step]) {
            counts[usize::from(data.is_float)] -= data.width;
        }
        Live { region, remaining: region.values.iter().map(uses).collect(), counts }
    }

    pub fn has_one_use_left(&self, value: Value) -> bool {
        self.remaining[value] == 1
    }

    /// How many registers hold operands that nothing needs after this step.
    pub fn freed_by(&self, step: Value) -> u32 {
        let dying = self.region.values[step].operands.iter().filter(|&&operand| self.has_one_use_left(operand));
        dying.map(|&operand| self.region.values[operand].width).sum()
    }

    pub fn pass(&mut self, step: Value) {
        let data = &self.region.values[step];
        if self.remaining[step] > 0 {
            self.counts[usize::from(data.is_float)] += data.width;
        }
        for &operand in &data.operands {
            self.remaining[operand] -= 1;
            if self.remaining[operand] == 0 {
                let dead = &self.region.values[operand];
                self.counts[usize::from(dead.is_float)] -= dead.width;
            }
        }
    }
}
