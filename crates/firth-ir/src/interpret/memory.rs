//! Memory, as separate objects. The high half of an address numbers the object and the low half is an offset, so an
//! access that strays does not land in a neighbour.

use super::promises::View;
use super::{Stop, Value, undefined};
use crate::{Handle, Symbol, SymbolKind, Symbols, Type};

/// The most bytes that may be alive at once.
const MAX_BYTES: u64 = 1 << 26;

/// Each object starts a page of this size.
const PAGE: usize = 4096;

/// What memory holds before it is written.
const GARBAGE: Byte = Some(0xa5);

/// `None` is poison.
pub(super) type Byte = Option<u8>;

#[derive(Default)]
struct Object {
    /// Empty once the object is dead.
    bytes: Vec<Byte>,
    /// How each byte was last written.
    views: Vec<View>,
    read_only: bool,
}

pub(super) struct Memory {
    /// Null, then the symbols, then what has been on the stack.
    objects: Vec<Object>,
    used: u64,
}

pub(super) fn address_of(symbols: &Symbols, mut symbol: Symbol) -> u64 {
    while let SymbolKind::Alias(target) = symbols[symbol].kind {
        symbol = target;
    }
    (symbol.index() as u64 + 1) << 32
}

pub(super) fn symbol_at(symbols: &Symbols, address: u64) -> Option<Symbol> {
    let symbol = Symbol::new((address >> 32).checked_sub(1)? as usize);
    (address as u32 == 0 && symbol.index() < symbols.len()).then_some(symbol)
}

impl Memory {
    pub fn of_symbols(symbols: &Symbols) -> Result<Memory, Stop> {
        let mut memory = Memory { objects: vec![Object::default()], used: 0 };
        for symbol in symbols.values() {
            let base = memory.allocate(symbol.data.as_ref().map_or(0, |data| data.size))?;
            let Some(data) = &symbol.data else { continue };
            let initial = data.bytes.iter().copied().chain(std::iter::repeat(0));
            memory.write(base, data.size)?.iter_mut().zip(initial).for_each(|(byte, value)| *byte = Some(value));
            for relocation in &data.relocations {
                let minus = relocation.minus.map_or(0, |minus| address_of(symbols, minus));
                let value =
                    address_of(symbols, relocation.symbol).wrapping_sub(minus).wrapping_add_signed(relocation.addend);
                memory.store(base + relocation.offset, relocation.size.into(), Some(value.into()))?;
            }
            memory.objects[(base >> 32) as usize].read_only = symbol.read_only;
        }
        Ok(memory)
    }

    pub fn allocate(&mut self, size: u64) -> Result<u64, Stop> {
        self.objects.push(Object::default());
        let address = (self.objects.len() as u64 - 1) << 32;
        self.renew(address, size).map(|()| address)
    }

    /// Gives an object so many bytes of garbage. A size of zero ends its life.
    pub fn renew(&mut self, address: u64, size: u64) -> Result<(), Stop> {
        let Object { bytes, views, .. } = &mut self.objects[(address >> 32) as usize];
        self.used = (self.used - bytes.len() as u64)
            .checked_add(size)
            .filter(|&used| used <= MAX_BYTES)
            .ok_or(Stop::Exhausted)?;
        *bytes = vec![GARBAGE; size as usize];
        *views = vec![View::default(); size as usize];
        Ok(())
    }

    pub fn read(&mut self, address: u64, length: u64) -> Result<&mut [Byte], Stop> {
        let rest = self
            .objects
            .get_mut((address >> 32) as usize)
            .and_then(|object| object.bytes.get_mut(address as u32 as usize..));
        rest.and_then(|rest| rest.get_mut(..length as usize))
            .ok_or_else(|| undefined("an access outside any living object"))
    }

    pub fn write(&mut self, address: u64, length: u64) -> Result<&mut [Byte], Stop> {
        if self.objects.get((address >> 32) as usize).is_some_and(|object| object.read_only) {
            return Err(undefined("a write to constant data"));
        }
        self.views(address, length)?.fill(View::default());
        self.read(address, length)
    }

    /// How some bytes were last written.
    pub fn views(&mut self, address: u64, length: u64) -> Result<&mut [View], Stop> {
        self.read(address, length)?;
        Ok(&mut self.objects[(address >> 32) as usize].views[address as u32 as usize..][..length as usize])
    }

    pub fn load(&mut self, address: u64, ty: Type) -> Result<Value, Stop> {
        Ok(self
            .read(address, ty.bytes().into())?
            .iter()
            .rev()
            .try_fold(0, |high, &byte| Some(high << 8 | u128::from(byte?))))
    }

    /// Sixteen bytes, of which those that are poison or beyond their object are garbage.
    pub fn peek(&mut self, address: u64) -> Result<Value, Stop> {
        let (object, start) = (self.objects.get((address >> 32) as usize), address as u32 as usize);
        let bytes = object.map_or(&[][..], |object| &object.bytes);
        if start + 16 > bytes.len().next_multiple_of(PAGE) {
            return Err(undefined("a `peek` into a page that its object does not reach"));
        }
        let byte = |index: usize| bytes.get(start + index).copied().flatten().or(GARBAGE).unwrap_or_default();
        Ok(Some(u128::from_le_bytes(std::array::from_fn(byte))))
    }

    pub fn store(&mut self, address: u64, length: u32, value: Value) -> Result<(), Stop> {
        for (index, byte) in self.write(address, length.into())?.iter_mut().enumerate() {
            *byte = value.map(|bits| (bits >> (8 * index)) as u8);
        }
        Ok(())
    }

    pub fn copy(&mut self, to: u64, from: u64, length: u64) -> Result<(), Stop> {
        let bytes = self.read(from, length)?.to_vec();
        self.write(to, length).map(|place| place.copy_from_slice(&bytes))
    }
}
