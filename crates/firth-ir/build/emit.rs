//! Writing the table of rules. A result is data; only guards and expressions become code.

use crate::syntax::{Rule, Term, words};

pub fn table(rules: &[Rule]) -> String {
    let rows: String = rules.iter().map(row).collect();
    let examples: String = rules.iter().map(example).collect();
    let count = rules.len();
    format!(
        "pub(super) static RULES: [Rule; {count}] = [\n{rows}];\n\n\
         #[cfg(test)]\npub(super) static EXAMPLES: [(&str, Shape); {count}] = [\n{examples}];\n\n"
    )
}

fn row(rule: &Rule) -> String {
    let binders = rule.pattern.binders();
    let mut expressions = Vec::new();
    let result = template(&rule.result, &binders, &mut expressions);
    if expressions.is_empty() && rule.guard.is_none() {
        return format!("// {}\nRule {{ result: {result}, guard: None }},\n", rule.source);
    }
    let pushes: String = expressions.iter().map(|expression| format!("out.push(Item::from({expression})); ")).collect();
    let body = match &rule.guard {
        Some(guard) => format!("if {guard} {{ {pushes}return true; }} false"),
        None => format!("{pushes}true"),
    };
    let mut bindings = vec![
        ("ty", "root.ty".to_owned()),
        ("width", "root.ty.bits()".to_owned()),
        ("op", "root.op".to_owned()),
        ("flags", "root.flags".to_owned()),
        ("no_snan", "function.quiet_nans || root.flags.has(FAST)".to_owned()),
        ("may_raise", "function.may_raise(root)".to_owned()),
        ("late", "function.expands".to_owned()),
    ];
    bindings.extend(binders.iter().enumerate().map(|(index, binder)| {
        let value = match binder {
            Term::Constant(_) => format!("Int::of(function, nodes[{index}])"),
            Term::Amount(_) => format!("function.node(nodes[{index}]).payload as u32"),
            _ => format!("Value::new(function, nodes[{index}])"),
        };
        (binder.name().unwrap_or_default(), value)
    }));
    bindings.retain(|(name, _)| words(&body).any(|word| word == *name));
    let bindings: String = bindings.iter().map(|(name, value)| format!("let {name} = {value}; ")).collect();
    format!(
        "// {}\nRule {{ result: {result}, guard: Some(|function, root, nodes, out| {{ {bindings}{body} }}) }},\n",
        rule.source
    )
}

/// The `Template` for a result. Its items are the pattern's nodes, and then the `expressions`.
fn template(term: &Term, binders: &[&Term], expressions: &mut Vec<String>) -> String {
    let mut item = |expression: &String| {
        expressions.push(expression.clone());
        binders.len() + expressions.len() - 1
    };
    match term {
        Term::Literal(value) => format!("Template::Literal({value})"),
        Term::Computed(expression) => format!("Template::Item({})", item(expression)),
        Term::Operation(operation) => {
            let (flags, ty) = (operation.flags.as_ref().map(&mut item), operation.ty.as_ref().map(&mut item));
            let operands: Vec<_> =
                operation.operands.iter().map(|operand| template(operand, binders, expressions)).collect();
            let (op, operands) = (operation.op, operands.join(", "));
            format!("Template::Operation {{ op: Op::{op:?}, flags: {flags:?}, ty: {ty:?}, operands: &[{operands}] }}")
        }
        _ => {
            let index = binders.iter().position(|binder| binder.name() == term.name()).unwrap_or_default();
            let is_constant = matches!(binders[index], Term::Constant(_) | Term::Amount(_));
            format!("Template::{}({index})", if is_constant { "Constant" } else { "Item" })
        }
    }
}

fn example(rule: &Rule) -> String {
    format!("({:?}, {}),\n", rule.source, shape(rule.example.as_ref().unwrap_or(&rule.pattern)))
}

/// The `Shape` from which the test builds a pattern.
fn shape(term: &Term) -> String {
    match term {
        Term::Value(name) => format!("Shape::Value({name:?})"),
        Term::Constant(name) => format!("Shape::Constant({name:?})"),
        Term::Amount(name) => format!("Shape::Amount({name:?})"),
        Term::Literal(value) => format!("Shape::Literal({value})"),
        Term::Computed(_) => "compile_error!(\"a pattern cannot compute\")".to_owned(),
        Term::Operation(operation) => {
            let operands: Vec<_> = operation.operands.iter().map(shape).collect();
            let flags = operation.flags.as_deref().unwrap_or("Flags::NONE");
            let ty = operation.ty.as_ref().map_or("None".to_owned(), |ty| format!("Some({ty})"));
            format!("Shape::Operation(Op::{:?}, {flags}, {ty}, &[{}])", operation.op, operands.join(", "))
        }
    }
}
