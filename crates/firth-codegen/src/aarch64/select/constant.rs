//! How constants and the addresses of symbols and slots are made.

use firth_ir::eval::from_lanes;
use firth_ir::internal::*;
use firth_ir::{Handle, Linkage, Node, Op as Ir, RelocationModel, Symbol, TlsModel, Type};
use firth_regalloc::Origin;

use super::Selector;
use crate::aarch64::features::Feature;
use crate::aarch64::isa::*;
use crate::machine::{Kind, set_of, written_to};

impl Selector<'_> {
    pub(super) fn leaf(&mut self, node: Node, half: usize, may_hoist: bool) -> Reg {
        let data = self.function.node(node);
        match (data.op, self.function.constant_halves(node)) {
            (Ir::Param, _) => self.params[data.payload as usize][half],
            (Ir::Symbol, _) => self.symbol_value(Symbol::new(data.payload as usize), may_hoist),
            (Ir::SlotAddress, _) => {
                self.anchored(Op::Locate, Address::at(Anchor::Slot(data.payload as u32)), may_hoist)
            }
            (_, Some([bits, _])) if data.ty.is_int() => {
                self.hoistable_int(data.ty, (bits >> (64 * half)) as i64, may_hoist)
            }
            (_, Some(bits)) => self.float_bits(data.ty.half(), bits[half], may_hoist),
            _ if data.ty == Type::Bool => self.int(data.ty, 0),
            _ => self.new_value(self.register_type(data.ty)),
        }
    }

    pub(super) fn int(&mut self, ty: Type, value: i64) -> Reg {
        self.hoistable_int(ty, value, true)
    }

    fn hoistable_int(&mut self, ty: Type, value: i64, may_hoist: bool) -> Reg {
        let kind = Kind::of(ty);
        let value = if kind == Kind::Int32 { i64::from(value as u32) } else { value };
        self.remade(kind, Origin::Constant, Inst::bare(Op::Constant).with(value), may_hoist)
    }

    /// A constant in a vector register.
    pub(super) fn float_bits(&mut self, ty: Type, bits: u128, may_hoist: bool) -> Reg {
        let (size, number, byte) = (Size::in_memory(ty), bits as i64, bits & 0xff);
        let repeats = |&lane: &u8| bits == byte * (u128::MAX / ((1 << (8 << lane)) - 1));
        let recipe = match (0..3).find(repeats) {
            Some(lane) => Inst::new(Op::Movi, Size::new(Shape::Full, lane), &[]).with(byte as i64),
            None if size != Size::Q && float_immediate(number, size).is_some() => {
                Inst::new(Op::FmovImm, size, &[]).with(number)
            }
            None if size != Size::Q && constant_steps(SCRATCH, number).len() == 1 => {
                Inst::new(Op::Constant, size, &[]).with(number)
            }
            None => Inst::access(Op::Ldr, size, Reg::NONE, Address::at(self.pool(&[bits], ty.bytes()))),
        };
        self.remade(Kind::of(ty), Origin::Constant, recipe, may_hoist)
    }

    /// The sign bit of each lane.
    pub(super) fn sign_mask(&mut self, ty: Type) -> Reg {
        let sign = 1 << (ty.lane().bits() - 1);
        self.float_bits(ty, if ty.is_vector() { from_lanes(ty, std::iter::repeat(sign)) } else { sign }, true)
    }

    /// A register that holds `address`, which has no register in it.
    pub(super) fn locate(&mut self, address: Address) -> Reg {
        self.anchored(Op::Locate, address, !matches!(address.anchor, Anchor::Slot(_) | Anchor::Incoming))
    }

    pub(super) fn anchored(&mut self, op: Op, address: Address, may_hoist: bool) -> Reg {
        self.remade(Kind::Int64, Origin::Constant, Inst::access(op, Size::X, Reg::NONE, address), may_hoist)
    }

    /// The anchor of a symbol that lies within the reach of `adrp`. One that may be missing does not.
    pub(super) fn direct_anchor(&self, symbol: Symbol) -> Option<Anchor> {
        let data = &self.symbols[symbol];
        // GNU's assembler and linker between them lose the offset of a local symbol's entry in the GOT.
        let is_near = !self.has(Feature::LargeModel) || matches!(data.linkage, Linkage::Private | Linkage::Internal);
        let is_linked_in = self.symbols.binds_locally(symbol) && is_near || self.is_near_when_static();
        let is_direct = is_linked_in && data.thread_local.is_none() && (data.defined || data.linkage != Linkage::Weak);
        is_direct.then_some(Anchor::Symbol(symbol.index() as u32, Access::Direct))
    }

    /// Whether every symbol lies within that reach, as the program is linked at a fixed address.
    pub(super) fn is_near_when_static(&self) -> bool {
        self.symbols.relocation_model == RelocationModel::Static && !self.has(Feature::LargeModel)
    }

    fn symbol_value(&mut self, symbol: Symbol, may_hoist: bool) -> Reg {
        let through = |access| Anchor::Symbol(symbol.index() as u32, access);
        if self.symbols[symbol].thread_local.is_none() {
            let anchor = self.direct_anchor(symbol).unwrap_or(through(Access::Got));
            return self.anchored(Op::Locate, Address::at(anchor), may_hoist);
        }
        let offset = match self.thread_model(symbol) {
            TlsModel::LocalExec => {
                let (base, add) = (self.thread_pointer(), Inst::bare(Op::AddImm).to(through(Access::ThreadOffset)));
                let high = self.compute_as(add.modified(Modifier::Lsl, 12), Type::I64, &[base]);
                return self.compute_as(add, Type::I64, &[high]);
            }
            TlsModel::InitialExec => {
                self.anchored(Op::Locate, Address::at(through(Access::GotThreadOffset)), may_hoist)
            }
            // The descriptor's function keeps all other registers.
            _ => {
                let (offset, call) =
                    (self.new_value(Type::I64), Inst::bare(Op::ThreadOffset).to(through(Access::ThreadDescriptor)));
                self.emit_with(call, &[written_to(offset, general(0))], set_of(&[general(0), general(1)]));
                self.code.frame.calls = true;
                offset
            }
        };
        let base = self.thread_pointer();
        self.compute(Op::Add, Type::I64, &[base, offset])
    }

    pub(super) fn thread_pointer(&mut self) -> Reg {
        self.compute(Op::ThreadPointer, Type::I64, &[])
    }
}
