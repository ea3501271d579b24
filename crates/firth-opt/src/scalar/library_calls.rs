//! Folds calls of the C library whose arguments have become known, as after inlining.
//!
//! ```text
//! strlen("abc")   =>   3          strcmp(s, "-")   =>   s[0] - '-' ?: s[1]          p = malloc(n); *p = 1; free(p)   =>
//! ```
//!
//! A comparison reads a byte only once all before it have matched, so it never passes the end of the string.

use firth_ir::analysis::{PointerUse, Roots};
use firth_ir::{Access, BitSet, Builder, Function, Node, Op, Switches, Symbols, Type};
use rustc_hash::FxHashMap;

use crate::{Context, Level, Pass};

pub(crate) const PASS: Pass =
    Pass::new("fold-library-calls", "folds `strlen`, `strcmp` with constants, and `malloc` that nothing reads", run);

/// The longest constant that is compared with byte by byte.
const MAX_COMPARED: usize = 2;

enum Folded<'a> {
    Constant(i64),
    /// The difference between the string at an address and this text, or the other way round.
    Comparison {
        address: Node,
        text: &'a [u8],
        is_text_first: bool,
    },
}

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    let (mut folded, mut frees, mut measures) = (FxHashMap::default(), Vec::new(), Vec::new());
    for call in function.blocks.values().iter().flat_map(|block| &block.nodes).copied() {
        let Some(name) = name_of(function, context.symbols, call) else { continue };
        match (name, &function.operands(call)[1..]) {
            ("free", [_]) => frees.push(call),
            ("strlen", &[text]) if function.ty(call) == Type::I64 => measures.push((call, text)),
            ("strcmp", &[first, second]) if function.ty(call) == Type::I32 => {
                folded.extend(comparison(function, context, [first, second]).map(|result| (call, result)));
            }
            _ => {}
        }
    }
    folded.extend(known_lengths(function, context, &measures).map(|(call, length)| (call, Folded::Constant(length))));
    let needless = needless_allocations(function, context.symbols, &frees);
    needless.iter().for_each(|&node| function.remove(node));
    if !folded.is_empty() {
        Builder::expand(function, |builder, call| {
            let value = match folded.get(&call) {
                None => return false,
                Some(&Folded::Constant(value)) => builder.int(builder.ty(call), value),
                Some(&Folded::Comparison { address, text, is_text_first }) => {
                    compare(builder, address, text, is_text_first)
                }
            };
            context.remark(builder.function, call, || "this needs no call".to_owned());
            builder.function.replace(call, value);
            true
        });
    }
    !(folded.is_empty() && needless.is_empty())
}

/// The library function that a node calls.
pub(crate) fn name_of<'a>(function: &Function, symbols: &'a Symbols, call: Node) -> Option<&'a str> {
    let data = &symbols[function.callee(call)?];
    let must_stay = function.is_musttail_call(call) || function.call_signature(call).catches().is_some();
    (data.standard && !data.defined && !must_stay).then_some(&data.name)
}

/// The constant string at an address, without its terminator.
fn text_at<'a>(function: &Function, symbols: &'a Symbols, address: Node) -> Option<&'a [u8]> {
    let (base, offset) = function.base_and_offset(address);
    let symbol = function.symbol(base).filter(|&symbol| symbols[symbol].read_only && symbols.is_final(symbol))?;
    let data = symbols[symbol].data.as_ref().filter(|data| data.relocations.is_empty())?;
    let rest = data.bytes.get(usize::try_from(offset).ok()?..)?;
    let has_zeros_after = (data.bytes.len() as u64) < data.size;
    Some(&rest[..rest.iter().position(|&byte| byte == 0).or(has_zeros_after.then_some(rest.len()))?])
}

/// Of the calls of `strlen`, each with its argument, those whose result is known. The argument may be a choice among
/// strings of one length and null, which cannot be measured: `error = failed ? "no room" : 0`.
fn known_lengths(
    function: &Function,
    context: &Context<'_>,
    measures: &[(Node, Node)],
) -> impl Iterator<Item = (Node, i64)> {
    let phis = measures.iter().map(|measure| measure.1).filter(|&text| function.op(text) == Op::Phi);
    let mut inputs: FxHashMap<Node, Vec<Node>> = phis.map(|phi| (phi, Vec::new())).collect();
    if !inputs.is_empty() {
        for edge in function.blocks.values().iter().flat_map(|block| &block.edges) {
            for (phi, &input) in function.blocks[edge.target].phis.iter().zip(&edge.args) {
                inputs.get_mut(phi).into_iter().for_each(|inputs| inputs.push(input));
            }
        }
    }
    let can_be_read =
        |&&text: &&Node| function.constant(text) != Some(0) || context.settings.has(Switches::NULL_IS_VALID);
    let common_length = move |choices: &[Node]| {
        let texts = choices.iter().filter(can_be_read).map(|&text| text_at(function, context.symbols, text));
        let mut lengths = texts.map(|text| text.map(<[u8]>::len));
        let first = lengths.next()??;
        lengths.all(|length| length == Some(first)).then_some(first as i64)
    };
    let of_phis: FxHashMap<Node, _> = inputs.into_iter().map(|(phi, inputs)| (phi, common_length(&inputs))).collect();
    measures.iter().filter_map(move |&(call, text)| {
        let length = match function.op(text) {
            Op::Phi => of_phis[&text],
            Op::Select => common_length(&function.operands(text)[1..]),
            _ => common_length(&[text]),
        };
        Some((call, length?))
    })
}

fn comparison<'a>(function: &Function, context: &Context<'a>, strings: [Node; 2]) -> Option<Folded<'a>> {
    let (address, text, is_text_first) = match strings.map(|address| text_at(function, context.symbols, address)) {
        [Some(first), Some(second)] => return Some(Folded::Constant(first.cmp(second) as i64)),
        [Some(text), None] => (strings[1], text, true),
        [None, text] => (strings[0], text?, false),
    };
    let is_for_speed = !context.prefers_size() && context.level() != Level::O1;
    (text.len() <= if is_for_speed { MAX_COMPARED } else { 0 }).then_some(Folded::Comparison {
        address,
        text,
        is_text_first,
    })
}

fn compare(builder: &mut Builder<'_>, address: Node, text: &[u8], is_text_first: bool) -> Node {
    let (result, done) = (builder.variable(Type::I32), builder.block());
    for (offset, &expected) in (0..).zip(text.iter().chain(&[0])) {
        let place = builder.offset(address, offset);
        let byte = builder.load(Type::I8, place, Access::aligned(1));
        let (found, wanted) =
            (builder.convert(Op::ZeroExtend, Type::I32, byte), builder.int(Type::I32, expected.into()));
        let (left, right) = if is_text_first { (wanted, found) } else { (found, wanted) };
        let difference = builder.binary(Op::Sub, left, right);
        builder.write(result, difference);
        if expected != 0 {
            let (differs, next) = (builder.binary_int(Op::Ne, difference, 0), builder.block());
            builder.branch(differs, done, next);
            builder.switch_to(next);
        }
    }
    builder.jump(done);
    builder.switch_to(done);
    builder.read(result)
}

/// The `frees` of null, and the allocations that are only written and freed, with those writes and frees. One that is
/// tested stays, since the program may want to know whether there was room.
fn needless_allocations(function: &Function, symbols: &Symbols, frees: &[Node]) -> Vec<Node> {
    let is_allocation = |node| matches!(name_of(function, symbols, node), Some("malloc" | "calloc"));
    let freed = |free: Node| function.operand(free, 1);
    let mut needless: Vec<Node> =
        frees.iter().copied().filter(|&free| function.constant(freed(free)) == Some(0)).collect();
    if frees.iter().any(|&free| is_allocation(freed(free))) {
        let (mut needed, mut uses) = (BitSet::new(function.node_count()), Vec::new());
        Roots::new(function).for_each_use(function, |root, user, how| match how {
            _ if !is_allocation(root) => {}
            PointerUse::Write if function.access(user).is_plain() => uses.extend([(root, user), (root, root)]),
            PointerUse::Argument(0) if frees.binary_search(&user).is_ok() => uses.extend([(root, user), (root, root)]),
            _ => _ = needed.insert(root),
        });
        needless.extend(uses.into_iter().filter(|&(root, _)| !needed.contains(root)).map(|(_, node)| node));
    }
    needless
}
