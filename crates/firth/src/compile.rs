//! The whole way from a module to its output.

use firth_codegen::object::Unit;
use firth_ir::Module;

use crate::error::catch_bugs;
use crate::{Emit, Error, Options, Output, assembler, check, generate, optimize};

/// Checks and optimizes `module`, and turns it into an object, assembly text or IR text.
///
/// The output depends on the module and the options alone, never on the number of threads.
///
/// # Errors
/// If the module is malformed, if it asks for what the target cannot do, or if Firth has a bug.
pub fn compile(mut module: Module, emit: Emit, options: &Options) -> Result<Output, Error> {
    catch_bugs(|| {
        let mut output = Output::default();
        check::check_exports(&module, options)?;
        optimize::optimize(&mut module, emit, options, &mut output)?;
        output.bytes = match emit {
            Emit::Ir => output.timed("write IR", || module.to_string().into_bytes()),
            Emit::Object | Emit::Assembly => {
                generate::with_unit(module, emit, options, &mut output, |unit, output| {
                    write(unit, emit, options, output)
                })?
            }
        };
        Ok(output)
    })
}

pub fn write(unit: Unit, emit: Emit, options: &Options, output: &mut Output) -> Result<Vec<u8>, Error> {
    if emit == Emit::Object && !unit.needs_assembler() {
        return output.timed("write object", || unit.into_object()).map_err(|error| Error::new(error.message));
    }
    let text = output.timed("write assembly", || unit.into_assembly());
    if emit == Emit::Assembly {
        return Ok(text.into_bytes());
    }
    let usual = [options.target.tool("as")]
        .into_iter()
        .chain(options.target.description().assembler_flags.iter().map(|&flag| flag.into()));
    let command =
        if options.assembler.is_empty() { usual.map(Into::into).collect() } else { options.assembler.clone() };
    let (object, messages) = output.timed("system assembler", || assembler::assemble(&command, &text))?;
    output.assembler_messages = messages;
    Ok(object)
}
