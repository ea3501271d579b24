//! The checker: C's rules for types, scopes and linkage, which turn what the parser has read into the typed tree.
//!
//! The parser calls the [`Checker`], and the checker never calls back or sees a token.

mod aarch64;
mod asm;
mod atomic;
mod bit_field;
mod call;
mod classify;
mod constraints;
mod conversion;
mod declaration;
mod declarator;
mod folding;
mod format;
mod function;
mod generic;
mod half;
mod image;
mod initializer;
mod intrinsic;
mod jump;
mod library;
mod linkage;
mod literal;
mod lvalue;
mod measure;
mod nested;
mod node;
mod operator;
mod pragma;
mod report;
mod scope;
mod statement;
mod suggest;
mod tagged;
mod type_attribute;
mod variable_layout;
mod warnings;
mod x86_64;

use rustc_hash::FxHashSet;

use crate::context::Context;
use crate::name::Name;
use crate::options::{Options, Standard};
use crate::preprocess::Preprocessor;
use crate::source::Location;
use crate::tree::{ExprId, GlobalId, Unit};
use crate::types::{Type, Types};
pub(crate) use constraints::Role;
pub(crate) use conversion::Purpose;
pub(crate) use declaration::{Specifiers, Storage, Typing};
pub(crate) use declarator::{Bound, Declarator, Derivation, Parameters};
use function::FunctionState;
pub(crate) use image::{Image, Subobject};
pub(crate) use initializer::{Frame, Frames};
pub(crate) use jump::OpenSwitch;
pub(crate) use pragma::{Pragmas, visibility_named};
use report::Recovery;
pub(crate) use report::{Parsed, Reported, Subject, fail, warning};
use scope::Scopes;
pub(crate) use scope::{Meaning, Space};
pub(crate) use statement::OpenBlock;
pub(crate) use x86_64::{TargetPragmas, general_register, is_frame_pointer, is_stack_pointer};

pub(crate) struct Checker<'a, 'c> {
    /// It holds the context. Only the parser takes tokens from it.
    pub preprocessor: &'a mut Preprocessor<'c>,
    pub unit: Unit,
    pub scopes: Scopes,
    /// The function whose body is being read.
    pub function: Option<FunctionState>,
    /// The functions around that one, outermost first.
    pub enclosing_functions: Vec<FunctionState>,
    /// The type of `__builtin_va_list`.
    pub va_list: Type,
    /// The greatest height of an expression so far in the innermost statement expression.
    pub tallest: u16,
    /// Whether an operand is being read only for its type.
    pub unevaluated: bool,
    /// Whether an operand is being read that a constant condition keeps from running.
    pub never_runs: bool,
    /// Whether `__extension__` covers what is being read.
    pub in_extension: bool,
    /// Assignments to the hidden lengths of variable-length arrays, which the enclosing construct has yet to place.
    pub pending_lengths: Vec<ExprId>,
    /// Whether the initializer of a static object is being read, so that compound literals are static too.
    pub in_static_initializer: bool,
    /// The declarations that have the attribute `unavailable`.
    pub unavailable: FxHashSet<(Name, Meaning)>,
    /// Where functions that are `inline` but not `static` use something that is `static`.
    pub static_uses: Vec<(GlobalId, GlobalId, Location)>,
    pub pragmas: Pragmas,
    pub recovery: Recovery,
    /// Where the last token read and the next one are, which shows whether a macro surrounds an expression.
    pub boundary: [Location; 2],
}

impl<'a, 'c> Checker<'a, 'c> {
    pub fn new(preprocessor: &'a mut Preprocessor<'c>) -> Self {
        let mut checker = Checker {
            unit: Unit {
                null_is_valid: preprocessor.context.options.null_is_valid,
                ..Unit::new(Types::new(
                    preprocessor.context.options.target,
                    !preprocessor.context.options.unsigned_char,
                ))
            },
            preprocessor,
            scopes: Scopes::default(),
            function: None,
            enclosing_functions: Vec::new(),
            va_list: Type::VOID,
            tallest: 0,
            unevaluated: false,
            never_runs: false,
            in_extension: false,
            pending_lengths: Vec::new(),
            in_static_initializer: false,
            unavailable: FxHashSet::default(),
            static_uses: Vec::new(),
            pragmas: Pragmas::default(),
            recovery: Recovery::default(),
            boundary: [Location::NONE; 2],
        };
        checker.pragmas.pack = checker.options().initial_pack;
        checker.declare_builtin_types();
        checker
    }
}

impl Checker<'_, '_> {
    pub fn context(&mut self) -> &mut Context {
        self.preprocessor.context
    }

    pub fn options(&self) -> &Options {
        &self.preprocessor.context.options
    }

    pub fn is_c23(&self) -> bool {
        self.options().standard >= Standard::C23
    }

    pub fn types(&self) -> &Types {
        &self.unit.types
    }

    pub fn text(&self, name: Name) -> &str {
        self.preprocessor.context.names.text(name)
    }

    pub fn intern(&mut self, text: &str) -> Name {
        self.context().names.intern(text)
    }

    pub fn location(&self, expr: ExprId) -> Location {
        self.unit.expressions[expr].location
    }

    /// The type of an expression's value in quotes, for a message.
    pub fn describe_value(&self, expr: ExprId) -> String {
        self.describe(self.unit.type_of(expr).unqualified())
    }
}
