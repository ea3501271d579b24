//! Vectors of 256 bits do not fit a [`Value`], which therefore holds their number in a table.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::memory::Memory;
use super::{Stop, Value, undefined};
use crate::eval::{
    Exceptions, Halves, Outcome, evaluate_halves, evaluate_with_poison, exceptions, halves_from_lanes, lanes_of_halves,
};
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

    /// The address of each lane of a vector at `address`, if its mask selects it.
    fn selected(&self, address: u64, ty: Type, masks: Value) -> Result<Vec<Option<u64>>, Stop> {
        let masks = self.unpack(ty, masks).ok_or_else(|| undefined("a mask is poison"))?;
        let addresses = (address..).step_by(ty.lane().bytes() as usize);
        Ok(lanes_of_halves(ty, masks).zip(addresses).map(|(mask, address)| (mask != 0).then_some(address)).collect())
    }

    pub fn load_lanes(&mut self, memory: &mut Memory, address: u64, ty: Type, masks: Value) -> Result<Value, Stop> {
        let load = |address: Option<u64>| address.map_or(Ok(Some(0)), |address| memory.load(address, ty.lane()));
        let lanes: Option<Vec<u128>> =
            self.selected(address, ty, masks)?.into_iter().map(load).collect::<Result<_, _>>()?;
        Ok(lanes.map(|lanes| self.pack(ty, halves_from_lanes(ty, lanes))))
    }

    pub fn store_lanes(
        &self,
        memory: &mut Memory,
        address: u64,
        ty: Type,
        masks: Value,
        value: Value,
    ) -> Result<(), Stop> {
        let lane = |index: usize| lanes_of_halves(ty, self.unpack(ty, value)?).nth(index);
        for (index, address) in self.selected(address, ty, masks)?.into_iter().enumerate() {
            address.map_or(Ok(()), |address| memory.store(address, ty.lane().bytes(), lane(index)))?;
        }
        Ok(())
    }

    pub fn store(&self, memory: &mut Memory, address: u64, ty: Type, value: Value) -> Result<(), Stop> {
        if !ty.is_wide() {
            return memory.store(address, ty.bytes(), value);
        }
        let halves = self.unpack(ty, value);
        (0..2).try_for_each(|half| memory.store(address + 16 * half as u64, 16, halves.map(|bits| bits[half])))
    }
}
