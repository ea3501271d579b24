//! Spilling: decides which values are in registers at each point, so that the pressure fits everywhere.
//!
//! The method is Braun and Hack's ("Register spilling and live-range splitting for SSA-form programs", CC 2009):
//! walk the blocks in order, and when a register is needed, evict the value whose next use is furthest away. Here,
//! distance also counts how *unlikely* a use is, so that a cold path never takes a register from a hot one.
//!
//! 1. [`loops`] chooses the values that each loop keeps in registers from one iteration to the next.
//! 2. [`demand`] gives each value's distance from the end of each block, in one backward pass.
//! 3. [`entry`] chooses the values in registers at the start of a block, and [`belady`] walks its instructions.
//!    If [`review`] then finds that a loop keeps a value at a loss, steps 2 and 3 run once more without it.
//! 4. [`stores`] puts each evicted value's stores where they run least often, with the help of [`mirrors`].
//! 5. [`slots`] gives those values stack slots.
//!
//! With two registers:
//!
//! ```text
//!                 in registers after
//! a = ...         a
//! b = ...         a b
//! c = ...         b c       b is used sooner than a, so a is evicted, and gets a store
//! d = b + c       d
//! e = d + a       e         a is reloaded just before
//! ```
//!
//! The code is not rewritten: [`crate::ranges`] replays the decisions, and adds the reloads that they imply.

mod belady;
mod demand;
mod entry;
mod loops;
mod mirrors;
mod review;
mod slots;
mod stores;

use firth_table::{Lists, Table};

use crate::allocation::{ImpossibleConstraints, Slot};
use crate::callee_saved::Supply;
use crate::code::Code;
use crate::function::{Block, Inst, VirtualReg};
use crate::liveness::Liveness;
use crate::registers::RegisterSet;

/// What the steps of the allocator know about a function before any decision is made.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub code: &'a Code,
    pub liveness: &'a Liveness,
    pub supply: &'a Supply,
}

impl Context<'_> {
    /// The registers of a class that `block` may use.
    pub fn registers(&self, block: Block, class: usize) -> RegisterSet {
        self.code.classes[class] & self.supply.registers(block)
    }
}

/// How an instruction reaches an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    /// In the value's own register, to which a use is reloaded if need be.
    Register,
    /// In the value's slot or home.
    Memory,
    /// A use that is copied, from wherever its value is, to a fixed register or to that of a tied definition.
    Copied,
    /// A definition that starts as a copy of this use.
    Tied(u8),
    /// As `Tied` to the first use, but the definition may as well take the register of the second, which dies too.
    TiedEither(u8, u8),
}

/// A value in a register.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Resident {
    pub value: VirtualReg,
    /// Whether the value can leave its register without a store.
    pub is_clean: bool,
}

/// Finds `value` among residents that are sorted by value.
pub(crate) fn find_resident(residents: &[Resident], value: VirtualReg) -> Option<usize> {
    residents.binary_search_by_key(&value, |resident| resident.value).ok()
}

/// Which values are in registers where.
pub(crate) struct Residency {
    /// The values in registers at the start of each block, sorted. A live parameter that is not among them is a
    /// *memory phi*: its arguments are stored to its slot.
    pub entry: Lists<Block, Resident>,
    /// The values in registers at the end of each block, sorted.
    pub exit: Lists<Block, Resident>,
    /// For each entry of [`Code::ops`].
    pub access: Vec<Access>,
    /// The live values that lose their registers at each instruction, which may still read them there.
    pub evicted: Lists<Inst, Resident>,
    /// The instructions that update a slot in place, each with its new value and the old one, which dies there.
    pub updates: Vec<(Inst, VirtualReg, VirtualReg)>,
}

pub(crate) struct Spilling {
    pub residency: Residency,
    pub stores: stores::Stores,
    pub slot_of: Table<VirtualReg, Option<Slot>>,
    pub slot_sizes: Table<Slot, u8>,
}

pub(crate) fn spill(context: Context<'_>) -> Result<Spilling, ImpossibleConstraints> {
    let walk = |plans: &loops::LoopPlans| belady::walk(context, plans, &demand::Demand::new(context, plans));
    let mut plans = loops::LoopPlans::new(context);
    let mut residency = walk(&plans)?;
    if review::drop_losses(context, &residency, &mut plans) {
        residency = walk(&plans)?;
    }
    let stores = stores::Stores::place(context, &residency);
    let (slot_of, slot_sizes) = slots::assign(context, &residency, &stores);
    Ok(Spilling { residency, stores, slot_of, slot_sizes })
}

impl Residency {
    /// Whether `parameter` is live and starts its block in memory.
    pub fn is_memory_phi(&self, context: Context<'_>, parameter: VirtualReg) -> bool {
        let block = context.code.values[parameter].block;
        let is_live = context.liveness.confined[parameter] || context.liveness.is_live_in(block, parameter);
        is_live && find_resident(&self.entry[block], parameter).is_none()
    }
}
