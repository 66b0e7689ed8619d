//! The folders that a program searches for its libraries.

use std::env;
use std::ffi::OsString;
use std::path::Path;

use super::invocation::Invocation;
use super::{Error, linker};

/// What to give `-rpath`, in order. GNU ld reads `LD_RUN_PATH` only if there is no `-rpath`, so ours would hide it.
/// The other linkers never read it.
pub fn additions(invocation: &Invocation, runtime_directory: &Path, clang: &Path) -> Result<Vec<OsString>, Error> {
    // The loader looks there by itself, and after the folders that should come first.
    if runtime_directory == Path::new("/usr/lib") {
        return Ok(Vec::new());
    }
    if runtime_directory.as_os_str().as_encoded_bytes().contains(&b':') {
        return Err(Error::UnusableRunPath(runtime_directory.to_owned()));
    }
    let is_gnu_ld = || linker::version(&invocation.linker_choice, clang).starts_with("GNU ld");
    let inherited =
        env::var_os("LD_RUN_PATH").filter(|path| !path.is_empty() && !invocation.linker.has_run_path && is_gnu_ld());
    Ok(inherited.into_iter().chain([runtime_directory.into()]).collect())
}
