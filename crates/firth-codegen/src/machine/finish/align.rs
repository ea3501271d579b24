//! Where to pad the code, so that hot loops start well.
//!
//! A processor fetches from one line of its cache in a cycle. A loop that takes a cycle or two for each iteration is
//! much slower if it lies across two lines, so one that fits into a line is kept within one.

use super::{Block, Body, Exit};
use crate::machine::Instruction;

/// The alignment of functions and of the tops of loops.
pub(super) const ALIGN: u32 = 16;
const LINE: u32 = 64;

/// A loop's top is aligned if jumps reach it this many times as often as the code above falls into it.
const LOOP_TRIPS: f32 = 3.0;

/// A loop is kept within a line if it has at most so many instructions, and runs at least so often for each call.
const MAX_TIGHT_INSTS: usize = 20;
const MIN_TIGHT_FREQUENCY: f32 = 4.0;

/// Padding before the block at one place in the order.
pub struct Padding {
    pub place: usize,
    pub align: u32,
    pub at_most: u32,
}

/// How often jumps from below reach a block, and how often the one above falls into it.
#[derive(Clone, Copy, Default)]
struct Arrivals {
    below: f32,
    above: f32,
}

/// The padding that is worth it, by rising place. The code above may run through `one_nop` bytes of it. `length` gives
/// the bytes of a block with its jump, if those are known.
pub fn paddings<I: Instruction>(
    body: &Body<I>,
    order: &[u32],
    one_nop: u32,
    length: impl Fn(&Block<I>) -> Option<u32>,
) -> Vec<Padding> {
    let mut place_of = vec![usize::MAX; body.blocks.len()];
    order.iter().enumerate().for_each(|(place, &block)| place_of[block as usize] = place);
    let mut arrivals = vec![Arrivals::default(); order.len()];
    for (place, &block) in order.iter().enumerate() {
        let Block { exit, frequency, .. } = &body.blocks[block as usize];
        let first_share = if let Exit::Branch { first_share, .. } = *exit { first_share } else { 1.0 };
        for (&target, share) in exit.targets().iter().zip([first_share, 1.0 - first_share]) {
            match place_of[target as usize] {
                target if target <= place => arrivals[target].below += frequency * share,
                target if target == place + 1 => arrivals[target].above += frequency * share,
                _ => {}
            }
        }
    }
    let mut paddings = Vec::new();
    for (place, Arrivals { below, above }) in arrivals.into_iter().enumerate() {
        if below > (LOOP_TRIPS * above).max(body.heat.map_or(1.5, |heat| heat.hot_from)) {
            paddings.push(Padding { place, align: ALIGN, at_most: if above > 0.0 { one_nop } else { ALIGN - 1 } });
            let block = &body.blocks[order[place] as usize];
            let is_tight = block.exit.targets().contains(&order[place]) && block.insts.len() <= MAX_TIGHT_INSTS;
            let bytes = (is_tight && below >= MIN_TIGHT_FREQUENCY)
                .then(|| length(block))
                .flatten()
                .filter(|&bytes| bytes <= LINE);
            paddings.extend(bytes.map(|bytes| Padding { place, align: LINE, at_most: bytes - 1 }));
        }
    }
    paddings
}
