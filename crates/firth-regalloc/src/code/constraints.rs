//! Reduces an instruction's register constraints to fixed registers.
//!
//! An operand that is limited to part of its class gets one register of that part here, by a small backtracking search.
//! Only inline assembly has such operands. In return, the later steps need only count registers, never match them.

use smallvec::SmallVec;

use super::{Op, PerClass};
use crate::function::{Operand, Role, Tie, VirtualReg};
use crate::registers::{Machine, Register, RegisterSet};

/// The search gives up after this many attempts.
const SEARCH_BUDGET: u32 = 10_000;

/// The registers that an instruction claims by name.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Reserved {
    /// Those of the fixed uses.
    pub read: RegisterSet,
    /// Those of the fixed early definitions.
    pub early: RegisterSet,
    /// Those of all fixed definitions, and the clobbers.
    pub destroyed: RegisterSet,
}

impl Reserved {
    /// The registers that are closed to a value that lives on past the instruction.
    pub fn all(&self) -> RegisterSet {
        self.read | self.destroyed
    }

    /// The registers that are closed to a free use.
    pub fn before(&self) -> RegisterSet {
        self.read | self.early
    }
}

/// A use, a definition, or a tied pair, that needs one register of `allowed`.
struct Claim {
    reader: Option<(usize, VirtualReg)>,
    writer: Option<(usize, Role)>,
    allowed: RegisterSet,
    register: Register,
}

impl Claim {
    fn excludes(&self, other: &Claim) -> bool {
        let overwrites = |a: &Claim, b: &Claim| matches!(a.writer, Some((_, Role::EarlyDef))) && b.reader.is_some();
        matches!((self.reader, other.reader), (Some((_, a)), Some((_, b))) if a != b)
            || (self.writer.is_some() && other.writer.is_some())
            || overwrites(self, other)
            || overwrites(other, self)
    }
}

/// Fixes the register of each constrained operand in `ops`, or gives `None` if no choice satisfies them all.
pub(super) fn fix(
    ops: &mut [Op],
    operands: &[Operand],
    clobbers: RegisterSet,
    classes: &PerClass<RegisterSet>,
    machine: &Machine,
) -> Option<Reserved> {
    let mut claims = collect_claims(ops, operands, classes);
    claims.sort_by_key(|claim| claim.allowed.len());
    if !search(&mut claims, 0, clobbers | machine.callee_saved, &mut { SEARCH_BUDGET }) {
        return None;
    }
    let mut reserved = Reserved { destroyed: clobbers, ..Reserved::default() };
    for Claim { reader, writer, register, .. } in claims {
        let fixed = Some(register);
        if let Some((index, _)) = reader {
            ops[index] = Op { fixed, accepts_stack: false, is_copied: true, ..ops[index] };
            reserved.read.insert(register);
        }
        if let Some((index, role)) = writer {
            ops[index] = Op { fixed, accepts_stack: false, ..ops[index] };
            reserved.destroyed.insert(register);
            if role == Role::EarlyDef {
                reserved.early.insert(register);
            }
        }
    }
    Some(reserved)
}

/// Also leaves only the plain ties between free operands.
fn collect_claims(ops: &mut [Op], operands: &[Operand], classes: &PerClass<RegisterSet>) -> SmallVec<[Claim; 8]> {
    let mut claims = SmallVec::<[Claim; 8]>::new();
    for index in 0..ops.len() {
        let Op { role, tie, class, .. } = ops[index];
        if role == Role::Use {
            continue;
        }
        let input = match tie {
            Tie::To(input) | Tie::Either(input, _) => Some(input),
            Tie::Prefer(first, second) => {
                ops[usize::from(first)].accepts_stack = false;
                ops[usize::from(second)].accepts_stack = false;
                None
            }
            Tie::None => None,
        };
        let class = classes[class.index()];
        let allowed =
            input.map_or(class, |input| class & operands[usize::from(input)].allowed) & operands[index].allowed;
        ops[index].tie = input.filter(|_| allowed == class).map_or(Tie::None, Tie::To);
        if allowed != class {
            let reader = input.map(usize::from).map(|input| (input, ops[input].value));
            claims.push(Claim { reader, writer: Some((index, role)), allowed, register: Register(0) });
        }
    }
    for (index, op) in ops.iter().enumerate().filter(|(_, op)| op.role == Role::Use) {
        let (class, reader) = (classes[op.class.index()], Some((index, op.value)));
        let allowed = class & operands[index].allowed;
        if allowed != class && !claims.iter().any(|claim| claim.reader == reader) {
            claims.push(Claim { reader, writer: None, allowed, register: Register(0) });
        }
    }
    claims
}

/// Chooses registers for the claims from `next` on. The recursion is as deep as the instruction has operands.
fn search(claims: &mut [Claim], next: usize, disliked: RegisterSet, budget: &mut u32) -> bool {
    let Some(claim) = claims.get(next) else { return true };
    let taken = claims[..next].iter().filter(|other| other.excludes(claim)).map(|other| other.register).collect();
    let free = claim.allowed - taken;
    (free - disliked).iter().chain((free & disliked).iter()).any(|register| {
        claims[next].register = register;
        *budget = budget.saturating_sub(1);
        *budget > 0 && search(claims, next + 1, disliked, budget)
    })
}
