//! The instruction table. Each line gives an operation, its AT&T mnemonic and its rows, shortest encoding first.
//! A group's heading says what its operations do with their first operand and with the flags, and how they are spelled.
//! After `in` comes the extension that they belong to.

use super::avx512::instructions_with_avx512;
use super::families::*;
use super::{Description, Flags, Role, Spelling};
use crate::x86_64::instruction_set::Extension;
use crate::x86_64::isa::{Form, Immediate, Place, Size, Width};

macro_rules! extension {
    (Base) => {
        None
    };
    ($extension:ident) => {
        Some(Extension::$extension)
    };
}

macro_rules! instructions {
    ($($role:ident, $flags:ident, $spelling:ident in $extension:ident { $($(#[$doc:meta])* $name:ident $mnemonic:literal $rows:expr;)* })*) => {
        /// An operation. Several may share a mnemonic, where they treat their operands differently.
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        pub enum Op { $($($(#[$doc])* $name,)*)* }

        impl Op {
            pub const ALL: &[Op] = &[$($(Op::$name,)*)*];
        }

        pub(super) static DESCRIPTIONS: [Description; Op::ALL.len()] = [$($(Description {
            mnemonic: $mnemonic,
            rows: &$rows,
            role: Role::$role,
            flags: Flags::$flags,
            spelling: Spelling::$spelling,
            extension: extension!($extension),
        },)*)*];
    };
}

instructions_with_avx512! {
    // Integer instructions.
    Write, Keep, Sized in Base {
        Mov "mov" [
            row(ANY, 0x89, &[RM, R]),
            row(ANY, 0x8b, &[R, RM]),
            row(W | L, 0xb8, &[IN_OPCODE, IMM]),
            row(B, 0xb0, &[IN_OPCODE, IMM]),
            row(ANY, 0xc7, &[RM, IMM]),
            row(Q, 0xb8, &[IN_OPCODE, Form::Immediate(Immediate::Quad)]),
        ];
        Movabs "movabs" [row(Q, 0xb8, &[IN_OPCODE, Form::Immediate(Immediate::Quad)])];
        Movzb "movzb" [row(WLQ, 0x0fb6, &[R, RM8])];
        Movzw "movzw" [row(L | Q, 0x0fb7, &[R, RM16])];
        Movsb "movsb" [row(WLQ, 0x0fbe, &[R, RM8])];
        Movsw "movsw" [row(L | Q, 0x0fbf, &[R, RM16])];
        Movsl "movsl" [row(Q, 0x63, &[R, RM32])];
        Movnti "movnti" [row(L | Q, 0x0fc3, &[M, R])];
        Lea "lea" [row(WLQ, 0x8d, &[R, M])];
        Pop "pop" [row(Q, 0x58, &[IN_OPCODE]).wide(Wide::Never), row(Q, 0x8f, &[RM]).wide(Wide::Never)];
    }
    Modify, Write, Sized in Base {
        Add "add" arithmetic(0);
        Or "or" arithmetic(1);
        And "and" arithmetic(4);
        Sub "sub" arithmetic(5);
        Xor "xor" arithmetic(6);
        Inc "inc" unary(0xff, 0);
        Dec "dec" unary(0xff, 1);
        Neg "neg" unary(0xf7, 3);
        Imul "imul" [row(WLQ, 0x0faf, &[R, RM])];
        Ud1 "ud1" [row(WLQ, 0x0fb9, &[R, RM])];
        Rol "rol" shift(0);
        Ror "ror" shift(1);
        Shl "shl" shift(4);
        Shr "shr" shift(5);
        Sar "sar" shift(7);
        Shld "shld" double_shift(0x0fa4);
        Shrd "shrd" double_shift(0x0fac);
        Bts "bts" bit_test(5);
        Btr "btr" bit_test(6);
        Btc "btc" bit_test(7);
        Cmpxchg "cmpxchg" [row(ANY, 0x0fb1, &[RM, R])];
    }
    Modify, ReadWrite, Sized in Base {
        Adc "adc" arithmetic(2);
        Sbb "sbb" arithmetic(3);
        Rcl "rcl" shift(2);
        Rcr "rcr" shift(3);
    }
    Modify, Keep, Sized in Base {
        Not "not" unary(0xf7, 2);
        Bswap "bswap" [row(L | Q, 0x0fc8, &[IN_OPCODE])];
    }
    Write, Write, Sized in Base {
        ImulImmediate "imul" [row(WLQ, 0x6b, &[R, RM, SIGNED8]), row(WLQ, 0x69, &[R, RM, IMM])];
        Bsf "bsf" bit_count(0, 0x0fbc);
        Bsr "bsr" bit_count(0, 0x0fbd);
    }
    Read, Write, Sized in Base {
        Cmp "cmp" arithmetic(7);
        Test "test" [row(ANY, 0x85, &[RM, R]), row(ANY, 0xa9, &[ACCUMULATOR, IMM]), row(ANY, 0xf7, &[RM, IMM])];
        Bt "bt" bit_test(4);
        Mul "mul" unary(0xf7, 4);
        ImulWide "imul" unary(0xf7, 5);
        Div "div" unary(0xf7, 6);
        Idiv "idiv" unary(0xf7, 7);
        Scas "scas" [row(ANY, 0xaf, &[])];
        Cmps "cmps" [row(ANY, 0xa7, &[])];
    }
    Read, Keep, Sized in Base {
        Push "push" [
            row(Q, 0x50, &[IN_OPCODE]).wide(Wide::Never),
            row(Q, 0xff, &[RM]).digit(6).wide(Wide::Never),
            row(Q, 0x6a, &[SIGNED8]).wide(Wide::Never),
            row(Q, 0x68, &[IMM]).wide(Wide::Never),
        ];
        Movs "movs" [row(ANY, 0xa5, &[])];
        Stos "stos" [row(ANY, 0xab, &[])];
        Lods "lods" [row(ANY, 0xad, &[])];
    }
    Exchange, Keep, Sized in Base {
        Xchg "xchg" [row(ANY, 0x87, &[RM, R]), row(ANY, 0x87, &[R, RM])];
    }
    Exchange, Write, Sized in Base {
        Xadd "xadd" [row(ANY, 0x0fc1, &[RM, R])];
    }
    Modify, Read, Conditional in Base {
        Cmov "cmov" [row(WLQ, 0x0f40, &[R, RM])];
    }
    Write, Read, Conditional in Base {
        Set "set" [row(B, 0x0f90, &[RM])];
    }

    // Control and the state of the processor.
    Read, Read, Conditional in Base {
        Jcc "j" [row(UNSIZED, 0x0f80, &[Form::Target])];
    }
    Read, Write, Plain in Base {
        Call "call" transfer(0xe8, 2);
        Syscall "syscall" bare(0x0f05);
        Clc "clc" bare(0xf8);
        Stc "stc" bare(0xf9);
        Popfq "popfq" bare(0x9d);
        Cmpxchg8b "cmpxchg8b" memory(0x0fc7, 1);
        Cmpxchg16b "cmpxchg16b" [memory(0x0fc7, 1)[0].wide(Wide::Always)];
    }
    Read, Keep, Plain in Base {
        Jmp "jmp" transfer(0xe9, 4);
        Ret "ret" [bare(0xc3)[0], row(UNSIZED, 0xc2, &[Form::Immediate(Immediate::Word)])];
        Leave "leave" bare(0xc9);
        Cbtw "cbtw" [bare(0x98)[0].prefix(0x66)];
        Cwtl "cwtl" bare(0x98);
        Cltq "cltq" [bare(0x98)[0].wide(Wide::Always)];
        Cwtd "cwtd" [bare(0x99)[0].prefix(0x66)];
        Cltd "cltd" bare(0x99);
        Cqto "cqto" [bare(0x99)[0].wide(Wide::Always)];
        Nop "nop" bare(0x90);
        Pause "pause" [bare(0x90)[0].prefix(0xf3)];
        Ud2 "ud2" bare(0x0f0b);
        Int3 "int3" bare(0xcc);
        Hlt "hlt" bare(0xf4);
        Cld "cld" bare(0xfc);
        Std "std" bare(0xfd);
        Pushfq "pushfq" bare(0x9c);
        Endbr64 "endbr64" [bare(0x0f1efa)[0].prefix(0xf3)];
        Cpuid "cpuid" bare(0x0fa2);
        Xgetbv "xgetbv" bare(0x0f01d0);
        Rdtsc "rdtsc" bare(0x0f31);
        Rdtscp "rdtscp" bare(0x0f01f9);
        Lfence "lfence" bare(0x0faee8);
        Mfence "mfence" bare(0x0faef0);
        Sfence "sfence" bare(0x0faef8);
        Emms "emms" bare(0x0f77);
        Clflush "clflush" memory(0x0fae, 7);
        Ldmxcsr "ldmxcsr" [memory(0x0fae, 2)[0].scheme(Scheme::Either)];
        Stmxcsr "stmxcsr" [memory(0x0fae, 3)[0].scheme(Scheme::Either)];
        Prefetchnta "prefetchnta" memory(0x0f18, 0);
        Prefetcht0 "prefetcht0" memory(0x0f18, 1);
        Prefetcht1 "prefetcht1" memory(0x0f18, 2);
        Prefetcht2 "prefetcht2" memory(0x0f18, 3);
        Prefetchw "prefetchw" memory(0x0f0d, 1);
        Maskmovdqu "maskmovdqu" [sse(X, 0x66, 0x0ff7, &[V, V_ONLY])];
    }

    // Vector moves, conversions and other operations that replace their destination.
    Write, Keep, Plain in Base {
        Movaps "movaps" vector_move(0, 0x0f28, 0x0f29);
        Movapd "movapd" vector_move(0x66, 0x0f28, 0x0f29);
        Movups "movups" vector_move(0, 0x0f10, 0x0f11);
        Movupd "movupd" vector_move(0x66, 0x0f10, 0x0f11);
        Movdqa "movdqa" vector_move(0x66, 0x0f6f, 0x0f7f);
        Movdqu "movdqu" vector_move(0xf3, 0x0f6f, 0x0f7f);
        Movss "movss" scalar_move(0xf3, 4);
        Movsd "movsd" scalar_move(0xf2, 8);
        Movd "movd" [sse(X, 0x66, 0x0f6e, &[V, RM32]), sse(X, 0x66, 0x0f7e, &[RM32, V])];
        Movq "movq" [
            sse(X, 0xf3, 0x0f7e, &[V, xm(8)]),
            sse(X, 0x66, 0x0fd6, &[xm(8), V]),
            sse(X, 0x66, 0x0f6e, &[V, RM64]).wide(Wide::Always),
            sse(X, 0x66, 0x0f7e, &[RM64, V]).wide(Wide::Always),
        ];
        Movntdq "movntdq" streaming(0x66, 0x0fe7);
        Movmskps "movmskps" [sse(X | Y, 0, 0x0f50, &[R32, V_ONLY])];
        Movmskpd "movmskpd" [sse(X | Y, 0x66, 0x0f50, &[R32, V_ONLY])];
        Pmovmskb "pmovmskb" [sse(X | Y, 0x66, 0x0fd7, &[R32, V_ONLY])];
        Pextrw "pextrw" [sse(X, 0x66, 0x0fc5, &[R32, V_ONLY, IMM8])];
        Pshufd "pshufd" packed_with_byte(0x66, 0x0f70);
        Pshuflw "pshuflw" packed_with_byte(0xf2, 0x0f70);
        Pshufhw "pshufhw" packed_with_byte(0xf3, 0x0f70);
        Sqrtps "sqrtps" packed(0, 0x0f51);
        Sqrtpd "sqrtpd" packed(0x66, 0x0f51);
        Rsqrtps "rsqrtps" packed(0, 0x0f52);
        Rcpps "rcpps" packed(0, 0x0f53);
        Cvttss2si "cvttss2si" [sse(L | Q, 0xf3, 0x0f2c, &[R, xm(4)])];
        Cvttsd2si "cvttsd2si" [sse(L | Q, 0xf2, 0x0f2c, &[R, xm(8)])];
        Cvtss2si "cvtss2si" [sse(L | Q, 0xf3, 0x0f2d, &[R, xm(4)])];
        Cvtsd2si "cvtsd2si" [sse(L | Q, 0xf2, 0x0f2d, &[R, xm(8)])];
        Cvtdq2ps "cvtdq2ps" packed(0, 0x0f5b);
        Cvtps2dq "cvtps2dq" packed(0x66, 0x0f5b);
        Cvttps2dq "cvttps2dq" packed(0xf3, 0x0f5b);
        Cvtdq2pd "cvtdq2pd" widening(0xf3, 0x0fe6, 8);
        Cvtps2pd "cvtps2pd" widening(0, 0x0f5a, 8);
        Cvtpd2ps "cvtpd2ps" narrowing(0x66, 0x0f5a);
        Cvttpd2dq "cvttpd2dq" narrowing(0x66, 0x0fe6);
        Movntps "movntps" streaming(0, 0x0f2b);
        Movntpd "movntpd" streaming(0x66, 0x0f2b);
        Cvtpd2dq "cvtpd2dq" narrowing(0xf2, 0x0fe6);
    }
    Read, Write, Plain in Base {
        Ucomiss "ucomiss" scalar(0, 0x0f2e, 4);
        Ucomisd "ucomisd" scalar(0x66, 0x0f2e, 8);
        Comiss "comiss" scalar(0, 0x0f2f, 4);
        Comisd "comisd" scalar(0x66, 0x0f2f, 8);
    }
    Modify, Keep, Sized in Base {
        Cvtsi2ss "cvtsi2ss" [sse(L | Q, 0xf3, 0x0f2a, &[V, RM])];
        Cvtsi2sd "cvtsi2sd" [sse(L | Q, 0xf2, 0x0f2a, &[V, RM])];
    }

    // Vector operations that combine their destination with a source.
    Modify, Keep, Plain in Base {
        MergeSingle "movss" [sse(X, 0xf3, 0x0f10, &[V, V_ONLY])];
        MergeDouble "movsd" [sse(X, 0xf2, 0x0f10, &[V, V_ONLY])];
        Movhlps "movhlps" [sse(X, 0, 0x0f12, &[V, V_ONLY])];
        Movlhps "movlhps" [sse(X, 0, 0x0f16, &[V, V_ONLY])];
        Addss "addss" single(0x0f58);
        Addsd "addsd" double(0x0f58);
        Addps "addps" packed(0, 0x0f58);
        Addpd "addpd" packed(0x66, 0x0f58);
        Mulss "mulss" single(0x0f59);
        Mulsd "mulsd" double(0x0f59);
        Mulps "mulps" packed(0, 0x0f59);
        Mulpd "mulpd" packed(0x66, 0x0f59);
        Subss "subss" single(0x0f5c);
        Subsd "subsd" double(0x0f5c);
        Subps "subps" packed(0, 0x0f5c);
        Subpd "subpd" packed(0x66, 0x0f5c);
        Minss "minss" single(0x0f5d);
        Minsd "minsd" double(0x0f5d);
        Minps "minps" packed(0, 0x0f5d);
        Minpd "minpd" packed(0x66, 0x0f5d);
        Divss "divss" single(0x0f5e);
        Divsd "divsd" double(0x0f5e);
        Divps "divps" packed(0, 0x0f5e);
        Divpd "divpd" packed(0x66, 0x0f5e);
        Maxss "maxss" single(0x0f5f);
        Maxsd "maxsd" double(0x0f5f);
        Maxps "maxps" packed(0, 0x0f5f);
        Maxpd "maxpd" packed(0x66, 0x0f5f);
        Sqrtss "sqrtss" single(0x0f51);
        Sqrtsd "sqrtsd" double(0x0f51);
        Cvtss2sd "cvtss2sd" single(0x0f5a);
        Cvtsd2ss "cvtsd2ss" double(0x0f5a);
        Cmpss "cmpss" [sse(X, 0xf3, 0x0fc2, &[V, xm(4), IMM8])];
        Cmpsd "cmpsd" [sse(X, 0xf2, 0x0fc2, &[V, xm(8), IMM8])];
        Cmpps "cmpps" packed_with_byte(0, 0x0fc2);
        Cmppd "cmppd" packed_with_byte(0x66, 0x0fc2);
        Andps "andps" packed(0, 0x0f54);
        Andpd "andpd" packed(0x66, 0x0f54);
        Andnps "andnps" packed(0, 0x0f55);
        Andnpd "andnpd" packed(0x66, 0x0f55);
        Orps "orps" packed(0, 0x0f56);
        Orpd "orpd" packed(0x66, 0x0f56);
        Xorps "xorps" packed(0, 0x0f57);
        Xorpd "xorpd" packed(0x66, 0x0f57);
        Shufps "shufps" packed_with_byte(0, 0x0fc6);
        Shufpd "shufpd" packed_with_byte(0x66, 0x0fc6);
        Unpcklps "unpcklps" packed(0, 0x0f14);
        Unpcklpd "unpcklpd" packed(0x66, 0x0f14);
        Unpckhps "unpckhps" packed(0, 0x0f15);
        Unpckhpd "unpckhpd" packed(0x66, 0x0f15);
        Paddb "paddb" integer(0x0ffc);
        Paddw "paddw" integer(0x0ffd);
        Paddd "paddd" integer(0x0ffe);
        Paddq "paddq" integer(0x0fd4);
        Psubb "psubb" integer(0x0ff8);
        Psubw "psubw" integer(0x0ff9);
        Psubd "psubd" integer(0x0ffa);
        Psubq "psubq" integer(0x0ffb);
        Paddsb "paddsb" integer(0x0fec);
        Paddsw "paddsw" integer(0x0fed);
        Paddusb "paddusb" integer(0x0fdc);
        Paddusw "paddusw" integer(0x0fdd);
        Psubsb "psubsb" integer(0x0fe8);
        Psubsw "psubsw" integer(0x0fe9);
        Psubusb "psubusb" integer(0x0fd8);
        Psubusw "psubusw" integer(0x0fd9);
        Pmullw "pmullw" integer(0x0fd5);
        Pmulhw "pmulhw" integer(0x0fe5);
        Pmulhuw "pmulhuw" integer(0x0fe4);
        Pmuludq "pmuludq" integer(0x0ff4);
        Pmaddwd "pmaddwd" integer(0x0ff5);
        Psadbw "psadbw" integer(0x0ff6);
        Pavgb "pavgb" integer(0x0fe0);
        Pavgw "pavgw" integer(0x0fe3);
        Pand "pand" integer(0x0fdb);
        Pandn "pandn" integer(0x0fdf);
        Por "por" integer(0x0feb);
        Pxor "pxor" integer(0x0fef);
        Pcmpeqb "pcmpeqb" integer(0x0f74);
        Pcmpeqw "pcmpeqw" integer(0x0f75);
        Pcmpeqd "pcmpeqd" integer(0x0f76);
        Pcmpgtb "pcmpgtb" integer(0x0f64);
        Pcmpgtw "pcmpgtw" integer(0x0f65);
        Pcmpgtd "pcmpgtd" integer(0x0f66);
        Pminsw "pminsw" integer(0x0fea);
        Pminub "pminub" integer(0x0fda);
        Pmaxsw "pmaxsw" integer(0x0fee);
        Pmaxub "pmaxub" integer(0x0fde);
        Psllw "psllw" vector_shift(0x0ff1, 0x0f71, 6);
        Pslld "pslld" vector_shift(0x0ff2, 0x0f72, 6);
        Psllq "psllq" vector_shift(0x0ff3, 0x0f73, 6);
        Psrlw "psrlw" vector_shift(0x0fd1, 0x0f71, 2);
        Psrld "psrld" vector_shift(0x0fd2, 0x0f72, 2);
        Psrlq "psrlq" vector_shift(0x0fd3, 0x0f73, 2);
        Psraw "psraw" vector_shift(0x0fe1, 0x0f71, 4);
        Psrad "psrad" vector_shift(0x0fe2, 0x0f72, 4);
        Pslldq "pslldq" [vector_shift(0, 0x0f73, 7)[0]];
        Psrldq "psrldq" [vector_shift(0, 0x0f73, 3)[0]];
        Punpcklbw "punpcklbw" integer(0x0f60);
        Punpcklwd "punpcklwd" integer(0x0f61);
        Punpckldq "punpckldq" integer(0x0f62);
        Punpcklqdq "punpcklqdq" integer(0x0f6c);
        Punpckhbw "punpckhbw" integer(0x0f68);
        Punpckhwd "punpckhwd" integer(0x0f69);
        Punpckhdq "punpckhdq" integer(0x0f6a);
        Punpckhqdq "punpckhqdq" integer(0x0f6d);
        Packsswb "packsswb" integer(0x0f63);
        Packssdw "packssdw" integer(0x0f6b);
        Packuswb "packuswb" integer(0x0f67);
        Pinsrw "pinsrw" [sse(X, 0x66, 0x0fc4, &[V, RM32, IMM8])];
        Rcpss "rcpss" single(0x0f53);
        Rsqrtss "rsqrtss" single(0x0f52);
    }

    // The extensions for general registers.
    Write, Keep, Sized in Bmi2 {
        Shlx "shlx" [bmi(0x66, 0x0f38f7, &[R, RM, VVVV])];
        Shrx "shrx" [bmi(0xf2, 0x0f38f7, &[R, RM, VVVV])];
        Sarx "sarx" [bmi(0xf3, 0x0f38f7, &[R, RM, VVVV])];
        Rorx "rorx" [bmi(0xf2, 0x0f3af0, &[R, RM, IMM8])];
        Pdep "pdep" [bmi(0xf2, 0x0f38f5, &[R, VVVV, RM])];
        Pext "pext" [bmi(0xf3, 0x0f38f5, &[R, VVVV, RM])];
        Mulx "mulx" [bmi(0xf2, 0x0f38f6, &[R, VVVV, RM])];
    }
    Write, Write, Sized in Bmi2 {
        Bzhi "bzhi" [bmi(0, 0x0f38f5, &[R, RM, VVVV])];
    }
    Write, Write, Sized in Bmi {
        Tzcnt "tzcnt" bit_count(0xf3, 0x0fbc);
        Andn "andn" [bmi(0, 0x0f38f2, &[R, VVVV, RM])];
        Bextr "bextr" [bmi(0, 0x0f38f7, &[R, RM, VVVV])];
        Blsr "blsr" [bmi(0, 0x0f38f3, &[VVVV, RM]).digit(1)];
        Blsmsk "blsmsk" [bmi(0, 0x0f38f3, &[VVVV, RM]).digit(2)];
        Blsi "blsi" [bmi(0, 0x0f38f3, &[VVVV, RM]).digit(3)];
    }
    Write, Write, Sized in Lzcnt {
        Lzcnt "lzcnt" bit_count(0xf3, 0x0fbd);
    }
    Write, Write, Sized in Popcnt {
        Popcnt "popcnt" bit_count(0xf3, 0x0fb8);
    }
    Modify, Keep, Sized in Crc32 {
        Crc32b "crc32" [row(B, 0x0f38f0, &[R32, RM]).prefix(0xf2)];
        Crc32 "crc32" [row(W | L, 0x0f38f1, &[R32, RM]).prefix(0xf2), row(Q, 0x0f38f1, &[R, RM]).prefix(0xf2)];
    }
    Write, Keep, Sized in Movbe {
        Movbe "movbe" [row(WLQ, 0x0f38f0, &[R, M]), row(WLQ, 0x0f38f1, &[M, R])];
    }
    Modify, ReadWrite, Sized in Adx {
        Adcx "adcx" [row(L | Q, 0x0f38f6, &[R, RM]).prefix(0x66)];
        Adox "adox" [row(L | Q, 0x0f38f6, &[R, RM]).prefix(0xf3)];
    }
    Write, Write, Plain in Rdrnd {
        Rdrand "rdrand" [row(WLQ, 0x0fc7, &[R_ONLY]).digit(6)];
    }
    Write, Write, Plain in Rdseed {
        Rdseed "rdseed" [row(WLQ, 0x0fc7, &[R_ONLY]).digit(7)];
    }

    // The extensions for vectors.
    Write, Keep, Plain in Sse3 {
        Movddup "movddup" [scalar(0xf2, 0x0f12, 8)[0], sse(Y, 0xf2, 0x0f12, &[V, VM])];
        Movshdup "movshdup" packed(0xf3, 0x0f16);
        Movsldup "movsldup" packed(0xf3, 0x0f12);
    }
    Modify, Keep, Plain in Sse3 {
        Haddps "haddps" packed(0xf2, 0x0f7c);
        Haddpd "haddpd" packed(0x66, 0x0f7c);
        Addsubps "addsubps" packed(0xf2, 0x0fd0);
        Hsubps "hsubps" packed(0xf2, 0x0f7d);
        Addsubpd "addsubpd" packed(0x66, 0x0fd0);
        Hsubpd "hsubpd" packed(0x66, 0x0f7d);
    }
    Write, Keep, Plain in Ssse3 {
        Pabsb "pabsb" integer(0x0f381c);
        Pabsw "pabsw" integer(0x0f381d);
        Pabsd "pabsd" integer(0x0f381e);
    }
    Modify, Keep, Plain in Ssse3 {
        Pmaddubsw "pmaddubsw" integer(0x0f3804);
        Pshufb "pshufb" integer(0x0f3800);
        Palignr "palignr" packed_with_byte(0x66, 0x0f3a0f);
        Phaddw "phaddw" integer(0x0f3801);
        Phaddd "phaddd" integer(0x0f3802);
        Phaddsw "phaddsw" integer(0x0f3803);
        Phsubw "phsubw" integer(0x0f3805);
        Phsubd "phsubd" integer(0x0f3806);
        Phsubsw "phsubsw" integer(0x0f3807);
        Psignb "psignb" integer(0x0f3808);
        Psignw "psignw" integer(0x0f3809);
        Psignd "psignd" integer(0x0f380a);
        Pmulhrsw "pmulhrsw" integer(0x0f380b);
    }
    Write, Keep, Plain in Sse41 {
        Pextrb "pextrb" [sse(X, 0x66, 0x0f3a14, &[RM32, V, IMM8])];
        Pextrd "pextrd" [sse(X, 0x66, 0x0f3a16, &[RM32, V, IMM8])];
        Pextrq "pextrq" [sse(X, 0x66, 0x0f3a16, &[RM64, V, IMM8]).wide(Wide::Always)];
        Roundps "roundps" packed_with_byte(0x66, 0x0f3a08);
        Roundpd "roundpd" packed_with_byte(0x66, 0x0f3a09);
        Pmovsxbw "pmovsxbw" widening(0x66, 0x0f3820, 8);
        Pmovsxbd "pmovsxbd" widening(0x66, 0x0f3821, 4);
        Pmovsxwd "pmovsxwd" widening(0x66, 0x0f3823, 8);
        Pmovsxdq "pmovsxdq" widening(0x66, 0x0f3825, 8);
        Pmovzxbw "pmovzxbw" widening(0x66, 0x0f3830, 8);
        Pmovzxbd "pmovzxbd" widening(0x66, 0x0f3831, 4);
        Pmovzxwd "pmovzxwd" widening(0x66, 0x0f3833, 8);
        Pmovzxdq "pmovzxdq" widening(0x66, 0x0f3835, 8);
        Pmovsxbq "pmovsxbq" widening(0x66, 0x0f3822, 2);
        Pmovzxbq "pmovzxbq" widening(0x66, 0x0f3832, 2);
        Pmovsxwq "pmovsxwq" widening(0x66, 0x0f3824, 4);
        Pmovzxwq "pmovzxwq" widening(0x66, 0x0f3834, 4);
        Phminposuw "phminposuw" scalar(0x66, 0x0f3841, 16);
    }
    Read, Write, Plain in Sse41 {
        Ptest "ptest" integer(0x0f3817);
    }
    Modify, Keep, Plain in Sse41 {
        Roundss "roundss" [sse(X, 0x66, 0x0f3a0a, &[V, xm(4), IMM8])];
        Roundsd "roundsd" [sse(X, 0x66, 0x0f3a0b, &[V, xm(8), IMM8])];
        Pmulld "pmulld" integer(0x0f3840);
        Pmuldq "pmuldq" integer(0x0f3828);
        Pcmpeqq "pcmpeqq" integer(0x0f3829);
        Pminsb "pminsb" integer(0x0f3838);
        Pminsd "pminsd" integer(0x0f3839);
        Pminuw "pminuw" integer(0x0f383a);
        Pminud "pminud" integer(0x0f383b);
        Pmaxsb "pmaxsb" integer(0x0f383c);
        Pmaxsd "pmaxsd" integer(0x0f383d);
        Pmaxuw "pmaxuw" integer(0x0f383e);
        Pmaxud "pmaxud" integer(0x0f383f);
        Packusdw "packusdw" integer(0x0f382b);
        Pblendw "pblendw" packed_with_byte(0x66, 0x0f3a0e);
        Pblendvb "pblendvb" blend(0x0f3810, 0x0f3a4c);
        Blendvps "blendvps" blend(0x0f3814, 0x0f3a4a);
        Blendvpd "blendvpd" blend(0x0f3815, 0x0f3a4b);
        Pinsrb "pinsrb" [sse(X, 0x66, 0x0f3a20, &[V, RM32, IMM8])];
        Pinsrd "pinsrd" [sse(X, 0x66, 0x0f3a22, &[V, RM32, IMM8])];
        Pinsrq "pinsrq" [sse(X, 0x66, 0x0f3a22, &[V, RM64, IMM8]).wide(Wide::Always)];
        Blendps "blendps" packed_with_byte(0x66, 0x0f3a0c);
        Blendpd "blendpd" packed_with_byte(0x66, 0x0f3a0d);
        Dpps "dpps" packed_with_byte(0x66, 0x0f3a40);
        Mpsadbw "mpsadbw" packed_with_byte(0x66, 0x0f3a42);
        Dppd "dppd" [sse(X, 0x66, 0x0f3a41, &[V, VM, IMM8])];
        Insertps "insertps" [sse(X, 0x66, 0x0f3a21, &[V, Form::Value(Place::RegOnly, Width::Xmm(16)), IMM8])];
    }
    Read, Write, Plain in Sse42 {
        Pcmpestrm "pcmpestrm" [sse(X, 0x66, 0x0f3a60, &[V, VM, IMM8])];
        Pcmpestri "pcmpestri" [sse(X, 0x66, 0x0f3a61, &[V, VM, IMM8])];
        Pcmpistrm "pcmpistrm" [sse(X, 0x66, 0x0f3a62, &[V, VM, IMM8])];
        Pcmpistri "pcmpistri" [sse(X, 0x66, 0x0f3a63, &[V, VM, IMM8])];
    }
    Modify, Keep, Plain in Sse42 {
        Pcmpgtq "pcmpgtq" integer(0x0f3837);
    }
    Write, Keep, Plain in Aes {
        Aesimc "aesimc" scalar(0x66, 0x0f38db, 16);
        Aeskeygenassist "aeskeygenassist" [sse(X, 0x66, 0x0f3adf, &[V, VM, IMM8])];
    }
    Modify, Keep, Plain in Aes {
        Aesenc "aesenc" integer(0x0f38dc);
        Aesenclast "aesenclast" integer(0x0f38dd);
        Aesdec "aesdec" integer(0x0f38de);
        Aesdeclast "aesdeclast" integer(0x0f38df);
    }
    Modify, Keep, Plain in Pclmul {
        Pclmulqdq "pclmulqdq" packed_with_byte(0x66, 0x0f3a44);
    }
    Modify, Keep, Plain in Gfni {
        Gf2p8mulb "gf2p8mulb" integer(0x0f38cf);
        Gf2p8affineqb "gf2p8affineqb" affine(0x0f3ace);
        Gf2p8affineinvqb "gf2p8affineinvqb" affine(0x0f3acf);
    }
    Modify, Keep, Plain in Sha {
        Sha1nexte "sha1nexte" [row(X, 0x0f38c8, &[V, VM])];
        Sha1msg1 "sha1msg1" [row(X, 0x0f38c9, &[V, VM])];
        Sha1msg2 "sha1msg2" [row(X, 0x0f38ca, &[V, VM])];
        Sha256msg1 "sha256msg1" [row(X, 0x0f38cc, &[V, VM])];
        Sha256msg2 "sha256msg2" [row(X, 0x0f38cd, &[V, VM])];
        Sha1rnds4 "sha1rnds4" [row(X, 0x0f3acc, &[V, VM, IMM8])];
        Sha256rnds2 "sha256rnds2" [row(X, 0x0f38cb, &[V, VM, XMM0])];
    }
    Read, Keep, Plain in Avx {
        Zeroupper "zeroupper" [bare(0x0f77)[0].scheme(Scheme::Avx)];
        Zeroall "zeroall" [row(Y, 0x0f77, &[]).scheme(Scheme::Avx)];
    }
    Write, Keep, Plain in Avx {
        Permilps "permilps" [avx(X | Y, 0x0f3a04, &[V, VM, IMM8]), avx(X | Y, 0x0f380c, &[V, V_VVVV, VM])];
        Permilpd "permilpd" [avx(X | Y, 0x0f3a05, &[V, VM, IMM8]), avx(X | Y, 0x0f380d, &[V, V_VVVV, VM])];
        Extractf128 "extractf128" [avx(Y, 0x0f3a19, &[xm(16), V, IMM8])];
        Maskmovps "maskmovps" masked(0x0f382c, Wide::Never);
        Maskmovpd "maskmovpd" masked(0x0f382d, Wide::Never);
    }
    Read, Write, Plain in Avx {
        Testps "testps" [avx(X | Y, 0x0f380e, &[V, VM])];
        Testpd "testpd" [avx(X | Y, 0x0f380f, &[V, VM])];
    }
    Modify, Keep, Plain in Avx {
        Perm2f128 "perm2f128" [avx(Y, 0x0f3a06, &[V, VM, IMM8])];
        Insertf128 "insertf128" [avx(Y, 0x0f3a18, &[V, xm(16), IMM8])];
    }
    Write, Keep, Plain in Avx2 {
        Pbroadcastb "pbroadcastb" [avx(X | Y, 0x0f3878, &[V, xm(1)])];
        Pbroadcastw "pbroadcastw" [avx(X | Y, 0x0f3879, &[V, xm(2)])];
        Pbroadcastd "pbroadcastd" [avx(X | Y, 0x0f3858, &[V, xm(4)])];
        Pbroadcastq "pbroadcastq" [avx(X | Y, 0x0f3859, &[V, xm(8)])];
        Permq "permq" [avx(Y, 0x0f3a00, &[V, VM, IMM8]).wide(Wide::Always)];
        Extracti128 "extracti128" [avx(Y, 0x0f3a39, &[xm(16), V, IMM8])];
        Broadcastss "broadcastss" [avx(X | Y, 0x0f3818, &[V, xm(4)])];
        Broadcastsd "broadcastsd" [avx(Y, 0x0f3819, &[V, xm(8)])];
        Permpd "permpd" [avx(Y, 0x0f3a01, &[V, VM, IMM8]).wide(Wide::Always)];
        Pmaskmovd "pmaskmovd" masked(0x0f388c, Wide::Never);
        Pmaskmovq "pmaskmovq" masked(0x0f388c, Wide::Always);
        Pgatherdd "pgatherdd" gather(0x0f3890, Width::Vector, Width::Vector, Wide::Never);
        Pgatherdq "pgatherdq" gather(0x0f3890, Width::Vector, Width::Xmm(16), Wide::Always);
        Pgatherqd "pgatherqd" gather(0x0f3891, Width::Xmm(16), Width::Vector, Wide::Never);
        Pgatherqq "pgatherqq" gather(0x0f3891, Width::Vector, Width::Vector, Wide::Always);
        Gatherdps "gatherdps" gather(0x0f3892, Width::Vector, Width::Vector, Wide::Never);
        Gatherdpd "gatherdpd" gather(0x0f3892, Width::Vector, Width::Xmm(16), Wide::Always);
        Gatherqps "gatherqps" gather(0x0f3893, Width::Xmm(16), Width::Vector, Wide::Never);
        Gatherqpd "gatherqpd" gather(0x0f3893, Width::Vector, Width::Vector, Wide::Always);
    }
    Modify, Keep, Plain in Avx2 {
        Psllvd "psllvd" [avx(X | Y, 0x0f3847, &[V, VM])];
        Psllvq "psllvq" [avx(X | Y, 0x0f3847, &[V, VM]).wide(Wide::Always)];
        Psrlvd "psrlvd" [avx(X | Y, 0x0f3845, &[V, VM])];
        Psrlvq "psrlvq" [avx(X | Y, 0x0f3845, &[V, VM]).wide(Wide::Always)];
        Psravd "psravd" [avx(X | Y, 0x0f3846, &[V, VM])];
        Permd "permd" [avx(Y, 0x0f3836, &[V, VM])];
        Perm2i128 "perm2i128" [avx(Y, 0x0f3a46, &[V, VM, IMM8])];
        Inserti128 "inserti128" [avx(Y, 0x0f3a38, &[V, xm(16), IMM8])];
        Pblendd "pblendd" [avx(X | Y, 0x0f3a02, &[V, VM, IMM8])];
        Permps "permps" [avx(Y, 0x0f3816, &[V, VM])];
    }
    Write, Keep, Plain in F16c {
        Cvtph2ps "cvtph2ps" [avx(X | Y, 0x0f3813, &[V, part(1)])];
        Cvtps2ph "cvtps2ph" [avx(X | Y, 0x0f3a1d, &[part(1), V, IMM8])];
    }
    Modify, Keep, Plain in Avxvnni {
        PdpbusdVex "pdpbusd_vex" fused(0x0f3850, VM, Wide::Never);
        PdpbusdsVex "pdpbusds_vex" fused(0x0f3851, VM, Wide::Never);
        PdpwssdVex "pdpwssd_vex" fused(0x0f3852, VM, Wide::Never);
        PdpwssdsVex "pdpwssds_vex" fused(0x0f3853, VM, Wide::Never);
    }
    Modify, Keep, Plain in Fma {
        Fmadd132ps "fmadd132ps" fused(0x0f3898, VM, Wide::Never);
        Fmadd231ps "fmadd231ps" fused(0x0f38b8, VM, Wide::Never);
        Fmadd132pd "fmadd132pd" fused(0x0f3898, VM, Wide::Always);
        Fmadd231pd "fmadd231pd" fused(0x0f38b8, VM, Wide::Always);
        Fmadd132ss "fmadd132ss" fused(0x0f3899, xm(4), Wide::Never);
        Fmadd231ss "fmadd231ss" fused(0x0f38b9, xm(4), Wide::Never);
        Fmadd132sd "fmadd132sd" fused(0x0f3899, xm(8), Wide::Always);
        Fmadd231sd "fmadd231sd" fused(0x0f38b9, xm(8), Wide::Always);
        Fmsub132ps "fmsub132ps" fused(0x0f389a, VM, Wide::Never);
        Fmsub231ps "fmsub231ps" fused(0x0f38ba, VM, Wide::Never);
        Fmsub132pd "fmsub132pd" fused(0x0f389a, VM, Wide::Always);
        Fmsub231pd "fmsub231pd" fused(0x0f38ba, VM, Wide::Always);
        Fmsub132ss "fmsub132ss" fused(0x0f389b, xm(4), Wide::Never);
        Fmsub231ss "fmsub231ss" fused(0x0f38bb, xm(4), Wide::Never);
        Fmsub132sd "fmsub132sd" fused(0x0f389b, xm(8), Wide::Always);
        Fmsub231sd "fmsub231sd" fused(0x0f38bb, xm(8), Wide::Always);
        Fnmadd132ps "fnmadd132ps" fused(0x0f389c, VM, Wide::Never);
        Fnmadd231ps "fnmadd231ps" fused(0x0f38bc, VM, Wide::Never);
        Fnmadd132pd "fnmadd132pd" fused(0x0f389c, VM, Wide::Always);
        Fnmadd231pd "fnmadd231pd" fused(0x0f38bc, VM, Wide::Always);
        Fnmadd132ss "fnmadd132ss" fused(0x0f389d, xm(4), Wide::Never);
        Fnmadd231ss "fnmadd231ss" fused(0x0f38bd, xm(4), Wide::Never);
        Fnmadd132sd "fnmadd132sd" fused(0x0f389d, xm(8), Wide::Always);
        Fnmadd231sd "fnmadd231sd" fused(0x0f38bd, xm(8), Wide::Always);
        Fnmsub132ps "fnmsub132ps" fused(0x0f389e, VM, Wide::Never);
        Fnmsub231ps "fnmsub231ps" fused(0x0f38be, VM, Wide::Never);
        Fnmsub132pd "fnmsub132pd" fused(0x0f389e, VM, Wide::Always);
        Fnmsub231pd "fnmsub231pd" fused(0x0f38be, VM, Wide::Always);
        Fnmsub132ss "fnmsub132ss" fused(0x0f389f, xm(4), Wide::Never);
        Fnmsub231ss "fnmsub231ss" fused(0x0f38bf, xm(4), Wide::Never);
        Fnmsub132sd "fnmsub132sd" fused(0x0f389f, xm(8), Wide::Always);
        Fnmsub231sd "fnmsub231sd" fused(0x0f38bf, xm(8), Wide::Always);
        Fmaddsub132ps "fmaddsub132ps" fused(0x0f3896, VM, Wide::Never);
        Fmaddsub231ps "fmaddsub231ps" fused(0x0f38b6, VM, Wide::Never);
        Fmaddsub132pd "fmaddsub132pd" fused(0x0f3896, VM, Wide::Always);
        Fmaddsub231pd "fmaddsub231pd" fused(0x0f38b6, VM, Wide::Always);
        Fmsubadd132ps "fmsubadd132ps" fused(0x0f3897, VM, Wide::Never);
        Fmsubadd231ps "fmsubadd231ps" fused(0x0f38b7, VM, Wide::Never);
        Fmsubadd132pd "fmsubadd132pd" fused(0x0f3897, VM, Wide::Always);
        Fmsubadd231pd "fmsubadd231pd" fused(0x0f38b7, VM, Wide::Always);
    }

    // The x87 unit. AT&T syntax exchanges the names of `fsubp` and `fsubrp`, and of `fdivp` and `fdivrp`.
    Read, Keep, Plain in Base {
        Flds "flds" memory(0xd9, 0);
        Fldl "fldl" memory(0xdd, 0);
        Fldt "fldt" memory(0xdb, 5);
        Filds "filds" memory(0xdf, 0);
        Fildl "fildl" memory(0xdb, 0);
        Fildq "fildq" memory(0xdf, 5);
        Fstps "fstps" memory(0xd9, 3);
        Fstpl "fstpl" memory(0xdd, 3);
        Fstpt "fstpt" memory(0xdb, 7);
        Fistpl "fistpl" memory(0xdb, 3);
        Fistpq "fistpq" memory(0xdf, 7);
        Fadds "fadds" memory(0xd8, 0);
        Fldcw "fldcw" memory(0xd9, 5);
        Fnstcw "fnstcw" memory(0xd9, 7);
        Fnstsw "fnstsw" memory(0xdd, 7);
        Fld "fld" [row(UNSIZED, 0xd9, &[STI])];
        Fstp "fstp" [row(UNSIZED, 0xdd, &[STI]).digit(3)];
        Fxch "fxch" [row(UNSIZED, 0xd9, &[STI]).digit(1)];
        Faddp "faddp" popping(0);
        Fmulp "fmulp" popping(1);
        /// `%st(i) = %st - %st(i)`.
        Fsubp "fsubp" popping(4);
        /// `%st(i) = %st(i) - %st`.
        Fsubrp "fsubrp" popping(5);
        Fdivp "fdivp" popping(6);
        Fdivrp "fdivrp" popping(7);
        Fchs "fchs" bare(0xd9e0);
        Fabs "fabs" bare(0xd9e1);
        Fld1 "fld1" bare(0xd9e8);
        Fldz "fldz" bare(0xd9ee);
        Fprem "fprem" bare(0xd9f8);
        Fsqrt "fsqrt" bare(0xd9fa);
        Frndint "frndint" bare(0xd9fc);
        Fnclex "fnclex" bare(0xdbe2);
    }
    Read, Write, Plain in Base {
        Fucomip "fucomip" [row(UNSIZED, 0xdf, &[ST0, STI]).digit(5)];
        Fcomip "fcomip" [row(UNSIZED, 0xdf, &[ST0, STI]).digit(6)];
    }

    // Pseudo-instructions.
    Read, Keep, Pseudo in Base {
        /// Defines the arguments in their registers.
        Entry "entry" [];
        /// Ends a block that has one successor.
        Goto "goto" [];
        Unreachable "unreachable" [];
        /// A jump to another function, which the epilogue precedes.
        TailCall "tail_call" [];
        /// Binds its target, within a block.
        Label "label" [];
        Removed "removed" [];
    }
    Read, Read, Pseudo in Base {
        /// Goes to the first successor if its condition holds, or if its immediate is not zero and parity is set.
        Branch "branch" [];
        /// If its condition holds, calls its target, which never returns. Without one, it traps with its immediate.
        TrapIf "trap_if" [];
    }
    Read, Write, Pseudo in Base {
        Prologue "prologue" [];
        Epilogue "epilogue" [];
        /// Calls the runtime function whose index is the immediate, for the thread-local that its address describes.
        ThreadLocalCall "thread_local_call" [];
        /// Inline assembly.
        Asm "asm" [];
        /// Unless `%al` is zero, stores a variadic function's vector arguments, from the one that its immediate names.
        SaveVectors "save_vectors" [];
    }
    Write, Keep, Pseudo in Base {
        /// Marks where a rematerialised value may first be in a register.
        Define "define" [];
        /// Sets a vector register to zero.
        Clear "clear" [];
        AllOnes "all_ones" [];
        /// The lowest address of the stack above the arguments of calls.
        StackTop "stack_top" [];
    }
    Write, ReadWrite, Pseudo in Base {
        /// All ones if the carry is set, else zero.
        CarryMask "carry_mask" [];
    }
    Modify, Write, Pseudo in Base {
        /// An `add` if the result gets the register of an operand, else a `lea`. Nothing may read its flags.
        Sum "sum" [];
        /// Lowers the stack pointer by its operand, a page at a time.
        GrowStack "grow_stack" [];
    }
    Modify, Read, Pseudo in Base {
        /// A `cmov` for vector registers, made of a jump and a move.
        MoveVectorIf "move_vector_if" [];
    }
}
