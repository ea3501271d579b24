//! Words as integers, so that the cost of a proof does not depend on the width.
//!
//! Each term is a polynomial that is congruent to it. Where its bits are read as a number, some multiple of 2^width is
//! taken off to bring it into range: for `x` of 8 bits, `x + 200 < 7` becomes `0 <= x + 200 - 256 q < 7`. A shift is a
//! product or a quotient with a power of two. What has no such meaning, such as an `xor`, may be any word.
//!
//! Everything that is asserted is true of the bits, and something may be missing. So `unsat` is a proof, and `sat`
//! means nothing.

use std::collections::HashMap;

use crate::pointwise::Pointwise;
use crate::products::{Division, Products};
use crate::terms::{Id, Terms, comparison};

/// A polynomial, and how many bits are sure to hold it.
#[derive(Clone)]
pub struct Number {
    pub text: String,
    pub bits: u32,
    pub is_signed: bool,
}

impl Number {
    pub fn is_constant(&self) -> bool {
        !self.text.contains('v')
    }

    fn fits(&self, width: u32, is_signed: bool) -> bool {
        (is_signed || !self.is_signed) && self.bits + u32::from(is_signed && !self.is_signed) <= width
    }

    fn sum(&self, operator: &str, other: &Number) -> Number {
        let is_signed = self.is_signed || other.is_signed || operator == "-";
        let bits = [self, other].map(|it| it.bits + u32::from(is_signed && !it.is_signed));
        Number { text: format!("({operator} {} {})", self.text, other.text), bits: bits[0].max(bits[1]) + 1, is_signed }
    }

    pub fn product(&self, other: &Number) -> Number {
        let (bits, is_signed) = (self.bits + other.bits, self.is_signed || other.is_signed);
        Number { text: format!("(* {} {})", self.text, other.text), bits, is_signed }
    }

    /// The number with these binary digits.
    pub fn binary(digits: &str) -> Number {
        const LIMB: u64 = 10u64.pow(18);
        let mut limbs = vec![0; digits.len() / 59 + 1];
        for digit in digits.bytes() {
            let mut carry = u64::from(digit - b'0');
            for limb in limbs.iter_mut().rev() {
                (*limb, carry) = ((2 * *limb + carry) % LIMB, (2 * *limb + carry) / LIMB);
            }
        }
        let text = limbs.iter().fold(String::new(), |text, limb| format!("{text}{limb:018}"));
        let text = text[text.find(|digit| digit != '0').unwrap_or(text.len() - 1)..].to_owned();
        Number { text, bits: digits.trim_start_matches('0').len() as u32, is_signed: false }
    }

    pub fn power(exponent: u32) -> Number {
        Number::binary(&format!("1{}", "0".repeat(exponent as usize)))
    }
}

/// The declarations and assertions so far.
#[derive(Default)]
pub struct Script {
    pub text: String,
    count: usize,
}

impl Script {
    pub fn assert(&mut self, truth: impl AsRef<str>) {
        self.text += &format!("(assert {})\n", truth.as_ref());
    }

    /// A new unknown. `signature` is the sorts of its parameters and its own.
    pub fn declare(&mut self, signature: &str) -> String {
        self.count += 1;
        self.text += &format!("(declare-fun v{} {signature})\n", self.count);
        format!("v{}", self.count)
    }

    /// Asserts that the number has no more bits than it says.
    pub fn bound(&mut self, Number { text, bits, is_signed }: &Number) {
        let end = Number::power(bits - u32::from(*is_signed)).text;
        self.assert(format!("(<= {} {text} (- {end} 1))", if *is_signed { format!("(- {end})") } else { "0".into() }));
    }

    pub fn number(&mut self, bits: u32, is_signed: bool) -> Number {
        let number = Number { text: self.declare("() Int"), bits, is_signed };
        self.bound(&number);
        number
    }

    /// A tautology that makes the solver compare two integers. It divides their difference by any common factor, which
    /// is how it finds that congruent numbers in one range are equal.
    fn compare(&mut self, a: &str, b: &str) {
        self.assert(format!("(or (< {a} {b}) (= {a} {b}) (> {a} {b}))"));
    }
}

pub struct Encoder<'a> {
    pub terms: &'a Terms,
    pub script: Script,
    /// If this is present, it says what shifts do, and products may be any word.
    pub pointwise: Option<Pointwise>,
    products: Products,
    truths: HashMap<Id, String>,
    polynomials: HashMap<Id, Number>,
    /// What a term is when it is read as signed or not, and how many times 2^width was taken off for that.
    readings: HashMap<(Id, bool), (Number, String)>,
}

pub fn encode(terms: &Terms, pointwise: Option<Pointwise>) -> String {
    let (script, products, truths, polynomials, readings) = Default::default();
    let mut encoder = Encoder { terms, script, pointwise, products, truths, polynomials, readings };
    for &root in &terms.roots {
        let truth = encoder.truth(root);
        encoder.script.assert(truth);
    }
    encoder.products.state_lemmas(&mut encoder.script);
    encoder.script.text
}

impl Encoder<'_> {
    pub fn truth(&mut self, id: Id) -> String {
        if let Some(truth) = self.truths.get(&id) {
            return truth.clone();
        }
        let term = &self.terms[id];
        let truth = match (&*term.head, &term.operands[..]) {
            ("true" | "false", _) => term.head.clone(),
            (_, []) => self.script.declare("() Bool"),
            (head, operands) if self.terms[operands[0]].width == 0 => {
                format!("({head} {})", Vec::from_iter(operands.iter().map(|&it| self.truth(it))).join(" "))
            }
            ("=", &[a, b]) => self.equal(a, b),
            ("distinct", &[a, b]) => format!("(not {})", self.equal(a, b)),
            (head, operands) => {
                let (operator, is_signed) = comparison(head).expect("it is a comparison");
                let [a, b] = [0, 1].map(|index| self.read(operands[index], is_signed));
                if is_signed && b.is_constant() {
                    self.link_sign(operands[0], &a);
                }
                format!("({operator} {} {})", a.text, b.text)
            }
        };
        self.truths.insert(id, truth.clone());
        truth
    }

    fn equal(&mut self, a: Id, b: Id) -> String {
        let (width, both) = (self.terms[a].width, [a, b].map(|id| self.polynomial(id)));
        let is_signed = both.iter().any(|it| it.is_signed && !it.is_constant() && it.fits(width, true));
        let truth = format!("(= {} {})", self.read(a, is_signed).text, self.read(b, is_signed).text);
        self.script.compare(&self.readings[&(a, is_signed)].1, &self.readings[&(b, is_signed)].1);
        self.link_equality(a, b, &truth);
        truth
    }

    /// The bits of a term as a number.
    pub fn read(&mut self, id: Id, is_signed: bool) -> Number {
        if let Some((number, _)) = self.readings.get(&(id, is_signed)) {
            return number.clone();
        }
        let (mut number, width, mut wraps) = (self.polynomial(id), self.terms[id].width, "0".to_owned());
        let modulus = Number::power(width).text;
        if !number.fits(width, is_signed) {
            let mut likely = vec![number.text.clone(), format!("(- {} {modulus})", number.text)];
            wraps = match self.terms[id].digits() {
                Some(_) => "1".to_owned(),
                None => self.script.declare("() Int"),
            };
            number = Number { text: format!("(- {} (* {modulus} {wraps}))", number.text), bits: width, is_signed };
            self.script.bound(&number);
            ["(- 1)", "0", "1"].into_iter().for_each(|small| self.script.compare(&wraps, small));
            for exact in self.exact_results(id) {
                self.script.compare(&number.text, &exact);
                likely.push(exact);
            }
            self.products.likely_values.insert(number.text.clone(), likely);
        }
        if let Some((other, _)) = self.readings.get(&(id, !is_signed)) {
            let [signed, unsigned] = if is_signed { [&number.text, &other.text] } else { [&other.text, &number.text] };
            self.script.assert(format!("(= {unsigned} (ite (< {signed} 0) (+ {signed} {modulus}) {signed}))"));
        }
        self.readings.insert((id, is_signed), (number.clone(), wraps));
        number
    }

    /// What a sum, a product or a left shift is if it does not overflow, for each way to read its operands.
    fn exact_results(&mut self, id: Id) -> Vec<String> {
        let (term, signs) = (&self.terms[id], [[true; 2], [false; 2], [false, true]]);
        let count = match &*term.head {
            _ if self.pointwise.is_some() => 0,
            "bvadd" => 3,
            "bvmul" | "bvshl" => 2,
            _ => 0,
        };
        let exact = |&[first, second]: &[bool; 2]| {
            let (a, b) = (self.read(term.operands[0], first), term.operands[1]);
            match &*term.head {
                "bvadd" => a.sum("+", &self.read(b, second)).text,
                "bvmul" => a.product(&self.read(b, second)).text,
                _ => {
                    let power = self.power(b);
                    self.products.times(&a, &power).text
                }
            }
        };
        signs[..count].iter().map(exact).collect()
    }

    /// A number whose low bits are those of the term.
    fn polynomial(&mut self, id: Id) -> Number {
        if let Some(number) = self.polynomials.get(&id) {
            return number.clone();
        }
        let term = &self.terms[id];
        let number = match (&*term.head, &term.operands[..]) {
            _ if let Some(digits) = term.digits() => Number::binary(digits),
            ("zero_extend" | "sign_extend", &[a]) => self.read(a, term.head == "sign_extend"),
            ("extract", &[a]) => {
                let whole = self.polynomial(a);
                self.link_low_bits(id);
                self.products.shift_down(&mut self.script, a, &whole, &Number::power(term.low))
            }
            ("bvneg", &[a]) => Number::binary("0").sum("-", &self.polynomial(a)),
            ("bvnot", &[a]) => Number::binary(&"1".repeat(term.width as usize)).sum("-", &self.polynomial(a)),
            ("bvadd", &[a, b]) => self.polynomial(a).sum("+", &self.polynomial(b)),
            ("bvsub", &[a, b]) => self.polynomial(a).sum("-", &self.polynomial(b)),
            (head @ ("bvand" | "bvor"), &[a, b]) if term.width == 1 => {
                let [a, b] = [a, b].map(|it| self.read(it, false).text);
                let bit = self.script.number(1, false);
                self.script.assert(format!("(= (= {} 1) ({} (= {a} 1) (= {b} 1)))", bit.text, &head[2..]));
                bit
            }
            ("bvand", &[a, b]) => self.mask(a, b),
            ("ite", &[test, yes, no]) => {
                let (test, [yes, no]) = (self.truth(test), [yes, no].map(|it| self.read(it, false).text));
                let number = self.script.number(term.width, false);
                self.script.assert(format!("(= {} (ite {test} {yes} {no}))", number.text));
                number
            }
            (_, &[a, b]) if self.pointwise.is_none() => self.multiplicative(id, a, b),
            _ => self.script.number(term.width, false),
        };
        self.polynomials.insert(id, number.clone());
        number
    }

    fn multiplicative(&mut self, id: Id, a: Id, b: Id) -> Number {
        let head = &*self.terms[id].head;
        match head {
            _ if self.terms.has_opaque_quotients && head != "bvmul" && !self.polynomial(b).is_constant() => {
                self.script.number(self.terms[id].width, false)
            }
            "bvmul" | "bvshl" => {
                let factor = if head == "bvmul" { self.polynomial(b) } else { self.power(b) };
                let value = self.polynomial(a);
                self.products.times(&value, &factor)
            }
            "bvlshr" | "bvashr" => {
                let (value, power) = (self.read(a, head == "bvashr"), self.power(b));
                self.products.shift_down(&mut self.script, a, &value, &power)
            }
            "bvudiv" | "bvurem" | "bvsdiv" | "bvsrem" => {
                let [dividend, divisor] = [a, b].map(|it| self.read(it, head.starts_with("bvs")));
                let Division { quotient, rest, .. } = self.products.divide(&mut self.script, [a, b], dividend, divisor);
                if head.ends_with("div") { quotient } else { rest }
            }
            _ => self.script.number(self.terms[id].width, false),
        }
    }

    /// What a shift by `amount` multiplies or divides by.
    fn power(&mut self, amount: Id) -> Number {
        let (width, exponent) = (self.terms[amount].width, self.read(amount, false));
        match exponent.text.parse::<u32>() {
            Ok(exponent) => Number::power(exponent.min(width)),
            Err(_) => self.products.power(&mut self.script, exponent.text, width),
        }
    }

    /// An `and`, which is a remainder if the mask is one less than a power of two.
    fn mask(&mut self, value: Id, mask: Id) -> Number {
        let rest = self.script.number(self.terms[value].width, false);
        let mask_term = &self.terms[mask];
        let powers = match mask_term.digits().map(|digits| digits.trim_start_matches('0')) {
            Some(ones) if !ones.contains('0') => vec![Number::power(ones.len() as u32)],
            None if mask_term.head == "bvsub" => self.products.powers(mask_term.width),
            _ => Vec::new(),
        };
        if mask_term.head == "sign_extend" {
            let [value, mask] = [self.read(value, false).text, self.read(mask, true).text];
            self.script
                .assert(format!("(and (=> (= {mask} 0) (= {0} 0)) (=> (= {mask} (- 1)) (= {0} {value})))", rest.text));
        }
        for (power, is_signed) in powers.iter().flat_map(|power| [(power, false), (power, true)]) {
            let (whole, mask) = (self.read(value, is_signed), self.read(mask, false).text);
            let quotient = self.products.shift_down(&mut self.script, value, &whole, power);
            let is_rest = format!("(= {} (- {} {}))", rest.text, whole.text, quotient.product(power).text);
            self.script.assert(format!("(=> (= {mask} (- {} 1)) {is_rest})", power.text));
        }
        rest
    }
}
