//! What a pass is.

use firth_ir::{Function, Module};

use crate::{Context, Options};

/// One transformation, with the name under which it can be run, dumped, timed and skipped.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Pass {
    /// Its name.
    pub name: &'static str,
    /// What it does, in a line.
    pub summary: &'static str,
    pub(crate) body: Body,
    /// Whether the program needs it, so that it cannot be skipped.
    pub(crate) required: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Body {
    /// It gets a committed function and says whether it edited it. If so, a commit follows, and the analyses are dropped.
    Function(fn(&mut Function, &Context<'_>) -> bool),
    /// It commits each function that it edits.
    Module(fn(&mut Module, &Options)),
}

impl Pass {
    /// A pass over one function at a time, for the options' `extra_passes`.
    ///
    /// `run` gets a committed function, perhaps on another thread, and says whether it edited it. It reads the graph
    /// through [`Function`] and the [`Context`], and edits it with [`Function::replace`] and its neighbours, or with
    /// [`Builder::expand`](firth_ir::Builder::expand). Aggregates in signatures have been split into scalars by then.
    /// What it leaves is verified. `examples/custom_pass.rs` is a whole pass.
    pub const fn new(name: &'static str, summary: &'static str, run: fn(&mut Function, &Context<'_>) -> bool) -> Pass {
        Pass { name, summary, body: Body::Function(run), required: false }
    }

    pub(crate) const fn of_module(name: &'static str, summary: &'static str, run: fn(&mut Module, &Options)) -> Pass {
        Pass { name, summary, body: Body::Module(run), required: false }
    }

    /// The same pass, as one that the program needs. Any other is skipped when it is disabled, and beyond the limit
    /// of a bisection.
    pub const fn required(self) -> Pass {
        Pass { required: true, ..self }
    }
}
