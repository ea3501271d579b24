//! The typed tree of a translation unit: what the parser builds and lowering reads.
//!
//! Everything lives in the arenas of one [`Unit`] and is named by a 32-bit handle. The tree is fully checked: every
//! implicit conversion that changes a representation is a node, and what can be said in simpler C (`a[i]`, `p->m`,
//! `a ?: b`, many builtins) already is.

mod attributes;
mod declaration;
mod expression;
mod likeness;
mod nesting;
mod statement;

pub(crate) use attributes::{Attributes, Flags, Format, TlsModel};
pub(crate) use declaration::{Definition, FunctionBody, Global, Initializer, InitializerItem, Linkage, Local};
pub(crate) use expression::{
    AtomicOp, BinaryOp, Builtin, Constancy, Expr, ExprKind, Math, Search, StringFunction, UnaryOp,
};
pub(crate) use nesting::{Nested, Nesting, Shared};
pub(crate) use statement::{Asm, AsmOperand, Case, InitialValue, Label, Loop, Statement, StatementKind, Switch};

use firth_table::{Pool, Table, handle};

use crate::types::{BitField, Field, Type, Types};

/// How deeply statements, expressions, initializers and types may nest. It bounds every recursion over them. Chains
/// that grow to the left (`a + b + c`) and `else if` chains are walked by loops and do not count.
pub(crate) const NESTING_LIMIT: u32 = 10_000;

handle!(pub(crate) ExprId, "expr");
handle!(pub(crate) StatementId, "statement");
handle! {
    /// A parameter, an automatic variable or a temporary.
    pub(crate) LocalId, "local"
}
handle! {
    /// A function, or an object that outlives any call.
    pub(crate) GlobalId, "global"
}
handle! {
    /// A named label, a case label, or the target of `break` or `continue`.
    pub(crate) LabelId, "label"
}
handle!(pub(crate) StringId, "string");
handle! {
    /// A constant that needs more than 64 bits or is floating.
    pub(crate) WideId, "wide"
}
handle!(pub(crate) InitializerId, "initializer");
handle!(pub(crate) LoopId, "loop");
handle!(pub(crate) SwitchId, "switch");
handle!(pub(crate) AsmId, "asm");

pub(crate) struct StringLiteral {
    /// With the terminator.
    pub bytes: Vec<u8>,
    /// The size of one element.
    pub width: u8,
    /// It is `__func__`, an object that shares its address with no other.
    pub is_object: bool,
}

pub(crate) struct Unit {
    pub types: Types,
    pub expressions: Table<ExprId, Expr>,
    pub arguments: Pool<ExprId>,
    pub wide_constants: Table<WideId, u128>,
    pub strings: Table<StringId, StringLiteral>,
    pub statements: Table<StatementId, Statement>,
    pub block_items: Pool<StatementId>,
    pub loops: Table<LoopId, Loop>,
    pub switches: Table<SwitchId, Switch>,
    pub asms: Table<AsmId, Asm>,
    pub labels: Table<LabelId, Label>,
    pub locals: Table<LocalId, Local>,
    pub globals: Table<GlobalId, Global>,
    pub initializers: Table<InitializerId, Initializer>,
    pub nesting: Nesting,
    pub file_scope_asm: Vec<String>,
    /// Whether a symbol may lie at address zero.
    pub null_is_valid: bool,
    /// The registers that global variables occupy.
    pub reserved_registers: Vec<&'static str>,
    /// What each attribute `symver` says; see [`Attributes::versions`].
    pub symbol_versions: Vec<(GlobalId, crate::name::Name)>,
}

impl Unit {
    pub fn new(types: Types) -> Unit {
        Unit {
            types,
            null_is_valid: false,
            expressions: Table::default(),
            arguments: Pool::default(),
            wide_constants: Table::default(),
            strings: Table::default(),
            statements: Table::default(),
            block_items: Pool::default(),
            loops: Table::default(),
            switches: Table::default(),
            asms: Table::default(),
            labels: Table::default(),
            locals: Table::default(),
            globals: Table::default(),
            initializers: Table::default(),
            nesting: Nesting::default(),
            file_scope_asm: Vec::new(),
            reserved_registers: Vec::new(),
            symbol_versions: Vec::new(),
        }
    }

    pub fn kind(&self, expr: ExprId) -> ExprKind {
        self.expressions[expr].kind
    }

    /// The type of an expression; that of an lvalue keeps its qualifiers.
    pub fn type_of(&self, expr: ExprId) -> Type {
        self.expressions[expr].ty
    }

    /// The field that `ExprKind::Member(base, index)` selects.
    pub fn field(&self, base: ExprId, index: u32) -> Field {
        self.types.record(self.type_of(base)).expect("only records have members").fields[index as usize]
    }

    /// The hidden variable that is added to that field's offset, if a member before it has a variable size.
    pub fn field_base(&self, base: ExprId, index: u32) -> Option<LocalId> {
        self.types.record(self.type_of(base))?.base_of(index as usize)
    }

    /// The bits of the bit-field that an expression names, if it names one.
    pub fn named_bits(&self, expr: ExprId) -> Option<BitField> {
        if let ExprKind::Member(base, index) = self.kind(expr) { self.field(base, index).bits } else { None }
    }

    /// Whether the address of a list of arguments is that of a `__builtin_ms_va_list`, which is a plain pointer.
    pub fn is_microsoft_list(&self, address: ExprId) -> bool {
        self.types.pointee(self.type_of(address)).is_some_and(|state| self.types.is_pointer(state))
    }

    /// Whether an expression names a number that is stored big-endian. As in GCC, an array keeps its order only as long
    /// as it is subscripted directly.
    #[inline]
    pub fn is_reversed(&self, mut expr: ExprId) -> bool {
        if !self.types.has_reversed_records || !self.types.is_arithmetic(self.type_of(expr)) {
            return false;
        }
        loop {
            expr = match self.kind(expr) {
                ExprKind::Member(base, _) => {
                    return self.types.record(self.type_of(base)).is_some_and(|it| it.is_reversed);
                }
                ExprKind::Part(inner, _) | ExprKind::Dereference(inner) => inner,
                ExprKind::Binary(BinaryOp::PointerAdd, base, _)
                    if matches!(self.kind(base), ExprKind::AddressOf(_)) =>
                {
                    base
                }
                ExprKind::AddressOf(array) if self.types.is_array(self.type_of(array)) => array,
                _ => return false,
            };
            // A pointer that is itself a member leads out of the record.
            if self.types.is_pointer(self.type_of(expr)) && self.is_lvalue(expr) {
                return false;
            }
        }
    }

    pub fn is_lvalue(&self, expr: ExprId) -> bool {
        use ExprKind::*;
        matches!(
            self.kind(self.enclosing_object(expr)),
            Local(_) | Global(_) | String(_) | Dereference(_) | CompoundLiteral(..)
        )
    }

    /// Whether an lvalue is, or is a part of, a `constexpr` object.
    pub fn is_named_constant(&self, lvalue: ExprId) -> bool {
        match self.kind(self.enclosing_object(lvalue)) {
            ExprKind::Local(local) => self.locals[local].constexpr.is_some(),
            ExprKind::Global(global) => self.globals[global].constexpr,
            _ => false,
        }
    }

    /// Whether an lvalue is, or is a part of, a `register` variable.
    pub fn is_in_register(&self, lvalue: ExprId) -> bool {
        match self.kind(self.enclosing_object(lvalue)) {
            ExprKind::Local(local) | ExprKind::CompoundLiteral(local, _) => self.locals[local].declared_register,
            ExprKind::Global(global) => self.globals[global].register.is_some(),
            _ => false,
        }
    }

    /// What is left of an expression once members, complex parts and vector lanes are stripped.
    pub fn enclosing_object(&self, mut expr: ExprId) -> ExprId {
        while let ExprKind::Member(base, _) | ExprKind::Part(base, _) | ExprKind::Lane(base, _) = self.kind(expr) {
            expr = base;
        }
        expr
    }

    /// The function that a callee expression names, if it names one.
    pub fn direct_callee(&self, mut callee: ExprId) -> Option<GlobalId> {
        loop {
            match self.kind(callee) {
                ExprKind::AddressOf(inner) => callee = inner,
                ExprKind::Dereference(inner) if self.types.is_function(self.type_of(callee)) => callee = inner,
                ExprKind::Global(global) if self.types.is_function(self.globals[global].ty) => return Some(global),
                _ => return None,
            }
        }
    }

    /// The operation and the arguments of a builtin, or of a call to a library function whose meaning is known.
    pub fn builtin_call(&self, expr: ExprId) -> Option<(Builtin, &[ExprId])> {
        match self.kind(expr) {
            ExprKind::Builtin(builtin, arguments) => Some((builtin, self.arguments.run(arguments))),
            ExprKind::Call(callee, arguments) => {
                let global = &self.globals[self.direct_callee(callee)?];
                // A definition here may be a fortified one, or one that counts its calls.
                let is_defined = !matches!(global.definition, Definition::None);
                let builtin = global.builtin.filter(|builtin| !(is_defined && builtin.may_call_library()))?;
                Some((builtin, self.arguments.run(arguments)))
            }
            _ => None,
        }
    }

    /// Calls `visit` on the operands of a node, but not on what a statement expression or an initializer holds.
    pub fn for_each_operand(&self, kind: ExprKind, mut visit: impl FnMut(ExprId)) {
        use ExprKind::*;
        match kind {
            Dereference(a) | AddressOf(a) | Member(a, _) | Part(a, _) | Unary(_, a) | Convert(a) | Splat(a) => visit(a),
            Lane(a, b) | Binary(_, a, b) | MakeComplex(a, b) | Assign(a, b) => [a, b].into_iter().for_each(visit),
            Conditional(a, b, c) | Modify { target: a, operand: b, value: c, .. } => {
                [a, b, c].into_iter().for_each(visit)
            }
            Call(callee, arguments) => {
                visit(callee);
                self.arguments.run(arguments).iter().copied().for_each(visit);
            }
            Builtin(_, arguments) => self.arguments.run(arguments).iter().copied().for_each(visit),
            Integer(_) | Wide(_) | String(_) | Local(_) | Global(_) | LabelAddress(_) | Previous | Operand
            | Statements(_) | CompoundLiteral(..) | SizeOf(_) => {}
        }
    }
}
