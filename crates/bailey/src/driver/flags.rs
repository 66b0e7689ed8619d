//! The `-fbailey-` flags.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::Error;
use crate::text::joined;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Returns {
    Split,
    #[default]
    Exact,
}

/// Which accesses are checked against the thread's rights.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guard {
    Stores,
    All,
}

/// Which data of an untrusted file is private.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Private {
    Annotated,
    All,
}

#[derive(Debug, Default)]
pub struct Flags {
    pub returns: Returns,
    pub guard: Option<Guard>,
    pub private: Option<Private>,
    pub is_trusted: bool,
    pub ignore_lists: Vec<PathBuf>,
    /// Those of `BRANCH_WARNING_OPTIONS` that were given, in order.
    pub branch_warning: Vec<&'static str>,
}

/// The driver takes these itself. Clang has no warning groups for plugins, and would call them unknown.
const BRANCH_WARNING_OPTIONS: [&str; 4] = [
    "-Wbailey-private-branch",
    "-Wno-bailey-private-branch",
    "-Werror=bailey-private-branch",
    "-Wno-error=bailey-private-branch",
];

impl Flags {
    /// Takes the argument if it is one of Bailey's. False means that it is for Clang.
    pub fn take(&mut self, argument: &OsStr) -> Result<bool, Error> {
        if let Some(option) = BRANCH_WARNING_OPTIONS.into_iter().find(|&option| option == argument) {
            self.branch_warning.push(option);
            return Ok(true);
        }
        let Some(flag) = argument.as_bytes().strip_prefix(b"-fbailey-") else { return Ok(false) };
        let mut parts = flag.splitn(2, |&byte| byte == b'=');
        match (parts.next().unwrap_or_default(), parts.next().unwrap_or_default()) {
            (b"returns", b"split") => self.returns = Returns::Split,
            (b"returns", b"exact") => self.returns = Returns::Exact,
            (b"returns", _) => return Err(Error::ParseReturns(argument.to_owned())),
            (b"ignore", b"") => return Err(Error::ParseIgnoreList),
            (b"ignore", path) => self.ignore_lists.push(OsStr::from_bytes(path).into()),
            _ if flag == b"guard" => self.guard = Some(Guard::Stores),
            (b"guard", b"stores") => self.guard = Some(Guard::Stores),
            (b"guard", b"all") => self.guard = Some(Guard::All),
            (b"guard", _) => return Err(Error::ParseGuard(argument.to_owned())),
            // The last of these wins, so that one file can differ from the build's flags.
            _ if flag == b"trusted" => (self.private, self.is_trusted) = (None, true),
            _ if flag == b"private" => (self.private, self.is_trusted) = (Some(Private::Annotated), false),
            (b"private", b"all") => (self.private, self.is_trusted) = (Some(Private::All), false),
            (b"private", _) => return Err(Error::ParsePrivate(argument.to_owned())),
            _ => return Err(Error::UnknownFlag(argument.to_owned())),
        }
        Ok(true)
    }

    /// Guard needs exact returns, or a stray write to a return address could jump past its checks.
    pub fn check_combination(&self) -> Result<(), Error> {
        if self.guard.is_some() && self.returns == Returns::Split { Err(Error::GuardWithSplitStack) } else { Ok(()) }
    }

    pub fn check_ignore_lists(&self) -> Result<(), Error> {
        self.ignore_lists
            .iter()
            .try_for_each(|path| check_readable(path).map_err(|error| Error::ReadIgnoreList(path.clone(), error)))
    }
}

/// Checks Bailey's flags, and rewrites them to mean the same in every folder that a build enters.
pub fn flags_for_any_folder(words: &[OsString]) -> Result<Vec<OsString>, Error> {
    let mut flags = Flags::default();
    let mut rewritten = Vec::new();
    for word in words {
        if !flags.take(word)? {
            return Err(Error::UnknownFlag(word.clone()));
        }
        flags.check_ignore_lists()?;
        rewritten.push(match flags.ignore_lists.pop() {
            Some(list) => {
                let absolute = std::path::absolute(&list).map_err(|error| Error::ReadIgnoreList(list, error))?;
                joined("-fbailey-ignore=", &absolute)
            }
            None => word.clone(),
        });
    }
    flags.check_combination()?;
    Ok(rewritten)
}

/// The plugin reads the ignore list once for each source file, so a pipe will not do: it can be read only once.
fn check_readable(path: &Path) -> io::Result<()> {
    if !fs::metadata(path)?.is_file() && path != Path::new("/dev/null") {
        return Err(io::Error::other("not a regular file"));
    }
    fs::File::open(path).map(drop)
}
