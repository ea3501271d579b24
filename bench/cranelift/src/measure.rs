//! Times compilers and their code, in this thread's CPU time, which includes its system calls.

use std::hint::black_box;

use crate::generate::Random;
use crate::program::{Compiler, Entry, Function, MEMORY_WORDS};

/// How many different pairs of arguments a function is called with.
const INPUTS: usize = 256;

/// Microseconds.
#[derive(Clone, Copy)]
pub struct Sample {
    pub compile: f64,
    pub run: f64,
    /// A hash of every result and of the final memory.
    pub checksum: u64,
}

impl Sample {
    /// The lesser of each time, which is the one that the machine disturbed least.
    pub fn best(self, other: Sample) -> Sample {
        Sample { compile: self.compile.min(other.compile), run: self.run.min(other.run), ..self }
    }
}

fn now() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call only writes `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 * 1e6 + time.tv_nsec as f64 / 1e3
}

/// Compiles `program`, and calls it with every input `passes` times over.
///
/// Each is done once before it is timed. Otherwise the caches would favour each level of Firth that follows another.
pub fn sample(compiler: &mut impl Compiler, program: &[Function], passes: usize) -> Sample {
    drop(compiler.compile(program));
    let start = now();
    let (_code, entry) = compiler.compile(program);
    let compile = now() - start;
    run(entry, 1);
    let (run, checksum) = run(entry, passes);
    Sample { compile, run, checksum }
}

fn run(entry: Entry, passes: usize) -> (f64, u64) {
    let mut random = Random(0);
    let mut memory: [i64; MEMORY_WORDS] = std::array::from_fn(|_| random.word() as i64);
    let inputs: [(i64, i64); INPUTS] = std::array::from_fn(|_| (random.word() as i64, random.word() as i64));
    let hash = |hash: u64, word: i64| hash.rotate_left(5).wrapping_add(word as u64);
    let (start, mut checksum) = (now(), 0);
    for _ in 0..passes {
        for &(a, b) in &inputs {
            // SAFETY: the code is still loaded, and it stays within `MEMORY_WORDS`.
            checksum = hash(checksum, unsafe { black_box(entry)(memory.as_mut_ptr(), a, b) });
        }
    }
    (now() - start, memory.into_iter().fold(checksum, hash))
}

/// The median time from nothing to the return of the first call.
pub fn latency(compiler: &mut impl Compiler, program: &[Function], times: usize) -> f64 {
    let mut once = || {
        let start = now();
        let (_code, entry) = compiler.compile(program);
        // SAFETY: the code is still loaded, and this function touches no memory.
        black_box(unsafe { entry(std::ptr::null_mut(), 3, 4) });
        now() - start
    };
    let mut all: Vec<f64> = (0..times).map(|_| once()).collect();
    all.sort_by(f64::total_cmp);
    all[times / 2]
}
