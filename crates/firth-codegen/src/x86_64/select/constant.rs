//! How constants and the addresses of symbols and slots are made.

use firth_ir::internal::*;
use firth_ir::{Handle, Node, Op as Ir, RelocationModel, Symbol, SymbolKind, TlsModel, Type};
use firth_regalloc::Origin;

use super::{Extension, Selector, written_to};
use crate::machine::Kind;
use crate::x86_64::constraints::CALLER_SAVED;
use crate::x86_64::isa::*;

/// The address that holds the thread pointer.
pub(super) const THREAD_POINTER: Address = Address { segment: Segment::Fs, ..Address::NULL };

impl Selector<'_> {
    pub(super) fn leaf(&mut self, node: Node, half: usize, may_hoist: bool) -> Reg {
        let data = self.function.node(node);
        match (data.op, self.function.constant_pieces(node)) {
            (Ir::Param, _) => self.params[data.payload as usize][half],
            (Ir::Symbol, _) => self.symbol_value(Symbol::new(data.payload as usize), 0, may_hoist),
            (Ir::SlotAddress, _) => self.address_value(Address::at(Anchor::Slot(data.payload as u32)), false),
            (_, Some([bits, ..])) if data.ty.is_int() => {
                self.hoistable_int(data.ty, (bits >> (64 * half)) as i64, may_hoist)
            }
            (_, Some(bits)) if self.is_pair(data.ty) => {
                self.hoistable_vector(data.ty.half(), [bits[half]; 4], may_hoist)
            }
            (_, Some(bits)) => self.hoistable_vector(data.ty, bits, may_hoist),
            _ => self.new_value(self.register_type(data.ty)),
        }
    }

    pub(super) fn int(&mut self, ty: Type, value: i64) -> Reg {
        self.hoistable_int(ty, value, true)
    }

    fn hoistable_int(&mut self, ty: Type, value: i64, may_hoist: bool) -> Reg {
        let kind = Kind::of(ty);
        let value = if kind == Kind::Int32 { i64::from(value as u32) } else { value };
        let size = if u32::try_from(value).is_ok() { Size::L } else { Size::Q };
        self.remade(kind, Origin::Constant, Inst::binary(Op::Mov, size, RAX, value), may_hoist)
    }

    /// A constant in a vector register. A wide one repeats `bits`.
    pub(super) fn vector_bits(&mut self, ty: Type, bits: u128) -> Reg {
        self.hoistable_vector(ty, [bits; 4], true)
    }

    fn hoistable_vector(&mut self, ty: Type, bits: [u128; 4], may_hoist: bool) -> Reg {
        let kind = Kind::of(ty);
        let (origin, recipe) = match bits {
            [0, 0, 0, 0] => (Origin::Constant, Inst::unary(Op::Clear, Size::X, XMM0)),
            _ if bits == [u128::MAX; 4] && (!ty.is_wide() || self.has(Extension::Avx2)) => {
                (Origin::Constant, Inst::unary(Op::AllOnes, kind.size(), XMM0))
            }
            _ => {
                let address = Address::at(self.pool(&bits, kind.bytes().into()));
                (Origin::Memory, Inst::binary(kind.transfer(), kind.size(), XMM0, address))
            }
        };
        self.remade(kind, origin, recipe, may_hoist)
    }

    /// The address of the first `bytes` of `bits` in read-only memory.
    pub(super) fn pooled(&mut self, bits: u128, bytes: u32) -> Address {
        Address::at(self.pool(&[bits], bytes))
    }

    /// A register that holds `address`, which has no register in it.
    pub(super) fn address_value(&mut self, mut address: Address, may_hoist: bool) -> Reg {
        if let Anchor::Symbol(number, access @ Access::Direct) = &mut address.anchor {
            // A linker takes a distance to a library's function for that of a call, and would not give the program the
            // address that the library sees. A kernel starts far from where it is linked, and computes with the latter.
            let symbol = Symbol::new(*number as usize);
            let is_foreign = self.symbols[symbol].kind != SymbolKind::Data && !self.symbols.binds_locally(symbol);
            if is_foreign || self.options.conventions.needs_fixed_addresses() {
                *access = Access::Absolute;
            }
        }
        self.remade(Kind::Int64, Origin::Constant, Inst::binary(Op::Lea, Size::Q, RAX, address), may_hoist)
    }

    /// The place of `symbol`, if an instruction can name it without a register.
    pub fn direct_address(&self, symbol: Symbol) -> Option<Address> {
        let (data, number) = (&self.symbols[symbol], symbol.index() as u32);
        if data.thread_local.is_some() {
            let local = Address { anchor: Anchor::Symbol(number, Access::ThreadOffset), ..THREAD_POINTER };
            return (self.thread_model(symbol) == TlsModel::LocalExec).then_some(local);
        }
        let is_direct = self.symbols.binds_locally(symbol) || self.symbols.relocation_model == RelocationModel::Static;
        // An executable gets its own copy of a library's data, unless the symbol may be missing.
        let is_copied = self.symbols.relocation_model == RelocationModel::Pie
            && (&data.kind, data.linkage) == (&SymbolKind::Data, firth_ir::Linkage::External);
        ((is_direct || is_copied) && !self.is_far(symbol))
            .then_some(Address::at(Anchor::Symbol(number, Access::Direct)))
    }

    /// The address of `symbol` plus `offset`, which must be zero unless the symbol has a direct address.
    pub(super) fn symbol_value(&mut self, symbol: Symbol, offset: i32, may_hoist: bool) -> Reg {
        let through = |access| Address::at(Anchor::Symbol(symbol.index() as u32, access));
        match (self.symbols[symbol].thread_local.map(|_| self.thread_model(symbol)), self.direct_address(symbol)) {
            (None, Some(address)) => self.address_value(address.offset(offset), may_hoist),
            (None, None) => {
                let load = Inst::binary(Op::Mov, Size::Q, RAX, through(Access::Got));
                self.remade(Kind::Int64, Origin::Constant, load, may_hoist)
            }
            (Some(TlsModel::LocalExec), _) => {
                let base = self.compute(Op::Mov, Type::I64, THREAD_POINTER);
                self.compute(Op::Lea, Type::I64, Address { base, ..through(Access::ThreadOffset).offset(offset) })
            }
            (Some(TlsModel::InitialExec), _) => {
                let offset = self.compute(Op::Mov, Type::I64, through(Access::GotThreadOffset));
                let base = self.compute(Op::Mov, Type::I64, THREAD_POINTER);
                self.compute(Op::Lea, Type::I64, Address::indexed(base, offset, 1))
            }
            (Some(_), _) => {
                let (result, immediate) = (self.new_value(Type::I64), self.runtime_index("__tls_get_addr").into());
                let call = Inst {
                    immediate,
                    ..Inst::unary(Op::ThreadLocalCall, Size::None, through(Access::ThreadDescriptor))
                };
                self.emit_with(call, &[written_to(result, RAX)], CALLER_SAVED);
                self.code.frame.calls = true;
                if !self.options.conventions.uses_descriptors {
                    return result;
                }
                let base = self.compute(Op::Mov, Type::I64, THREAD_POINTER);
                self.compute(Op::Lea, Type::I64, Address::indexed(base, result, 1))
            }
        }
    }
}
