//! The flags that promise safety.

use crate::harness::Project;

const ABORTED: &str = "134\n";
const FAULTED: &str = "139\n";

fn status(project: &Project, flags: &str, argument: &str) -> String {
    project.run(&format!("firthcc {flags} hardening.c -o a && (ulimit -c 0; ./a {argument}; echo $?)"))
}

#[test]
fn the_canary_catches_an_overflow() {
    let project = Project::with(&["hardening.c"]);
    for flags in ["-O0 -fstack-protector-strong", "-O2 -fstack-protector-strong"] {
        assert_eq!([status(&project, flags, "16"), status(&project, flags, "40")], ["0\n", ABORTED], "{flags}");
    }
}

#[test]
fn a_probed_stack_cannot_jump_over_its_guard_page() {
    let project = Project::with(&["hardening.c"]);
    for (level, way) in [("-O0", "frame"), ("-O0", "array"), ("-O2", "frame"), ("-O2", "array")] {
        assert_eq!(status(&project, level, way), "0\n", "{level} {way}");
        assert_eq!(status(&project, &format!("{level} -fstack-clash-protection"), way), FAULTED, "{level} {way}");
    }
}

#[test]
fn indirect_targets_are_marked_and_the_object_says_so() {
    let project = Project::with(&["data.c"]);
    let listing = project.run("firthcc -w -O2 -fcf-protection -c data.c && objdump --disassemble=jump data.o");
    assert_eq!(listing.matches("endbr64").count(), 5, "the entry and four labels\n{listing}");
    assert!(project.run("readelf -n data.o").contains("IBT, SHSTK"));
}
