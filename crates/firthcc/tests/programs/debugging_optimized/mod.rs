//! What gdb shows of optimized code, against what it shows of the same program at `-O0`.
//!
//! The optimized program is stepped one instruction at a time. Whatever gdb shows there, in any frame, must be part of
//! a state that the unoptimized program has with the same calls under way. At a statement it must be of the same line.

mod generate;

use std::collections::{HashMap, HashSet};

use firth_ir::random::seeds;

use crate::harness::Project;

struct Frame<'a> {
    function: &'a str,
    line: u32,
    address: u64,
    variables: HashMap<&'a str, &'a str>,
}

fn parse(stop: &str) -> Vec<Frame<'_>> {
    let frames = stop.split('|').map(|frame| {
        let mut words = frame.split(' ');
        let [function, line, address] = [(); 3].map(|()| words.next().unwrap());
        let variables = words.map(|word| word.split_once('=').unwrap()).collect();
        Frame { function, line: line.parse().unwrap(), address: address.parse().unwrap(), variables }
    });
    frames.collect()
}

/// The line at each address where a row starts, and whether a statement does.
fn rows(project: &Project) -> Vec<(u64, u32, bool)> {
    let table = project.run("objdump --dwarf=decodedline -w a");
    let rows = table.lines().filter_map(|row| {
        let words: Vec<&str> = row.split_whitespace().collect();
        let address = u64::from_str_radix(words.get(2)?.strip_prefix("0x")?, 16).ok()?;
        Some((address, words[1].parse().ok()?, words.last() == Some(&"x")))
    });
    let mut rows: Vec<_> = rows.collect();
    rows.sort_by_key(|row| row.0);
    rows
}

fn states(project: &Project, flags: &str, when: &str) -> String {
    let gdb = format!("gdb -q -nx -batch -x states.py -ex 'python {when}()' ./a");
    project.run(&format!("firthcc -g -no-pie -fno-pie {flags} a.c -o a && {gdb} >&2 && cat states"))
}

#[derive(Default, Debug)]
struct Verdict {
    faults: Vec<String>,
    /// Of the variables at statements, how many gdb shows and how many it lacks, by the first letter of the name.
    counts: HashMap<u8, [u32; 2]>,
    inlined_frames: u32,
}

impl Verdict {
    fn share_shown(&self, letter: u8) -> f64 {
        let [shown, lacking] = self.counts[&letter].map(f64::from);
        shown / (shown + lacking)
    }

    fn compare(&mut self, source: &str, flags: &str) {
        let project = Project::with(&["states.py"]);
        project.write("a.c", source);
        let truth = states(&project, "-O0", "at_every_line");
        let truth: Vec<Vec<Frame>> = truth.lines().collect::<HashSet<_>>().into_iter().map(parse).collect();
        let (shown, rows) = (states(&project, flags, "at_every_instruction"), rows(&project));
        for (text, stop) in shown.lines().map(|text| (text, parse(text))) {
            let (address, line) = (stop[0].address, stop[0].line);
            let opens_function =
                source.lines().nth(line.max(1) as usize - 1).unwrap().contains(&format!(" {}(", stop[0].function));
            let is_statement = rows.contains(&(address, line, true)) && !opens_function;
            // Code that several lines share has none, and gdb then names the one before.
            let is_shared =
                |at: u64| rows[..rows.partition_point(|row| row.0 <= at)].last().is_none_or(|row| row.1 == 0);
            let has_line = |depth: usize| match stop[depth].address {
                at if at == address => is_statement || depth > 0,
                at => !is_shared(at - 1),
            };
            let agrees = |(depth, (frame, truth)): (usize, (&Frame, &Frame))| {
                let is_true = |(name, &value): (_, &&str)| value == "?" || truth.variables.get(name) == Some(&value);
                frame.function == truth.function
                    && (frame.line == truth.line || !has_line(depth))
                    && frame.variables.iter().all(is_true)
            };
            let fits = |truth: &Vec<Frame>| truth.len() == stop.len() && stop.iter().zip(truth).enumerate().all(agrees);
            if !truth.iter().any(fits)
                && !stop.iter().any(|frame| is_shared(frame.address - u64::from(frame.address != address)))
            {
                self.faults.push(text.to_owned());
            }
            for (name, &value) in stop[0].variables.iter().filter(|_| is_statement) {
                self.counts.entry(name.as_bytes()[0]).or_default()[usize::from(value == "?")] += 1;
            }
            self.inlined_frames += u32::from(stop.get(1).is_some_and(|caller| caller.address == address));
        }
    }
}

/// `FIRTH_SEEDS=5..50` gives other seeds. A program that fails is left in `target/tmp`.
#[test]
fn gdb_shows_only_states_that_the_unoptimized_program_has() {
    let mut verdict = Verdict::default();
    for seed in seeds(0..3) {
        let source = generate::program(seed);
        verdict.compare(&source, ["-O2", "-O3", "-O2", "-Os", "-O1"][seed as usize % 5]);
        if !verdict.faults.is_empty() {
            let path = format!("{}/states{seed}.c", env!("CARGO_TARGET_TMPDIR"));
            std::fs::write(&path, source).unwrap();
            panic!("{path}: {} false states, from\n{}", verdict.faults.len(), verdict.faults[0]);
        }
    }
    let shares = [b'a', b'i', b'v'].map(|letter| verdict.share_shown(letter));
    println!("shown of parameters, loop counters and others: {shares:.2?}; {:?}", verdict.counts);
    assert!(verdict.inlined_frames > 0 && shares.iter().all(|&share| share > 0.5), "{verdict:?}");
}

#[test]
fn lost_stores_shared_slots_and_moved_code_give_no_false_state() {
    let mut verdict = Verdict::default();
    verdict.compare(include_str!("../sources/debug_states.c"), "-O2");
    assert!(verdict.faults.is_empty(), "{}", verdict.faults.join("\n"));
    assert!(verdict.share_shown(b'r') > 0.5, "{verdict:?}");
}

#[test]
fn the_comparison_notices_a_false_value() {
    let source = "int out;\n__attribute__((noinline)) void run(void) {\nint x = OFF + 1;\nout = 5;\n}\n\
        int main(void) { run(); return 0; }\n";
    for (off, is_false) in [("0", false), ("__OPTIMIZE__", true)] {
        let mut verdict = Verdict::default();
        verdict
            .compare(&format!("#ifdef __OPTIMIZE__\n#define OFF {off}\n#else\n#define OFF 0\n#endif\n{source}"), "-O2");
        assert_eq!(!verdict.faults.is_empty(), is_false, "{verdict:?}");
    }
}
