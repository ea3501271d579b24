//! ThreadSanitizer: its library sees every access that another thread could make too, and does the atomic ones itself.

use firth_ir::analysis::{PointerUse, Roots};
use firth_ir::{BitSet, Builder, Function, Module, Node, Op, Ordering, Payload, Switches, Type};

use super::runtime::{Runtime, prepend};
use crate::Options;

pub(super) fn run(module: &mut Module, options: &Options) {
    if !options.sanitizers.races {
        return;
    }
    let mut runtime = Runtime::new(module, options);
    // An exempt function still synchronizes the others.
    runtime.instrument(Switches::NONE, |runtime, _, function| instrument(runtime, function));
    let start = runtime.initializer(|runtime, builder| runtime.call(builder, "__tsan_init", &[]));
    module.constructors.push(start);
}

fn instrument(runtime: &mut Runtime<'_>, function: &mut Function) {
    let (roots, mut escaped) = (Roots::new(function), BitSet::new(function.node_count()));
    roots.for_each_use(function, |root, _, usage| {
        if matches!(usage, PointerUse::Argument(_) | PointerUse::Escape) {
            escaped.insert(root);
        }
    });
    let is_checked = !function.settings.has(Switches::UNCHECKED_RACES);
    let has_frame = is_checked && !function.nodes().any(|node| function.is_musttail_call(node));
    Builder::expand(function, |builder, node| {
        let (function, op) = (&*builder.function, builder.function.op(node));
        if op == Op::Return && has_frame {
            runtime.call(builder, "__tsan_func_exit", &[]);
        } else if op.info().payload != Payload::Access || op == Op::Count {
        } else if function.access(node).ordering != Ordering::NotAtomic {
            synchronize(runtime, builder, node);
            return true;
        } else if is_checked {
            let is_shared = |&(index, _): &(usize, &str)| match roots.of(function, function.operand(node, index)) {
                root if function.op(root) == Op::SlotAddress => escaped.contains(root),
                root => function.symbol(root).is_none_or(|symbol| !runtime.module.symbols[symbol].read_only),
            };
            let places: Vec<_> = places(op).iter().copied().filter(is_shared).collect();
            places.into_iter().for_each(|(index, verb)| report(runtime, builder, node, index, verb));
        }
        false
    });
    if has_frame {
        prepend(function, |builder| {
            let caller = builder.return_address();
            runtime.call(builder, "__tsan_func_entry", &[caller]);
        });
    }
}

/// The operands of an operation that are addresses, and what it does there.
fn places(op: Op) -> &'static [(usize, &'static str)] {
    match op {
        Op::Load => &[(0, "read")],
        Op::Store | Op::Fill => &[(0, "write")],
        Op::Copy | Op::Move => &[(1, "read"), (0, "write")],
        _ => &[],
    }
}

fn report(runtime: &mut Runtime<'_>, builder: &mut Builder<'_>, node: Node, index: usize, verb: &str) {
    let (function, address) = (&*builder.function, builder.function.operand(node, index));
    let ty = match function.op(node) {
        Op::Load => function.ty(node),
        Op::Store => function.ty(function.operand(node, 1)),
        _ => {
            return runtime.call(
                builder,
                &format!("__tsan_{verb}_range"),
                &[address, builder.function.operand(node, 2)],
            );
        }
    };
    if ty.bytes().is_power_of_two() && ty.bytes() <= function.access(node).align.min(16) {
        runtime.call(builder, &format!("__tsan_{verb}{}", ty.bytes()), &[address]);
    } else {
        let size = builder.int(Type::I64, ty.bytes().into());
        runtime.call(builder, &format!("__tsan_{verb}_range"), &[address, size]);
    }
}

/// Replaces an atomic operation with the library's.
fn synchronize(runtime: &mut Runtime<'_>, builder: &mut Builder<'_>, node: Node) {
    let (op, ty) = (builder.function.op(node), builder.function.ty(node));
    // These are the numbers of `memory_order`: for the operation, and for a comparison that fails.
    let (order, on_failure) = match builder.function.access(node).ordering {
        Ordering::Acquire => (2, 2),
        Ordering::Release => (3, 0),
        Ordering::AcquireRelease => (4, 2),
        Ordering::Sequential => (5, 5),
        _ => (0, 0),
    };
    let order = builder.int(Type::I32, order);
    let operands = builder.function.operands(node).to_vec();
    let Some((&address, values)) = operands.split_first() else {
        return runtime.call(builder, "__tsan_atomic_thread_fence", &[order]);
    };
    let bits = values.first().map_or(ty, |&value| builder.ty(value)).bits();
    let word = Type::int(bits).unwrap_or(Type::I128);
    let cast = |builder: &mut Builder<'_>, value, ty| {
        if builder.ty(value) == ty { value } else { builder.convert(Op::Bitcast, ty, value) }
    };
    let mut arguments = vec![address];
    arguments.extend(values.iter().map(|&value| cast(builder, value, word)));
    arguments.push(order);
    arguments.extend((op == Op::CompareSwap).then(|| builder.int(Type::I32, on_failure)));
    let verb = match op {
        Op::Store => return runtime.call(builder, &format!("__tsan_atomic{bits}_store"), &arguments),
        Op::Load => "load",
        Op::AtomicSwap => "exchange",
        Op::AtomicAdd => "fetch_add",
        _ => "compare_exchange_val",
    };
    let old = runtime.ask(builder, &format!("__tsan_atomic{bits}_{verb}"), &arguments, word);
    let old = cast(builder, old, ty);
    builder.function.replace(node, old);
}
