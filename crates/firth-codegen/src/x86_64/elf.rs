//! What the System V ABI for x86-64 says about object files and unwinding.

use object::elf;

use crate::compiled::{RelocationKind, UnwindStep};
use crate::object::{Platform, RelocationSpelling, relocations};

const STACK_POINTER: u16 = 7;
pub const RETURN_ADDRESS: u16 = 16;
const BREAKPOINT: u8 = 0xcc;
/// `jmp *0(%rip)`
const JUMP_THROUGH_MEMORY: [u8; 6] = [0xff, 0x25, 0, 0, 0, 0];
const INDIRECT_BRANCH_TRACKING: u32 = 1;
const SHADOW_STACK: u32 = 2;
/// `SHF_X86_64_LARGE`.
const LARGE_SECTION: elf::SectionFlags = elf::SectionFlags(0x1000_0000);

pub const PLATFORM: Platform = Platform {
    machine: elf::EM_X86_64,
    relocation_kinds: RELOCATION_KINDS,
    relocation,
    patch: |_, _, place, address| {
        i32::try_from(address.wrapping_sub(place) as i64).ok().map(|distance| distance as u32)
    },
    code_align: 1,
    code_symbol: None,
    code_padding: BREAKPOINT,
    import_stub: &JUMP_THROUGH_MEMORY,
    import_fields: &[(2, RelocationKind::Relative, -4)],
    describes_thread_locals: true,
    descriptor_function: None,
    unwind_section_type: elf::SHT_X86_64_UNWIND,
    return_address_register: RETURN_ADDRESS,
    entry_state: &[
        UnwindStep::FrameAddress { register: STACK_POINTER, offset: 8 },
        UnwindStep::Saved { register: RETURN_ADDRESS, offset: -8 },
    ],
    protection_property,
    large_data_threshold: |options| options.conventions.large_data_threshold(),
    large_section: (LARGE_SECTION, 'l'),
};

fn protection_property(options: &crate::Options) -> Option<(u32, u32)> {
    let implied = options.mark_indirect_targets.then_some(INDIRECT_BRANCH_TRACKING | SHADOW_STACK);
    let kinds = options.conventions.control_flow_protection.or(implied).filter(|&kinds| kinds != 0)?;
    Some((elf::GNU_PROPERTY_X86_FEATURE_1_AND.0, kinds))
}

relocations! {
    Absolute64         R_X86_64_64              "" "";
    Absolute32         R_X86_64_32              "" "";
    Absolute32Signed   R_X86_64_32S             "" "";
    Relative           R_X86_64_PC32            "" "";
    Call               R_X86_64_PLT32           "" "@PLT";
    Got                R_X86_64_GOTPCREL        "" "@GOTPCREL";
    GotRelaxable       R_X86_64_GOTPCRELX       "" "@GOTPCREL";
    GotRelaxableWide   R_X86_64_REX_GOTPCRELX   "" "@GOTPCREL";
    TlsLocalExec       R_X86_64_TPOFF32         "" "@tpoff";
    TlsInitialExec     R_X86_64_GOTTPOFF        "" "@gottpoff";
    TlsGeneralDynamic  R_X86_64_TLSGD           "" "@tlsgd";
    TlsDescriptor      R_X86_64_GOTPC32_TLSDESC "" "@tlsdesc";
    TlsDescriptorCall  R_X86_64_TLSDESC_CALL    "" "@tlscall";
    TlsModuleOffset    R_X86_64_DTPOFF64        "" "@dtpoff";
}
