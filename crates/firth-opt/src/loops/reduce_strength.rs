//! Makes the indexing in loops cheap.
//!
//! - A 32-bit counter that is extended to 64 bits becomes a 64-bit counter, and the old one its low half. Its step may
//!   be any invariant.
//! - In an address, the invariant terms move into the base, so that the rest is one scaled index.
//! - An index whose scale would take a multiplication becomes a pointer that steps through the array. So does one
//!   whose stride is only known at run time, as on the way down a column of a matrix. On a target whose accesses
//!   step their own pointers, so may every index.
//! - The [`exit test`](super::exit_test) is made on a value that the loop needs anyway.
//!
//! Bases and pointers want a register each, so they are kept to a few in innermost loops without calls. The pass drops
//! the promises that other loop passes read, so it comes after them.

use firth_ir::analysis::{ControlFlow, Loop};
use firth_ir::internal::*;
use firth_ir::{Block, Function, Lists, Node, Op, Type};

use super::exit_test::ExitTest;
use super::induction::{Induction, Inductions, Linear, Term, Widening};
use crate::{Context, Pass};

pub(crate) const PASS: Pass = Pass::new("reduce-strength", "widens counters and simplifies addresses in loops", run);

/// How many new bases and pointers one loop may get.
const MAX_BASES: usize = 6;
/// A call that is made in less than this share of the iterations does not count.
const RARE_SHARE: f32 = 0.02;

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    let flow = context.flow(function);
    if flow.loops.is_empty() {
        return false;
    }
    let homes = context.homes(function);
    let widens = |&node: &Node| {
        let data = function.node(node);
        matches!(data.op, Op::SignExtend | Op::ZeroExtend)
            && data.ty == Type::I64
            && function.ty(data.operand(0)) == Type::I32
    };
    let pairs: Vec<(Loop, Node)> =
        function.nodes().filter(widens).filter_map(|node| Some((flow.loops.innermost(homes[node])?, node))).collect();
    let extensions = Lists::from_pairs(flow.loops.all().len(), &pairs);

    // Everything is analysed first, since the analysis does not know the nodes that the edits add.
    let plans: Vec<Plan<'_>> = flow
        .loops
        .all()
        .map(|this| Inductions::new(function, flow, homes, this).with_variable_steps(function))
        .map(|inductions| Plan::new(function, context, &extensions[inductions.this], inductions))
        .collect();
    for plan in &plans {
        Editor { function, flow, inductions: &plan.inductions, widened: Vec::new() }.apply(plan);
    }
    plans.iter().any(|plan| !plan.extensions.is_empty() || !plan.accesses.is_empty() || plan.exit_test.is_some())
}

struct Plan<'a> {
    inductions: Inductions<'a>,
    extensions: Vec<(Node, Linear)>,
    accesses: Vec<Indexing>,
    exit_test: Option<ExitTest>,
}

/// A load or store whose address is to be rewritten.
struct Indexing {
    access: Node,
    address: Linear,
    /// Whether it gets a pointer that steps, and not a base with an index.
    steps: bool,
    /// The part of the constant that such a pointer includes.
    bias: i64,
}

impl<'a> Plan<'a> {
    fn new(function: &Function, context: &Context<'_>, extensions: &[Node], inductions: Inductions<'a>) -> Self {
        let is_cheap = |sum: &Linear| has_one_counter(function, sum) && sum.invariant.len() <= 1;
        let index = |&node: &Node| Some((node, inductions.linear_index(function, node).filter(is_cheap)?));
        let extensions: Vec<_> = extensions.iter().filter_map(index).collect();
        if let Some(&(node, _)) = extensions.iter().find(|known| !inductions.has_constant_stride(&known.1)) {
            context.remark(function, node, || "an index with a variable step is widened".to_owned());
        }
        let accesses = if is_tight(function, context, &inductions) {
            indexings(function, context, &inductions)
        } else {
            Vec::new()
        };
        let stepping = accesses.iter().filter(|known| known.steps && known.address.products().is_empty());
        let stepping = stepping.map(|known| (known.access, known.address.stride));
        let exit_test = ExitTest::choose(function, context, &inductions, &stepping.collect::<Vec<_>>());
        Plan { inductions, extensions, accesses, exit_test }
    }
}

fn has_one_counter(function: &Function, sum: &Linear) -> bool {
    matches!(sum.varying[..], [term] if function.ty(term.value).bits() >= 32)
}

/// Whether a loop deserves registers for new bases and pointers, and is likely to have some.
fn is_tight(function: &Function, context: &Context<'_>, inductions: &Inductions<'_>) -> bool {
    let (loops, frequency) = (&context.flow(function).loops, |block| context.frequencies(function).of(block));
    let calls_often = |&block: &Block| {
        function.blocks[block].nodes.iter().any(|&node| function.op(node) == Op::Call)
            && frequency(block) > RARE_SHARE * frequency(inductions.header)
    };
    loops[inductions.this].is_innermost
        && !inductions.variables.is_empty()
        && !context.prefers_size()
        && !loops.blocks(inductions.this).iter().any(calls_often)
}

/// Whether an access would need an instruction for its address, which it would not with a pointer that it steps itself.
fn prefers_pointers(function: &Function, context: &Context<'_>, inductions: &Inductions<'_>) -> bool {
    let needs_sum = |address: Linear| matches!(address.varying[..], [term] if address.constant != 0 || term.factor != address.stride);
    let address = |access| inductions.strided_address(function, function.operand(access, 0));
    context.target.has_stepping_accesses()
        && context.flow(function).loops.blocks(inductions.this).len() == 1
        && inductions.accesses(function).filter_map(address).any(needs_sum)
}

/// The accesses whose addresses can be made cheaper. Those at constant distances share a base.
fn indexings(function: &Function, context: &Context<'_>, inductions: &Inductions<'_>) -> Vec<Indexing> {
    let all_step = prefers_pointers(function, context, inductions);
    let indexing = |access: Node| {
        let address = inductions.strided_address(function, function.operand(access, 0))?;
        let can_step = inductions.entry.is_some() && inductions.has_constant_stride(&address);
        let bias = if all_step { address.constant } else { 0 };
        if !address.products().is_empty() {
            return can_step.then_some(Indexing { access, address, steps: true, bias });
        }
        let factor = has_one_counter(function, &address).then(|| address.varying[0].factor)?;
        let steps =
            can_step && (all_step || !context.target.has_scaled_index(factor as u64) && factor.count_ones() > 1);
        let has_fixed_base = address.base.is_some_and(|base| inductions.is_invariant(base));
        (has_fixed_base && (steps || !address.invariant.is_empty())).then_some(Indexing {
            access,
            address,
            steps,
            bias,
        })
    };
    let mut bases: Vec<Linear> = Vec::new();
    let gets_base = |Indexing { address, .. }: &Indexing| {
        let is_known = bases.iter().any(|base| base.runs_beside(address));
        let has_room = bases.len() < MAX_BASES;
        bases.extend((!is_known && has_room).then(|| address.clone()));
        is_known || has_room
    };
    inductions.accesses(function).filter_map(indexing).filter(gets_base).collect()
}

struct Editor<'a> {
    function: &'a mut Function,
    flow: &'a ControlFlow,
    inductions: &'a Inductions<'a>,
    /// Each widened counter, how it was widened, and its new phi.
    widened: Vec<(Node, Widening, Node)>,
}

impl Editor<'_> {
    fn apply(&mut self, plan: &Plan<'_>) {
        for (node, index) in &plan.extensions {
            self.function.position = self.function.position_of(*node);
            let (fixed, scaled) = (index.fixed_part(self.function, None), self.scaled(index.varying[0]));
            let sum = self.function.binary(Op::Add, fixed, scaled);
            let sum = self.function.binary_int(Op::Add, sum, index.constant);
            self.function.replace(*node, sum);
        }
        let mut pointers: Vec<(&Linear, Node)> = Vec::new();
        for Indexing { access, address, steps, bias } in &plan.accesses {
            self.function.position = self.function.position_of(*access);
            let known = pointers.iter().find(|known| known.0.runs_beside(address)).map(|known| known.1);
            let pointer = known.unwrap_or_else(|| {
                let pointer =
                    if *steps { self.stepping_pointer(address, *bias) } else { self.indexed_pointer(address) };
                pointers.push((address, pointer));
                pointer
            });
            let rows =
                address.sum_of_products(self.function, |function, index| function.int(Type::I64, index.constant));
            let pointer = self.function.binary(Op::PtrAdd, pointer, rows);
            let address = self.function.binary_int(Op::PtrAdd, pointer, address.constant);
            self.function.set_operand(*access, 0, address);
        }
        if let Some(test) = plan.exit_test {
            test.apply(self.function, self.inductions);
        }
    }

    fn indexed_pointer(&mut self, address: &Linear) -> Node {
        let (base, offset) = (address.fixed_part(self.function, address.base), self.scaled(address.varying[0]));
        self.function.binary(Op::PtrAdd, base, offset)
    }

    /// The address without its constant. The variable that it comes from is `bias` further on.
    fn stepping_pointer(&mut self, address: &Linear, bias: i64) -> Node {
        let inductions = self.inductions;
        let step = address.sum_of_products(self.function, |function, index| function.int(Type::I64, index.stride));
        let step = self.function.binary_int(Op::Add, step, address.stride);
        let start = |function: &mut Function, starts: &[Node]| {
            let origin = |function: &mut Function, sum: &Linear| {
                Linear { constant: 0, ..sum.clone() }.first(function, inductions, starts)
            };
            let (base, rows) = (origin(function, address), address.sum_of_products(function, origin));
            let start = function.binary(Op::PtrAdd, base, rows);
            function.binary_int(Op::PtrAdd, start, bias)
        };
        let pointer = self.add_variable(Op::PtrAdd, step, start).0;
        self.function.binary_int(Op::PtrAdd, pointer, bias.wrapping_neg())
    }

    /// A multiple of a counter, as an `i64`.
    fn scaled(&mut self, term: Term) -> Node {
        let known = self.widened.iter().find(|known| known.0 == term.value).copied();
        let wide = match (known, self.inductions.variable(term.value)) {
            (Some((_, widening, wide)), _) if widening == term.widening => wide,
            (None, Some(variable)) if term.widening != Widening::None => self.widen(variable, term.widening),
            _ => {
                // An extension that stays must not be the very node that is being replaced.
                let narrow = known.map_or(term.value, |known| self.function.unary(Op::Truncate, Type::I32, known.2));
                term.widening.apply(self.function, narrow)
            }
        };
        self.function.binary_int(Op::Mul, wide, term.factor)
    }

    fn widen(&mut self, variable: &Induction, widening: Widening) -> Node {
        let (op, step) = match *self.function.operands(variable.next) {
            [first, second] if variable.step == 0 => {
                let step = if first == variable.phi { second } else { first };
                (self.function.op(variable.next), widening.apply(self.function, step))
            }
            _ => (Op::Add, self.function.int(Type::I64, variable.step)),
        };
        let (phi, next) =
            self.add_variable(op, step, |function, starts| widening.apply(function, starts[variable.column]));
        for (narrow, wide) in [(variable.phi, phi), (variable.next, next)] {
            let low = self.function.unary(Op::Truncate, Type::I32, wide);
            self.function.replace(narrow, low);
        }
        self.widened.push((variable.phi, widening, phi));
        phi
    }

    /// Adds a 64-bit induction variable, and gives its phi and its next value. `start` sees each entry's arguments.
    fn add_variable(&mut self, op: Op, step: Node, start: impl Fn(&mut Function, &[Node]) -> Node) -> (Node, Node) {
        let (function, header) = (&mut *self.function, self.inductions.header);
        let phi = function.add_phi(header, Type::I64);
        let next = function.binary(op, phi, step);
        for &edge in self.flow.cfg.predecessors(header) {
            let args = function.edge(edge).args.clone();
            let value =
                if self.flow.loops.contains(self.inductions.this, edge.from) { next } else { start(function, &args) };
            function.edge_mut(edge).args.push(value);
        }
        (phi, next)
    }
}
