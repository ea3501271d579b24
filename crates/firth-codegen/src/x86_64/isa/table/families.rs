//! The vocabulary of the table: operand forms, sets of sizes, and the rows that families of instructions share.

pub(super) use crate::x86_64::isa::row::{Scheme, Wide};
use crate::x86_64::isa::{Form, Immediate, Place, Row, Size, Width};

pub(super) const B: u8 = 1 << Size::B as u8;
pub(super) const W: u8 = 1 << Size::W as u8;
pub(super) const L: u8 = 1 << Size::L as u8;
pub(super) const Q: u8 = 1 << Size::Q as u8;
pub(super) const X: u8 = 1 << Size::X as u8;
pub(super) const Y: u8 = 1 << Size::Y as u8;
pub(super) const Z: u8 = 1 << Size::Z as u8;
pub(super) const UNSIZED: u8 = 1 << Size::None as u8;
pub(super) const ANY: u8 = B | W | L | Q;
pub(super) const WLQ: u8 = W | L | Q;

pub(super) const R: Form = Form::Value(Place::Reg, Width::Sized);
pub(super) const RM: Form = Form::Value(Place::RegOrMem, Width::Sized);
pub(super) const M: Form = Form::Value(Place::MemOnly, Width::Sized);
pub(super) const IN_OPCODE: Form = Form::Value(Place::Opcode, Width::Sized);
pub(super) const VVVV: Form = Form::Value(Place::Vvvv, Width::Sized);
pub(super) const ACCUMULATOR: Form = Form::Value(Place::Fixed(0), Width::Sized);
pub(super) const CL: Form = Form::Value(Place::Fixed(1), Width::General(Size::B));
pub(super) const R32: Form = Form::Value(Place::Reg, Width::General(Size::L));
pub(super) const RM8: Form = Form::Value(Place::RegOrMem, Width::General(Size::B));
pub(super) const RM16: Form = Form::Value(Place::RegOrMem, Width::General(Size::W));
pub(super) const RM32: Form = Form::Value(Place::RegOrMem, Width::General(Size::L));
pub(super) const RM64: Form = Form::Value(Place::RegOrMem, Width::General(Size::Q));
pub(super) const V: Form = Form::Value(Place::Reg, Width::Vector);
pub(super) const VM: Form = Form::Value(Place::RegOrMem, Width::Vector);
pub(super) const V_ONLY: Form = Form::Value(Place::RegOnly, Width::Vector);
pub(super) const V_VVVV: Form = Form::Value(Place::Vvvv, Width::Vector);
pub(super) const HALF: Form = Form::Value(Place::Reg, Width::Part(1));
pub(super) const K: Form = Form::Value(Place::Reg, Width::Mask);
pub(super) const K_ONLY: Form = Form::Value(Place::RegOnly, Width::Mask);
pub(super) const XMM0: Form = Form::Value(Place::Fixed(0), Width::Vector);
pub(super) const V_MEMORY: Form = Form::Value(Place::MemOnly, Width::Vector);
pub(super) const R_ONLY: Form = Form::Value(Place::RegOnly, Width::Sized);
pub(super) const ST0: Form = Form::Value(Place::Fixed(0), Width::Stack);
pub(super) const STI: Form = Form::Value(Place::RegOnly, Width::Stack);
pub(super) const IMM: Form = Form::Immediate(Immediate::Sized);
pub(super) const IMM8: Form = Form::Immediate(Immediate::Byte);
pub(super) const SIGNED8: Form = Form::Immediate(Immediate::SignedByte);

/// An `%xmm` register, or `bytes` of memory.
pub(super) const fn xm(bytes: u8) -> Form {
    Form::Value(Place::RegOrMem, Width::Xmm(bytes))
}

/// A vector register or memory, of the instruction's size halved so many times.
pub(super) const fn part(halvings: u8) -> Form {
    Form::Value(Place::RegOrMem, Width::Part(halvings))
}

/// A general register of this size, in the `r/m` field.
pub(super) const fn only(size: Size) -> Form {
    Form::Value(Place::RegOnly, Width::General(size))
}

pub(super) const fn row(sizes: u8, opcode: u32, forms: &[Form]) -> Row {
    Row::new(sizes, opcode, forms)
}

/// An instruction that is nothing but its opcode.
pub(super) const fn bare(opcode: u32) -> [Row; 1] {
    [row(UNSIZED, opcode, &[])]
}

/// An instruction whose one operand is memory of a size that its name implies.
pub(super) const fn memory(opcode: u32, digit: u8) -> [Row; 1] {
    [row(UNSIZED, opcode, &[M]).digit(digit)]
}

/// `add`, `or`, `adc`, `sbb`, `and`, `sub`, `xor` and `cmp`, which are numbered in this order.
pub(super) const fn arithmetic(number: u8) -> [Row; 5] {
    let base = number as u32 * 8;
    [
        row(ANY, base + 1, &[RM, R]),
        row(WLQ, 0x83, &[RM, SIGNED8]).digit(number),
        row(ANY, base + 5, &[ACCUMULATOR, IMM]),
        row(ANY, 0x81, &[RM, IMM]).digit(number),
        row(ANY, base + 3, &[R, RM]),
    ]
}

pub(super) const fn unary(opcode: u32, digit: u8) -> [Row; 1] {
    [row(ANY, opcode, &[RM]).digit(digit)]
}

pub(super) const fn shift(digit: u8) -> [Row; 3] {
    [
        row(ANY, 0xd1, &[RM, Form::Immediate(Immediate::One)]).digit(digit),
        row(ANY, 0xc1, &[RM, IMM8]).digit(digit),
        row(ANY, 0xd3, &[RM, CL]).digit(digit),
    ]
}

pub(super) const fn double_shift(opcode: u32) -> [Row; 2] {
    [row(WLQ, opcode, &[RM, R, IMM8]), row(WLQ, opcode + 1, &[RM, R, CL])]
}

pub(super) const fn bit_test(digit: u8) -> [Row; 2] {
    [row(WLQ, 0x0f83 + digit as u32 * 8, &[RM, R]), row(WLQ, 0x0fba, &[RM, IMM8]).digit(digit)]
}

pub(super) const fn bit_count(prefix: u8, opcode: u32) -> [Row; 1] {
    [row(WLQ, opcode, &[R, RM]).prefix(prefix)]
}

pub(super) const fn bmi(prefix: u8, opcode: u32, forms: &[Form]) -> Row {
    row(L | Q, opcode, forms).prefix(prefix).scheme(Scheme::GeneralVex)
}

/// A call or a jump, direct or indirect.
pub(super) const fn transfer(direct: u32, digit: u8) -> [Row; 2] {
    [row(UNSIZED, direct, &[Form::Target]), row(UNSIZED, 0xff, &[RM64]).digit(digit)]
}

pub(super) const fn sse(sizes: u8, prefix: u8, opcode: u32, forms: &[Form]) -> Row {
    row(sizes, opcode, forms).prefix(prefix).scheme(Scheme::Either)
}

pub(super) const fn avx(sizes: u8, opcode: u32, forms: &[Form]) -> Row {
    row(sizes, opcode, forms).prefix(0x66).scheme(Scheme::Avx)
}

pub(super) const fn packed(prefix: u8, opcode: u32) -> [Row; 1] {
    [sse(X | Y, prefix, opcode, &[V, VM])]
}

pub(super) const fn packed_with_byte(prefix: u8, opcode: u32) -> [Row; 1] {
    [sse(X | Y, prefix, opcode, &[V, VM, IMM8])]
}

/// A packed integer operation.
pub(super) const fn integer(opcode: u32) -> [Row; 1] {
    packed(0x66, opcode)
}

/// An operation whose source is the low `bytes` of a register, or that much memory.
pub(super) const fn scalar(prefix: u8, opcode: u32, bytes: u8) -> [Row; 1] {
    [sse(X, prefix, opcode, &[V, xm(bytes)])]
}

pub(super) const fn single(opcode: u32) -> [Row; 1] {
    scalar(0xf3, opcode, 4)
}

pub(super) const fn double(opcode: u32) -> [Row; 1] {
    scalar(0xf2, opcode, 8)
}

/// A conversion to wider lanes, which reads `bytes` for each 16 that it writes.
pub(super) const fn widening(prefix: u8, opcode: u32, bytes: u8) -> [Row; 1] {
    [sse(X | Y, prefix, opcode, &[V, part((16 / bytes).ilog2() as u8)])]
}

pub(super) const fn vector_move(prefix: u8, load: u32, store: u32) -> [Row; 2] {
    [sse(X | Y, prefix, load, &[V, VM]), sse(X | Y, prefix, store, &[VM, V])]
}

pub(super) const fn scalar_move(prefix: u8, bytes: u8) -> [Row; 2] {
    let memory = Form::Value(Place::MemOnly, Width::Xmm(bytes));
    [sse(X, prefix, 0x0f10, &[V, memory]), sse(X, prefix, 0x0f11, &[memory, V])]
}

pub(super) const fn vector_shift(by_vector: u32, by_byte: u32, digit: u8) -> [Row; 2] {
    [sse(X | Y, 0x66, by_byte, &[V_ONLY, IMM8]).digit(digit), sse(X | Y, 0x66, by_vector, &[V, xm(16)])]
}

/// A blend under a mask, which is `%xmm0` in the SSE form and any register in the AVX form.
pub(super) const fn blend(legacy: u32, vex: u32) -> [Row; 2] {
    [
        row(X, legacy, &[V, VM, XMM0]).prefix(0x66),
        avx(X | Y, vex, &[V, VM, Form::Value(Place::Trailing, Width::Vector)]),
    ]
}

/// A fused multiplication, which is packed if its source is a whole vector.
pub(super) const fn fused(opcode: u32, source: Form, wide: Wide) -> [Row; 1] {
    let sizes = if matches!(source, Form::Value(_, Width::Vector)) { X | Y } else { X };
    [avx(sizes, opcode, &[V, V_VVVV, source]).wide(wide)]
}

/// A conversion to narrower lanes. It takes no memory, whose size its name would have to give.
pub(super) const fn narrowing(prefix: u8, opcode: u32) -> [Row; 1] {
    [sse(X | Y, prefix, opcode, &[HALF, V_ONLY])]
}

/// A store that bypasses the caches.
pub(super) const fn streaming(prefix: u8, opcode: u32) -> [Row; 1] {
    [sse(X | Y, prefix, opcode, &[V_MEMORY, V])]
}

/// A load and a store of the lanes that a mask selects.
pub(super) const fn masked(load: u32, wide: Wide) -> [Row; 2] {
    [avx(X | Y, load, &[V, V_VVVV, V_MEMORY]).wide(wide), avx(X | Y, load + 2, &[V_MEMORY, V_VVVV, V]).wide(wide)]
}

/// A load of each lane that a mask selects from an address of its own.
pub(super) const fn gather(opcode: u32, lanes: Width, indices: Width, wide: Wide) -> [Row; 1] {
    let forms =
        [Form::Value(Place::Reg, lanes), Form::Value(Place::Gathered, indices), Form::Value(Place::Vvvv, lanes)];
    [avx(X | Y, opcode, &forms).wide(wide)]
}

/// An x87 operation into `%st(i)` that then pops the stack.
pub(super) const fn popping(digit: u8) -> [Row; 1] {
    [row(UNSIZED, 0xde, &[STI, ST0]).digit(digit)]
}

/// A transformation of GFNI, whose AVX form sets the W bit.
pub(super) const fn affine(opcode: u32) -> [Row; 2] {
    [row(X, opcode, &[V, VM, IMM8]).prefix(0x66), avx(X | Y, opcode, &[V, VM, IMM8]).wide(Wide::Always)]
}

/// What tells an instruction of AVX-512 from the others: its mandatory prefix, its opcode and its W bit.
#[derive(Clone, Copy)]
pub(super) struct Code(u8, u32, Wide);

pub(super) const fn w0(prefix: u8, opcode: u32) -> Code {
    Code(prefix, opcode, Wide::Never)
}

pub(super) const fn w1(prefix: u8, opcode: u32) -> Code {
    Code(prefix, opcode, Wide::Always)
}

impl Code {
    pub(super) const fn row(self, sizes: u8, forms: &[Form]) -> Row {
        row(sizes, self.1, forms).prefix(self.0).wide(self.2).scheme(Scheme::Evex)
    }

    pub(super) const fn on_masks(self, forms: &[Form]) -> Row {
        self.row(UNSIZED, forms).scheme(Scheme::GeneralVex)
    }

    const fn plus(self, distance: u32) -> Code {
        Code(self.0, self.1 + distance, self.2)
    }
}

pub(super) const fn whole(code: Code) -> [Row; 1] {
    [code.row(X | Y, &[V, VM])]
}

pub(super) const fn whole_with_byte(code: Code) -> [Row; 1] {
    [code.row(X | Y, &[V, VM, IMM8])]
}

/// An operation that reads its destination and two more vectors.
pub(super) const fn ternary(code: Code) -> [Row; 1] {
    [code.row(X | Y, &[V, V_VVVV, VM])]
}

pub(super) const fn compare(code: Code) -> [Row; 1] {
    [code.row(X | Y, &[K, VM, IMM8])]
}

/// A conversion to lanes whose size is halved so many times.
pub(super) const fn truncating(code: Code, halvings: u8) -> [Row; 1] {
    [code.row(X | Y, &[part(halvings), V])]
}

pub(super) const fn masked_move(load: Code) -> [Row; 2] {
    [load.row(X | Y, &[V, VM]), load.plus(0x10).row(X | Y, &[VM, V])]
}

/// Packs the selected lanes, of so many `bytes`, together. In memory a short displacement counts in lanes.
pub(super) const fn compressing(code: Code, bytes: u8) -> [Row; 2] {
    [code.row(X | Y, &[V_ONLY, V]), code.row(X | Y, &[Form::Value(Place::MemOnly, Width::Xmm(bytes)), V])]
}

pub(super) const fn expanding(code: Code, bytes: u8) -> [Row; 2] {
    [code.row(X | Y, &[V, V_ONLY]), code.row(X | Y, &[V, Form::Value(Place::MemOnly, Width::Xmm(bytes))])]
}

/// A gather under a mask register. The vectors of the lanes and of the indices are halved so many times.
pub(super) const fn gathering(code: Code, lanes: u8, indices: u8) -> [Row; 1] {
    [code.row(X | Y, &[Form::Value(Place::Reg, halved(lanes)), Form::Value(Place::Gathered, halved(indices))])]
}

pub(super) const fn scattering(code: Code, lanes: u8, indices: u8) -> [Row; 1] {
    [code.row(X | Y, &[Form::Value(Place::Gathered, halved(indices)), Form::Value(Place::Reg, halved(lanes))])]
}

const fn halved(times: u8) -> Width {
    if times == 0 { Width::Vector } else { Width::Part(times) }
}

pub(super) const fn mask_transfer(load: Code) -> [Row; 2] {
    let source = Form::Value(Place::RegOrMem, Width::Mask);
    [load.on_masks(&[K, source]), load.plus(1).on_masks(&[Form::Value(Place::MemOnly, Width::Mask), K])]
}

pub(super) const fn mask_logic(code: Code) -> [Row; 1] {
    [code.on_masks(&[K, Form::Value(Place::Vvvv, Width::Mask), K_ONLY]).scheme(Scheme::LongVex)]
}
