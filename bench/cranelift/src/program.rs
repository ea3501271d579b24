//! The programs that both compilers get, as lists of instructions that each one's builder takes one for one.
//!
//! Every function is `fn(memory: *mut i64, a: i64, b: i64) -> i64`. The last of a program is its entry.

/// How many words `memory` points to.
pub const MEMORY_WORDS: usize = 512;

/// The name under which a program imports [`host`].
pub const HOST: &str = "host";

pub type Entry = unsafe extern "C" fn(*mut i64, i64, i64) -> i64;

/// A function that neither compiler can see into.
pub extern "C" fn host(_memory: *mut i64, a: i64, b: i64) -> i64 {
    a.rotate_left(7) ^ b
}

/// The index of the instruction that computes it.
pub type Value = usize;
pub type Variable = usize;
/// Block zero is the entry.
pub type Block = usize;

#[derive(Clone, Copy)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    Equal,
    Less,
}

#[derive(Clone, Copy)]
pub enum Instruction {
    Parameter(usize),
    Constant(i64),
    Read(Variable),
    Write(Variable, Value),
    Binary(Operator, Value, Value),
    /// An address and an offset.
    Load(Value, i32),
    /// An address, an offset and what to store.
    Store(Value, i32, Value),
    /// An earlier function of the program, or else the host's.
    Call(Option<usize>, [Value; 3]),
    Begin(Block),
    /// Says that every edge to the block has been made, which lets Cranelift place its phis early.
    Seal(Block),
    Jump(Block),
    Branch(Value, Block, Block),
    Return(Value),
}

pub struct Function {
    pub name: String,
    pub variables: usize,
    pub blocks: usize,
    pub instructions: Vec<Instruction>,
}

impl Instruction {
    /// Whether it is work for the processor, and so counts towards a function's size.
    pub fn is_operation(&self) -> bool {
        use Instruction::*;
        matches!(self, Binary(..) | Load(..) | Store(..) | Call(..) | Branch(..) | Return(..))
    }
}

/// A compiler under test.
pub trait Compiler {
    /// What keeps the code in memory. Dropping it frees the code.
    type Code;

    /// The whole way from the instructions to callable code: building the IR, optimizing, and loading.
    fn compile(&mut self, program: &[Function]) -> (Self::Code, Entry);
}
