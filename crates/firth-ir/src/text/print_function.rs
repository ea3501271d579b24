//! Printing functions. A floating node is printed once, before the first line that uses it.

use std::fmt::{self, Display, Formatter};

use super::print_literal::{Constant, Located, Quoted, SymbolName, separated, write_flags};
use super::print_signature::write_signature;
use super::{ORDERINGS, floats_by_default, implied_type, word_for};
use crate::internal::*;
use crate::{
    Access, AliasTag, Attributes, BitSet, Block, Case, Flags, Function, Handle, InlineAsm, Lists, Node, Op, Payload,
    Position, Slot, Symbol, Symbols, Table, Type,
};

/// A function, ready to be printed.
pub struct FunctionText<'a> {
    function: &'a Function,
    symbols: Option<&'a Symbols>,
    /// The nodes that each block prints, but for its phis.
    lines: Lists<Block, Node>,
    /// The nodes that some line refers to.
    used: BitSet<Node>,
    /// The number in each node's name.
    numbers: Table<Node, usize>,
}

impl Function {
    /// The function's text with the names of its symbols. Nodes have the numbers of their handles.
    pub fn text<'a>(&'a self, symbols: &'a Symbols) -> FunctionText<'a> {
        FunctionText::new(self, Some(symbols))
    }
}

impl Display for Function {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        FunctionText::new(self, None).fmt(out)
    }
}

impl Display for FunctionText<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str("fn ")?;
        self.write_header(out)?;
        self.write_body(out)?;
        writeln!(out)
    }
}

impl<'a> FunctionText<'a> {
    fn new(function: &'a Function, symbols: Option<&'a Symbols>) -> Self {
        let mut used = BitSet::new(function.node_count());
        let mut lines = Vec::new();
        // Each entry is a node, and whether its inputs have been seen to.
        let mut stack = Vec::new();
        for (block, data) in function.blocks.iter() {
            let kept = data.nodes.iter().copied().filter(|&node| function.resolve(node) == node);
            for root in kept.chain(data.terminator.some()) {
                stack.push((root, true));
                if root == data.terminator {
                    stack.extend(data.edges.iter().flat_map(|edge| &edge.args).rev().map(|&arg| (arg, false)));
                }
                stack.extend(inputs(function, root).rev().map(|input| (input, false)));
                while let Some((node, is_ready)) = stack.pop() {
                    let node = function.resolve(node);
                    if is_ready {
                        lines.push((block, node));
                    } else if node != Node::NONE && used.insert(node) && !function.is_pinned(node) {
                        stack.extend((!function.op(node).is_leaf()).then_some((node, true)));
                        stack.extend(inputs(function, node).rev().map(|input| (input, false)));
                    }
                }
            }
        }
        let lines = Lists::from_pairs(function.blocks.len(), &lines);
        FunctionText { function, symbols, lines, used, numbers: (0..function.node_count()).collect() }
    }

    /// The text with nodes numbered as they appear, which makes it independent of the arena.
    pub(super) fn renumbered(function: &'a Function, symbols: &'a Symbols) -> Self {
        let mut text = Self::new(function, Some(symbols));
        let all = function.blocks.iter().flat_map(|(block, data)| data.phis.iter().chain(&text.lines[block]));
        let named: Vec<Node> = all.copied().filter(|&node| text.is_named(node)).collect();
        // A node that no block lists keeps a number of its own, so that the fault shows.
        text.numbers.values_mut().iter_mut().for_each(|number| *number += named.len());
        named.into_iter().enumerate().for_each(|(number, node)| text.numbers[node] = number);
        text
    }

    /// One node's line, for messages.
    pub(crate) fn line(function: &Function, symbols: Option<&Symbols>, node: Node) -> String {
        struct Line<'a>(FunctionText<'a>, Node);
        impl Display for Line<'_> {
            fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
                self.0.write_node(out, self.1)
            }
        }
        let (lines, numbers) = (Lists::from_pairs(0, &[]), (0..function.node_count()).collect());
        Line(FunctionText { function, symbols, lines, used: BitSet::default(), numbers }, node).to_string()
    }

    fn is_named(&self, node: Node) -> bool {
        self.function.ty(node) != Type::Void || self.used.contains(node)
    }

    pub(super) fn write_header(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let restricted: rustc_hash::FxHashSet<&u32> = self.function.restrict_params.iter().collect();
        write_signature(out, &self.function.signature, |out, index, param| {
            let is_restrict = restricted.contains(&(index as u32));
            write!(out, "%arg{index}: {param}{}", if is_restrict { " restrict" } else { "" })
        })
    }

    pub(super) fn write_body(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let function = self.function;
        writeln!(out, " {{")?;
        if function.extent != (Position::NONE, Position::NONE) {
            writeln!(out, "    extent{}{}", Located("from", function.extent.0), Located("to", function.extent.1))?;
        }
        for (is_set, word) in [
            (!function.folds, "no_folding"),
            (function.rounding_math, "rounding_math"),
            (function.trapping_math, "trapping_math"),
            (function.quiet_nans, "quiet_nans"),
            (function.expands, "late_rules"),
        ] {
            is_set.then(|| writeln!(out, "    {word}")).transpose()?;
        }
        function.target.as_ref().map(|text| writeln!(out, "    target {}", Quoted(text.as_bytes()))).transpose()?;
        for change in &function.overrides {
            writeln!(out, "    override {}", Quoted(change.to_string().as_bytes()))?;
        }
        function.entry_count.map(|count| writeln!(out, "    entry_count {count}")).transpose()?;
        (function.hot_count > 0).then(|| writeln!(out, "    hot_count {}", function.hot_count)).transpose()?;
        for &label in &function.labels {
            writeln!(out, "    label {}", SymbolName(self.symbols, label))?;
        }
        for (slot, data) in function.slots.iter() {
            write!(out, "    ${slot} size {} align {}", data.size, data.align)?;
            match super::SLOT_CONTENTS.iter().find(|entry| entry.0 == data.contents) {
                Some((_, word)) => writeln!(out, " {word}")?,
                None => writeln!(out)?,
            }
        }
        for (variable, ty) in function.variables.iter() {
            writeln!(out, "    #{variable}: {ty}")?;
        }
        function.blocks.keys().try_for_each(|block| self.write_block(out, block))?;
        out.write_str("}")
    }

    fn write_block(&self, out: &mut Formatter<'_>, block: Block) -> fmt::Result {
        let (function, data) = (self.function, &self.function.blocks[block]);
        block.fmt(out)?;
        if !data.phis.is_empty() {
            out.write_str("(")?;
            separated(out, &data.phis, |out, &phi| {
                write!(out, "%{}: {}{}", self.numbers[phi], function.ty(phi), Located("at", function.position_of(phi)))
            })?;
            out.write_str(")")?;
        }
        data.label.map(|label| write!(out, " label {}", SymbolName(self.symbols, label))).transpose()?;
        writeln!(out, ":")?;
        for &node in &self.lines[block] {
            out.write_str("    ")?;
            self.write_operation(out, block, node)?;
            if let Some(state) = function.memory_input(node) {
                out.write_str(" after ")?;
                self.write_value(out, state, Some(Type::Memory))?;
            }
            writeln!(out, "{}", Located("at", function.position_of(node)))?;
        }
        Ok(())
    }

    /// The lines of a block after its phis, each with its node, and without its memory edge and its position.
    pub fn lines(&self, block: Block) -> impl Iterator<Item = (Node, impl Display)> {
        self.lines[block]
            .iter()
            .map(move |&node| (node, fmt::from_fn(move |out| self.write_operation(out, block, node))))
    }

    fn write_operation(&self, out: &mut Formatter<'_>, block: Block, node: Node) -> fmt::Result {
        let data = &self.function.blocks[block];
        self.write_node(out, node)?;
        if node != data.terminator {
            return Ok(());
        }
        let mut cases = vec![Vec::new(); data.edges.len()];
        for case in &data.cases {
            // The text of a malformed function is wanted too, to show its fault.
            cases.get_mut(case.edge as usize).into_iter().for_each(|own| own.push(case));
        }
        cases.iter().enumerate().try_for_each(|(index, own)| self.write_edge(out, block, index, own))
    }

    fn write_edge(&self, out: &mut Formatter<'_>, block: Block, index: usize, cases: &[&Case]) -> fmt::Result {
        let (function, data) = (self.function, &self.function.blocks[block]);
        let edge = &data.edges[index];
        let is_first = index == 0 && function.operands(data.terminator).is_empty();
        write!(out, "{} {}", if is_first { "" } else { "," }, edge.target)?;
        if !edge.args.is_empty() {
            let phis = function.blocks.get(edge.target).map_or(&[][..], |target| &target.phis);
            out.write_str("(")?;
            separated(out, edge.args.iter().enumerate(), |out, (place, &arg)| {
                self.write_value(out, arg, Some(phis.get(place).map_or(Type::POINTER, |&phi| function.ty(phi))))
            })?;
            out.write_str(")")?;
        }
        if !cases.is_empty() {
            out.write_str(" [")?;
            separated(out, cases, |out, case| match case.low == case.high {
                true => write!(out, "{}", case.low),
                false => write!(out, "{} to {}", case.low, case.high),
            })?;
            out.write_str("]")?;
        }
        if function.is_weighted(block) { write!(out, " chance {:?}", edge.probability) } else { Ok(()) }
    }

    fn write_node(&self, out: &mut Formatter<'_>, node: Node) -> fmt::Result {
        let (function, data) = (self.function, self.function.node(node));
        if self.is_named(node) {
            write!(out, "%{} = ", self.numbers[node])?;
        }
        out.write_str(data.op.name())?;
        let floats = floats_by_default(function, data.op);
        let implied = if floats { Flags::WEIGHTED } else { Flags::WEIGHTED | Flags::PINNED };
        write_flags(out, Flags::NAMED, |flag| data.flags.without(implied).has(flag))?;
        if !floats && !data.is_pinned() {
            out.write_str(" floating")?;
        }
        let operands = function.operands(node);
        if data.op == Op::Call && operands.len() == function.call_signature(node).params.len() + 1 {
            return self.write_call(out, node);
        }
        let stated = if data.op.is_test() { function.ty(operands[0]) } else { data.ty };
        if stated != Type::Void {
            write!(out, " {stated}")?;
        }
        out.write_str(if operands.is_empty() { "" } else { " " })?;
        separated(out, operands.iter().enumerate(), |out, (index, &operand)| {
            self.write_value(out, operand, Some(implied_type(function, data.op, stated, index)))
        })?;
        self.write_payload(out, node)
    }

    fn write_call(&self, out: &mut Formatter<'_>, call: Node) -> fmt::Result {
        let (operands, attributes) = (self.function.operands(call), self.function.call_attributes(call));
        out.write_str(" ")?;
        self.write_value(out, operands[0], Some(Type::POINTER))?;
        write_signature(out, self.function.call_signature(call), |out, index, param| {
            self.write_value(out, operands[index + 1], None)?;
            write!(out, ": {param}")
        })?;
        write_flags(out, Attributes::NAMED, |attribute| attributes.has(attribute))
    }

    fn write_payload(&self, out: &mut Formatter<'_>, node: Node) -> fmt::Result {
        let (function, data) = (self.function, self.function.node(node));
        match data.op.info().payload {
            _ if data.op == Op::Branch => {
                if data.payload as u32 != 0 {
                    write!(out, " unroll {}", data.payload as u32)?;
                }
                data.change_rate().map_or(Ok(()), |rate| write!(out, " changes {rate}"))
            }
            Payload::None | Payload::Phi => Ok(()),
            Payload::Bits => write!(out, " [{}]", Constant(data.ty, data.constant().unwrap_or_default())),
            Payload::Number if data.op == Op::Trap && data.payload == 0 => Ok(()),
            Payload::Number => write!(out, " [{}]", data.payload),
            Payload::Symbol => write!(out, " [{}]", SymbolName(self.symbols, Symbol::new(data.payload as usize))),
            Payload::Slot => write!(out, " [${}]", Slot::new(data.payload as usize)),
            Payload::Variable => write!(out, " [#{}]", function.variable(node)),
            Payload::Access => write_access(out, function.access(node)),
            Payload::Asm => write_asm(out, function.asm(node)),
            Payload::Call => {
                out.write_str(" [")?;
                write_signature(out, function.call_signature(node), |out, _, param| param.fmt(out))?;
                out.write_str("]")
            }
        }
    }

    /// Writes a use of a value. A literal states its type if that is not the `implied` one.
    fn write_value(&self, out: &mut Formatter<'_>, node: Node, implied: Option<Type>) -> fmt::Result {
        let Some(node) = self.function.resolve(node).some() else { return out.write_str("none") };
        let data = self.function.node(node);
        match data.op {
            _ if data.is_pinned() || !data.op.is_leaf() => return write!(out, "%{}", self.numbers[node]),
            Op::Param => return write!(out, "%arg{}", data.payload),
            Op::Symbol => return SymbolName(self.symbols, Symbol::new(data.payload as usize)).fmt(out),
            Op::SlotAddress => return write!(out, "${}", Slot::new(data.payload as usize)),
            Op::InitialMemory => return out.write_str(data.op.name()),
            Op::Const => Constant(data.ty, data.constant().unwrap_or_default()).fmt(out)?,
            _ => out.write_str(data.op.name())?,
        }
        if implied.is_some_and(|implied| implied != data.ty) { write!(out, ": {}", data.ty) } else { Ok(()) }
    }
}

/// A node's operands and its edge in the memory graph.
fn inputs(function: &Function, node: Node) -> impl DoubleEndedIterator<Item = Node> {
    function.operands(node).iter().copied().chain(function.memory_input(node))
}

fn write_access(out: &mut Formatter<'_>, access: Access) -> fmt::Result {
    if access == Access::aligned(1) {
        return Ok(());
    }
    write!(out, " [align {}{}", access.align, if access.volatile { " volatile" } else { "" })?;
    word_for(ORDERINGS, access.ordering).map(|word| write!(out, " {word}")).transpose()?;
    access.trap.map(|code| write!(out, " trap {}", code.0)).transpose()?;
    if access.tag != AliasTag::ANY {
        write!(out, " tag {}:{}", access.tag.class(), access.tag.member())?;
    }
    out.write_str("]")
}

fn write_asm(out: &mut Formatter<'_>, asm: &InlineAsm) -> fmt::Result {
    write!(out, " [{}", Quoted(asm.template.as_bytes()))?;
    for operand in &asm.operands {
        let place = if operand.in_memory { " in_memory" } else { "" };
        write!(out, ", {}: {}{place}", Quoted(operand.constraint.as_bytes()), operand.ty)?;
    }
    asm.clobbers.iter().try_for_each(|name| write!(out, ", clobbers {}", Quoted(name.as_bytes())))?;
    if asm.labels > 0 {
        write!(out, ", labels {}", asm.labels)?;
    }
    out.write_str(if asm.volatile { ", volatile]" } else { "]" })
}
