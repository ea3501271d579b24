//! The source program's types and variables, for debuggers.

use std::ffi::c_char;

use firth::ir::debug::{
    Declaration, DeclarationId, DeclarationKind, Encoding, Length, Member, Storage, TypeData, TypeId,
};
use firth::ir::{Function, Handle, Module};

use crate::arguments::*;
use crate::builder::{FirthBuilder, FirthValue, FirthVariable, Work, act};
use crate::module::FirthModule;
use crate::objects::{Outcome, guard, index, part, with};

/// A type of the source language, as one module describes it to debuggers. Zero stands for `void`.
pub type FirthSourceType = u64;

/// How the bits of a scalar are read.
pub type FirthEncoding = u32;
pub const FIRTH_SIGNED: FirthEncoding = 0;
pub const FIRTH_UNSIGNED: FirthEncoding = 1;
pub const FIRTH_FLOAT: FirthEncoding = 2;
pub const FIRTH_BOOLEAN: FirthEncoding = 3;
pub const FIRTH_CHARACTER: FirthEncoding = 4;

/// Among the parts of a module, its types come after any number of symbols.
const FIRST_TYPE: usize = 1 << 31;

/// What has been said of the function that a builder writes.
#[derive(Default)]
pub(crate) struct Description {
    function: Option<DeclarationId>,
    result: Option<TypeId>,
    params: Vec<TypeId>,
}

impl Description {
    /// Gives the function its type, now that its parameters are known, and its last position.
    pub fn complete(self, module: &mut Module, function: &mut Function) {
        let Some(declaration) = self.function else { return };
        let (result, params) = (self.result.unwrap_or(TypeId::NONE), self.params);
        let ty =
            module.debug.types.push(TypeData::Function { result, params, is_variadic: false, is_prototyped: true });
        module.debug.declarations[declaration].ty = ty;
        function.extent.1 = function.position;
    }
}

fn type_in(it: &Module, module: FirthModule, ty: FirthSourceType) -> Outcome<TypeId> {
    match index(module, ty).wrapping_sub(FIRST_TYPE) {
        _ if ty == 0 => Ok(TypeId::NONE),
        index if index < it.debug.types.len() => Ok(TypeId::new(index)),
        _ => Err(format!("{ty:#x} is not a source type of this module").into()),
    }
}

fn add_type(module: FirthModule, describe: impl FnOnce(&Module) -> Outcome<TypeData>) -> FirthSourceType {
    guard(|| {
        with(module, |it: &mut Module| {
            let ty = describe(it)?;
            Ok(part(module, FIRST_TYPE + it.debug.types.push(ty).index()))
        })
    })
}

/// Declares something at the builder's position, and gives its type too.
unsafe fn declare(
    work: &Work,
    kind: DeclarationKind,
    name: *const c_char,
    ty: FirthSourceType,
) -> Outcome<(DeclarationId, TypeId)> {
    let parent = match (kind, work.description.function) {
        (DeclarationKind::Function(_), None) => DeclarationId::NONE,
        (DeclarationKind::Function(_), Some(_)) => return Err("the function is described twice".into()),
        (_, function) => function.ok_or("a variable is described before its function")?,
    };
    with(work.module, |it: &mut Module| {
        let ty = type_in(it, work.module, ty)?;
        let declaration = Declaration::new(kind, unsafe { text(name) }?, ty, work.builder.function.position);
        Ok((it.debug.declarations.push(declaration.within(parent)), ty))
    })
}

unsafe fn bind(
    work: &mut Work,
    name: *const c_char,
    ty: FirthSourceType,
    storage: Storage,
    is_parameter: bool,
) -> Outcome<()> {
    let kind = if is_parameter { DeclarationKind::Parameter } else { DeclarationKind::Local };
    let (declaration, ty) = unsafe { declare(work, kind, name, ty) }?;
    work.description.params.extend(is_parameter.then_some(ty));
    work.builder.bind(declaration, storage);
    Ok(())
}

/// A number, a character or a truth value of `size` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_source_scalar(
    module: FirthModule,
    name: *const c_char,
    encoding: FirthEncoding,
    size: u64,
) -> FirthSourceType {
    use Encoding::*;
    add_type(module, |_| {
        let encoding = choose(&[Signed, Unsigned, Float, Boolean, UnsignedCharacter], encoding, "an encoding")?;
        Ok(TypeData::Scalar { name: unsafe { text(name) }?.to_owned(), encoding, size })
    })
}

/// A pointer.
#[unsafe(no_mangle)]
pub extern "C" fn firth_source_pointer(module: FirthModule, pointee: FirthSourceType) -> FirthSourceType {
    add_type(module, |it| Ok(TypeData::Pointer(type_in(it, module, pointee)?)))
}

/// An array.
#[unsafe(no_mangle)]
pub extern "C" fn firth_source_array(module: FirthModule, element: FirthSourceType, length: u64) -> FirthSourceType {
    add_type(module, |it| Ok(TypeData::Array { element: type_in(it, module, element)?, length: Length::Fixed(length) }))
}

/// A struct of `size` bytes. Its members are added afterwards, so that they can point to it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_source_struct(module: FirthModule, name: *const c_char, size: u64) -> FirthSourceType {
    add_type(module, |_| {
        let name = unsafe { text(name) }?.to_owned();
        Ok(TypeData::Record { name, is_union: false, size: Some(size), members: Vec::new() })
    })
}

/// Adds a member to such a struct.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_source_member(
    module: FirthModule,
    record: FirthSourceType,
    name: *const c_char,
    ty: FirthSourceType,
    offset: u32,
) -> bool {
    guard(|| {
        with(module, |it: &mut Module| {
            let member = Member::new(unsafe { text(name) }?, type_in(it, module, ty)?, offset.into());
            let record = type_in(it, module, record)?.index();
            let Some(TypeData::Record { members, .. }) = it.debug.types.values_mut().get_mut(record) else {
                return Err("only a struct has members".into());
            };
            members.push(member);
            Ok(true)
        })
    })
}

/// Tells debuggers the function's name in the source, its result's type and where it starts. Call this first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_describe_function(
    builder: FirthBuilder,
    name: *const c_char,
    result: FirthSourceType,
    file: *const c_char,
    line: u32,
) -> bool {
    act(builder, |it| {
        let start = unsafe { it.position(file, line, 1) }?;
        it.builder.function.extent = (start, start);
        it.builder.set_position(start);
        let (function, result) = unsafe { declare(it, DeclarationKind::Function(it.symbol), name, result) }?;
        (it.description.function, it.description.result) = (Some(function), Some(result));
        Ok(())
    })
}

/// Tells debuggers that a variable of the source is kept in `variable` from here on. They then find it at any level,
/// wherever its value still exists. Describe the parameters in their order, each just after writing it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_describe_variable(
    builder: FirthBuilder,
    name: *const c_char,
    ty: FirthSourceType,
    variable: FirthVariable,
    is_parameter: bool,
) -> bool {
    act(builder, |it| unsafe { bind(it, name, ty, Storage::Variable(it.variable(variable)?), is_parameter) })
}

/// The same for one that is kept in memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_describe_memory(
    builder: FirthBuilder,
    name: *const c_char,
    ty: FirthSourceType,
    address: FirthValue,
    is_parameter: bool,
) -> bool {
    act(builder, |it| unsafe { bind(it, name, ty, Storage::Memory(it.value(address)?), is_parameter) })
}
