//! The keywords, with their alternative spellings and the dialects that reserve them.

use crate::options::{Options, Standard};

/// The dialects in which a spelling is a keyword.
#[derive(Clone, Copy)]
pub(crate) enum Reserved {
    Always,
    C99,
    C23,
    Gnu,
    GnuOrC99,
    GnuOrC23,
}

macro_rules! keywords {
    ($($keyword:ident: $($spelling:literal $reserved:ident),+;)*) => {
        /// A keyword, however it was spelled.
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        pub enum Keyword { $($keyword),* }

        /// Interned in this order, straight after the empty name.
        pub(crate) const SPELLINGS: &[(&str, Keyword, Reserved)] =
            &[$($(($spelling, Keyword::$keyword, Reserved::$reserved)),+),*];
    };
}

keywords! {
    Alignas: "_Alignas" Always, "alignas" C23;
    Alignof: "_Alignof" Always, "alignof" C23;
    GnuAlignof: "__alignof__" Always, "__alignof" Always;
    Asm: "__asm__" Always, "__asm" Always, "asm" Gnu;
    Atomic: "_Atomic" Always;
    Attribute: "__attribute__" Always, "__attribute" Always;
    Auto: "auto" Always;
    AutoType: "__auto_type" Always;
    BitInt: "_BitInt" Always;
    Bool: "_Bool" Always, "bool" C23;
    Break: "break" Always;
    Case: "case" Always;
    Char: "char" Always;
    Complex: "_Complex" Always, "__complex__" Always, "__complex" Always;
    Const: "const" Always, "__const__" Always, "__const" Always;
    Constexpr: "constexpr" C23;
    Continue: "continue" Always;
    Default: "default" Always;
    Do: "do" Always;
    Double: "double" Always;
    Else: "else" Always;
    Enum: "enum" Always;
    Extension: "__extension__" Always;
    Extern: "extern" Always;
    False: "false" C23;
    Float: "float" Always;
    Float16: "_Float16" Always;
    Float32: "_Float32" Always;
    Float32x: "_Float32x" Always;
    Float64: "_Float64" Always;
    Float64x: "_Float64x" Always;
    Float128: "_Float128" Always;
    For: "for" Always;
    FunctionName: "__func__" Always, "__FUNCTION__" Always, "__PRETTY_FUNCTION__" Always;
    Generic: "_Generic" Always;
    Goto: "goto" Always;
    If: "if" Always;
    Imag: "__imag__" Always, "__imag" Always;
    Inline: "inline" GnuOrC99, "__inline__" Always, "__inline" Always;
    Int: "int" Always;
    Int128: "__int128" Always, "__int128__" Always;
    Label: "__label__" Always;
    Long: "long" Always;
    Noreturn: "_Noreturn" Always;
    Nullptr: "nullptr" C23;
    Real: "__real__" Always, "__real" Always;
    Register: "register" Always;
    Restrict: "restrict" C99, "__restrict__" Always, "__restrict" Always;
    Return: "return" Always;
    SegmentFs: "__seg_fs" Always;
    SegmentGs: "__seg_gs" Always;
    Short: "short" Always;
    Signed: "signed" Always, "__signed__" Always, "__signed" Always;
    Sizeof: "sizeof" Always;
    Static: "static" Always;
    StaticAssert: "_Static_assert" Always, "static_assert" C23;
    Struct: "struct" Always;
    Switch: "switch" Always;
    ThreadLocal: "_Thread_local" Always, "__thread" Always, "thread_local" C23;
    True: "true" C23;
    Typedef: "typedef" Always;
    Typeof: "__typeof__" Always, "__typeof" Always, "typeof" GnuOrC23;
    TypeofUnqual: "__typeof_unqual__" Always, "__typeof_unqual" Always, "typeof_unqual" C23;
    Union: "union" Always;
    Unsigned: "unsigned" Always;
    Unsupported: "_Decimal32" Always, "_Decimal64" Always, "_Decimal128" Always, "_Imaginary" Always;
    Void: "void" Always;
    Volatile: "volatile" Always, "__volatile__" Always, "__volatile" Always;
    While: "while" Always;
}

/// The keyword, if any, that each of the first names is in the chosen dialect, by the name's index.
pub fn keywords_by_name(options: &Options) -> Vec<Option<Keyword>> {
    let (c99, c23) = (options.standard >= Standard::C99, options.standard >= Standard::C23);
    let gnu = !options.strict && !options.no_asm_keywords;
    let is_reserved = |reserved| match reserved {
        Reserved::Always => true,
        Reserved::C99 => c99,
        Reserved::C23 => c23,
        Reserved::Gnu => gnu,
        Reserved::GnuOrC99 => gnu || c99,
        Reserved::GnuOrC23 => gnu || c23,
    };
    let keywords = SPELLINGS.iter().map(|&(_, keyword, reserved)| is_reserved(reserved).then_some(keyword));
    std::iter::once(None).chain(keywords).collect()
}
