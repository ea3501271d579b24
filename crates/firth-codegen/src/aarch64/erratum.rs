//! Erratum 843419 of the Cortex-A53: it may access a wrong address after an `adrp` at the very end of a page.
//!
//! That takes an access to memory next, and then, at once or one instruction later, another that has the result of the
//! `adrp` for its base. Only a linker knows where pages end.

use crate::target::Erratum;

pub const ERRATUM: Erratum = Erratum { linker_flag: "--fix-cortex-a53-843419", is_in };

const PAGE: u64 = 4096;

fn is_in(address: u64, code: &[u8]) -> bool {
    let words = code.as_chunks::<4>().0;
    let word = |index: usize| words.get(index).map_or(0, |&bytes| u32::from_le_bytes(bytes));
    let mut at_page_ends = (0..words.len()).filter(|&index| (address + 4 * index as u64) % PAGE >= PAGE - 8);
    at_page_ends.any(|index| is_sequence([0, 1, 2, 3].map(|later| word(index + later))))
}

fn is_sequence([first, second, rest @ ..]: [u32; 4]) -> bool {
    let (is_adrp, register) = (first & 0x9f00_0000 == 0x9000_0000, first & 31);
    let is_access = second & 0x0a00_0000 == 0x0800_0000;
    let has_unsigned_offset = |word: u32| word & 0x3b00_0000 == 0x3900_0000;
    let reloads_register = second & 0x3fc0_001f == 0x3940_0000 | register;
    let uses_register = rest.into_iter().any(|word| has_unsigned_offset(word) && word >> 5 & 31 == register);
    is_adrp && is_access && !reloads_register && uses_register
}

#[cfg(test)]
mod tests {
    use super::is_in;

    #[test]
    fn only_the_whole_sequence_at_the_end_of_a_page_counts() {
        // adrp x0, .;  ldr x1, [x2];  ldr x0, [x0];  ldr x3, [x0, 8];  nop
        let [adrp, other, reload, access, nop] = [0x9000_0000_u32, 0xf940_0041, 0xf940_0000, 0xf940_0403, 0xd503_201f];
        let at = |address, words: &[u32]| is_in(address, &Vec::from_iter(words.iter().flat_map(|it| it.to_le_bytes())));
        assert!(at(0x1ff8, &[adrp, other, access]) && at(0x1ff8, &[nop, adrp, other, nop, access]));
        assert!(!at(0x1ff4, &[adrp, other, access]) && !at(0x1ff8, &[adrp, other, nop, nop, access]));
        assert!(!at(0x1ff8, &[adrp, reload, access]) && !at(0x1ff8, &[adrp, nop, access]));
    }
}
