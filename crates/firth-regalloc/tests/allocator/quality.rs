//! Small functions whose best allocation is known.

use firth_regalloc::*;

use crate::program::{INTEGER, Program, allocated, caller_saved, machine};

/// A loop that updates a counter from five invariants, and sometimes calls. Gives its hot blocks and the call's.
fn loop_with_call(machine: &Machine, call_frequency: f32) -> (Program, [Block; 4], Block) {
    let mut program = Program::default();
    let frequencies = [1.0, 100.0, 100.0 - call_frequency, call_frequency, 100.0, 99.0, 1.0];
    let [entry, header, skip, call, join, latch, exit] = frequencies.map(|frequency| program.block(frequency));
    let invariants = [(); 5].map(|()| program.compute(&[]));
    let start = program.compute(&[]);
    program.jump(entry, &[header], &[start]);
    let counter = program.parameter(header, INTEGER);
    let next = invariants.iter().fold(counter, |sum, &invariant| program.compute(&[sum, invariant]));
    program.jump(header, &[skip, call], &[]);
    program.jump(skip, &[join], &[]);
    program.push([], caller_saved(machine));
    program.jump(call, &[join], &[]);
    program.jump(join, &[latch, exit], &[]);
    program.jump(latch, &[header], &[next]);
    program.jump(exit, &[], &[]);
    (program, [header, skip, join, latch], call)
}

#[test]
fn a_cold_call_costs_the_hot_path_nothing() {
    let machine = machine(8, 2);
    let (program, hot, call) = loop_with_call(&machine, 0.1);
    let allocation = allocated(&program, &machine);
    assert!(hot.iter().all(|&block| program.edits_in(block, &allocation).is_empty()));
    assert!(program.edits_in(call, &allocation).iter().any(|edit| matches!(edit, Edit::Spill { .. })));
    assert!((allocation.used_registers() & machine.callee_saved).is_empty());
}

#[test]
fn values_cross_a_hot_call_in_callee_saved_registers() {
    let machine = machine(15, 6);
    let (program, hot, call) = loop_with_call(&machine, 90.0);
    let allocation = allocated(&program, &machine);
    assert!(hot.iter().chain([&call]).all(|&block| program.edits_in(block, &allocation).is_empty()));
}

#[test]
fn a_value_that_a_loop_does_not_use_is_spilled_outside_it() {
    let mut program = Program::default();
    let [entry, body, latch, exit] = [1.0, 50.0, 49.0, 1.0].map(|frequency| program.block(frequency));
    let (idle, used) = (program.compute(&[]), program.compute(&[]));
    program.jump(entry, &[body], &[]);
    let locals = [(); 3].map(|()| program.compute(&[used]));
    program.consume(&locals);
    program.jump(body, &[latch, exit], &[]);
    program.jump(latch, &[body], &[]);
    program.consume(&[idle]);
    program.close(exit, &[], &[]);
    let allocation = allocated(&program, &machine(4, 0));
    assert!(matches!(program.edits_in(entry, &allocation)[..], [Edit::Spill { .. }]));
    assert!(program.edits_in(body, &allocation).iter().all(|edit| matches!(edit, Edit::Move { .. })));
    assert_eq!(program.edits_in(latch, &allocation), []);
}

#[test]
fn a_variable_is_stored_where_it_changes_if_that_is_rarer_than_its_evictions() {
    let machine = machine(4, 0);
    let mut program = Program::default();
    let frequencies = [1.0, 100.0, 69.0, 1.0, 30.0, 100.0, 99.0, 1.0];
    let [entry, header, skip, change, call, join, latch, exit] = frequencies.map(|frequency| program.block(frequency));
    let (variable, merged) = (program.parameter(header, INTEGER), program.parameter(join, INTEGER));
    let start = program.compute(&[]);
    program.jump(entry, &[header], &[start]);
    program.consume(&[variable]);
    program.close(header, &[skip, change, call], &[]);
    program.jump(skip, &[join], &[variable]);
    let changed = program.compute(&[variable]);
    program.jump(change, &[join], &[changed]);
    program.push([], caller_saved(&machine));
    program.jump(call, &[join], &[variable]);
    program.jump(join, &[latch, exit], &[]);
    program.jump(latch, &[header], &[merged]);
    program.jump(exit, &[], &[]);
    let allocation = allocated(&program, &machine);
    assert!(matches!(program.edits_in(call, &allocation)[..], [Edit::Reload { .. }]));
    assert!(matches!(program.edits_in(change, &allocation)[..], [Edit::Spill { .. }]));
    assert!([header, skip, join, latch].iter().all(|&block| program.edits_in(block, &allocation).is_empty()));
}

#[test]
fn an_early_exit_touches_no_callee_saved_register() {
    let machine = machine(6, 3);
    let mut program = Program::default();
    let [entry, early, work] = [1.0, 0.5, 0.5].map(|frequency| program.block(frequency));
    let argument = program.new_value(INTEGER);
    program.push([Operand::write(argument).fixed(Register(1))], RegisterSet::EMPTY);
    program.jump(entry, &[early, work], &[]);
    program.jump(early, &[], &[]);
    program.push([], caller_saved(&machine));
    program.consume(&[argument]);
    program.close(work, &[], &[]);
    let allocation = allocated(&program, &machine);
    assert_eq!(program.edits_in(entry, &allocation), []);
    assert_eq!(program.edits_in(work, &allocation), [Edit::Move { to: Register(3), from: Register(1), size: 8 }]);
}

#[test]
fn a_constant_is_made_again_after_a_call() {
    let machine = machine(6, 3);
    let mut program = Program::default();
    let entry = program.block(1.0);
    let constant = program.new_value(ValueInfo { origin: Origin::Constant, ..INTEGER });
    program.push([Operand::write(constant)], RegisterSet::EMPTY);
    program.consume(&[constant]);
    program.push([], caller_saved(&machine));
    program.consume(&[constant]);
    program.close(entry, &[], &[]);
    let edits = program.edits_in(entry, &allocated(&program, &machine));
    assert!(matches!(edits[..], [Edit::Rematerialize { .. }, Edit::Rematerialize { .. }]));
}

#[test]
fn slots_are_shared_unless_a_call_returns_twice() {
    let machine = machine(4, 0);
    let mut program = Program::default();
    let entry = program.block(1.0);
    for _ in 0..3 {
        let value = program.compute(&[]);
        program.push([], caller_saved(&machine));
        program.consume(&[value]);
    }
    program.jump(entry, &[], &[]);
    assert_eq!(allocated(&program, &machine).slot_sizes().len(), 1);
    program.returns_twice = true;
    assert_eq!(allocated(&program, &machine).slot_sizes().len(), 3);
}

#[test]
fn impossible_constraints_are_an_error() {
    let free = |value| Operand::read(value);
    let same_register = |value| Operand::read(value).fixed(Register(1));
    let no_register = |value| Operand::read(value).fixed(Register(20));
    for (count, operand) in [(5, &free as &dyn Fn(VirtualReg) -> Operand), (2, &same_register), (1, &no_register)] {
        let mut program = Program::default();
        let entry = program.block(1.0);
        let operands: Vec<Operand> = (0..count).map(|_| operand(program.compute(&[]))).collect();
        let inst = program.push(operands, RegisterSet::EMPTY);
        program.jump(entry, &[], &[]);
        assert_eq!(program.allocate(&machine(4, 2), Coalescer::default()).unwrap_err(), ImpossibleConstraints { inst });
    }
}
