//! Web pages: an index, and each source with its line and branch counts. They need nothing
//! from the network, and their script only for sorting and jumping.

use std::io::{self, Write};
use std::path::Path;

use super::project::{File, LineCounts, Project, Totals, percent};
use crate::coverage_files::{self as files, Outcome};
use crate::markup::{self, escape};

const STYLE: &str = include_str!("style.css");
const SCRIPT: &str = concat!("<script type=\"module\">\n", include_str!("page.js"), "</script>\n");

pub fn write(project: &Project, directory: &Path) -> Outcome<()> {
    std::fs::create_dir_all(directory).map_err(files::about(directory))?;
    let mut index = page_start("Coverage");
    let headings = project.headings();
    write_summary_start(headings, &mut index)?;
    for (name, file) in project.named_files() {
        let page_name = page_name(name);
        let link = format!(r#"<a href="{page_name}">{}</a>"#, escape(&name.to_string_lossy()));
        write_summary_row(&link, file.totals(), headings, &mut index)?;
        files::write(&directory.join(page_name), &source_page(name, &project.root.join(name), file, headings)?)?;
    }
    write!(index, "<tfoot>")?;
    write_summary_row("<b>Total</b>", project.totals(), headings, &mut index)?;
    write!(index, "</table>\n{SCRIPT}")?;
    files::write(&directory.join("index.html"), &index)
}

/// A name that needs no escaping, and differs for sources with the same name in two directories.
fn page_name(source: &Path) -> String {
    let name = source.file_name().unwrap_or_default().to_string_lossy();
    let hash = format!("{:x}", md5::compute(source.as_os_str().as_encoded_bytes()));
    format!("{}.{}.html", markup::plain_name(&name), &hash[..12])
}

fn page_start(title: &str) -> Vec<u8> {
    format!("{}<h1>{}</h1>\n", markup::report_start(title, STYLE), escape(title)).into_bytes()
}

fn write_summary_start(headings: &[&str], out: &mut Vec<u8>) -> io::Result<()> {
    let headings: String = headings.iter().map(|heading| format!(r#"<th colspan="3">{heading}"#)).collect();
    writeln!(out, "<table class=\"summary\">\n<thead><tr><th>File{headings}<tbody>")
}

fn write_summary_row(label: &str, totals: Totals, headings: &[&str], out: &mut Vec<u8>) -> io::Result<()> {
    write!(out, "<tr><td>{label}")?;
    for &tally in &totals.columns()[..headings.len()] {
        let (covered, total) = (tally.covered, tally.total);
        write!(out, "<td>")?;
        if total > 0 {
            let (low, high) = (total as f64 * 0.75, total as f64 * 0.9);
            write!(
                out,
                r#"<meter value="{covered}" max="{total}" low="{low:.1}" high="{high:.1}" optimum="{total}"></meter>"#
            )?;
        }
        write!(out, "<td>{}<td>{covered}/{total}", percent(tally))?;
    }
    writeln!(out)
}

fn source_page(name: &Path, path: &Path, file: &File, headings: &[&str]) -> io::Result<Vec<u8>> {
    let mut out = page_start(&name.to_string_lossy());
    writeln!(out, r#"<p><a href="index.html">All files</a></p>"#)?;
    write_summary_start(headings, &mut out)?;
    write_summary_row(&escape(&name.to_string_lossy()), file.totals(), headings, &mut out)?;
    writeln!(
        out,
        "</table>\n<details><summary>Functions</summary>\n<table class=\"summary\">\n<thead><tr><th>Function<th>Calls<tbody>"
    )?;
    for (name, function) in file.functions_in_order() {
        let class = if function.calls == 0 { "missed" } else { "ran" };
        let link = format!(r##"<a href="#L{}">{}</a>"##, function.first_line, escape(name));
        writeln!(out, r#"<tr class="{class}"><td>{link}<td>{}"#, function.calls)?;
    }
    writeln!(out, "</table></details>")?;

    let contents = std::fs::read(path).unwrap_or_else(|error| {
        eprintln!("firth: warning: {}: {error}; its page has counts but no text", path.display());
        Vec::new()
    });
    let text = files::split_lines(&contents);
    let kinds = [("ran", "ran"), ("partial", "ran, but a branch or a condition lacks a case"), ("missed", "never ran")];
    let legend = kinds.map(|(class, meaning)| format!(r#"<span class="{class}">{meaning}</span>"#));
    writeln!(out, r#"<p class="legend">{}</p>"#, legend.join(" "))?;
    writeln!(out, r#"<button id="next" title="The next line that is not fully covered (n)">Next miss</button>"#)?;
    writeln!(out, "<table class=\"source\">\n<tr><th>Line<th>Count<th>Branches<th>Source")?;
    for (number, text) in (1..).zip(&text) {
        write_line(number, file.lines.get(&number), String::from_utf8_lossy(text).trim_end(), &mut out)?;
    }
    for (&number, line) in file.lines.range(text.len() as u32 + 1..) {
        write_line(number, Some(line), "", &mut out)?;
    }
    write!(out, "</table>\n{SCRIPT}")?;
    Ok(out)
}

fn write_line(number: u32, line: Option<&LineCounts>, text: &str, out: &mut Vec<u8>) -> io::Result<()> {
    let class = match line {
        None => "plain",
        Some(line) if line.count == 0 => "missed",
        Some(line) if [line.branches_taken(), line.conditions_shown()].iter().any(|it| it.covered < it.total) => {
            "partial"
        }
        Some(_) => "ran",
    };
    write!(out, r##"<tr id="L{number}" class="{class}"><td><a href="#L{number}">{number}</a><td>"##)?;
    write!(out, "{}<td>", line.map(|line| line.count.to_string()).unwrap_or_default())?;
    for branch in line.iter().flat_map(|line| &line.branches) {
        let (taken, side) = (
            branch.taken.unwrap_or(0),
            match branch.target_line {
                Some(target) if target == number => "on this line".to_owned(),
                Some(target) => format!("to line {target}"),
                None => "out".to_owned(),
            },
        );
        write!(out, r#"<span{}>{side}: {taken}</span> "#, if taken == 0 { r#" class="missed""# } else { "" })?;
    }
    for decision in line.iter().filter(|line| line.count > 0).flat_map(|line| &line.decisions) {
        for (index, gap) in decision.gaps() {
            let (place, gap) = (index + 1, gap.replace(' ', " and "));
            write!(out, r#"<br><span class="missed">condition {place} of {} lacks {gap}</span>"#, decision.conditions)?;
        }
    }
    writeln!(out, "<td>{}</tr>", escape(text))
}
