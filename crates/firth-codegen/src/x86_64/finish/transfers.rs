//! The code that [`Conventions`] put where control enters a function, leaves it, or goes to a computed address.
//!
//! A *retpoline* (Turner, 2018) branches by a return whose prediction leads into a harmless loop:
//!
//! ```text
//!         call  go           # the processor expects a return to `wait`
//! wait:   pause; lfence; jmp wait
//! go:     mov   %rax, (%rsp) # but it goes to the address in %rax
//!         ret
//! ```

use firth_regalloc::RegisterSet;

use crate::FunctionOptions;
use crate::compiled::{Label, Listing};
use crate::machine::conventions::patch_listing;
use crate::x86_64::abi::{INTEGER_ARGUMENTS, VECTOR_ARGUMENTS};
use crate::x86_64::assembler::Assembler;
use crate::x86_64::code::Code;
use crate::x86_64::constraints::{CALLER_SAVED, EVEX_REGISTERS};
use crate::x86_64::conventions::{Conventions, Thunk};
use crate::x86_64::instruction_set::Extension;
use crate::x86_64::isa::*;

const NOP: u8 = 0x90;
/// As long as a call.
const LONG_NOP: [u8; 5] = [0x0f, 0x1f, 0x44, 0, 0];
const CS_PREFIX: u8 = 0x2e;
const X87_DEPTH: usize = 8;

macro_rules! thunk_names {
    ($($register:ident)*) => { [$(concat!("__x86_indirect_thunk_", stringify!($register))),*] };
}
const BRANCH_THUNKS: [&str; 16] = thunk_names!(rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15);
const RETURN_THUNK: &str = "__x86_return_thunk";

/// Writes one function's entry, returns and indirect branches.
pub(super) struct Transfers<'a> {
    conventions: &'a Conventions,
    /// Whether a function of another object is called through the global offset table.
    calls_through_table: bool,
    /// What clears the registers before a return.
    clearing: Vec<Inst>,
}

impl<'a> Transfers<'a> {
    pub fn new(code: &Code, used: RegisterSet, options: &'a FunctionOptions) -> Self {
        let conventions = &options.conventions;
        Transfers { conventions, calls_through_table: code.notes.hook_is_far, clearing: clearing(code, used, options) }
    }

    /// What precedes the function's symbol.
    pub fn before_entry(&self, assembler: &mut Assembler) {
        assembler.out.prefix = vec![NOP; self.conventions.patch_area.1.into()];
    }

    /// What precedes the prologue.
    pub fn entry(&self, assembler: &mut Assembler) {
        let (total, before) = self.conventions.patch_area;
        if total > 0 {
            let place = (before == 0).then(|| label_here(assembler));
            assembler.out.listings.push(patch_listing(place));
            (before..total).for_each(|_| assembler.inst(&Inst::new(Op::Nop, Size::None)));
        }
        if self.conventions.hook.comes_first {
            self.hook("__fentry__", assembler);
        }
    }

    /// `mcount` finds the function's caller through the frame pointer.
    pub fn after_prologue(&self, assembler: &mut Assembler) {
        if !self.conventions.hook.comes_first {
            self.hook("mcount", assembler);
        }
    }

    /// The routine keeps the registers that hold arguments.
    fn hook(&self, name: &'static str, assembler: &mut Assembler) {
        let hook = self.conventions.hook;
        if !hook.is_wanted {
            return;
        }
        if hook.is_listed {
            let place = Some(label_here(assembler));
            assembler.out.listings.push(Listing { section: "__mcount_loc", is_writable: false, place });
        }
        if hook.is_idle {
            return assembler.bytes(&LONG_NOP);
        }
        let index = assembler.runtime_index(name);
        let target: Operand = match self.calls_through_table {
            true => Address::at(Anchor::Runtime(index, Access::Got)).into(),
            false => Anchor::Runtime(index, Access::Plt).into(),
        };
        assembler.inst(&Inst::unary(Op::Call, Size::None, target));
    }

    pub fn ret(&self, inst: &Inst, assembler: &mut Assembler) {
        if self.conventions.is_naked {
            return assembler.inst(&Inst::new(Op::Ud2, Size::None));
        }
        self.clearing.iter().for_each(|inst| assembler.inst(inst));
        match self.conventions.return_thunk {
            Thunk::Keep => assembler.inst(inst),
            Thunk::Inline => retpoline(None, assembler),
            thunk => return go_to_thunk(Op::Jmp, thunk, None, assembler),
        }
        trap_if(self.conventions.traps_after_returns, assembler);
    }

    /// A call or a jump.
    pub fn branch(&self, mut inst: Inst, assembler: &mut Assembler) {
        let Conventions { branch_thunk, branches_through_registers, .. } = *self.conventions;
        // No argument travels in this register, and selection keeps the targets of other jumps out of memory.
        if inst.has_memory() && (branch_thunk != Thunk::Keep || branches_through_registers) {
            assembler.inst(&Inst::binary(Op::Mov, Size::Q, R11, inst.address));
            inst = Inst::unary(inst.op, Size::None, R11).prefixed(inst.prefix);
        }
        match (inst.operand(0), branch_thunk) {
            (Some(Operand::Target(_)), _) => return assembler.inst(&inst),
            (Some(Operand::Reg(target)), Thunk::Inline) if inst.op == Op::Jmp => retpoline(Some(target), assembler),
            (Some(Operand::Reg(target)), Thunk::Inline) => {
                let [thunk, call] = [(); 2].map(|()| assembler.new_label());
                assembler.inst(&to(Op::Jmp, call));
                assembler.bind(thunk);
                retpoline(Some(target), assembler);
                trap_if(self.conventions.traps_after_returns, assembler);
                assembler.bind(call);
                assembler.inst(&to(Op::Call, thunk));
            }
            (Some(Operand::Reg(target)), Thunk::Shared | Thunk::External) => {
                if self.conventions.pads_thunk_calls && target.number() >= 8 {
                    assembler.bytes(&[CS_PREFIX]);
                }
                go_to_thunk(inst.op, branch_thunk, Some(target), assembler);
            }
            _ => assembler.inst(&inst),
        }
        trap_if(self.conventions.traps_after_jumps && inst.op == Op::Jmp, assembler);
    }
}

fn label_here(assembler: &mut Assembler) -> Label {
    let label = assembler.new_label();
    assembler.bind(label);
    label
}

fn to(op: Op, label: Label) -> Inst {
    Inst::unary(op, Size::None, Anchor::Label(label.0))
}

fn trap_if(is_wanted: bool, assembler: &mut Assembler) {
    if is_wanted {
        assembler.inst(&Inst::new(Op::Int3, Size::None));
    }
}

/// What makes a retpoline's return go to `target`, or else to the function's caller.
fn redirection(target: Option<Reg>) -> Inst {
    match target {
        Some(target) => Inst::binary(Op::Mov, Size::Q, Address::based(RSP, 0), target),
        None => Inst::binary(Op::Lea, Size::Q, RSP, Address::based(RSP, 8)),
    }
}

fn retpoline(target: Option<Reg>, assembler: &mut Assembler) {
    let go = assembler.new_label();
    assembler.inst(&to(Op::Call, go));
    let wait = label_here(assembler);
    [Op::Pause, Op::Lfence].into_iter().for_each(|op| assembler.inst(&Inst::new(op, Size::None)));
    assembler.inst(&to(Op::Jmp, wait));
    assembler.bind(go);
    assembler.inst(&redirection(target));
    assembler.inst(&Inst::new(Op::Ret, Size::None));
}

fn go_to_thunk(op: Op, thunk: Thunk, target: Option<Reg>, assembler: &mut Assembler) {
    let name = target.map_or(RETURN_THUNK, |target| BRANCH_THUNKS[usize::from(target.number())]);
    let anchor = Anchor::Runtime(assembler.runtime_index(name), Access::Plt);
    assembler.inst(&Inst::unary(op, Size::None, anchor));
    if thunk == Thunk::Shared {
        assembler.out.support.insert(thunk_definition(name, target));
    }
}

/// The linker keeps one of the definitions that objects bring, whether they are Firth's or GCC's.
fn thunk_definition(name: &str, target: Option<Reg>) -> String {
    let mut redirect = String::new();
    print(&mut redirect, &redirection(target), &mut |_, _, _| {});
    format!(
        "\t.pushsection .text.{name},\"axG\",@progbits,{name},comdat\n\
         \t.globl {name}\n\t.hidden {name}\n\t.type {name}, @function\n\
         {name}:\n\t.cfi_startproc\n\tcall 2f\n1:\tpause\n\tlfence\n\tjmp 1b\n\
         2:\t.cfi_def_cfa_offset 16\n\t{redirect}\n\tret\n\tint3\n\t.cfi_endproc\n\t.size {name}, .-{name}\n\t.popsection"
    )
}

/// The instructions that clear what the function leaves in registers, but for its results.
fn clearing(code: &Code, used: RegisterSet, options: &FunctionOptions) -> Vec<Inst> {
    let conventions = &options.conventions;
    let Some(choice) = conventions.clearing else { return Vec::new() };
    let is_cleared = |reg: Reg| match reg.bank() {
        Bank::General => !choice.only_arguments || INTEGER_ARGUMENTS.contains(&reg) || reg == RAX,
        _ if choice.only_general || !conventions.has_vector_registers => false,
        _ => !choice.only_arguments || reg.number() < VECTOR_ARGUMENTS,
    };
    let clear = |reg: Reg| match reg.bank() {
        Bank::General => Inst::binary(Op::Xor, Size::L, reg, reg).tied_to(reg),
        Bank::Mask => Inst::binary(Op::Kxorw, Size::None, reg, reg).with(reg),
        _ if reg.is_upper_vector() => Inst { vex: true, ..Inst::binary(Op::Pxord, Size::Z, reg, reg).tied_to(reg) },
        _ => Inst {
            vex: options.instruction_set.has(Extension::Avx),
            ..Inst::binary(Op::Xorps, Size::X, reg, reg).tied_to(reg)
        },
    };
    let has_evex = options.instruction_set.has(Extension::Avx512f) && !choice.only_arguments;
    let registers = choice.spare(code, if has_evex { CALLER_SAVED | EVEX_REGISTERS } else { CALLER_SAVED }, used);
    let mut insts: Vec<Inst> = registers.iter().map(Reg::from).filter(|&reg| is_cleared(reg)).map(clear).collect();
    let clears_x87 = conventions.has_x87 && !choice.only_general && !choice.only_arguments;
    if clears_x87 && (!choice.only_used || code.notes.uses_x87) {
        let free = X87_DEPTH - code.notes.x87_results;
        insts.extend(std::iter::repeat_n(Inst::new(Op::Fldz, Size::None), free));
        insts.extend(std::iter::repeat_n(Inst::unary(Op::Fstp, Size::None, Reg::st(0)), free));
    }
    insts
}
