//! What is left of an object, computed as the program runs. Each pointer gets two companions, its object's size and its
//! offset within it, which pass through selects and phis beside it. The commit drops those that no answer needs.

use firth_ir::analysis::Cfg;
use firth_ir::{Function, Node, Op, Type};
use rustc_hash::FxHashMap;

use super::Origin;

#[derive(Clone, Copy)]
pub(super) struct Extent {
    size: Node,
    offset: Node,
}

impl Extent {
    /// As [`Extent::bytes_left`], but without a limit before the start.
    pub fn bytes_left_from_start(self, function: &mut Function) -> Node {
        let (left, unlimited) = (self.bytes_left(function), function.int(Type::I64, -1));
        let precedes = function.binary_int(Op::SLt, self.offset, 0);
        function.select(precedes, unlimited, left)
    }

    /// Read as unsigned, an offset before the start lies beyond the end, and leaves nothing.
    pub fn bytes_left(self, function: &mut Function) -> Node {
        let passed = function.binary(Op::UMin, self.offset, self.size);
        function.binary(Op::Sub, self.size, passed)
    }
}

/// The extent of each pointer. Every object that they point into is in sight.
pub(super) fn extents(function: &mut Function, cfg: &Cfg, pointers: &[(Node, Origin)]) -> FxHashMap<Node, Extent> {
    let mut extents: FxHashMap<Node, Extent> = FxHashMap::default();
    let [zero, one] = [0, 1].map(|value| function.int(Type::I64, value));
    for &(pointer, ref origin) in pointers {
        let extent = match origin {
            Origin::Declared(size) => Extent { size: function.int(Type::I64, *size as i64), offset: zero },
            Origin::Allocated(factors) => {
                let size = factors.iter().fold(one, |product, &factor| {
                    let factor = function.resize(Op::ZeroExtend, Type::I64, factor);
                    function.binary(Op::Mul, product, factor)
                });
                Extent { size, offset: zero }
            }
            Origin::Offset { base, bytes } => {
                Extent { offset: function.binary(Op::Add, extents[base].offset, *bytes), ..extents[base] }
            }
            Origin::OneOf(choices) if function.op(pointer) == Op::Select => {
                let (test, yes, no) = (function.operand(pointer, 0), extents[&choices[0]], extents[&choices[1]]);
                let size = function.select(test, yes.size, no.size);
                Extent { size, offset: function.select(test, yes.offset, no.offset) }
            }
            Origin::OneOf(_) => {
                let (block, _) = function.phi_place(pointer);
                Extent { size: function.add_phi(block, Type::I64), offset: function.add_phi(block, Type::I64) }
            }
            Origin::Unknown => unreachable!("a pointer from out of sight has no bounds"),
        };
        extents.insert(pointer, extent);
    }
    for &(pointer, _) in pointers {
        if function.op(pointer) == Op::Phi {
            for (edge, input) in cfg.phi_inputs(function, pointer).collect::<Vec<_>>() {
                function.edge_mut(edge).args.extend([extents[&input].size, extents[&input].offset]);
            }
        }
    }
    extents
}
