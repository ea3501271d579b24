//! Reads as unsigned the values that are never negative, which costs a processor less.
//!
//! ```text
//! i = phi 0, (add.nsw i, zext c)      sext i   =>   zext i       srem i, 8   =>   urem i, 8
//! ```
//!
//! The rules do this where the range of a value shows it, but ranges end at phis. Here a phi is assumed not to be
//! negative while its inputs are looked at, which is a proof by induction.

use firth_ir::analysis::Cfg;
use firth_ir::{Flags, Function, Node, NodeData, Op};
use smallvec::SmallVec;

use crate::{Context, Pass};

pub(crate) const DIVISIONS: Pass =
    Pass::new("unsign-divisions", "divides as unsigned what is never negative", |function, context| {
        run(function, context, |function, data| {
            let op = [(Op::SDiv, Op::UDiv), (Op::SRem, Op::URem)].into_iter().find(|pair| pair.0 == data.op)?.1;
            (!data.is_pinned() && function.signed_constant(data.operand(1))? > 0).then_some(op)
        })
    });

pub(crate) const EXTENSIONS: Pass =
    Pass::new("infer-signs", "extends with zeros what is never negative", |function, context| {
        run(function, context, |function, data| {
            (data.op == Op::SignExtend && function.op(data.operand(0)) == Op::Phi).then_some(Op::ZeroExtend)
        })
    });

/// How many values one proof may look into.
const BUDGET: u32 = 24;

/// `unsigned` gives the operation that does what a node's does, if its first operand is not negative.
fn run(function: &mut Function, context: &Context<'_>, unsigned: impl Fn(&Function, &NodeData) -> Option<Op>) -> bool {
    let candidates = function.nodes().filter_map(|node| Some((node, unsigned(function, function.node(node))?)));
    let holds =
        |&(node, _): &(Node, Op)| is_never_negative(function, &context.flow(function).cfg, function.operand(node, 0));
    let changes: Vec<(Node, Op)> = candidates.filter(holds).collect();
    for &(node, op) in &changes {
        let mut data = *function.node(node);
        (data.op, function.position) = (op, function.position_of(node));
        let plain = function.make(data);
        function.replace(node, plain);
    }
    !changes.is_empty()
}

/// Whether a value is an integer that is never negative, unless it is poison.
pub(crate) fn is_never_negative(function: &Function, cfg: &Cfg, value: Node) -> bool {
    function.ty(value).is_int() && Proof { function, cfg, assumed: SmallVec::new(), budget: BUDGET }.holds(value)
}

struct Proof<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    /// The phis whose inputs are being looked at, and those that have been proven on their strength.
    assumed: SmallVec<[Node; 8]>,
    budget: u32,
}

impl Proof<'_> {
    fn holds(&mut self, value: Node) -> bool {
        let (function, data) = (self.function, self.function.node(value));
        if self.assumed.contains(&value) || function.range(value).low >= 0 {
            return true;
        }
        let Some(budget) = self.budget.checked_sub(1) else { return false };
        self.budget = budget;
        let mut operand = |index| self.holds(data.operand(index));
        match data.op {
            Op::Add | Op::Mul if data.flags.has(Flags::NO_SIGNED_WRAP) => operand(0) && operand(1),
            Op::Shl if data.flags.has(Flags::NO_SIGNED_WRAP) => operand(0),
            Op::SDiv | Op::SMin | Op::Or | Op::Xor => operand(0) && operand(1),
            Op::SRem | Op::UDiv | Op::AShr | Op::SignExtend => operand(0),
            Op::And | Op::SMax => operand(0) || operand(1),
            Op::Select => operand(1) && operand(2),
            Op::Phi => self.holds_by_induction(value),
            _ => false,
        }
    }

    fn holds_by_induction(&mut self, phi: Node) -> bool {
        let (cfg, known) = (self.cfg, self.assumed.len());
        self.assumed.push(phi);
        let holds = cfg.phi_inputs(self.function, phi).all(|(_, input)| self.holds(input));
        if !holds {
            self.assumed.truncate(known);
        }
        holds
    }
}
