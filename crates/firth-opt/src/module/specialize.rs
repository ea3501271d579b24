//! Gives a function a copy for each constant that its callers pass, where the function calls, switches on or divides by
//! that parameter.
//!
//! ```text
//! sort(a, by_name); sort(b, by_age)   =>   sort.constant.0(a, by_name); sort.constant.1(b, by_age)
//! ```
//!
//! Every call of a copy is known and passes the same value, so `trim-signatures` then moves that into the body.

use firth_ir::analysis::ModuleUses;
use firth_ir::internal::*;
use firth_ir::{Attributes, Function, Linkage, Module, Node, NodeData, Op, Symbol, SymbolData, SymbolKind, Table};

use crate::{Level, Options, Pass, size};

pub(crate) const PASS: Pass = Pass::of_module("specialize", "copies functions for their constant arguments", run);

/// The sizes of the functions that are copied. A smaller one is inlined.
const SIZES: std::ops::RangeInclusive<u32> = 30..=400;
/// A function that gets more different constants than this has no copies.
const MAX_COPIES: usize = 4;

/// One copy to be made.
struct Plan {
    original: Symbol,
    param: Node,
    value: NodeData,
    /// The calls that pass the value, each after its function.
    calls: Vec<(Symbol, Node)>,
}

fn run(module: &mut Module, options: &Options) {
    if options.settings.level != Level::O3 {
        return;
    }
    let uses = ModuleUses::new(module);
    let plans: Vec<Plan> = module.functions().flat_map(|(symbol, body)| plan(module, &uses, symbol, body)).collect();
    // A commit renumbers the nodes, so the copies are taken first and the callers are committed last.
    let mut counts = Table::filled(module.symbols.len(), 0);
    module.debug.copies.iter().for_each(|&(_, original)| counts[original] += 1);
    let copies: Vec<Symbol> = plans.iter().map(|plan| add_copy(module, plan, &mut counts[plan.original])).collect();
    let mut callers = Vec::new();
    for (plan, copy) in plans.iter().zip(copies) {
        for &(caller, call) in &plan.calls {
            module.bodies[caller].iter_mut().for_each(|body| redirect(body, call, copy));
            callers.push(caller);
        }
    }
    callers.sort_unstable();
    callers.dedup();
    callers.into_iter().for_each(|caller| module.bodies[caller].iter_mut().for_each(|body| body.commit()));
}

fn plan(module: &Module, uses: &ModuleUses<'_>, symbol: Symbol, body: &Function) -> Vec<Plan> {
    let Some(param) = deciding_param(body).filter(|_| may_copy(module, symbol, body)) else { return Vec::new() };
    let (mut plans, mut is_uniform): (Vec<Plan>, _) = (Vec::new(), uses.knows_all_calls(symbol));
    for (caller, function, call) in uses.calls(symbol).filter(|&(caller, ..)| caller != symbol) {
        let fits = *function.call_signature(call) == body.signature && function.settings.level == Level::O3;
        let value = fits.then(|| *function.node(function.operand(call, body.node(param).payload as usize + 1)));
        match value.filter(|value| matches!(value.op, Op::Const | Op::Symbol)) {
            None => is_uniform = false,
            Some(value) => match plans.iter().position(|plan| plan.value == value) {
                Some(index) => plans[index].calls.push((caller, call)),
                None if plans.len() == MAX_COPIES => return Vec::new(),
                None => plans.push(Plan { original: symbol, param, value, calls: vec![(caller, call)] }),
            },
        }
    }
    // The function itself can take a value that it always gets.
    if is_uniform && plans.len() == 1 { Vec::new() } else { plans }
}

/// A parameter whose value would make a call direct, decide a switch or spare a division.
fn deciding_param(body: &Function) -> Option<Node> {
    body.nodes().find_map(|node| {
        let index = match body.op(node) {
            Op::Call | Op::Switch => 0,
            Op::SDiv | Op::UDiv | Op::SRem | Op::URem => 1,
            _ => return None,
        };
        Some(body.operand(node, index)).filter(|&value| body.op(value) == Op::Param)
    })
}

/// Labels, and whatever inline assembly defines, may exist only once.
fn may_copy(module: &Module, symbol: Symbol, body: &Function) -> bool {
    let unwanted = Attributes::NO_INLINE | Attributes::OPAQUE | Attributes::ALWAYS_INLINE | Attributes::COLD;
    let data = &module.symbols[symbol];
    (module.symbols.is_final(symbol) && data.linkage != Linkage::InlineOnly && !data.attributes.has(unwanted))
        && (body.settings.level == Level::O3 && body.signature.variadic_after.is_none() && body.labels.is_empty())
        && body.nodes().all(|node| body.op(node) != Op::Asm)
        && SIZES.contains(&size::of_function(body))
}

/// Copies are numbered function by function, so that an edit elsewhere in a whole program renames none.
fn add_copy(module: &mut Module, plan: &Plan, count: &mut u32) -> Symbol {
    let original = &module.symbols[plan.original];
    let name = format!("{}.constant.{}", original.name, std::mem::replace(count, *count + 1));
    let mut data = SymbolData::new(name, SymbolKind::Function, Linkage::Internal);
    (data.attributes, data.align, data.position) = (original.attributes, original.align, original.position);
    (data.section, data.unit) = (original.section.clone(), original.unit);
    let copy = module.declare(data);
    module.debug.copies.push((copy, plan.original));
    let mut body = module.body(plan.original).expect("only definitions are copied").clone();
    // A recursion that hands the parameter on stays within the copy.
    let place = body.node(plan.param).payload as usize + 1;
    for call in body.nodes() {
        if body.callee(call) == Some(plan.original) && body.operands(call).get(place) == Some(&plan.param) {
            redirect(&mut body, call, copy);
        }
    }
    body.commit();
    module.define_function(copy, body);
    copy
}

fn redirect(function: &mut Function, call: Node, callee: Symbol) {
    let address = function.symbol_address(callee);
    function.set_operand(call, 0, address);
}
