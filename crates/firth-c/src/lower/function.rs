//! The state of one function's lowering, with its entry and its exits.

use firth::ir::{self, Block, Builder, Node, Op, Variable};
use rustc_hash::FxHashMap;

use super::place::{Memory, Place, Value};
use super::scope::Exits;
use super::shape::Shape;
use super::variable::Temporaries;
use super::{Job, ModuleLowering};
use crate::options::Options;
use crate::sanitizers::Checks;
use crate::source::Location;
use crate::tree::{ExprId, Flags, FunctionBody, GlobalId, LabelId, LocalId, Unit};
use crate::types::{Type, Types};

pub(super) struct FunctionLowering<'f, 'a> {
    pub module: &'f mut ModuleLowering<'a>,
    pub builder: Builder<'f>,
    pub unit: &'a Unit,
    pub types: &'a Types,
    pub options: &'f Options,
    pub global: GlobalId,
    pub result: Type,
    /// Whether scalars may live in variables instead of stack slots.
    pub uses_variables: bool,
    pub uses_alias_tags: bool,
    pub signed_overflow_wraps: bool,
    pub checking: super::undefined::Checking,
    /// What the loop whose test is being lowered asks for.
    pub unrolling: Option<u16>,
    pub locals: FxHashMap<LocalId, Place>,
    pub labels: FxHashMap<LabelId, Block>,
    pub exits: Exits,
    /// The address of what this function shares with those that it holds.
    pub display: Option<Node>,
    /// Whether unoptimized code declares an array, which gets it a canary even if it is unused. Linux probes for that.
    pub has_guarded_array: bool,
    pub block_depth: u32,
    pub temporaries: Temporaries,
    /// The block that all computed gotos share, and the variable that holds their target.
    pub dispatch: Option<(Block, Variable)>,
    /// The block of the latest label, if that was a case.
    pub last_case: Option<Block>,
    /// The values of [`crate::tree::ExprKind::Previous`] and [`crate::tree::ExprKind::Operand`].
    pub modification: (Value, Value),
    /// The innermost Boolean expression that is being lowered, if coverage wants it.
    pub decision: Option<super::decision::OpenDecision>,
    /// The latest call that `musttail` marks.
    pub tail_call: Option<ExprId>,
    /// What `__builtin_va_arg_pack` stands for.
    pub forwarded: Option<Vec<(Value, Type)>>,
    /// What the callers know of the objects that parameters point into, for the parameters that never change.
    pub object_sizes: FxHashMap<LocalId, [Option<u64>; 2]>,
}

pub(super) fn lower(module: &mut ModuleLowering<'_>, job: &Job, body: &FunctionBody) {
    let (unit, context, global) = (module.unit, module.context, &module.unit.globals[job.global]);
    let resolve = |list| crate::function_options::resolve(&context.options, context.names.text(list));
    let (own_options, overrides) = global.attributes.options.map(resolve).unzip();
    let options = own_options.as_ref().unwrap_or(&context.options);
    let Some(declared) = unit.types.signature(global.ty) else { unreachable!("only functions have bodies") };
    module.has_extra_wide = module.holds_extra_wide(global);
    if declared.microsoft && !job.call_site.is_wrapped && !global.attributes.has(Flags::NAKED) {
        return module.wrap_for_microsoft(job, body, declared.result);
    }
    let chain = unit.nesting.has_chain(job.global).then_some(Type::VOID_POINTER);
    let passed = chain
        .into_iter()
        .chain(body.parameters.iter().map(|&(_, ty)| ty))
        .chain(job.call_site.forwarded.iter().flatten().copied())
        .chain((declared.variadic && job.call_site.is_wrapped).then_some(Type::VOID_POINTER));
    let named = (declared.variadic && job.call_site.forwarded.is_none() && !job.call_site.is_wrapped)
        .then_some(body.parameters.len() + chain.iter().count());
    let mut function = ir::Function::new(
        module.signature(declared.result, &passed.collect::<Vec<_>>(), named).with_convention(declared.convention),
    );
    (function.folds, function.rounding_math) = (options.optimize, options.rounding_math);
    (function.trapping_math, function.quiet_nans) = (!options.no_trapping_math, !options.signaling_nans);
    function.target = module.target_settings(global, None);
    function.overrides = overrides.unwrap_or_default();
    function.overrides.extend(exemptions(global, options));
    function.extent = (module.position(global.location), module.position(body.end));
    function.labels = body.labels_taken.iter().map(|&label| module.label_symbol(label)).collect();
    let mut lowering = FunctionLowering::new(module, &mut function, options, job.global, declared.result);
    lowering.mark(global.location);
    lowering.describe_function(job.symbol, body);
    if !global.attributes.has(Flags::NAKED) {
        lowering.receive_parameters(job, body);
        lowering.build_display();
    }
    body.parameters.iter().for_each(|&(id, _)| lowering.bind_local(id));
    lowering.call_hook("__cyg_profile_func_enter");
    lowering.statement(body.block);
    lowering.finish(body);
    lowering.describe_homes();
    if lowering.has_guarded_array && !global.attributes.code.has(ir::Attributes::NO_CANARY) {
        module.module.symbols[job.symbol].attributes |= ir::Attributes::CANARY;
    }
    // An inline definition that names its own symbol means the external function, and is not recursive.
    let data = &mut module.module.symbols[job.symbol];
    if data.linkage == ir::Linkage::InlineOnly && function.nodes().any(|node| function.symbol(node) == Some(job.symbol))
    {
        data.linkage = ir::Linkage::External;
    } else {
        module.module.define_function(job.symbol, function);
    }
}

/// What `no_sanitize` means for the checks that the library adds. Those would also wreck a naked function.
fn exemptions(global: &crate::tree::Global, options: &Options) -> impl Iterator<Item = ir::Override> {
    let unchecked =
        options.checks & if global.attributes.has(Flags::NAKED) { Checks::ALL } else { global.attributes.unchecked };
    let switches = [
        (Checks::ADDRESS, ir::Switches::UNCHECKED_ADDRESSES),
        (Checks::THREAD, ir::Switches::UNCHECKED_RACES),
        (Checks::COVERAGE, ir::Switches::UNTRACED),
    ];
    switches.into_iter().filter(move |row| unchecked.has(row.0)).map(|row| ir::Override::On(row.1))
}

impl ModuleLowering<'_> {
    /// What [`ir::Function::target`] holds for a function, in which one more register may be set aside.
    pub(super) fn target_settings(
        &self,
        global: &crate::tree::Global,
        aside: Option<&str>,
    ) -> Option<std::sync::Arc<str>> {
        let conventions =
            global.attributes.conventions.into_iter().filter(|&setting| setting != crate::name::Name::EMPTY);
        let settings = global
            .attributes
            .target
            .into_iter()
            .chain(conventions)
            .map(|name| self.context.names.text(name).to_owned());
        // The hook of `-pg` would not preserve a register that is set aside to bring a value in.
        let skips_hook = global.attributes.has(Flags::NO_HOOKS) || aside.is_some();
        let settings = settings.chain(skips_hook.then(|| "no-entry-hook".to_owned()));
        let fixed =
            self.unit.reserved_registers.iter().copied().chain(aside).map(|register| format!("fixed-{register}"));
        Some(settings.chain(fixed).collect::<Vec<_>>().join(",")).filter(|all| !all.is_empty()).map(Into::into)
    }
}

impl<'f, 'a> FunctionLowering<'f, 'a> {
    pub fn new(
        module: &'f mut ModuleLowering<'a>,
        function: &'f mut ir::Function,
        options: &'f Options,
        global: GlobalId,
        result: Type,
    ) -> Self {
        let unit = module.unit;
        FunctionLowering {
            module,
            builder: Builder::new(function),
            unit,
            types: &unit.types,
            options,
            global,
            result,
            uses_variables: options.optimize,
            uses_alias_tags: options.optimize && !options.no_strict_aliasing,
            signed_overflow_wraps: options.wrapv,
            checking: super::undefined::Checking {
                checks: options.checks.without(unit.globals[global].attributes.unchecked),
                ..Default::default()
            },
            unrolling: None,
            locals: FxHashMap::default(),
            labels: FxHashMap::default(),
            exits: Exits::default(),
            display: None,
            has_guarded_array: false,
            block_depth: 0,
            temporaries: Temporaries::default(),
            dispatch: None,
            last_case: None,
            modification: (Value::None, Value::None),
            decision: None,
            tail_call: None,
            forwarded: None,
            object_sizes: FxHashMap::default(),
        }
    }

    /// Sets the source position of what follows.
    pub fn locate(&mut self, location: Location) {
        let position = self.module.position(location);
        self.builder.set_position(position);
        self.module.descriptions.furthest = self.module.descriptions.furthest.max(position);
    }

    /// Starts a statement. Its marker does not depend on `-g`, since it keeps the jump of a `break` for breakpoints.
    pub fn mark(&mut self, location: Location) {
        self.locate(location);
        if !self.options.optimize || self.options.coverage {
            self.builder.statement();
        }
    }

    pub fn error(&mut self, expr: ExprId, message: &str) {
        self.module.errors.push((self.unit.expressions[expr].location, message.to_owned()));
    }

    pub fn size(&mut self, bytes: u64) -> Node {
        self.builder.int(ir::Type::I64, bytes as i64)
    }

    /// An integer as another integer type, extended by its sign if `signed`.
    pub fn resize(&mut self, value: Node, ty: ir::Type, signed: bool) -> Node {
        match self.builder.ty(value).bits().cmp(&ty.bits()) {
            std::cmp::Ordering::Less => {
                self.builder.convert(if signed { Op::SignExtend } else { Op::ZeroExtend }, ty, value)
            }
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.builder.convert(Op::Truncate, ty, value),
        }
    }

    /// Ends the current block, if control can reach its end, with a jump.
    pub fn fall_into(&mut self, target: Block) {
        if self.builder.is_open() {
            self.builder.jump(target);
        }
    }

    /// Goes on in `block`, which what came before also leads to.
    pub fn continue_in(&mut self, block: Block) {
        self.fall_into(block);
        self.builder.switch_to(block);
    }

    fn receive_parameters(&mut self, job: &Job, body: &FunctionBody) {
        let first = usize::from(self.module.returns_through_memory(self.result))
            + usize::from(self.unit.nesting.has_chain(self.global));
        for (index, &(id, passed)) in (first..).zip(&body.parameters) {
            let (ty, node) = (self.unit.locals[id].ty, self.builder.param(index));
            if let Shape::Scalar(_) = self.shape(passed) {
                let value = self.passed_value(node, passed);
                let (value, place) = (self.convert(value, passed, ty), self.local(id));
                self.initialize_with(place, ty, value);
            } else if self.slot_contents(ty) != ir::SlotContents::Scalars {
                // Where it arrives, an overrun of its array would miss the canary.
                let (value, place) = (self.passed_value(node, ty), self.local(id));
                self.initialize_with(place, ty, value);
            } else {
                self.locals.insert(id, Place::Memory(self.object_at(node, ty)));
            }
            if ty.qualifiers().contains(crate::types::Qualifiers::RESTRICT) && self.types.is_pointer(ty) {
                self.builder.function.restrict_params.push(index as u32);
            }
        }
        if self.module.marks_bounds && self.uses_variables {
            self.bound_parameters(&body.parameters);
        }
        let sizes = body.parameters.iter().map(|&(id, _)| id).zip(job.call_site.object_sizes.iter().copied());
        let never_changes = |id| !self.unit.locals[id].assigned && !self.unit.locals[id].address_taken;
        self.object_sizes = sizes.filter(|&(id, _)| never_changes(id)).collect();
        self.forwarded = job.call_site.forwarded.as_ref().map(|types| {
            let numbered = (first + body.parameters.len()..).zip(types);
            numbered
                .map(|(index, &ty)| {
                    let node = self.builder.param(index);
                    (self.passed_value(node, ty), ty)
                })
                .collect()
        });
    }

    /// The value of an argument that arrives as `node`: itself, or the address of an aggregate.
    pub fn passed_value(&mut self, node: Node, ty: Type) -> Value {
        match self.module.passed_scalar(ty) {
            Some(_) => Value::Scalar(self.extend_to_precision(node, ty)),
            None => self.load(Place::Memory(Memory::untyped(node, self.types.alignment_of(ty))), ty.unqualified()),
        }
    }

    /// Returns, once every cleanup has run. Without a value, the result is undefined.
    pub fn return_statement(&mut self, value: Option<ExprId>) {
        let mut results = smallvec::SmallVec::<[Node; 2]>::new();
        match value {
            Some(value) if self.module.returns_through_memory(self.result) => {
                let address = self.builder.param(0);
                self.initialize(
                    Place::Memory(Memory::untyped(address, self.types.alignment_of(self.result))),
                    self.result,
                    value,
                );
            }
            Some(value) if self.types.is_void(self.result) => self.discard(value),
            Some(value) => {
                results.extend(self.value(value).nodes());
                self.check_result(value, &results);
            }
            None => {
                let function = &mut self.builder.function;
                results.extend(
                    (0..function.signature.results.len())
                        .map(|index| function.undef(function.signature.results[index].ty())),
                );
            }
        }
        self.leave_function(&results);
    }

    fn finish(&mut self, body: &FunctionBody) {
        if self.builder.is_open() {
            self.mark(body.end);
            let is_main = self.module.context.names.text(self.unit.globals[self.global].name) == "main";
            if is_main && self.shape(self.result) == Shape::Scalar(ir::Type::I32) {
                let success = self.builder.int(ir::Type::I32, 0);
                self.exit(&[success]);
            } else {
                self.return_statement(None);
            }
        }
        if let Some((block, target)) = self.dispatch {
            let labels: Vec<_> = body
                .labels_taken
                .iter()
                .map(|&label| (self.module.label_symbol(label), self.label_block(label)))
                .collect();
            self.builder.switch_to(block);
            let address = self.builder.read(target);
            if labels.is_empty() { self.builder.unreachable() } else { self.builder.indirect_jump(address, &labels) }
        }
    }
}
