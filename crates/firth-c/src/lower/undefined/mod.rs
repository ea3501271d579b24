//! `-fsanitize=undefined`: a test before each operation that C may leave undefined.
//!
//! Each test is a `report_if` or a `trap_if`, which the optimizer drops if it can decide it. A checked operation makes no promise
//! that its test could be argued away with. This file reports a failure, in the form that `libubsan` reads; the tests
//! are in [`arithmetic`] and [`pointers`].

mod arithmetic;
mod pointers;

use firth::ir::{self, Attributes, Data, Node, Op, Relocation, Symbol};
use rustc_hash::FxHashMap;

pub(super) use self::pointers::Purpose;
use super::ModuleLowering;
use super::function::FunctionLowering;
use super::place::Value;
use crate::sanitizers::Checks;
use crate::source::Location;
use crate::tree::ExprId;
use crate::types::Type;

/// How often a check is taken to fail.
const RARELY: f32 = 1e-5;

/// One function's checks.
#[derive(Default)]
pub(super) struct Checking {
    pub checks: Checks,
    /// The innermost expression that is being lowered.
    pub site: Option<ExprId>,
    /// What the next place is wanted for, if that is not to read it.
    pub purpose: Option<(ExprId, Purpose)>,
}

/// The data that a module's reports share.
#[derive(Default)]
pub(super) struct Shared {
    types: FxHashMap<Type, Symbol>,
    files: FxHashMap<crate::source::FileId, Symbol>,
}

/// A part of what a handler is told at compile time, after the place in the source.
#[derive(Clone, Copy)]
enum Detail {
    Type(Type),
    Byte(u8),
    Number(u32),
    Place(Location),
}

/// A failure, as the library knows it.
struct Report<'r> {
    check: Checks,
    /// The name after `__ubsan_handle_`.
    handler: &'r str,
    details: &'r [Detail],
    values: &'r [Node],
}

/// The call that makes a report.
struct Call {
    handler: Symbol,
    words: Vec<Node>,
    /// Whether it never returns.
    stops: bool,
}

impl FunctionLowering<'_, '_> {
    pub(super) fn checks(&self, any: Checks) -> bool {
        self.checking.checks.has(any)
    }

    /// Lowers an expression so that the checks within it know where they are.
    pub(super) fn at_site<T>(&mut self, expr: ExprId, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.checking.site.replace(expr);
        let result = lower(self);
        self.checking.site = outer;
        result
    }

    /// Reports, or traps, if `fails` holds.
    fn report_if(&mut self, fails: Node, report: Report<'_>) {
        if self.builder.function.constant(fails) == Some(0) {
        } else if self.options.trapping_checks.has(report.check) {
            self.builder.trap_if(fails, report.check.trap_code());
        } else if report.values.iter().all(|&value| self.builder.ty(value).bits() <= 64) {
            let Call { handler, words, stops } = self.call_for(report);
            let handler = self.builder.symbol_address(handler);
            // The optimizer tells reports apart by their lines, and a statement may have several.
            let statement = self.builder.function.position;
            self.locate(self.site_location());
            self.builder.report_if(fails, handler, &words, stops);
            self.builder.set_position(statement);
        } else {
            self.when(fails, RARELY, |this| this.report_from_memory(report));
        }
    }

    /// Reports values that are too wide for a word. The handler reads those from memory, so this is a call like others.
    fn report_from_memory(&mut self, report: Report<'_>) {
        let Call { handler, words, stops } = self.call_for(report);
        let effects = if stops { Attributes::NO_RETURN } else { Attributes::READ_ONLY };
        let arguments: Vec<_> = words.into_iter().map(|word| (Value::Scalar(word), Type::VOID_POINTER)).collect();
        self.call_symbol(handler, &arguments, Type::VOID, effects | Attributes::COLD | Attributes::NO_UNWIND);
    }

    fn site_location(&self) -> Location {
        let global = self.unit.globals[self.global].location;
        self.checking.site.map_or(global, |site| self.unit.expressions[site].location)
    }

    fn call_for(&mut self, Report { check, handler, details, values }: Report<'_>) -> Call {
        let data = self.module.report_data(&[&[Detail::Place(self.site_location())], details].concat());
        let mut words = vec![self.builder.symbol_address(data)];
        words.extend(values.iter().map(|&value| self.value_handle(value)));
        let stops = self.options.fatal_checks.has(check) || check == Checks::UNREACHABLE;
        let suffix = if stops && check != Checks::UNREACHABLE { "_abort" } else { "" };
        Call { handler: self.module.handler(format!("__ubsan_handle_{handler}{suffix}")), words, stops }
    }

    /// A value in one word: its bits, or else their address.
    fn value_handle(&mut self, value: Node) -> Node {
        let ty = self.builder.ty(value);
        if let Some(word) = ir::Type::int(ty.bits()).filter(|word| word.bits() <= 64) {
            let bits = self.bitcast(value, word);
            return self.resize(bits, ir::Type::I64, false);
        }
        let slot = self.builder.slot(16, 16);
        let address = self.builder.slot_address(slot);
        self.builder.store(address, value, ir::Access::aligned(16));
        address
    }

    fn is_zero(&mut self, value: Node) -> Node {
        self.builder.binary_int(Op::Eq, value, 0)
    }

    pub(super) fn check_unreachable(&mut self) {
        if self.checks(Checks::UNREACHABLE) {
            let always = self.builder.int(ir::Type::Bool, 1);
            self.report_if(
                always,
                Report { check: Checks::UNREACHABLE, handler: "builtin_unreachable", details: &[], values: &[] },
            );
        }
    }
}

impl ModuleLowering<'_> {
    fn handler(&mut self, name: String) -> Symbol {
        if let Some(&known) = self.handlers.get(&name).or(self.symbols_by_name.get(&*name)) {
            return known;
        }
        let symbol = self.module.declare_function(&name, ir::Linkage::External);
        *self.handlers.entry(name).or_insert(symbol)
    }

    fn own_data(&mut self, data: Data, is_constant: bool) -> Symbol {
        let symbol =
            self.module.declare_data(format!(".Lcheck.{}", self.module.symbols.len()), ir::Linkage::Private, 8);
        self.module.symbols[symbol].read_only = is_constant;
        self.module.define_data(symbol, data);
        symbol
    }

    /// The library writes to this, to report each place only once.
    fn report_data(&mut self, details: &[Detail]) -> Symbol {
        let mut data = Data::default();
        let point_to = |data: &mut Data, symbol| {
            data.relocations.push(Relocation::pointer(data.bytes.len() as u64, symbol, 0));
            data.bytes.extend([0; 8]);
        };
        for &detail in details {
            match detail {
                Detail::Type(ty) => point_to(&mut data, self.type_descriptor(ty)),
                Detail::Byte(byte) => data.bytes.push(byte),
                Detail::Number(number) => data.bytes.extend(number.to_le_bytes()),
                Detail::Place(location) => match self.context.sources.position(location) {
                    Some(position) => {
                        point_to(&mut data, self.file_name(position.file));
                        data.bytes.extend([position.line, position.column].map(u32::to_le_bytes).concat());
                    }
                    None => data.bytes.extend([0; 16]),
                },
            }
        }
        data.size = data.bytes.len() as u64;
        self.own_data(data, false)
    }

    fn text_data(&mut self, mut bytes: Vec<u8>, text: &str) -> Symbol {
        bytes.extend(text.bytes().chain([0]));
        self.own_data(Data::new(bytes.len() as u64, bytes), true)
    }

    fn file_name(&mut self, file: crate::source::FileId) -> Symbol {
        self.reports.files.get(&file).copied().unwrap_or_else(|| {
            let symbol = self.text_data(Vec::new(), self.context.sources.file_name(file));
            *self.reports.files.entry(file).or_insert(symbol)
        })
    }

    /// A kind, what the library needs to print a value of that kind, and a name.
    fn type_descriptor(&mut self, ty: Type) -> Symbol {
        self.reports.types.get(&ty).copied().unwrap_or_else(|| {
            let types = &self.unit.types;
            let head: [u16; 2] = match types.integer(ty) {
                Some(kind) => [0, ((8 * types.size_of(ty)).ilog2() as u16) << 1 | u16::from(kind.is_signed())],
                None if types.is_float(ty) => [1, 8 * types.size_of(ty) as u16],
                None => [u16::MAX, 0],
            };
            let name = types.describe(ty, &self.context.names);
            let symbol = self.text_data(head.map(u16::to_le_bytes).concat(), &name);
            *self.reports.types.entry(ty).or_insert(symbol)
        })
    }
}
