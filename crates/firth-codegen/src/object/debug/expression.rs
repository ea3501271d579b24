//! Encodes the expressions that say where a variable is.

use gimli::DwOp;
use gimli::leb128::write::Leb128;
use gimli::write::Expression;
use object::elf;

use super::Describer;
use crate::object::dwarf_writer::address;
use crate::object::unit::{Definition, SymbolId};
use crate::variables::Term;

/// A register or a number below this is a part of its opcode.
const SHORT_FORMS: u64 = 32;

#[derive(Default)]
struct Bytecode {
    bytes: Vec<u8>,
    /// The addresses that the linker fills in, each with the number of bytes that come before it.
    addresses: Vec<(usize, SymbolId)>,
}

impl Bytecode {
    fn op(&mut self, op: DwOp) -> &mut Self {
        self.bytes.push(op.0);
        self
    }

    fn unsigned(&mut self, number: impl Into<u64>) -> &mut Self {
        self.bytes.extend(Leb128::unsigned(number.into()).bytes());
        self
    }

    fn signed(&mut self, number: i32) -> &mut Self {
        self.bytes.extend(Leb128::signed(number.into()).bytes());
        self
    }

    /// One of the opcodes from `first` on, or else `general` and the number.
    fn numbered(&mut self, first: DwOp, general: DwOp, number: impl Into<u64>) -> &mut Self {
        match number.into() {
            number @ ..SHORT_FORMS => self.op(DwOp(first.0 + number as u8)),
            number => self.op(general).unsigned(number),
        }
    }

    fn register(&mut self, register: u16) -> &mut Self {
        self.numbered(gimli::DW_OP_reg0, gimli::DW_OP_regx, register)
    }

    fn register_plus(&mut self, register: u16, offset: i32) -> &mut Self {
        self.numbered(gimli::DW_OP_breg0, gimli::DW_OP_bregx, register).signed(offset)
    }

    fn value_at_entry(&mut self, register: u16) -> &mut Self {
        let inner = std::mem::take(&mut Bytecode::default().register(register).bytes);
        self.op(gimli::DW_OP_entry_value).unsigned(inner.len() as u64).bytes.extend(inner);
        self
    }

    fn finish(self) -> Expression {
        if self.addresses.is_empty() {
            return Expression::raw(self.bytes);
        }
        let (mut expression, mut written) = (Expression::new(), 0);
        let copy = |to: &mut Expression, bytes: &[u8]| bytes.iter().for_each(|&byte| to.op(DwOp(byte)));
        for (place, symbol) in self.addresses {
            copy(&mut expression, &self.bytes[written..place]);
            expression.op_addr(address(symbol));
            written = place;
        }
        copy(&mut expression, &self.bytes[written..]);
        expression
    }
}

impl Describer<'_> {
    /// The expression for `terms`, unless this unit cannot say one of them.
    pub(super) fn expression(&mut self, terms: &[Term]) -> Option<Expression> {
        let mut code = Bytecode::default();
        for &term in terms {
            match term {
                Term::Register(register, offset) => code.register_plus(register, offset),
                Term::Frame(home) => code.register_plus(home.register, home.offset),
                Term::Incoming(offset) => code.op(gimli::DW_OP_fbreg).signed(offset),
                Term::AtEntry(_) if self.unit.dwarf_version() < 5 => return None,
                Term::AtEntry(register) => code.value_at_entry(register),
                Term::Number(number) => code.numbered(gimli::DW_OP_lit0, gimli::DW_OP_constu, number),
                Term::Symbol(number) => {
                    // To name a symbol of another unit would make the linker look for it.
                    let symbol = self.unit.symbols.get(number as usize)?;
                    (symbol.definition == Definition::Piece && symbol.kind != elf::STT_TLS).then_some(())?;
                    self.push_address(&mut code, SymbolId(number))
                }
                Term::Load(bytes) => code.op(gimli::DW_OP_deref_size).unsigned(bytes),
                Term::Apply(operation) => code.op(operation),
                Term::InRegister(register) => code.register(register),
                Term::Piece(bytes) => code.op(gimli::DW_OP_piece).unsigned(bytes),
            };
        }
        Some(code.finish())
    }

    /// The location of a variable that has a symbol.
    pub(super) fn location_of_symbol(&mut self, symbol: SymbolId) -> Option<Expression> {
        let mut code = Bytecode::default();
        let is_thread_local = self.unit.symbol(symbol).kind == elf::STT_TLS;
        if is_thread_local && !self.unit.platform.describes_thread_locals {
            return None;
        }
        self.push_address(&mut code, symbol);
        code.bytes.extend(is_thread_local.then_some(gimli::DW_OP_GNU_push_tls_address.0));
        Some(code.finish())
    }

    fn push_address<'c>(&mut self, code: &'c mut Bytecode, symbol: SymbolId) -> &'c mut Bytecode {
        let Some(table) = &mut self.split_addresses else {
            code.addresses.push((code.bytes.len(), symbol));
            return code;
        };
        let op = match self.unit.symbol(symbol).kind {
            // An offset in a thread's block does not move with the program.
            elf::STT_TLS => gimli::DW_OP_GNU_const_index,
            _ if self.unit.dwarf_version() < 5 => gimli::DW_OP_GNU_addr_index,
            _ => gimli::DW_OP_addrx,
        };
        code.op(op).unsigned(table.index(address(symbol)))
    }
}
