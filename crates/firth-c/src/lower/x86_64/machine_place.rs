//! Objects that are not in ordinary memory: register variables, and those in `__seg_fs` or `__seg_gs`.
//!
//! The IR has neither, so each access is a `mov` in a volatile `asm`. An object in a segment is copied to or from a
//! temporary, in which the usual code then finds its value. The optimizer turns such temporaries into registers.

use firth::ir::{self, AsmOperand, InlineAsm, Node};

use crate::check::{general_register, is_stack_pointer};
use crate::lower::function::FunctionLowering;
use crate::lower::place::{Memory, Place, Value};
use crate::lower::shape::integer_of_size;
use crate::tree::{ExprId, ExprKind};
use crate::types::Type;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Read,
    Write,
}

impl FunctionLowering<'_, '_> {
    /// The register that an expression stands for at all times. A local variable that is given a value is in its
    /// register only as an operand of `asm`; one that is never given any has what the register holds.
    pub(in crate::lower) fn live_register(&self, expr: ExprId) -> Option<&'static str> {
        match self.unit.kind(expr) {
            ExprKind::Global(global) => self.unit.globals[global].register,
            ExprKind::Local(local) => {
                let local = &self.unit.locals[local];
                let register = general_register(self.module.context.names.text(local.register?), self.types.target)?;
                let fits = (self.types.is_integer(local.ty) || self.types.is_pointer(local.ty))
                    && self.types.size_of(local.ty) <= 8;
                let is_fixed = is_stack_pointer(register) || self.unit.reserved_registers.contains(&register);
                (fits && !local.address_taken && (!local.assigned || is_fixed)).then_some(register)
            }
            _ => None,
        }
    }

    /// A volatile `asm`, whose operands are given by their constraints and types.
    pub(in crate::lower) fn machine_code(
        &mut self,
        template: String,
        operands: &[(&str, ir::Type)],
        inputs: &[Node],
        clobbers: &[&str],
    ) -> Vec<Node> {
        let mut asm = InlineAsm::default();
        (asm.template, asm.volatile) = (template, true);
        asm.operands.extend(
            operands.iter().map(|&(constraint, ty)| AsmOperand::new(constraint.to_owned(), ty, constraint == "m")),
        );
        asm.clobbers.extend(clobbers.iter().map(|&clobber| clobber.to_owned()));
        self.builder.asm(asm, inputs).to_vec()
    }

    pub(in crate::lower) fn read_register(&mut self, register: &str, ty: Type) -> Node {
        let whole = self.machine_code(self.copy_text("%0", register), &[("=r", ir::Type::I64)], &[], &[])[0];
        self.resize(whole, self.types.scalar(ty), false)
    }

    pub(in crate::lower) fn write_register(&mut self, register: &str, value: Node) {
        let whole = self.resize(value, ir::Type::I64, false);
        self.machine_code(self.copy_text(register, "%0"), &[("re", ir::Type::I64)], &[whole], &[]);
    }

    /// The instruction that copies between a register and an operand.
    fn copy_text(&self, to: &str, from: &str) -> String {
        let marked = |name: &str| if name.starts_with('%') { name.to_owned() } else { format!("%%{name}") };
        match self.types.target.has_instruction_sets {
            true => format!("movq {}, {}", marked(from), marked(to)),
            false => format!("mov {to}, {from}"),
        }
    }

    pub(in crate::lower) fn load_from_segment(&mut self, segment: &str, place: Place, ty: Type) -> Value {
        let (far, near, copy, size) = self.mirror(place, ty);
        self.transfer(segment, far, near, size, Direction::Read);
        self.load(copy, ty.unqualified())
    }

    pub(in crate::lower) fn store_in_segment(&mut self, segment: &str, place: Place, ty: Type, value: Value) -> Value {
        let (far, near, copy, size) = self.mirror(place, ty);
        if let Place::Bits(..) = place {
            self.transfer(segment, far, near, size, Direction::Read);
        }
        let stored = self.store(copy, ty.unqualified(), value);
        self.transfer(segment, far, near, size, Direction::Write);
        stored
    }

    /// The bytes of a place in a segment, a temporary for them, the place that matches in that, and their number.
    fn mirror(&mut self, place: Place, ty: Type) -> (Memory, Memory, Place, u64) {
        let (far, bits) = match place {
            Place::Bits(far, bits, _) => (far, Some(bits)),
            Place::Memory(far) => (far, None),
            _ => unreachable!("no automatic variable lies in a segment"),
        };
        let (near, size, copy) = self.stand_in(bits, ty);
        (far, near, copy, size)
    }

    fn transfer(&mut self, segment: &str, far: Memory, near: Memory, size: u64, direction: Direction) {
        let mut offset = 0;
        while offset < size {
            let word = integer_of_size(1 << (size - offset).min(8).ilog2()).expect("it is a size of integers");
            let (far, near) = (self.part_of(far, offset), self.part_of(near, offset));
            if direction == Direction::Read {
                let value = self.machine_code(
                    format!("mov %%{segment}:%1, %0"),
                    &[("=r", word), ("m", word)],
                    &[far.address],
                    &["memory"],
                )[0];
                self.builder.store(near.address, value, near.access());
            } else {
                let value = self.builder.load(word, near.address, near.access());
                self.machine_code(
                    format!("mov %0, %%{segment}:%1"),
                    &[("r", word), ("m", word)],
                    &[value, far.address],
                    &["memory"],
                );
            }
            offset += u64::from(word.bytes());
        }
    }
}
