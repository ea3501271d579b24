//! Random statements that make promises about memory, and keep them: alias tags, `restrict`, atomics and aggregates.

use super::Random;
use super::program::{Generator, INTS, RECORD_SIZE, TYPES};
use crate::{
    Access, AliasTag, Attributes, Builder, Data, Function, Layout, Linkage, Module, Node, Op, Ordering, Param,
    Relocation, Signature, Symbol, Type,
};

/// The typed memory has a row of cells for each class and member, and a last row whose cells change their type.
const ROW: i64 = 32;
const ROWS: i64 = 17;

/// Makes an empty function with the settings of the whole module, so that inlining changes none.
type Blank<'a> = &'a dyn Fn(Signature) -> Function;

/// What the statements need of their module.
pub(super) struct Fixtures {
    /// Two pointers to the typed memory, which the optimizer cannot know to be equal.
    handles: Symbol,
    /// Returns an aggregate that is computed from the one that it takes.
    reshape: (Symbol, Signature),
    /// Mixes the words at its second parameter into those at its first. Both are `restrict`.
    blend: (Symbol, Signature),
}

impl Fixtures {
    pub fn add_to(module: &mut Module, random: &mut Random, blank: Blank<'_>) -> Fixtures {
        let cells = module.declare_data("cells", Linkage::External, 16);
        module.define_data(cells, Data::new((ROWS * ROW) as u64, Vec::new()));
        let (handles, mut pointers) = (module.declare_data("handles", Linkage::External, 8), Data::new(16, Vec::new()));
        pointers.relocations = [0, 8].map(|offset| Relocation::pointer(offset, cells, 0)).into();
        module.define_data(handles, pointers);
        let bodies = [("reshape", reshape(random, blank)), ("blend", blend(random, blank))];
        let [reshape, blend] = bodies.map(|(name, body)| {
            let (symbol, signature) = (module.declare_function(name, Linkage::Internal), body.signature.clone());
            module.symbols[symbol].attributes = random.pick(&[Attributes::NONE, Attributes::NO_INLINE]);
            module.define_function(symbol, body);
            (symbol, signature)
        });
        Fixtures { handles, reshape, blend }
    }
}

fn reshape(random: &mut Random, blank: Blank<'_>) -> Function {
    let (size, mut fields, mut offset) = (random.pick(&[8, 16, RECORD_SIZE as u64]), Vec::new(), 0);
    while offset < size {
        let ty = random.pick(TYPES);
        if offset % u64::from(ty.bytes()) == 0 {
            fields.push((offset, ty));
            offset += u64::from(ty.bytes());
        }
    }
    let layout = Box::new(Layout::new(size, 8, fields.clone()));
    let signature = Signature::new([Param::AggregateResult(layout.clone()), Param::Aggregate(layout)], []);
    let mut function = blank(signature);
    let mut builder = Builder::new(&mut function);
    let [result, given] = [0, 1].map(|index| builder.param(index));
    for (offset, ty) in fields {
        let [to, from] = [result, given].map(|base| builder.offset(base, offset as i64));
        let (bits, access) = (Type::int(ty.bits()).expect("it is a scalar"), Access::aligned(ty.align()));
        let old = builder.load(bits, from, access);
        let new = builder.binary_int(Op::Add, old, random.below(3) as i64);
        builder.store(to, new, access);
        // The caller's aggregate must not see this.
        builder.store(from, new, access);
    }
    builder.ret(&[]);
    function
}

fn blend(random: &mut Random, blank: Blank<'_>) -> Function {
    let signature = Signature::new([Type::POINTER; 2], []);
    let mut function = Function { restrict_params: vec![0, 1], ..blank(signature) };
    let mut builder = Builder::new(&mut function);
    for _ in 0..6 {
        let [to, from] = [0, 1].map(|index| {
            let base = builder.param(index);
            builder.offset(base, 4 * random.below(RECORD_SIZE as usize / 4) as i64)
        });
        let [old, other] = [to, from].map(|address| builder.load(Type::I32, address, Access::aligned(4)));
        let new = builder.binary(random.pick(&[Op::Add, Op::Xor]), old, other);
        builder.store(to, new, Access::aligned(4));
    }
    builder.ret(&[]);
    function
}

impl Generator<'_> {
    pub fn promising_statement(&mut self) {
        match self.random.below(8) {
            0..=2 => self.typed_accesses(),
            3 => self.change_of_type(),
            4 | 5 => self.atomic(),
            6 => self.pass_aggregate(),
            _ => self.pass_restricted(),
        }
    }

    fn keep(&mut self, value: Node) {
        let (variable, ty) = self.random.pick(&self.variables);
        let value = self.convert(value, ty);
        self.builder.write(variable, value);
    }

    /// An address in the typed memory, through one of its two pointers.
    fn cell(&mut self, offset: i64) -> Node {
        let handles = self.builder.symbol_address(self.fixtures.handles);
        let handle = self.builder.offset(handles, self.random.pick(&[0, 8]));
        let base = self.builder.load(Type::POINTER, handle, Access::aligned(8).tagged(AliasTag::new(100, 0)));
        self.builder.offset(base, offset)
    }

    fn typed_accesses(&mut self) {
        for _ in 0..4 {
            let (ty, member) = (self.random.pick(INTS), self.random.pick(&[1, 2]));
            let size = i64::from(ty.bytes());
            let offset = (2 * size - member) * ROW + size * self.random.pick(&[0, 0, 1]);
            let tag = AliasTag::new(self.random.pick(&[size, size, 0]) as u16, self.random.pick(&[member, 0]) as u32);
            let (address, access) = (self.cell(offset), Access::aligned(ty.align()).tagged(tag));
            if self.random.one_in(2) {
                let value = self.expression(ty, 1);
                self.builder.store(address, value, access);
            } else {
                let value = self.builder.load(ty, address, access);
                self.keep(value);
            }
        }
    }

    /// Each store gives the cell a new type, and must stay after the load of the old one.
    fn change_of_type(&mut self) {
        let mut value = self.expression(Type::I64, 1);
        for class in [20, 21, 20] {
            let access = Access::aligned(8).tagged(AliasTag::new(class, 0));
            let [to, from] = [(); 2].map(|()| self.cell((ROWS - 1) * ROW));
            self.builder.store(to, value, access);
            value = self.builder.load(Type::I64, from, access);
            self.keep(value);
            value = self.builder.binary_int(Op::Add, value, self.random.pick(&[0, 1]));
        }
    }

    fn atomic(&mut self) {
        let ty = self.random.pick(INTS);
        let ((address, access), value) = (self.place(ty), self.expression(ty, 1));
        let access = access.volatile(false).atomic(self.random.pick(&[Ordering::Relaxed, Ordering::Sequential]));
        let old = match self.random.pick(&[Op::Load, Op::Store, Op::AtomicSwap, Op::AtomicAdd, Op::CompareSwap]) {
            Op::Store => return self.builder.store(address, value, access),
            Op::Load => self.builder.load(ty, address, access),
            Op::CompareSwap => {
                let present = self.builder.load(ty, address, access);
                let expected = self.builder.binary_int(Op::Add, present, self.random.pick(&[0, 1]));
                self.builder.operation(Op::CompareSwap, ty, &[address, expected, value], access.pack())
            }
            op => self.builder.operation(op, ty, &[address, value], access.pack()),
        };
        self.keep(old);
    }

    fn pass_aggregate(&mut self) {
        let ((callee, signature), from) = (&self.fixtures.reshape, self.random.pick(&self.pointers));
        self.builder.call_symbol(*callee, signature, &[self.record, from]);
    }

    /// No other pointer leads to the record.
    fn pass_restricted(&mut self) {
        let ((callee, signature), mut args) = (&self.fixtures.blend, [self.record, self.random.pick(&self.pointers)]);
        args.rotate_left(self.random.below(2));
        self.builder.call_symbol(*callee, signature, &args);
    }
}
