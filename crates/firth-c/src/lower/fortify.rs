//! What `_FORTIFY_SOURCE` is made of: the sizes of objects, the library functions that check them, and the attributes
//! `error` and `warning`, which speak if a call outlives optimization.

use firth::ir::{self, Attributes, Node, Op, SizeQuestion};

use super::function::FunctionLowering;
use super::place::Value;
use crate::diagnostic::{Severity, Warning};
use crate::tree::{ExprId, Flags, GlobalId, StringFunction};
use crate::types::Type;

/// How seldom a check fails.
const NEVER: f32 = 1e-6;

impl FunctionLowering<'_, '_> {
    /// `__builtin_object_size`. Types show where a member ends, and only the optimizer can follow a pointer to its object.
    pub(super) fn object_size(&mut self, pointer: ExprId, kind: ExprId, at_run_time: bool) -> Node {
        let kind = self.unit.evaluate_integer(kind).unwrap_or(0);
        let innermost = kind & 1 != 0;
        let mut question = SizeQuestion::default();
        (question.at_least, question.at_run_time) = (kind & 2 != 0, at_run_time);
        let known = |local| self.object_sizes.get(&local)?[usize::from(innermost)];
        let shown = self.unit.most_bytes_left(pointer, innermost, known).filter(|_| !question.at_least);
        let shown = self.size(shown.unwrap_or(question.safe_answer()));
        // The least that is left of the whole object says nothing about a member.
        if !self.options.optimize || innermost && question.at_least {
            return shown;
        }
        let pointer = self.scalar(pointer);
        let found = self.builder.operation(Op::ObjectSize, ir::Type::I64, &[pointer], question.pack());
        if question.at_least { found } else { self.builder.binary(Op::UMin, found, shown) }
    }

    /// Ends the program if `length` is more than `room`. The operation that follows is then an ordinary one, which the
    /// optimizer understands, and the check folds away if the object is unknown or large enough.
    pub(super) fn check_room(&mut self, length: Node, room: Node) {
        let overflows = self.builder.binary(Op::ULt, room, length);
        if self.builder.function.constant(overflows) != Some(0) {
            let fatal = Attributes::NO_RETURN | Attributes::COLD;
            self.when(overflows, NEVER, |this| _ = this.call_runtime("__chk_fail", &[], Type::VOID, fatal));
        }
    }

    /// The function to call for a checking string function: the plain one, if optimization shows that nothing can
    /// overflow. That takes the same arguments but for the last, the room, which it leaves unread.
    pub(super) fn unless_safe(
        &mut self,
        function: StringFunction,
        checking: Node,
        arguments: &[(Value, Type)],
    ) -> Node {
        let (room, unlimited) = (arguments[arguments.len() - 1].0.node(), self.size(u64::MAX));
        let (plain, needed) = match function {
            StringFunction::Strcpy => ("strcpy", unlimited),
            StringFunction::Stpcpy => ("stpcpy", unlimited),
            StringFunction::Strcat => ("strcat", unlimited),
            StringFunction::Strncat => ("strncat", unlimited),
            StringFunction::Strncpy => ("strncpy", arguments[2].0.node()),
            StringFunction::Stpncpy => ("stpncpy", arguments[2].0.node()),
        };
        let fits = self.builder.binary(Op::ULe, needed, room);
        let is_settled = self.builder.convert(Op::IsConstant, ir::Type::Bool, fits);
        let is_safe = self.builder.binary(Op::And, is_settled, fits);
        let plain = self.module.runtime_function(plain);
        let plain = self.builder.symbol_address(plain);
        self.builder.select(is_safe, plain, checking)
    }

    /// Marks a call to a function that has the attribute `error` or `warning`.
    pub(super) fn complain_of_call(&mut self, call: ExprId, callee: GlobalId) {
        let (global, context) = (&self.unit.globals[callee], self.module.context);
        let Some(reason) = global.attributes.complaint else { return };
        let (severity, flag) = match global.attributes.has(Flags::FORBIDDEN) {
            true => (Some(Severity::Error), ""),
            false => {
                let location = self.unit.expressions[call].location;
                (context.severity_of(Warning::AttributeWarning, location), " [-Wattribute-warning]")
            }
        };
        let Some(severity) = severity else { return };
        let text = format!("'{}' is called: {}{flag}", context.names.text(global.name), context.names.text(reason));
        let message =
            self.module.private_data(format!(".Lcomplaint.{}", self.module.module.symbols.len()), text.into(), 1);
        let message = self.builder.symbol_address(message);
        self.builder.operation(Op::Complain, ir::Type::Void, &[message], (severity == Severity::Error).into());
    }
}
