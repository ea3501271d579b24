//! `-fcoalesce=`, `-fcopy-stats` and `firth coalesce`.

use serde_json::Value;

use crate::harness::Project;

const HEURISTICS: [&str; 5] = ["none", "preference", "units", "chunks", "optimistic"];

fn figure(figures: &Value, name: &str) -> u64 {
    figures[name].as_u64().unwrap_or(0)
}

#[test]
fn every_coalescer_compiles_the_same_program() {
    let project = Project::with(&["copies.c"]);
    let expected = project.run("gcc copies.c && ./a.out");
    for name in HEURISTICS.iter().chain(&["ilp"]) {
        assert_eq!(project.run(&format!("firthcc -O2 -fverify -fcoalesce={name} copies.c && ./a.out")), expected);
    }
    let moves =
        |name: &str| project.run(&format!("firthcc -O2 -S -o - -fcoalesce={name} copies.c")).matches("mov").count();
    assert!(moves("ilp") < moves("none"));
    assert!(project.fail("firthcc -fcoalesce=best copies.c").contains("optimistic"));
}

#[test]
fn the_costs_are_in_order() {
    let project = Project::with(&["copies.c"]);
    for weights in ["frequency", "loop-depth", "unit"] {
        let command = format!("firth coalesce copies.c --steps 20000000 --json -- -fcopy-weights={weights}");
        let report = project.json(&command);
        assert!(figure(&report["total"], "phis") >= 4 && figure(&report["total"], "ilp.proven") > 0);
        for figures in report["problems"].as_array().unwrap().iter().map(|problem| &problem["figures"]) {
            for name in HEURISTICS {
                let heuristic = format!("solvers.{name}.cost");
                let names = ["cost.inevitable", "cost.lower_bound", "solvers.ilp.cost", &heuristic, "cost.maximum"];
                assert!(names.map(|name| figure(figures, name)).is_sorted(), "{name}: {figures}");
            }
        }
    }
}

#[test]
fn a_build_writes_statistics_that_can_be_summed() {
    let project = Project::with(&["copies.c"]);
    project.run("firthcc -O2 -c copies.c -o plain.o && firthcc -O2 -c -fcopy-stats copies.c && cmp plain.o copies.o");
    let nodes = |files: &str| {
        let report = project.json(&format!("firth coalesce {files} --json"));
        figure(&report["total"], "nodes")
    };
    assert!(nodes("copies.copies.json") > 0);
    assert_eq!(nodes("copies.copies.json copies.c"), 2 * nodes("copies.copies.json"));
}

#[test]
fn the_first_version_of_the_statistics_is_read() {
    let project = Project::with(&["version-1.copies.json"]);
    let table = project.run("firth coalesce version-1.copies.json --html page.html");
    let row = table.lines().find(|line| line.starts_with("preference")).unwrap();
    assert_eq!(row.split_whitespace().collect::<Vec<_>>(), ["preference", "200", "0.0", "200", "75.00%", "0/1"]);
    let page = String::from_utf8(project.read("page.html")).unwrap();
    assert!(page.contains("Measured on the statistics in version-1.copies.json"));
    assert!(page.contains("a&amp;b.c: &lt;f&gt;") && page.matches("<svg").count() == 4 && !page.contains("NaN"));
}

#[test]
fn bad_statistics_are_refused() {
    let project = Project::new();
    project.write("other.json", "[]");
    project.write("later.json", r#"{"format": "firth-copy-statistics", "version": 2, "problems": []}"#);
    assert!(project.fail("firth coalesce other.json").contains("'other.json': it holds no copy statistics"));
    assert!(project.fail("firth coalesce later.json").contains("its version is 2"));
    assert!(project.fail("firth coalesce missing.json").contains("cannot read 'missing.json'"));
}
