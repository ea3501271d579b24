//! Parsing functions. A first pass makes the blocks and their phis. A pinned value that is used before its line gets
//! a node at once, which that line fills in; a floating one must come first, so that no cycle can be written.

use rustc_hash::FxHashMap;

use super::cursor::{Cursor, Result};
use super::parse_literal::type_named;
use super::{ORDERINGS, floats_by_default, implied_type};
use crate::internal::*;
use crate::{
    Access, AliasTag, AsmOperand, Attributes, Block, Case, Edge, Effect, Flags, Function, Handle, InlineAsm, Node,
    NodeData, Op, Param, Payload, Slot, Type, Variable,
};

/// A function's signature, with the names of its parameters.
pub(super) struct Header<'t> {
    pub function: Function,
    names: Vec<&'t str>,
}

impl<'t> Header<'t> {
    pub fn parse(cursor: &mut Cursor<'t>) -> Result<Self> {
        let (mut names, mut restrict_params) = (Vec::new(), Vec::new());
        let signature = cursor.signature(|cursor| {
            names.push(name(cursor, '%')?);
            cursor.expect(":")?;
            let param = cursor.param()?;
            restrict_params.extend(cursor.eat("restrict").then_some(names.len() as u32 - 1));
            Ok(param)
        })?;
        Ok(Header { function: Function { restrict_params, ..Function::new(signature) }, names })
    }
}

fn accept_name<'t>(cursor: &mut Cursor<'t>, sigil: char) -> Option<&'t str> {
    cursor.accept(|token| (token.len() > 1 && token.starts_with(sigil)).then_some(token))
}

fn name<'t>(cursor: &mut Cursor<'t>, sigil: char) -> Result<&'t str> {
    accept_name(cursor, sigil).ok_or_else(|| cursor.expected(&format!("a name that starts with `{sigil}`")))
}

/// Gives `name` a meaning, which it must not have yet.
fn define<'t, T>(cursor: &Cursor<'t>, names: &mut FxHashMap<&'t str, T>, name: &'t str, meaning: T) -> Result<()> {
    names.insert(name, meaning).map_or(Ok(()), |_| Err(cursor.error(name, format!("`{name}` is defined twice"))))
}

fn look_up<T: Copy>(cursor: &mut Cursor<'_>, names: &FxHashMap<&str, T>, what: &str) -> Result<T> {
    cursor.require(what, |token| names.get(token).copied())
}

struct Parser<'c, 't> {
    cursor: &'c mut Cursor<'t>,
    function: Function,
    values: FxHashMap<&'t str, Node>,
    /// The values that have been used but not yet defined.
    awaited: FxHashMap<&'t str, Node>,
    blocks: FxHashMap<&'t str, Block>,
    slots: FxHashMap<&'t str, Slot>,
    variables: FxHashMap<&'t str, Variable>,
}

pub(super) fn parse_body<'t>(cursor: &mut Cursor<'t>, header: Header<'t>) -> Result<Function> {
    cursor.expect("{")?;
    cursor.end_line()?;
    let (values, awaited, blocks, slots, variables) = Default::default();
    let mut parser = Parser { cursor, function: header.function, values, awaited, blocks, slots, variables };
    for (index, name) in header.names.into_iter().enumerate() {
        define(parser.cursor, &mut parser.values, name, parser.function.param(index))?;
    }
    while !parser.at_block_header() && parser.declaration()? {
        parser.cursor.end_line()?;
    }
    let start = parser.cursor.at;
    while !matches!(parser.cursor.peek(), "}" | "") {
        if parser.at_block_header() {
            parser.block_header()?;
        }
        parser.cursor.skip_line();
    }
    parser.cursor.at = start;
    parser.function.blocks.keys().try_for_each(|block| parser.block(block))?;
    parser.cursor.expect("}")?;
    match parser.awaited.keys().min_by_key(|name| name.as_ptr()) {
        Some(name) => Err(parser.cursor.error(name, format!("`{name}` is not defined"))),
        None => Ok(parser.function),
    }
}

impl<'t> Parser<'_, 't> {
    fn at_block_header(&mut self) -> bool {
        let start = self.cursor.at;
        let last = self.cursor.skip_line();
        self.cursor.at = start;
        last == ":"
    }

    /// Reads a line that comes before the blocks, and says whether there was one.
    fn declaration(&mut self) -> Result<bool> {
        let (cursor, function) = (&mut *self.cursor, &mut self.function);
        if let Some(name) = accept_name(cursor, '$') {
            let (size, align) = cursor.size_and_alignment()?;
            let slot = function.add_slot(size, align);
            function.slots[slot].contents = cursor.word(super::SLOT_CONTENTS).unwrap_or_default();
            define(cursor, &mut self.slots, name, slot)?;
        } else if let Some(name) = accept_name(cursor, '#') {
            cursor.expect(":")?;
            let variable = function.variables.push(cursor.ty()?);
            define(cursor, &mut self.variables, name, variable)?;
        } else if cursor.eat("extent") {
            function.extent = (cursor.position("from")?, cursor.position("to")?);
        } else if cursor.eat("no_folding") {
            function.folds = false;
        } else if cursor.eat("rounding_math") {
            function.rounding_math = true;
        } else if cursor.eat("trapping_math") {
            function.trapping_math = true;
        } else if cursor.eat("quiet_nans") {
            function.quiet_nans = true;
        } else if cursor.eat("late_rules") {
            function.expands = true;
        } else if cursor.eat("target") {
            function.target = Some(cursor.string()?.into());
        } else if cursor.eat("override") {
            let token = cursor.peek();
            let change = crate::Override::parse(&cursor.string()?);
            function.overrides.push(change.ok_or_else(|| cursor.error(token, format!("{token} is no setting")))?);
        } else if cursor.eat("entry_count") {
            function.entry_count = Some(cursor.number()?);
        } else if cursor.eat("hot_count") {
            function.hot_count = cursor.number()?;
        } else if cursor.eat("label") {
            function.labels.push(cursor.symbol()?);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn block_header(&mut self) -> Result<()> {
        let (cursor, function) = (&mut *self.cursor, &mut self.function);
        let block = if self.blocks.is_empty() { Function::ENTRY } else { function.add_block() };
        let label =
            cursor.require("a block's name", |token| token.starts_with(char::is_alphabetic).then_some(token))?;
        define(cursor, &mut self.blocks, label, block)?;
        if cursor.eat("(") {
            cursor.list(")", |cursor| {
                let name = name(cursor, '%')?;
                cursor.expect(":")?;
                let ty = cursor.ty()?;
                function.position = cursor.position("at")?;
                define(cursor, &mut self.values, name, function.add_phi(block, ty))
            })?;
        }
        function.blocks[block].label = cursor.after("label", Cursor::symbol)?;
        cursor.expect(":")?;
        if cursor.at_line_end() { Ok(()) } else { Err(cursor.expected("the end of the line")) }
    }

    fn block(&mut self, block: Block) -> Result<()> {
        if !self.at_block_header() {
            return Err(self.cursor.expected("a block's name and a colon"));
        }
        self.cursor.skip_line();
        while self.cursor.peek() != "}" && !self.at_block_header() {
            if self.function.blocks[block].terminator != Node::NONE {
                return Err(self.cursor.expected("a new block after the terminator"));
            }
            self.line(block)?;
            self.cursor.end_line()?;
        }
        Ok(())
    }

    fn line(&mut self, block: Block) -> Result<()> {
        let name = self.cursor.accept(|token| token.starts_with('%').then_some(token));
        name.map(|_| self.cursor.expect("=")).transpose()?;
        let named = |token| Op::ALL.iter().copied().find(|&op| op.name() == token && op != Op::Phi);
        let op = self.cursor.require("an operation", named)?;
        let mut flags = if floats_by_default(&self.function, op) { Flags::NONE } else { Flags::PINNED };
        while let Some(flag) = self.cursor.word(Flags::NAMED) {
            flags |= flag;
        }
        if matches!(op.effect(), Effect::Pure | Effect::Traps) && self.cursor.eat("floating") {
            flags = flags.without(Flags::PINNED);
        }
        let data = if op == Op::Call { self.call()? } else { self.operation(op)? };
        if op.effect() == Effect::Ends && self.edges(block, op)? {
            flags |= Flags::WEIGHTED;
        }
        let memory = self.cursor.eat("after").then(|| self.value(Type::Memory)).transpose()?;
        self.function.position = self.cursor.position("at")?;
        let node = self.add(name, data.with_flags(flags))?;
        memory.inspect(|&state| self.function.set_memory_input(node, state));
        match op.effect() {
            Effect::Ends => self.function.blocks[block].terminator = node,
            _ => self.function.blocks[block].nodes.extend(flags.has(Flags::PINNED).then_some(node)),
        }
        Ok(())
    }

    fn add(&mut self, name: Option<&'t str>, data: NodeData) -> Result<Node> {
        let node = match name.and_then(|name| self.awaited.remove_entry(name)) {
            Some((name, _)) if !data.is_pinned() => {
                return Err(self.cursor.error(name, format!("`{name}` floats, so its line must come before this use")));
            }
            Some((_, node)) => {
                self.function.overwrite(node, data);
                self.function.arena.positions[node] = self.function.position;
                node
            }
            None if data.is_pinned() => self.function.pin(data),
            None => self.function.share(data),
        };
        name.map(|name| define(self.cursor, &mut self.values, name, node)).transpose()?;
        Ok(node)
    }

    fn operation(&mut self, op: Op) -> Result<NodeData> {
        let stated = self.cursor.accept(type_named).unwrap_or(Type::Void);
        let mut operands = Vec::new();
        let is_over = self.cursor.at_line_end() || matches!(self.cursor.peek(), "[" | "at" | "after");
        while match op.info().operands {
            Some(count) => {
                operands.len() < count.into() && (operands.is_empty() || self.cursor.expect(",").map(|()| true)?)
            }
            None => !is_over && (operands.is_empty() || self.cursor.eat(",")),
        } {
            operands.push(self.value(implied_type(&self.function, op, stated, operands.len()))?);
        }
        let data = self.function.node_data(op, if op.is_test() { stated.comparison() } else { stated }, &operands);
        match op.info().payload {
            _ if op == Op::Branch => {
                let data = data.with_payload(self.cursor.after("unroll", Cursor::number::<u16>)?.unwrap_or(0).into());
                Ok(self
                    .cursor
                    .after("changes", Cursor::number::<f32>)?
                    .map_or(data, |rate| data.with_change_rate(rate)))
            }
            Payload::None | Payload::Phi => Ok(data),
            Payload::Number if data.op == Op::Trap && self.cursor.peek() != "[" => Ok(data),
            Payload::Access if self.cursor.peek() != "[" => Ok(data.with_payload(Access::aligned(1).pack())),
            _ => {
                self.cursor.expect("[")?;
                let data = self.payload(data)?;
                self.cursor.expect("]").map(|()| data)
            }
        }
    }

    fn payload(&mut self, data: NodeData) -> Result<NodeData> {
        let cursor = &mut *self.cursor;
        Ok(data.with_payload(match data.op.info().payload {
            Payload::Bits => return Ok(NodeData::new_constant(data.ty, cursor.constant(data.ty)?)),
            Payload::Symbol => cursor.symbol()?.index() as u64,
            Payload::Slot => look_up(cursor, &self.slots, "a declared slot")?.index() as u64,
            Payload::Variable => look_up(cursor, &self.variables, "a declared variable")?.index() as u64,
            Payload::Access => access(cursor)?.pack(),
            Payload::Call => self.function.call_payload(&cursor.signature(Cursor::param)?, Attributes::NONE),
            Payload::Asm => self.function.asm_payload(inline_asm(cursor)?),
            Payload::Number | Payload::None | Payload::Phi => cursor.number()?,
        }))
    }

    fn call(&mut self) -> Result<NodeData> {
        let mut operands = vec![self.value(Type::POINTER)?];
        // An argument's type comes after it, so the signature is read first.
        let mut starts = Vec::new();
        let signature = self.cursor.signature(|cursor| {
            starts.push(cursor.at);
            skip_value(cursor);
            cursor.expect(":")?;
            cursor.param()
        })?;
        let end = self.cursor.at;
        for (start, ty) in starts.into_iter().zip(signature.params.iter().map(Param::ty)) {
            self.cursor.at = start;
            operands.push(self.bare_value(ty)?);
        }
        self.cursor.at = end;
        let mut attributes = Attributes::NONE;
        while let Some(attribute) = self.cursor.word(Attributes::NAMED) {
            attributes |= attribute;
        }
        let payload = self.function.call_payload(&signature, attributes);
        Ok(self.function.node_data(Op::Call, signature.call_type(), &operands).with_payload(payload))
    }

    /// Reads the edges of a terminator, and says whether they have probabilities.
    fn edges(&mut self, block: Block, op: Op) -> Result<bool> {
        let mut is_weighted = false;
        while (op == Op::Jump && self.function.blocks[block].edges.is_empty()) || self.cursor.eat(",") {
            let mut edge = Edge::from(look_up(self.cursor, &self.blocks, "a block of this function")?);
            if self.cursor.eat("(") {
                while self.cursor.list_continues(edge.args.is_empty(), ")")? {
                    let phi = self.function.blocks[edge.target].phis.get(edge.args.len());
                    edge.args.push(self.value(phi.map_or(Type::POINTER, |&phi| self.function.ty(phi)))?);
                }
            }
            let data = &mut self.function.blocks[block];
            let case = |cursor: &mut Cursor<'_>| {
                let low = cursor.number()?;
                Ok(Case {
                    low,
                    high: cursor.after("to", Cursor::number)?.unwrap_or(low),
                    edge: data.edges.len() as u32,
                })
            };
            data.cases.extend(self.cursor.after("[", |cursor| cursor.list("]", case))?.unwrap_or_default());
            if let Some(chance) = self.cursor.after("chance", Cursor::number)? {
                (edge.probability, is_weighted) = (chance, true);
            }
            data.edges.push(edge);
        }
        self.function.blocks[block].cases.sort_by_key(|case| case.low);
        Ok(is_weighted)
    }

    /// Reads a use of a value. A literal has the `implied` type unless it states another.
    fn value(&mut self, implied: Type) -> Result<Node> {
        let start = self.cursor.at;
        skip_value(self.cursor);
        let ty = self.cursor.after(":", Cursor::ty)?.unwrap_or(implied);
        let end = std::mem::replace(&mut self.cursor.at, start);
        let value = self.bare_value(ty)?;
        self.cursor.at = end;
        Ok(value)
    }

    fn bare_value(&mut self, ty: Type) -> Result<Node> {
        let (cursor, function) = (&mut *self.cursor, &mut self.function);
        Ok(match cursor.peek().bytes().next() {
            Some(b'%') => {
                let name = name(cursor, '%')?;
                let placeholder = || function.pin(NodeData::new(Op::Removed, Type::Void, &[]));
                *self.values.get(name).unwrap_or_else(|| self.awaited.entry(name).or_insert_with(placeholder))
            }
            Some(b'@') => function.symbol_address(cursor.symbol()?),
            Some(b'$') => function.slot_address(look_up(cursor, &self.slots, "a declared slot")?),
            _ if cursor.eat(Op::Undef.name()) => function.undef(ty),
            _ if cursor.eat(Op::InitialMemory.name()) => {
                function.share(NodeData::new(Op::InitialMemory, Type::Memory, &[]))
            }
            _ => function.bits(ty, cursor.constant(ty)?),
        })
    }
}

fn skip_value(cursor: &mut Cursor<'_>) {
    if cursor.advance() == "<" {
        while !cursor.at_line_end() && cursor.advance() != ">" {}
    }
}

fn access(cursor: &mut Cursor<'_>) -> Result<Access> {
    let access = Access::aligned(cursor.after("align", Cursor::alignment)?.unwrap_or(1))
        .volatile(cursor.eat("volatile"))
        .atomic(cursor.word(ORDERINGS).unwrap_or_default())
        .trapping(crate::TrapCode(cursor.after("trap", Cursor::number)?.unwrap_or(0)));
    if !cursor.eat("tag") {
        return Ok(access);
    }
    Ok(access.tagged(AliasTag::new(cursor.number()?, cursor.after(":", Cursor::number)?.unwrap_or(0))))
}

fn inline_asm(cursor: &mut Cursor<'_>) -> Result<InlineAsm> {
    let mut asm = InlineAsm { template: cursor.string()?, ..InlineAsm::default() };
    while cursor.eat(",") {
        if cursor.eat("clobbers") {
            asm.clobbers.push(cursor.string()?);
        } else if cursor.eat("labels") {
            asm.labels = cursor.number()?;
        } else if cursor.eat("volatile") {
            asm.volatile = true;
        } else {
            let constraint = cursor.string()?;
            cursor.expect(":")?;
            asm.operands.push(AsmOperand::new(constraint, cursor.ty()?, cursor.eat("in_memory")));
        }
    }
    Ok(asm)
}
