//! `bailey inspect`: what is protected in a file and its libraries, and what is not.

mod callees;
mod keys;
mod marks;
pub(crate) mod private;
mod protection;
mod render;
mod report;
mod required;
mod summary;

pub use report::{Report, Status};
pub use required::{Outcome, survey};
pub use summary::Summary;

use std::path::Path;

use binary::{Elf, LibraryWalk, SearchPaths};

use callees::Callees;
use report::{Kind, Library, Linking, Member, PrivateCode, Protection};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Load(#[from] binary::Error),
    #[error("truncated or damaged: the section {0} is not valid")]
    DamagedSummary(&'static str),
    #[error("its summary has format {0}, which this version of Bailey cannot read")]
    UnknownSummaryFormat(u32),
    #[error("its summary lacks a field that this version of Bailey needs; rebuild it")]
    IncompleteSummary,
}

pub fn inspect(path: &Path, search_paths: &SearchPaths) -> Result<Report, Error> {
    inspect_bytes(path, &binary::read_file(path)?, search_paths)
}

/// `path` says where the bytes came from, since libraries and thin members are found relative to it.
pub fn inspect_bytes(path: &Path, bytes: &[u8], search_paths: &SearchPaths) -> Result<Report, Error> {
    if binary::is_archive(bytes) { inspect_archive(path, bytes) } else { inspect_elf(path, bytes, search_paths) }
}

fn inspect_elf(path: &Path, bytes: &[u8], search_paths: &SearchPaths) -> Result<Report, Error> {
    let file = Elf::parse(bytes)?;
    let status = marks::status(&file)?;
    let mut protection = Protection::default();
    if status == Status::Hardened {
        protection.add(&file)?;
    }
    let mut private = PrivateCode::default();
    private.add(&file)?;
    let mut callees = protection.callees();
    if status == Status::Hardened {
        callees.resolve_in_own_code(&file)?;
    }
    let libraries =
        LibraryWalk::new(path, &file, search_paths).map(|library| describe_library(library, &mut callees)).collect();
    protection.finish(&callees);
    let kind = Kind::from(file.kind());
    // With nothing to import, there is nothing to bind late.
    let immediate_binding = file
        .dynamic()
        .is_none_or(|dynamic| dynamic.binds_now || (kind == Kind::Executable && dynamic.needed.is_empty()));
    Ok(Report {
        format: report::FORMAT,
        path: path.display().to_string(),
        kind,
        status,
        protection: (status == Status::Hardened).then_some(protection),
        private: (private.units > 0).then_some(private),
        linking: (kind != Kind::Object).then(|| Linking { relro: file.has_relro(), immediate_binding }),
        libraries,
        members: Vec::new(),
        key_instructions: keys::outside_runtime(&file, status)?,
    })
}

fn describe_library(library: binary::Library, callees: &mut Callees) -> Library {
    let mut examine = |bytes: &[u8]| {
        let file = Elf::parse(bytes)?;
        callees.resolve_in_library(&file)?;
        let status = marks::status(&file)?;
        Ok((status, keys::outside_runtime(&file, status)?))
    };
    let (path, outcome) = match library.found {
        Some((path, contents)) => (Some(path.display().to_string()), contents.and_then(|bytes| examine(&bytes))),
        None => (None, Ok((Status::NotFound, None))),
    };
    let problem = outcome.as_ref().err().map(ToString::to_string);
    let (status, key_instructions) = outcome.unwrap_or((Status::Unreadable, None));
    Library {
        name: library.name.to_string_lossy().into_owned(),
        needed_by: library.needed_by.display().to_string(),
        path,
        status,
        problem,
        key_instructions,
    }
}

fn inspect_archive(path: &Path, bytes: &[u8]) -> Result<Report, Error> {
    let contents = binary::members(path, bytes)?;
    let mut protection = Protection::default();
    let mut private = PrivateCode::default();
    let (mut members, mut objects) = (Vec::new(), Vec::new());
    for member in &contents {
        let name = member.name.to_string_lossy().into_owned();
        let parsed = member.contents.as_deref().map_err(ToString::to_string);
        match parsed.and_then(|bytes| Elf::parse(bytes).map_err(|error| error.to_string())) {
            Ok(object) => {
                let status = marks::status(&object)?;
                if status == Status::Hardened {
                    protection.add(&object)?;
                }
                private.add(&object)?;
                let key_instructions = keys::outside_runtime(&object, status)?;
                members.push(Member { name, status, problem: None, key_instructions });
                objects.push(object);
            }
            Err(problem) => members.push(Member {
                name,
                status: Status::Unreadable,
                problem: Some(problem),
                key_instructions: None,
            }),
        }
    }
    let mut callees = protection.callees();
    objects.iter().try_for_each(|object| callees.resolve_in_own_code(object))?;
    protection.finish(&callees);
    let count = |status| members.iter().filter(|member| member.status == status).count();
    let status = match (count(Status::Hardened) + count(Status::Confined), count(Status::Unreadable)) {
        (0, 0) => Status::Unprotected,
        (0, _) if count(Status::Unprotected) > 0 => Status::Unprotected,
        (0, _) => Status::Unreadable,
        _ if count(Status::Confined) == members.len() => Status::Confined,
        (hardened, _) if hardened == members.len() => Status::Hardened,
        _ => Status::PartlyHardened,
    };
    Ok(Report {
        format: report::FORMAT,
        path: path.display().to_string(),
        kind: Kind::Archive,
        status,
        protection: (protection.units > 0).then_some(protection),
        private: (private.units > 0).then_some(private),
        linking: None,
        libraries: Vec::new(),
        members,
        key_instructions: None,
    })
}
