//! References: addresses that a garbage collector may change during a call.
//!
//! They are lowered before any other pass runs. Round each call, the references that live across it go through slots,
//! which the call's stack map lists:
//!
//! ```text
//! %r = reference %p             store $0, %p
//! %field = ptradd %r, 8         enter_safepoint $0
//! call @allocate()        =>    call @allocate()
//! %x = load %field              leave_safepoint
//!                               %moved = load $0
//!                               %x = load (ptradd %moved, 8)
//! ```
//!
//! From then on they are plain integers, and no pass needs to know of them. The two marks count as writing the slots,
//! so nothing takes the address from before the call for that after it, and no access to the heap crosses either. If
//! the callee is inlined, its own calls lie between the marks, and so list these slots too.
//!
//! A collector never sees a *derived* pointer, such as `%field`. What floats is computed again from the moved
//! reference, and [`derived`] splits each phi into a reference and a distance from it.

mod derived;
mod idle;
mod safepoints;

use firth_ir::{Attributes, Function, Node, Op, Symbols};

pub(crate) use idle::PASS as IDLE;

/// Leaves no `reference` in the function. The caller commits.
pub(crate) fn lower(function: &mut Function, symbols: &Symbols) {
    function.folds = true;
    function.commit();
    if derived::split_phis(function) {
        function.commit();
    }
    safepoints::insert(function, symbols);
}

fn is_safepoint(function: &Function, symbols: &Symbols, node: Node) -> bool {
    let of_callee = || function.callee(node).map_or(Attributes::NONE, |callee| symbols[callee].attributes);
    function.op(node) == Op::Call && (function.call_attributes(node) | of_callee()).may_collect()
}
