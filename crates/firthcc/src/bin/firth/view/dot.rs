//! A stage's graphs in the language of Graphviz.

use std::collections::BTreeSet;

use super::stage::Stage;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Graph {
    /// The blocks, with their lines and frequencies
    Cfg,
    /// The nodes, with their operands and their memory edges
    Data,
    /// The accesses, with their memory edges
    Memory,
}

pub fn write(function: &str, stage: &Stage, graph: Graph) -> String {
    let statements = if graph == Graph::Cfg { control_flow(stage) } else { dependences(stage, graph) };
    let title = quoted([&*format!("{function} after {}", stage.pass)], "");
    let body: String = statements.iter().map(|statement| format!("    {statement};\n")).collect();
    format!("digraph {title} {{\n    node [shape=box, fontname=monospace];\n{body}}}\n")
}

fn control_flow(stage: &Stage) -> Vec<String> {
    let mut statements = Vec::new();
    for block in &stage.blocks {
        let heading = format!("{}: runs {:.3}", block.name, block.frequency);
        let lines = std::iter::once(&*heading).chain(block.lines.iter().map(|line| &*line.text));
        statements.push(format!("{} [label={}]", block.name, quoted(lines, "\\l")));
        statements.extend(block.edges.iter().map(|(target, chance)| match block.edges.len() {
            1 => format!("{} -> {target}", block.name),
            _ => format!("{} -> {target} [label=\"{:.0}%\"]", block.name, chance * 100.0),
        }));
    }
    statements
}

/// Edges lead from a value or a state to its users. A parameter or a slot is labelled by its name alone.
fn dependences(stage: &Stage, graph: Graph) -> Vec<String> {
    let accesses: BTreeSet<&String> = stage.memory.iter().map(|state| &state.name).collect();
    let mut statements = Vec::new();
    for line in stage.lines().filter(|line| graph == Graph::Data || accesses.contains(&line.name)) {
        statements.push(format!("\"{}\" [label={}]", line.name, quoted([&*line.text], "")));
        let operands = line.operands.iter().filter(|_| graph == Graph::Data);
        statements.extend(operands.map(|operand| format!("\"{operand}\" -> \"{}\"", line.name)));
    }
    for state in &stage.memory {
        let name = &state.name;
        statements.extend(state.text.map(|text| format!("\"{name}\" [label=\"{text}\", shape=ellipse, color=purple]")));
        statements.extend(state.inputs.iter().map(|input| format!("\"{input}\" -> \"{name}\" [color=purple]")));
    }
    statements
}

/// A string of the lines, each followed by `end`. Graphviz reads entities in labels, so `&` needs escaping too.
fn quoted<'a>(lines: impl IntoIterator<Item = &'a str>, end: &str) -> String {
    let escape = |line: &str| line.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;") + end;
    format!("\"{}\"", lines.into_iter().map(escape).collect::<String>())
}
