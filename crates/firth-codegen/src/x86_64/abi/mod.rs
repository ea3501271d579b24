//! The System V calling convention for x86-64.
//!
//! [`lower`] rewrites aggregates to scalars in the IR. [`Assigner`] then says where each scalar travels.

mod classify;
mod lower;
mod va_arg;

pub use lower::lower;

use firth_ir::{Convention, Param, Signature, Type};
use firth_regalloc::RegisterSet;

use super::constraints::{ALLOCATABLE, VECTOR_REGISTERS};
use super::instruction_set::{Extension, InstructionSet};
use super::isa::{R8, R9, R11, R12, R13, R14, R15, RAX, RBP, RBX, RCX, RDI, RDX, RSI, Reg};
use crate::machine::set_of;

pub const INTEGER_ARGUMENTS: [Reg; 6] = [RDI, RSI, RDX, RCX, R8, R9];
pub const VECTOR_ARGUMENTS: u8 = 8;
pub const CALLEE_SAVED: [Reg; 6] = [RBX, RBP, R12, R13, R14, R15];

/// The general registers that carry arguments, in order.
pub fn integer_arguments(convention: Convention) -> &'static [Reg] {
    match convention {
        Convention::PreserveNone => &[R12, R13, R14, R15, RDI, RSI, RDX, RCX, R8, R9, R11, RAX],
        _ => &INTEGER_ARGUMENTS,
    }
}

/// The registers that a callee with this lowered signature gives back as it found them.
pub fn kept_registers(signature: &Signature, set: InstructionSet) -> RegisterSet {
    let all = match signature.convention {
        Convention::PreserveNone => return set_of(&[RBP]),
        Convention::PreserveMost => ALLOCATABLE & RegisterSet(0xffff),
        Convention::PreserveAll => ALLOCATABLE & (RegisterSet(0xffff) | VECTOR_REGISTERS),
        _ => return set_of(&CALLEE_SAVED),
    };
    let (results, mut assigner) = (signature.returned(), Assigner::default());
    let gives_address = signature.params.first() == Some(&Param::ResultAddress) || returns_wide_in_memory(results, set);
    let homes = results.iter().filter_map(|result| assigner.result(result.ty())).flat_map(Home::registers);
    homes.chain(gives_address.then_some(RAX)).chain([R11]).fold(all, |kept, reg| kept - set_of(&[reg]))
}

/// Whether two or more results all have homes.
pub fn have_registers(results: &[Param], set: InstructionSet) -> bool {
    let mut assigner = Assigner::default();
    let has_home =
        |result: &Param| (!result.ty().is_wide() || set.has(Extension::Avx)) && assigner.result(result.ty()).is_some();
    results.iter().all(has_home) && results.iter().filter(|result| result.ty() == Type::F80).count() <= 2
}

/// The fields of a `va_list`, by their offsets, and the area in which a variadic function saves its registers.
pub mod va_list {
    pub const INTEGER_OFFSET: i32 = 0;
    pub const VECTOR_OFFSET: i32 = 4;
    pub const STACK_AREA: i32 = 8;
    pub const SAVE_AREA: i32 = 16;

    /// Where the integer registers end in the save area, and the vector registers start.
    pub const INTEGERS_END: i32 = 48;
    pub const VECTORS_END: i32 = 176;
}

/// Where an argument or a result travels.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Home {
    Register(Reg),
    /// The low and the high half of an `i128`.
    Pair(Reg, Reg),
    /// So far into the arguments on the stack.
    Stack(u64),
    /// On the x87 stack, the first result on top.
    X87,
}

impl Home {
    /// Its registers, the low half's first.
    pub fn registers(self) -> impl Iterator<Item = Reg> {
        match self {
            Home::Register(only) => [Some(only), None],
            Home::Pair(low, high) => [Some(low), Some(high)],
            Home::Stack(_) | Home::X87 => [None; 2],
        }
        .into_iter()
        .flatten()
    }
}

/// Hands out registers and stack space to the arguments of one call, from left to right.
#[derive(Clone, Copy, Default, Debug)]
pub struct Assigner {
    pub integers: u8,
    pub vectors: u8,
    pub stack: u64,
    /// The largest alignment of an argument on the stack.
    pub align: u32,
    /// Whether a wide vector may take a register: with AVX, and unless it is among the unnamed arguments.
    pub has_wide_registers: bool,
    pub convention: Convention,
}

impl Assigner {
    /// For the arguments of a function with these results.
    pub fn new(results: &[Param], set: InstructionSet) -> Assigner {
        let integers = returns_wide_in_memory(results, set).into();
        Assigner { integers, has_wide_registers: set.has(Extension::Avx), ..Assigner::default() }
    }

    pub fn under(self, convention: Convention) -> Assigner {
        Assigner { convention, ..self }
    }

    /// The home of each argument of a lowered signature.
    pub fn arguments<'a>(&'a mut self, signature: &'a Signature) -> impl Iterator<Item = Home> {
        self.convention = signature.convention;
        (0..).zip(&signature.params).map(|(index, param)| {
            self.has_wide_registers &= signature.variadic_after != Some(index);
            self.argument(param)
        })
    }

    /// The home of the next argument, which has been lowered.
    pub fn argument(&mut self, param: &Param) -> Home {
        let ty = match *param {
            Param::StackCopy { size, align } => return self.on_stack(size, align),
            _ => param.ty(),
        };
        if ty == Type::F80 || ty.is_wide() && !self.has_wide_registers || !self.has_room_for([ty]) {
            return self.on_stack(ty.bytes().into(), ty.align());
        }
        self.in_registers(ty, integer_arguments(self.convention))
    }

    /// The home of the next result, if there is still one.
    pub fn result(&mut self, ty: Type) -> Option<Home> {
        let (integers, vectors) = registers_for([ty]);
        match ty {
            Type::F80 => Some(Home::X87),
            _ if self.integers + integers > 2 || self.vectors + vectors > 2 => None,
            _ => Some(self.in_registers(ty, &[RAX, RDX])),
        }
    }

    fn has_room_for(&self, types: impl IntoIterator<Item = Type>) -> bool {
        let (integers, vectors) = registers_for(types);
        usize::from(self.integers + integers) <= integer_arguments(self.convention).len()
            && self.vectors + vectors <= VECTOR_ARGUMENTS
    }

    fn in_registers(&mut self, ty: Type, order: &[Reg]) -> Home {
        if !ty.is_int() {
            self.vectors += 1;
            return Home::Register(Reg::xmm(self.vectors - 1));
        }
        let mut next = || {
            self.integers += 1;
            order[usize::from(self.integers) - 1]
        };
        if ty == Type::I128 { Home::Pair(next(), next()) } else { Home::Register(next()) }
    }

    fn on_stack(&mut self, size: u64, align: u32) -> Home {
        let offset = self.stack.next_multiple_of(align.max(8).into());
        self.stack = offset.saturating_add(size.next_multiple_of(8)).min(u64::MAX / 4);
        self.align = self.align.max(align);
        Home::Stack(offset)
    }
}

/// Whether the result is a wide vector that is left at an address, which comes before the arguments. That is settled
/// only after inlining, so a function without AVX can be inlined into one with it.
pub fn returns_wide_in_memory(results: &[Param], set: InstructionSet) -> bool {
    !set.has(Extension::Avx) && matches!(results, [only] if only.ty().is_wide())
}

/// How many integer and how many vector registers values of these types take.
fn registers_for(types: impl IntoIterator<Item = Type>) -> (u8, u8) {
    types.into_iter().fold((0, 0), |(integers, vectors), ty| match ty {
        Type::I128 => (integers + 2, vectors),
        _ if ty.is_int() => (integers + 1, vectors),
        _ => (integers, vectors + 1),
    })
}
