//! Web pages: an index, and each source with its line and branch counts. They need no script
//! and nothing from the network.

use std::io::{self, Write};
use std::path::Path;

use super::project::{File, LineCounts, Project, Totals, percent};
use crate::coverage_files::{self as files, Outcome};
use crate::markup::{self, escape};

const STYLE: &str = include_str!("style.css");

pub fn write(project: &Project, directory: &Path) -> Outcome<()> {
    std::fs::create_dir_all(directory).map_err(files::about(directory))?;
    let mut index = page_start("Coverage");
    write_summary_start(&mut index)?;
    for (name, file) in project.named_files() {
        let page_name = page_name(name);
        let link = format!(r#"<a href="{page_name}">{}</a>"#, escape(&name.to_string_lossy()));
        write_summary_row(&link, file.totals(), &mut index)?;
        files::write(&directory.join(page_name), &source_page(name, &project.root.join(name), file)?)?;
    }
    write_summary_row("<b>Total</b>", project.totals(), &mut index)?;
    writeln!(index, "</table>")?;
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

fn write_summary_start(out: &mut Vec<u8>) -> io::Result<()> {
    let headings = Totals::HEADINGS.map(|heading| format!(r#"<th colspan="3">{heading}"#)).concat();
    writeln!(out, "<table class=\"summary\">\n<tr><th>File{headings}")
}

fn write_summary_row(label: &str, totals: Totals, out: &mut Vec<u8>) -> io::Result<()> {
    write!(out, "<tr><td>{label}")?;
    for tally in totals.columns() {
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

fn source_page(name: &Path, path: &Path, file: &File) -> io::Result<Vec<u8>> {
    let mut out = page_start(&name.to_string_lossy());
    writeln!(out, r#"<p><a href="index.html">All files</a></p>"#)?;
    write_summary_start(&mut out)?;
    write_summary_row(&escape(&name.to_string_lossy()), file.totals(), &mut out)?;
    writeln!(
        out,
        "</table>\n<details><summary>Functions</summary>\n<table class=\"summary\">\n<tr><th>Function<th>Calls"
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
    let kinds = [("ran", "ran"), ("partial", "ran, but a branch was never taken"), ("missed", "never ran")];
    let legend = kinds.map(|(class, meaning)| format!(r#"<span class="{class}">{meaning}</span>"#));
    writeln!(out, r#"<p class="legend">{}</p>"#, legend.join(" "))?;
    writeln!(out, "<table class=\"source\">\n<tr><th>Line<th>Count<th>Branches<th>Source")?;
    for (number, text) in (1..).zip(&text) {
        write_line(number, file.lines.get(&number), String::from_utf8_lossy(text).trim_end(), &mut out)?;
    }
    for (&number, line) in file.lines.range(text.len() as u32 + 1..) {
        write_line(number, Some(line), "", &mut out)?;
    }
    writeln!(out, "</table>")?;
    Ok(out)
}

fn write_line(number: u32, line: Option<&LineCounts>, text: &str, out: &mut Vec<u8>) -> io::Result<()> {
    let class = match line {
        None => "plain",
        Some(line) if line.count == 0 => "missed",
        Some(line) if line.branches_taken().covered < line.branches_taken().total => "partial",
        Some(_) => "ran",
    };
    write!(out, r##"<tr id="L{number}" class="{class}"><td><a href="#L{number}">{number}</a><td>"##)?;
    write!(out, "{}<td>", line.map(|line| line.count.to_string()).unwrap_or_default())?;
    for taken in line.iter().flat_map(|line| &line.branches) {
        match taken.unwrap_or(0) {
            0 => write!(out, r#"<span class="missed" title="never taken">0</span> "#)?,
            taken => write!(out, r#"<span title="times taken">{taken}</span> "#)?,
        }
    }
    writeln!(out, "<td>{}</tr>", escape(text))
}
