//! Relays: a jump that is too far for the short form goes to a nearby jump to the same place, where size matters.
//!
//! ```text
//! je far; ...; jne far; ...; jmp far      =>      je relay; ...; jne relay; ...; relay: jmp far
//! ```
//!
//! A branch can also be the relay of one that tests the same, since no jump changes the flags. Jumps that have neither
//! nearby get a new relay, if several can share it and nothing falls into its place.
//!
//! Distances are estimates. The assembler lengthens a jump that does not reach after all, so an error only costs bytes.

use super::{Block, Body, Exit};
use crate::machine::Instruction;

/// The bytes of a jump in its short and its long form, and how far the former is taken to reach.
const SHORT: u32 = 2;
const LONG: u32 = 6;
const REACH: u32 = 128;
/// How many times the distances are estimated, each time with the jumps that have turned out to be short.
const ROUNDS: usize = 3;
/// How many neighbours a jump looks at.
const WINDOW: usize = 12;

#[derive(Clone, Copy)]
struct Jump {
    /// The place of its block in the order, and the index of its target there.
    place: usize,
    way: usize,
    target: u32,
    is_conditional: bool,
    is_far: bool,
    offset: u32,
}

/// Where a relay comes from.
#[derive(Clone, Copy)]
enum Relay {
    Existing(Jump),
    /// It is added after the block at this place.
    After(usize),
}

/// `length` estimates the bytes of a block's instructions.
pub fn relay_jumps<I: Instruction>(body: &mut Body<I>, order: &mut Vec<u32>, length: impl Fn(&Block<I>) -> u32) {
    if body.blocks.iter().any(|block| matches!(block.exit, Exit::Catch { .. })) {
        return;
    }
    let lengths: Vec<u32> = order.iter().map(|&block| length(&body.blocks[block as usize])).collect();
    let mut jumps = list_jumps(body, order);
    let mut ends = Vec::new();
    for _ in 0..ROUNDS {
        ends = measure(body, order, &lengths, &mut jumps);
    }
    let is_gap = |&(place, _): &(usize, u32)| {
        let block = &body.blocks[order[place] as usize];
        order.get(place + 1).is_none_or(|next| !body.successors(block).contains(next))
    };
    let gaps: Vec<(usize, u32)> = ends.into_iter().enumerate().filter(is_gap).collect();
    jumps.sort_by_key(|jump| jump.target);
    let mut relays = Vec::new();
    for group in jumps.chunk_by(|a, b| a.target == b.target).filter(|group| group.len() > 1) {
        plan(body, order, group, &gaps, &mut relays);
    }
    apply(body, order, relays);
}

/// The jumps that will be written, in order.
fn list_jumps<I: Instruction>(body: &Body<I>, order: &[u32]) -> Vec<Jump> {
    let mut jumps = Vec::new();
    for (place, &block) in order.iter().enumerate() {
        let (exit, next) = (&body.blocks[block as usize].exit, order.get(place + 1));
        let taken = exit.taken_way(next.copied());
        let ways = taken.map_or([Some(0), None], |taken| [Some(taken), Some(1 - taken)]);
        for way in ways.into_iter().flatten() {
            let target = exit.targets().get(way).filter(|&target| Some(target) != next);
            let is_conditional = taken == Some(way);
            jumps.extend(target.map(|&target| Jump { place, way, target, is_conditional, is_far: true, offset: 0 }));
        }
    }
    jumps
}

/// Places the jumps and finds the ones that reach. Returns the offset at which each block ends.
fn measure<I: Instruction>(body: &Body<I>, order: &[u32], lengths: &[u32], jumps: &mut [Jump]) -> Vec<u32> {
    let (mut starts, mut ends, mut offset) = (vec![0; body.blocks.len()], Vec::new(), 0);
    let mut rest = jumps.iter_mut().peekable();
    for (place, &block) in order.iter().enumerate() {
        starts[block as usize] = offset;
        offset += lengths[place];
        while let Some(jump) = rest.next_if(|jump| jump.place == place) {
            jump.offset = offset;
            offset += if jump.is_far { LONG - u32::from(!jump.is_conditional) } else { SHORT };
        }
        ends.push(offset);
    }
    jumps.iter_mut().for_each(|jump| jump.is_far = !jump.reaches(starts[jump.target as usize]));
    ends
}

impl Jump {
    fn reaches(&self, offset: u32) -> bool {
        (self.offset + SHORT).abs_diff(offset) < REACH
    }

    /// The bytes that it saves in the short form.
    fn saving(&self) -> u32 {
        LONG - SHORT - u32::from(!self.is_conditional)
    }
}

/// Chooses relays for the jumps to one target. For the first far one that has none, it takes the relay that saves most.
fn plan<I: Instruction>(
    body: &Body<I>,
    order: &[u32],
    jumps: &[Jump],
    gaps: &[(usize, u32)],
    relays: &mut Vec<(Relay, Vec<Jump>)>,
) {
    let test = |jump: &Jump| {
        let when = body.blocks[order[jump.place] as usize].exit.condition();
        when.filter(|_| jump.is_conditional).map(|when| (when, jump.way))
    };
    let mut is_settled = vec![false; jumps.len()];
    for first in (0..jumps.len()).filter(|&first| jumps[first].is_far) {
        if is_settled[first] {
            continue;
        }
        let near = first.saturating_sub(WINDOW)..jumps.len().min(first + WINDOW);
        let users = |own: Option<usize>, offset: u32| -> Vec<usize> {
            let wanted = own.and_then(|own| test(&jumps[own]));
            let fits = |jump: &Jump| jump.is_far && jump.reaches(offset) && (wanted.is_none() || test(jump) == wanted);
            near.clone().filter(|&user| Some(user) != own && !is_settled[user] && fits(&jumps[user])).collect()
        };
        let existing = near.clone().filter(|&own| !is_settled[own] && jumps[first].reaches(jumps[own].offset));
        let existing =
            existing.map(|own| (Relay::Existing(jumps[own]), Some(own), users(Some(own), jumps[own].offset)));
        let from = gaps.partition_point(|gap| gap.1 + REACH < jumps[first].offset);
        let new =
            gaps[from..].iter().take(WINDOW).map(|&(place, offset)| (Relay::After(place), None, users(None, offset)));
        let gain = |(_, own, users): &(Relay, Option<usize>, Vec<usize>)| {
            let saved: u32 = users.iter().map(|&user| jumps[user].saving()).sum();
            saved.saturating_sub(if own.is_some() { 0 } else { LONG - 1 })
        };
        let choices = existing.chain(new).filter(|it| (it.1 == Some(first) || it.2.contains(&first)) && gain(it) > 0);
        if let Some((relay, own, users)) = choices.max_by_key(gain) {
            users.iter().copied().chain(own).for_each(|index| is_settled[index] = true);
            relays.push((relay, users.into_iter().map(|user| jumps[user]).collect()));
        }
    }
}

/// Makes each relay a block of its own.
fn apply<I: Instruction>(body: &mut Body<I>, order: &mut Vec<u32>, relays: Vec<(Relay, Vec<Jump>)>) {
    let (mut added, mut branches) = (Vec::new(), Vec::new());
    for (relay, users) in relays {
        let (place, rank, model) = match relay {
            Relay::Existing(jump) => (jump.place, u8::from(!jump.is_conditional), jump),
            Relay::After(place) => (place, 2, users[0]),
        };
        let mut position = body.blocks[order[model.place] as usize].position;
        let number = body.blocks.len() as u32;
        for user in users {
            let block = &mut body.blocks[order[user.place] as usize];
            block.exit.targets_mut()[user.way] = number;
            position = body.points.as_mut().map_or(position, |points| points.merge(position, block.position));
        }
        let (is_framed, host) = (body.blocks[model.target as usize].is_framed, order[place] as usize);
        let exit = Exit::Jump(model.target);
        body.add_block(Block { insts: Vec::new(), exit, position, is_framed, ..body.blocks[host] });
        match relay {
            Relay::Existing(jump) if jump.is_conditional => branches.push((host, number)),
            Relay::Existing(jump) => body.blocks[host].exit.targets_mut()[jump.way] = number,
            Relay::After(_) => {}
        }
        added.push((place, rank, number));
    }
    // A branch moves out of its block last, with the targets that it has by then.
    for (host, relay) in branches {
        body.blocks[relay as usize].exit = std::mem::replace(&mut body.blocks[host].exit, Exit::Jump(relay));
    }
    let mut all: Vec<_> = order.iter().enumerate().map(|(place, &block)| (place, 0, block)).chain(added).collect();
    all.sort_by_key(|&(place, rank, _)| (place, rank));
    *order = all.into_iter().map(|(.., block)| block).collect();
}
