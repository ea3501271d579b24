//! The operands of `asm` statements.

use super::{Checker, Parsed, fail};
use crate::name::Name;
use crate::source::Location;
use crate::tree::{Asm, ExprId};

const MODIFIERS: &str = "=+&%,?!*# ";

impl Checker<'_, '_> {
    pub fn keeps_bits(&self, operand: ExprId, cast: ExprId) -> bool {
        let types = self.types();
        let [from, to] = [operand, cast].map(|expr| self.unit.type_of(expr));
        [from, to].iter().all(|&ty| types.is_integer(ty) || types.is_pointer(ty))
            && types.size_of(from) == types.size_of(to)
    }

    /// An input that is tied to an output in memory is that memory.
    pub fn share_memory(&mut self, asm: &mut Asm) -> Parsed<()> {
        for operand in asm.outputs.iter().chain(&asm.inputs).filter(|operand| operand.in_memory) {
            if self.types().is_scalar(self.unit.type_of(operand.value)) && self.unit.is_in_register(operand.value) {
                fail!(self, operand.value, "a 'register' variable cannot be an operand in memory");
            }
        }
        for input in &mut asm.inputs {
            let output = input.constraint.parse().ok().and_then(|number: usize| asm.outputs.get(number));
            if let Some(output) = output.filter(|output| output.in_memory) {
                if !self.unit.are_alike(input.value, output.value) {
                    fail!(self, input.value, "an input that is tied to an output in memory must be the same object");
                }
                (input.constraint, input.in_memory) = ("m".into(), true);
            }
        }
        Ok(())
    }

    /// An operand that may be in a register is put there, unless it is an aggregate.
    pub fn is_memory_operand(&self, constraint: &str, value: ExprId) -> bool {
        let ty = self.unit.type_of(value);
        let memory_letters = self.types().target.memory_letters;
        // A constraint such as AArch64's `Ump` is one name.
        let constraint = constraint.replace("Ump", "m").replace("Utv", "m").replace("Utq", "m");
        let mut letters = constraint.chars().filter(|&letter| !MODIFIERS.contains(letter));
        let is_aggregate =
            self.types().record(ty).is_some() || self.types().is_array(ty) && constraint.starts_with(['=', '+']);
        if is_aggregate && !constraint.contains('@') {
            letters.any(|letter| memory_letters.contains(letter) || "gX".contains(letter))
        } else {
            letters.all(|letter| memory_letters.contains(letter))
        }
    }

    /// Replaces each `[name]` in the template and the constraints by a number, and numbers the labels on from the last
    /// operand. GCC also counts a hidden input for each `+` output.
    pub fn number_operands(&mut self, asm: &mut Asm, location: Location) -> Parsed<()> {
        let operands = asm.outputs.iter().chain(&asm.inputs).map(|operand| operand.name);
        let names: Vec<_> = operands.chain(asm.labels.iter().map(|&label| self.unit.labels[label].name)).collect();
        let named = &names[..names.len() - asm.labels.len()];
        if let Some(name) =
            (0..named.len()).find_map(|index| named[index].filter(|_| named[..index].contains(&named[index])))
        {
            fail!(self, location, "the 'asm' has two operands named '{}'", self.text(name));
        }
        let hidden = asm.outputs.iter().filter(|operand| operand.constraint.starts_with('+')).count();
        for input in &mut asm.inputs {
            if let Some(name) = input.constraint.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
                input.constraint = self.operand_number(&names, name, location)?.to_string();
            }
        }
        let (mut numbered, mut rest) = (String::new(), asm.template.as_str());
        while let Some((before, after)) = rest.split_once('%') {
            let is_modifier = |first: char| first == '%' || first.is_ascii_alphabetic();
            let (modifier, reference) = after.split_at(usize::from(after.starts_with(is_modifier)));
            let digits = reference.bytes().take_while(u8::is_ascii_digit).count();
            numbered += before;
            let start = numbered.len();
            numbered.extend(["%", modifier]);
            let mut number = reference[..digits].parse::<usize>().ok().filter(|_| !matches!(modifier, "%" | "l"));
            rest = reference;
            if modifier != "%"
                && let Some((name, after)) = reference.strip_prefix('[').and_then(|rest| rest.split_once(']'))
            {
                numbered += &number.insert(self.operand_number(&names, name, location)?).to_string();
                rest = after;
            } else if let ("l", Ok(number)) = (modifier, reference[..digits].parse::<usize>()) {
                numbered += &number.saturating_sub(hidden).to_string();
                rest = &reference[digits..];
            }
            let operand = number.and_then(|number| asm.outputs.iter().chain(&asm.inputs).nth(number));
            if let Some(segment) = operand
                .filter(|operand| operand.in_memory && modifier != "z")
                .and_then(|operand| self.unit.type_of(operand.value).segment())
            {
                numbered.insert_str(start, &format!("%%{segment}:"));
            }
        }
        asm.template = numbered + rest;
        Ok(())
    }

    fn operand_number(&mut self, names: &[Option<Name>], wanted: &str, location: Location) -> Parsed<usize> {
        match names.iter().position(|name| name.is_some_and(|name| self.text(name) == wanted)) {
            Some(number) => Ok(number),
            None => fail!(self, location, "the 'asm' has no operand named '{wanted}'"),
        }
    }
}
