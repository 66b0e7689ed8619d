//! The `-fbailey-` flags.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::Error;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Returns {
    #[default]
    Split,
    Exact,
}

#[derive(Debug, Default)]
pub struct Flags {
    pub returns: Returns,
    pub ignore_lists: Vec<PathBuf>,
}

impl Flags {
    /// Takes the argument if it is one of Bailey's. False means that it is for Clang.
    pub fn take(&mut self, argument: &OsStr) -> Result<bool, Error> {
        let Some(flag) = argument.as_bytes().strip_prefix(b"-fbailey-") else { return Ok(false) };
        let mut parts = flag.splitn(2, |&byte| byte == b'=');
        match (parts.next().unwrap_or_default(), parts.next().unwrap_or_default()) {
            (b"returns", b"split") => self.returns = Returns::Split,
            (b"returns", b"exact") => self.returns = Returns::Exact,
            (b"returns", _) => return Err(Error::ParseReturns(argument.to_owned())),
            (b"ignore", b"") => return Err(Error::ParseIgnoreList),
            (b"ignore", path) => self.ignore_lists.push(OsStr::from_bytes(path).into()),
            (b"guard", _) => return Err(Error::UnavailableFlag("-fbailey-guard")),
            (b"private", _) => return Err(Error::UnavailableFlag("-fbailey-private")),
            _ => return Err(Error::UnknownFlag(argument.to_owned())),
        }
        Ok(true)
    }

    pub fn check_ignore_lists(&self) -> Result<(), Error> {
        self.ignore_lists
            .iter()
            .try_for_each(|path| check_readable(path).map_err(|error| Error::ReadIgnoreList(path.clone(), error)))
    }
}

/// The plugin reads the list once for each source file, so a pipe would be empty from the second on.
fn check_readable(path: &Path) -> io::Result<()> {
    if !fs::metadata(path)?.is_file() && path != Path::new("/dev/null") {
        return Err(io::Error::other("not a regular file"));
    }
    fs::File::open(path).map(drop)
}
