//! `set_jump` and `long_jump`, as inline assembly. The buffer is laid out as GCC's is, so either compiler's code can
//! jump to the other's:
//!
//! | word | holds |
//! |---|---|
//! | 0 | what `long_jump` puts into `%rbp` |
//! | 1 | where it goes |
//! | 2 | the stack pointer; with a shadow stack, that stack's pointer |
//! | 3 | with a shadow stack, the stack pointer |
//!
//! A frame may be addressed from `%rbx` as well as `%rbp`. So the first word is the address of a slot that holds both.

use firth_ir::{Builder, Function, Node, Op, Type};

use crate::FunctionOptions;
use crate::machine::inline_asm::statement;

/// `rdsspq %rax` and `incsspq %rcx`. Without a shadow stack the first does nothing.
const READ_SHADOW_POINTER: &str = "xorl %%eax, %%eax; .byte 0xf3, 0x48, 0x0f, 0x1e, 0xc8";
const POP_SHADOW_FRAMES: &str = ".byte 0xf3, 0x48, 0x0f, 0xae, 0xe9";

/// That bit of `__CET__`.
const PROTECTS_RETURNS: u32 = 2;

/// Expands both operations, and says whether there was any. The caller then commits.
pub fn expand(function: &mut Function, options: &FunctionOptions) -> bool {
    let has_any = function.nodes().any(|node| matches!(function.op(node), Op::SetJump | Op::LongJump));
    if has_any {
        Builder::expand(function, |builder, node| {
            match builder.function.op(node) {
                Op::SetJump => set_jump(builder, node, options),
                Op::LongJump => long_jump(builder, node, options),
                _ => return false,
            }
            true
        });
    }
    has_any
}

fn has_shadow_stack(options: &FunctionOptions) -> bool {
    options
        .conventions
        .control_flow_protection
        .map_or(options.mark_indirect_targets, |kinds| kinds & PROTECTS_RETURNS != 0)
}

fn set_jump(builder: &mut Builder<'_>, node: Node, options: &FunctionOptions) {
    let save_stack = match has_shadow_stack(options) {
        true => format!("{READ_SHADOW_POINTER}; movq %%rax, 16(%1); movq %%rsp, 24(%1)"),
        false => "movq %%rsp, 16(%1)".to_owned(),
    };
    let mark = if options.mark_indirect_targets { "endbr64;" } else { "" };
    let template = format!(
        "movq %%rbp, (%2); movq %%rbx, 8(%2); movq %2, (%1); {save_stack}
         leaq 1f(%%rip), %%rax; movq %%rax, 8(%1); xorl %%eax, %%eax; jmp 2f
         1: {mark} movq 8(%%rbp), %%rbx; movq (%%rbp), %%rbp; movl $1, %%eax
         2:"
    );
    let operands = [("=&a", Type::I32), ("+D", Type::POINTER), ("+S", Type::POINTER)];
    let mut asm = statement(template, &operands);
    asm.clobbers.extend(["rcx", "rdx"].map(String::from));
    asm.clobbers.extend((8..16).map(|number| format!("r{number}")).chain((0..16).map(|number| format!("xmm{number}"))));
    let bases = builder.slot(16, 8);
    let values = [builder.function.operand(node, 0), builder.slot_address(bases)];
    let result = builder.asm(asm, &values)[0];
    builder.function.replace(node, result);
}

fn long_jump(builder: &mut Builder<'_>, node: Node, options: &FunctionOptions) {
    let restore_stack = match has_shadow_stack(options) {
        // One instruction pops at most 255 frames.
        true => format!(
            "{READ_SHADOW_POINTER}; subq 16(%0), %%rax; jz 2f; negq %%rax; shrq $3, %%rax
             1: movl $255, %%ecx; cmpq %%rcx, %%rax; cmovbq %%rax, %%rcx; {POP_SHADOW_FRAMES}; subq %%rcx, %%rax; jnz 1b
             2: movq 24(%0), %%rcx"
        ),
        false => "movq 16(%0), %%rcx".to_owned(),
    };
    // The buffer may lie in a frame that is left, where a signal could overwrite it once the stack pointer has moved.
    let template = format!("{restore_stack}; movq 8(%0), %%rax; movq (%0), %%rbp; movq %%rcx, %%rsp; jmp *%%rax");
    builder.asm(statement(template, &[("D", Type::POINTER)]), &[builder.function.operand(node, 0)]);
}
