//! Nodes.

use std::hint::select_unpredictable;

use crate::flag_set::flag_set;
use crate::{Block, Handle, Op, Table, Type};

crate::brand::branded_handle! {
    /// An operation of a [`Function`](crate::Function), and the value that it computes.
    pub Node, "%"
}

flag_set! {
    /// Promises about one node. They are part of its identity, and a broken one makes its value poison.
    Flags: u8 {
        /// `add`, `sub`, `mul`, `shl`: the signed result fits.
        NO_SIGNED_WRAP = 0, "nsw";
        /// `add`, `sub`, `mul`, `shl`: the unsigned result fits.
        NO_UNSIGNED_WRAP = 1, "nuw";
        /// `sdiv`, `udiv`, `lshr`, `ashr`: nothing is left over or shifted out.
        EXACT = 2, "exact";
        /// `clz`, `ctz`: the operand is not zero.
        NON_ZERO = 3, "nonzero";
        /// Float operations: no NaN, infinity or signed zero matters, and they may be reassociated.
        FAST_MATH = 4, "fast";
        /// Terminators: the probabilities on the edges are given, and need no estimate.
        WEIGHTED = 5, "weighted";
        /// Scalar `flt`, `fle`: a quiet NaN raises no floating-point exception.
        QUIET = 6, "quiet";
        /// A block lists the node.
        PINNED = 7, "pinned";
    }
}

/// The contents of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NodeData {
    /// What it does.
    pub op: Op,
    /// What it promises.
    pub flags: Flags,
    /// The type of its value.
    pub ty: Type,
    /// The operands; or the start and length of their list; or the high half of a constant. The rest is zero.
    pub(crate) words: [Node; 3],
    /// What [`Payload`](crate::Payload) says for the operation.
    pub payload: u64,
}

const _: () = assert!(size_of::<NodeData>() == 24);

impl NodeData {
    /// A node with a fixed number of operands.
    /// For any other, see [`node_data`](crate::internal::Construction::node_data).
    #[inline]
    pub fn new(op: Op, ty: Type, operands: &[Node]) -> NodeData {
        let word = |index: usize| operands.get(index).copied().unwrap_or(Node(0));
        NodeData { op, flags: Flags::NONE, ty, words: [word(0), word(1), word(2)], payload: 0 }
    }

    /// A constant, from as many of `bits` as the type has.
    #[inline]
    pub fn new_constant(ty: Type, bits: u128) -> NodeData {
        let bits = bits & ty.mask();
        // Each word holds 24 bits, which leaves those of a brand clear.
        let words = [64, 88, 112].map(|shift| Node((bits >> shift) as u32 & 0xff_ffff));
        NodeData::new(Op::Const, ty, &words).with_payload(bits as u64)
    }

    /// The phi that takes this column of the arguments on the edges into `block`.
    #[inline]
    pub(crate) fn new_phi(ty: Type, block: Block, column: usize) -> NodeData {
        NodeData::new(Op::Phi, ty, &[]).with_payload((block.index() as u64) << 32 | column as u64)
    }

    /// The same node, in no block.
    #[inline]
    pub(crate) fn floating(self) -> NodeData {
        self.with_flags(self.flags.without(Flags::PINNED))
    }

    /// The same node with this payload.
    #[inline]
    pub fn with_payload(self, payload: u64) -> NodeData {
        NodeData { payload, ..self }
    }

    /// The same node with these flags.
    #[inline]
    pub fn with_flags(self, flags: Flags) -> NodeData {
        NodeData { flags, ..self }
    }

    /// The same `branch`, with its [change rate](crate::Function::change_rate). That is one less than the upper half
    /// of the payload, in thousandths.
    pub fn with_change_rate(self, rate: f32) -> NodeData {
        let thousandths = (rate.clamp(0.0, 1.0) * 1000.0).round() as u64;
        self.with_payload((thousandths + 1) << 32 | u64::from(self.payload as u32))
    }

    pub(crate) fn change_rate(&self) -> Option<f32> {
        let thousandths = (self.payload >> 32).checked_sub(1).filter(|_| self.op == Op::Branch)?;
        Some(thousandths as f32 / 1000.0)
    }

    /// One operand of a node that has a fixed number of them.
    #[inline]
    pub fn operand(&self, index: usize) -> Node {
        self.words[index]
    }

    /// The bits of a constant, extended with zeros.
    #[inline]
    pub fn constant(&self) -> Option<u128> {
        let [low, middle, top] = self.words.map(|word| u64::from(word.0));
        (self.op == Op::Const).then(|| u128::from(top << 48 | middle << 24 | low) << 64 | u128::from(self.payload))
    }

    /// Whether a block lists this node.
    #[inline]
    pub fn is_pinned(&self) -> bool {
        self.flags.has(Flags::PINNED)
    }

    /// The same node with each operand looked up in `table`; or nothing if it has a list of them, or one is not there.
    ///
    /// It does the same for any number of operands. A processor cannot predict that number, and guessing wrong takes it
    /// longer than the whole of this.
    #[inline(always)]
    pub(crate) fn renamed(mut self, table: &Table<Node, Node>) -> Option<NodeData> {
        let count = self.op.info().operands?;
        let mut is_complete = true;
        for (index, word) in (0..).zip(&mut self.words) {
            let is_operand = index < count;
            let entry = table[select_unpredictable(is_operand, *word, Node(0))];
            *word = select_unpredictable(is_operand, entry, *word);
            is_complete &= *word != Node::NONE;
        }
        is_complete.then_some(self)
    }

    /// A fixed number of operands, filled up to three with `filler` for the same reason.
    #[inline(always)]
    pub(crate) fn padded_operands(&self, filler: Node) -> Option<[Node; 3]> {
        let count = usize::from(self.op.info().operands?);
        Some(std::array::from_fn(|index| select_unpredictable(index < count, self.words[index], filler)))
    }

    #[inline]
    pub(crate) fn operands_in<'a>(&'a self, lists: &'a [Node]) -> &'a [Node] {
        match self.op.info().operands {
            Some(count) => &self.words[..count.into()],
            None => &lists[self.words[0].index()..][..self.words[1].index()],
        }
    }

    #[inline]
    pub(crate) fn operands_in_mut<'a>(&'a mut self, lists: &'a mut [Node]) -> &'a mut [Node] {
        match self.op.info().operands {
            Some(count) => &mut self.words[..count.into()],
            None => &mut lists[self.words[0].index()..][..self.words[1].index()],
        }
    }
}
