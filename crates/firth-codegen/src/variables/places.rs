//! Turns a formula into the terms that find its value in the running program.
//!
//! A value that no register or slot holds is computed from those that are held. On DWARF's stack, as in a register,
//! the bits above an integer's type are unspecified.

use firth_ir::internal::*;
use firth_ir::snapshot::{Formula, FormulaId, Snapshots};
use firth_ir::{Function, Handle, Node, Op, Slot, Type};
use gimli::{DW_OP_and, DW_OP_shl, DW_OP_shra, DW_OP_stack_value, DwOp};

use super::Term;

/// The most operations that a debugger is asked to do for one value.
const MAX_OPERATIONS: u32 = 8;

/// Where the machine has a value.
#[derive(Clone, Copy)]
pub enum Held {
    /// In the register of this DWARF number.
    Register(u16),
    /// In so many bytes at the address that a term pushes. An integer that is wider has zeros above them.
    Memory(Term, u8),
    /// It is what a term pushes.
    Address(Term),
}

impl Held {
    /// Appends what pushes the value.
    pub fn push(self, terms: &mut Vec<Term>) {
        match self {
            Held::Register(register) => terms.push(Term::Register(register, 0)),
            Held::Memory(address, bytes) => terms.extend([address, Term::Load(bytes)]),
            Held::Address(address) => terms.push(address),
        }
    }
}

/// What a target knows at one instruction.
pub trait Machine {
    /// Where a node that is no leaf is, or one half of it if it is an `i128`.
    fn node(&self, node: Node, half: usize) -> Option<Held>;
    fn param(&self, index: usize, half: usize) -> Option<Held>;
    fn slot(&self, slot: Slot) -> Option<Term>;
}

/// Each method that gives `None` may leave terms behind.
pub struct Finder<'a, M> {
    function: &'a Function,
    snapshots: &'a Snapshots,
    machine: &'a M,
    terms: &'a mut Vec<Term>,
    fuel: u32,
}

/// Puts into `terms` the location of `value`, if it has one.
pub fn find(function: &Function, machine: &impl Machine, value: Formula, terms: &mut Vec<Term>) -> Option<()> {
    terms.clear();
    let mut finder = Finder { function, snapshots: function.snapshots()?, machine, terms, fuel: MAX_OPERATIONS };
    match value {
        Formula::Stored(address) => finder.push(finder.snapshots.formulas[address]),
        Formula::Piece { .. } => finder.pieces(value),
        _ => finder.scalar(value),
    }
}

/// The nodes that [`find`] may ask the machine for.
pub fn wanted_nodes(function: &Function, snapshots: &Snapshots) -> Vec<Node> {
    let named = snapshots.formulas.values().iter();
    let mut pending: Vec<Node> =
        named.filter_map(|formula| if let Formula::Node(node) = *formula { Some(node) } else { None }).collect();
    let (mut seen, mut nodes) = (firth_ir::BitSet::new(function.node_count()), Vec::new());
    while let Some(node) = pending.pop() {
        if seen.insert(node) {
            nodes.push(node);
            pending.extend(computable_operands(function, node).unwrap_or_default());
        }
    }
    nodes
}

fn computable_operands(function: &Function, node: Node) -> Option<&[Node]> {
    let operands = function.operands(node);
    Formula::can_compute(function.op(node), function.ty(*operands.first()?), function.ty(node)).then_some(operands)
}

impl<M: Machine> Finder<'_, M> {
    /// What is missing between and after the pieces is said to be so, or debuggers would show zeros.
    fn pieces(&mut self, mut piece: Formula) -> Option<()> {
        let mut end = 0;
        while let Formula::Piece { offset, bytes, value, rest } = piece {
            let start = self.terms.len();
            self.terms.extend((offset > end).then(|| Term::Piece(offset - end)));
            self.fuel = MAX_OPERATIONS;
            if self.scalar(self.snapshots.formulas[value]).is_none() {
                self.terms.truncate(start);
            } else {
                end = offset + u32::from(bytes);
                if !matches!(self.terms.last(), Some(Term::Piece(_))) {
                    self.terms.push(Term::Piece(bytes.into()));
                }
            }
            piece = self.snapshots.formulas[rest];
        }
        let Formula::End(size @ 1..) = piece else { return None };
        self.terms.extend((size > end).then(|| Term::Piece(size - end)));
        (end > 0).then_some(())
    }

    /// A leaf as the formula that needs no node.
    fn plain(&self, value: Formula) -> Formula {
        let Formula::Node(node) = value else { return value };
        Formula::of_leaf(self.function.node(node)).unwrap_or(value)
    }

    fn held(&self, value: Formula, half: usize) -> Option<Held> {
        match value {
            Formula::Node(node) => match self.function.slot(node) {
                Some(slot) => self.machine.slot(slot).map(Held::Address),
                None => self.machine.node(node, half),
            },
            Formula::Param(index) => self.machine.param(index as usize, half),
            _ => None,
        }
    }

    fn scalar(&mut self, value: Formula) -> Option<()> {
        let value = self.plain(value);
        let ty = match value {
            Formula::Node(node) => self.function.ty(node),
            Formula::Param(index) => self.function.signature.params.get(index as usize)?.ty(),
            Formula::Constant(ty, _) => ty,
            _ => Type::I64,
        };
        match (value, ty.bytes()) {
            (Formula::Constant(_, bits), bytes @ 9..=16) => {
                for (half, bytes) in [(bits as u64, 8), ((bits >> 64) as u64, bytes - 8)] {
                    self.terms.extend([Term::Number(half), Term::Apply(DW_OP_stack_value), Term::Piece(bytes)]);
                }
                Some(())
            }
            (Formula::Constant(..), 17..) => None,
            _ if ty == Type::I128 => (0..2).try_for_each(|half| {
                self.locate(self.held(value, half)?, Type::I64)?;
                self.terms.push(Term::Piece(8));
                Some(())
            }),
            _ => match self.held(value, 0) {
                Some(held) => self.locate(held, ty),
                None => self.push(value).map(|()| self.terms.push(Term::Apply(DW_OP_stack_value))),
            },
        }
    }

    fn locate(&mut self, held: Held, ty: Type) -> Option<()> {
        match held {
            Held::Register(register) => self.terms.push(Term::InRegister(register)),
            Held::Memory(address, bytes) if u32::from(bytes) >= ty.bytes() => self.terms.push(address),
            _ if !ty.is_int() => return None,
            _ => {
                held.push(self.terms);
                self.terms.push(Term::Apply(DW_OP_stack_value));
            }
        }
        Some(())
    }

    /// Pushes a value of at most 64 bits.
    fn push(&mut self, value: Formula) -> Option<()> {
        let value = self.plain(value);
        match value {
            _ if let Some(held) = self.held(value, 0) => held.push(self.terms),
            Formula::Constant(_, bits) => self.terms.push(Term::Number(bits as u64)),
            Formula::Symbol(symbol) => self.terms.push(Term::Symbol(symbol.index() as u32)),
            Formula::Operation { op, from, operands } => {
                self.compute(op, from, operands.map(|operand: FormulaId| self.snapshots.formulas[operand]))?;
            }
            Formula::Node(node) => {
                let operands = computable_operands(self.function, node)?;
                let formulas =
                    [0, 1].map(|index| operands.get(index).map_or(Formula::Unknown, |&at| Formula::Node(at)));
                self.compute(self.function.op(node), self.function.ty(operands[0]), formulas)?;
            }
            _ => return None,
        }
        Some(())
    }

    fn compute(&mut self, op: Op, from: Type, operands: [Formula; 2]) -> Option<()> {
        self.fuel = self.fuel.checked_sub(1)?;
        let (extensions, operation) = recipe(op)?;
        for (&extension, operand) in extensions.iter().zip(operands) {
            self.push(operand)?;
            let (spare, apply) = (Term::Number((64 - from.bits()).into()), Term::Apply);
            match extension {
                _ if from.bits() == 64 => {}
                Extension::None => {}
                Extension::Zero => self.terms.extend([Term::Number(from.mask() as u64), apply(DW_OP_and)]),
                Extension::Sign => self.terms.extend([spare, apply(DW_OP_shl), spare, apply(DW_OP_shra)]),
            }
        }
        self.terms.extend(operation.map(Term::Apply));
        Some(())
    }
}

#[derive(Clone, Copy)]
enum Extension {
    None,
    Zero,
    Sign,
}

/// How each operand of `op` is widened to 64 bits, and what is then done with them.
fn recipe(op: Op) -> Option<(&'static [Extension], Option<DwOp>)> {
    use Extension::{None as Any, Sign, Zero};
    Some(match op {
        Op::Freeze | Op::Truncate => (&[Any], None),
        Op::ZeroExtend => (&[Zero], None),
        Op::SignExtend => (&[Sign], None),
        Op::Add | Op::PtrAdd => (&[Any, Any], Some(gimli::DW_OP_plus)),
        Op::Sub => (&[Any, Any], Some(gimli::DW_OP_minus)),
        Op::Mul => (&[Any, Any], Some(gimli::DW_OP_mul)),
        Op::And => (&[Any, Any], Some(DW_OP_and)),
        Op::Or => (&[Any, Any], Some(gimli::DW_OP_or)),
        Op::Xor => (&[Any, Any], Some(gimli::DW_OP_xor)),
        Op::Shl => (&[Any, Zero], Some(DW_OP_shl)),
        Op::LShr => (&[Zero, Zero], Some(gimli::DW_OP_shr)),
        Op::AShr => (&[Sign, Zero], Some(DW_OP_shra)),
        Op::Eq => (&[Zero, Zero], Some(gimli::DW_OP_eq)),
        Op::Ne => (&[Zero, Zero], Some(gimli::DW_OP_ne)),
        Op::SLt => (&[Sign, Sign], Some(gimli::DW_OP_lt)),
        Op::SLe => (&[Sign, Sign], Some(gimli::DW_OP_le)),
        _ => return None,
    })
}
