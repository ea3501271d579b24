//! Makes an object of each unit of a program, or takes it from the cache.

use firth_ir::{Linkage, Module, SymbolData, binary};
use firth_opt::Phases;

use super::{Cache, Objects, Program, Unit};
use crate::{Emit, Error, Options, Output, Threads, compile, complaints, generate, optimize};

/// A unit with more than this share of the nodes gets all the threads. The others get one each.
const LARGE_SHARE: usize = 8;

/// For each unit, the declarations that its new object must have.
pub(super) fn required_symbols(modules: &[Module], units: &[Unit<'_>]) -> Vec<Vec<SymbolData>> {
    let declare = |module: &Module, name: &str| {
        let mut data = SymbolData::new(name, firth_ir::SymbolKind::Data, Linkage::External);
        data.thread_local = module.find(name).and_then(|symbol| module.symbols[symbol].thread_local);
        data
    };
    let of_unit =
        |(module, unit): (&Module, &Unit<'_>)| unit.required.iter().map(|name| declare(module, name)).collect();
    modules.iter().zip(units).map(of_unit).collect()
}

pub(super) fn require(part: &mut Module, required: Vec<SymbolData>) {
    for data in required {
        let symbol = part.find(&data.name).unwrap_or_else(|| part.declare(data));
        part.required.push(symbol);
    }
}

pub(super) fn finish_all(
    program: &Program<'_>,
    parts: Vec<Module>,
    link: &Options,
    mut report: Output,
) -> Result<Objects, Error> {
    let nodes = |(_, part): &(usize, Module)| part.functions().map(|(_, body)| body.node_count()).sum::<usize>();
    let is_empty = |part: &Module| {
        part.required.is_empty()
            && part.symbols.values().iter().all(|it| !it.defined || it.linkage == Linkage::InlineOnly)
    };
    let parts: Vec<_> = parts.into_iter().enumerate().filter(|(_, part)| !is_empty(part)).collect();
    let total: usize = parts.iter().map(nodes).sum();
    let (large, small): (Vec<_>, Vec<_>) = parts.into_iter().partition(|part| nodes(part) > total / LARGE_SHARE);
    let reports = link.verify || link.remarks || link.bisect_limit.is_some() || !link.dump_after.is_empty();
    let cache = program.cache.filter(|_| !reports);
    let work = |(index, part), threads: &Threads| {
        (index, finish(part, own_options(&program.units[index], link), threads, cache))
    };
    let mut results: Vec<_> = large.into_iter().map(|part| work(part, &link.threads)).collect();
    results.extend(link.threads.map(small, nodes, |part| work(part, &Threads::default())));
    results.sort_unstable_by_key(|result| result.0);

    let (mut objects, mut cached) = (vec![None; program.units.len()], 0);
    for (index, result) in results {
        let (mut output, is_cached) = result?;
        output.timings.iter().for_each(|timing| report.add_time(timing.name, timing.duration));
        report.remarks.append(&mut output.remarks);
        report.dumps += &output.dumps;
        cached += usize::from(is_cached);
        objects[index] = Some(output.bytes);
    }
    Ok(Objects { objects, cached, report })
}

/// A unit's options, with what the link asks to check and to report.
fn own_options(unit: &Unit<'_>, link: &Options) -> Options {
    let Options { verify, remarks, time_passes, bisect_limit, .. } = *link;
    let (dump_after, threads) = (link.dump_after.clone(), Threads::default());
    Options { verify, remarks, time_passes, bisect_limit, dump_after, threads, ..unit.options.clone() }
}

/// The output for one unit, and whether it is from the cache.
fn finish(
    part: Module,
    options: Options,
    threads: &Threads,
    cache: Option<&dyn Cache>,
) -> Result<(Output, bool), Error> {
    let mut output = Output::default();
    let entry = cache.map(|cache| (cache, output.timed("hash unit", || key(&part, &options))));
    if let Some(bytes) = entry.and_then(|(cache, key)| cache.load(key)) {
        return Ok((Output { bytes, ..output }, true));
    }
    output.bytes = compile_unit(part, &Options { threads: threads.clone(), ..options }, &mut output)?;
    entry.into_iter().for_each(|(cache, key)| cache.store(key, &output.bytes));
    Ok((output, false))
}

/// A hash of the two arguments of [`compile_unit`], which reads nothing else.
fn key(part: &Module, options: &Options) -> u128 {
    let options = format!("{:?}", Options { time_passes: false, ..options.clone() });
    binary::digest(&[part.to_bytes(), options.into_bytes()].concat())
}

fn compile_unit(mut part: Module, options: &Options, output: &mut Output) -> Result<Vec<u8>, Error> {
    let asked = firth_opt::Options { phases: Phases::Unit, ..options.for_optimizer(Emit::Object) };
    let workers = |nodes, worker: &(dyn Fn() + Sync)| options.threads.share(nodes, worker);
    let report = firth_opt::optimize(&mut part, &*options.costs(), &asked, &workers);
    optimize::absorb(report, &part, output)?;
    complaints::report(&mut part, output)?;
    generate::with_unit(part, Emit::Object, options, output, |unit, output| {
        compile::write(unit, Emit::Object, options, output)
    })
}
