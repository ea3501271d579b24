//! The table of instructions.
//!
//! A group gives what its rows share: where the size goes, the operands, the role of the first register, and the effect
//! on the flags. After `in` comes their extension. A row gives the name, the mnemonic, and the word in which every field is zero.

use super::{Flags, Shape, Size};
use crate::aarch64::features::Feature;

/// What an instruction does with its first register.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Role {
    Read,
    Write,
    Modify,
    /// It writes it while it still needs its other registers.
    WriteEarly,
}

/// Which bits hold the size, and what that adds to the mnemonic.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Sizing {
    /// A pseudo-instruction, which has no word.
    Pseudo,
    Fixed,
    /// Bit 31 chooses 64 bits; in a bit-field instruction, bit 22 too.
    Int,
    BitField,
    /// Bit 22 chooses a double; in a move from or to a general register, bit 31 too.
    Float,
    Crossing,
    /// Bit 30 chooses the whole vector, and the lanes are bytes or are told by an operand.
    Width,
    /// That, and the lane's size in bits 22 and 23.
    Lanes,
    FloatLanes,
    /// As `Lanes` and `Width`, for the narrow side of an operation that changes the lanes' size. On a whole vector it
    /// takes the upper half, and ends in `2`.
    Narrow,
    NarrowWidth,
    /// The same, and bit 22 says whether the narrow floats have 32 bits or 16.
    NarrowFloat,
    /// The top two bits. With a general register the mnemonic ends in `b` or `h`, or in `w` too if it extends a sign.
    Access,
    SignedAccess,
    Pair,
}

/// How a register is named, given the instruction's size.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum View {
    Own,
    W,
    X,
    /// The general register that holds one lane.
    Int,
    /// One lane, as a scalar; or a scalar of the other precision.
    Lane,
    OtherFloat,
    /// A whole vector with lanes of twice the size.
    Long,
    /// The whole register as a scalar; and the instruction's length of it as bytes.
    Quad,
    Bytes,
    /// The instruction's length of it as lanes of 16 bits; and as many of those as the instruction has lanes.
    Halves,
    AsManyHalves,
    /// `{v0.16b}`.
    List,
    /// `[x0]`.
    Base,
    /// `x0`, or `w0` unless the modifier is `uxtx`.
    Extended,
    /// `v0.s[extra]`, with that lane in bits 16 to 20.
    Element,
    /// `v0.s[0]`.
    FirstElement,
    /// `v0.s[extra]` as the factor of a product, with that lane in bits 11 and 21.
    Factor,
    /// `v0.s[immediate]`, with that lane in bits 12 and 13.
    Chosen,
}

/// An operand.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Field {
    /// Which of the instruction's registers, its lowest bit in the word, and its name.
    Register(usize, u32, View),
    /// The immediate without a sign: its lowest bit and its width.
    Unsigned(u32, u32),
    Arithmetic,
    Logical,
    /// Sixteen bits and their place.
    Piece,
    FloatConstant,
    VectorConstant,
    /// An angle in degrees: a multiple of 90, or an odd multiple.
    Quarters,
    OddQuarters,
    Shift,
    Extension,
    /// The amount of a shift, which is a bit field to the hardware.
    LeftBy,
    RightBy,
    LanesLeftBy,
    LanesRightBy,
    /// The lowest bit and the width of a field that is moved to bit zero, or from there.
    Extract,
    Insert,
    /// The condition, or its negation; or the condition as the end of the mnemonic.
    Condition,
    Negated,
    Suffix,
    FlagBits,
    BitNumber,
    /// Where a branch goes: the lowest bit and the width of its distance in words.
    Target(u32, u32),
    /// What `adr` or `adrp` refers to.
    Symbol,
    Memory,
    PairMemory,
    Hint,
    /// The lanes' size as a shift by zero would have it, and as the lane with number zero would. Neither is printed.
    NoShift,
    LaneSize,
    Text(&'static str),
}

pub(super) struct Row {
    pub mnemonic: &'static str,
    pub word: u32,
    pub sizing: Sizing,
    pub fields: &'static [Field],
    role: Role,
    flags: Flags,
    pub extension: Option<Feature>,
}

use Field::*;

const D: Field = Register(0, 0, View::Own);
const N: Field = Register(1, 5, View::Own);
const M: Field = Register(2, 16, View::Own);
const A: Field = Register(3, 10, View::Own);
/// The sources of an instruction that has no destination, or of one whose only source is in the second place.
const N0: Field = Register(0, 5, View::Own);
const M1: Field = Register(1, 16, View::Own);
const WD: Field = Register(0, 0, View::W);
const XD: Field = Register(0, 0, View::X);
const WN: Field = Register(1, 5, View::W);
const XN: Field = Register(1, 5, View::X);
const WM: Field = Register(2, 16, View::W);
const INT_N: Field = Register(1, 5, View::Int);
const LONG_D: Field = Register(0, 0, View::Long);
const LONG_N: Field = Register(1, 5, View::Long);
const LONG_M: Field = Register(2, 16, View::Long);
const QD: Field = Register(0, 0, View::Quad);
const QN: Field = Register(1, 5, View::Quad);
const LANE_D: Field = Register(0, 0, View::Lane);
const LANE_N: Field = Register(1, 5, View::Element);
const BYTES_N: Field = Register(1, 5, View::Bytes);
const BYTES_M: Field = Register(2, 16, View::Bytes);
const HALVES_N: Field = Register(1, 5, View::Halves);
const HALVES_M: Field = Register(2, 16, View::Halves);
const FACTOR: Field = Register(2, 16, View::Factor);
const AT: Field = Register(1, 5, View::Base);
/// Where a store-exclusive says whether it failed.
const STATUS: Field = Register(2, 16, View::W);

macro_rules! extension {
    ([]) => {
        None
    };
    ([$extension:ident]) => {
        Some(Feature::$extension)
    };
}

macro_rules! table {
    ($($sizing:ident $fields:tt $role:ident $flags:ident $(in $extension:ident)? { $($rows:tt)* })*) => {
        rows! { $($sizing $fields $role $flags [$($extension)?] { $($rows)* })* }
    };
}

macro_rules! rows {
    ($($sizing:ident $fields:tt $role:ident $flags:ident $extension:tt {
        $($(#[$doc:meta])* $op:ident $mnemonic:literal $word:literal;)*
    })*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        pub enum Op { $($($(#[$doc])* $op,)*)* }

        pub const ALL: &[Op] = &[$($(Op::$op,)*)*];

        static ROWS: &[Row] = &[$($(Row {
            mnemonic: $mnemonic,
            word: $word,
            sizing: Sizing::$sizing,
            fields: &$fields,
            role: Role::$role,
            flags: Flags::$flags,
            extension: extension!($extension),
        },)*)*];
    };
}

impl Op {
    pub(super) fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    pub fn role(self) -> Role {
        self.row().role
    }

    pub fn flags(self) -> Flags {
        self.row().flags
    }

    pub fn mnemonic(self) -> &'static str {
        self.row().mnemonic
    }

    /// The extensions that it needs for this size.
    pub fn extensions(self, size: Size) -> impl Iterator<Item = Feature> {
        use Op::*;
        let is_float = matches!(self.row().sizing, Sizing::Float | Sizing::FloatLanes)
            || matches!(self, ScvtfFixed | UcvtfFixed | FcvtzsFixed | FcvtzuFixed | Fcadd | Fcmla);
        self.row().extension.into_iter().chain((is_float && size.lane == 1).then_some(Feature::Fp16))
    }

    /// If it computes its first register from whole registers of this shape and perhaps a constant, how many registers
    /// it names and whether it has a constant.
    pub fn plain_operands(self, shape: Shape) -> Option<(usize, bool)> {
        let row = self.row();
        let shapes: &[Shape] = match row.sizing {
            Sizing::Int => &[Shape::General],
            Sizing::Float => &[Shape::Scalar],
            Sizing::Fixed if row.extension? == Feature::Crc => &[Shape::General],
            Sizing::Fixed => &[Shape::Full],
            Sizing::Width
            | Sizing::Lanes
            | Sizing::FloatLanes
            | Sizing::Narrow
            | Sizing::NarrowWidth
            | Sizing::NarrowFloat => &[Shape::Half, Shape::Full],
            _ => &[],
        };
        let is_plain =
            shapes.contains(&shape) && row.flags == Flags::Keep && matches!(row.role, Role::Write | Role::Modify);
        row.fields.iter().try_fold(is_plain.then_some((0, false))?, |(registers, has_constant), field| match field {
            Register(_, _, View::Int | View::Element | View::Extended | View::Factor) => None,
            Register(_, _, View::W | View::X) if shape != Shape::General => None,
            Register(slot, _, view) => {
                (*slot == registers).then_some((registers + 1, has_constant || *view == View::Chosen))
            }
            LanesLeftBy | LanesRightBy | Unsigned(..) | Quarters | OddQuarters => Some((registers, true)),
            NoShift => Some((registers, has_constant)),
            _ => None,
        })
    }

    /// Whether it takes any address that [`Address`](super::Address) can be.
    pub fn takes_address(self) -> bool {
        self.row().fields.last() == Some(&Memory)
    }

    pub fn touches_memory(self) -> bool {
        matches!(self.row().fields.last(), Some(&(Memory | PairMemory | AT)))
    }
}

table! {
    Int [D, N, M, Shift] Write Keep {
        Add "add" 0x0b000000; Sub "sub" 0x4b000000; And "and" 0x0a000000; Bic "bic" 0x0a200000;
        Orr "orr" 0x2a000000; Orn "orn" 0x2a200000; Eor "eor" 0x4a000000; Eon "eon" 0x4a200000;
    }
    Int [D, N, M, Shift] Write Write { Adds "adds" 0x2b000000; Subs "subs" 0x6b000000; }
    Int [N0, M1, Shift] Read Write { Cmp "cmp" 0x6b00001f; Cmn "cmn" 0x2b00001f; Tst "tst" 0x6a00001f; }
    Int [D, M1, Shift] Write Keep { Neg "neg" 0x4b0003e0; Mvn "mvn" 0x2a2003e0; }
    Int [D, M1] Write Keep { Mov "mov" 0x2a0003e0; }
    Int [D, N, Register(2, 16, View::Extended), Extension] Write Keep {
        AddExtended "add" 0x0b200000; SubExtended "sub" 0x4b200000;
    }
    Int [N0, Register(1, 16, View::Extended), Extension] Read Write { CmpExtended "cmp" 0x6b20001f; }
    Int [D, N, Arithmetic] Write Keep { AddImm "add" 0x11000000; SubImm "sub" 0x51000000; }
    Int [N0, Arithmetic] Read Write { CmpImm "cmp" 0x7100001f; CmnImm "cmn" 0x3100001f; }
    Int [D, N, Logical] Write Keep { AndImm "and" 0x12000000; OrrImm "orr" 0x32000000; EorImm "eor" 0x52000000; }
    Int [N0, Logical] Read Write { TstImm "tst" 0x7200001f; }
    Int [D, Piece] Write Keep { Movz "movz" 0x52800000; Movn "movn" 0x12800000; }
    Int [D, Piece] Modify Keep { Movk "movk" 0x72800000; }

    BitField [D, N, LeftBy] Write Keep { LslImm "lsl" 0x53000000; }
    BitField [D, N, RightBy] Write Keep { LsrImm "lsr" 0x53000000; AsrImm "asr" 0x13000000; }
    BitField [D, N, Extract] Write Keep { Ubfx "ubfx" 0x53000000; Sbfx "sbfx" 0x13000000; }
    BitField [D, N, Insert] Write Keep { Ubfiz "ubfiz" 0x53000000; Sbfiz "sbfiz" 0x13000000; }
    BitField [D, N, Insert] Modify Keep { Bfi "bfi" 0x33000000; }
    BitField [D, WN] Write Keep { Sxtb "sxtb" 0x13001c00; Sxth "sxth" 0x13003c00; }
    Fixed [XD, WN] Write Keep { Sxtw "sxtw" 0x93407c00; }
    BitField [D, N, M, Unsigned(10, 6)] Write Keep { Extr "extr" 0x13800000; }

    Int [D, N, M] Write Keep {
        Udiv "udiv" 0x1ac00800; Sdiv "sdiv" 0x1ac00c00; Mul "mul" 0x1b007c00; Mneg "mneg" 0x1b00fc00;
        Lsl "lsl" 0x1ac02000; Lsr "lsr" 0x1ac02400; Asr "asr" 0x1ac02800; Ror "ror" 0x1ac02c00;
    }
    Int [D, N, M] Write ReadWrite { Adc "adc" 0x1a000000; Sbc "sbc" 0x5a000000; Sbcs "sbcs" 0x7a000000; }
    Int [D, N, M, A] Write Keep { Madd "madd" 0x1b000000; Msub "msub" 0x1b008000; }
    Fixed [D, WN, WM] Write Keep { Smull "smull" 0x9b207c00; Umull "umull" 0x9ba07c00; }
    Fixed [D, WN, WM, A] Write Keep { Smaddl "smaddl" 0x9b200000; Umaddl "umaddl" 0x9ba00000; }
    Fixed [D, N, M] Write Keep { Smulh "smulh" 0x9b407c00; Umulh "umulh" 0x9bc07c00; }
    Int [D, N] Write Keep { Rbit "rbit" 0x5ac00000; Rev16 "rev16" 0x5ac00400; Clz "clz" 0x5ac01000; }
    Fixed [WD, WN] Write Keep { Rev32 "rev" 0x5ac00800; }
    Fixed [XD, XN] Write Keep { Rev64 "rev" 0xdac00c00; }

    Int [D, N, M, Condition] Write Read {
        Csel "csel" 0x1a800000; Csinc "csinc" 0x1a800400; Csinv "csinv" 0x5a800000; Csneg "csneg" 0x5a800400;
    }
    Int [D, Negated] Write Read { Cset "cset" 0x1a9f07e0; Csetm "csetm" 0x5a9f03e0; }
    Int [N0, M1, FlagBits, Condition] Read ReadWrite { Ccmp "ccmp" 0x7a400000; }
    Int [N0, Unsigned(16, 5), FlagBits, Condition] Read ReadWrite {
        CcmpImm "ccmp" 0x7a400800; CcmnImm "ccmn" 0x3a400800;
    }

    Fixed [Target(0, 26)] Read Keep { B "b" 0x14000000; }
    Fixed [Target(0, 26)] Read Write { Bl "bl" 0x94000000; }
    Fixed [Suffix, Target(5, 19)] Read Read { BCond "b." 0x54000000; }
    Int [D, Target(5, 19)] Read Keep { Cbz "cbz" 0x34000000; Cbnz "cbnz" 0x35000000; }
    Fixed [XD, BitNumber, Target(5, 14)] Read Keep { Tbz "tbz" 0x36000000; Tbnz "tbnz" 0x37000000; }
    Fixed [N0] Read Keep { Br "br" 0xd61f0000; }
    Fixed [N0] Read Write { Blr "blr" 0xd63f0000; }
    Fixed [D, Symbol] Write Keep { Adrp "adrp" 0x90000000; }
    Fixed [D, Text("tpidr_el0")] Write Keep { ThreadPointer "mrs" 0xd53bd040; }
    Fixed [D, Text("sp_el0")] Write Keep { TaskPointer "mrs" 0xd5384100; }
    Fixed [Unsigned(5, 16)] Read Keep { Brk "brk" 0xd4200000; }
    // The hints are spelled by number, which every assembler takes for every processor.
    Fixed [] Read Keep {
        Ret "ret" 0xd65f03c0;
        Nop "nop" 0xd503201f;
        Dmb "dmb\tish" 0xd5033bbf; DmbLoads "dmb\tishld" 0xd50339bf;
        BtiCall "hint\t#34" 0xd503245f; BtiJump "hint\t#36" 0xd503249f;
        Paciasp "hint\t#25" 0xd503233f; Autiasp "hint\t#29" 0xd50323bf; Xpaclri "hint\t#7" 0xd50320ff;
    }

    Access [D, Memory] Write Keep { Ldr "ldr" 0x38400000; }
    Access [D, Memory] Read Keep { Str "str" 0x38000000; }
    SignedAccess [WD, Memory] Write Keep { LdrsW "ldrs" 0x38c00000; }
    SignedAccess [XD, Memory] Write Keep { LdrsX "ldrs" 0x38800000; }
    Fixed [Hint, Memory] Read Keep { Prfm "prfm" 0xf8800000; }
    Pair [D, A, PairMemory] Write Keep { Ldp "ldp" 0x28400000; }
    Pair [D, A, PairMemory] Read Keep { Stp "stp" 0x28000000; }
    Access [D, AT] Write Keep { Ldar "ldar" 0x08dffc00; Ldxr "ldxr" 0x085f7c00; Ldaxr "ldaxr" 0x085ffc00; }
    Access [D, AT] Read Keep { Stlr "stlr" 0x089ffc00; }
    Access [STATUS, D, AT] Read Keep { Stxr "stxr" 0x08007c00; Stlxr "stlxr" 0x0800fc00; }
    Fixed [D, A, AT] Write Keep { Ldaxp "ldaxp" 0xc87f8000; }
    Fixed [STATUS, D, A, AT] Read Keep { Stlxp "stlxp" 0xc8208000; }
    Access [M, D, AT] Write Keep {
        Swp "swp" 0x38208000; Swpal "swpal" 0x38e08000; Ldadd "ldadd" 0x38200000; Ldaddal "ldaddal" 0x38e00000;
    }
    Access [Register(0, 16, View::Own), Register(2, 0, View::Own), AT] Modify Keep {
        Cas "cas" 0x08a07c00; Casal "casal" 0x08e0fc00;
    }

    Float [D, N, M] Write Keep {
        Fadd "fadd" 0x1e202800; Fsub "fsub" 0x1e203800; Fmul "fmul" 0x1e200800; Fdiv "fdiv" 0x1e201800;
        Fnmul "fnmul" 0x1e208800; Fmax "fmax" 0x1e204800; Fmin "fmin" 0x1e205800;
    }
    Float [D, N] Write Keep {
        Frintn "frintn" 0x1e244000; Frintp "frintp" 0x1e24c000; Frintm "frintm" 0x1e254000; Frintz "frintz" 0x1e25c000;
    }
    Float [D, N] Write Keep { Fabs "fabs" 0x1e20c000; Fneg "fneg" 0x1e214000; Fsqrt "fsqrt" 0x1e21c000; }
    Float [D, N, M, A] Write Keep {
        Fmadd "fmadd" 0x1f000000; Fmsub "fmsub" 0x1f008000; Fnmadd "fnmadd" 0x1f200000; Fnmsub "fnmsub" 0x1f208000;
    }
    Fixed [D, Register(1, 5, View::OtherFloat)] Write Keep {
        FcvtToDouble "fcvt" 0x1e22c000; FcvtToSingle "fcvt" 0x1e624000;
    }
    Float [N0, M1] Read Write { Fcmp "fcmp" 0x1e202000; Fcmpe "fcmpe" 0x1e202010; }
    Float [N0, Text("#0.0")] Read Write { FcmpZero "fcmp" 0x1e202008; FcmpeZero "fcmpe" 0x1e202018; }
    Float [D, N, M, Condition] Write Read { Fcsel "fcsel" 0x1e200c00; }
    Float [D, FloatConstant] Write Keep { FmovImm "fmov" 0x1e201000; }
    Float [D, WN] Write Keep { ScvtfW "scvtf" 0x1e220000; UcvtfW "ucvtf" 0x1e230000; }
    Float [D, XN] Write Keep { ScvtfX "scvtf" 0x9e220000; UcvtfX "ucvtf" 0x9e230000; }
    Float [WD, N] Write Keep { FcvtzsW "fcvtzs" 0x1e380000; FcvtzuW "fcvtzu" 0x1e390000; }
    Float [XD, N] Write Keep { FcvtzsX "fcvtzs" 0x9e380000; FcvtzuX "fcvtzu" 0x9e390000; }
    Crossing [Register(0, 0, View::Int), N] Write Keep { FmovToInt "fmov" 0x1e260000; }
    Crossing [D, INT_N] Write Keep { FmovFromInt "fmov" 0x1e270000; }

    Lanes [D, N, M] Write Keep {
        VAdd "add" 0x0e208400; VSub "sub" 0x2e208400; VMul "mul" 0x0e209c00; Addp "addp" 0x0e20bc00;
        Smin "smin" 0x0e206c00; Smax "smax" 0x0e206400; Umin "umin" 0x2e206c00; Umax "umax" 0x2e206400;
        Cmeq "cmeq" 0x2e208c00; Cmgt "cmgt" 0x0e203400; Cmge "cmge" 0x0e203c00; Cmhi "cmhi" 0x2e203400;
        Cmhs "cmhs" 0x2e203c00; Sshl "sshl" 0x0e204400; Ushl "ushl" 0x2e204400; Uabd "uabd" 0x2e207400;
        Zip1 "zip1" 0x0e003800; Zip2 "zip2" 0x0e007800; Uzp1 "uzp1" 0x0e001800; Uzp2 "uzp2" 0x0e005800;
        Trn1 "trn1" 0x0e002800; Trn2 "trn2" 0x0e006800;
    }
    Lanes [D, N, M] Modify Keep { Mla "mla" 0x0e209400; Mls "mls" 0x2e209400; }
    Lanes [D, N] Write Keep {
        VAbs "abs" 0x0e20b800; VNeg "neg" 0x2e20b800; VClz "clz" 0x2e204800; VRev64 "rev64" 0x0e200800;
    }
    Lanes [LANE_D, N] Write Keep { Addv "addv" 0x0e31b800; }
    Lanes [LONG_D, N] Write Keep { Uaddlp "uaddlp" 0x2e202800; }
    Narrow [LONG_D, N, M] Write Keep { VSmull "smull" 0x0e20c000; VUmull "umull" 0x2e20c000; }
    NarrowWidth [LONG_D, N, NoShift] Write Keep { Sxtl "sxtl" 0x0f00a400; Uxtl "uxtl" 0x2f00a400; }
    NarrowFloat [LONG_D, N] Write Keep { Fcvtl "fcvtl" 0x0e217800; }
    NarrowFloat [D, LONG_N] Write Keep { Fcvtn "fcvtn" 0x0e216800; }
    Width [D, N, LanesLeftBy] Write Keep { Shl "shl" 0x0f005400; }
    Width [D, N, LanesRightBy] Write Keep { Sshr "sshr" 0x0f000400; Ushr "ushr" 0x2f000400; }
    Width [D, N, M] Write Keep {
        VAnd "and" 0x0e201c00; VBic "bic" 0x0e601c00; VOrr "orr" 0x0ea01c00; VEor "eor" 0x2e201c00;
    }
    Width [D, N, M] Modify Keep { Bsl "bsl" 0x2e601c00; }
    Width [D, N] Write Keep { Not "not" 0x2e205800; Cnt "cnt" 0x0e205800; }
    Width [D, N, M, Unsigned(11, 4)] Write Keep { Ext "ext" 0x2e000000; }
    Width [D, Register(1, 5, View::List), M] Write Keep { Tbl "tbl" 0x0e000000; }
    Width [D, Register(1, 5, View::List), M] Modify Keep { Tbx "tbx" 0x0e001000; }
    Width [D, VectorConstant] Write Keep { Movi "movi" 0x0f000400; }
    Width [D, INT_N, LaneSize] Write Keep { Dup "dup" 0x0e000c00; }
    Width [D, LANE_N] Write Keep { DupLane "dup" 0x0e000400; }
    Fixed [LANE_D, LANE_N] Write Keep { LaneToScalar "dup" 0x5e000400; }
    Fixed [WD, LANE_N] Write Keep { UmovW "umov" 0x0e003c00; }
    Fixed [XD, LANE_N] Write Keep { UmovX "umov" 0x4e003c00; }
    Fixed [Register(0, 0, View::Element), INT_N] Modify Keep { Ins "ins" 0x4e001c00; }
    Fixed [Register(0, 0, View::Element), Register(1, 5, View::FirstElement)] Modify Keep { InsLane "ins" 0x6e000400; }
    FloatLanes [D, N, M] Write Keep {
        VFadd "fadd" 0x0e20d400; VFsub "fsub" 0x0ea0d400; VFmul "fmul" 0x2e20dc00; VFdiv "fdiv" 0x2e20fc00;
        Fcmeq "fcmeq" 0x0e20e400; Fcmge "fcmge" 0x2e20e400; Fcmgt "fcmgt" 0x2ea0e400;
        VFmax "fmax" 0x0e20f400; VFmin "fmin" 0x0ea0f400;
    }
    FloatLanes [D, N, M] Modify Keep { Fmla "fmla" 0x0e20cc00; Fmls "fmls" 0x0ea0cc00; }
    Lanes [D, N, FACTOR] Write Keep { MulLane "mul" 0x0f008000; }
    Lanes [D, N, FACTOR] Modify Keep { MlaLane "mla" 0x2f000000; MlsLane "mls" 0x2f004000; }
    FloatLanes [D, N, FACTOR] Write Keep { FmulLane "fmul" 0x0f809000; }
    FloatLanes [D, N, FACTOR] Modify Keep { FmlaLane "fmla" 0x0f801000; FmlsLane "fmls" 0x0f805000; }
    FloatLanes [D, N] Write Keep {
        VFabs "fabs" 0x0ea0f800; VFneg "fneg" 0x2ea0f800; VFsqrt "fsqrt" 0x2ea1f800; VScvtf "scvtf" 0x0e21d800;
        VUcvtf "ucvtf" 0x2e21d800; VFcvtzs "fcvtzs" 0x0ea1b800; VFcvtzu "fcvtzu" 0x2ea1b800;
        VFrintn "frintn" 0x0e218800; VFrintp "frintp" 0x0ea18800; VFrintm "frintm" 0x0e219800;
        VFrintz "frintz" 0x0ea19800;
    }

    // What only intrinsics use.
    Lanes [D, N, M] Write Keep {
        Shadd "shadd" 0x0e200400; Uhadd "uhadd" 0x2e200400; Srhadd "srhadd" 0x0e201400; Urhadd "urhadd" 0x2e201400;
        Shsub "shsub" 0x0e202400; Uhsub "uhsub" 0x2e202400; Sqadd "sqadd" 0x0e200c00; Uqadd "uqadd" 0x2e200c00;
        Sqsub "sqsub" 0x0e202c00; Uqsub "uqsub" 0x2e202c00; Sqshl "sqshl" 0x0e204c00; Uqshl "uqshl" 0x2e204c00;
        Srshl "srshl" 0x0e205400; Urshl "urshl" 0x2e205400; Sqrshl "sqrshl" 0x0e205c00; Uqrshl "uqrshl" 0x2e205c00;
        Sabd "sabd" 0x0e207400; Smaxp "smaxp" 0x0e20a400; Sminp "sminp" 0x0e20ac00; Umaxp "umaxp" 0x2e20a400;
        Uminp "uminp" 0x2e20ac00; Cmtst "cmtst" 0x0e208c00; Pmul "pmul" 0x2e209c00; Sqdmulh "sqdmulh" 0x0e20b400;
        Sqrdmulh "sqrdmulh" 0x2e20b400;
    }
    Lanes [D, N, M] Modify Keep { Saba "saba" 0x0e207c00; Uaba "uaba" 0x2e207c00; }
    Lanes [D, N, M] Modify Keep in Rdm { Sqrdmlah "sqrdmlah" 0x2e008400; Sqrdmlsh "sqrdmlsh" 0x2e008c00; }
    Lanes [D, N] Write Keep {
        Sqabs "sqabs" 0x0e207800; Sqneg "sqneg" 0x2e207800; VCls "cls" 0x0e204800; VRev16 "rev16" 0x0e201800;
        VRev32 "rev32" 0x2e200800;
    }
    Lanes [D, N] Modify Keep { Suqadd "suqadd" 0x0e203800; Usqadd "usqadd" 0x2e203800; }
    Width [D, N] Write Keep { VRbit "rbit" 0x2e605800; Urecpe "urecpe" 0x0ea1c800; Ursqrte "ursqrte" 0x2ea1c800; }
    Lanes [LANE_D, N] Write Keep {
        Smaxv "smaxv" 0x0e30a800; Sminv "sminv" 0x0e31a800; Umaxv "umaxv" 0x2e30a800; Uminv "uminv" 0x2e31a800;
    }
    Lanes [LONG_D, N] Write Keep { Saddlp "saddlp" 0x0e202800; }
    Lanes [LONG_D, N] Modify Keep { Sadalp "sadalp" 0x0e206800; Uadalp "uadalp" 0x2e206800; }
    Narrow [LONG_D, N, M] Write Keep {
        Saddl "saddl" 0x0e200000; Uaddl "uaddl" 0x2e200000; Ssubl "ssubl" 0x0e202000; Usubl "usubl" 0x2e202000;
        Sabdl "sabdl" 0x0e207000; Uabdl "uabdl" 0x2e207000; Pmull "pmull" 0x0e20e000; Sqdmull "sqdmull" 0x0e20d000;
    }
    Narrow [LONG_D, N, M] Modify Keep {
        Smlal "smlal" 0x0e208000; Umlal "umlal" 0x2e208000; Smlsl "smlsl" 0x0e20a000; Umlsl "umlsl" 0x2e20a000;
        Sabal "sabal" 0x0e205000; Uabal "uabal" 0x2e205000; Sqdmlal "sqdmlal" 0x0e209000; Sqdmlsl "sqdmlsl" 0x0e20b000;
    }
    Narrow [LONG_D, LONG_N, M] Write Keep {
        Saddw "saddw" 0x0e201000; Uaddw "uaddw" 0x2e201000; Ssubw "ssubw" 0x0e203000; Usubw "usubw" 0x2e203000;
    }
    Narrow [D, LONG_N, LONG_M] Write Keep {
        Addhn "addhn" 0x0e204000; Raddhn "raddhn" 0x2e204000; Subhn "subhn" 0x0e206000; Rsubhn "rsubhn" 0x2e206000;
    }
    Narrow [D, LONG_N] Write Keep {
        Xtn "xtn" 0x0e212800; Sqxtn "sqxtn" 0x0e214800; Uqxtn "uqxtn" 0x2e214800; Sqxtun "sqxtun" 0x2e212800;
    }
    NarrowWidth [D, LONG_N] Write Keep { Fcvtxn "fcvtxn" 0x2e616800; }
    NarrowWidth [D, LONG_N, LanesRightBy] Write Keep {
        Shrn "shrn" 0x0f008400; Rshrn "rshrn" 0x0f008c00; Sqshrn "sqshrn" 0x0f009400; Uqshrn "uqshrn" 0x2f009400;
        Sqrshrn "sqrshrn" 0x0f009c00; Uqrshrn "uqrshrn" 0x2f009c00; Sqshrun "sqshrun" 0x2f008400;
        Sqrshrun "sqrshrun" 0x2f008c00;
    }
    NarrowWidth [LONG_D, N, LanesLeftBy] Write Keep { Sshll "sshll" 0x0f00a400; Ushll "ushll" 0x2f00a400; }
    Width [D, N, LanesRightBy] Write Keep {
        Srshr "srshr" 0x0f002400; Urshr "urshr" 0x2f002400; ScvtfFixed "scvtf" 0x0f00e400;
        UcvtfFixed "ucvtf" 0x2f00e400; FcvtzsFixed "fcvtzs" 0x0f00fc00; FcvtzuFixed "fcvtzu" 0x2f00fc00;
    }
    Width [D, N, LanesRightBy] Modify Keep {
        Ssra "ssra" 0x0f001400; Usra "usra" 0x2f001400; Srsra "srsra" 0x0f003400; Ursra "ursra" 0x2f003400;
        Sri "sri" 0x2f004400;
    }
    Width [D, N, LanesLeftBy] Write Keep {
        SqshlImm "sqshl" 0x0f007400; UqshlImm "uqshl" 0x2f007400; Sqshlu "sqshlu" 0x2f006400;
    }
    Width [D, N, LanesLeftBy] Modify Keep { Sli "sli" 0x2f005400; }
    FloatLanes [D, N, M] Write Keep {
        Fabd "fabd" 0x2ea0d400; Facge "facge" 0x2e20ec00; Facgt "facgt" 0x2ea0ec00; Faddp "faddp" 0x2e20d400;
        VFmaxnm "fmaxnm" 0x0e20c400; VFminnm "fminnm" 0x0ea0c400;
        Fmaxp "fmaxp" 0x2e20f400; Fminp "fminp" 0x2ea0f400; Fmaxnmp "fmaxnmp" 0x2e20c400; Fminnmp "fminnmp" 0x2ea0c400;
        Fmulx "fmulx" 0x0e20dc00; Frecps "frecps" 0x0e20fc00; Frsqrts "frsqrts" 0x0ea0fc00;
    }
    FloatLanes [D, N] Write Keep {
        Frecpe "frecpe" 0x0ea1d800; Frsqrte "frsqrte" 0x2ea1d800; VFrinta "frinta" 0x2e218800;
        VFrinti "frinti" 0x2ea19800;
        VFrintx "frintx" 0x2e219800;
        Fcvtas "fcvtas" 0x0e21c800; Fcvtau "fcvtau" 0x2e21c800; Fcvtms "fcvtms" 0x0e21b800; Fcvtmu "fcvtmu" 0x2e21b800;
        Fcvtns "fcvtns" 0x0e21a800; Fcvtnu "fcvtnu" 0x2e21a800; Fcvtps "fcvtps" 0x0ea1a800; Fcvtpu "fcvtpu" 0x2ea1a800;
    }
    Float [D, N] Write Keep { Frecpx "frecpx" 0x5ea1f800; }
    Int [D, N] Write Keep { Cls "cls" 0x5ac01400; }
    Width [D, BYTES_N, BYTES_M] Modify Keep in DotProduct { Sdot "sdot" 0x0e809400; Udot "udot" 0x2e809400; }
    Width [D, BYTES_N, BYTES_M] Modify Keep in I8mm { Usdot "usdot" 0x0e809c00; }
    Fixed [D, BYTES_N, BYTES_M] Modify Keep in I8mm {
        Smmla "smmla" 0x4e80a400; Ummla "ummla" 0x6e80a400; Usmmla "usmmla" 0x4e80ac00;
    }
    Width [D, HALVES_N, HALVES_M] Modify Keep in Bf16 { Bfdot "bfdot" 0x2e40fc00; }
    Fixed [D, HALVES_N, HALVES_M] Modify Keep in Bf16 {
        Bfmmla "bfmmla" 0x6e40ec00; Bfmlalb "bfmlalb" 0x2ec0fc00; Bfmlalt "bfmlalt" 0x6ec0fc00;
    }
    NarrowWidth [D, LONG_N] Write Keep in Bf16 { Bfcvtn "bfcvtn" 0x0ea16800; }
    Width [D, Register(1, 5, View::AsManyHalves), Register(2, 16, View::AsManyHalves)] Modify Keep in Fp16Fml {
        Fmlal "fmlal" 0x0e20ec00; Fmlsl "fmlsl" 0x0ea0ec00; Fmlal2 "fmlal2" 0x2e20cc00; Fmlsl2 "fmlsl2" 0x2ea0cc00;
    }
    Lanes [D, N, M, OddQuarters] Write Keep in Complex { Fcadd "fcadd" 0x2e00e400; }
    Lanes [D, N, M, Quarters] Modify Keep in Complex { Fcmla "fcmla" 0x2e00c400; }
    FloatLanes [D, N] Write Keep in Frint {
        Frint32z "frint32z" 0x0e21e800; Frint32x "frint32x" 0x2e21e800;
        Frint64z "frint64z" 0x0e21f800; Frint64x "frint64x" 0x2e21f800;
    }
    Fixed [D, N, M, A] Write Keep in Sm4 { Sm3ss1 "sm3ss1" 0xce400000; }
    Fixed [D, N, Register(2, 16, View::Chosen)] Modify Keep in Sm4 {
        Sm3tt1a "sm3tt1a" 0xce408000; Sm3tt1b "sm3tt1b" 0xce408400; Sm3tt2a "sm3tt2a" 0xce408800;
        Sm3tt2b "sm3tt2b" 0xce408c00;
    }
    Fixed [D, N, M] Modify Keep in Sm4 { Sm3partw1 "sm3partw1" 0xce60c000; Sm3partw2 "sm3partw2" 0xce60c400; }
    Fixed [D, N] Modify Keep in Sm4 { Sm4e "sm4e" 0xcec08400; }
    Fixed [D, N, M] Write Keep in Sm4 { Sm4ekey "sm4ekey" 0xce60c800; }
    Fixed [D, N] Modify Keep in Aes { Aese "aese" 0x4e284800; Aesd "aesd" 0x4e285800; }
    Fixed [D, N] Write Keep in Aes { Aesmc "aesmc" 0x4e286800; Aesimc "aesimc" 0x4e287800; }
    Fixed [QD, Register(1, 5, View::Lane), M] Modify Keep in Sha2 {
        Sha1c "sha1c" 0x5e000000; Sha1m "sha1m" 0x5e002000; Sha1p "sha1p" 0x5e001000;
    }
    Fixed [LANE_D, Register(1, 5, View::Lane)] Write Keep in Sha2 { Sha1h "sha1h" 0x5e280800; }
    Fixed [QD, QN, M] Modify Keep in Sha2 { Sha256h "sha256h" 0x5e004000; Sha256h2 "sha256h2" 0x5e005000; }
    Fixed [D, N, M] Modify Keep in Sha2 { Sha1su0 "sha1su0" 0x5e003000; Sha256su1 "sha256su1" 0x5e006000; }
    Fixed [D, N] Modify Keep in Sha2 { Sha1su1 "sha1su1" 0x5e281800; Sha256su0 "sha256su0" 0x5e282800; }
    Fixed [QD, QN, M] Modify Keep in Sha3 { Sha512h "sha512h" 0xce608000; Sha512h2 "sha512h2" 0xce608400; }
    Fixed [D, N] Modify Keep in Sha3 { Sha512su0 "sha512su0" 0xcec08000; }
    Fixed [D, N, M] Modify Keep in Sha3 { Sha512su1 "sha512su1" 0xce608800; }
    Fixed [WD, WN, WM] Write Keep in Crc {
        Crc32b "crc32b" 0x1ac04000; Crc32h "crc32h" 0x1ac04400; Crc32w "crc32w" 0x1ac04800;
        Crc32cb "crc32cb" 0x1ac05000; Crc32ch "crc32ch" 0x1ac05400; Crc32cw "crc32cw" 0x1ac05800;
    }
    Fixed [WD, WN, Register(2, 16, View::X)] Write Keep in Crc {
        Crc32x "crc32x" 0x9ac04c00; Crc32cx "crc32cx" 0x9ac05c00;
    }

    Pseudo [] Read Keep {
        Entry "" 0; Goto "" 0; Unreachable "" 0; Label "" 0; Prologue "" 0; Epilogue "" 0;
        /// To its anchor, or to the address in its register.
        TailCall "" 0;
    }
    Pseudo [] Read Write {
        Asm "" 0;
        /// Leaves the offset of a thread-local from the thread pointer in `x0`.
        ThreadOffset "" 0;
        /// Lowers the stack pointer by a register, and touches each page on the way.
        GrowStack "" 0;
    }
    Pseudo [] Read Read {
        /// If the condition holds, calls its anchor, or else stops with its immediate as the code.
        TrapIf "" 0;
    }
    Pseudo [] Write Keep {
        Define "" 0;
        /// The immediate, in a general register or as a float.
        Constant "" 0;
        /// The address of the anchor plus the immediate, or what the global offset table has for it.
        Locate "" 0;
        /// What lies above the arguments of calls.
        StackTop "" 0;
        ReturnAddress "" 0;
    }
    Pseudo [] Modify Read {
        /// Copies a whole vector if the condition holds.
        MoveIf "" 0;
    }
    Pseudo [] WriteEarly Write {
        /// Loops of exclusive accesses: the old value, the address, and the operands. `extra` is the ordering.
        SwapLoop "" 0; AddLoop "" 0; CompareSwapLoop "" 0;
    }
    Pseudo [] Read Write {
        /// The same for sixteen bytes, in fixed registers.
        PairSwapLoop "" 0;
    }
}
