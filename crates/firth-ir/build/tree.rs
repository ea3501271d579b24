//! The decision tree: nested matches on the operations below a node, with the rules to try at the leaves.
//!
//! It is a backtracking automaton (Augustsson, 1985), so its size is linear in the patterns. Rules that make no new
//! operation come first; among the rest, one that looks deeper comes before one that does not, and then the order of
//! the files decides. The operands of a commutative operation match in either order.

use crate::op::Op;
use crate::syntax::{Operation, Rule, Term};

/// One arrangement of one rule's pattern. A path names a node by the operands that lead to it, as in `n01`.
struct Row {
    /// The operations that are still to be matched, each after its user.
    operations: Vec<(String, Op)>,
    /// What to do once they all are.
    action: String,
}

pub fn matcher(rules: &[Rule]) -> String {
    let mut arms = String::new();
    for &op in Op::ALL {
        let mut tiers = [Vec::new(), Vec::new()];
        for (index, rule) in rules.iter().enumerate() {
            if matches!(&rule.pattern, Term::Operation(root) if root.op == op) {
                let rows = arrangements(&rule.pattern).into_iter().map(|pattern| row(index, rule, &pattern));
                tiers[usize::from(matches!(rule.result, Term::Operation(_)))].extend(rows);
            }
        }
        if tiers.iter().any(|rows| !rows.is_empty()) {
            arms += &format!("Op::{op:?} => {{\n{}{}}}\n", operand_bindings("n", op), tiers.map(decide).concat());
        }
    }
    // A rule that fires breaks out, so that each leaf is one short line.
    format!(
        "impl Matcher<'_> {{\npub(super) fn search(&mut self) -> ControlFlow<Node> {{\n\
         match self.root.op {{\n{arms}_ => {{}}\n}}\nControlFlow::Continue(())\n}}\n}}\n"
    )
}

fn is_constant(term: &Term) -> bool {
    matches!(term, Term::Constant(_) | Term::Amount(_) | Term::Literal(_))
}

/// The pattern with each order of its commutative operands. A constant is always on the right.
pub fn arrangements(term: &Term) -> Vec<Term> {
    let Term::Operation(operation) = term else { return vec![term.clone()] };
    let mut lists = vec![Vec::new()];
    for operand in &operation.operands {
        let choices = arrangements(operand);
        lists = lists
            .iter()
            .flat_map(|list| choices.iter().map(move |choice| [&list[..], std::slice::from_ref(choice)].concat()))
            .collect();
    }
    if let [left, right] = &operation.operands[..]
        && operation.op.is_commutative()
        && !is_constant(right)
        && left != right
    {
        lists.extend(lists.clone().into_iter().map(|list| list.into_iter().rev().collect()));
    }
    lists
        .into_iter()
        .map(|operands| Term::Operation(Box::new(Operation { operands, ..(**operation).clone() })))
        .collect()
}

/// Every part of a pattern with its path, each after its user.
pub fn parts(path: String, term: &Term) -> Vec<(String, &Term)> {
    let below: Vec<_> = term
        .operands()
        .iter()
        .enumerate()
        .flat_map(|(index, operand)| parts(format!("{path}{index}"), operand))
        .collect();
    [vec![(path, term)], below].concat()
}

fn data(path: &str) -> String {
    if path == "n" { "self.root".to_owned() } else { format!("self.function.node({path})") }
}

fn row(index: usize, rule: &Rule, pattern: &Term) -> Row {
    let parts = parts("n".to_owned(), pattern);
    let first =
        |name| &parts.iter().find(|part| part.1.name() == name).expect("every arrangement binds the same names").0;
    let (mut operations, mut conditions) = (Vec::new(), Vec::new());
    for (path, term) in &parts {
        if term.name().is_some() && first(term.name()) != path {
            conditions.push(format!("{path} == {}", first(term.name())));
        }
        match term {
            Term::Literal(value) => conditions.push(format!("self.is({path}, {value})")),
            Term::Amount(_) => conditions.push(format!("self.is_amount({path})")),
            Term::Operation(operation) => {
                conditions.extend(operation.flags.iter().map(|flags| format!("{}.flags.has({flags})", data(path))));
                conditions.extend(operation.ty.iter().map(|ty| format!("{}.ty == {ty}", data(path))));
                operations.extend((path != "n").then(|| (path.clone(), operation.op)));
            }
            _ => {}
        }
        operations.extend(is_constant(term).then(|| (path.clone(), Op::Const)));
    }
    let nodes: Vec<&str> = rule.pattern.binders().iter().map(|binder| first(binder.name()).as_str()).collect();
    let attempt = format!("self.attempt({index}, &[{}])?;", nodes.join(", "));
    let action =
        if conditions.is_empty() { attempt } else { format!("if {} {{ {attempt} }}", conditions.join(" && ")) };
    Row { operations, action: action + "\n" }
}

fn operand_bindings(path: &str, op: Op) -> String {
    let count = op.info().operands.unwrap_or(0);
    (0..count).map(|index| format!("let {path}{index} = {}.operand({index});\n", data(path))).collect()
}

/// Matches on the first path that any row asks about, and then goes on with the rows that do not ask.
fn decide(rows: Vec<Row>) -> String {
    let Some((path, _)) = rows.iter().filter_map(|row| row.operations.first()).min().cloned() else {
        return rows.into_iter().map(|row| row.action).collect();
    };
    let mut by_op = std::collections::BTreeMap::<Op, Vec<Row>>::new();
    let mut others = Vec::new();
    for mut row in rows {
        match row.operations.first().is_some_and(|first| first.0 == path) {
            true => by_op.entry(row.operations.remove(0).1).or_default().push(row),
            false => others.push(row),
        }
    }
    let arm = |(op, rows)| format!("Op::{op:?} => {{\n{}{}}}\n", operand_bindings(&path, op), decide(rows));
    let arms: String = by_op.into_iter().map(arm).collect();
    format!("match self.function.op({path}) {{\n{arms}_ => {{}}\n}}\n{}", decide(others))
}
