//! AddressSanitizer (Serebryany and others, USENIX ATC 2012).
//!
//! Each eight bytes of memory have a byte of *shadow*: zero if all may be used, 1 to 7 if only so many at the start
//! may, and negative if none. The library poisons what lies around blocks of the heap, and this module does so for
//! [`frame`]s and [`globals`].
//!
//! Each access gets its [`marks`] before any pass runs. Those go whose bytes' [`validity`] is known. In the end the rest
//! become [`checks`] of the shadow, of which [`neighbours`] share one.

mod checks;
mod frame;
mod globals;
mod marks;
mod neighbours;
mod scopes;
mod validity;

use firth_ir::{Attributes, Builder, Function, Handle, Module, Node, Op, Switches, Symbol};

use self::frame::Frame;
pub(crate) use self::marks::mark_accesses;
pub(crate) use self::validity::Threats;
pub(super) use self::validity::needless;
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
    let guarded = frame::exposed_slots(function);
    let left_to_library = checks::made_by_library(function);
    let mut groups = neighbours::group(function, &left_to_library);
    let (count, frame) = (function.node_count(), Frame::enter(runtime, symbol, function, &guarded));
    Builder::expand(function, |builder, node| {
        if node.index() >= count {
            return false;
        }
        match builder.function.op(node) {
            Op::CheckRead | Op::CheckWrite if left_to_library.contains(node) => {}
            Op::CheckRead | Op::CheckWrite if checks::Check::of(builder.function, node).is_some() => {
                groups.remove(&node).into_iter().for_each(|group| checks::together(runtime, builder, &group));
            }
            Op::CheckRead | Op::CheckWrite | Op::IsPoisoned => checks::range(runtime, builder, node),
            Op::Copy | Op::Move | Op::Fill if !checks::is_small(builder.function, node) => {
                checks::bulk(runtime, builder, node);
            }
            op => {
                // The frames that it leaves for good would stay poisoned.
                if op == Op::LongJump
                    || op == Op::Call && builder.function.call_attributes(node).has(Attributes::NO_RETURN)
                {
                    runtime.call(builder, "__asan_handle_no_return", &[]);
                }
                return frame.rewrite(runtime, builder, node);
            }
        }
        true
    });
    frame.move_slots(function);
}

/// The address of the shadow of an address.
fn shadow_of(runtime: &Runtime<'_>, builder: &mut Builder<'_>, address: Node) -> Node {
    let index = builder.binary_int(Op::LShr, address, SCALE);
    builder.offset(index, runtime.options.shadow_start as i64)
}
