//! The symbolic checker: proves that an allocation gives every instruction the values that it asks for.
//!
//! It tracks which values each register and slot holds, through the edits, to a fixed point over the control-flow
//! graph; a join keeps what holds on all of its edges. It reads the function through the trait, and shares no analysis
//! with the allocator. The idea is that of regalloc2's checker.

use std::collections::BTreeSet;
use std::fmt;

use firth_table::Table;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::allocation::{Allocation, Edit, Location};
use crate::function::{Block, Function, Inst, Operand, Origin, Role, Tie, VirtualReg};
use crate::registers::{Machine, Register, RegisterSet};

/// A fault in an allocation, and so a bug in the allocator.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CheckError {
    /// The instruction at or before which it shows.
    pub inst: Inst,
    /// What is wrong.
    pub message: String,
}

impl fmt::Display for CheckError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "wrong register allocation at {:?}: {}", self.inst, self.message)
    }
}

impl std::error::Error for CheckError {}

/// A value that a location holds, and how many of its bytes.
type Content = SmallVec<[(VirtualReg, u8); 2]>;
const WHOLE: u8 = u8::MAX;

#[derive(Clone, Default, PartialEq)]
struct State {
    contents: FxHashMap<Location, Content>,
    /// The phis that got an undefined argument, and so are wherever they are wanted.
    undefined: BTreeSet<VirtualReg>,
}

impl State {
    fn bytes(&self, location: Location, value: VirtualReg) -> u8 {
        let content = self.contents.get(&location).map_or(&[][..], |content| content);
        let held = content.iter().find(|entry| entry.0 == value).map_or(0, |entry| entry.1);
        if self.undefined.contains(&value) { WHOLE } else { held }
    }

    fn read(&self, location: Location, size: u8) -> Content {
        self.contents.get(&location).into_iter().flatten().map(|&(value, bytes)| (value, bytes.min(size))).collect()
    }

    /// What holds in both states.
    fn meet(&self, other: &State) -> State {
        let mut met = State { undefined: &self.undefined & &other.undefined, ..State::default() };
        for (&location, content) in self.contents.iter().chain(&other.contents) {
            for &(value, _) in content {
                let entry = (value, self.bytes(location, value).min(other.bytes(location, value)));
                if entry.1 > 0 && !met.undefined.contains(&value) {
                    let content = met.contents.entry(location).or_default();
                    if let Err(index) = content.binary_search(&entry) {
                        content.insert(index, entry);
                    }
                }
            }
        }
        met
    }
}

struct Checker<'a, F> {
    function: &'a F,
    machine: &'a Machine,
    allocation: &'a Allocation,
    /// The value that each one is a copy of, or itself.
    source: Table<VirtualReg, VirtualReg>,
    is_defined: Table<VirtualReg, bool>,
    is_join: Table<Block, bool>,
    operands: Vec<Operand>,
}

/// Proves that `allocation` meets every constraint of `function`, and gives each instruction the right values.
pub fn check(function: &impl Function, machine: &Machine, allocation: &Allocation) -> Result<(), CheckError> {
    let (order, is_join) = reverse_postorder(function);
    let source = (0..function.value_count() as u32).map(VirtualReg).collect();
    let is_defined = Table::filled(function.value_count(), false);
    let mut checker = Checker { function, machine, allocation, source, is_defined, is_join, operands: Vec::new() };
    order.iter().for_each(|&block| checker.note_definitions(block));

    // States only shrink, so a fault that shows on the way is one at the fixed point too.
    let mut rank = Table::filled(function.block_count(), 0);
    order.iter().enumerate().for_each(|(index, &block)| rank[block] = index);
    let mut states = Table::<Block, Option<State>>::filled(function.block_count(), None);
    states[Block(0)] = Some(State::default());
    let (mut pending, mut cursor) = (BTreeSet::from([0]), 0);
    while let Some(&index) = pending.range(cursor..).next().or(pending.first()) {
        pending.remove(&index);
        cursor = index + 1;
        let block = order[index];
        let entry = if checker.is_join[block] { states[block].clone() } else { states[block].take() };
        let mut state = entry.expect("a pending block has a state");
        for inst in function.insts(block).map(Inst) {
            checker.run(inst, &mut state).map_err(|message| CheckError { inst, message })?;
        }
        for (number, &successor) in function.successors(block).iter().enumerate() {
            let mut arriving = state.clone();
            if checker.is_join[successor] {
                checker.bind_parameters(block, number, &mut arriving);
                arriving = arriving.meet(states[successor].as_ref().unwrap_or(&arriving));
            }
            if states[successor].as_ref() != Some(&arriving) {
                states[successor] = Some(arriving);
                pending.insert(rank[successor]);
            }
        }
    }
    Ok(())
}

/// The reachable blocks in order, and whether each has several predecessors among them.
fn reverse_postorder(function: &impl Function) -> (Vec<Block>, Table<Block, bool>) {
    let mut arrivals = Table::<Block, u32>::filled(function.block_count(), 0);
    let (mut order, mut stack) = (Vec::new(), vec![(Block(0), 0)]);
    while let Some((block, next)) = stack.pop() {
        let Some(&successor) = function.successors(block).get(next) else {
            order.push(block);
            continue;
        };
        stack.push((block, next + 1));
        arrivals[successor] += 1;
        if arrivals[successor] == 1 {
            stack.push((successor, 0));
        }
    }
    order.reverse();
    (order, arrivals.values().iter().map(|&count| count > 1).collect())
}

fn require(holds: bool, message: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(message()) }
}

impl<F: Function> Checker<'_, F> {
    fn load_operands(&mut self, inst: Inst) {
        self.operands.clear();
        self.function.operands(inst, &mut self.operands);
    }

    fn note_definitions(&mut self, block: Block) {
        self.function.parameters(block).iter().for_each(|&parameter| self.is_defined[parameter] = true);
        for inst in self.function.insts(block).map(Inst) {
            self.load_operands(inst);
            let input = self.operands.iter().find(|operand| operand.role == Role::Use);
            for output in self.operands.iter().filter(|operand| operand.role != Role::Use) {
                self.is_defined[output.value] = true;
                if let Some(input) = input.filter(|_| self.function.is_copy(inst)) {
                    self.source[output.value] = self.source[input.value];
                }
            }
        }
        for (number, &successor) in self.function.successors(block).iter().enumerate() {
            let inputs = self.function.parameters(successor).iter().zip(self.function.arguments(block, number));
            for (&parameter, &argument) in inputs.filter(|_| !self.is_join[successor]) {
                self.source[parameter] = self.source[argument];
            }
        }
    }

    fn is_undefined(&self, value: VirtualReg) -> bool {
        !self.is_defined[value] && self.function.value(value).origin == Origin::Computed
    }

    fn bind_parameters(&self, block: Block, number: usize, state: &mut State) {
        let parameters = self.function.parameters(self.function.successors(block)[number]);
        let mut takers = FxHashMap::<VirtualReg, SmallVec<[(VirtualReg, u8); 1]>>::default();
        let mut undefined = Vec::new();
        for (&parameter, &argument) in parameters.iter().zip(self.function.arguments(block, number)) {
            let source = self.source[argument];
            takers.entry(source).or_default().push((parameter, self.function.value(argument).size));
            if self.is_undefined(source) || state.undefined.contains(&source) {
                undefined.push(parameter);
            }
        }
        let stale: BTreeSet<VirtualReg> = parameters.iter().copied().collect();
        for content in state.contents.values_mut() {
            let old = std::mem::take(content);
            content.extend(old.iter().copied().filter(|entry| !stale.contains(&entry.0)));
            for (value, bytes) in old {
                let takers = takers.get(&value).into_iter().flatten();
                content.extend(takers.map(|&(parameter, size)| (parameter, if bytes >= size { WHOLE } else { bytes })));
            }
        }
        state.undefined.retain(|value| !stale.contains(value));
        state.undefined.extend(undefined);
    }

    fn run(&mut self, inst: Inst, state: &mut State) -> Result<(), String> {
        for &edit in self.allocation.edits_before(inst) {
            self.apply(edit, state)?;
        }
        self.load_operands(inst);
        if self.allocation.is_elided(inst) {
            let is_remade =
                matches!(self.operands[..], [only] if self.function.value(only.value).origin != Origin::Computed);
            return require(is_remade || self.function.is_copy(inst), || "the instruction must not be elided".into());
        }
        let locations = self.allocation.locations(inst);
        require(locations.len() == self.operands.len(), || "an operand has no location".into())?;
        (0..locations.len()).try_for_each(|index| self.check_constraints(index, locations))?;
        for (operand, &location) in self.operands.iter().zip(locations).filter(|(operand, _)| operand.role == Role::Use)
        {
            let value = self.source[operand.value];
            let is_there = self.is_undefined(value)
                || location == Location::Home(value)
                || state.bytes(location, value) >= self.function.value(operand.value).size;
            require(is_there, || format!("{location:?} does not hold {:?}", operand.value))?;
        }
        for register in self.function.clobbers(inst).iter() {
            self.write(Location::Register(register), Content::new(), 0, state)?;
        }
        for (operand, &location) in self.operands.iter().zip(locations).filter(|(operand, _)| operand.role != Role::Use)
        {
            let size = self.function.value(operand.value).size;
            self.write(location, std::iter::once((operand.value, WHOLE)).collect(), size, state)?;
        }
        Ok(())
    }

    fn write(&self, location: Location, content: Content, size: u8, state: &mut State) -> Result<(), String> {
        let is_writable = match location {
            Location::Register(register) => self.allocation.used_registers().contains(register),
            Location::Slot(slot) => self.allocation.slot_sizes().get(slot.index()).is_some_and(|&room| room >= size),
            Location::Home(_) => false,
        };
        if content.is_empty() {
            state.contents.remove(&location);
        } else {
            state.contents.insert(location, content);
        }
        require(is_writable, || format!("{location:?} is written, but is not listed or is too small"))
    }

    fn class_of(&self, register: Register) -> Option<usize> {
        self.machine.classes.iter().position(|class| class.order.contains(&register))
    }

    fn apply(&self, edit: Edit, state: &mut State) -> Result<(), String> {
        let register = Location::Register;
        let (to, from, size) = match edit {
            Edit::Move { to, from, size } => (register(to), register(from), size),
            Edit::Swap { first, second, size } => (register(first), register(second), size),
            Edit::Spill { to, from, size } => (Location::Slot(to), register(from), size),
            Edit::Reload { to, from, size } => (register(to), Location::Slot(from), size),
            Edit::Rematerialize { to, value } => {
                let info = self.function.value(value);
                let is_possible = info.origin != Origin::Computed && self.class_of(to) == Some(info.class.index());
                require(is_possible, || format!("{edit:?} is impossible"))?;
                return self.write(register(to), std::iter::once((value, WHOLE)).collect(), 0, state);
            }
        };
        if let Location::Register(to) = to {
            let class = self.class_of(to);
            let is_alike = !matches!(from, Location::Register(from) if self.class_of(from) != class);
            require(class.is_some() && is_alike, || format!("{edit:?} leaves the class"))?;
        }
        let content = state.read(from, size);
        if matches!(edit, Edit::Swap { .. }) {
            self.write(from, state.read(to, size), size, state)?;
        }
        self.write(to, content, size, state)
    }

    fn check_constraints(&self, index: usize, locations: &[Location]) -> Result<(), String> {
        let (operand, location) = (self.operands[index], locations[index]);
        let shares = |input: u8| locations[usize::from(input)] == location;
        let is_in_register = |input: u8| matches!(locations[usize::from(input)], Location::Register(_));
        let is_tied = match operand.tie {
            Tie::None => true,
            Tie::To(input) => shares(input),
            Tie::Either(first, second) => shares(first) || shares(second),
            Tie::Prefer(first, second) => {
                shares(first) || shares(second) || (is_in_register(first) && is_in_register(second))
            }
        };
        require(is_tied, || format!("operand {index} is not tied"))?;
        let is_allowed = match location {
            Location::Register(register) => {
                let class: RegisterSet = self.machine.classes[self.function.value(operand.value).class.index()]
                    .order
                    .iter()
                    .copied()
                    .collect();
                (class & operand.allowed).contains(register)
            }
            Location::Slot(_) => self.accepts_memory(index, locations),
            Location::Home(value) => {
                self.function.value(value).origin == Origin::Memory && self.accepts_memory(index, locations)
            }
        };
        require(is_allowed, || format!("operand {index} must not be in {location:?}"))?;
        let clashes = |(other, rival): (usize, &Operand)| match (operand.role, rival.role) {
            _ if other == index || locations[other] != location => false,
            (Role::Use, _) => false,
            (_, Role::Def | Role::EarlyDef) => true,
            (role, Role::Use) => role == Role::EarlyDef && !tied_inputs(operand.tie).contains(&other),
        };
        require(!self.operands.iter().enumerate().any(clashes), || format!("operand {index} overwrites another"))
    }

    fn accepts_memory(&self, index: usize, locations: &[Location]) -> bool {
        let is_alone =
            locations.iter().all(|&other| other == locations[index] || matches!(other, Location::Register(_)));
        let through_tie = self.operands.iter().zip(locations).any(|(output, &location)| {
            let inputs = tied_inputs(output.tie);
            let is_in_place = location == locations[index] && output.accepts_stack;
            inputs.contains(&index) && (is_in_place || inputs.iter().any(|&input| self.operands[input].accepts_stack))
        });
        is_alone && (self.operands[index].accepts_stack || through_tie)
    }
}

fn tied_inputs(tie: Tie) -> SmallVec<[usize; 2]> {
    match tie {
        Tie::None => SmallVec::new(),
        Tie::To(input) => std::iter::once(usize::from(input)).collect(),
        Tie::Either(first, second) | Tie::Prefer(first, second) => [first, second].map(usize::from).into(),
    }
}
