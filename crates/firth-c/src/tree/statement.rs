//! Statements.

use firth_table::Run;

use super::{AsmId, ExprId, InitializerId, LabelId, LocalId, LoopId, StatementId, SwitchId};
use crate::name::Name;
use crate::source::Location;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Statement {
    pub kind: StatementKind,
    pub location: Location,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum StatementKind {
    Expression(ExprId),
    Declare(LocalId, InitialValue),
    Block(Run),
    If(ExprId, StatementId, Option<StatementId>),
    Loop(LoopId),
    Switch(SwitchId),
    /// A label is a statement of its own, so a run of case labels is flat.
    Label(LabelId),
    /// Also `break` and `continue`.
    Goto(LabelId),
    ComputedGoto(ExprId),
    Return(Option<ExprId>),
    /// `return` of a call that must reuse the caller's frame.
    TailCall(ExprId),
    Asm(AsmId),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum InitialValue {
    None,
    Value(ExprId),
    Parts(InitializerId),
}

pub(crate) struct Loop {
    /// What `#pragma GCC unroll` asks for.
    pub unrolling: Option<u16>,
    pub condition: Option<ExprId>,
    pub step: Option<ExprId>,
    pub body: StatementId,
    /// False for `do`.
    pub tests_first: bool,
    pub next: LabelId,
    pub exit: LabelId,
}

pub(crate) struct Switch {
    pub value: ExprId,
    pub body: StatementId,
    /// In increasing order.
    pub cases: Vec<Case>,
    pub default: Option<LabelId>,
    pub exit: LabelId,
}

/// The values from `low` to `high`, both included.
#[derive(Clone, Copy)]
pub(crate) struct Case {
    pub low: i128,
    pub high: i128,
    pub label: LabelId,
}

pub(crate) struct Label {
    pub name: Option<Name>,
    /// Where it is defined or, until then, first used.
    pub location: Location,
    /// Where it stands among the labels and jumps of the unit, once defined; see [`super::Local::scope`].
    pub position: Option<u32>,
    pub used: bool,
    pub address_taken: bool,
    /// Whether it is named after its definition.
    pub named_later: bool,
}

/// Inline assembly.
#[derive(Default)]
pub(crate) struct Asm {
    /// References to operands by name have been replaced by numbers.
    pub template: String,
    /// Whether it has no operand lists, so that `%` means nothing in its template.
    pub basic: bool,
    pub volatile: bool,
    pub outputs: Vec<AsmOperand>,
    pub inputs: Vec<AsmOperand>,
    pub clobbers: Vec<String>,
    pub labels: Vec<LabelId>,
}

pub(crate) struct AsmOperand {
    pub name: Option<Name>,
    pub constraint: String,
    pub value: ExprId,
    /// Whether the operand is the object in memory, and not its value.
    pub in_memory: bool,
}
