//! `-finstrument-functions`: the calls that tell the program when a function is entered and left.

use firth::ir::{Attributes, Node};

use super::function::FunctionLowering;
use super::place::Value;
use super::symbol::needs_copies;
use crate::tree::Flags;
use crate::types::Type;

impl FunctionLowering<'_, '_> {
    /// Returns, once every cleanup has run.
    pub(super) fn exit(&mut self, results: &[Node]) {
        self.call_hook("__cyg_profile_func_exit");
        self.builder.ret(results);
    }

    /// Calls a hook with the address of this function and that of its caller, if hooks are wanted.
    pub(super) fn call_hook(&mut self, hook: &'static str) {
        if !self.options.function_hooks.enabled || self.is_exempt_from_hooks() {
            return;
        }
        let symbol = self.module.symbol(self.global);
        let addresses = [self.builder.symbol_address(symbol), self.builder.return_address()];
        let arguments = addresses.map(|address| (Value::Scalar(address), Type::VOID_POINTER));
        self.call_runtime(hook, &arguments, Type::VOID, Attributes::NONE);
    }

    fn is_exempt_from_hooks(&self) -> bool {
        let (global, context, hooks) =
            (&self.unit.globals[self.global], self.module.context, &self.options.function_hooks);
        let file =
            context.sources.position(global.location).map_or("", |position| context.sources.file_name(position.file));
        let mentions = |name: &str, parts: &[String]| parts.iter().any(|part| name.contains(part));
        global.attributes.has(Flags::NO_HOOKS)
            || global.attributes.code.has(Attributes::ARTIFICIAL)
            || needs_copies(global)
            || mentions(context.names.text(global.name), &hooks.excluded_functions)
            || mentions(file, &hooks.excluded_files)
    }
}
