//! How nodes and positions are stored. They are most of a module, so each is given by its distance from a neighbour.

use super::codec::{Renumbering, Stored, read_length};
use crate::graph::Arena;
use crate::{FileId, Handle, Node, NodeData, Op, Payload, Position, Symbol, Table};

impl Stored for Arena {
    fn write(&self, out: &mut Vec<u8>) {
        self.nodes.len().write(out);
        let mut previous = Position::NONE;
        for (node, data) in self.nodes.iter() {
            write_node(node, data, out);
            write_position(self.positions[node], previous, out);
            previous = self.positions[node];
        }
        self.lists.write(out);
        (self.settled, self.all_live).write(out);
        (self.is_expanded, self.has_dead_nodes).write(out);
        self.replacements.write(out);
        self.memory.write(out);
        self.rounding.write(out);
    }

    fn read(input: &mut &[u8]) -> Option<Arena> {
        let count = read_length(input)?;
        let (mut nodes, mut positions) = (Table::with_capacity(count), Table::with_capacity(count));
        let mut previous = Position::NONE;
        for node in (0..count).map(Node::new) {
            nodes.push(read_node(node, input)?);
            previous = read_position(previous, input)?;
            positions.push(previous);
        }
        let mut arena = Arena {
            nodes,
            positions,
            lists: Stored::read(input)?,
            settled: Stored::read(input)?,
            all_live: Stored::read(input)?,
            is_expanded: Stored::read(input)?,
            has_dead_nodes: Stored::read(input)?,
            replacements: Stored::read(input)?,
            memory: Stored::read(input)?,
            rounding: Stored::read(input)?,
            shared: Default::default(),
        };
        arena.share_again();
        Some(arena)
    }

    fn renumber(&mut self, numbers: &mut dyn Renumbering) {
        let mut has_changed = false;
        for data in self.nodes.values_mut().iter_mut().filter(|data| data.op.info().payload == Payload::Symbol) {
            let new = numbers.symbol(Symbol::new(data.payload as usize)).index() as u64;
            has_changed |= std::mem::replace(&mut data.payload, new) != new;
        }
        if has_changed {
            self.share_again();
        }
        self.positions.renumber(numbers);
    }
}

/// How many of a node's words are operands, and how many it uses for other numbers.
fn used_words(op: Op) -> (usize, usize) {
    match op.info().operands {
        _ if op == Op::Const => (0, 3),
        Some(count) => (count.into(), 0),
        None => (0, 2),
    }
}

fn write_node(node: Node, data: &NodeData, out: &mut Vec<u8>) {
    (data.op, data.flags, data.ty).write(out);
    (data.payload as u32, (data.payload >> 32) as u32).write(out);
    let (operands, numbers) = used_words(data.op);
    data.words[..operands].iter().for_each(|operand| (node.index() as i64 - operand.index() as i64).write(out));
    data.words[..numbers].iter().for_each(|word| word.index().write(out));
}

fn read_node(node: Node, input: &mut &[u8]) -> Option<NodeData> {
    let (op, flags, ty) = Stored::read(input)?;
    let (low, high): (u64, u64) = Stored::read(input)?;
    let mut data = NodeData::new(op, ty, &[]).with_flags(flags).with_payload(high << 32 | low);
    let (operands, numbers) = used_words(op);
    for word in &mut data.words[..operands] {
        *word = Node::new((node.index() as i64).wrapping_sub(i64::read(input)?) as usize);
    }
    for word in &mut data.words[..numbers] {
        *word = Node::new(usize::read(input)?);
    }
    Some(data)
}

/// The lowest bit of the line's distance says whether the file and the context follow, or are those of `previous`.
fn write_position(position: Position, previous: Position, out: &mut Vec<u8>) {
    let differs = (position.file, position.context) != (previous.file, previous.context);
    ((i64::from(position.line) - i64::from(previous.line)) << 1 | i64::from(differs)).write(out);
    position.column.write(out);
    if differs {
        (position.file, position.context).write(out);
    }
}

fn read_position(previous: Position, input: &mut &[u8]) -> Option<Position> {
    let (step, column): (i64, u16) = Stored::read(input)?;
    let (file, context) = if step & 1 == 0 { (previous.file, previous.context) } else { Stored::read(input)? };
    Some(Position { file, line: previous.line.wrapping_add((step >> 1) as u32), column, context })
}

impl Stored for Position {
    fn write(&self, out: &mut Vec<u8>) {
        write_position(*self, Position::NONE, out);
    }

    fn read(input: &mut &[u8]) -> Option<Position> {
        read_position(Position::NONE, input)
    }

    #[inline]
    fn renumber(&mut self, numbers: &mut dyn Renumbering) {
        let file = if self.is_known() { numbers.file(self.file()) } else { None };
        let moved = file.map_or(Position::NONE, |file| Position::new(file, self.line, self.column()));
        *self = Position { context: self.context, ..moved };
    }
}

impl Stored for FileId {
    fn write(&self, out: &mut Vec<u8>) {
        self.index().write(out);
    }

    fn read(input: &mut &[u8]) -> Option<FileId> {
        usize::read(input).map(FileId::new)
    }

    fn renumber(&mut self, numbers: &mut dyn Renumbering) {
        *self = numbers.file(*self).unwrap_or(FileId::NONE);
    }
}
