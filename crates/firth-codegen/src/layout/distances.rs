//! Joins chains of blocks so that frequent jumps are short, and stay within the lines and pages that are cached anyway.
//!
//! The measure is that of the extended travelling salesman problem (Newell and Pupyrev, "Improved basic block
//! reordering", 2020): an edge that falls through earns its whole gain, and a jump a tenth at most, which falls to
//! nothing with its length. Along each edge between two chains, the most frequent first, the two are joined in the way
//! that earns most: one behind the other, or one inside the other, next to that edge.
//!
//! ```text
//! A1 A2 A3 ... A9   and   B, with A2 -> B -> A3        =>        A1 A2 B A3 ... A9, if A2 -> B is nearly as usual as A2 -> A3
//! ```

use firth_ir::Lists;

use super::Fallthrough;

const JUMP_SHARE: f32 = 0.1;
/// The lengths in bytes from which a jump earns nothing.
const FORWARD_REACH: f32 = 1024.0;
const BACKWARD_REACH: f32 = 640.0;
/// How many blocks are measured in all, for each block of the function. Past that, the chains stay as they are.
const BUDGET: usize = 200;

firth_ir::handle! { open Number, "" }

struct Joiner<'a> {
    bytes: &'a [u32],
    edges: Lists<Number, Fallthrough>,
    /// Where each block starts in the order that is being measured, if it is in that.
    starts: Vec<Option<u32>>,
}

/// Joins some of `chains`. The first block of the first chain stays first, and a chain that is absorbed becomes empty.
/// `edges` are sorted by falling gain.
pub fn join(chains: &mut [Vec<u32>], edges: &[Fallthrough], bytes: &[u32]) {
    let mut homes = vec![None; bytes.len()];
    (0..chains.len()).for_each(|chain| chains[chain].iter().for_each(|&block| homes[block as usize] = Some(chain)));
    let by_source = Lists::grouped(bytes.len(), edges.iter().map(|&edge| (Number(edge.from), edge)));
    let (mut joiner, entry) = (Joiner { bytes, edges: by_source, starts: vec![None; bytes.len()] }, chains[0][0]);
    let mut budget = BUDGET * bytes.len();
    for edge in edges {
        let (Some(from), Some(to)) = (homes[edge.from as usize], homes[edge.to as usize]) else { continue };
        if from == to {
            continue;
        }
        let Some(left) = budget.checked_sub(chains[from].len() + chains[to].len()) else { return };
        budget = left;
        let (kept, absorbed) = (from.min(to), from.max(to));
        let orders = candidates(&chains[from], &chains[to], edge).into_iter().filter(|it| kept > 0 || it[0] == entry);
        let mut best = (joiner.score(&chains[from]) + joiner.score(&chains[to]), None);
        for order in orders {
            let score = joiner.score(&order);
            if score > best.0 {
                best = (score, Some(order));
            }
        }
        if let Some(order) = best.1 {
            std::mem::take(&mut chains[absorbed]).iter().for_each(|&block| homes[block as usize] = Some(kept));
            chains[kept] = order;
        }
    }
}

fn candidates(source: &[u32], target: &[u32], edge: &Fallthrough) -> [Vec<u32>; 4] {
    let place = |chain: &[u32], block: u32| chain.iter().position(|&other| other == block).unwrap_or(0);
    let (up_to_edge, after_edge) = source.split_at(place(source, edge.from) + 1);
    let (before_edge, from_edge) = target.split_at(place(target, edge.to));
    let inside = |front: &[u32], middle: &[u32], back: &[u32]| [front, middle, back].concat();
    [
        inside(source, target, &[]),
        inside(target, source, &[]),
        inside(up_to_edge, target, after_edge),
        inside(before_edge, source, from_edge),
    ]
}

impl Joiner<'_> {
    /// What the edges within `order` earn.
    fn score(&mut self, order: &[u32]) -> f32 {
        let mut offset = 0;
        for &block in order {
            self.starts[block as usize] = Some(offset);
            offset += self.bytes[block as usize];
        }
        let earnings = order.iter().flat_map(|&block| &self.edges[Number(block)]).filter_map(|edge| {
            let end = self.starts[edge.from as usize]? + self.bytes[edge.from as usize];
            let distance = self.starts[edge.to as usize]? as f32 - end as f32;
            let nearness = 1.0 - (distance / FORWARD_REACH).max(-distance / BACKWARD_REACH);
            Some(edge.gain * if distance == 0.0 { 1.0 } else { JUMP_SHARE * nearness.max(0.0) })
        });
        let score = earnings.sum();
        order.iter().for_each(|&block| self.starts[block as usize] = None);
        score
    }
}

#[test]
fn a_block_moves_next_to_the_chain_that_jumps_to_it() {
    let edge = |(from, to, gain)| Fallthrough { from, to, gain };
    let edges = [(0, 1, 10.0), (0, 3, 4.0), (3, 1, 4.0)].map(edge);
    let mut chains = [vec![0, 1], vec![2], vec![3]];
    join(&mut chains, &edges, &[16, 16, 2000, 16]);
    assert_eq!(chains, [vec![0, 1, 3], vec![2], vec![]]);
}
