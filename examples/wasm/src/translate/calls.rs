//! Direct and indirect calls, and tail calls.

use std::mem::offset_of;

use firth::ir::{Attributes, Catch, Node, Op, Type};
use wasmparser::{FuncType, Operator};

use super::Translator;
use super::state::RUNTIME;
use crate::objects::Function;
use crate::trap;
use crate::value::signature;

impl<'a> Translator<'a> {
    pub(super) fn call(&mut self, operator: &Operator<'_>) -> bool {
        let (callee, ty) = match *operator {
            Operator::Call { function_index } | Operator::ReturnCall { function_index } => self.direct(function_index),
            Operator::CallIndirect { type_index, table_index }
            | Operator::ReturnCallIndirect { type_index, table_index } => self.indirect(type_index, table_index),
            _ => return false,
        };
        let (arguments, signature) = (self.pop_many(ty.params().len()), signature(ty));
        if matches!(operator, Operator::ReturnCall { .. } | Operator::ReturnCallIndirect { .. }) {
            self.builder.tail_call(callee, &signature, &arguments);
            self.note_if_dead();
        } else if self.handler().is_some() {
            let (results, landing) =
                self.builder.try_call(callee, &signature, Attributes::NONE, &arguments, Catch::All);
            let next = self.builder.current_block();
            self.builder.switch_to(landing.block);
            self.throw(landing.exception);
            self.builder.switch_to(next);
            self.stack.extend(&*results);
        } else {
            self.stack.extend(&*self.builder.call(callee, &signature, Attributes::NONE, &arguments));
        }
        true
    }

    fn direct(&mut self, index: u32) -> (Node, &'a FuncType) {
        let function = &self.environment.objects.functions[index as usize];
        let address = match self.environment.functions[index as usize] {
            Some(symbol) => self.builder.symbol_address(symbol),
            None => self.builder.int(Type::POINTER, function.code.get() as i64),
        };
        (address, &function.ty)
    }

    fn indirect(&mut self, ty: u32, table: u32) -> (Node, &'a FuncType) {
        let [index] = self.pop_words();
        let place = self.element(table, index, trap::UNDEFINED_ELEMENT);
        let function = self.builder.load(Type::POINTER, place, RUNTIME);
        // A null reference needs no test, as this load faults.
        let id = self.builder.offset(function, offset_of!(Function, type_id) as i64);
        let id = self.builder.load(Type::I32, id, RUNTIME.trapping(trap::UNINITIALIZED_ELEMENT));
        let differs = self.builder.binary_int(Op::Ne, id, self.environment.objects.type_ids[ty as usize].into());
        self.builder.trap_if(differs, trap::WRONG_TYPE);
        (self.field(Type::POINTER, function, offset_of!(Function, code)), &self.environment.module.types[ty as usize])
    }
}
