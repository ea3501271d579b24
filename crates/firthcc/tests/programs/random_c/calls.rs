//! Calls of the library's sines, and of functions that only their own file knows.

use firth_ir::random::Random;

/// Sines and cosines among stores and looks at `errno`. An infinite angle sets that.
pub fn sines(random: &mut Random, n: usize) -> String {
    let (ty, suffix) = random.pick(&[("float", "f"), ("double", "")]);
    let mut body = String::new();
    for place in 0..8 {
        let call = format!("{}{suffix}({})", random.pick(&["sin", "cos"]), random.pick(&["a", "a", "b", "*out"]));
        body += &format!("out[{}] = {call};", place + random.below(2));
        body += random.pick(&[
            "",
            "",
            "",
            "errno = 0;",
            "errors = errors * 2 + !errno;",
            "*cleared = 0;",
            "if (b > 0) a = b;",
        ]);
    }
    format!(
        "APART int work_{n}({ty} a, {ty} b, {ty} *out, int *cleared) {{
            int errors = 0; {body}
            return errors * 2 + !errno;
        }}
        void test_{n}(void) {{
            for (int round = 0; round < 12; round++) {{
                {ty} all[11]; int other;
                fill_{ty}(all, 11);
                errno = 0;
                KEEP(work_{n}(round % 3 ? all[9] : INFINITY, all[10], all, round % 2 ? &errno : &other));
                for (int i = 0; i < 11; i++) KEEP(isnan(all[i]) ? 0 : all[i]);
            }}
        }}\n"
    )
}

/// A chain of local functions that take large structures and keep many values across their calls. One is variadic.
pub fn local(random: &mut Random, n: usize) -> String {
    let types = ["double", "double", "float", "unsigned long", "unsigned", "unsigned char", "short"];
    let fields: String = (0..6).map(|field| format!("{} f{field};", random.pick(&types))).collect();
    let mut text = format!(
        "typedef struct {{ {fields} long end[2]; }} big_{n};
        static double any_{n}(double first, int count, ...) {{
            va_list list; va_start(list, count);
            first += va_arg(list, int);
            while (count--) first = first / 2 + va_arg(list, double);
            return first;
        }}\n"
    );
    for level in 0..4 {
        let mut field = || format!("{}.f{}", random.pick(&["p", "q"]), random.below(6));
        let (first, second, third, written) = (field(), field(), field(), field());
        let call = |arguments| if level == 0 { "x".to_owned() } else { format!("step_{n}_{}({arguments})", level - 1) };
        let made = format!("(big_{n}){{k, 2, k + 1, 4, 5, k / 2}}");
        let inner = call(format!("k + 1, {}, x * 2, {made}", random.pick(&[&made, &made, "q"])));
        let end = match random.below(5) {
            0 => format!("return {inner};"),
            1 => format!("{written} += 1; return {inner} + {written};"),
            2 => format!("return any_{n}(x, 0, k) + any_{n}(kept, 9, k, x, 1., 2., 3., 4., 5., 6., 7., kept);"),
            _ => format!("double got = {inner}; return got * kept + x + count * k;"),
        };
        text += &format!(
            "__attribute__((noinline)) static double step_{n}_{level}(int k, big_{n} p, double x, big_{n} q) {{
                double kept = {first} * 0.5 + {second}; long count = k * 3 + {third};
                x += kept; {end}
            }}\n"
        );
    }
    text + &format!(
        "void test_{n}(void) {{
            big_{n} p = {{1, 2, 3, 4, 5, 6}}, q = {{7, 8, 9, 10, 11, 12}};
            for (int round = 0; round < 5; round++) {{
                int k = below(20);
                KEEP(step_{n}_3(k, p, round, q) + k); KEEP(step_{n}_1(round, q, k, p));
                p.f1++; q.f4++;
            }}
        }}\n"
    )
}
