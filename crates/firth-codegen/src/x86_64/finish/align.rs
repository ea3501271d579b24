//! Where to pad the code, so that hot loops start well.
//!
//! A processor fetches from one line of its cache in a cycle. A loop that takes a cycle or two for each iteration is
//! much slower if it lies across two lines, so one that fits into a line is kept within one.

use super::frame::Frame;
use super::{Block, Body, Exit};
use crate::x86_64::isa::{self, Inst, Op, Reach};

/// The alignment of functions and of the tops of loops.
pub(super) const ALIGN: u32 = 16;
const LINE: u32 = 64;

/// A loop's top is aligned if jumps reach it this many times as often as the code above falls into it.
const LOOP_TRIPS: f32 = 3.0;

/// The most padding that the code above runs through: what one instruction can be.
const ONE_NOP: u32 = 11;

/// A loop is kept within a line if it has at most so many instructions, and runs at least so often for each call.
const MAX_TIGHT_INSTS: usize = 20;
const MIN_TIGHT_FREQUENCY: f32 = 4.0;

/// Padding before the block at one place in the order.
pub(super) struct Padding {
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

/// The padding that is worth it, by rising place.
pub(super) fn paddings(body: &Body, order: &[u32], frame: &Frame) -> Vec<Padding> {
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
            paddings.push(Padding { place, align: ALIGN, at_most: if above > 0.0 { ONE_NOP } else { ALIGN - 1 } });
            let bytes = tight_loop_bytes(body, order[place], frame).filter(|_| below >= MIN_TIGHT_FREQUENCY);
            paddings.extend(bytes.map(|bytes| Padding { place, align: LINE, at_most: bytes - 1 }));
        }
    }
    paddings
}

/// The length of a block that is a short loop by itself, and fits into a line.
fn tight_loop_bytes(body: &Body, number: u32, frame: &Frame) -> Option<u32> {
    const JUMP_BYTES: u32 = 2;
    let block = &body.blocks[number as usize];
    let length = |inst: &Inst| {
        let inst = Inst { address: frame.resolve(inst.address, block.is_framed), ..*inst };
        Some(isa::encode(&inst, Reach::Near).filter(|_| inst.op != Op::Call)?.bytes().len() as u32)
    };
    let is_tight = block.exit.targets().contains(&number) && block.insts.len() <= MAX_TIGHT_INSTS;
    let bytes = is_tight.then(|| block.insts.iter().map(length).sum::<Option<u32>>())?? + JUMP_BYTES;
    (bytes <= LINE).then_some(bytes)
}
