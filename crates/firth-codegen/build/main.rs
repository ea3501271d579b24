//! Compiles the selection rules of each target, `src/TARGET/rules/NAME.rules`, into a method `NAME_rules` of its
//! selector, and what they promise into `NAME_rules_zero_extend`. The patterns are those of the rewrites, and are read
//! by the same code. `docs/internals/porting.md` describes the language.

#[allow(dead_code)]
#[path = "../../firth-ir/src/op.rs"]
mod op;
mod rule;
#[allow(dead_code)]
#[path = "../../firth-ir/build/syntax.rs"]
mod syntax;
#[allow(dead_code)]
#[path = "../../firth-ir/build/tree.rs"]
mod tree;

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use op::Op;
use rule::Rule;

fn sorted(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn main() -> Result<(), Box<dyn Error>> {
    let (output, mut sources) = (PathBuf::from(env::var("OUT_DIR")?), Vec::new());
    for target in sorted(Path::new("src")).iter().filter(|target| target.join("rules").is_dir()) {
        println!("cargo::rerun-if-changed={}/rules", target.display());
        let methods = sorted(&target.join("rules")).into_iter().map(|path| file(&path, &mut sources));
        let code = format!("impl Selector<'_> {{\n{}}}\n", methods.collect::<Result<String, _>>()?);
        fs::write(output.join(target.file_name().unwrap_or_default()).with_extension("rs"), code)?;
    }
    Ok(fs::write(output.join("sources.rs"), format!("&{sources:#?}"))?)
}

/// The methods for one file. Its rules are added to `sources`, where each has its number.
fn file(path: &Path, sources: &mut Vec<String>) -> Result<String, Box<dyn Error>> {
    let mut by_op = BTreeMap::<Op, Vec<Rule>>::new();
    for (source, text) in syntax::lines(&path.display().to_string(), &fs::read_to_string(path)?) {
        let rule = Rule::parse(&text, sources.len()).map_err(|message| format!("{source}: {message}"))?;
        by_op.entry(rule.op).or_default().push(rule);
        sources.push(source);
    }
    let name = path.file_stem().unwrap_or_default().display();
    let body = |arm: fn(Op, &[Rule]) -> String, otherwise: &str| {
        let arms: String =
            by_op.iter().map(|(&op, rules)| format!("Ir::{op:?} => {{\n{}}}\n", arm(op, rules))).collect();
        format!(
            "let ty = function.ty(n);\nlet width = i64::from(ty.lane().bits());\n\
             match shape(function, n) {{\n{arms}_ => {{}}\n}}\n{otherwise}\n"
        )
    };
    Ok(format!(
        "pub fn {name}_rules(&mut self, n: Node) -> Option<Reg> {{\nlet function = self.function;\n{}}}\n\n\
         pub fn {name}_rules_zero_extend(function: &Function, n: Node, is_clean: impl Fn(Node) -> bool) -> bool \
         {{\n{}}}\n\n",
        body(selection, "None"),
        body(promise, "false"),
    ))
}

/// `code`, after the names that it needs for the operands of the root.
fn with_operands(op: Op, code: String) -> String {
    let indices = 0..op.info().operands.unwrap_or(0);
    let mut start: String =
        indices.clone().map(|index| format!("let n{index} = function.operand(n, {index});\n")).collect();
    if op.is_commutative() && code.contains("literal_n1") {
        start += "let [n0, n1] = constant_last(function, n0, n1);\n";
    }
    for index in indices.filter(|index| code.contains(&format!("literal_n{index}"))) {
        start += &format!("let literal_n{index} = literal(function, n{index});\n");
    }
    start + &code
}

/// Applies the first of the rules for `op` that matches.
fn selection(op: Op, rules: &[Rule]) -> String {
    let mut code = String::new();
    for Rule { number, matches, result, .. } in rules {
        for conditions in matches {
            code += &format!("if {} {{\nnote_use({number});\n{result}}}\n", conditions.all());
        }
    }
    with_operands(op, code)
}

/// Says whether the rule that will be applied leaves zeros above the result.
///
/// This is asked before selection, when only the shape of the IR is known. So each rule that may be the first to match
/// has to make the promise, up to one that is sure to.
fn promise(op: Op, rules: &[Rule]) -> String {
    let gives_word = |rule: &&Rule| rule.ty.as_ref().is_none_or(|ty| ty == "Type::I32");
    let clears_upper_half = rules.iter().filter(gives_word).all(|rule| rule.clears_upper_half);
    let mut code = String::new();
    for rule in &rules[..rules.iter().rposition(|rule| rule.is_clean.is_some()).map_or(0, |last| last + 1)] {
        let is_clean = rule.is_clean.as_deref().unwrap_or("false");
        for conditions in &rule.matches {
            code += &match conditions.of_selector.is_empty() {
                true => format!("if {} {{ return {is_clean}; }}\n", conditions.of_shape),
                false => format!("if {} && !({is_clean}) {{ return false; }}\n", conditions.of_shape),
            };
        }
    }
    format!("if {clears_upper_half} && ty == Type::I32 {{ return true; }}\n{}", with_operands(op, code))
}
