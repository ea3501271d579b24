//! Has the runtime record the values at each site.

use firth_ir::{
    Access, Attributes, BitSet, Builder, Data, Function, Linkage, Module, Node, Op, Ordering, Relocation, Signature,
    Symbol, Type,
};
use rustc_hash::FxHashMap;

use super::histogram::NAME_BYTES;
use super::{HistogramKind, SiteKind, sites};
use crate::instrument::{CounterArray, CounterUpdate, runtime_function};

/// The histograms of a module.
pub struct Recorder {
    pub array: CounterArray,
    /// The runtime's function for each kind.
    pub functions: [Symbol; HistogramKind::ALL.len()],
}

impl Recorder {
    pub fn declare(module: &mut Module) -> Recorder {
        let functions =
            HistogramKind::ALL.map(|kind| runtime_function(module, &format!("__firth_profile_{}", kind.name())));
        Recorder { array: CounterArray::declare(module, "__firth_profile_values"), functions }
    }

    /// Gives `sites` the next counters, kind by kind as in the counts file, and the calls that fill them.
    pub fn record(&mut self, function: &mut Function, sites: &[(SiteKind, Node)], update: CounterUpdate) {
        let mut histograms: FxHashMap<Node, Vec<(HistogramKind, u32)>> = FxHashMap::default();
        for kind in HistogramKind::ALL {
            for &(_, node) in sites.iter().filter(|(site, _)| site.histograms().contains(&kind)) {
                histograms.entry(node).or_default().push((kind, self.array.length));
                self.array.length += kind.width() as u32;
            }
        }
        if histograms.is_empty() {
            return;
        }
        Builder::expand(function, |builder, node| {
            for &(kind, first) in histograms.get(&node).into_iter().flatten() {
                if builder.function.op(node) == Op::Branch {
                    self.count_change(builder, node, first, update);
                    continue;
                }
                let mut args = vec![self.array.address(builder, first)];
                for value in watched(builder, node, kind) {
                    let is_word = builder.ty(value) == Type::I64;
                    args.push(if is_word { value } else { builder.convert(Op::ZeroExtend, Type::I64, value) });
                }
                let (callee, signature) = (
                    builder.symbol_address(self.functions[kind as usize]),
                    Signature::new(vec![Type::I64; args.len()], []),
                );
                builder.call(callee, &signature, Attributes::ALWAYS_RETURNS, &args);
            }
            false
        });
    }

    /// A branch is too quick for a call. Its last way needs no memory of its own: it is whether the number of changes is
    /// odd. Threads may lose each other's updates, which leaves the rate about right.
    fn count_change(&self, builder: &mut Builder<'_>, branch: Node, first: u32, update: CounterUpdate) {
        let ordering = if update == CounterUpdate::Atomic { Ordering::Relaxed } else { Ordering::NotAtomic };
        let access = Access::aligned(8).atomic(ordering);
        let way = builder.convert(Op::ZeroExtend, Type::I64, builder.function.operand(branch, 0));
        let [changes_at, runs_at] = [first, first + 1].map(|index| self.array.address(builder, index));
        let [changes, runs] = [changes_at, runs_at].map(|address| builder.load(Type::I64, address, access));
        let difference = builder.binary(Op::Xor, changes, way);
        let has_changed = builder.binary_int(Op::And, difference, 1);
        let (changes, runs) = (builder.binary(Op::Add, changes, has_changed), builder.binary_int(Op::Add, runs, 1));
        builder.store(changes_at, changes, access);
        builder.store(runs_at, runs, access);
    }
}

/// What a histogram of `node` is given.
fn watched(builder: &mut Builder<'_>, node: Node, kind: HistogramKind) -> Vec<Node> {
    let (op, operands) = (builder.function.op(node), builder.function.operands(node).to_vec());
    let mut divisor = || sites::unsigned_divisor(builder, op, operands[0], operands[1]);
    match kind {
        HistogramKind::Interval => vec![operands[0], divisor()],
        HistogramKind::PowerOfTwo => vec![divisor()],
        HistogramKind::SingleValue | HistogramKind::Average => vec![operands[operands.len() - 1]],
        HistogramKind::ConstantDelta | HistogramKind::IndirectCall => vec![operands[0]],
        HistogramKind::BitwiseOr if op == Op::Fill => vec![operands[0]],
        HistogramKind::BitwiseOr => vec![builder.binary(Op::Or, operands[0], operands[1])],
    }
}

/// The runtime's array of `struct callee`, which names each function of the module that a pointer may lead to.
pub fn callees(module: &Module) -> Data {
    let mut is_taken = BitSet::new(module.symbols.len());
    for symbol in module.symbols.keys() {
        module.for_each_use(symbol, |target, call| _ = call.is_none() && is_taken.insert(target));
    }
    let mut table = Data::default();
    for (symbol, _) in module.functions() {
        let data = &module.symbols[symbol];
        if data.linkage != Linkage::InlineOnly && (!data.is_local() || is_taken.contains(symbol)) {
            table.relocations.push(Relocation::pointer(table.bytes.len() as u64, symbol, 0));
            table.bytes.extend([0, sites::identity(module, symbol)].into_iter().flat_map(u64::to_le_bytes));
            table.bytes.extend(data.name.bytes().chain(std::iter::repeat(0)).take(NAME_BYTES));
        }
    }
    table.size = table.bytes.len() as u64;
    table
}
