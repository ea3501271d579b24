//! The report as one web page, with its charts as inline SVG.

use firth::coalescing::Coalescer;
use firthcc::copy_statistics::{Figures, Record};

use super::tables::{self, Table};
use crate::markup::{escape, report_start};

const STYLE: &str = include_str!("style.css");

const INTRODUCTION: &str = "A problem is one register class of one function. Its cost is the weight of the copies that \
    remain. The removable cost is that of no coalescing less the optimum, where that is proved.";

const SOLVERS: &str = "The solvers: <b>none</b> takes the first free register. <b>preference</b> colours by preferences \
    (Braun, Mallon and Hack). <b>units</b> recolours each phi with its arguments (Grund). <b>chunks</b> recolours chunks that \
    are free of interference (Hack and Goos). <b>optimistic</b> coalesces all it can, and then splits (Park and Moon). \
    <b>ilp</b> solves the exact 0-1 program (Grund and Hack).";

/// The size of a chart's plotting area, and the margin around it for labels.
const WIDTH: f64 = 520.0;
const HEIGHT: f64 = 200.0;
const MARGIN: f64 = 50.0;
/// The room that the name of a solver takes.
const LABEL_SIZE: (f64, f64) = (70.0, 14.0);

pub fn page(records: &[Record], subject: &str) -> String {
    let total = Figures::sum(records);
    let histograms: String = tables::HISTOGRAMS.iter().map(|&(name, label)| histogram(&total, name, label)).collect();
    format!(
        "{}<h1>Copy coalescing</h1>\n<p>Measured on {}.</p>\n<p>{INTRODUCTION}</p>\n\
         <section>{}{}</section>\n<p>{SOLVERS}</p>\n\
         <h2>Problems</h2>\n<section>{}<div>{histograms}</div></section>\n\
         <details><summary>Each function</summary>\n{}</details>\n</html>\n",
        report_start("Copy coalescing", STYLE),
        escape(subject),
        table(&tables::solvers(records)),
        cost_against_time(&total),
        table(&tables::counts(records)),
        table(&tables::functions(records)),
    )
}

fn table(table: &Table) -> String {
    let row = |(index, cells): (usize, &Vec<String>)| {
        let tag = if index == 0 { "th" } else { "td" };
        format!(
            "<tr>{}</tr>\n",
            cells.iter().map(|cell| format!("<{tag}>{}</{tag}>", escape(&grouped(cell)))).collect::<String>()
        )
    };
    format!("<table>\n{}</table>\n", table.0.iter().enumerate().map(row).collect::<String>())
}

/// A number with commas between its thousands. Any other text stays as it is.
fn grouped(cell: &str) -> String {
    let mut text = cell.to_owned();
    if cell.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') {
        let whole = cell.find('.').unwrap_or(cell.len());
        (1..whole).rev().filter(|place| (whole - place).is_multiple_of(3)).for_each(|place| text.insert(place, ','));
    }
    text
}

fn figure(caption: &str, shapes: &str) -> String {
    let (width, height) = (WIDTH + 2.0 * MARGIN, HEIGHT + MARGIN);
    format!(
        "<figure><figcaption>{caption}</figcaption><svg role=\"img\" aria-label=\"{caption}\" width=\"{width}\" \
         viewBox=\"-{MARGIN} -25 {width} {height}\">\n{shapes}</svg></figure>\n"
    )
}

fn text(x: f64, y: f64, text: impl std::fmt::Display) -> String {
    format!("<text x=\"{x:.1}\" y=\"{y:.1}\">{text}</text>\n")
}

fn line((x1, y1): (f64, f64), (x2, y2): (f64, f64)) -> String {
    format!("<line x1=\"{x1:.1}\" y1=\"{y1:.1}\" x2=\"{x2:.1}\" y2=\"{y2:.1}\"/>\n")
}

fn histogram(total: &Figures, name: &str, label: &str) -> String {
    let bars: Vec<(u64, String)> =
        tables::buckets().map(|bucket| (total.get(&format!("{name}.{bucket}")), bucket)).collect();
    let (tallest, step) = (bars.iter().map(|bar| bar.0).max().unwrap_or(0).max(1), WIDTH / bars.len() as f64);
    let mut shapes = line((0.0, HEIGHT), (WIDTH, HEIGHT));
    for (index, (count, bucket)) in bars.into_iter().enumerate() {
        let (left, height) = (index as f64 * step, HEIGHT * count as f64 / tallest as f64);
        shapes += &text(left + step / 2.0, HEIGHT + 14.0, if bucket == "more" { "…" } else { &bucket });
        if count > 0 {
            let (top, width) = (HEIGHT - height, step - 2.0);
            shapes += &format!(
                "<rect x=\"{:.1}\" y=\"{top:.1}\" width=\"{width:.1}\" height=\"{height:.1}\"/>\n",
                left + 1.0
            );
            shapes += &text(left + step / 2.0, top - 4.0, grouped(&count.to_string()));
        }
    }
    figure(label, &shapes)
}

/// Both axes are logarithmic, and the cost is counted from the lower bound, or the good solvers would coincide.
fn cost_against_time(total: &Figures) -> String {
    let points = Coalescer::NAMED.map(|(name, _)| {
        let excess = tables::cost(total, name).saturating_sub(total.get("cost.lower_bound"));
        (name, tables::milliseconds(total, name).max(0.001).log10(), (excess.max(1) as f64).log10())
    });
    let first = points.iter().map(|point| point.1).fold(f64::MAX, f64::min).floor();
    let last = points.iter().map(|point| point.1).fold(first + 1.0, f64::max).ceil();
    let top = points.iter().map(|point| point.2).fold(1.0, f64::max).ceil();
    let x = |time: f64| WIDTH * (time - first) / (last - first);
    let y = |cost: f64| HEIGHT * (1.0 - cost / top);
    let mut shapes = String::new();
    for power in first as i32..=last as i32 {
        let x = x(power.into());
        shapes += &(line((x, 0.0), (x, HEIGHT)) + &text(x, HEIGHT + 16.0, format_args!("{} ms", 10f32.powi(power))));
    }
    for power in 0..=top as i32 {
        let label = if power == 0 { "0 or 1".into() } else { format!("1e{power}") };
        shapes +=
            &(line((0.0, y(power.into())), (WIDTH, y(power.into()))) + &text(-25.0, y(power.into()) + 4.0, label));
    }
    shapes += &labelled_points(&points.map(|(name, time, cost)| (name, x(time), y(cost))));
    figure("cost above the lower bound, against time", &shapes)
}

/// Good solvers lie close together, so a label moves towards the middle of the chart until it is clear of the others.
fn labelled_points(points: &[(&str, f64, f64)]) -> String {
    let (mut shapes, mut labels) = (String::new(), Vec::<(f64, f64)>::new());
    for &(name, x, y) in points {
        let step = LABEL_SIZE.1.copysign(HEIGHT / 2.0 - y);
        let mut at = y + step;
        while labels.iter().any(|label| (label.0 - x).abs() < LABEL_SIZE.0 && (label.1 - at).abs() < LABEL_SIZE.1) {
            at += step;
        }
        labels.push((x, at));
        shapes.insert_str(0, &line((x, y), (x, at - step / 2.0)));
        shapes += &format!("<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"4\"/>\n{}", text(x, at + 4.0, name));
    }
    format!("<g class=\"points\">\n{shapes}</g>\n")
}

#[cfg(test)]
mod tests {
    #[test]
    fn digits_are_grouped_in_numbers_alone() {
        let cells = ["999", "1234567", "1234.5678", "f1234"].map(super::grouped);
        assert_eq!(cells, ["999", "1,234,567", "1,234.5678", "f1234"]);
    }
}
