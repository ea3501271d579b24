//! Seeded random programs.
//!
//! Every statement adds to a variable or to memory, and the result mixes all variables, so little of a program is dead.
//! No operation is undefined for either compiler, and every loop ends after at most 19 trips.

use crate::program::{Block, Function, Instruction, MEMORY_WORDS, Operator, Value, Variable};

/// How often each kind of statement is chosen, besides assignments, whose weight is ten.
#[derive(Clone, Copy)]
pub struct Mix {
    pub name: &'static str,
    branches: usize,
    loops: usize,
    accesses: usize,
    calls: usize,
}

pub const ARITHMETIC: Mix = Mix { name: "arithmetic", branches: 0, loops: 0, accesses: 0, calls: 0 };

pub const MIXES: [Mix; 6] = [
    ARITHMETIC,
    Mix { name: "branches", branches: 6, ..ARITHMETIC },
    Mix { name: "loops", loops: 4, ..ARITHMETIC },
    Mix { name: "memory", accesses: 15, ..ARITHMETIC },
    Mix { name: "calls", calls: 5, ..ARITHMETIC },
    Mix { name: "mixed", branches: 3, loops: 1, accesses: 6, calls: 1 },
];

/// The SplitMix64 generator (Steele, Lea and Flood, 2014).
pub struct Random(pub u64);

impl Random {
    pub fn word(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    fn below(&mut self, limit: usize) -> usize {
        (self.word() % limit as u64) as usize
    }
}

/// A function of about `size` operations. If it makes calls, two functions of a quarter of that size come first.
pub fn program(mix: Mix, size: usize, seed: u64) -> Vec<Function> {
    let mut random = Random(seed);
    let callees = if mix.calls > 0 { 2 } else { 0 };
    let leaf = Mix { calls: 0, loops: 0, ..mix };
    let mut program: Vec<Function> =
        (0..callees).map(|index| function(format!("callee{index}"), leaf, size / 4, 0, &mut random)).collect();
    program.push(function("entry".to_owned(), mix, size, callees, &mut random));
    program
}

/// A function of exactly ten operations, the last of which returns.
pub fn ten_instructions() -> Vec<Function> {
    use Operator::*;
    let mut instructions = vec![Instruction::Parameter(1), Instruction::Parameter(2)];
    for (index, operator) in [Add, Multiply, Xor, Subtract, Multiply, Or, Add, Xor, Multiply].into_iter().enumerate() {
        instructions.push(Instruction::Binary(operator, index + 1, index / 2));
    }
    instructions.push(Instruction::Return(instructions.len() - 1));
    vec![Function { name: "entry".to_owned(), variables: 0, blocks: 1, instructions }]
}

fn function(name: String, mix: Mix, size: usize, callees: usize, random: &mut Random) -> Function {
    // From 3 variables in the smallest functions to 16 in the largest, which is more than there are registers.
    let data = (size.max(1).ilog2() as usize * 2).saturating_sub(4).clamp(3, 16);
    let function = Function { name, variables: data, blocks: 1, instructions: Vec::new() };
    let mut generator = Generator { function, random, mix, data, callees, counters: Vec::new(), operations: 0 };
    generator.body(size);
    generator.function
}

struct Generator<'r> {
    function: Function,
    random: &'r mut Random,
    mix: Mix,
    /// The variables below this hold data; the others count loops.
    data: usize,
    callees: usize,
    /// The counters of the loops around this place.
    counters: Vec<Variable>,
    operations: usize,
}

/// The first instruction of each function.
const MEMORY: Value = 0;

impl Generator<'_> {
    fn add(&mut self, instruction: Instruction) -> Value {
        self.operations += usize::from(instruction.is_operation());
        self.function.instructions.push(instruction);
        self.function.instructions.len() - 1
    }

    fn with_constant(&mut self, operator: Operator, left: Value, right: usize) -> Value {
        let right = self.add(Instruction::Constant(right as i64));
        self.add(Instruction::Binary(operator, left, right))
    }

    fn blocks<const N: usize>(&mut self) -> [Block; N] {
        self.function.blocks += N;
        std::array::from_fn(|index| self.function.blocks - N + index)
    }

    /// Starts a block whose predecessors are all known.
    fn begin(&mut self, block: Block) {
        self.add(Instruction::Begin(block));
        self.add(Instruction::Seal(block));
    }

    fn body(&mut self, size: usize) {
        let [_, a, b] = [0, 1, 2].map(|index| self.add(Instruction::Parameter(index)));
        for variable in 0..self.data {
            let value = [a, b]
                .get(variable)
                .copied()
                .unwrap_or_else(|| self.add(Instruction::Load(MEMORY, variable as i32 * 8)));
            self.add(Instruction::Write(variable, value));
        }
        self.statements(size.saturating_sub(2 * self.data).max(1), 0);
        let mut result = self.add(Instruction::Read(0));
        for variable in 1..self.data {
            let value = self.add(Instruction::Read(variable));
            result = self.add(Instruction::Binary(Operator::Xor, result, value));
        }
        self.add(Instruction::Return(result));
    }

    fn statements(&mut self, size: usize, depth: usize) {
        let end = self.operations + size;
        while self.operations < end {
            let inner = 1 + self.random.below((end - self.operations).min(40));
            let branches = if depth < 4 { self.mix.branches } else { 0 };
            let loops = if self.counters.len() < 2 { self.mix.loops } else { 0 };
            match self.random.below(10 + branches + loops + self.mix.accesses + self.mix.calls) {
                choice if choice < branches => self.branch(inner, depth + 1),
                choice if choice < branches + loops => self.counted_loop(inner, depth + 1),
                choice if choice < branches + loops + self.mix.accesses => self.access(),
                choice if choice < branches + loops + self.mix.accesses + self.mix.calls => self.call(),
                _ => {
                    let value = self.expression(2);
                    self.accumulate(value);
                }
            }
        }
    }

    fn accumulate(&mut self, value: Value) {
        let variable = self.random.below(self.data);
        let old = self.add(Instruction::Read(variable));
        let operator = [Operator::Add, Operator::Subtract, Operator::Xor][self.random.below(3)];
        let new = self.add(Instruction::Binary(operator, old, value));
        self.add(Instruction::Write(variable, new));
    }

    fn expression(&mut self, depth: usize) -> Value {
        use Operator::*;
        if depth == 0 || self.random.below(4) == 0 {
            let choice = self.random.below(self.data + self.counters.len());
            return self.add(Instruction::Read(choice.checked_sub(self.data).map_or(choice, |at| self.counters[at])));
        }
        let left = self.expression(depth - 1);
        let (choice, number) = (self.random.below(32), self.random.below(1000));
        match choice {
            0 => self.with_constant(Divide, left, 3 + number),
            1..=6 => self.with_constant([ShiftLeft, ShiftRight][choice % 2], left, 1 + number % 31),
            7..=14 => self.with_constant([Add, Multiply, And, Xor][choice % 4], left, 2 + number),
            _ => {
                let right = self.expression(depth - 1);
                self.add(Instruction::Binary([Add, Add, Subtract, Multiply, And, Or, Xor][choice % 7], left, right))
            }
        }
    }

    /// An even comparison, or a test of bits that holds once in eight times.
    fn condition(&mut self) -> Value {
        let left = self.expression(1);
        if self.random.below(2) == 0 {
            let right = self.expression(1);
            return self.add(Instruction::Binary(Operator::Less, left, right));
        }
        let bits = self.with_constant(Operator::And, left, 0x70);
        self.with_constant(Operator::Equal, bits, 0)
    }

    fn branch(&mut self, size: usize, depth: usize) {
        let condition = self.condition();
        let [then, join] = self.blocks();
        let otherwise = (self.random.below(2) == 0).then(|| self.blocks::<1>()[0]);
        self.add(Instruction::Branch(condition, then, otherwise.unwrap_or(join)));
        for arm in [Some(then), otherwise].into_iter().flatten() {
            self.begin(arm);
            self.statements(size.div_ceil(2), depth);
            self.add(Instruction::Jump(join));
        }
        self.begin(join);
    }

    /// `for (counter = 0; counter < limit; counter++)`, with a limit from 4 to 19 that depends on a parameter.
    fn counted_loop(&mut self, size: usize, depth: usize) {
        let counter = self.function.variables;
        self.function.variables += 1;
        let shift = self.random.below(32);
        let bits = self.with_constant(Operator::ShiftRight, 1, shift);
        let bits = self.with_constant(Operator::And, bits, 15);
        let (limit, zero) = (self.with_constant(Operator::Add, bits, 4), self.add(Instruction::Constant(0)));
        self.add(Instruction::Write(counter, zero));
        let [head, body, exit] = self.blocks();
        self.add(Instruction::Jump(head));
        self.add(Instruction::Begin(head));
        let count = self.add(Instruction::Read(counter));
        let goes_on = self.add(Instruction::Binary(Operator::Less, count, limit));
        self.add(Instruction::Branch(goes_on, body, exit));
        self.begin(body);
        self.counters.push(counter);
        self.statements(size, depth);
        self.counters.pop();
        let next = self.with_constant(Operator::Add, count, 1);
        self.add(Instruction::Write(counter, next));
        self.add(Instruction::Jump(head));
        self.add(Instruction::Seal(head));
        self.begin(exit);
    }

    /// A load or a store, of a field at a fixed offset or of an element of an array.
    fn access(&mut self) {
        let offset = 8 * self.random.below(32) as i32;
        let mut address = MEMORY;
        if self.random.below(2) == 0 {
            let index = self.expression(0);
            let index = self.with_constant(Operator::And, index, MEMORY_WORDS / 2 - 1);
            let distance = self.with_constant(Operator::ShiftLeft, index, 3);
            address = self.add(Instruction::Binary(Operator::Add, MEMORY, distance));
        }
        if self.random.below(3) == 0 {
            let value = self.expression(1);
            self.add(Instruction::Store(address, offset, value));
        } else {
            let value = self.add(Instruction::Load(address, offset));
            self.accumulate(value);
        }
    }

    fn call(&mut self) {
        let callee = Some(self.random.below(2 * self.callees)).filter(|&callee| callee < self.callees);
        let arguments = [MEMORY, self.expression(1), self.expression(1)];
        let result = self.add(Instruction::Call(callee, arguments));
        self.accumulate(result);
    }
}
