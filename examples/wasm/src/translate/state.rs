//! Locals, globals, the memory and tables.

use std::mem::offset_of;

use firth::ir::{Access, AliasTag, Node, Op, TrapCode, Type};
use wasmparser::{MemArg, Operator};

use super::Translator;
use crate::objects::{Memory, PAGE_BITS, Segment, Table};
use crate::trampolines::call_host;
use crate::trap;
use crate::value::firth_type;

/// The tags say that a store to the memory changes neither a global nor the runtime's own objects.
const LINEAR: Access = Access::aligned(1).tagged(AliasTag::new(1, 0));
const GLOBAL: Access = Access::aligned(16).tagged(AliasTag::new(2, 0));
pub(super) const RUNTIME: Access = Access::aligned(8).tagged(AliasTag::new(3, 0));

impl Translator<'_> {
    pub(super) fn state(&mut self, operator: &Operator<'_>) -> bool {
        self.variable(operator) || self.access(operator) || self.whole_memory(operator) || self.table(operator)
    }

    fn variable(&mut self, operator: &Operator<'_>) -> bool {
        match *operator {
            Operator::LocalGet { local_index } => self.stack.push(self.builder.read(self.locals[local_index as usize])),
            Operator::LocalSet { local_index } | Operator::LocalTee { local_index } => {
                let [value] = self.pop();
                self.builder.write(self.locals[local_index as usize], value);
                self.stack.extend(matches!(operator, Operator::LocalTee { .. }).then_some(value));
            }
            Operator::GlobalGet { global_index } => {
                let global = &self.environment.objects.globals[global_index as usize];
                let (ty, address) = (firth_type(global.ty.content_type), self.global(global_index));
                let value = if global.ty.mutable {
                    self.builder.load(ty, address, GLOBAL)
                } else {
                    self.builder.bits(ty, global.initial)
                };
                self.stack.push(value);
            }
            Operator::GlobalSet { global_index } => {
                let ([value], address) = (self.pop(), self.global(global_index));
                self.builder.store(address, value, GLOBAL);
            }
            _ => return false,
        }
        true
    }

    fn global(&mut self, index: u32) -> Node {
        match self.environment.globals[index as usize] {
            Some(symbol) => self.builder.symbol_address(symbol),
            None => {
                self.builder.int(Type::POINTER, self.environment.objects.globals[index as usize].address.get() as i64)
            }
        }
    }

    fn access(&mut self, operator: &Operator<'_>) -> bool {
        use Operator::*;
        use Type::{F32, F64, I8, I16, I32, I64};
        let (memarg, ty, extension) = match *operator {
            I32Load { memarg } => (memarg, I32, None),
            I64Load { memarg } => (memarg, I64, None),
            F32Load { memarg } => (memarg, F32, None),
            F64Load { memarg } => (memarg, F64, None),
            I32Load8S { memarg } => (memarg, I8, Some((Op::SignExtend, I32))),
            I32Load8U { memarg } => (memarg, I8, Some((Op::ZeroExtend, I32))),
            I32Load16S { memarg } => (memarg, I16, Some((Op::SignExtend, I32))),
            I32Load16U { memarg } => (memarg, I16, Some((Op::ZeroExtend, I32))),
            I64Load8S { memarg } => (memarg, I8, Some((Op::SignExtend, I64))),
            I64Load8U { memarg } => (memarg, I8, Some((Op::ZeroExtend, I64))),
            I64Load16S { memarg } => (memarg, I16, Some((Op::SignExtend, I64))),
            I64Load16U { memarg } => (memarg, I16, Some((Op::ZeroExtend, I64))),
            I64Load32S { memarg } => (memarg, I32, Some((Op::SignExtend, I64))),
            I64Load32U { memarg } => (memarg, I32, Some((Op::ZeroExtend, I64))),
            _ => return self.write_access(operator),
        };
        let value = self.load(ty, memarg);
        self.stack.push(extension.map_or(value, |(op, wide)| self.builder.convert(op, wide, value)));
        true
    }

    fn write_access(&mut self, operator: &Operator<'_>) -> bool {
        use Operator::*;
        let (memarg, narrow) = match *operator {
            I32Store { memarg }
            | I64Store { memarg }
            | F32Store { memarg }
            | F64Store { memarg }
            | V128Store { memarg } => (memarg, None),
            I32Store8 { memarg } | I64Store8 { memarg } => (memarg, Some(Type::I8)),
            I32Store16 { memarg } | I64Store16 { memarg } => (memarg, Some(Type::I16)),
            I64Store32 { memarg } => (memarg, Some(Type::I32)),
            _ => return false,
        };
        let [value] = self.pop();
        let value = narrow.map_or(value, |ty| self.builder.truncate(ty, value));
        self.store(value, memarg);
        true
    }

    /// The address of the byte at `index + offset`.
    fn linear_address(&mut self, index: Node, offset: u64) -> Node {
        self.builder.binary_int(Op::Add, index, self.environment.objects.memory().base as i64 + offset as i64)
    }

    /// Pops an index, and loads from there.
    pub(super) fn load(&mut self, ty: Type, memarg: MemArg) -> Node {
        let [index] = self.pop_words();
        let address = self.linear_address(index, memarg.offset);
        self.builder.load(ty, address, LINEAR.trapping(TrapCode::MEMORY))
    }

    pub(super) fn store(&mut self, value: Node, memarg: MemArg) {
        let [index] = self.pop_words();
        let address = self.linear_address(index, memarg.offset);
        self.builder.store(address, value, LINEAR.trapping(TrapCode::MEMORY));
    }

    pub(super) fn field(&mut self, ty: Type, object: Node, offset: usize) -> Node {
        let address = self.builder.offset(object, offset as i64);
        self.builder.load(ty, address, RUNTIME)
    }

    fn memory_size(&mut self) -> Node {
        let memory = self.address_of(self.environment.objects.memory());
        self.field(Type::I64, memory, offset_of!(Memory, size))
    }

    /// The address of so many bytes from `start` on. It traps unless all are there, so that none is written then.
    fn checked_bytes(&mut self, start: Node, count: Node) -> Node {
        let (end, size) = (self.builder.iadd(start, count), self.memory_size());
        let is_outside = self.builder.ugt(end, size);
        self.builder.trap_if(is_outside, TrapCode::MEMORY);
        self.linear_address(start, 0)
    }

    /// Calls a function of the host's, and traps if that gives zero.
    fn call_checked(&mut self, function: *const (), words: &[Node], code: TrapCode) {
        let fits = call_host(&mut self.builder, function, words);
        let is_outside = self.builder.binary_int(Op::Eq, fits, 0);
        self.builder.trap_if(is_outside, code);
    }

    fn push_index(&mut self, word: Node) {
        self.stack.push(self.builder.truncate(Type::I32, word));
    }

    fn whole_memory(&mut self, operator: &Operator<'_>) -> bool {
        let objects = self.environment.objects;
        match *operator {
            Operator::MemorySize { .. } => {
                let bytes = self.memory_size();
                let pages = self.builder.binary_int(Op::LShr, bytes, PAGE_BITS as i64);
                self.push_index(pages);
            }
            Operator::MemoryGrow { .. } => {
                let ([more], memory) = (self.pop_words(), self.address_of(objects.memory()));
                let old = call_host(&mut self.builder, Memory::grow as *const (), &[memory, more]);
                self.push_index(old);
            }
            Operator::MemoryCopy { .. } => {
                let [to, from, count] = self.pop_words();
                let [to, from] = [to, from].map(|start| self.checked_bytes(start, count));
                self.builder.move_bytes(to, from, count, LINEAR);
            }
            Operator::MemoryFill { .. } => {
                let [to, byte, count] = self.pop_words();
                let (to, byte) = (self.checked_bytes(to, count), self.builder.truncate(Type::I8, byte));
                self.builder.fill(to, byte, count, LINEAR);
            }
            Operator::MemoryInit { data_index, .. } => {
                let (memory, segment) =
                    (self.address_of(objects.memory()), self.address_of(&objects.data[data_index as usize]));
                let [to, from, count] = self.pop_words();
                self.call_checked(Memory::init as *const (), &[memory, segment, to, from, count], TrapCode::MEMORY);
            }
            Operator::DataDrop { data_index } => {
                let segment = self.address_of(&objects.data[data_index as usize]);
                call_host(&mut self.builder, Segment::<u8>::discard as *const (), &[segment]);
            }
            _ => return false,
        }
        true
    }

    fn table_at(&mut self, index: u32) -> Node {
        self.address_of(&self.environment.objects.tables[index as usize])
    }

    /// The address of a table's element. Beyond its end it traps with `code`.
    pub(super) fn element(&mut self, table: u32, index: Node, code: TrapCode) -> Node {
        let (object, table) = (&self.environment.objects.tables[table as usize], self.table_at(table));
        // A table that cannot grow never moves.
        let (length, elements) = match object.ty.maximum == Some(object.length.get()) {
            true => (
                self.builder.int(Type::I64, object.length.get() as i64),
                self.builder.int(Type::I64, object.elements.get() as i64),
            ),
            false => (
                self.field(Type::I64, table, offset_of!(Table, length)),
                self.field(Type::I64, table, offset_of!(Table, elements)),
            ),
        };
        let is_outside = self.builder.uge(index, length);
        self.builder.trap_if(is_outside, code);
        let offset = self.builder.binary_int(Op::Mul, index, 8);
        self.builder.ptr_add(elements, offset)
    }

    fn table(&mut self, operator: &Operator<'_>) -> bool {
        let objects = self.environment.objects;
        match *operator {
            Operator::RefNull { .. } => self.stack.push(self.builder.int(Type::POINTER, 0)),
            Operator::RefFunc { function_index } => {
                let function = self.address_of(&objects.functions[function_index as usize]);
                self.stack.push(function);
            }
            Operator::TableGet { table } => {
                let [index] = self.pop_words();
                let place = self.element(table, index, trap::TABLE);
                self.stack.push(self.builder.load(Type::POINTER, place, RUNTIME));
            }
            Operator::TableSet { table } => {
                let [index, value] = self.pop_words();
                let place = self.element(table, index, trap::TABLE);
                self.builder.store(place, value, RUNTIME);
            }
            Operator::TableSize { table } => {
                let table = self.table_at(table);
                let length = self.field(Type::I64, table, offset_of!(Table, length));
                self.push_index(length);
            }
            Operator::TableGrow { table } => {
                let ([filler, more], table) = (self.pop_words(), self.table_at(table));
                let old = call_host(&mut self.builder, Table::grow as *const (), &[table, filler, more]);
                self.push_index(old);
            }
            Operator::TableFill { table } => {
                let ([to, filler, count], table) = (self.pop_words(), self.table_at(table));
                self.call_checked(Table::fill as *const (), &[table, to, filler, count], trap::TABLE);
            }
            Operator::TableCopy { dst_table, src_table } => {
                let ([to, from, count], [target, source]) =
                    (self.pop_words(), [dst_table, src_table].map(|it| self.table_at(it)));
                self.call_checked(Table::copy as *const (), &[target, source, to, from, count], trap::TABLE);
            }
            Operator::TableInit { elem_index, table } => {
                let (table, segment) = (self.table_at(table), self.address_of(&objects.elements[elem_index as usize]));
                let [to, from, count] = self.pop_words();
                self.call_checked(Table::init as *const (), &[table, segment, to, from, count], trap::TABLE);
            }
            Operator::ElemDrop { elem_index } => {
                let segment = self.address_of(&objects.elements[elem_index as usize]);
                call_host(&mut self.builder, Segment::<u64>::discard as *const (), &[segment]);
            }
            _ => return false,
        }
        true
    }
}
