//! A problem's text read back as a graph of terms, for the encodings that do without the solver's bit vectors.

use std::collections::HashMap;
use std::ops::Index;

use crate::formula::Problem;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Id(usize);

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Term {
    /// An operation of SMT-LIB. Without operands, an unknown or a literal.
    pub head: String,
    pub operands: Vec<Id>,
    /// Zero for a truth.
    pub width: u32,
    /// The lowest bit that an `extract` takes.
    pub low: u32,
}

impl Term {
    /// The digits of a constant, from the highest.
    pub fn digits(&self) -> Option<&str> {
        self.head.strip_prefix("#b")
    }
}

#[derive(Default)]
pub struct Terms {
    all: Vec<Term>,
    ids: HashMap<Term, Id>,
    names: HashMap<String, Id>,
    /// What is asserted.
    pub roots: Vec<Id>,
    pub has_opaque_quotients: bool,
}

impl Index<Id> for Terms {
    type Output = Term;

    fn index(&self, id: Id) -> &Term {
        &self.all[id.0]
    }
}

impl Terms {
    pub fn of(problem: &Problem, claim: &str) -> Terms {
        let mut terms = Terms { has_opaque_quotients: problem.has_opaque_quotients, ..Terms::default() };
        for (name, width) in &problem.unknowns {
            let id = terms.add(name, Vec::new(), *width, 0);
            terms.names.insert(name.clone(), id);
        }
        for (name, definition) in &problem.definitions {
            let id = terms.parse(definition);
            terms.names.insert(name.clone(), id);
        }
        terms.roots =
            problem.premises.iter().map(String::as_str).chain([claim]).map(|text| terms.parse(text)).collect();
        terms
    }

    /// The width of the widest of these operations whose last operand is no constant.
    pub fn widest(&self, heads: &[&str]) -> u32 {
        let is_one = |term: &&Term| heads.contains(&&*term.head) && self[term.operands[1]].digits().is_none();
        self.all.iter().filter(is_one).map(|term| term.width).max().unwrap_or(0)
    }

    fn add(&mut self, head: &str, operands: Vec<Id>, width: u32, low: u32) -> Id {
        *self.ids.entry(Term { head: head.to_owned(), operands, width, low }).or_insert_with_key(|term| {
            self.all.push(term.clone());
            Id(self.all.len() - 1)
        })
    }

    fn parse(&mut self, text: &str) -> Id {
        let spaced = text.replace('(', "( ").replace(')', " )");
        self.read(&mut spaced.split_whitespace()).expect("it is a term")
    }

    /// The next term, or nothing at a closing parenthesis.
    fn read<'a>(&mut self, words: &mut impl Iterator<Item = &'a str>) -> Option<Id> {
        let mut head = match words.next()? {
            ")" => return None,
            "(" => words.next()?,
            word if let Some(&id) = self.names.get(word) => return Some(id),
            word => return Some(self.add(word, Vec::new(), word.strip_prefix("#b").map_or(0, str::len) as u32, 0)),
        };
        let mut indices: Vec<u32> = Vec::new();
        if head == "(" {
            head = words.nth(1)?;
            indices.extend(words.by_ref().map_while(|word| word.parse::<u32>().ok()));
        }
        let operands: Vec<Id> = std::iter::from_fn(|| self.read(words)).collect();
        let first = &self[operands[0]];
        let width = match head {
            "extract" => indices[0] - indices[1] + 1,
            "zero_extend" | "sign_extend" => first.width + indices[0],
            "concat" => first.width + self[operands[1]].width,
            "ite" => self[operands[1]].width,
            _ if head.starts_with("bv") && comparison(head).is_none() => first.width,
            _ => 0,
        };
        Some(self.add(head, operands, width, indices.get(1).copied().unwrap_or(0)))
    }
}

/// For a comparison of bit vectors, that of integers, and whether it reads its operands as signed.
pub fn comparison(head: &str) -> Option<(&'static str, bool)> {
    let (sign, relation) = head.strip_prefix("bv")?.split_at_checked(1)?;
    let (_, operator) =
        [("lt", "<"), ("le", "<="), ("gt", ">"), ("ge", ">=")].into_iter().find(|it| it.0 == relation)?;
    Some((operator, sign == "s"))
}
