//! The calling convention, as section 6.8 of the *Procedure Call Standard for the Arm 64-bit Architecture* has it.
//!
//! | aggregate | travels |
//! |---|---|
//! | one to four floats or vectors of one type | in a vector register each, or else all on the stack |
//! | any other of up to 16 bytes | in general registers, or else all on the stack |
//! | a larger one | by the address of a copy; as a result, at the address in `x8` |
//!
//! Once an aggregate has gone to the stack, no later argument takes a register of that kind. A lowered signature says
//! so with *fillers*: parameters without a value that use those registers up.

use firth_ir::{Access, Builder, Convention, Layout, Node, Op, Param, Signature, Type};
use firth_regalloc::RegisterSet;
use smallvec::smallvec;

use super::code::CALLEE_SAVED;
use super::isa::{Reg, general, vector};
use crate::machine::abi::{Lowered, Lowering, Piece, Pieces, take_from_stack};

/// How many registers of each kind carry arguments.
pub const ARGUMENT_REGISTERS: u8 = 8;
pub const RESULT_ADDRESS: Reg = general(8);

/// The numbers of the general registers that carry arguments, in order.
fn integer_arguments(convention: Convention) -> &'static [u8] {
    match convention {
        Convention::PreserveNone => {
            &[20, 21, 22, 23, 24, 25, 26, 27, 28, 0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 12, 13, 14, 9]
        }
        _ => &[0, 1, 2, 3, 4, 5, 6, 7],
    }
}

/// The registers that a callee gives back as it found them. Under `preserve_all` it keeps the whole of the vector
/// registers among them, and otherwise their lower halves.
pub fn kept_registers(convention: Convention) -> RegisterSet {
    const X9_TO_X15: RegisterSet = RegisterSet(0x7f << 9);
    const V8_TO_V31: RegisterSet = RegisterSet(0xff_ffff << vector(8).index());
    match convention {
        Convention::PreserveNone => RegisterSet::EMPTY,
        Convention::PreserveMost => CALLEE_SAVED | X9_TO_X15,
        Convention::PreserveAll => CALLEE_SAVED | X9_TO_X15 | V8_TO_V31,
        _ => CALLEE_SAVED,
    }
}

/// Whether results come back in registers: those that would carry them as arguments.
pub fn have_registers(results: &[Param]) -> bool {
    let mut assigner = Assigner::default();
    results.iter().all(|result| !result.ty().is_wide() && matches!(assigner.argument(result), Home::Registers(_)))
}

/// The fields of a `va_list`, by their offsets, and the area in which a variadic function saves its registers.
pub mod va_list {
    pub const STACK: i64 = 0;
    /// The end of the saved registers of each kind.
    pub const INTEGER_TOP: i64 = 8;
    pub const VECTOR_TOP: i64 = 16;
    /// The distance from there to the next argument, which is negative while there is one.
    pub const INTEGER_OFFSET: i64 = 24;
    pub const VECTOR_OFFSET: i64 = 28;

    pub const INTEGERS_END: i64 = 64;
    pub const VECTORS_END: i64 = 192;
}

/// Where an argument or a result travels.
#[derive(Clone, Copy)]
pub enum Home {
    /// The second is for the high half of an `i128`.
    Registers([Reg; 2]),
    /// So far into the arguments on the stack.
    Stack(u64),
}

/// Hands out registers and stack space to the lowered arguments of one call, from left to right.
#[derive(Clone, Copy, Default)]
pub struct Assigner {
    pub integers: u8,
    pub vectors: u8,
    pub stack: u64,
    pub convention: Convention,
}

impl Assigner {
    pub fn new(convention: Convention) -> Assigner {
        Assigner { convention, ..Assigner::default() }
    }

    /// How many of the general or of the vector registers are left.
    fn left(&self, is_int: bool) -> u8 {
        if is_int {
            integer_arguments(self.convention).len() as u8 - self.integers
        } else {
            ARGUMENT_REGISTERS - self.vectors
        }
    }

    pub fn argument(&mut self, param: &Param) -> Home {
        let ty = match *param {
            Param::ResultAddress => return Home::Registers([RESULT_ADDRESS, Reg::NONE]),
            Param::StackCopy { size, align } => return self.on_stack(size, align),
            _ if param.ty().is_wide() => Type::POINTER,
            _ => param.ty(),
        };
        let (left, order) = (self.left(ty.is_int()), integer_arguments(self.convention));
        let reg = |index: u8| if ty.is_int() { general(order[usize::from(index)]) } else { vector(index) };
        let taken = if ty.is_int() { &mut self.integers } else { &mut self.vectors };
        let (count, limit) = (if ty == Type::I128 { 2 } else { 1 }, *taken + left);
        let first = taken.next_multiple_of(count);
        *taken = (first + count).min(limit);
        match first + count <= limit {
            true => Home::Registers([reg(first), if count == 2 { reg(first + 1) } else { Reg::NONE }]),
            false => self.on_stack(ty.bytes().into(), ty.align()),
        }
    }

    fn on_stack(&mut self, size: u64, align: u32) -> Home {
        let offset = self.stack.next_multiple_of(align.clamp(8, 16).into());
        self.stack = offset + size.next_multiple_of(8);
        Home::Stack(offset)
    }
}

/// The members of a homogeneous aggregate. Vectors of one size count as one type.
fn members(layout: &Layout) -> Option<Pieces> {
    let first = layout.fields.first()?.1;
    let size = u64::from(first.bytes());
    let is_alike = |&(offset, ty): &(u64, Type)| {
        offset % size == 0 && (ty == first || ty.is_vector() && first.is_vector() && ty.bits() == first.bits())
    };
    let is_member = first.is_float() || first.is_vector() && matches!(size, 8 | 16) || first == Layout::HALF_FLOAT;
    if !is_member || layout.size > 4 * size || !layout.size.is_multiple_of(size) || !layout.fields.iter().all(is_alike)
    {
        return None;
    }
    let ty = match size {
        2 => Type::F32,
        8 => Type::F64,
        _ => first,
    };
    let member =
        |offset| layout.fields.iter().any(|field| field.0 == offset).then_some(Piece { offset, ty, bytes: size });
    (0..layout.size).step_by(size as usize).map(member).collect()
}

/// The scalars that carry an aggregate, unless it travels by its address.
fn pieces(layout: &Layout) -> Option<Pieces> {
    members(layout).or_else(|| match layout.size {
        16 if layout.member_align >= 16 => Some(smallvec![Piece::whole(Type::I128)]),
        ..=16 => Some(Piece::words(layout)),
        _ => None,
    })
}

pub fn lower_signature(signature: &Signature) -> Lowered {
    let mut lowered = Signature::new([] as [Param; 0], signature.returned().to_vec());
    let (mut assigner, mut lowerings, mut places) = (Assigner::new(signature.convention), Vec::new(), Vec::new());
    for (index, param) in (0..).zip(&signature.params) {
        if signature.variadic_after == Some(index) {
            lowered.variadic_after = Some(lowered.params.len() as u32);
        }
        let mut push = |assigner: &mut Assigner, param: Param, is_filler: bool| {
            assigner.argument(&param);
            places.extend((!is_filler).then_some(lowered.params.len()));
            lowered.params.push(param);
        };
        let (single, lowering) = match param {
            Param::AggregateResult(layout) if let Some(pieces) = pieces(layout) => {
                lowered.results.extend(pieces.iter().map(|piece| Param::from(piece.ty)));
                (None, Lowering::Result(pieces))
            }
            Param::AggregateResult(_) => (Some(Param::ResultAddress), Lowering::Single),
            Param::Aggregate(layout) if let Some(pieces) = pieces(layout) => {
                let are_floats = pieces.iter().any(|piece| !piece.ty.is_int());
                let (left, filler) = (assigner.left(!are_floats), if are_floats { Type::F64 } else { Type::I64 });
                let is_refused = layout.in_memory && signature.variadic_after.is_none_or(|named| index < named);
                let fits = !is_refused && pieces.len() <= left.into();
                (0..left).filter(|_| !fits).for_each(|_| push(&mut assigner, filler.into(), true));
                // On the stack, words lie as their aggregate would. Floats do not.
                if fits || !are_floats {
                    pieces.iter().for_each(|piece| push(&mut assigner, piece.ty.into(), false));
                    (None, Lowering::Argument(pieces))
                } else {
                    (
                        Some(Param::StackCopy { size: layout.size, align: layout.member_align.clamp(8, 16) }),
                        Lowering::Single,
                    )
                }
            }
            Param::Aggregate(_) => (Some(Param::Reference), Lowering::Reference),
            other => (Some(other.clone()), Lowering::Single),
        };
        single.into_iter().for_each(|param| push(&mut assigner, param, false));
        lowerings.push(lowering);
    }
    lowered.variadic_after = lowered.variadic_after.or(signature.variadic_after.map(|_| lowered.params.len() as u32));
    lowered.results.extend(signature.catches().map(Param::Exception));
    Lowered { signature: lowered, lowerings, places }
}

const FIELD: Access = Access::aligned(4);

/// The next argument is in the registers' save area while they last, and then on the stack.
pub fn expand_va_arg(builder: &mut Builder<'_>, node: Node) {
    let list = builder.function.operand(node, 0);
    let param = builder.function.call_signature(node).params[0].clone();
    let ty = param.ty();
    let (size, align, pieces) = match &param {
        Param::Aggregate(layout) => (layout.size, layout.member_align, pieces(layout)),
        _ => (ty.bytes().into(), ty.align(), (!ty.is_wide()).then(|| smallvec![Piece::whole(ty)])),
    };
    let address = match pieces {
        Some(pieces) if pieces.is_empty() => list,
        Some(pieces) => next_argument(builder, list, &pieces, size, align.min(16)),
        None => {
            let address = next_argument(builder, list, &[Piece::whole(Type::POINTER)], 8, 8);
            builder.load(Type::POINTER, address, FIELD)
        }
    };
    let value = if matches!(param, Param::Aggregate(_)) { address } else { builder.load(ty, address, FIELD) };
    builder.function.replace(node, value);
}

fn next_argument(builder: &mut Builder<'_>, list: Node, pieces: &[Piece], size: u64, align: u32) -> Node {
    let is_int = pieces[0].ty.is_int();
    let (top, field, bytes) = match is_int {
        true => (va_list::INTEGER_TOP, va_list::INTEGER_OFFSET, size.next_multiple_of(8) as i64),
        false => (va_list::VECTOR_TOP, va_list::VECTOR_OFFSET, 16 * pieces.len() as i64),
    };
    let [top, field, stack] = [top, field, va_list::STACK].map(|offset| builder.offset(list, offset));
    let mut offset = builder.load(Type::I32, field, FIELD);
    if pieces[0].ty == Type::I128 {
        offset = builder.binary_int(Op::Add, offset, 15);
        offset = builder.binary_int(Op::And, offset, -16);
    }
    let end = builder.binary_int(Op::Add, offset, bytes);
    builder.store(field, end, FIELD);
    let (fits, found) = (builder.binary_int(Op::SLe, end, 0), builder.variable(Type::POINTER));
    let [saved, on_stack, done] = [(); 3].map(|()| builder.block());
    builder.branch(fits, saved, on_stack);
    builder.weigh(&[3.0, 1.0]);

    builder.switch_to(saved);
    let (top, offset) =
        (builder.load(Type::POINTER, top, FIELD), builder.convert(Op::SignExtend, Type::POINTER, offset));
    let mut address = builder.binary(Op::PtrAdd, top, offset);
    if !is_int && pieces.len() > 1 {
        let slot = builder.slot(size, 16);
        let registers = std::mem::replace(&mut address, builder.slot_address(slot));
        for (piece, offset) in pieces.iter().zip((0..).step_by(16)) {
            let source = builder.offset(registers, offset);
            let value = builder.load(piece.ty, source, FIELD);
            piece.store(builder, address, value);
        }
    }
    builder.write(found, address);
    builder.jump(done);

    builder.switch_to(on_stack);
    let address = take_from_stack(builder, stack, size, align);
    builder.write(found, address);
    builder.jump(done);
    builder.switch_to(done);
    builder.read(found)
}
