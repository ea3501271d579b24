//! Shows errors and warnings: as text when they come, or as GCC's JSON, one array for each source.

use std::sync::Mutex;

use firth_c::context::Context;
use firth_c::diagnostic::{Diagnostic, Severity};
use serde_json::{Value, json};

use crate::failure::Failure;
use crate::invocation::Reports;
use crate::report::tell;

/// The diagnostics that wait to be printed as JSON.
#[derive(Default)]
pub struct Collected(Mutex<Vec<Value>>);

impl Collected {
    fn with<T>(&self, work: impl FnOnce(&mut Vec<Value>) -> T) -> T {
        work(&mut self.0.lock().unwrap_or_else(|poisoned| poisoned.into_inner()))
    }

    /// Adds a diagnostic. A note belongs to the one before it.
    fn add(&self, kind: &str, message: &str, place: Option<(&str, u32, u32)>, option: Option<String>) {
        let caret = |(file, line, column)| {
            let columns = json!({"file": file, "line": line, "column": column, "byte-column": column});
            json!({"caret": columns})
        };
        let locations: Vec<Value> = place.into_iter().map(caret).collect();
        let mut entry =
            json!({"kind": kind, "message": message, "locations": locations, "children": [], "column-origin": 1});
        if let Some(option) = option {
            entry["option"] = option.into();
        }
        self.with(|all| match all.last_mut().and_then(|last| last["children"].as_array_mut()) {
            Some(notes) if kind == "note" => notes.push(entry),
            _ => all.push(entry),
        });
    }
}

fn parts(position: &firth::Position) -> (&str, u32, u32) {
    (&position.file, position.line, position.column)
}

impl Reports {
    /// Shows what the front end has reported since the last time.
    pub fn show_diagnostics(&self, context: &mut Context) {
        if let Some(json) = &self.json {
            for Diagnostic { severity, warning, site, message } in context.diagnostics.reported() {
                let (kind, flag) = match severity {
                    Severity::Note => ("note", "-W"),
                    Severity::Warning => ("warning", "-W"),
                    Severity::Error => ("error", "-Werror="),
                    Severity::Fatal => ("fatal error", "-Werror="),
                };
                let name = warning.map(|warning| warning.name()).filter(|name| !name.is_empty());
                let place = context.sources.position(site.caret);
                let place = place.map(|at| (context.sources.file_name(at.file), at.line, at.column));
                json.add(kind, message, place, name.map(|name| format!("{flag}{name}")));
            }
        } else if !context.diagnostics.reported().is_empty() {
            tell(context.render_diagnostics("firthcc", self.wants_colour()));
        }
        context.diagnostics.forget_reported();
    }

    /// Shows a warning that only came up after optimization.
    pub fn show_warning(&self, warning: &firth::Warning) {
        match &self.json {
            Some(json) => json.add("warning", &warning.message, warning.position.as_ref().map(parts), None),
            None => {
                tell(format!("{}: warning: {}\n", crate::report::place(warning.position.as_ref()), warning.message))
            }
        }
    }

    /// Ends the diagnostics of one source, with the reason why it failed if it did.
    pub fn finish_source(&self, failure: Option<Failure>) {
        let Some(json) = &self.json else {
            return failure.into_iter().for_each(|failure| _ = failure.report("firthcc"));
        };
        if let Some(Failure::Error { place, message }) = &failure {
            json.add("error", message, place.as_ref().map(parts), None);
        }
        tell(format!("{}\n", Value::Array(json.with(std::mem::take))));
    }
}
