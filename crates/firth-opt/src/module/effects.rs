//! Infers from a function's body what a call of it does: its attributes, and its [`CallSummary`].
//!
//! ```text
//! static int next(struct cursor *c) { calls++; return *c->at++ & 127; }
//! ```
//!
//! This reads and writes through its parameter and keeps no copy of it, names the global `calls`, reads bytes through a
//! pointer that it has loaded, and returns 0 to 127. What it does to its own slots, no caller sees.

use firth_ir::analysis::{CallSummary, Cfg, FactCache, Facts, Footprint, Range, Roots};
use firth_ir::internal::*;
use firth_ir::{AliasTag, Attributes, Effect, Function, Node, Op, Param, SymbolKind, Symbols};

/// The attributes and the summary of a committed function.
pub(super) fn infer(function: &Function, symbols: &Symbols) -> (Attributes, Option<CallSummary>) {
    let cfg = Cfg::new(function);
    let mut survey = Survey {
        function,
        symbols,
        roots: Roots::through_phis(function, &cfg),
        summary: CallSummary::new(function.signature.params.len())
            .filter(|_| function.signature.variadic_after.is_none()),
        reads: false,
        writes: false,
        may_hang: false,
        has_assembly: false,
    };
    let mut may_return = false;
    for (block, data) in function.blocks.iter() {
        survey.may_hang |= data.successors().any(|next| next <= block);
        may_return |= function.op(data.terminator) == Op::Return;
        data.nodes.iter().for_each(|&node| survey.visit(node));
    }
    let Survey { reads, writes, may_hang, has_assembly, .. } = survey;
    let holding = [
        (!writes, Attributes::READ_ONLY),
        (!writes && !reads, Attributes::NO_MEMORY),
        (may_return && !may_hang, Attributes::ALWAYS_RETURNS),
        (!may_return && may_hang, Attributes::NO_RETURN),
    ];
    let attributes = holding.into_iter().filter(|entry| entry.0).fold(Attributes::NONE, |all, entry| all | entry.1);
    // Inline assembly may use parameters in ways that the graph does not show.
    let summary = survey.summary.filter(|_| !has_assembly).map(|summary| survey.complete(summary, &cfg));
    (attributes, summary)
}

struct Survey<'a> {
    function: &'a Function,
    symbols: &'a Symbols,
    roots: Roots,
    summary: Option<CallSummary>,
    reads: bool,
    writes: bool,
    may_hang: bool,
    has_assembly: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Read,
    Write,
}

impl Direction {
    fn of(self, summary: &mut CallSummary) -> &mut Footprint {
        if self == Direction::Read { &mut summary.reads } else { &mut summary.writes }
    }
}

impl Survey<'_> {
    fn visit(&mut self, node: Node) {
        let function = self.function;
        match function.op(node) {
            op @ (Op::Load | Op::Store | Op::Fill | Op::Copy | Op::Move) if function.access(node).is_plain() => {
                let tag = function.access(node).tag;
                if !matches!(op, Op::Store | Op::Fill) {
                    self.reads |=
                        self.access(Direction::Read, function.operand(node, usize::from(op != Op::Load)), tag);
                }
                if op != Op::Load {
                    self.writes |= self.access(Direction::Write, function.operand(node, 0), tag);
                }
            }
            Op::Call => self.call(node),
            Op::Count => {
                self.writes = true;
                self.touch_anything(true);
            }
            Op::Result => {}
            op if op.is_check() => self.may_hang = true,
            op if op.effect() == Effect::Marks || op.effect() == Effect::Traps => {}
            _ if function.is_pinned_for_exceptions(node) => {}
            op => {
                (self.writes, self.may_hang) = (true, true);
                self.has_assembly |= op == Op::Asm;
                // A volatile access does not let its address escape.
                for &operand in function.operands(node) {
                    self.access(Direction::Read, operand, AliasTag::ANY);
                    self.access(Direction::Write, operand, AliasTag::ANY);
                }
                self.touch_anything(true);
            }
        }
    }

    /// Notes an access, and says whether a caller can see it.
    fn access(&mut self, direction: Direction, address: Node, tag: AliasTag) -> bool {
        let root = self.roots.of(self.function, address);
        let (data, symbol) = (self.function.node(root), self.function.symbol(root));
        let is_constant = direction == Direction::Read && symbol.is_some_and(|symbol| self.symbols[symbol].read_only);
        if data.op == Op::SlotAddress || is_constant {
            return false;
        }
        let Some(footprint) = self.summary.as_mut().map(|summary| direction.of(summary)) else { return true };
        match symbol {
            Some(symbol) if self.symbols[symbol].kind == SymbolKind::Data => footprint.add_global(symbol),
            Some(_) => footprint.add_unknown(AliasTag::ANY),
            None if data.op == Op::Param => footprint.add_param(data.payload as usize, tag),
            None => footprint.add_unknown(tag),
        }
        true
    }

    /// Notes that it may read, and perhaps write, whatever has an address that is known outside it.
    fn touch_anything(&mut self, writes: bool) {
        let Some(summary) = &mut self.summary else { return };
        summary.reads.add_unknown(AliasTag::ANY);
        if writes {
            summary.writes.add_unknown(AliasTag::ANY);
        }
    }

    fn call(&mut self, call: Node) {
        let attributes = self.function.call_attributes(call);
        self.reads |= !attributes.has(Attributes::NO_MEMORY);
        self.writes |= attributes.may_write();
        self.may_hang |= !attributes.has(Attributes::ALWAYS_RETURNS);
        let Some(callee) = CallSummary::of_call(self.function, self.symbols, call) else {
            if !attributes.has(Attributes::NO_MEMORY) {
                self.touch_anything(attributes.may_write());
            }
            return;
        };
        let Some(summary) = &mut self.summary else { return };
        summary.sets_errno |= callee.sets_errno;
        summary.reads.add_callee(&callee.reads);
        summary.writes.add_callee(&callee.writes);
        for (index, &arg) in self.function.operands(call)[1..].iter().enumerate() {
            for (direction, footprint) in [(Direction::Read, &callee.reads), (Direction::Write, &callee.writes)] {
                if footprint.has_param(index) {
                    self.access(direction, arg, footprint.known_tag());
                }
            }
        }
    }

    /// Adds what becomes of the parameters, and the range of the result.
    fn complete(&self, mut summary: CallSummary, cfg: &Cfg) -> CallSummary {
        let (function, symbols) = (self.function, self.symbols);
        self.roots.for_each_use(function, |root, user, how| {
            if function.op(root) == Op::Param && CallSummary::is_capture(function, symbols, user, how) {
                summary.capture(function.node(root).payload as usize);
            }
        });
        for (index, param) in function.signature.params.iter().enumerate() {
            // The call itself copies an aggregate.
            if !matches!(param, Param::Scalar(..)) {
                summary.reads.add_param(index, AliasTag::ANY);
            }
        }
        let ty = function.signature.call_type();
        if ty.is_int() && ty.bits() <= 64 {
            let cache = FactCache::default();
            let facts = Facts::new(function, cfg, &cache).with_callees(symbols);
            let returns = function.blocks.iter().filter(|(_, data)| function.op(data.terminator) == Op::Return);
            let ranges = returns.map(|(block, data)| facts.range(function.operand(data.terminator, 0), block));
            summary.set_result(ty, ranges.reduce(Range::union).unwrap_or(Range::of_type(ty)));
        }
        summary
    }
}
