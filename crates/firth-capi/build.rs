//! Keeps the shared library loaded after `dlclose`, since the threads that it has started may still be waiting in it.

fn main() {
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
}
