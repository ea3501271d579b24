//! What names mean.
//!
//! Each name has, for each name space, a slot in one array that points to its innermost binding, and each binding
//! points to the one that it hides. So a look-up is two array reads, and leaving a scope pops a stack.

use std::mem::take;

use super::{Checker, FunctionState, Pragmas};
use crate::name::Name;
use crate::tree::{GlobalId, LabelId, LocalId};
use crate::types::{
    ArrayLength, FieldDeclaration, FloatKind, IntegerKind, Packing, Record, RecordKind, Type, TypeKind,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Meaning {
    Local(LocalId),
    Global(GlobalId),
    Typedef(Type),
    /// The value is extended as in [`crate::tree::ExprKind::Integer`].
    Enumerator(i64, Type),
    Tag(Type),
    /// A label declared with `__label__`.
    Label(LabelId),
    /// A function whose declaration the parser has yet to read. It does so before any rule meets the name.
    Postponed(u32),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Space {
    Ordinary,
    Tag,
    Label,
}

impl Meaning {
    fn space(self) -> Space {
        match self {
            Meaning::Tag(_) => Space::Tag,
            Meaning::Label(_) => Space::Label,
            _ => Space::Ordinary,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Binding {
    pub name: Name,
    pub meaning: Meaning,
    /// The type that a name with linkage has here, if declarations that are out of sight say more.
    visible_type: Option<Type>,
    hides: u32,
}

#[derive(Clone, Copy, Default)]
struct Slots {
    /// For each name space, one more than the index of the innermost binding; zero for none.
    innermost: [u32; 3],
    /// The function or object with linkage that has this name, even if it is not in scope.
    linked: Option<GlobalId>,
}

#[derive(Default)]
pub(crate) struct Scopes {
    slots: Vec<Slots>,
    bindings: Vec<Binding>,
    /// Where each open scope but the file's starts in `bindings`.
    starts: Vec<usize>,
}

impl Scopes {
    pub fn depth(&self) -> usize {
        self.starts.len()
    }

    pub fn enter(&mut self) {
        self.starts.push(self.bindings.len());
    }

    pub fn leave(&mut self) {
        let start = self.starts.pop().expect("scopes are left as they are entered");
        for binding in self.bindings.drain(start..).rev() {
            self.slots[binding.name.index()].innermost[binding.meaning.space() as usize] = binding.hides;
        }
    }

    pub fn unwind_to(&mut self, depth: usize) {
        while self.depth() > depth {
            self.leave();
        }
    }

    fn start(&self) -> usize {
        self.starts.last().copied().unwrap_or(0)
    }

    /// What the innermost scope declares.
    pub fn innermost(&self) -> &[Binding] {
        &self.bindings[self.start()..]
    }

    fn slots_of(&mut self, name: Name) -> &mut Slots {
        if name.index() >= self.slots.len() {
            self.slots.resize(name.index() + 1024, Slots::default());
        }
        &mut self.slots[name.index()]
    }

    pub fn bind(&mut self, name: Name, meaning: Meaning) {
        let place = self.bindings.len() as u32 + 1;
        let hides = std::mem::replace(&mut self.slots_of(name).innermost[meaning.space() as usize], place);
        self.bindings.push(Binding { name, meaning, visible_type: None, hides });
    }

    /// Takes away the only binding of an ordinary name, which is at file scope.
    pub fn unbind(&mut self, name: Name) {
        self.slots_of(name).innermost[Space::Ordinary as usize] = 0;
    }

    /// Leaves all scopes but the file's, and returns what they declare, innermost first.
    fn suspend(&mut self) -> Vec<Vec<Binding>> {
        let mut scopes = Vec::new();
        while self.depth() > 0 {
            scopes.push(self.innermost().to_vec());
            self.leave();
        }
        scopes
    }

    fn resume(&mut self, scopes: Vec<Vec<Binding>>) {
        for scope in scopes.into_iter().rev() {
            self.enter();
            for Binding { name, meaning, visible_type, .. } in scope {
                self.bind(name, meaning);
                self.bindings.last_mut().expect("it has just been bound").visible_type = visible_type;
            }
        }
    }

    #[inline]
    fn place(&self, space: Space, name: Name) -> Option<usize> {
        (self.slots.get(name.index())?.innermost[space as usize] as usize).checked_sub(1)
    }

    #[inline]
    pub fn find(&self, space: Space, name: Name) -> Option<Meaning> {
        Some(self.bindings[self.place(space, name)?].meaning)
    }

    /// What the name means if the innermost scope declares it.
    pub fn find_here(&self, space: Space, name: Name) -> Option<Meaning> {
        self.place(space, name).filter(|&place| place >= self.start()).map(|place| self.bindings[place].meaning)
    }

    #[inline]
    pub fn typedef(&self, name: Name) -> Option<Type> {
        if let Meaning::Typedef(ty) = self.find(Space::Ordinary, name)? { Some(ty) } else { None }
    }

    #[inline]
    pub fn visible_type(&self, name: Name) -> Option<Type> {
        self.bindings[self.place(Space::Ordinary, name)?].visible_type
    }

    pub fn set_visible_type(&mut self, name: Name, ty: Option<Type>) {
        if let Some(place) = self.place(Space::Ordinary, name) {
            self.bindings[place].visible_type = ty;
        }
    }

    /// Keeps the open scopes from seeing what a new declaration adds to the type of `global`, which was `ty`.
    pub fn keep_visible_type(&mut self, name: Name, global: GlobalId, ty: Type) {
        let mut next = self.place(Space::Ordinary, name);
        while let Some(binding) = next.map(|place| &mut self.bindings[place]) {
            if binding.meaning == Meaning::Global(global) {
                binding.visible_type.get_or_insert(ty);
            }
            next = (binding.hides as usize).checked_sub(1);
        }
    }

    pub fn linked(&self, name: Name) -> Option<GlobalId> {
        self.slots.get(name.index())?.linked
    }

    pub fn link(&mut self, name: Name, global: GlobalId) {
        self.slots_of(name).linked = Some(global);
    }

    /// The names in scope whose meaning passes a test, innermost first.
    pub fn names(&self, wanted: impl Fn(Meaning) -> bool) -> Vec<Name> {
        self.bindings.iter().rev().filter(|binding| wanted(binding.meaning)).map(|binding| binding.name).collect()
    }
}

/// All that the checker knows of the place where it is, beyond the file's scope.
pub(crate) struct Surroundings {
    scopes: Vec<Vec<Binding>>,
    functions: (Option<FunctionState>, Vec<FunctionState>),
    pragmas: Pragmas,
    modes: [bool; 3],
}

impl Checker<'_, '_> {
    /// Goes to file scope, with no pragma in force, until [`Checker::step_back`].
    pub fn step_aside(&mut self) -> Surroundings {
        Surroundings {
            scopes: self.scopes.suspend(),
            functions: (self.function.take(), take(&mut self.enclosing_functions)),
            pragmas: take(&mut self.pragmas),
            modes: [&mut self.unevaluated, &mut self.never_runs, &mut self.in_static_initializer].map(take),
        }
    }

    pub fn step_back(&mut self, surroundings: Surroundings) {
        self.scopes.resume(surroundings.scopes);
        (self.function, self.enclosing_functions) = surroundings.functions;
        self.pragmas = surroundings.pragmas;
        [self.unevaluated, self.never_runs, self.in_static_initializer] = surroundings.modes;
    }

    /// Declares the type names that need no header.
    pub fn declare_builtin_types(&mut self) {
        let target = self.types().target;
        let int = if target.va_list.is_array { Type::UNSIGNED } else { Type::INT };
        let member = |&(name, ty)| {
            FieldDeclaration::plain(
                Some(self.intern(name)),
                if ty == firth::ir::Type::POINTER { Type::VOID_POINTER } else { int },
            )
        };
        let members: Vec<_> = target.va_list.members.iter().map(member).collect();
        let tag = self.intern(target.va_list.tag);
        let types = &mut self.unit.types;
        let record = types.records.push(Record::incomplete(RecordKind::Struct, Some(tag)));
        types.complete_record(record, &members, Packing::default());
        let element = types.intern(TypeKind::Record(record));
        self.va_list = if target.va_list.is_array { types.array_of(element, ArrayLength::Fixed(1)) } else { element };
        let own: &[_] = match target.has_instruction_sets {
            true => &[
                ("__builtin_sysv_va_list", self.va_list),
                ("__builtin_ms_va_list", types.pointer_to(types.char)),
                ("__float80", FloatKind::LongDouble.ty()),
                ("__float128", FloatKind::Float128.ty()),
            ],
            false => &[("__fp16", FloatKind::Fp16.ty()), ("__bf16", FloatKind::Bf16.ty())],
        };
        let typedefs = [
            ("__builtin_va_list", self.va_list),
            ("__int128_t", IntegerKind::Int128.ty()),
            ("__uint128_t", IntegerKind::UnsignedInt128.ty()),
        ];
        for (name, ty) in typedefs.into_iter().chain(own.iter().copied()) {
            let name = self.intern(name);
            self.scopes.bind(name, Meaning::Typedef(ty));
        }
    }
}
