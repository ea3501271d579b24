//! Reads the values of the flags that take one. In an error, `{flag}` stands for the whole argument.

use firth::Level;
use firth::ir::TlsModel;
use firth::profile::CounterUpdate;
use firth_c::diagnostic::byte_size;
use firth_c::options::{DefaultVisibility, Liberties, Standard};
use regex_lite::Regex;

use super::{GCC_WARNINGS, Valid, apply_all, lists, unknown};
use crate::invocation::{Invocation, KeptFiles, Language, Stage};

/// The meaning of `value` among `choices`, each of which lists its spellings.
pub fn choose<T: Copy>(value: &str, choices: &[(&str, T)]) -> Result<T, String> {
    let chosen = choices.iter().find(|(names, _)| names.split(' ').any(|name| name == value));
    chosen.map(|choice| choice.1).ok_or_else(|| {
        let names: Vec<&str> = choices.iter().filter_map(|(names, _)| names.split(' ').next()).collect();
        format!("'{{flag}}' is not supported; the choices are {}", names.join(", "))
    })
}

/// Accepts the values that describe what Firth does anyway.
pub fn only(value: &str, names: &str) -> Valid {
    choose(value, &names.split(' ').map(|name| (name, ())).collect::<Vec<_>>())
}

pub fn pattern(value: &str) -> Result<Option<Regex>, String> {
    Regex::new(value).map(Some).map_err(|error| format!("'{{flag}}' needs a regular expression: {error}"))
}

/// Regular expressions with semicolons between them.
pub fn patterns(value: &str) -> Result<Vec<Regex>, String> {
    value.split(';').filter(|part| !part.is_empty()).filter_map(|part| pattern(part).transpose()).collect()
}

fn prefix_pair(value: &str) -> Result<(String, String), String> {
    let (old, new) = value.rsplit_once('=').ok_or("'{flag}' needs the form OLD=NEW")?;
    Ok((old.to_owned(), new.to_owned()))
}

pub fn macro_prefix_map(invocation: &mut Invocation, value: &str) -> Valid {
    prefix_pair(value).map(|pair| invocation.front_end.preprocessor.prefix_map.0.push(pair))
}

pub fn debug_prefix_map(invocation: &mut Invocation, value: &str) -> Valid {
    prefix_pair(value).map(|pair| invocation.front_end.debug_prefix_map.0.push(pair))
}

pub fn file_prefix_map(invocation: &mut Invocation, value: &str) -> Valid {
    macro_prefix_map(invocation, value)?;
    debug_prefix_map(invocation, value)?;
    profile_prefix_map(invocation, value)
}

pub fn profile_prefix_map(invocation: &mut Invocation, value: &str) -> Valid {
    prefix_pair(value).map(|pair| invocation.profile.prefix_map.0.push(pair))
}

pub fn reproducible_profile(invocation: &mut Invocation, value: &str) -> Valid {
    let choices = [("serial", false), ("parallel-runs multithreaded", true)];
    choose(value, &choices).map(|in_any_order| invocation.profile.runs_in_any_order = in_any_order)
}

pub fn convention(invocation: &mut Invocation, setting: &str) -> Valid {
    let conventions = &mut invocation.back_end.conventions;
    *conventions = conventions.with(setting).ok_or("'{flag}' has a value that is not supported; see the manual")?;
    Ok(())
}

/// A target without a choice of conventions always uses descriptors.
pub fn tls_dialect(invocation: &mut Invocation, value: &str) -> Valid {
    match invocation.back_end.target.description().has_instruction_sets {
        true => convention(invocation, &format!("tls-dialect={value}")),
        false => only(value, "desc"),
    }
}

pub fn intermediate_files(invocation: &mut Invocation, value: &str) -> Valid {
    let choices = [("=obj ", KeptFiles::BesideOutput), ("=cwd", KeptFiles::InWorkingDirectory)];
    choose(value, &choices).map(|place| invocation.kept_files = Some(place))
}

pub fn standard(invocation: &mut Invocation, value: &str) -> Valid {
    const STANDARDS: &[(&str, Standard)] = &[
        ("c89 c90 iso9899:1990", Standard::C89),
        ("iso9899:199409", Standard::C95),
        ("c99 c9x iso9899:1999 iso9899:199x", Standard::C99),
        ("c11 c1x iso9899:2011", Standard::C11),
        ("c17 c18 iso9899:2017 iso9899:2018", Standard::C17),
        ("c23 c2x iso9899:2024", Standard::C23),
    ];
    let standard = choose(&value.replacen("gnu", "c", 1), STANDARDS).map_err(|error| error + ", or 'gnu' for 'c'")?;
    set_standard(invocation, standard, !value.starts_with("gnu"));
    Ok(())
}

pub fn set_standard(invocation: &mut Invocation, standard: Standard, strict: bool) {
    let options = &mut invocation.front_end;
    (options.standard, options.strict) = (standard, strict);
    options.preprocessor.trigraphs = strict && standard < Standard::C23;
}

pub fn level(invocation: &mut Invocation, value: &str) -> Valid {
    let levels = [("0", Level::O0), ("1 g ", Level::O1), ("2", Level::O2), ("3 fast", Level::O3), ("s z", Level::Os)];
    let is_higher = value.parse::<u32>().is_ok_and(|level| level > 3);
    invocation.back_end.level = if is_higher { Level::O3 } else { choose(value, &levels)? };
    invocation.front_end.optimize = value != "0";
    invocation.is_fastest = value == "fast";
    Ok(())
}

pub fn contraction(invocation: &mut Invocation, value: &str) -> Valid {
    invocation.extensions.contracts = Some(value == "fast");
    only(value, "off on fast")
}

pub fn fast_math(invocation: &mut Invocation, is_on: bool) {
    (invocation.fast_math, invocation.math_errno) = (Some(is_on), Some(!is_on));
    invocation.trapping_math = Some(!is_on);
    invocation.link.flushes_denormals = is_on;
    invocation.front_end.signaling_nans &= !is_on;
    invocation.front_end.liberties = Liberties::all(is_on);
}

/// The parts of `-ffast-math`, for a flag that grants or withdraws one. Without all of them, Firth uses none.
pub fn liberties(invocation: &mut Invocation, is_granted: bool) -> &mut Liberties {
    if !is_granted {
        invocation.fast_math = Some(false);
    }
    &mut invocation.front_end.liberties
}

pub fn unsafe_math(invocation: &mut Invocation, is_on: bool) {
    let may = liberties(invocation, is_on);
    (may.associative, may.reciprocal, may.no_signed_zeros) = (is_on, is_on, is_on);
    (invocation.trapping_math, invocation.link.flushes_denormals) = (Some(!is_on), is_on);
}

pub fn debug_info(invocation: &mut Invocation, value: &str) -> Valid {
    const DETAILS: &str = "no-* pubnames gnu-pubnames dwarf32 describe-dies inline-points \
        statement-frontiers variable-location-views as-loc-support as-locview-support";
    let (object, (name, is_on)) =
        (&mut invocation.back_end.object, value.strip_prefix("no-").map_or((value, true), |name| (name, false)));
    match name {
        "column-info" => object.no_columns = !is_on,
        "split-dwarf" => invocation.splits_dwarf = is_on,
        "strict-dwarf" => invocation.is_strict_dwarf = is_on,
        "record-gcc-switches" => object.flags_in_debug_info = is_on.then(String::new),
        _ if lists(DETAILS, value) => {}
        _ if lists("z z=", value) => {
            object.compress_debug_info = choose(&value[1..], &[("=zlib ", true), ("=none", false)])?
        }
        _ => return debug_level(invocation, value),
    }
    Ok(())
}

fn debug_level(invocation: &mut Invocation, value: &str) -> Valid {
    let usual = if invocation.front_end.describes_macros { 3 } else { 2 };
    let level = match value {
        "0" | "gdb0" => 0,
        "1" | "gdb1" => 1,
        "2" | "gdb2" => 2,
        "3" | "gdb3" => 3,
        "" | "gdb" | "dwarf" => usual,
        "dwarf-2" | "dwarf-3" | "dwarf-4" | "dwarf-5" => {
            invocation.back_end.object.dwarf_version = value.trim_start_matches("dwarf-").parse().ok();
            usual
        }
        _ => return Err(unknown(&format!("-g{value}"))),
    };
    invocation.back_end.debug_info = level >= 1;
    invocation.front_end.debug_info = level >= 2;
    invocation.front_end.describes_macros = level >= 3;
    Ok(())
}

pub fn warning(invocation: &mut Invocation, value: &str) -> Valid {
    // As in GCC, any warning may be turned off, so that a build can name those of later versions.
    let name = value.strip_prefix("error=").unwrap_or(value);
    if !(value.is_empty() || value.starts_with("no-") || lists(GCC_WARNINGS, name)) {
        return Err(unknown(&format!("-W{name}")));
    }
    let limit = name.split_once('=').filter(|(name, _)| name.ends_with("larger-than") || *name == "stack-usage");
    if limit.is_some_and(|(_, size)| {
        byte_size(size).is_none() && (!size.is_empty() || name == value && !name.starts_with("no-"))
    }) {
        return Err("'{flag}' needs a number of bytes".into());
    }
    let flag = if value.is_empty() { "extra".to_owned() } else { value.replacen("larger-than-", "larger-than=", 1) };
    invocation.front_end.warnings.flags.push(flag);
    Ok(())
}

pub fn language(invocation: &mut Invocation, value: &str) -> Valid {
    const LANGUAGES: &[(&str, Option<Language>)] = &[
        ("c", Some(Language::C)),
        ("c-header", Some(Language::Header)),
        ("cpp-output", Some(Language::PreprocessedC)),
        ("assembler", Some(Language::Assembly)),
        ("assembler-with-cpp", Some(Language::AssemblyToPreprocess)),
        ("none", None),
    ];
    choose(value, LANGUAGES).map(|language| invocation.language = language)
}

pub fn visibility(invocation: &mut Invocation, value: &str) -> Valid {
    use DefaultVisibility::*;
    let choices = [("default", Default), ("protected", Protected), ("hidden", Hidden), ("internal", Internal)];
    choose(value, &choices).map(|visibility| invocation.front_end.visibility = visibility)
}

pub fn counter_update(invocation: &mut Invocation, value: &str) -> Valid {
    only(value, "single atomic prefer-atomic")?;
    invocation.profile.update = Some(if value == "single" { CounterUpdate::Single } else { CounterUpdate::Atomic });
    Ok(())
}

pub fn tls_model(invocation: &mut Invocation, value: &str) -> Valid {
    const MODELS: &[(&str, TlsModel)] = &[
        ("global-dynamic", TlsModel::GlobalDynamic),
        ("local-dynamic", TlsModel::LocalDynamic),
        ("initial-exec", TlsModel::InitialExec),
        ("local-exec", TlsModel::LocalExec),
    ];
    choose(value, MODELS).map(|model| invocation.tls_model = Some(model))
}

pub fn filler(invocation: &mut Invocation, value: &str) -> Valid {
    let choices = [("uninitialized", None), ("zero", Some(0)), ("pattern", Some(0xfe))];
    choose(value, &choices).map(|byte| invocation.front_end.filler = byte)
}

/// Of GCC's `N:M:N2:M2`, the first number alone is a promise.
pub fn function_alignment(invocation: &mut Invocation, value: &str) -> Valid {
    let bytes = value.split(':').next().and_then(|text| text.parse::<u32>().ok()).filter(|&bytes| bytes <= 1 << 16);
    invocation.function_alignment = bytes.ok_or("'{flag}' needs a number of at most 65536")?.next_power_of_two();
    Ok(())
}

pub fn control_flow_protection(invocation: &mut Invocation, value: &str) -> Valid {
    invocation.front_end.tracks_branches = matches!(value, "" | "=full" | "=branch");
    convention(invocation, &format!("cf-protection{}", if value.is_empty() { "=full" } else { value }))
}

pub fn colour(invocation: &mut Invocation, value: &str) -> Valid {
    let choices = [("=always ", Some(true)), ("=never", Some(false)), ("=auto", None)];
    choose(value, &choices).map(|use_colour| invocation.reports.use_colour = use_colour)
}

/// `-M`, `-MM`, `-MD` and `-MMD`.
pub fn dependencies(invocation: &mut Invocation, value: &str) -> Valid {
    let choices = [("", (false, true)), ("M", (true, true)), ("D", (false, false)), ("MD", (true, false))];
    let (omit_system_headers, is_only_output) = choose(value, &choices).map_err(|_| unknown(&format!("-M{value}")))?;
    let options = &mut invocation.dependencies;
    (options.is_wanted, options.omit_system_headers) = (true, omit_system_headers);
    options.is_only_output |= is_only_output;
    if is_only_output {
        invocation.stop_after(Stage::Preprocess);
    }
    Ok(())
}

/// `-Wp,a,b`. There, unlike on the command line, `-MD` and `-MMD` take the name of the file.
pub fn preprocessor_flags(invocation: &mut Invocation, value: &str) -> Valid {
    let flags = value.split(',').flat_map(|flag| [Some(flag), matches!(flag, "-MD" | "-MMD").then_some("-MF")]);
    apply_all(invocation, flags.flatten().map(Into::into).collect())
}
