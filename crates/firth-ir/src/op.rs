//! The table of operations.
//!
//! # Undefined behaviour
//!
//! An operation that breaks one of its [`Flags`](crate::Flags), shifts by the width or more, or converts a float that
//! is out of range gives *poison*. Poison spreads to every result that depends on it (a select depends only on its
//! condition and the chosen arm; a false operand decides an `and` of `bool`s, and a true one an `or`), and
//! is undefined behaviour at a branch, as an address and as a divisor. `freeze`
//! stops it. `undef` is milder: some value, not known which.
//!
//! Arithmetic, comparisons and conversions apply to vectors lane by lane.

/// How the types of an operation's operands relate to its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Typing {
    /// All are one integer type.
    Int,
    /// All are one float type.
    Float,
    /// The operands are of one integer type, and the result is its [`comparison`](crate::Type::comparison).
    IntTest,
    /// The operands are of one float type, and the result is its [`comparison`](crate::Type::comparison).
    FloatTest,
    /// One operand becomes another type.
    Conversion,
    /// As the operation's description says.
    Special,
}

/// What an operation does besides computing a value, which decides where it can be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Effect {
    /// Nothing: it floats.
    Pure,
    /// It traps on some operands, so it is pinned unless they are known to be harmless.
    Traps,
    /// It depends on where it is, so it is pinned, but it can go if nothing uses it.
    Reads,
    /// It is pinned and stays.
    Writes,
    /// It is pinned, computes nothing, and keeps nothing alive.
    Marks,
    /// It ends a block.
    Ends,
}

/// What a node's payload holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Payload {
    /// Nothing.
    None,
    /// The low bits of a constant.
    Bits,
    /// A plain number.
    Number,
    /// A phi's block and its place among that block's phis.
    Phi,
    /// A [`Symbol`](crate::Symbol).
    Symbol,
    /// A [`Slot`](crate::Slot).
    Slot,
    /// A [`Variable`](crate::Variable).
    Variable,
    /// An [`Access`](crate::Access).
    Access,
    /// One of the function's signatures, with [`Attributes`](crate::Attributes).
    Call,
    /// One of the function's `asm` statements.
    Asm,
}

/// One row of the table.
#[derive(Debug)]
#[non_exhaustive]
pub struct OpInfo {
    /// The name in IR text and in rules.
    pub name: &'static str,
    /// The number of operands, if it is fixed.
    pub operands: Option<u8>,
    /// How its types relate.
    pub typing: Typing,
    /// Where it can be.
    pub effect: Effect,
    /// What its payload holds.
    pub payload: Payload,
}

macro_rules! operand_count {
    (*) => {
        None
    };
    ($count:literal) => {
        Some($count)
    };
}

macro_rules! operations {
    ($($op:ident $name:literal $operands:tt $typing:ident $effect:ident $payload:ident $doc:literal;)*) => {
        /// What a node does.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum Op {
            $(#[doc = $doc] $op,)*
        }

        impl Op {
            /// Every operation.
            pub const ALL: &[Op] = &[$(Op::$op),*];
        }

        static TABLE: [OpInfo; Op::ALL.len()] = [$(OpInfo {
            name: $name,
            operands: operand_count!($operands),
            typing: Typing::$typing,
            effect: Effect::$effect,
            payload: Payload::$payload,
        }),*];
    };
}

operations! {
    Const          "const"           0 Special    Pure   Bits     "A constant; a wide one repeats its 128 bits.";
    Undef          "undef"           0 Special    Pure   None     "Any value.";
    Param          "param"           0 Special    Pure   Number   "A parameter of the function.";
    Symbol         "symbol"          0 Special    Pure   Symbol   "A symbol's address; this thread's, if thread-local.";
    SlotAddress    "slot"            0 Special    Pure   Slot     "A stack slot's address.";
    Phi            "phi"             0 Special    Reads  Phi      "The argument of the edge that led to its block.";
    Result         "result"          1 Special    Reads  Number   "One result of the call or `asm` just before it.";

    Add            "add"             2 Int        Pure   None     "Addition.";
    Sub            "sub"             2 Int        Pure   None     "Subtraction.";
    Mul            "mul"             2 Int        Pure   None     "Multiplication.";
    SMulHigh       "smulhi"          2 Int        Pure   None     "The high half of the signed product.";
    UMulHigh       "umulhi"          2 Int        Pure   None     "The high half of the unsigned product.";
    SDiv           "sdiv"            2 Int        Traps  None     "Signed division, rounding to zero.";
    UDiv           "udiv"            2 Int        Traps  None     "Unsigned division.";
    SRem           "srem"            2 Int        Traps  None     "The remainder of `sdiv`.";
    URem           "urem"            2 Int        Traps  None     "The remainder of `udiv`.";
    And            "and"             2 Int        Pure   None     "Bitwise and.";
    Or             "or"              2 Int        Pure   None     "Bitwise or.";
    Xor            "xor"             2 Int        Pure   None     "Bitwise exclusive or.";
    Shl            "shl"             2 Int        Pure   None     "Shift left.";
    LShr           "lshr"            2 Int        Pure   None     "Shift right, filling with zeros.";
    AShr           "ashr"            2 Int        Pure   None     "Shift right, filling with the sign.";
    RotateLeft     "rotl"            2 Int        Pure   None     "Rotation, by an amount modulo the width.";
    SMin           "smin"            2 Int        Pure   None     "The signed minimum.";
    SMax           "smax"            2 Int        Pure   None     "The signed maximum.";
    UMin           "umin"            2 Int        Pure   None     "The unsigned minimum.";
    UMax           "umax"            2 Int        Pure   None     "The unsigned maximum.";
    Abs            "abs"             1 Int        Pure   None     "The magnitude; the least value is its own.";
    LeadingZeros   "clz"             1 Int        Pure   None     "The number of leading zero bits.";
    TrailingZeros  "ctz"             1 Int        Pure   None     "The number of trailing zero bits.";
    PopCount       "popcount"        1 Int        Pure   None     "The number of set bits.";
    ByteSwap       "bswap"           1 Int        Pure   None     "The bytes in reverse order.";
    PtrAdd         "ptradd"          2 Int        Pure   None     "An address plus an offset, within the same object.";

    Eq             "eq"              2 IntTest    Pure   None     "Equal.";
    Ne             "ne"              2 IntTest    Pure   None     "Not equal.";
    SLt            "slt"             2 IntTest    Pure   None     "Less, signed.";
    SLe            "sle"             2 IntTest    Pure   None     "Less or equal, signed.";
    ULt            "ult"             2 IntTest    Pure   None     "Less, unsigned.";
    ULe            "ule"             2 IntTest    Pure   None     "Less or equal, unsigned.";
    SAddOverflows  "sadd_overflows"  2 IntTest    Pure   None     "Whether the signed sum does not fit.";
    SSubOverflows  "ssub_overflows"  2 IntTest    Pure   None     "Whether the signed difference does not fit.";
    SMulOverflows  "smul_overflows"  2 IntTest    Pure   None     "Whether the signed product does not fit.";
    UMulOverflows  "umul_overflows"  2 IntTest    Pure   None     "Whether the unsigned product does not fit.";

    FAdd           "fadd"            2 Float      Pure   None     "Float addition.";
    FSub           "fsub"            2 Float      Pure   None     "Float subtraction.";
    FMul           "fmul"            2 Float      Pure   None     "Float multiplication.";
    FDiv           "fdiv"            2 Float      Pure   None     "Float division.";
    FNeg           "fneg"            1 Float      Pure   None     "The operand with its sign flipped.";
    FAbs           "fabs"            1 Float      Pure   None     "The operand with its sign cleared.";
    CopySign       "copysign"        2 Float      Pure   None     "The first operand with the sign of the second.";
    Sqrt           "sqrt"            1 Float      Pure   None     "The square root; it sets no `errno`.";
    FMulAdd        "fma"             3 Float      Pure   None     "The first times the second plus the third, rounded once.";
    Floor          "floor"           1 Float      Pure   None     "The nearest whole number that is not above.";
    Ceiling        "ceil"            1 Float      Pure   None     "The nearest whole number that is not below.";
    RoundToZero    "round_to_zero"   1 Float      Pure   None     "The operand without its fraction.";
    RoundToEven    "round_to_even"   1 Float      Pure   None     "The nearest whole number; of two, the even one.";
    FMin           "fmin"            2 Float      Pure   None     "The minimum: a NaN if either is, and -0 is below 0.";
    FMax           "fmax"            2 Float      Pure   None     "The maximum, likewise.";
    FEq            "feq"             2 FloatTest  Pure   None     "Ordered and equal.";
    FNe            "fne"             2 FloatTest  Pure   None     "Unordered or not equal.";
    FLt            "flt"             2 FloatTest  Pure   None     "Ordered and less.";
    FLe            "fle"             2 FloatTest  Pure   None     "Ordered and less or equal.";
    FUnordered     "funordered"      2 FloatTest  Pure   None     "Whether either operand is a NaN.";

    ZeroExtend     "zext"            1 Conversion Pure   None     "To a wider integer, filling with zeros.";
    SignExtend     "sext"            1 Conversion Pure   None     "To a wider integer, filling with the sign.";
    Truncate       "trunc"           1 Conversion Pure   None     "To a narrower integer.";
    SIntToFloat    "stof"            1 Conversion Pure   None     "From a signed integer to a float.";
    UIntToFloat    "utof"            1 Conversion Pure   None     "From an unsigned integer to a float.";
    FloatToSInt    "ftos"            1 Conversion Pure   None     "To a signed integer, rounding to zero.";
    FloatToUInt    "ftou"            1 Conversion Pure   None     "To an unsigned integer, rounding to zero.";
    SaturateToSInt "ftos_sat"        1 Conversion Pure   None     "As `ftos`, but the nearest that fits; 0 for a NaN.";
    SaturateToUInt "ftou_sat"        1 Conversion Pure   None     "As `ftou`, likewise.";
    FloatToFloat   "ftof"            1 Conversion Pure   None     "To a float of another width.";
    Bitcast        "bitcast"         1 Conversion Pure   None     "The same bits as another type of that width.";

    Select         "select"          3 Special    Pure   None     "The second operand if the first holds, else the third.";
    Freeze         "freeze"          1 Special    Pure   None     "The operand, or some value if that is poison.";
    IsConstant     "is_constant"     1 Special    Pure   None     "Whether optimization makes the operand a constant.";
    ObjectSize     "object_size"     1 Special    Pure   Number   "The bytes left in an address's object: a `SizeQuestion`.";
    Bounded        "bounded"         2 Special    Pure   Number   "An address that has at most so many bytes; if 1, in its member.";
    Splat          "splat"           1 Special    Pure   None     "A vector with the operand in every lane.";
    ExtractLane    "extract"         1 Special    Pure   Number   "One lane of a vector.";
    InsertLane     "insert"          2 Special    Pure   Number   "A vector with one lane replaced.";
    Shuffle        "shuffle"         3 Special    Pure   None     "Lanes of two vectors, by a constant one of indices.";
    Swizzle        "swizzle"         2 Special    Pure   None     "Bytes of an `i8x16`, by one of indices; 0 for one above 15.";
    Concat         "concat"          2 Special    Pure   None     "A wide vector from its low and its high half.";
    Half           "half"            1 Special    Pure   Number   "The low (0) or the high (1) half of a wide vector.";
    DotPairs       "dot_pairs"       2 Special    Pure   None     "Signed `i16` lanes multiplied, and summed in pairs as `i32`.";
    SumDistances   "sum_distances"   2 Special    Pure   None     "Distances of unsigned `i8` lanes, summed in eights as `i64`.";
    SignBits       "sign_bits"       1 Special    Pure   None     "The sign of each lane of an `i8x16`, in an `i32`.";
    Intrinsic      "intrinsic"       * Special    Pure   Number   "A pure operation that only the target knows.";

    Load           "load"            1 Special    Reads  Access   "The value at an address.";
    Store          "store"           2 Special    Writes Access   "Writes, at an address, a value.";
    MaskedLoad     "masked_load"     2 Special    Writes None     "Address, masks: reads only those lanes; the rest are 0.";
    MaskedStore    "masked_store"    3 Special    Writes None     "Address, masks, vector: writes only those lanes.";
    Peek           "peek"            1 Special    Writes None     "A narrow vector; any bytes past its object's end.";
    IntrinsicAccess "intrinsic_access" * Special  Writes Number   "An access to memory that only the target knows.";
    Copy           "copy"            3 Special    Writes Access   "`memcpy`: to, from, length. The two may be equal.";
    Move           "move"            3 Special    Writes Access   "`memmove`: to, from, length.";
    Fill           "fill"            3 Special    Writes Access   "`memset`: to, an `i8`, length.";
    AtomicSwap     "atomic_swap"     2 Special    Writes Access   "Stores, and gives the old value.";
    AtomicAdd      "atomic_add"      2 Special    Writes Access   "Adds to memory, and gives the old value.";
    CompareSwap    "compare_swap"    3 Special    Writes Access   "Address, expected, new; gives the old value.";
    Fence          "fence"           0 Special    Writes Access   "A fence; if not atomic, for the compiler alone.";
    Prefetch       "prefetch"        1 Special    Writes Number   "A hint: locality 0 to 3, plus 4 for writing.";
    Count          "count"           2 Special    Writes Access   "Adds an `i64` to a counter, which only callees access.";
    InitialMemory  "initial_memory"  0 Special    Pure   None     "Memory as the function finds it.";
    Sync           "sync"            * Special    Pure   None     "Joins independent states of memory.";

    Call           "call"            * Special    Writes Call     "Calls the first operand with the others.";
    Asm            "asm"             * Special    Writes Asm      "Inline assembly; `result` picks every output.";
    VaStart        "va_start"        1 Special    Writes None     "Sets up the `va_list` at an address.";
    VaArg          "va_arg"          1 Special    Writes Call     "The next argument, as its signature's one parameter.";
    Alloca         "alloca"          1 Special    Writes Number   "So many bytes of stack, aligned to the payload.";
    StackSave      "stack_save"      0 Special    Reads  None     "The stack pointer.";
    StackRestore   "stack_restore"   1 Special    Writes None     "Frees each `alloca` since a `stack_save`.";
    FrameAddress   "frame_address"   0 Special    Reads  None     "The frame pointer.";
    ReturnAddress  "return_address"  0 Special    Reads  None     "Where the function returns to.";
    ThreadPointer  "thread_pointer"  0 Special    Pure   None     "The base of this thread's storage.";
    SetJump        "set_jump"        1 Special    Writes None     "Fills five words; the `i32` 0, and 1 after `long_jump`.";
    LongJump       "long_jump"       1 Special    Writes None     "Returns again from the `set_jump` that filled these words.";
    Trap           "trap"            0 Special    Writes Number   "Stops the program, with a `TrapCode`.";
    TrapIf         "trap_if"         1 Special    Writes Number   "Stops the program if a `bool` holds, with a `TrapCode`.";
    OnUnwind       "on_unwind"       2 Special    Writes None     "The frame's personality routine, and a slot for it.";
    Complain       "complain"        1 Special    Writes Number   "Warns with a datum's text if it stays; 1 for an error.";
    GetPinned      "get_pinned"      0 Special    Reads  None     "What the pinned register holds.";
    SetPinned      "set_pinned"      1 Special    Writes None     "Changes the pinned register, for callers too.";

    CheckRead      "check_read"      2 Special    Writes Number   "Address, length: AddressSanitizer checks a read, so aligned.";
    CheckWrite     "check_write"     2 Special    Writes Number   "The same for a write.";
    IsPoisoned     "is_poisoned"     2 Special    Writes None     "Address, length: whether such a check would fail.";
    ReportIf       "report_if"       * Special    Writes Number   "If a `bool` holds, calls a handler with `i64`s; 1 if that stops.";
    PtrAddWraps    "ptradd_wraps"    2 Special    Pure   None     "Whether a signed offset takes an address round the end of memory.";

    Reference      "reference"       1 Special    Reads  None     "The operand, as an address that a collector may move.";
    EnterSafepoint "enter_safepoint" * Special    Writes None     "Lists slots in the stack maps of the calls that follow.";
    LeaveSafepoint "leave_safepoint" 0 Special    Writes None     "Ends the latest `enter_safepoint`.";

    ReadVariable   "read"            0 Special    Reads  Variable "A variable's value, until the next commit.";
    WriteVariable  "write"           1 Special    Writes Variable "Sets a variable, until the next commit.";
    SlotBegin      "slot_begin"      0 Special    Marks  Slot     "A slot's life starts, with undefined contents.";
    SlotEnd        "slot_end"        0 Special    Marks  Slot     "A slot's life ends.";
    Statement      "statement"       0 Special    Marks  None     "A statement starts at this node's position.";
    Removed        "removed"         0 Special    Marks  None     "What a removed node is, until the next commit.";

    Jump           "jump"            0 Special    Ends   None     "Takes the only edge.";
    Branch         "branch"          1 Special    Ends   None     "Takes the first edge if true, else the second.";
    Switch         "switch"          1 Special    Ends   None     "Takes a case's edge, or else the first edge.";
    JumpTable      "jump_table"      1 Special    Ends   None     "A switch on an `i64` that is sure to have a case.";
    IndirectJump   "indirect_jump"   1 Special    Ends   None     "Takes the edge to the block at a label's address.";
    Return         "return"          * Special    Ends   None     "Returns its operands.";
    Unreachable    "unreachable"     0 Special    Ends   None     "Is never reached.";
}

impl Op {
    /// This operation's row of the table.
    #[inline]
    pub fn info(self) -> &'static OpInfo {
        &TABLE[self as usize]
    }

    /// The name in IR text.
    pub fn name(self) -> &'static str {
        self.info().name
    }

    /// What it does besides computing a value.
    #[inline]
    pub fn effect(self) -> Effect {
        self.info().effect
    }

    /// Whether it ends a block.
    pub fn is_terminator(self) -> bool {
        self.effect() == Effect::Ends
    }

    /// Whether its two operands can change places.
    #[inline]
    pub fn is_commutative(self) -> bool {
        use Op::*;
        matches!(self, Add | Mul | SMulHigh | UMulHigh | And | Or | Xor | SMin | SMax | UMin | UMax | Eq | Ne)
            || matches!(self, SAddOverflows | SMulOverflows | UMulOverflows | FAdd | FMul | FEq | FNe | FUnordered)
            || matches!(self, DotPairs | SumDistances | FMin | FMax)
    }

    /// Whether it compares its operands.
    #[inline]
    pub fn is_test(self) -> bool {
        matches!(self.info().typing, Typing::IntTest | Typing::FloatTest)
    }

    /// Whether it asks AddressSanitizer about some bytes.
    #[inline]
    pub fn reads_shadow(self) -> bool {
        matches!(self, Op::CheckRead | Op::CheckWrite | Op::IsPoisoned)
    }

    /// Whether it is a sanitizer's check, which neither reads nor writes what the program sees.
    #[inline]
    pub fn is_check(self) -> bool {
        self.reads_shadow() || self == Op::ReportIf
    }

    /// Whether it is a value that exists everywhere in a function.
    #[inline]
    pub fn is_leaf(self) -> bool {
        matches!(self, Op::Const | Op::Undef | Op::Param | Op::Symbol | Op::SlotAddress | Op::InitialMemory)
    }

    /// Whether it raises a float exception for some operands.
    #[inline]
    pub fn raises(self) -> bool {
        self.rounds() || matches!(self, Op::FloatToSInt | Op::FloatToUInt) || self.info().typing == Typing::FloatTest
    }

    /// Whether its result depends on the rounding mode.
    #[inline]
    pub fn rounds(self) -> bool {
        use Op::*;
        matches!(
            self,
            FAdd | FSub | FMul | FDiv | FMulAdd | Sqrt | SIntToFloat | UIntToFloat | FloatToFloat | Intrinsic
        )
    }
}
