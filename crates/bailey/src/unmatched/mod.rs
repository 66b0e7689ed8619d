//! `bailey unmatched`: the entries of an ignore list that match nothing in some hardened files.

mod glob;
mod list;
mod names;

use std::ffi::OsStr;
use std::fmt::Display;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use binary::SearchPaths;
use walkdir::WalkDir;

use crate::text::escape;
use names::Names;

#[derive(clap::Args)]
pub struct Arguments {
    /// An ignore list of at most 1 MiB, as given to -fbailey-ignore or to ignore=
    list: PathBuf,
    /// All that the list is for: programs, with the libraries that they need; plugins, archives, folders and Debian
    /// packages. Nothing is run
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
}

fn about(path: &Path, problem: impl Display) -> String {
    format!("{}: {problem}", escape(path))
}

/// A line for each entry that matches nothing, or else why there is no answer.
pub fn find(arguments: &Arguments) -> Result<String, String> {
    let entries = list::read(&arguments.list).map_err(|error| about(&arguments.list, error))?;
    let names = gather(&arguments.paths)?;
    let is_matched = |entry: &list::Entry| {
        let prefix: Vec<u8> = entry.head.iter().copied().chain(entry.glob.prefix()).collect();
        names.starting_with(&prefix).any(|name| entry.glob.matches(&name[entry.head.len()..]))
    };
    let describe = |entry: &list::Entry| {
        format!("{}:{}: {}\n", escape(&arguments.list), entry.line, escape(OsStr::from_bytes(&entry.text)))
    };
    Ok(entries.iter().filter(|entry| !is_matched(entry)).map(describe).collect())
}

fn gather(paths: &[PathBuf]) -> Result<Names, String> {
    let search_paths = SearchPaths::of_this_machine();
    let mut names = Names::default();
    for path in paths {
        if !path.is_dir() {
            names.add_named_file(path, &search_paths).map_err(|error| about(path, error))?;
            continue;
        }
        for entry in WalkDir::new(path) {
            let entry = entry.map_err(|error| escape(error.to_string()))?;
            if entry.file_type().is_file() {
                names.add_file_in_folder(entry.path()).map_err(|error| about(entry.path(), error))?;
            }
        }
    }
    if names.is_empty() {
        return Err("these files have no check that a list could name; were they built with this Bailey?".into());
    }
    Ok(names)
}
