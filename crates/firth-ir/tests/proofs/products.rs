//! Products and quotients of unknown integers, within linear arithmetic.
//!
//! The solver multiplies polynomials out, and then takes each product of unknowns for an unknown of its own. What it
//! needs to know of those is in [`LEMMAS`], which a test proves, and which are stated for every product or pair of them.

use std::collections::HashMap;

use crate::numbers::{Number, Script};
use crate::terms::Id;

/// Facts about `a * b`, and about that beside `c * d`.
pub const LEMMAS: &str = "
    (define-fun grows ((a Int) (b Int)) Bool (and
        (=> (= a 0) (= (* a b) 0)) (=> (= a 1) (= (* a b) b)) (=> (= a (- 1)) (= (* a b) (- b)))
        (=> (and (>= a 2) (>= b 0)) (>= (* a b) (* 2 b))) (=> (and (>= a 2) (<= b 0)) (<= (* a b) (* 2 b)))
        (=> (and (<= a (- 2)) (>= b 0)) (<= (* a b) (* (- 2) b)))
        (=> (and (<= a (- 2)) (<= b 0)) (>= (* a b) (* (- 2) b)))))
    (define-fun in_step ((a Int) (b Int) (c Int) (d Int)) Bool (=> (= a c) (and
        (=> (= b d) (= (* a b) (* c d)))
        (=> (or (and (>= b (+ d 1)) (>= a 0)) (and (<= b (- d 1)) (<= a 0))) (>= (* a b) (+ (* c d) (abs a))))
        (=> (or (and (<= b (- d 1)) (>= a 0)) (and (>= b (+ d 1)) (<= a 0))) (<= (* a b) (- (* c d) (abs a)))))))
    (define-fun in_order ((a Int) (b Int) (c Int) (d Int)) Bool (=> (and (<= 0 a c) (<= 0 b d)) (<= (* a b) (* c d))))
";

/// `dividend = divisor * quotient + rest`.
#[derive(Clone)]
pub struct Division {
    dividend: Number,
    divisor: Number,
    pub quotient: Number,
    pub rest: Number,
    /// The term for the dividend, and for the divisor unless this is a shift.
    terms: (Id, Option<Id>),
}

#[derive(Default)]
pub struct Products {
    factors: Vec<[Number; 2]>,
    divisions: Vec<Division>,
    /// Each exponent, with the width at which it stops, and its power of two.
    powers: Vec<(String, u32, Number)>,
    /// For a factor, the polynomials that it is apt to equal.
    pub likely_values: HashMap<String, Vec<String>>,
}

impl Products {
    pub fn times(&mut self, a: &Number, b: &Number) -> Number {
        let is_known =
            |[c, d]: &[Number; 2]| [(c, d), (d, c)].iter().any(|(c, d)| a.text == c.text && b.text == d.text);
        if !a.is_constant() && !b.is_constant() && !self.factors.iter().any(is_known) {
            self.factors.push([a.clone(), b.clone()]);
        }
        a.product(b)
    }

    /// Two to the power of the lesser of `exponent` and `width`.
    pub fn power(&mut self, script: &mut Script, exponent: String, width: u32) -> Number {
        if let Some((.., power)) = self.powers.iter().find(|it| (&it.0, it.1) == (&exponent, width)) {
            return power.clone();
        }
        let (power, [half, whole]) = (script.number(width + 1, false), [width - 1, width].map(Number::power));
        let (text, half, whole) = (&power.text, half.text, whole.text);
        script.assert(format!("(ite (< {exponent} {width}) (<= 1 {text} {half}) (= {text} {whole}))"));
        script.assert(format!("(= (= (+ {exponent} 1) {width}) (= {text} {half}))"));
        for (other_exponent, _, other) in self.powers.clone().into_iter().filter(|it| it.1 == width) {
            script.assert(format!("(=> (= {exponent} {other_exponent}) (= {text} {}))", other.text));
            let product = self.times(&power, &other).text;
            script.assert(format!("(=> (= (+ {exponent} {other_exponent}) {width}) (= {product} {whole}))"));
            // All ones shifted down by the one give the other, less one.
            for (a, b) in [(&power, &other), (&other, &power)] {
                self.times(a, &Number { text: format!("(- {} 1)", b.text), ..b.clone() });
            }
        }
        self.powers.push((exponent, width, power.clone()));
        power
    }

    pub fn powers(&self, width: u32) -> Vec<Number> {
        self.powers.iter().filter(|it| it.1 == width).map(|it| it.2.clone()).collect()
    }

    /// The quotient by a power of two, rounded down.
    pub fn shift_down(&mut self, script: &mut Script, whole: Id, value: &Number, power: &Number) -> Number {
        if power.text == "1" {
            return value.clone();
        }
        let division = self.division(script, (whole, None), value.clone(), power.clone());
        let (rest, quotient) = (&division.rest.text, &division.quotient.text);
        script.assert(format!("(and (<= 0 {rest} (- {} 1)) (= (< {} 0) (< {quotient} 0)))", power.text, value.text));
        division.quotient
    }

    /// Rounds towards zero. A division by zero may give anything.
    pub fn divide(&mut self, script: &mut Script, terms: [Id; 2], dividend: Number, divisor: Number) -> Division {
        let division = self.division(script, (terms[0], Some(terms[1])), dividend, divisor);
        let [whole, divisor, rest] = [&division.dividend, &division.divisor, &division.rest].map(|it| &it.text);
        let has_its_sign = format!("(=> (>= {whole} 0) (>= {rest} 0)) (=> (<= {whole} 0) (<= {rest} 0))");
        script.assert(format!("(and {has_its_sign} (or (= {divisor} 0) (< (abs {rest}) (abs {divisor}))))"));
        division
    }

    fn division(
        &mut self,
        script: &mut Script,
        terms: (Id, Option<Id>),
        dividend: Number,
        divisor: Number,
    ) -> Division {
        let is_same = |it: &&Division| {
            (&it.dividend.text, &it.divisor.text, it.terms.1.is_some())
                == (&dividend.text, &divisor.text, terms.1.is_some())
        };
        if let Some(division) = self.divisions.iter().find(is_same) {
            return division.clone();
        }
        // The least number divided by -1 takes one more bit.
        let is_signed = dividend.is_signed || divisor.is_signed;
        let quotient = script.number(dividend.bits.max(1) + u32::from(divisor.is_signed), is_signed);
        let text = format!("(- {} {})", dividend.text, self.times(&divisor, &quotient).text);
        let rest = Number { text, bits: dividend.bits.max(divisor.bits) + u32::from(is_signed), is_signed };
        self.divisions.push(Division { dividend, divisor, quotient, rest, terms });
        self.divisions[self.divisions.len() - 1].clone()
    }

    /// If the divisor or the quotient of one division is divided again, multiplies that by the other factor.
    fn multiply_divisions(&mut self, script: &mut Script) {
        let divisions = self.divisions.clone();
        for (first, second) in divisions.iter().flat_map(|first| divisions.iter().map(move |second| (first, second))) {
            let (divided, other) = match first.terms.1 {
                Some(divisor) if divisor == second.terms.0 => (&first.divisor, &first.quotient),
                Some(_) if first.quotient.text == second.dividend.text => (&first.quotient, &first.divisor),
                _ => continue,
            };
            let [with_divisor, with_quotient, _] =
                [&second.divisor, &second.quotient, &second.rest].map(|it| self.times(it, other));
            self.times(&with_divisor, &second.quotient);
            self.times(&with_quotient, &second.divisor);
            script.assert(format!("(in_step {0} {1} {0} {2})", other.text, divided.text, second.dividend.text));
        }
    }

    pub fn state_lemmas(&mut self, script: &mut Script) {
        self.multiply_divisions(script);
        for (index, [a, b]) in self.factors.iter().enumerate() {
            script.bound(&a.product(b));
            // Two words of 32 bits have a product of 64, whatever types they come in.
            let half = Number::power(32).text;
            script.assert(format!("(in_order {} {} (- {half} 1) (- {half} 1))", a.text, b.text));
            for (a, bits, b) in [(&a.text, b.bits, &b.text), (&b.text, a.bits, &a.text)] {
                script.assert(format!("(in_order {a} {b} {a} (- {} 1))", Number::power(bits).text));
                script.assert(format!("(grows {a} {b})"));
                for likely in self.likely_values.get(a).into_iter().flatten() {
                    script.assert(format!("(=> (= {a} {likely}) (= (* {a} {b}) (* {likely} {b})))"));
                }
                for [c, d] in self.factors[..index].iter().map(|[c, d]| [&c.text, &d.text]) {
                    script.assert(format!("(and (in_order {a} {b} {c} {d}) (in_order {c} {d} {a} {b}))"));
                    for (c, d) in [(c, d), (d, c)] {
                        script.assert(format!("(and (in_step {a} {b} {c} {d}) (in_step {a} {b} (- {c}) (- {d})))"));
                    }
                }
            }
        }
    }
}
