//! Making the nodes of a recipe.
//!
//! A step becomes as many vectors as its lanes fill, so wide types have more *parts* than narrow ones. Lanes that
//! would fill only half of a wide vector take a narrow one.

use firth_ir::internal::*;
use firth_ir::{Function, Lane, Node, NodeData, Op, Table, Type};
use smallvec::SmallVec;

use super::recipe::{Action, Recipe, Step};
use super::terms::{Operands, Source, Term, Terms};

/// The vectors for one value, from the lowest lanes.
pub(super) type Parts = SmallVec<[Node; 4]>;

pub(super) struct Lanes<'a> {
    pub function: &'a mut Function,
    terms: &'a Terms,
    recipe: &'a Recipe,
    /// How many lanes there are. Those of the narrowest type must fill a vector.
    count: u32,
    parts: Table<Step, Parts>,
    /// The operations that had to be pinned, in their order. The vectorizer takes them away and lists them.
    pub pinned: Vec<Node>,
}

impl<'a> Lanes<'a> {
    pub fn new(function: &'a mut Function, terms: &'a Terms, recipe: &'a Recipe, count: u32) -> Self {
        Lanes {
            function,
            terms,
            recipe,
            count,
            parts: Table::filled(recipe.steps.len(), Parts::new()),
            pinned: Vec::new(),
        }
    }

    /// The type of each part for lanes of type `ty`, and how many parts there are.
    pub fn layout(&self, ty: Type) -> (Type, usize) {
        let parts = self.recipe.parts(self.count, ty.bits());
        (ty.vector(self.count * ty.bits() / parts).expect("terms have only types that have vectors"), parts as usize)
    }

    /// Gives the parts of a term that is loaded or that counts. They come before any that depend on them are asked for.
    pub fn provide(&mut self, term: Term, parts: Parts) {
        let ty = self.function.ty(parts[0]).lane();
        if let Some(&step) = self.recipe.results.get(&(term, ty)) {
            self.parts[step] = parts;
        }
    }

    /// The parts of a term, in a type that the recipe was asked for.
    pub fn of(&mut self, term: Term, ty: Type) -> Parts {
        self.step(self.recipe.results[&(term, ty)])
    }

    /// The parts that hold some scalars, over and over.
    pub fn gathered(&mut self, ty: Type, scalars: &[Node]) -> Parts {
        let (vector, count) = self.layout(ty);
        gather_parts(self.function, vector, count, scalars)
    }

    fn step(&mut self, step: Step) -> Parts {
        if !self.parts[step].is_empty() {
            return self.parts[step].clone();
        }
        let data = &self.recipe.steps[step];
        let (vector, count) = self.layout(data.ty);
        let operands: Operands<Parts> = match &data.action {
            Action::Apply(_, _, operands) => operands.iter().map(|&operand| self.step(operand)).collect(),
            Action::Resize(_, operand) | Action::Shuffle(operand, _) | Action::Negate(operand, _) => {
                [self.step(*operand)].into_iter().collect()
            }
            &Action::Slide(before, now) => [self.step(before), self.step(now)].into_iter().collect(),
            Action::Input(_) | Action::Zero => Operands::new(),
        };
        let (function, pinned) = (&mut *self.function, &mut self.pinned);
        function.position = data.position;
        self.parts[step] = match data.action {
            Action::Zero => Parts::from_elem(function.bits(vector, 0), count),
            Action::Input(term) => match &self.terms.0[term].source {
                &Source::Uniform(scalar) => Parts::from_elem(splat(function, vector, scalar), count),
                &Source::Constant(bits) => {
                    let scalar = function.bits(self.terms.0[term].ty, bits);
                    Parts::from_elem(splat(function, vector, scalar), count)
                }
                Source::Gathered(all) => gather_parts(function, vector, count, all),
                _ => unreachable!("the vectorizer provides the other inputs"),
            },
            Action::Shuffle(_, ref lanes) => {
                let source = |lane: u32| lanes[lane as usize % lanes.len()];
                operands[0].iter().map(|&part| shuffle(function, part, part, source)).collect()
            }
            Action::Negate(_, ref lanes) => {
                let mut marks = lanes.iter().copied().cycle();
                operands[0].iter().map(|&part| negate(function, part, &mut marks)).collect()
            }
            Action::Slide(..) => {
                let earlier = operands[0].last().into_iter().chain(&operands[1]);
                let slide = |(&low, &high)| shuffle(function, low, high, |lane| lane + vector.lanes() - 1);
                earlier.zip(&operands[1]).map(slide).collect()
            }
            Action::Apply(op, flags, _) => {
                let one_part = |part: usize| {
                    let operands: Operands<Node> = operands.iter().map(|parts| parts[part]).collect();
                    function.make_in(NodeData::new(op, vector, &operands).with_flags(flags), pinned)
                };
                (0..count).map(one_part).collect()
            }
            Action::Resize(op, _) if function.ty(operands[0][0]).lane().bits() < data.ty.bits() => {
                operands[0].iter().flat_map(|&part| widen(function, op, vector, part, pinned)).collect()
            }
            Action::Resize(op, _) => operands[0]
                .chunks(operands[0].len() / count)
                .map(|some| narrow(function, op, vector, some, pinned))
                .collect(),
        };
        self.parts[step].clone()
    }
}

/// A pinned load of each of `count` vectors that follow one another from `address`. The caller lists them.
pub(super) fn loads(function: &mut Function, vector: Type, count: usize, address: Node, access: u64) -> Parts {
    let load = |part: usize| {
        let address = function.binary_int(Op::PtrAdd, address, part as i64 * i64::from(vector.bytes()));
        function.pin(NodeData::new(Op::Load, vector, &[address]).with_payload(access))
    };
    (0..count).map(load).collect()
}

/// Likewise a store of each part.
pub(super) fn stores(function: &mut Function, parts: &[Node], address: Node, access: u64) -> Parts {
    let store = |(&part, index): (&Node, i64)| {
        let address = function.binary_int(Op::PtrAdd, address, index * i64::from(function.ty(part).bytes()));
        function.pin(NodeData::new(Op::Store, Type::Void, &[address, part]).with_payload(access))
    };
    parts.iter().zip(0..).map(store).collect()
}

/// A vector with a scalar's low bits in each lane, or with the mask for a `bool`.
pub(super) fn splat(function: &mut Function, vector: Type, scalar: Node) -> Node {
    let lane = function.resize(Op::SignExtend, vector.lane(), scalar);
    function.unary(Op::Splat, vector, lane)
}

/// So many vectors that hold some scalars, over and over.
fn gather_parts(function: &mut Function, vector: Type, count: usize, scalars: &[Node]) -> Parts {
    let lanes: Vec<Node> = scalars.iter().copied().cycle().take(count * vector.lanes() as usize).collect();
    lanes.chunks(vector.lanes() as usize).map(|some| gather(function, vector, some)).collect()
}

/// A vector whose first lane is `scalar`. The others may be anything.
fn first_lane(function: &mut Function, vector: Type, scalar: Node) -> Node {
    let any = function.undef(vector);
    function.make(NodeData::new(Op::InsertLane, vector, &[any, scalar]))
}

/// A narrow vector that has twice the two lanes of type `lane` whose bits are those of the `f64` `pair`.
pub(super) fn pair_twice(function: &mut Function, lane: Type, pair: Node) -> Node {
    let low = first_lane(function, Type::Vector(Lane::F64, 2), pair);
    let low = recast(function, lane, low);
    shuffle(function, low, low, |lane| lane % 2)
}

/// The low 64 bits of a narrow vector, as an `f64`.
pub(super) fn first_pair(function: &mut Function, vector: Node) -> Node {
    let pairs = recast(function, Type::F64, vector);
    function.unary(Op::ExtractLane, Type::F64, pairs)
}

/// Flips the sign of each float for which `marks` gives true.
fn negate(function: &mut Function, floats: Node, marks: &mut impl Iterator<Item = bool>) -> Node {
    let ty = function.ty(floats);
    let signs = marks.take(ty.lanes() as usize).map(|is_marked| u128::from(is_marked) << (ty.lane().bits() - 1));
    let (signs, bits) =
        (function.vector_constant(ty.comparison(), signs), recast(function, ty.comparison().lane(), floats));
    let flipped = function.binary(Op::Xor, bits, signs);
    recast(function, ty.lane(), flipped)
}

/// A narrow vector of floats. They are in vector registers already, and merging those in pairs is quickest.
fn merge_floats(function: &mut Function, vector: Type, scalars: &[Node]) -> Node {
    if let &[low, high] = scalars {
        let low = first_lane(function, vector, low);
        if vector.lanes() == 2 {
            return function.make(NodeData::new(Op::InsertLane, vector, &[low, high]).with_payload(1));
        }
        let high = first_lane(function, vector, high);
        return shuffle(function, low, high, |lane| lane / 2 + lane % 2 * 4);
    }
    let [low, high] = [&scalars[..2], &scalars[2..]].map(|pair| merge_floats(function, vector, pair));
    shuffle(function, low, high, |lane| lane % 2 + lane / 2 * 4)
}

/// The vector of some scalars.
pub(super) fn gather(function: &mut Function, vector: Type, scalars: &[Node]) -> Node {
    if vector.is_wide() {
        let (low, high) = scalars.split_at(scalars.len() / 2);
        let [low, high] = [low, high].map(|half| gather(function, vector.half(), half));
        return function.concat(low, high);
    }
    let lanes: Vec<Node> =
        scalars.iter().map(|&scalar| function.resize(Op::SignExtend, vector.lane(), scalar)).collect();
    let known: Vec<Option<u128>> = lanes.iter().map(|&lane| function.constant(lane)).collect();
    if vector.lane().is_float() && known.iter().filter(|bits| bits.is_none()).count() > 1 {
        return merge_floats(function, vector, &lanes);
    }
    let mut result = function.vector_constant(vector, known.iter().map(|bits| bits.unwrap_or(0)));
    for (index, &lane) in lanes.iter().enumerate().filter(|&(index, _)| known[index].is_none()) {
        result = function.make(NodeData::new(Op::InsertLane, vector, &[result, lane]).with_payload(index as u64));
    }
    result
}

/// The scalars in some vectors.
pub(super) fn scalars(function: &mut Function, parts: &[Node]) -> Vec<Node> {
    let mut lanes = Vec::new();
    for &part in parts {
        let ty = function.ty(part);
        let halves: Parts =
            if ty.is_wide() { (0..2).map(|which| function.half(part, which)).collect() } else { [part][..].into() };
        for half in halves {
            let data = NodeData::new(Op::ExtractLane, ty.lane(), &[half]);
            lanes.extend((0..ty.half().lanes()).map(|lane| function.make(data.with_payload(lane.into()))));
        }
    }
    lanes
}

/// A vector as lanes of another type.
pub(super) fn recast(function: &mut Function, lane: Type, vector: Node) -> Node {
    let ty = lane.vector(function.ty(vector).bits()).expect("the type has vectors");
    function.unary(Op::Bitcast, ty, vector)
}

/// The vector whose each lane is the one of `a` and then `b` that `source` gives for it.
fn shuffle(function: &mut Function, a: Node, b: Node, source: impl Fn(u32) -> u32) -> Node {
    let ty = function.ty(a);
    let indices = function.vector_constant(ty.comparison(), (0..ty.lanes()).map(|lane| source(lane).into()));
    function.make(NodeData::new(Op::Shuffle, ty, &[a, b, indices]))
}

/// Every other lane of two vectors, from lane 0 or 1.
pub(super) fn alternate_lanes(function: &mut Function, a: Node, b: Node, first: u32) -> Node {
    shuffle(function, a, b, |lane| first + 2 * lane)
}

/// The lanes of two vectors in turn, as two vectors.
pub(super) fn interleave(function: &mut Function, a: Node, b: Node) -> [Node; 2] {
    let count = function.ty(a).lanes();
    [0, count / 2].map(|first| shuffle(function, a, b, |lane| first + lane / 2 + lane % 2 * count))
}

/// The lanes in the opposite order. Within a doubleword that is done by rotations, which every processor has.
pub(super) fn reverse(function: &mut Function, vector: Node) -> Node {
    let lane = function.ty(vector).lane();
    let mut result = recast(function, if lane.bits() < 32 { Type::I32 } else { lane }, vector);
    let count = function.ty(result).lanes();
    result = shuffle(function, result, result, |lane| count - 1 - lane);
    for ty in [Type::I32, Type::I16].into_iter().filter(|ty| ty.bits() > lane.bits()) {
        result = recast(function, ty, result);
        let half = function.int(ty, (ty.bits() / 2).into());
        let amounts = splat(function, function.ty(result), half);
        result = function.binary(Op::RotateLeft, result, amounts);
    }
    recast(function, lane, result)
}

/// The vectors of type `to` that hold the lanes of `part`, each converted to twice its width.
fn widen(function: &mut Function, op: Op, to: Type, part: Node, pinned: &mut Vec<Node>) -> SmallVec<[Node; 2]> {
    let mut convert = |function: &mut Function, to, from| function.make_in(NodeData::new(op, to, &[from]), pinned);
    if function.ty(part).is_wide() {
        let halves = [0, 1].map(|which| function.half(part, which));
        halves.map(|half| convert(function, to, half)).into()
    } else if to.is_wide() {
        [convert(function, to, part)][..].into()
    } else {
        let both = convert(function, to.doubled(), part);
        [0, 1].map(|which| function.half(both, which)).into()
    }
}

/// The vector of type `to` that holds the lanes of one or two parts, each converted to half its width.
fn narrow(function: &mut Function, op: Op, to: Type, parts: &[Node], pinned: &mut Vec<Node>) -> Node {
    let mut convert = |function: &mut Function, to, from| function.make_in(NodeData::new(op, to, &[from]), pinned);
    match *parts {
        [low, high] if op == Op::Truncate => {
            let [low, high] = [low, high].map(|part| recast(function, to.lane(), part));
            alternate_lanes(function, low, high, 0)
        }
        [low, high] if !to.is_wide() => {
            let both = function.concat(low, high);
            convert(function, to, both)
        }
        [low, high] => {
            let [low, high] = [low, high].map(|part| convert(function, to.half(), part));
            function.concat(low, high)
        }
        _ => convert(function, to, parts[0]),
    }
}

/// Joins some parts with `op` into one.
pub(super) fn join_parts(function: &mut Function, op: Op, parts: &[Node]) -> Node {
    parts[1..].iter().fold(parts[0], |all, &part| function.binary(op, all, part))
}

/// Joins the lanes of a vector with `op` into a scalar: the upper half with the lower, until one is left.
pub(super) fn join_lanes(function: &mut Function, op: Op, mut totals: Node) -> Node {
    if function.ty(totals).is_wide() {
        let halves = [0, 1].map(|which| function.half(totals, which));
        totals = join_parts(function, op, &halves);
    }
    let lane = function.ty(totals).lane();
    for bits in [64, 32, 16, 8].into_iter().filter(|&bits| bits >= lane.bits()) {
        let words = recast(function, Type::I32, totals);
        let upper = if bits >= 32 {
            shuffle(function, words, words, |lane| (lane + bits / 32) % 4)
        } else {
            let amount = function.int(Type::I32, bits.into());
            let amounts = splat(function, function.ty(words), amount);
            function.binary(Op::LShr, words, amounts)
        };
        let upper = recast(function, lane, upper);
        totals = function.binary(op, totals, upper);
    }
    function.unary(Op::ExtractLane, lane, totals)
}
