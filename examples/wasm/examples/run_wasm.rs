//! Runs a program that was built for WASI.

use std::error::Error;
use std::process::ExitCode;

use firth::{InstructionSet, Level, Options};
use firth_wasm::{Module, Store, wasi};

/// The C library's allocator would take nearly a fifth of the time to compile.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const USAGE: &str = "usage: run_wasm [-O0|-O1|-O2|-O3] [--time] [--passes] [--perf] FILE.wasm [ARGUMENT...]";

#[allow(unsafe_code)]
fn processor_seconds() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it only fills `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}

fn run() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (flags, arguments) = arguments.split_at(arguments.iter().take_while(|word| word.starts_with('-')).count());
    let (mut options, mut tells_time, mut tells_perf) = (Options::default(), false, false);
    // The specification's tests run with the check.
    (options.level, options.trust_input) = (Level::O1, true);
    if cfg!(target_arch = "x86_64") {
        options.instruction_set = InstructionSet::native();
    }
    for flag in flags {
        match flag.as_str() {
            "-O0" => options.level = Level::O0,
            "-O1" => options.level = Level::O1,
            "-O2" => options.level = Level::O2,
            "-O3" => options.level = Level::O3,
            "--time" => tells_time = true,
            "--passes" => options.time_passes = true,
            "--perf" => tells_perf = true,
            _ => return Err(USAGE.into()),
        }
    }
    let path = arguments.first().ok_or(USAGE)?;
    let bytes = std::fs::read(path).map_err(|error| format!("cannot read '{path}': {error}"))?;
    let (tells_passes, mut store, start) = (options.time_passes, Store::new(options), processor_seconds());
    store.jit().show_to_perf(tells_perf);
    let instance = wasi::instantiate(&mut store, &Module::parse(&bytes)?, arguments)?;
    let compiled = processor_seconds();
    for timing in store.timings().iter().filter(|_| tells_passes) {
        eprintln!("{:8.3} s  {}", timing.duration.as_secs_f64(), timing.name);
    }
    store.call(instance.get("_start").ok_or("the module has no '_start'")?, &[])?;
    if tells_time {
        eprintln!("compile {:.3} run {:.3}", compiled - start, processor_seconds() - compiled);
    }
    Ok(())
}

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("run_wasm: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
