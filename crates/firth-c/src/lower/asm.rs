//! Inline assembly.

use firth::ir::{self, InlineAsm, Node};

use super::function::FunctionLowering;
use super::place::Place;
use super::shape::{EXTRA_WIDE_BYTES, Shape, integer_of_size};
use crate::check::{general_register, is_frame_pointer, is_stack_pointer};
use crate::constant::Constant;
use crate::tree::{Asm, AsmOperand, ExprKind};
use crate::types::Type;

/// The constraint letters that allow only a constant.
const IMMEDIATE_LETTERS: &str = "einsEFIJKLMNOZ,";

impl FunctionLowering<'_, '_> {
    pub(super) fn asm(&mut self, asm: &Asm) {
        let mut lowered = InlineAsm::default();
        lowered.template = if asm.basic { escape(&asm.template) } else { asm.template.clone() };
        (lowered.clobbers, lowered.labels, lowered.volatile) =
            (asm.clobbers.clone(), asm.labels.len() as u32, asm.volatile);
        if asm.basic {
            lowered.clobbers.push("memory".to_owned());
        }
        let (mut nodes, mut outputs) = (Vec::new(), Vec::new());
        for operand in asm.outputs.iter().chain(&asm.inputs) {
            let ty = self.unit.type_of(operand.value);
            let word = self.operand_type(ty);
            if word == ir::Type::Void && !operand.in_memory && self.types.size_of(ty) == EXTRA_WIDE_BYTES {
                return self.error(operand.value, "no register holds a vector of 64 bytes without -mavx512f");
            }
            let described = ir::AsmOperand::new(self.constraint(operand), word, operand.in_memory);
            if is_stack_pointer(described.constraint.trim_matches(['{', '}'])) {
                // The text finds it there, and leaves it there.
                nodes.push(self.builder.int(word, 0));
                lowered.volatile |= operand.constraint.starts_with(['=', '+']);
            } else if operand.in_memory {
                nodes.push(self.memory(operand.value).address);
            } else if described.gives_result() {
                let place = self.place(operand.value);
                if described.takes_value() {
                    let old = self.load(place, ty);
                    nodes.push(self.as_word(old, ty, word));
                }
                outputs.push((place, ty));
            } else {
                nodes.push(self.asm_input(operand, word));
            }
            lowered.operands.push(described);
        }
        let results = self.builder.asm(lowered, &nodes);
        self.finish_asm(asm, &outputs, &results);
    }

    fn operand_type(&self, ty: Type) -> ir::Type {
        match self.shape(ty) {
            Shape::Scalar(scalar) => scalar,
            _ => integer_of_size(self.types.size_of(ty)).unwrap_or(ir::Type::Void),
        }
    }

    /// A variable that is tied to a register overrules the letters of its constraint.
    fn constraint(&self, operand: &AsmOperand) -> String {
        let is_tied = operand.constraint.starts_with(|first: char| first.is_ascii_digit());
        let live = self.live_register(operand.value);
        match self.unit.kind(operand.value) {
            _ if let Some(stack) = live.filter(|live| is_stack_pointer(live) && !operand.in_memory) => {
                Some(format!("{{{stack}}}"))
            }
            // The allocator does not have these registers, so the operand is a copy.
            _ if live.is_some_and(|register| {
                is_frame_pointer(register) || self.unit.reserved_registers.contains(&register)
            }) =>
            {
                None
            }
            ExprKind::Local(local) if !operand.in_memory && !is_tied => {
                self.unit.locals[local].register.map(|register| {
                    let modifiers: String =
                        operand.constraint.chars().filter(|&letter| "=+&".contains(letter)).collect();
                    let name = self.module.context.names.text(register).trim_start_matches('%');
                    format!("{modifiers}{{{}}}", general_register(name, self.types.target).unwrap_or(name))
                })
            }
            _ => None,
        }
        .unwrap_or_else(|| operand.constraint.clone())
    }

    /// An immediate operand must be a constant in the IR, so where no pass will read `const` objects, that is done here.
    fn asm_input(&mut self, operand: &AsmOperand, word: ir::Type) -> Node {
        let (input, is_immediate) =
            (operand.value, operand.constraint.chars().all(|letter| IMMEDIATE_LETTERS.contains(letter)));
        let reads_objects = is_immediate && !self.uses_variables;
        match if reads_objects { self.unit.evaluate_initializer(input) } else { self.unit.evaluate(input) } {
            Some(Constant::Real(number)) => self.builder.bits(word, number.bits()),
            Some(Constant::Address(base, offset)) => {
                let symbol = self.module.base_symbol(base);
                let address = self.builder.symbol_address(symbol);
                self.builder.offset(address, offset)
            }
            _ => {
                let value = self.value(input);
                self.as_word(value, self.unit.type_of(input), word)
            }
        }
    }

    /// Stores the outputs, and goes to the label that an `asm goto` chose.
    fn finish_asm(&mut self, asm: &Asm, outputs: &[(Place, Type)], results: &[Node]) {
        for (&(place, ty), &result) in outputs.iter().zip(results) {
            let value = self.word_as(result, ty);
            self.store(place, ty, value);
        }
        let Some(&choice) = results.get(outputs.len()) else { return };
        let next = self.builder.block();
        let cases: Vec<_> =
            (1..=asm.labels.len() as u64).map(|number| (number, number, self.builder.block())).collect();
        self.builder.switch(choice, next, &cases);
        for (&label, &(.., block)) in asm.labels.iter().zip(&cases) {
            self.builder.switch_to(block);
            self.goto(label);
        }
        self.builder.switch_to(next);
    }
}

/// Makes the text of a basic `asm` into a template that means the same.
fn escape(text: &str) -> String {
    text.chars().flat_map(|letter| "%{|}".contains(letter).then_some('%').into_iter().chain([letter])).collect()
}
