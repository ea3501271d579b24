//! What every lane computes, as a graph over the inputs in which the lanes differ.

use firth_ir::analysis::Range;
use firth_ir::internal::*;
use firth_ir::{Flags, Function, Node, Op, Position, Table, Target, Type, Typing};
use smallvec::SmallVec;

use super::NARROW_BITS;
use crate::loops::induction::Induction;

firth_ir::handle! {
    /// A value that has a scalar in each lane.
    pub Term, "t"
}

/// The most terms of one loop or tree. It also bounds the depth of each recursion over them.
pub(super) const MAX_TERMS: usize = 128;

pub(super) type Operands<T> = SmallVec<[T; 3]>;

/// Where a term's lanes come from.
pub(super) enum Source {
    /// One scalar for all of them.
    Uniform(Node),
    /// A scalar for each. If there are more lanes, the scalars repeat.
    Gathered(Vec<Node>),
    /// Memory. The vectorizer makes the loads.
    Loaded,
    /// The values of an induction variable. The vectorizer makes them too.
    Counter(Induction),
    /// These bits in every lane.
    Constant(u128),
    /// Vectors that one vector iteration leaves to the next. The vectorizer makes their phis.
    Carried,
    /// What `next` was in the iteration before: its lanes moved up by one, after the last lane of `carried`.
    Previous {
        carried: Term,
        next: Term,
    },
    Computed(Op, Operands<Term>),
    /// These lanes of another term, which fills one vector. If there are more lanes, they repeat.
    Shuffled(Term, Vec<u32>),
    /// The floats of another term, negated in the lanes that are marked. Those repeat too.
    Negated(Term, Vec<bool>),
}

impl Source {
    /// The terms that it is made from.
    pub fn operands(&self) -> Operands<Term> {
        match self {
            Source::Computed(_, operands) => operands.clone(),
            Source::Previous { carried, next } => [*carried, *next][..].into(),
            Source::Shuffled(term, _) | Source::Negated(term, _) => [*term][..].into(),
            _ => Operands::new(),
        }
    }
}

pub(super) struct TermData {
    pub source: Source,
    /// The type of a lane.
    pub ty: Type,
    /// The promises that all lanes make and that a vector can keep. Those not to wrap would poison a whole vector for
    /// the sake of a lane that a select throws away.
    pub flags: Flags,
    /// Whether any lane is a comparison that must raise no exception for a NaN.
    pub is_quiet: bool,
    /// What an integer can be in any lane.
    pub range: Range,
    /// The width at which its inputs arrive. Computing it in narrower lanes would take more work, not less.
    pub input_bits: u32,
    pub position: Position,
}

#[derive(Default)]
pub(super) struct Terms(pub Table<Term, TermData>);

impl Terms {
    /// Adds a term for some scalars: those of all lanes, or one that stands for them all.
    pub fn add(&mut self, function: &Function, scalars: &[Node], source: Source) -> Term {
        let ty = function.ty(scalars[0]);
        let range_of = |&scalar: &Node| if ty.is_int() { function.range(scalar) } else { Range::of_type(ty) };
        let range = scalars[1..].iter().map(range_of).fold(range_of(&scalars[0]), Range::union);
        let flags = scalars.iter().fold(Flags::FAST_MATH, |flags, &scalar| flags & function.node(scalar).flags);
        let is_quiet = scalars.iter().any(|&scalar| function.node(scalar).flags.has(Flags::QUIET));
        let term = self.add_new(ty, source, function.position_of(scalars[0]));
        (self.0[term].flags, self.0[term].is_quiet, self.0[term].range) = (flags, is_quiet, range);
        term
    }

    /// Adds a term that no scalar stands for.
    pub fn add_new(&mut self, ty: Type, source: Source, position: Position) -> Term {
        let input_bits = match &source {
            Source::Uniform(_) | Source::Gathered(_) | Source::Counter(_) | Source::Constant(_) => 0,
            Source::Computed(_, operands) if ty.is_int() => {
                let inputs = operands.iter().map(|&operand| &self.0[operand]).filter(|input| input.ty != Type::Bool);
                let widest = inputs.map(|input| input.input_bits).max().unwrap_or(0);
                if ty == Type::Bool { widest } else { widest.min(ty.bits()) }
            }
            _ => ty.bits(),
        };
        let (flags, range) = (Flags::NONE, Range::of_type(ty));
        self.0.push(TermData { source, ty, flags, is_quiet: false, range, input_bits, position })
    }

    /// About how many instructions scalar code spends on a term in each lane, besides loading and counting.
    pub fn scalar_cost(&self, target: &dyn Target, term: Term) -> u32 {
        let Source::Computed(op, operands) = &self.0[term].source else { return 0 };
        match op {
            Op::Truncate | Op::Freeze => 0,
            Op::ZeroExtend | Op::SignExtend if matches!(self.0[operands[0]].source, Source::Loaded) => 0,
            _ if uses_divider(*op) => target.cost(*op, self.0[term].ty),
            _ => target.cost(*op, self.0[term].ty).clamp(1, 2),
        }
    }
}

/// Whether an operation keeps the next of its kind waiting, and so counts for its latency. Others overlap.
pub(super) fn uses_divider(op: Op) -> bool {
    matches!(op, Op::FDiv | Op::Sqrt)
}

/// Whether a node only computes, and does to its operands what could be done to each lane of vectors.
pub(super) fn is_lanewise(function: &Function, node: Node) -> bool {
    let data = function.node(node);
    let has_lanes = |ty: Type| ty == Type::Bool || ty.vector(NARROW_BITS).is_some();
    let is_regular = data.op.info().typing != Typing::Special && data.op != Op::PtrAdd;
    (is_regular || matches!(data.op, Op::Select | Op::Freeze))
        && (!data.is_pinned() || function.is_pinned_for_exceptions(node))
        && has_lanes(data.ty)
        && function.operands(node).iter().all(|&operand| has_lanes(function.ty(operand)))
}
