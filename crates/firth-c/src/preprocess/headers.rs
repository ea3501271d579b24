//! The headers that belong to the compiler and not to the C library. They are part of the program.

use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::{fs, io};

use firth::Description;

use crate::features::{Catalogue, header};

/// The text of the header that `#include <name>` asks for.
pub(super) fn find(name: &str, target: &Description) -> Option<&'static str> {
    let common = header!(name, "":
        "float.h" "iso646.h" "limits.h" "stdalign.h" "stdarg.h" "stdatomic.h" "stdbool.h" "stdckdint.h" "stddef.h"
        "gcov.h" "stdint.h" "stdnoreturn.h" "tgmath.h" "unwind.h"
        "sanitizer/asan_interface.h" "sanitizer/common_interface_defs.h" "sanitizer/lsan_interface.h"
        "sanitizer/tsan_interface.h"
    );
    common.or_else(|| (Catalogue::of(target).header)(name))
}

/// A file below `folder` that holds a header's text. Its path depends on that text, so releases can share the folder.
pub(super) fn copy(folder: &Path, name: &Path, text: &str) -> io::Result<PathBuf> {
    let folder = folder.join(format!("{:016x}", rustc_hash::FxBuildHasher.hash_one(text)));
    let path = folder.join(name);
    if !path.exists() {
        let unfinished = folder.join(format!("{}.{:?}", std::process::id(), std::thread::current().id()));
        fs::create_dir_all(&folder)?;
        fs::write(&unfinished, text)
            .and_then(|()| fs::rename(&unfinished, &path))
            .inspect_err(|_| _ = fs::remove_file(&unfinished))?;
    }
    Ok(path)
}
