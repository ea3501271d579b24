//! The personality routine of functions that catch exceptions.
//!
//! The system's unwinder asks this routine about each of their frames (Itanium C++ ABI, "Exception Handling", 1.6):
//! first whether it has a handler, and then where it is to go on. The answer is in the function's table of
//! [`Landing`](firth_codegen::compiled::Landing)s. Each object has its own copy of the routine, so nothing is needed at
//! run time besides the unwinder.
//!
//! Where there are only cleanups, the routine hands the question to the one that the unwinder's library has for C. The
//! C library itself is linked without that library, and offers no more than this routine and `_Unwind_Resume`.

use firth_codegen::compiled::Landing;
use firth_ir::{Access, Attributes, Builder, Catch, Function, Linkage, Module, Node, Op, Signature, Type};

/// The bit of the routine's second argument that marks the search for a handler.
const SEARCH_PHASE: i64 = 1;
const HANDLER_FOUND: i64 = 6;
const INSTALL_CONTEXT: i64 = 7;
const CONTINUE_UNWINDING: i64 = 8;

/// Runs `optimize` with the routine in the module, if any call catches, and leaves it there if one still does.
pub fn provide<T>(module: &mut Module, optimize: impl FnOnce(&mut Module) -> T) -> T {
    if !catches(module) {
        return optimize(module);
    }
    let (symbol, body) = (module.declare_function(Landing::PERSONALITY, Linkage::Internal), build(module));
    module.symbols[symbol].attributes = Attributes::COLD | Attributes::NO_PROFILE | Attributes::OPAQUE;
    module.symbols[symbol].keep = true;
    module.define_function(symbol, body);
    let result = optimize(module);
    if !catches(module) {
        module.symbols[symbol].keep = false;
        module.undefine(symbol);
    }
    result
}

fn catches(module: &Module) -> bool {
    module.functions().any(|(_, function)| function.catches())
}

fn has_handlers(module: &Module) -> bool {
    let handles = |function: &Function, node| {
        function.op(node) == Op::Call && function.call_signature(node).catches() == Some(Catch::All)
    };
    module.functions().any(|(_, function)| function.nodes().any(|node| handles(function, node)))
}

fn build(module: &mut Module) -> Function {
    let mut function =
        Function::new(Signature::new([Type::I32, Type::I32, Type::I64, Type::I64, Type::I64], [Type::I32]));
    let mut routine = Routine { builder: Builder::new(&mut function), module };
    let arguments = [0, 1, 2, 3, 4].map(|index| routine.builder.param(index));
    if !has_handlers(routine.module) {
        let verdict = routine.call("__gcc_personality_v0", &arguments, &[Type::I32]);
        routine.builder.ret(&verdict);
        return function;
    }
    let [_, actions, _, exception, frame] = arguments;
    let table = routine.ask_unwinder("_Unwind_GetLanguageSpecificData", &[frame]);
    let (entry, place) = (routine.ask_unwinder("_Unwind_GetRegionStart", &[frame]), routine.place(frame));
    let place = routine.builder.binary(Op::Sub, place, entry);
    let row = routine.find_row(table, place);

    let [searching, landing] = [(); 2].map(|()| routine.builder.block());
    let phase = routine.builder.binary_int(Op::And, actions, SEARCH_PHASE);
    let is_searching = routine.builder.binary_int(Op::Ne, phase, 0);
    routine.builder.branch(is_searching, searching, landing);

    routine.builder.switch_to(searching);
    let is_handler = routine.field(row, Landing::IS_HANDLER, Type::I8);
    let is_handler = routine.builder.binary_int(Op::Ne, is_handler, 0);
    routine.answer_if(is_handler, HANDLER_FOUND);
    routine.answer(CONTINUE_UNWINDING);

    routine.builder.switch_to(landing);
    let (register, pad) =
        (routine.builder.int(Type::I32, Landing::REGISTER), routine.field(row, Landing::PAD, Type::I32));
    let pad = routine.builder.binary(Op::Add, entry, pad);
    routine.tell_unwinder("_Unwind_SetGR", &[frame, register, exception]);
    routine.tell_unwinder("_Unwind_SetIP", &[frame, pad]);
    routine.answer(INSTALL_CONTEXT);
    function
}

struct Routine<'a> {
    builder: Builder<'a>,
    module: &'a mut Module,
}

impl Routine<'_> {
    /// An address within the instruction at which a frame stands: a call, or one that a signal interrupted.
    fn place(&mut self, frame: Node) -> Node {
        let flag = self.builder.slot(4, 4);
        let flag = self.builder.slot_address(flag);
        let next = self.ask_unwinder("_Unwind_GetIPInfo", &[frame, flag]);
        let is_interrupted = self.field(flag, 0, Type::I32);
        let is_at_call = self.builder.binary_int(Op::Eq, is_interrupted, 0);
        let step = self.builder.convert(Op::ZeroExtend, Type::I64, is_at_call);
        self.builder.binary(Op::Sub, next, step)
    }

    /// Goes on with the row that holds `place`, a distance from the function's start. Without one, the exception passes.
    fn find_row(&mut self, table: Node, place: Node) -> Node {
        let ([top, next, found], cursor) = ([(); 3].map(|()| self.builder.block()), self.builder.variable(Type::I64));
        let first = self.builder.offset(table, Landing::HEADER_BYTES.into());
        self.builder.write(cursor, first);
        self.builder.jump(top);

        self.builder.switch_to(top);
        let row = self.builder.read(cursor);
        let [start, length, pad] =
            [Landing::START, Landing::LENGTH, Landing::PAD].map(|field| self.field(row, field, Type::I32));
        let is_last = self.builder.binary_int(Op::Eq, pad, 0);
        self.answer_if(is_last, CONTINUE_UNWINDING);
        let distance = self.builder.binary(Op::Sub, place, start);
        let is_within = self.builder.binary(Op::ULt, distance, length);
        self.builder.branch(is_within, found, next);

        self.builder.switch_to(next);
        let following = self.builder.offset(row, Landing::ROW_BYTES.into());
        self.builder.write(cursor, following);
        self.builder.jump(top);

        self.builder.switch_to(found);
        row
    }

    fn field(&mut self, row: Node, offset: u8, ty: Type) -> Node {
        let address = self.builder.offset(row, offset.into());
        let value = self.builder.load(ty, address, Access::aligned(1));
        self.builder.convert(Op::ZeroExtend, Type::I64, value)
    }

    fn answer(&mut self, verdict: i64) {
        let verdict = self.builder.int(Type::I32, verdict);
        self.builder.ret(&[verdict]);
    }

    fn answer_if(&mut self, condition: Node, verdict: i64) {
        let [holds, fails] = [(); 2].map(|()| self.builder.block());
        self.builder.branch(condition, holds, fails);
        self.builder.switch_to(holds);
        self.answer(verdict);
        self.builder.switch_to(fails);
    }

    fn ask_unwinder(&mut self, name: &str, arguments: &[Node]) -> Node {
        self.call(name, arguments, &[Type::I64])[0]
    }

    fn tell_unwinder(&mut self, name: &str, arguments: &[Node]) {
        self.call(name, arguments, &[]);
    }

    fn call(&mut self, name: &str, arguments: &[Node], results: &[Type]) -> firth_ir::Results {
        let symbol = self.module.find(name).unwrap_or_else(|| self.module.declare_function(name, Linkage::External));
        let signature = Signature::new(arguments.iter().map(|&argument| self.builder.ty(argument)), results.to_vec());
        self.builder.call_symbol(symbol, &signature, arguments)
    }
}
