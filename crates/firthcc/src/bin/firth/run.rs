//! `firth run`: compiles a program into this process, and becomes it.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString, OsString, c_char, c_int};
use std::os::unix::ffi::OsStringExt;
use std::sync::OnceLock;
use std::{iter, ptr};

use firth::{Code, Jit, Target, Threads};

use crate::input::Input;

type Main = extern "C" fn(c_int, *mut *mut c_char, *mut *mut c_char) -> c_int;

/// The program is never freed: its threads and its `atexit` functions may run until the process ends.
static PROGRAM: OnceLock<Code> = OnceLock::new();

unsafe extern "C" {
    static mut environ: *mut *mut c_char;
    fn at_quick_exit(function: extern "C" fn()) -> c_int;
}

#[derive(clap::Args)]
pub struct Arguments {
    /// Load a shared library besides libc and libm: a path, or NAME for libNAME.so
    #[arg(short, value_name = "NAME")]
    library: Vec<String>,
    #[command(flatten)]
    input: Input,
    /// The program's arguments
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

/// Returns only if the program cannot be started.
pub fn run(Arguments { library, input, arguments }: Arguments, threads: Threads) -> Result<(), String> {
    // These are always loaded, and their `.so` files are scripts for the linker or missing.
    let libraries = library.iter().map(String::as_str).filter(|name| !matches!(*name, "c" | "m" | "pthread" | "dl"));
    iter::once("libm.so.6").chain(libraries).try_for_each(load_library)?;
    let mut jit = Jit::new(input.options(threads));
    // The linker takes these from a static part of the C library, so no loaded library exports them.
    jit.define("atexit", libc::atexit as *const u8)
        .define("at_quick_exit", at_quick_exit as *const u8)
        .define("pthread_atfork", libc::pthread_atfork as *const u8);
    let code = jit.compile(input.module(Target::default())?).map_err(|error| input.describe(error))?;
    let code = PROGRAM.get_or_init(|| code);
    // SAFETY: `main` takes these parameters or the first few of them, and the code is never dropped.
    let main = unsafe { code.function::<Main>("main") };
    let main = main.ok_or_else(|| format!("{}: error: there is no function 'main'", input.file.display()))?;

    let words = iter::once(input.file.into_os_string()).chain(arguments);
    let words = words.map(|word| CString::new(word.into_vec()).expect("an argument holds no zero byte").into_raw());
    let words: Vec<_> = words.chain([ptr::null_mut()]).collect();
    // SAFETY: the user asked to run this program. It gets the process as the C library would set it up.
    unsafe {
        libc::signal(libc::SIGPIPE, libc::SIG_DFL);
        libc::atexit(run_destructors);
        code.run_constructors();
        libc::exit(main(words.len() as c_int - 1, words.leak().as_mut_ptr(), environ))
    }
}

extern "C" fn run_destructors() {
    if let Some(code) = PROGRAM.get() {
        // SAFETY: they are part of the program that the user asked to run.
        unsafe { code.run_destructors() };
    }
}

fn load_library(name: &str) -> Result<(), String> {
    let file = if name.contains('/') || name.contains(".so") { name.to_owned() } else { format!("lib{name}.so") };
    let file = CString::new(file).expect("an argument holds no zero byte");
    // SAFETY: the user asked for this library, and `dlerror` gives a C string after a failure.
    unsafe {
        if libc::dlopen(file.as_ptr(), libc::RTLD_NOW | libc::RTLD_GLOBAL).is_null() {
            return Err(format!("firth: error: {}", CStr::from_ptr(libc::dlerror()).to_string_lossy()));
        }
    }
    Ok(())
}
