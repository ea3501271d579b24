//! What instrumenting a module takes: calls of a run-time library, tables for it, and constructors.

use firth_ir::internal::*;
use firth_ir::{
    Attributes, Block, Builder, Data, Extension, Function, Initializer, Level, Linkage, Module, Node, Param,
    Relocation, Signature, Switches, Symbol, Type,
};
use rustc_hash::FxHashMap;

use crate::Options;

/// Constructors up to this priority are reserved for the implementation, and run before the program's.
const PRIORITY: u16 = 99;

/// How often a check is taken to fail.
pub(super) const RARELY: f32 = 1e-5;

/// A word of a table.
#[derive(Clone, Copy)]
pub(super) enum Word {
    Number(u64),
    Address(Symbol),
}

pub(super) struct Runtime<'a> {
    pub module: &'a mut Module,
    pub options: &'a Options,
    /// The module's symbols that the library may have too.
    reserved: FxHashMap<String, Symbol>,
}

impl<'a> Runtime<'a> {
    pub fn new(module: &'a mut Module, options: &'a Options) -> Self {
        let named = module.symbols.iter().filter(|(_, data)| data.name.starts_with("__"));
        Runtime { reserved: named.map(|(symbol, data)| (data.name.clone(), symbol)).collect(), module, options }
    }

    /// Lets `edit` change each function that is emitted and does not have the switch `exempt`, and commits it.
    pub fn instrument(&mut self, exempt: Switches, mut edit: impl FnMut(&mut Self, Symbol, &mut Function)) {
        for symbol in self.module.symbols.keys() {
            let is_emitted = self.module.symbols[symbol].linkage != Linkage::InlineOnly;
            if let Some(mut body) = self.module.bodies[symbol].take_if(|body| is_emitted && !body.settings.has(exempt))
            {
                edit(self, symbol, &mut body);
                body.commit();
                self.module.bodies[symbol] = Some(body);
            }
        }
    }

    fn reserved(&mut self, name: &str, declare: impl FnOnce(&mut Module) -> Symbol) -> Symbol {
        self.reserved.get(name).copied().unwrap_or_else(|| {
            let symbol = declare(self.module);
            self.reserved.insert(name.to_owned(), symbol);
            symbol
        })
    }

    /// A variable of the library.
    pub fn variable(&mut self, name: &str) -> Symbol {
        self.reserved(name, |module| module.declare_data(name, Linkage::External, 4))
    }

    pub fn call(&mut self, builder: &mut Builder<'_>, name: &str, arguments: &[Node]) {
        self.call_with(builder, name, arguments, None, Attributes::NONE);
    }

    pub fn ask(&mut self, builder: &mut Builder<'_>, name: &str, arguments: &[Node], result: Type) -> Node {
        self.call_with(builder, name, arguments, Some(result), Attributes::NONE)[0]
    }

    pub fn call_with(
        &mut self,
        builder: &mut Builder<'_>,
        name: &str,
        arguments: &[Node],
        result: Option<Type>,
        attributes: Attributes,
    ) -> firth_ir::Results {
        let param = |ty: Type| Param::Scalar(ty, if ty.bits() < 32 { Extension::Zero } else { Extension::None });
        let params: Vec<Param> = arguments.iter().map(|&argument| param(builder.ty(argument))).collect();
        let signature = Signature::new(params, result.map(Param::from));
        let callee =
            builder.symbol_address(self.reserved(name, |module| module.declare_function(name, Linkage::External)));
        builder.call(callee, &signature, attributes | Attributes::NO_UNWIND, arguments)
    }

    /// A symbol for data of this module alone, which is still to be defined.
    pub fn declare(&mut self) -> Symbol {
        self.module.declare_data(format!(".Lsanitizer.{}", self.module.symbols.len()), Linkage::Private, 8)
    }

    pub fn text(&mut self, text: &str) -> Symbol {
        let symbol = self.declare();
        (self.module.symbols[symbol].read_only, self.module.symbols[symbol].align) = (true, 1);
        self.module.define_data(symbol, Data::new(text.len() as u64 + 1, text.into()));
        symbol
    }

    pub fn table(&mut self, words: &[Word]) -> Symbol {
        let (symbol, mut data) = (self.declare(), Data::new(8 * words.len() as u64, Vec::new()));
        for &word in words {
            let number = match word {
                Word::Number(number) => number,
                Word::Address(target) => {
                    data.relocations.push(Relocation::pointer(data.bytes.len() as u64, target, 0));
                    0
                }
            };
            data.bytes.extend(number.to_le_bytes());
        }
        self.module.define_data(symbol, data);
        symbol
    }

    /// A function of the calls that `build` makes, for the module's constructors or destructors.
    pub fn initializer(&mut self, build: impl FnOnce(&mut Self, &mut Builder<'_>)) -> Initializer {
        let mut function = Function::new(Signature::default());
        function.resolve_settings(&self.options.settings, Attributes::NONE);
        function.settings.switches |= Switches::UNSANITIZED;
        function.folds = function.settings.level != Level::O0;
        let mut builder = Builder::new(&mut function);
        build(self, &mut builder);
        builder.ret(&[]);
        function.commit();
        let name = format!("sanitizer.setup.{}", self.module.symbols.len());
        let symbol = self.module.declare_function(name, Linkage::Internal);
        self.module.define_function(symbol, function);
        Initializer::new(symbol, Some(PRIORITY))
    }
}

/// Builds code before all that a function has.
pub(super) fn prepend<T>(function: &mut Function, build: impl FnOnce(&mut Builder<'_>) -> T) -> T {
    let body = function.vacate_entry();
    let mut builder = Builder::new(function);
    builder.set_position(builder.function.extent.0);
    let result = build(&mut builder);
    builder.jump(body);
    result
}

/// Goes on in a new block, where `condition` holds. Returns the block where it does not.
pub(super) fn rarely(builder: &mut Builder<'_>, condition: Node) -> Block {
    let (rare, usual) = (builder.block(), builder.block());
    builder.branch(condition, rare, usual);
    builder.weigh(&[RARELY, 1.0]);
    builder.switch_to(rare);
    usual
}

/// Ends the current block, if it is open, with a jump to `next`, and goes on there.
pub(super) fn rejoin(builder: &mut Builder<'_>, next: Block) {
    if builder.is_open() {
        builder.jump(next);
    }
    builder.switch_to(next);
}
