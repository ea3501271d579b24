//! Names that last: a node, a block or a slot keeps its number from one checkpoint to the next.
//!
//! A checkpoint's trail says exactly what became of each earlier node. Of those that lead to one node, the first with
//! its operation hands on its number, and the others *became* it. A node that nothing leads to was made by the pass.
//! If an earlier node has the same operation, type and source position, the new one is taken for a *copy* of it, or
//! for the node itself if that has left no other trace.

use std::collections::VecDeque;

use firth::Checkpoint;
use firth::ir::{Block, Function, Handle, Node, Op, Slot, Table};
use firth_ir::internal::*;
use rustc_hash::FxHashMap;

/// The lasting names in one checkpoint.
#[derive(Default)]
pub struct Names {
    nodes: Numbers<Node>,
    blocks: Numbers<Block>,
    slots: Numbers<Slot>,
    /// Earlier names, each with the name or the literal that has taken its place.
    pub became: Vec<(String, String)>,
    /// Earlier names, each with the name of a copy.
    pub copies: Vec<(String, String)>,
}

struct Numbers<K> {
    given: Table<K, Option<u32>>,
    /// The first number that no checkpoint has used.
    next: u32,
}

impl<K: Handle> Default for Numbers<K> {
    fn default() -> Self {
        Numbers { given: Table::new(), next: 0 }
    }
}

impl<K: Handle> Numbers<K> {
    /// The numbers for `count` handles, of which `heirs` pairs some with an earlier one.
    fn hand_on(&self, count: usize, heirs: impl IntoIterator<Item = (K, K)>, needs_one: impl Fn(K) -> bool) -> Self {
        let mut later = Numbers { given: Table::filled(count, None), next: self.next };
        heirs.into_iter().for_each(|(old, new)| later.given[new] = self.given[old]);
        for key in later.given.keys().filter(|&key| needs_one(key)) {
            if later.given[key].is_none() {
                later.given[key] = Some(later.next);
                later.next += 1;
            }
        }
        later
    }

    fn name(&self, prefix: &str, key: K) -> Option<String> {
        Some(format!("{prefix}{}", (*self.given.get(key)?)?))
    }
}

impl Names {
    /// The names in `checkpoint`, given that these are the names in `earlier`, the function of the checkpoint before.
    pub fn follow(&self, earlier: &Function, checkpoint: &Checkpoint) -> Names {
        let Checkpoint { function, trail, .. } = checkpoint;
        let blocks = trail.blocks.iter().filter_map(|(old, new)| Some((old, new.some()?)));
        let slots = trail.slots.iter().filter_map(|(old, new)| Some((old, new.some()?)));
        let mut parents = direct_parents(earlier, checkpoint);
        let copies = match_by_position(earlier, checkpoint, &mut parents);
        let nodes = parents.iter().filter_map(|(new, old)| Some((old.some()?, new)));
        let mut names = Names {
            nodes: self.nodes.hand_on(function.node_count(), nodes, |node| has_line(function, node)),
            blocks: self.blocks.hand_on(function.blocks.len(), blocks, |_| true),
            slots: self.slots.hand_on(function.slots.len(), slots, |_| true),
            ..Names::default()
        };
        let link = |(old, new): (Node, Node)| {
            let new = names.of(function, new.some()?).unwrap_or_else(|| literal(function, new));
            Some((self.of(earlier, old)?, new)).filter(|(old, new)| old != new)
        };
        let became = trail.nodes.iter().map(|(old, &new)| (old, new)).filter_map(link).collect();
        (names.copies, names.became) = (copies.into_iter().filter_map(link).collect(), became);
        names
    }

    /// The name of a value, unless it is written as a literal.
    pub fn of(&self, function: &Function, node: Node) -> Option<String> {
        self.nodes.name("%", node).or_else(|| match function.op(node) {
            Op::Param => Some(format!("%arg{}", function.node(node).payload)),
            Op::SlotAddress => self.slots.name("$s", function.slot(node)?),
            _ => None,
        })
    }

    pub fn of_block(&self, block: Block) -> String {
        self.blocks.name("b", block).unwrap_or_default()
    }

    /// A line of IR text, with these names for the numbers of the handles.
    pub fn rename(&self, line: &str) -> String {
        let is_in_word = |character: char| character.is_ascii_alphanumeric() || "_.%$@#".contains(character);
        let mut renamed = String::with_capacity(line.len());
        // A string never holds a quote, so every other piece lies outside the strings.
        for (index, piece) in line.split_inclusive('"').enumerate() {
            for chunk in piece.split_inclusive(|character| !is_in_word(character)) {
                let (word, rest) = chunk.split_at(chunk.trim_end_matches(|character| !is_in_word(character)).len());
                renamed += self.rename_word(word).filter(|_| index % 2 == 0).as_deref().unwrap_or(word);
                renamed += rest;
            }
        }
        renamed
    }

    fn rename_word(&self, word: &str) -> Option<String> {
        let (prefix, number) = word.split_at(word.find(|character: char| character.is_ascii_digit())?);
        let number = number.parse().ok()?;
        match prefix {
            "%" => self.nodes.name(prefix, Node::new(number)),
            "b" => self.blocks.name(prefix, Block::new(number)),
            "$s" => self.slots.name(prefix, Slot::new(number)),
            _ => None,
        }
    }
}

fn has_line(function: &Function, node: Node) -> bool {
    function.is_pinned(node) || !function.op(node).is_leaf()
}

fn literal(function: &Function, node: Node) -> String {
    match (function.op(node), function.signed_constant(node)) {
        (_, Some(value)) => value.to_string(),
        (Op::Undef, _) => "undef".into(),
        _ => "a constant".into(),
    }
}

/// For each node, the earlier one whose name it takes: one with its operation, or else the only one that it replaces.
fn direct_parents(earlier: &Function, Checkpoint { function, trail, .. }: &Checkpoint) -> Table<Node, Node> {
    let mut sources = Table::filled(function.node_count(), Vec::new());
    for (old, &new) in trail.nodes.iter().filter(|&(_, &new)| new != Node::NONE) {
        if has_line(earlier, old) && has_line(function, new) {
            sources[new].push(old);
        }
    }
    let parent = |(new, sources): (Node, &Vec<Node>)| match sources[..] {
        [only] if function.op(new) != Op::Phi => only,
        _ => sources.iter().copied().find(|&old| earlier.op(old) == function.op(new)).unwrap_or(Node::NONE),
    };
    sources.iter().map(parent).collect()
}

/// Finds parents among the lost nodes for those that have none. It returns the rest, each after its original.
fn match_by_position(
    earlier: &Function,
    checkpoint: &Checkpoint,
    parents: &mut Table<Node, Node>,
) -> Vec<(Node, Node)> {
    let likeness = |function: &Function, node| {
        let position = function.position_of(node);
        let is_telling = position.is_known() && has_line(function, node) && function.op(node) != Op::Jump;
        is_telling.then(|| (position, function.inlined_at(node).last(), function.op(node), function.ty(node)))
    };
    // For each likeness, the first node that had it, and those that are lost.
    let mut alike: FxHashMap<_, (Node, VecDeque<Node>)> = FxHashMap::default();
    for (old, &new) in checkpoint.trail.nodes.iter() {
        if let Some(likeness) = likeness(earlier, old) {
            alike.entry(likeness).or_insert((old, VecDeque::new())).1.extend((new == Node::NONE).then_some(old));
        }
    }
    let mut copies = Vec::new();
    for new in parents.keys() {
        let known = likeness(&checkpoint.function, new).and_then(|likeness| alike.get_mut(&likeness));
        if let Some((first, lost)) = known.filter(|_| parents[new] == Node::NONE) {
            match lost.pop_front() {
                Some(old) => parents[new] = old,
                None => copies.push((*first, new)),
            }
        }
    }
    copies
}
