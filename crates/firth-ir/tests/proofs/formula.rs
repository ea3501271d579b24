//! Bit vectors and truths in SMT-LIB's text, and the problem that they belong to.

/// A term of the sort `Bool`. The two literals are folded, so that a guard that a type rules out needs no solver.
pub type Truth = String;

pub fn not(truth: &str) -> Truth {
    match truth {
        "true" | "false" => (truth == "false").to_string(),
        _ => format!("(not {truth})"),
    }
}

pub fn and(a: &str, b: &str) -> Truth {
    match (a, b) {
        ("false", _) | (_, "false") => "false".into(),
        ("true", other) | (other, "true") => other.into(),
        _ => format!("(and {a} {b})"),
    }
}

pub fn or(a: &str, b: &str) -> Truth {
    match (a, b) {
        ("true", _) | (_, "true") => "true".into(),
        ("false", other) | (other, "false") => other.into(),
        _ => format!("(or {a} {b})"),
    }
}

#[derive(Clone, Debug)]
pub struct Bits {
    pub text: String,
    pub width: u32,
}

impl Bits {
    pub fn constant(value: i128, width: u32) -> Bits {
        let digits = (0..width).rev().map(|bit| if value >> bit.min(127) & 1 == 0 { '0' } else { '1' });
        Bits { text: format!("#b{}", digits.collect::<String>()), width }
    }

    pub fn from_truth(truth: &str) -> Bits {
        Bits::choose(truth, &Bits::constant(1, 1), &Bits::constant(0, 1))
    }

    pub fn choose(truth: &str, yes: &Bits, no: &Bits) -> Bits {
        Bits { text: format!("(ite {truth} {} {})", yes.text, no.text), width: yes.width }
    }

    /// A constant of the same width.
    pub fn like(&self, value: i128) -> Bits {
        Bits::constant(value, self.width)
    }

    pub fn sign_bit(&self) -> Bits {
        self.like(1 << (self.width - 1))
    }

    pub fn unary(&self, op: &str) -> Bits {
        Bits { text: format!("({op} {})", self.text), width: self.width }
    }

    pub fn binary(&self, op: &str, other: &Bits) -> Bits {
        Bits { text: self.test(op, other), width: self.width }
    }

    pub fn test(&self, op: &str, other: &Bits) -> Truth {
        assert_eq!(self.width, other.width, "({op} {} {})", self.text, other.text);
        format!("({op} {} {})", self.text, other.text)
    }

    pub fn is(&self, value: i128) -> Truth {
        self.test("=", &self.like(value))
    }

    pub fn extract(&self, low: u32, width: u32) -> Bits {
        Bits { text: format!("((_ extract {} {low}) {})", low + width - 1, self.text), width }
    }

    pub fn resize(&self, width: u32, is_signed: bool) -> Bits {
        let extension = if is_signed { "sign_extend" } else { "zero_extend" };
        match width.checked_sub(self.width) {
            None => self.extract(0, width),
            Some(0) => self.clone(),
            Some(more) => Bits { text: format!("((_ {extension} {more}) {})", self.text), width },
        }
    }

    /// Whether it has every bit that `other` has. That it is then no less follows, and is said for arithmetic's sake.
    pub fn covers(&self, other: &Bits) -> Truth {
        and(&other.binary("bvand", &self.unary("bvnot")).is(0), &other.test("bvule", self))
    }

    /// How many bits are zero from one end on, as a number of the same width.
    pub fn count_zeros(&self, from_top: bool) -> Bits {
        (0..self.width).rev().fold(self.like(self.width.into()), |rest, count| {
            let bit = self.extract(if from_top { self.width - 1 - count } else { count }, 1);
            Bits::choose(&bit.is(1), &rest.like(count.into()), &rest)
        })
    }
}

/// The unknowns of one instance of a rule, and what is assumed of them.
#[derive(Default)]
pub struct Problem {
    /// Names and widths. That of a truth is zero.
    pub unknowns: Vec<(String, u32)>,
    /// Those of them that only stand for a term.
    pub definitions: Vec<(String, String)>,
    pub premises: Vec<Truth>,
    /// Whether a quotient or a shift by an unknown may be taken for any word, as the proof needs only that it is the
    /// same word each time.
    pub has_opaque_quotients: bool,
    /// Whether it compares long sums, through which a search of the bits is slow.
    pub compares_sums: bool,
    /// The choices that make this instance, each with the number of its options.
    choices: Vec<(usize, usize)>,
    choices_made: usize,
}

impl Problem {
    fn declare(&mut self, hint: &str, width: u32) -> String {
        let name = format!("{hint}_{}", self.unknowns.len());
        self.unknowns.push((name.clone(), width));
        name
    }

    pub fn truth(&mut self, hint: &str) -> Truth {
        self.declare(hint, 0)
    }

    pub fn bits(&mut self, hint: &str, width: u32) -> Bits {
        Bits { text: self.declare(hint, width), width }
    }

    /// A name for a term, which keeps the text small if the term is used often.
    pub fn name(&mut self, term: &Bits) -> Bits {
        let name = self.bits("term", term.width);
        self.definitions.push((name.text.clone(), term.text.clone()));
        name
    }

    /// The premises and `claim`, for the solver's own bit vectors.
    pub fn script(&self, claim: &str) -> String {
        let declare = |(name, width): &(String, u32)| match width {
            0 => format!("(declare-const {name} Bool)"),
            _ => format!("(declare-const {name} (_ BitVec {width}))"),
        };
        let declarations: String = self.unknowns.iter().map(declare).collect();
        let definitions = Vec::from_iter(self.definitions.iter().map(|(name, term)| format!("(= {name} {term})")));
        format!("{declarations} (assert (and {} {} {claim}))", definitions.join(" "), self.premises.join(" "))
    }

    /// One of some options. [`Problem::next`] comes to each of them in turn.
    pub fn choose<T: Copy>(&mut self, options: &[T]) -> T {
        if self.choices_made == self.choices.len() {
            self.choices.push((0, options.len()));
        }
        self.choices_made += 1;
        options[self.choices[self.choices_made - 1].0]
    }

    /// An empty problem that will make the next combination of choices.
    pub fn next(&self) -> Option<Problem> {
        let mut choices = self.choices.clone();
        while choices.pop_if(|(taken, options)| *taken + 1 == *options).is_some() {}
        choices.last_mut()?.0 += 1;
        Some(Problem { choices, ..Problem::default() })
    }
}
