//! Which calls are sure to return exactly once.
//!
//! Any other call needs a fake arc and so a counter of its own: `exit` and `longjmp` leave every
//! caller in the middle of a block, and after `fork` or `setjmp` a call may return twice. Doubt
//! starts at unknown callees and endless loops, and spreads up the module's call graph, in linear time.
//! Where the [reading](super::reading) is live, every function of the program is doubtful: a thread may be within it.

use firth_ir::analysis::Cfg;
use firth_ir::{Attributes, BitSet, Block, Function, Linkage, Lists, Module, Node, Op, Symbol};

use super::reading::{Reading, has_interrupter, is_likely_interrupted};

/// Functions of the C library that call nothing of the program's and never block.
#[rustfmt::skip]
const LIBRARY: &[&str] = &[
    "memchr", "memcmp", "memcpy", "memmove", "memset", "strcat", "strchr", "strcmp", "strcpy", "strcspn", "strlen",
    "strncmp", "strncpy", "strnlen", "strpbrk", "strrchr", "strspn", "strstr", "strtod", "strtol", "malloc", "calloc",
    "realloc", "free", "abs", "ceil", "cos", "exp", "floor", "fmod", "frexp", "ldexp", "log", "pow", "sin", "sqrt",
    "__errno_location", "__ctype_b_loc", "__ctype_tolower_loc", "__ctype_toupper_loc",
];

pub struct Returning {
    doubtful: BitSet<Symbol>,
    reading: Reading,
    /// The module starts a thread or sets a handler.
    has_interrupter: bool,
}

impl Returning {
    pub fn new(module: &Module, reading: Reading) -> Returning {
        let has_interrupter = has_interrupter(module);
        let mut this = Returning { doubtful: BitSet::new(module.symbols.len()), reading, has_interrupter };
        let (mut pending, mut calls) = (Vec::new(), Vec::new());
        for (symbol, data) in module.symbols.iter() {
            let is_sure = match &module.bodies[symbol] {
                _ if data.attributes.has(Attributes::NO_RETURN | Attributes::RETURNS_TWICE) => false,
                Some(function) if module.symbols.is_final(symbol) && this.reading(function) == Reading::AtRest => {
                    let pinned = || function.blocks.values().iter().flat_map(|block| &block.nodes);
                    calls.extend(pinned().filter_map(|&node| Some((function.callee(node)?, symbol))));
                    !pinned().any(|&node| function.callee(node).is_none() && this.may_leave(function, node))
                        && !this.has_endless_loop(function)
                }
                Some(_) => false,
                None => {
                    this.is_promised(data.attributes)
                        || data.linkage == Linkage::External && LIBRARY.contains(&&*data.name)
                }
            };
            if !is_sure {
                this.doubtful.insert(symbol);
                pending.push(symbol);
            }
        }
        let callers = Lists::from_pairs(module.symbols.len(), &calls);
        while let Some(callee) = pending.pop() {
            pending.extend(callers[callee].iter().filter(|&&caller| this.doubtful.insert(caller)));
        }
        this
    }

    /// When the counts of a function may be read.
    pub fn reading(&self, function: &Function) -> Reading {
        match self.reading {
            Reading::AtRest if is_likely_interrupted(function, self.has_interrupter) => Reading::Exact,
            reading => reading,
        }
    }

    /// A function that writes no memory cannot end the program in a way that saves the counts, but another thread can.
    fn is_promised(&self, attributes: Attributes) -> bool {
        self.reading == Reading::AtRest && (attributes.has(Attributes::ALWAYS_RETURNS) || !attributes.may_write())
    }

    /// Whether control may fail to pass through `node` exactly once.
    pub fn may_leave(&self, function: &Function, node: Node) -> bool {
        match function.op(node) {
            Op::Call => {
                let attributes = function.call_attributes(node);
                let is_doubtful = function.callee(node).is_none_or(|callee| self.doubtful.contains(callee));
                attributes.has(Attributes::NO_RETURN | Attributes::RETURNS_TWICE)
                    || is_doubtful && !self.is_promised(attributes)
            }
            Op::Asm => function.asm(node).volatile && !function.asm(node).template.trim().is_empty(),
            // Such counts are read at any instruction, and their function may have been inlined.
            Op::Count => function.access(node).volatile,
            Op::Trap | Op::SetJump | Op::LongJump => true,
            _ => function.stops_if(node),
        }
    }

    /// The blocks from which no path leaves the function. Only a signal's handler can end the program there.
    pub fn endless_blocks(&self, function: &Function, cfg: &Cfg) -> BitSet<Block> {
        let mut endless = BitSet::new(function.blocks.len());
        let mut pending = Vec::new();
        for &block in cfg.order() {
            let data = &function.blocks[block];
            if data.edges.is_empty() || data.nodes.iter().any(|&node| self.may_leave(function, node)) {
                pending.push(block);
            } else {
                endless.insert(block);
            }
        }
        while let Some(block) = pending.pop() {
            for edge in cfg.predecessors(block) {
                if endless.contains(edge.from) {
                    endless.remove(edge.from);
                    pending.push(edge.from);
                }
            }
        }
        endless
    }

    fn has_endless_loop(&self, function: &Function) -> bool {
        let cfg = Cfg::new(function);
        let endless = self.endless_blocks(function, &cfg);
        cfg.order().iter().any(|&block| endless.contains(block))
    }
}
