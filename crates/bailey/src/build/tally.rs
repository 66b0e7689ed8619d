//! Counts the source files that a build compiles. Each run of the driver appends its own to a list.

use std::collections::HashSet;
use std::env;
use std::fs::{self, OpenOptions, Permissions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};

use tempfile::TempDir;

use super::folders_named;

const PREFIX: &str = "bailey-tally-";
/// Each path ends in a NUL.
const LIST: &str = "compiled";

pub(super) struct Tally(TempDir);

impl Tally {
    pub fn start() -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        // A folder on PATH that another user cannot search turns that user's "not found" into "permission denied".
        builder.prefix(PREFIX).permissions(Permissions::from_mode(0o755));
        let folder = builder.tempdir_in(path::absolute(env::temp_dir())?)?;
        fs::write(folder.path().join(LIST), "")?;
        Ok(Self(folder))
    }

    pub fn folder(&self) -> &Path {
        self.0.path()
    }

    /// A file counts once, though libtool compiles it twice.
    pub fn count(&self) -> io::Result<usize> {
        let list = fs::read(self.folder().join(LIST))?;
        Ok(list.split(|&byte| byte == 0).filter(|path| !path.is_empty()).collect::<HashSet<_>>().len())
    }
}

/// For the driver. A compilation matters more than its count, so nothing here can fail.
pub fn add(sources: &[PathBuf]) {
    for folder in folders_named(PREFIX) {
        let paths = sources.iter().flat_map(fs::canonicalize).filter(|path| !is_probe(path));
        let text: Vec<u8> = paths.flat_map(|path| [path.as_os_str().as_bytes(), b"\0"].concat()).collect();
        let _ = OpenOptions::new().append(true).open(folder.join(LIST)).and_then(|mut list| list.write_all(&text));
    }
}

/// What Autoconf, CMake and Meson compile to learn about the compiler. It would hide that a build used another one.
fn is_probe(source: &Path) -> bool {
    let folders = ["CMakeScratch", "CMakeTmp", "CompilerIdC", "CompilerIdCXX", "meson-private"];
    let name = source.file_name().unwrap_or_default().as_bytes();
    name.starts_with(b"conftest")
        || (name.starts_with(b"CMakeC") && source.file_stem().is_some_and(|stem| stem.as_bytes().ends_with(b"ABI")))
        || source.iter().any(|part| folders.iter().any(|folder| part == *folder))
}
