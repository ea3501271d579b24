//! The files that GCC 12 and Firth wrote for two runs of `samples/sample.c`, whole and damaged.

use std::path::{Path, PathBuf};

use firth_ir::random::Random;
use firth_profile::coverage::{Coverage, Object};
use firth_profile::format::{Counts, Notes};
use firth_profile::{Cause, FileError, Profile};

fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples").join(name)
}

fn sample_bytes() -> [Vec<u8>; 2] {
    ["gcc-12.gcno", "gcc-12.gcda"].map(|name| std::fs::read(sample(name)).unwrap())
}

fn read_bytes(test: &str, notes: &[u8], counts: &[u8]) -> Result<Object, FileError> {
    let paths =
        ["gcno", "gcda"].map(|extension| Path::new(env!("CARGO_TARGET_TMPDIR")).join(test).with_extension(extension));
    std::fs::write(&paths[0], notes).unwrap();
    std::fs::write(&paths[1], counts).unwrap();
    Object::read(&paths[0], &paths[1])
}

#[test]
fn samples_give_the_true_line_counts() {
    for writer in ["gcc-12", "firth-1"] {
        let object = Object::read(&sample(&format!("{writer}.gcno")), &sample(&format!("{writer}.gcda"))).unwrap();
        assert_eq!((object.runs, object.repaired_functions().count()), (Some(2), 0));
        let coverage = Coverage::new([&object]);
        let counts: Vec<_> = coverage.sources[0].lines.iter().map(|(&number, line)| (number, line.count)).collect();
        let expected = [(3, 20), (5, 4), (7, 4), (8, 2), (9, 2), (11, 2), (13, 2), (14, 22), (15, 2), (16, 2), (17, 0)];
        assert_eq!(counts, expected, "{writer}");
    }
}

#[test]
fn the_sample_of_two_runs_of_values_c_has_every_histogram() {
    let path = sample("firth-1-values.gcda");
    let bytes = std::fs::read(&path).unwrap();
    assert_eq!(Counts::parse(&bytes).unwrap().to_bytes(), bytes);
    let main = Profile::read(&path).unwrap().functions().find(|function| function.name == "main").unwrap();
    let histograms = main.values.iter().flat_map(|site| &site.histograms);
    let shown: Vec<String> =
        histograms.map(|it| format!("{} {:?}", it.kind.name(), it.rows()).replace('"', "")).collect();
    let expected = [
        "indirect_call [(half, 20)]",
        "single_value [(4, 20)]",
        "power_of_two [(no, 0), (yes, 20)]",
        "interval [(0, 16), (1, 4), (other, 0)]",
        "constant_delta [(1, 18)]",
        "single_value []",
        "average [(sum, 90), (count, 20)]",
        "bitwise_or [(alignment, 32)]",
    ];
    assert_eq!(shown, expected);
}

#[test]
fn we_write_the_bytes_that_gcc_does() {
    let [notes, counts] = sample_bytes();
    assert_eq!(Notes::parse(&notes).unwrap().to_bytes(), notes);
    assert_eq!(Counts::parse(&counts).unwrap().to_bytes(), counts);
}

#[test]
fn every_truncation_of_the_counts_is_noticed() {
    let [_, counts] = sample_bytes();
    for length in 0..counts.len() {
        assert!(matches!(Counts::parse(&counts[..length]), Err(Cause::Truncated)), "at {length}");
    }
}

#[test]
fn errors_name_the_file_and_the_cause() {
    let [notes, counts] = sample_bytes();
    let message = |notes: &[u8], counts: &[u8]| read_bytes("errors", notes, counts).unwrap_err().to_string();
    let with = |bytes: &[u8], at: usize, patch: &[u8]| [&bytes[..at], patch, &bytes[at + patch.len()..]].concat();
    assert!(message(&notes[..99], &counts).ends_with("errors.gcno: the file is truncated"));
    assert!(message(&counts, &counts).ends_with("errors.gcno: not a gcov notes (.gcno) file"));
    assert!(message(&notes, &with(&counts, 4, b"*804")).contains("errors.gcda: format version '408*'"));
    assert!(message(&notes, &with(&counts, 8, b"else")).contains("errors.gcda: stamp mismatch"));
    assert!(message(&notes, &with(&counts, 48, b"else")).contains("errors.gcda: the counters of 'main' do not match"));
}

#[test]
fn a_counter_above_the_summary_is_repaired() {
    let [notes, counts] = sample_bytes();
    let mut counts = Counts { written_by_firth: true, ..Counts::parse(&counts).unwrap() };
    counts.functions[0].arcs[1] = 1 << 40;
    let object = read_bytes("above", &notes, &counts.to_bytes()).unwrap();
    assert!(object.repaired_functions().eq(["main"]));
    assert!(Coverage::new([&object]).sources[0].lines.values().all(|line| line.count < 100));
}

#[test]
fn damaged_files_are_refused_or_read() {
    let mut read = 0;
    for seed in 0..3000 {
        let (mut random, mut files) = (Random::new(seed), sample_bytes());
        for _ in 0..=random.below(3) {
            let file = &mut files[random.below(2)];
            let at = random.below(file.len());
            file[at] = [0, 1, 2, 0xff, random.below(256) as u8][random.below(5)];
        }
        if let Ok(object) = read_bytes("damaged", &files[0], &files[1]) {
            read += usize::from(!Coverage::new([&object]).functions.is_empty());
        }
    }
    assert!((500..2500).contains(&read), "{read} of them were read");
}
