//! A C compiler that takes GCC's options.

#[global_allocator]
static HEAP: firthcc::Heap = firthcc::Heap;

fn main() -> std::process::ExitCode {
    firthcc::main()
}
