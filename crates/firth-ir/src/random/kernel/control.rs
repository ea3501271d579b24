//! The loop or the lanes of a kernel, and its statements.

use super::{Kernel, MAX_LENGTH, Walk};
use crate::{Access, Block, Flags, Node, Op, Type, Variable};

/// A store that has not been made yet: its address and its value.
type Store = (Node, Node);

impl Kernel<'_> {
    /// Builds the loop, and gives an `i64` that may depend on where it ended.
    pub(super) fn counted_loop(&mut self) -> Node {
        let ty = self.random.pick(&[Type::I8, Type::I32, Type::I32, Type::I32, Type::I64, Type::I64]);
        let (step, low) = (self.random.pick(&[1, 1, 1, 1, 1, -1, -1, 2]), self.random.pick(&[0, 0, 1, 3]));
        let length = match self.random.one_in(6) {
            true => self.builder.int(Type::I64, 1 + self.random.below(MAX_LENGTH) as i64),
            false => self.builder.param(self.arrays.len()),
        };
        let tests = [Op::SLt, Op::SLt, Op::SLe, Op::ULt, if step != 2 && low == 0 { Op::Ne } else { Op::SLt }];
        let (test, high, low) = (self.random.pick(&tests), self.convert(length, ty), self.builder.int(ty, low));
        let flags = self.random.pick(&[Flags::NONE, Flags::NO_SIGNED_WRAP, Flags::NO_SIGNED_WRAP]);
        let (counter, [setup, header, body, exit]) =
            (self.builder.variable(ty), [(); 4].map(|()| self.builder.block()));
        self.builder.write(counter, if step > 0 { low } else { high });
        let strider = (ty == Type::I32 && step == 2).then(|| self.strider());
        self.builder.jump(setup);

        self.builder.switch_to(header);
        let (value, amount) = (self.builder.read(counter), self.builder.int(ty, step));
        let next = self.builder.binary_with(Op::Add, flags, value, amount);
        let steps_first = self.random.one_in(4);
        if steps_first {
            self.builder.write(counter, next);
        }
        let goes_on =
            if step > 0 { self.builder.binary(test, value, high) } else { self.builder.binary(test, low, value) };
        self.builder.branch(goes_on, body, exit);

        self.builder.switch_to(body);
        self.counter = Some(value).filter(|_| self.random.one_in(3));
        if !self.random.one_in(3) {
            let extension = if flags == Flags::NONE { Op::ZeroExtend } else { Op::SignExtend };
            self.walk = Walk::Index(self.builder.function.resize(extension, Type::I64, value));
        }
        if step == 1 && matches!(test, Op::SLt | Op::ULt) && self.noise.one_in(8) {
            self.walk = Walk::Index(self.neighbour_in_ring(value, high));
        }
        if let Some((variable, op, stride)) = strider {
            let place = self.builder.read(variable);
            let next = self.builder.binary_with(op, flags, place, stride);
            self.builder.write(variable, next);
            let index = self.noise.pick(&[place, next]);
            self.walk = Walk::Index(self.builder.function.resize(Op::SignExtend, Type::I64, index));
        }
        self.loop_body(exit);
        self.builder.write(counter, next);
        self.step_pointers(setup, header);

        self.builder.switch_to(exit);
        let last = if self.random.one_in(3) { self.builder.read(counter) } else { low };
        self.convert(last, Type::I64)
    }

    /// As an `i64`, an index some way from `index` in a ring of this `length`.
    fn neighbour_in_ring(&mut self, index: Node, length: Node) -> Node {
        let (ty, (adds_length, distance)) =
            (self.builder.ty(index), self.noise.pick(&[(false, 1), (false, 2), (true, -1)]));
        let (mut sum, distance) = (index, self.builder.int(ty, distance));
        for term in adds_length.then_some(length).into_iter().chain([distance]) {
            let flags = if ty == Type::I8 { Flags::NONE } else { Flags::NO_SIGNED_WRAP };
            sum = self.builder.binary_with(Op::Add, flags, sum, term);
        }
        let remainder = self.builder.binary(if ty == Type::I8 { Op::URem } else { Op::SRem }, sum, length);
        self.builder.function.resize(Op::ZeroExtend, Type::I64, remainder)
    }

    /// An index that goes up or down by one or by zero, which only the caller knows: the operation, and that amount.
    fn strider(&mut self) -> (Variable, Op, Node) {
        let (op, start) = self.noise.pick(&[(Op::Add, 0), (Op::Sub, MAX_LENGTH as i64)]);
        let (variable, start) = (self.builder.variable(Type::I32), self.builder.int(Type::I32, start));
        self.builder.write(variable, start);
        let stride = self.builder.binary_int(Op::And, self.invariant, 1);
        (variable, op, self.convert(stride, Type::I32))
    }

    /// Builds a loop whose unsigned counter may wrap, although the index that it gives does not. Gives an `i64`.
    pub(super) fn simple_loop(&mut self, statement: impl FnOnce(&mut Self)) -> Node {
        let (offset, length) = (self.random.pick(&[0, 0, 3, -3]), self.builder.param(self.arrays.len()));
        let (start, length) = (self.builder.int(Type::I32, -offset), self.convert(length, Type::I32));
        let (counter, [header, body, exit]) =
            (self.builder.variable(Type::I32), [(); 3].map(|()| self.builder.block()));
        let end = self.builder.binary(Op::Add, length, start);
        self.builder.write(counter, start);
        self.enter(header);
        self.builder.switch_to(header);
        let value = self.builder.read(counter);
        let goes_on = self.builder.binary(if offset == 0 { Op::SLt } else { Op::Ne }, value, end);
        self.builder.branch(goes_on, body, exit);
        self.builder.switch_to(body);
        let index = self.builder.binary_int(Op::Add, value, offset);
        (self.walk, self.counter) = (Walk::Index(self.builder.convert(Op::ZeroExtend, Type::I64, index)), Some(value));
        self.strides = self.random.pick(&[&[1][..], &[1], &[1, 3]]);
        statement(self);
        let next = self.builder.binary_int(Op::Add, value, 1);
        self.builder.write(counter, next);
        self.builder.jump(header);
        self.builder.switch_to(exit);
        self.invariant
    }

    /// Jumps to a loop, sometimes by two ways that bring different totals.
    fn enter(&mut self, header: Block) {
        if self.noise.one_in(4) {
            let (bit, detour) = (self.builder.binary_int(Op::And, self.invariant, 1), self.builder.block());
            let is_odd = self.builder.binary_int(Op::Ne, bit, 0);
            self.builder.branch(is_odd, detour, header);
            self.builder.switch_to(detour);
            let (total, ty) = self.totals[0];
            let address = self.arrays[0];
            let word = self.builder.load(ty, address, Access::aligned(1));
            self.builder.write(total, word);
            self.builder.store(address, bit, Access::aligned(8));
        }
        self.builder.jump(header);
    }

    /// Builds a nest whose rows may be shorter than the outer loop, so that they overlap. Gives an `i64`.
    pub(super) fn nest(&mut self) -> Node {
        let (zero, row) = (self.builder.int(Type::I64, 0), self.random.pick(&[6, 8, 8, 9]));
        let levels = [(); 2].map(|()| {
            let (counter, header) = (self.builder.variable(Type::I64), self.builder.block());
            self.builder.write(counter, zero);
            self.builder.jump(header);
            self.builder.switch_to(header);
            (counter, header)
        });
        let [across, down] = levels.map(|(counter, _)| self.builder.read(counter));
        let start = self.builder.binary_int(Op::Mul, down, row);
        (self.walk, self.strides) = (Walk::Index(self.builder.binary(Op::Add, start, across)), &[1]);
        self.plain_statement();
        for ((counter, header), value) in levels.into_iter().zip([across, down]).rev() {
            let (next, exit) = (self.builder.binary_int(Op::Add, value, 1), self.builder.block());
            self.builder.write(counter, next);
            let goes_on = self.builder.binary_int(Op::SLt, next, 8);
            self.builder.branch(goes_on, header, exit);
            self.builder.switch_to(exit);
        }
        start
    }

    fn loop_body(&mut self, exit: Block) {
        (0..=self.random.below(5) / 3).for_each(|_| self.loop_statement());
        if self.random.one_in(8) {
            let (value, rest) = (self.load(Type::I8), self.builder.block());
            let stops = self.builder.binary_int(Op::ULt, value, 4);
            self.builder.branch(stops, exit, rest);
            self.builder.switch_to(rest);
        }
    }

    pub(super) fn loop_statement(&mut self) {
        match self.random.below(8) {
            0 | 1 => self.conditional(2),
            2 => self.search(),
            4 if self.noise.one_in(3) => self.running_sum(),
            3 if self.noise.one_in(2) => self.adjusted_copy(),
            _ => self.plain_statement(),
        }
    }

    /// Stores in an element the one before it plus the invariant.
    fn running_sum(&mut self) {
        let ((address, stride), access) = (self.element(Type::I64), Access::aligned(8));
        let before = self.builder.offset(address, -8 * stride);
        let old = self.builder.load(Type::I64, before, access);
        let sum = self.builder.binary(Op::Add, old, self.invariant);
        self.builder.store(address, sum, access);
    }

    /// Copies an element, reads the original again, and perhaps overwrites the copy.
    fn adjusted_copy(&mut self) {
        let ty = self.random.pick(&[Type::I16, Type::I32, Type::I64]);
        let (from, to, access) = (self.element(ty).0, self.element(ty).0, Access::aligned(ty.align()));
        let value = self.builder.load(ty, from, access);
        self.builder.store(to, value, access);
        let (again, [adjust, join]) = (self.builder.load(ty, from, access), [(); 2].map(|()| self.builder.block()));
        let is_negative = self.builder.binary_int(Op::SLt, again, 0);
        self.builder.branch(is_negative, adjust, join);
        self.builder.switch_to(adjust);
        let adjusted = self.builder.binary_int(Op::Add, value, 5);
        self.builder.store(to, adjusted, access);
        self.builder.jump(join);
        self.builder.switch_to(join);
    }

    fn plain_statement(&mut self) {
        let stores = self.statement();
        self.store_all(stores);
    }

    /// Statements behind branches that nest at most so deep.
    fn conditional(&mut self, depth: u32) {
        let (test, [yes, no, join]) = (self.test(0), [(); 3].map(|()| self.builder.block()));
        self.builder.branch(test, yes, no);
        for arm in [yes, no] {
            self.builder.switch_to(arm);
            match self.random.below(4) {
                0 if depth > 1 => self.conditional(depth - 1),
                1 | 2 if arm == no => {}
                _ => self.plain_statement(),
            }
            self.builder.jump(join);
        }
        self.builder.switch_to(join);
    }

    /// Keeps the best of some values in one total, or the last that passes a test, and another value beside it.
    fn search(&mut self) {
        let [(best, ty), (other, other_type)] = [self.totals[0], self.totals[1]];
        let (old, any) = (self.builder.read(best), self.stored_value(ty, 0));
        // Few different values make many ties.
        let (new, op) = (self.builder.binary_int(Op::And, any, 0x83), self.random.pick(&[Op::SLt, Op::SLe, Op::ULt]));
        let test = match self.random.below(3) {
            0 => self.test(0),
            1 => self.builder.binary(op, old, new),
            _ => self.builder.binary(op, new, old),
        };
        let (old_other, new_other) = (self.builder.read(other), self.stored_value(other_type, 0));
        let holds = self.random.one_in(2);
        for (total, old, new) in [(best, old, new), (other, old_other, new_other)] {
            let kept = if holds { self.builder.select(test, new, old) } else { self.builder.select(test, old, new) };
            self.builder.write(total, kept);
        }
    }

    /// Ends the body with the steps of the pointers that it used, and starts them in `setup`.
    fn step_pointers(&mut self, setup: Block, header: Block) {
        let pointers = if let Walk::Pointers(pointers) = &self.walk { pointers.clone() } else { Vec::new() };
        for &(_, stride, pointer) in &pointers {
            let old = self.builder.read(pointer);
            let new = self.builder.offset(old, stride);
            self.builder.write(pointer, new);
        }
        self.builder.jump(header);
        self.builder.switch_to(setup);
        pointers.iter().for_each(|&(array, _, pointer)| self.builder.write(pointer, array));
        self.builder.jump(header);
    }

    /// Builds one statement for each of a few lanes, and gives an `i64`.
    pub(super) fn lanes(&mut self) -> Node {
        self.strides = &[1];
        for _ in 0..=self.random.below(2) {
            let count = (16 / self.usual.bytes() as usize * self.random.pick(&[1, 1, 2, 2, 4])).min(32);
            let mut lanes: Vec<i64> = (0..(count + self.random.below(4) / 3) as i64).collect();
            if self.random.one_in(4) {
                lanes.swap(0, self.random.below(count));
            }
            let (is_late, choices, mut stores) = (!self.random.one_in(3), self.random.clone(), Vec::new());
            for lane in lanes {
                self.random = choices.clone();
                self.walk = Walk::Index(self.builder.int(Type::I64, lane));
                stores.extend(self.statement());
                if !is_late {
                    self.store_all(std::mem::take(&mut stores));
                }
            }
            self.store_all(stores);
        }
        self.invariant
    }

    /// Builds a loop whose every iteration does the same to each field of a record, and gives an `i64`.
    pub(super) fn records(&mut self) -> Node {
        let (fields, zero) = (self.random.pick(&[2, 2, 3, 4, 4, 5, 8]), self.builder.int(Type::I64, 0));
        let (counter, [header, body, exit]) =
            (self.builder.variable(Type::I64), [(); 3].map(|()| self.builder.block()));
        self.builder.write(counter, zero);
        self.builder.jump(header);
        self.builder.switch_to(header);
        let (first, length) = (self.builder.read(counter), self.builder.param(self.arrays.len()));
        let goes_on = self.builder.binary(Op::SLt, first, length);
        self.builder.branch(goes_on, body, exit);
        self.builder.switch_to(body);
        self.strides = &[1];
        let mut order: Vec<i64> = (0..fields).collect();
        order.swap(0, self.random.below(2 * fields as usize).saturating_sub(fields as usize));
        let (statements, choices) = (1 + self.random.below(2), self.random.clone());
        for field in order {
            self.random = choices.clone();
            self.walk = Walk::Index(self.builder.binary_int(Op::Add, first, field));
            for _ in 0..statements {
                let (address, depth) = (self.element(self.usual).0, self.random.below(3) as u32);
                let value = self.stored_value(self.usual, depth);
                self.store_all(vec![(address, value)]);
            }
        }
        let step = self.builder.int(Type::I64, fields);
        let next = self.builder.binary_with(Op::Add, Flags::NO_SIGNED_WRAP, first, step);
        self.builder.write(counter, next);
        self.builder.jump(header);
        self.builder.switch_to(exit);
        self.invariant
    }

    fn store_all(&mut self, stores: Vec<Store>) {
        for (address, value) in stores {
            self.builder.store(address, value, Access::aligned(self.builder.ty(value).align()));
        }
    }

    fn statement(&mut self) -> Vec<Store> {
        if self.random.one_in(3) {
            self.accumulate();
            return Vec::new();
        }
        let ty = self.element_type();
        let (address, stride) = self.element(ty);
        let mut stores = Vec::new();
        // A stride that skips elements mostly fills them too.
        for field in 0..if self.random.one_in(6) { 1 } else { stride.abs() } {
            let depth = self.random.below(3) as u32;
            let mut value = self.stored_value(ty, depth);
            if self.random.one_in(8) {
                value = self.delayed(value);
            }
            if ty.is_int() && self.random.one_in(8) {
                let earlier = self.builder.offset(address, self.random.pick(&[-1, -1, -4, -8]) * i64::from(ty.bytes()));
                let old = self.builder.load(ty, earlier, Access::aligned(ty.align()));
                value = self.builder.binary(Op::Add, old, value);
            }
            stores.push((self.builder.offset(address, field * i64::from(ty.bytes())), value));
            if stride > 1 && self.random.one_in(2) {
                self.store_all(std::mem::take(&mut stores));
            }
        }
        stores
    }

    /// What a value was when this place was last reached.
    fn delayed(&mut self, value: Node) -> Node {
        let Some(&(last, _)) = self.delays.iter().find(|delay| delay.1 == self.builder.ty(value)) else { return value };
        let old = self.builder.read(last);
        self.builder.write(last, value);
        old
    }

    fn accumulate(&mut self) {
        let (total, ty) = self.random.pick(&self.totals);
        let op = self.random.pick(&[Op::Add, Op::Add, Op::Add, Op::Sub, Op::Xor, Op::Or, Op::SMax, Op::UMin]);
        let depth = self.random.below(3) as u32;
        let (old, term) = (self.builder.read(total), self.stored_value(ty, depth));
        let mut new = self.builder.binary(op, old, term);
        if self.random.one_in(3) {
            let test = self.test(0);
            new = if self.random.one_in(2) {
                self.builder.select(test, new, old)
            } else {
                self.builder.select(test, old, new)
            };
        }
        self.builder.write(total, new);
    }
}
