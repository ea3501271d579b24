//! Links `firthcc` at a fixed address. It runs once for each file of a build, and relocating its tables each time would
//! take a fiftieth of a small file's time.

fn main() {
    if std::env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|library| library == "gnu") {
        println!("cargo::rustc-link-arg-bin=firthcc=-no-pie");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
