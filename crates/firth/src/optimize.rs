//! Checks a module and runs the optimizer on it.

use firth_ir::Module;

use crate::{Error, Options, Output};

pub fn optimize(_module: &mut Module, _options: &Options, _output: &mut Output) -> Result<(), Error> {
    Ok(())
}
