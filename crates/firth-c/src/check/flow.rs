//! Whether control can reach the end of a function, judged from its text alone.

use rustc_hash::FxHashSet;

use crate::tree::{BinaryOp, ExprId, ExprKind, Flags, LabelId, Loop, StatementId, StatementKind, Switch, Unit};
use crate::types::TypeKind;

pub(super) fn may_reach_end(unit: &Unit, body: StatementId) -> bool {
    Flow { unit, jumped_to: FxHashSet::default() }.may_complete(body, true)
}

struct Flow<'a> {
    unit: &'a Unit,
    /// The targets of the jumps so far that can be reached.
    jumped_to: FxHashSet<LabelId>,
}

impl Flow<'_> {
    fn known(&self, test: ExprId) -> Option<bool> {
        self.unit.literal(test).map(|value| !value.is_zero())
    }

    /// Whether control may leave a statement at its end, given whether it may enter at the top.
    fn may_complete(&mut self, statement: StatementId, entered: bool) -> bool {
        let unit = self.unit;
        match unit.statements[statement].kind {
            StatementKind::Block(items) => {
                unit.block_items.run(items).iter().fold(entered, |entered, &item| self.may_complete(item, entered))
            }
            StatementKind::If(..) => self.if_chain(statement, entered),
            StatementKind::Loop(id) => self.loop_statement(&unit.loops[id], entered),
            StatementKind::Switch(id) => self.switch(&unit.switches[id], entered),
            StatementKind::Expression(expr) => entered && !self.never_returns(expr),
            StatementKind::Label(label) => entered || unit.labels[label].used || unit.labels[label].name.is_none(),
            StatementKind::Declare(..) | StatementKind::Asm(_) => entered,
            StatementKind::Goto(label) => {
                self.jumped_to.extend(entered.then_some(label));
                false
            }
            StatementKind::ComputedGoto(_) | StatementKind::Return(_) | StatementKind::TailCall(_) => false,
        }
    }

    fn if_chain(&mut self, mut statement: StatementId, mut entered: bool) -> bool {
        let mut completes = false;
        while let StatementKind::If(test, then, otherwise) = self.unit.statements[statement].kind {
            completes |= self.may_complete(then, entered && self.known(test) != Some(false));
            entered &= self.known(test) != Some(true);
            let Some(otherwise) = otherwise else { return completes || entered };
            statement = otherwise;
        }
        self.may_complete(statement, entered) || completes
    }

    fn loop_statement(&mut self, the_loop: &Loop, entered: bool) -> bool {
        let repeats = self.may_complete(the_loop.body, entered) || self.jumped_to.contains(&the_loop.next);
        let may_fail = the_loop.condition.is_some_and(|test| self.known(test) != Some(true));
        self.jumped_to.contains(&the_loop.exit) || may_fail && (repeats || entered && the_loop.tests_first)
    }

    /// A switch on an enumeration is taken to miss nothing: `-Wswitch` checks that.
    fn switch(&mut self, switch: &Switch, entered: bool) -> bool {
        let unit = self.unit;
        let value = if let ExprKind::Convert(inner) = unit.kind(switch.value) { inner } else { switch.value };
        let is_exhaustive =
            switch.default.is_some() || matches!(unit.types.kind(unit.type_of(value)), TypeKind::Enum(_));
        self.may_complete(switch.body, false) || self.jumped_to.contains(&switch.exit) || entered && !is_exhaustive
    }

    fn never_returns(&mut self, expr: ExprId) -> bool {
        let unit = self.unit;
        match unit.kind(expr) {
            ExprKind::Call(callee, _) => {
                unit.direct_callee(callee).is_some_and(|id| unit.globals[id].attributes.has(Flags::NO_RETURN))
            }
            ExprKind::Convert(inner) | ExprKind::Binary(BinaryOp::Comma, _, inner) => self.never_returns(inner),
            ExprKind::Conditional(_, yes, no) => self.never_returns(yes) && self.never_returns(no),
            ExprKind::Statements(block) => !self.may_complete(block, true),
            _ => false,
        }
    }
}
