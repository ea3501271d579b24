//! Runs a guard on unknowns.
//!
//! Arithmetic on constants is followed exactly. An analysis, such as the known bits of a value, may give any answer
//! that is true of the value; the test in `src/rules/tests.rs` checks that it does. A question about the shape of a
//! value, which only says whether a rule pays, may have any answer at all.

use std::collections::HashMap;

use firth_ir::Op;

use crate::expression::Expression;
use crate::formula::{Bits, Problem, Truth, and, not, or};
use crate::meaning::{FLAGS, Flags, Node, only_flag, overflows, standard_name};

pub const WIDTHS: [u32; 6] = [1, 8, 16, 32, 64, 128];

#[derive(Clone, Debug)]
pub enum Value {
    Truth(Truth),
    /// A number that the types decide.
    Known(i128),
    /// Any other of Rust's numbers: signed, and as wide as it needs to be.
    Number(Bits),
    /// A constant of the IR, which wraps.
    Int(Bits),
    Node(Node),
    /// Bounds that hold for a node.
    Range(Node),
    /// By its width.
    Type(u32),
    Flags(Flags),
    Op(Op),
    /// A structure, by the names of its fields.
    Fields(Vec<(&'static str, Value)>),
    /// What is there if the truth holds.
    Option(Truth, Box<Value>),
    /// Something of which nothing is known.
    Opaque,
}

impl Value {
    pub fn truth(&self) -> Truth {
        let Value::Truth(truth) = self else { panic!("{self:?} is no truth") };
        truth.clone()
    }

    fn number(&self) -> Bits {
        match self {
            Value::Known(number) => Bits::constant(*number, 130 - number.unsigned_abs().leading_zeros()),
            Value::Number(bits) => bits.clone(),
            Value::Int(bits) => bits.resize(bits.width + 1, false),
            Value::Truth(truth) => Bits::from_truth(truth).resize(2, false),
            _ => panic!("{self:?} is no number"),
        }
    }

    /// As a constant of the IR.
    pub fn bits(&self, width: u32) -> Bits {
        match self {
            Value::Known(number) => Bits::constant(*number, width),
            Value::Int(bits) => bits.resize(width, false),
            _ => self.number().resize(width, true),
        }
    }
}

#[derive(Default)]
pub struct Scope {
    pub problem: Problem,
    pub names: HashMap<String, Value>,
    /// What the analyses have said, by the question and the node.
    answers: HashMap<(&'static str, String), Bits>,
}

fn some(holds: Truth, value: Value) -> Value {
    Value::Option(holds, value.into())
}

fn compare(op: Op, a: &Bits, b: &Bits) -> Truth {
    a.test(&standard_name(op).expect("it is a comparison"), b)
}

fn constant(name: &str) -> Value {
    let op = Op::ALL.iter().find(|op| name.strip_prefix("Op::") == Some(&format!("{op:?}")));
    match (name, op) {
        (_, Some(&op)) => Value::Op(op),
        ("true" | "false", _) => Value::Truth(name.into()),
        ("Type::Bool", _) => Value::Type(1),
        ("Type::POINTER", _) => Value::Type(64),
        _ if FLAGS.contains(&name) => Value::Flags(only_flag(name)),
        _ if name.contains("::") && !name.starts_with("Type::I") => Value::Opaque,
        _ => Value::Type(name.strip_prefix("Type::I").and_then(|width| width.parse().ok()).expect(name)),
    }
}

impl Scope {
    pub fn new(problem: Problem) -> Scope {
        Scope { problem, ..Scope::default() }
    }

    pub fn evaluate(&mut self, expression: &Expression) -> Value {
        match expression {
            Expression::Number(number) => Value::Known(*number),
            Expression::Name(name) => self.names.get(name).cloned().unwrap_or_else(|| constant(name)),
            Expression::Let { name, is_option, value } => {
                let (holds, value) = match self.evaluate(value) {
                    Value::Option(holds, value) if *is_option => (holds, *value),
                    value => ("true".into(), value),
                };
                self.names.insert(name.clone(), value);
                Value::Truth(holds)
            }
            Expression::Apply(name, operands) => self.special_form(name, operands).unwrap_or_else(|| {
                let operands: Vec<Value> = operands.iter().map(|operand| self.evaluate(operand)).collect();
                let value = self.operator(name, &operands).or_else(|| self.of_constants(name, &operands));
                let value = value.or_else(|| self.analysis(name, &operands));
                value.unwrap_or_else(|| panic!("the prover must be told what `{name}` makes of {operands:?}"))
            }),
            Expression::Closure(..) => Value::Opaque,
        }
    }

    /// What does not simply evaluate all its operands.
    fn special_form(&mut self, name: &str, operands: &[Expression]) -> Option<Value> {
        Some(match (name, operands) {
            ("&&", [a, b]) => match self.evaluate(a).truth() {
                first if first == "false" => Value::Truth(first),
                first => Value::Truth(and(&first, &self.evaluate(b).truth())),
            },
            ("matches", [value, Expression::Apply(bar, choices)]) if bar == "|" => {
                let value = self.evaluate(value);
                Value::Truth(choices.iter().fold("false".into(), |any: Truth, choice| {
                    let choice = self.evaluate(choice);
                    or(&any, &self.equal(&value, &choice))
                }))
            }
            ("is_some_and", [option, Expression::Closure(name, body)]) => {
                let Value::Option(holds, value) = self.evaluate(option) else { return None };
                self.names.insert(name.clone(), *value);
                Value::Truth(and(&holds, &self.evaluate(body).truth()))
            }
            ("map", [option, Expression::Name(function)]) => {
                let Value::Option(holds, value) = self.evaluate(option) else { return None };
                some(holds, self.of_constants(function, &[*value])?)
            }
            _ => return None,
        })
    }

    fn equal(&mut self, a: &Value, b: &Value) -> Truth {
        use Value::*;
        match (a, b) {
            (Opaque, _) | (_, Opaque) => self.problem.truth("shape"),
            (Known(a), Known(b)) => (a == b).to_string(),
            (Type(a), Type(b)) => (a == b).to_string(),
            (Op(a), Op(b)) => (a == b).to_string(),
            (Truth(a), Truth(b)) => format!("(= {a} {b})"),
            (Flags(a), Flags(b)) => {
                a.iter().zip(b).fold("true".into(), |all: String, (a, b)| and(&all, &format!("(= {a} {b})")))
            }
            (Option(holds, a), Option(_, b)) => and(holds, &self.equal(a, b)),
            (Int(a), Int(b)) if a.width != b.width => "false".into(),
            _ => arithmetic("=", a, b).truth(),
        }
    }

    fn operator(&mut self, name: &str, operands: &[Value]) -> Option<Value> {
        use Value::*;
        Some(match (name, operands) {
            ("!", [Truth(truth)]) => Truth(not(truth)),
            ("!", [Int(bits)]) => Int(bits.unary("bvnot")),
            ("-", [Int(bits)]) => Int(bits.unary("bvneg")),
            ("-", [Known(number)]) => Known(-number),
            ("||", [Truth(a), Truth(b)]) => Truth(or(a, b)),
            ("==", [a, b]) => Truth(self.equal(a, b)),
            ("!=", [a, b]) => Truth(not(&self.equal(a, b))),
            ("&", [Flags(a), Flags(b)]) => Flags(std::array::from_fn(|index| and(&a[index], &b[index]))),
            ("has", [Flags(a), Flags(b)]) => {
                Truth(a.iter().zip(b).fold("false".into(), |any: String, (a, b)| or(&any, &and(a, b))))
            }
            ("<" | "<=" | ">" | ">=" | "+" | "-" | "*" | "&" | "|" | "^" | "<<" | ">>", [a, b]) => {
                arithmetic(name, a, b)
            }
            (_, [Fields(fields)]) => fields.iter().find(|field| field.0 == name)?.1.clone(),
            ("Some", [value]) => some("true".into(), value.clone()),
            ("into" | "u128::from" | "bits", [value @ (Known(_) | Number(_))]) => value.clone(),
            _ => return None,
        })
    }

    /// What `src/rules/int.rs` offers, and Rust's own numbers.
    fn of_constants(&mut self, name: &str, operands: &[Value]) -> Option<Value> {
        use Value::*;
        Some(match (name, operands) {
            ("Type::int", [width]) => {
                let chosen = self.problem.choose(&WIDTHS);
                some(self.equal(width, &Known(chosen.into())), Type(chosen))
            }
            ("is_int", [Type(_)]) => Truth("true".into()),
            ("mask", [Type(width)]) => Number(Int(Bits::constant(-1, *width)).number()),
            ("ones", [Type(width)]) => Int(Bits::constant(-1, *width)),
            ("Int::new", [Type(width), value]) => Int(value.bits(*width)),
            ("ty", [Int(bits)]) => Type(bits.width),
            ("bits", [int @ Int(_)]) => Number(int.number()),
            ("signed", [Int(bits)]) => Number(bits.clone()),
            ("range", [Int(bits)]) => Range(crate::meaning::Node::constant(bits.clone())),
            ("zext" | "sext", [Int(bits), Type(width)]) => Int(bits.resize(*width, name == "sext")),
            ("is_sign_bit", [Int(bits)]) => Truth(bits.test("=", &bits.sign_bit())),
            ("is_small", [Int(bits)]) => Truth(bits.test("=", &bits.resize(32, true).resize(bits.width, true))),
            ("is_power_of_two", [Int(bits)]) => Truth(self.is_power_of_two(bits)),
            ("trailing_zeros", [Int(bits)]) => Number(self.trailing_zeros(bits)),
            ("max", [Int(a), Int(b)]) => Int(Bits::choose(&a.test("bvult", b), b, a)),
            ("covers", [Int(a), Int(b)]) => Truth(a.covers(b)),
            ("compare", [Int(a), Op(op), Int(b)]) => Truth(compare(*op, a, b)),
            ("keeps", [Int(a), Op(op), Int(b), Flags([nsw, nuw, ..])]) => {
                let kept = |flag: &str, is_signed| and(flag, &not(&overflows(*op, a, b, is_signed)));
                Flags([kept(nsw, true), kept(nuw, false), "false".into(), "false".into()])
            }
            ("is_just_below", [Int(a), Int(b), Flags([nsw, ..])]) => {
                let fits = not(&overflows(firth_ir::Op::Add, a, &a.like(1), nsw == "true"));
                Truth(and(&(a.width > 1).to_string(), &and(&fits, &a.binary("bvadd", &a.like(1)).test("=", b))))
            }
            ("odd_inverse", [Int(bits)]) => {
                let odd = bits.binary("bvlshr", &self.trailing_zeros(bits).resize(bits.width, false));
                let inverse = self.problem.bits("inverse", bits.width);
                // It undoes a product with the odd part. A rule needs that of the quotient at its root.
                let Node(root) = &self.names["root"] else { return None };
                let undone = root.bits.binary("bvmul", &odd).binary("bvmul", &inverse);
                self.problem.premises.push(or(&bits.is(0), &undone.test("=", &root.bits)));
                Int(inverse)
            }
            ("Magic::unsigned", [Node(x), Int(c), dropped, Known(least)]) => {
                let dividend = x.bits.binary("bvlshr", &dropped.bits(c.width));
                self.magic(x, &Number(Int(dividend).number()), c, *least, false)
            }
            ("Magic::signed", [Int(c), Known(least)]) => {
                let Node(x) = self.names["x"].clone() else { return None };
                self.magic(&x, &Number(x.bits.clone()), c, *least, true)
            }
            ("fits", [magic, Known(bits)]) => {
                arithmetic("<", &self.operator("multiplier", std::slice::from_ref(magic))?, &Known(1 << bits))
            }
            ("unsigned_abs", [Number(bits)]) => {
                let wide = bits.resize(bits.width + 1, true);
                Number(Bits::choose(&wide.test("bvslt", &wide.like(0)), &wide.unary("bvneg"), &wide))
            }
            ("checked_shr", [a, b]) => some(arithmetic("<", b, &Known(128)).truth(), arithmetic(">>", a, b)),
            // A product that overflows is above every mask anyway.
            ("checked_mul", [a, b]) => some("true".into(), arithmetic("*", a, b)),
            _ => return None,
        })
    }

    /// The amount by which `bits` is an odd number shifted left, or 128 for zero.
    fn trailing_zeros(&mut self, bits: &Bits) -> Bits {
        self.answer("zeros", &Node::constant(bits.clone()), 9, |count| {
            let amount = count.resize(bits.width, false);
            let odd = bits.binary("bvlshr", &amount);
            let is_exact = and(&odd.binary("bvshl", &amount).test("=", bits), &odd.extract(0, 1).is(1));
            let is_right = and(&count.test("bvult", &count.like(bits.width.into())), &is_exact);
            or(&is_right, &and(&bits.is(0), &count.is(128)))
        })
    }

    fn is_power_of_two(&mut self, bits: &Bits) -> Truth {
        let amount = self.trailing_zeros(bits).resize(bits.width, false);
        and(&not(&bits.is(0)), &bits.test("=", &bits.like(1).binary("bvshl", &amount)))
    }

    /// Any answer of which all holds that [`reciprocals`](crate::reciprocals) proves: `factor * multiplier >> shift`, computed exactly, is
    /// the quotient of `dividend` and `divisor`, or one less for a negative dividend.
    fn magic(&mut self, dividend: &Node, factor: &Value, divisor: &Bits, least_shift: i128, is_signed: bool) -> Value {
        use Value::{Known, Number};
        let width = divisor.width;
        if width > 64 {
            return some("false".into(), Value::Opaque);
        }
        self.problem.has_opaque_quotients = true;
        // The search ends by a shift of twice the width, when the multiplier is one bit too long at most.
        let size = width.max(least_shift as u32) + u32::from(!is_signed);
        let shift = self.problem.choose(&Vec::from_iter(least_shift..(size + width).min(129).into()));
        let (x, multiplier) = (&dividend.bits, self.problem.bits("multiplier", size.min(shift as u32)));
        let multiplier = multiplier.resize(size + 1, false);
        let quotient = match is_signed {
            true => arithmetic("-", &Number(x.binary("bvsdiv", divisor)), &Value::Truth(x.test("bvslt", &x.like(0)))),
            false => Value::Int(x.binary("bvudiv", divisor)),
        };
        let product = arithmetic("*", factor, &Number(multiplier.clone()));
        let is_right = arithmetic("=", &arithmetic(">>", &product, &Known(shift)), &quotient).truth();
        // The multiplier exceeds 2^shift over the divisor.
        let least = shift - i128::from(width - u32::from(is_signed));
        let is_large = multiplier.test("bvsge", &multiplier.like(if least < 0 { 1 } else { 1 << least }));
        some(
            and(&is_right, &is_large),
            Value::Fields(vec![("multiplier", Number(multiplier)), ("shift", Known(shift))]),
        )
    }

    /// An answer about a node of which only `holds` is known, and nothing if the node is poison.
    fn answer(&mut self, question: &'static str, node: &Node, width: u32, holds: impl Fn(&Bits) -> Truth) -> Bits {
        let Scope { problem, answers, .. } = self;
        let ask = || {
            let answer = problem.bits(question, width);
            problem.premises.push(or(&node.poison, &holds(&answer)));
            answer
        };
        answers.entry((question, node.bits.text.clone())).or_insert_with(ask).clone()
    }

    fn maybe(&mut self, node: &Node) -> Bits {
        self.answer("maybe", node, node.bits.width, |maybe| maybe.covers(&node.bits))
    }

    fn surely(&mut self, node: &Node) -> Bits {
        self.answer("surely", node, node.bits.width, |surely| node.bits.covers(surely))
    }

    /// A yes that is only given if `fact` holds of a node.
    fn shows(&mut self, node: &Node, fact: &str) -> Truth {
        and(&self.problem.truth("shown"), &or(&node.poison, fact))
    }

    fn decide(&mut self, op: Op, a: &Node, b: &Node) -> Value {
        let outcome = self.problem.truth("outcome");
        let is_right = or(&b.poison, &format!("(= {outcome} {})", compare(op, &a.bits, &b.bits)));
        some(self.shows(a, &is_right), Value::Truth(outcome))
    }

    /// Any span of `value` that holds just the values for which `test` has an outcome.
    fn span(&mut self, test: &Node, value: Node, outcome: &str) -> Value {
        let [first, count] = ["first", "count"].map(|hint| self.problem.bits(hint, value.bits.width));
        self.problem.compares_sums = true;
        let is_within = value.bits.binary("bvsub", &first).test("bvult", &count);
        let is_right = and(&not(&value.poison), &format!("(= (= {} {outcome}) {is_within})", test.bits.is(1)));
        let holds = and(&(test.bits.width == 1).to_string(), &and(&not(&count.is(0)), &self.shows(test, &is_right)));
        let fields = [("value", Value::Node(value)), ("first", Value::Int(first)), ("count", Value::Int(count))];
        some(holds, Value::Fields(fields.into()))
    }

    /// Any true map of the bytes of `a | b`: each is zero, or the byte of a source that its place names.
    fn bytes(&mut self, a: &Node, b: &Node) -> Value {
        let width = self.problem.choose(&WIDTHS);
        if !(8..=64).contains(&a.bits.width) || !(8..=64).contains(&width) {
            return some("false".into(), Value::Opaque);
        }
        let (source, places) = (Node::unknown(&mut self.problem, "source", width), self.problem.bits("places", 64));
        let whole = a.bits.binary("bvor", &b.bits).resize(64, false);
        let is_right = (0..8).fold(not(&source.poison), |all, index| {
            let (byte, place) = (whole.extract(8 * index, 8), places.extract(8 * index, 8));
            let is_from =
                |from: u32| and(&place.is((from + 1).into()), &byte.test("=", &source.bits.extract(8 * from, 8)));
            let origins = (0..width / 8).filter(|_| index < a.bits.width / 8).map(is_from);
            and(&all, &origins.fold(and(&place.is(0), &byte.is(0)), |any, origin| or(&any, &origin)))
        });
        let holds = self.shows(a, &or(&b.poison, &is_right));
        let used = Value::Known(8 * self.problem.choose(&Vec::from_iter(0..=8)));
        let fields = [("source", Value::Node(source)), ("places", Value::Int(places)), ("width", used)];
        some(holds, Value::Fields(fields.into()))
    }

    /// What `src/rules/value.rs` and `src/rules/bytes.rs` offer.
    fn analysis(&mut self, name: &str, operands: &[Value]) -> Option<Value> {
        use Value::*;
        let is_non_negative = |bits: &Bits| bits.test("bvsge", &bits.like(0));
        Some(match (name, operands) {
            ("op" | "constant", [Node(_)]) => Opaque,
            ("is_some_and", [Opaque, _]) | ("extends" | "is_promoted_from", _) => Truth(self.problem.truth("shape")),
            ("span", [Node(test), Truth(outcome)]) => {
                let width = self.problem.choose(&WIDTHS[1..]);
                let value = crate::meaning::Node::unknown(&mut self.problem, "value", width);
                self.span(test, value, outcome)
            }
            ("span_of", [Node(test), Node(value), Truth(outcome)]) => self.span(test, value.clone(), outcome),
            ("bytes_with", [Node(a), Node(b)]) => self.bytes(a, b),
            ("ty", [Node(x)]) => Type(x.bits.width),
            ("width", [Node(x)]) => Known(x.bits.width.into()),
            ("flags", [Node(x)]) => Flags(x.flags.clone()),
            ("maybe", [Node(x)]) => Int(self.maybe(x)),
            ("surely", [Node(x)]) => Int(self.surely(x)),
            ("known_under", [Node(x), Int(mask)]) => {
                let (maybe, surely) = (self.maybe(x), self.surely(x));
                some(surely.covers(&mask.binary("bvand", &maybe)), Int(mask.binary("bvand", &surely)))
            }
            ("may_equal", [Node(x), Int(c)]) => Truth(and(&self.maybe(x).covers(c), &c.covers(&self.surely(x)))),
            ("range", [Node(x)]) => Range(x.clone()),
            ("low", [Range(x)]) => Number(self.answer("low", x, x.bits.width, |low| low.test("bvsle", &x.bits))),
            ("compare", [Range(a), Op(op), Range(b), _]) | ("decide", [Op(op), Node(a), Node(b)]) => {
                self.decide(*op, a, b)
            }
            ("sign_bits", [Node(x)]) => Number(self.answer("sign_bits", x, 9, |count| {
                let spare = count.binary("bvsub", &count.like(1)).resize(x.bits.width, false);
                let is_possible = and(&not(&count.is(0)), &count.test("bvule", &count.like(x.bits.width.into())));
                and(&is_possible, &x.bits.binary("bvshl", &spare).binary("bvashr", &spare).test("=", &x.bits))
            })),
            ("is_non_negative", [Node(x)]) => Truth(self.shows(x, &is_non_negative(&x.bits))),
            ("survives_zext" | "survives_sext", [Node(x), Type(width)]) => {
                let back = x.bits.resize(*width, true).resize(x.bits.width, name == "survives_sext");
                Truth(self.shows(x, &back.test("=", &x.bits)))
            }
            ("stays_unsigned", [Node(sum), Node(x), Int(step)]) => {
                let has_room = and(&is_non_negative(step), &step.test("bvule", &self.maybe(x).unary("bvnot")));
                Truth(or(&has_room, &self.shows(sum, &and(&is_non_negative(&x.bits), &is_non_negative(&sum.bits)))))
            }
            ("complements", [Node(a), Node(b), Known(width)]) => {
                let rest = a.bits.binary("bvadd", &b.bits).binary("bvand", &a.bits.like(width - 1));
                Truth(self.shows(a, &or(&b.poison, &rest.is(0))))
            }
            _ => return None,
        })
    }
}

/// A binary operator of Rust, or `=`. It wraps if its left operand is a constant of the IR, and is exact otherwise.
fn arithmetic(operator: &str, a: &Value, b: &Value) -> Value {
    if let (&Value::Known(a), &Value::Known(b)) = (a, b) {
        match operator {
            "+" => return Value::Known(a + b),
            "-" => return Value::Known(a - b),
            ">>" => return Value::Known(a >> b),
            "<" | "<=" | ">" | ">=" => {
                return Value::Truth(
                    (if a == b { operator.ends_with('=') } else { (a < b) == operator.starts_with('<') }).to_string(),
                );
            }
            _ => {}
        }
    }
    let operators = ["=", "<", "<=", ">", ">=", "+", "-", "*", "&", "|", "^", "<<", ">>"];
    let names = [
        "=", "bvslt", "bvsle", "bvsgt", "bvsge", "bvadd", "bvsub", "bvmul", "bvand", "bvor", "bvxor", "bvshl", "bvashr",
    ];
    let index = operators.iter().position(|&known| known == operator).expect("it is an operator");
    let (name, is_test, is_shift) = (names[index], index < 5, index > 10);
    let (left, right) = (a.number(), b.number());
    let widest = left.width.max(right.width);
    match a {
        _ if is_test => Value::Truth(left.resize(widest, true).test(name, &right.resize(widest, true))),
        Value::Int(bits) if is_shift => {
            let is_within = arithmetic("<", b, &Value::Known(bits.width.into())).truth();
            let shifted = bits.binary(if operator == "<<" { name } else { "bvlshr" }, &b.bits(bits.width));
            // Only an amount that was cut to fit can seem to be within the width.
            Value::Int(if right.width <= bits.width {
                shifted
            } else {
                Bits::choose(&is_within, &shifted, &bits.like(0))
            })
        }
        Value::Int(bits) => Value::Int(bits.binary(name, &b.bits(bits.width))),
        _ => {
            let width = match operator {
                "<<" => 129,
                "*" => left.width + right.width,
                _ => widest + 1,
            };
            Value::Number(left.resize(width, true).binary(name, &right.resize(width, true)))
        }
    }
}
