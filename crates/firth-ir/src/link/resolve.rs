//! Decides which symbol of each name prevails, by the rules of ELF.

use rustc_hash::FxHashMap;

use super::MergeError;
use crate::debug::DeclarationKind;
use crate::{Attributes, BitSet, Linkage, Module, Symbol, SymbolData, SymbolKind, Visibility};

/// A symbol, after the index of its module.
pub(super) type Place = (usize, Symbol);

/// How strongly a symbol claims its name. Of equal claims the first prevails.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    /// A declaration that nothing refers to, which an object would not have.
    Unused,
    /// A body that only serves for inlining. It may differ from the definition that other modules expect.
    Inlinable,
    Declared,
    Weak,
    Common,
    Strong,
}

impl Claim {
    fn of(data: &SymbolData, is_used: bool) -> Claim {
        match data.linkage {
            _ if !data.defined && !is_used => Claim::Unused,
            _ if !data.defined => Claim::Declared,
            Linkage::InlineOnly => Claim::Inlinable,
            Linkage::Weak => Claim::Weak,
            Linkage::Common => Claim::Common,
            _ => Claim::Strong,
        }
    }
}

/// Each symbol that gives way, with the one that prevails. None of the former is a definition afterwards.
pub(super) fn resolve(modules: &mut [Module]) -> Result<Vec<(Place, Place)>, MergeError> {
    let (mut claims, mut strongest) = (Vec::new(), FxHashMap::<&str, (Claim, Place)>::default());
    for (index, module) in modules.iter().enumerate() {
        let used = used_symbols(module);
        for (symbol, data) in module.symbols.iter().filter(|(_, data)| !data.is_local()) {
            let claim = (Claim::of(data, used.contains(symbol)), (index, symbol));
            let best = strongest.entry(&data.name).or_insert(claim);
            if claim.0 > best.0 {
                *best = claim;
            }
            claims.push(claim);
        }
    }
    let winner = |(index, symbol): Place| strongest[modules[index].symbols[symbol].name.as_str()];
    let contests: Vec<_> = claims.into_iter().map(|it| (it, winner(it.1))).filter(|(a, b)| a.1 != b.1).collect();
    for &((claim, loser), (best, winner)) in contests.iter().filter(|contest| contest.0.0 != Claim::Unused) {
        let (other, data) = (modules[loser.0].symbols[loser.1].clone(), &mut modules[winner.0].symbols[winner.1]);
        let problem = match claim {
            Claim::Strong => "is defined in both",
            _ if other.thread_local.is_some() != data.thread_local.is_some() => "is thread-local in only one of",
            _ => {
                combine(data, best, &other);
                continue;
            }
        };
        let message = format!("{problem} '{}' and '{}'", modules[winner.0].name, modules[loser.0].name);
        return Err(MergeError { symbol: other.name, message });
    }
    let losers: Vec<(Place, Place)> = contests.into_iter().map(|(loser, winner)| (loser.1, winner.1)).collect();
    for group in losers.chunk_by(|a, b| a.0.0 == b.0.0) {
        set_aside(&mut modules[group[0].0.0], group.iter().map(|(loser, _)| loser.1));
    }
    Ok(losers)
}

fn used_symbols(module: &Module) -> BitSet<Symbol> {
    let mut used = BitSet::new(module.symbols.len());
    let initializers = module.constructors.iter().chain(&module.destructors).map(|entry| entry.function);
    let library = module.symbols.library.iter().map(|entry| entry.1);
    initializers.chain(library).chain(module.required.iter().copied()).for_each(|symbol| _ = used.insert(symbol));
    module.symbols.keys().for_each(|user| module.for_each_use(user, |symbol, _| _ = used.insert(symbol)));
    used
}

/// Makes the symbol that prevails fit for the users of `other` too.
fn combine(data: &mut SymbolData, claim: Claim, other: &SymbolData) {
    if other.visibility == Visibility::Hidden || data.visibility == Visibility::Default {
        data.visibility = other.visibility;
    }
    data.thread_local = data.thread_local.max(other.thread_local);
    match claim {
        Claim::Unused | Claim::Declared => {
            if data.linkage == Linkage::Weak && other.linkage != Linkage::Weak {
                data.linkage = Linkage::External;
            }
            data.attributes = data.attributes & other.attributes;
            data.align = data.align.min(other.align);
            data.read_only &= other.read_only;
            data.standard &= other.standard;
            data.summary = data.summary.take().filter(|_| data.standard);
        }
        // The definition that takes its place in the link need not keep its promises.
        Claim::Weak => {
            use Attributes as A;
            let promises = A::NO_RETURN | A::READ_ONLY | A::NO_MEMORY | A::ALWAYS_RETURNS | A::ALLOCATES | A::NO_UNWIND;
            data.attributes = data.attributes.without(promises.without(other.attributes));
        }
        Claim::Common | Claim::Strong if other.linkage == Linkage::Common => {
            data.align = data.align.max(other.align);
            if let (Claim::Common, Some(ours), Some(theirs)) = (claim, &mut data.data, &other.data) {
                ours.size = ours.size.max(theirs.size);
            }
        }
        Claim::Inlinable | Claim::Common | Claim::Strong => {}
    }
}

/// Moves each definition that has lost its name to a new local symbol. An alias still means that definition, a section
/// that the user has named still holds it, and it may have been inlined.
fn set_aside(module: &mut Module, losers: impl Iterator<Item = Symbol>) {
    let mut moved = FxHashMap::default();
    for loser in losers {
        let data = &module.symbols[loser];
        if !matches!(data.linkage, Linkage::Weak | Linkage::InlineOnly) || matches!(data.kind, SymbolKind::Alias(_)) {
            module.undefine(loser);
            continue;
        }
        let (is_emitted, keep) = (data.linkage == Linkage::Weak, data.defined && (data.keep || data.section.is_some()));
        let local = SymbolData { linkage: Linkage::Internal, visibility: Visibility::Default, ..data.clone() };
        let local = module.declare(SymbolData { keep: keep && is_emitted, ..local });
        module.bodies[local] = module.bodies[loser].take();
        module.undefine(loser);
        if !is_emitted {
            module.undefine(local);
        }
        moved.insert(loser, local);
    }
    if moved.is_empty() {
        return;
    }
    let follow = |symbol: &mut Symbol| *symbol = moved.get(symbol).copied().unwrap_or(*symbol);
    for data in module.symbols.values_mut() {
        if let SymbolKind::Alias(target) = &mut data.kind {
            follow(target);
        }
    }
    for declaration in module.debug.declarations.values_mut() {
        if let DeclarationKind::Function(symbol) = &mut declaration.kind {
            follow(symbol);
        }
    }
    let snapshots = module.bodies.values_mut().iter_mut().flatten().filter_map(|body| body.snapshots.as_mut());
    snapshots.flat_map(|snapshots| snapshots.inlinings.values_mut()).for_each(|call| follow(&mut call.callee));
}
