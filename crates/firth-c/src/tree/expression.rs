//! Typed expressions.

use firth_table::Run;

use super::{ExprId, GlobalId, InitializerId, LabelId, LocalId, StatementId, StringId, WideId};
use crate::source::{Location, Span};
use crate::types::Type;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    /// Its operator or its only token.
    pub location: Location,
    pub span: Span,
    /// The depth of recursion that a walk over this expression needs.
    pub height: u16,
    pub parenthesized: bool,
    /// Whether evaluating it may do more than compute a value.
    pub has_effects: bool,
    pub constancy: Constancy,
    /// Whether it is a rounding to `_Float16` that a further operation or conversion skips.
    pub is_provisional: bool,
}

/// Whether an expression is made of what ISO C allows in an integer constant expression. Folding hides that, and yet
/// it decides what is a null pointer constant, and so the type of `?:`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Constancy {
    /// It is, or it is a floating literal, or it is such an expression cast to a pointer.
    Strict,
    /// The answer of `__builtin_constant_p`, which excuses the operand of `?:` that it does not choose.
    Guard,
    /// It is, but computing it has overflowed a signed type.
    Overflowed,
    Loose,
}

impl Constancy {
    pub fn is_strict(self) -> bool {
        matches!(self, Constancy::Strict | Constancy::Guard)
    }
}

const _: () = assert!(size_of::<Expr>() == 40);

impl Expr {
    /// A node of one token that has no operands.
    pub fn leaf(kind: ExprKind, ty: Type, location: Location) -> Expr {
        Expr {
            kind,
            ty,
            location,
            span: Span::of_token(location),
            height: 0,
            parenthesized: false,
            has_effects: false,
            constancy: Constancy::Strict,
            is_provisional: false,
        }
    }
}

/// An lvalue that stands where a value is needed is read; no node marks that.
#[derive(Clone, Copy, Debug)]
pub(crate) enum ExprKind {
    /// An integer or pointer constant, extended from its type to 64 bits, or from 64 bits by sign to `__int128`.
    Integer(i64),
    /// The bits of any other real constant.
    Wide(WideId),
    String(StringId),
    Local(LocalId),
    Global(GlobalId),
    LabelAddress(LabelId),
    Dereference(ExprId),
    /// Also the decay of an array or a function.
    AddressOf(ExprId),
    /// A field, by its index in the record.
    Member(ExprId, u32),
    /// The real (0) or imaginary (1) part of a complex number.
    Part(ExprId, u8),
    /// A subscripted vector.
    Lane(ExprId, ExprId),
    Unary(UnaryOp, ExprId),
    /// The operands have one type, but for shifts, pointer arithmetic, a real mixed with a complex number, and the
    /// operators that sequence.
    Binary(BinaryOp, ExprId, ExprId),
    Conditional(ExprId, ExprId, ExprId),
    /// Converts to the node's type. A vector keeps its bits.
    Convert(ExprId),
    /// A vector with the same value in each lane.
    Splat(ExprId),
    MakeComplex(ExprId, ExprId),
    Assign(ExprId, ExprId),
    /// A compound assignment, `++` or `--`. It evaluates `operand` and then `target`, and stores `value`, in which
    /// [`ExprKind::Operand`] and [`ExprKind::Previous`] stand for their values.
    Modify {
        target: ExprId,
        operand: ExprId,
        value: ExprId,
        yields_previous: bool,
    },
    Previous,
    Operand,
    Call(ExprId, Run),
    Builtin(Builtin, Run),
    /// A block. Unless the node's type is `void`, its last statement is an expression that gives the value.
    Statements(StatementId),
    /// An automatic object that is initialized each time it is evaluated.
    CompoundLiteral(LocalId, InitializerId),
    /// The size of a variable-length array.
    SizeOf(Type),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum UnaryOp {
    Negate,
    /// Also the complex conjugate.
    Complement,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    And,
    Or,
    Xor,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    /// A pointer and a 64-bit count of elements.
    PointerAdd,
    PointerSubtract,
    PointerDifference,
    LogicalAnd,
    LogicalOr,
    Comma,
}

impl BinaryOp {
    pub fn is_comparison(self) -> bool {
        use BinaryOp::*;
        matches!(self, Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual)
    }

    pub fn is_equality(self) -> bool {
        matches!(self, BinaryOp::Equal | BinaryOp::NotEqual)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, BinaryOp::ShiftLeft | BinaryOp::ShiftRight)
    }

    pub fn is_bitwise(self) -> bool {
        matches!(self, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor)
    }

    pub fn is_logical(self) -> bool {
        matches!(self, BinaryOp::LogicalAnd | BinaryOp::LogicalOr)
    }

    /// Whether a left operand with operator `left` belongs to the same chain, which one loop walks.
    pub fn chains_with(self, left: BinaryOp) -> bool {
        let sequences = |op: BinaryOp| op.is_logical() || op == BinaryOp::Comma;
        self == left || !sequences(self) && !sequences(left)
    }

    pub fn spelling(self) -> &'static str {
        [
            "+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^", "==", "!=", "<", "<=", ">", ">=", "+", "-", "-", "&&",
            "||", ",",
        ][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AtomicOp {
    Add,
    Subtract,
    And,
    Or,
    Xor,
    Nand,
}

/// An operation that plain C cannot spell, or a library function that the compiler understands. Unless noted, the
/// arguments are those of GCC's builtin of the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Builtin {
    Abs,
    ByteSwap,
    LeadingZeros,
    TrailingZeros,
    LeadingSignBits,
    FirstSet,
    Popcount,
    Parity,
    IsAscii,
    IsDigit,
    ToAscii,
    /// Stores the wrapped result through the third argument.
    Overflow(BinaryOp),
    /// The third argument only gives the type.
    WouldOverflow(BinaryOp),

    Fabs,
    Copysign,
    Math(Math),
    SignBit,
    /// `<` or `<=` on two floats of one type, which a quiet NaN passes without an exception.
    QuietLess {
        or_equal: bool,
    },
    RealPart,
    ImaginaryPart,
    Conjugate,

    Memcpy,
    Mempcpy,
    Memmove,
    Memset,
    Memcmp,
    Strlen,
    Strcmp,
    Strcpy,
    Search(Search),
    /// A string function that takes the size of its destination last, as `__strcpy_chk` does.
    Checking(StringFunction),

    /// The value of the first argument; the others are evaluated and dropped.
    Identity,
    /// Makes code that was written to memory visible to the processor.
    ClearCache,
    Expect,
    ConstantP,
    /// Where the expression itself does not show the object.
    ObjectSize {
        at_run_time: bool,
    },
    ClearPadding,
    Prefetch,
    Unreachable,
    Trap,
    /// A size, and perhaps an alignment in bits.
    Alloca,
    FrameAddress,
    ReturnAddress,
    ThreadPointer,
    Setjmp,
    Longjmp,

    VaStart,
    VaArg,
    VaCopy,
    VaArgPack,
    VaArgPackLength,

    /// One or two vectors, and a vector of indices.
    Shuffle,
    /// Two vectors and a constant index for each lane of the result.
    ShuffleVector,
    ConvertVector,
    /// The payload of an `intrinsic` node, and its operands.
    Intrinsic,

    /// The atomic operations take and give values of any type, as the `_n` builtins do for integers.
    AtomicLoad,
    AtomicStore,
    AtomicExchange,
    /// The object's address, the expected value's address, the new value, and the order.
    AtomicCompareExchange,
    AtomicUpdate {
        op: AtomicOp,
        yields_previous: bool,
    },
    ThreadFence,
    SignalFence,
}

/// What a library function looks for in a string.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Search {
    First,
    Last,
    Substring,
}

/// The library functions that write strings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StringFunction {
    Strcpy,
    Stpcpy,
    Strcat,
    Strncpy,
    Stpncpy,
    Strncat,
}

impl Builtin {
    /// The value of `__ATOMIC_SEQ_CST`.
    pub const SEQUENTIAL_ORDER: i64 = 5;
    /// Added to the order of an atomic operation that a `__sync` builtin asks for.
    pub const LEGACY_ORDER: i64 = 1 << 20;

    /// Whether it is a library function that only some arguments let the compiler replace.
    pub fn may_call_library(self) -> bool {
        use Builtin::*;
        matches!(self, Search(_) | Math(_))
            || matches!(self, Memcpy | Mempcpy | Memmove | Memset | Memcmp | Strlen | Strcmp | Strcpy | Checking(_))
    }
}

/// A function of `<math.h>` that may need no call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Math {
    Sqrt,
    Pow,
    Fma,
    Floor,
    Ceil,
    Trunc,
    Lrint,
    Fmin,
    Fmax,
}
