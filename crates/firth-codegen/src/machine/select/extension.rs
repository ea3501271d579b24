//! Which narrow integers are already extended with zeros to all 64 bits of their registers.
//!
//! That follows from the instruction that selection picks for a node, so the rules say. A phi is extended if all
//! its arguments are. If a user wants that, the arguments on rare edges are extended there, which is how an index
//! that enters a loop from a parameter costs nothing inside it.

use firth_ir::{BitSet, Block, Function, Node, Op, Table, Type};

/// Beyond this many rounds of taking back what was assumed about phis, none counts as extended.
const ROUNDS: usize = 8;

/// An edge is rare if its target runs this many times as often.
const RARITY: f32 = 3.0;

fn is_narrow(ty: Type) -> bool {
    matches!(ty, Type::Bool | Type::I8 | Type::I16 | Type::I32)
}

pub(super) fn zero_extended(
    function: &Function,
    order: &[Block],
    frequency: &Table<Block, f32>,
    is_extended: impl Fn(&Function, Node, &BitSet<Node>) -> bool,
) -> BitSet<Node> {
    let (mut extended, mut wanted) = (BitSet::new(function.node_count()), BitSet::new(function.node_count()));
    for &node in order.iter().flat_map(|&block| &function.blocks[block].nodes) {
        if is_narrow(function.ty(node)) && is_extended(function, node, &extended) {
            extended.insert(node);
        }
        if function.op(node) == Op::ZeroExtend {
            wanted.insert(function.operand(node, 0));
        }
    }
    let mut inputs = Vec::new();
    for &block in order {
        for edge in &function.blocks[block].edges {
            let is_rare = RARITY * frequency[block] <= frequency[edge.target];
            for (&argument, &phi) in edge.args.iter().zip(&function.blocks[edge.target].phis) {
                if is_narrow(function.ty(phi)) {
                    extended.insert(phi);
                    let is_settled = function.op(argument) == Op::Const || (is_rare && wanted.contains(phi));
                    inputs.extend((!is_settled).then_some((argument, phi)));
                }
            }
        }
    }
    for round in 0..=ROUNDS {
        let mut changed = false;
        for &(argument, phi) in &inputs {
            if extended.contains(phi) && (round == ROUNDS || !extended.contains(argument)) {
                extended.remove(phi);
                changed = true;
            }
        }
        if !changed {
            break;
        }
    }
    extended
}
