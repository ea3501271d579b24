//! What one step of a reduction takes in, as vectors.
//!
//! It does not matter to a sum which lane takes in what. So narrow values need not be widened one by one, if an
//! operation adds up their neighbouring lanes.

use firth_ir::analysis::Range;
use firth_ir::internal::*;
use firth_ir::{Node, NodeData, Op, Type};

use super::vector_loop::VectorLoop;
use crate::vectorize::lanes::{Parts, recast};
use crate::vectorize::recipe::mask_type;
use crate::vectorize::terms::{Source, Term, Terms};

#[derive(Clone, Copy)]
pub(super) enum Addend {
    /// Lane by lane, where the mask, if there is one, has this value.
    Whole(Term, Option<(Term, bool)>),
    /// The product of two values of 16 bits, summed in pairs.
    Products(Term, Term),
    /// The distance between two bytes, or between one and zero, summed in eights.
    Distances(Term, Option<Term>),
}

impl Addend {
    /// The narrow form in which a term of an integer sum can be added, if it has one.
    pub fn narrow(terms: &Terms, term: Term) -> Option<Addend> {
        let operands = |term: Term, wanted: &[Op]| match &terms.0[term].source {
            Source::Computed(op, operands) if wanted.contains(op) => Some(&operands[..]),
            _ => None,
        };
        let fits = |term: Term, bits: u32, range: Range| {
            terms.0[term].input_bits <= bits && range.contains(terms.0[term].range)
        };
        let is_byte = |&term: &Term| fits(term, 8, Range { low: 0, high: 255 });
        let inner = operands(term, &[Op::ZeroExtend, Op::SignExtend]).map_or(term, |narrower| narrower[0]);
        if let Some(&[difference]) = operands(inner, &[Op::Abs]).filter(|_| terms.0[inner].ty.bits() > 8)
            && let Some(&[a, b]) = operands(difference, &[Op::Sub]).filter(|ends| ends.iter().all(is_byte))
        {
            Some(Addend::Distances(a, Some(b)))
        } else if is_byte(&term) && terms.0[term].input_bits == 8 {
            Some(Addend::Distances(term, None))
        } else {
            let &[a, b] = operands(term, &[Op::Mul]).filter(|_| terms.0[term].ty == Type::I32)? else { return None };
            [a, b]
                .into_iter()
                .all(|factor| fits(factor, 16, Range::of_type(Type::I16)))
                .then_some(Addend::Products(a, b))
        }
    }

    /// The operation that adds up neighbouring lanes, with the types of its operands' lanes and of its result's.
    pub fn gatherer(self) -> Option<(Op, Type, Type)> {
        match self {
            Addend::Whole(..) => None,
            Addend::Products(..) => Some((Op::DotPairs, Type::I16, Type::I32)),
            Addend::Distances(..) => Some((Op::SumDistances, Type::I8, Type::I64)),
        }
    }

    /// The terms that it needs for a total of type `ty`, each with the type that it wants.
    pub fn inputs(self, ty: Type) -> [Option<(Term, Type)>; 2] {
        match self {
            Addend::Whole(value, mask) => [mask.map(|mask| (mask.0, mask_type(ty))), Some((value, ty))],
            Addend::Products(a, b) => [a, b].map(|factor| Some((factor, Type::I16))),
            Addend::Distances(a, b) => [Some(a), b].map(|end| Some((end?, Type::I8))),
        }
    }

    /// Its vectors, of the type of `neutral`.
    pub fn parts(self, vector_loop: &mut VectorLoop<'_>, neutral: Node) -> Parts {
        let vector = vector_loop.lanes.function.ty(neutral);
        let [first, second] = self.inputs(vector.lane()).map(|input| Some(vector_loop.lanes.of(input?.0, input?.1)));
        let function = &mut *vector_loop.lanes.function;
        let Some((op, _, lane)) = self.gatherer() else {
            let values = second.expect("a step has a value");
            let (Addend::Whole(_, Some((_, wanted))), Some(masks)) = (self, first) else { return values };
            let masked = |(&value, mask): (&Node, Node)| {
                if wanted { function.select(mask, value, neutral) } else { function.select(mask, neutral, value) }
            };
            return values.iter().zip(masks).map(masked).collect();
        };
        let gather = |(index, part): (usize, Node)| {
            let narrow = function.ty(part);
            let other = second.as_ref().map_or_else(|| function.bits(narrow, 0), |others| others[index]);
            let ty = lane.vector(narrow.bits()).expect("the type has vectors");
            let sums = function.make(NodeData::new(op, ty, &[part, other]));
            let sums = recast(function, vector.lane(), sums);
            let zero = function.bits(function.ty(sums), 0);
            if narrow.bits() < vector.bits() { function.concat(sums, zero) } else { sums }
        };
        first.into_iter().flatten().enumerate().map(gather).collect()
    }
}
