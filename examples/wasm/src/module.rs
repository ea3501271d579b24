//! A valid module's sections.

use wasmparser::{
    CompositeInnerType, Data, Element, Export, FuncType, FunctionBody, Global, Import, MemoryType, Parser, Payload,
    SectionLimited, Table, TypeRef, Validator, WasmFeatures,
};

use crate::{Error, unsupported};

/// The tests of exceptions declare types in ways that come with the last two. Their instructions are refused.
const FEATURES: WasmFeatures = WasmFeatures::WASM2
    .union(WasmFeatures::TAIL_CALL)
    .union(WasmFeatures::EXCEPTIONS)
    .union(WasmFeatures::FUNCTION_REFERENCES)
    .union(WasmFeatures::GC);

#[derive(Default)]
pub struct Module<'a> {
    pub(crate) types: Vec<FuncType>,
    /// How many types each recursive group has.
    pub(crate) groups: Vec<usize>,
    pub(crate) imports: Vec<Import<'a>>,
    /// The type of each function that it defines, and of each tag.
    pub(crate) functions: Vec<u32>,
    pub(crate) tags: Vec<u32>,
    pub(crate) tables: Vec<Table<'a>>,
    pub(crate) memories: Vec<MemoryType>,
    pub(crate) globals: Vec<Global<'a>>,
    pub(crate) exports: Vec<Export<'a>>,
    pub(crate) start: Option<u32>,
    pub(crate) elements: Vec<Element<'a>>,
    pub(crate) data: Vec<Data<'a>>,
    pub(crate) bodies: Vec<FunctionBody<'a>>,
}

fn all<'a, T: wasmparser::FromReader<'a>>(section: SectionLimited<'a, T>) -> Result<Vec<T>, Error> {
    Ok(section.into_iter().collect::<Result<_, _>>()?)
}

impl<'a> Module<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Module<'a>, Error> {
        Validator::new_with_features(FEATURES).validate_all(bytes)?;
        let mut module = Module::default();
        for payload in Parser::new(0).parse_all(bytes) {
            match payload? {
                Payload::TypeSection(section) => {
                    all(section)?.into_iter().try_for_each(|group| module.add_types(group))?
                }
                Payload::ImportSection(section) => module.imports = section.into_imports().collect::<Result<_, _>>()?,
                Payload::FunctionSection(section) => module.functions = all(section)?,
                Payload::TagSection(section) => {
                    module.tags = all(section)?.iter().map(|tag| tag.func_type_idx).collect()
                }
                Payload::TableSection(section) => module.tables = all(section)?,
                Payload::MemorySection(section) => module.memories = all(section)?,
                Payload::GlobalSection(section) => module.globals = all(section)?,
                Payload::ExportSection(section) => module.exports = all(section)?,
                Payload::StartSection { func, .. } => module.start = Some(func),
                Payload::ElementSection(section) => module.elements = all(section)?,
                Payload::DataSection(section) => module.data = all(section)?,
                Payload::CodeSectionEntry(body) => module.bodies.push(body),
                _ => {}
            }
        }
        Ok(module)
    }

    fn add_types(&mut self, group: wasmparser::RecGroup) -> Result<(), Error> {
        self.groups.push(group.types().len());
        for ty in group.into_types() {
            match ty.composite_type.inner {
                CompositeInnerType::Func(function) if ty.is_final => self.types.push(function),
                other => return Err(unsupported(other)),
            }
        }
        Ok(())
    }

    /// The two names of each import, with its type if it is a function.
    pub fn imports(&self) -> impl Iterator<Item = (&'a str, &'a str, Option<&FuncType>)> {
        self.imports.iter().map(|import| {
            let ty = if let TypeRef::Func(index) = import.ty { Some(&self.types[index as usize]) } else { None };
            (import.module, import.name, ty)
        })
    }
}
