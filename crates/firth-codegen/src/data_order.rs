//! The order of a module's data: with a profile, what hot blocks name lies together at the start of its section, so
//! that it shares lines of the cache with its like and not with data that is seldom touched.

use firth_ir::analysis::{ControlFlow, Frequencies};
use firth_ir::{Attributes, Module, Symbol};

/// Gives that data the attribute `hot`. One that the program may find by its place stays where it is.
pub fn mark_hot(module: &mut Module) {
    let mut named: Vec<Symbol> = Vec::new();
    for (symbol, body) in module.functions() {
        if body.entry_count.is_none() || !module.symbols[symbol].attributes.has(Attributes::HOT) {
            continue;
        }
        let frequencies = Frequencies::new(body, &ControlFlow::new(body));
        let hot = body.blocks.iter().filter(|&(block, _)| frequencies.is_hot(block));
        for mut address in
            hot.flat_map(|(_, data)| &data.nodes).filter_map(|&node| body.operands(node).first().copied())
        {
            while body.op(address) == firth_ir::Op::PtrAdd {
                address = body.operand(address, 0);
            }
            named.extend(body.symbol(address));
        }
    }
    for symbol in named {
        let data = &mut module.symbols[symbol];
        if data.data.is_some() && data.section.is_none() && !data.keep {
            data.attributes |= Attributes::HOT;
        }
    }
}
