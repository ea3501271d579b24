//! The attribute `target_clones`: one function for each of several targets, of which the loader picks one.
//!
//! ```c
//! __attribute__((target_clones("avx2", "default"))) int f(int x) { ... }
//! ```
//!
//! becomes the local functions `f.avx2` and `f.default`, which share the tree of the body and so its static variables,
//! and an `ifunc` whose resolver returns `__builtin_cpu_supports("avx2") ? f.avx2 : f.default`. On AArch64 the
//! resolver tests the capabilities that the loader passes to it.

use crate::check::{Checker, Parsed, fail};
use crate::features::Processor;
use crate::name::Name;
use crate::tree::{
    Attributes, Definition, ExprId, ExprKind, Flags, FunctionBody, Global, GlobalId, Linkage, LocalId, Statement,
    StatementKind,
};
use crate::types::{Signature, Type};

impl Checker<'_, '_> {
    /// Replaces the definition of a function by one for each of the comma-separated `targets`.
    pub fn clone_for_targets(&mut self, id: GlobalId, targets: Name) -> Parsed<()> {
        let Global { location, attributes, .. } = self.unit.globals[id];
        let mut targets: Vec<String> = self.text(targets).split(',').map(|target| target.trim().to_owned()).collect();
        targets.sort();
        targets.dedup();
        let Some(body) = self.unit.globals[id].body().filter(|_| targets.len() > 1).cloned() else { return Ok(()) };
        if !targets.iter().any(|target| target == "default") {
            fail!(self, location, "'target_clones' needs the target \"default\"");
        }
        if !body.labels_taken.is_empty() {
            fail!(self, location, "a function that takes the address of a label cannot have 'target_clones'");
        }
        let (mut clones, is_x86) = (Vec::new(), self.types().target.has_instruction_sets);
        for name in targets {
            let setting = match name.trim_start_matches('+') {
                "default" => String::new(),
                list if !is_x86 => format!("+{list}"),
                _ => name.clone(),
            };
            let target = self.add_target(attributes.target, &setting, location);
            let attributes = Attributes {
                target,
                section: attributes.section,
                code: attributes.code,
                flags: attributes.flags.without(Flags::WEAK),
                ..Attributes::default()
            };
            let clone = self.add_companion(id, &name, self.unit.globals[id].ty, attributes, body.clone());
            // The richest target is tried first, and a named processor before an extension that it has.
            let extensions =
                if is_x86 { self.instruction_set(target).names().count() } else { setting.matches('+').count() };
            let rank = (name != "default", extensions, name.starts_with("arch="));
            clones.push((rank, name, self.global_reference(clone, location)));
        }
        clones.sort_by_key(|clone| clone.0);
        let mut choice = self.value(clones[0].2)?;
        let capabilities = self.temporary(Type::SIZE, location);
        for (_, name, clone) in &clones[1..] {
            let test = match name.strip_prefix("arch=") {
                _ if !is_x86 => {
                    let capabilities = self.make(ExprKind::Local(capabilities), Type::SIZE, location);
                    self.test_capabilities(capabilities, name, location)?
                }
                Some(processor) if !processor.starts_with("x86-64") => {
                    self.test_processor(Processor::Is, processor, location)?
                }
                level => self.test_processor(Processor::Supports, level.unwrap_or(name), location)?,
            };
            choice = self.conditional(test, *clone, choice, location)?;
        }
        if is_x86 {
            // A resolver runs before the constructor that examines the processor.
            let examination = self.processor_builtin(Processor::Init, &[], location)?;
            choice = self.sequence(examination, choice);
        }
        self.add_resolver(id, choice, Vec::from_iter((!is_x86).then_some((capabilities, Type::SIZE))));
        Ok(())
    }

    /// Makes a function an `ifunc` that stands for `choice`.
    fn add_resolver(&mut self, id: GlobalId, choice: ExprId, parameters: Vec<(LocalId, Type)>) {
        let location = self.unit.globals[id].location;
        let kind = StatementKind::Return(Some(choice));
        let block = self.unit.statements.push(Statement { kind, location });
        let signature = Signature {
            result: Type::VOID_POINTER,
            parameters: parameters.iter().map(|parameter| parameter.1).collect(),
            variadic: false,
            prototyped: true,
            microsoft: false,
            convention: Default::default(),
        };
        let ty = self.unit.types.function(signature);
        let attributes = Attributes {
            flags: Flags::NO_PROFILE.with(Flags::NO_HOOKS),
            code: firth::ir::Attributes::NO_CANARY,
            ..Attributes::default()
        };
        let resolver = self.add_companion(
            id,
            "resolver",
            ty,
            attributes,
            FunctionBody { parameters, ..FunctionBody::plain(block, location) },
        );
        let resolver = self.unit.globals[resolver].name;
        let function = &mut self.unit.globals[id];
        (function.definition, function.attributes.resolver) = (Definition::None, Some(resolver));
    }

    /// Adds a local function whose name is that of `original` with a suffix.
    fn add_companion(
        &mut self,
        original: GlobalId,
        suffix: &str,
        ty: Type,
        attributes: Attributes,
        body: FunctionBody,
    ) -> GlobalId {
        let Global { name, location, .. } = self.unit.globals[original];
        let name = self.intern(&format!("{}.{}", self.text(name), suffix.replace(['=', '.', '-', '+'], "_")));
        let definition = Definition::Function(Box::new(body));
        self.unit.globals.push(Global {
            definition,
            attributes,
            used: true,
            ..Global::new(name, ty, location, Linkage::Internal)
        })
    }
}
