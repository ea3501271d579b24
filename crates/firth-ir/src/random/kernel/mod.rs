//! Random modules that are one kernel over arrays, of the kinds that unrolling and the vectorizers look for.
//!
//! The kernel is called with many lengths, and with arrays that overlap at many distances or not at all. Integers,
//! `f32`s and `f64`s each have a region of their own, and floats stay small, so no NaN arises.

mod control;
mod value;

use super::{Random, float_bits};
use crate::{
    Access, Attributes, Builder, Data, Function, Linkage, Module, Node, Op, Signature, Symbol, SymbolData, SymbolKind,
    Type, Variable,
};

/// The most iterations of a loop.
const MAX_LENGTH: usize = 75;
/// How many bytes a kernel may access on either side of an array's address.
const REACH: i64 = 1400;
const REGION_SIZE: i64 = 4 * REACH;
/// What each region holds, and how many arrays lie in it.
const REGIONS: [Type; 3] = [Type::I64, Type::F32, Type::F64];
const ARRAYS: usize = 3;
const CALLS: usize = 6;

/// What a kernel is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// A counted loop.
    Loop,
    /// The same statements for each of a few neighbouring elements.
    Straight,
    /// Two short loops, of which the inner goes down a column.
    Nest,
    /// A loop over an `i32` index with one statement, of which the vectorizer takes many more.
    SimpleLoop,
    /// A loop with the same statements for each of a few neighbouring elements.
    Records,
    /// A loop that adds up quotients of floats.
    Quotients,
}

/// A module with the same `entry` and `observe` as those of [`module`](super::module).
pub fn kernels(seed: u64, shape: Shape) -> Module {
    let (mut module, mut random) = (Module::new("kernels"), Random::new(seed));
    let observe = module.declare(SymbolData::new("observe", SymbolKind::Function, Linkage::External));
    let regions = REGIONS.map(|ty| {
        let name = format!("{ty}s");
        let symbol =
            module.declare(SymbolData { align: 8, ..SymbolData::new(name, SymbolKind::Data, Linkage::Internal) });
        let mut element = || match random.word() {
            word if ty.is_float() => float_bits(ty, f64::from(word as i16) / 37.0),
            word => u128::from(word & random.pick(&[u64::MAX, u64::MAX, 0x80ff_00ff_8001_ff7f])),
        };
        let bytes = std::iter::repeat_with(|| element().to_le_bytes().into_iter().take(ty.bytes() as usize)).flatten();
        module.define_data(symbol, Data::new(REGION_SIZE as u64, bytes.take(REGION_SIZE as usize).collect()));
        symbol
    });

    // After the arrays come the length and an invariant.
    let signature = Signature::new([Type::I64; REGIONS.len() * ARRAYS + 2], [Type::I64]);
    let mut function = Function::new(signature.clone());
    (function.trapping_math, function.quiet_nans) = (!seed.is_multiple_of(3), !seed.is_multiple_of(5));
    Kernel::new(Builder::new(&mut function), random.word(), regions, shape).build(shape);
    let data = SymbolData::new("kernel", SymbolKind::Function, Linkage::External);
    let kernel = module.declare(SymbolData { attributes: Attributes::NO_INLINE, ..data });
    module.define_function(kernel, function);

    let mut function = Function::new(Signature::new([Type::I64], [Type::I64]));
    let mut builder = Builder::new(&mut function);
    let [kernel, observe] = [kernel, observe].map(|symbol| builder.symbol_address(symbol));
    for call in 0..CALLS {
        let args = arguments(&mut builder, &mut random, regions, call);
        let result = builder.call(kernel, &signature, Attributes::NONE, &args);
        builder.call(observe, &Signature::new([Type::I64], []), Attributes::NONE, &result);
    }
    let sum = checksum(&mut builder, regions);
    builder.ret(&[sum]);
    let entry = module.declare(SymbolData::new("entry", SymbolKind::Function, Linkage::External));
    module.define_function(entry, function);
    module
}

/// In every other call the arrays of a region lie close together.
fn arguments(builder: &mut Builder<'_>, random: &mut Random, regions: [Symbol; 3], call: usize) -> Vec<Node> {
    let mut args = Vec::new();
    for (region, array) in regions.into_iter().flat_map(|region| (0..ARRAYS as i64).map(move |array| (region, array))) {
        let near = 8 * random.pick(&[0, 0, 1, 2, 3, 4, 7, 8, 9, 16]);
        let base = builder.symbol_address(region);
        args.push(builder.offset(base, REACH + if call.is_multiple_of(2) { array * REACH } else { near }));
    }
    let length = if call < 2 {
        32 + random.below(MAX_LENGTH - 31)
    } else {
        random.pick(&[0, 1, 2, 3, 4, 7, 8, 16, 17, 31, 32, 33, 48, 64])
    };
    args.extend([builder.int(Type::I64, length as i64), builder.bits(Type::I64, random.edge_value(Type::I64))]);
    args
}

fn checksum(builder: &mut Builder<'_>, regions: [Symbol; 3]) -> Node {
    let [offset, sum] = [(); 2].map(|()| builder.variable(Type::I64));
    let (zero, [body, exit]) = (builder.int(Type::I64, 0), [(); 2].map(|()| builder.block()));
    [offset, sum].into_iter().for_each(|variable| builder.write(variable, zero));
    builder.jump(body);
    builder.switch_to(body);
    let (at, mut total) = (builder.read(offset), builder.read(sum));
    for region in regions {
        let base = builder.symbol_address(region);
        let address = builder.binary(Op::PtrAdd, base, at);
        let (word, scaled) =
            (builder.load(Type::I64, address, Access::aligned(8)), builder.binary_int(Op::Mul, total, 1_000_003));
        total = builder.binary(Op::Add, scaled, word);
    }
    let next = builder.binary_int(Op::Add, at, 8);
    builder.write(offset, next);
    builder.write(sum, total);
    let goes_on = builder.binary_int(Op::Ne, next, REGION_SIZE);
    builder.branch(goes_on, body, exit);
    builder.switch_to(exit);
    total
}

/// How the kernel reaches the elements of the current iteration or lane.
enum Walk {
    /// By an `i64` that lies between zero and a little over the most iterations.
    Index(Node),
    /// By pointers that step, each for an array and a stride, and made when first wanted.
    Pointers(Vec<(Node, i64, Variable)>),
}

struct Kernel<'a> {
    builder: Builder<'a>,
    /// The choices that make a statement, which each lane repeats; and those in which lanes differ.
    random: Random,
    noise: Random,
    arrays: Vec<Node>,
    invariant: Node,
    /// The type of most elements.
    usual: Type,
    /// The strides that accesses choose from, in elements.
    strides: &'static [i64],
    walk: Walk,
    counter: Option<Node>,
    totals: Vec<(Variable, Type)>,
    /// What holds a value of each type from one iteration to the next.
    delays: Vec<(Variable, Type)>,
}

impl<'a> Kernel<'a> {
    fn new(mut builder: Builder<'a>, seed: u64, regions: [Symbol; 3], shape: Shape) -> Self {
        let mut random = Random::new(seed);
        let mut arrays: Vec<Node> = (0..REGIONS.len() * ARRAYS).map(|index| builder.param(index)).collect();
        // With one array at a known place, the distances between accesses are known too.
        if random.one_in(4) || shape == Shape::Nest {
            for (array, region) in arrays.chunks_mut(ARRAYS).zip(regions) {
                let base = builder.symbol_address(region);
                array
                    .iter_mut()
                    .zip([0, 0, 1])
                    .for_each(|(array, far)| *array = builder.offset(base, REACH + far * REACH));
            }
        }
        let usual: &[Type] = match shape {
            Shape::SimpleLoop => &[Type::I16, Type::I32, Type::I32, Type::I64, Type::F32, Type::F32, Type::F64],
            _ => &[Type::I8, Type::I8, Type::I16, Type::I32, Type::I32, Type::I64, Type::F32, Type::F64],
        };
        Kernel {
            invariant: builder.param(arrays.len() + 1),
            usual: random.pick(usual),
            strides: random.pick(&[
                &[1][..],
                &[1],
                &[1],
                &[1],
                &[-1],
                &[1, -1],
                &[1, 2],
                &[2],
                &[1, 4],
                &[1, 3],
                &[1, 1, 1, 3],
            ]),
            noise: Random::new(random.word()),
            walk: Walk::Pointers(Vec::new()),
            counter: None,
            totals: Vec::new(),
            delays: Vec::new(),
            builder,
            random,
            arrays,
        }
    }

    fn build(mut self, shape: Shape) {
        for _ in 0..2 {
            let ty = if self.usual.is_int() && self.random.one_in(3) {
                self.usual
            } else {
                self.random.pick(&[Type::I32, Type::I32, Type::I64])
            };
            let (total, start) = (self.builder.variable(ty), self.convert(self.invariant, ty));
            self.builder.write(total, start);
            self.totals.push((total, ty));
        }
        if matches!(shape, Shape::Loop | Shape::SimpleLoop) {
            let (last, start) = (self.builder.variable(self.usual), self.builder.bits(self.usual, 0));
            self.builder.write(last, start);
            self.delays.push((last, self.usual));
        }
        let mut result = match shape {
            Shape::Loop => self.counted_loop(),
            Shape::Straight => self.lanes(),
            Shape::Nest => self.nest(),
            Shape::Records => self.records(),
            Shape::SimpleLoop => self.simple_loop(Self::loop_statement),
            Shape::Quotients => self.sum_of_quotients(),
        };
        for (total, _) in self.totals.clone() {
            let total = self.builder.read(total);
            let (wide, scaled) = (self.convert(total, Type::I64), self.builder.binary_int(Op::Mul, result, 1_000_003));
            result = self.builder.binary(Op::Add, scaled, wide);
        }
        self.builder.ret(&[result]);
    }
}
