//! The printer: an instruction to the AT&T syntax of GNU `as`.

use std::fmt::{Result, Write};

use super::{Address, Anchor, Form, Inst, Op, Operand, Prefix, Rounding, Segment, Size, Spelling};

/// Writes an anchor with a displacement, as in `table+8`.
type Namer<'a> = &'a mut dyn FnMut(&mut String, Anchor, i32);

/// Appends `inst` to `out`, with no indentation and no newline.
pub fn print(out: &mut String, inst: &Inst, name: Namer<'_>) {
    write_instruction(out, inst, name).expect("writing to a string cannot fail");
}

fn write_instruction(out: &mut String, inst: &Inst, name: Namer<'_>) -> Result {
    out.push_str(match inst.prefix {
        Prefix::None => "",
        Prefix::Lock => "lock ",
        Prefix::Rep => "rep ",
        Prefix::Notrack => "notrack ",
    });
    out.extend(match inst.op.mnemonic().strip_suffix("_vex") {
        Some(name) => ["{vex} v", name],
        None => [if inst.vex { "v" } else { "" }, inst.op.mnemonic()],
    });
    out.push_str(match inst.op.spelling() {
        Spelling::Plain | Spelling::Pseudo => "",
        Spelling::Sized => inst.size.suffix(),
        Spelling::Conditional => inst.cond.name(),
    });
    let row = inst.row();
    let (mut separator, mut rounding) = ("\t", inst.rounding);
    if row.is_some_and(|row| row.has_byte) {
        write!(out, "{}${}", std::mem::replace(&mut separator, ", "), inst.immediate)?;
    }
    for index in (0..3).rev() {
        let Some(operand) = inst.operand(index) else { continue };
        let size = match row.map(|row| row.forms[index]) {
            Some(Form::Value(_, width)) => width.register_size(inst.size),
            _ => inst.size,
        };
        out.push_str(std::mem::replace(&mut separator, ", "));
        if rounding != Rounding::Usual && matches!(size, Size::X | Size::Y | Size::Z) && inst.reg(index).is_some() {
            let direction =
                ["rn-", "rd-", "ru-", "rz-", ""][std::mem::replace(&mut rounding, Rounding::Usual) as usize];
            write!(out, "{{{direction}sae}}, ")?;
        }
        if index == 0 && inst.has_three_address_form() {
            write!(out, "{}, ", inst.tied.name(if inst.op.gives_mask() { inst.size } else { size }))?;
        }
        if matches!(inst.op, Op::Call | Op::Jmp) && !matches!(operand, Operand::Target(_)) {
            out.push('*');
        }
        match operand {
            Operand::Reg(reg) => write!(out, "{}", reg.name(size))?,
            Operand::Imm(value) => write!(out, "${value}")?,
            Operand::Mem(address) => write_address(out, &address, size, name)?,
            Operand::Target(_) => write_displacement(out, &inst.address, name)?,
        }
    }
    if let Some(mask) = inst.masking.register() {
        write!(out, "{{{}}}{}", mask.name(Size::None), if inst.masking.merges() { "" } else { "{z}" })?;
    }
    Ok(())
}

impl Address {
    /// Appends the address to `out` as a memory operand.
    pub fn print(&self, out: &mut String, name: Namer<'_>) {
        write_address(out, self, Size::Q, name).expect("writing to a string cannot fail");
    }
}

/// `size` is that of the index, if that is a vector.
fn write_address(out: &mut String, address: &Address, size: Size, name: Namer<'_>) -> Result {
    out.push_str(match address.segment {
        Segment::None => "",
        Segment::Fs => "%fs:",
        Segment::Gs => "%gs:",
    });
    let has_register = address.base.is_some() || address.index.is_some();
    if address.anchor != Anchor::None || address.displacement != 0 || !has_register {
        write_displacement(out, address, name)?;
    }
    if has_register {
        out.push('(');
        if address.base.is_some() {
            write!(out, "{}", address.base.name(Size::Q))?;
        }
        if address.index.is_some() {
            let size = if address.has_vector_index() { size } else { Size::Q };
            write!(out, ",{},{}", address.index.name(size), address.scale)?;
        }
        out.push(')');
    } else if address.is_rip_relative() {
        out.push_str("(%rip)");
    }
    Ok(())
}

fn write_displacement(out: &mut String, address: &Address, name: Namer<'_>) -> Result {
    if address.anchor == Anchor::None {
        return write!(out, "{}", address.displacement);
    }
    name(out, address.anchor, address.displacement);
    Ok(())
}
