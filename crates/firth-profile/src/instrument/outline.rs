//! The graph of a function as its notes give it, and the arcs of it that get counters.
//!
//! gcov counts a line anew each time that control comes to it from a block that is not on it, so
//! the blocks that a front end makes for its own convenience would inflate the counts. A piece
//! with no line and one way on is therefore bypassed, and a piece that only one other leads to,
//! unconditionally, joins that one, unless it goes back to an earlier line: gcov puts a block on
//! the greatest of its lines, and would miss the visit. The IR itself stays as it is.
//!
//! Every arc but the fake ones can be counted, those of a computed goto too, since each leads to
//! a landing block of its own. The fake arcs all end at the exit, so none closes a cycle.

use firth_ir::analysis::ControlFlow;
use firth_ir::{Block, Function, Position};
use rustc_hash::FxHashMap;

use super::pieces::{Piece, Site, Way, cut};
use super::reading::{Reading, add_stops, is_sum};
use super::returning::Returning;
use crate::flow::{Arc, Candidate, ENTRY, EXIT, FlowGraph, Placement, place_counters};

pub struct Outline {
    /// Blocks with several ways on, and their arcs, keep the order that they have in the IR's
    /// reverse postorder. The last block is the one that all returns lead to.
    pub graph: FlowGraph,
    /// The positions of each block's code.
    pub lines: Vec<Vec<Position>>,
    /// The expected frequency of each block from the third on.
    pub frequencies: Vec<f32>,
    /// For each block of the IR with several ways on, the number of the graph's block that it ends in.
    pub forks: FxHashMap<Block, u32>,
    /// The arcs off the tree, in order.
    pub counters: Vec<Way>,
    pub reading: Reading,
}

impl Outline {
    pub fn new(function: &Function, flow: &ControlFlow, returning: &Returning) -> Outline {
        let mut pieces = cut(function, flow, returning);
        let kept = bypass_empty(&mut pieces);
        let (mut blocks, reading) = (join_chains(pieces, &kept), returning.reading(function));
        if reading != Reading::AtRest {
            blocks = add_stops(blocks, reading);
        }
        let arcs = arcs_of(&blocks);
        let block = |number: u32| blocks.get((number as usize).wrapping_sub(2));
        let candidates = arcs.iter().map(|&(Arc { source, target, .. }, way)| {
            let (critical, frequency) = match way.zip(block(target)) {
                None => (false, 0.0),
                Some((way, _)) if reading == Reading::AtRest => {
                    (way.site.needs_split(function, &flow.cfg), way.frequency)
                }
                // The sums and the fake arcs make a spanning tree.
                Some((_, target)) => (false, is_sum(block(source), target).into()),
            };
            Candidate { source, target, countable: way.is_some(), critical, frequency }
        });
        let mut graph = FlowGraph { blocks: blocks.len() as u32 + 2, arcs: Vec::with_capacity(arcs.len()) };
        let placements = place_counters(graph.blocks, &candidates.collect::<Vec<_>>());
        let (mut counters, mut forks) = (Vec::new(), FxHashMap::default());
        for ((arc, way), placement) in arcs.into_iter().zip(placements) {
            assert_ne!(placement, Placement::Ignored, "arcs to the exit form no cycle");
            graph.arcs.push(Arc { on_tree: placement == Placement::OnTree, ..arc });
            if let Some(Way { site: Site::Edge(edge), .. }) = way {
                forks.insert(edge.from, arc.source);
            }
            counters.extend(way.filter(|_| placement == Placement::Counted));
        }
        let frequencies = blocks.iter().map(|block| block.frequency).collect();
        let lines = [Vec::new(), Vec::new()].into_iter().chain(blocks.into_iter().map(|block| block.lines)).collect();
        Outline { graph, lines, frequencies, forks, counters, reading }
    }
}

/// The arcs of the graph, each with its way if it can be counted.
fn arcs_of(blocks: &[Piece]) -> Vec<(Arc, Option<Way>)> {
    let number = |way: &Way| way.target as u32 + 2;
    let entered = Way { target: 0, site: Site::Before(Function::ENTRY, 0), frequency: 1.0 };
    let mut arcs = vec![(arc(ENTRY, number(&entered), false), Some(entered))];
    for (source, block) in (EXIT + 1..).zip(blocks) {
        let falling = block.ways_on.iter().position(|way| !block.is_fork() || number(way) == source + 1);
        arcs.extend(block.ways_on.iter().enumerate().map(|(index, way)| {
            (Arc { fallthrough: falling == Some(index), ..arc(source, number(way), false) }, Some(*way))
        }));
        if block.may_leave || block.ways_on.is_empty() {
            arcs.push((arc(source, EXIT, block.may_leave), None));
        }
    }
    arcs
}

fn arc(source: u32, target: u32, fake: bool) -> Arc {
    Arc { source, target, on_tree: false, fake, fallthrough: source == ENTRY }
}

/// Leads every way past the pieces that say nothing, and tells which pieces remain.
fn bypass_empty(pieces: &mut [Piece]) -> Vec<bool> {
    let mut destinations: Vec<usize> = (0..pieces.len()).collect();
    // A way leads to a later piece or to the head of a cycle, which stays, so one scan settles all.
    for (index, piece) in pieces.iter().enumerate().skip(1).rev() {
        if let [way] = piece.ways_on[..]
            && piece.lines.is_empty()
            && !(piece.may_leave || piece.heads_cycle)
        {
            destinations[index] = destinations[way.target];
        }
    }
    for way in pieces.iter_mut().flat_map(|piece| &mut piece.ways_on) {
        way.target = destinations[way.target];
    }
    destinations.into_iter().enumerate().map(|(index, destination)| index == destination).collect()
}

/// The blocks of the graph from the third on, whose ways then lead to one another.
fn join_chains(pieces: Vec<Piece>, kept: &[bool]) -> Vec<Piece> {
    let mut ways_in = vec![0u32; pieces.len()];
    for (piece, _) in pieces.iter().zip(kept).filter(|(_, kept)| **kept) {
        piece.ways_on.iter().for_each(|way| ways_in[way.target] += 1);
    }
    let returned = pieces.len() - 1;
    let mut places = vec![0; pieces.len()];
    let mut blocks: Vec<Piece> = Vec::new();
    for (index, mut piece) in pieces.into_iter().enumerate().filter(|&(index, _)| kept[index]) {
        let runs_into = |last: &Piece| {
            let goes_back =
                last.lines.last().zip(piece.lines.first()).is_some_and(|(from, to)| to.line() < from.line());
            !last.ends_in_call && !goes_back && matches!(last.ways_on[..], [way] if way.target == index)
        };
        // gcov shows nothing of the last block, so that one is left without lines.
        if let Some(mut last) = blocks.pop_if(|last| index != returned && ways_in[index] == 1 && runs_into(last)) {
            last.lines.append(&mut piece.lines);
            piece.lines = last.lines;
            piece.is_visible |= last.is_visible;
        }
        places[index] = blocks.len();
        blocks.push(piece);
    }
    blocks.iter_mut().flat_map(|block| &mut block.ways_on).for_each(|way| way.target = places[way.target]);
    blocks
}
