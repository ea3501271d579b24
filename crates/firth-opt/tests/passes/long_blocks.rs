//! Blocks with far more accesses than the memory graph tells apart.

use firth_ir::Op;
use firth_ir::text::parse;

use crate::{behaviour, only, optimized};

/// A function that loads `count` words through one pointer before it stores them through another, which overlaps it.
fn reversal(count: usize) -> String {
    let load = |i| format!("%from{i} = ptradd i64 %p, {}\n%word{i} = load i64 %from{i}\n", 8 * i);
    let store = |i| format!("%to{i} = ptradd i64 %q, {}\nstore %to{i}, %word{i}\n", 8 * (count - 1 - i));
    let body: String = (0..count).map(load).chain((0..count).map(store)).collect();
    let (size, text) = (8 * count, "abcdefghijklmnopqrstuvw".repeat(count / 3));
    format!(
        "data @words size {size} \"{text}\"
        fn @reverse(%p: i64, %q: i64) {{\nentry:\n{body}return\n}}
        fn @entry() -> i64 {{
        entry:
            call @reverse(@words: i64, @words: i64)
            %first = load i64 @words
            return %first
        }}"
    )
}

#[test]
fn the_memory_graph_grows_linearly() {
    let inputs = |count| {
        let module = optimized(&parse(&reversal(count)).unwrap(), only(&["parallelize-memory"]));
        let body = module.body(module.find("reverse").unwrap()).unwrap();
        body.nodes().filter(|&node| body.op(node) == Op::Sync).map(|sync| body.operands(sync).len()).sum::<usize>()
    };
    assert!(inputs(400) < 5 * inputs(100));
}

#[test]
fn loads_stay_above_the_stores_that_follow_them_through_several_syncs() {
    let module = parse(&reversal(100)).unwrap();
    let expected = behaviour(&module, "entry", &[], None);
    assert!(expected.outcome.is_ok());
    assert!(behaviour(&optimized(&module, only(&["order-accesses"])), "entry", &[], None).refines(&expected));
}
