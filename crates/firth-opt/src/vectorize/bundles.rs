//! Matching up like scalars. A *bundle* has one for each lane.

use firth_ir::{Function, Node, Op, Type};

use super::element_type;
use super::terms::is_lanewise;

/// How many operations deep two scalars are compared, to choose the order of operands.
const LOOKAHEAD: u32 = 2;

/// The bytes of an access. Those of neighbours sort side by side.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Element {
    pub base: Node,
    pub ty: Type,
    pub offset: i64,
}

impl Element {
    pub fn of(function: &Function, access: Node) -> Option<Element> {
        let ty = element_type(function, access)?;
        let (base, offset) = function.base_and_offset(function.operand(access, 0));
        Some(Element { base, ty, offset })
    }

    /// The element that lies so many further on.
    pub fn plus(self, elements: i64) -> Element {
        Element { offset: self.offset.wrapping_add(elements * i64::from(self.ty.bytes())), ..self }
    }
}

/// Whether all scalars have the same operation, on operands of the same type.
pub(super) fn have_one_shape(function: &Function, bundle: &[Node]) -> bool {
    have_one_family(function, bundle) && bundle.iter().all(|&node| function.op(node) == function.op(bundle[0]))
}

/// The same, but some may subtract floats where the others add them.
pub(super) fn have_one_family(function: &Function, bundle: &[Node]) -> bool {
    let shape = |node: Node| (family(function, node), function.operands(node).last().map(|&last| function.ty(last)));
    bundle.iter().all(|&node| shape(node) == shape(bundle[0]))
}

fn family(function: &Function, node: Node) -> Op {
    if function.op(node) == Op::FSub { Op::FAdd } else { function.op(node) }
}

/// One operand of each scalar of a bundle. Where they can change places, a lane takes the order that is most like that
/// of the first lane whose order is fixed, or else of the first (Porpodas, Rocha and Góes, 2018).
pub(super) fn operand_bundle(function: &Function, bundle: &[Node], index: usize) -> Vec<Node> {
    let model = bundle.iter().position(|&node| !function.op(node).is_commutative()).unwrap_or(0);
    let operand = |(lane, &node): (usize, &Node)| {
        if !function.op(node).is_commutative() {
            return function.operand(node, index);
        }
        let (pair, distance) = ([bundle[model], node], lane as i64 - model as i64);
        let [straight, crossed] = [0, 1].map(|swap| operand_likeness(function, pair, distance, swap, LOOKAHEAD));
        function.operand(node, if crossed > straight { 1 - index } else { index })
    };
    bundle.iter().enumerate().map(operand).collect()
}

/// How well the operands of two nodes of one family suit a lane and the one `lane` further on, if `swap` exchanges
/// them.
fn operand_likeness(function: &Function, [a, b]: [Node; 2], lane: i64, swap: usize, depth: u32) -> u32 {
    if swap == 1 && !function.op(a).is_commutative() && !function.op(b).is_commutative() {
        return 0;
    }
    let pairs = function.operands(a).iter().enumerate().map(|(index, &own)| [own, function.operand(b, index ^ swap)]);
    pairs.map(|pair| likeness(function, pair, lane, depth)).sum()
}

fn likeness(function: &Function, [a, b]: [Node; 2], lane: i64, depth: u32) -> u32 {
    match function.op(a) {
        _ if a == b => 3,
        _ if family(function, a) != family(function, b) => 0,
        Op::Load if Element::of(function, a).map(|first| first.plus(lane)) == Element::of(function, b) => 4,
        _ if depth == 0 || !is_lanewise(function, a) => 1,
        _ => {
            let [straight, crossed] = [0, 1].map(|swap| operand_likeness(function, [a, b], lane, swap, depth - 1));
            1 + straight.max(crossed)
        }
    }
}
