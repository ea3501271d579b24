//! Finds the code of each block of the source, from the positions in the line table.

use std::ops::Range;

use firth_ir::debug::{DebugInfo, DeclarationId, DeclarationKind};
use firth_ir::{FileId, Handle, Position, Table};

use crate::compiled::LineRow;

/// Adds to `ranges` the offsets that each of one function's `blocks` covers, its inner blocks included.
pub fn add_ranges(
    info: &DebugInfo,
    mut blocks: Vec<DeclarationId>,
    lines: &[LineRow],
    size: u32,
    ranges: &mut Table<DeclarationId, Vec<Range<u32>>>,
) {
    let declarations = &info.declarations;
    blocks.sort_by_key(|&block| declarations[block].position);
    let ends = lines.iter().skip(1).map(|next| next.offset).chain([size]);
    for (row, end) in lines.iter().zip(ends).filter(|(row, end)| row.offset < *end) {
        let position = Position::new(FileId::new(row.file as usize), row.line, row.column);
        // Blocks nest, so each that holds the position is, or holds, the last one that starts before it.
        let started = blocks.partition_point(|&block| declarations[block].position <= position);
        let mut block = blocks[..started].last().copied().unwrap_or(DeclarationId::NONE);
        let mut is_inside = false;
        while let Some(DeclarationKind::Block(last)) = declarations.get(block).map(|block| block.kind) {
            is_inside |= position <= last;
            match ranges[block].last_mut() {
                _ if !is_inside => {}
                Some(range) if range.end == row.offset => range.end = end,
                _ => ranges[block].push(row.offset..end),
            }
            block = Some(declarations[block].parent).filter(|&parent| parent < block).unwrap_or(DeclarationId::NONE);
        }
    }
}
