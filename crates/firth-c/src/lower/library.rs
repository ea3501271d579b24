//! The library functions that become operations, if their arguments allow it.

use super::function::FunctionLowering;
use super::place::Value;
use super::shape::integer_of_size;
use crate::tree::{Builtin, ExprId};
use crate::types::Type;
use firth::ir::{self, Access, Node, Op};
use smallvec::SmallVec;

impl FunctionLowering<'_, '_> {
    /// A library function whose arguments have been evaluated. `call` emits the real call.
    pub(super) fn library_function(
        &mut self,
        builtin: Builtin,
        arguments: &[ExprId],
        values: &[(Value, Type)],
        call: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let nodes: SmallVec<[Node; 4]> = values.iter().map(|(value, _)| value.node()).collect();
        let (write, [to, source, length]): (fn(&mut _, _, _, _, _), _) = match builtin {
            Builtin::Math(function) => return self.math_function(function, arguments, values, call),
            Builtin::Memcpy | Builtin::Mempcpy => (ir::Builder::copy, [nodes[0], nodes[1], nodes[2]]),
            Builtin::Memmove => (ir::Builder::move_bytes, [nodes[0], nodes[1], nodes[2]]),
            Builtin::Memset => {
                (ir::Builder::fill, [nodes[0], self.convert_integer(nodes[1], ir::Type::I8, false), nodes[2]])
            }
            Builtin::Checking(function) => {
                let result = call(self).node();
                return Value::Scalar(self.within_destination(function, nodes[0], result));
            }
            Builtin::Strcpy => match self.unit.c_string(arguments[1]) {
                Some(text) => (ir::Builder::copy, [nodes[0], nodes[1], self.size(text.len() as u64 + 1)]),
                None => return call(self),
            },
            _ => return call(self),
        };
        // A fortified function has a fourth argument, the size of the destination.
        if let [_, _, length, room] = nodes[..] {
            self.check_room(length, room);
        }
        write(&mut self.builder, to, source, length, Access::aligned(1));
        Value::Scalar(if builtin == Builtin::Mempcpy {
            self.builder.binary(Op::PtrAdd, nodes[0], nodes[2])
        } else {
            nodes[0]
        })
    }

    /// The truth of a call of a library function, if a few loads tell it.
    pub(super) fn truth_of_call(&mut self, expr: ExprId) -> Option<Node> {
        match self.unit.builtin_call(expr)? {
            (Builtin::Memcmp, &[left, right, size]) => {
                let size = self.unit.integer_literal(size).filter(|size| (1..=16).contains(size))?;
                self.bytes_differ([left, right], size as u64)
            }
            (Builtin::Strlen, &[text]) => Some(self.has_characters(text)),
            (Builtin::Strcmp, &[text, other])
                if self.unit.c_string(other)?.is_empty() && !self.unit.expressions[other].has_effects =>
            {
                Some(self.has_characters(text))
            }
            _ => None,
        }
    }

    fn has_characters(&mut self, text: ExprId) -> Node {
        let address = self.scalar(text);
        let first = self.builder.load(ir::Type::I8, address, Access::aligned(1));
        self.builder.binary_int(Op::Ne, first, 0)
    }

    /// Compares the first word and the last, which may overlap.
    fn bytes_differ(&mut self, pointers: [ExprId; 2], size: u64) -> Option<Node> {
        let word = integer_of_size(1 << size.min(8).ilog2())?;
        let starts = pointers.map(|pointer| self.scalar(pointer));
        let mut words_at = |offset| {
            starts.map(|start| {
                let address = self.builder.offset(start, offset);
                self.builder.load(word, address, Access::aligned(1))
            })
        };
        let (first, rest) = (words_at(0), size as i64 - i64::from(word.bytes()));
        if rest == 0 {
            return Some(self.builder.binary(Op::Ne, first[0], first[1]));
        }
        let [first, last] = [first, words_at(rest)].map(|[left, right]| self.builder.binary(Op::Xor, left, right));
        let either = self.builder.binary(Op::Or, first, last);
        Some(self.builder.binary_int(Op::Ne, either, 0))
    }
}
