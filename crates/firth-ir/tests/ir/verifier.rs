//! The verifier finds each kind of fault, and says where it is.

use firth_ir::text::parse;
use firth_ir::verify::{Stage, verify_module};

#[track_caller]
fn rejects(stage: Stage, lines: &str, message: &str) {
    let text = format!("fn @f(%p: i64, %c: i8) -> i64 {{\n#v: i8\nentry:\n{}\n}}", lines.replace(" / ", "\n"));
    let error = verify_module(&parse(&text).unwrap(), stage).unwrap_err().to_string();
    assert!(error.contains(message), "{error}");
}

#[test]
fn types() {
    let expected = "@f: b0: `%2 = add i64 %arg0, %arg1`: `add` cannot take (i64, i8) and give i64";
    rejects(Stage::Built, "%x = add i64 %p, %c / return %x", expected);
    rejects(Stage::Built, "%x = trunc i64 %c / return %x", "`trunc` cannot take (i8)");
    rejects(Stage::Built, "return %c", "`return` cannot take (i8)");
    rejects(Stage::Built, "store %p, true: bool", "`store` cannot take (i64, bool)");
    rejects(Stage::Built, "%x = and nsw i64 %p, 1 / return %x", "a flag");
    rejects(Stage::Built, "%x = sdiv floating i64 %p, -1 / return %x", "must be pinned");
}

#[test]
fn edges_and_cases() {
    rejects(Stage::Built, "jump b / b(%x: i64): / return %x", "b1 has 1 phis, but gets 0 arguments");
    rejects(Stage::Built, "jump b(%c) / b(%x: i64): / return %x", "argument 0 for b1 is i8, not i64");
    rejects(Stage::Built, "jump entry", "leads to the entry");
    rejects(Stage::Built, "branch true, b / b:", "wrong number of edges");
    rejects(Stage::Built, "switch %c, b, b [1 to 4], b [4] / b:", "cases overlap");
    rejects(Stage::Built, "switch %c, b, b [256] / b:", "out of range");
    rejects(Stage::Built, "indirect_jump %p, b / b:", "leads to labels");
}

#[test]
fn dominance_through_floating_nodes() {
    let arm = "branch true, a, b / a: / %x = load i64 %p / jump b / b:";
    rejects(Stage::Built, &format!("{arm} / %y = add i64 %x, 1 / return %y"), "not computed on every path");
    rejects(Stage::Built, "store %p, %x / %x = load i64 %p", "not computed on every path");
    rejects(Stage::Built, &format!("{arm} / store %p, 1 after %x"), "not computed on every path");
    rejects(Stage::Built, "store %p, 1 after %p", "no state of memory");
}

#[test]
fn stages() {
    rejects(Stage::Committed, "write %c [#v] / return %p", "a commit leaves no such node");
    rejects(Stage::Committed, "trap", "no terminator");
    rejects(
        Stage::Committed,
        "%r = call %p() -> i64, i64 / trap / %x = result i64 %r [0] / return %x",
        "does not follow",
    );
    rejects(Stage::Placed, "%x = add i64 %p, 1 / return %x", "still floats");
}
