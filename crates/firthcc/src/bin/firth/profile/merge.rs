//! `firth profile merge`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use firth::profile::Profile;

use super::read_all;
use crate::coverage_files::{self as files, Outcome};

#[derive(clap::Args)]
pub struct Options {
    /// Directories of .gcda files, or else single files
    #[arg(value_name = "PROFILE", required = true)]
    inputs: Vec<PathBuf>,
    /// The directory or the file to write
    #[arg(short, long, value_name = "PATH")]
    output: PathBuf,
    /// How many times each input counts, as in 3,1
    #[arg(short, long, value_name = "N,N...", value_delimiter = ',', value_parser = clap::value_parser!(u32).range(1..))]
    weights: Vec<u32>,
}

pub fn run(options: &Options) -> Outcome<()> {
    let Options { inputs, output, weights } = options;
    if !weights.is_empty() && weights.len() != inputs.len() {
        return Err(format!("{} profiles need as many weights, not {}", inputs.len(), weights.len()).into());
    }
    let profiles = inputs.iter().map(|input| read_all(input)).collect::<Outcome<Vec<_>>>()?;
    if inputs.iter().any(|input| input.is_dir() != inputs[0].is_dir()) {
        return Err("the profiles must all be files or all be directories".into());
    }
    let mut by_name: BTreeMap<&Path, Vec<(&Profile, u32)>> = BTreeMap::new();
    for (index, profiles) in profiles.iter().enumerate() {
        for (name, profile) in profiles {
            by_name.entry(name).or_default().push((profile, weights.get(index).copied().unwrap_or(1)));
        }
    }
    let sums = by_name.iter().map(|(name, parts)| Ok((name, Profile::merge(parts[0], &parts[1..])?)));
    for (name, sum) in sums.collect::<Outcome<Vec<_>>>()? {
        let path: PathBuf = output.components().chain(name.components()).collect();
        if let Some(directory) = path.parent() {
            std::fs::create_dir_all(directory).map_err(files::about(directory))?;
        }
        files::write(&path, &sum)?;
    }
    Ok(())
}
