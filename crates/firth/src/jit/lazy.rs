//! Functions that are compiled at their first call, and again when they turn out hot.
//!
//! The module's data is compiled at once, with a *stub* in place of each function. That is the function's address for good:
//!
//! ```text
//! target = cells[index]
//! if target == 0 { target = enter(program, index) }
//! tail call target(arguments)
//! ```
//!
//! `enter` compiles the function, as a module of its own, and counts its calls. Once the function has its final code, it
//! fills the cell. Old code is kept until the program is dropped, since a thread may still be running it.

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};

use firth_ir::link::{Extract, extract};
use firth_ir::verify::{Stage, verify_function};
use firth_ir::{
    Access, Attributes, Builder, Convention, Function, Handle, Linkage, Module, Op, Override, Param, Signature, Symbol,
    SymbolKind, Symbols, TrapCode, Type,
};

use super::{Code, Jit};
use crate::error::catch_bugs;
use crate::profile::{CounterUpdate, Counters};
use crate::threads::lock;
use crate::{Emit, Error, Level, Options, check};

/// The most nodes of a callee that the code of a hot function may inline.
const MAX_INLINED_NODES: usize = 300;

/// When a function of a [`Program`] is compiled again.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Tiering {
    /// The level of a function's first code, which gathers a profile.
    pub baseline: Level,
    /// After so many calls it is compiled again, with that profile and the [`Jit`]'s own level. With zero it gets that
    /// level at once.
    pub hot_calls: u64,
}

impl Default for Tiering {
    fn default() -> Tiering {
        Tiering { baseline: Level::O0, hot_calls: 1000 }
    }
}

/// A module whose functions are compiled when they are first called, and can be replaced while they run.
///
/// It dereferences to its [`Code`], in which the address of a function never changes. A call that is under way finishes
/// in the code that it started in.
///
/// A function that is variadic, or that uses thread-local variables or the addresses of labels, is compiled at once and
/// cannot be replaced.
#[derive(Debug)]
pub struct Program(Box<Shared>);

#[derive(Debug)]
struct Shared {
    jit: Jit,
    tiering: Tiering,
    /// The data and the stubs.
    code: OnceLock<Code>,
    /// One for each symbol.
    cells: Box<[AtomicUsize]>,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    /// It has a body for each function that has a stub, and no other.
    source: Module,
    symbols: HashMap<String, Symbol>,
    versions: HashMap<Symbol, Version>,
    retired: Vec<Code>,
    failure: Option<Error>,
}

/// The current code of a function.
#[derive(Debug)]
struct Version {
    code: Code,
    address: usize,
    level: Level,
    /// Present while it is to be compiled again.
    counters: Option<Counters>,
    calls: u64,
    /// The functions of which it may hold a copy.
    inlined: Vec<Symbol>,
}

impl Jit {
    /// Checks `module` and loads its data, but leaves each function to be compiled when it is first called.
    ///
    /// # Errors
    /// As [`Jit::compile`]. What only the back end finds shows at the call: see [`Program::failure`].
    pub fn compile_lazily(&self, mut module: Module, tiering: Tiering) -> Result<Program, Error> {
        catch_bugs(|| {
            check::check(&module, Emit::Object, &Options { level: Level::O0, ..self.options.clone() })?;
            check::check_imports(&module, &self.options, &|name| self.find(name, false))
        })?;
        expose(&mut module);
        let cells = module.symbols.keys().map(|_| AtomicUsize::new(0)).collect();
        let shared =
            Box::new(Shared { jit: self.clone(), tiering, code: OnceLock::new(), cells, state: Default::default() });
        let lazy: Vec<Symbol> = module.functions().filter(|it| can_wait(&module, it.1)).map(|it| it.0).collect();
        let bodies: Vec<_> = lazy.iter().map(|&symbol| module.bodies[symbol].take()).collect();
        let mut source = module.clone();
        source.bodies.values_mut().fill(None);
        for (&symbol, body) in lazy.iter().zip(bodies) {
            module.bodies[symbol] = body.as_ref().map(|body| Box::new(shared.stub(symbol, &body.signature)));
            module.symbols[symbol].attributes |= Attributes::NO_INLINE | Attributes::OPAQUE;
            source.bodies[symbol] = body;
        }
        let symbols = lazy.iter().map(|&symbol| (source.symbols[symbol].name.clone(), symbol)).collect();
        *lock(&shared.state) = State { source, symbols, ..State::default() };
        let code = self.compile_with(module, &Options { trust_input: true, ..self.options.clone() }, &|_| None)?;
        shared.code.get_or_init(|| code);
        Ok(Program(shared))
    }
}

/// Lets other modules reach all that this one defines.
fn expose(module: &mut Module) {
    for symbol in module.symbols.keys() {
        let data = &mut module.symbols[symbol];
        if data.linkage == Linkage::InlineOnly && !data.attributes.has(Attributes::ALWAYS_INLINE) {
            data.linkage = Linkage::External;
            module.undefine(symbol);
        } else if data.defined && data.kind != SymbolKind::Label {
            (data.linkage, data.unaliased) = (Linkage::External, false);
            data.attributes = data.attributes.without(Attributes::ALWAYS_INLINE);
            data.name.extend(data.name.is_empty().then(|| symbol.to_string()));
        }
    }
}

/// Whether a function can lie in a module of its own, behind a stub.
fn can_wait(module: &Module, function: &Function) -> bool {
    let is_bound = |symbol: Symbol| {
        let data = &module.symbols[symbol];
        data.thread_local.is_some() || data.kind == SymbolKind::Label
    };
    function.signature.variadic_after.is_none()
        && function.labels.is_empty()
        && !function.nodes().filter_map(|node| function.symbol(node)).any(is_bound)
}

/// The code to run for a call of a function whose cell is empty, or null.
extern "C" fn enter(shared: &Shared, index: usize) -> usize {
    let (symbol, mut state) = (Symbol::new(index), lock(&shared.state));
    let is_hot = |version: &Version| version.counters.is_some() && version.calls >= shared.tiering.hot_calls;
    if state.versions.get(&symbol).is_none_or(is_hot) {
        let is_final = shared.tiering.hot_calls == 0 || state.versions.contains_key(&symbol);
        if let Err(error) = shared.compile(&mut state, symbol, None, is_final) {
            state.failure = Some(error);
            // Code that it already has will have to do.
            state.versions.get_mut(&symbol).into_iter().for_each(|version| version.counters = None);
        }
    }
    let Some(version) = state.versions.get_mut(&symbol) else { return 0 };
    version.calls += 1;
    version.address
}

impl Shared {
    fn stub(&self, symbol: Symbol, signature: &Signature) -> Function {
        let mut function = Function::new(signature.clone());
        function.overrides.push(Override::Level(Level::O1));
        let mut builder = Builder::new(&mut function);
        let [slow, go] = [(); 2].map(|()| builder.block());
        let (cell, target) =
            (builder.int(Type::POINTER, self.cells[symbol.index()].as_ptr() as i64), builder.variable(Type::POINTER));
        let known = builder.load(Type::POINTER, cell, Access::aligned(8).atomic(firth_ir::Ordering::Acquire));
        builder.write(target, known);
        let is_empty = builder.binary_int(Op::Eq, known, 0);
        builder.branch(is_empty, slow, go);
        builder.weigh(&[1.0, 1000.0]);

        builder.switch_to(slow);
        let words = [enter as *const () as usize, &raw const *self as usize, symbol.index()];
        let [callee, arguments @ ..] = words.map(|word| builder.int(Type::POINTER, word as i64));
        let found = builder.call(
            callee,
            &Signature::new([Type::POINTER; 2], [Type::POINTER]),
            Attributes::NO_UNWIND,
            &arguments,
        )[0];
        let has_failed = builder.binary_int(Op::Eq, found, 0);
        builder.trap_if(has_failed, TrapCode::NOT_COMPILED);
        builder.write(target, found);
        builder.jump(go);

        builder.switch_to(go);
        let arguments: Vec<_> = (0..signature.params.len()).map(|index| builder.param(index)).collect();
        let is_plain = |param: &Param| matches!(param, Param::Scalar(ty, _) if !ty.is_wide());
        let can_jump = signature.convention == Convention::Tail
            || !signature.convention.keeps_more() && signature.params.iter().chain(&signature.results).all(is_plain);
        let target = builder.read(target);
        let results = builder.call(
            target,
            signature,
            if can_jump { Attributes::MUST_TAIL } else { Attributes::NONE },
            &arguments,
        );
        builder.ret(&results);
        function
    }

    /// Gives a function new code, from `replacement` or else from its present body.
    fn compile(
        &self,
        state: &mut State,
        symbol: Symbol,
        replacement: Option<&Function>,
        is_final: bool,
    ) -> Result<(), Error> {
        let version = catch_bugs(|| self.new_version(state, symbol, replacement, is_final))?;
        self.cells[symbol.index()].store(if is_final { version.address } else { 0 }, Ordering::Release);
        state.retired.extend(state.versions.insert(symbol, version).map(|old| old.code));
        Ok(())
    }

    fn new_version(
        &self,
        state: &State,
        symbol: Symbol,
        replacement: Option<&Function>,
        is_final: bool,
    ) -> Result<Version, Error> {
        let (source, mut options) = (&state.source, self.jit.options.clone());
        let body = replacement.or(source.body(symbol)).expect("a function with a stub has a body");
        let inlined = if is_final && replacement.is_none() { small_callees(source, body) } else { Vec::new() };
        let Extract { mut module, function, imports } = extract(source, symbol, body, &inlined, options.debug_info);
        let mut addresses = HashMap::new();
        for (old, new) in imports.into_iter().filter(|entry| source.symbols[entry.0].defined) {
            module.symbols[new].attributes |= Attributes::NO_PLT;
            addresses.extend(
                self.code
                    .wait()
                    .address(&source.symbols[old].name)
                    .map(|it| (module.symbols[new].name.clone(), it as usize)),
            );
        }
        let earlier = state.versions.get(&symbol).filter(|_| replacement.is_none());
        // Counters that other threads are changing may not add up.
        if let Some(profile) = earlier.and_then(|old| old.code.profile(old.counters.as_ref()?).ok()) {
            profile.apply(&mut module, true);
        }
        let counters = (!is_final).then(|| Counters::add_to(&mut module, CounterUpdate::Single));
        options.level = if is_final { options.level } else { self.tiering.baseline };
        options.trust_input |= replacement.is_none();
        let name = module.symbols[function].name.clone();
        // Assembly may define a name, or use one, without the IR's knowledge. The C library's functions stay its own.
        let by_name =
            |name: &str| self.code.wait().address(name).filter(|_| !Symbols::LIBRARY_FUNCTIONS.contains(&name));
        let own = |name: &str| addresses.get(name).copied().or_else(|| Some(by_name(name)? as usize));
        let code = self.jit.compile_with(module, &options, &own)?;
        let address = code.address(&name).expect("the function is exported") as usize;
        Ok(Version { code, address, level: options.level, counters, calls: 0, inlined })
    }
}

fn small_callees(source: &Module, body: &Function) -> Vec<Symbol> {
    let is_small = |&callee: &Symbol| source.body(callee).is_some_and(|body| body.node_count() <= MAX_INLINED_NODES);
    let mut callees: Vec<Symbol> = body.nodes().filter_map(|node| body.callee(node)).filter(is_small).collect();
    callees.sort_unstable();
    callees.dedup();
    callees
}

impl State {
    fn symbol(&self, name: &str) -> Result<Symbol, Error> {
        let refusal =
            || Error::new(format!("@{}: there is no such function that can be compiled again", name.escape_debug()));
        self.symbols.get(name).copied().ok_or_else(refusal)
    }
}

impl Program {
    /// The level of a function's present code. `None` if it has none yet, or was compiled at once.
    pub fn level(&self, name: &str) -> Option<Level> {
        let state = lock(&self.0.state);
        state.versions.get(state.symbols.get(name)?).map(|version| version.level)
    }

    /// Compiles a function now as if it were hot, with the profile that it has so far.
    ///
    /// # Errors
    /// If there is no such function, or it cannot be compiled.
    pub fn optimize(&self, name: &str) -> Result<(), Error> {
        let mut state = lock(&self.0.state);
        let symbol = state.symbol(name)?;
        let is_done = state.versions.get(&symbol).is_some_and(|version| version.counters.is_none());
        if is_done { Ok(()) } else { self.0.compile(&mut state, symbol, None, true) }
    }

    /// Gives a function another body, with the same signature, for all calls from now on. It may use the symbols of the
    /// module that the program was made from. A caller that has inlined the old body is compiled again at its next call.
    ///
    /// # Errors
    /// If there is no such function, or the body cannot be compiled. The old one then stays.
    pub fn replace(&self, name: &str, body: Function) -> Result<(), Error> {
        let state = &mut *lock(&self.0.state);
        let symbol = state.symbol(name)?;
        let refuse = |reason: &dyn std::fmt::Display| Error::new(format!("@{}: {reason}", name.escape_debug()));
        verify_function(&body, &state.source.symbols, Stage::Built).map_err(|fault| refuse(&fault))?;
        if state.source.body(symbol).is_none_or(|old| old.signature != body.signature) {
            return Err(refuse(&"the new body has another signature"));
        } else if !can_wait(&state.source, &body) {
            return Err(refuse(&"the new body uses thread-local variables or the addresses of labels"));
        }
        self.0.compile(state, symbol, Some(&body), true)?;
        state.source.bodies[symbol] = Some(Box::new(body));
        for (caller, stale) in state.versions.extract_if(|_, version| version.inlined.contains(&symbol)) {
            self.0.cells[caller.index()].store(0, Ordering::Release);
            state.retired.push(stale.code);
        }
        Ok(())
    }

    /// Why the latest compilation failed that a call had started. If the function had no code, the call has trapped with
    /// [`TrapCode::NOT_COMPILED`].
    pub fn failure(&self) -> Option<Error> {
        lock(&self.0.state).failure.clone()
    }
}

impl Deref for Program {
    type Target = Code;

    fn deref(&self) -> &Code {
        self.0.code.wait()
    }
}
