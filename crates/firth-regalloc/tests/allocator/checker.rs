//! The checker must reject an allocation that was made for slightly different code.

use firth_regalloc::*;

use crate::program::{INTEGER, Program, allocated, machine};

/// `x` and `y` are defined, passed through a diamond's phi, and used.
fn diamond() -> (Program, [VirtualReg; 2], Inst) {
    let mut program = Program::default();
    let [entry, left, right, join] = [1.0, 0.5, 0.5, 1.0].map(|frequency| program.block(frequency));
    let phi = program.parameter(join, INTEGER);
    let (x, y) = (program.compute(&[]), program.compute(&[]));
    program.jump(entry, &[left, right], &[]);
    program.jump(left, &[join], &[x]);
    program.jump(right, &[join], &[y]);
    let last = program.consume(&[phi, x, y]);
    program.close(join, &[], &[]);
    (program, [x, y], last)
}

fn complaint(change: impl FnOnce(&mut Program, [VirtualReg; 2], Inst)) -> String {
    let (mut program, values, last) = diamond();
    let machine = machine(4, 0);
    let allocation = allocated(&program, &machine);
    change(&mut program, values, last);
    check(&program, &machine, &allocation).unwrap_err().message
}

#[test]
fn finds_a_wrong_operand() {
    assert!(
        complaint(|program, [x, _], last| program.insts[last.index()].operands[2].value = x).contains("does not hold")
    );
}

#[test]
fn finds_a_wrong_phi_argument_on_one_edge() {
    assert!(complaint(|program, [x, _], _| program.blocks[2].arguments[0] = x).contains("does not hold"));
}

#[test]
fn finds_a_clobbered_value() {
    assert!(
        complaint(|program, _, _| program.insts[3].clobbers = RegisterSet::single(Register(0)))
            .contains("does not hold")
    );
}

#[test]
fn finds_a_move_that_is_too_narrow() {
    assert!(
        complaint(|program, _, _| program.values.iter_mut().for_each(|info| info.size = 16)).contains("does not hold")
    );
}

#[test]
fn finds_a_broken_constraint() {
    let elsewhere = RegisterSet::single(Register(3));
    assert!(complaint(|program, _, _| program.insts[0].operands[0].allowed = elsewhere).contains("must not be in"));
}
