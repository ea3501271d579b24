//! Expressions that are built from the patterns of the selection rules, or from their `like` examples.

use std::fs;

use firth_codegen::Target;
use firth_ir::eval::{halves_from_lanes, parse_float};
use firth_ir::random::Random;
use firth_ir::{Op, Type};

use crate::expression::{Expression, Step};
use crate::generate::{Signature, payload, signatures};
use crate::syntax::{self, Operation, Term};
use crate::values::{indices, value};

/// How many expressions a rule gets for each type of its root. Those whose types do not agree are dropped.
const ATTEMPTS: usize = 10;

/// Whether the rules of `file` are about this type.
fn is_subject(file: &str, ty: Type) -> bool {
    match file {
        "integer" => ty.is_int() && ty.bits() <= 64,
        "float" => matches!(ty, Type::F32 | Type::F64),
        "quad" => ty == Type::F128,
        _ => ty.is_vector() && !ty.is_wide(),
    }
}

pub fn instances(target: Target, random: &mut Random) -> Vec<Expression> {
    let folder = fs::read_dir(format!("src/{}/rules", target.processor())).unwrap();
    let mut paths: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let mut expressions = Vec::new();
    for path in paths {
        let file = path.file_stem().unwrap().to_str().unwrap();
        let may_occur = |&ty: &Type| {
            is_subject(file, ty) || is_subject("integer", ty) || file == "vector" && is_subject("float", ty)
        };
        let mut signatures = signatures();
        signatures.retain(|(_, ty, operands)| operands.iter().chain([ty]).all(may_occur));
        for (_, rule) in syntax::lines(file, &fs::read_to_string(&path).unwrap()) {
            let example = rule.split_once(" like ").map_or(rule.split(" => ").next().unwrap(), |(_, example)| example);
            let Ok(Term::Operation(root)) = syntax::whole_term(example) else { panic!("`{example}` is no operation") };
            let is_about = |(op, ty, operands): &&Signature| {
                *op == root.op && operands.iter().chain([ty]).any(|&ty| is_subject(file, ty))
            };
            for signature in signatures.iter().filter(is_about).flat_map(|it| [it; ATTEMPTS]) {
                let mut instance =
                    Instance { rule: &rule, signatures: &signatures, random, steps: vec![], names: vec![] };
                expressions.extend(instance.operation(&root, signature).map(|_| instance.steps));
            }
        }
    }
    expressions
}

struct Instance<'a> {
    rule: &'a str,
    signatures: &'a [Signature],
    random: &'a mut Random,
    steps: Expression,
    /// The step that each name stands for.
    names: Vec<(String, usize)>,
}

impl Instance<'_> {
    fn push(&mut self, ty: Type, step: Step) -> usize {
        self.steps.push((ty, step));
        self.steps.len() - 1
    }

    fn uniform(&mut self, ty: Type, lane: u128) -> usize {
        self.push(ty, Step::Constant(halves_from_lanes(ty, std::iter::repeat(lane & ty.lane().mask()))))
    }

    fn term(&mut self, term: &Term, ty: Type) -> Option<usize> {
        if let Some(&(_, step)) = self.names.iter().find(|(name, _)| Some(name.as_str()) == term.name()) {
            return (self.steps[step].0 == ty).then_some(step);
        }
        let (input, number) = (self.names.len() % 3, self.random.below(ty.lane().bits() as usize));
        let step = match term {
            Term::Operation(operation) if operation.op == Op::Undef => self.push(ty, Step::Undefined),
            Term::Operation(operation) => {
                let choices: Vec<_> = self.signatures.iter().filter(|it| (it.0, it.1) == (operation.op, ty)).collect();
                let signature = (!choices.is_empty()).then(|| self.random.pick(&choices))?;
                self.operation(operation, signature)?
            }
            Term::Literal(number) => self.uniform(ty, *number as u128),
            Term::Amount(_) => self.uniform(ty, number as u128),
            Term::Constant(_) => {
                let bits = value(self.random, ty);
                self.push(ty, Step::Constant(bits))
            }
            // A fused instruction rounds only once, so it agrees with the evaluator where nothing needs rounding.
            _ if self.rule.contains("fuses") => self.uniform(ty, parse_float(ty.lane(), &format!("{number}.5"))?),
            _ if self.random.one_in(2) => self.push(ty, Step::Loaded(input)),
            _ => self.push(ty, Step::Held(input)),
        };
        self.names.extend(term.name().map(|name| (name.to_owned(), step)));
        Some(step)
    }

    fn operation(&mut self, operation: &Operation, &(op, ty, ref types): &Signature) -> Option<usize> {
        if operation.ty.as_ref().is_some_and(|wanted| *wanted != format!("Type::{ty:?}")) {
            return None;
        }
        let mut operands = Vec::new();
        for (index, (operand, &ty)) in operation.operands.iter().zip(types).enumerate() {
            let order = ((op, index) == (Op::Shuffle, 2)).then(|| Step::Constant(indices(self.random, ty)));
            operands.push(order.map(|order| self.push(ty, order)).or_else(|| self.term(operand, ty))?);
        }
        // Of a vector that starts undefined, the example sets and reads the first lane.
        let payload = if self.rule.contains("(undef)") { 0 } else { payload(op, types, self.random) };
        Some(match operation.flags.as_deref() {
            Some("NONZERO") => self.push(ty, Step::OnNonZero(op, operands[0])),
            _ => self.push(ty, Step::Apply(op, operands, payload)),
        })
    }
}
