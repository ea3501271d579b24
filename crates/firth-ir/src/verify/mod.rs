//! The verifier: checks what the rest of the compiler takes for granted about a graph.
//!
//! It goes in steps, each of which relies on those before: signatures and slots, the shape of the blocks, the types
//! of the nodes, and that every value is computed before it is used. Linear in the size of the function. It looks
//! through replacements that are not yet committed.

mod declarations;
mod dominance;
mod expectation;
mod shape;
mod typing;

use std::fmt;

use rustc_hash::FxHashSet;

#[cfg(test)]
pub(crate) use typing::fits_regular;

pub(crate) use typing::check_types;

use crate::builder::Misuse;
use crate::text::FunctionText;
use crate::{Block, Function, Handle, Linkage, Module, Node, Position, Symbol, SymbolData, SymbolKind, Symbols};

/// How far a function has come, which decides what it may contain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Stage {
    /// As a builder or a pass leaves it: there may be variables, open or unreachable blocks, and removed nodes.
    Built,
    /// After a commit, with none of those.
    Committed,
    /// After placement: only leaves float.
    Placed,
}

/// A broken rule of the IR, with its place.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VerifyError {
    /// The name of the symbol, if a whole module was checked.
    pub symbol: Option<String>,
    /// The block, if the fault lies in one.
    pub block: Option<Block>,
    /// The text of the node, if the fault lies in one.
    pub node: Option<String>,
    /// What is wrong.
    pub message: String,
    /// The place in the source, if that is known.
    pub position: Position,
}

impl VerifyError {
    fn new(message: String) -> VerifyError {
        VerifyError { symbol: None, block: None, node: None, message, position: Position::NONE }
    }
}

impl fmt::Display for VerifyError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.symbol.as_ref().map(|name| write!(out, "@{}: ", name.escape_debug())).transpose()?;
        self.block.map(|block| write!(out, "{block}: ")).transpose()?;
        self.node.as_ref().map(|node| write!(out, "`{node}`: ")).transpose()?;
        out.write_str(&self.message)
    }
}

impl std::error::Error for VerifyError {}

/// A fault, before its node has been put into words.
struct Fault {
    block: Block,
    node: Option<Node>,
    message: String,
}

type Checked = Result<(), Fault>;

/// Says what is wrong, unless `holds`.
fn require(holds: bool, message: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(message.to_owned()) }
}

/// Checks every symbol and every function.
pub fn verify_module(module: &Module, stage: Stage) -> Result<(), VerifyError> {
    if let Some((symbol, message)) = module.misuse.clone() {
        return Err(VerifyError { symbol, ..VerifyError::new(message) });
    }
    let mut names = FxHashSet::default();
    for (symbol, data) in module.symbols.iter() {
        let named = |error| VerifyError { symbol: Some(data.name.clone()), ..error };
        require(names.insert(&data.name), "two symbols have this name")
            .and_then(|()| check_symbol(module, symbol, data))
            .map_err(|message| named(VerifyError { position: data.position, ..VerifyError::new(message) }))?;
        if let Some(body) = &module.bodies[symbol] {
            verify_function(body, &module.symbols, stage).map_err(named)?;
            let positions = body.arena.positions.values().iter().chain([&body.extent.0, &body.extent.1]);
            check_positions(module, positions).map_err(|message| named(VerifyError::new(message)))?;
        }
    }
    let is_function = |symbol| module.symbols.own(symbol).is_some_and(|data| data.kind != SymbolKind::Data);
    if let Some((name, _)) = module.symbols.library.iter().find(|entry| !is_function(entry.1)) {
        return Err(VerifyError::new(format!(
            "what stands for the library's `{name}` is not a function of this module"
        )));
    }
    let all_are_functions =
        module.constructors.iter().chain(&module.destructors).all(|entry| is_function(entry.function));
    require(all_are_functions, "a constructor or destructor is not a function of this module").map_err(VerifyError::new)
}

/// Checks one function.
pub fn verify_function(function: &Function, symbols: &Symbols, stage: Stage) -> Result<(), VerifyError> {
    if let Some(misuse) = function.misuse.clone() {
        let Misuse { block, position, message } = *misuse;
        return Err(VerifyError { block: Some(block), position, ..VerifyError::new(message) });
    }
    require(
        function.first_symbol.is_none_or(|symbol| symbols.own(symbol).is_some()),
        "it uses a symbol of another module",
    )
    .and_then(|()| declarations::check(function))
    .map_err(|message| VerifyError { position: function.extent.0, ..VerifyError::new(message) })?;
    let checked = shape::check(function, symbols, stage).and_then(|()| dominance::check(function, symbols, stage));
    checked.map_err(|Fault { block, node, message }| VerifyError {
        symbol: None,
        block: Some(block),
        node: node.map(|node| FunctionText::line(function, Some(symbols), node)),
        message,
        position: node.map_or(Position::NONE, |node| function.position_of(node)),
    })
}

fn check_positions<'a>(module: &Module, positions: impl IntoIterator<Item = &'a Position>) -> Result<(), String> {
    let has_file = |position: &Position| !position.is_known() || module.files.get(position.file()).is_some();
    require(positions.into_iter().all(has_file), "a position names a file that the module does not list")
}

fn check_symbol(module: &Module, symbol: Symbol, data: &SymbolData) -> Result<(), String> {
    let symbols = &module.symbols;
    require(symbol.index() < module.bodies.len(), "it was not added with `Module::declare`")?;
    require(data.align.is_power_of_two(), "the alignment is not a power of two")?;
    require(!data.name.contains('\0'), "its name holds a NUL")?;
    let is_name = |name: &String| !name.is_empty() && !name.contains('\0');
    require(data.section.as_ref().is_none_or(is_name), "the name of its section is empty or holds a NUL")?;
    require(!data.name.is_empty() || data.is_local(), "other modules can see it, but it has no name")?;
    require(data.thread_local.is_none() || data.kind != SymbolKind::Function, "a function cannot be thread-local")?;
    check_positions(module, [&data.position])?;
    require(module.bodies[symbol].is_none() || data.kind == SymbolKind::Function, "only a function has a body")?;
    require(data.data.is_none() || data.kind == SymbolKind::Data, "only data has contents")?;
    require(data.linkage != Linkage::Common || data.kind == SymbolKind::Data, "only data can be common")?;
    let aliased = |&symbol: &Symbol| match symbols.get(symbol)?.kind {
        SymbolKind::Alias(target) => Some(target),
        _ => None,
    };
    let chain = std::iter::successors(Some(symbol), aliased).take(symbols.len() + 1);
    require(
        chain.last().is_some_and(|end| symbols.own(end).is_some() && aliased(&end).is_none()),
        "the alias names nothing",
    )?;
    let Some(contents) = &data.data else { return Ok(()) };
    require(contents.bytes.len() as u64 <= contents.size, "there are more bytes than the size allows")?;
    let mut free = 0;
    for relocation in &contents.relocations {
        require(relocation.offset >= free, "relocations overlap or are out of order")?;
        free = relocation.offset.saturating_add(relocation.size.into());
        require(free <= contents.size, "a relocation lies outside the data")?;
        require(matches!(relocation.size, 1 | 2 | 4 | 8), "a relocation takes 1, 2, 4 or 8 bytes")?;
        let mut targets = relocation.minus.into_iter().chain([relocation.symbol]);
        require(targets.all(|target| symbols.own(target).is_some()), "a relocation names no symbol of this module")?;
    }
    Ok(())
}
