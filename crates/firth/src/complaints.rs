//! Reports each `complain` that optimization has left.

use firth_ir::internal::*;
use firth_ir::{Function, Linkage, Module, Node, Op};

use crate::{Error, Output, Position, Warning};

/// Turns the complaints into warnings, or into the error, and takes them out of the module.
pub fn report(module: &mut Module, output: &mut Output) -> Result<(), Error> {
    for symbol in module.symbols.keys().filter(|&symbol| module.symbols[symbol].linkage != Linkage::InlineOnly) {
        let Some(function) = module.bodies[symbol].as_deref() else { continue };
        let complaints: Vec<Node> = function.nodes().filter(|&node| function.op(node) == Op::Complain).collect();
        for &node in &complaints {
            let message = format!("{} (in '{}')", text(module, function, node), module.symbols[symbol].name);
            let position = Position::new(&module.files, function.position_of(node));
            if function.node(node).payload != 0 {
                return Err(Error::new(message).at(position));
            }
            let warning = Warning { position, message };
            // Passes copy code, but the source said it once.
            if output.warnings.last() != Some(&warning) {
                output.warnings.push(warning);
            }
        }
        if let Some(function) = module.bodies[symbol].as_deref_mut().filter(|_| !complaints.is_empty()) {
            complaints.into_iter().for_each(|node| function.remove(node));
            function.commit();
        }
    }
    Ok(())
}

fn text(module: &Module, function: &Function, complaint: Node) -> String {
    let data = function.symbol(function.operand(complaint, 0)).and_then(|symbol| module.symbols[symbol].data.as_ref());
    data.map_or("a complaint is reached".into(), |data| String::from_utf8_lossy(&data.bytes).into_owned())
}
