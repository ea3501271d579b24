//! Gives the same generated functions to Firth and to Cranelift. `docs/embedding/cranelift.md` has the figures.
//!
//! ```text
//! cargo run --release --manifest-path bench/cranelift/Cargo.toml [-- [--rounds N] [--only MIX] [--size N]]
//! ```

mod generate;
mod measure;
mod program;
mod with_cranelift;
mod with_firth;

use std::process::ExitCode;

use firth::Level;

use generate::{MIXES, Mix};
use measure::{Sample, latency, sample};
use with_cranelift::Cranelift;
use with_firth::Firth;

const USAGE: &str = "usage: versus-cranelift [--rounds N] [--only MIX] [--size N]";

/// How many programs stand behind each row.
const SEEDS: u64 = 8;

struct Arguments {
    rounds: usize,
    mixes: Vec<Mix>,
    sizes: Vec<usize>,
}

const LEVELS: [Level; 3] = [Level::O0, Level::O1, Level::O2];

struct Compilers {
    cranelift: Cranelift,
    firth: [Firth; LEVELS.len()],
}

/// Firth's time as a ratio to Cranelift's: for each level, compiling and then running that code.
type Ratios = [f64; 2 * LEVELS.len()];

fn parse_arguments() -> Option<Arguments> {
    let mut arguments = Arguments { rounds: 7, mixes: MIXES.to_vec(), sizes: vec![20, 200, 2000] };
    let mut words = std::env::args().skip(1);
    while let Some(option) = words.next() {
        let value = words.next()?;
        let count = value.parse().ok().filter(|&count| count > 0);
        match option.as_str() {
            "--rounds" => arguments.rounds = count?,
            "--size" => arguments.sizes = vec![count?],
            "--only" => arguments.mixes = vec![MIXES.into_iter().find(|mix| mix.name == value)?],
            _ => return None,
        }
    }
    Some(arguments)
}

fn geometric_means<const N: usize>(rows: &[[f64; N]]) -> [f64; N] {
    std::array::from_fn(|column| (rows.iter().map(|row| row[column].ln()).sum::<f64>() / rows.len() as f64).exp())
}

impl Compilers {
    /// The compilers take turns, so that each meets the same load on the machine.
    fn best_samples(&mut self, mix: Mix, size: usize, seed: u64, rounds: usize) -> Result<[Sample; 4], String> {
        let program = generate::program(mix, size, seed);
        let passes = (400 / size).max(1);
        let round = |_| {
            let theirs = sample(&mut self.cranelift, &program, passes);
            let [a, b, c] = self.firth.each_mut().map(|ours| sample(ours, &program, passes));
            [theirs, a, b, c]
        };
        let best = (0..rounds).map(round).reduce(|a, b| std::array::from_fn(|index| a[index].best(b[index])));
        let best = best.expect("there is a round");
        if best.iter().any(|sample| sample.checksum != best[0].checksum) {
            return Err(format!("the results differ: {} of size {size}, seed {seed}", mix.name));
        }
        Ok(best)
    }

    fn row(&mut self, mix: Mix, size: usize, rounds: usize) -> Result<Ratios, String> {
        let mut figures = Vec::new();
        for seed in 0..SEEDS {
            let [theirs, ours @ ..] = self.best_samples(mix, size, seed, rounds)?;
            let [a, b, c] = ours.map(|ours| [ours.compile / theirs.compile, ours.run / theirs.run]);
            figures.push([theirs.compile, a[0], a[1], b[0], b[1], c[0], c[1]]);
        }
        let [microseconds, ratios @ ..] = geometric_means(&figures);
        println!("| {} | {size} | {microseconds:.0} | {} |", mix.name, cells(ratios));
        Ok(ratios)
    }

    fn report_latency(&mut self, rounds: usize) {
        let program = generate::ten_instructions();
        let round = |_| {
            let theirs = latency(&mut self.cranelift, &program, 25);
            let [a, b, c] = self.firth.each_mut().map(|ours| latency(ours, &program, 25));
            [theirs, a, b, c]
        };
        let best = |a: [f64; 4], b: [f64; 4]| std::array::from_fn(|index| a[index].min(b[index]));
        let [theirs, a, b, c] = (0..10 * rounds).map(round).fold([f64::INFINITY; 4], best);
        println!("\nTen instructions are callable after {a:.0} µs at -O0, {b:.0} µs at -O1 and {c:.0} µs at -O2.");
        println!("With Cranelift, after {theirs:.0} µs.");
    }
}

fn cells(ratios: Ratios) -> String {
    ratios.map(|ratio| format!("{ratio:.2}")).join(" | ")
}

fn compare(arguments: Arguments) -> Result<(), String> {
    let mut compilers = Compilers { cranelift: Cranelift::new(), firth: LEVELS.map(Firth::new) };
    println!("Firth's time as a ratio to that of Cranelift {}:\n", cranelift_codegen::VERSION);
    println!(
        "| functions | size | Cranelift, µs | compile, -O0 | run, -O0 | compile, -O1 | run, -O1 | compile, -O2 | run, -O2 |"
    );
    println!("|---|---:|---:|---:|---:|---:|---:|---:|---:|");
    let mut rows = Vec::new();
    for &mix in &arguments.mixes {
        for &size in &arguments.sizes {
            rows.push(compilers.row(mix, size, arguments.rounds)?);
        }
    }
    println!("| geometric mean | | | {} |", cells(geometric_means(&rows)));
    compilers.report_latency(arguments.rounds);
    Ok(())
}

fn main() -> ExitCode {
    match parse_arguments().ok_or_else(|| USAGE.to_owned()).and_then(compare) {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("{message}");
            ExitCode::FAILURE
        }
    }
}
