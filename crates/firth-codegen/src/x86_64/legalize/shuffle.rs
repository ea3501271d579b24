//! Shuffles by constant indices, as the processor's instructions.
//!
//! A shuffle is seen as a *pattern*: for each byte of the result, its index in the bytes of both sources. So one case
//! serves every type of lane. Most of AVX2's instructions do the same within each half of a register, so a wide pattern
//! is first tried as a narrow one that repeats, before or after an exchange of the two middle quadwords.

use firth_ir::{Builder, Lane, Node, Op, Type};

use super::vector::{instruction, instruction_with};
use super::{Extension, InstructionSet, Operation, splat_constant};
use crate::machine::legalize::vector::{assemble, extract, half_of};
use crate::x86_64::isa::Op as X;

/// The control of `vpermq` that exchanges the two middle quadwords.
const EXCHANGE_MIDDLE: usize = 0b11_01_10_00;

/// An index of `pshufb` that gives zero.
const NOTHING: usize = 0x80;

pub(super) fn expand(builder: &mut Builder<'_>, Operation { node, ty, left, right, set, .. }: Operation) -> Node {
    let function = &*builder.function;
    let lanes = function.constant_lanes(function.operand(node, 2)).expect("a shuffle's indices are constant");
    let count = ty.lanes() as usize * if left == right { 1 } else { 2 };
    let indices: Vec<usize> = lanes.map(|index| index as usize % count).collect();
    let size = ty.lane().bytes() as usize;
    let pattern: Vec<usize> = indices.iter().flat_map(|index| index * size..(index + 1) * size).collect();
    let mut shuffler = Shuffler { builder, ty, sources: [left, right], set };
    let result = match (ty.is_wide(), set.has(Extension::Avx2)) {
        _ if ty.is_extra_wide() => shuffler.by_table(&pattern),
        (false, _) => shuffler.within_halves(&pattern),
        (true, true) => Some(shuffler.across_halves(&pattern)),
        (true, false) => shuffler.by_halves(&indices),
    };
    result.unwrap_or_else(|| {
        assemble(builder, ty, |builder, place| {
            let index = indices[place as usize];
            extract(builder, [left, right][index / indices.len()], (index % indices.len()) as u64)
        })
    })
}

/// The pattern in units of `size` bytes, if it keeps those whole.
fn in_units(pattern: &[usize], size: usize) -> Option<Vec<usize>> {
    let is_whole = |unit: &[usize]| unit[0].is_multiple_of(size) && unit.iter().copied().eq(unit[0]..unit[0] + size);
    pattern.chunks(size).map(|unit| is_whole(unit).then_some(unit[0] / size)).collect()
}

/// Four choices of one in four, as an immediate.
fn control(choices: &[usize]) -> usize {
    choices.iter().rev().fold(0, |control, choice| control << 2 | (choice % 4))
}

/// The narrow pattern that a wide one follows in each half, if there is one.
fn repeated(pattern: &[usize]) -> Option<Vec<usize>> {
    let (low, high) = pattern.split_at(16);
    let narrow =
        |(&low, &high): (&usize, &usize)| (low % 32 < 16 && high == low + 16).then(|| low / 32 * 16 + low % 16);
    low.iter().zip(high).map(narrow).collect()
}

/// Where a byte is once the two middle quadwords of its vector have changed places.
fn exchanged(byte: usize) -> usize {
    if matches!(byte % 32, 8..24) { byte ^ 24 } else { byte }
}

struct Shuffler<'s, 'f> {
    builder: &'s mut Builder<'f>,
    ty: Type,
    sources: [Node; 2],
    set: InstructionSet,
}

impl Shuffler<'_, '_> {
    fn apply(&mut self, op: X, operands: &[Node]) -> Node {
        instruction(self.builder, op, self.ty, operands)
    }

    fn apply_with(&mut self, op: X, operands: &[Node], control: usize) -> Node {
        instruction_with(self.builder, op, self.ty, operands, control as u8)
    }

    /// A vector as wide as the result, with these lanes over and over.
    fn constant(&mut self, lane: Lane, lanes: &[usize]) -> Node {
        let ty = lane.scalar().vector(self.ty.bits()).expect("a lane");
        self.builder.vector_constant(ty, lanes.iter().cycle().map(|&lane| lane as u128))
    }

    /// Follows a narrow pattern. With SSSE3 it follows any.
    fn within_halves(&mut self, pattern: &[usize]) -> Option<Node> {
        let source = self.sources[pattern[0] / 16];
        let is_single = pattern.iter().all(|byte| byte / 16 == pattern[0] / 16);
        match in_units(pattern, 4) {
            Some(units) if is_single && control(&units) == control(&[0, 1, 2, 3]) => return Some(source),
            Some(units) if is_single => return Some(self.apply_with(X::Pshufd, &[source], control(&units))),
            Some(units) if units[0] / 4 == units[1] / 4 && units[2] / 4 == units[3] / 4 => {
                return Some(self.apply_with(X::Shufps, &[source, self.sources[units[2] / 4]], control(&units)));
            }
            _ => {}
        }
        let special = self.interleave(pattern).or_else(|| self.pack(pattern)).or_else(|| self.slide(pattern));
        special.or_else(|| match self.set.has(Extension::Ssse3) {
            true => Some(self.by_bytes(pattern, &self.sources.clone(), |byte, _| byte / 16)),
            false => self.words(source, &in_units(pattern, 2).filter(|_| is_single)?),
        })
    }

    /// The even and the odd lanes come, in order, from the lower or the upper halves of the sources.
    fn interleave(&mut self, pattern: &[usize]) -> Option<Node> {
        let choices = [[X::Punpcklbw, X::Punpckhbw], [X::Punpcklwd, X::Punpckhwd], [X::Punpckldq, X::Punpckhdq]];
        let (ops, from) = choices.into_iter().zip([1, 2, 4]).find_map(|(ops, size)| {
            let (units, count) = (in_units(pattern, size)?, 16 / size);
            let (from, start) = ([units[0] / count, units[1] / count], pattern[0] % 16 / 8 * count / 2);
            (0..count).all(|place| units[place] == from[place % 2] * count + start + place / 2).then_some((ops, from))
        })?;
        Some(self.apply(ops[pattern[0] % 16 / 8], &from.map(|source| self.sources[source])))
    }

    /// The even or the odd bytes or words of both sources. The instructions saturate, so each is first made to fit.
    fn pack(&mut self, pattern: &[usize]) -> Option<Node> {
        let is_every_other = |&size: &usize| {
            in_units(pattern, size).is_some_and(|units| units.iter().copied().eq((units[0] % 2..32 / size).step_by(2)))
        };
        let size = [1, 2].into_iter().find(is_every_other)?;
        let (is_odd, wider) = (pattern[0] != 0, Type::int(16 * size as u32)?.vector(self.ty.bits())?);
        let has_unsigned = size == 1 || self.set.has(Extension::Sse41);
        let (half, mask) = (8 * size as u128, (1 << (8 * size)) - 1);
        let fitted = self.sources.map(|source| {
            let mut value = self.builder.convert(Op::Bitcast, wider, source);
            let steps: &[(Op, u128)] = match (has_unsigned, is_odd) {
                (true, false) => &[(Op::And, mask)],
                (true, true) => &[(Op::LShr, half)],
                (false, false) => &[(Op::Shl, half), (Op::AShr, half)],
                (false, true) => &[(Op::AShr, half)],
            };
            for &(op, operand) in steps {
                let operand = splat_constant(self.builder, wider, operand);
                value = self.builder.binary(op, value, operand);
            }
            value
        });
        let on_words = if has_unsigned { X::Packusdw } else { X::Packssdw };
        Some(self.apply(if size == 1 { X::Packuswb } else { on_words }, &fitted))
    }

    /// The end of one source and then the start of one.
    fn slide(&mut self, pattern: &[usize]) -> Option<Node> {
        let (from, distance) = ([pattern[0] / 16, pattern[15] / 16], pattern[0] % 16);
        let expected = (distance..distance + 16).map(|byte| from[byte / 16] * 16 + byte % 16);
        let [low, high] = expected.eq(pattern.iter().copied()).then(|| from.map(|source| self.sources[source]))?;
        if self.set.has(Extension::Ssse3) {
            return Some(self.apply_with(X::Palignr, &[high, low], distance));
        }
        let parts = [self.apply_with(X::Psrldq, &[low], distance), self.apply_with(X::Pslldq, &[high], 16 - distance)];
        Some(self.apply(X::Por, &parts))
    }

    /// Each quadword is any four words of one quadword of `source`.
    fn words(&mut self, source: Node, words: &[usize]) -> Option<Node> {
        let [low, high] = [words[0] / 4, words[4] / 4];
        (0..8).all(|place| words[place] / 4 == [low, high][place / 4]).then(|| {
            let moved = self.apply_with(X::Pshufd, &[source], control(&[2 * low, 2 * low + 1, 2 * high, 2 * high + 1]));
            let lower = self.apply_with(X::Pshuflw, &[moved], control(&words[..4]));
            self.apply_with(X::Pshufhw, &[lower], control(&words[4..]))
        })
    }

    /// Picks bytes from each of `tables` that has some. `table_of` says which has a byte for a place.
    fn by_bytes(&mut self, pattern: &[usize], tables: &[Node], table_of: impl Fn(usize, usize) -> usize) -> Node {
        let mut result = None;
        for (number, &table) in tables.iter().enumerate() {
            let pick =
                |(place, &byte): (usize, &usize)| if table_of(byte, place) == number { byte % 16 } else { NOTHING };
            let indices: Vec<usize> = pattern.iter().enumerate().map(pick).collect();
            if indices.iter().any(|&index| index != NOTHING) {
                let indices = self.constant(Lane::I8, &indices);
                let part = self.apply(X::Pshufb, &[table, indices]);
                result = Some(result.map_or(part, |earlier| self.apply(X::Por, &[earlier, part])));
            }
        }
        result.expect("each byte is in a table")
    }

    /// Follows any wide pattern, with AVX2.
    fn across_halves(&mut self, pattern: &[usize]) -> Node {
        if let Some(result) = repeated(pattern).and_then(|narrow| self.within_halves(&narrow)) {
            return result;
        }
        if let Some(halves) = in_units(pattern, 16) {
            return self.apply_with(X::Perm2i128, &self.sources.clone(), halves[0] | halves[1] << 4);
        }
        let only = pattern.iter().all(|byte| byte / 32 == pattern[0] / 32).then(|| self.sources[pattern[0] / 32]);
        if (17..32).contains(&pattern[0]) && pattern.iter().copied().eq(pattern[0]..pattern[0] + 32) {
            // The end of one source and then most of the other: each half slides in from the half before it.
            let middle = self.apply_with(X::Perm2i128, &self.sources.clone(), 0x21);
            return self.apply_with(X::Palignr, &[self.sources[1], middle], pattern[0] - 16);
        }
        match (only, in_units(pattern, 8), in_units(pattern, 4)) {
            (Some(source), Some(quadwords), _) => self.apply_with(X::Permq, &[source], control(&quadwords)),
            (None, ..) if let Some(result) = self.with_exchange(pattern) => result,
            (.., Some(doublewords)) => {
                let indices = self.constant(Lane::I32, &doublewords);
                if let Some(source) = only {
                    return self.apply(X::Permd, &[indices, source]);
                }
                let stay = doublewords.iter().map(|unit| unit % 8).eq(0..8);
                let both =
                    self.sources.map(|source| if stay { source } else { self.apply(X::Permd, &[indices, source]) });
                let from_second = doublewords.iter().rev().fold(0, |mask, unit| mask << 1 | (unit / 8));
                self.apply_with(X::Pblendd, &both, from_second)
            }
            _ => {
                let turned = self.sources.map(|source| self.apply_with(X::Permq, &[source], control(&[2, 3, 0, 1])));
                let tables = [self.sources, turned].concat();
                self.by_bytes(pattern, &tables, |byte, place| byte / 32 + 2 * usize::from(byte % 32 / 16 != place / 16))
            }
        }
    }

    /// Looks each unit of 512 bits up in both sources, if the processor does that for units of some size that fits.
    fn by_table(&mut self, pattern: &[usize]) -> Option<Node> {
        let choices = [
            (Lane::I32, X::Permt2d, Extension::Avx512f),
            (Lane::I16, X::Permt2w, Extension::Avx512bw),
            (Lane::I8, X::Permt2b, Extension::Avx512vbmi),
        ];
        let (lane, op, units) = choices
            .into_iter()
            .filter(|choice| self.set.has(choice.2))
            .find_map(|(lane, op, _)| Some((lane, op, in_units(pattern, lane.scalar().bytes() as usize)?)))?;
        let indices = self.constant(lane, &units);
        Some(self.apply(op, &[self.sources[0], indices, self.sources[1]]))
    }

    /// Taking every other lane is a narrow pattern and then an exchange; interleaving is the reverse.
    fn with_exchange(&mut self, pattern: &[usize]) -> Option<Node> {
        if let Some(narrow) = repeated(&(0..32).map(|place| pattern[exchanged(place)]).collect::<Vec<_>>()) {
            let result = self.within_halves(&narrow)?;
            return Some(self.apply_with(X::Permq, &[result], EXCHANGE_MIDDLE));
        }
        let narrow = repeated(&pattern.iter().copied().map(exchanged).collect::<Vec<_>>())?;
        self.sources = self.sources.map(|source| self.apply_with(X::Permq, &[source], EXCHANGE_MIDDLE));
        self.within_halves(&narrow)
    }

    /// Two narrow shuffles, if neither needs more than two halves of the sources.
    fn by_halves(&mut self, indices: &[usize]) -> Option<Node> {
        let count = indices.len() / 2;
        let mut one = |indices: &[usize]| {
            let first = indices[0] / count;
            let second = indices.iter().map(|index| index / count).find(|&half| half != first).unwrap_or(first);
            indices.iter().all(|index| [first, second].contains(&(index / count))).then(|| {
                let [a, b] = [first, second].map(|half| half_of(self.builder, self.sources[half / 2], half % 2));
                let narrow = indices.iter().map(|index| index % count + if index / count == first { 0 } else { count });
                self.builder.shuffle(a, b, narrow)
            })
        };
        let halves = [one(&indices[..count])?, one(&indices[count..])?];
        Some(self.builder.operation(Op::Concat, self.ty, &halves, 0))
    }
}
