//! Every row of the table, in every size and scheme, against an independent decoder.

use iced_x86::{Decoder, DecoderOptions, Instruction, OpKind, Register};

use super::*;

/// How many operand choices each row gets. Sixteen put every register in every field.
const CHOICES: usize = 16;

fn sample_address(choice: usize) -> Address {
    let base = Reg::general(choice as u8);
    let index = Reg::general([0, 5, 12, 13, 9][choice % 5]);
    let displacement = [0, 127, -128, 128, 0, -70000, 0][choice % 7];
    let address = match choice % 3 {
        0 => Address::indexed(base, index, 1 << (choice % 4)),
        _ => Address::based(base, 0),
    };
    address.offset(displacement)
}

fn sample_operand(form: Form, size: Size, choice: usize) -> Option<Operand> {
    let register = |width, number: u8| match width {
        Width::Sized | Width::General(_) => Reg::general(number),
        Width::Vector | Width::Part(_) | Width::Xmm(_) => Reg::xmm(number),
        Width::Mask => Reg::mask(number % 8),
        Width::Stack => Reg::st(number % 8),
    };
    Some(match form {
        Form::None => return None,
        Form::Target => Anchor::Label(0).into(),
        Form::Value(Place::Fixed(number), width) => register(width, number).into(),
        Form::Value(Place::Gathered, _) => {
            Address { index: Reg::xmm((choice % CHOICES) as u8), ..sample_address(choice % CHOICES) }.into()
        }
        Form::Value(Place::MemOnly, _) => sample_address(choice % CHOICES).into(),
        Form::Value(Place::RegOrMem, _) if choice / CHOICES % 2 == 1 => sample_address(choice % CHOICES).into(),
        Form::Value(_, width) => register(width, (choice % CHOICES) as u8).into(),
        Form::Immediate(kind) => Operand::Imm(match kind {
            Immediate::One => 1,
            Immediate::Byte => 77,
            Immediate::SignedByte => -100,
            Immediate::Word => 0x1234,
            Immediate::Sized => -0x1234_5678 >> (32 - size.bits().min(32)),
            Immediate::Quad => 0x1234_5678_9abc_def0,
        }),
    })
}

/// `inst` with some of its vectors in the upper registers, and with a mask if it needs one.
fn with_evex(mut inst: Inst, choice: usize) -> Inst {
    for (place, reg) in inst.registers_mut().into_iter().enumerate() {
        if reg.is_physical() && reg.bank() == Bank::Vector && (choice + place) % 3 != 1 {
            *reg = Reg::xmm(reg.number() + 16);
        }
    }
    if inst.address.has_vector_index() {
        inst.masking = Masking::MERGE.by(Reg::mask(1 + choice as u8 % 7));
    }
    if !inst.has_three_address_form() {
        inst.tied = Reg::NONE;
    }
    inst
}

/// Instructions that together cover every row.
pub(crate) fn samples() -> Vec<Inst> {
    let mut samples = Vec::new();
    for (&op, row) in Op::ALL.iter().flat_map(|op| op.rows().iter().map(move |row| (op, row))) {
        let before = samples.len();
        for (size, vex) in Size::ALL.into_iter().flat_map(|size| [(size, false), (size, true)]) {
            for choice in (0..2 * CHOICES).filter(|_| row.allows(size)) {
                let mut inst = Inst { vex, ..Inst::new(op, size).when(Cond::ALL[choice % 16]) };
                for (index, form) in row.forms.into_iter().enumerate() {
                    inst = sample_operand(form, size, choice + 5 * index).map_or(inst, |operand| inst.with(operand));
                }
                inst.tied = Reg::xmm((choice * 7 % 16) as u8);
                let forms = [Some(inst), (vex && op.evex().is_some()).then(|| with_evex(inst, choice))];
                samples.extend(forms.into_iter().flatten().filter(|inst| row.takes(inst, inst.operand_kinds())));
            }
        }
        assert!(samples[before..].iter().any(|inst| std::ptr::eq(inst.row().unwrap(), row)), "{op:?}: unused {row:?}");
    }
    samples
}

/// The name that Intel's manual gives the instruction.
fn intel_mnemonic(inst: &Inst) -> String {
    let name = match inst.op {
        Op::Movabs => "mov",
        Op::Movzb | Op::Movzw => "movzx",
        Op::Movsb | Op::Movsw => "movsx",
        Op::Movsl => "movsxd",
        Op::Cbtw => "cbw",
        Op::Cwtl => "cwde",
        Op::Cltq => "cdqe",
        Op::Cwtd => "cwd",
        Op::Cltd => "cdq",
        Op::Cqto => "cqo",
        Op::Flds | Op::Fldl | Op::Fldt => "fld",
        Op::Filds | Op::Fildl | Op::Fildq => "fild",
        Op::Fstps | Op::Fstpl | Op::Fstpt => "fstp",
        Op::Fistpl | Op::Fistpq => "fistp",
        Op::Fadds => "fadd",
        Op::Fsubp => "fsubrp",
        Op::Fsubrp => "fsubp",
        Op::Fdivp => "fdivrp",
        Op::Fdivrp => "fdivp",
        op => op.mnemonic().trim_end_matches("_vex"),
    };
    let suffix = match inst.op {
        op if is_string_operation(op) => ["b", "w", "d", "q"][inst.size as usize],
        op if op.spelling() == Spelling::Conditional => inst.cond.name(),
        _ => "",
    };
    format!("{}{name}{suffix}", if inst.vex { "v" } else { "" })
}

fn is_string_operation(op: Op) -> bool {
    matches!(op, Op::Movs | Op::Stos | Op::Lods | Op::Scas | Op::Cmps)
}

fn decoded_register(register: Register) -> Reg {
    decoded_register_and_size(register).map_or(Reg::NONE, |(reg, _)| reg)
}

fn decoded_register_and_size(register: Register) -> Option<(Reg, Size)> {
    let name = format!("{register:?}").to_lowercase();
    match (name.strip_prefix("st"), name.strip_suffix('l')) {
        (Some(depth), _) => Reg::parse(&format!("st({depth})")),
        (_, Some(stem)) if stem.starts_with('r') => Reg::parse(&format!("{stem}b")),
        _ => Reg::parse(&name),
    }
}

fn decode(inst: &Inst) -> Instruction {
    let encoded = encode(inst).unwrap_or_else(|| panic!("cannot encode {inst:?}"));
    let decoded = Decoder::new(64, encoded.bytes(), DecoderOptions::NONE).decode();
    assert_eq!(decoded.len(), encoded.bytes().len(), "{inst:?}");
    assert_eq!(format!("{:?}", decoded.mnemonic()).to_lowercase(), intel_mnemonic(inst), "{inst:?}");
    decoded
}

fn assert_address(decoded: &Instruction, address: Address) {
    let (base, index) = (decoded_register(decoded.memory_base()), decoded_register(decoded.memory_index()));
    let (displacement, scale) = (decoded.memory_displacement64() as i32, decoded.memory_index_scale() as u8);
    assert_eq!(Address { base, index, displacement, scale, ..Address::NULL }, address);
}

#[test]
fn every_row_decodes_to_its_operands() {
    for inst in samples() {
        let decoded = decode(&inst);
        let forms = inst.row().unwrap().forms;
        let mut operands: Vec<_> = (0..3).filter_map(|index| Some((inst.operand(index)?, forms[index]))).collect();
        match inst.op {
            op if is_string_operation(op) => continue,
            Op::Xchg if matches!(operands[1].0, Operand::Mem(_)) => operands.reverse(),
            Op::Fxch => operands.insert(0, (Reg::st(0).into(), forms[0])),
            Op::Pblendvb | Op::Blendvps | Op::Blendvpd | Op::Sha256rnds2 if !inst.vex => operands.truncate(2),
            Op::Maskmovdqu => continue,
            _ if inst.row().unwrap().has_byte => operands.push((inst.immediate.into(), Form::None)),
            op if op.gives_mask() && inst.has_three_address_form() => {
                operands.insert(1, (inst.tied.into(), Form::Value(Place::Vvvv, Width::Vector)))
            }
            _ if inst.has_three_address_form() => operands.insert(1, (inst.tied.into(), forms[0])),
            _ => {}
        }
        assert_eq!(decoded.op_count() as usize, operands.len(), "{inst:?}");
        for (index, (operand, form)) in (0..).zip(operands) {
            match (operand, form) {
                (Operand::Reg(reg), Form::Value(_, width)) => {
                    let expected = Some((reg, width.register_size(inst.size)));
                    assert_eq!(decoded_register_and_size(decoded.op_register(index)), expected, "{inst:?}");
                }
                (Operand::Mem(address), _) => {
                    assert_eq!(decoded.op_kind(index), OpKind::Memory, "{inst:?}");
                    assert_address(&decoded, address);
                }
                (Operand::Imm(value), _) => {
                    let mask = u64::MAX >> (64 - inst.size.bits().clamp(8, 64));
                    assert_eq!(decoded.immediate(index) & mask, value as u64 & mask, "{inst:?}");
                }
                _ => assert_eq!(decode(&inst).op_kind(index), OpKind::NearBranch64, "{inst:?}"),
            }
        }
    }
}

#[test]
fn masks_and_rounding_decode() {
    use iced_x86::RoundingControl::*;
    let sum = Inst { vex: true, ..Inst::binary(Op::Addps, Size::Z, Reg::xmm(3), Reg::xmm(20)).tied_to(Reg::xmm(9)) };
    let roundings = [Rounding::Nearest, Rounding::Down, Rounding::Up, Rounding::ToZero, Rounding::Usual];
    for (rounding, expected) in roundings.into_iter().zip([RoundToNearest, RoundDown, RoundUp, RoundTowardZero, None]) {
        for (masking, mask) in [Masking::MERGE, Masking::ZERO].into_iter().cycle().zip((1..8).map(Reg::mask)) {
            let decoded = decode(&Inst { rounding, masking: masking.by(mask), ..sum });
            assert_eq!((decoded.rounding_control(), decoded_register(decoded.op_mask())), (expected, mask));
            assert_eq!(decoded.merging_masking(), masking.merges());
        }
    }
    assert!(decode(&Inst { op: Op::Maxps, rounding: Rounding::Quiet, ..sum }).suppress_all_exceptions());
    assert!(encode(&Inst { size: Size::Y, rounding: Rounding::Up, ..sum }).is_none());
}

#[test]
fn every_shape_of_address_decodes() {
    let registers = || (0..16).map(Reg::general).chain([Reg::NONE]);
    for (base, index) in registers().flat_map(|base| registers().map(move |index| (base, index))) {
        for displacement in [0, 1, -128, 128, i32::MIN].into_iter().filter(|_| index != RSP) {
            let address = Address::indexed(base, index, if index.is_some() { 4 } else { 1 }).offset(displacement);
            assert_address(&decode(&Inst::binary(Op::Mov, Size::L, RCX, address)), address);
        }
    }
}

#[test]
fn a_relative_field_counts_from_the_end_of_the_instruction() {
    let anchor = Anchor::Symbol(3, Access::Direct);
    let encoded = encode(&Inst::binary(Op::Cmp, Size::L, Address::at(anchor).offset(8), 5)).unwrap();
    assert_eq!(encoded.bytes(), [0x83, 0x3d, 0, 0, 0, 0, 5]);
    assert_eq!(encoded.field, Some(Field { offset: 2, kind: FieldKind::Relative, anchor, addend: 3 }));
}

#[test]
fn a_high_byte_cannot_meet_a_rex_prefix() {
    let from_high_byte = |to| encode(&Inst::binary(Op::Movzb, Size::L, to, Reg::high_byte(RAX)));
    assert_eq!(from_high_byte(RCX).unwrap().bytes(), [0x0f, 0xb6, 0xcc]);
    assert!(from_high_byte(R8).is_none());
}

#[test]
fn jumps_of_both_lengths_reach_their_targets() {
    for cond in Cond::ALL.map(Some).into_iter().chain([None]) {
        let inst = Inst::unary(cond.map_or(Op::Jmp, |_| Op::Jcc), Size::None, Anchor::Label(0));
        for reach in [Reach::Short, Reach::Near] {
            let mut bytes = Vec::new();
            jump(&mut bytes, cond, reach, 100);
            let decoded = Decoder::new(64, &bytes, DecoderOptions::NONE).decode();
            assert_eq!(decoded.mnemonic(), decode(&inst.when(cond.unwrap_or(Cond::O))).mnemonic());
            assert_eq!(decoded.near_branch64(), bytes.len() as u64 + 100);
        }
    }
}
