//! A C compiler that takes GCC's options.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // The heap lies in huge pages, and handing a part of one back would split it. The process is short-lived anyway.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, -1);
    firthcc::main()
}
