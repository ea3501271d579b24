//! Compiles a program with Cranelift's JIT at `opt_level=speed`, set up to be as quick as it can be.
//!
//! Its verifier and its unwind tables are off, it may use all of the host's instructions, and its contexts are reused.

use cranelift_codegen::Context;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{AbiParam, InstBuilder, MemFlagsData, Signature, Value};
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{FuncId, Linkage, Module, default_libcall_names};

use crate::program::{Compiler, Entry, Function, HOST, Instruction, Operator, host};

pub struct Cranelift {
    isa: OwnedTargetIsa,
    signature: Signature,
    context: Context,
    builder_context: FunctionBuilderContext,
}

pub struct Code(Option<JITModule>);

impl Drop for Code {
    fn drop(&mut self) {
        // SAFETY: whoever holds the entry stops calling it when they drop its code.
        self.0.take().into_iter().for_each(|module| unsafe { module.free_memory() });
    }
}

impl Cranelift {
    pub fn new() -> Cranelift {
        let mut flags = settings::builder();
        for (name, value) in [("opt_level", "speed"), ("enable_verifier", "false"), ("unwind_info", "false")] {
            flags.set(name, value).expect("the setting exists");
        }
        let isa = cranelift_native::builder().expect("the host is known").finish(settings::Flags::new(flags));
        let isa = isa.expect("the settings suit the host");
        let mut signature = Signature::new(isa.default_call_conv());
        signature.params = vec![AbiParam::new(I64); 3];
        signature.returns = vec![AbiParam::new(I64)];
        Cranelift { isa, signature, context: Context::new(), builder_context: FunctionBuilderContext::new() }
    }

    /// Leaves the function in the context. `callees` ends with the host's function.
    fn translate(&mut self, source: &Function, module: &mut JITModule, callees: &[FuncId]) {
        self.context.func.signature = self.signature.clone();
        let mut builder = FunctionBuilder::new(&mut self.context.func, &mut self.builder_context);
        let blocks: Vec<_> = (0..source.blocks).map(|_| builder.create_block()).collect();
        builder.append_block_params_for_function_params(blocks[0]);
        builder.switch_to_block(blocks[0]);
        builder.seal_block(blocks[0]);
        let variables: Vec<_> = (0..source.variables).map(|_| builder.declare_var(I64)).collect();
        let mut values = vec![Value::from_u32(0); source.instructions.len()];
        let mut imported = vec![None; callees.len()];
        let word = MemFlagsData::trusted();
        for (index, &instruction) in source.instructions.iter().enumerate() {
            match instruction {
                Instruction::Parameter(number) => values[index] = builder.block_params(blocks[0])[number],
                Instruction::Constant(number) => values[index] = builder.ins().iconst(I64, number),
                Instruction::Read(variable) => values[index] = builder.use_var(variables[variable]),
                Instruction::Write(variable, value) => builder.def_var(variables[variable], values[value]),
                Instruction::Binary(operator, left, right) => {
                    values[index] = binary(&mut builder, operator, values[left], values[right]);
                }
                Instruction::Load(base, offset) => values[index] = builder.ins().load(I64, word, values[base], offset),
                Instruction::Store(base, offset, value) => {
                    builder.ins().store(word, values[value], values[base], offset);
                }
                Instruction::Call(callee, arguments) => {
                    let callee = callee.unwrap_or(callees.len() - 1);
                    let callee = *imported[callee]
                        .get_or_insert_with(|| module.declare_func_in_func(callees[callee], builder.func));
                    let call = builder.ins().call(callee, &arguments.map(|argument| values[argument]));
                    values[index] = builder.inst_results(call)[0];
                }
                Instruction::Begin(block) => builder.switch_to_block(blocks[block]),
                Instruction::Seal(block) => builder.seal_block(blocks[block]),
                Instruction::Jump(target) => _ = builder.ins().jump(blocks[target], &[]),
                Instruction::Branch(test, yes, no) => {
                    builder.ins().brif(values[test], blocks[yes], &[], blocks[no], &[]);
                }
                Instruction::Return(value) => _ = builder.ins().return_(&[values[value]]),
            }
        }
        builder.finalize(self.isa.frontend_config());
    }
}

fn binary(builder: &mut FunctionBuilder, operator: Operator, left: Value, right: Value) -> Value {
    let next = builder.ins();
    match operator {
        Operator::Add => next.iadd(left, right),
        Operator::Subtract => next.isub(left, right),
        Operator::Multiply => next.imul(left, right),
        Operator::Divide => next.udiv(left, right),
        Operator::And => next.band(left, right),
        Operator::Or => next.bor(left, right),
        Operator::Xor => next.bxor(left, right),
        Operator::ShiftLeft => next.ishl(left, right),
        Operator::ShiftRight => next.ushr(left, right),
        Operator::Equal => next.icmp(IntCC::Equal, left, right),
        Operator::Less => next.icmp(IntCC::SignedLessThan, left, right),
    }
}

impl Compiler for Cranelift {
    type Code = Code;

    fn compile(&mut self, program: &[Function]) -> (Code, Entry) {
        let mut builder = JITBuilder::with_isa(self.isa.clone(), default_libcall_names());
        builder.symbol(HOST, host as *const u8);
        let mut module = JITModule::new(builder);
        let names = program.iter().map(|function| (function.name.as_str(), Linkage::Export));
        let callees: Vec<FuncId> = (names.chain([(HOST, Linkage::Import)]))
            .map(|(name, linkage)| module.declare_function(name, linkage, &self.signature).expect("the name is new"))
            .collect();
        for (source, &function) in program.iter().zip(&callees) {
            self.translate(source, &mut module, &callees);
            module.define_function(function, &mut self.context).expect("the program is valid");
            self.context.clear();
        }
        module.finalize_definitions().expect("the code can be loaded");
        let address = module.get_finalized_function(callees[program.len() - 1]);
        // SAFETY: every function has this signature.
        (Code(Some(module)), unsafe { std::mem::transmute::<*const u8, Entry>(address) })
    }
}
