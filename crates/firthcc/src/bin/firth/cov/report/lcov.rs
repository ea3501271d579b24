//! The tracefile of lcov, which `genhtml` and most coverage services read.

use std::io::{self, Write};

use super::project::{LineCounts, Project};

pub fn write(project: &Project, out: &mut Vec<u8>) -> io::Result<()> {
    for (path, file) in &project.files {
        let totals = file.totals();
        writeln!(out, "TN:\nSF:{}", one_line(&path.to_string_lossy()))?;
        for (name, function) in file.functions_in_order() {
            writeln!(out, "FN:{},{}", function.first_line, one_line(name))?;
        }
        for (name, function) in file.functions_in_order() {
            writeln!(out, "FNDA:{},{}", function.calls, one_line(name))?;
        }
        writeln!(out, "FNF:{}\nFNH:{}", totals.functions.total, totals.functions.covered)?;
        for (number, line) in &file.lines {
            for (index, taken) in line.branches.iter().map(|branch| branch.taken).enumerate() {
                writeln!(out, "BRDA:{number},0,{index},{}", taken.map_or("-".into(), |taken| taken.to_string()))?;
            }
        }
        writeln!(out, "BRF:{}\nBRH:{}", totals.branches.total, totals.branches.covered)?;
        if totals.conditions.total > 0 {
            file.lines.iter().try_for_each(|(&number, line)| write_conditions(number, line, out))?;
            writeln!(out, "MCF:{}\nMCH:{}", totals.conditions.total, totals.conditions.covered)?;
        }
        for (number, line) in &file.lines {
            writeln!(out, "DA:{number},{}", line.count)?;
        }
        writeln!(out, "LF:{}\nLH:{}\nend_of_record", totals.lines.total, totals.lines.covered)?;
    }
    Ok(())
}

/// The records of lcov 2.2. It tells the decisions of a line apart by their sizes, so here they make one group.
fn write_conditions(number: u32, line: &LineCounts, out: &mut Vec<u8>) -> io::Result<()> {
    let size = line.conditions_shown().total / 2;
    for (index, shown) in line.decisions.iter().flat_map(|decision| decision.each()).enumerate() {
        for (sense, is_shown) in ["t", "f"].into_iter().zip(shown) {
            writeln!(out, "MCDC:{number},{size},{sense},{},{index},{index}", u8::from(is_shown))?;
        }
    }
    Ok(())
}

/// The format has no escapes, and a line break in a name would start a record.
fn one_line(name: &str) -> String {
    name.replace(['\n', '\r'], "\u{fffd}")
}
