//! Coverage and edge profiles, in files that `gcov`, `lcov` and `gcovr` read.
//!
//! Call [`instrument`] on a module before compiling it, and link the program with the runtime:
//! `firthcc --coverage` does that, or any C compiler can build [`RUNTIME_SOURCE`]. After a run, `firth cov` and those
//! tools give the counts of lines and branches, and a [`Profile`] gives them to a fresh copy of the module, to guide
//! its optimization. Code in memory needs no runtime and no file: see
//! [`Counters`] and [`Code::profile`](crate::Code::profile).
//!
//! ```
//! use firth::ir::{Builder, Function, Linkage, Module, Signature};
//! use firth::profile::{Instrumentation, instrument};
//!
//! let mut body = Function::new(Signature::default());
//! Builder::new(&mut body).ret(&[]);
//! let mut module = Module::new("example");
//! let symbol = module.declare_function("nothing", Linkage::External);
//! module.define_function(symbol, body);
//!
//! let mut options = Instrumentation::default();
//! options.counts_path = Some("example.gcda".into());
//! let notes: Vec<u8> = instrument(&mut module, &options); // the contents of example.gcno
//! assert!(!notes.is_empty() && module.constructors.len() == 1);
//! ```

pub use firth_profile::format::GcovVersion;
pub use firth_profile::{
    Cause, CounterUpdate, Counters, FileError, FunctionProfile, Instrumentation, MOST_CONDITIONS, Profile,
    RUNTIME_SOURCE, Unprofiled, instrument,
};

pub use firth_profile::coverage::{
    Block, Coverage, DecisionCoverage, Exit, ExitKind, Function, Line, Lines, Object, Position, Source, Tally,
    normalize_path,
};
pub use firth_profile::{Histogram, HistogramKind, RUNTIME_EXPORT, ValueSite};
