//! The graph of one function.
//!
//! Nodes live in one arena. A node is either *pinned*, when a block lists it, or it *floats*: a pure operation belongs
//! to no block, exists once for all who compute it, and is available wherever its operands are.
//!
//! After a commit the blocks are all reachable and numbered in reverse postorder, and the nodes are numbered in source
//! order: operands before their users, and each block's pinned nodes in a row with the floating ones between them.

mod block;
pub(crate) mod construct;
pub(crate) mod edit;
pub(crate) mod floats;
mod inspect;
mod node;
mod shared;
pub(crate) mod vector;

pub use block::{Block, BlockData, Blocks, Case, Edge};
pub(crate) use floats::Simplified;
pub use node::{Flags, Node, NodeData};

use self::shared::Shared;
use crate::internal::*;
use crate::{Access, Attributes, Effect, Handle, InlineAsm, Op, Payload, Position, Signature, Symbol, Table, Type};

crate::brand::branded_handle! {
    /// A piece of a function's stack frame.
    pub Slot, "s"
}

crate::brand::branded_handle! {
    /// Something that is assigned more than once. The next commit turns it into SSA form.
    pub Variable, "v"
}

/// The shape of a stack slot. One with no `slot_begin` lives as long as the function runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SlotData {
    /// The size in bytes.
    pub size: u64,
    /// The alignment in bytes.
    pub align: u32,
    /// What it holds.
    pub contents: SlotContents,
    /// What a sanitizer's report calls it: an entry of [`Module::slot_names`](crate::Module::slot_names).
    pub name: Option<SlotName>,
}

crate::handle! {
    /// The name of a variable on the stack.
    pub SlotName, "name"
}

/// What a stack slot holds, from the least to the most likely to be overrun. The stack protector orders slots by this.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum SlotContents {
    /// No array.
    #[default]
    Scalars,
    /// An array, or an aggregate with one inside.
    Array,
    /// An array of characters.
    Characters,
}

/// The nodes of a function with their side tables: the part that a commit builds anew.
#[derive(Clone, Debug, Default)]
pub(crate) struct Arena {
    pub nodes: Table<Node, NodeData>,
    pub positions: Table<Node, Position>,
    /// The operands of the nodes that take any number.
    pub lists: Vec<Node>,
    pub shared: Shared,
    /// How many of the first nodes have been through the rules with the operands that they have.
    pub settled: usize,
    /// Whether the late rules were among those.
    pub is_expanded: bool,
    /// Whether a rule may have left floating nodes that nothing uses: the operands that it dropped, or its first tries.
    pub has_dead_nodes: bool,
    /// How many nodes the last commit left, if all of them were live.
    pub all_live: Option<usize>,
    /// What each node is to be replaced with. It is empty until the first replacement.
    pub replacements: Table<Node, Node>,
    /// Each node's edge in the memory graph. It is empty while the graph is not built.
    pub memory: Table<Node, Node>,
    /// Before the first commit, the floating operations that round, each with the block in which it was written.
    pub rounding: Vec<(Block, Node)>,
}

impl Arena {
    pub fn with_room(nodes: usize, floating: usize) -> Arena {
        let (positions, shared) = (Vec::with_capacity(nodes).into(), Shared::with_room(floating));
        Arena { nodes: Vec::with_capacity(nodes).into(), positions, shared, ..Arena::default() }
    }

    /// Fills the table of floating nodes anew, after their contents have changed.
    pub fn share_again(&mut self) {
        let floating = self.nodes.iter().filter(|(_, data)| !data.is_pinned());
        let mut shared = Shared::with_room(self.nodes.values().iter().filter(|data| !data.is_pinned()).count());
        floating.for_each(|(node, data)| shared.insert(node, data, &self.lists));
        self.shared = shared;
    }

    #[inline]
    pub fn operands(&self, node: Node) -> &[Node] {
        self.nodes[node].operands_in(&self.lists)
    }

    #[inline]
    pub fn resolve(&self, mut node: Node) -> Node {
        while let Some(next) = self.replacements.get(node).and_then(|next| next.some()) {
            node = next;
        }
        node
    }
}

/// The body of a function: a graph of [`Node`]s over a CFG of [`Block`]s. A [`Builder`](crate::Builder) writes it.
///
/// A node is either *pinned*, when a block lists it, or it *floats*: a pure operation belongs to no block, exists once
/// for all who compute it, and is available wherever its operands are. A method that takes a handle panics if that is
/// not one of this function's.
#[derive(Clone, Debug)]
pub struct Function {
    pub(crate) arena: Arena,
    /// The blocks; the first is the entry, which no edge leads to.
    pub blocks: Blocks,
    /// The stack slots.
    pub slots: Table<Slot, SlotData>,
    /// The type of each variable.
    pub variables: Table<Variable, Type>,
    /// The function's own signature.
    pub signature: Signature,
    /// The parameters that are `restrict`: what is written through one is reached in no other way during the call.
    pub restrict_params: Vec<u32>,
    /// The label symbols that this function defines. One whose block is gone may have any address in the function.
    pub labels: Vec<Symbol>,
    /// Whether pure nodes float and rules run. If not, all but leaves are pinned in source order.
    pub folds: bool,
    /// Whether operations that round are pinned and never folded, because the rounding mode may change.
    pub rounding_math: bool,
    /// Whether the program may test or trap float exceptions. An operation that can raise one is then pinned, and runs
    /// only where it was written. Set it before building the body.
    pub trapping_math: bool,
    /// Whether no value is a signalling NaN, so that `x * 1.0` is `x`. Set it before building the body.
    pub quiet_nans: bool,
    /// Whether the late rules run too, which give speed but hide meaning, as when a division becomes a product.
    pub expands: bool,
    /// How the instructions that it may use differ from the module's, in the target's words, as in `avx2,no-fma`.
    pub target: Option<std::sync::Arc<str>>,
    /// How it is to be compiled otherwise than its module's options say. A later entry wins over an earlier one.
    pub overrides: Vec<crate::Override>,
    /// How it is compiled. Optimization starts by working that out.
    pub settings: crate::Settings,
    /// How often the function was entered in the profile, if there is one.
    pub entry_count: Option<u64>,
    /// The count from which a block is hot in that profile.
    pub hot_count: u64,
    /// How deep the calls that have been inlined into it are nested.
    pub inlining_depth: u32,
    /// Whether it was simplified in its own module, and has not changed since that joined a whole program.
    pub is_simplified: bool,
    /// The position that new nodes get.
    pub position: Position,
    /// Where the body starts and ends in the source.
    pub extent: (Position, Position),
    /// For debuggers, the address of each source variable that lives in one place throughout: a slot's address, or
    /// an aggregate parameter. It keeps nothing alive, and is only true of code that is not optimized.
    pub homes: Vec<(crate::debug::DeclarationId, Node)>,
    /// With debug information, what the positions of the nodes refer to.
    pub(crate) snapshots: Option<Box<crate::snapshot::Snapshots>>,
    pub(crate) signatures: Vec<Signature>,
    pub(crate) asms: Vec<InlineAsm>,
    /// The decisions that coverage is to watch. A commit forgets them.
    pub decisions: Vec<crate::Decision>,
    /// The brand of the handles that a builder gives out, until the first commit.
    pub(crate) brand: crate::brand::Brand,
    /// The first symbol with a brand that a builder was given, until then.
    pub(crate) first_symbol: Option<Symbol>,
    pub(crate) misuse: Option<Box<crate::builder::Misuse>>,
    /// How many rules are running, one inside the other.
    pub(crate) rule_depth: u8,
    /// Whether it has, or once had, a node that returns twice.
    pub(crate) has_second_returns: bool,
    pub(crate) has_traps: bool,
    pub(crate) has_checks: bool,
    pub(crate) has_references: bool,
    pub(crate) trail: Option<Box<crate::Trail>>,
}

impl Function {
    /// The block where execution starts.
    pub const ENTRY: Block = Block::ENTRY;

    /// A function with an empty entry block.
    pub fn new(signature: Signature) -> Function {
        Function {
            arena: Arena::with_room(32, 16),
            blocks: vec![BlockData::default()].into(),
            slots: Table::new(),
            variables: Table::new(),
            signature,
            restrict_params: Vec::new(),
            labels: Vec::new(),
            folds: true,
            rounding_math: false,
            trapping_math: false,
            quiet_nans: false,
            expands: false,
            target: None,
            overrides: Vec::new(),
            settings: Default::default(),
            entry_count: None,
            hot_count: 0,
            inlining_depth: 0,
            is_simplified: false,
            position: Position::NONE,
            extent: (Position::NONE, Position::NONE),
            homes: Vec::new(),
            snapshots: None,
            signatures: Vec::new(),
            asms: Vec::new(),
            decisions: Vec::new(),
            brand: Default::default(),
            first_symbol: None,
            misuse: None,
            rule_depth: 0,
            has_second_returns: false,
            has_traps: false,
            has_checks: false,
            has_references: false,
            trail: None,
        }
    }

    /// How many nodes there are, dead ones included.
    #[inline]
    pub fn node_count(&self) -> usize {
        self.arena.nodes.len()
    }

    /// Every node, dead ones included. In a committed function, operands come before their users.
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = Node> + use<> {
        self.arena.nodes.keys()
    }

    /// The arguments of every edge.
    pub fn edge_args(&self) -> impl Iterator<Item = Node> {
        self.blocks.values().iter().flat_map(|block| &block.edges).flat_map(|edge| edge.args.iter().copied())
    }

    /// A node's operation.
    #[inline]
    pub fn op(&self, node: Node) -> Op {
        self.node(node).op
    }

    /// A node's type.
    #[inline]
    pub fn ty(&self, node: Node) -> Type {
        self.node(node).ty
    }

    /// A node's operands. Those of a phi are on the edges: see [`Cfg::phi_inputs`](crate::analysis::Cfg::phi_inputs).
    #[inline]
    pub fn operands(&self, node: Node) -> &[Node] {
        self.arena.operands(node)
    }

    /// One of a node's operands.
    #[inline]
    pub fn operand(&self, node: Node, index: usize) -> Node {
        self.operands(node)[index]
    }

    /// Whether a block lists this node.
    #[inline]
    pub fn is_pinned(&self, node: Node) -> bool {
        self.node(node).is_pinned()
    }

    /// Where in the source a node came from.
    #[inline]
    pub fn position_of(&self, node: Node) -> Position {
        self.arena.positions[node]
    }

    /// The bits of a `const`, extended with zeros; for a wide one, those of each half.
    #[inline]
    pub fn constant(&self, node: Node) -> Option<u128> {
        self.node(node).constant()
    }

    /// The value of an integer constant of at most 64 bits, extended with its sign.
    #[inline]
    pub fn signed_constant(&self, node: Node) -> Option<i64> {
        let data = self.node(node);
        let fits = data.op == Op::Const && data.ty.is_int() && data.ty != Type::I128;
        fits.then(|| data.ty.signed(data.payload.into()) as i64)
    }

    /// The symbol whose address this node is.
    #[inline]
    pub fn symbol(&self, node: Node) -> Option<Symbol> {
        (self.op(node) == Op::Symbol).then(|| Symbol::new(self.node(node).payload as usize))
    }

    /// An address as another plus a constant. It looks through pending replacements.
    #[inline]
    pub fn base_and_offset(&self, address: Node) -> (Node, i64) {
        let address = self.resolve(address);
        let data = self.node(address);
        match (data.op == Op::PtrAdd).then(|| self.signed_constant(data.operand(1))).flatten() {
            Some(offset) => (self.resolve(data.operand(0)), offset),
            None => (address, 0),
        }
    }

    /// The slot whose address or lifetime marker this node is.
    #[inline]
    pub fn slot(&self, node: Node) -> Option<Slot> {
        (self.op(node).info().payload == Payload::Slot).then(|| Slot::new(self.node(node).payload as usize))
    }

    /// The variable that a `read` or `write` names.
    #[inline]
    pub fn variable(&self, node: Node) -> Variable {
        Variable::new(self.node(node).payload as usize)
    }

    /// How a load, store, copy, fill or atomic operation touches memory.
    #[inline]
    pub fn access(&self, node: Node) -> Access {
        Access::unpack(self.node(node).payload)
    }

    /// A phi's block, and the place of its argument on the edges that lead there.
    #[inline]
    pub fn phi_place(&self, phi: Node) -> (Block, usize) {
        let payload = self.node(phi).payload;
        (Block::new((payload >> 32) as usize), payload as u32 as usize)
    }

    /// The signature of a `call` or `va_arg`.
    #[inline]
    pub fn call_signature(&self, call: Node) -> &Signature {
        &self.signatures[self.node(call).payload as u32 as usize]
    }

    /// What is known about a call.
    #[inline]
    pub fn call_attributes(&self, call: Node) -> Attributes {
        Attributes((self.node(call).payload >> 32) as u32)
    }

    /// Whether `node` is a call that must take its function's place, so that no code can follow it.
    #[inline]
    pub fn is_musttail_call(&self, node: Node) -> bool {
        self.op(node) == Op::Call && self.call_attributes(node).has(Attributes::MUST_TAIL)
    }

    /// The function that this node calls, if it is a direct call.
    #[inline]
    pub fn callee(&self, node: Node) -> Option<Symbol> {
        if self.op(node) == Op::Call { self.symbol(self.operand(node, 0)) } else { None }
    }

    /// How often the source wants the loop that a block's branch controls to be unrolled, if it says. One is not at all.
    pub fn unrolling(&self, block: Block) -> Option<u32> {
        let branch = self.node(self.blocks[block].terminator);
        (branch.op == Op::Branch && branch.payload as u32 != 0).then_some(branch.payload as u32)
    }

    /// The share of its executions in which a `branch` went the other way than the time before, if a profile says.
    pub fn change_rate(&self, branch: Node) -> Option<f32> {
        self.node(branch).change_rate()
    }

    /// The statement of an `asm` node.
    pub fn asm(&self, node: Node) -> &InlineAsm {
        &self.asms[self.node(node).payload as usize]
    }

    /// Whether a pinned node must run even if nothing uses its value.
    #[inline]
    pub fn has_effect(&self, node: Node) -> bool {
        match self.op(node) {
            Op::Load => !self.access(node).is_plain(),
            Op::Call => !self.call_attributes(node).is_removable(),
            op => matches!(op.effect(), Effect::Writes | Effect::Ends),
        }
    }

    /// Whether it calls something like `setjmp`, so that control can come back to that call from later on.
    pub fn calls_returning_twice(&self) -> bool {
        self.has_second_returns
    }

    /// Whether it has, or once had, a conditional trap or report.
    pub fn may_have_traps(&self) -> bool {
        self.has_traps
    }

    /// Whether it has, or once had, any of the sanitizers' operations.
    pub fn may_have_checks(&self) -> bool {
        self.has_checks
    }

    /// Whether a node is a conditional trap or report that the program gets past only if its condition is false.
    #[inline]
    pub fn stops_if(&self, node: Node) -> bool {
        self.op(node) == Op::TrapIf || self.op(node) == Op::ReportIf && self.node(node).payload == 1
    }

    /// Whether it has, or once had, references or safepoints.
    pub fn may_have_references(&self) -> bool {
        self.has_references
    }

    /// The code of the trap that may happen at a node.
    pub fn trap_code(&self, node: Node) -> Option<crate::TrapCode> {
        match self.op(node) {
            Op::Trap | Op::TrapIf => Some(crate::TrapCode(self.node(node).payload as u8)),
            op if op.info().payload == Payload::Access => self.access(node).trap,
            _ => None,
        }
    }

    /// Whether any of its calls catches exceptions.
    pub fn catches(&self) -> bool {
        let catches = |node: Node| self.op(node) == Op::Call && self.call_signature(node).catches().is_some();
        self.signatures.iter().any(|signature| signature.catches().is_some()) && self.nodes().any(catches)
    }

    /// Whether a node is a call that may return twice.
    pub fn returns_twice(&self, node: Node) -> bool {
        match self.op(node) {
            Op::Call => self.call_attributes(node).has(Attributes::RETURNS_TWICE),
            op => op == Op::SetJump,
        }
    }
}

#[easy_ext::ext(NodeAccess)]
pub impl Function {
    /// A node's contents.
    #[inline]
    fn node(&self, node: Node) -> &NodeData {
        &self.arena.nodes[node]
    }

    /// The signatures that its calls have, or once had.
    fn call_signatures(&self) -> &[Signature] {
        &self.signatures
    }

    /// For each node of a committed function, its block; for a floating one, that in which the source computed it.
    fn source_blocks(&self) -> Table<Node, Block> {
        let mut blocks = Vec::with_capacity(self.node_count());
        for (block, data) in self.blocks.iter() {
            blocks.resize(blocks.len().max(data.terminator.index() + 1), block);
        }
        blocks.resize(self.node_count(), Function::ENTRY);
        blocks.into()
    }

    /// Whether the memory graph is built. If not, each access follows all that come before it in its block.
    ///
    /// A commit drops the memory graph, since the order within blocks says all that it does.
    fn has_memory_graph(&self) -> bool {
        !self.arena.memory.is_empty()
    }

    /// In the memory graph, what this node must follow: an access, a memory phi, a `sync` or the initial memory.
    #[inline]
    fn memory_input(&self, node: Node) -> Option<Node> {
        self.arena.memory.get(node)?.some()
    }

    /// Sets a node's edge in the memory graph.
    fn set_memory_input(&mut self, node: Node, state: Node) {
        self.blocks.forget_uses();
        self.arena.memory.set(node, state, Node::NONE);
    }
}
