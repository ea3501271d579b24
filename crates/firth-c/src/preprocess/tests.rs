//! Small texts, and what the preprocessor makes of them or says about them.

use std::path::Path;

use super::{Preprocessor, PrintOptions};
use crate::context::Context;
use crate::options::{IncludeDirectory, InputKind, Options, Standard};
use crate::token::TokenKind;

/// The text without line markers and with single spaces, and the diagnostics.
fn run(mut options: Options, source: &[u8]) -> (String, String) {
    options.preprocessor.include_path = vec![IncludeDirectory::Embedded];
    let mut context = Context::new(options);
    let printing = PrintOptions { omit_line_markers: true, ..PrintOptions::default() };
    let (text, _) = Preprocessor::print(&mut context, Path::new("t.c"), source.to_vec(), printing);
    let text = String::from_utf8_lossy(&text).split_whitespace().collect::<Vec<_>>().join(" ");
    (text, context.render_diagnostics("firthcc", false))
}

#[track_caller]
fn gives_with(options: &Options, source: &str, expected: &str) {
    assert_eq!(run(options.clone(), source.as_bytes()), (expected.to_owned(), String::new()), "{source}");
}

#[track_caller]
fn gives(source: &str, expected: &str) {
    gives_with(&Options::default(), source, expected);
}

/// The diagnostics of a run as the parser would make it.
fn diagnostics(flags: &[&str], source: &[u8]) -> String {
    let mut options = Options::default();
    options.warnings.flags = flags.iter().map(ToString::to_string).collect();
    let mut context = Context::new(options);
    let mut preprocessor = Preprocessor::new(&mut context, Path::new("t.c"), source.to_vec());
    while preprocessor.next_token().kind != TokenKind::End {}
    context.render_diagnostics("firthcc", false)
}

#[track_caller]
fn reports(source: &str, expected: &str) {
    let text = diagnostics(&[], source.as_bytes());
    assert!(text.contains(expected), "{text}");
}

/// The tokens that the parser gets, with a space between them.
fn parser_tokens(source: &str) -> String {
    let mut context = Context::new(Options::default());
    // Near the end of a text, tokens are read one by one.
    let mut preprocessor = Preprocessor::new(&mut context, Path::new("t.c"), format!("{source}{:20}", "").into());
    let tokens = std::iter::repeat_with(|| preprocessor.next_token()).take_while(|token| token.kind != TokenKind::End);
    let tokens: Vec<_> = tokens.collect();
    let spellings: Vec<_> =
        tokens.iter().map(|token| String::from_utf8_lossy(token.spelling(&context.names))).collect();
    spellings.join(" ")
}

#[test]
fn a_run_of_tokens_stops_where_something_happens() {
    for (source, expected) in [
        ("#define A 1 b\nx A y A A", "x 1 b y 1 b 1 b"),
        ("#define A A b\nx A y A", "x A b y A b"),
        ("#define F(a) a\nx F\n#define B 2\ny B F (B)", "x F y 2 2"),
        ("a b\n  # define b c\nb\n%:undef b\nb", "a b c b"),
        ("a * b *= c - -d-->e <:f:>", "a * b *= c - - d -- > e <: f :>"),
        ("a b\\\nc +\\\n+ d /* e */ f // g\n\"h\" L'i' 1.e+2", "a bc ++ d f \"h\" L'i' 1.e+2"),
        ("a\r\n#if 0\r\nb\r\n#endif\r\n__LINE__ c", "a 5 c"),
    ] {
        assert_eq!(parser_tokens(source), expected, "{source}");
    }
}

#[test]
fn a_macro_that_is_never_used_is_checked_all_the_same() {
    reports("#define F(a, a) a", "duplicate macro parameter 'a'");
    reports("#define F(a b) a", "expected ',' or ')'");
    reports("#define F(a) %:b", "'#' is not followed by a macro parameter");
    reports("#define F(a) %\\\n:b", "'#' is not followed by a macro parameter");
    reports("#define A b ##", "'##' cannot stand at either end");
    reports("#define A __VA_ARGS__", "'__VA_ARGS__' can stand only");
    reports("#define A+1", "a space must follow");
    reports("#define A 1\n#define A 2", "'A' redefined");
}

#[test]
fn a_splice_may_stand_anywhere() {
    let source =
        "#define ab(x) x ## 1 /* c */ \"s\\n\" ... <<= // d\nab(z) 1.5e+3 '\\''\n#if 0\n'\"' /* \n#endif */\n#endif";
    for at in 0..source.len() {
        for splice in ["\\\n", "\\ \r\n\\\n"] {
            gives(&[&source[..at], splice, &source[at..]].concat(), "z1 \"s\\n\" ... <<= 1.5e+3 '\\''");
        }
    }
}

#[test]
fn source_may_be_saved_in_many_ways() {
    gives("\u{feff}#define A 1\r\nA\r\n", "1");
    gives("#define A 1\rA", "1");
    gives("#define größe 2\ngr\\u00f6\\U000000dfe", "2");
    gives("%:define P(a) a %:%: b\n<: P(a) :>", "<: ab :>");
    assert_eq!(diagnostics(&[], b"/* caf\xe9 */ \"caf\xe9\""), "");
    assert!(diagnostics(&[], b"\xff\xfei\0n\0t\0").starts_with("t.c:1:1: fatal error: this file is in UTF-16"));
    reports("a\u{a0}b", "t.c:1:2: error: stray character U+00A0");
}

#[test]
fn the_dialect_decides_what_is_a_token() {
    let c23 = Options { standard: Standard::C23, ..Options::default() };
    gives_with(&c23, "#if 1'000 == 1000 && true && u8'a' == 97\nyes\n#else\n1'0 /*\n#endif */\n#endif", "yes");
    gives("#define u8 x\nu8'a' u8\"a\"", "x'a' u8\"a\"");
    let mut trigraphs = Options::default();
    trigraphs.preprocessor.trigraphs = true;
    gives_with(&trigraphs, "??=define A ??( ??/\n??)\nA ???", "[ ] ???");
}

#[test]
fn a_macro_does_not_expand_within_itself() {
    gives("#define a a + b\n#define b a\na b", "a + a a + b");
    gives("#define id(x) x\n#define self id(self)\nid(self) id(id)(1)", "self id(1)");
    gives("#define f(a) a*g\n#define g(a) f(a)\nf(2)(9)", "2*9*g");
    gives("#define nothing\n#define f() 1\n#define id(x) x\nf nothing () id(f nothing ())", "f () 1");
}

#[test]
fn arguments_are_split_at_outer_commas_and_may_hold_directives() {
    gives("#define swap(a, b) b a\nswap((1, 2), [3)\nswap\n(,\n4)", "[3 (1, 2) 4");
    gives("#define id(x) x\nid(\n#ifdef id\n1\n#else\n2\n#endif\n)", "1");
    gives("#define f(x) x\nf\n#define g 1\n(g)", "f (1)");
}

#[test]
fn stringifying_keeps_spacing_and_escapes_literals() {
    let macros = "#define s(...) #__VA_ARGS__\n#define x(...) s(__VA_ARGS__)\n#define e\n#define pair(a, b) [a b]\n";
    gives(&format!("{macros}s( a  +\nb/**/c ) s(\"\\n\" '\"') s()"), r#""a + b c" "\"\\n\" '\"'" """#);
    gives(&format!("{macros}x(a e+b) x(pair( 1 , 2 )) x(pair(,2)) x(__LINE__)"), r#""a +b" "[1 2]" "[ 2]" "5""#);
}

#[test]
fn pasting_skips_empty_operands() {
    gives(
        "#define j(a, b, c) <a ## b ## c>\nj(1,2,3) j(,x,) j(,,) j(+,,=) j(a b,c d,e)",
        "<123> <x> <> <+=> <a bc de>",
    );
    gives("#define one 1\n#define j(a, b) a ## b\nj(o, ne) j(one, one) j(L, \"s\")", "1 oneone L\"s\"");
    gives("#define wide(a) L ## #a\nwide(x)", "L\"x\"");
    reports("#define j(a, b) a ## b\nj(/, /)", "pasting '/' and '/' does not give a token");
}

#[test]
fn variable_arguments() {
    gives("#define f(a, ...) (a, ## __VA_ARGS__)\nf(1) f(1,) f(1, 2, 3)", "(1) (1,) (1, 2, 3)");
    gives("#define f(rest...) (0, ## rest)\nf() f(1)", "(0) (0,1)");
    gives("#define e\n#define f(...) (0 __VA_OPT__(, (__VA_ARGS__)))\nf() f(e) f(1)", "(0 ) (0 ) (0 , (1))");
    gives("#define f(a, ...) a ## __VA_OPT__(x ## a) #__VA_OPT__(a a)\nf(p) f(p, 1)", "p \"\" pxp \"p p\"");
}

#[test]
fn printed_tokens_do_not_join() {
    gives("#define id(x) x\n-id(-) id(a)id(b) id(1)id(.) id(/)id(*) id(.)id(.)id(.)", "- - a b 1 . / * . . .");
}

#[test]
fn conditions_follow_c_arithmetic() {
    for condition in [
        "1 + 2 * 3 == 7 && (1 ? 2 : 3) == 2 && -7 / 2 == -3 && -7 % 2 == -1",
        "-1 > 0u && (1 ? -1 : 0u) > 0 && 0xffffffffffffffff > 0 && -1 >> 1 == -1 && -1u >> 63 == 1",
        "1 || 1 / 0",
        "!(0 && 1 / 0) && (0 ? 1 / 0 : 1)",
        "'a' == 97 && '\\377' < 0 && '\\n' == 10 && L'\\xff' == 255 && 'ab' == 0x6162 && 0b11 == 03",
        "defined __FILE__ && !defined(absent) && absent == 0",
        "__has_include(<stddef.h>) && !__has_include(\"absent.h\") && !__has_builtin(absent)",
    ] {
        gives(&format!("#if {condition}\nyes\n#else\nno\n#endif"), "yes");
    }
    gives("#if 0\n#if 1\n#else\n#bad\n#endif\n#elifdef absent\n#elifndef absent\nyes\n#elif 1 / 0\n#endif", "yes");
}

#[test]
fn extra_tokens_after_a_directive_are_not_expanded() {
    let source = "#define f(x)\n#ifdef f __COUNTER__\n#else f(\n#endif __has_include\n#undef g f()\n__COUNTER__";
    let (text, report) = run(Options::default(), source.as_bytes());
    assert_eq!((&*text, report.matches("warning: extra tokens").count()), ("0", 4), "{report}");
    assert!(!report.contains("error"), "{report}");
}

#[test]
fn the_string_of_a_directive_has_the_escapes_of_c() {
    gives("#line 1 \"\\x41\\102\\t\"\n__FILE__", r#""AB\011""#);
}

#[test]
fn builtin_macros() {
    gives(
        "#define here __LINE__\n\nhere __COUNTER__ __COUNTER__\n#line 70 \"a/\\\\b\"\nhere __FILE_NAME__",
        r#"3 0 1 70 "\\b""#,
    );
    let mut options = Options::default();
    options.preprocessor.source_date = Some(1_709_251_199);
    gives_with(&options, "__DATE__ __TIME__ __TIMESTAMP__", r#""Feb 29 2024" "23:59:59" "Thu Feb 29 23:59:59 2024""#);
}

#[test]
fn pragmas() {
    gives("#define a 1\n#pragma push_macro(\"a\")\n#undef a\na\n_Pragma(\"pop_macro(\\\"a\\\")\") a", "a 1");
    gives("#define n 1\n#define two(x) x x\ntwo(_Pragma(\"pack(n)\") n)", "#pragma pack(n) 1 #pragma pack(n) 1");
    reports("#pragma GCC poison gets\ngets", "t.c:2:1: error: use of poisoned name 'gets'");
}

#[test]
fn assembly_keeps_its_comments_and_immediates() {
    let mut options = Options::default();
    options.preprocessor.input_kind = InputKind::Assembly;
    gives_with(
        &options,
        "#define N 4\n# it's a note\n#if __ASSEMBLER__\nmov $N, %eax\n#endif",
        "# it's a note mov $4, %eax",
    );
}

#[test]
fn flags_and_pragmas_set_the_level_of_a_warning() {
    let test = "#if absent\n#endif\n";
    let count =
        |flags: &[&str], source: &str, label: &str| diagnostics(flags, source.as_bytes()).matches(label).count();
    assert_eq!(count(&["all"], test, "warning:"), 0);
    assert_eq!(count(&["undef", "error"], test, "error: 'absent' is not defined, and counts as 0 [-Werror=undef]"), 1);
    assert_eq!(count(&["error=undef", "no-error=undef", "error"], test, "warning:"), 1);
    assert_eq!(count(&["no-unknown-pragmas", "all"], "#pragma odd", "warning:"), 0);
    let pragma = "#pragma GCC diagnostic";
    let source = format!("{test}{pragma} push\n{pragma} ignored \"-Wundef\"\n{test}{pragma} pop\n{test}");
    assert_eq!(count(&["undef"], &source, "warning:"), 2);
}

#[test]
fn a_diagnostic_shows_its_line_and_its_macros() {
    let expected = "\
t.c:3:4: error: stray '@' in program
    3 |     a outer
      |       ^~~~~
t.c:2:15: note: expanded from macro 'outer'
    2 | #define outer inner
      |               ^~~~~
t.c:1:17: note: expanded from macro 'inner'
    1 | #define inner 1 @
      |                 ^
";
    assert_eq!(diagnostics(&[], b"#define inner 1 @\n#define outer inner\n\ta outer"), expected);
}

#[test]
fn mistakes_get_located_errors() {
    reports("a /* b", "t.c:1:3: error: unterminated comment");
    reports("\"a\nb", "t.c:1:1: error: missing terminating \" character");
    reports("\n#if 1", "t.c:2:1: error: unterminated conditional");
    reports("#if 1\n#else\n#else\n#endif", "t.c:3:2: error: '#else' after '#else'");
    reports("#endif", "t.c:1:2: error: '#endif' without '#if'");
    reports("#if 1 / 0\n#endif", "t.c:1:7: error: division by zero");
    reports("#if 1.5\n#endif", "t.c:1:5: error:");
    reports("#inculde <a>", "did you mean '#include'?");
    reports("#include \"absent.h\"", "t.c:1:10: fatal error: absent.h: No such file or directory");
    reports("#define f(a, a)", "t.c:1:14: error: duplicate macro parameter 'a'");
    reports("#define f(a) #b", "t.c:1:14: error: '#' is not followed by a macro parameter");
    reports("#define f(a, b)\nf(1)", "t.c:2:1: error: macro 'f' takes 2 arguments, but is given 1");
    reports("#define f(a)\nf(1", "t.c:2:1: error: unterminated argument list");
    reports("#define a 1\n#define a 2", "t.c:2:9: warning: 'a' redefined");
    reports("#error it's  bad", "t.c:1:2: error: #error it's  bad");
    reports(&"@\n".repeat(100), "stopping after 20 errors");
}

#[test]
fn limits_end_the_run() {
    let nested = |open: &str| format!("{}1{}", open.repeat(2000), ")".repeat(2000));
    reports(&format!("#define f(x) x\n{}", nested("f(")), "macro arguments are nested more than 1024 deep");
    reports(&format!("#if {}\n#endif", nested("(")), "this expression is nested more than 1024 deep");
    let doubling = "#define join(x) x ## x\n#define twice(x) join(x)\n";
    reports(&format!("{doubling}{}a{}", "twice(".repeat(40), ")".repeat(40)), "takes more than 33554432 tokens");
}
