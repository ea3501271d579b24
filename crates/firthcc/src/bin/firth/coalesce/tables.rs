//! The report's tables, which the terminal and the web page share.

use std::collections::BTreeSet;

use firth::coalescing::Coalescer;
use firthcc::copy_statistics::{Figures, Record};

/// The counts that the first table shows, each with its label.
const COUNTS: &[(&str, &str)] = &[
    ("problems", "problems"),
    ("problems_with_affinities", "  with affinities"),
    ("nodes", "nodes"),
    ("blocks", "blocks"),
    ("copies.permutation", "permutation copies"),
    ("copies.two_address", "two-address copies"),
    ("copies.constraint", "constraint copies"),
    ("phis", "phis"),
    ("phis.arguments.itself", "  arguments: the phi itself"),
    ("phis.arguments.constant", "  arguments: a constant"),
    ("phis.arguments.predecessor", "  arguments: from the predecessor"),
    ("phis.arguments.elsewhere", "  arguments: from elsewhere"),
    ("classes", "congruence classes"),
    ("classes.interference_free", "  free of interference"),
    ("classes.interfering_pairs", "  interfering pairs"),
    ("classes.possible_pairs", "  possible pairs"),
    ("cost.maximum", "maximum cost"),
    ("solvers.none.cost", "initial cost"),
    ("cost.lower_bound", "lower bound"),
    ("cost.inevitable", "inevitable cost"),
    ("ilp.variables", "ilp variables"),
    ("ilp.constraints", "ilp constraints"),
    ("ilp.iterations", "ilp iterations"),
    ("ilp.cost_at_5s", "ilp cost at 5 s"),
    ("ilp.cost_at_30s", "ilp cost at 30 s"),
    ("ilp.proven", "optimum proved"),
    ("ilp.proven_in_5s", "  within 5 s"),
];

pub const HISTOGRAMS: [(&str, &str); 3] =
    [("phis.arity", "phis by arity"), ("classes.size", "classes by size"), ("classes.phis", "classes by phis held")];

/// The names of a histogram's buckets.
pub fn buckets() -> impl Iterator<Item = String> {
    (1..=20).map(|size| size.to_string()).chain(["more".into()])
}

/// Rows of cells. The first row is the heading, and the first column holds labels.
pub struct Table(pub Vec<Vec<String>>);

impl Table {
    pub fn text(&self) -> String {
        let width = |column: usize| self.0.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let widths: Vec<usize> = (0..self.0[0].len()).map(width).collect();
        let line = |row: &Vec<String>| {
            let figures: String =
                row.iter().zip(&widths).skip(1).map(|(cell, width)| format!("  {cell:>width$}")).collect();
            format!("{:1$}{figures}\n", row[0].replace(char::is_control, "?"), widths[0])
        };
        self.0.iter().map(line).collect()
    }
}

fn row(label: impl Into<String>, cells: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    std::iter::once(label.into()).chain(cells.into_iter().map(|cell| cell.to_string())).collect()
}

pub fn cost(figures: &Figures, solver: &str) -> u64 {
    figures.get(&format!("solvers.{solver}.cost"))
}

pub fn milliseconds(figures: &Figures, solver: &str) -> f64 {
    figures.get(&format!("solvers.{solver}.nanoseconds")) as f64 / 1e6
}

/// The counts, the histograms and the solvers.
pub fn summary(records: &[Record]) -> [Table; 3] {
    [counts(records), histograms(&Figures::sum(records)), solvers(records)]
}

pub fn counts(records: &[Record]) -> Table {
    let classes: BTreeSet<&str> = records.iter().map(|record| &*record.class).collect();
    let of_class = |class: &&str| Figures::sum(records.iter().filter(|record| record.class == *class));
    let columns: Vec<Figures> = classes.iter().map(of_class).chain([Figures::sum(records)]).collect();
    let rows = COUNTS.iter().map(|&(name, label)| row(label, columns.iter().map(|figures| figures.get(name))));
    Table(std::iter::once(row("", classes.iter().chain(&["total"]))).chain(rows).collect())
}

fn histograms(total: &Figures) -> Table {
    let counts = |bucket: &str| HISTOGRAMS.map(|(name, _)| total.get(&format!("{name}.{bucket}")));
    let rows = buckets().filter(|bucket| counts(bucket) != [0; 3]).map(|bucket| row(&bucket, counts(&bucket)));
    Table(std::iter::once(row("", HISTOGRAMS.map(|(_, label)| label))).chain(rows).collect())
}

/// The share of the removable cost is taken over the problems whose optimum is proved, since only there is it known.
pub fn solvers(records: &[Record]) -> Table {
    let proven: Vec<&Record> = records.iter().filter(|record| record.figures.get("ilp.proven") > 0).collect();
    let (total, known) = (Figures::sum(records), Figures::sum(proven.iter().copied()));
    let removed = |solver: &str| cost(&known, "none") as f64 - cost(&known, solver) as f64;
    let solver = |(name, _): (&str, Coalescer)| {
        let share =
            if removed("ilp") > 0.0 { format!("{:.2}%", 100.0 * removed(name) / removed("ilp")) } else { "-".into() };
        let optimal =
            proven.iter().filter(|record| cost(&record.figures, name) == cost(&record.figures, "ilp")).count();
        let time = format!("{:.1}", milliseconds(&total, name));
        row(
            name,
            [
                cost(&total, name).to_string(),
                time,
                cost(&known, name).to_string(),
                share,
                format!("{optimal}/{}", proven.len()),
            ],
        )
    };
    let heading = row("solver", ["cost", "ms", "cost where proved", "of removable", "optimal in"]);
    Table(std::iter::once(heading).chain(Coalescer::NAMED.map(solver)).collect())
}

pub fn functions(records: &[Record]) -> Table {
    let columns = [
        ("nodes", "nodes"),
        ("phis", "phis"),
        ("cost.maximum", "maximum"),
        ("cost.inevitable", "inevitable"),
        ("cost.lower_bound", "bound"),
    ];
    let labels = columns.map(|column| column.1).into_iter().chain(Coalescer::NAMED.map(|solver| solver.0));
    let function = |Record { file, function, class, figures }: &Record| {
        let costs = Coalescer::NAMED.map(|solver| cost(figures, solver.0));
        let mut cells = row(
            format!("{file}: {function} ({class})"),
            columns.map(|column| figures.get(column.0)).iter().chain(&costs),
        );
        let is_proven = figures.get("ilp.proven") == figures.get("problems_with_affinities");
        cells.extend([format!("{:.1}", milliseconds(figures, "ilp")), if is_proven { "yes" } else { "no" }.into()]);
        cells
    };
    Table(
        std::iter::once(row("function", labels.chain(["ilp ms", "proved"])))
            .chain(records.iter().map(function))
            .collect(),
    )
}
