//! Words as functions from a place to a bit, for proofs about shifts by any amount.
//!
//! Bit `i` of `x << k` is `i >= k && x(i - k)`, where `i` and `k` are integers. Two words that are equal agree at every
//! place, and two that are not differ at some place, which is one more unknown. This adds to the encoding of
//! [`crate::numbers`], which does the arithmetic on amounts.

use std::collections::HashMap;

use crate::numbers::{Encoder, Number};
use crate::terms::Id;

/// A word of fewer bits than this is an amount, or small enough to need no such help.
const WIDE: u32 = 16;

#[derive(Default)]
pub struct Pointwise {
    /// The function for each term whose bits do not follow from those of its operands.
    functions: HashMap<Id, String>,
}

impl Encoder<'_> {
    /// The bit at a place within the term's width.
    fn bit(&mut self, id: Id, place: &str) -> String {
        let term = &self.terms[id];
        match (&*term.head, &term.operands[..]) {
            _ if let Some(digits) = term.digits() => constant_bit(digits, place),
            ("extract", &[a]) => self.bit(a, &format!("(+ {place} {})", term.low)),
            ("zero_extend" | "sign_extend", &[a]) => self.extended_bit(a, place, term.head == "sign_extend"),
            ("ite", &[test, a, b]) => {
                format!("(ite {} {} {})", self.truth(test), self.bit(a, place), self.bit(b, place))
            }
            ("bvnot", &[a]) => format!("(not {})", self.bit(a, place)),
            ("bvand" | "bvor" | "bvxor", &[a, b]) => {
                format!("({} {} {})", &term.head[2..], self.bit(a, place), self.bit(b, place))
            }
            ("bvshl", &[a, amount]) => {
                let source = format!("(- {place} {})", self.read(amount, false).text);
                format!("(and (>= {source} 0) {})", self.bit(a, &source))
            }
            ("bvlshr" | "bvashr", &[a, amount]) => {
                let source = format!("(+ {place} {})", self.read(amount, false).text);
                self.extended_bit(a, &source, term.head == "bvashr")
            }
            _ => format!("({} {place})", self.function(id)),
        }
    }

    fn extended_bit(&mut self, id: Id, place: &str, is_signed: bool) -> String {
        let width = self.terms[id].width;
        let beyond = if is_signed { self.bit(id, &(width - 1).to_string()) } else { "false".into() };
        format!("(ite (< {place} {width}) {} {beyond})", self.bit(id, place))
    }

    fn function(&mut self, id: Id) -> String {
        if let Some(function) = self.pointwise.as_ref().and_then(|it| it.functions.get(&id)) {
            return function.clone();
        }
        let (term, function) = (&self.terms[id], self.script.declare("(Int) Bool"));
        self.pointwise.get_or_insert_default().functions.insert(id, function.clone());
        // A sum of words that share no bit carries nothing.
        if let ("bvadd", &[a, b]) = (&*term.head, &term.operands[..]) {
            let are_apart = self.script.declare("() Bool");
            self.define(&are_apart, term.width, |this, place| {
                format!("(not (and {} {}))", this.bit(a, place), this.bit(b, place))
            });
            let is_union = format!("(= ({function} i) (or {} {}))", self.bit(a, "i"), self.bit(b, "i"));
            self.script.assert(format!("(=> {are_apart} {})", everywhere(term.width, &is_union)));
        }
        function
    }

    /// Says that `truth` holds exactly if `property` does at every place.
    fn define(&mut self, truth: &str, width: u32, property: impl Fn(&mut Self, &str) -> String) {
        let witness = self.script.declare("() Int");
        let (always, there) = (everywhere(width, &property(self, "i")), property(self, &witness));
        self.script.assert(format!("(=> {truth} {always})"));
        self.script.assert(format!("(or {truth} (and (< (- 1) {witness} {width}) (not {there})))"));
    }

    pub fn link_equality(&mut self, a: Id, b: Id, truth: &str) {
        let width = self.terms[a].width;
        if self.pointwise.is_some() && !(2..WIDE).contains(&width) {
            self.define(truth, width, |this, place| format!("(= {} {})", this.bit(a, place), this.bit(b, place)));
        }
    }

    pub fn link_sign(&mut self, id: Id, signed: &Number) {
        if self.pointwise.is_some() {
            let top = self.bit(id, &(self.terms[id].width - 1).to_string());
            self.script.assert(format!("(= (< {} 0) {top})", signed.text));
        }
    }

    /// Relates an amount that is extracted from an `and` to the first operand of that.
    pub fn link_low_bits(&mut self, extract: Id) {
        let (part, whole) = (&self.terms[extract], &self.terms[self.terms[extract].operands[0]]);
        if self.pointwise.is_some() && whole.head == "bvand" && part.low == 0 && part.width < WIDE {
            let is_kept = Vec::from_iter((0..part.width).map(|place| self.bit(whole.operands[1], &place.to_string())));
            let [masked, value] = [part.operands[0], whole.operands[0]].map(|id| self.read(id, false).text);
            let (modulus, count) = (Number::power(part.width).text, self.script.declare("() Int"));
            let is_congruent = format!("(= {masked} (+ {value} (* {modulus} {count})))");
            self.script.assert(format!("(=> (and {}) {is_congruent})", is_kept.join(" ")));
        }
    }
}

fn everywhere(width: u32, property: &str) -> String {
    format!("(forall ((i Int)) (=> (< (- 1) i {width}) {property}))")
}

fn constant_bit(digits: &str, place: &str) -> String {
    let (mut runs, mut end) = (String::new(), digits.len());
    for run in digits.as_bytes().chunk_by(u8::eq) {
        if run[0] == b'1' {
            runs += &format!(" (<= {} {place} {})", end - run.len(), end - 1);
        }
        end -= run.len();
    }
    format!("(or false{runs})")
}
