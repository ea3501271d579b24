//! Removes the operations that only speak to the optimizer.

use firth_ir::internal::*;
use firth_ir::{Function, Op, SizeQuestion, Type};

use crate::Pass;

pub(crate) const SETTLE: Pass =
    Pass::new("settle-hints", "answers each `is_constant` that is still open", |function, _| drop_hints(function));

pub(crate) const DROP: Pass =
    Pass::new("drop-hints", "removes `is_constant` and `object_size`", |function, _| drop_hints(function)).required();

fn drop_hints(function: &mut Function) -> bool {
    let mut changed = false;
    for node in function.nodes() {
        let value = match function.op(node) {
            Op::IsConstant => {
                let answer = function.op(function.operand(node, 0)) == Op::Const;
                function.int(function.ty(node), answer.into())
            }
            Op::ObjectSize => {
                function.bits(Type::I64, SizeQuestion::unpack(function.node(node).payload).safe_answer().into())
            }
            Op::Bounded => function.operand(node, 0),
            _ => continue,
        };
        function.replace(node, value);
        changed = true;
    }
    changed
}
