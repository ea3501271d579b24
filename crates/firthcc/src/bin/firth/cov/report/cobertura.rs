//! Cobertura's XML, which GitLab, Jenkins and Azure read. A directory is a package, and a file a class.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use firth::profile::Tally;

use super::project::{File, LineCounts, Project, Totals};
use crate::markup::escape;

pub fn write(project: &Project, out: &mut Vec<u8>) -> io::Result<()> {
    let totals = project.totals();
    let Totals { lines, branches, .. } = totals;
    let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let timestamp = std::env::var("SOURCE_DATE_EPOCH").ok().and_then(|fixed| fixed.parse().ok()).unwrap_or(now);
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    write!(out, r#"<coverage {} lines-covered="{}" lines-valid="{}""#, rates(totals), lines.covered, lines.total)?;
    write!(out, r#" branches-covered="{}" branches-valid="{}""#, branches.covered, branches.total)?;
    writeln!(out, r#" version="firth {}" timestamp="{timestamp}">"#, env!("CARGO_PKG_VERSION"))?;
    writeln!(out, "<sources><source>{}</source></sources>\n<packages>", escape(&project.root.to_string_lossy()))?;

    let mut packages: BTreeMap<&Path, Vec<(&Path, &File)>> = BTreeMap::new();
    for (name, file) in project.named_files() {
        packages.entry(name.parent().unwrap_or(name)).or_default().push((name, file));
    }
    for (directory, files) in packages {
        let name = escape(&directory.to_string_lossy().replace('/', "."));
        let totals = files.iter().map(|(_, file)| file.totals()).collect();
        writeln!(out, "<package name=\"{name}\" {}>\n<classes>", rates(totals))?;
        files.into_iter().try_for_each(|(name, file)| write_class(name, file, out))?;
        writeln!(out, "</classes>\n</package>")?;
    }
    writeln!(out, "</packages>\n</coverage>")
}

fn write_class(path: &Path, file: &File, out: &mut Vec<u8>) -> io::Result<()> {
    let path = escape(&path.to_string_lossy());
    writeln!(out, "<class name=\"{path}\" filename=\"{path}\" {}>\n<methods>", rates(file.totals()))?;
    for (name, function) in file.functions_in_order() {
        let lines = file.lines.range(function.first_line..=function.last_line.max(function.first_line));
        let totals = Totals::of_lines(lines.clone().map(|(_, line)| line));
        writeln!(out, r#"<method name="{}" signature="" {}>"#, escape(name), rates(totals))?;
        write_lines(lines, out)?;
        writeln!(out, "</method>")?;
    }
    writeln!(out, "</methods>")?;
    write_lines(file.lines.iter(), out)?;
    writeln!(out, "</class>")
}

fn write_lines<'a>(lines: impl Iterator<Item = (&'a u32, &'a LineCounts)>, out: &mut Vec<u8>) -> io::Result<()> {
    writeln!(out, "<lines>")?;
    for (number, line) in lines {
        let Tally { covered, total, .. } = line.branches_taken();
        write!(out, r#"<line number="{number}" hits="{}" branch="{}""#, line.count, total > 0)?;
        if let Some(percent) = (covered * 100).checked_div(total) {
            write!(out, r#" condition-coverage="{percent}% ({covered}/{total})""#)?;
        }
        if line.decisions.is_empty() {
            writeln!(out, "/>")?;
            continue;
        }
        write!(out, "><conditions>")?;
        for (index, shown) in line.decisions.iter().flat_map(|decision| decision.each()).enumerate() {
            let percent = 50 * shown.into_iter().filter(|&is_shown| is_shown).count();
            write!(out, r#"<condition number="{index}" type="mcdc" coverage="{percent}%"/>"#)?;
        }
        writeln!(out, "</conditions></line>")?;
    }
    writeln!(out, "</lines>")
}

fn rates(totals: Totals) -> String {
    let rate = |tally: Tally| if tally.total == 0 { 1.0 } else { tally.covered as f64 / tally.total as f64 };
    format!(r#"line-rate="{:.4}" branch-rate="{:.4}" complexity="0""#, rate(totals.lines), rate(totals.branches))
}
