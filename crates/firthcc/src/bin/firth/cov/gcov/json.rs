//! gcov's JSON, in format version 1.

use std::io::{self, Write};

use firth::profile::{Coverage, DecisionCoverage, ExitKind, Function, Line, Source};
use flate2::{Compression, write::GzEncoder};
use serde_json::{Value, json};

use super::{Input, Options, shown_sources};

pub fn document(coverage: &Coverage, input: &Input, options: &Options) -> Value {
    let files: Vec<Value> =
        shown_sources(coverage, options).map(|(_, source)| file(coverage, source, options)).collect();
    json!({
        "format_version": "1",
        "gcc_version": input.object.version.to_string(),
        "current_working_directory": input.object.directory,
        "data_file": input.argument.to_string_lossy(),
        "files": files,
    })
}

pub fn compress(document: &Value) -> io::Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(document.to_string().as_bytes())?;
    encoder.finish()
}

fn file(coverage: &Coverage, source: &Source, options: &Options) -> Value {
    let functions: Vec<&Function> = source.functions.iter().map(|&index| &coverage.functions[index]).collect();
    let mut lines = Vec::new();
    let mut ahead = functions.iter().copied().peekable();
    let mut enclosing: Vec<&Function> = Vec::new();
    for shared in source.lines.iter().map(Some).chain([None]) {
        let number = shared.map_or(u32::MAX, |(&number, _)| number);
        while let Some(function) = ahead.next_if(|function| function.start.line <= number) {
            enclosing.push(function);
            let own = function.own_lines.iter().flatten();
            lines.extend(own.map(|(&number, own)| line(number, own, Some(function), options)));
        }
        while enclosing.pop_if(|function| function.end.line < number).is_some() {}
        lines.extend(shared.map(|(_, shared)| line(number, shared, enclosing.last().copied(), options)));
    }
    json!({ "file": source.name, "functions": functions.into_iter().map(function).collect::<Value>(), "lines": lines })
}

fn function(function: &Function) -> Value {
    json!({
        "name": function.name,
        "demangled_name": function.name,
        "start_line": function.start.line,
        "start_column": function.start.column,
        "end_line": function.end.line,
        "end_column": function.end.column,
        "blocks": function.blocks.total,
        "blocks_executed": function.blocks.covered,
        "execution_count": function.calls,
    })
}

fn line(number: u32, line: &Line, function: Option<&Function>, options: &Options) -> Value {
    let branches = line.exits().filter(|(_, exit)| options.branch_probabilities && exit.kind.is_branch());
    let branches = branches.map(|(_, exit)| {
        let (fallthrough, throw) = (exit.kind == ExitKind::Fallthrough, exit.kind == ExitKind::Throw);
        json!({ "count": exit.count, "fallthrough": fallthrough, "throw": throw })
    });
    let mut value = json!({
        "line_number": number,
        "count": line.count,
        "unexecuted_block": line.has_unexecuted_block,
        "branches": branches.collect::<Value>(),
    });
    if options.conditions {
        value["conditions"] = line.decisions().map(decision).collect();
    }
    if let Some(function) = function {
        value["function_name"] = function.name.as_str().into();
    }
    value
}

fn decision(decision: DecisionCoverage) -> Value {
    let lacking = |truth: usize| {
        (0..).zip(decision.each()).filter(|entry| !entry.1[truth]).map(|entry| entry.0).collect::<Vec<u32>>()
    };
    let outcomes = decision.tally();
    json!({ "count": outcomes.total, "covered": outcomes.covered, "not_covered_true": lacking(0), "not_covered_false": lacking(1) })
}
