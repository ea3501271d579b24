//! Seeded random programs, with irreducible loops and every kind of constraint, through the checker.

use firth_ir::random::{Random, seeds};
use firth_regalloc::*;

use crate::program::{INTEGER, Program, caller_saved, machine};

struct Generator<'a> {
    random: Random,
    machine: &'a Machine,
    program: Program,
    /// The values whose definitions dominate the current point.
    available: Vec<VirtualReg>,
}

fn random_program(seed: u64, machine: &Machine) -> Program {
    let mut generator =
        Generator { random: Random::new(seed), machine, program: Program::default(), available: Vec::new() };
    generator.function();
    generator.program
}

/// The `n`th of the machines that random programs run on, from cramped to roomy.
fn random_machine(n: u64) -> Machine {
    let (integers, saved) = [(5, 2), (6, 0), (8, 3), (15, 6)][n as usize % 4];
    machine(integers, saved)
}

impl Generator<'_> {
    fn info(&mut self, class: u8) -> ValueInfo {
        ValueInfo { class: Class(class), size: if self.random.one_in(4) { 4 } else { 8 }, ..INTEGER }
    }

    fn class(&mut self) -> u8 {
        u8::from(self.random.one_in(4))
    }

    fn register(&self, class: u8, index: usize) -> Register {
        self.machine.classes[usize::from(class)].order[index]
    }

    fn input(&mut self, class: u8) -> VirtualReg {
        for _ in 0..if self.available.is_empty() { 0 } else { 8 } {
            let window = if self.random.one_in(2) { self.available.len() } else { self.available.len().min(5) };
            let index = self.available.len() - 1 - self.random.below(window);
            if self.program.values[self.available[index].index()].class == Class(class) {
                return self.available[index];
            }
        }
        let origin = [Origin::Computed, Origin::Constant, Origin::Memory][self.random.below(3)];
        let info = ValueInfo { origin, ..self.info(class) };
        self.program.new_value(info)
    }

    fn read(&mut self, class: u8) -> Operand {
        Operand::read(self.input(class))
    }

    fn write(&mut self, class: u8) -> Operand {
        let info = self.info(class);
        Operand::write(self.program.new_value(info))
    }

    fn maybe_stack(&mut self, operand: Operand) -> Operand {
        if self.random.one_in(2) { operand.or_stack() } else { operand }
    }

    fn emit(&mut self, operands: Vec<Operand>, clobbers: RegisterSet) -> Inst {
        self.available.extend(operands.iter().filter(|operand| operand.role != Role::Use).map(|operand| operand.value));
        self.program.push(operands, clobbers)
    }

    fn instruction(&mut self) {
        let class = self.class();
        let (a, b, output) = (self.read(class), self.read(class), self.write(class));
        let (first, second) = (self.register(class, 0), self.register(class, 2));
        let (b_or_stack, in_place) = (self.maybe_stack(b), self.maybe_stack(output));
        let mut clobbers = RegisterSet::EMPTY;
        let operands = match self.random.below(16) {
            0 | 1 => vec![output, a, b_or_stack],
            2 => vec![a, b_or_stack, in_place.tied(Tie::To(0))],
            3 | 4 => vec![a, b_or_stack, in_place.tied(Tie::Either(0, 1))],
            5 => vec![in_place.tied(Tie::Prefer(1, 2)), a, b_or_stack],
            6 => vec![a.or_stack(), in_place.tied(Tie::Prefer(0, 0))],
            7 => vec![a, b.fixed(second), in_place.tied(Tie::To(0))],
            8 => vec![
                a.fixed(first),
                b_or_stack,
                output.fixed(first),
                Operand::temporary(self.write(class).value).fixed(second),
            ],
            9 => {
                vec![
                    a,
                    b,
                    Operand::write_early(output.value).tied(if self.random.one_in(2) { Tie::To(1) } else { Tie::None }),
                ]
            }
            10 => {
                let pair = RegisterSet::of(&[first, second]);
                vec![a.within(pair), b.within(pair), output.tied(Tie::To(1)), self.write(0)]
            }
            11 => {
                clobbers = caller_saved(self.machine);
                vec![a.fixed(second), b.fixed(first), self.read(0).or_stack(), output.fixed(first)]
            }
            12 => {
                self.program.values[output.value.index()].origin =
                    [Origin::Constant, Origin::Memory][self.random.below(2)];
                vec![output]
            }
            13 => {
                let size = self.program.values[a.value.index()].size;
                let copy = &mut self.program.values[output.value.index()];
                copy.size = copy.size.min(size);
                let inst = self.emit(vec![a, output], clobbers);
                return self.program.insts[inst.index()].is_copy = true;
            }
            14 => vec![a, b, output.tied(Tie::To(1)), self.write(class).tied(Tie::To(0))],
            _ => vec![a.or_stack(), b_or_stack, self.read(1 - class)],
        };
        self.emit(operands, clobbers);
    }

    /// A graph in which every node is reachable, and none leads to the first.
    fn graph(&mut self) -> Vec<Vec<usize>> {
        let count = 2 + self.random.below(14);
        let mut successors = vec![Vec::new(); count];
        for node in 1..count {
            successors[node - 1 - self.random.below(node.min(3))].push(node);
        }
        for _ in 0..self.random.below(count * 2) {
            let (from, to) = (self.random.below(count), 1 + self.random.below(count - 1));
            successors[from].push(to);
        }
        successors
    }

    fn function(&mut self) {
        self.program.returns_twice = self.random.one_in(10);
        let graph = self.graph();
        let dominators = dominators(&graph);
        for node in 0..graph.len() {
            let frequency = [0.01, 0.5, 1.0, 10.0, 100.0][if node == 0 { 2 } else { self.random.below(5) }];
            let block = self.program.block(frequency);
            for _ in 0..if node == 0 { 0 } else { self.random.below(8) } {
                let class = self.class();
                let info = self.info(class);
                self.program.parameter(block, info);
            }
        }
        let mut defined: Vec<Vec<VirtualReg>> = Vec::new();
        for (node, successors) in graph.iter().enumerate() {
            let block = Block(node as u32);
            let above = (0..node).filter(|&other| dominators[node] >> other & 1 != 0);
            self.available = above.flat_map(|other| defined[other].clone()).collect();
            let inherited = self.available.len();
            self.available.extend(&self.program.blocks[node].parameters);
            if node == 0 {
                let arguments = (0..3).map(|index| self.write(0).fixed(self.register(0, index))).collect();
                self.emit(arguments, RegisterSet::EMPTY);
            }
            (0..self.random.below(14)).for_each(|_| self.instruction());
            let terminator = match self.random.below(4) {
                0 => vec![self.read(0), self.write(0), self.write(0).fixed(Register(1))],
                1 => vec![self.read(0).fixed(Register(0))],
                _ => vec![self.read(0), self.read(0).or_stack()],
            };
            self.emit(terminator, RegisterSet::EMPTY);
            defined.push(self.available[inherited..].to_vec());
            self.edges(block, successors);
        }
    }

    /// Ends `block`, with a block of its own on each edge.
    fn edges(&mut self, block: Block, successors: &[usize]) {
        let frequency = self.program.blocks[block.index()].frequency;
        let edges: Vec<Block> = successors.iter().map(|_| self.program.block(frequency / 2.0)).collect();
        self.program.close(block, &edges, &[]);
        for (&edge, &successor) in edges.iter().zip(successors) {
            let mut arguments = Vec::new();
            for parameter in self.program.blocks[successor].parameters.clone() {
                let info = self.program.values[parameter.index()];
                let argument = self.input(info.class.0);
                let fits = self.program.values[argument.index()].size >= info.size;
                arguments.push(if fits {
                    argument
                } else {
                    self.program.new_value(ValueInfo { origin: Origin::Constant, ..info })
                });
            }
            self.program.jump(edge, &[Block(successor as u32)], &arguments);
        }
    }
}

/// The dominators of each node, as a bit set.
fn dominators(graph: &[Vec<usize>]) -> Vec<u32> {
    let mut sets = vec![u32::MAX; graph.len()];
    sets[0] = 1;
    for _ in 0..graph.len() {
        for (from, successors) in graph.iter().enumerate() {
            successors.iter().for_each(|&to| sets[to] &= sets[from] | 1 << to);
        }
    }
    sets
}

#[test]
fn random_programs_pass_the_checker() {
    for seed in seeds(0..3000) {
        let machine = random_machine(seed);
        let program = random_program(seed, &machine);
        let (_, coalescer) = Coalescer::NAMED[if seed % 250 == 0 { 5 } else { seed as usize % 5 }];
        let outcome = std::panic::catch_unwind(|| program.allocate(&machine, coalescer).map(drop));
        assert!(matches!(outcome, Ok(Ok(()))), "seed {seed}: {outcome:?}");
    }
}

#[test]
fn random_programs_pass_the_checker_after_local_allocation() {
    let mut options = Options::default();
    options.is_local = true;
    for seed in seeds(0..3000) {
        let machine = random_machine(seed);
        let program = random_program(seed, &machine);
        let outcome = std::panic::catch_unwind(|| program.allocate_with(&machine, &options).map(drop));
        assert!(matches!(outcome, Ok(Ok(()))), "seed {seed}: {outcome:?}");
    }
}
