//! Straight code: points and complex numbers, members of structures, and checked arithmetic.

use firth_ir::random::Random;

const FIELDS: [&str; 4] = ["x", "y", "z", "w"];

/// Arithmetic on points, some of which are one and the same. An inlined helper has `restrict` parameters.
pub fn geometry(random: &mut Random, n: usize) -> String {
    let (ty, count) = random.pick(&[("float", 2), ("double", 2), ("double", 2), ("double", 3), ("float", 4)]);
    // `#` is each field, and `@` the one that it is paired with.
    let each = |text: &str| -> String {
        (0..count).map(|field| text.replace('#', FIELDS[field]).replace('@', FIELDS[(field ^ 1) % count])).collect()
    };
    let mut body = each("a.# = p->#; b.# = q->#; c.# = r->#;");
    for _ in 0..3 + random.below(5) {
        let step = match random.below(12) {
            0 | 1 => "t.x = A.x * B.x - A.y * B.y; t.y = A.x * B.y + A.y * B.x; C.x = t.x; C.y = t.y;".to_owned(),
            2 | 3 => each("C.# = A.# + B.# * s;"),
            4 => each("t.# = A.@ - B.#;") + "C = t;",
            5 => "s = A.x * B.x + A.y * B.y;".to_owned(),
            6 | 7 => each("P[1].# = A.# + B.#;") + &each("P[2].# = A.# - B.#;"),
            8 => each("P->#  -= A.# * s;"),
            9 => each("C.# = A.# / (B.# * B.# + 1);"),
            10 => random.pick(&["KEEP(A.x);", "if (A.y > 0) s = B.x;", "C.y = P->x;"]).to_owned(),
            _ => each("C.# = A.# < B.# ? A.# : P->@;"),
        };
        let step = step.replace("P[", "Q[").replace("P->", "Q->").replace('Q', random.pick(&["p", "q", "r"]));
        body += &["A.", "B.", "C.", "C "]
            .iter()
            .fold((step, ""), |(step, last), name| {
                let chosen = if *name == "C " { last } else { random.pick(&["a", "b", "c"]) };
                (step.replace(name, &format!("{chosen}{}", &name[1..])), chosen)
            })
            .0;
    }
    let (fields, last) = (each(&format!("{ty} #;")), each("r[3].# = a.# * b.# + c.#;"));
    let added: String =
        (0..count).map(|lane| format!("to[{lane}] = to[{lane}] * from[{lane}] + from[{lane}];")).collect();
    format!(
        "typedef struct {{ {fields} }} point_{n};
        static inline void add_{n}({ty} *restrict to, {ty} *restrict from) {{ {added} }}
        APART {ty} work_{n}(point_{n} *p, point_{n} *q, point_{n} *r, {ty} s, {ty} **pair) {{
            point_{n} a, b, c, t = {{0}};
            {body} {last}
            KEEP(s);
            add_{n}(pair[0], pair[1]);
            return s;
        }}
        void test_{n}(void) {{
            for (int round = 0; round < 20; round++) {{
                union {{ point_{n} points[12]; {ty} numbers[48]; }} all;
                {ty} rows[2][4], *pair[] = {{rows[0], rows[1]}};
                fill_{ty}(all.numbers, 48); fill_{ty}(rows[0], 4); fill_{ty}(rows[1], 4);
                int p = below(8), q = below(8), r = below(8);
                KEEP(work_{n}(all.points + p, all.points + q, all.points + r, 0.75, pair));
                digest(&all, sizeof all); digest(rows, sizeof rows);
            }}
        }}\n"
    )
}

/// Accesses to the members of three structures. One holds another, and two have a common initial sequence and share a
/// union. Plain pointers lead to any member.
pub fn members(random: &mut Random, n: usize) -> String {
    let ty = random.pick(&["unsigned", "unsigned long", "unsigned short"]);
    let places = [
        "a->kind",
        "a->m",
        "other->kind",
        "other->m",
        "other->list[i]",
        "a->list[1]",
        "b->kind",
        "b->rest",
        "c->own",
        "c->inner.m",
        "c->inner.kind",
        "c->inner.list[i]",
        "*plain",
        "*byte",
    ];
    let mut body = String::new();
    for _ in 0..24 {
        let [to, from] = [(); 2].map(|()| random.pick(&places));
        body += &match random.below(10) {
            0 => "c->inner = *other;".to_owned(),
            1 => format!("for (int k = 0; k < n; k++) {to} += {from};"),
            2..=5 => format!("{to} = total + {from};"),
            _ => format!("total = total * 31 + {from};"),
        };
    }
    format!(
        "struct a{n} {{ {ty} kind, m, list[2]; }};
        struct b{n} {{ {ty} kind; unsigned char rest; }};
        struct c{n} {{ {ty} own; struct a{n} inner; }};
        union u{n} {{ struct a{n} a; struct b{n} b; }};
        APART unsigned long work_{n}(struct a{n} *a, struct a{n} *other, struct b{n} *b, struct b{n} *peer,
                                     struct c{n} *c, {ty} *plain, unsigned char *byte, int i, int n) {{
            unsigned long total = 1;
            {body}
            a->kind += 3;
            return total + peer->kind;
        }}
        void test_{n}(void) {{
            static union u{n} u; static struct b{n} b; static struct c{n} c;
            for (int round = 0; round < 60; round++) {{
                struct a{n} *as[] = {{&u.a, &c.inner}};
                {ty} *plains[] = {{&u.a.m, &b.kind, &c.own, &c.inner.m, &c.inner.list[1]}};
                int a = below(2), other = below(2), plain = below(5), byte = below(5), i = below(2), count = below(4);
                KEEP(work_{n}(as[a], as[other], &b, &u.b, &c, plains[plain], (unsigned char *)plains[byte], i, count));
            }}
        }}\n"
    )
}

/// Operations that are checked for overflow, with their results used before, in and after what the check decides.
pub fn checked(random: &mut Random, n: usize) -> String {
    let ty = random.pick(&["int", "long", "unsigned", "unsigned long", "short"]);
    let mut body = String::new();
    for _ in 0..5 {
        let [left, right] = [random.pick(&["a", "b", "r", "*p"]), random.pick(&["a", "b", "p[1]", "1", "7", "-3"])];
        let test = format!("__builtin_{}_overflow({left}, ({ty}){right}, &r)", random.pick(&["add", "sub", "mul"]));
        body += &match random.below(7) {
            0 => format!("if ({test}) return total;"),
            1 => format!("if ({test}) KEEP(r); else a ^= r;"),
            2 => format!("total += {test};"),
            3 => format!("b = {test} ? 5 : r;"),
            4 => format!("{{ int failed = {test}; *p = r; if (failed) total++; }}"),
            5 => format!("for (int k = 0; k < 40; k++) {{ if ({test}) break; a = r; total += k; }}"),
            _ => format!("if (!{test} && r > a) KEEP(r);"),
        };
        body += "total = total * 3 + r;";
    }
    format!(
        "APART unsigned long work_{n}({ty} a, {ty} b, {ty} *p) {{
            unsigned long total = 0; {ty} r = 2;
            {body}
            return total + a + b;
        }}
        void test_{n}(void) {{
            for (int round = 0; round < 300; round++) {{
                {ty} values[4];
                for (int i = 0; i < 4; i++) values[i] = edge();
                KEEP(work_{n}(values[2], values[3], values)); KEEP(values[0]);
            }}
        }}\n"
    )
}
