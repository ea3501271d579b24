//! Statements.

use firth::ir::{self, Attributes, Block, Node, Op};

use super::function::FunctionLowering;
use super::place::{Place, Value};
use super::shape::Shape;

use crate::tree::{BinaryOp, ExprId, ExprKind, LabelId, Loop, StatementId, StatementKind, Switch};
use crate::types::Type;

impl FunctionLowering<'_, '_> {
    pub(super) fn statement(&mut self, id: StatementId) {
        self.with_temporaries(|this| this.bare_statement(id));
    }

    fn bare_statement(&mut self, id: StatementId) {
        let (unit, statement) = (self.unit, self.unit.statements[id]);
        match statement.kind {
            StatementKind::Block(items) => {
                return self.in_scope(|this| unit.block_items.run(items).iter().for_each(|&item| this.statement(item)));
            }
            StatementKind::Declare(local, value) => return self.declare(local, value),
            StatementKind::If(..) => return self.if_chain(id),
            StatementKind::Loop(id) => return self.loop_statement(&unit.loops[id]),
            StatementKind::Switch(id) => return self.switch(&unit.switches[id]),
            StatementKind::Expression(expr) if self.is_idle(expr) => return self.discard(expr),
            StatementKind::Label(label) if self.joins_last_case(label) => return,
            StatementKind::Label(label) => self.place_label(label),
            _ => {}
        }
        self.mark(statement.location);
        match statement.kind {
            StatementKind::Expression(expr) => self.discard(expr),
            StatementKind::Goto(label) => self.goto(label),
            StatementKind::ComputedGoto(address) => self.computed_goto(address),
            StatementKind::Return(value) => self.return_statement(value),
            StatementKind::TailCall(call) => self.tail_call(call),
            StatementKind::Asm(id) => self.asm(&unit.asms[id]),
            _ => {}
        }
    }

    /// `({ ... })`. Its value is copied out before the block's variables die.
    pub(super) fn statement_expression(&mut self, block: StatementId, ty: Type) -> Value {
        let StatementKind::Block(items) = self.unit.statements[block].kind else { unreachable!("it is a block") };
        let (Some((&last, others)), false) = (self.unit.block_items.run(items).split_last(), self.types.is_void(ty))
        else {
            self.statement(block);
            return Value::None;
        };
        let StatementKind::Expression(result) = self.unit.statements[last].kind else { unreachable!("it has a value") };
        self.in_scope(|this| {
            others.iter().for_each(|&item| this.statement(item));
            this.mark(this.unit.statements[last].location);
            if this.shape(ty) != Shape::Memory {
                return this.value(result);
            }
            let temporary = this.temporary(ty);
            this.initialize(Place::Memory(temporary), ty, result);
            Value::Memory(temporary)
        })
    }

    pub(super) fn label_block(&mut self, label: LabelId) -> Block {
        *self.labels.entry(label).or_insert_with(|| self.builder.block())
    }

    /// A label at the start of an empty block, such as the second of two cases, shares that block.
    fn place_label(&mut self, label: LabelId) {
        let current = self.builder.current_block();
        if self.builder.is_open()
            && current != ir::Function::ENTRY
            && self.builder.function.nodes_in(current).is_empty()
        {
            self.labels.entry(label).or_insert(current);
        }
        let block = self.label_block(label);
        if block != current {
            self.continue_in(block);
        }
        self.last_case = self.unit.labels[label].name.is_none().then_some(block);
    }

    /// A run of cases shares the block and the marker of its first, so that coverage counts the whole run there.
    fn joins_last_case(&mut self, label: LabelId) -> bool {
        let Some(block) = self.bare_case().filter(|_| self.unit.labels[label].name.is_none()) else { return false };
        *self.labels.entry(label).or_insert(block) == block
    }

    /// The current block, if it holds the marker of a case and nothing else.
    fn bare_case(&self) -> Option<Block> {
        let (current, function) = (self.builder.current_block(), &self.builder.function);
        let only_marked = matches!(*function.nodes_in(current), [node] if function.op(node) == Op::Statement);
        self.last_case.filter(|&case| case == current && only_marked && self.builder.is_open())
    }

    /// Whether a statement is like the `(void)0` of a disabled assertion, whose line holds no code to mark.
    fn is_idle(&self, mut expr: ExprId) -> bool {
        loop {
            expr = match self.unit.kind(expr) {
                ExprKind::Integer(_) => return true,
                ExprKind::Local(_) => return !self.unit.type_of(expr).is_volatile(),
                ExprKind::Convert(operand) => operand,
                ExprKind::Binary(BinaryOp::Comma, first, last) if self.is_idle(last) => first,
                _ => return false,
            };
        }
    }

    /// Places the target of `break` or `continue`, to which nothing jumps from further on.
    fn place_label_if_used(&mut self, label: LabelId) {
        if let Some(&block) = self.labels.get(&label) {
            self.continue_in(block);
        }
    }

    pub(super) fn goto(&mut self, label: LabelId) {
        if let Some(&owner) = self.unit.nesting.label_owners.get(&label).filter(|&&owner| owner != self.global) {
            return self.jump_out(owner, label);
        }
        self.leave_scopes_for(label);
        let block = self.label_block(label);
        self.fall_into(block);
    }

    fn computed_goto(&mut self, address: ExprId) {
        let address = self.scalar(address);
        let (block, target) =
            *self.dispatch.get_or_insert_with(|| (self.builder.block(), self.builder.variable(ir::Type::POINTER)));
        self.builder.write(target, address);
        self.builder.jump(block);
    }

    fn tail_call(&mut self, call: ExprId) {
        if !self.exits.cleanups.is_empty() {
            self.error(call, "a 'musttail' call cannot be followed by a cleanup");
        }
        self.tail_call = Some(call);
        self.return_statement(Some(call));
    }

    /// What a call's place in the function asks of it.
    pub(super) fn site_attributes(&self, call: ExprId) -> Attributes {
        if self.tail_call == Some(call) { Attributes::MUST_TAIL } else { Attributes::NONE }
    }

    fn test(&mut self, condition: ExprId, yes: Block, no: Block) {
        self.mark(self.unit.expressions[condition].location);
        self.branch(condition, yes, no, None);
    }

    fn loop_test(&mut self, the_loop: &Loop, condition: ExprId, onward: Block, exit: Block) {
        let outer = std::mem::replace(&mut self.unrolling, the_loop.unrolling);
        self.test(condition, onward, exit);
        self.unrolling = outer;
    }

    fn if_chain(&mut self, mut id: StatementId) {
        let join = self.builder.block();
        while let StatementKind::If(condition, then, otherwise) = self.unit.statements[id].kind {
            let (yes, no) = (self.builder.block(), if otherwise.is_some() { self.builder.block() } else { join });
            self.with_temporaries(|this| this.test(condition, yes, no));
            self.builder.switch_to(yes);
            self.statement(then);
            self.fall_into(join);
            self.builder.switch_to(no);
            let Some(otherwise) = otherwise else { return };
            id = otherwise;
        }
        self.statement(id);
        self.continue_in(join);
    }

    fn loop_statement(&mut self, the_loop: &Loop) {
        let known = |condition: &ExprId| self.unit.literal(*condition).map(|value| !value.is_zero());
        let condition = the_loop.condition.filter(|condition| known(condition) != Some(true));
        // `do ... while (0)` is how macros spell a block.
        let repeats = the_loop.tests_first || condition.as_ref().and_then(known) != Some(false);
        // A case that labels the very top of a loop is reached on every iteration, and gcov counts it so.
        let starts_with_body = repeats && !(the_loop.tests_first && condition.is_some());
        let labelled = self.bare_case().filter(|_| starts_with_body && self.options.coverage);
        let top = repeats.then(|| labelled.unwrap_or_else(|| self.builder.block()));
        top.filter(|_| labelled.is_none()).into_iter().for_each(|top| self.continue_in(top));
        if let Some(condition) = condition.filter(|_| the_loop.tests_first) {
            let (body, exit) = (self.builder.block(), self.label_block(the_loop.exit));
            self.loop_test(the_loop, condition, body, exit);
            self.builder.switch_to(body);
        }
        self.statement(the_loop.body);
        self.place_label_if_used(the_loop.next);
        if let Some(step) = the_loop.step {
            self.mark(self.unit.expressions[step].location);
            self.discard(step);
        }
        match (top, condition.filter(|_| !the_loop.tests_first)) {
            (Some(top), Some(condition)) => {
                let exit = self.label_block(the_loop.exit);
                self.loop_test(the_loop, condition, top, exit);
            }
            (Some(top), None) => self.fall_into(top),
            (None, _) => {}
        }
        self.place_label_if_used(the_loop.exit);
    }

    /// The body comes first, so that its labels can share blocks, and the dispatch goes into a block kept for it.
    fn switch(&mut self, switch: &Switch) {
        let location = self.unit.expressions[switch.value].location;
        self.mark(location);
        let (value, dispatch) = (self.scalar(switch.value), self.builder.block());
        self.builder.jump(dispatch);
        self.statement(switch.body);
        let exit = self.label_block(switch.exit);
        self.fall_into(exit);
        self.builder.switch_to(dispatch);
        self.locate(location);
        let default = self.label_block(switch.default.unwrap_or(switch.exit));
        let signed = self.types.is_signed(self.unit.type_of(switch.value));
        if let Some(known) = self.unit.integer_literal(switch.value) {
            let case = switch
                .cases
                .iter()
                .find(|case| known.wrapping_sub(case.low) as u128 <= case.high.wrapping_sub(case.low) as u128);
            let target = case.map_or(default, |case| self.label_block(case.label));
            self.builder.jump(target);
        } else if self.builder.ty(value) == ir::Type::I128 {
            self.compare_cases(value, switch, default);
        } else {
            let mut ranges = Vec::with_capacity(switch.cases.len());
            for case in &switch.cases {
                let (block, crosses_zero) = (self.label_block(case.label), signed && case.low < 0 && case.high >= 0);
                ranges.extend(crosses_zero.then_some((case.low as u64, u64::MAX, block)));
                ranges.push((if crosses_zero { 0 } else { case.low as u64 }, case.high as u64, block));
            }
            self.builder.switch(value, default, &ranges);
        }
        self.builder.switch_to(exit);
    }

    /// A switch on an integer that is too wide for the IR's.
    fn compare_cases(&mut self, value: Node, switch: &Switch, default: Block) {
        for case in &switch.cases {
            let [low, span] = [case.low, case.high.wrapping_sub(case.low)]
                .map(|bound| self.builder.bits(ir::Type::I128, bound as u128));
            let distance = self.builder.binary(Op::Sub, value, low);
            let (within, target, next) =
                (self.builder.binary(Op::ULe, distance, span), self.label_block(case.label), self.builder.block());
            self.builder.branch(within, target, next);
            self.builder.switch_to(next);
        }
        self.builder.jump(default);
    }
}
