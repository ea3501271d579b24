//! The analyses, against their definitions on random functions and against known answers on small ones.

use firth_ir::analysis::{
    Alias, AliasAnalysis, Cfg, ControlDependence, ControlFlow, Frequencies, Location, ModuleUses, PostDominators,
    SymbolUse, UsePosition, Visit,
};
use firth_ir::internal::*;
use firth_ir::random::Random;
use firth_ir::text::parse;
use firth_ir::{Block, Edge, Function, Handle, Module, Node, Op, Signature, Type};

/// A CFG of any shape: irreducible, with endless loops and unreachable blocks.
fn random_cfg(seed: u64) -> Function {
    let mut random = Random::new(seed);
    let mut function = Function::new(Signature::new([Type::I32], []));
    let count = 2 + random.below(14);
    (1..count).for_each(|_| _ = function.add_block());
    let value = function.param(0);
    for block in function.blocks.keys() {
        let edges: Vec<Edge> = (0..random.below(4)).map(|_| Block::new(1 + random.below(count - 1)).into()).collect();
        function.terminate(block, if edges.is_empty() { Op::Unreachable } else { Op::Switch }, &[value], edges);
    }
    function
}

/// The blocks that can be reached from `start` without passing through `avoided`.
fn reachable(function: &Function, start: Block, avoided: Block) -> Vec<Block> {
    let (mut found, mut pending) = (Vec::new(), vec![start]);
    while let Some(block) = pending.pop() {
        if block != avoided && !found.contains(&block) {
            found.push(block);
            pending.extend(function.blocks[block].successors());
        }
    }
    found
}

#[test]
fn dominators_and_loops_match_their_definitions() {
    for function in (0..500).map(random_cfg) {
        let ControlFlow { cfg, dominators, loops, .. } = ControlFlow::new(&function);
        for (&a, &b) in cfg.order().iter().flat_map(|a| cfg.order().iter().map(move |b| (a, b))) {
            assert_eq!(dominators.dominates(a, b), !reachable(&function, Function::ENTRY, a).contains(&b));
            let latches: Vec<Block> = cfg
                .predecessors(a)
                .iter()
                .map(|edge| edge.from)
                .filter(|&from| dominators.dominates(a, from))
                .collect();
            let comes_round = latches.iter().any(|latch| a == b || reachable(&function, b, a).contains(latch));
            assert_eq!(loops.headed_by(a).is_some_and(|this| loops.contains(this, b)), comes_round);
        }
    }
}

#[test]
fn post_dominators_match_their_definition() {
    for function in (0..500).map(random_cfg) {
        let (cfg, edges) = (Cfg::new(&function), function.def_use());
        let post = PostDominators::new(&function, &cfg);
        let ends =
            |&block: &Block| edges.successors_with_keep_alive(block).last().is_none_or(|&last| last == edges.end());
        for (&a, &b) in cfg.order().iter().flat_map(|a| cfg.order().iter().map(move |b| (a, b))) {
            assert_eq!(post.post_dominates(a, b), !reachable(&function, b, a).iter().any(ends));
        }
    }
}

fn committed(source: &str) -> Module {
    let mut module = parse(source).unwrap();
    module.bodies.values_mut().iter_mut().flatten().for_each(|body| body.commit());
    module
}

fn nodes_of(function: &Function, op: Op) -> Vec<Node> {
    function.nodes().filter(|&node| function.op(node) == op).collect()
}

const COUNTER: &str = "
data @g align 4 size 4
fn @f(%n: i32) {
entry:
    jump body(0)
body(%i: i32):
    %hit = eq i32 %i, %n
    branch %hit, arm, latch
arm:
    store @g, %i
    jump latch
latch:
    %next = add i32 %i, 1
    %more = ult i32 %next, 10
    branch %more, body(%next) chance 0.9, done chance 0.1
done:
    return
}";

#[test]
fn a_loop_has_the_frequencies_and_deciders_that_its_edges_imply() {
    let module = committed(COUNTER);
    let function = module.functions().next().unwrap().1;
    let (flow, [body, arm, done]) = (ControlFlow::new(function), [1, 2, 4].map(Block::new));
    let frequencies = Frequencies::new(function, &flow);
    assert!((frequencies.of(body) - 10.0).abs() < 0.01 && (frequencies.of(done) - 1.0).abs() < 0.01);
    let dependence = ControlDependence::new(function, &flow.cfg, &PostDominators::new(function, &flow.cfg));
    assert_eq!(dependence.deciders(arm).iter().map(|edge| (edge.from, edge.index)).collect::<Vec<_>>(), [(body, 0)]);
    assert_eq!(dependence.deciders(done), []);
}

#[test]
fn def_use_edges_follow_the_graph_as_it_changes() {
    let mut module = committed(COUNTER);
    let function = module.bodies.values_mut().iter_mut().flatten().next().unwrap();
    let (phi, store, add) = [Op::Phi, Op::Store, Op::Add].map(|op| nodes_of(function, op)[0]).into();
    let stored = |function: &Function| {
        function.def_use().uses(phi).iter().any(|edge| (edge.user, edge.position()) == (store, UsePosition::Operand(1)))
    };
    assert!(stored(function) && function.def_use().uses(phi).len() == 3);
    assert!(std::ptr::eq(function.def_use(), function.def_use()));
    let mut visits = Vec::new();
    function.def_use().walk(add, |visit| visits.push(visit));
    assert_eq!((visits[0], visits[visits.len() - 1]), (Visit::Enter(add), Visit::Leave(add)));
    assert!(visits.contains(&Visit::Enter(store)));

    let zero = function.int(Type::I32, 0);
    function.set_operand(store, 1, zero);
    assert!(!stored(function));
}

#[test]
fn aliases_follow_from_objects_offsets_and_types() {
    let module = committed(
        "data @g size 8
        fn @f(%p: i64, %q: i64) {
            $s size 8 align 8
        entry:
            %p4 = ptradd i64 %p, 4
            store %p, 0: i32 [align 4 tag 1:0]
            store %p, 1: i32
            store %p4, 0: i32
            store %q, 0: i32 [align 4 tag 1:0]
            store %q, 0: i32 [align 4 tag 2:0]
            store $s, 0: i32
            store @g, 0: i32
            return
        }",
    );
    let function = module.functions().next().unwrap().1;
    let aliases = AliasAnalysis::new(function, &module.symbols, &Cfg::new(function));
    let places: Vec<_> = function.nodes().filter_map(|node| Location::written_by(function, node)).collect();
    let answers: Vec<_> = places[1..].iter().map(|other| aliases.alias(function, &places[0], other)).collect();
    assert_eq!(answers, [Alias::Must, Alias::No, Alias::May, Alias::No, Alias::No, Alias::May]);
}

#[test]
fn a_call_leads_to_its_callee_and_back() {
    let module = committed(
        "fn @twice(%x: i32) -> i32 internal {
        entry:
            %y = add i32 %x, %x
            return %y
        }
        fn @f() -> i32 {
        entry:
            %y = call @twice(21: i32) -> i32
            return %y
        }",
    );
    let (uses, [twice, f]) = (ModuleUses::new(&module), ["twice", "f"].map(|name| module.find(name).unwrap()));
    let [callee, caller] = [twice, f].map(|symbol| module.bodies[symbol].as_deref().unwrap());
    let call = nodes_of(caller, Op::Call)[0];
    assert_eq!((uses.uses(twice), uses.uses(f)), (&[SymbolUse::Call(f, call)][..], &[SymbolUse::Outside][..]));
    assert_eq!(uses.parameter(caller, call, 0), Some(nodes_of(callee, Op::Param)[0]));
    assert_eq!(uses.returns(twice).collect::<Vec<_>>(), nodes_of(callee, Op::Return));
    assert!(uses.knows_all_calls(twice) && !uses.knows_all_calls(f));
}

#[test]
fn a_profile_gives_exact_counts_round_a_long_cycle_with_two_entries() {
    let module = committed(
        "fn @f(%a: bool, %b: bool, %c: bool) {
    entry_count 4
    hot_count 1000
entry:
    branch %a, left chance 0.25, right chance 0.75
left:
    branch %b, right chance 1.0, never chance 1e-20
right:
    branch %c, left chance 1.0, done chance 1e-8
never:
    trap
    unreachable
done:
    return
}",
    );
    let function = module.functions().next().unwrap().1;
    let frequencies = Frequencies::new(function, &ControlFlow::new(function));
    for block in function.blocks.keys() {
        let (count, op) = (frequencies.count(block).unwrap(), function.terminator_op(block));
        let is_on_cycle = op == Op::Branch && block != Function::ENTRY;
        assert_eq!((frequencies.is_cold(block), frequencies.is_hot(block)), (op == Op::Unreachable, is_on_cycle));
        let expected = if is_on_cycle { 4e8 } else { 4.0 };
        assert!(op == Op::Unreachable || (count / expected - 1.0).abs() < 1e-3, "{block}: {count}");
    }
}
