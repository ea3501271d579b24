//! What a fuzzer steers by: which edges an input takes, and what it is compared with on the way.

use firth_ir::internal::*;
use firth_ir::{Access, Builder, Data, Function, Module, Node, Op, Switches, Symbol, Type};
use rustc_hash::FxHashMap;

use super::runtime::{Runtime, Word};
use crate::Options;

/// An array with an entry for each edge.
struct Marks {
    symbol: Symbol,
    entry_bytes: i64,
    /// The function that tells the fuzzer of it.
    start: &'static str,
}

pub(super) fn run(module: &mut Module, options: &Options) {
    let wanted = options.sanitizers;
    let traces_edges = wanted.edge_counters || wanted.edge_guards || wanted.edge_calls;
    if !traces_edges && !wanted.comparisons {
        return;
    }
    let mut runtime = Runtime::new(module, options);
    let mut marks = |entry_bytes, start| Marks { symbol: runtime.declare(), entry_bytes, start };
    let counters = wanted.edge_counters.then(|| marks(1, "__sanitizer_cov_8bit_counters_init"));
    let guards = wanted.edge_guards.then(|| marks(4, "__sanitizer_cov_trace_pc_guard_init"));
    let mut edges = 0;
    runtime.instrument(Switches::UNTRACED, |runtime, _, function| {
        if wanted.comparisons {
            trace_comparisons(runtime, function);
        }
        if traces_edges {
            on_each_edge(function, |builder| {
                trace_edge(runtime, builder, [&counters, &guards], edges);
                edges += 1;
            });
        }
    });
    for marks in [counters, guards].into_iter().flatten().filter(|_| edges > 0) {
        runtime.module.define_data(marks.symbol, Data::new((edges * marks.entry_bytes) as u64, Vec::new()));
        let start = runtime.initializer(|runtime, builder| {
            let bounds = [0, edges].map(|edge| marks.address(builder, edge));
            runtime.call(builder, marks.start, &bounds);
        });
        runtime.module.constructors.push(start);
    }
}

impl Marks {
    fn address(&self, builder: &mut Builder<'_>, edge: i64) -> Node {
        let start = builder.symbol_address(self.symbol);
        builder.offset(start, edge * self.entry_bytes)
    }
}

/// Builds code at the function's entry, and on each way that a branch or a switch can go.
fn on_each_edge(function: &mut Function, mut build: impl FnMut(&mut Builder<'_>)) {
    for block in function.blocks.keys() {
        let ways = match function.terminator_op(block) {
            Op::Branch | Op::Switch => function.blocks[block].edges.len(),
            _ => 0,
        };
        for index in 0..ways {
            let (middle, rest) = (function.split_edge(block, index), function.add_block());
            function.move_exit(middle, rest);
            let mut builder = Builder::new(function);
            builder.switch_to(middle);
            build(&mut builder);
            builder.jump(rest);
        }
    }
    super::runtime::prepend(function, build);
}

fn trace_edge(
    runtime: &mut Runtime<'_>,
    builder: &mut Builder<'_>,
    [counters, guards]: [&Option<Marks>; 2],
    edge: i64,
) {
    if let Some(counters) = counters {
        // As a volatile access it stays where it is, even in a function that promises to write nothing.
        let (address, access) = (counters.address(builder, edge), Access::aligned(1).volatile(true));
        let count = builder.load(Type::I8, address, access);
        let count = builder.binary_int(Op::Add, count, 1);
        builder.store(address, count, access);
    }
    if let Some(guards) = guards {
        let guard = guards.address(builder, edge);
        runtime.call(builder, "__sanitizer_cov_trace_pc_guard", &[guard]);
    }
    if runtime.options.sanitizers.edge_calls {
        runtime.call(builder, "__sanitizer_cov_trace_pc", &[]);
    }
}

/// How many comparisons are looked for in what one node decides by or gives away.
const MAX_PARTS: usize = 16;

fn trace_comparisons(runtime: &mut Runtime<'_>, function: &mut Function) {
    let tables = switch_tables(runtime, function);
    Builder::expand(function, |builder, node| {
        let mut pending = match builder.function.op(node) {
            Op::Switch if let Some(&table) = tables.get(&node) => {
                trace_switch(runtime, builder, builder.function.operand(node, 0), table);
                return false;
            }
            Op::Branch | Op::Return | Op::Store => builder.function.operands(node).to_vec(),
            _ => return false,
        };
        for _ in 0..MAX_PARTS {
            let Some(part) = pending.pop() else { break };
            match (builder.function.op(part), builder.function.operands(part)) {
                (Op::Eq | Op::Ne | Op::SLt | Op::SLe | Op::ULt | Op::ULe, &[left, right]) => {
                    trace_comparison(runtime, builder, [left, right]);
                }
                (Op::And | Op::Or | Op::Xor | Op::ZeroExtend | Op::Select, inner) => {
                    pending.extend(inner.iter().filter(|&&operand| builder.ty(operand) == Type::Bool));
                }
                _ => {}
            }
        }
        false
    });
}

fn trace_comparison(runtime: &mut Runtime<'_>, builder: &mut Builder<'_>, mut operands: [Node; 2]) {
    let ty = builder.ty(operands[0]);
    if matches!(ty, Type::I8 | Type::I16 | Type::I32 | Type::I64) {
        operands.sort_by_key(|&operand| builder.function.op(operand) != Op::Const);
        let kind = if builder.function.op(operands[0]) == Op::Const { "const_cmp" } else { "cmp" };
        runtime.call(builder, &format!("__sanitizer_cov_trace_{kind}{}", ty.bytes()), &operands);
    }
}

/// For each switch, a table of its cases: their number, the width of the value, and the values in rising order.
fn switch_tables(runtime: &mut Runtime<'_>, function: &Function) -> FxHashMap<Node, Symbol> {
    let switches = function.blocks.values().iter().filter(|block| !block.cases.is_empty());
    let table = |block: &firth_ir::BlockData| {
        let head = [block.cases.len() as u64, function.ty(function.operand(block.terminator, 0)).bits().into()];
        let words: Vec<Word> =
            head.into_iter().chain(block.cases.iter().map(|case| case.low)).map(Word::Number).collect();
        (block.terminator, runtime.table(&words))
    };
    switches.map(table).collect()
}

fn trace_switch(runtime: &mut Runtime<'_>, builder: &mut Builder<'_>, value: Node, table: Symbol) {
    let wide = if builder.ty(value) == Type::I64 { value } else { builder.convert(Op::ZeroExtend, Type::I64, value) };
    let table = builder.symbol_address(table);
    runtime.call(builder, "__sanitizer_cov_trace_switch", &[wide, table]);
}
