//! The rewrite rules that run when a node is created.
//!
//! The rules are in `rules/*.rules`. The build compiles them into a table and a decision tree; this module folds
//! constants, walks the tree and builds the result of the rule that fires. The other modules are what guards can ask.

mod bytes;
mod division;
mod int;
#[cfg(test)]
mod tests;
mod value;
mod vector;

pub use self::division::inverse_of_odd_part;
use std::ops::ControlFlow;

use smallvec::SmallVec;

use crate::eval::evaluate;
use crate::internal::*;
use crate::{Flags, Function, Node, NodeData, Op, Type, Typing};
use int::Int;
use value::Value;

#[allow(unused_variables, clippy::all)]
mod generated {
    use super::division::*;
    #[cfg(test)]
    use super::tests::Shape;
    use super::value::*;
    use super::*;

    const NSW: Flags = Flags::NO_SIGNED_WRAP;
    const NUW: Flags = Flags::NO_UNSIGNED_WRAP;
    const EXACT: Flags = Flags::EXACT;
    const NONZERO: Flags = Flags::NON_ZERO;
    const FAST: Flags = Flags::FAST_MATH;

    include!(concat!(env!("OUT_DIR"), "/rules.rs"));
}

/// A node that computes what `data` would, if a rule gives a better one.
#[inline]
pub(crate) fn simplify(function: &mut Function, data: &NodeData) -> Option<Node> {
    let operands = &data.words[..data.op.info().operands?.into()];
    if data.ty.is_vector() || data.op == Op::ExtractLane {
        return vector::simplify(function, data, operands);
    }
    let is_constant = |&operand: &Node| matches!(function.op(operand), Op::Const | Op::Undef);
    if operands.iter().all(is_constant)
        && let Some(constant) = fold(function, data, operands)
    {
        return Some(constant);
    }
    Matcher::new(function, data).search().break_value()
}

/// Applies an operation to constants, taking zero for `undef`.
fn fold(function: &mut Function, data: &NodeData, operands: &[Node]) -> Option<Node> {
    let value = |&operand: &Node| (function.ty(operand), function.constant(operand).unwrap_or(0));
    let values: SmallVec<[_; 3]> = operands.iter().map(value).collect();
    let bits = evaluate(data.op, data.flags, data.ty, &values, data.payload).folded()?;
    Some(function.bits(data.ty, bits))
}

/// Something that a pattern has matched or that a rule has computed.
#[derive(Clone, Copy)]
enum Item {
    Node(Node),
    Bits(u128),
    Flags(Flags),
    Type(Type),
}

/// Says what a rule may give where `$target` is wanted, as conversions to that type.
#[macro_export]
macro_rules! conversions_to {
    ($target:ty { $($from:ty: $value:pat => $converted:expr;)* }) => {
        $(impl From<$from> for $target {
            fn from($value: $from) -> $target {
                $converted
            }
        })*
    };
}

conversions_to!(Item {
    Value<'_>: value => Item::Node(value.node);
    Int: value => Item::Bits(value.bits);
    u128: bits => Item::Bits(bits);
    u32: number => Item::Bits(number.into());
    bool: holds => Item::Bits(holds.into());
    Flags: flags => Item::Flags(flags);
    Type: ty => Item::Type(ty);
});

type Items = SmallVec<[Item; 10]>;

/// Says whether a rule applies to a node whose pattern bound these nodes; if so, adds the rule's expressions.
type Guard = fn(&Function, &NodeData, &[Node], &mut Items) -> bool;

struct Rule {
    result: Template,
    guard: Option<Guard>,
}

/// What a rule builds. Numbers are indices of [`Items`]. A constant takes the type that its place calls for.
enum Template {
    Item(u8),
    Constant(u8),
    Literal(i64),
    Operation { op: Op, flags: Option<u8>, ty: Option<u8>, operands: &'static [Template] },
}

struct Matcher<'a> {
    function: &'a mut Function,
    root: &'a NodeData,
    /// The one rule that may fire.
    #[cfg(test)]
    only: Option<usize>,
}

impl<'a> Matcher<'a> {
    fn new(function: &'a mut Function, root: &'a NodeData) -> Self {
        Matcher {
            function,
            root,
            #[cfg(test)]
            only: None,
        }
    }

    #[inline(never)]
    fn is(&self, constant: Node, value: i64) -> bool {
        let data = self.function.node(constant);
        data.constant() == Some(value as u128 & data.ty.mask())
    }

    #[inline(never)]
    fn is_amount(&self, constant: Node) -> bool {
        let data = self.function.node(constant);
        data.constant() < Some(data.ty.bits().into())
    }

    /// Fires a rule whose pattern has bound `nodes`, if its guard holds.
    #[inline(never)]
    fn attempt(&mut self, index: usize, nodes: &[Node]) -> ControlFlow<Node> {
        #[cfg(test)]
        if self.only.is_some_and(|only| only != index) {
            return ControlFlow::Continue(());
        }
        let (rule, mut items) = (&generated::RULES[index], Items::new());
        if rule.guard.is_some_and(|guard| !guard(self.function, self.root, nodes, &mut items)) {
            return ControlFlow::Continue(());
        }
        items.insert_many(0, nodes.iter().map(|&node| Item::Node(node)));
        ControlFlow::Break(self.build(&rule.result, self.root.ty, &items))
    }

    /// The type of what a template builds, if that does not depend on its place.
    fn type_of(&self, template: &Template, items: &[Item]) -> Option<Type> {
        match *template {
            Template::Item(index) | Template::Operation { ty: Some(index), .. } => match items[usize::from(index)] {
                Item::Node(node) => Some(self.function.ty(node)),
                Item::Type(ty) => Some(ty),
                _ => None,
            },
            Template::Operation { op, .. } if op.is_test() => Some(Type::Bool),
            Template::Operation { op, operands, .. } if op.info().typing != Typing::Conversion => {
                operands[usize::from(op == Op::Select)..].iter().find_map(|operand| self.type_of(operand, items))
            }
            _ => None,
        }
    }

    /// Builds a template for a place that calls for the type `ty`.
    fn build(&mut self, template: &Template, ty: Type, items: &[Item]) -> Node {
        let item = |index: u8| items[usize::from(index)];
        let (op, flags, operands) = match *template {
            Template::Literal(value) => return self.function.int(ty, value),
            Template::Item(index) | Template::Constant(index) => {
                return match item(index) {
                    Item::Node(node) => self.function.constant(node).map_or(node, |bits| self.function.bits(ty, bits)),
                    Item::Bits(bits) => self.function.bits(ty, bits),
                    _ => unreachable!("a rule has flags or a type in the place of a value"),
                };
            }
            Template::Operation { op, flags, operands, .. } => (op, flags.map(item), operands),
        };
        let operand_type = match op.is_test() || op.info().typing == Typing::Conversion {
            true => operands.iter().find_map(|operand| self.type_of(operand, items)).expect("a rule lacks a type"),
            false => ty,
        };
        let mut data = NodeData::new(op, ty, &[]);
        for (index, operand) in operands.iter().enumerate() {
            data.words[index] =
                self.build(operand, if (op, index) == (Op::Select, 0) { Type::Bool } else { operand_type }, items);
        }
        match (op, flags) {
            (Op::ZeroExtend | Op::SignExtend, _) => self.function.resize(op, ty, data.words[0]),
            (Op::Truncate, _) => self.function.resize(Op::ZeroExtend, ty, data.words[0]),
            (Op::FloatToFloat | Op::Bitcast, _) if operand_type == ty => data.words[0],
            (_, Some(Item::Flags(flags))) => self.function.make(data.with_flags(flags.without(Flags::PINNED))),
            _ => self.function.make(data),
        }
    }
}
