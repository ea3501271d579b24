//! Finds the code of each block of the source and of each inlined call, from the rows of the line table.

use std::ops::Range;

use firth_ir::debug::{DebugInfo, DeclarationId, DeclarationKind};
use firth_ir::snapshot::Inlining;
use firth_ir::{FileId, Handle, Lists, Position, Symbol, Table};
use rustc_hash::FxHashMap;

use crate::object::unit::Code;

/// How the declarations of a module nest.
pub struct Outline<'a> {
    info: &'a DebugInfo,
    functions: FxHashMap<Symbol, DeclarationId>,
    /// The variables that each function or block holds itself.
    pub variables: Lists<DeclarationId, DeclarationId>,
    /// All blocks of each function, by their first positions.
    blocks: Lists<DeclarationId, DeclarationId>,
}

impl<'a> Outline<'a> {
    pub fn new(info: &'a DebugInfo) -> Outline<'a> {
        let declarations = &info.declarations;
        let (mut functions, mut variables, mut blocks) = (FxHashMap::default(), Vec::new(), Vec::new());
        let mut owners = Table::filled(declarations.len(), DeclarationId::NONE);
        for (id, declaration) in declarations.iter() {
            match (declaration.kind, owners.get(declaration.parent).and_then(|owner| owner.some())) {
                (DeclarationKind::Function(symbol), _) => owners[id] = *functions.entry(symbol).or_insert(id),
                (DeclarationKind::Block(_), Some(owner)) => {
                    owners[id] = owner;
                    blocks.push((owner, id));
                }
                (_, Some(_)) => variables.push((declaration.parent, id)),
                (_, None) => {}
            }
        }
        for &(copy, original) in &info.copies {
            let declaration = functions.get(&original).copied();
            functions.extend(declaration.map(|declaration| (copy, declaration)));
        }
        blocks.sort_by_key(|&(_, block)| declarations[block].position);
        let [variables, blocks] = [variables, blocks].map(|pairs| Lists::from_pairs(declarations.len(), &pairs));
        Outline { info, functions, variables, blocks }
    }

    /// The declaration of a function, or none.
    pub fn function(&self, symbol: Symbol) -> DeclarationId {
        self.functions.get(&symbol).copied().unwrap_or(DeclarationId::NONE)
    }

    /// The innermost block of `function` that holds a position, or else the function.
    fn innermost(&self, function: DeclarationId, position: Position) -> DeclarationId {
        let declarations = &self.info.declarations;
        let blocks = function.some().map_or(&[][..], |function| &self.blocks[function]);
        // Blocks nest, so each that holds the position is, or holds, the last one that starts before it.
        let started = blocks.partition_point(|&block| declarations[block].position <= position);
        let mut block = blocks[..started].last().copied().unwrap_or(function);
        while block != function && matches!(declarations[block].kind, DeclarationKind::Block(last) if last < position) {
            block = declarations[block].parent;
        }
        block
    }
}

/// A function, a call that was inlined into it, or a block of either.
pub struct Scope {
    /// The index of the scope that holds it, which is lower.
    pub parent: Option<usize>,
    pub inlining: Inlining,
    /// The function or the block. A function that the front end did not describe has none.
    pub declaration: DeclarationId,
    pub ranges: Vec<Range<u32>>,
}

struct Finder<'a> {
    outline: &'a Outline<'a>,
    code: &'a Code,
    symbol: Symbol,
    scopes: Vec<Scope>,
    known: FxHashMap<(Inlining, DeclarationId), usize>,
}

/// The scopes that have code in one stretch of the function `symbol`, which is the first of them.
pub fn find(outline: &Outline<'_>, symbol: Symbol, code: &Code, stretch: Range<u32>) -> Vec<Scope> {
    let declaration = outline.function(symbol);
    let whole = Scope { parent: None, inlining: Inlining::NONE, declaration, ranges: vec![stretch.clone()] };
    let known = FxHashMap::from_iter([((Inlining::NONE, declaration), 0)]);
    let mut finder = Finder { outline, code, symbol, scopes: vec![whole], known };
    let [first, end] = [stretch.start, stretch.end].map(|at| code.lines.partition_point(|row| row.offset < at));
    let rows = &code.lines[first..end];
    let ends = rows.iter().skip(1).map(|next| next.offset).chain([stretch.end]);
    for (row, end) in rows.iter().zip(ends).filter(|(row, end)| row.offset < *end) {
        let position = Position::new(FileId::new(row.file as usize), row.line, row.column);
        let mut index = finder.scope_at(row.inlining, position);
        while let Scope { parent: Some(parent), ranges, .. } = &mut finder.scopes[index] {
            match ranges.last_mut() {
                Some(range) if range.end == row.offset => range.end = end,
                _ => ranges.push(row.offset..end),
            }
            index = *parent;
        }
    }
    finder.scopes
}

impl Finder<'_> {
    /// It recurses as deep as inlined calls nest, which the optimizer bounds.
    fn scope_at(&mut self, inlining: Inlining, position: Position) -> usize {
        let call = self.code.whereabouts.inlinings.get(inlining).copied();
        let function = self.outline.function(call.map_or(self.symbol, |call| call.callee));
        let (mut declaration, mut missing) = (self.outline.innermost(function, position), Vec::new());
        let mut index = loop {
            if let Some(&known) = self.known.get(&(inlining, declaration)) {
                break known;
            }
            missing.push(declaration);
            match call {
                Some(call) if declaration == function => break self.scope_at(call.caller, call.position),
                _ => declaration = self.outline.info.declarations[declaration].parent,
            }
        };
        for declaration in missing.into_iter().rev() {
            self.scopes.push(Scope { parent: Some(index), inlining, declaration, ranges: Vec::new() });
            index = self.scopes.len() - 1;
            self.known.insert((inlining, declaration), index);
        }
        index
    }
}
