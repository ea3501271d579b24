//! What a builder does with a request that makes no sense.
//!
//! The verifier cannot be left to find these: a rule may fold an ill-typed node away, and a handle of another function
//! may pass for one of this. So the builder notes the first one in the function, for the verifier to report, and goes on with
//! a stand-in. From then on it pins every node, so that no rule meets a malformed one.

use super::Builder;
use crate::brand::{Brand, Branded};
use crate::debug::Storage;
use crate::{Access, Block, Node, Op, Payload, Position, Slot, Symbol, Type, Variable};

/// The first wrong request that a function's builder got.
#[derive(Clone, Debug)]
pub(crate) struct Misuse {
    pub block: Block,
    pub position: Position,
    pub message: String,
}

impl Builder<'_> {
    #[cold]
    pub(super) fn complain(&mut self, message: String) {
        let misuse = Misuse { block: self.block, position: self.function.position, message };
        self.function.misuse.get_or_insert_with(|| Box::new(misuse));
    }

    /// Complains, and gives a value to go on with.
    #[cold]
    pub(super) fn refuse(&mut self, ty: Type, message: String) -> Node {
        self.complain(message);
        self.function.undef(ty)
    }

    /// Whether a node can be made of these parts, whatever their types. If not, it has complained.
    #[inline]
    pub(super) fn accepts(&mut self, op: Op, operands: &[Node], payload: u64) -> bool {
        let function = &*self.function;
        let count_is_right = op
            .info()
            .operands
            .map_or(op != Op::Call || !operands.is_empty(), |count| usize::from(count) == operands.len());
        let payload_is_right = match op.info().payload {
            Payload::Access => Access::is_packed(payload),
            Payload::Call => (payload as u32 as usize) < function.signatures.len(),
            Payload::Asm => payload < function.asms.len() as u64,
            _ => true,
        };
        let stranger = operands.iter().find(|&&operand| !self.owns(operand, function.node_count()));
        if !count_is_right {
            let expected = op.info().operands.map_or("a callee".to_owned(), |count| count.to_string());
            self.complain(format!("`{}` cannot take {} operands: it expects {expected}", op.name(), operands.len()));
        } else if !payload_is_right {
            self.complain(format!("`{}` cannot have the payload {payload}", op.name()));
        } else if let Some(stranger) = stranger {
            self.complain(format!("the operand {stranger} of `{}` is not a value of this function", op.name()));
        }
        count_is_right && payload_is_right && stranger.is_none()
    }

    /// A handle as the builder's user gets it.
    #[inline]
    pub(super) fn issue<H: Branded>(&self, handle: H) -> H {
        handle.branded(self.function.brand)
    }

    /// Whether a handle is one of the function's `count`.
    #[inline]
    fn owns(&self, handle: impl Branded, count: usize) -> bool {
        handle.index() < count && self.function.brand.admits(handle.brand())
    }

    /// Whether the block exists. If not, it has complained.
    #[inline]
    pub(super) fn knows_block(&mut self, block: Block) -> bool {
        let exists = self.owns(block, self.function.blocks.len());
        if !exists {
            self.complain(format!("{block} is not a block of this function"));
        }
        exists
    }

    /// Complains if the slot does not exist.
    pub(super) fn check_slot(&mut self, slot: Slot) {
        if !self.owns(slot, self.function.slots.len()) {
            self.complain(format!("{slot} is not a slot of this function"));
        }
    }

    /// A function does not know its module, so the verifier checks one symbol, and this that all others are like it.
    #[inline]
    pub(super) fn check_symbol(&mut self, symbol: Symbol) {
        if symbol.brand() != Brand::NONE && self.function.first_symbol.get_or_insert(symbol).brand() != symbol.brand() {
            self.complain("it uses a symbol of another module".to_owned());
        }
    }

    /// A case may be given extended with zeros or with its sign.
    pub(super) fn check_case(&mut self, ty: Type, case: u64) {
        if ty.is_int() && u128::from(case) > ty.mask() && ty.signed(case.into()) != i128::from(case as i64) {
            self.complain(format!("the case {case} lies outside the type {ty} of its switch"));
        }
    }

    /// Whether the place of a source's variable exists. If not, it has complained.
    pub(super) fn knows_storage(&mut self, storage: Storage) -> bool {
        match storage {
            Storage::Variable(variable) | Storage::Indirect(variable) => self.knows(variable),
            Storage::Memory(address) if self.owns(address, self.function.node_count()) => true,
            Storage::Memory(address) => {
                self.complain(format!("the address {address} of a variable is not a value of this function"));
                false
            }
        }
    }

    /// Whether the variable exists. If not, it has complained.
    #[inline]
    pub(super) fn knows(&mut self, variable: Variable) -> bool {
        let exists = self.owns(variable, self.function.variables.len());
        if !exists {
            self.complain(format!("{variable} is not a variable of this function"));
        }
        exists
    }
}
