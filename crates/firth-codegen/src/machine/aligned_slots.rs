//! Over-aligned slots in a frame that has no register to address them by.
//!
//! In a frame of variable size, such slots are at no known distance from the stack pointer or from the frame pointer, and
//! so take a base register. If that is pinned, or a callee overwrites it, each becomes an `alloca` at the entry instead.
//! That precedes every `stack_save`, so nothing frees it before the function returns.

use firth_ir::internal::*;
use firth_ir::{Convention, Function, NodeData, Op, Type};

use crate::FunctionOptions;

/// What the stack pointer is always aligned to.
const USUAL_ALIGN: u32 = 16;

/// Says whether it changed anything. The caller then commits.
pub fn allocate(function: &mut Function, options: &FunctionOptions) -> bool {
    let is_dynamic = |node| matches!(function.op(node), Op::Alloca | Op::StackRestore);
    let keeps_nothing =
        |node| function.op(node) == Op::Call && function.call_signature(node).convention == Convention::PreserveNone;
    if function.slots.values().iter().all(|slot| slot.align <= USUAL_ALIGN)
        || !function.nodes().any(is_dynamic)
        || !(options.pinned_register || function.nodes().any(keeps_nothing))
    {
        return false;
    }
    let mut allocations = Vec::new();
    function.position = function.extent.0;
    for address in function.nodes() {
        let slot = function.slot(address).filter(|_| function.op(address) == Op::SlotAddress);
        let Some(slot) = slot.map(|slot| &function.slots[slot]).filter(|slot| slot.align > USUAL_ALIGN) else {
            continue;
        };
        let (size, align) = (slot.size, slot.align);
        let size = function.int(Type::I64, size as i64);
        let allocation = function.pin(NodeData::new(Op::Alloca, Type::POINTER, &[size]).with_payload(align.into()));
        function.replace(address, allocation);
        allocations.push(allocation);
    }
    function.blocks[Function::ENTRY].nodes.splice(..0, allocations);
    for slot in function.slots.values_mut().iter_mut().filter(|slot| slot.align > USUAL_ALIGN) {
        (slot.size, slot.align) = (0, 1);
    }
    true
}
