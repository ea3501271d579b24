//! The web page: its data as JSON, its style and its script, in one file that loads nothing.
//!
//! `data.js` describes the JSON. Most lines are the same in many stages, so each record is stored once, in a pool, and
//! a stage lists runs of consecutive records. The script makes all elements from text, never from markup.

use firth::Remark;
use firth::ir::Handle;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::source::Sources;
use super::stage::{BlockView, Line, Stage, State, Story};
use crate::markup::{escape, page_start};

const STYLE: &str = include_str!("style.css");
const BODY: &str = include_str!("body.html");

/// Each comes after those that it imports. They become one module, so their top-level names must differ.
const MODULES: &[&str] = &[
    include_str!("data.js"),
    include_str!("elements.js"),
    include_str!("selection.js"),
    include_str!("rows.js"),
    include_str!("column.js"),
    include_str!("coordinates.js"),
    include_str!("layout.js"),
    include_str!("graphs.js"),
    include_str!("canvas.js"),
    include_str!("details.js"),
    include_str!("main.js"),
];

pub fn write(function: &str, subject: &str, story: &Story, sources: &Sources, remarks: &[Remark]) -> String {
    let mut pool = Pool::default();
    let stages: Vec<Value> = story.stages.iter().map(|stage| stage_json(stage, &mut pool)).collect();
    let excerpts = sources.0.iter().map(|excerpt| {
        json!({"file": excerpt.file.index(), "path": excerpt.path, "first": excerpt.first_line, "lines": excerpt.lines})
    });
    let remarks = remarks.iter().filter_map(|Remark { pass, position, is_missed, message, .. }| {
        let position = position.as_ref()?;
        Some(
            json!({"path": position.file, "line": position.line, "pass": pass, "isMissed": is_missed, "text": message}),
        )
    });
    let data = json!({
        "pool": pool.records,
        "stages": stages,
        "assembly": story.assembly,
        "excerpts": excerpts.collect::<Value>(),
        "remarks": remarks.collect::<Value>(),
    });
    // Only `<` can end a script element, and in JSON it can only stand within a string.
    let data = data.to_string().replace('<', "\\u003c");
    let lines = MODULES.iter().flat_map(|module| module.split_inclusive('\n'));
    let script: String = lines.filter(|line| !line.starts_with("import ")).collect();
    format!(
        "{}<header><h1>{}</h1><p>{}</p>\n{BODY}<script type=\"application/json\" id=\"data\">{data}</script>\n\
         <script type=\"module\">\n{script}</script>\n",
        page_start(&format!("{function}: {subject}"), STYLE),
        escape(function),
        escape(subject),
    )
}

#[derive(Default)]
struct Pool {
    records: Vec<Value>,
    places: FxHashMap<Value, usize>,
}

impl Pool {
    /// The places of `records`, as a start and a length for each run.
    fn runs(&mut self, records: impl Iterator<Item = Value>) -> Vec<usize> {
        let mut runs = Vec::new();
        for record in records {
            let place = *self.places.entry(record).or_insert_with_key(|record| {
                self.records.push(record.clone());
                self.records.len() - 1
            });
            match &mut runs[..] {
                [.., start, length] if *start + *length == place => *length += 1,
                _ => runs.extend([place, 1]),
            }
        }
        runs
    }
}

fn stage_json(stage: &Stage, pool: &mut Pool) -> Value {
    json!({
        "pass": stage.pass,
        "summary": stage.summary,
        "heading": pool.runs(stage.heading.iter().map(|line| json!(line))),
        "blocks": pool.runs(stage.blocks.iter().map(block_json)),
        "lines": pool.runs(stage.lines().map(line_json)),
        "memory": pool.runs(stage.memory.iter().map(state_json)),
        "variables": pool.runs(stage.variables.iter().map(|pair| json!(pair))),
        "isMeasured": stage.is_measured,
        "became": stage.became,
        "copies": stage.copies,
    })
}

fn block_json(block: &BlockView) -> Value {
    let rounded = |number: f32| format!("{number:.2e}").parse().unwrap_or(0.0_f64);
    let edges: Value = block.edges.iter().map(|(target, chance)| json!([target, rounded(*chance)])).collect();
    json!([block.name, block.lines.len(), rounded(block.frequency), edges])
}

fn line_json(line: &Line) -> Value {
    let places: Value = line.places.iter().map(|at| json!([at.file().index(), at.line(), at.column()])).collect();
    json!([line.name, line.text, u8::from(line.is_pinned), line.operands, places])
}

fn state_json(state: &State) -> Value {
    json!([state.name, state.inputs, state.text.unwrap_or_default(), state.block.as_deref().unwrap_or_default()])
}
