//! Refuses what cannot be rewritten, with the reason.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use binary::{Elf, Kind};
use rustix::fs::Access;

use crate::{Error, Names, Refusal};

/// The kernel's limits on scripts that name an interpreter.
const MOST_INTERPRETERS: usize = 5;
const LONGEST_FIRST_LINE: usize = 256;
const DEFAULT_PATH: &str = "/bin:/usr/bin";
const BAILEY_NOTE: (&str, u32) = (abi::hardened::NOTE_NAME, abi::narrow(abi::hardened::NOTE_UNIT));
const GO_NOTE: (&str, u32) = ("Go", 4);
const LOADER_NAME: &[u8] = b"ld-linux";
const LISTING_OPTIONS: [&str; 6] =
    ["--list", "--verify", "--version", "--help", "--list-tunables", "--list-diagnostics"];
pub(crate) const TRACING_VARIABLE: &str = "LD_TRACE_LOADED_OBJECTS";

/// Looks at a program before it is started, since exec would only say "format error", or hand the file to a shell.
/// A program that is missing or may not be run is left for exec to report.
pub fn vet(command: &[OsString], skipped: &mut Names) -> Result<(), Error> {
    let Some(first) = find(&command[0]) else { return Ok(()) };
    let mut path = first.clone();
    for _ in 0..=MOST_INTERPRETERS {
        if !is_runnable(&path) {
            return Ok(());
        }
        let bytes = binary::read_file(&path).map_err(|error| Refusal::from(error).of(&path))?;
        let Some(script) = bytes.strip_prefix(b"#!") else {
            let option = command.get(1).filter(|_| path == first).map(|option| option.as_bytes());
            let is_tracing = std::env::var_os(TRACING_VARIABLE).is_some();
            return match parse(&bytes) {
                _ if path.canonicalize().is_ok_and(|file| skipped.claim(&file)) => Ok(()),
                Err(reason) if !only_lists(&reason, &path, option, is_tracing) => Err(reason.of(path)),
                _ => Ok(()),
            };
        };
        path = interpreter_of(script).ok_or_else(|| Refusal::NoInterpreter.of(&path))?;
    }
    Err(Refusal::TooManyInterpreters.of(first))
}

/// Whether a refused file is a loader that will run no program, as under `ldd`. `option` is its first argument.
pub(crate) fn only_lists(reason: &Refusal, path: &Path, option: Option<&[u8]>, is_tracing: bool) -> bool {
    let is_loader = match reason {
        // `ldd` tries each loader that is installed.
        Refusal::ThirtyTwoBit => path.file_name().is_some_and(|name| name.as_bytes().starts_with(LOADER_NAME)),
        reason => matches!(reason, Refusal::Loader),
    };
    is_loader && (is_tracing || LISTING_OPTIONS.iter().any(|listing| option == Some(listing.as_bytes())))
}

fn find(program: &OsStr) -> Option<PathBuf> {
    if program.as_bytes().contains(&b'/') {
        return Some(program.into());
    }
    let directories = std::env::var_os("PATH").unwrap_or_else(|| DEFAULT_PATH.into());
    std::env::split_paths(&directories).map(|directory| directory.join(program)).find(|path| is_runnable(path))
}

fn is_runnable(path: &Path) -> bool {
    path.is_file() && rustix::fs::access(path, Access::EXEC_OK).is_ok()
}

fn interpreter_of(script: &[u8]) -> Option<PathBuf> {
    let line = script[..script.len().min(LONGEST_FIRST_LINE)].split(|byte| b"\n\0".contains(byte)).next()?;
    let name = line.split(|byte| b" \t".contains(byte)).find(|word| !word.is_empty())?;
    Some(OsStr::from_bytes(name).into())
}

/// Makes every refusal that needs no look at the instructions.
pub(crate) fn parse(bytes: &[u8]) -> Result<Elf<'_>, Refusal> {
    let file = match Elf::parse(bytes) {
        _ if bytes.starts_with(b"\x7fELF\x01") => return Err(Refusal::ThirtyTwoBit),
        Err(binary::Error::NotElf) => return Err(Refusal::NotProgram),
        parsed => parsed?,
    };
    let has_note = |(owner, kind)| file.notes(owner, kind).map(|notes| !notes.is_empty());
    let soname = file.dynamic().and_then(|dynamic| dynamic.soname).unwrap_or_default();
    let has_upx_header = bytes[..bytes.len().min(1024)].windows(4).any(|magic| magic == b"UPX!");
    Err(match () {
        () if file.kind() == Kind::Object => Refusal::Object,
        () if has_note(BAILEY_NOTE)? || is_runtime(soname) => Refusal::Hardened,
        () if has_note(GO_NOTE)? || file.sections_named(".go.buildinfo").next().is_some() => Refusal::Go,
        () if soname.starts_with(LOADER_NAME) => Refusal::Loader,
        () if has_upx_header && file.sections_named(".text").next().is_none() => Refusal::Packed,
        () if file.code_segments().any(|code| code.is_writable || code.memory_size > code.file_size) => Refusal::Packed,
        () if file.has_text_relocations() => Refusal::TextRelocations,
        () => return Ok(file),
    })
}

pub(crate) fn is_runtime(library: &[u8]) -> bool {
    library.starts_with(b"libbailey.so")
}
