//! Computes the sine and the cosine of one angle with one call, which reduces the angle once.
//!
//! ```text
//! s = sin(x); ...; c = cos(x)   =>   sincos(x, &s, &c); ...
//! ```
//!
//! A module allows that by declaring the library's `sincos` or `sincosf`. The later call thus happens sooner, and so do
//! its `errno` and its exceptions. Both calls set `errno` alike, and nothing between the two may clear it or touch the
//! float environment.

use firth_ir::{Access, Builder, Effect, Function, Module, Node, Op, Signature, Symbol, Symbols, Type};
use rustc_hash::FxHashMap;

use crate::scalar::library_calls::name_of;
use crate::{Level, Options, Pass};

pub(crate) const PASS: Pass = Pass::of_module("pair-sines", "computes a sine and a cosine with one call", run);

/// The type, the names of the sine and the cosine, and the name of the function for both.
const FAMILIES: [(Type, [&str; 2], &str); 2] =
    [(Type::F64, ["sin", "cos"], "sincos"), (Type::F32, ["sinf", "cosf"], "sincosf")];

/// For each call that is replaced, the first of its group, and whether it gives the first result or the second.
type Groups = FxHashMap<Node, (Node, usize)>;

fn run(module: &mut Module, _: &Options) {
    for (ty, names, both) in FAMILIES {
        let symbols = &module.symbols;
        let Some(both) = module.find(both).filter(|&it| symbols[it].standard && !symbols[it].defined) else { continue };
        let bodies = module.bodies.values_mut().iter_mut().flatten();
        for function in bodies.filter(|body| matches!(body.settings.level, Level::O2 | Level::O3)) {
            let groups = find_groups(function, symbols, ty, names);
            if !groups.is_empty() {
                combine(function, &groups, both);
            }
        }
    }
}

fn find_groups(function: &Function, symbols: &Symbols, ty: Type, names: [&str; 2]) -> Groups {
    let which = |call: Node| {
        let index = names.iter().position(|&name| Some(name) == name_of(function, symbols, call))?;
        (*function.call_signature(call) == Signature::new([ty], [ty])).then_some((call, index))
    };
    let (mut groups, angle) = (Groups::default(), |&(call, _): &(Node, usize)| function.operand(call, 1));
    for data in function.blocks.values() {
        for stretch in data.nodes.split(|&node| may_clear_errors(function, symbols, node)) {
            let mut calls: Vec<(Node, usize)> = stretch.iter().copied().filter_map(which).collect();
            calls.sort_by_key(angle);
            for group in calls.chunk_by(|a, b| angle(a) == angle(b)) {
                let has_both = group.iter().any(|call| call.1 != group[0].1);
                groups.extend(group.iter().filter(|_| has_both).map(|&(call, index)| (call, (group[0].0, index))));
            }
        }
    }
    groups
}

/// Whether a node may write `errno` or the float environment. Other sines and cosines can only report the same error.
fn may_clear_errors(function: &Function, symbols: &Symbols, node: Node) -> bool {
    match function.op(node) {
        Op::Call => {
            let name = name_of(function, symbols, node);
            !FAMILIES.iter().flat_map(|family| family.1).any(|known| Some(known) == name)
        }
        Op::Store => !function.ty(function.operand(node, 1)).is_float(),
        op => op.effect() == Effect::Writes,
    }
}

fn combine(function: &mut Function, groups: &Groups, both: Symbol) {
    let mut results: FxHashMap<Node, [Node; 2]> = FxHashMap::default();
    Builder::expand_calls(function, Function::ENTRY, |builder, call| {
        let &(first, index) = groups.get(&call)?;
        let pair = results.entry(first).or_insert_with(|| {
            let (ty, angle) = (builder.ty(call), builder.function.operand(call, 1));
            let slot = builder.slot(2 * u64::from(ty.bytes()), ty.align());
            let start = builder.slot_address(slot);
            let places = [start, builder.offset(start, ty.bytes().into())];
            builder.slot_begin(slot);
            builder.call_symbol(
                both,
                &Signature::new([ty, Type::POINTER, Type::POINTER], []),
                &[angle, places[0], places[1]],
            );
            let values = places.map(|place| builder.load(ty, place, Access::aligned(ty.align())));
            builder.slot_end(slot);
            values
        });
        Some(vec![pair[index]])
    });
    function.commit();
}
