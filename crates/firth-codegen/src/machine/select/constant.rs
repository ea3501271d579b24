//! Leaves: constants and the addresses of symbols and slots.
//!
//! They are never spilled: the allocator makes them again from a recipe. One that a hot loop uses is defined before
//! the loop, so that it can stay in a register while there is one to spare.

use firth_ir::analysis::ControlFlow;
use firth_ir::{Block, Function, RelocationModel, Symbol, Table, TlsModel};
use firth_regalloc::Origin;
use rustc_hash::FxHashMap;

use super::{Select, Selector};
use crate::Error;
use crate::compiled::Constant;
use crate::machine::{Anchor, Kind, Reg, Value};

/// A constant is defined before a loop if its user runs this many times as often as that place.
const HOISTING_GAIN: f32 = 2.0;

#[derive(PartialEq, Eq, Hash)]
struct Key {
    op: u16,
    kind: Kind,
    anchor: Anchor,
    /// The immediate or the displacement.
    number: i64,
    home: Option<Block>,
}

pub(super) struct Constants {
    known: FxHashMap<Key, Reg>,
    pooled: FxHashMap<([u128; 4], u32), u32>,
    /// For a block in a loop, the block before the innermost one.
    before_loop: Table<Block, Option<Block>>,
    /// The values that are defined at the end of each block.
    hoisted: Table<Block, Vec<Reg>>,
}

impl Constants {
    pub fn new(function: &Function, flow: &ControlFlow) -> Constants {
        let before = |block| flow.dominators.parent(flow.loops[flow.loops.innermost(block)?].header);
        Constants {
            known: FxHashMap::default(),
            pooled: FxHashMap::default(),
            before_loop: function.blocks.keys().map(before).collect(),
            hoisted: Table::filled(function.blocks.len(), Vec::new()),
        }
    }
}

impl<I: Select> Selector<'_, I> {
    /// The first `bytes` of `bits` over and over, in read-only memory.
    pub fn pool(&mut self, bits: &[u128], bytes: u32) -> Anchor {
        let bits = [0, 1, 2, 3].map(|index| bits[index % bits.len()]);
        let pool = &mut self.code.pools.constants;
        let index = self.constants.pooled.entry((bits, bytes)).or_insert_with(|| {
            pool.push(Constant {
                bytes: bits.map(u128::to_le_bytes).as_flattened()[..bytes as usize].to_vec(),
                align: bytes,
            });
            pool.len() as u32 - 1
        });
        Anchor::Constant(*index)
    }

    /// The value that `recipe` computes into its first operand.
    pub fn remade(&mut self, kind: Kind, origin: Origin, recipe: I, may_hoist: bool) -> Reg {
        let frequency = &self.survey.frequency;
        let pays = |&home: &Block| may_hoist && frequency[self.block] >= HOISTING_GAIN * frequency[home];
        let home = self.constants.before_loop[self.block].filter(pays);
        let (anchor, displacement) = recipe.spot();
        let key = Key { op: recipe.opcode(), kind, anchor, number: recipe.number() + i64::from(displacement), home };
        *self.constants.known.entry(key).or_insert_with(|| {
            self.code.values.push(Value { kind, origin, recipe: self.code.recipes.len() as u32 });
            self.code.recipes.push(recipe);
            let value = Reg::new_virtual(self.code.values.len() as u32 - 1);
            home.into_iter().for_each(|home| self.constants.hoisted[home].push(value));
            value
        })
    }

    pub fn define_hoisted_constants(&mut self) -> Result<(), Error> {
        for value in std::mem::take(&mut self.constants.hoisted[self.block]) {
            self.emit(I::define(value));
        }
        Ok(())
    }

    /// The cheapest model that can reach a thread-local.
    pub fn thread_model(&self, symbol: Symbol) -> TlsModel {
        let cheapest = match self.symbols.relocation_model {
            RelocationModel::Pic => TlsModel::GlobalDynamic,
            _ if self.symbols.binds_locally(symbol) => TlsModel::LocalExec,
            _ => TlsModel::InitialExec,
        };
        self.symbols[symbol].thread_local.map_or(cheapest, |asked| asked.max(cheapest))
    }
}
