//! The warnings that follow control through a function: a missing `return`, a read of a variable that has no value,
//! and a constant index outside its array.
//!
//! One walk in the order of the text carries a [`State`], and keeps the states of forward jumps until their labels.
//! Nothing is iterated: a label that is reached from below forgets all, and the end of a loop withdraws what was
//! concluded in it about the variables that it sets. So the time is linear.
//!
//! Conditions may be related in ways that the walk cannot see. Like Clang, it therefore reports a read that only some
//! paths leave without a value only if one branch of a condition leads straight to it.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::check::{Checker, warning};
use crate::diagnostic::Warning;
use crate::tree::{
    Asm, BinaryOp, Builtin, ExprId, ExprKind, Flags, FunctionBody, GlobalId, InitialValue, InitializerId, LabelId,
    Linkage, LocalId, Loop, StatementId, StatementKind, Switch, UnaryOp, Unit,
};
use crate::types::{ArrayLength, TypeKind};

/// A set of followed variables. A function's first 128 that have no initializer are followed.
type Variables = u128;

/// What holds at a point that control can reach.
#[derive(Clone, Copy, Default)]
struct State {
    /// The variables that no path to here has set.
    unset: Variables,
    /// Those that were unset on some branch, from which no other condition lies on the way here.
    exposed: Variables,
}

impl State {
    /// The state on each branch of a condition.
    fn forked(self) -> State {
        State { exposed: self.unset, ..self }
    }

    fn restricted_to(self, variables: Variables) -> State {
        State { unset: self.unset & variables, exposed: self.exposed & variables }
    }
}

/// `None` stands for a point that control cannot reach.
fn join(first: Option<State>, second: Option<State>) -> Option<State> {
    let both = first.zip(second).map(|(a, b)| State { unset: a.unset & b.unset, exposed: a.exposed | b.exposed });
    both.or(first).or(second)
}

struct EarlyRead {
    expr: ExprId,
    local: LocalId,
    variable: Variables,
    on_all_paths: bool,
}

struct Flow<'a> {
    unit: &'a Unit,
    state: Option<State>,
    /// The states of the jumps so far, by target.
    jumps: FxHashMap<LabelId, State>,
    /// The state in which the innermost `switch` reaches its cases.
    dispatch: Option<State>,
    /// The variables that some loop sets. A `goto` may have left such a loop with the state of its first pass.
    set_in_loops: Variables,
    /// Whether control can reach a `return`.
    returns: bool,
    follows_variables: bool,
    followed: FxHashMap<LocalId, Variables>,
    /// At most one for each variable.
    early_reads: Vec<EarlyRead>,
    /// Each element that is accessed, with its index and the length of its array.
    bad_indices: Vec<(ExprId, i128, u64)>,
}

impl Checker<'_, '_> {
    pub fn warn_of_flow(&mut self, id: GlobalId, body: &FunctionBody) {
        let warnings = [Warning::ReturnType, Warning::Uninitialized, Warning::MaybeUninitialized, Warning::ArrayBounds];
        if !self.is_whole() || !warnings.iter().any(|&warning| self.would_warn(warning, body.end)) {
            return;
        }
        let mut flow = Flow {
            unit: &self.unit,
            state: Some(State::default()),
            jumps: FxHashMap::default(),
            dispatch: None,
            set_in_loops: 0,
            returns: false,
            follows_variables: !body.calls_returns_twice,
            followed: FxHashMap::default(),
            early_reads: Vec::new(),
            bad_indices: Vec::new(),
        };
        flow.statement(body.block);
        let Flow { state, early_reads, bad_indices, returns, .. } = flow;
        self.unit.globals[id].never_returns = state.is_none() && !returns;
        early_reads.iter().for_each(|read| self.warn_of_early_read(read));
        for (element, index, length) in bad_indices {
            warning!(self, ArrayBounds, element, "the index {index} is outside an array of {length} elements");
        }
        let (global, types) = (&self.unit.globals[id], self.types());
        let returns_value = types.signature(global.ty).is_some_and(|signature| !types.is_void(signature.result));
        if state.is_some() && returns_value && self.text(global.name) != "main" {
            warning!(self, ReturnType, body.end, "control may reach the end of a function that returns a value");
        }
    }

    fn warn_of_early_read(&mut self, read: &EarlyRead) {
        let (local, caret) = (&self.unit.locals[read.local], self.location(read.expr));
        let (name, declared) = (local.name.unwrap_or_default(), local.location);
        if !self.would_warn(if read.on_all_paths { Warning::Uninitialized } else { Warning::MaybeUninitialized }, caret)
        {
            return;
        }
        if read.on_all_paths {
            warning!(self, Uninitialized, read.expr, "'{}' is read before it has a value", self.text(name));
        } else {
            warning!(self, MaybeUninitialized, read.expr, "'{}' has no value here on some paths", self.text(name));
        }
        self.context().note(declared, "it is declared here, without an initializer");
    }
}

impl Flow<'_> {
    fn statement(&mut self, statement: StatementId) {
        let unit = self.unit;
        match unit.statements[statement].kind {
            StatementKind::Block(items) => unit.block_items.run(items).iter().for_each(|&item| self.statement(item)),
            StatementKind::If(..) => self.if_chain(statement),
            StatementKind::Loop(id) => self.loop_statement(&unit.loops[id]),
            StatementKind::Switch(id) => self.switch(&unit.switches[id]),
            StatementKind::Expression(expr) | StatementKind::Declare(_, InitialValue::Value(expr)) => {
                self.expression(expr)
            }
            StatementKind::Declare(_, InitialValue::Parts(initializer)) => self.initializer(initializer),
            StatementKind::Declare(local, InitialValue::None) => self.follow(local),
            StatementKind::Label(label) => self.label(label),
            StatementKind::Asm(id) => self.asm(&unit.asms[id]),
            StatementKind::Goto(label) => {
                self.may_jump(label);
                self.state = None;
            }
            StatementKind::ComputedGoto(expr) | StatementKind::Return(Some(expr)) | StatementKind::TailCall(expr) => {
                self.expression(expr);
                self.returns |= self.state.take().is_some();
            }
            StatementKind::Return(None) => self.returns |= self.state.take().is_some(),
        }
    }

    fn follow(&mut self, id: LocalId) {
        let (local, types) = (&self.unit.locals[id], &self.unit.types);
        let is_shared = self.unit.nesting.places.contains_key(&crate::tree::Shared::Variable(id));
        let is_plain = !is_shared && local.register.is_none() && !local.ty.is_volatile() && self.follows_variables;
        let is_suitable = is_plain && (types.is_scalar(local.ty) || types.record(local.ty).is_some());
        let variable = Variables::checked_shl(1, self.followed.len() as u32).filter(|_| is_suitable);
        if let (Some(variable), Some(state)) = (variable, &mut self.state) {
            self.followed.insert(id, variable);
            *state = State { unset: state.unset | variable, exposed: state.exposed | variable };
        }
    }

    fn may_jump(&mut self, label: LabelId) {
        let joined = join(self.jumps.get(&label).copied(), self.state);
        self.jumps.extend(joined.map(|state| (label, state)));
    }

    fn receive_jumps(&mut self, label: LabelId) {
        self.state = join(self.state, self.jumps.remove(&label));
    }

    fn label(&mut self, id: LabelId) {
        let label = &self.unit.labels[id];
        if label.name.is_none() {
            self.state = join(self.state, self.dispatch);
        } else if label.named_later || label.address_taken {
            self.state = Some(State::default());
        } else {
            let jumped = self.jumps.remove(&id).map(|state| state.restricted_to(!self.set_in_loops));
            self.state = join(self.state, jumped);
        }
    }

    fn asm(&mut self, asm: &Asm) {
        asm.inputs.iter().filter(|input| !input.in_memory).for_each(|input| self.expression(input.value));
        asm.outputs.iter().for_each(|output| self.set(output.value));
        self.state = self.state.map(State::forked).filter(|_| !asm.labels.is_empty()).or(self.state);
        asm.labels.iter().for_each(|&label| self.may_jump(label));
    }

    /// Whether a condition is known to hold or to fail.
    fn known(&self, mut test: ExprId) -> Option<bool> {
        let (unit, mut negated) = (self.unit, false);
        loop {
            test = match (unit.kind(test), unit.builtin_call(test)) {
                (_, Some((Builtin::Expect, arguments))) => arguments[0],
                (ExprKind::Convert(operand), _) if unit.types.is_integer(unit.type_of(operand)) => operand,
                (ExprKind::Unary(UnaryOp::Not, operand), _) => {
                    negated = !negated;
                    operand
                }
                (ExprKind::Binary(op, _, right), _) if op.is_logical() && unit.decides(op, right) => right,
                _ => return unit.constant_truth(test).map(|truth| truth != negated),
            };
        }
    }

    /// Evaluates a condition, goes on where it holds, and returns the state where it fails.
    fn test(&mut self, test: ExprId) -> Option<State> {
        self.expression(test);
        match self.known(test) {
            Some(true) => None,
            Some(false) => self.state.take(),
            None => {
                self.state = self.state.map(State::forked);
                self.state
            }
        }
    }

    fn if_chain(&mut self, first: StatementId) {
        let (mut rest, mut after, mut tests) = (Some(first), None, [None; 2]);
        while let Some(StatementKind::If(test, then, otherwise)) = rest.map(|id| self.unit.statements[id].kind) {
            let failed = self.test(test);
            self.statement(then);
            after = join(after, std::mem::replace(&mut self.state, failed));
            (rest, tests) = (otherwise, [tests[1], Some(test)]);
        }
        // A chain that ends by asking twice about one value may well have covered all that it can be. So
        // may one whose last arm is switched off.
        if let (None, [Some(earlier), Some(last)]) = (rest, tests)
            && (self.unit.are_alike(self.subject(earlier), self.subject(last)) || self.known(last) == Some(false))
        {
            self.state = self.state.map(|state| State { exposed: 0, ..state });
        }
        rest.into_iter().for_each(|last| self.statement(last));
        self.state = join(after, self.state);
    }

    /// The value that a condition asks about.
    fn subject(&self, test: ExprId) -> ExprId {
        match self.unit.kind(test) {
            ExprKind::Binary(op, left, right) if op.is_comparison() => {
                if self.unit.literal(left).is_some() {
                    right
                } else {
                    left
                }
            }
            ExprKind::Unary(UnaryOp::Not, operand) => operand,
            _ => test,
        }
    }

    fn call(&mut self, callee: ExprId) {
        let unit = self.unit;
        match unit.direct_callee(callee).map(|id| &unit.globals[id]) {
            None if unit.types.variant(unit.type_of(callee)).no_return => self.state = None,
            Some(global) if global.attributes.has(Flags::NO_RETURN) || global.never_returns => self.state = None,
            // Its body is still to come, and may show that it never returns.
            Some(global) if global.linkage == Linkage::Internal && global.body().is_none() => {
                self.state = self.state.map(|state| State { exposed: 0, ..state })
            }
            _ => {}
        }
    }

    fn loop_statement(&mut self, the_loop: &Loop) {
        let declared_outside = Variables::checked_shl(1, self.followed.len() as u32).unwrap_or(0).wrapping_sub(1);
        let first_read = self.early_reads.len();
        let test = |flow: &mut Self, now: bool| the_loop.condition.filter(|_| now).and_then(|test| flow.test(test));
        let failed_first = test(self, the_loop.tests_first);
        self.statement(the_loop.body);
        self.receive_jumps(the_loop.next);
        the_loop.step.into_iter().for_each(|step| self.expression(step));
        let failed_last = test(self, !the_loop.tests_first);
        let untouched = self.state.map_or(Variables::MAX, |repeated| repeated.unset | !declared_outside);
        // A jump into the body reaches the test although the top of the loop is not reached from above.
        let may_fail = the_loop.condition.is_some_and(|test| the_loop.tests_first && self.known(test).is_none());
        let failed_later = self.state.map(State::forked).filter(|_| may_fail);
        self.state = join(join(failed_first, failed_last), failed_later);
        self.receive_jumps(the_loop.exit);
        self.state = self.state.map(|state| state.restricted_to(untouched));
        self.set_in_loops |= !untouched;
        let inside = self.early_reads.split_off(first_read);
        self.early_reads.extend(inside.into_iter().filter(|read| read.variable & untouched != 0));
    }

    /// A `switch` on an enumeration is taken to miss nothing: `-Wswitch` checks that.
    fn switch(&mut self, switch: &Switch) {
        let unit = self.unit;
        self.expression(switch.value);
        let value = if let ExprKind::Convert(inner) = unit.kind(switch.value) { inner } else { switch.value };
        let is_exhaustive =
            switch.default.is_some() || matches!(unit.types.kind(unit.type_of(value)), TypeKind::Enum(_));
        let is_constant = unit.constant_truth(value).is_some();
        let dispatch = self.state.take().map(|state| if is_constant { State::default() } else { state.forked() });
        let outer = std::mem::replace(&mut self.dispatch, dispatch);
        self.statement(switch.body);
        self.dispatch = outer;
        self.receive_jumps(switch.exit);
        let missed = dispatch.filter(|_| !is_exhaustive && !is_constant).map(|state| State { exposed: 0, ..state });
        self.state = join(self.state, missed);
    }

    fn initializer(&mut self, initializer: InitializerId) {
        self.unit.initializers[initializer].items.iter().for_each(|item| self.expression(item.value));
    }

    fn expression(&mut self, expr: ExprId) {
        let unit = self.unit;
        match unit.kind(expr) {
            ExprKind::Local(_) | ExprKind::Member(..) | ExprKind::Dereference(_) => self.read(expr),
            ExprKind::AddressOf(object) => self.set(object),
            ExprKind::Assign(target, value) => {
                self.expression(value);
                self.check_index(target);
                self.set(target);
            }
            ExprKind::Modify { target, operand, .. } => {
                [operand, target].into_iter().for_each(|part| self.expression(part))
            }
            // `(void)x` only names the variable.
            ExprKind::Convert(operand)
                if unit.types.is_void(unit.type_of(expr)) && !unit.expressions[operand].has_effects => {}
            ExprKind::Builtin(Builtin::ConstantP | Builtin::ObjectSize { .. }, _) => {}
            ExprKind::Binary(..) => self.binary_chain(expr),
            ExprKind::Conditional(test, yes, no) => {
                let failed = self.test(test);
                self.expression(yes);
                let after_yes = std::mem::replace(&mut self.state, failed);
                self.expression(no);
                self.state = join(after_yes, self.state);
            }
            ExprKind::Statements(block) => self.statement(block),
            ExprKind::CompoundLiteral(_, initializer) => self.initializer(initializer),
            kind => {
                unit.for_each_operand(kind, |operand| self.expression(operand));
                if let ExprKind::Call(callee, _) = kind {
                    self.call(callee);
                }
            }
        }
    }

    fn binary_chain(&mut self, mut expr: ExprId) {
        let mut steps: SmallVec<[_; 8]> = smallvec![];
        while let ExprKind::Binary(op, left, right) = self.unit.kind(expr) {
            steps.push((op, left, right));
            expr = left;
        }
        self.expression(expr);
        // What the operator before found, so that a long chain is not evaluated again at each step.
        let mut found = None;
        for (op, left, right) in steps.into_iter().rev() {
            let truth = if op.is_logical() { found.unwrap_or_else(|| self.known(left)) } else { None };
            let is_decided = truth == Some(op == BinaryOp::LogicalOr);
            found = op.is_logical().then_some(truth.filter(|_| is_decided));
            let may_skip = op.is_logical() && truth.is_none();
            self.state = if may_skip { self.state.map(State::forked) } else { self.state };
            let skipped = if is_decided { self.state.take() } else { self.state.filter(|_| may_skip) };
            self.expression(right);
            self.state = join(skipped, self.state);
        }
    }

    /// The followed variable that holds an lvalue. Whatever else the lvalue is made of is evaluated.
    fn variable_of(&mut self, lvalue: ExprId) -> Option<(LocalId, Variables)> {
        let object = self.unit.enclosing_object(lvalue);
        match self.unit.kind(object) {
            ExprKind::Local(local) => return Some((local, *self.followed.get(&local)?)),
            ExprKind::Dereference(pointer) => self.expression(pointer),
            _ => self.expression(object),
        }
        None
    }

    /// Assigns to an lvalue, or takes its address, through which anything may.
    fn set(&mut self, lvalue: ExprId) {
        if let Some((_, variable)) = self.variable_of(lvalue) {
            self.state = self.state.map(|state| state.restricted_to(!variable));
        }
    }

    fn read(&mut self, expr: ExprId) {
        self.check_index(expr);
        let (Some((local, variable)), Some(state)) = (self.variable_of(expr), self.state) else { return };
        let on_all_paths = state.unset & variable != 0;
        let is_whole = matches!(self.unit.kind(expr), ExprKind::Local(_));
        if (on_all_paths || is_whole && state.exposed & variable != 0)
            && self.unit.types.is_scalar(self.unit.type_of(expr))
            && self.early_reads.iter().all(|read| read.variable != variable)
        {
            self.early_reads.push(EarlyRead { expr, local, variable, on_all_paths });
        }
    }

    /// Only whole variables are checked, since old code indexes past the end of a member on purpose.
    fn check_index(&mut self, element: ExprId) {
        let unit = self.unit;
        if let ExprKind::Dereference(address) = unit.kind(element)
            && let ExprKind::Binary(BinaryOp::PointerAdd, base, index) = unit.kind(address)
            && let (ExprKind::AddressOf(array), Some(index)) = (unit.kind(base), unit.integer_literal(index))
            && matches!(unit.kind(array), ExprKind::Local(_) | ExprKind::Global(_))
            && let Some((_, ArrayLength::Fixed(length @ 1..))) = unit.types.array(unit.type_of(array))
            && !(0..length.into()).contains(&index)
            && self.state.is_some()
            && !unit.expressions[element].location.is_in_macro()
        {
            self.bad_indices.push((element, index, length));
        }
    }
}
