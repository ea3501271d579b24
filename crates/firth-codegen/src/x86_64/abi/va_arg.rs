//! Expands `va_arg`: the next argument is in the registers' save area while they last, and then on the stack.

use firth_ir::{Access, Builder, Node, Op, Param, Type};
use smallvec::smallvec;

use super::classify::argument_pieces;
use super::{registers_for, va_list};
use crate::machine::abi::{Piece, take_from_stack};

const FIELD: Access = Access::aligned(4);

pub(super) fn expand(builder: &mut Builder<'_>, node: Node) {
    let list = builder.function.operand(node, 0);
    let param = builder.function.call_signature(node).params[0].clone();
    let ty = param.ty();
    let (size, align, pieces) = match &param {
        Param::Aggregate(layout) => (layout.size, layout.align, argument_pieces(layout)),
        _ => (ty.bytes().into(), ty.align(), (ty != Type::F80).then(|| smallvec![Piece::whole(ty)])),
    };
    let address = match pieces.filter(|_| size <= 16) {
        None => from_stack(builder, list, size, align),
        Some(pieces) => {
            let found = builder.variable(Type::POINTER);
            let (on_stack, done) = (builder.block(), builder.block());
            let address = take_from_registers(builder, list, &pieces, (size, align), on_stack);
            builder.write(found, address);
            builder.jump(done);
            builder.switch_to(on_stack);
            let address = from_stack(builder, list, size, align);
            builder.write(found, address);
            builder.jump(done);
            builder.switch_to(done);
            builder.read(found)
        }
    };
    let value = if matches!(param, Param::Aggregate(_)) { address } else { builder.load(ty, address, FIELD) };
    builder.function.replace(node, value);
}

/// The address of an argument that came in registers. Goes to `on_stack` if too few were left.
fn take_from_registers(
    builder: &mut Builder<'_>,
    list: Node,
    pieces: &[Piece],
    (size, align): (u64, u32),
    on_stack: firth_ir::Block,
) -> Node {
    let (integers, vectors) = registers_for(pieces.iter().map(|piece| piece.ty));
    let banks = [
        (va_list::INTEGER_OFFSET, va_list::INTEGERS_END, 8 * i32::from(integers)),
        (va_list::VECTOR_OFFSET, va_list::VECTORS_END, 16 * i32::from(vectors)),
    ];
    let mut cursors = [None; 2];
    for (cursor, (field, end, needed)) in cursors.iter_mut().zip(banks).filter(|(_, bank)| bank.2 > 0) {
        let field = builder.offset(list, field.into());
        let offset = builder.load(Type::I32, field, FIELD);
        let (fits, next) = (builder.binary_int(Op::ULe, offset, (end - needed).into()), builder.block());
        builder.branch(fits, next, on_stack);
        builder.weigh(&[3.0, 1.0]);
        builder.switch_to(next);
        *cursor = Some((field, offset, needed));
    }
    let save_area = builder.offset(list, va_list::SAVE_AREA.into());
    let save_area = builder.load(Type::POINTER, save_area, FIELD);
    let mut sources = cursors.map(|cursor| {
        let Some((field, offset, needed)) = cursor else { return save_area };
        let advanced = builder.binary_int(Op::Add, offset, needed.into());
        builder.store(field, advanced, FIELD);
        let offset = builder.convert(Op::ZeroExtend, Type::POINTER, offset);
        builder.binary(Op::PtrAdd, save_area, offset)
    });
    let bank = |piece: &Piece| usize::from(!piece.ty.is_int());
    if let ([only @ Piece { offset: 0, .. }], ..=8) = (pieces, align) {
        return sources[bank(only)];
    }
    let slot = builder.slot(size, align);
    let address = builder.slot_address(slot);
    for piece in pieces {
        let source = &mut sources[bank(piece)];
        let value = builder.load(piece.ty, *source, FIELD);
        *source = builder.offset(*source, 8 << bank(piece));
        piece.store(builder, address, value);
    }
    address
}

fn from_stack(builder: &mut Builder<'_>, list: Node, size: u64, align: u32) -> Node {
    let field = builder.offset(list, va_list::STACK_AREA.into());
    take_from_stack(builder, field, size, align)
}
