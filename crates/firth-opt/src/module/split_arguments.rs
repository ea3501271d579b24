//! Gives a function whose every call is known a convention of its own: a struct that C would copy to the stack comes in
//! registers, one for each field that the function reads.
//!
//! ```text
//! f(struct { double x, y, z, w; } p) { ... p.x ... p.z ... }   f(q)   =>   f(double x, double z) { ... }   f(q.x, q.z)
//! ```
//!
//! The copy is the callee's own, so if it only loads from it, each load sees what the caller could have loaded just
//! before the call. The caller's struct is mostly a variable that then needs no memory.

use firth_ir::analysis::ModuleUses;
use firth_ir::internal::*;
use firth_ir::{Access, Builder, Function, Module, Node, Op, Param, Signature, Symbol, Type};
use rustc_hash::FxHashMap;

use super::signatures::may_change_signature;
use crate::{Options, Pass};

pub(crate) const PASS: Pass =
    Pass::of_module("split-arguments", "passes the fields of a large struct in registers", run);

/// The most fields that stand for one struct.
const MAX_FIELDS: usize = 6;

/// The offset and the type of each field that is loaded.
type Fields = Vec<(i64, Type)>;

struct Plan {
    /// For each parameter, its fields if it is split.
    params: Vec<Option<Fields>>,
    signature: Signature,
}

fn run(module: &mut Module, _: &Options) {
    let is_copy = |param: &Param| matches!(param, Param::StackCopy { .. });
    let candidates = module
        .functions()
        .filter(|(symbol, body)| body.signature.params.iter().any(is_copy) && module.symbols[*symbol].is_local());
    let mut plans: FxHashMap<Symbol, Plan> =
        candidates.filter_map(|(symbol, body)| Some((symbol, plan(body)?))).collect();
    if plans.is_empty() {
        return;
    }
    let uses = ModuleUses::new(module);
    plans.retain(|&symbol, _| may_change_signature(module, &uses, symbol));
    let mut callers: Vec<Symbol> = plans.keys().flat_map(|&symbol| uses.calls(symbol).map(|call| call.0)).collect();
    callers.sort_unstable();
    callers.dedup();
    for (&symbol, plan) in &plans {
        module.bodies[symbol].iter_mut().for_each(|body| split_parameters(body, plan));
        // It names parameters by their places.
        module.symbols[symbol].summary = None;
    }
    for caller in callers {
        module.bodies[caller].iter_mut().for_each(|body| split_calls(body, &plans));
    }
}

/// The parameter that an address lies at a constant distance from, and that distance.
fn place(function: &Function, address: Node) -> Option<(usize, i64)> {
    let (base, offset) = function.base_and_offset(address);
    (function.op(base) == Op::Param).then(|| (function.node(base).payload as usize, offset))
}

fn plan(body: &Function) -> Option<Plan> {
    let sizes: Vec<Option<u64>> = body
        .signature
        .params
        .iter()
        .map(|param| if let Param::StackCopy { size, .. } = *param { Some(size) } else { None })
        .collect();
    let mut params: Vec<Option<Fields>> = sizes.iter().map(|size| size.map(|_| Fields::new())).collect();
    body.edge_args().filter_map(|arg| place(body, arg)).for_each(|(index, _)| params[index] = None);
    for user in body.nodes() {
        let ty = body.ty(user);
        for (index, offset) in body.operands(user).iter().filter_map(|&operand| place(body, operand)) {
            let is_field = body.op(user) == Op::Load
                && body.access(user).is_plain()
                && (8..=64).contains(&ty.bits())
                && u64::try_from(offset).is_ok_and(|start| Some(start + u64::from(ty.bytes())) <= sizes[index]);
            let is_offset = body.op(user) == Op::PtrAdd
                && body.op(body.operand(user, 0)) == Op::Param
                && body.op(body.operand(user, 1)) == Op::Const;
            match &mut params[index] {
                Some(fields) if is_field && fields.contains(&(offset, ty)) => {}
                Some(fields) if is_field && fields.len() < MAX_FIELDS => fields.push((offset, ty)),
                _ if is_offset => {}
                other => *other = None,
            }
        }
    }
    let mut signature = body.signature.clone();
    signature.params.clear();
    for (param, fields) in body.signature.params.iter().zip(&params) {
        match fields {
            Some(fields) => signature.params.extend(fields.iter().map(|&(_, ty)| Param::from(ty))),
            None => signature.params.push(param.clone()),
        }
    }
    params.iter().any(Option::is_some).then_some(Plan { params, signature })
}

impl Plan {
    /// The new place of a parameter, or of its first field.
    fn first_of(&self, index: usize) -> usize {
        self.params[..index].iter().map(|fields| fields.as_ref().map_or(1, Vec::len)).sum()
    }
}

fn split_parameters(body: &mut Function, plan: &Plan) {
    // Debuggers may know of a parameter that has no node any more.
    let params: Vec<Node> = (0..plan.params.len()).map(|index| body.param(index)).collect();
    // All are found before any is replaced, or a load through a field would seem to be one from a parameter.
    let new_place = |load: Node| {
        let (index, offset) = place(body, body.operand(load, 0))?;
        let field = plan.params[index].iter().flatten().position(|&it| it == (offset, body.ty(load)))?;
        Some((load, plan.first_of(index) + field))
    };
    let loads: Vec<_> = body.nodes().filter(|&node| body.op(node) == Op::Load).filter_map(new_place).collect();
    for (load, index) in loads {
        let value = body.fresh_param(body.ty(load), index);
        body.replace(load, value);
    }
    for (index, param) in params.into_iter().enumerate() {
        let ty = body.ty(param);
        let value =
            if plan.params[index].is_some() { body.undef(ty) } else { body.fresh_param(ty, plan.first_of(index)) };
        body.replace(param, value);
    }
    body.restrict_params.retain(|&index| plan.params[index as usize].is_none());
    body.restrict_params.iter_mut().for_each(|index| *index = plan.first_of(*index as usize) as u32);
    body.signature = plan.signature.clone();
    body.commit();
}

fn split_calls(caller: &mut Function, plans: &FxHashMap<Symbol, Plan>) {
    Builder::expand(caller, |builder, call| {
        let Some(plan) = builder.function.callee(call).and_then(|callee| plans.get(&callee)) else { return false };
        let old = builder.function.operands(call).to_vec();
        let mut operands = vec![old[0]];
        for (&arg, fields) in old[1..].iter().zip(&plan.params) {
            operands.extend(fields.is_none().then_some(arg));
            for &(offset, ty) in fields.iter().flatten() {
                let address = builder.offset(arg, offset);
                operands.push(builder.load(ty, address, Access::aligned(1)));
            }
        }
        let function = &mut *builder.function;
        let payload = function.call_payload(&plan.signature, function.call_attributes(call).without_sizes());
        let data = function.node_data(Op::Call, function.ty(call), &operands).with_payload(payload);
        function.overwrite(call, data);
        false
    });
    caller.commit();
}
