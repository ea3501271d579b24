//! Lowering what only AArch64 has: its trampolines, its barriers, and its conversions of `_Float16`.

use firth::ir::{Node, Op, Type, aarch64_intrinsic};

use super::function::FunctionLowering;
use super::nested::Trampoline;

/// `ldr x15, .+16; ldr x17, .+20; br x17`
pub(super) const LOADING_TRAMPOLINE: Trampoline = Trampoline {
    bytes: 32,
    opcodes: [(0, Type::I32, 0x5800_008f), (4, Type::I32, 0x5800_00b1), (8, Type::I32, 0xd61f_0220)],
    places: [16, 24],
    chain: "x15",
};

impl FunctionLowering<'_, '_> {
    /// Whether an atomic update may be a load and a store. A later access could then pass the store, which a `__sync`
    /// builtin must not allow.
    pub(super) fn updates_in_two_steps(&self) -> bool {
        let own = self.builder.function.target.iter().flat_map(|settings| settings.split(','));
        let target = own.fold(self.options.target, |target, setting| target.with(setting).unwrap_or(target));
        !self.types.target.has_instruction_sets && !target.macros().any(|name| name == "__ARM_FEATURE_ATOMICS=1")
    }

    /// Applies an instruction on vectors to copies of `value`, and gives the first lane of the result.
    fn in_every_lane(&mut self, instruction: &str, value: Node, lane: Type) -> Node {
        let whole = |lane: Type| lane.vector(128).expect("these lanes have vectors");
        let copies = self.builder.convert(Op::Splat, whole(self.builder.ty(value)), value);
        let payload = aarch64_intrinsic(instruction).expect("the table has the conversions");
        let result = self.builder.intrinsic(whole(lane), &[copies], payload);
        self.builder.extract_lane(lane, result, 0)
    }

    pub(super) fn widen_half(&mut self, bits: Node) -> Node {
        self.in_every_lane("fcvtl.4h", bits, Type::F32)
    }

    /// A `double` is first rounded to odd, which does the second rounding no harm.
    pub(super) fn narrow_to_half(&mut self, mut value: Node) -> Node {
        if self.builder.ty(value) == Type::F64 {
            value = self.in_every_lane("fcvtxn.2s", value, Type::F32);
        }
        self.in_every_lane("fcvtn.4h", value, Type::I16)
    }
}
