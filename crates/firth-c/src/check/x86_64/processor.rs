//! The builtins that ask about the x86 processor or stand for its instructions.

use crate::check::{Checker, Parsed, fail};
use crate::features::Processor;
use crate::source::Location;
use crate::tree::{
    Asm, AsmOperand, BinaryOp, Builtin, ExprId, ExprKind, Global, GlobalId, Linkage, Statement, StatementKind,
};
use crate::types::{ArrayLength, IntegerKind, Signature, Type};

/// The features in the order of their bits. A `_` stands for one that has no name here.
const FEATURES: &str = "cmov mmx popcnt sse sse2 sse3 ssse3 sse4.1 sse4.2 avx avx2 sse4a fma4 xop fma avx512f \
    bmi bmi2 aes pclmul avx512vl avx512bw avx512dq avx512cd avx512er avx512pf avx512vbmi avx512ifma avx5124vnniw \
    avx5124fmaps avx512vpopcntdq avx512vbmi2 gfni vpclmulqdq avx512vnni avx512bitalg avx512bf16 _ _ _ adx abm _ _ _ _ \
    cmpxchg16b _ _ f16c _ _ _ _ _ _ _ lzcnt movbe _ _ _ osxsave _ _ _ _ _ _ rdrnd rdseed _ _ _ sha _ _ _ vaes _ _ \
    xsave _ _ _ _ _ _ _ _ _ _ _ avxvnni _ x86-64 x86-64-v2 x86-64-v3 x86-64-v4";

/// The vendors, the families and the models, which libgcc numbers from 1.
const MODELS: [&str; 3] = [
    "intel amd",
    "bonnell|atom core2 corei7 amdfam10h amdfam15h silvermont|slm knl btver1 btver2 amdfam17h knm goldmont \
     goldmont-plus tremont amdfam19h",
    "nehalem westmere sandybridge barcelona shanghai istanbul bdver1 bdver2 bdver3 bdver4 znver1 ivybridge haswell \
     broadwell skylake skylake-avx512 cannonlake icelake-client icelake-server znver2 cascadelake tigerlake \
     cooperlake sapphirerapids alderlake znver3 rocketlake",
];

impl Checker<'_, '_> {
    pub fn processor_builtin(
        &mut self,
        builtin: Processor,
        arguments: &[ExprId],
        location: Location,
    ) -> Parsed<ExprId> {
        match builtin {
            Processor::Pause => {
                Ok(self.asm_expression(Asm { template: "pause".into(), basic: true, ..Asm::default() }, location))
            }
            Processor::TimeStamp => self.time_stamp(location),
            Processor::SaveRegisters => Ok(self.save_registers(location)),
            Processor::Init => {
                let signature = Signature {
                    result: Type::INT,
                    parameters: Vec::new(),
                    variadic: false,
                    prototyped: true,
                    microsoft: false,
                    convention: Default::default(),
                };
                let ty = self.unit.types.function(signature);
                let function = self.runtime_global("__cpu_indicator_init", ty, location);
                let callee = self.global_reference(function, location);
                self.call(callee, &mut [], location)
            }
            Processor::Is | Processor::Supports => {
                let name = String::from_utf8_lossy(self.unit.c_string(arguments[0]).unwrap_or_default()).into_owned();
                self.test_processor(builtin, &name, location)
            }
        }
    }

    /// Tests one word of the tables that libgcc's constructor fills.
    pub fn test_processor(&mut self, builtin: Processor, name: &str, location: Location) -> Parsed<ExprId> {
        let number = |names: &str| names.split(' ').position(|spellings| spellings.split('|').any(|each| each == name));
        let model = MODELS.iter().enumerate().find_map(|(word, names)| Some((word, number(names)? as i64 + 1)));
        let bit = FEATURES.split(' ').position(|feature| feature == name && name != "_");
        let (table, index, op, constant) = match (builtin, bit) {
            (Processor::Is, _) if let Some((word, number)) = model => ("__cpu_model", word, BinaryOp::Equal, number),
            (Processor::Supports, Some(bit @ ..32)) => ("__cpu_model", 3, BinaryOp::And, 1 << bit),
            (Processor::Supports, Some(bit)) => ("__cpu_features2", bit / 32 - 1, BinaryOp::And, 1 << (bit % 32)),
            _ => fail!(self, location, "the processor or feature '{}' is not supported", name.escape_debug()),
        };
        let ty = self.unit.types.array_of(Type::UNSIGNED, ArrayLength::Unknown);
        let table = self.runtime_global(table, ty, location);
        let (table, index) = (self.global_reference(table, location), self.integer(index as i64, Type::INT, location));
        let (word, constant) =
            (self.subscript(table, index, location)?, self.integer(constant, Type::UNSIGNED, location));
        let (result, zero) = (self.binary(op, word, constant, location)?, self.integer(0, Type::INT, location));
        self.binary(BinaryOp::NotEqual, result, zero, location)
    }

    fn runtime_global(&mut self, name: &str, ty: Type, location: Location) -> GlobalId {
        let name = self.intern(name);
        self.unit.globals.push(Global::new(name, ty, location, Linkage::External))
    }

    /// Asking for the frame's address saves `rbp`, and the clobbers save the other registers that calls preserve.
    fn save_registers(&mut self, location: Location) -> ExprId {
        let level = self.integer(0, Type::UNSIGNED, location);
        let value = self.builtin(Builtin::FrameAddress, &[level], Type::VOID_POINTER, location);
        let inputs = vec![AsmOperand { name: None, constraint: "r".into(), value, in_memory: false }];
        let clobbers = self.types().target.preserved_registers.split(' ').chain(["memory"]).map(String::from).collect();
        self.asm_expression(Asm { inputs, clobbers, ..Asm::default() }, location)
    }

    fn time_stamp(&mut self, location: Location) -> Parsed<ExprId> {
        let ty = IntegerKind::UnsignedLongLong.ty();
        let [low, high] = [(); 2].map(|()| {
            let half = self.temporary(ty, location);
            self.make(ExprKind::Local(half), ty, location)
        });
        let output = |(constraint, value): (&str, _)| AsmOperand {
            name: None,
            constraint: constraint.into(),
            value,
            in_memory: false,
        };
        let outputs = [("=a", low), ("=d", high)].map(output).into();
        let read = self.asm_expression(Asm { template: "rdtsc".into(), outputs, ..Asm::default() }, location);
        let distance = self.integer(32, Type::INT, location);
        let high = self.binary(BinaryOp::ShiftLeft, high, distance, location)?;
        let whole = self.binary(BinaryOp::Or, high, low, location)?;
        Ok(self.sequence(read, whole))
    }

    fn asm_expression(&mut self, asm: Asm, location: Location) -> ExprId {
        let asm = self.unit.asms.push(Asm { volatile: true, ..asm });
        let statement = self.unit.statements.push(Statement { kind: StatementKind::Asm(asm), location });
        let kind = StatementKind::Block(self.unit.block_items.push(&[statement]));
        let block = self.unit.statements.push(Statement { kind, location });
        self.make(ExprKind::Statements(block), Type::VOID, location)
    }
}
