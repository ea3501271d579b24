//! One selection rule, as pieces of Rust. What they call is in `src/machine/select/rules.rs` and in the target.

use crate::op::Op;
use crate::syntax::{self, Reader, Term};
use crate::tree;

pub struct Rule {
    pub number: usize,
    /// The operation at the root of the pattern, and the type that it must have.
    pub op: Op,
    pub ty: Option<String>,
    /// The rule applies if one of these holds: there is one for each order of the commutative operands.
    pub matches: Vec<Conditions>,
    /// The statements that emit the instructions and return their result.
    pub result: String,
    /// Whether a result of 32 bits has zeros above it.
    pub clears_upper_half: bool,
    /// The condition under which a result of any width has.
    pub is_clean: Option<String>,
}

/// Conditions, which also bind the names of a pattern.
pub struct Conditions {
    /// What the IR alone decides.
    pub of_shape: String,
    /// What depends on the options, or on who else uses a node.
    pub of_selector: Vec<String>,
}

impl Conditions {
    pub fn all(&self) -> String {
        self.of_selector.iter().fold(self.of_shape.clone(), |all, next| format!("{all} && {next}"))
    }
}

impl Rule {
    pub fn parse(text: &str, number: usize) -> Result<Rule, String> {
        let (text, _) = text.split_once(" like ").unwrap_or((text, ""));
        let (text, guard) = text.split_once(" if ").unwrap_or((text, "true"));
        let (pattern, result) = text.split_once(" => ").ok_or("there is no `=>`")?;
        let pattern = syntax::whole_term(pattern)?;
        let Term::Operation(root) = &pattern else { return Err("a pattern is an operation".into()) };

        let (promise, result) = result.split_at(result.find(['(', '{']).unwrap_or(0));
        let is_clean = match promise.trim_end() {
            "" | "word" => None,
            "clean" => Some("true".to_owned()),
            promise => {
                let names = promise.strip_prefix("clean[").and_then(|rest| rest.strip_suffix(']'));
                let names = names.ok_or(format!("`{promise}` is no promise"))?.split(' ');
                Some(names.map(|name| format!("is_clean({name})")).collect::<Vec<_>>().join(" && "))
            }
        };
        let is_instruction = result.strip_prefix('(').is_some_and(|rest| rest.starts_with(char::is_uppercase));
        Ok(Rule {
            number,
            op: root.op,
            ty: root.ty.clone(),
            matches: distinct_orders(&pattern, guard).iter().map(|pattern| conditions(pattern, guard)).collect(),
            result: Steps::of(result, &pattern)?,
            clears_upper_half: is_instruction || !promise.is_empty(),
            is_clean,
        })
    }
}

/// The orders of a pattern's commutative operands, but for those that match exactly when an earlier one does.
fn distinct_orders(pattern: &Term, guard: &str) -> Vec<Term> {
    fn outline(term: &Term, matters: &impl Fn(&str) -> bool) -> String {
        let operands: Vec<String> = term.operands().iter().map(|operand| outline(operand, matters)).collect();
        match term {
            Term::Value(name) if !matters(name) => String::new(),
            Term::Operation(it) => format!("{:?}", (&it.name, it.op, &it.flags, &it.ty, operands)),
            _ => format!("{term:?}"),
        }
    }
    let parts = tree::parts(String::new(), pattern);
    let is_repeated = |name: &str| parts.iter().filter(|part| part.1.name() == Some(name)).count() > 1;
    let matters = |name: &str| is_repeated(name) || syntax::words(guard).any(|word| word == name);
    let (mut orders, mut seen) = (tree::arrangements(pattern), std::collections::HashSet::new());
    orders.retain(|order| seen.insert(outline(order, &matters)));
    orders
}

fn conditions(pattern: &Term, guard: &str) -> Conditions {
    let (mut of_shape, mut of_selector, mut bound) = (Vec::new(), Vec::new(), Vec::new());
    for (path, term) in tree::parts("n".to_owned(), pattern) {
        // The root's own operands are looked up once for all the rules.
        let mut literal = format!("literal_{path}");
        if path.len() > 2 {
            let (user, operand) = path.split_at(path.len() - 1);
            of_shape.push(format!("let {path} = function.operand({user}, {operand})"));
            literal = format!("literal(function, {path})");
        }
        match term {
            Term::Literal(value) => of_shape.push(format!("{literal} == Some({value})")),
            Term::Constant(name) => of_shape.push(format!("let Some({name}) = {literal}")),
            Term::Amount(name) => {
                of_shape.push(format!("let Some({name}) = {literal} && is_amount({name}, function.ty({path}))"))
            }
            Term::Operation(operation) => {
                let is_shared = operation.flags.as_deref() == Some("SHARED");
                if path != "n" {
                    of_shape.push(format!("shape(function, {path}) == Ir::{:?}", operation.op));
                    of_selector.extend((!is_shared).then(|| format!("self.is_foldable({path})")));
                }
                let flags = operation.flags.iter().filter(|_| !is_shared);
                of_shape.extend(flags.map(|flags| format!("function.node({path}).flags.has({flags})")));
                of_shape.extend(operation.ty.iter().map(|ty| format!("function.ty({path}) == {ty}")));
            }
            Term::Value(_) | Term::Computed(_) => {}
        }
        if let (Term::Value(_) | Term::Operation(_), Some(name)) = (term, term.name()) {
            of_shape.push(if bound.contains(&name) {
                format!("{name} == {path}")
            } else {
                format!("let {name} = {path}")
            });
            bound.push(name);
        }
    }
    match syntax::words(guard).any(|word| word == "self") {
        true => of_selector.push(guard.to_owned()),
        false => of_shape.push(guard.to_owned()),
    }
    Conditions { of_shape: of_shape.join(" && "), of_selector }
}

/// A result, as expressions that are computed in order. A part that is written twice is computed once.
struct Steps<'a> {
    reader: Reader<'a>,
    pattern: &'a Term,
    expressions: Vec<String>,
}

impl Steps<'_> {
    fn of(result: &str, pattern: &Term) -> Result<String, String> {
        let mut steps = Steps { reader: Reader(result), pattern, expressions: Vec::new() };
        let last = steps.part(true)?;
        if !steps.reader.0.is_empty() {
            return Err(format!("`{}` is left over", steps.reader.0));
        }
        let statements = steps.expressions.iter().enumerate().map(|(index, it)| format!("let step{index} = {it};\n"));
        Ok(format!("{}return Some({last});\n", statements.collect::<String>()))
    }

    fn step(&mut self, expression: String) -> String {
        let index = self.expressions.iter().position(|earlier| *earlier == expression).unwrap_or_else(|| {
            self.expressions.push(expression);
            self.expressions.len() - 1
        });
        format!("step{index}")
    }

    /// Reads a name, a number, `{rust}`, `(method arguments)` or `(Instruction:type arguments)`.
    fn part(&mut self, wants_register: bool) -> Result<String, String> {
        if let Some(expression) = self.reader.expression() {
            return Ok(self.step(expression));
        } else if self.reader.eat('(') {
            return self.application();
        }
        let word = self.reader.word()?;
        let is_node = |term: &&Term| matches!(term, Term::Value(_) | Term::Operation(_)) && term.name() == Some(&word);
        let is_node = self.pattern.binders().iter().any(is_node);
        Ok(if is_node && wants_register { self.step(format!("self.value({word})")) } else { word })
    }

    fn application(&mut self) -> Result<String, String> {
        let mut names = vec![self.reader.word()?];
        while self.reader.eat('|') {
            names.push(self.reader.word()?);
        }
        let ty =
            if self.reader.eat(':') { format!("Type::{}", self.reader.word()?.to_uppercase()) } else { "ty".into() };
        let (is_instruction, mut arguments) = (names[0].starts_with(char::is_uppercase), Vec::new());
        while self.reader.eat(' ') {
            arguments.push(self.part(is_instruction)? + if is_instruction { ".into()" } else { "" });
        }
        if !self.reader.eat(')') {
            return Err(format!("`{}` is not closed", names[0]));
        }
        let (ops, arguments) = (format!("Op::{}", names.join(", Op::")), arguments.join(", "));
        Ok(self.step(match &names[..] {
            [method] if !is_instruction => format!("self.{method}({arguments})"),
            [_] => format!("self.apply({ops}, {ty}, &[{arguments}])"),
            _ => format!("self.apply(by_precision({ty}, [{ops}]), {ty}, &[{arguments}])"),
        }))
    }
}
