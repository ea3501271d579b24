//! The command line that GCC would give its linker.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::failure::Result;
use crate::invocation::{Invocation, LinkOptions, Paths};
use crate::toolchain;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Product {
    Pie,
    FixedExecutable,
    StaticExecutable,
    StaticPie,
    SharedLibrary,
    Object,
}

impl Product {
    fn of(options: &LinkOptions) -> Product {
        match options {
            LinkOptions { is_partial: true, .. } => Product::Object,
            LinkOptions { is_shared: true, .. } => Product::SharedLibrary,
            LinkOptions { is_static_pie: true, .. } => Product::StaticPie,
            LinkOptions { is_static: true, .. } => Product::StaticExecutable,
            LinkOptions { no_pie: true, .. } => Product::FixedExecutable,
            _ => Product::Pie,
        }
    }

    fn flags(self, dynamic_linker: &str) -> Vec<&str> {
        match self {
            Product::Pie => vec!["-dynamic-linker", dynamic_linker, "-pie"],
            Product::FixedExecutable => vec!["-dynamic-linker", dynamic_linker],
            Product::StaticExecutable => vec![],
            Product::StaticPie => vec!["-pie", "--no-dynamic-linker", "-z", "text"],
            Product::SharedLibrary => vec!["-shared"],
            Product::Object => vec!["-r"],
        }
    }

    /// The objects that go before the inputs, and those that go after the libraries.
    fn start_files(self) -> [&'static [&'static str]; 2] {
        match self {
            Product::Pie => [&["Scrt1.o", "crti.o", "crtbeginS.o"], &["crtendS.o", "crtn.o"]],
            Product::FixedExecutable => [&["crt1.o", "crti.o", "crtbegin.o"], &["crtend.o", "crtn.o"]],
            Product::StaticExecutable => [&["crt1.o", "crti.o", "crtbeginT.o"], &["crtend.o", "crtn.o"]],
            Product::StaticPie => [&["rcrt1.o", "crti.o", "crtbeginS.o"], &["crtendS.o", "crtn.o"]],
            Product::SharedLibrary => [&["crti.o", "crtbeginS.o"], &["crtendS.o", "crtn.o"]],
            Product::Object => [&[], &[]],
        }
    }
}

/// The whole command line, around the user's `inputs`.
pub fn for_linker(invocation: &Invocation, output: &Path, inputs: Vec<OsString>) -> Result<Vec<OsString>> {
    // It only gathers arguments of several types.
    let mut command = Command::new("ld");
    let (options, paths) = (&invocation.link, &invocation.paths);
    let (product, library_path) = (Product::of(options), paths.library_path());
    let [first, last] = if options.no_start_files { [&[][..]; 2] } else { product.start_files() };
    // These start-up files also start the profiler, and write `gmon.out` at exit.
    let is_profiled = invocation.back_end.conventions.has_entry_hook();
    let file = |&name: &&str| match name {
        "crt1.o" | "Scrt1.o" if is_profiled => start_file(paths, &library_path, "gcrt1.o"),
        "rcrt1.o" if is_profiled => start_file(paths, &library_path, "grcrt1.o"),
        _ => start_file(paths, &library_path, name),
    };
    let find = |names: &[&str]| names.iter().map(file).collect::<Result<Vec<_>>>();
    let joined = |flag: &str, path: &PathBuf| [flag.as_ref(), path.as_os_str()].into_iter().collect::<OsString>();

    command.args((!paths.sysroot.as_os_str().is_empty()).then(|| joined("--sysroot=", &paths.sysroot)));
    if product != Product::Object {
        command.args(["--build-id", "--eh-frame-hdr", "--hash-style=gnu", "--as-needed"]);
    }
    let target = paths.target.description();
    command
        .args(target.linker_flags)
        .args(target.erratum.as_ref().map(|erratum| erratum.linker_flag))
        .args(options.is_static.then_some("-static"))
        .args(product.flags(target.dynamic_linker));
    command.args(invocation.back_end.object.compress_debug_info.then_some(toolchain::COMPRESS_DEBUG_INFO));
    command.arg("-o").arg(output).args(find(first)?);
    command.args(paths.libraries.iter().chain(&library_path).map(|path| joined("-L", path)));
    if options.no_default_libraries || product == Product::Object {
        command.args(inputs);
    } else {
        let [before, after] = crate::sanitizers::linker_inputs(invocation, &library_path)?;
        command.args(before).args(inputs).args(after).args(default_libraries(invocation));
    }
    // A library must not change the mode of the programs that load it.
    if options.flushes_denormals && !last.is_empty() && product != Product::SharedLibrary {
        command.args(find(&["crtfastmath.o"])?);
    }
    Ok(command.args(find(last)?).get_args().map(Into::into).collect())
}

fn start_file(paths: &Paths, library_path: &[PathBuf], name: &str) -> Result<PathBuf> {
    let is_libgccs = ["crtbegin", "crtend", "crtfastmath"].iter().any(|start| name.starts_with(start));
    toolchain::find_file(library_path, name).ok_or_else(|| {
        toolchain::missing(name, Some(&paths.package(if is_libgccs { "libgcc-12-dev" } else { "libc6-dev" })))
    })
}

fn default_libraries(invocation: &Invocation) -> Vec<&'static str> {
    let options = &invocation.link;
    let libgcc: &[&str] = match options.is_static || options.static_libgcc {
        true => &["-lgcc", "-lgcc_eh"],
        false => &["-lgcc", "--push-state", "--as-needed", "-lgcc_s", "--pop-state"],
    };
    let libc = [invocation.uses_threads.then_some("-lpthread"), (!options.no_libc).then_some("-lc")];
    let libc: Vec<&str> = libc.into_iter().flatten().collect();
    if options.is_static {
        [&["--start-group"], libgcc, &libc, &["--end-group"]].concat()
    } else {
        [libgcc, &libc, libgcc].concat()
    }
}
