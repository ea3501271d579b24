//! Keeps only the `vzeroupper`s that are needed.
//!
//! Code that was compiled without AVX runs slowly while the upper half of any vector register is in use. So rewriting
//! puts a `vzeroupper` before each call and return of a function that has wide vectors, unless one is passed there.
//! This drops those that no path reaches with such a half written.

use super::Body;
use crate::x86_64::isa::{Inst, Op};

/// Whether an upper half may be in use after `inst`.
fn is_dirty_after(is_dirty: bool, inst: &Inst) -> bool {
    inst.op != Op::Zeroupper && (is_dirty || inst.size.is_wide() || inst.op == Op::Asm)
}

pub(super) fn drop_needless_clearing(body: &mut Body) {
    let clears = |block: u32| body.blocks[block as usize].insts.iter().any(|inst| inst.op == Op::Zeroupper);
    let ends_dirty = |block: &u32| body.blocks[*block as usize].insts.iter().fold(false, is_dirty_after);
    let blocks = 0..body.blocks.len() as u32;
    let sources: Vec<u32> = blocks.clone().filter(ends_dirty).collect();
    let leaves_dirty = body.reach(sources, |block| !clears(block) || ends_dirty(&block));
    let mut starts_dirty = vec![false; body.blocks.len()];
    for (block, _) in body.blocks.iter().zip(leaves_dirty).filter(|entry| entry.1) {
        body.successors(block).iter().for_each(|&next| starts_dirty[next as usize] = true);
    }
    for (block, mut is_dirty) in body.blocks.iter_mut().zip(starts_dirty) {
        block.insts.retain(|inst| {
            let after = is_dirty_after(is_dirty, inst);
            std::mem::replace(&mut is_dirty, after) || inst.op != Op::Zeroupper
        });
    }
}
