//! Facts about a function, each derived from the graph when asked for and held in side tables.

mod alias;
mod cfg;
mod control_dependence;
mod def_use;
mod dominators;
pub(crate) mod facts;
mod frequency;
mod loops;
mod memory;
mod module_uses;
mod placement;
mod pointers;
mod prediction;
mod safepoints;
mod summary;
mod tail_calls;
mod visits;

pub use alias::{Alias, AliasAnalysis, Location, is_dereferenceable};
pub(crate) use cfg::reverse_postorder;
pub use cfg::{Cfg, EdgeRef};
pub use control_dependence::{ControlDependence, PostDominators};
pub use def_use::{DefUse, Use, UsePosition, Visit, homes};
pub use dominators::{DominatorTree, Frontiers};
pub use facts::{FactCache, Facts, KnownBits, Range};
pub use frequency::{Frequencies, Heat};
pub use loops::{Loop, LoopData, Loops};
pub use memory::{MemoryClass, MemoryGraph, MemoryState, StateOrigin, Walk, Walker, may_stop};
pub use module_uses::{ModuleUses, SymbolUse};
pub use placement::place;
pub use pointers::{PointerUse, Roots};
pub use prediction::{Probabilities, Sign, branch_signs};
pub use safepoints::calls_in_safepoints;
pub use summary::{CallSummary, Footprint};
pub use tail_calls::{returned_after, tail_call};

use crate::Function;

/// The analyses of control flow that most clients want together. They hold until the CFG changes.
#[derive(Debug)]
#[non_exhaustive]
pub struct ControlFlow {
    /// Order and predecessors.
    pub cfg: Cfg,
    /// The dominator tree.
    pub dominators: DominatorTree,
    /// The loop forest.
    pub loops: Loops,
}

impl ControlFlow {
    /// Analyses a function.
    pub fn new(function: &Function) -> ControlFlow {
        let cfg = Cfg::new(function);
        let dominators = DominatorTree::new(function, &cfg);
        let loops = Loops::new(&cfg, &dominators);
        ControlFlow { cfg, dominators, loops }
    }
}
