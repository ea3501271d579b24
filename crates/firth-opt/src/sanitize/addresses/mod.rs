//! AddressSanitizer (Serebryany and others, USENIX ATC 2012).
//!
//! Each eight bytes of memory have a byte of *shadow*: zero if all may be used, 1 to 7 if only so many at the start
//! may, and negative if none. The library poisons what lies around blocks of the heap. This pass does so for
//! [`frame`]s and [`globals`], and makes the [`checks`] that [`plan`] finds necessary, of which
//! [`neighbours`] share one.

mod checks;
mod frame;
mod globals;
mod neighbours;
mod plan;

use firth_ir::{Attributes, Builder, Function, Handle, Module, Node, Op, Switches, Symbol, Type};

use self::frame::Frame;
use super::runtime::Runtime;
use crate::Options;

/// How many bytes one byte of shadow describes, as a power of two.
const SCALE: i64 = 3;
const GRANULE: u64 = 1 << SCALE;

pub(super) fn run(module: &mut Module, options: &Options) {
    if !options.sanitizers.addresses {
        return;
    }
    let own_symbols = module.symbols.len();
    let mut runtime = Runtime::new(module, options);
    runtime.instrument(Switches::UNCHECKED_ADDRESSES, instrument);
    globals::protect(&mut runtime, own_symbols);
}

fn instrument(runtime: &mut Runtime<'_>, symbol: Symbol, function: &mut Function) {
    let guarded = plan::exposed_slots(function);
    let mut groups = neighbours::group(function, &plan::needed_checks(function, &runtime.module.symbols, &guarded));
    let (count, frame) = (function.node_count(), Frame::enter(runtime, symbol, function, &guarded));
    Builder::expand(function, |builder, node| {
        if node.index() >= count {
            return false;
        }
        for group in groups.remove(&node).unwrap_or_default() {
            checks::together(runtime, builder, &group);
        }
        match builder.function.op(node) {
            Op::Copy | Op::Move | Op::Fill if !plan::is_small(builder.function, node) => {
                checks::bulk(runtime, builder, node);
                return true;
            }
            Op::MaskedLoad | Op::MaskedStore => checks::lanes(runtime, builder, node, symbol),
            Op::Call if !builder.function.call_attributes(node).has(Attributes::NO_RETURN) => {}
            // The frames that it leaves for good would stay poisoned.
            Op::Call | Op::LongJump => runtime.call(builder, "__asan_handle_no_return", &[]),
            _ => {}
        }
        frame.rewrite(runtime, builder, node)
    });
    frame.move_slots(function);
}

/// The address of the shadow of an address.
fn shadow_of(runtime: &Runtime<'_>, builder: &mut Builder<'_>, address: Node) -> Node {
    let index = builder.binary_int(Op::LShr, address, SCALE);
    let start = builder.int(Type::POINTER, runtime.options.shadow_start as i64);
    builder.binary(Op::Add, index, start)
}
