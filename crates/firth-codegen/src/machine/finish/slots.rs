//! Where in its frame each slot lies. The large ones are above the small ones, and a canary is above all.

use smallvec::{SmallVec, smallvec};

use crate::lifetimes;
use crate::machine::Slot;

/// How many of the latest areas a slot tries to share, which keeps the layout linear.
const SHARING_WINDOW: usize = 32;

/// Gives each slot an offset from `start` on, and returns the offsets and their end.
pub fn place_slots(slots: &[Slot], canary: Option<u32>, start: u64) -> (Vec<u64>, u64) {
    struct Area {
        members: SmallVec<[usize; 2]>,
        size: u64,
        align: u32,
    }
    let mut from_top: Vec<usize> = (0..slots.len()).filter(|&slot| !slots[slot].lifetime.is_empty()).collect();
    from_top
        .sort_by_key(|&slot| std::cmp::Reverse((Some(slot as u32) == canary, slots[slot].contents, slots[slot].size)));
    let (mut areas, mut shareable) = (Vec::<Area>::with_capacity(from_top.len()), Vec::<usize>::new());
    for slot in from_top {
        let Slot { size, align, ref lifetime, contents } = slots[slot];
        let is_disjoint = |&other: &usize| {
            let other = &slots[other].lifetime;
            other.end <= lifetime.start || lifetime.end <= other.start
        };
        let can_share = *lifetime != lifetimes::ALWAYS;
        let window = &shareable[shareable.len().saturating_sub(if can_share { SHARING_WINDOW } else { 0 })..];
        let has_room = |area: &Area| {
            slots[area.members[0]].contents == contents
                && area.members.len() < 256
                && area.members.iter().all(is_disjoint)
        };
        if let Some(&area) = window.iter().find(|&&area| has_room(&areas[area])) {
            areas[area].members.push(slot);
            areas[area].align = areas[area].align.max(align);
        } else {
            shareable.extend(can_share.then_some(areas.len()));
            areas.push(Area { members: smallvec![slot], size, align });
        }
    }
    let (mut offsets, mut end) = (vec![0; slots.len()], start);
    for area in areas.iter().rev() {
        let offset = end.next_multiple_of(area.align.max(1).into());
        area.members.iter().for_each(|&slot| offsets[slot] = offset);
        end = offset.saturating_add(area.size).min(u64::MAX / 4);
    }
    (offsets, end)
}
