//! Describes a function's phis and their congruence classes, before spilling.
//!
//! A congruence class holds the values that phis connect, constants aside. In SSA form two values interfere exactly if
//! one is live where the other is defined, so one walk over the code counts each interfering pair once.

use firth_table::{Partition, Table};
use rustc_hash::FxHashMap;

use super::CopyStatistics;
use crate::code::Code;
use crate::function::{Block, Role, VirtualReg};
use crate::liveness::NextUse;
use crate::spill::Context;

#[derive(Clone, Copy, Default)]
struct Congruence {
    size: usize,
    phis: usize,
    interfering_pairs: u64,
}

pub(super) fn measure(context: Context<'_>, class: usize, statistics: &mut CopyStatistics) {
    let code = context.code;
    let is_in_class = |value: VirtualReg| code.values[value].class.index() == class;
    let mut partition = Partition::new(code.values.len());
    for &block in &code.flow.order {
        for (parameter, argument) in code.phi_inputs(block).filter(|input| is_in_class(input.0)) {
            statistics.add(format!("phis.arguments.{}", kind_of(code, block, parameter, argument)), 1);
            if !code.values[argument].is_free() {
                partition.merge_into(argument, parameter);
            }
        }
    }
    let leader: Table<VirtualReg, VirtualReg> = code.values.keys().map(|value| partition.find(value)).collect();
    let mut classes = Table::filled(code.values.len(), Congruence::default());
    code.values.keys().for_each(|value| classes[leader[value]].size += 1);
    for &block in &code.flow.order {
        for &parameter in code.parameters[block].iter().filter(|&&parameter| is_in_class(parameter)) {
            statistics.add("phis", 1);
            statistics.tally("phis.arity", code.flow.predecessors[block].len());
            classes[leader[parameter]].phis += 1;
        }
        count_interferences(context, block, &leader, &mut classes);
    }
    for &Congruence { size, phis, interfering_pairs } in classes.values().iter().filter(|class| class.phis > 0) {
        statistics.add("classes", 1);
        statistics.tally("classes.size", size);
        statistics.tally("classes.phis", phis);
        statistics.add("classes.interference_free", u64::from(interfering_pairs == 0));
        statistics.add("classes.interfering_pairs", interfering_pairs);
        statistics.add("classes.possible_pairs", (size * (size - 1) / 2) as u64);
    }
}

fn kind_of(code: &Code, from: Block, parameter: VirtualReg, argument: VirtualReg) -> &'static str {
    // A block that holds only its jump stands on a critical edge.
    let before_split = match code.flow.predecessors[from] {
        [only] if code.insts(from).all(|inst| code.elided[inst] || inst == code.terminator(from)) => only,
        _ => from,
    };
    match &code.values[argument] {
        _ if argument == parameter => "itself",
        info if info.is_free() => "constant",
        info if info.block == from || info.block == before_split => "predecessor",
        _ => "elsewhere",
    }
}

fn count_interferences(
    context: Context<'_>,
    block: Block,
    leader: &Table<VirtualReg, VirtualReg>,
    classes: &mut Table<VirtualReg, Congruence>,
) {
    let Context { code, liveness, .. } = context;
    // The live members of each class.
    let mut live = FxHashMap::<VirtualReg, Vec<VirtualReg>>::default();
    let mut entering: Vec<VirtualReg> = liveness.live_in[block].iter().map(|entry| entry.value).collect();
    entering.sort_by_key(|&value| code.values[value].is_parameter_of(block));
    for value in entering {
        let members = live.entry(leader[value]).or_default();
        if code.values[value].is_parameter_of(block) {
            classes[leader[value]].interfering_pairs += members.len() as u64;
        }
        members.push(value);
    }
    for inst in code.insts(block) {
        let operands = || code.ops[inst].iter().zip(&liveness.next_use[code.ops.span(inst)]);
        for (op, _) in operands().filter(|&(op, &next)| op.role == Role::Use && next == NextUse::NEVER) {
            live.entry(leader[op.value]).or_default().retain(|&member| member != op.value);
        }
        for (op, &next) in operands().filter(|(op, _)| op.role != Role::Use) {
            let members = live.entry(leader[op.value]).or_default();
            classes[leader[op.value]].interfering_pairs += members.len() as u64;
            members.extend((next != NextUse::NEVER).then_some(op.value));
        }
    }
}
