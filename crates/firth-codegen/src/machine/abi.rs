//! Rewrites a function's signature, its returns and its calls so that they hold no aggregate.
//!
//! An aggregate that travels in registers becomes scalars, with loads on the sending side and stores on the receiving
//! side. The optimizer later removes the slots between them.

use firth_ir::internal::*;
use firth_ir::{Access, Builder, Convention, Function, Layout, Node, NodeData, Op, Param, Signature, Type};
use smallvec::{SmallVec, smallvec};

/// The part of an aggregate that one register carries.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Piece {
    pub offset: u64,
    pub ty: Type,
    /// How much of the aggregate it covers. That is less than its type where the aggregate ends at an odd size.
    pub bytes: u64,
}

pub type Pieces = SmallVec<[Piece; 2]>;

impl Piece {
    pub fn whole(ty: Type) -> Piece {
        Piece { offset: 0, ty, bytes: ty.bytes().into() }
    }

    /// The integers that cover an aggregate, eight bytes at a time.
    pub fn words(layout: &Layout) -> Pieces {
        let word = |offset: u64| {
            let bytes = (layout.size - offset).min(8);
            Piece { offset, ty: Type::int(8 * bytes.next_power_of_two() as u32).unwrap_or(Type::I64), bytes }
        };
        (0..layout.size).step_by(8).map(word).collect()
    }

    /// The accesses that cover the piece exactly: their offsets within it, and their types.
    fn parts(self) -> SmallVec<[(u64, Type); 3]> {
        if self.bytes == u64::from(self.ty.bytes()) || !self.ty.is_int() {
            return smallvec![(0, self.ty)];
        }
        let sizes = [(4, Type::I32), (2, Type::I16), (1, Type::I8)].into_iter();
        sizes.filter(|(size, _)| self.bytes & size != 0).map(|(size, ty)| (self.bytes & !(2 * size - 1), ty)).collect()
    }

    /// The same bytes as an integer, if it is a float that only some of them fill.
    fn as_integer(self) -> Option<Piece> {
        let is_partial = self.ty.is_float() && self.bytes < u64::from(self.ty.bytes());
        Type::int(self.ty.bits()).filter(|_| is_partial).map(|ty| Piece { ty, ..self })
    }

    /// Reads the piece from the aggregate at `address`.
    pub fn load(self, builder: &mut Builder<'_>, address: Node) -> Node {
        if let Some(integer) = self.as_integer() {
            let bits = integer.load(builder, address);
            return builder.convert(Op::Bitcast, self.ty, bits);
        }
        let mut value = None;
        for (offset, ty) in self.parts() {
            let address = builder.offset(address, (self.offset + offset) as i64);
            let mut part = builder.load(ty, address, Access::aligned(1));
            if ty != self.ty {
                part = builder.convert(Op::ZeroExtend, self.ty, part);
                part = builder.binary_int(Op::Shl, part, 8 * offset as i64);
            }
            value = Some(value.map_or(part, |low| builder.binary(Op::Or, low, part)));
        }
        value.expect("a piece is not empty")
    }

    /// Writes the piece to the aggregate at `address`.
    pub fn store(self, builder: &mut Builder<'_>, address: Node, value: Node) {
        if let Some(integer) = self.as_integer() {
            let bits = builder.convert(Op::Bitcast, integer.ty, value);
            return integer.store(builder, address, bits);
        }
        for (offset, ty) in self.parts() {
            let mut part = value;
            if ty != self.ty {
                part = builder.binary_int(Op::LShr, part, 8 * offset as i64);
                part = builder.convert(Op::Truncate, ty, part);
            }
            let address = builder.offset(address, (self.offset + offset) as i64);
            builder.store(address, part, Access::aligned(1));
        }
    }
}

/// What becomes of one parameter.
pub enum Lowering {
    /// It stays one parameter.
    Single,
    /// It becomes the address of a copy that the caller makes.
    Reference,
    /// Each piece becomes a parameter.
    Argument(Pieces),
    /// Each half of a wide vector becomes a parameter.
    Halves,
    /// Each piece becomes a result.
    Result(Pieces),
}

pub fn aggregate(param: &Param) -> Option<&Layout> {
    match param {
        Param::Aggregate(layout) | Param::AggregateResult(layout) => Some(layout),
        _ => None,
    }
}

pub struct Lowered {
    pub signature: Signature,
    pub lowerings: Vec<Lowering>,
    /// Where in the signature each of the lowerings' parameters is, from left to right. Any other gets no value.
    pub places: Vec<usize>,
}

fn has_aggregate(signature: &Signature) -> bool {
    let is_split = |param: &Param| signature.convention == Convention::Tail && param.ty().is_wide();
    signature.params.iter().any(|param| aggregate(param).is_some() || is_split(param))
}

/// Under the tail convention every argument is a value that fits a register. None then refers to the frame that a tail
/// call gives up, and all can be read before the first is overwritten.
fn lower_for_tail_calls(signature: &Signature) -> Lowered {
    let mut params = Vec::new();
    let lower = |param: &Param| match param {
        Param::Aggregate(layout) => {
            let pieces = Piece::words(layout);
            params.extend(pieces.iter().map(|piece| Param::from(piece.ty)));
            Lowering::Argument(pieces)
        }
        _ if param.ty().is_wide() => {
            params.extend([param.ty().half(); 2].map(Param::from));
            Lowering::Halves
        }
        _ => {
            params.push(if aggregate(param).is_some() { Param::Reference } else { param.clone() });
            Lowering::Single
        }
    };
    let lowerings = signature.params.iter().map(lower).collect();
    Lowered {
        places: (0..params.len()).collect(),
        signature: Signature::new(params, signature.results.clone()),
        lowerings,
    }
}

/// Lowers `function`, unless it is lowered already. The caller commits.
///
/// `have_registers` says whether two or more results can all be returned in registers.
pub fn lower(
    function: &mut Function,
    lower_for_c: impl Fn(&Signature) -> Lowered,
    have_registers: impl Fn(&[Param]) -> bool,
    va_arg: fn(&mut Builder<'_>, Node),
) {
    super::results::lower(function, |signature| match signature.returned() {
        [] => false,
        [only] => signature.convention == Convention::Tail && only.ty().is_wide(),
        results => !have_registers(results),
    });
    let lower_signature = |signature: &Signature| {
        let convention = signature.convention;
        let lowered =
            if convention == Convention::Tail { lower_for_tail_calls(signature) } else { lower_for_c(signature) };
        Lowered { signature: lowered.signature.with_convention(convention), ..lowered }
    };
    let needs_work = |node: Node| match function.op(node) {
        Op::Call => has_aggregate(function.call_signature(node)),
        op => op == Op::VaArg,
    };
    let mut pinned = function.blocks.values().iter().flat_map(|block| &block.nodes);
    if !has_aggregate(&function.signature) && !pinned.any(|&node| needs_work(node)) {
        return;
    }
    let result = has_aggregate(&function.signature)
        .then(|| lower_parameters(function, lower_signature(&function.signature)))
        .flatten();
    let mut caught = None;
    Builder::expand(function, |builder, node| {
        match (builder.function.op(node), &result) {
            (Op::Call, _) if has_aggregate(builder.function.call_signature(node)) => {
                caught = lower_call(builder, node, lower_signature(builder.function.call_signature(node)))
                    .map(|exception| (node, exception));
            }
            (Op::Result, _)
                if let Some((call, exception)) = caught
                    && builder.function.node(node).operand(0) == call =>
            {
                builder.function.replace(node, exception);
            }
            (Op::VaArg, _) => va_arg(builder, node),
            (Op::Return, Some((address, pieces))) => {
                let values: SmallVec<[Node; 2]> = pieces.iter().map(|piece| piece.load(builder, *address)).collect();
                builder.ret(&values);
            }
            _ => return false,
        }
        true
    });
}

/// Gives the function its lowered signature. If it returns an aggregate in registers, says where that is built.
fn lower_parameters(function: &mut Function, lowered: Lowered) -> Option<(Node, Pieces)> {
    let old_nodes: Vec<Node> = (0..function.signature.params.len()).map(|index| function.param(index)).collect();
    let Lowered { signature, lowerings, places } = lowered;
    let old = std::mem::replace(&mut function.signature, signature);
    let restricted = std::mem::take(&mut function.restrict_params);
    let body = function.vacate_entry();

    let mut builder = Builder::new(function);
    builder.set_position(builder.function.extent.0);
    let mut places = places.into_iter();
    // A floating parameter would be the very node that stood for an old one, which is being replaced.
    let mut next = |builder: &mut Builder<'_>, ty: Type| {
        let place = places.next().expect("each parameter has a place");
        builder.function.append(Function::ENTRY, NodeData::new(Op::Param, ty, &[]).with_payload(place as u64))
    };
    let mut result = None;
    for (((index, param), lowering), old_node) in (0..).zip(&old.params).zip(lowerings).zip(old_nodes) {
        let value = match (aggregate(param), &lowering) {
            (Some(layout), Lowering::Argument(_) | Lowering::Result(_)) => {
                let slot = builder.slot(layout.size, layout.align);
                builder.slot_address(slot)
            }
            (Some(layout), Lowering::Single) => {
                let address = next(&mut builder, param.ty());
                let given = &builder.function.signature.params[builder.function.node(address).payload as usize];
                let is_misaligned = matches!(*given, Param::StackCopy { align, .. } if align < layout.align);
                if is_misaligned { copy_of(&mut builder, layout, address) } else { address }
            }
            (_, Lowering::Halves) => {
                let [low, high] = [(); 2].map(|()| next(&mut builder, param.ty().half()));
                builder.concat(low, high)
            }
            _ => next(&mut builder, param.ty()),
        };
        match lowering {
            Lowering::Single if restricted.contains(&index) => {
                builder.function.restrict_params.push(builder.function.node(value).payload as u32);
            }
            Lowering::Single | Lowering::Reference | Lowering::Halves => {}
            Lowering::Argument(pieces) => pieces.iter().for_each(|piece| {
                let part = next(&mut builder, piece.ty);
                piece.store(&mut builder, value, part);
            }),
            Lowering::Result(pieces) => result = Some((value, pieces)),
        }
        builder.function.replace(old_node, value);
    }
    builder.jump(body);
    result
}

/// If the call gets a new node and catches, returns the new node for the exception.
fn lower_call(builder: &mut Builder<'_>, call: Node, lowered: Lowered) -> Option<Node> {
    let Lowered { signature, lowerings, places } = lowered;
    let attributes = builder.function.call_attributes(call);
    let old: SmallVec<[Node; 8]> = builder.function.operands(call).into();
    let mut values: SmallVec<[Node; 8]> = SmallVec::new();
    for (index, (lowering, &value)) in lowerings.iter().zip(&old[1..]).enumerate() {
        match lowering {
            Lowering::Single => values.push(value),
            Lowering::Reference => {
                let layout = aggregate(&builder.function.call_signature(call).params[index]).cloned();
                values.extend(layout.map(|layout| copy_of(builder, &layout, value)));
            }
            Lowering::Argument(pieces) => values.extend(pieces.iter().map(|piece| piece.load(builder, value))),
            Lowering::Halves => values.extend([0, 1].map(|which| builder.half(value, which))),
            Lowering::Result(_) => {}
        }
    }
    let filler = builder.function.undef(Type::I64);
    let mut operands = vec![filler; 1 + signature.params.len()];
    for (operand, param) in
        operands[1..].iter_mut().zip(&signature.params).filter(|_| places.len() < signature.params.len())
    {
        *operand = builder.function.undef(param.ty());
    }
    operands[0] = old[0];
    values.into_iter().zip(places).for_each(|(value, place)| operands[1 + place] = value);
    if let Some(Lowering::Result(pieces)) = lowerings.first() {
        let results = builder.call(operands[0], &signature, attributes, &operands[1..]);
        pieces.iter().zip(&*results).for_each(|(piece, &value)| piece.store(builder, old[1], value));
        builder.function.remove(call);
        signature.catches().and(results.last().copied())
    } else {
        // The call keeps its node, which its results refer to.
        let payload = builder.function.call_payload(&signature, attributes);
        let data = builder.function.node_data(Op::Call, signature.call_type(), &operands).with_payload(payload);
        builder.function.overwrite(call, data);
        builder.keep(call);
        None
    }
}

/// The address of the next argument on the stack, to which the pointer at `field` leads. That moves past it.
pub fn take_from_stack(builder: &mut Builder<'_>, field: Node, size: u64, align: u32) -> Node {
    let mut address = builder.load(Type::POINTER, field, Access::aligned(4));
    if align > 8 {
        address = builder.offset(address, i64::from(align) - 1);
        address = builder.binary_int(Op::And, address, -i64::from(align));
    }
    let next = builder.offset(address, size.next_multiple_of(8) as i64);
    builder.store(field, next, Access::aligned(4));
    address
}

/// The address of a new copy of an aggregate.
fn copy_of(builder: &mut Builder<'_>, layout: &Layout, original: Node) -> Node {
    let slot = builder.slot(layout.size, layout.align);
    let (copy, size) = (builder.slot_address(slot), builder.int(Type::I64, layout.size as i64));
    builder.copy(copy, original, size, Access::aligned(1));
    copy
}
