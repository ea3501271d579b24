//! What the flags ask to know about frames, once the back end has laid them out.

use std::path::Path;

use firth::Frame;
use firth_c::context::Context;

use crate::failure::{Failure, Result};
use crate::invocation::Invocation;
use crate::{files, profiling, report};

/// Writes the `.su` file, and gives the warnings that `context` has limits for.
pub fn report(invocation: &Invocation, source: &Path, frames: &[Frame], context: Option<Context>) -> Result {
    if invocation.reports.stack_usage {
        let text: String = frames.iter().map(line).collect();
        files::write(&profiling::companion(invocation, source, "su"), text.as_bytes())?;
    }
    let Some(mut context) = context else { return Ok(()) };
    frames.iter().for_each(|frame| context.check_stack_usage(&frame.function, frame.usage));
    invocation.reports.show_diagnostics(&mut context);
    if context.diagnostics.has_errors() { Err(Failure::Reported) } else { Ok(()) }
}

fn line(Frame { function, position, usage, .. }: &Frame) -> String {
    let kind = match (usage.is_dynamic, usage.is_bounded) {
        (false, _) => "static",
        (true, true) => "dynamic,bounded",
        (true, false) => "dynamic",
    };
    format!("{}:{function}\t{}\t{kind}\n", report::place(position.as_ref()), usage.total)
}
