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

    /// Whether it has every bit that `other` has.
    pub fn covers(&self, other: &Bits) -> Truth {
        other.binary("bvand", &self.unary("bvnot")).is(0)
    }

    /// How many bits are zero from one end on, as a number of `width` bits; `if_zero` if all are.
    pub fn count_zeros(&self, from_top: bool, width: u32, if_zero: u32) -> Bits {
        (0..self.width).rev().fold(Bits::constant(if_zero.into(), width), |rest, count| {
            let bit = self.extract(if from_top { self.width - 1 - count } else { count }, 1);
            Bits::choose(&bit.is(1), &rest.like(count.into()), &rest)
        })
    }
}

/// The unknowns of one instance of a rule, and what is assumed of them.
#[derive(Default)]
pub struct Problem {
    /// Names and sorts.
    pub unknowns: Vec<(String, String)>,
    pub premises: Vec<Truth>,
    /// The greatest width at which a solver can do all of its operations bit by bit, if there is one.
    pub limit: Option<u32>,
    /// Whether only some amounts of a shift are tried.
    pub samples_amounts: bool,
    /// The width of the widest operand of the IR.
    pub widest_operand: u32,
    /// The choices that make this instance, each with the number of its options.
    choices: Vec<(usize, usize)>,
    choices_made: usize,
}

impl Problem {
    fn declare(&mut self, hint: &str, sort: String) -> String {
        let name = format!("{hint}_{}", self.unknowns.len());
        self.unknowns.push((name.clone(), sort));
        name
    }

    pub fn truth(&mut self, hint: &str) -> Truth {
        self.declare(hint, "Bool".into())
    }

    pub fn bits(&mut self, hint: &str, width: u32) -> Bits {
        Bits { text: self.declare(hint, format!("(_ BitVec {width})")), width }
    }

    /// A name for a term, which keeps the text small if the term is used often.
    pub fn name(&mut self, term: &Bits) -> Bits {
        let name = self.bits("term", term.width);
        self.premises.push(name.test("=", term));
        name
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
    pub fn next(self) -> Option<Problem> {
        let mut choices = self.choices;
        while choices.pop_if(|(taken, options)| *taken + 1 == *options).is_some() {}
        choices.last_mut()?.0 += 1;
        Some(Problem { choices, ..Problem::default() })
    }
}
