//! The summary table.

use std::io::{self, Write};

use super::project::{Project, Totals, percent};

pub fn write(project: &Project, out: &mut impl Write) -> io::Result<()> {
    let headings = project.headings();
    let row = |name: String, totals: Totals| {
        (
            name,
            totals.columns().map(|tally| format!("{}/{} {:>6}", tally.covered, tally.total, percent(tally))).to_vec(),
        )
    };
    let mut rows = vec![("File".to_owned(), headings.iter().map(|&heading| heading.to_owned()).collect())];
    rows.extend(project.named_files().map(|(name, file)| row(name.display().to_string(), file.totals())));
    rows.push(row("Total".into(), project.totals()));

    let name_width = rows.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
    let width = |column: usize| rows.iter().map(|(_, cells)| cells[column].len() + 3).max().unwrap_or(0);
    let widths: Vec<usize> = (0..headings.len()).map(width).collect();
    for (index, (name, cells)) in rows.iter().enumerate() {
        if index == 1 || index == rows.len() - 1 {
            writeln!(out, "{}", "-".repeat(name_width + widths.iter().sum::<usize>()))?;
        }
        write!(out, "{name:name_width$}")?;
        cells.iter().zip(&widths).try_for_each(|(cell, &width)| write!(out, "{cell:>width$}"))?;
        writeln!(out)?;
    }
    Ok(())
}

/// The lines that never ran, file by file.
pub fn write_misses(project: &Project, out: &mut impl Write) -> io::Result<()> {
    for (name, file) in project.named_files() {
        let missed: Vec<String> =
            file.lines.iter().filter(|(_, line)| line.count == 0).map(|(number, _)| number.to_string()).collect();
        if !missed.is_empty() {
            writeln!(out, "{}: never ran: {}", name.display(), missed.join(", "))?;
        }
    }
    Ok(())
}
