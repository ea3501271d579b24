//! Finds the instructions that the trap table and the stack maps are to list.

use firth_ir::analysis::calls_in_safepoints;
use firth_ir::{Handle, Node, Op, Ordering, TrapCode};

use super::{Select, Selector, popped_bytes};
use crate::Error;
use crate::machine::Site;

impl<I: Select> Selector<'_, I> {
    fn add_site(&mut self, node: Node, site: Site) {
        self.code.pools.sites.push(site);
        self.code.site_numbers.insert(node.index() as u32 + 1, self.code.pools.sites.len() as u32);
    }

    /// Lists the instructions for the root as those at which `node` traps, if it may.
    #[inline]
    pub(super) fn note_trap(&mut self, node: Node) {
        if self.options.object.trap_table
            && let Some(code) = self.function.trap_code(node)
            && (code != TrapCode::ABORT || self.op(node) == Op::Trap)
        {
            self.add_site(self.root, Site::Trap(code, self.function.position_of(node)));
        }
    }

    /// Whether `node` is a load that can happen in the instruction for the root instead, if that reads all its bytes.
    /// That instruction must then [take it over](Selector::take_over).
    pub fn is_movable_whole(&self, node: Node) -> bool {
        let only_traps = || {
            let access = self.function.access(node);
            access.trap.is_some() && !access.volatile && access.ordering == Ordering::NotAtomic
        };
        let is_free = || !self.function.has_effect(self.root) || self.op(self.root) == Op::Branch;
        self.is_movable_load(node)
            || self.op(node) == Op::Load
                && only_traps()
                && self.survey.uses(node) == 1
                && self.survey.is_last_effect_before(node, self.root)
                && is_free()
    }

    /// Notes that the instruction for the root makes this load, and returns its address.
    pub fn take_over(&mut self, load: Node) -> Node {
        if self.function.has_effect(load) {
            self.taken_over.insert(load);
            self.note_trap(load);
        }
        self.function.operand(load, 0)
    }

    /// Gives each call the slots of the safepoints that it lies in.
    pub(super) fn note_safepoints(&mut self) -> Result<(), Error> {
        let function = self.function;
        for (call, open) in calls_in_safepoints(function, self.survey.order.iter().copied()) {
            let addresses = open.iter().flat_map(|&mark| function.operands(mark));
            let slots: Option<_> = addresses.map(|&it| Some(function.slot(it)?.index() as u32)).collect();
            let refusal = || Error::new("a safepoint lists what is no slot of the frame");
            let slots = slots.ok_or_else(|| refusal().at(function.position_of(call)))?;
            self.add_site(call, Site::Safepoint(slots, popped_bytes::<I>(function.call_signature(call))));
        }
        Ok(())
    }
}
