//! One call of one function. A floating node is computed when a pinned one asks for it.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::memory::symbol_at;
use super::promises::{Origin, Origins, View};
use super::{Interpreter, Stop, Value, reorder, undefined};
use crate::eval::Outcome;
use crate::internal::*;
use crate::{Block, Effect, Function, Handle, Node, Op, Param, Payload, Slot, Symbol, Table, Type, Variable};

const EXTRA_WIDE: Stop = Stop::Unsupported("a vector of 512 bits");

/// Each variadic argument has so many bytes in the array that a `va_list` points into.
const VARIADIC_CELL: u32 = 16;

pub(super) struct Frame<'a, 'm> {
    machine: &'a mut Interpreter<'m>,
    function: &'m Function,
    args: Vec<Value>,
    values: Table<Node, Value>,
    /// The visit to a block during which each floating node was last computed.
    computed: Table<Node, u64>,
    visit: u64,
    results: FxHashMap<Node, Vec<Value>>,
    variables: Table<Variable, Value>,
    slots: Table<Slot, u64>,
    origins: Origins,
    /// The objects that end with the call, in the order of their making.
    stack: Vec<u64>,
}

fn defined(value: Value, role: &str) -> Result<u64, Stop> {
    value.map(|bits| bits as u64).ok_or_else(|| Stop::Undefined(format!("{role} is poison")))
}

impl<'a, 'm> Frame<'a, 'm> {
    pub fn run(
        machine: &'a mut Interpreter<'m>,
        name: &str,
        function: &'m Function,
        args: &[Value],
    ) -> Result<Vec<Value>, Stop> {
        let mut frame = Frame {
            machine,
            function,
            args: args.to_vec(),
            values: Table::filled(function.node_count(), None),
            computed: Table::filled(function.node_count(), 0),
            visit: 0,
            results: FxHashMap::default(),
            variables: Table::filled(function.variables.len(), Some(0)),
            slots: Table::new(),
            origins: Origins::default(),
            stack: Vec::new(),
        };
        let mut block = Function::ENTRY;
        let results = frame.enter().and_then(|()| frame.run_from(&mut block)).map_err(|stop| match stop {
            Stop::Undefined(what) => Stop::Undefined(format!("{what}, in {block} of @{name}")),
            other => other,
        })?;
        frame.release(0).map(|()| results)
    }

    fn enter(&mut self) -> Result<(), Stop> {
        if self.args.len() < self.function.signature.params.len() {
            return Err(undefined("a call with too few arguments"));
        }
        for (index, param) in self.function.signature.params.iter().enumerate() {
            let size = match param {
                Param::Aggregate(layout) => layout.size,
                Param::StackCopy { size, .. } => *size,
                _ => continue,
            };
            let copy = self.allocate(size)?;
            self.machine.memory.copy(copy, defined(self.args[index], "an address")?, size)?;
            self.args[index] = Some(copy.into());
        }
        self.slots =
            self.function.slots.values().iter().map(|slot| self.allocate(slot.size)).collect::<Result<_, _>>()?;
        Ok(())
    }

    fn allocate(&mut self, size: u64) -> Result<u64, Stop> {
        self.machine.memory.allocate(size).inspect(|&address| self.stack.push(address))
    }

    /// Ends the lives of all but the first objects of the stack.
    fn release(&mut self, kept: usize) -> Result<(), Stop> {
        self.stack.drain(kept.min(self.stack.len())..).try_for_each(|address| self.machine.memory.renew(address, 0))
    }

    fn run_from(&mut self, block: &mut Block) -> Result<Vec<Value>, Stop> {
        let function = self.function;
        loop {
            let data = &function.blocks[*block];
            self.visit += 1;
            self.machine.steps_left =
                self.machine.steps_left.checked_sub(data.nodes.len() as u64 + 1).ok_or(Stop::Exhausted)?;
            let random = self.machine.reordering.as_mut().filter(|_| function.has_memory_graph());
            let shuffled = random.map(|random| reorder::shuffled(function, &data.nodes, random));
            for &node in shuffled.as_ref().unwrap_or(&data.nodes).iter().filter(|&&node| function.resolve(node) == node)
            {
                let operands = self.values_of(function.operands(node))?;
                self.values[node] = self.execute(node, &operands)?;
            }
            let Some(terminator) = data.terminator.some() else { return Err(undefined("a block has no end")) };
            let operands = self.values_of(function.operands(terminator))?;
            let decider = || defined(operands[0], "what decides a branch");
            let edge = &data.edges[match function.op(terminator) {
                Op::Return => return Ok(operands.to_vec()),
                Op::Jump => 0,
                Op::Branch => usize::from(decider()? == 0),
                Op::Switch | Op::JumpTable => data.edge_for(decider()?),
                Op::IndirectJump => {
                    let label = symbol_at(&self.machine.module.symbols, decider()?);
                    let index = data.successors().position(|target| function.blocks[target].label == label);
                    index.ok_or_else(|| undefined("a jump to what is no label"))?
                }
                _ => return Err(undefined("`unreachable` is reached")),
            }];
            *block = edge.target;
            let args = self.values_of(&edge.args)?;
            self.origins.follow_edge(function, &self.values, edge);
            for (&phi, value) in function.blocks[edge.target].phis.iter().zip(args) {
                self.values[phi] = value;
            }
        }
    }

    fn values_of(&mut self, nodes: &[Node]) -> Result<SmallVec<[Value; 4]>, Stop> {
        let function = self.function;
        let resolved =
            |nodes: &'_ [Node]| nodes.iter().map(|&node| function.resolve(node)).collect::<SmallVec<[Node; 4]>>();
        let mut pending: SmallVec<[Node; 16]> = resolved(nodes).into_iter().collect();
        while let Some(&node) = pending.last() {
            let is_stale = |node: &Node| !function.is_pinned(*node) && self.computed[*node] != self.visit;
            if is_stale(&node) {
                let operands = resolved(function.operands(node));
                if let Some(missing) = operands.iter().copied().find(is_stale) {
                    pending.push(missing);
                    continue;
                }
                let operands: SmallVec<[Value; 4]> = operands.iter().map(|&operand| self.values[operand]).collect();
                (self.values[node], self.computed[node]) = (self.compute(node, &operands)?, self.visit);
            }
            pending.pop();
        }
        Ok(resolved(nodes).iter().map(|&node| self.values[node]).collect())
    }

    /// The value of a node that has no effect.
    fn compute(&mut self, node: Node, operands: &[Value]) -> Result<Value, Stop> {
        let (function, data) = (self.function, self.function.node(node));
        Ok(match data.op {
            _ if data.ty.is_extra_wide() => return Err(EXTRA_WIDE),
            Op::Const => function.constant_halves(node).map(|bits| self.machine.wide.pack(data.ty, bits)),
            Op::Undef | Op::IsConstant | Op::InitialMemory | Op::Sync => Some(0),
            Op::ObjectSize => Some(crate::SizeQuestion::unpack(data.payload).safe_answer().into()),
            Op::Param => self.args[data.payload as usize].map(|bits| bits & data.ty.mask()),
            Op::Symbol => self.machine.address_of(Symbol::new(data.payload as usize)),
            Op::SlotAddress => Some(self.slots[Slot::new(data.payload as usize)].into()),
            _ => {
                let types = function.operands(node).iter().map(|&operand| function.ty(function.resolve(operand)));
                let operands: SmallVec<[_; 3]> = types.zip(operands.iter().copied()).collect();
                // The memory graph says nothing of the order of exceptions.
                let is_shuffled = self.machine.reordering.is_some() && function.has_memory_graph();
                if function.may_raise(data) && !is_shuffled {
                    self.machine.raise(self.machine.wide.exceptions(data, &operands));
                }
                match self.machine.wide.evaluate(data, &operands) {
                    Outcome::Trap => return Err(undefined("a division by zero or poison, or one that overflows")),
                    Outcome::Unknown => return Err(Stop::Unsupported(data.op.name())),
                    outcome => outcome.bits(),
                }
            }
        })
    }

    fn execute(&mut self, node: Node, operands: &[Value]) -> Result<Value, Stop> {
        let (function, data) = (self.function, self.function.node(node));
        let slot = Slot::new(data.payload as usize);
        self.origins.follow_variable(function, &self.values, node);
        match data.op {
            _ if data.ty.is_extra_wide() => return Err(EXTRA_WIDE),
            op if matches!(op.effect(), Effect::Pure | Effect::Traps) => return self.compute(node, operands),
            Op::Statement | Op::Removed | Op::Fence | Op::Prefetch | Op::OnUnwind | Op::Complain => {}
            op if op.info().payload == Payload::Access => {
                let faults = function.access(node).trap.is_some() && operands[0].is_some();
                let value = self.access(node, operands).map_err(|stop| if faults { Stop::Trapped } else { stop })?;
                let sees_its_bytes = self.check_promises(node, operands)?;
                return Ok(value.filter(|_| sees_its_bytes));
            }
            Op::MaskedLoad => {
                let (Interpreter { wide, memory, .. }, address) =
                    (&mut *self.machine, defined(operands[0], "an address")?);
                return wide.load_lanes(memory, address, data.ty, operands[1]);
            }
            Op::Peek => return self.machine.memory.peek(defined(operands[0], "an address")?),
            Op::MaskedStore => {
                let (Interpreter { wide, memory, .. }, address) =
                    (&mut *self.machine, defined(operands[0], "an address")?);
                wide.store_lanes(memory, address, function.ty(data.operand(2)), operands[1], operands[2])?;
            }
            Op::Reference => return Ok(operands[0]),
            Op::EnterSafepoint | Op::LeaveSafepoint => {}
            Op::Call => return self.call(node, operands),
            Op::Result => return Ok(self.results[&function.resolve(data.operand(0))][data.payload as usize]),
            Op::ReadVariable => return Ok(self.variables[function.variable(node)]),
            Op::WriteVariable => self.variables[function.variable(node)] = operands[0],
            Op::SlotBegin => self.machine.memory.renew(self.slots[slot], function.slots[slot].size)?,
            Op::SlotEnd => self.machine.memory.renew(self.slots[slot], 0)?,
            Op::Alloca => return Ok(Some(self.allocate(defined(operands[0], "a size")?)?.into())),
            Op::StackSave => return Ok(Some(self.stack.len() as u128)),
            Op::StackRestore => self.release(defined(operands[0], "an address")? as usize)?,
            Op::VaStart => self.start_variadic(defined(operands[0], "an address")?)?,
            Op::VaArg => {
                let (memory, list) = (&mut self.machine.memory, defined(operands[0], "an address")?);
                let next = defined(memory.load(list, Type::POINTER)?, "an address")?;
                memory.store(list, Type::POINTER.bytes(), Some(u128::from(next) + u128::from(VARIADIC_CELL)))?;
                // A cell holds a value as it is passed, which for a wide vector is its number.
                return memory.load(next, data.ty.half());
            }
            Op::CheckRead | Op::CheckWrite => {}
            Op::IsPoisoned => return Ok(Some(0)),
            Op::ReportIf if !function.stops_if(node) => {}
            Op::TrapIf | Op::ReportIf if defined(operands[0], "a condition")? == 0 => {}
            Op::Trap | Op::TrapIf | Op::ReportIf => return Err(Stop::Trapped),
            op => return Err(Stop::Unsupported(op.name())),
        }
        Ok(None)
    }

    fn start_variadic(&mut self, list: u64) -> Result<(), Stop> {
        let unnamed = self.args[self.function.signature.params.len()..].to_vec();
        let cells = self.allocate(unnamed.len() as u64 * u64::from(VARIADIC_CELL))?;
        for (cell, value) in (cells..).step_by(VARIADIC_CELL as usize).zip(unnamed) {
            self.machine.memory.store(cell, VARIADIC_CELL, value)?;
        }
        self.machine.memory.store(list, Type::POINTER.bytes(), Some(cells.into()))
    }

    fn call(&mut self, node: Node, operands: &[Value]) -> Result<Value, Stop> {
        let callee = symbol_at(&self.machine.module.symbols, defined(operands[0], "an address")?);
        let mut results =
            self.machine.call(callee.ok_or_else(|| undefined("a call of what is not a function"))?, &operands[1..])?;
        let signature = self.function.call_signature(node);
        results.truncate(signature.returned().len());
        results.resize(signature.results.len(), Some(0));
        let first = results.first().copied().flatten();
        self.results.insert(node, results);
        Ok(first)
    }

    /// Holds an access that has just run to its tag and to `restrict`. Says whether it may see what it has read.
    fn check_promises(&mut self, node: Node, operands: &[Value]) -> Result<bool, Stop> {
        let (function, op) = (self.function, self.function.op(node));
        let length = match op {
            Op::Copy | Op::Move | Op::Fill => defined(operands[2], "a length")?,
            Op::Load => function.ty(node).bytes().into(),
            _ => function.ty(function.resolve(function.operand(node, 1))).bytes().into(),
        };
        let (source, mut sees) = (matches!(op, Op::Copy | Op::Move).then_some((1, false)), true);
        for (index, writes) in source.into_iter().chain([(0, op != Op::Load)]).filter(|_| length > 0) {
            let address = defined(operands[index], "an address")?;
            let origin = self.origins.of(function, &self.values, function.operand(node, index));
            self.origins.touch(function, origin, address..address + length, writes)?;
            let view = View { tag: function.access(node).tag, is_by_name: origin == Origin::Name };
            let written = self.machine.memory.views(address, length)?;
            if writes {
                written.fill(view);
            } else {
                sees = written.iter().all(|&write| view.sees(write));
            }
        }
        Ok(sees)
    }

    fn access(&mut self, node: Node, operands: &[Value]) -> Result<Value, Stop> {
        let (function, data, access) = (self.function, self.function.node(node), self.function.access(node));
        let address = |index: usize| match defined(operands[index], "an address")? {
            address if address % u64::from(access.align) == 0 => Ok(address),
            _ => Err(undefined("an address is less aligned than promised")),
        };
        let Interpreter { memory, wide, .. } = self.machine;
        if matches!(data.op, Op::Copy | Op::Move | Op::Fill) {
            match (data.op, defined(operands[2], "a length")?) {
                (_, 0) => {}
                (Op::Fill, length) => memory.write(address(0)?, length)?.fill(operands[1].map(|byte| byte as u8)),
                (Op::Copy, length) if (1..length).contains(&address(0)?.abs_diff(address(1)?)) => {
                    return Err(undefined("a copy overlaps its source"));
                }
                (_, length) => memory.copy(address(0)?, address(1)?, length)?,
            }
            return Ok(None);
        }
        let ty = if data.op == Op::Count { Type::I64 } else { data.ty };
        let old = if data.op == Op::Store { None } else { wide.load(memory, address(0)?, ty)? };
        let new = match data.op {
            Op::Store | Op::AtomicSwap => Some(operands[1]),
            Op::AtomicAdd | Op::Count => Some(old.zip(operands[1]).map(|(a, b)| a.wrapping_add(b))),
            Op::CompareSwap => (old == operands[1]).then(|| operands[2]),
            _ => None,
        };
        if let Some(new) = new {
            wide.store(memory, address(0)?, function.ty(function.resolve(data.operand(1))), new)?;
        }
        if access.volatile {
            self.machine.events.push((data.op.name().to_owned(), vec![new.unwrap_or(old)]));
        }
        Ok(old)
    }
}
