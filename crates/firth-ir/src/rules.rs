//! The rewrite rules that run when a node is created.

use crate::{Function, Node, NodeData};

/// A node that computes what `data` would, if a rule gives a better one.
pub(crate) fn simplify(_function: &mut Function, _data: &NodeData) -> Option<Node> {
    None
}
