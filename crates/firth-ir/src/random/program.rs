//! Random modules that are well defined by construction.
//!
//! Every pointer has [`ROOM`] initialized bytes after it, though two may overlap in any way. Every loop counts or
//! burns fuel, and a function calls only earlier ones. No address and no NaN's payload ever becomes a number.

use super::Random;
use super::memory::Fixtures;
use crate::{
    Access, Attributes, Block, Builder, Data, Flags, Function, Linkage, Module, Node, Op, Signature, Symbol,
    SymbolData, SymbolKind, Type, Variable,
};

/// How many bytes may be accessed from any pointer.
pub(super) const ROOM: i64 = 512;

/// The size of the slot that is only accessed at constant offsets.
pub(super) const RECORD_SIZE: i64 = 24;

pub(super) const INTS: &[Type] = &[Type::I8, Type::I16, Type::I32, Type::I32, Type::I64, Type::I64];
pub(super) const TYPES: &[Type] =
    &[Type::I8, Type::I16, Type::I32, Type::I32, Type::I64, Type::I64, Type::F32, Type::F64];

/// A module whose function `entry(i64) -> i64` gives a checksum of all that it did, and calls the external function
/// `observe(i64)` on the way. It is as a builder leaves it, and no rule has run on it unless `folds`.
pub fn module(seed: u64, folds: bool) -> Module {
    let (mut module, mut random) = (Module::new("random"), Random::new(seed));
    let observe = module.declare(SymbolData::new("observe", SymbolKind::Function, Linkage::External));
    let globals = ["first", "second"].map(|name| {
        let symbol =
            module.declare(SymbolData { align: 16, ..SymbolData::new(name, SymbolKind::Data, Linkage::Internal) });
        module.define_data(
            symbol,
            Data::new(2 * ROOM as u64, (0..2 * ROOM).map(|_| random.edge_value(Type::I8) as u8).collect()),
        );
        symbol
    });
    let blank = |signature| Function {
        folds,
        trapping_math: !seed.is_multiple_of(3),
        quiet_nans: !seed.is_multiple_of(5),
        ..Function::new(signature)
    };
    let fixtures = &Fixtures::add_to(&mut module, &mut random, &blank);
    let mut callees = Vec::new();
    for index in (0..=random.below(3)).rev() {
        let signature = match index {
            0 => Signature::new([Type::I64], [Type::I64]),
            _ => Signature::new(
                [Type::POINTER, Type::POINTER].into_iter().chain((0..random.below(7)).map(|_| random.pick(TYPES))),
                [Type::I64],
            ),
        };
        let mut function = blank(signature.clone());
        let builder = Builder::new(&mut function);
        let (variables, pointers, counters) = Default::default();
        let (random, record) = (&mut random, Node::NONE);
        Generator { builder, random, observe, fixtures, callees: &callees, variables, pointers, counters, record }
            .function(globals, index == 0);
        let (name, linkage) = if index == 0 {
            ("entry".to_owned(), Linkage::External)
        } else {
            (format!("helper{index}"), Linkage::Internal)
        };
        let attributes = random.pick(&[Attributes::NONE, Attributes::NO_INLINE]);
        let symbol = module.declare(SymbolData { attributes, ..SymbolData::new(name, SymbolKind::Function, linkage) });
        module.define_function(symbol, function);
        callees.push((symbol, signature));
    }
    module
}

pub(super) struct Generator<'a> {
    pub builder: Builder<'a>,
    pub random: &'a mut Random,
    observe: Symbol,
    pub fixtures: &'a Fixtures,
    callees: &'a [(Symbol, Signature)],
    pub variables: Vec<(Variable, Type)>,
    pub pointers: Vec<Node>,
    /// The counters of the loops around, each between zero and sixty.
    pub counters: Vec<Variable>,
    pub record: Node,
}

impl Generator<'_> {
    fn function(&mut self, globals: [Symbol; 2], is_entry: bool) {
        let params: Vec<Node> =
            (0..self.builder.function.signature.params.len()).map(|index| self.builder.param(index)).collect();
        let (pointers, scalars) = params.split_at(if is_entry { 0 } else { 2 });
        self.pointers = pointers.to_vec();
        for global in globals {
            let base = self.builder.symbol_address(global);
            self.pointers.push(self.builder.offset(base, 8 * self.random.below(4) as i64));
        }
        self.record = self.initialized_slot(RECORD_SIZE);
        let buffer = self.initialized_slot(ROOM);
        self.pointers.push(buffer);
        for &value in scalars {
            self.new_variable(value);
        }
        for _ in 0..5 {
            let ty = self.random.pick(TYPES);
            let value = self.expression(ty, 1);
            self.new_variable(value);
        }
        self.statements(3);
        self.statements(2);

        let sum = self.builder.variable(Type::I64);
        let zero = self.builder.int(Type::I64, 0);
        self.builder.write(sum, zero);
        for (variable, _) in self.variables.clone() {
            let value = self.builder.read(variable);
            self.mix(sum, value);
        }
        for pointer in if is_entry { self.pointers.clone() } else { Vec::new() } {
            self.mix_memory(sum, pointer);
        }
        let result = self.builder.read(sum);
        self.builder.ret(&[result]);
    }

    fn initialized_slot(&mut self, size: i64) -> Node {
        let slot = self.builder.slot(size as u64, 8);
        self.builder.slot_begin(slot);
        let (address, length) = (self.builder.slot_address(slot), self.builder.int(Type::I64, size));
        self.builder.copy(address, self.pointers[0], length, Access::aligned(8));
        address
    }

    fn new_variable(&mut self, value: Node) {
        let variable = self.builder.variable(self.builder.ty(value));
        self.builder.write(variable, value);
        self.variables.push((variable, self.builder.ty(value)));
    }

    fn mix(&mut self, sum: Variable, value: Node) {
        let (old, bits) = (self.builder.read(sum), self.convert(value, Type::I64));
        let scaled = self.builder.binary_int(Op::Mul, old, 1_000_003);
        let new = self.builder.binary(Op::Xor, scaled, bits);
        self.builder.write(sum, new);
    }

    fn mix_memory(&mut self, sum: Variable, pointer: Node) {
        let (first, end) = (self.builder.int(Type::I64, 0), self.builder.int(Type::I64, ROOM));
        self.count(first, Op::ULt, end, 8, |this, counter| {
            let offset = this.builder.read(counter);
            let address = this.builder.binary(Op::PtrAdd, pointer, offset);
            let word = this.builder.load(Type::I64, address, Access::aligned(8));
            this.mix(sum, word);
        });
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..=self.random.below(4) {
            match self.random.below(if depth == 0 { 9 } else { 17 }) {
                0..=2 => self.assign(),
                3..=5 if self.random.one_in(3) => self.promising_statement(),
                3..=5 => self.store(),
                6 => self.block_operation(),
                7 => self.observe(),
                8 if self.counters.is_empty() => self.call(),
                8 => self.assign(),
                9 if self.random.one_in(2) => self.similar_arms(depth - 1),
                9 | 10 => self.conditional(|this| this.statements(depth - 1)),
                11 => self.switch(depth - 1),
                12 => self.tangle(depth / 2),
                13 => self.counted_loop(5, |this| this.statements(depth - 1)),
                _ => self.counted_loop(57, Self::kernel),
            }
        }
    }

    fn assign(&mut self) {
        let (variable, ty) = self.random.pick(&self.variables);
        let value = self.expression(ty, 3);
        self.builder.write(variable, value);
    }

    fn store(&mut self) {
        let ty = self.random.pick(TYPES);
        let (value, (address, access)) = (self.expression(ty, 2), self.place(ty));
        let value = self.without_nan(value);
        self.builder.store(address, value, access);
    }

    fn block_operation(&mut self) {
        let mut end = || if self.random.one_in(3) { self.record } else { self.random.pick(&self.pointers) };
        let (to, from) = (end(), end());
        let length = self.builder.int(Type::I64, self.random.pick(&[0, 3, 8, 16, RECORD_SIZE]));
        let (op, source) =
            if self.random.one_in(3) { (Op::Fill, self.expression(Type::I8, 1)) } else { (Op::Move, from) };
        let op = if op == Op::Move && (to == self.record || from == self.record) { Op::Copy } else { op };
        self.builder.operation(op, Type::Void, &[to, source, length], Access::aligned(8).pack());
    }

    fn observe(&mut self) {
        let (callee, value) = (self.builder.symbol_address(self.observe), self.expression(Type::I64, 2));
        self.builder.call(callee, &Signature::new([Type::I64], []), Attributes::NONE, &[value]);
    }

    fn call(&mut self) {
        let Some((symbol, signature)) = self.callees.get(self.random.below(2)) else { return self.assign() };
        let mut args = vec![self.random.pick(&self.pointers), self.random.pick(&self.pointers)];
        args.extend(signature.params[2..].iter().map(|param| self.expression(param.ty(), 1)));
        let callee = self.builder.symbol_address(*symbol);
        let result = self.builder.call(callee, signature, Attributes::NONE, &args)[0];
        let (variable, ty) = self.random.pick(&self.variables);
        let result = self.convert(result, ty);
        self.builder.write(variable, result);
    }

    fn conditional(&mut self, mut arm: impl FnMut(&mut Self)) {
        let (test, [yes, no, join]) = (self.test(2), [(); 3].map(|()| self.builder.block()));
        self.builder.branch(test, yes, no);
        for block in [yes, no] {
            self.builder.switch_to(block);
            if block == yes || self.random.one_in(2) {
                arm(self);
            }
            self.builder.jump(join);
        }
        self.builder.switch_to(join);
    }

    /// Arms that begin alike and end alike, since they make the same choices there.
    fn similar_arms(&mut self, depth: u32) {
        let seeds = [(); 2].map(|()| self.random.word());
        let repeat = |this: &mut Self, seed| {
            let own = std::mem::replace(this.random, Random::new(seed));
            this.store();
            this.observe();
            *this.random = own;
        };
        self.conditional(|this| {
            repeat(this, seeds[0]);
            this.statements(depth / 2);
            repeat(this, seeds[1]);
        });
    }

    fn switch(&mut self, depth: u32) {
        let blocks: Vec<Block> = (0..3 + self.random.below(3)).map(|_| self.builder.block()).collect();
        let (mut ranges, mut low) = (Vec::new(), 0);
        for _ in 0..self.random.below(9) {
            low += self.random.pick(&[0, 0, 0, 1, 20]);
            let high = low + self.random.pick(&[0, 0, 0, 2]);
            ranges.push((low, high, self.random.pick(&blocks)));
            low = high + 1;
        }
        let ty = self.random.pick(INTS);
        let value = self.expression(ty, 1);
        let value = self.builder.binary_int(Op::And, value, self.random.pick(&[7, 31, -1]));
        self.builder.switch(value, self.random.pick(&blocks), &ranges);
        for pair in blocks.windows(2) {
            self.builder.switch_to(pair[0]);
            self.statements(depth / 2);
            self.builder.jump(self.random.pick(&[pair[1], blocks[blocks.len() - 1]]));
        }
        self.builder.switch_to(blocks[blocks.len() - 1]);
    }

    /// Blocks that jump to one another at random, so that the cycles are often irreducible.
    fn tangle(&mut self, depth: u32) {
        let (fuel, supply) = (self.builder.variable(Type::I32), self.builder.int(Type::I32, 6));
        self.builder.write(fuel, supply);
        let blocks: Vec<Block> = (0..2 + self.random.below(3)).map(|_| self.builder.block()).collect();
        let (exit, test) = (self.builder.block(), self.test(1));
        self.builder.branch(test, blocks[0], blocks[1]);
        for &block in &blocks {
            self.builder.switch_to(block);
            self.statements(depth / 2);
            let (left, onward) = (self.builder.read(fuel), self.builder.block());
            let left = self.builder.binary_int(Op::Sub, left, 1);
            self.builder.write(fuel, left);
            let is_spent = self.builder.binary_int(Op::Eq, left, 0);
            self.builder.branch(is_spent, exit, onward);
            self.builder.switch_to(onward);
            let test = self.test(1);
            self.builder.branch(test, self.random.pick(&blocks), self.random.pick(&blocks));
        }
        self.builder.switch_to(exit);
    }

    /// A loop whose counter runs, up or down, over less than `limit` values.
    fn counted_loop(&mut self, limit: i64, body: impl FnOnce(&mut Self)) {
        let ty = self.random.pick(&[Type::I8, Type::I32, Type::I32, Type::I32, Type::I64]);
        let low = self.builder.int(ty, self.random.pick(&[0, 0, 1, 2]));
        let high = if self.random.one_in(3) {
            self.builder.int(ty, self.random.below(limit as usize) as i64)
        } else {
            self.expression(ty, 1)
        };
        let high = self.builder.binary_int(Op::URem, high, limit);
        let (step, less): (i64, _) =
            (self.random.pick(&[1, 1, 1, 1, 1, 2, 3, -1, -1]), self.random.pick(&[Op::SLt, Op::SLt, Op::ULt, Op::SLe]));
        let is_exact = step.abs() == 1 && self.builder.function.constant(low) == Some(0) && self.random.one_in(3);
        let (first, last) = if step > 0 { (low, high) } else { (high, low) };
        self.count(first, if is_exact { Op::Ne } else { less }, last, step, |this, counter| {
            this.counters.push(counter);
            body(this);
            this.counters.pop();
        });
    }

    fn count(&mut self, first: Node, test: Op, last: Node, step: i64, body: impl FnOnce(&mut Self, Variable)) {
        let ty = self.builder.ty(first);
        let (counter, [header, inside, exit]) = (self.builder.variable(ty), [(); 3].map(|()| self.builder.block()));
        self.builder.write(counter, first);
        self.builder.jump(header);
        self.builder.switch_to(header);
        let value = self.builder.read(counter);
        let goes_on =
            if step > 0 { self.builder.binary(test, value, last) } else { self.builder.binary(test, last, value) };
        self.builder.branch(goes_on, inside, exit);
        self.builder.switch_to(inside);
        body(self, counter);
        let (value, step) = (self.builder.read(counter), self.builder.int(ty, step));
        let flags = self.random.pick(&[Flags::NONE, Flags::NO_SIGNED_WRAP, Flags::NO_SIGNED_WRAP]);
        let next = self.builder.binary_with(Op::Add, flags, value, step);
        self.builder.write(counter, next);
        self.builder.jump(header);
        self.builder.switch_to(exit);
        if self.random.one_in(3) {
            let ((variable, ty), value) = (self.random.pick(&self.variables), self.builder.read(counter));
            let value = self.convert(value, ty);
            self.builder.write(variable, value);
        }
    }

    /// The body of a loop over arrays, of the kinds that loop passes look for.
    fn kernel(&mut self) {
        for _ in 0..=self.random.below(4) / 2 {
            let (variable, ty) = self.random.pick(&self.variables);
            let depth = self.random.below(3) as u32;
            let value = self.elementwise(ty, depth);
            match self.random.below(8) {
                0 | 1 if ty.is_int() => {
                    let (old, op) = (
                        self.builder.read(variable),
                        self.random.pick(&[Op::Add, Op::Add, Op::Sub, Op::Xor, Op::SMax, Op::UMin, Op::Or]),
                    );
                    let new = self.builder.binary(op, old, value);
                    self.builder.write(variable, new);
                }
                2 if self.random.one_in(2) => self.conditional(Self::assign),
                _ => {
                    let (address, value) = (self.element(ty), self.without_nan(value));
                    self.builder.store(address, value, Access::aligned(ty.align()));
                }
            }
        }
    }
}
