//! Turns checks into branches, with as little as possible on the usual path.
//!
//! The usual path needs no exact answer. A *quick test* holds whenever a fault does, and seldom otherwise; the exact
//! conditions are worked out only behind it. Addresses are positive as signed numbers, so one test of a sign serves
//! for both of the checks that `p[i]` has with an unsigned `i`:
//!
//! ```text
//! report_if (ptradd_wraps p, i), ...               if p <= 0 {
//! report_if (eq (ptradd p, i), 0), ...      =>         the two checks, exactly
//!                                                  }
//! ```
//!
//! The lines of a block that check one pointer again share the first one's test too.

use firth_ir::internal::*;
use firth_ir::{Attributes, Block, Builder, Function, Node, Op, Signature, Switches, Type};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::pointers::{Pointers, tested_alignment, tested_for_null};
use super::{Faults, faults, has_condition, message};
use crate::Context;
use crate::memory::may_stop;
use crate::sanitize::runtime::{RARELY, rarely, rejoin};

/// An offset below this cannot take a positive address round the end of memory, even after a constant of that size.
const MAX_OFFSET: i128 = 1 << 62;
/// How many clusters, and checks in each, a report is compared with.
const MAX_OPEN: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Test {
    /// A fault itself.
    Holds(Node),
    /// An address lacks this alignment.
    Misaligned(Node, u64),
    /// An address is not positive.
    Unsound(Node),
    /// The same for an address plus an offset.
    UnsoundSum(Node, Node),
}

/// Checks that share their tests and their rare path, at the place of the first.
#[derive(Default)]
struct Cluster {
    checks: SmallVec<[Node; 2]>,
    tests: SmallVec<[Test; 3]>,
}

pub(in crate::sanitize) fn expand(function: &mut Function, context: &Context<'_>) -> bool {
    if !function.may_have_checks() {
        return false;
    }
    let is_left = |node| function.op(node).is_check() || function.op(node) == Op::PtrAddWraps;
    if !function.nodes().any(is_left) {
        return false;
    }
    let clusters = clusters(function, context);
    let by_member: FxHashMap<Node, &Cluster> =
        clusters.iter().flat_map(|cluster| cluster.checks.iter().map(move |&check| (check, cluster))).collect();
    let floating: Vec<Node> =
        function.nodes().filter(|&node| function.op(node) == Op::PtrAddWraps && !function.is_pinned(node)).collect();
    floating.into_iter().for_each(|node| expand_wrap(&mut Builder::new(function), node));
    Builder::expand(function, |builder, node| {
        match (builder.function.op(node), by_member.get(&node)) {
            (_, Some(cluster)) if cluster.checks[0] == node => cluster.build(builder),
            // Checks of accesses are left only where AddressSanitizer is off.
            (_, Some(_)) | (Op::CheckRead | Op::CheckWrite, _) => {}
            (Op::IsPoisoned, _) => {
                let never = builder.int(Type::Bool, 0);
                builder.function.replace(node, never);
            }
            (Op::PtrAddWraps, _) => expand_wrap(builder, node),
            _ => return false,
        }
        true
    });
    true
}

/// With its top bit flipped, an address lies among the signed numbers as it did among the unsigned ones.
fn expand_wrap(builder: &mut Builder<'_>, node: Node) {
    let [address, bytes] = [0, 1].map(|index| builder.function.operand(node, index));
    builder.function.position = builder.function.position_of(node);
    let centred = builder.binary_int(Op::Xor, address, i64::MIN);
    let wraps = builder.binary(Op::SAddOverflows, centred, bytes);
    builder.function.replace(node, wraps);
}

fn clusters(function: &Function, context: &Context<'_>) -> Vec<Cluster> {
    let (mut pointers, mut clusters) = (Pointers::new(function, context), Vec::<Cluster>::new());
    // A kernel's addresses are negative.
    let has_signs = !context.settings.has(Switches::NULL_IS_VALID);
    for &block in context.flow(function).dominators.preorder() {
        let (mut previous, mut first_open) = (Node::NONE, clusters.len());
        for &node in &function.blocks[block].nodes {
            pointers.pass(node, block);
            if has_condition(function, node) {
                let mut open = clusters[first_open..].iter_mut().rev().take(MAX_OPEN);
                if let Some(earlier) = open.find(|cluster| cluster.is_repeated_by(function, node)) {
                    earlier.checks.push(node);
                    continue;
                }
                let last = clusters.pop_if(|last| last.checks.last() == Some(&previous)).unwrap_or_default();
                clusters.extend(Planner { function, pointers: &pointers, block, has_signs }.add(last, node));
            }
            if !function.folds
                || may_stop(function, node) && function.op(node) != Op::ReportIf
                || function.stops_if(node)
            {
                first_open = clusters.len();
            }
            previous = node;
        }
    }
    clusters
}

struct Planner<'a> {
    function: &'a Function,
    pointers: &'a Pointers<'a>,
    block: Block,
    has_signs: bool,
}

impl Planner<'_> {
    /// A check joins the cluster that it follows at once, if a test of that serves it too. Else it starts its own.
    fn add(&self, mut last: Cluster, check: Node) -> SmallVec<[Cluster; 2]> {
        let function = self.function;
        let all = if function.folds { faults(function, check) } else { smallvec![function.operand(check, 0)] };
        let (covered, own): (Faults, Faults) = all.into_iter().partition(|&fault| self.covers(&last.tests, fault));
        let tests = own.into_iter().flat_map(|fault| self.tests_for(fault));
        if covered.is_empty() && !last.checks.is_empty() {
            return smallvec![last, Cluster { checks: smallvec![check], tests: tests.collect() }];
        }
        last.checks.push(check);
        last.tests.extend(tests);
        smallvec![last]
    }

    fn tests_for(&self, fault: Node) -> SmallVec<[Test; 2]> {
        let function = self.function;
        if !function.folds {
            return smallvec![Test::Holds(fault)];
        } else if let Some((address, align)) = tested_alignment(function, fault) {
            return smallvec![Test::Misaligned(self.pointers.aligned_base(address, align, self.block), align)];
        }
        let (Op::PtrAddWraps, &[address, bytes], true) = (function.op(fault), function.operands(fault), self.has_signs)
        else {
            return smallvec![Test::Holds(fault)];
        };
        // A wrap downwards gives a negative sum, and one upwards needs a negative address.
        if self.pointers.range(bytes, self.block).high <= 0 || self.pointers.floor(address, self.block).is_some() {
            smallvec![Test::UnsoundSum(address, bytes)]
        } else if self.is_forward(bytes) {
            smallvec![Test::Unsound(self.without_field(address))]
        } else {
            smallvec![Test::Unsound(address), Test::UnsoundSum(address, bytes)]
        }
    }

    fn is_forward(&self, bytes: Node) -> bool {
        let range = self.pointers.range(bytes, self.block);
        range.low >= 0 && range.high < MAX_OFFSET
    }

    fn without_field(&self, address: Node) -> Node {
        let (base, offset) = self.function.base_and_offset(address);
        if (0..i64::from(i32::MAX)).contains(&offset) { base } else { address }
    }

    /// Whether a fault is a null address, which would make one of some tests hold.
    fn covers(&self, tests: &[Test], fault: Node) -> bool {
        let function = self.function;
        let Some(address) = tested_for_null(function, fault) else { return false };
        let is_sum = |sum: Node, parts: [Node; 2]| function.op(sum) == Op::PtrAdd && *function.operands(sum) == parts;
        let base = self.without_field(address);
        tests.iter().any(|&test| match test {
            Test::Unsound(tested) => {
                let is_beyond = || function.operand(base, 0) == tested && self.is_forward(function.operand(base, 1));
                base == tested || function.op(base) == Op::PtrAdd && is_beyond()
            }
            Test::UnsoundSum(start, bytes) => {
                // The rules move a constant to the end of a sum.
                let ((start, field), (base, offset)) =
                    (function.base_and_offset(start), function.base_and_offset(address));
                match function.signed_constant(bytes) {
                    Some(bytes) => base == start && offset == field.wrapping_add(bytes),
                    None => is_sum(base, [start, bytes]) && offset == field,
                }
            }
            _ => false,
        })
    }
}

impl Cluster {
    /// Whether a report can only say again, for another line, what one of these has said.
    fn is_repeated_by(&self, function: &Function, report: Node) -> bool {
        let says_it = |&earlier: &Node| {
            let known = faults(function, earlier);
            message(function, earlier) == message(function, report)
                && faults(function, report).iter().all(|fault| known.contains(fault))
        };
        let is_placed_by_name = function.operands(report).get(2).is_some_and(|&place| function.op(place).is_leaf());
        is_placed_by_name && !function.stops_if(report) && self.checks.iter().take(MAX_OPEN).any(says_it)
    }

    fn build(&self, builder: &mut Builder<'_>) {
        let is_exact = self.tests.iter().all(|test| matches!(test, Test::Holds(_) | Test::Misaligned(..)));
        if let (&[trap], true) = (&self.checks[..], is_exact)
            && builder.function.op(trap) == Op::TrapIf
        {
            for test in &self.tests {
                let holds = test.build(builder);
                builder.operation(Op::TrapIf, Type::Void, &[holds], builder.function.node(trap).payload);
            }
            return;
        }
        let rare = builder.block();
        for test in &self.tests {
            let (holds, next) = (test.build(builder), builder.block());
            builder.branch(holds, rare, next);
            builder.weigh(&[RARELY, 1.0]);
            builder.switch_to(next);
        }
        let (usual, position) = (builder.block(), builder.function.position);
        builder.jump(usual);
        builder.switch_to(rare);
        let condition = |check: &Node| builder.function.operand(*check, 0);
        let runs: Vec<&[Node]> = self.checks.chunk_by(|one, other| condition(one) == condition(other)).collect();
        match runs[..] {
            [all] if is_exact => all.iter().for_each(|&check| fail(builder, check)),
            _ => runs.into_iter().for_each(|alike| check_exactly(builder, alike)),
        }
        builder.function.position = position;
        rejoin(builder, usual);
    }
}

impl Test {
    fn build(self, builder: &mut Builder<'_>) -> Node {
        match self {
            Test::Holds(fault) => fault,
            Test::Misaligned(address, align) => {
                let low_bits = builder.binary_int(Op::And, address, align as i64 - 1);
                builder.binary_int(Op::Ne, low_bits, 0)
            }
            Test::Unsound(address) => builder.binary_int(Op::SLe, address, 0),
            Test::UnsoundSum(address, bytes) => {
                let sum = builder.binary(Op::PtrAdd, address, bytes);
                Test::Unsound(sum).build(builder)
            }
        }
    }
}

/// Makes some checks that have one condition.
fn check_exactly(builder: &mut Builder<'_>, alike: &[Node]) {
    builder.function.position = builder.function.position_of(alike[0]);
    let next = rarely(builder, builder.function.operand(alike[0], 0));
    alike.iter().for_each(|&check| fail(builder, check));
    rejoin(builder, next);
}

/// Does what a check does if its condition holds.
fn fail(builder: &mut Builder<'_>, check: Node) {
    builder.function.position = builder.function.position_of(check);
    if builder.function.op(check) == Op::TrapIf {
        let always = builder.int(Type::Bool, 1);
        builder.operation(Op::TrapIf, Type::Void, &[always], builder.function.node(check).payload);
        return builder.unreachable();
    }
    let (operands, stops) = (builder.function.operands(check).to_vec(), builder.function.stops_if(check));
    let signature = Signature::new(vec![Type::I64; operands.len() - 2], None);
    let ending = if stops { Attributes::NO_RETURN } else { Attributes::NONE };
    builder.call(operands[1], &signature, Attributes::COLD | Attributes::NO_UNWIND | ending, &operands[2..]);
    if stops {
        builder.unreachable();
    }
}
