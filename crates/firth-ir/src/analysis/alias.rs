//! Alias analysis: whether two accesses may touch the same bytes.
//!
//! It compares, in turn: constant offsets from one base; the objects that the addresses point into; and type tags.
//! An object is *private* if its address never leaves the function's own accesses, so that no other pointer and no
//! callee can reach it. It is *lent* if it is also passed to callees that keep no copy of its address, so that only
//! those calls can. Of other memory, a call touches what its callee's [`CallSummary`] says.
//!
//! Building the analysis is linear. A query looks at no more than a call's arguments.

use super::{CallSummary, Cfg, Footprint, PointerUse, Roots};
use crate::internal::*;
use crate::{AliasTag, Attributes, BitSet, Effect, Function, Linkage, Node, Op, SymbolKind, Symbols, Table};

/// The answer to an alias query.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alias {
    /// They share no byte.
    No,
    /// They may share some.
    May,
    /// They are exactly the same bytes.
    Must,
}

/// The bytes that an access touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Location {
    /// The address, less a constant.
    pub base: Node,
    /// That constant.
    pub offset: i64,
    /// How many bytes; [`Location::UNBOUNDED`] if that is not known.
    pub size: u64,
    /// What the type rules out.
    pub tag: AliasTag,
}

impl Location {
    /// The size of an access whose length is not a constant.
    pub const UNBOUNDED: u64 = 1 << 62;

    /// So many bytes at an address.
    #[inline]
    pub fn new(function: &Function, address: Node, size: u64, tag: AliasTag) -> Location {
        let (base, offset) = function.base_and_offset(address);
        Location { base, offset, size, tag }
    }

    /// What a load, copy or move reads.
    #[inline]
    pub fn read_by(function: &Function, node: Node) -> Option<Location> {
        match function.op(node) {
            Op::Load => Some(Location::of(function, node, 0, function.ty(node).bytes().into())),
            Op::Copy | Op::Move => Some(Location::of(function, node, 1, block_length(function, node))),
            _ => None,
        }
    }

    /// What a store, copy, move or fill writes.
    #[inline]
    pub fn written_by(function: &Function, node: Node) -> Option<Location> {
        let size = match function.op(node) {
            Op::Store => function.ty(function.operand(node, 1)).bytes().into(),
            Op::Copy | Op::Move | Op::Fill => block_length(function, node),
            _ => return None,
        };
        Some(Location::of(function, node, 0, size))
    }

    #[inline]
    fn of(function: &Function, node: Node, operand: usize, size: u64) -> Location {
        Location::new(function, function.operand(node, operand), size, function.access(node).tag)
    }

    /// The same bytes, with nothing ruled out by their type.
    pub fn untyped(self) -> Location {
        Location { tag: AliasTag::ANY, ..self }
    }

    /// Whether it is sure to hold all of `other`.
    #[inline]
    pub fn covers(&self, other: &Location) -> bool {
        let is_known = self.base == other.base && self.size < Location::UNBOUNDED;
        is_known && self.offset <= other.offset && other.end() <= self.end()
    }

    #[inline]
    fn end(&self) -> i128 {
        i128::from(self.offset) + i128::from(self.size)
    }
}

fn block_length(function: &Function, node: Node) -> u64 {
    let length = function.constant(function.resolve(function.operand(node, 2)));
    length.map_or(Location::UNBOUNDED, |length| (length as u64).min(Location::UNBOUNDED))
}

/// What kind of object an address points into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Object {
    /// A slot, a fresh allocation or what a `restrict` parameter points to, whose address does not escape.
    Private,
    /// One of those whose address goes to callees that do not keep it.
    Lent,
    /// One of those whose address does escape.
    Local,
    /// A datum that is only ever accessed by its name.
    Named,
    /// A datum that is never written.
    Constant,
    /// Any other symbol.
    Global,
    /// What a parameter points to.
    Argument,
    Unknown,
}

/// What one pinned node does to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Touch {
    Nothing,
    /// Only its own locations.
    Locations,
    /// It may read whatever is not private.
    ReadsShared,
    /// It may read and write whatever is not private, or orders the accesses to it.
    WritesShared,
    /// It starts or ends the life of a slot.
    Lifetime,
}

impl Touch {
    #[inline]
    pub(super) fn of(function: &Function, node: Node) -> Touch {
        match function.op(node) {
            Op::Load | Op::Store | Op::Copy | Op::Move | Op::Fill => match function.access(node).ordering {
                crate::Ordering::NotAtomic => Touch::Locations,
                _ => Touch::WritesShared,
            },
            Op::Call => match function.call_attributes(node) {
                attributes if attributes.may_write() => Touch::WritesShared,
                attributes if attributes.has(Attributes::NO_MEMORY) => Touch::Nothing,
                _ => Touch::ReadsShared,
            },
            Op::Asm if !function.asm(node).touches_memory() => Touch::Nothing,
            // Whoever handles the signal may look at memory.
            Op::TrapIf => Touch::ReadsShared,
            Op::SlotBegin | Op::SlotEnd => Touch::Lifetime,
            Op::Prefetch | Op::Count | Op::WriteVariable => Touch::Nothing,
            op if op.is_check() => Touch::Nothing,
            op if op.effect() == Effect::Writes => Touch::WritesShared,
            _ => Touch::Nothing,
        }
    }
}

/// Answers alias queries about one committed function. It stays valid while nodes are replaced and added.
#[derive(Debug)]
pub struct AliasAnalysis {
    /// The address that each one is derived from by adding offsets.
    roots: Roots,
    /// For each root, its object.
    objects: Table<Node, Object>,
    /// The calls that have a summary, in order.
    calls: Vec<(Node, CallSummary)>,
}

impl AliasAnalysis {
    /// Analyses a function.
    pub fn new(function: &Function, symbols: &Symbols, cfg: &Cfg) -> AliasAnalysis {
        let roots = Roots::through_phis(function, cfg);
        let (mut escaped, mut passed) = (BitSet::new(function.node_count()), BitSet::new(function.node_count()));
        let mut calls = Vec::new();
        // Any call may come back to a `setjmp`, and so has the effects of the code after that.
        let may_come_back = function.calls_returning_twice();
        roots.for_each_use(function, |root, user, how| {
            if CallSummary::is_capture(function, symbols, user, how) {
                escaped.insert(root);
            } else if matches!(how, PointerUse::Argument(_)) {
                passed.insert(root);
            }
            // A direct call is a use of its callee's symbol.
            if function.op(user) == Op::Call
                && !may_come_back
                && calls.last().is_none_or(|&(last, _)| last != user)
                && let Some(&summary) = CallSummary::of_call(function, symbols, user)
            {
                calls.push((user, summary));
            }
        });
        let is_kept_in = |node: Node| !escaped.contains(node) && !may_come_back;
        let object = |node: Node| match function.op(node) {
            Op::Symbol => match &symbols[function.symbol(node).expect("it is a symbol")] {
                data if matches!(data.kind, SymbolKind::Alias(_)) => Object::Unknown,
                data if data.read_only && data.linkage != Linkage::Weak => Object::Constant,
                data if data.unaliased && !escaped.contains(node) && !passed.contains(node) => Object::Named,
                _ => Object::Global,
            },
            Op::Param if !function.restrict_params.contains(&(function.node(node).payload as u32)) => Object::Argument,
            Op::Call if !function.call_attributes(node).has(Attributes::ALLOCATES) => Object::Unknown,
            Op::SlotAddress | Op::Param | Op::Alloca if is_kept_in(node) && !passed.contains(node) => Object::Private,
            Op::SlotAddress if is_kept_in(node) => Object::Lent,
            Op::SlotAddress | Op::Param | Op::Call | Op::Alloca => Object::Local,
            _ => Object::Unknown,
        };
        AliasAnalysis { objects: function.nodes().map(object).collect(), roots, calls }
    }

    /// The address that `address` is derived from: a slot's, a symbol's, a parameter, or something opaque.
    #[inline]
    pub fn root(&self, function: &Function, address: Node) -> Node {
        self.roots.of(function, address)
    }

    #[inline]
    pub(super) fn object(&self, function: &Function, location: &Location) -> (Node, Object) {
        let root = self.root(function, location.base);
        (root, self.objects.get(root).copied().unwrap_or(Object::Unknown))
    }

    /// Whether no other pointer, and no callee, can reach a location.
    pub fn is_private(&self, function: &Function, location: &Location) -> bool {
        self.object(function, location).1 == Object::Private
    }

    /// Whether two locations share bytes, given that a base that they have in common has the same value in both.
    #[inline]
    pub fn alias(&self, function: &Function, a: &Location, b: &Location) -> Alias {
        if a.base == b.base {
            return if a.end() <= b.offset.into() || b.end() <= a.offset.into() {
                Alias::No
            } else if a.covers(b) && a.size == b.size {
                Alias::Must
            } else {
                Alias::May
            };
        }
        if self.may_ever_alias(function, a, b) { Alias::May } else { Alias::No }
    }

    /// Whether two locations may share bytes, whatever values their bases have had: in different iterations, say.
    #[inline]
    pub fn may_ever_alias(&self, function: &Function, a: &Location, b: &Location) -> bool {
        use Object::*;
        let ((root_a, object_a), (root_b, object_b)) = (self.object(function, a), self.object(function, b));
        match (object_a, object_b) {
            // A named object may be read as another type, as through a union. Code relies on that beyond what C allows.
            (Private | Lent | Local | Named | Global, _) if root_a == root_b && function.op(root_a) != Op::Param => {
                true
            }
            _ if !a.tag.may_alias(b.tag) => false,
            _ if root_a == root_b => true,
            (Private | Lent | Named, _) | (_, Private | Lent | Named) => false,
            (Unknown, _) | (_, Unknown) => true,
            (Local, _) | (_, Local) => false,
            (Argument, _) | (_, Argument) => true,
            _ => false,
        }
    }

    /// Whether a pinned node may change what a location holds.
    #[inline]
    pub fn may_write(&self, function: &Function, node: Node, location: &Location) -> bool {
        match Touch::of(function, node) {
            Touch::Nothing | Touch::ReadsShared => false,
            Touch::Locations => Location::written_by(function, node).is_some_and(|written| {
                self.alias(function, &written, location) != Alias::No
                    && self.object(function, location).1 != Object::Constant
            }),
            Touch::WritesShared => match self.object(function, location) {
                (root, Object::Private) => (function.op(node), function.op(root)) == (Op::StackRestore, Op::Alloca),
                (_, Object::Constant) => false,
                _ => {
                    self.may_reach(function, node, location, |summary| &summary.writes)
                        || self.may_set_errno(function, node, location)
                }
            },
            Touch::Lifetime => function.slot(self.root(function, location.base)) == function.slot(node),
        }
    }

    /// Whether a pinned node reads or writes memory at all.
    pub fn touches_memory(&self, function: &Function, node: Node) -> bool {
        Touch::of(function, node) != Touch::Nothing
    }

    /// Whether two pinned nodes must keep their order because one may write what the other reads or writes.
    ///
    /// Types only prove that a read does not see an earlier write. A write may give its bytes a new type, so it
    /// follows the earlier accesses of every type.
    pub fn conflict(&self, function: &Function, earlier: Node, later: Node) -> bool {
        let disturbs = |other: Node, node: Node| {
            let read =
                Location::read_by(function, node).map(|read| if node == earlier { read.untyped() } else { read });
            let written = Location::written_by(function, node).map(Location::untyped);
            // An opaque pointer may lead into a slot whose space another takes once its life has ended.
            let may_end =
                |location| function.slot(other).is_some() && self.object(function, location).1 == Object::Unknown;
            read.iter().chain(&written).any(|location| self.may_write(function, other, location) || may_end(location))
                || written.is_some_and(|location| self.may_read(function, other, &location))
        };
        match (Touch::of(function, earlier), Touch::of(function, later)) {
            (Touch::Nothing, _) | (_, Touch::Nothing) | (Touch::ReadsShared, Touch::ReadsShared) => false,
            (_, Touch::Locations) => disturbs(earlier, later),
            (Touch::Locations, _) => disturbs(later, earlier),
            (Touch::Lifetime, Touch::Lifetime) => function.slot(earlier) == function.slot(later),
            _ => true,
        }
    }

    /// Whether a pinned node may depend on what a location holds.
    #[inline]
    pub fn may_read(&self, function: &Function, node: Node, location: &Location) -> bool {
        match Touch::of(function, node) {
            Touch::Nothing | Touch::Lifetime => false,
            Touch::Locations => {
                Location::read_by(function, node).is_some_and(|read| self.alias(function, &read, location) != Alias::No)
                    // As at a conditional trap.
                    || function.access(node).trap.is_some() && !self.is_private(function, location)
            }
            Touch::ReadsShared | Touch::WritesShared => {
                !self.is_private(function, location)
                    && self.may_reach(function, node, location, |summary| &summary.reads)
            }
        }
    }

    fn summary(&self, call: Node) -> Option<&CallSummary> {
        self.calls.binary_search_by_key(&call, |entry| entry.0).ok().map(|index| &self.calls[index].1)
    }

    /// Whether a node that touches shared memory may have a location in one of its footprints.
    fn may_reach(
        &self,
        function: &Function,
        node: Node,
        location: &Location,
        footprint: fn(&CallSummary) -> &Footprint,
    ) -> bool {
        let (root, object) = self.object(function, location);
        let args = if function.op(node) == Op::Call { &function.operands(node)[1..] } else { &[] };
        let Some(footprint) = self.summary(node).map(footprint) else {
            return object != Object::Lent || args.iter().any(|&arg| self.root(function, arg) == root);
        };
        let has_class = footprint.has_class(location.tag);
        let is_behind = |(index, &arg): (usize, &Node)| {
            let target = Location { base: arg, offset: 0, size: Location::UNBOUNDED, tag: AliasTag::ANY };
            footprint.has_param(index)
                && (self.root(function, arg) == root || has_class && self.may_ever_alias(function, &target, location))
        };
        let is_named =
            |symbol| matches!(object, Object::Argument | Object::Unknown) || function.symbol(root) == Some(symbol);
        // The callee may have found out by now that an unknown pointer is a name, and then types prove nothing.
        let is_elsewhere =
            footprint.is_open && object != Object::Lent && (has_class || function.op(root) == Op::Symbol);
        is_elsewhere || footprint.globals().any(is_named) || args.iter().enumerate().any(is_behind)
    }

    /// `errno` is an `int` that the C library defines.
    fn may_set_errno(&self, function: &Function, call: Node, location: &Location) -> bool {
        self.summary(call).is_some_and(|summary| summary.sets_errno)
            && matches!(self.object(function, location).1, Object::Global | Object::Argument | Object::Unknown)
            && (location.tag.class() == 0 || location.size == 4)
    }
}

/// Whether a location can be read anywhere in the function without a trap.
pub fn is_dereferenceable(function: &Function, symbols: &Symbols, location: &Location) -> bool {
    let of_slot = function.slot(location.base).map(|slot| function.slots[slot].size);
    let of_symbol = || {
        let symbol = function.symbol(location.base).filter(|&symbol| symbols[symbol].linkage != Linkage::Weak)?;
        symbols[symbol].data.as_ref().map(|data| data.size)
    };
    of_slot.or_else(of_symbol).is_some_and(|size| location.offset >= 0 && location.end() <= size.into())
}
