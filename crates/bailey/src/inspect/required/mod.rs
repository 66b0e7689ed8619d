//! `bailey inspect --require-hardened`: whether all the code under some paths was built with Bailey.

mod judge;
mod render;
mod walk;

use std::path::PathBuf;

use serde::Serialize;

use super::report::{FORMAT, Kind};

/// This is the JSON format: fields may be added, but not changed.
#[derive(Debug, Serialize)]
pub struct Survey {
    format: u32,
    pub outcome: Outcome,
    files: Vec<File>,
    /// ELF files and archives that are neither executables nor libraries.
    skipped: Vec<Skipped>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Passed,
    Failed,
    /// Some input could not be read, so the list may be short.
    Incomplete,
    NothingToCheck,
}

#[derive(Debug, Default, Serialize)]
struct File {
    /// In a package, `PACKAGE:/PATH`.
    path: String,
    kind: Option<Kind>,
    status: Verdict,
    problem: Option<String>,
    exact_checks: u64,
    relaxed_checks: u64,
    vtable_checks: u64,
    units: usize,
    /// Fewer than `units` if summaries were stripped. The checks are those of these units only.
    summarised_units: usize,
    hardened_functions: usize,
    foreign_functions: usize,
    /// It has its own copy of glibc.
    is_static: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Verdict {
    Hardened,
    Confined,
    Runtime,
    PartlyHardened,
    #[default]
    Unprotected,
    OtherArchitecture,
    Unreadable,
}

#[derive(Debug, Serialize)]
struct Skipped {
    path: String,
    reason: Exemption,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Exemption {
    DebugInformation,
    Object,
    NoCode,
}

/// A file passes if at least `least_share` percent of its functions were built with Bailey.
pub fn survey(paths: &[PathBuf], least_share: u8) -> Survey {
    let mut walk = walk::Walk::new(least_share);
    paths.iter().for_each(|path| walk.add_argument(path));
    let walk::Walk { files, skipped, .. } = walk;
    let outcome = if files.iter().any(|file| file.status == Verdict::Unreadable) {
        Outcome::Incomplete
    } else if files.iter().all(|file| file.status == Verdict::Runtime) {
        Outcome::NothingToCheck
    } else if files.iter().all(|file| file.status.passes()) {
        Outcome::Passed
    } else {
        Outcome::Failed
    };
    Survey { format: FORMAT, outcome, files, skipped }
}

impl Verdict {
    fn passes(self) -> bool {
        matches!(self, Self::Hardened | Self::Confined | Self::Runtime)
    }
}
