//! Searches, nests, and loops with several totals.

use firth_ir::random::Random;

/// A search through arrays that end at an unmapped page. If an element stops it, its bound may lie far beyond them.
pub fn search(random: &mut Random, n: usize) -> String {
    let ty = random.pick(&["char", "unsigned char", "short", "int", "unsigned", "long", "float"]);
    let stops = random.pick(&["*A == x", "*A != *B", "*A > 6", "(*A & 8) != 0", "*A == x || *A == 0", "*A - *B != 0"]);
    let stops = if ty == "float" { "*A == x" } else { stops };
    let (indexed, pointed) =
        (stops.replace("*A", "a[i]").replace("*B", "b[i]"), stops.replace('A', "p").replace('B', "b"));
    let body = match random.below(4) {
        0 => format!("for (int i = 0; i < n; i++) if ({indexed}) return i; return -1;"),
        1 => format!("long i = 0; while (i != n && !({indexed})) i++; return i;"),
        2 => format!("{ty} *p = a; for (; p < a + n; p++, b++) if ({pointed}) break; return p - a;"),
        _ => format!("long i = 0; do {{ if ({indexed}) return 2 * i; }} while (++i < n); return -i;"),
    };
    format!(
        "APART long find_{n}({ty} *a, {ty} *b, long n, {ty} x) {{ {body} }}
        void test_{n}(void) {{
            char *ends[] = {{fenced(), fenced()}};
            for (int round = 0; round < 200; round++) {{
                int length = 1 + below(round % 4 ? 70 : 8000 / sizeof({ty})), stop = below(length + length / 4);
                {ty} *a = ({ty} *)ends[0] - length - below(2) * below(20);
                {ty} *b = ({ty} *)ends[1] - length - below(2) * below(20);
                for (int i = 0; i < length; i++) a[i] = b[i] = 1 + i % 5;
                if (stop < length) a[stop] = 9;
                KEEP(find_{n}(a, b, stop < length && below(2) ? 100000 : length, 9));
            }}
        }}\n"
    )
}

/// A nest of loops over arrays that are apart in some calls and overlap in others.
pub fn nest(random: &mut Random, n: usize) -> String {
    let ty = random.pick(&["float", "double"]);
    let element =
        random.pick(&["a[i * n + k]", "a[k * m + i]", "a[i + k]", "rows[i][k]", "a[n - k + i]", "a[k * step + 40]"]);
    let term = format!("{element} * {}", random.pick(&["x[k]", "x[k]", "x[i]", "x[n - k]"]));
    let inner = "for (int k = 0; k < n; k++)";
    let body = match random.below(7) {
        0 => format!("{ty} s = 0; {inner} s += {term}; y[i] = s;"),
        1 => format!("{ty} s = y[i] * 2; {inner} s -= {term}; y[i] = s;"),
        2 => format!("y[i] = 0; {inner} y[i] += {term};"),
        3 => format!("{ty} s = 1, t = 0; {inner} s += {term}, t += {element}; y[2 * i] = s; y[2 * i + 1] = t;"),
        4 => format!("{ty} s = 0; {inner} s += {term}; total = total / 2 + s;"),
        5 => format!("{ty} s = total; {inner} s += {term}; total = s / 64;"),
        _ => format!("{inner} y[k] += {term} / 64;").replace("/ 64", "* 0.01f"),
    };
    format!(
        "APART {ty} nest_{n}({ty} *y, {ty} *a, {ty} *x, {ty} **rows, int m, int n, int step) {{
            {ty} total = 0;
            for (int i = 0; i < m; i++) {{ {body} }}
            return total;
        }}
        void test_{n}(void) {{
            for (int round = 0; round < 60; round++) {{
                {ty} all[600], *rows[16];
                fill_{ty}(all, 600);
                for (int i = 0; i < 600; i++) all[i] /= 8;
                for (int i = 0; i < 16; i++) rows[i] = all + below(300);
                {ty} *y = all + (round % 2 ? 500 : below(round % 4 ? 60 : 360));
                KEEP(nest_{n}(y, all + 20, all + 320, rows, below(16), below(14), below(5) - 2));
                digest(all, sizeof all);
            }}
        }}\n"
    )
}

/// A loop with a total for each field of a record.
pub fn totals(random: &mut Random, n: usize) -> String {
    let (ty, count) =
        random.pick(&[("float", 2), ("float", 4), ("double", 2), ("double", 3), ("unsigned", 4), ("float", 8)]);
    let update = random.pick(&[
        "t# += p[#] * w;",
        "t# = t# * w + p[#];",
        "t# = p[#] < t# ? p[#] : t#;",
        "t# -= (p[#] - w) * p[#];",
    ]);
    let extra = random.pick(&["", "", "out[9] = t0;", "other += t1;", "out[#] = t#;"]);
    let each = |text: &str| (0..count).map(|field| text.replace('#', &field.to_string())).collect::<String>();
    let (starts, updates, extras, ends) =
        (each(&format!("{ty} t# = out[#];")), each(update), each(extra), each("KEEP(t#);"));
    format!(
        "APART void totals_{n}({ty} *out, {ty} *p, {ty} *weights, int n) {{
            {ty} other = 0; {starts}
            for (int i = 0; i < n; i++, p += 9) {{ {ty} w = weights[i]; {updates} {extras} }}
            KEEP(other); {ends}
        }}
        void test_{n}(void) {{
            for (int round = 0; round < 20; round++) {{
                {ty} all[200];
                fill_{ty}(all, 200);
                totals_{n}(all + below(180), all, all + 150, below(12));
                digest(all, sizeof all);
            }}
        }}\n"
    )
}
