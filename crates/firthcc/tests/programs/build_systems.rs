//! Build systems and compiler wrappers recognise `firthcc` and build with it.

use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::Command;
use std::time::Duration;

use crate::harness::Project;

/// A program that prints 42, and a library that it calls.
fn two_files() -> Project {
    let project = Project::new();
    project.write("answer.h", "#include <stddef.h>\n#define ANSWER 42\nsize_t answer(void);\n");
    project.write("answer.c", "#include \"answer.h\"\nsize_t answer(void) { return ANSWER; }\n");
    project
        .write("main.c", "#include <stdio.h>\n#include \"answer.h\"\nint main(void) { printf(\"%zu\", answer()); }\n");
    project
}

#[test]
fn probes_get_answers_in_the_forms_of_gcc() {
    let project = Project::new();
    assert!(project.run("firthcc --version").contains("Free Software Foundation"));
    project.run("firthcc -v 2>&1 | grep '^gcc version 12.2.0'");
    assert_eq!(project.run("firthcc -dumpmachine; firthcc -print-prog-name=ld"), "x86_64-linux-gnu\nld\n");
    project.run("test -f $(firthcc -print-libgcc-file-name) -a -f $(firthcc -print-file-name=crt1.o)");
    project.run("firthcc --print-search-dirs | grep '^libraries: =/'");
    project.run("firthcc -Wl,--version | grep 'GNU ld'");
    project.run("firthcc -xc -E -v - < /dev/null 2>&1 | grep -A9 '<...> search starts here' | grep -x ' /usr/include'");
    project.run("echo '#pragma message \"gcc\"' | firthcc -E - | grep -x '#pragma message \"gcc\"'");
    project.run("firthcc -### a.o 2>&1 | grep '^ ld .* a.o ' && test ! -e a.out");
}

#[test]
fn make_rebuilds_when_a_header_changes() {
    let project = two_files();
    project.write("Makefile", "CFLAGS = -O2 -MMD -MP\nmain: main.o answer.o\n-include *.d\n");
    assert_eq!(project.run("make -s -j2 CC=firthcc && ./main"), "42");
    assert_eq!(
        project.run("touch -d 2000-01-01 *.c *.o; sed -i s/42/43/ answer.h; make -s CC=firthcc && ./main"),
        "43"
    );
}

#[test]
fn cmake_builds_a_shared_library() {
    let project = two_files();
    project.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.13)\nproject(answer C)\nfind_library(MATH m REQUIRED)\n\
         add_library(answer SHARED answer.c)\nadd_executable(main main.c)\ntarget_link_libraries(main answer)\n",
    );
    assert!(project.run("CC=firthcc cmake -B out -G Ninja").contains("identification is GNU 12.2.0"));
    assert_eq!(project.run("ninja -C out > log && out/main"), "42");
}

#[test]
fn meson_gets_true_answers() {
    let project = two_files();
    project.write(
        "meson.build",
        "project('answer', 'c')\ncc = meson.get_compiler('c')\n\
         assert(cc.has_function('printf') and not cc.has_function('absent') and cc.sizeof('long') == 8)\n\
         assert(cc.has_argument('-Wshadow') and not cc.has_argument('-Wabsent'))\n\
         executable('main', 'main.c', link_with: library('answer', 'answer.c'))\n",
    );
    project.run("CC=firthcc meson setup out && ninja -C out");
    assert_eq!(project.run("out/main"), "42");
}

#[test]
fn ccache_gets_hits() {
    let project = two_files();
    let statistics = project.run(
        "export CCACHE_DIR=$PWD/cache CCACHE_SLOPPINESS=include_file_ctime,include_file_mtime
         build() { for name in main answer; do ccache firthcc -O2 -MD -c $name.c; done; }
         build && rm *.o && build && sed -i s/42/43/ answer.h && build && ccache --print-stats",
    );
    assert!(statistics.lines().any(|line| line == "direct_cache_hit\t2"), "{statistics}");
    assert_eq!(project.run("firthcc main.o answer.o && ./a.out"), "43");
}

#[test]
fn distcc_compiles_through_a_server() {
    let project = two_files();
    let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap();
    // The server drops root's rights, so it needs a copy of the compiler that anyone can run.
    project.run("chmod 755 . && cp $(command -v firthcc) .");
    let compiler = project.path("firthcc");
    project.write("allowed", &format!("{}\n", compiler.display()));
    let mut server = Command::new("distccd")
        .args(["--daemon", "--no-detach", "--no-fork", "--listen=127.0.0.1", "--allow=127.0.0.1"])
        .args([format!("--port={}", address.port()), "--log-file=/dev/null".to_owned()])
        .env("DISTCC_CMDLIST", project.path("allowed"))
        .spawn()
        .unwrap();
    (0..200)
        .take_while(|_| TcpStream::connect(address).is_err())
        .for_each(|_| std::thread::sleep(Duration::from_millis(50)));
    let settings = format!("DISTCC_HOSTS={address} DISTCC_FALLBACK=0 DISTCC_DIR=$PWD");
    let output = project.output(&format!("{settings} distcc {} -O2 -g -c main.c", compiler.display()));
    server.kill().unwrap();
    server.wait().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(project.run("firthcc main.o answer.c && ./a.out"), "42");
}
