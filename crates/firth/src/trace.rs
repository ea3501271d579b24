//! Follows one function from its input to its instructions.

use firth_codegen::compiled::Form;
use firth_codegen::object::Unit;
use firth_ir::internal::*;
use firth_ir::{Handle, Module, Node, Symbol, Table};
use firth_opt::Watcher;

use crate::error::catch_bugs;
use crate::generate::Generator;
use crate::{Checkpoint, Emit, Error, Options, Output, Remark, optimize};

/// What the compiler did to one function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trace {
    /// The optimized module, which names the symbols and the files. The function has no body in it if it was removed.
    pub module: Module,
    /// The function after each pass that may have changed it. Unless it was removed, the last shows it placed.
    pub checkpoints: Vec<Checkpoint>,
    /// Its lines of assembly text, each with the node of the last checkpoint that it was selected for, if that is known.
    pub assembly: Vec<(String, Option<Node>)>,
    /// What the passes did and did not do to it.
    pub remarks: Vec<Remark>,
}

/// Compiles `module` as [`compile`](crate::compile) would, and keeps every step of the function `symbol`.
///
/// ```
/// let module = firth::ir::text::parse("fn @f(%x: i32) -> i32 {\nentry:\n%y = udiv i32 %x, 10\nreturn %y\n}").unwrap();
/// let symbol = module.find("f").unwrap();
/// let trace = firth::trace(module, symbol, &firth::Options::default())?;
/// assert!(trace.checkpoints.iter().any(|checkpoint| checkpoint.pass == "expand-divisions"));
/// assert!(trace.assembly.iter().any(|(line, node)| line.contains("imul") && node.is_some()));
/// # Ok::<(), firth::Error>(())
/// ```
///
/// # Errors
/// If `symbol` has no body, and as `compile` does.
pub fn trace(mut module: Module, symbol: Symbol, options: &Options) -> Result<Trace, Error> {
    if module.bodies.get(symbol).is_none_or(Option::is_none) {
        return Err(Error::new(format!("{symbol} is not a function that the module defines")));
    }
    catch_bugs(|| {
        // Debug information keeps track of inlined calls, and never changes the code.
        let options = Options { remarks: true, debug_info: true, ..options.clone() };
        let mut output = Output::default();
        let mut checkpoints = optimize::watch(&mut module, Some(symbol), Emit::Assembly, &options, &mut output)?;
        let assembly = generate(&module, symbol, &options, &mut checkpoints)?;
        output.remarks.retain(|remark| remark.function == module.symbols[symbol].name);
        Ok(Trace { module, checkpoints, assembly, remarks: output.remarks })
    })
}

/// Compiles the one function, and adds the checkpoint from which its instructions were selected.
fn generate(
    module: &Module,
    symbol: Symbol,
    options: &Options,
    checkpoints: &mut Vec<Checkpoint>,
) -> Result<Vec<(String, Option<Node>)>, Error> {
    let Some(mut placed) = module.bodies[symbol].clone() else { return Ok(Vec::new()) };
    let back_end = firth_codegen::Options { name_nodes: true, debug_info: false, ..options.for_back_end() };
    let mut generator = Generator::new(&module.symbols, &back_end, Form::Text);
    for callee in firth_codegen::Clobbers::stages(&module.symbols, module.functions()).iter().flatten() {
        if let Some(body) = module.body(callee.symbol) {
            generator.learn(callee, &generator.compile(callee.symbol, &mut body.clone()));
        }
    }
    let (_, code) = generator.compile(symbol, &mut placed);
    let text = code
        .and_then(|code| Unit::new(module, vec![(symbol, code)], &back_end))
        .map_err(|error| Error::from_back_end(error, &module.files))?
        .into_assembly();

    // The text names the nodes as placement left them, and the commit that puts them in order renumbers them.
    let mut renumbered = placed.clone();
    renumbered.restart_trail();
    renumbered.commit();
    placed.commit();
    let watcher = Watcher { symbol, symbols: &module.symbols, target: &*options.costs() };
    checkpoints.push(watcher.take(&mut placed, "place", "gives each floating node its blocks, ready for selection"));
    Ok(instructions(&text, &renumbered.restart_trail().nodes))
}

/// The labels and instructions of the only function in `text`.
fn instructions(text: &str, nodes: &Table<Node, Node>) -> Vec<(String, Option<Node>)> {
    let (mut lines, mut node, mut is_code) = (Vec::new(), None, false);
    for line in text.lines() {
        if let Some(number) = line.strip_prefix(firth_codegen::NODE_COMMENT) {
            node = number.parse().ok().and_then(|number| nodes.get(Node::new(number))?.some());
        } else if let Some(step) = line.strip_prefix("\t.cfi_") {
            is_code = step != "endproc";
        } else if is_code && !line.starts_with("# ") {
            let is_instruction = !line.is_empty() && !line.ends_with(':') && !line.starts_with("\t.p2align");
            lines.push((line.to_owned(), node.filter(|_| is_instruction)));
        }
    }
    lines
}
