//! Blocks, branches and exceptions.

use std::collections::HashMap;
use std::mem::offset_of;

use firth::ir::{Attributes, Block, Node, Op, Signature, TrapCode, Type, Variable};
use wasmparser::{BlockType, BrTable, Catch, Operator, TryTable, ValType};

use super::Translator;
use crate::objects::{_Unwind_RaiseException, Exception, KeptExceptions};
use crate::trampolines::{call_host, load_cells, store_cells};
use crate::value::firth_type;
use crate::{Error, trap};

/// What the unwinder needs.
const UNWINDER_STACK_BYTES: u32 = 32 << 10;

/// Where branches go, and the variables for the values that they carry.
#[derive(Clone)]
pub struct Label {
    block: Block,
    variables: Vec<Variable>,
}

/// A block of WebAssembly's that is open.
pub struct Frame {
    /// The operands below it.
    height: usize,
    label: Label,
    is_loop: bool,
    /// Whether any branch leads to the label.
    is_used: bool,
    /// For an `if`, where its `else` is still to go, and the values that it starts with.
    otherwise: Option<(Block, Vec<Node>)>,
    /// Where an exception goes from within it.
    handler: Option<Label>,
}

impl Translator<'_> {
    pub(super) fn control(&mut self, operator: &Operator<'_>) -> Result<bool, Error> {
        match *operator {
            Operator::Nop => {}
            Operator::Block { blockty } => self.open_typed_block(blockty),
            Operator::Loop { blockty } => self.open_loop(blockty),
            Operator::If { blockty } => self.open_if(blockty),
            Operator::TryTable { ref try_table } => self.open_try(try_table),
            Operator::Else => self.start_else(),
            Operator::End => self.end(),
            Operator::Br { relative_depth } => self.branch(relative_depth),
            Operator::Return => self.branch(self.frames.len() as u32 - 1),
            Operator::BrIf { relative_depth } => {
                let (condition, next) = (self.pop_condition(), self.builder.block());
                let target = self.prepare_branch(relative_depth);
                self.builder.branch(condition, target, next);
                self.builder.switch_to(next);
            }
            Operator::BrTable { ref targets } => self.branch_by_table(targets)?,
            Operator::Unreachable => self.builder.trap_with(TrapCode::UNREACHABLE),
            Operator::Throw { tag_index } => {
                let exception = self.new_exception(tag_index);
                self.throw(exception);
            }
            Operator::ThrowRef => {
                let [exception] = self.pop();
                let is_null = self.builder.binary_int(Op::Eq, exception, 0);
                self.builder.trap_if(is_null, trap::NULL_EXCEPTION);
                self.throw(exception);
            }
            _ => return Ok(false),
        }
        self.note_if_dead();
        Ok(true)
    }

    pub(super) fn note_if_dead(&mut self) {
        self.dead_depth = (!self.builder.is_open()).then_some(0);
    }

    /// Looks for the end of code that cannot be reached.
    pub(super) fn skip(&mut self, operator: &Operator<'_>) {
        use Operator::{Block, Else, End, If, Loop, TryTable};
        match (operator, &mut self.dead_depth) {
            (Block { .. } | Loop { .. } | If { .. } | TryTable { .. }, Some(depth)) => *depth += 1,
            (End, Some(depth @ 1..)) => *depth -= 1,
            (End | Else, Some(0)) => {
                if *operator == End {
                    self.end()
                } else {
                    self.start_else()
                }
                self.note_if_dead();
            }
            _ => {}
        }
    }

    fn block_types(&self, ty: BlockType) -> (Vec<ValType>, Vec<ValType>) {
        match ty {
            BlockType::Empty => Default::default(),
            BlockType::Type(result) => (Vec::new(), vec![result]),
            BlockType::FuncType(index) => {
                let ty = &self.environment.module.types[index as usize];
                (ty.params().into(), ty.results().into())
            }
        }
    }

    fn new_label(&mut self, types: &[ValType]) -> Label {
        Label {
            block: self.builder.block(),
            variables: types.iter().map(|&ty| self.builder.variable(firth_type(ty))).collect(),
        }
    }

    /// Opens a block that takes so many operands, and whose branches carry values of these types.
    pub(super) fn open_block(&mut self, params: usize, carried: &[ValType]) {
        let (height, label, handler) = (self.stack.len() - params, self.new_label(carried), self.handler());
        self.frames.push(Frame { height, label, is_loop: false, is_used: false, otherwise: None, handler });
    }

    fn open_typed_block(&mut self, ty: BlockType) {
        let (params, results) = self.block_types(ty);
        self.open_block(params.len(), &results);
    }

    fn innermost(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("the function itself is a block")
    }

    fn open_loop(&mut self, ty: BlockType) {
        let (params, _) = self.block_types(ty);
        self.open_block(params.len(), &params);
        self.innermost().is_loop = true;
        self.branch(0);
        self.arrive();
    }

    fn open_if(&mut self, ty: BlockType) {
        let (condition, [then, otherwise]) = (self.pop_condition(), [(); 2].map(|()| self.builder.block()));
        self.builder.branch(condition, then, otherwise);
        self.builder.switch_to(then);
        self.open_typed_block(ty);
        let height = self.innermost().height;
        self.innermost().otherwise = Some((otherwise, self.stack[height..].to_vec()));
    }

    fn start_else(&mut self) {
        let Some((block, values)) = self.innermost().otherwise.take() else { return };
        if self.builder.is_open() {
            self.branch(0);
        }
        let height = self.innermost().height;
        self.stack.truncate(height);
        self.stack.extend(values);
        self.builder.switch_to(block);
    }

    fn end(&mut self) {
        self.start_else();
        if self.innermost().is_used && !self.innermost().is_loop {
            if self.builder.is_open() {
                self.branch(0);
            }
            self.arrive();
        }
        self.frames.pop();
    }

    /// Goes on at the innermost label.
    fn arrive(&mut self) {
        let frame = self.frames.last().expect("the function itself is a block");
        self.builder.switch_to(frame.label.block);
        self.stack.truncate(frame.height);
        self.stack.extend(frame.label.variables.iter().map(|&variable| self.builder.read(variable)));
    }

    /// Gives a label the values at the top of the stack, and returns its block.
    fn prepare_branch(&mut self, depth: u32) -> Block {
        let frame = self.frames.iter_mut().nth_back(depth as usize).expect("validation has seen to it");
        frame.is_used = true;
        for (&variable, &value) in frame.label.variables.iter().rev().zip(self.stack.iter().rev()) {
            self.builder.write(variable, value);
        }
        frame.label.block
    }

    fn branch(&mut self, depth: u32) {
        let target = self.prepare_branch(depth);
        self.builder.jump(target);
    }

    fn branch_by_table(&mut self, table: &BrTable<'_>) -> Result<(), Error> {
        let ([index], mut blocks) = (self.pop(), HashMap::new());
        let mut block = |depth| *blocks.entry(depth).or_insert_with(|| self.prepare_branch(depth));
        let default = block(table.default());
        let cases: Result<Vec<_>, Error> =
            (0..).zip(table.targets()).map(|(case, depth)| Ok((case, case, block(depth?)))).collect();
        self.builder.switch(index, default, &cases?);
        Ok(())
    }

    pub(super) fn handler(&self) -> Option<Label> {
        self.frames.last()?.handler.clone()
    }

    /// Builds the handler first, since its labels are those round the block.
    fn open_try(&mut self, table: &TryTable) {
        let (handler, body) = (self.new_label(&[ValType::EXNREF]), self.builder.current_block());
        self.builder.switch_to(handler.block);
        let exception = self.builder.read(handler.variables[0]);
        table.catches.iter().for_each(|clause| self.catch_clause(clause, exception));
        self.throw(exception);
        self.builder.switch_to(body);
        self.open_typed_block(table.ty);
        self.innermost().handler = Some(handler);
    }

    /// Branches if the clause takes the exception, and else goes on.
    fn catch_clause(&mut self, clause: &Catch, exception: Node) {
        let (objects, height, next) = (self.environment.objects, self.stack.len(), self.builder.block());
        if let Catch::One { tag, .. } | Catch::OneRef { tag, .. } = *clause {
            let (tag, taken) = (&objects.tags[tag as usize], self.builder.block());
            let (wanted, thrown) =
                (self.address_of(tag), self.field(Type::POINTER, exception, offset_of!(Exception, tag)));
            let matches = self.builder.ieq(thrown, wanted);
            self.builder.branch(matches, taken, next);
            self.builder.switch_to(taken);
            let payload = self.field(Type::POINTER, exception, offset_of!(Exception, payload));
            self.stack.extend(load_cells(&mut self.builder, payload, tag.ty.params()));
        }
        let (Catch::One { label, .. } | Catch::OneRef { label, .. } | Catch::All { label } | Catch::AllRef { label }) =
            *clause;
        if matches!(clause, Catch::OneRef { .. } | Catch::AllRef { .. }) {
            let list = self.address_of(&objects.kept_exceptions);
            call_host(&mut self.builder, KeptExceptions::keep as *const (), &[list, exception]);
            self.stack.push(exception);
        } else {
            call_host(&mut self.builder, Exception::release as *const (), &[exception]);
        }
        self.branch(label);
        self.stack.truncate(height);
        self.builder.switch_to(next);
    }

    fn new_exception(&mut self, tag: u32) -> Node {
        let tag = &self.environment.objects.tags[tag as usize];
        let (values, tag) = (self.pop_many(tag.ty.params().len()), self.address_of(tag));
        let exception = call_host(&mut self.builder, Exception::allocate as *const (), &[tag]);
        let payload = self.field(Type::POINTER, exception, offset_of!(Exception, payload));
        store_cells(&mut self.builder, payload, &values);
        exception
    }

    /// Within a function that is only a jump. Outside it there is always a handler, if only the host's.
    pub(super) fn throw(&mut self, exception: Node) {
        if let Some(handler) = self.handler() {
            self.builder.write(handler.variables[0], exception);
            return self.builder.jump(handler.block);
        }
        self.builder.require_stack(UNWINDER_STACK_BYTES);
        let raise = self.builder.int(Type::POINTER, _Unwind_RaiseException as *const () as i64);
        self.builder.call(raise, &Signature::new([Type::POINTER], []), Attributes::NONE, &[exception]);
        self.builder.trap_with(TrapCode::UNREACHABLE);
    }
}
