//! Settles how an instruction reaches its operands: which use a definition is tied to, and which operand stays in memory.

use super::Walker;
use crate::code::{Definition, Op};
use crate::function::{Role, Tie};
use crate::liveness::NextUse;
use crate::spill::{Access, Context, demand};

/// A value with another use within this distance is reloaded into a spare register rather than read from memory.
const NEAR: u32 = 24;
/// A value with no use within this distance may be updated in its slot.
const IN_PLACE: u32 = 80;

/// One instruction, and the registers' contents just before it.
pub(super) struct Operands<'a> {
    pub walker: &'a Walker<'a>,
    pub ops: &'a [Op],
    pub next_uses: &'a [NextUse],
}

impl Operands<'_> {
    /// Fills in `accesses`, which start as [`Access::Register`].
    pub fn choose(&self, accesses: &mut [Access]) {
        let mut may_fold = false;
        for (op, access) in self.ops.iter().zip(&mut *accesses) {
            may_fold |= op.accepts_stack;
            if op.is_copied {
                *access = Access::Copied;
            }
        }
        for (index, op) in self.ops.iter().enumerate() {
            match op.tie {
                Tie::None => {}
                Tie::To(input) => self.settle_tie(index, [input, input], accesses),
                Tie::Either(a, b) | Tie::Prefer(a, b) => {
                    self.settle_tie(index, self.order_inputs(index, [a, b]), accesses)
                }
            }
        }
        if may_fold
            && !accesses.contains(&Access::Memory)
            && let Some(index) = (0..self.ops.len()).find(|&index| self.folds(index))
        {
            accesses[index] = Access::Memory;
        }
    }

    fn is_held(&self, index: usize) -> bool {
        let op = &self.ops[index];
        self.walker.held.find(op.class, op.value).is_some()
    }

    fn is_free(&self, index: usize) -> bool {
        self.walker.context.code.values[self.ops[index].value].is_free()
    }

    fn dies(&self, index: usize) -> bool {
        self.next_uses[index] == NextUse::NEVER
    }

    /// Of two commutable inputs, puts first the one that the definition `output` had better start from.
    fn order_inputs(&self, output: usize, [a, b]: [u8; 2]) -> [u8; 2] {
        let variable = |index: usize| self.walker.plans.variable[self.ops[index].value];
        let merit = |input: usize| {
            let is_held = self.is_held(input);
            // An input in memory is loaded straight into the definition's register, which saves a copy too.
            (
                is_held && self.dies(input),
                !is_held,
                !is_held && self.is_free(input),
                variable(input) == variable(output),
            )
        };
        if a != b && merit(b.into()) > merit(a.into()) { [b, a] } else { [a, b] }
    }

    fn settle_tie(&self, output: usize, inputs: [u8; 2], accesses: &mut [Access]) {
        let (ops, [tied, other]) = (self.ops, inputs.map(usize::from));
        let may_use_memory = !accesses.contains(&Access::Memory);
        if let Some(input) =
            [tied, other].into_iter().find(|&input| may_use_memory && self.updates_in_place(output, input))
        {
            (accesses[output], accesses[input]) = (Access::Memory, Access::Memory);
            return;
        }
        if may_use_memory
            && ops[tied].value != ops[other].value
            && (ops[tied].accepts_stack || ops[other].accepts_stack)
            && self.is_better_in_memory(other)
        {
            accesses[other] = Access::Memory;
        }
        let frees_register = |input: usize| self.dies(input) && self.is_held(input) && !self.is_free(input);
        let is_open =
            || ops[output].role == Role::Def && ops.len() == 3 && frees_register(tied) && frees_register(other);
        accesses[output] = match ops[output].tie {
            Tie::Prefer(..) if accesses[other] != Access::Memory => return,
            Tie::Either(..) if is_open() => Access::TiedEither(inputs[0], inputs[1]),
            _ => Access::Tied(inputs[0]),
        };
        accesses[tied] = Access::Copied;
    }

    /// Whether the definition `output` should overwrite the slot of the use `input`.
    fn updates_in_place(&self, output: usize, input: usize) -> bool {
        let Context { code, liveness, .. } = self.walker.context;
        let (old, new) = (self.ops[input].value, self.ops[output].value);
        self.ops[output].accepts_stack
            && self.dies(input)
            && self.next_uses[output] == NextUse::LATER_BLOCK
            && !self.is_held(input)
            && code.shares_slots
            && code.values[old].needs_store()
            && code.values[old].size == code.values[new].size
            && code.values[new].definition == Definition::Inst
            && !liveness.confined[old]
            && !liveness.confined[new]
            && self.ops.iter().filter(|op| op.value == old).count() == 1
            && demand::distance(self.walker.exit_score[new]) > IN_PLACE
    }

    /// Whether a use that no tie concerns should be read from memory.
    fn folds(&self, index: usize) -> bool {
        let op = &self.ops[index];
        let names_it = |op: &Op| matches!(op.tie, Tie::Either(a, b) | Tie::Prefer(a, b) if [a, b].map(usize::from).contains(&index));
        op.accepts_stack
            && op.role == Role::Use
            && !op.is_copied
            && self.is_better_in_memory(index)
            && !self.ops.iter().any(names_it)
    }

    fn is_better_in_memory(&self, index: usize) -> bool {
        if self.is_free(index) || self.is_held(index) {
            return false;
        }
        let (walker, op) = (self.walker, &self.ops[index]);
        let has_room = walker.held.of(op.class).len() + 2 <= walker.register_counts[op.class.index()];
        !has_room || walker.resolve(op.value, self.next_uses[index]) - walker.position > NEAR
    }
}
