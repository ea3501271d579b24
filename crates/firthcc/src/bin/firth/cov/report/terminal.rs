//! The summary table.

use std::io::{self, Write};

use super::project::{Project, Totals, percent};

pub fn write(project: &Project, out: &mut impl Write) -> io::Result<()> {
    let row = |name: String, totals: Totals| {
        (name, totals.columns().map(|tally| format!("{}/{} {:>6}", tally.covered, tally.total, percent(tally))))
    };
    let mut rows = vec![("File".to_owned(), Totals::HEADINGS.map(String::from))];
    rows.extend(project.named_files().map(|(name, file)| row(name.display().to_string(), file.totals())));
    rows.push(row("Total".into(), project.totals()));

    let name_width = rows.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
    let widths = [0, 1, 2].map(|column| rows.iter().map(|(_, cells)| cells[column].len() + 3).max().unwrap_or(0));
    for (index, (name, cells)) in rows.iter().enumerate() {
        if index == 1 || index == rows.len() - 1 {
            writeln!(out, "{}", "-".repeat(name_width + widths.iter().sum::<usize>()))?;
        }
        write!(out, "{name:name_width$}")?;
        cells.iter().zip(widths).try_for_each(|(cell, width)| write!(out, "{cell:>width$}"))?;
        writeln!(out)?;
    }
    Ok(())
}
