//! Microsoft's calling convention for x86-64, which `ms_abi` asks for, stated in terms of System V's.
//!
//! Each argument takes one word: its bits if it has 1, 2, 4 or 8 bytes, and else the address of a copy. The first four
//! words travel in `rcx`, `rdx`, `r8` and `r9`, or as floats in `xmm0` to `xmm3`, and the rest on the stack, above 32
//! free bytes. A System V signature of words, with idle ones in the right places, puts them just there:
//!
//! ```text
//! rdi  rsi  rdx  rcx  r8  r9 | xmm0 .. xmm3 | stack
//!  -    -    1    0    2   3 |  0   ..  3   | -  -  -  -  4  5 ..
//! ```
//!
//! Code that must not touch the vector registers leaves those four out, unless it passes a float, which is an error.
//!
//! A callee must also preserve `rdi`, `rsi` and `xmm6` to `xmm15`. So a definition becomes an ordinary local function,
//! and a wrapper that unpacks the words and saves those registers around a call of it.
//!
//! A `__builtin_ms_va_list` points to the next word. The wrapper of a function with `...` stores the four registers in
//! the free bytes, so that all words lie in a row, and also passes the address of the first unnamed one.

use std::iter::repeat_n;

use firth::ir::{self, Access, Attributes, Node, Op, Param, Symbol, SymbolData, SymbolKind};

use crate::lower::function::FunctionLowering;
use crate::lower::place::{Memory, Place, Value};
use crate::lower::shape::{Shape, integer_of_size};
use crate::lower::{CallSite, Job, ModuleLowering};
use crate::options::Options;
use crate::tree::{Builtin, FunctionBody};
use crate::types::{Type, Types};

const VECTOR: ir::Type = ir::Type::Vector(ir::Lane::I64, 2);
/// Where the words in integer registers and those in vector registers are in the signature.
const INTEGERS: [usize; 4] = [3, 2, 4, 5];
const FIRST_FLOAT: usize = 6;
const IN_REGISTERS: usize = 4;
/// How far the free bytes are from the frame's address, at which the frame pointer and the return address lie.
const FREE_BYTES: i64 = 16;
const WORD_BYTES: i64 = 8;

impl Types {
    fn is_microsoft_float(&self, ty: Type) -> bool {
        self.is_float(ty) && matches!(self.size_of(ty), 4 | 8)
    }

    /// The integer with the bits of an argument, unless that is passed by its address.
    fn microsoft_word(&self, ty: Type) -> Option<ir::Type> {
        // GCC has no machine mode for a vector of one float.
        let has_mode = !self.vector(ty).is_some_and(|(lane, count)| count == 1 && self.is_float(lane));
        word_of_size(self.size_of(ty)).filter(|_| has_mode)
    }

    /// The type of the register that holds a result, unless the caller gives an address for it.
    fn microsoft_result(&self, ty: Type) -> Option<ir::Type> {
        match self.shape(ty) {
            _ if self.is_void(ty) || self.size_of(ty) == 0 => Some(ir::Type::I64),
            Shape::Scalar(scalar) if self.is_microsoft_float(ty) => Some(scalar),
            _ if self.size_of(ty) == 16 && (self.is_integer(ty) || self.is_vector(ty)) => Some(VECTOR),
            _ => word_of_size(self.size_of(ty)),
        }
    }

    fn microsoft_signature(&self, result: Type, arguments: &[Type], options: &Options) -> ir::Signature {
        let words = arguments.len() + usize::from(self.microsoft_result(result).is_none());
        let has_floats = !options.no_vector_registers || arguments.iter().any(|&ty| self.is_microsoft_float(ty));
        let params = repeat_n(ir::Type::I64, FIRST_FLOAT)
            .chain(repeat_n(ir::Type::F64, if has_floats { IN_REGISTERS } else { 0 }))
            .chain(repeat_n(ir::Type::I64, words.max(IN_REGISTERS)));
        ir::Signature::new::<ir::Type>(params, [self.microsoft_result(result).unwrap_or(ir::Type::POINTER)])
    }
}

fn word_of_size(bytes: u64) -> Option<ir::Type> {
    integer_of_size(bytes).filter(|word| word.bits() <= 64)
}

fn integer_place(signature: &ir::Signature, position: usize) -> usize {
    let floats = if signature.params[FIRST_FLOAT].ty() == ir::Type::F64 { IN_REGISTERS } else { 0 };
    INTEGERS.get(position).copied().unwrap_or(FIRST_FLOAT + floats + position)
}

impl ModuleLowering<'_> {
    /// Defines an `ms_abi` function as a wrapper, and queues its body.
    pub(in crate::lower) fn wrap_for_microsoft(&mut self, job: &Job, body: &FunctionBody, result: Type) {
        let global = &self.unit.globals[job.global];
        let outer = &self.module.symbols[job.symbol];
        let mut data = SymbolData::new(format!("{}.sysv", outer.name), SymbolKind::Function, ir::Linkage::Internal);
        (data.section, data.position) = (outer.section.clone(), outer.position);
        let inner = self.module.declare(data);
        self.jobs.push_back(Job {
            symbol: inner,
            global: job.global,
            call_site: CallSite { is_wrapped: true, ..CallSite::default() },
        });
        let types: Vec<Type> = body.parameters.iter().map(|&(_, ty)| ty).collect();
        let options = &self.context.options;
        let mut function = ir::Function::new(self.unit.types.microsoft_signature(result, &types, options));
        function.target = self.target_settings(global, None);
        FunctionLowering::new(self, &mut function, options, job.global, result).microsoft_wrapper(inner, &types);
        self.module.define_function(job.symbol, function);
    }
}

impl FunctionLowering<'_, '_> {
    pub(in crate::lower) fn microsoft_call(
        &mut self,
        callee: Node,
        arguments: &[(Value, Type)],
        result: Type,
    ) -> Value {
        let types: Vec<Type> = arguments.iter().map(|&(_, ty)| ty).collect();
        let signature = self.types.microsoft_signature(result, &types, self.options);
        let mut nodes: Vec<Node> = signature.params.iter().map(Param::ty).map(|ty| self.builder.undef(ty)).collect();
        let destination = self.types.microsoft_result(result).is_none().then(|| self.temporary(result));
        if let Some(destination) = destination {
            nodes[INTEGERS[0]] = destination.address;
        }
        for (position, &(value, ty)) in (usize::from(destination.is_some())..).zip(arguments) {
            let word = match self.types.microsoft_word(ty) {
                Some(word) => {
                    let bits = self.bits_of(value, ty, word);
                    self.resize(bits, ir::Type::I64, self.types.is_signed(ty))
                }
                None => self.copy_to_temporary(value, ty).address,
            };
            // A function with `...` looks for a float in the integer register.
            nodes[integer_place(&signature, position)] = word;
            if position < IN_REGISTERS && self.types.is_microsoft_float(ty) {
                nodes[FIRST_FLOAT + position] = self.builder.convert(Op::Bitcast, ir::Type::F64, word);
            }
        }
        let returned = self.guarded_call(callee, &signature, Attributes::NONE, &nodes)[0];
        match destination {
            Some(memory) => self.load(Place::Memory(memory), result),
            None if self.types.is_void(result) => Value::None,
            None if self.types.size_of(result) == 0 => Value::Memory(self.temporary(result)),
            None => self.value_of_bits(returned, result),
        }
    }

    fn microsoft_wrapper(&mut self, inner: Symbol, parameters: &[Type]) {
        let has_vectors =
            !self.options.no_vector_registers || self.unit.globals[self.global].attributes.target.is_some();
        let vectors: Vec<String> = (6..16).filter(|_| has_vectors).map(|number| format!("={{xmm{number}}}")).collect();
        let outputs: Vec<_> = vectors.iter().map(|constraint| (constraint.as_str(), VECTOR)).collect();
        let saved = self.machine_code(String::new(), &outputs, &[], &[]);
        let (result, register) = (self.result, self.types.microsoft_result(self.result));
        let first = usize::from(register.is_none());
        let mut arguments: Vec<_> =
            (first..).zip(parameters).map(|(position, &ty)| (self.microsoft_parameter(position, ty), ty)).collect();
        if self.types.signature(self.unit.globals[self.global].ty).is_some_and(|signature| signature.variadic) {
            arguments.push((Value::Scalar(self.unnamed_words(first + parameters.len())), Type::VOID_POINTER));
        }
        let value = self.call_symbol(inner, &arguments, result, Attributes::NONE);
        let returned = match register {
            Some(ty) if self.types.is_void(result) || self.types.size_of(result) == 0 => self.builder.int(ty, 0),
            Some(ty) => self.bits_of(value, result, ty),
            None => {
                let address = self.builder.param(INTEGERS[0]);
                self.store(Place::Memory(Memory::untyped(address, 1)), result, value);
                address
            }
        };
        // The result passes through the statement that restores the registers, so that nothing is computed after that.
        let ty = self.builder.ty(returned);
        let mut operands = vec![
            (if ty.is_int() { "+{rax}" } else { "+{xmm0}" }, ty),
            ("{rdi}", ir::Type::I64),
            ("{rsi}", ir::Type::I64),
        ];
        operands.extend(vectors.iter().map(|constraint| (&constraint[1..], VECTOR)));
        let inputs = [&[returned, self.builder.param(0), self.builder.param(1)], &saved[..]].concat();
        let returned = self.machine_code(String::new(), &operands, &inputs, &["memory"]);
        self.builder.ret(&returned);
    }

    fn microsoft_parameter(&mut self, position: usize, ty: Type) -> Value {
        let is_float = position < IN_REGISTERS && self.types.is_microsoft_float(ty);
        let place = integer_place(&self.builder.function.signature, position);
        let word = self.builder.param(if is_float { FIRST_FLOAT + position } else { place });
        let word = self.bitcast(word, ir::Type::I64);
        self.value_of_word(word, ty)
    }

    /// Puts the words from `first` on in a row, and gives its address.
    fn unnamed_words(&mut self, first: usize) -> Node {
        let frame = self.builder.frame_address();
        let offset = |position: usize| FREE_BYTES + WORD_BYTES * position as i64;
        for (position, &place) in INTEGERS.iter().enumerate().skip(first) {
            let (address, word) = (self.builder.offset(frame, offset(position)), self.builder.param(place));
            self.builder.store(address, word, Access::aligned(8));
        }
        self.builder.offset(frame, offset(first))
    }

    /// `va_start`, `va_copy` or `va_arg` of type `ty`, on the lists at these addresses.
    pub(in crate::lower) fn microsoft_list_builtin(&mut self, builtin: Builtin, lists: &[Node], ty: Type) -> Value {
        let access = Access::aligned(8);
        let (next, value) = match builtin {
            Builtin::VaStart => (self.builder.param(self.builder.function.signature.params.len() - 1), Value::None),
            Builtin::VaCopy => (self.builder.load(ir::Type::POINTER, lists[1], access), Value::None),
            _ => {
                let place = self.builder.load(ir::Type::POINTER, lists[0], access);
                let word = self.builder.load(ir::Type::I64, place, access);
                (self.builder.offset(place, WORD_BYTES), self.value_of_word(word, ty))
            }
        };
        self.builder.store(lists[0], next, access);
        value
    }

    fn value_of_word(&mut self, word: Node, ty: Type) -> Value {
        match self.types.microsoft_word(ty) {
            Some(narrow) => {
                let bits = self.resize(word, narrow, false);
                self.value_of_bits(bits, ty)
            }
            None => self.load(Place::Memory(Memory::untyped(word, 1)), ty),
        }
    }

    /// The bits of a value, as a type of the IR that has their size.
    fn bits_of(&mut self, value: Value, ty: Type, carrier: ir::Type) -> Node {
        let memory = self.spill(value, ty);
        self.builder.load(carrier, memory.address, memory.access())
    }

    fn value_of_bits(&mut self, bits: Node, ty: Type) -> Value {
        let memory = self.temporary(ty);
        self.builder.store(memory.address, bits, memory.access());
        self.load(Place::Memory(memory), ty)
    }
}
