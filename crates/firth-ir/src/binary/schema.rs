//! The fields of each type of the IR. A new field or variant does not compile until it is listed here.

use super::codec::{Renumbering, Stored, choice, handles};
use crate::analysis::{CallSummary, Footprint};
use crate::builder::Misuse;
use crate::debug::*;
use crate::snapshot::{Binding, Formula, FormulaId, InlinedCall, Inlining, Snapshot, SnapshotData, Snapshots};
use crate::*;

handles! {
    Symbol => symbol, TypeId => ty, DeclarationId => declaration, SlotName => slot_name,
    Node, Block, Variable, Snapshot, Inlining, FormulaId
}

converted! {
    Op => u8: |&op| op as u8, |number| Op::ALL.get(usize::from(number)).copied();
    brand::Brand => bool: |_| false, |_| Some(brand::Brand::NONE);
}

// Modules.
record! {
    Module {
        name, symbols, bodies, files, slot_names, assembly, constructors, destructors, required, debug, misuse
    }
    Symbols { table, relocation_model, library; brand }
    SymbolData {
        name, kind, linkage, visibility, defined, trusted, keep, retain, section, align, attributes, standard, summary,
        read_only, unaliased, thread_local, data, position, unit, is_in_program
    }
    Data { size, bytes, relocations }
    Relocation { offset, symbol, addend, minus, size }
    Initializer { function, priority }
    CallSummary { reads, writes, sets_errno, captures, param_count, result }
    Footprint { params, globals, classes, is_open }
}

choice! {
    SymbolKind { Function, Data, Alias(target), Label }
    Linkage { Private, Internal, External, Weak, Common, InlineOnly }
    Visibility { Default, Protected, Hidden }
    TlsModel { GlobalDynamic, LocalDynamic, InitialExec, LocalExec }
    RelocationModel { Static, Pie, Pic }
}

// Functions.
record! {
    Function {
        arena, blocks, slots, variables, signature, restrict_params, labels, folds, rounding_math, trapping_math,
        quiet_nans, expands, target, overrides, settings, entry_count, hot_count, inlining_depth, position, extent,
        homes, snapshots, signatures, asms, decisions, brand, misuse, has_second_returns, has_traps, has_checks,
        has_references;
        first_symbol, rule_depth, trail, is_simplified
    }
    Blocks { table, is_in_order, is_as_committed; def_use }
    BlockData { phis, nodes, terminator, edges, cases, label }
    Edge { target, args, probability }
    Case { low, high, edge }
    SlotData { size, align, contents, name }
    Signature { params, results, variadic_after, convention }
    Layout { size, align, member_align, fields, nested, in_memory }
    Settings { level, stack_protector, switches, skipped_passes }
    InlineAsm { template, operands, clobbers, labels, volatile }
    AsmOperand { constraint, ty, in_memory }
    Condition { block, is_negated, next }
    Misuse { block, position, message }
    Attributes { 0 }
    Switches { 0 }
    Flags { 0 }
}

choice! {
    Type { Void, Memory, Bool, I8, I16, I32, I64, I128, F32, F64, F80, F128, Vector(lane, count) }
    Lane { I8, I16, I32, I64, F32, F64 }
    Param {
        Scalar(ty, extension), Aggregate(layout), AggregateResult(layout), Exception(catch), StackCopy { size, align },
        ResultAddress, Reference
    }
    Extension { None, Zero, Sign }
    Convention { C, Tail, PreserveMost, PreserveAll, PreserveNone }
    Catch { Cleanup, Asynchronous, All }
    SlotContents { Scalars, Array, Characters }
    Level { O0, O1, O2, O3, Os }
    StackProtector { Off, Strong, All }
    Override { Level(level), StackProtector(kind), On(switches), Off(switches), Skip(pass), Allow(pass) }
}

// Debug information.
record! {
    DebugInfo { types, declarations, copies, macros }
    Declaration { kind, name, ty, position, parent }
    Member { name, ty, bit_offset, bit_width }
    Snapshots { formulas, inlinings, entry, table, bindings, stands_for, lost_writes }
    SnapshotData { inlining, bindings }
    Binding { declaration, inlining, value }
    InlinedCall { callee, position, caller, depth }
}

choice! {
    TypeData {
        Scalar { name, encoding, size }, Pointer(ty), Qualified(qualifier, ty), Typedef { name, ty },
        Array { element, length }, Vector { element, lanes }, Record { name, is_union, size, members },
        Enumeration { name, underlying, size, values }, Function { result, params, is_variadic, is_prototyped },
        BigEndian { name, encoding, size }
    }
    DeclarationKind { Function(symbol), Block(end), Static(symbol), Parameter, Local, IndirectLocal }
    Encoding { Boolean, Signed, Unsigned, SignedCharacter, UnsignedCharacter, Float, ComplexFloat, ComplexInteger }
    MacroStep { Enter { line, file }, Leave, Define { line, text }, Undefine { line, text } }
    Qualifier { Const, Volatile, Restrict, Atomic }
    Length { Fixed(count), Variable(declaration), Unknown }
    Formula {
        Unknown, Node(node), Constant(ty, bits), Symbol(symbol), Param(index), Operation { op, from, operands },
        Stored(address), Piece { offset, bytes, value, rest }, End(size), Variable(variable)
    }
}
