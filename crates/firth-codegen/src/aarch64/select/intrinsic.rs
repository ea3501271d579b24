//! Intrinsics: nodes that name an instruction of the table.
//!
//! The operands are in the order of the text. The first is the old value of the destination if the instruction modifies
//! that, and a constant comes last.

use firth_ir::internal::*;
use firth_ir::{Node, Type};

use super::{Feature, Selector};
use crate::Error;
use crate::aarch64::intrinsic::decode;
use crate::aarch64::isa::*;

/// The form of a product that takes one lane for its last factor.
fn by_lane(op: Op) -> Option<Op> {
    match op {
        Op::VFmul => Some(Op::FmulLane),
        Op::Fmla => Some(Op::FmlaLane),
        Op::Fmls => Some(Op::FmlsLane),
        _ => None,
    }
}

impl Selector<'_> {
    pub(super) fn intrinsic(&mut self, node: Node) -> Result<Reg, Error> {
        let (data, operands) = (self.function.node(node), self.function.operands(node));
        let (ops, size) = decode(data.payload).ok_or_else(|| Error::new("there is no such intrinsic"))?;
        let name = ops[0].mnemonic();
        let fits =
            |ty: Type| ty.is_int() == (size.shape == Shape::General) && ty.bits() <= if ty.is_int() { 64 } else { 128 };
        let choice = ops.iter().find_map(|&op| {
            let (registers, has_constant) = op.plain_operands(size.shape)?;
            let (sources, rest) = operands.split_at_checked(registers - usize::from(op.role() == Role::Write))?;
            let are_constants =
                rest.len() == usize::from(has_constant) && rest.iter().all(|&last| self.ty(last).is_int());
            (are_constants && sources.iter().chain([&node]).all(|&value| fits(self.ty(value))))
                .then_some((op, sources, rest))
        });
        let (op, sources, rest) = choice.ok_or_else(|| Error::new(format!("'{name}' cannot take these operands")))?;
        if let Some(missing) = op.extensions(size).find(|&extension| !self.has(extension)).map(Feature::name) {
            return Err(Error::new(format!(
                "'{name}' needs +{missing} in -march=, or the attribute target(\"+{missing}\")"
            )));
        }
        let inst =
            rest.first().map_or(Some(0), |&last| self.number(last)).map(|number| Inst::new(op, size, &[]).with(number));
        let refusal = || Error::new(format!("the last operand of '{name}' must be a constant within its range"));
        let mut inst = inst.filter(|inst| encode(inst).is_some()).ok_or_else(refusal)?;
        let mut sources = sources.to_vec();
        if let (Some(by_lane), Some(factor)) = (by_lane(op).filter(|_| size.lane >= 2), sources.last_mut())
            && Size::of(self.ty(*factor)).lane == size.lane
            && let Some((source, lane)) = self.repeated_lane(*factor)
        {
            (inst, *factor) = (Inst { op: by_lane, ..inst }.and(lane.0 as u8), source);
        }
        let sources: Vec<Reg> = sources.into_iter().map(|source| self.value(source)).collect();
        Ok(match op.role() {
            Role::Modify => self.compute_as(inst.tied_to(sources[0]), data.ty, &sources[1..]),
            _ => self.compute_as(inst, data.ty, &sources),
        })
    }
}
