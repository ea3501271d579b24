//! gcov's rules for the names of the files that it reads and writes.

use std::path::{Component, Path, PathBuf};

use firth::profile::{Source, normalize_path};

use super::Options;

/// The notes file that `argument` stands for.
pub fn notes_path(argument: &Path, options: &Options) -> PathBuf {
    let object = match &options.object_directory {
        Some(directory) if directory.is_dir() => directory.join(argument.file_name().unwrap_or_default()),
        Some(object) if !object.as_os_str().is_empty() => object.clone(),
        _ => argument.to_owned(),
    };
    object.with_extension("gcno")
}

/// The name of `source`, less the prefix that the user wants dropped.
pub fn shown<'a>(source: &'a Source, options: &Options) -> &'a Path {
    let name = Path::new(&source.name);
    options.source_prefix.as_ref().and_then(|prefix| name.strip_prefix(prefix).ok()).unwrap_or(name)
}

pub fn listing_path(argument: &Path, source: &Path, options: &Options) -> PathBuf {
    let argument = normalize_path(argument);
    let name = flatten(source, options);
    if options.hash_filenames {
        format!("{name}##{}.gcov", hash(source)).into()
    } else if options.long_file_names && argument != source {
        format!("{}##{name}.gcov", flatten(&argument, options)).into()
    } else {
        format!("{name}.gcov").into()
    }
}

pub fn json_path(argument: &Path, options: &Options) -> PathBuf {
    let stem = argument.file_stem().unwrap_or_default().display();
    if options.hash_filenames {
        format!("{stem}##{}.gcov.json.gz", hash(argument)).into()
    } else if options.preserve_paths && argument.components().count() > 1 {
        format!("{stem}##{}.gcov.json.gz", flatten(&argument.with_extension(""), options)).into()
    } else {
        format!("{stem}.gcov.json.gz").into()
    }
}

/// `path` as the name of one file: its last component, or all of them joined by `#`.
fn flatten(path: &Path, options: &Options) -> String {
    if !options.preserve_paths {
        return path.file_name().unwrap_or_default().display().to_string();
    }
    let components = path.components().map(|component| match component {
        Component::RootDir => String::new(),
        Component::ParentDir => "^".into(),
        _ => component.as_os_str().display().to_string(),
    });
    components.collect::<Vec<_>>().join("#")
}

fn hash(path: &Path) -> String {
    format!("{:x}", md5::compute(path.as_os_str().as_encoded_bytes()))
}
