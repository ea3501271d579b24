//! Z3, and the ways in which it is asked.

use easy_smt::{Context, ContextBuilder};

use crate::formula::Problem;
use crate::pointwise::Pointwise;
use crate::terms::Terms;
use crate::{numbers, products};

/// The seconds for a proof. That is far more than any takes, and only ends a search in vain.
pub const PATIENT: u32 = 60;

/// The seconds for a question to which no answer is as good as the expected one.
pub const HASTY: u32 = 1;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Method {
    /// Brings bit vectors into the normal form of a ring.
    Algebra,
    Pointwise,
    Numbers,
    /// Searches bit by bit. It alone finds real counterexamples.
    Bits,
}

impl Method {
    /// What to try, in order. A search through wide products never ends, and one through wide shifts is slow.
    pub fn suiting(problem: &Problem, claim: &str) -> &'static [Method] {
        let terms = Terms::of(problem, claim);
        match () {
            _ if problem.compares_sums || terms.widest(&["bvmul", "bvudiv", "bvurem", "bvsdiv", "bvsrem"]) >= 8 => {
                &[Method::Algebra, Method::Numbers, Method::Bits]
            }
            _ if terms.widest(&["bvshl", "bvlshr", "bvashr"]) >= 32 => {
                &[Method::Algebra, Method::Pointwise, Method::Bits]
            }
            _ => &[Method::Algebra, Method::Bits],
        }
    }
}

pub struct Solver(Context);

impl Solver {
    pub fn new() -> Solver {
        let arguments = ["-smt2", "-in", "smt.arith.solver=2"];
        Solver(ContextBuilder::new().solver("z3").solver_args(arguments).build().expect("z3 is installed"))
    }

    fn ask(&mut self, command: &str) -> String {
        self.0.raw_send(self.0.atom(command)).unwrap();
        let answer = self.0.raw_recv().unwrap();
        self.0.display(answer).to_string()
    }

    /// Whether what `script` asserts can hold: `sat` with the values of `shown`, `unsat`, or `unknown`.
    pub fn run(&mut self, script: &str, tactic: &str, shown: &str, seconds: u32) -> String {
        let check = format!("(check-sat-using (try-for {tactic} {seconds}000))");
        let mut answer = self.ask(&format!("(set-option :print-success false) (push) {script} {check}"));
        assert!(!answer.starts_with("(error"), "{answer}");
        if answer == "sat" && !shown.is_empty() {
            answer = format!("sat {}", self.ask(&format!("(get-value ({shown}))")));
        }
        self.0.raw_send(self.0.atom("(pop)")).unwrap();
        answer
    }

    /// Whether the premises and a claim can hold together.
    pub fn check(&mut self, problem: &Problem, claim: &str, method: Method, seconds: u32) -> String {
        let shown = || Vec::from_iter(problem.unknowns.iter().map(|unknown| unknown.0.as_str())).join(" ");
        match method {
            Method::Algebra => {
                let tactic = "(then simplify solve-eqs (using-params simplify :som true))";
                self.run(&problem.script(claim), tactic, "", seconds)
            }
            Method::Bits => self.run(
                &problem.script(claim),
                "(then simplify solve-eqs simplify max-bv-sharing bit-blast sat)",
                &shown(),
                seconds,
            ),
            Method::Pointwise => {
                self.run(&numbers::encode(&Terms::of(problem, claim), Some(Pointwise::default())), "smt", "", seconds)
            }
            Method::Numbers => {
                let tactic = "(then (using-params simplify :som true :som_blowup 1000000 :arith_lhs true :gcd_rounding true) \
                    (using-params smt :arith.nl false))";
                let script = format!("{}{}", products::LEMMAS, numbers::encode(&Terms::of(problem, claim), None));
                self.run(&script, tactic, "", seconds)
            }
        }
    }
}
