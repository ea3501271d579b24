//! The file of copy statistics that `-fcopy-stats` and `firth coalesce --json` write, and `firth coalesce` sums.

use std::collections::BTreeMap;
use std::path::Path;

use firth::coalescing::CopyStatistics;
use serde_json::{Value, json};

/// How the name of such a file ends.
pub const EXTENSION: &str = "copies.json";
const FORMAT: &str = "firth-copy-statistics";
const VERSION: u64 = 1;

/// Figures by name. A missing one is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Figures(pub BTreeMap<String, u64>);

impl Figures {
    pub fn get(&self, name: &str) -> u64 {
        self.0.get(name).copied().unwrap_or(0)
    }

    pub fn sum<'a>(records: impl IntoIterator<Item = &'a Record>) -> Figures {
        let mut total = BTreeMap::<String, u64>::new();
        for (name, &figure) in records.into_iter().flat_map(|record| &record.figures.0) {
            let sum = total.entry(name.clone()).or_default();
            *sum = sum.saturating_add(figure);
        }
        Figures(total)
    }
}

/// One coalescing problem: one function and one register class.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub file: String,
    pub function: String,
    pub class: String,
    pub figures: Figures,
}

impl Record {
    pub fn of_source(source: &Path, statistics: Vec<CopyStatistics>) -> Vec<Record> {
        let file = source.display().to_string();
        let record = |CopyStatistics { function, class, figures, .. }| Record {
            file: file.clone(),
            function,
            class,
            figures: Figures(figures),
        };
        statistics.into_iter().map(record).collect()
    }

    fn from_json(value: &Value) -> Option<Record> {
        let text = |key: &str| Some(value[key].as_str()?.to_owned());
        let figures = value["figures"].as_object()?.iter().map(|(name, figure)| Some((name.clone(), figure.as_u64()?)));
        let figures = Figures(figures.collect::<Option<_>>()?);
        Some(Record { file: text("file")?, function: text("function")?, class: text("class")?, figures })
    }
}

pub fn to_json(records: &[Record]) -> String {
    let problem =
        |it: &Record| json!({ "file": it.file, "function": it.function, "class": it.class, "figures": it.figures.0 });
    let problems: Vec<Value> = records.iter().map(problem).collect();
    format!(
        "{:#}\n",
        json!({ "format": FORMAT, "version": VERSION, "total": Figures::sum(records).0, "problems": problems })
    )
}

pub fn from_json(text: &[u8]) -> Result<Vec<Record>, String> {
    let value: Value = serde_json::from_slice(text).map_err(|error| error.to_string())?;
    let problems =
        value["problems"].as_array().filter(|_| value["format"] == FORMAT).ok_or("it holds no copy statistics")?;
    if value["version"] != VERSION {
        return Err(format!("its version is {}, and this Firth reads version {VERSION}", value["version"]));
    }
    let record = |(index, problem)| Record::from_json(problem).ok_or(format!("problem {} is malformed", index + 1));
    problems.iter().enumerate().map(record).collect()
}
