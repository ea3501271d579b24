//! Finds the function that the user means, or says what to ask for instead.

use firth::ir::{Module, Symbol, SymbolKind, Table};

/// How many names a message lists.
const MAX_NAMES: usize = 12;

/// The function of this name; with no name, the only one.
pub fn find(module: &Module, name: Option<&str>) -> Result<Symbol, String> {
    let defined: Vec<Symbol> = module.functions().map(|(symbol, _)| symbol).collect();
    let Some(name) = name else {
        return match defined[..] {
            [only] => Ok(only),
            _ => Err(format!("name a function with --function\n{}", suggest(module, &defined, ""))),
        };
    };
    let fault = match module.find(name).map(|symbol| (symbol, &module.symbols[symbol].kind)) {
        Some((symbol, _) | (_, &SymbolKind::Alias(symbol))) if defined.contains(&symbol) => return Ok(symbol),
        Some((_, SymbolKind::Function)) => format!("'{name}' is declared here, but not defined"),
        Some(_) => format!("'{name}' is not a function"),
        None => format!("there is no function '{name}', or it is static or inline and nothing uses it"),
    };
    Err(format!("{fault}\n{}", suggest(module, &defined, name)))
}

fn suggest(module: &Module, defined: &[Symbol], asked: &str) -> String {
    let names = || defined.iter().map(|&symbol| &*module.symbols[symbol].name);
    let lowercase = asked.to_lowercase();
    let longer = names().filter(|name| !asked.is_empty() && name.to_lowercase().contains(&lowercase));
    let mut near: Vec<&str> = longer.collect();
    if let Some(closest) = firth_c::suggest::closest(asked, names()) {
        near.retain(|&name| name != closest);
        near.insert(0, closest);
    }
    match (&near[..], defined) {
        (_, []) => "note: the file defines no function".into(),
        ([], _) => format!("note: the file defines {}", list(&names().collect::<Vec<_>>(), "and")),
        _ => format!("note: did you mean {}?", list(&near, "or")),
    }
}

/// An error if the optimizer, which made `after` of `before`, has removed the function.
pub fn check_survival(before: &Module, after: &Module, symbol: Symbol) -> Result<(), String> {
    if after.bodies[symbol].is_some() {
        return Ok(());
    }
    let name = &before.symbols[symbol].name;
    let heirs: Vec<&str> = heirs(before, after, symbol).into_iter().map(|heir| &*before.symbols[heir].name).collect();
    Err(match heirs[..] {
        [] => format!("'{name}' was removed, since nothing uses it\nnote: add --keep to compile it anyway"),
        _ => format!(
            "'{name}' was removed, since each use of it was inlined or is dead\n\
             note: view {} to see it in place, or add --keep to compile it on its own",
            list(&heirs, "or")
        ),
    })
}

/// The surviving functions that used `symbol`, themselves or through others that are gone too.
fn heirs(before: &Module, after: &Module, symbol: Symbol) -> Vec<Symbol> {
    let mut users = Table::filled(before.symbols.len(), Vec::new());
    for user in before.symbols.keys() {
        before.for_each_use(user, |used, _| users[used].push(user));
    }
    let (mut heirs, mut pending) = (Vec::new(), vec![symbol]);
    while let Some(gone) = pending.pop() {
        for user in std::mem::take(&mut users[gone]) {
            if after.bodies[user].is_some() { heirs.push(user) } else { pending.push(user) }
        }
    }
    heirs.sort_unstable();
    heirs.dedup();
    heirs
}

fn list(names: &[&str], conjunction: &str) -> String {
    let mut items: Vec<String> =
        names.iter().take(MAX_NAMES).map(|name| format!("'{}'", name.escape_debug())).collect();
    items.extend((names.len() > MAX_NAMES).then(|| format!("{} more", names.len() - MAX_NAMES)));
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} {conjunction} {last}", items.join(", ")) }
}
