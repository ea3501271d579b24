//! Compiles a program with Firth's JIT, for the host's instructions. It checks its input and registers unwind tables.

use firth::ir::{self, Access, Builder, Linkage, Module, Node, Op, Signature, Symbol, Type};
use firth::{Code, InstructionSet, Jit, Level, Options};

use crate::program::{Compiler, Entry, Function, HOST, Instruction, Operator, host};

pub struct Firth {
    jit: Jit,
    signature: Signature,
    /// Whether the builder simplifies what it is given. A baseline tier does without.
    folds: bool,
}

impl Firth {
    pub fn new(level: Level) -> Firth {
        let mut options = Options::default();
        options.level = level;
        options.instruction_set = InstructionSet::native();
        let mut jit = Jit::new(options);
        jit.define(HOST, host as *const u8);
        Firth { jit, signature: Signature::new([Type::I64; 3], [Type::I64]), folds: level != Level::O0 }
    }

    fn translate(&self, source: &Function, host: Symbol, functions: &[Symbol]) -> ir::Function {
        let mut function = ir::Function::new(self.signature.clone());
        function.folds = self.folds;
        let mut builder = Builder::new(&mut function);
        let mut blocks = vec![builder.current_block()];
        blocks.extend((1..source.blocks).map(|_| builder.block()));
        let variables: Vec<_> = (0..source.variables).map(|_| builder.variable(Type::I64)).collect();
        let mut values = vec![Node::NONE; source.instructions.len()];
        let word = Access::aligned(8);
        for (index, &instruction) in source.instructions.iter().enumerate() {
            match instruction {
                Instruction::Parameter(number) => values[index] = builder.param(number),
                Instruction::Constant(number) => values[index] = builder.int(Type::I64, number),
                Instruction::Read(variable) => values[index] = builder.read(variables[variable]),
                Instruction::Write(variable, value) => builder.write(variables[variable], values[value]),
                Instruction::Binary(operator, left, right) => {
                    values[index] = builder.binary(operation(operator), values[left], values[right]);
                }
                Instruction::Load(base, offset) => {
                    let address = builder.offset(values[base], offset.into());
                    values[index] = builder.load(Type::I64, address, word);
                }
                Instruction::Store(base, offset, value) => {
                    let address = builder.offset(values[base], offset.into());
                    builder.store(address, values[value], word);
                }
                Instruction::Call(callee, arguments) => {
                    let callee = callee.map_or(host, |callee| functions[callee]);
                    let arguments = arguments.map(|argument| values[argument]);
                    values[index] = builder.call_symbol(callee, &self.signature, &arguments)[0];
                }
                Instruction::Begin(block) => builder.switch_to(blocks[block]),
                Instruction::Seal(_) => {}
                Instruction::Jump(target) => builder.jump(blocks[target]),
                Instruction::Branch(test, yes, no) => builder.branch(values[test], blocks[yes], blocks[no]),
                Instruction::Return(value) => builder.ret(&[values[value]]),
            }
        }
        function
    }
}

fn operation(operator: Operator) -> Op {
    match operator {
        Operator::Add => Op::Add,
        Operator::Subtract => Op::Sub,
        Operator::Multiply => Op::Mul,
        Operator::Divide => Op::UDiv,
        Operator::And => Op::And,
        Operator::Or => Op::Or,
        Operator::Xor => Op::Xor,
        Operator::ShiftLeft => Op::Shl,
        Operator::ShiftRight => Op::LShr,
        Operator::Equal => Op::Eq,
        Operator::Less => Op::SLt,
    }
}

impl Compiler for Firth {
    type Code = Code;

    fn compile(&mut self, program: &[Function]) -> (Code, Entry) {
        let mut module = Module::new("benchmark");
        let mut declare = |name: &str| module.declare_function(name, Linkage::External);
        let host = declare(HOST);
        let functions: Vec<Symbol> = program.iter().map(|function| declare(&function.name)).collect();
        for (source, &symbol) in program.iter().zip(&functions) {
            module.define_function(symbol, self.translate(source, host, &functions));
        }
        let code = self.jit.compile(module).expect("the program is valid");
        // SAFETY: every function has this signature, and the caller keeps the code.
        let entry = unsafe { code.function(&program[program.len() - 1].name) }.expect("the entry is defined");
        (code, entry)
    }
}
