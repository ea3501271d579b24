//! Checks what a module says besides its code and data: names, and the descriptions for debuggers.

use firth_ir::debug::{Declaration, DeclarationId, DeclarationKind, TypeData, TypeId};
use firth_ir::{Handle, Module};

pub fn check(module: &Module) -> Result<(), String> {
    check_name(&module.name)?;
    module.files.values().iter().try_for_each(|path| check_name(path))?;
    if module.required.iter().any(|&symbol| module.symbols.get(symbol).is_none()) {
        return Err("a required symbol is not one of this module".to_owned());
    }
    for (id, ty) in module.debug.types.iter() {
        check_type(module, ty).map_err(|message| format!("in the description of {id}, {message}"))?;
    }
    for (id, declaration) in module.debug.declarations.iter() {
        let name = declaration.name.escape_debug();
        check_declaration(module, id, declaration)
            .map_err(|message| format!("in the declaration of '{name}', {message}"))?;
    }
    Ok(())
}

/// An object's names end at their first NUL.
fn check_name(name: &str) -> Result<(), String> {
    if name.contains('\0') { Err(format!("the name '{}' holds a NUL", name.escape_debug())) } else { Ok(()) }
}

fn check_use(module: &Module, ty: TypeId) -> Result<(), String> {
    let exists = ty == TypeId::NONE || module.debug.types.get(ty).is_some();
    if exists { Ok(()) } else { Err(format!("{ty} is not a type of this module")) }
}

fn check_type(module: &Module, ty: &TypeData) -> Result<(), String> {
    match ty {
        TypeData::Scalar { name, .. } | TypeData::BigEndian { name, .. } => check_name(name),
        TypeData::Pointer(inner) | TypeData::Qualified(_, inner) => check_use(module, *inner),
        TypeData::Array { element, .. } | TypeData::Vector { element, .. } => check_use(module, *element),
        TypeData::Typedef { name, ty } => check_name(name).and(check_use(module, *ty)),
        TypeData::Record { name, members, .. } => check_name(name)
            .and(members.iter().try_for_each(|member| check_name(&member.name).and(check_use(module, member.ty)))),
        TypeData::Enumeration { name, underlying, values, .. } => check_name(name)
            .and(check_use(module, *underlying))
            .and(values.iter().try_for_each(|value| check_name(&value.0))),
        TypeData::Function { result, params, .. } => {
            params.iter().chain([result]).try_for_each(|&ty| check_use(module, ty))
        }
        _ => Ok(()),
    }
}

fn check_declaration(module: &Module, id: DeclarationId, declaration: &Declaration) -> Result<(), String> {
    check_name(&declaration.name).and(check_use(module, declaration.ty))?;
    let position = declaration.position;
    let fault = match declaration.kind {
        DeclarationKind::Function(symbol) | DeclarationKind::Static(symbol) if module.symbols.get(symbol).is_none() => {
            "the symbol is not one of this module"
        }
        _ if position.is_known() && module.files.get(position.file()).is_none() => {
            "the position names a file that the module does not list"
        }
        _ if declaration.parent.some().is_some_and(|parent| parent.index() >= id.index()) => {
            "the parent does not come first"
        }
        _ => return Ok(()),
    };
    Err(fault.to_owned())
}
