//! Refuses what cannot be rewritten, with the reason.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use binary::{Elf, Kind};
use rustix::fs::Access;

use crate::{Error, Refusal};

/// The kernel's limits on scripts that name an interpreter.
const MOST_INTERPRETERS: usize = 5;
const LONGEST_FIRST_LINE: usize = 256;
const DEFAULT_PATH: &str = "/bin:/usr/bin";
const BAILEY_NOTE: (&str, u32) = (abi::hardened::NOTE_NAME, abi::narrow(abi::hardened::NOTE_UNIT));
const GO_NOTE: (&str, u32) = ("Go", 4);

/// Looks at a program before it is started, since exec would only say "format error", or hand the file to a shell.
/// A program that is missing or may not be run is left for exec to report.
pub fn vet(program: &OsStr) -> Result<(), Error> {
    let Some(first) = find(program) else { return Ok(()) };
    let mut path = first.clone();
    for _ in 0..=MOST_INTERPRETERS {
        if !is_runnable(&path) {
            return Ok(());
        }
        let bytes = binary::read_file(&path).map_err(|error| Refusal::from(error).of(&path))?;
        let Some(script) = bytes.strip_prefix(b"#!") else {
            return parse(&bytes).map(drop).map_err(|reason| reason.of(path));
        };
        path = interpreter_of(script).ok_or_else(|| Refusal::NoInterpreter.of(&path))?;
    }
    Err(Refusal::TooManyInterpreters.of(first))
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
        () if soname.starts_with(b"ld-linux") => Refusal::Loader,
        () if has_upx_header && file.sections_named(".text").next().is_none() => Refusal::Packed,
        () if file.code_segments().any(|code| code.is_writable || code.memory_size > code.file_size) => Refusal::Packed,
        () if file.has_text_relocations() => Refusal::TextRelocations,
        () => return Ok(file),
    })
}

pub(crate) fn is_runtime(library: &[u8]) -> bool {
    library.starts_with(b"libbailey.so")
}
