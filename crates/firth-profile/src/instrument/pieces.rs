//! Cuts a function's blocks after each call, and finds the source lines of each piece.

use firth_ir::analysis::{Cfg, ControlFlow, EdgeRef, Frequencies};
use firth_ir::internal::*;
use firth_ir::{Block, Function, Node, Op, Position, Table};

use super::reading::{Reading, is_visible};
use super::returning::Returning;

/// Where code can go that runs as often as an arc.
#[derive(Clone, Copy, Debug)]
pub enum Site {
    /// In a block, before the pinned node with this index.
    Before(Block, usize),
    Edge(EdgeRef),
}

impl Site {
    /// Whether code there needs a block of its own.
    pub fn needs_split(self, function: &Function, cfg: &Cfg) -> bool {
        matches!(self, Site::Edge(edge) if cfg.predecessors(function.edge(edge).target).len() > 1)
    }
}

/// A run of nodes that nothing enters or leaves in the middle.
#[derive(Default)]
pub struct Piece {
    pub lines: Vec<Position>,
    pub ways_on: Vec<Way>,
    /// How often it is expected to run for each call.
    pub frequency: f32,
    /// Control may leave the function at its end without returning.
    pub may_leave: bool,
    pub ends_in_call: bool,
    /// Some cycle of the CFG comes back to it.
    pub heads_cycle: bool,
    /// Another thread can tell that it has run.
    pub is_visible: bool,
}

impl Piece {
    pub fn is_fork(&self) -> bool {
        self.ways_on.len() > 1
    }
}

pub fn heads_cycle(cfg: &Cfg, block: Block) -> bool {
    cfg.predecessors(block).iter().any(|edge| cfg.is_retreating(edge.from, block))
}

#[derive(Clone, Copy)]
pub struct Way {
    /// The index of a piece.
    pub target: usize,
    pub site: Site,
    pub frequency: f32,
}

/// The pieces of the reachable blocks, in reverse postorder, and one more that all returns lead to.
pub fn cut(function: &Function, flow: &ControlFlow, returning: &Returning) -> Vec<Piece> {
    let frequencies = Frequencies::new(function, flow);
    let endless = returning.endless_blocks(function, &flow.cfg);
    let stops_at_calls = returning.reading(function) != Reading::AtRest;
    let mut pieces = Vec::new();
    let mut first_piece = Table::filled(function.blocks.len(), 0);
    let mut last_pieces = Vec::new();
    for &block in flow.cfg.order() {
        first_piece[block] = pieces.len();
        let (heads_cycle, frequency) = (heads_cycle(&flow.cfg, block), frequencies.of(block));
        let mut cutter = Cutter { function, block, frequency, stops_at_calls, pieces: &mut pieces, start: 0 };
        cutter.cut_block(returning, heads_cycle && endless.contains(block));
        last_pieces.push((cutter.start, pieces.len() - 1));
        pieces[first_piece[block]].heads_cycle = heads_cycle;
    }

    let returned = pieces.len();
    for (&block, (start, last)) in flow.cfg.order().iter().zip(last_pieces) {
        let (piece, edges) = (&mut pieces[last], &function.blocks[block].edges);
        let straight = |target| Way { target, site: Site::Before(block, start), frequency: frequencies.of(block) };
        match (function.terminator_op(block), edges.as_slice()) {
            (Op::Return, _) => piece.ways_on.push(straight(returned)),
            (_, []) => piece.may_leave = true,
            (_, [edge]) => piece.ways_on.push(straight(first_piece[edge.target])),
            _ => piece.ways_on.extend(edges.iter().enumerate().map(|(index, edge)| {
                let at = EdgeRef { from: block, index };
                Way { target: first_piece[edge.target], site: Site::Edge(at), frequency: frequencies.of_edge(at) }
            })),
        }
    }
    pieces.push(Piece { frequency: 1.0, ..Piece::default() });
    pieces
}

struct Cutter<'a> {
    function: &'a Function,
    block: Block,
    frequency: f32,
    stops_at_calls: bool,
    pieces: &'a mut Vec<Piece>,
    /// The index of the current piece's first node.
    start: usize,
}

impl Cutter<'_> {
    /// Adds the block's pieces. The last still lacks its ways on.
    fn cut_block(&mut self, returning: &Returning, may_stop_here: bool) {
        let (function, data) = (self.function, &self.function.blocks[self.block]);
        let mut lines = Vec::new();
        if may_stop_here {
            let line = data.pinned().find_map(|node| line_of(function, node));
            self.end_piece(line.into_iter().collect(), true, 0);
        }
        for (index, &node) in data.nodes.iter().enumerate() {
            lines.extend(line_of(function, node));
            let is_call = function.op(node) == Op::Call;
            let may_leave = is_call && self.stops_at_calls || returning.may_leave(function, node);
            if !(is_call || may_leave) || function.is_musttail_call(node) {
                continue;
            }
            let results = data.nodes[index + 1..].iter().take_while(|&&next| function.op(next) == Op::Result);
            let end = index + 1 + results.count();
            if end < data.nodes.len() || function.op(data.terminator) != Op::Unreachable {
                self.end_piece(std::mem::take(&mut lines), may_leave, end);
            }
        }
        lines.extend(line_of(function, data.terminator));
        let is_visible = data.nodes[self.start..].iter().any(|&node| is_visible(function, node));
        self.pieces.push(Piece { lines, frequency: self.frequency, is_visible, ..Piece::default() });
    }

    fn end_piece(&mut self, lines: Vec<Position>, may_leave: bool, end: usize) {
        // Counting before a call that is sure to return lets it stay a tail call.
        let site = Site::Before(self.block, if may_leave { end } else { self.start });
        let ways_on = vec![Way { target: self.pieces.len() + 1, site, frequency: self.frequency }];
        self.pieces.push(Piece {
            lines,
            ways_on,
            frequency: self.frequency,
            may_leave,
            ends_in_call: true,
            ..Piece::default()
        });
        self.start = end;
    }
}

/// The line that `node` shows to hold code. Only nodes that exist at every level of optimization
/// count.
pub fn line_of(function: &Function, node: Node) -> Option<Position> {
    let shows_code = matches!(function.op(node), Op::Statement | Op::Call | Op::Branch | Op::Switch);
    Some(function.position_of(node)).filter(|position| shows_code && position.is_known())
}
