//! Random functions of the shapes that the facts and the summaries reason about, which the general generator seldom makes.

use std::fmt::Write;

use firth_ir::random::{Random, seeds};
use firth_ir::text::parse;
use firth_opt::Options;

use crate::{behaviour, only, optimized};

/// Wants `f` to do the same on each argument after the passes. Says whether they changed more than a commit does.
fn keeps_meaning(source: &str, passes: &[&str], args: impl Iterator<Item = u128>) -> bool {
    let before = parse(source).unwrap_or_else(|error| panic!("{error}\n{source}"));
    let after = optimized(&before, if passes.is_empty() { Options::default() } else { only(passes) });
    for arg in args {
        let [expected, got] = [&before, &after].map(|module| behaviour(module, "f", &[Some(arg)], None));
        assert!(expected.outcome.is_ok() && got.refines(&expected), "{arg}: {expected:?}, {got:?}\n{source}\n{after}");
    }
    after.to_string() != optimized(&before, only(&[])).to_string()
}

/// Writes a loop over bytes whose branches, selects and steps all concern the same few values.
struct Writer {
    random: Random,
    text: String,
    count: usize,
}

impl Writer {
    fn constant(&mut self) -> String {
        self.random.pick(&[0, 0, 0, 1, 1, 2, 3, 4, 8, 10, 100, 127, -128, -1, -2]).to_string()
    }

    fn line(&mut self, right_side: String) -> String {
        self.count += 1;
        writeln!(self.text, "    %v{} = {right_side}", self.count).unwrap();
        format!("%v{}", self.count)
    }

    fn value(&mut self, depth: u32) -> String {
        let variable = self.random.pick(&["%n", "%i", "%i", "%j"]).to_owned();
        match if depth == 0 { 0 } else { self.random.below(9) } {
            0..=3 => variable,
            4 => {
                let (test, left, right) = (self.test(), self.value(depth - 1), self.constant());
                self.line(format!("select i8 {test}, {left}, {right}"))
            }
            5 => {
                let (op, left) = (self.random.pick(&["smin", "smax", "umin", "umax"]), self.value(depth - 1));
                self.line(format!("{op} i8 {left}, {variable}"))
            }
            _ => self.step(&variable),
        }
    }

    fn step(&mut self, variable: &str) -> String {
        let (op, right) = (self.random.pick(&["add", "add", "add", "and", "or", "mul"]), self.constant());
        self.line(format!("{op} i8 {variable}, {right}"))
    }

    fn test(&mut self) -> String {
        let op = self.random.pick(&["eq", "ne", "slt", "slt", "sle", "ult", "ule", "sadd_overflows", "umul_overflows"]);
        let depth = self.random.below(2) as u32;
        let mut sides = [self.value(depth), if self.random.one_in(3) { self.value(0) } else { self.constant() }];
        sides.rotate_left(self.random.below(2));
        self.line(format!("{op} i8 {}, {}", sides[0], sides[1]))
    }

    fn function(mut self) -> String {
        let (first, other, guard) = (self.constant(), self.constant(), self.random.pick(&["slt", "ult", "ne"]));
        self.text += &format!("fn @observe\nfn @f(%n: i8) {{\nentry:\n    %any = {guard} i8 {first}, %n\n");
        self.text += &format!("    branch %any, b0({first}, {other}, 9), done\nb0(%i: i8, %j: i8, %fuel: i32):\n");
        for block in 1..5 {
            let (test, value) = (self.test(), self.value(2));
            self.text += &format!("    call @observe({value}: i8)\n    branch {test}, b{block}, join(%j)\nb{block}:\n");
        }
        let changed = self.value(1);
        self.text += &format!("    jump join({changed})\njoin(%k: i8):\n    %left = sub i32 %fuel, 1\n");
        self.text += "    %spent = eq i32 %left, 0\n    branch %spent, done, latch\nlatch:\n";
        let next = self.step("%i");
        let more = if self.random.one_in(2) { self.line(format!("{guard} i8 {next}, %n")) } else { self.test() };
        self.text + &format!("    branch {more}, b0({next}, %k, %left), done\ndone:\n    return\n}}\n")
    }
}

#[test]
fn what_the_facts_decide_is_so() {
    let passes = ["decide-branches", "propagate-constants", "thread-jumps"];
    let mut changes = [0; 3];
    for seed in seeds(0..150) {
        let source = Writer { random: Random::new(seed), text: String::new(), count: 0 }.function();
        for (pass, count) in passes.iter().zip(&mut changes) {
            let args = [0, 1, 2, 3, 4, 5, 9, 11, 100, 127, 128, 129, 254, 255];
            *count += u32::from(keeps_meaning(&source, &[pass], args.into_iter()));
        }
    }
    assert!(changes.iter().all(|&count| count > 10), "{changes:?}");
}

/// A function that reads, writes, keeps and passes on its pointers at random, and may call those before it.
fn accessing_function(random: &mut Random, index: usize, is_last: bool) -> String {
    let head =
        if is_last { "f(%x: i64) {".to_owned() } else { format!("g{index}(%p: i64, %q: i64) internal noinline {{") };
    let mut text = format!("fn @{head}\n    $s size 4 align 4\n    $t size 4 align 4\nentry:\n");
    let mut pointers =
        Vec::from(if is_last { ["@a", "@b", "$s", "$t"] } else { ["@a", "@b", "%p", "%q"] }.map(String::from));
    if is_last {
        text += "    store $s, 1: i32\n    store $t, 2: i32\n";
    }
    for step in 0..if is_last { 14 } else { 1 + random.below(3) } {
        let [first, second] = [(); 2].map(|()| pointers[random.below(pointers.len())].clone());
        text += &match random.below(10) {
            0..=2 => format!("    store {first}, {}: i32\n", 100 * index + step),
            3 | 4 if is_last => format!("    %v{step} = load i32 {first}\n    call @observe(%v{step}: i32)\n"),
            3 | 4 => format!("    %v{step} = load i32 {first}\n    store {second}, %v{step}\n"),
            5 => format!("    store @kept, {first}\n"),
            6 => {
                pointers.push(format!("%v{step}"));
                format!("    %v{step} = load i64 @kept\n")
            }
            _ if index > 0 => format!("    call @g{}({first}: i64, {second}: i64)\n", random.below(index)),
            _ => String::new(),
        };
    }
    for (step, pointer) in pointers.iter().enumerate().filter(|_| is_last) {
        text += &format!("    %last{step} = load i32 {pointer}\n    call @observe(%last{step}: i32)\n");
    }
    text + "    return\n}\n"
}

#[test]
fn calls_touch_no_more_than_their_summaries_say() {
    for seed in seeds(0..150) {
        let mut random = Random::new(seed);
        let mut source = "fn @observe\ndata @a internal align 4 size 4\ndata @b align 4 size 4\n".to_owned();
        source += "data @kept align 8 size 8 [0: @b]\n";
        source.extend((0..4).map(|index| accessing_function(&mut random, index, index == 3)));
        keeps_meaning(&source, &[], [0].into_iter());
    }
}

#[test]
fn tests_of_divisibility_are_exact() {
    for seed in seeds(0..60) {
        let mut random = Random::new(seed);
        let (bits, op) = (random.pick(&[8, 16, 32, 64]), random.pick(&["srem", "urem"]));
        let (divisor, mask) = (2 + random.below(126) as u128, u128::MAX >> (128 - bits));
        let source = format!(
            "fn @f(%x: i{bits}) -> i32 {{\nentry:\n    %left = {op} i{bits} %x, {divisor}\n    \
             %test = {} i{bits} %left, 0\n    %r = zext i32 %test\n    return %r\n}}\n",
            random.pick(&["eq", "ne"])
        );
        // Every number around zero, and around the place where the signed ones wrap.
        let args =
            [0, mask / 2].into_iter().flat_map(|middle| (0..260).map(move |step| (middle + mask + step - 129) & mask));
        assert!(keeps_meaning(&source, &["expand-divisions"], args) || divisor.is_power_of_two());
    }
}

/// A recursive function with a quick exit, which divides by its second parameter. It is called in a loop.
fn callee_and_loop(random: &mut Random) -> String {
    let mut text =
        "fn @observe\ndata @state align 4 size 4\nfn @g(%depth: i32, %by: i32) -> i32 {\nentry:\n".to_owned();
    text += "    %old = load i32 @state\n    %done = sle i32 %depth, %old\n    branch %done, quick, slow\n";
    text += &format!("quick:\n    store @state, {}: i32\n    return %old\nslow:\n", random.below(3));
    text.extend((0..50).map(|step| format!("    call @observe({step}: i32)\n")));
    text += "    %part = udiv i32 100, %by\n    %less = sub i32 %depth, 1\n";
    text += &format!("    %rest = call @g(%less: i32, {}: i32) -> i32\n", random.pick(&["%by", "%by", "%depth", "7"]));
    text += "    %sum = xor i32 %part, %rest\n    return %sum\n}\n";
    text += "fn @f(%n: i32) {\nentry:\n    jump again(1)\nagain(%i: i32):\n";
    for step in 0..=random.below(5) {
        let by = random.pick(&["2", "3", "3", "5", "7", "9", "%i"]);
        text += &format!("    %r{step} = call @g(%i: i32, {by}: i32) -> i32\n    call @observe(%r{step}: i32)\n");
    }
    text + "    %next = add i32 %i, 1\n    %more = slt i32 %next, %n\n    branch %more, again(%next), done\ndone:\n    return\n}\n"
}

#[test]
fn copies_and_quick_exits_do_what_their_functions_do() {
    let (mut copies, mut quick_exits) = (0, 0);
    for seed in seeds(0..20) {
        let before = parse(&callee_and_loop(&mut Random::new(seed))).unwrap();
        let settings = firth_ir::Settings { level: firth_ir::Level::O3, ..Default::default() };
        let after = optimized(&before, Options { settings, ..Options::default() });
        let [expected, got] = [&before, &after].map(|module| behaviour(module, "f", &[Some(5)], None));
        assert!(expected.outcome.is_ok() && got.refines(&expected), "seed {seed}:\n{after}");
        copies += u32::from(after.to_string().contains("@g.constant"));
        quick_exits += u32::from(after.to_string().contains("-> i32 noinline"));
    }
    assert!(copies > 5 && quick_exits > 5, "{copies} {quick_exits}");
}
