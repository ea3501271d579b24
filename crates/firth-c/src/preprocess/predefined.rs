//! The macros that are defined before the first line: ISO C's, those of GCC 12.2 for the target, and the user's.

use std::fmt::{Display, Write};

use super::Preprocessor;
use crate::options::{InputKind, Liberties, MacroOption, Options, Standard};
use crate::source::{Location, Text};
use crate::token::TokenKind;

/// Those that no option changes, apart from the descriptions of the arithmetic types.
const TARGET: &str = include_str!("target.h");

/// An integer type: its spelling, its width, its greatest value and the suffix of its constants.
type Integer = (&'static str, u32, &'static str, &'static str);

const SIGNED: [Integer; 4] = [
    ("signed char", 8, "0x7f", ""),
    ("short int", 16, "0x7fff", ""),
    ("int", 32, "0x7fffffff", ""),
    ("long int", 64, "0x7fffffffffffffffL", "L"),
];
const UNSIGNED: [Integer; 4] = [
    ("unsigned char", 8, "0xff", ""),
    ("short unsigned int", 16, "0xffff", ""),
    ("unsigned int", 32, "0xffffffffU", "U"),
    ("long unsigned int", 64, "0xffffffffffffffffUL", "UL"),
];

const FLOAT_COUNTS: [&str; 7] = ["MANT_DIG", "DIG", "DECIMAL_DIG", "MIN_EXP", "MIN_10_EXP", "MAX_EXP", "MAX_10_EXP"];
const FLOAT_VALUES: [&str; 4] = ["MAX", "MIN", "EPSILON", "DENORM_MIN"];

/// A floating-point format: its [`FLOAT_COUNTS`] and its [`FLOAT_VALUES`].
type Format = ([&'static str; 7], [&'static str; 4]);

const HALF: Format = (
    ["11", "3", "5", "(-13)", "(-4)", "16", "4"],
    ["6.5504e+4", "6.103515625e-5", "9.765625e-4", "5.9604644775390625e-8"],
);
const SINGLE: Format = (
    ["24", "6", "9", "(-125)", "(-37)", "128", "38"],
    [
        "3.40282346638528859811704183484516925e+38",
        "1.17549435082228750796873653722224568e-38",
        "1.19209289550781250000000000000000000e-7",
        "1.40129846432481707092372958328991613e-45",
    ],
);
const DOUBLE: Format = (
    ["53", "15", "17", "(-1021)", "(-307)", "1024", "308"],
    [
        "1.79769313486231570814527423731704357e+308",
        "2.22507385850720138309023271733240406e-308",
        "2.22044604925031308084726333618164062e-16",
        "4.94065645841246544176568792868221372e-324",
    ],
);
const EXTENDED: Format = (
    ["64", "18", "21", "(-16381)", "(-4931)", "16384", "4932"],
    [
        "1.18973149535723176502126385303097021e+4932",
        "3.36210314311209350626267781732175260e-4932",
        "1.08420217248550443400745280086994171e-19",
        "3.64519953188247460252840593361941982e-4951",
    ],
);
const QUADRUPLE: Format = (
    ["113", "33", "36", "(-16381)", "(-4931)", "16384", "4932"],
    [
        "1.18973149535723176508575932662800702e+4932",
        "3.36210314311209350626267781732175260e-4932",
        "1.92592994438723585305597794258492732e-34",
        "6.47517511943802511092443895822764655e-4966",
    ],
);

/// Each floating type: the prefix of its macros, its format and the suffix of its constants.
const fn floats(long_double: Format) -> [(&'static str, Format, &'static str); 8] {
    [
        ("FLT", SINGLE, "F"),
        ("DBL", DOUBLE, ""),
        ("LDBL", long_double, "L"),
        ("FLT32", SINGLE, "F32"),
        ("FLT64", DOUBLE, "F64"),
        ("FLT128", QUADRUPLE, "F128"),
        ("FLT32X", DOUBLE, "F32x"),
        ("FLT64X", long_double, "F64x"),
    ]
}

/// A text of `#define` lines.
#[derive(Default)]
struct Definitions(String);

impl Definitions {
    fn add(&mut self, name: impl Display, value: impl Display) {
        writeln!(self.0, "#define {name} {value}").expect("a string takes any text");
    }

    fn flag(&mut self, name: &str, is_set: bool) {
        if is_set {
            self.add(name, 1);
        }
    }

    fn standard(&mut self, options: &Options) {
        self.add("__STDC__", 1);
        self.add("__STDC_HOSTED__", u8::from(!options.freestanding));
        for (value, answer) in ["NOT_FOUND", "FOUND", "EMPTY"].into_iter().enumerate() {
            self.add(format_args!("__STDC_EMBED_{answer}__"), value);
        }
        if options.preprocessor.input_kind == InputKind::Assembly {
            return self.add("__ASSEMBLER__", 1);
        }
        let version = match options.standard {
            Standard::C89 => return,
            Standard::C95 => "199409L",
            Standard::C99 => "199901L",
            Standard::C11 => "201112L",
            Standard::C17 => "201710L",
            Standard::C23 => "202311L",
        };
        self.add("__STDC_VERSION__", version);
        self.add("__STDC_UTF_16__", 1);
        self.add("__STDC_UTF_32__", 1);
    }

    fn dialect(&mut self, options: &Options) {
        self.flag("__STRICT_ANSI__", options.strict);
        self.flag("linux", !options.strict);
        self.flag("unix", !options.strict);
        self.add(if options.has_gnu89_inline() { "__GNUC_GNU_INLINE__" } else { "__GNUC_STDC_INLINE__" }, 1);
        self.add(if options.optimize { "__OPTIMIZE__" } else { "__NO_INLINE__" }, 1);
        self.flag("__CHAR_UNSIGNED__", options.unsigned_char);
        self.flag("__ROUNDING_MATH__", options.rounding_math);
        self.flag("__NO_MATH_ERRNO__", options.no_math_errno);
        self.flag("__NO_TRAPPING_MATH__", options.no_trapping_math);
        self.flag("__SUPPORT_SNAN__", options.signaling_nans);
        self.flag("__FAST_MATH__", options.fast_math);
        self.flag("__SANITIZE_ADDRESS__", options.checks.has(crate::sanitizers::Checks::ADDRESS));
        self.flag("__SANITIZE_THREAD__", options.checks.has(crate::sanitizers::Checks::THREAD));
        self.flag("__EXCEPTIONS", options.exceptions);
        let may = if options.fast_math { Liberties::all(true) } else { options.liberties };
        self.add("__FINITE_MATH_ONLY__", u8::from(may.finite_only));
        self.flag("__ASSOCIATIVE_MATH__", may.associative && may.no_signed_zeros && options.no_trapping_math);
        self.flag("__RECIPROCAL_MATH__", may.reciprocal);
        self.flag("__NO_SIGNED_ZEROS__", may.no_signed_zeros);
        let is_exact = !(may.finite_only || may.reciprocal || may.no_signed_zeros);
        self.add("__GCC_IEC_559", if is_exact { 2 } else { 0 });
        self.add("__GCC_IEC_559_COMPLEX", if is_exact && !may.limited_complex { 2 } else { 0 });
    }

    fn integer(&mut self, name: impl Display, (spelling, width, greatest, _): Integer, has_width: bool) {
        self.add(format_args!("__{name}_TYPE__"), spelling);
        self.add(format_args!("__{name}_MAX__"), greatest);
        if has_width {
            self.add(format_args!("__{name}_WIDTH__"), width);
        }
    }

    fn constant_maker(&mut self, name: impl Display, (.., suffix): Integer) {
        self.add(
            format_args!("__{name}_C(c)"),
            format_args!("c{}{suffix}", if suffix.is_empty() { "" } else { " ## " }),
        );
    }

    fn integers(&mut self, options: &Options) {
        for (prefix, types) in [("INT", SIGNED), ("UINT", UNSIGNED)] {
            let (is_signed, long) = (prefix == "INT", types[3]);
            for integer @ (_, width, ..) in types {
                self.integer(format_args!("{prefix}{width}"), integer, false);
                self.integer(format_args!("{prefix}_LEAST{width}"), integer, is_signed);
                self.integer(format_args!("{prefix}_FAST{width}"), if width == 8 { integer } else { long }, is_signed);
                self.constant_maker(format_args!("{prefix}{width}"), integer);
            }
            self.integer(format_args!("{prefix}PTR"), long, is_signed);
            self.integer(format_args!("{prefix}MAX"), long, is_signed);
            self.constant_maker(format_args!("{prefix}MAX"), long);
        }
        let ([.., int, long], [.., unsigned, unsigned_long]) = (SIGNED, UNSIGNED);
        let (wide, least) = match options.target.description().wchar_is_signed {
            _ if options.short_wchar => (UNSIGNED[1], "0"),
            true => (int, "(-__WCHAR_MAX__ - 1)"),
            false => (unsigned, "0U"),
        };
        self.add("__WCHAR_MIN__", least);
        self.add("__SIZEOF_WCHAR_T__", wide.1 / 8);
        for (name, integer) in
            [("PTRDIFF", long), ("SIZE", unsigned_long), ("WCHAR", wide), ("WINT", unsigned), ("SIG_ATOMIC", int)]
        {
            self.integer(name, integer, true);
        }
    }

    fn floats(&mut self, options: &Options) {
        let long_double =
            if options.target.description().long_double == firth::ir::Type::F80 { EXTENDED } else { QUADRUPLE };
        self.add("__DECIMAL_DIG__", long_double.0[2]);
        for (prefix, (counts, values), suffix) in floats(long_double).into_iter().chain([("FLT16", HALF, "F16")]) {
            let properties =
                [("HAS_DENORM", "1"), ("HAS_INFINITY", "1"), ("HAS_QUIET_NAN", "1"), ("IS_IEC_60559", "2")];
            for (name, count) in FLOAT_COUNTS.into_iter().zip(counts).chain(properties) {
                self.add(format_args!("__{prefix}_{name}__"), count);
            }
            for (name, value) in FLOAT_VALUES.into_iter().zip(values).chain([("NORM_MAX", values[0])]) {
                self.add(format_args!("__{prefix}_{name}__"), format_args!("{value}{suffix}"));
            }
        }
    }
}

impl Preprocessor<'_> {
    pub(super) fn predefine(&mut self) {
        let options = &self.context.options;
        let mut definitions = Definitions(String::with_capacity(16 << 10));
        definitions.standard(options);
        if !options.preprocessor.no_target_macros {
            definitions.0.push_str(TARGET);
            options.target.macros().for_each(|text| definitions.add(text.replacen('=', " ", 1), ""));
            definitions.dialect(options);
            definitions.integers(options);
            definitions.floats(options);
        }
        self.read_definitions("<built-in>", definitions.0, true);
        for option in self.context.options.preprocessor.macros.clone() {
            let directive = match option {
                MacroOption::Define(text) if text.contains('=') => format!("#define {}", text.replacen('=', " ", 1)),
                MacroOption::Define(name) => format!("#define {name} 1"),
                MacroOption::Undefine(name) => format!("#undef {name}"),
            };
            self.read_definitions("<command-line>", directive.lines().take(1).collect(), false);
        }
        if !self.context.options.freestanding && self.enter_optional_header("stdc-predef.h") {
            self.discard_file();
        }
        for path in self.context.options.preprocessor.macro_files.clone() {
            if self.enter_named_file(&path) {
                self.discard_file();
            }
        }
    }

    fn read_definitions(&mut self, name: &str, text: String, is_system: bool) {
        self.enter_text(name.into(), Text::new(text.into_bytes()), Location::NONE, is_system);
        self.discard_file();
    }

    /// Reads the only open file for its directives.
    fn discard_file(&mut self) {
        while self.next_preprocessed().kind != TokenKind::End {}
    }
}
