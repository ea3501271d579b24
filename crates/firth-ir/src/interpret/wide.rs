//! Vectors of 256 bits do not fit a [`Value`], which therefore holds their number in a table.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::memory::Memory;
use super::{Stop, Value};
use crate::eval::{Exceptions, Halves, Outcome, evaluate_halves, evaluate_with_poison, exceptions};
use crate::{NodeData, Op, Type};

/// Equal vectors have one number, and zero has the number zero.
pub(super) struct WideValues {
    known: Vec<Halves>,
    numbers: FxHashMap<Halves, u128>,
}

impl WideValues {
    pub fn new() -> WideValues {
        WideValues { known: vec![[0; 2]], numbers: FxHashMap::from_iter([([0; 2], 0)]) }
    }

    /// What stands for these bits of type `ty`.
    pub fn pack(&mut self, ty: Type, bits: Halves) -> u128 {
        if !ty.is_wide() {
            return bits[0];
        }
        *self.numbers.entry(bits).or_insert_with(|| {
            self.known.push(bits);
            self.known.len() as u128 - 1
        })
    }

    fn unpack(&self, ty: Type, value: Value) -> Option<Halves> {
        if ty.is_wide() { self.known.get(usize::try_from(value?).ok()?).copied() } else { Some([value?, 0]) }
    }

    /// Like [`evaluate_with_poison`], for values of every width.
    pub fn evaluate(&mut self, data: &NodeData, operands: &[(Type, Value)]) -> Outcome {
        let unpacked = operands.iter().map(|&(ty, value)| Some((ty, self.unpack(ty, value)?)));
        match unpacked.collect::<Option<SmallVec<[_; 3]>>>() {
            Some(unpacked) => evaluate_halves(data, &unpacked).map(|bits| self.pack(data.ty, bits)),
            None if data.op == Op::Freeze => Outcome::Value(0),
            None if operands.iter().all(|operand| operand.1.is_some()) => Outcome::Poison(0),
            None => evaluate_with_poison(data, operands),
        }
    }

    /// What an operation raises. Of one on poison that is not known.
    pub fn exceptions(&self, data: &NodeData, operands: &[(Type, Value)]) -> Exceptions {
        let unpacked = operands.iter().map(|&(ty, value)| Some((ty, self.unpack(ty, value)?)));
        unpacked.collect::<Option<SmallVec<[_; 3]>>>().map_or(Exceptions::NONE, |unpacked| exceptions(data, &unpacked))
    }

    pub fn load(&mut self, memory: &mut Memory, address: u64, ty: Type) -> Result<Value, Stop> {
        if !ty.is_wide() {
            return memory.load(address, ty);
        }
        let (low, high) = (memory.load(address, ty.half())?, memory.load(address + 16, ty.half())?);
        Ok(low.zip(high).map(|halves| self.pack(ty, halves.into())))
    }

    pub fn store(&self, memory: &mut Memory, address: u64, ty: Type, value: Value) -> Result<(), Stop> {
        if !ty.is_wide() {
            return memory.store(address, ty.bytes(), value);
        }
        let halves = self.unpack(ty, value);
        (0..2).try_for_each(|half| memory.store(address + 16 * half as u64, 16, halves.map(|bits| bits[half])))
    }
}
