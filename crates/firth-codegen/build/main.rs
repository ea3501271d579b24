//! Compiles the selection rules of each target, `src/TARGET/rules/NAME.rules`, into a method `NAME_rules` of its
//! selector. The patterns are those of the rewrites, and are read by the same code. `docs/porting.md` has the rest.

#[allow(dead_code)]
#[path = "../../firth-ir/src/op.rs"]
mod op;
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
use syntax::{Reader, Term};

/// What a rule promises about the bits of its result's register, from the least to the most.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Known {
    Nothing,
    /// A result of 32 bits has zeros above it. Any instruction promises that.
    Word,
    /// So has a result of any width.
    Clean,
}

fn sorted(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn main() -> Result<(), Box<dyn Error>> {
    for target in sorted(Path::new("src")).iter().filter(|target| target.join("rules").is_dir()) {
        println!("cargo::rerun-if-changed={}/rules", target.display());
        let methods = sorted(&target.join("rules")).iter().map(|path| file(path)).collect::<Result<String, _>>()?;
        let name = Path::new(target.file_name().unwrap_or_default()).with_extension("rs");
        fs::write(Path::new(&env::var("OUT_DIR")?).join(name), format!("impl Selector<'_> {{\n{methods}}}\n"))?;
    }
    Ok(())
}

fn file(path: &Path) -> Result<String, Box<dyn Error>> {
    let mut by_op = BTreeMap::<Op, (String, Known)>::new();
    for (source, text) in syntax::lines(&path.display().to_string(), &fs::read_to_string(path)?) {
        let (op, code, known) = rule(&text).map_err(|message| format!("{source}: {message}"))?;
        let (all, least) = by_op.entry(op).or_insert((String::new(), known));
        *all += &format!("// {source}\n{code}");
        *least = if known < *least { known } else { *least };
    }
    let name = path.file_stem().unwrap_or_default().display();
    let arms: String = by_op.iter().map(|(op, (code, _))| format!("Ir::{op:?} => {{\n{code}}}\n")).collect();
    let promise = |(op, (_, known)): (&Op, &(String, Known))| match known {
        Known::Nothing => String::new(),
        Known::Word => format!("Ir::{op:?} => ty == Type::I32,\n"),
        Known::Clean => format!("Ir::{op:?} => true,\n"),
    };
    let promises: String = by_op.iter().map(promise).collect();
    Ok(format!(
        "pub fn {name}_rules(&mut self, n: Node) -> Option<Reg> {{\n\
         let ty = self.ty(n);\nlet width = i64::from(ty.lane().bits());\n\
         match self.op(n) {{\n{arms}_ => {{}}\n}}\nNone\n}}\n\n\
         pub fn {name}_rules_zero_extend(op: Ir, ty: Type) -> bool {{\nmatch op {{\n{promises}_ => false,\n}}\n}}\n\n"
    ))
}

/// The operation at the root of a rule, the code that tries it, and its promise.
fn rule(text: &str) -> Result<(Op, String, Known), String> {
    let (text, guard) = text.split_once(" if ").unwrap_or((text, "true"));
    let (pattern, result) = text.split_once(" => ").ok_or("there is no `=>`")?;
    let (known, result) = match result.split_once(' ') {
        Some(("clean", rest)) => (Known::Clean, rest),
        Some(("word", rest)) => (Known::Word, rest),
        _ => (if result.starts_with('(') { Known::Word } else { Known::Nothing }, result),
    };
    let (pattern, mut reader) = (syntax::whole_term(pattern)?, Reader(result));
    let Term::Operation(root) = &pattern else { return Err("a pattern is an operation".into()) };
    let result = argument(&mut reader)?;
    if !reader.0.is_empty() {
        return Err(format!("`{}` is left over", reader.0));
    }
    let attempt = |pattern: &Term| {
        format!(
            "if {}{guard} {{ let result = {result}; return Some(self.in_register(result)); }}\n",
            conditions(pattern)
        )
    };
    Ok((root.op, tree::arrangements(&pattern).iter().map(attempt).collect(), known))
}

/// The start of a chain of conditions that matches `pattern` and binds its names.
fn conditions(pattern: &Term) -> String {
    let (mut chain, mut bound) = (String::new(), Vec::new());
    for (path, term) in tree::parts("n".to_owned(), pattern) {
        let (user, operand) = path.split_at(path.len() - 1);
        let mut require = |condition: String| chain += &(condition + " && ");
        if path != "n" {
            require(format!("let {path} = self.function.operand({user}, {operand})"));
        }
        let is_new = !bound.contains(&term.name());
        bound.push(term.name());
        match term {
            Term::Literal(value) => require(format!("self.literal({path}) == Some({value})")),
            Term::Constant(name) => require(format!("let Some({name}) = self.literal({path})")),
            Term::Amount(name) => require(format!("let Some({name}) = self.amount({path})")),
            Term::Operation(operation) => {
                operation.ty.iter().for_each(|ty| require(format!("self.ty({path}) == {ty}")));
                if path != "n" {
                    require(format!("self.op({path}) == Ir::{:?}", operation.op));
                }
                if path != "n" && operation.flags.as_deref() != Some("SHARED") {
                    require(format!("self.is_foldable({path})"));
                }
            }
            Term::Value(_) | Term::Computed(_) => {}
        }
        if let (Term::Value(_) | Term::Operation(_), Some(name)) = (term, term.name()) {
            require(if is_new { format!("let {name} = {path}") } else { format!("{name} == {path}") });
        }
    }
    chain
}

/// The expression for a name, a number, `{rust}` or `(Instruction:type arguments)`.
fn argument(reader: &mut Reader) -> Result<String, String> {
    if let Some(expression) = reader.expression() {
        return Ok(expression);
    } else if !reader.eat('(') {
        return reader.word();
    }
    let name = reader.word()?;
    let ty = if reader.eat(':') { format!("Type::{}", reader.word()?.to_uppercase()) } else { "ty".to_owned() };
    let mut arguments = String::new();
    while reader.eat(' ') {
        arguments += &format!("{{ let it = {}; self.argument(it) }}, ", argument(reader)?);
    }
    match reader.eat(')') {
        true => Ok(format!("{{ let arguments = [{arguments}]; self.apply(Op::{name}, {ty}, &arguments) }}")),
        false => Err(format!("`{name}` is not closed")),
    }
}
