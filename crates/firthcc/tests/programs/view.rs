//! `firth view`, as far as it can be seen without a browser. The folder `pages` has the rest.

use serde_json::Value;

use crate::harness::Project;

fn data_of(page: &str) -> Value {
    let line = page.lines().find_map(|line| line.strip_prefix(r#"<script type="application/json" id="data">"#));
    serde_json::from_str(line.unwrap().strip_suffix("</script>").unwrap()).unwrap()
}

#[test]
fn the_assembly_is_what_the_compiler_writes() {
    let project = Project::with(&["tally.c"]);
    // The numbers of labels depend on the other functions of the file.
    let instruction = |line: &str| {
        let is_instruction = line.starts_with('\t') && !line.starts_with("\t.");
        is_instruction.then(|| line.split(".LF").next().unwrap().to_owned())
    };
    for level in ["-O0", "-O1", "-O2", "-O3", "-Os"] {
        let data = data_of(&project.run(&format!("firth view tally.c -f tally {level} --verify -o -")));
        let shown = data["assembly"].as_array().unwrap().iter().filter_map(|line| instruction(line[0].as_str()?));
        let real = project.run(&format!("firthcc -S {level} tally.c -o - | sed -n '/^tally:/,/cfi_endproc/p'"));
        let real: Vec<String> = real.lines().filter_map(instruction).collect();
        assert!(real.len() > 20);
        assert_eq!(shown.collect::<Vec<_>>(), real, "{level}");
    }
}

#[test]
fn only_the_passes_that_change_something_are_shown() {
    let project = Project::new();
    project.write("a.c", "unsigned tenth(unsigned x) { return x / N; }");
    project.run("firth view a.c -DN=10 && cp a.tenth.html first.html && firth view a.c -DN=10");
    assert_eq!(project.read("a.tenth.html"), project.read("first.html"));
    let data = data_of(&project.run("cat first.html"));
    let passes: Vec<&Value> = data["stages"].as_array().unwrap().iter().map(|stage| &stage["pass"]).collect();
    assert_eq!(passes[0], "lower-abi");
    assert_eq!(passes.iter().filter(|&&pass| pass == "expand-divisions").count(), 1);
    assert!(passes.iter().all(|&pass| pass != "remove-dead-symbols" && pass != "inline"));
}

#[test]
fn a_function_that_cannot_be_shown_gets_a_suggestion() {
    let project = Project::with(&["tally.c"]);
    project.run("echo 'int total, puts(); int tally_all(void) { return puts(total); }' >> tally.c");
    for (arguments, expected) in [
        ("-f taly", "did you mean 'tally'?"),
        ("-f TALLY", "did you mean 'tally' or 'tally_all'?"),
        ("-f zebra", "there is no function 'zebra'"),
        ("-f puts", "'puts' is declared here, but not defined"),
        ("-f total", "'total' is not a function"),
        ("", "name a function with --function\nnote: the file defines 'tally', "),
        ("-f clamp", "was inlined or is dead\nnote: view 'tally' to see it in place, or add --keep"),
        ("-f tally --dot --after vectorize-loops", "no pass 'vectorize-loops' changed the function\nnote: these did"),
        ("-f tally --passes nonsense", "there is no pass 'nonsense'"),
        ("-f tally -o ./tally.c", "the output would overwrite 'tally.c'"),
    ] {
        let errors = project.fail(&format!("firth view tally.c {arguments}"));
        assert!(errors.contains(expected), "{arguments}: {errors}");
    }
    assert_eq!(project.run("ls"), "tally.c\n");
    assert!(project.run("firth view tally.c -f clamp --keep -o -").contains("static int clamp"));
}

#[test]
fn graphs_are_written_for_graphviz() {
    let project = Project::new();
    project.write(
        "a.fir",
        r#"fn @"f\22&"(%p: i64, %q: i64, %n: i32) -> i32 {
        entry:
            store %p, 1: i32
            %next = ptradd i64 %p, 4
            store %next, 2: i32
            %c = ne i32 %n, 0
            branch %c, read chance 0.25, done chance 0.75
        read:
            %x = load i32 %q
            return %x
        done:
            return 0
        }"#,
    );
    let flow = project.run("firth view a.fir --dot --after lower-abi");
    assert!(flow.starts_with(r#"digraph "f\"&amp; after lower-abi" {"#), "{flow}");
    assert!(flow.contains(": runs 0.250\\l%5 = load i32 %arg1\\l") && flow.contains("[label=\"75%\"]"), "{flow}");
    let memory = project.run("firth view - --dot=memory --after lower-abi < a.fir");
    for edge in [r#""%0" -> "sync0""#, r#""%2" -> "sync0""#, r#""sync0" -> "%5""#, r#""initial" -> "%2""#] {
        assert!(memory.contains(edge), "{edge}: {memory}");
    }
    assert!(!memory.contains("ptradd") && project.run("firth view a.fir --dot=data").contains(r#""%arg1" -> "%5""#));
}

#[test]
fn a_profile_gives_the_frequencies() {
    let project = Project::new();
    project.write("a.c", "int main(void) { for (volatile int i = 0; i < 500; i++) {} }");
    project.run("firthcc -O2 -fprofile-generate -c a.c && firthcc -fprofile-generate a.o && ./a.out");
    let graph = project.run("firth view a.c --dot --after lower-abi -- -fprofile-use");
    let frequencies = graph.split("runs ").skip(1).map(|rest| rest.split('\\').next().unwrap().parse::<f32>().unwrap());
    assert_eq!(frequencies.fold(0.0, f32::max).round(), 501.0, "{graph}");
}

#[test]
fn a_source_that_cannot_be_read_is_left_out() {
    let project = Project::new();
    project.write("a.c", "#line 7 \"gone.y\"\nint f(int x) { return x + 1; }");
    assert!(project.run("firth view a.c 2>&1").contains("warning: gone.y: No such file"));
    assert_eq!(data_of(&project.run("cat a.f.html"))["excerpts"][0]["lines"], serde_json::json!([]));
}

#[test]
fn values_and_slots_carry_the_names_of_their_variables() {
    let source = "void use(int *);\nint f(int n) { int buffer[9], triple = n * 3; use(buffer); return triple; }";
    let page = Project::with_files(&[("a.c", source)]).run("firth view a.c -o -");
    assert!(
        page.contains(r#"["$s0","buffer"]"#)
            && page.contains(r#","triple"]"#)
            && page.contains(r#""isMeasured":false"#)
    );
}
