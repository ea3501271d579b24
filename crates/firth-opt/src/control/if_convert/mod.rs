//! If-conversion: replaces a branch whose arms only compute values with selects.
//!
//! ```text
//! branch c, a, b   a: jump j(x)   b: jump j(y)   =>   jump j(select c, x, y)
//! ```
//!
//! An arm may be empty, the join may have other predecessors, and two returns count as a join. Blocks are visited
//! last to first, so an inner branch is gone by the time that its outer one is looked at, and nests and chains of any
//! shape convert in one pass. Both arms then always run, so [`arm`] allows nothing with an effect or a possible trap,
//! and [`cost`] asks the target whether it pays.

mod arm;
mod choice;
mod cost;

use firth_ir::analysis::EdgeRef;
use firth_ir::{Block, Edge, Function, Node, NodeData, Op, Table, Type};

use self::arm::{Arm, End};
use self::cost::Costs;
use crate::{Context, Pass};

pub(crate) const PASS: Pass = Pass::new("if-convert", "replaces short branches with selects", run);

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    if function.blocks.keys().all(|block| function.terminator_op(block) != Op::Branch) {
        return false;
    }
    let cfg = &context.flow(function).cfg;
    let mut converter = Converter {
        costs: Costs::new(function, context),
        entries: function.blocks.keys().map(|block| cfg.predecessors(block).len()).collect(),
        context,
    };
    let mut changed = false;
    for &block in cfg.order().iter().rev() {
        if function.terminator_op(block) == Op::Branch {
            changed |= converter.convert(function, block);
        }
    }
    changed
}

struct Converter<'a> {
    context: &'a Context<'a>,
    costs: Costs<'a>,
    /// How many edges lead to each block now.
    entries: Table<Block, usize>,
}

impl Converter<'_> {
    fn convert(&mut self, function: &mut Function, block: Block) -> bool {
        let branch = function.blocks[block].terminator;
        let [Some(yes), Some(no)] =
            [0, 1].map(|index| Arm::follow(function, &self.entries, EdgeRef { from: block, index }))
        else {
            return false;
        };
        if yes.end != no.end {
            return false;
        }
        let condition = function.resolve(function.operand(branch, 0));
        let verdict = arm::check_safety(function, self.context.symbols, block, [&yes, &no])
            .and_then(|()| self.costs.check_profit(function, block, condition, [&yes, &no]));
        if let Err(reason) = verdict {
            self.context.missed(function, branch, || format!("this stays a branch: {}", reason.explain(function)));
            return false;
        }
        self.context.remark(function, branch, || "this branch became selects".to_owned());

        function.position = function.position_of(branch);
        yes.phis.iter().chain(&no.phis).for_each(|&(phi, value)| function.replace(phi, value));
        if let Some([a, b]) = arm::paired_loads(function, [&yes, &no]) {
            let address = function.select(condition, function.operand(a, 0), function.operand(b, 0));
            let access = function.access(a).either(function.access(b));
            let load =
                function.append(block, NodeData::new(Op::Load, function.ty(a), &[address]).with_payload(access.pack()));
            [a, b].into_iter().for_each(|old| function.replace(old, load));
        } else {
            function.blocks[block].nodes.extend(yes.nodes.iter().chain(&no.nodes));
        }
        let select = |function: &mut Function, a: Node, b: Node| {
            let (a, b) = (function.resolve(a), function.resolve(b));
            if a == b { a } else { choice::select(function, condition, a, b) }
        };
        if let (Some(a), Some(b)) = (yes.store, no.store) {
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
                self.entries[join] -= 1;
            }
            End::Return => function.terminate(block, Op::Return, &values, []),
        }
        true
    }
}
