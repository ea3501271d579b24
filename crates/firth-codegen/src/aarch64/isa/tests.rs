//! Gives the text of every row, with many operands, to LLVM's assembler, which must come to the same words.

use std::io::Write;
use std::process::{Command, Stdio};

use firth_ir::random::Random;

use super::table::{Field, Sizing, View};
use super::*;

/// The sizes that an operation has.
fn sizes(op: Op) -> Vec<Size> {
    use Op::*;
    use Shape::*;
    let (shape, lanes) = match (op, op.row().sizing) {
        (FcvtToDouble, _) => (Scalar, 3..=3),
        (FcvtToSingle, _) => (Scalar, 2..=2),
        (Fcvtl | Fcvtn, _) => (Half, 1..=2),
        (Fcvtxn | Sdot | Udot | Usdot | Bfdot | Urecpe | Ursqrte | Fmlal | Fmlsl | Fmlal2 | Fmlsl2, _) => (Half, 2..=2),
        (Bfcvtn, _) => (Half, 1..=1),
        (MulLane | MlaLane | MlsLane | Smmla | Ummla | Usmmla | Bfmmla | Bfmlalb | Bfmlalt, _) => (Full, 2..=2),
        (FmulLane | FmlaLane | FmlsLane | Frint32z | Frint32x | Frint64z | Frint64x, _) => (Full, 2..=3),
        (Frecpx | Fadd | Fsqrt, _) => (Scalar, 1..=3),
        (Pmul | Pmull | VRev16, _) => (Half, 0..=0),
        (VRev32, _) => (Half, 0..=1),
        (Sqdmulh | Sqrdmulh | Sqrdmlah | Sqrdmlsh | Sqdmull | Sqdmlal | Sqdmlsl, _) => (Half, 1..=2),
        (ScvtfFixed | UcvtfFixed | FcvtzsFixed | FcvtzuFixed | Fcadd | Fcmla, _) => (Full, 1..=3),
        (Aese | Aesd | Aesmc | Aesimc, _) => (Full, 0..=0),
        (_, Sizing::Fixed) if op.mnemonic().starts_with("sha512") => (Full, 3..=3),
        (_, Sizing::Fixed) if ["sha", "sm3", "sm4"].iter().any(|start| op.mnemonic().starts_with(start)) => {
            (Full, 2..=2)
        }
        (
            Shadd | Uhadd | Srhadd | Urhadd | Shsub | Uhsub | Sabd | Saba | Uaba | Smaxp | Sminp | Umaxp | Uminp | VCls,
            _,
        ) => (Half, 0..=2),
        (Smaxv | Sminv | Umaxv | Uminv | Saddlp | Sadalp | Uadalp, _) => (Full, 0..=2),
        (_, Sizing::Width) if matches!(op.row().fields.last(), Some(Field::LanesLeftBy | Field::LanesRightBy)) => {
            (Full, 0..=3)
        }
        (LdrsW, _) => (General, 0..=1),
        (LdrsX, _) => (General, 0..=2),
        (UmovX, _) => (Full, 3..=3),
        (VMul | Mla | Mls | Smin | Smax | Umin | Umax | Uabd | VClz | VRev64 | Addv | Uaddlp | Movi | UmovW, _) => {
            (Full, 0..=2)
        }
        (Dup | DupLane | LaneToScalar | Ins | InsLane, _) | (_, Sizing::Lanes) => (Full, 0..=3),
        (_, Sizing::Int | Sizing::BitField | Sizing::Pair) => (General, 2..=3),
        (_, Sizing::Float | Sizing::Crossing) => (Scalar, 2..=3),
        (_, Sizing::FloatLanes) => (Full, 1..=3),
        (_, Sizing::Narrow | Sizing::NarrowWidth) => (Half, 0..=2),
        (_, Sizing::Width) => (Full, 0..=0),
        (_, Sizing::Access) => (General, 0..=3),
        _ => (General, 3..=3),
    };
    let mut sizes: Vec<Size> = lanes.map(|lane| Size::new(shape, lane)).collect();
    match op {
        Ldr | Str => sizes.extend((0..=4).map(|lane| Size::new(Scalar, lane))),
        Ldp | Stp => sizes.extend((2..=4).map(|lane| Size::new(Scalar, lane))),
        _ if shape == Half => sizes.extend(sizes.clone().iter().map(|size| size.shaped(Full))),
        _ => {}
    }
    sizes
}

fn sample(op: Op, size: Size, random: &mut Random) -> Inst {
    use Modifier::*;
    let mut below = |limit: u32| random.below(limit as _) as u32;
    let (first, width) = (below(27) as u8, size.lane_bits().min(64));
    let mut inst =
        Inst::new(op, size, &[3, 0, 2, 1].map(|step| general(first + step))).when(Cond::ALL[below(14) as usize]);
    (inst.immediate, inst.extra) = (below(width).into(), below(16 >> size.lane) as u8);
    for field in op.row().fields {
        match field {
            Field::Shift => inst = inst.modified([Lsl, Lsr, Asr][below(3) as usize], below(width) as u8),
            Field::Extension => {
                inst = inst.modified([Uxtb, Uxth, Uxtw, Sxtb, Sxth, Sxtw][below(6) as usize], below(5) as u8)
            }
            Field::Arithmetic => inst.immediate = i64::from(below(4096)) << (12 * below(2)),
            Field::Piece => inst = inst.with(below(1 << 16).into()).modified(Lsl, 16 * below(width / 16) as u8),
            Field::Logical => {
                let element = 2 << below(width.ilog2());
                let run = (1u64 << (1 + below(element - 1))) - 1;
                inst.immediate = (run * (u64::MAX / (u64::MAX >> (64 - element)))).rotate_left(below(64)) as i64;
            }
            Field::FloatConstant => {
                let value = f64::from(16 + below(16)) * 2f64.powi(below(8) as i32 - 7) * [1.0, -1.0][below(2) as usize];
                inst.immediate = if size.lane == 2 { (value as f32).to_bits().into() } else { value.to_bits() as i64 };
            }
            Field::Quarters | Field::OddQuarters => inst.immediate = 90 * i64::from(below(4)),
            Field::Register(_, _, View::Chosen) => inst.immediate = below(4).into(),
            Field::VectorConstant => inst.immediate = below(256).into(),
            Field::Extract | Field::Insert | Field::BitNumber => inst.extra = below(width) as u8,
            Field::Target(..) => inst.immediate = 4 * (i64::from(below(16000)) - 8000),
            Field::Memory if below(3) == 0 => {
                inst = inst.with(0).modified([Lsl, Uxtw, Sxtw][below(3) as usize], size.lane * below(2) as u8);
            }
            Field::Memory | Field::PairMemory => {
                inst.regs[2] = Reg::NONE;
                let offsets =
                    [i64::from(below(4096)) << size.lane, (i64::from(below(128)) - 64) << (size.lane * below(2) as u8)];
                inst = inst
                    .with(offsets[usize::from(below(3) > 0)])
                    .modified([Lsl, PreIndex, PostIndex][below(3) as usize], 0);
                if op == Op::Prfm {
                    inst = inst.with(offsets[0]).modified(Lsl, 0);
                }
            }
            _ => {}
        }
    }
    inst
}

#[test]
fn every_row_is_encoded_as_llvm_encodes_its_text() {
    let (mut random, mut cases) = (Random::new(1), Vec::new());
    for &op in ALL.iter().filter(|&&op| op.row().sizing != Sizing::Pseudo && op != Op::Adrp) {
        for size in sizes(op) {
            let samples = (0..60).map(|_| sample(op, size, &mut random));
            let count = cases.len();
            cases.extend(
                samples
                    .filter_map(|inst| Some((print(&inst).replace("\t.", "\t#").replace(" .", " #"), encode(&inst)?))),
            );
            assert!(cases.len() > count, "{op:?} of {size:?} has no encoding");
        }
    }
    let mut assembler = Command::new("llvm-mc-19");
    assembler
        .args(["-triple=aarch64", "-mattr=+v8.6a,+crypto,+sha3,+sm4,+fullfp16,+fp16fml", "-show-encoding"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut child = assembler.spawn().expect("llvm-mc-19 is installed");
    let text: String = cases.iter().map(|(line, _)| format!("{line}\n")).collect();
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    let listing = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    let encodings: Vec<&str> = listing.lines().filter_map(|line| Some(line.split_once("encoding: ")?.1)).collect();
    assert_eq!(encodings.len(), cases.len());
    for ((line, word), expected) in cases.iter().zip(encodings) {
        assert_eq!(
            format!("[{}]", word.to_le_bytes().map(|byte| format!("{byte:#04x}")).join(",")),
            expected,
            "{line}"
        );
    }
}

#[test]
fn constants_take_few_steps_and_come_out_right() {
    for (value, count) in
        [(0, 1), (-1, 1), (0xffff_fffe, 1), (0x1234_5678, 2), (0x0101_0101_0101_0101, 1), (-0x1_0002, 2)]
    {
        let steps = constant_steps(general(0), value);
        let result = steps.iter().fold(0, |old: i64, step| {
            let piece = step.immediate << step.shift;
            let new = match step.op {
                Op::Movn => !piece,
                Op::Movk => old & !(0xffff << step.shift) | piece,
                _ => piece,
            };
            if step.size == Size::W { new & 0xffff_ffff } else { new }
        });
        assert_eq!((result, steps.len()), (value, count));
    }
    assert_eq!([0, -1, 5, 0x1234].map(|value| logical_immediate(value, 64)), [None; 4]);
}
