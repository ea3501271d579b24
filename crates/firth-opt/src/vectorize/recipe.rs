//! Choosing the vector operations for some terms.
//!
//! A `bool` becomes a mask, at whatever width its user wants. C widens all narrow integers to `int`, which would leave
//! few lanes in a vector, so an operation is done in narrower lanes where its user wants only the low bits, or where
//! the ranges show that no others matter.

use firth_ir::analysis::Range;
use firth_ir::{Flags, Op, Position, Table, Target, Type};
use rustc_hash::FxHashMap;

use super::terms::{Operands, Source, Term, TermData, Terms, uses_divider};
use super::{NARROW_BITS, Refusal};

firth_ir::handle! {
    /// One operation of a recipe, on all lanes.
    pub Step, "s"
}

const NO_VECTOR_FORM: Refusal = "an operation has no vector form";

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Action {
    /// The low bits of a term that is not computed, or its mask.
    Input(Term),
    Zero,
    /// An operation that keeps the width of the lanes.
    Apply(Op, Flags, Operands<Step>),
    /// A conversion that doubles or halves it.
    Resize(Op, Step),
    /// The last lane of the first, and then all of the second but its last.
    Slide(Step, Step),
    /// As in [`Source`].
    Shuffle(Step, Vec<u32>),
    Negate(Step, Vec<bool>),
}

pub(super) struct StepData {
    pub action: Action,
    /// The type of a lane.
    pub ty: Type,
    pub position: Position,
    /// About how many instructions it takes for each vector of its widest type, and the width of that type.
    cost: (u32, u32),
}

pub(super) struct Recipe {
    pub steps: Table<Step, StepData>,
    /// The step that gives each term, in each type that it is wanted in.
    pub results: FxHashMap<(Term, Type), Step>,
    /// The width of the widest vectors.
    pub vector_bits: u32,
}

/// The integer type that is as wide as `ty`.
pub(super) fn mask_type(ty: Type) -> Type {
    Type::int(ty.bits()).expect("lanes have the widths of integers")
}

impl Recipe {
    /// The cheapest recipe that gives each term in the type beside it.
    pub fn new(target: &dyn Target, terms: &Terms, wanted: &[(Term, Type)]) -> Result<Recipe, Refusal> {
        let write = |least_bits: u32| {
            let recipe =
                Recipe { steps: Table::new(), results: FxHashMap::default(), vector_bits: target.vector_bits() };
            let mut writer =
                Writer { target, terms: &terms.0, recipe, shared: FxHashMap::default(), least_bits, term: None };
            wanted.iter().try_for_each(|&(term, ty)| writer.value(term, ty).map(drop)).map(|()| writer.recipe)
        };
        let loaded = terms.0.values().iter().filter(|term| matches!(term.source, Source::Loaded)).map(|term| term.ty);
        let narrowest =
            loaded.chain(wanted.iter().map(|root| root.1)).map(Type::bits).min().ok_or("it does nothing")?;
        let plain = write(u32::MAX);
        if terms.0.values().iter().all(|term| !term.ty.is_int() || term.ty.bits() <= narrowest) {
            return plain;
        }
        let lanes = target.vector_bits() / 8;
        [plain, write(narrowest)].into_iter().flatten().min_by_key(|recipe| recipe.cost(lanes)).ok_or(NO_VECTOR_FORM)
    }

    /// The widths of its narrowest and its widest lanes.
    pub fn lane_bits(&self) -> (u32, u32) {
        let widths = self.steps.values().iter().map(|step| step.ty.bits());
        widths.fold((u32::MAX, 0), |(least, most), bits| (least.min(bits), most.max(bits)))
    }

    /// The terms that are not computed, each with a type that it is wanted in.
    pub fn inputs(&self) -> impl Iterator<Item = (Term, Type)> + '_ {
        self.steps
            .values()
            .iter()
            .filter_map(|step| if let Action::Input(term) = step.action { Some((term, step.ty)) } else { None })
    }

    /// How many vectors so many lanes of this width fill.
    pub fn parts(&self, lanes: u32, bits: u32) -> u32 {
        (lanes * bits).div_ceil(self.vector_bits)
    }

    /// About how many instructions it takes for so many lanes, besides those for its inputs.
    pub fn cost(&self, lanes: u32) -> u32 {
        self.steps.values().iter().map(|step| step.cost.0 * self.parts(lanes, step.cost.1)).sum()
    }
}

/// How lanes of type `ty` must be extended to give values of this range, if they can hold them.
fn extension(range: Range, ty: Type) -> Option<Op> {
    let is_unsigned = range.low >= 0 && range.high <= ty.mask() as i128;
    if is_unsigned { Some(Op::ZeroExtend) } else { Range::of_type(ty).contains(range).then_some(Op::SignExtend) }
}

struct Writer<'a> {
    target: &'a dyn Target,
    terms: &'a Table<Term, TermData>,
    recipe: Recipe,
    /// A step that may raise an exception serves one term alone, since the flags may be cleared between two.
    shared: FxHashMap<(Action, Type, Option<Term>), Step>,
    /// No operation moves to lanes that are narrower than this.
    least_bits: u32,
    /// The term that the next steps compute.
    term: Option<Term>,
}

impl Writer<'_> {
    fn vector(&self, ty: Type) -> Type {
        ty.vector(self.recipe.vector_bits).expect("terms have only types that have vectors")
    }

    fn step(&mut self, action: Action, ty: Type, cost: u32) -> Step {
        let from = if let Action::Resize(_, source) = action { self.recipe.steps[source].ty } else { ty };
        let cost = (cost, ty.bits().max(from.bits()));
        let position = self.term.map_or(Position::NONE, |term| self.terms[term].position);
        let raises = matches!(action, Action::Apply(op, ..) | Action::Resize(op, _) if op.raises());
        let entry = self.shared.entry((action.clone(), ty, self.term.filter(|_| raises)));
        *entry.or_insert_with(|| self.recipe.steps.push(StepData { action, ty, position, cost }))
    }

    /// A term in lanes of type `ty`: its own, a narrower one for the low bits of an integer, or any for a mask.
    fn value(&mut self, term: Term, ty: Type) -> Result<Step, Refusal> {
        if let Some(&known) = self.recipe.results.get(&(term, ty)) {
            return Ok(known);
        }
        let data = &self.terms[term];
        let outer = self.term.replace(term);
        let step = match &data.source {
            Source::Uniform(_) | Source::Gathered(_) | Source::Counter(_) | Source::Constant(_) => {
                self.step(Action::Input(term), ty, 0)
            }
            Source::Loaded | Source::Carried if ty == data.ty => self.step(Action::Input(term), ty, 0),
            &Source::Previous { carried, next } if ty == data.ty => {
                let slide = Action::Slide(self.value(carried, ty)?, self.value(next, ty)?);
                self.step(slide, ty, 2)
            }
            Source::Loaded | Source::Carried | Source::Previous { .. } => {
                self.value(term, data.ty).map(|whole| self.resize(whole, ty, Op::Truncate))?
            }
            Source::Shuffled(floats, lanes) => {
                let shuffle = Action::Shuffle(self.value(*floats, ty)?, lanes.clone());
                self.step(shuffle, ty, 1)
            }
            Source::Negated(floats, lanes) => {
                let negate = Action::Negate(self.value(*floats, ty)?, lanes.clone());
                self.step(negate, ty, 1)
            }
            Source::Computed(op, operands) => self.computed(data, *op, operands, ty)?,
        };
        self.term = outer;
        self.recipe.results.insert((term, ty), step);
        Ok(step)
    }

    fn computed(&mut self, data: &TermData, op: Op, operands: &[Term], ty: Type) -> Result<Step, Refusal> {
        let last = operands[operands.len() - 1];
        let from = self.terms[last].ty;
        let (step, extension) = match op {
            Op::And | Op::Or | Op::Xor | Op::Freeze if from == Type::Bool => return self.apply(data, op, operands, ty),
            Op::SignExtend if from == Type::Bool => return self.value(last, ty),
            Op::ZeroExtend if from == Type::Bool => {
                let operands = [self.step(Action::Zero, ty, 0), self.value(last, ty)?];
                return Ok(self.step(Action::Apply(Op::Sub, Flags::NONE, operands[..].into()), ty, 1));
            }
            _ if from == Type::Bool || (data.ty == Type::Bool && !op.is_test()) => return Err(NO_VECTOR_FORM),
            // An ordered comparison of vectors raises "invalid" for a NaN.
            Op::FLt | Op::FLe if data.is_quiet && !data.flags.has(Flags::FAST_MATH) => return Err(NO_VECTOR_FORM),
            Op::Truncate => return self.value(last, ty),
            Op::ZeroExtend | Op::SignExtend => (self.value(last, std::cmp::min_by_key(from, ty, |ty| ty.bits()))?, op),
            Op::Bitcast => {
                let operands = [self.value(last, from)?];
                (self.step(Action::Apply(op, Flags::NONE, operands[..].into()), data.ty, 0), Op::Truncate)
            }
            Op::SIntToFloat | Op::UIntToFloat | Op::FloatToSInt | Op::FloatToUInt | Op::FloatToFloat => {
                (self.conversion(op, last, data.ty)?, Op::Truncate)
            }
            _ => {
                let (op, own) = self.narrowest_form(data, op, operands, ty).ok_or(NO_VECTOR_FORM)?;
                let widening = extension(data.range, own).filter(|_| !op.is_test()).unwrap_or(Op::SignExtend);
                (self.apply(data, op, operands, own)?, widening)
            }
        };
        Ok(self.resize(step, ty, extension))
    }

    /// `op` on operands in lanes of type `ty`.
    fn apply(&mut self, data: &TermData, op: Op, operands: &[Term], ty: Type) -> Result<Step, Refusal> {
        let value = |&operand: &Term| {
            self.value(operand, if self.terms[operand].ty == Type::Bool { mask_type(ty) } else { ty })
        };
        let operands = operands.iter().map(value).collect::<Result<_, _>>()?;
        // The target gives latencies. Those of floats mostly overlap, while a slow integer operation is a long one.
        let cost = match op {
            Op::Select => 3,
            _ if uses_divider(op) => self.target.cost(op, self.vector(ty)),
            _ => self.target.cost(op, self.vector(ty)).min(if ty.is_float() { 2 } else { 8 }),
        };
        Ok(self.step(Action::Apply(op, data.flags, operands), if op.is_test() { mask_type(ty) } else { ty }, cost))
    }

    /// The operation and the type of operands with which a term is best computed, if it is wanted in type `wanted`.
    fn narrowest_form(&self, data: &TermData, op: Op, operands: &[Term], wanted: Type) -> Option<(Op, Type)> {
        let last = &self.terms[operands[operands.len() - 1]];
        let is_supported = |&(op, ty): &(Op, Type)| match op {
            Op::Shl | Op::LShr | Op::AShr | Op::RotateLeft if !matches!(last.source, Source::Uniform(_)) => {
                op != Op::RotateLeft && self.target.has_lane_shifts(op, self.vector(ty))
            }
            _ => self.target.has_vector_op(op, self.vector(ty)),
        };
        let is_worthwhile = |ty: &Type| (self.least_bits.max(data.input_bits)..last.ty.bits()).contains(&ty.bits());
        let holds_result =
            |&ty: &Type| op.is_test() || ty.bits() >= wanted.bits() || extension(data.range, ty).is_some();
        let types = [Type::I8, Type::I16, Type::I32].into_iter().filter(|_| last.ty.is_int());
        let forms = types
            .filter(is_worthwhile)
            .filter(holds_result)
            .flat_map(|ty| self.equivalents(op, operands, ty, wanted).into_iter().flatten().map(move |op| (op, ty)));
        forms.chain([(op, last.ty)]).find(is_supported)
    }

    /// The operations that give the low bits of `op`'s result from its operands' low bits, those of type `ty`.
    fn equivalents(&self, op: Op, operands: &[Term], ty: Type, wanted: Type) -> [Option<Op>; 2] {
        let ranges = || operands.iter().map(|&operand| self.terms[operand].range);
        let are_signed = ranges().all(|range| Range::of_type(ty).contains(range));
        let are_unsigned = ranges().all(|range| extension(range, ty) == Some(Op::ZeroExtend));
        let either = |signed: Op, unsigned: Op| [are_signed.then_some(signed), are_unsigned.then_some(unsigned)];
        let amount = ranges().next_back().filter(|range| range.low >= 0 && range.high < ty.bits().into());
        match (op, amount) {
            (Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Select, _) | (Op::Shl, Some(_)) => {
                [Some(op), None]
            }
            // What would come in from above lands outside the bits that are wanted.
            (Op::LShr | Op::AShr, Some(amount)) if amount.high as u32 + wanted.bits() <= ty.bits() => {
                [Some(Op::LShr), None]
            }
            (Op::AShr, Some(_)) => either(Op::AShr, Op::LShr),
            (Op::LShr, Some(_)) => [are_unsigned.then_some(op), None],
            (Op::Abs, _) => [are_signed.then_some(op), None],
            // Extending the sign keeps the unsigned order too.
            (Op::Eq | Op::Ne | Op::ULt | Op::ULe | Op::UMin | Op::UMax, _) => either(op, op),
            (Op::SLt, _) => either(op, Op::ULt),
            (Op::SLe, _) => either(op, Op::ULe),
            (Op::SMin, _) => either(op, Op::UMin),
            (Op::SMax, _) => either(op, Op::UMax),
            _ => [None; 2],
        }
    }

    /// A conversion to or from a float. Its integer is an `i32`, which is all that processors convert.
    fn conversion(&mut self, op: Op, operand: Term, to: Type) -> Result<Step, Refusal> {
        let TermData { ty: from, range, .. } = self.terms[operand];
        let (op, source, to) = match op {
            Op::FloatToFloat => (op, self.value(operand, from)?, to),
            Op::FloatToSInt if to.bits() <= 32 => (op, self.value(operand, from)?, Type::I32),
            Op::FloatToUInt if to.bits() < 32 => (Op::FloatToSInt, self.value(operand, from)?, Type::I32),
            Op::SIntToFloat | Op::UIntToFloat if from.bits() < 32 => {
                let extension = if op == Op::SIntToFloat { Op::SignExtend } else { Op::ZeroExtend };
                let narrow = self.value(operand, from)?;
                (Op::SIntToFloat, self.resize(narrow, Type::I32, extension), to)
            }
            Op::SIntToFloat | Op::UIntToFloat
                if Range::of_type(Type::I32).contains(range) && (op == Op::SIntToFloat || range.low >= 0) =>
            {
                (Op::SIntToFloat, self.value(operand, Type::I32)?, to)
            }
            _ => return Err(NO_VECTOR_FORM),
        };
        let from = self.recipe.steps[source].ty;
        let lanes = NARROW_BITS / from.bits().min(to.bits());
        let vector = |ty: Type| ty.vector(lanes * ty.bits());
        if !vector(from).zip(vector(to)).is_some_and(|(from, to)| self.target.has_vector_conversion(op, from, to)) {
            return Err(NO_VECTOR_FORM);
        }
        Ok(match from.bits() == to.bits() {
            true => self.step(Action::Apply(op, Flags::NONE, [source][..].into()), to, 1),
            false => self.step(Action::Resize(op, source), to, 2),
        })
    }

    /// Halves or doubles the width of integer lanes until it is that of `to`.
    fn resize(&mut self, mut step: Step, to: Type, extension: Op) -> Step {
        loop {
            let bits = self.recipe.steps[step].ty.bits();
            let (op, bits) = match bits.cmp(&to.bits()) {
                std::cmp::Ordering::Less => (extension, 2 * bits),
                std::cmp::Ordering::Equal => return step,
                std::cmp::Ordering::Greater => (Op::Truncate, bits / 2),
            };
            let ty = Type::int(bits).expect("lanes have the widths of integers");
            step = self.step(Action::Resize(op, step), ty, if op == Op::ZeroExtend { 1 } else { 2 });
        }
    }
}
