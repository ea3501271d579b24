//! Inline assembly, in GCC's notation.

use crate::Type;

/// One numbered operand of an [`InlineAsm`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct AsmOperand {
    /// The constraint with its modifiers, such as `=&r`, `+m` or `0`. A named register is `{name}`.
    pub constraint: String,
    /// The type of the value; for an operand in memory, a type of its size or else `Void`.
    pub ty: Type,
    /// Whether the node takes the operand's address in place of its value.
    pub in_memory: bool,
}

impl AsmOperand {
    /// An operand.
    pub fn new(constraint: impl Into<String>, ty: Type, in_memory: bool) -> AsmOperand {
        AsmOperand { constraint: constraint.into(), ty, in_memory }
    }

    /// Whether the node has an operand for this: an address, an input, or the old value of a `+` output.
    pub fn takes_value(&self) -> bool {
        self.in_memory || !self.constraint.starts_with('=')
    }

    /// Whether the node has a result for this: an output that is not in memory.
    pub fn gives_result(&self) -> bool {
        !self.in_memory && self.constraint.starts_with(['=', '+'])
    }
}

/// An `asm` statement. Its node's operands and results follow the order of `operands`.
///
/// An `asm goto` does not shape the CFG. It has one more result, an `i32` that is zero if it fell through and `n` if
/// it jumped to its `n`th label, and an ordinary switch follows it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct InlineAsm {
    /// The text, with operands referred to by number. Labels are numbered on from the last operand.
    pub template: String,
    /// The outputs, then the inputs.
    pub operands: Vec<AsmOperand>,
    /// Registers that it overwrites, and `memory` or `cc`.
    pub clobbers: Vec<String>,
    /// How many labels it may jump to.
    pub labels: u32,
    /// Whether it has effects beyond its outputs.
    pub volatile: bool,
}

impl InlineAsm {
    /// The types of its results.
    pub fn result_types(&self) -> impl Iterator<Item = Type> {
        let outputs = self.operands.iter().filter(|operand| operand.gives_result()).map(|operand| operand.ty);
        outputs.chain((self.labels > 0).then_some(Type::I32))
    }

    /// Whether it may read or write memory.
    pub fn touches_memory(&self) -> bool {
        self.clobbers.iter().any(|name| name == "memory") || self.operands.iter().any(|operand| operand.in_memory)
    }
}
