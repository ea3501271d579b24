//! Turns checkpoints into what the page and the graphs show: lines, blocks and edges, under lasting names.

use firth::ir::analysis::{Cfg, ControlFlow, EdgeRef, Frequencies};
use firth::ir::{Block, Function, Module, Node, Op, Position};
use firth::{Checkpoint, Trace};
use firth_ir::internal::*;
use rustc_hash::FxHashMap;

use super::names::Names;

/// The whole way of one function.
pub struct Story {
    /// The function at first, and after each pass that changed it.
    pub stages: Vec<Stage>,
    /// Its assembly text, with the name of the node that each line is for.
    pub assembly: Vec<(String, Option<String>)>,
}

/// The function after one pass.
pub struct Stage {
    pub pass: &'static str,
    pub summary: &'static str,
    /// The signature and the slots.
    pub heading: Vec<String>,
    pub blocks: Vec<BlockView>,
    pub memory: Vec<State>,
    /// Values and slots, each with the names of the variables of the source that it holds.
    pub variables: Vec<(String, String)>,
    /// Whether the frequencies come from a profile.
    pub is_measured: bool,
    /// As in [`Names`].
    pub became: Vec<(String, String)>,
    pub copies: Vec<(String, String)>,
}

pub struct BlockView {
    pub name: String,
    /// How often it runs for each call.
    pub frequency: f32,
    /// The name and the probability of each successor.
    pub edges: Vec<(String, f32)>,
    pub lines: Vec<Line>,
}

/// One node.
pub struct Line {
    /// Its name, though the text of a node without a value leaves it out.
    pub name: String,
    pub text: String,
    /// Its position, and then that of each call through which it was inlined; those that are known.
    pub places: Vec<Position>,
    pub is_pinned: bool,
    /// The names of its operands; for a phi, of its arguments.
    pub operands: Vec<String>,
}

/// A node of the memory graph.
pub struct State {
    pub name: String,
    /// The text of a phi, a `sync` or the initial memory. An access has its own line.
    pub text: Option<&'static str>,
    /// The name of a phi's block.
    pub block: Option<String>,
    /// The names of the states that it follows.
    pub inputs: Vec<String>,
}

impl Story {
    pub fn new(trace: &Trace) -> Story {
        let (mut stages, mut names, mut syncs) = (Vec::<Stage>::new(), Names::default(), Syncs::default());
        let Some(mut earlier) = trace.checkpoints.first().map(|first| &first.function) else {
            return Story { stages, assembly: Vec::new() };
        };
        for checkpoint in &trace.checkpoints {
            names = names.follow(earlier, checkpoint);
            earlier = &checkpoint.function;
            let stage = Stage::new(checkpoint, &names, &trace.module, &mut syncs);
            if stages.last().is_none_or(|last| !last.text().eq(stage.text())) {
                stages.push(stage);
            }
        }
        let line =
            |(text, node): &(String, Option<Node>)| (text.clone(), node.and_then(|node| names.of(earlier, node)));
        Story { stages, assembly: trace.assembly.iter().map(line).collect() }
    }

    /// The last stage that `pass` made, or the last of all.
    pub fn stage_after(&self, pass: Option<&str>) -> Result<&Stage, String> {
        self.stages.iter().rfind(|stage| pass.is_none_or(|pass| pass == stage.pass)).ok_or_else(|| {
            let passes: Vec<&str> = self.stages.iter().map(|stage| stage.pass).collect();
            let pass = pass.unwrap_or_default();
            format!("no pass '{pass}' changed the function\nnote: these did: {}", passes.join(", "))
        })
    }
}

impl Stage {
    fn new(checkpoint: &Checkpoint, names: &Names, module: &Module, syncs: &mut Syncs) -> Stage {
        let function = &checkpoint.function;
        let (text, flow) = (function.text(&module.symbols), ControlFlow::new(function));
        let frequencies = Frequencies::new(function, &flow);
        let line = |node: Node, text: String| Line {
            name: names.of(function, node).unwrap_or_default(),
            text: names.rename(&text),
            places: places(function, node).filter(|place| place.is_known()).collect(),
            is_pinned: function.is_pinned(node),
            operands: inputs(function, &flow.cfg, node).filter_map(|input| names.of(function, input)).collect(),
        };
        let block = |block: Block| {
            let data = &function.blocks[block];
            let phis = data.phis.iter().map(|&phi| line(phi, format!("{phi} = phi {}", function.ty(phi))));
            let chance = |index| frequencies.probabilities.of(EdgeRef { from: block, index });
            BlockView {
                name: names.of_block(block),
                frequency: frequencies.of(block),
                edges: data.successors().enumerate().map(|(index, to)| (names.of_block(to), chance(index))).collect(),
                lines: phis.chain(text.lines(block).map(|(node, text)| line(node, text.to_string()))).collect(),
            }
        };
        let whole = text.to_string();
        let slots = whole.lines().filter(|line| line.starts_with("    $")).map(|line| names.rename(line.trim_start()));
        let signature = whole.lines().next().map(|line| line.trim_end_matches(" {").to_owned());
        Stage {
            pass: checkpoint.pass,
            summary: checkpoint.summary,
            heading: signature.into_iter().chain(slots).collect(),
            blocks: function.blocks.keys().map(block).collect(),
            memory: memory_graph(&checkpoint.with_memory, &flow.cfg, names, syncs),
            variables: variables(function, names, module),
            is_measured: function.entry_count.is_some(),
            became: names.became.clone(),
            copies: names.copies.clone(),
        }
    }

    pub fn lines(&self) -> impl Iterator<Item = &Line> {
        self.blocks.iter().flat_map(|block| &block.lines)
    }

    /// All that makes two stages differ.
    fn text(&self) -> impl Iterator<Item = &String> {
        let blocks = self.blocks.iter().map(|block| &block.name);
        self.heading.iter().chain(blocks).chain(self.lines().flat_map(|line| [&line.name, &line.text]))
    }
}

fn variables(function: &Function, names: &Names, module: &Module) -> Vec<(String, String)> {
    let pairs = function.source_variables();
    let entry = |held: &[(Node, firth::ir::debug::DeclarationId)]| {
        let mut variables: Vec<&str> = held.iter().map(|pair| &*module.debug.declarations[pair.1].name).collect();
        variables.dedup();
        Some((names.of(function, held[0].0)?, variables.join(", ")))
    };
    pairs.chunk_by(|a, b| a.0 == b.0).filter_map(entry).collect()
}

fn places(function: &Function, node: Node) -> impl Iterator<Item = Position> {
    std::iter::once(function.position_of(node)).chain(function.inlined_at(node))
}

/// A node's operands or a phi's arguments, each once.
fn inputs(function: &Function, cfg: &Cfg, node: Node) -> impl Iterator<Item = Node> {
    let mut inputs: Vec<Node> = match function.op(node) {
        Op::Phi => cfg.phi_inputs(function, node).map(|(_, argument)| argument).collect(),
        _ => function.operands(node).to_vec(),
    };
    inputs.sort_unstable();
    inputs.dedup();
    inputs.into_iter()
}

/// A number for each `sync`, by the names of its inputs. So it lasts for as long as they do.
type Syncs = FxHashMap<Vec<String>, usize>;

/// Each state comes after those that it follows, unless it is an access or a phi.
fn memory_graph(function: &Function, cfg: &Cfg, names: &Names, syncs: &mut Syncs) -> Vec<State> {
    let mut known: FxHashMap<Node, String> = FxHashMap::default();
    let name = |known: &FxHashMap<Node, String>, node| known.get(&node).cloned().or_else(|| names.of(function, node));
    let mut states = Vec::new();
    for node in function.nodes().filter(|&node| names.of(function, node).is_none()) {
        let (own, text, block) = match function.op(node) {
            Op::InitialMemory => ("initial".into(), "initial_memory", None),
            Op::Phi => {
                let (block, column) = function.phi_place(node);
                let data_phis = function.blocks[block].phis.partition_point(|&phi| names.of(function, phi).is_some());
                let block = names.of_block(block);
                (format!("{block}.{}", column - data_phis), "phi memory", Some(block))
            }
            Op::Sync => {
                let joined = inputs(function, cfg, node).filter_map(|input| name(&known, input)).collect();
                let count = syncs.len();
                (format!("sync{}", syncs.entry(joined).or_insert(count)), "sync", None)
            }
            _ => continue,
        };
        known.insert(node, own.clone());
        states.push((node, State { name: own, text: Some(text), block, inputs: Vec::new() }));
    }
    let access = |node| {
        let inputs = vec![name(&known, function.memory_input(node)?)?];
        Some(State { name: names.of(function, node)?, text: None, block: None, inputs })
    };
    let with_inputs = |(node, state)| State {
        inputs: inputs(function, cfg, node).filter_map(|input| name(&known, input)).collect(),
        ..state
    };
    function.nodes().filter_map(access).chain(states.into_iter().map(with_inputs)).collect()
}
