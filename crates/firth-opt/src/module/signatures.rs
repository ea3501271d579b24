//! Trims the functions whose every call is known: a parameter that is the same constant at each call moves into the
//! body, and a parameter or a result that nothing uses goes.

use firth_ir::analysis::ModuleUses;
use firth_ir::internal::*;
use firth_ir::{
    Attributes, BitSet, Function, Handle, Module, Node, NodeData, Op, Param, Signature, Symbol, SymbolKind, Symbols,
    Table,
};
use smallvec::SmallVec;

use crate::{Level, Options, Pass};

pub(crate) const PASS: Pass =
    Pass::of_module("trim-signatures", "propagates constant arguments, and drops unused parameters and results", run);

#[derive(Clone, Copy)]
enum Fate {
    Kept,
    Unused,
    Constant(NodeData),
}

struct Plan {
    symbol: Symbol,
    fates: Vec<Fate>,
    drops_result: bool,
    signature: Signature,
    calls: Vec<(Symbol, Node)>,
}

fn run(module: &mut Module, _: &Options) {
    let uses = ModuleUses::new(module);
    let used: Table<Symbol, BitSet<Node>> =
        module.bodies.values().iter().map(|body| body.as_deref().map(used_nodes).unwrap_or_default()).collect();
    let plans: Vec<Plan> =
        module.functions().filter_map(|(symbol, body)| plan(module, &uses, &used, symbol, body)).collect();
    // Calls first: a commit renumbers the nodes, and a callee may be a caller too.
    for plan in &plans {
        for &(caller, call) in &plan.calls {
            module.bodies[caller].iter_mut().for_each(|caller| trim_call(caller, call, plan));
        }
    }
    for plan in plans {
        module.bodies[plan.symbol].iter_mut().for_each(|body| trim_body(body, &plan));
        trim_summary(&mut module.symbols, &plan);
    }
}

fn trim_summary(symbols: &mut Symbols, plan: &Plan) {
    let Some(mut summary) = symbols[plan.symbol].summary.take() else { return };
    for (index, fate) in plan.fates.iter().enumerate().rev().filter(|(_, fate)| !matches!(fate, Fate::Kept)) {
        let named = match fate {
            Fate::Constant(value) if value.op == Op::Symbol => Some(Symbol::new(value.payload as usize)),
            _ => None,
        };
        summary.remove_param(index, named.filter(|&symbol| symbols[symbol].kind == SymbolKind::Data));
    }
    symbols[plan.symbol].summary = Some(summary);
}

/// The nodes that are an operand or an argument.
fn used_nodes(function: &Function) -> BitSet<Node> {
    let mut used = BitSet::new(function.node_count());
    let operands = function.nodes().flat_map(|node| function.operands(node)).copied();
    operands.chain(function.edge_args()).for_each(|value| _ = used.insert(value));
    used
}

/// Whether nothing but the module's own calls of a function relies on its signature.
pub(super) fn may_change_signature(module: &Module, uses: &ModuleUses<'_>, symbol: Symbol) -> bool {
    let (data, Some(body)) = (&module.symbols[symbol], module.body(symbol)) else { return false };
    data.is_local()
        && body.settings.level != Level::O0
        && !data.attributes.has(Attributes::OPAQUE)
        && body.signature.variadic_after.is_none()
        && uses.knows_all_calls(symbol)
        && !uses.calls(symbol).any(|(_, caller, call)| caller.is_musttail_call(call))
        && !body.nodes().any(|node| body.is_musttail_call(node) || body.op(node) == Op::Asm)
}

fn plan(
    module: &Module,
    uses: &ModuleUses<'_>,
    used: &Table<Symbol, BitSet<Node>>,
    symbol: Symbol,
    body: &Function,
) -> Option<Plan> {
    if !may_change_signature(module, uses, symbol) {
        return None;
    }
    let mut fates: Vec<Fate> = body
        .signature
        .params
        .iter()
        .map(|param| if matches!(param, Param::Scalar(..)) { Fate::Unused } else { Fate::Kept })
        .collect();
    for param in body.nodes().filter(|&node| body.op(node) == Op::Param && used[symbol].contains(node)) {
        let index = body.node(param).payload as usize;
        let passed = uses.arguments(symbol, index).filter(|&(caller, _, arg)| (caller, arg) != (symbol, param));
        let mut passed = passed.map(|(_, caller, arg)| *caller.node(arg));
        let only = passed
            .next()
            .filter(|first| matches!(first.op, Op::Const | Op::Symbol) && passed.all(|other| other == *first));
        fates[index] = only.filter(|_| matches!(fates[index], Fate::Unused)).map_or(Fate::Kept, Fate::Constant);
    }
    let drops_result =
        !body.signature.results.is_empty() && uses.calls(symbol).all(|(caller, _, call)| !used[caller].contains(call));

    let mut signature = body.signature.clone();
    signature.params = kept(&fates, &body.signature.params).cloned().collect();
    signature.results.retain(|_| !drops_result);
    let calls = uses.calls(symbol).map(|(caller, _, call)| (caller, call)).collect();
    (signature != body.signature).then_some(Plan { symbol, fates, drops_result, signature, calls })
}

fn kept<'a, T>(fates: &'a [Fate], items: &'a [T]) -> impl Iterator<Item = &'a T> {
    items.iter().zip(fates).filter(|(_, fate)| matches!(fate, Fate::Kept)).map(|(item, _)| item)
}

fn trim_call(caller: &mut Function, call: Node, plan: &Plan) {
    let old = caller.operands(call);
    let operands: SmallVec<[Node; 8]> = old[..1].iter().chain(kept(&plan.fates, &old[1..])).copied().collect();
    let payload = caller.call_payload(&plan.signature, caller.call_attributes(call).without_sizes());
    let data = caller.node_data(Op::Call, plan.signature.call_type(), &operands).with_payload(payload);
    caller.overwrite(call, data);
}

fn trim_body(body: &mut Function, plan: &Plan) {
    let new_index = |index: usize| kept(&plan.fates[..index], &plan.fates).count();
    // Debuggers may know of a parameter that has no node any more.
    (0..plan.fates.len()).for_each(|index| _ = body.param(index));
    for node in body.nodes() {
        let data = *body.node(node);
        if data.op == Op::Param {
            let value = match plan.fates[data.payload as usize] {
                Fate::Kept => body.fresh_param(data.ty, new_index(data.payload as usize)),
                Fate::Unused => body.undef(data.ty),
                Fate::Constant(constant) => body.share(constant),
            };
            body.replace(node, value);
        } else if data.op == Op::Return && plan.drops_result {
            let data = body.node_data(Op::Return, data.ty, &[]);
            body.overwrite(node, data);
        }
    }
    body.restrict_params.retain(|&index| matches!(plan.fates[index as usize], Fate::Kept));
    body.restrict_params.iter_mut().for_each(|index| *index = new_index(*index as usize) as u32);
    body.signature = plan.signature.clone();
    body.commit();
}
