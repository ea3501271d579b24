//! What *ELF for the Arm 64-bit Architecture* says about object files and unwinding.

use object::elf;

use super::features::Feature;
use crate::compiled::{RelocationKind, UnwindStep};
use crate::object::{Platform, RelocationSpelling, relocations};

const STACK_POINTER: u16 = 31;
const RETURN_ADDRESS: u16 = 30;
/// `adrp x16, 0; ldr x16, [x16]; br x16`
const JUMP_THROUGH_MEMORY: [u8; 12] = [0x10, 0, 0, 0x90, 0x10, 0x02, 0x40, 0xf9, 0, 0x02, 0x1f, 0xd6];

pub const PLATFORM: Platform = Platform {
    machine: elf::EM_AARCH64,
    relocation_kinds: RELOCATION_KINDS,
    relocation,
    patch,
    // A word of zeros is an undefined instruction.
    code_padding: 0,
    code_align: 4,
    code_symbol: Some("$x"),
    import_stub: &JUMP_THROUGH_MEMORY,
    import_fields: &[(0, RelocationKind::Page, 0), (4, RelocationKind::PageOffset(3), 0)],
    unwind_section_type: elf::SHT_PROGBITS,
    return_address_register: RETURN_ADDRESS,
    entry_state: &[UnwindStep::FrameAddress { register: STACK_POINTER, offset: 0 }],
    describes_thread_locals: false,
    descriptor_function: super::descriptor::FUNCTION,
    protection_property,
    large_data_threshold: |_| None,
    large_section: (elf::SectionFlags(0x1000_0000), 'l'),
};

fn protection_property(options: &crate::Options) -> Option<(u32, u32)> {
    let marks_targets = options.mark_indirect_targets || Feature::Bti.is_in(options.target);
    let kinds = u32::from(marks_targets) | u32::from(Feature::SignedReturns.is_in(options.target)) << 1;
    (kinds != 0).then_some((elf::GNU_PROPERTY_AARCH64_FEATURE_1_AND.0, kinds))
}

relocations! {
    Absolute64          R_AARCH64_ABS64                       "" "";
    Absolute32          R_AARCH64_ABS32                       "" "";
    Relative            R_AARCH64_PREL32                      "" "";
    Call                R_AARCH64_CALL26                      "" "";
    Jump                R_AARCH64_JUMP26                      "" "";
    Page                R_AARCH64_ADR_PREL_PG_HI21            "" "";
    PageSum             R_AARCH64_ADD_ABS_LO12_NC             ":lo12:" "";
    PageOffset(0)       R_AARCH64_LDST8_ABS_LO12_NC           ":lo12:" "";
    PageOffset(1)       R_AARCH64_LDST16_ABS_LO12_NC          ":lo12:" "";
    PageOffset(2)       R_AARCH64_LDST32_ABS_LO12_NC          ":lo12:" "";
    PageOffset(3)       R_AARCH64_LDST64_ABS_LO12_NC          ":lo12:" "";
    PageOffset(4)       R_AARCH64_LDST128_ABS_LO12_NC         ":lo12:" "";
    GotPage             R_AARCH64_ADR_GOT_PAGE                ":got:" "";
    GotPageOffset       R_AARCH64_LD64_GOT_LO12_NC            ":got_lo12:" "";
    TlsLocalExecHigh    R_AARCH64_TLSLE_ADD_TPREL_HI12        ":tprel_hi12:" "";
    TlsLocalExec        R_AARCH64_TLSLE_ADD_TPREL_LO12_NC     ":tprel_lo12_nc:" "";
    TlsInitialExecPage  R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21   ":gottprel:" "";
    TlsInitialExec      R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC ":gottprel_lo12:" "";
    TlsDescriptorPage   R_AARCH64_TLSDESC_ADR_PAGE21          ":tlsdesc:" "";
    TlsDescriptorOffset R_AARCH64_TLSDESC_LD64_LO12           ":tlsdesc_lo12:" "";
    TlsDescriptorSum    R_AARCH64_TLSDESC_ADD_LO12            ":tlsdesc_lo12:" "";
    TlsDescriptorCall   R_AARCH64_TLSDESC_CALL                "" "";
}

fn patch(kind: RelocationKind, word: u32, place: u64, address: u64) -> Option<u32> {
    use RelocationKind::*;
    let signed = |units: i64, width: u32| {
        matches!(units >> (width - 1), 0 | -1).then_some(units as u32 & u32::MAX >> (32 - width))
    };
    let within_page =
        |scale: u8| (address.trailing_zeros() >= scale.into()).then_some(((address & 0xfff) >> scale << 10) as u32);
    let distance = address.wrapping_sub(place) as i64;
    let field = match kind {
        Relative => signed(distance, 32)?,
        Call | Jump => signed(distance >> 2, 26)?,
        Page | GotPage => {
            let pages = signed((address >> 12) as i64 - (place >> 12) as i64, 21)?;
            (pages & 3) << 29 | (pages >> 2) << 5
        }
        PageSum => within_page(0)?,
        PageOffset(scale) => within_page(scale)?,
        GotPageOffset => within_page(3)?,
        _ => return None,
    };
    Some(word | field)
}

#[test]
fn fields_are_patched_or_refused() {
    use RelocationKind::*;
    assert_eq!(patch(Call, 0x9400_0000, 0x40_0010, 0x40_0000), Some(0x97ff_fffc));
    assert_eq!(patch(Page, 0x9000_0000, 0x40_0ffc, 0x41_1238), Some(0xb000_0080));
    assert_eq!(patch(PageSum, 0x9100_0000, 0, 0x41_1238), Some(0x9108_e000));
    assert_eq!(patch(PageOffset(3), 0xf940_0000, 0, 0x41_1238), Some(0xf941_1c00));
    assert_eq!([patch(PageOffset(4), 0, 0, 0x238), patch(Jump, 0, 0, 1 << 27), patch(Page, 0, 0, 1 << 32)], [None; 3]);
}
