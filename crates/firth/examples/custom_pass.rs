//! Puts a pass of one's own in the pipeline. This one calls `poll` on every trip of every loop, as a language does
//! that must be able to stop a thread for its garbage collector.
//!
//!     cargo run --example custom_pass

use firth::ir::{Builder, Function, Signature, text};
use firth::{Context, Emit, Options, Pass};

/// The program needs it, so it runs even where optional passes are skipped.
const POLL_IN_LOOPS: Pass = Pass::new("poll-in-loops", "calls `poll` in every loop", poll_in_loops).required();

fn poll_in_loops(function: &mut Function, context: &Context<'_>) -> bool {
    let Some((poll, _)) = context.symbols.iter().find(|(_, data)| data.name == "poll") else { return false };
    // Analyses describe the function as the pass got it, so ask before editing.
    let loops = &context.flow(function).loops;
    let mut changed = false;
    Builder::expand(function, |builder, node| {
        let is_terminator = builder.function.op(node).is_terminator();
        if is_terminator && loops.headed_by(builder.current_block()).is_some() {
            builder.call_symbol(poll, &Signature::default(), &[]);
            context.remark(builder.function, node, || "this loop polls".to_owned());
            changed = true;
        }
        // The node stays, after what was built.
        false
    });
    changed
}

const SOURCE: &str = "
fn @poll

fn @length(%list: i64) -> i64 {
entry:
    jump head(%list, 0)
head(%cell: i64, %count: i64):
    %next = load i64 %cell [align 8]
    %more = add i64 %count, 1
    %goes_on = ne i64 %next, 0
    branch %goes_on, head(%next, %more), done
done:
    return %more
}";

fn optimized() -> Result<String, Box<dyn std::error::Error>> {
    let mut options = Options::default();
    options.extra_passes.push(POLL_IN_LOOPS);
    Ok(String::from_utf8(firth::compile(text::parse(SOURCE)?, Emit::Ir, &options)?.bytes)?)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    print!("{}", optimized()?);
    Ok(())
}

#[test]
fn the_loop_polls() {
    let module = text::parse(&optimized().unwrap()).unwrap();
    let function = module.functions().next().unwrap().1;
    let loops = firth::ir::analysis::ControlFlow::new(function).loops;
    let calls = |block: &_| function.nodes_in(*block).iter().any(|&node| function.callee(node) == module.find("poll"));
    assert_eq!(function.blocks().filter(calls).map(|block| loops.depth(block)).collect::<Vec<_>>(), [1]);
}
