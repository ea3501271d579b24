//! Gives hot operations a quick way for their usual operands.
//!
//! ```text
//! r = a % b   =>   if (b == 10) r = a % 10; else r = a % b;
//! ```
//!
//! Today's processors divide in a dozen cycles and predict indirect calls, and a mispredicted test costs more than
//! either. So a test must nearly always pass, unless it opens the way to inlining or spares a call of the C library.

use firth_ir::analysis::ControlFlow;
use firth_ir::internal::*;
use firth_ir::{
    Access, Block, Builder, Edge, Function, Linkage, Module, Node, Op, Symbol, SymbolData, SymbolKind, Type,
};
use rustc_hash::FxHashMap;

use super::histogram::Entry;
use super::sites::{self, LONG_STRIDE, SiteKind};
use super::{Histogram, ValueSite};

/// The share of the executions that a test must pass: usually, for the length of a block operation, and for a callee
/// that may then be inlined. The last is a share of the calls that earlier tests have left.
const NEARLY_ALWAYS: f32 = 0.9;
const USUAL_LENGTH: f32 = 0.7;
const USUAL_CALLEE: f32 = 0.6;
const MAX_CALLEES: usize = 2;
/// The longest block operation that is given its length as a constant.
const MAX_LENGTH: u64 = 64;
/// The greatest mean length at which one is done in line: in general, and if it is aligned for whole words.
const MAX_MEAN: u64 = 16;
const MAX_ALIGNED_MEAN: u64 = 48;
const WORD: u64 = 8;
/// How many steps ahead a strided load is prefetched, and the hint for that.
const PREFETCH_STEPS: i64 = 4;
const INTO_ALL_CACHES: u64 = 3;
/// No test is taken to be certain, so that the general way is not made small for want of a few executions.
const LEAST_FAILURE: f32 = 1e-4;

/// Specializes the functions of one module.
pub struct Specializer<'m> {
    module: &'m mut Module,
    /// Every function of the module, by its identity.
    functions: FxHashMap<u64, Symbol>,
    /// Whether the link will have the bodies of the other modules' functions.
    is_for_whole_program: bool,
}

impl<'m> Specializer<'m> {
    pub fn new(module: &'m mut Module, is_for_whole_program: bool) -> Self {
        let functions = module.symbols.iter().filter(|(_, data)| data.kind == SymbolKind::Function);
        Specializer {
            functions: functions.map(|(symbol, _)| (sites::identity(module, symbol), symbol)).collect(),
            module,
            is_for_whole_program,
        }
    }

    /// Uses the `measured` sites of a function that has its counts, and that began at `first_line` when it was measured.
    pub fn run(&mut self, symbol: Symbol, measured: &[ValueSite], first_line: u32) {
        let is_fit = |function: &mut Box<Function>| {
            function.folds && function.hot_count > 0 && measured.iter().any(|site| site.count() >= function.hot_count)
        };
        let Some(mut function) = self.module.bodies[symbol].take_if(is_fit) else { return };
        let hot = hot_sites(&function, measured, first_line);
        Builder::expand(&mut function, |builder, node| {
            let Some(site) = hot.get(&node) else { return false };
            let mut fork = Fork { builder, node, join: None };
            match (site.kind, &site.histograms[..]) {
                (SiteKind::Division, [divisors]) => _ = fork.usual_operand(divisors, NEARLY_ALWAYS, u64::MAX),
                (SiteKind::Remainder, [divisors, powers, quotients]) => fork.remainder(divisors, powers, quotients),
                (SiteKind::BlockOperation, [lengths, mean, addresses]) => {
                    fork.block_operation(lengths, mean, addresses)
                }
                (SiteKind::IndirectCall, [callees]) => self.call_directly(&mut fork, callees),
                (SiteKind::StridedLoad, [steps]) => fork.prefetch(steps),
                (SiteKind::Branch, [changes]) => fork.note_changes(changes),
                _ => {}
            }
            fork.finish()
        });
        function.commit();
        self.module.bodies[symbol] = Some(function);
    }

    fn call_directly(&mut self, fork: &mut Fork<'_, '_>, callees: &Histogram) {
        let mut left = 1.0;
        for entry in callees.entries().iter().take(MAX_CALLEES) {
            let (share, known) = (callees.share(entry.count), self.functions.get(&entry.value).copied());
            // A callee has a name if it was compiled with counters, and so by Firth.
            let has_body = known.is_some_and(|symbol| self.module.symbols.is_final(symbol))
                || (self.is_for_whole_program && !entry.name.is_empty());
            let pays = if has_body { share >= left * USUAL_CALLEE } else { share >= NEARLY_ALWAYS };
            let is_hot = entry.count >= fork.builder.function.hot_count;
            let Some(symbol) = (pays && is_hot).then(|| known.or_else(|| self.declare(entry))).flatten() else {
                return;
            };
            if self.module.symbols[symbol].linkage == Linkage::InlineOnly {
                return;
            }
            let callee = fork.builder.symbol_address(symbol);
            fork.if_operand_is(0, callee, share / left);
            left = (left - share).max(LEAST_FAILURE);
        }
    }

    /// Declares a callee of another file. It is weak, so the program still links if that function has gone.
    fn declare(&mut self, entry: &Entry) -> Option<Symbol> {
        let is_whole_and_global = entry.value == sites::global_identity(&entry.name) && !entry.name.is_empty();
        let is_local = entry.value > u32::MAX.into() && !entry.name.is_empty();
        let data = match is_whole_and_global {
            true => SymbolData::new(&entry.name, SymbolKind::Function, Linkage::Weak),
            false if is_local && self.is_for_whole_program => super::callees::declaration(entry.value),
            false => return None,
        };
        self.module
            .find(&data.name)
            .is_none()
            .then(|| *self.functions.entry(entry.value).or_insert(self.module.declare(data)))
    }
}

/// The node of each hot site. Sites of one kind pair up in order if there are still as many. But folding may find more
/// or fewer at another level of optimization, and then they go by their place within the function.
fn hot_sites<'s>(function: &Function, measured: &'s [ValueSite], first_line: u32) -> FxHashMap<Node, &'s ValueSite> {
    let found = sites::find(function, &ControlFlow::new(function));
    let mut pairs = FxHashMap::default();
    for kind in SiteKind::ALL {
        let nodes = found.iter().filter(|site| site.0 == kind).map(|site| site.1);
        let sites = measured.iter().filter(|site| site.kind == kind);
        if nodes.clone().count() == sites.clone().count() {
            pairs.extend(nodes.zip(sites));
            continue;
        }
        let by_place: FxHashMap<_, _> =
            sites.map(|site| ((site.line.wrapping_sub(first_line), site.column), site)).collect();
        pairs.extend(nodes.filter_map(|node| {
            let at = function.position_of(node);
            Some((
                node,
                *by_place.get(&(at.line().wrapping_sub(crate::instrument::start(function).line()), at.column()))?,
            ))
        }));
    }
    pairs.retain(|_, site| site.count() >= function.hot_count);
    pairs
}

/// The quick ways of doing what one node does. The node itself comes after their tests, as the last resort.
struct Fork<'b, 'f> {
    builder: &'b mut Builder<'f>,
    node: Node,
    /// Where the ways meet, once there is one.
    join: Option<Block>,
}

impl Fork<'_, '_> {
    /// An operand, in a form that may be tested.
    fn operand(&mut self, index: usize) -> Node {
        let operand = self.builder.function.operand(self.node, index);
        self.builder.unary(Op::Freeze, operand)
    }

    /// Adds a way that is taken if `condition` holds. `build` gives its result.
    fn way(&mut self, condition: Node, chance: f32, build: impl FnOnce(&mut Builder<'_>) -> Node) {
        let (quick, otherwise) = (self.builder.block(), self.builder.block());
        self.builder.branch(condition, quick, otherwise);
        self.builder.weigh(&[chance, (1.0 - chance).max(LEAST_FAILURE)]);
        self.builder.switch_to(quick);
        let result = build(self.builder);
        self.go_to_join(result);
        self.builder.switch_to(otherwise);
    }

    fn go_to_join(&mut self, result: Node) {
        let join = *self.join.get_or_insert_with(|| self.builder.block());
        let has_value = self.builder.ty(self.node) != Type::Void;
        self.builder.jump(Edge::new(join, &[result][..usize::from(has_value)]));
    }

    /// Ends with the node itself, and tells whether it has been replaced.
    fn finish(mut self) -> bool {
        let Some(join) = self.join else { return false };
        let data = *self.builder.function.node(self.node);
        let general = self.builder.add(data);
        self.go_to_join(general);
        self.builder.switch_to(join);
        if data.ty != Type::Void {
            let result = self.builder.function.add_phi(join, data.ty);
            self.builder.function.replace(self.node, result);
        }
        true
    }

    /// Adds the way on which the operand at `index` is `known`.
    fn if_operand_is(&mut self, index: usize, known: Node, chance: f32) {
        let mut operands = self.builder.function.operands(self.node).to_vec();
        let actual = std::mem::replace(&mut operands[index], known);
        let (data, is_known) = (*self.builder.function.node(self.node), self.builder.binary(Op::Eq, actual, known));
        self.way(is_known, chance, |builder| {
            let data = builder.function.with_operands(data, &operands);
            builder.add(data)
        });
    }

    /// Adds a way for the commonest value of the last operand, if that has the `least` share and is at most `limit`.
    fn usual_operand(&mut self, values: &Histogram, least: f32, limit: u64) -> bool {
        let usual = values.entries().into_iter().next();
        let Some(usual) = usual.filter(|usual| values.share(usual.count) >= least && usual.value <= limit) else {
            return false;
        };
        let last = self.builder.function.operands(self.node).len() - 1;
        let ty = self.builder.ty(self.builder.function.operand(self.node, last));
        let known = self.builder.int(ty, usual.value as i64);
        self.if_operand_is(last, known, values.share(usual.count));
        true
    }

    /// A mask, or a subtraction, beats even a constant divisor, and holds for more inputs than the profile saw.
    fn remainder(&mut self, divisors: &Histogram, powers: &Histogram, quotients: &Histogram) {
        let is_power = powers.share(powers.counters[1]);
        let is_small = quotients.share(quotients.counters[0].saturating_add(quotients.counters[1]));
        if is_power.max(is_small) < NEARLY_ALWAYS {
            self.usual_operand(divisors, NEARLY_ALWAYS, u64::MAX);
            return;
        }
        let (op, dividend, divisor) = (self.builder.function.op(self.node), self.operand(0), self.operand(1));
        let builder = &mut *self.builder;
        let divisor = sites::unsigned_divisor(builder, op, dividend, divisor);
        if is_power >= NEARLY_ALWAYS {
            let mask = builder.binary_int(Op::Add, divisor, -1);
            let lowest_bits = builder.binary(Op::Xor, divisor, mask);
            let has_one_bit = builder.binary(Op::ULt, mask, lowest_bits);
            self.way(has_one_bit, is_power, |builder| builder.binary(Op::And, dividend, mask));
        } else {
            // If the dividend is the smaller, the difference wraps round and is the greater.
            let difference = builder.binary(Op::Sub, dividend, divisor);
            let reduced = builder.binary(Op::UMin, dividend, difference);
            let is_reduced = builder.binary(Op::ULt, reduced, divisor);
            self.way(is_reduced, is_small, |_| reduced);
        }
    }

    /// Short lengths are done in line, by classes around the mean: each from a power of two to the next.
    fn block_operation(&mut self, lengths: &Histogram, mean: &Histogram, addresses: &Histogram) {
        let mean = mean.counters[0] / mean.counters[1].max(1);
        let (least, most) = if addresses.alignment() >= WORD { (WORD / 2, MAX_ALIGNED_MEAN) } else { (1, MAX_MEAN) };
        if self.usual_operand(lengths, USUAL_LENGTH, MAX_LENGTH) || mean > most {
            return;
        }
        let (node, length, middle) = (self.node, self.operand(2), 1 << mean.max(least).ilog2());
        for half in [middle, middle / 2, middle * 2].into_iter().filter(|half| (least..=most).contains(half)) {
            let excess = self.builder.binary_int(Op::Add, length, -(half as i64));
            let is_in_class = self.builder.binary_int(Op::ULe, excess, half as i64);
            self.way(is_in_class, 0.6, |builder| do_both_ends(builder, node, half, excess));
        }
    }

    fn note_changes(&mut self, changes: &Histogram) {
        let branch = self.builder.function.node(self.node).with_change_rate(changes.share(changes.counters[0]));
        self.builder.function.overwrite(self.node, branch);
    }

    fn prefetch(&mut self, steps: &Histogram) {
        let usual = steps.entries().into_iter().next().filter(|usual| steps.share(usual.count) >= NEARLY_ALWAYS);
        if let Some(step) = usual.map(|usual| usual.value as i64).filter(|step| step.unsigned_abs() >= LONG_STRIDE) {
            let address = self.builder.function.operand(self.node, 0);
            let ahead = self.builder.binary_int(Op::Add, address, step.wrapping_mul(PREFETCH_STEPS));
            self.builder.operation(Op::Prefetch, Type::Void, &[ahead], INTO_ALL_CACHES);
        }
    }
}

/// Does a block operation of `half + excess` bytes on its first and its last `half`, which may overlap. All loads come
/// first, as a move needs.
fn do_both_ends(builder: &mut Builder<'_>, node: Node, half: u64, excess: Node) -> Node {
    let (data, size) = (*builder.function.node(node), half.min(WORD));
    let (ty, access) = (Type::int(8 * size as u32).expect("a power of two"), Access::aligned(1));
    let mut stores = Vec::new();
    for start in [builder.int(Type::I64, 0), excess] {
        for offset in (0..half as i64).step_by(size as usize) {
            let place = |builder: &mut Builder<'_>, base| {
                let end = builder.binary(Op::PtrAdd, base, start);
                builder.offset(end, offset)
            };
            let value = if data.op == Op::Fill {
                let byte = builder.function.resize(Op::ZeroExtend, ty, data.operand(1));
                builder.binary_int(Op::Mul, byte, 0x0101_0101_0101_0101)
            } else {
                let from = place(builder, data.operand(1));
                builder.load(ty, from, access)
            };
            stores.push((place(builder, data.operand(0)), value));
        }
    }
    stores.into_iter().for_each(|(to, value)| builder.store(to, value, access));
    Node::NONE
}
