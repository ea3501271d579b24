//! A loop's body as terms, in which every lane does the work of every block.
//!
//! Each block that only some iterations reach has a *guard*: a mask of those lanes. A phi where paths join becomes
//! selects by the guards of its edges, and a float operation that may raise an exception gets harmless operands in the
//! other lanes (Allen, Kennedy, Porterfield and Warren, 1983). The scalar loop keeps its branches.

use firth_ir::analysis::EdgeRef;
use firth_ir::{Block, Function, Node, Op, Type};
use rustc_hash::FxHashMap;

use crate::control::if_convert::idle::stand_ins;
use crate::loops::induction::Inductions;
use crate::vectorize::terms::{MAX_TERMS, Operands, Source, Term, Terms, is_lanewise};
use crate::vectorize::{NARROW_BITS, Refusal};

pub(super) const RECURRENCE: Refusal = "an iteration needs a result of the one before";
const NO_VECTOR_FORM: Refusal = "an operation has no vector form";

/// A test, and the result that it has in the lanes that are meant.
pub(super) type Guard = (Term, bool);

/// The values of a loop that need vectors.
#[derive(Default)]
pub(super) struct Body {
    pub terms: Terms,
    pub term_of: FxHashMap<Node, Term>,
    pub carried: Vec<Carried>,
}

/// Vectors that one vector iteration leaves to the next.
#[derive(Clone, Copy)]
pub(super) struct Carried {
    pub term: Term,
    pub next: Term,
    /// The header's phi that it stands for. Without one, it starts at zero.
    pub column: Option<usize>,
}

/// Builds a [`Body`].
pub(super) struct Reader<'a> {
    pub function: &'a Function,
    inductions: &'a Inductions<'a>,
    back: EdgeRef,
    /// The header's phis that only hold a value of the iteration before, and whose terms have not been begun.
    pub previous: Vec<Node>,
    pub body: Body,
    guards: FxHashMap<Block, Option<Guard>>,
    /// How many terms have been begun.
    count: usize,
}

impl<'a> Reader<'a> {
    pub fn new(function: &'a Function, inductions: &'a Inductions<'a>, back: EdgeRef) -> Self {
        let (previous, body, guards) = Default::default();
        Reader { function, inductions, back, previous, body, guards, count: 0 }
    }

    pub fn term(&mut self, node: Node) -> Result<Term, Refusal> {
        if let Some(&known) = self.body.term_of.get(&node) {
            return Ok(known);
        }
        self.count += 1;
        let (function, inductions) = (self.function, self.inductions);
        let source = match function.op(node) {
            _ if self.count > MAX_TERMS => return Err("it is too large"),
            _ if inductions.is_invariant(node) => Source::Uniform(node),
            Op::Load => Source::Loaded,
            Op::Phi if let Some(&variable) = inductions.variable(node) => Source::Counter(variable),
            Op::Phi if function.ty(node).vector(NARROW_BITS).is_none() => return Err(NO_VECTOR_FORM),
            Op::Phi if inductions.home(node) == inductions.header => self.previous_value(node)?,
            Op::Phi => {
                let term = self.join(node)?;
                self.body.term_of.insert(node, term);
                return Ok(term);
            }
            op if is_lanewise(function, node) => Source::Computed(op, self.operands(node)?),
            _ => return Err(NO_VECTOR_FORM),
        };
        let term = self.body.terms.add(function, &[node], source);
        self.body.term_of.insert(node, term);
        Ok(term)
    }

    /// A term that only the vector loop computes.
    pub fn add(&mut self, ty: Type, source: Source) -> Term {
        let position = self.function.position_of(self.function.blocks[self.back.from].terminator);
        self.body.terms.add_new(ty, source, position)
    }

    pub fn compute(&mut self, op: Op, ty: Type, operands: &[Term]) -> Term {
        self.add(ty, Source::Computed(op, operands.into()))
    }

    /// `chosen` in the lanes of a guard, and `other` in the rest.
    pub fn select(&mut self, (test, holds): Guard, chosen: Term, other: Term) -> Term {
        let operands = if holds { [test, chosen, other] } else { [test, other, chosen] };
        self.compute(Op::Select, self.body.terms.0[chosen].ty, &operands)
    }

    /// The value that a phi of the header has in the next iteration.
    pub fn next(&self, phi: Node) -> Node {
        self.function.edge(self.back).args[self.function.phi_place(phi).1]
    }

    fn previous_value(&mut self, phi: Node) -> Result<Source, Refusal> {
        // A phi whose next value depends on itself comes here twice.
        let place = self.previous.iter().position(|&other| other == phi).ok_or(RECURRENCE)?;
        self.previous.remove(place);
        let (next, carried) = (self.term(self.next(phi))?, self.add(self.function.ty(phi), Source::Carried));
        self.body.carried.push(Carried { term: carried, next, column: Some(self.function.phi_place(phi).1) });
        Ok(Source::Previous { carried, next })
    }

    fn operands(&mut self, node: Node) -> Result<Operands<Term>, Refusal> {
        let function = self.function;
        let mut operands: Operands<Term> =
            function.operands(node).iter().map(|&operand| self.term(operand)).collect::<Result<_, _>>()?;
        if function.is_pinned(node)
            && let Some(guard) = self.guard(self.inductions.home(node))?
        {
            for (index, bits) in stand_ins(function, node) {
                let stand_in = self.add(function.ty(function.operand(node, index)), Source::Constant(bits));
                operands[index] = self.select(guard, operands[index], stand_in);
            }
        }
        Ok(operands)
    }

    fn join(&mut self, phi: Node) -> Result<Term, Refusal> {
        let mut inputs: Vec<(EdgeRef, Node)> = self.inductions.flow.cfg.phi_inputs(self.function, phi).collect();
        let last = inputs.pop().expect("a block of a loop has a way in").1;
        let mut joined = self.term(last)?;
        for (edge, value) in inputs.into_iter().filter(|input| input.1 != last) {
            let value = self.term(value)?;
            joined = self.edge_guard(edge)?.map_or(value, |guard| self.select(guard, value, joined));
        }
        Ok(joined)
    }

    /// The lanes that reach a block, unless all do.
    pub fn guard(&mut self, block: Block) -> Result<Option<Guard>, Refusal> {
        let flow = self.inductions.flow;
        if flow.dominators.dominates(block, self.back.from) {
            return Ok(None);
        } else if let Some(&known) = self.guards.get(&block) {
            return Ok(known);
        }
        let ways: Option<Vec<Guard>> =
            flow.cfg.predecessors(block).iter().map(|&edge| self.edge_guard(edge)).collect::<Result<_, _>>()?;
        let guard = ways.and_then(|ways| ways.into_iter().reduce(|a, b| self.combine(Op::Or, a, b)));
        self.guards.insert(block, guard);
        Ok(guard)
    }

    /// The lanes that take an edge, unless all do.
    pub fn edge_guard(&mut self, edge: EdgeRef) -> Result<Option<Guard>, Refusal> {
        let outer = self.guard(edge.from)?;
        let &[test] = self.function.operands(self.function.blocks[edge.from].terminator) else { return Ok(outer) };
        let own = (self.term(test)?, edge.index == 0);
        Ok(Some(outer.map_or(own, |outer| self.combine(Op::And, outer, own))))
    }

    fn combine(&mut self, op: Op, a: Guard, b: Guard) -> Guard {
        let masks = [self.mask(a), self.mask(b)];
        (self.compute(op, Type::Bool, &masks), true)
    }

    /// A term that holds in the lanes of a guard.
    pub fn mask(&mut self, (test, holds): Guard) -> Term {
        if holds {
            return test;
        } else if let Source::Computed(Op::Ne, operands) = &self.body.terms.0[test].source {
            return self.compute(Op::Eq, Type::Bool, &operands.clone());
        }
        let all = self.add(Type::Bool, Source::Constant(1));
        self.compute(Op::Xor, Type::Bool, &[test, all])
    }
}
