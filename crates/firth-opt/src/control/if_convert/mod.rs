//! If-conversion: replaces a branch whose arms only compute values with selects.
//!
//! ```text
//! branch c, a, b   a: jump j(x)   b: jump j(y)   =>   jump j(select c, x, y)
//! ```
//!
//! An [`arm`] is the blocks that are control-dependent on one edge of the branch, and the join is the branch's
//! post-dominator. An arm may be empty, the join may have other predecessors, two returns count as a join, and a block
//! that other paths enter too is [`split`]. Blocks are visited last to first, so an inner branch is gone by the time
//! that its outer one is looked at, and nests and chains of any shape convert in one pass. Both arms then always run,
//! so they may hold nothing with an effect or a possible trap, and [`cost`] asks the target whether it pays.
//! A store in one arm needs a twin in the other, or one just before the branch that it [`adjusted`].
//! Float operations that may raise an exception are kept [`idle`] while their arm is not chosen, unless they are [`twins`].

mod adjusted;
mod arm;
mod choice;
mod cost;
pub(crate) mod idle;
mod split;
mod twins;

use firth_ir::analysis::{EdgeRef, PostDominators};
use firth_ir::internal::*;
use firth_ir::{Block, Edge, Function, Node, NodeData, Op, Type};

use self::adjusted::Adjusted;
use self::arm::{Arm, End, Refusal, Shape};
use self::cost::Costs;
use self::twins::Twin;
use crate::{Context, Pass};

pub(crate) const PASS: Pass = Pass::new("if-convert", "replaces short branches with selects", run);

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    if function.blocks.keys().all(|block| function.terminator_op(block) != Op::Branch) {
        return false;
    }
    let flow = context.flow(function);
    let shape = Shape {
        dominators: &flow.dominators,
        post_dominators: PostDominators::new(function, &flow.cfg),
        entries: function.blocks.keys().map(|block| flow.cfg.predecessors(block).len()).collect(),
    };
    let (costs, adjusted) = (Costs::new(function, context), Adjusted::new(function, context));
    let mut converter = Converter { costs, adjusted, shape, context };
    let mut changed = false;
    for &block in flow.cfg.order().iter().rev() {
        let branch = function.blocks[block].terminator;
        if function.op(branch) == Op::Branch {
            match converter.arms(function, block) {
                Ok((arms, twins)) => {
                    converter.convert(function, block, arms, &twins);
                    changed = true;
                }
                // That is so of most branches, and no news to the user.
                Err(Refusal::Branches) => {}
                Err(reason) => {
                    context.missed(function, branch, || format!("this stays a branch: {}", reason.explain(function)));
                }
            }
        }
    }
    changed
}

struct Converter<'a> {
    context: &'a Context<'a>,
    costs: Costs<'a>,
    adjusted: Adjusted,
    shape: Shape<'a>,
}

impl Converter<'_> {
    /// The arms of the branch that ends a block, if converting it is safe and pays.
    fn arms(&self, function: &mut Function, block: Block) -> Result<([Arm; 2], Vec<Twin>), Refusal> {
        let edges = [0, 1].map(|index| EdgeRef { from: block, index });
        let (mut yes, mut no) = (self.shape.line(function, edges[0])?, self.shape.line(function, edges[1])?);
        if yes.end != no.end {
            return Err(Refusal::Branches);
        }
        self.shape.gather(function, edges[0], &mut yes)?;
        self.shape.gather(function, edges[1], &mut no)?;
        let mut arms = [yes, no];
        self.adjusted.lend(block, &mut arms);
        let twins = twins::find(function, arms.each_ref());
        arm::check_safety(function, self.context.symbols, block, arms.each_ref(), !twins.is_empty())?;
        let branch = function.blocks[block].terminator;
        // Weighing the costs makes the selects already.
        function.position = function.position_of(branch);
        let condition = function.resolve(function.operand(branch, 0));
        self.costs.check_profit(function, block, condition, arms.each_ref(), &twins)?;
        Ok((arms, twins))
    }

    fn convert(&mut self, function: &mut Function, block: Block, [yes, no]: [Arm; 2], twins: &[Twin]) {
        let branch = function.blocks[block].terminator;
        let condition = function.resolve(function.operand(branch, 0));
        self.context.remark(function, branch, || "this branch became selects".to_owned());

        yes.phis.iter().chain(&no.phis).for_each(|&(phi, value)| function.replace(phi, value));
        let select = |function: &mut Function, a: Node, b: Node| {
            let (a, b) = (function.resolve(a), function.resolve(b));
            if a == b { a } else { choice::select(function, condition, a, b) }
        };
        for twin in twins {
            let operands: Vec<Node> = twin.operands.iter().map(|&(a, b)| select(function, a, b)).collect();
            let data = function.with_operands(twin.data, &operands);
            let both = function.append(block, data);
            twin.nodes.into_iter().for_each(|old| function.replace(old, both));
        }
        if twins.is_empty() {
            function.blocks[block].nodes.extend(yes.nodes.iter().chain(&no.nodes));
            for (arm, chosen) in [(&yes, true), (&no, false)] {
                let raising: Vec<Node> = arm.raising(function).collect();
                raising.into_iter().for_each(|node| idle::guard(function, node, condition, chosen));
            }
            for &load in &no.nodes {
                arm::same_load(function, load, &yes).into_iter().for_each(|twin| function.replace(load, twin));
            }
        }
        if let (Some(a), Some(b)) = (yes.store, no.store) {
            // One of them may have been lent to its arm.
            function.blocks[block].nodes.retain(|&node| node != a && node != b);
            let value = select(function, function.operand(a, 1), function.operand(b, 1));
            let store = NodeData::new(Op::Store, Type::Void, &[function.operand(a, 0), value]);
            function.append(block, store.with_payload(function.access(a).either(function.access(b)).pack()));
        }
        for (arm, is_first) in [(&yes, true), (&no, false)] {
            for &count in &arm.counts {
                let (amount, zero) = (function.resolve(function.operand(count, 1)), function.int(Type::I64, 0));
                let [a, b] = if is_first { [amount, zero] } else { [zero, amount] };
                let amount = function.select(condition, a, b);
                function.set_operand(count, 1, amount);
                function.blocks[block].nodes.push(count);
            }
        }
        let values: Vec<Node> = yes.values.iter().zip(&no.values).map(|(&a, &b)| select(function, a, b)).collect();
        match yes.end {
            End::Join(join) => {
                function.jump(block, Edge::new(join, &values));
                self.shape.entries[join] += 1;
            }
            End::Return => function.terminate(block, Op::Return, &values, []),
        }
        self.shape.bypass(&yes);
        self.shape.bypass(&no);
    }
}
