//! Turns a switch that only chooses among constants into loads from tables.

use firth_ir::internal::*;
use firth_ir::{
    Access, Block, Builder, Data, Edge, Function, Linkage, Module, Node, Op, Relocation, RelocationModel, Symbol,
    SymbolData, SymbolKind, Type,
};

use crate::{Level, Options, Pass};

pub(crate) const PASS: Pass = Pass::of_module("tabulate-switches", "looks up what a switch only chooses", run);

/// The fewest cases that are worth a table, the most entries for each case, and the most tables for one switch.
const MIN_CASES: usize = 4;
const MAX_SPARSENESS: u64 = 8;
const MAX_TABLES: usize = 4;
/// The most addresses in a table that the loader has to fill in.
const MAX_RELOCATIONS: usize = 32;

fn run(module: &mut Module, _: &Options) {
    for symbol in module.symbols.keys() {
        let Some(mut function) = module.bodies[symbol].take_if(|body| body.settings.level != Level::O0) else {
            continue;
        };
        let mut changed = false;
        for block in function.blocks.keys() {
            if function.terminator_op(block) == Op::Switch {
                changed |= tabulate(module, symbol, &mut function, block).is_some();
            }
        }
        if changed {
            function.commit();
        }
        module.bodies[symbol] = Some(function);
    }
}

/// Where an edge ends, at a block or by returning, and with what values.
fn outcome<'f>(function: &'f Function, edge: &'f Edge) -> (Option<Block>, &'f [Node]) {
    let data = &function.blocks[edge.target];
    if data.phis.is_empty() && data.nodes.is_empty() && function.op(data.terminator) == Op::Return {
        (None, function.operands(data.terminator))
    } else {
        (Some(edge.target), &edge.args)
    }
}

fn tabulate(module: &mut Module, owner: Symbol, function: &mut Function, block: Block) -> Option<()> {
    let data = &function.blocks[block];
    let (low, high) = (data.cases.first()?.low, data.cases.last()?.high);
    if data.cases.len() < MIN_CASES || high - low >= data.cases.len() as u64 * MAX_SPARSENESS {
        return None;
    }
    let rows: Vec<_> = (low..=high).map(|value| outcome(function, &data.edges[data.edge_for(value)])).collect();
    let (end, mut values) = (rows[0].0, rows[0].1.to_vec());
    if rows.iter().any(|row| row.0 != end) {
        return None;
    }
    let varying = (0..values.len()).filter(|&column| rows.iter().any(|row| row.1[column] != values[column]));
    let tables = varying.map(|column| Some((column, table(module, function, rows.iter().map(|row| row.1[column]))?)));
    let tables: Vec<(usize, (Type, Data))> =
        tables.collect::<Option<Vec<_>>>().filter(|all| all.len() <= MAX_TABLES)?;

    let (value, default) = (function.operand(data.terminator, 0), data.edges[0].clone());
    let found: f32 = data.edges[1..].iter().map(|edge| edge.probability).sum();
    let weights = function.is_weighted(block).then_some([found, default.probability]);
    function.position = function.position_of(data.terminator);
    let index = function.binary_int(Op::Sub, value, low as i64);
    let is_inside = function.binary_int(Op::ULe, index, (high - low) as i64);
    let lookup = function.add_block();
    function.terminate(block, Op::Branch, &[is_inside], [lookup.into(), default]);
    weights.into_iter().for_each(|weights| function.set_weights(block, &weights));
    let index = function.resize(Op::ZeroExtend, Type::POINTER, index);
    let mut builder = Builder::new(function);
    builder.switch_to(lookup);
    for (column, (ty, data)) in tables {
        let name = format!("{}.table.{}", module.symbols[owner].name, module.symbols.len());
        let mut symbol = SymbolData::new(name, SymbolKind::Data, Linkage::Internal);
        (symbol.read_only, symbol.align) = (true, ty.align());
        let symbol = module.declare(symbol);
        module.define_data(symbol, data);
        let (start, offset) = (builder.symbol_address(symbol), builder.binary_int(Op::Mul, index, ty.bytes().into()));
        let address = builder.binary(Op::PtrAdd, start, offset);
        let entry = builder.load(ty, address, Access::aligned(ty.align()));
        values[column] = builder.function.resize(Op::ZeroExtend, builder.ty(values[column]), entry);
    }
    match end {
        Some(join) => builder.jump(Edge::new(join, &values)),
        None => builder.ret(&values),
    }
    Some(())
}

/// The narrowest table that holds some constants or addresses, and the type of its entries.
fn table(module: &Module, function: &Function, values: impl Iterator<Item = Node> + Clone) -> Option<(Type, Data)> {
    let own = Some(function.ty(values.clone().next()?)).filter(|ty| !ty.is_vector())?;
    let largest = values.clone().map(|value| function.constant(value).unwrap_or(u64::MAX.into())).max()?;
    let narrow = [Type::I8, Type::I16, Type::I32].into_iter().find(|ty| own.is_int() && largest <= ty.mask());
    let (ty, mut data) = (narrow.unwrap_or(own), Data::default());
    for value in values {
        if function.constant(value).is_none() {
            let symbol = function.symbol(value).filter(|&symbol| module.symbols[symbol].thread_local.is_none())?;
            data.relocations.push(Relocation::pointer(data.bytes.len() as u64, symbol, 0));
        }
        data.bytes.extend(&function.constant(value).unwrap_or(0).to_le_bytes()[..ty.bytes() as usize]);
    }
    data.size = data.bytes.len() as u64;
    // Where the program may be loaded anywhere, each address takes a relocation that is larger than its case was.
    let is_fixed = module.symbols.relocation_model == RelocationModel::Static;
    let most = if function.settings.level == Level::Os { 0 } else { MAX_RELOCATIONS };
    (ty.bytes() <= 8 && (is_fixed || data.relocations.len() <= most)).then_some((ty, data))
}
