//! Functions too large for the allocator's budgets, which must still get a correct allocation.

use firth_regalloc::VirtualReg;

use crate::program::{INTEGER, Program, allocated, machine};

/// More live values in more blocks than the budget for live sets holds.
#[test]
fn many_long_live_ranges() {
    let mut program = Program::default();
    let mut block = program.block(1.0);
    let mut values: Vec<VirtualReg> = (0..700).map(|_| program.compute(&[])).collect();
    for round in 0..900 {
        let [left, right, join] = [0.5, 0.5, 1.0].map(|frequency| program.block(frequency));
        let index = round * 7 % values.len();
        program.jump(block, &[left, right], &[]);
        let changed = program.compute(&[values[index], values[round % values.len()]]);
        program.jump(left, &[join], &[changed]);
        program.jump(right, &[join], &[values[index]]);
        (values[index], block) = (program.parameter(join, INTEGER), join);
    }
    values.iter().for_each(|&value| _ = program.consume(&[value]));
    program.close(block, &[], &[]);
    assert!(allocated(&program, &machine(8, 3)).slot_sizes().len() >= 692);
}

/// A nest of loops that can each be entered from outside, with more side entries than the budget for them holds.
#[test]
fn deep_nest_of_irreducible_loops() {
    const DEPTH: usize = 300;
    let mut program = Program::default();
    let entry = program.block(1.0);
    let values: Vec<VirtualReg> = (0..12).map(|_| program.compute(&[])).collect();
    let headers = [(); DEPTH].map(|()| program.block(2.0));
    // The likeliest successor is searched last, so the search enters the nest at its outermost loop.
    let doors: Vec<_> = (0..DEPTH).map(|depth| program.block(if depth == 0 { 0.001 } else { 0.003 })).collect();
    program.jump(entry, &doors, &[]);
    let mut latch = program.block(2.0);
    for (depth, &header) in headers.iter().enumerate() {
        program.jump(doors[depth], &[header], &[]);
        program.consume(&[values[depth % 12], values[depth * 5 % 12]]);
        program.jump(header, &[headers.get(depth + 1).copied().unwrap_or(latch)], &[]);
    }
    for (depth, &header) in headers.iter().enumerate().rev() {
        let [back, onward] = [1.0, 2.0].map(|frequency| program.block(frequency));
        program.consume(&[values[depth * 7 % 12]]);
        program.jump(latch, &[back, onward], &[]);
        program.jump(back, &[header], &[]);
        latch = onward;
    }
    program.jump(latch, &[], &[]);
    assert!(allocated(&program, &machine(8, 3)).slot_sizes().len() >= 4);
}
