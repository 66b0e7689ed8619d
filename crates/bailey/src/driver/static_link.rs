//! How a static link puts the runtime in front of libc.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use abi::interposed::{WEAKLY_REFERENCED, WRAPPED};

/// Where the command line says that libraries are.
#[derive(Debug, Default)]
pub struct Libraries {
    pub files: Vec<PathBuf>,
    /// The libraries' names, as given to `-l`.
    pub names: Vec<String>,
    pub directories: Vec<PathBuf>,
}

impl Libraries {
    /// Those that `-l` may stand for.
    pub fn named_archives(&self) -> impl Iterator<Item = PathBuf> {
        self.names.iter().filter_map(|name| {
            let file = name.strip_prefix(':').map_or_else(|| format!("lib{name}.a"), str::to_owned);
            self.directories.iter().map(|directory| directory.join(&file)).find(|path| path.is_file())
        })
    }

    fn archives(&self) -> impl Iterator<Item = PathBuf> {
        self.files.iter().filter(|path| path.extension() == Some(OsStr::new("a"))).cloned().chain(self.named_archives())
    }
}

pub fn linker_options(libraries: &Libraries) -> Vec<String> {
    let wraps = WRAPPED.split(' ').map(|name| format!("--wrap={name}"));
    // A wrapped call no longer pulls its function out of the user's archive, and nor does a weak reference.
    let pulls = libraries.archives().flat_map(|archive| weakly_referenced_in(&archive));
    wraps.chain(pulls.map(|name| format!("--undefined={name}"))).collect()
}

/// Empty for an archive that cannot be read, which the linker will report.
fn weakly_referenced_in(archive: &Path) -> Vec<&'static str> {
    let data = binary::read_file(archive).unwrap_or_default();
    let defined = binary::indexed_symbols(&data).unwrap_or_default();
    WEAKLY_REFERENCED.split(' ').filter(|name| defined.contains(&name.as_bytes())).collect()
}
