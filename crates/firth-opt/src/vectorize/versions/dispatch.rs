//! The symbols of a second version, and the test that leads to it.
//!
//! ```text
//! f(x):  if (state == UPGRADED) return f.wider(x);
//!        if (state == UNKNOWN) { probe(); return f(x); }
//!        the first version
//! ```
//!
//! The module has one `state`, and needs neither a constructor nor a library. Threads that probe at once all store the
//! same answer. The function starts again after the probe, so that the first version keeps nothing across a call.

use firth_ir::internal::*;
use firth_ir::{
    Access, Attributes, Block, Builder, Data, Function, Linkage, Module, Node, Op, Ordering, Position, Signature,
    Symbol, SymbolData, SymbolKind, Type, Upgrade,
};

const UNKNOWN: i64 = 0;
const USUAL: i64 = 1;
const UPGRADED: i64 = 2;
/// The odds that the processor has been probed.
const PROBED_ODDS: f32 = 10_000.0;

/// What all the second versions of a module share.
#[derive(Clone, Copy)]
pub(crate) struct Dispatcher {
    upgrade: Upgrade,
    state: Symbol,
    probe: Symbol,
}

fn shared_byte() -> Access {
    let mut access = Access::aligned(1);
    access.ordering = Ordering::Relaxed;
    access
}

/// Adds a local symbol whose name begins with `name`.
fn declare(module: &mut Module, mut name: String, kind: SymbolKind, linkage: Linkage) -> Symbol {
    while module.find(&name).is_some() {
        name.push('_');
    }
    module.declare(SymbolData::new(name, kind, linkage))
}

impl Dispatcher {
    /// Adds the state and the probe to a module. The probe is compiled as `model` is.
    pub fn new(module: &mut Module, upgrade: Upgrade, model: &Function) -> Dispatcher {
        let state = declare(module, format!("firth.has_{}", upgrade.name), SymbolKind::Data, Linkage::Internal);
        let probe = declare(module, format!("firth.probe_{}", upgrade.name), SymbolKind::Function, Linkage::Internal);
        module.define_data(state, Data::new(1, Vec::new()));
        module.symbols[probe].attributes = Attributes::COLD;

        let mut function = Function::new(Signature::default());
        function.settings = model.settings.clone();
        let mut builder = Builder::new(&mut function);
        let has_upgrade = (upgrade.probe)(&mut builder);
        let [upgraded, usual] = [UPGRADED, USUAL].map(|value| builder.int(Type::I8, value));
        let (address, answer) = (builder.symbol_address(state), builder.select(has_upgrade, upgraded, usual));
        builder.store(address, answer, shared_byte());
        builder.ret(&[]);
        function.commit();
        module.define_function(probe, function);
        Dispatcher { upgrade, state, probe }
    }

    /// Adds `copy` as the second version of `original`, and gives its symbol.
    pub fn add_version(self, module: &mut Module, original: Symbol, mut copy: Function) -> Symbol {
        let name = module.symbols[original].name.clone();
        let version = declare(module, format!("{name}.{}", self.upgrade.name), SymbolKind::Function, Linkage::Internal);
        // The name itself may be bound to another module's function.
        let again = declare(module, format!("{name}.again"), SymbolKind::Alias(original), Linkage::Private);
        let SymbolData { attributes, align, position, .. } = module.symbols[original];
        let data = &mut module.symbols[version];
        (data.attributes, data.align, data.position) = (attributes, align, position);
        copy.target = Some(self.upgrade.name.into());
        module.define_function(version, copy);
        module.debug.copies.push((version, original));
        self.add_test(module.bodies[original].as_mut().expect("it has a body"), version, again);
        version
    }

    fn add_test(self, function: &mut Function, version: Symbol, again: Symbol) {
        let body = function.vacate_entry();
        let [upgraded, other, unknown] = [(); 3].map(|()| function.add_block());
        function.position = Position::NONE;

        let mut builder = Builder::new(function);
        let address = builder.symbol_address(self.state);
        let state = builder.load(Type::I8, address, shared_byte());
        branch_on(&mut builder, state, UPGRADED, [upgraded, other], 1.0);
        builder.switch_to(other);
        branch_on(&mut builder, state, UNKNOWN, [unknown, body], 1.0 / PROBED_ODDS);
        builder.switch_to(unknown);
        builder.call_symbol(self.probe, &Signature::default(), &[]);
        hand_over(&mut builder, again);
        builder.switch_to(upgraded);
        hand_over(&mut builder, version);
        function.commit();
    }
}

fn branch_on(builder: &mut Builder<'_>, state: Node, value: i64, [equal, other]: [Block; 2], odds: f32) {
    let (block, test) = (builder.current_block(), builder.binary_int(Op::Eq, state, value));
    builder.branch(test, equal, other);
    builder.function.set_weights(block, &[odds, 1.0]);
}

/// Ends the function with a call that passes on its arguments and its results.
fn hand_over(builder: &mut Builder<'_>, callee: Symbol) {
    let signature = builder.function.signature.clone();
    let args: Vec<Node> = (0..signature.params.len()).map(|index| builder.param(index)).collect();
    let results = builder.call_symbol(callee, &signature, &args);
    builder.ret(&results);
}
