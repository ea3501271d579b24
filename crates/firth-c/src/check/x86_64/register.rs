//! Variables that name their machine register, as `register long sp asm("rsp")` does.

use firth::Description;

use crate::check::{Checker, Declarator, Parsed, Specifiers, aarch64, fail};
use crate::name::Name;
use crate::source::Location;

/// The general registers in the order of GCC's numbers, each with its other names.
const GENERAL: [&str; 16] = [
    "rax eax ax al ah",
    "rdx edx dx dl dh",
    "rcx ecx cx cl ch",
    "rbx ebx bx bl bh",
    "rsi esi si sil",
    "rdi edi di dil",
    "rbp ebp bp bpl",
    "rsp esp sp spl",
    "r8",
    "r9",
    "r10",
    "r11",
    "r12",
    "r13",
    "r14",
    "r15",
];

/// Those that calls preserve, and so can hold a global variable.
const PRESERVED: [&str; 7] = ["rbx", "rbp", "rsp", "r12", "r13", "r14", "r15"];

/// The 64-bit name of the general register that `name` is, or is a part of.
pub(crate) fn general_register(name: &str, target: &Description) -> Option<&'static str> {
    if !target.has_instruction_sets {
        return aarch64::general_register(name);
    }
    let name = name.trim_start_matches(['%', '#']);
    let name = name
        .strip_suffix(['d', 'w', 'b'])
        .filter(|stem| stem.ends_with(|last: char| last.is_ascii_digit()))
        .unwrap_or(name);
    let numbered = name.parse().ok().and_then(|number: usize| GENERAL[..8].get(number));
    numbered.or(GENERAL.iter().find(|names| names.split(' ').any(|each| each == name)))?.split(' ').next()
}

/// Whether a register, as [`general_register`] names it, is the stack pointer.
pub(crate) fn is_stack_pointer(register: &str) -> bool {
    matches!(register, "rsp" | "sp")
}

pub(crate) fn is_frame_pointer(register: &str) -> bool {
    matches!(register, "rbp" | "x29")
}

impl Checker<'_, '_> {
    pub fn check_register_name(&mut self, name: Name, location: Location) {
        // The back end knows the names of the other targets.
        if !self.types().target.has_instruction_sets {
            return;
        }
        let text = self.text(name).trim_start_matches(['%', '#']);
        let bank = text.trim_end_matches(|letter: char| letter.is_ascii_digit() || "()".contains(letter));
        if general_register(text, self.types().target).is_none()
            && !matches!(bank, "xmm" | "ymm" | "zmm" | "mm" | "st" | "k")
        {
            self.error(location, format!("'{}' is not the name of a register", text.escape_debug()));
        }
    }

    /// A `register` variable at file scope, which takes its register from all functions of the unit.
    pub fn declare_global_register(
        &mut self,
        specifiers: &Specifiers,
        declarator: &Declarator,
        initialized: bool,
    ) -> Parsed<()> {
        let Declarator { location, ty, asm_label, .. } = *declarator;
        let Some(name) = asm_label else {
            fail!(self, location, "a 'register' variable at file scope must name its register")
        };
        let target = self.types().target;
        let preserved: &[&str] = if target.has_instruction_sets { &PRESERVED } else { &aarch64::PRESERVED };
        let Some(register) = general_register(self.text(name), target).filter(|register| preserved.contains(register))
        else {
            fail!(self, location, "a global register variable can be only in {}", preserved.join(", "));
        };
        let types = self.types();
        if !(types.is_integer(ty) || types.is_pointer(ty)) || types.size_of(ty) > 8 || initialized {
            fail!(self, location, "a global register variable must be an integer or a pointer, without an initializer");
        }
        let id = self.declare_linked(specifiers, declarator)?;
        self.unit.globals[id].register = Some(register);
        if !self.unit.reserved_registers.contains(&register) && !is_stack_pointer(register) {
            self.unit.reserved_registers.push(register);
        }
        Ok(())
    }
}
