//! The files that a linker wrote and read, from the rule for `make` that its `--dependency-file` gives.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

use super::invocation::Invocation;
use super::response_file;
use crate::text::joined;

/// Where the linker is to write the rule. It writes only one, so a build that asks for its own shares it with us.
pub struct Rule {
    path: PathBuf,
    own_file: Option<File>,
}

pub struct LinkerFiles {
    pub output: PathBuf,
    pub inputs: Vec<PathBuf>,
}

impl Rule {
    pub fn for_link(invocation: &Invocation) -> io::Result<Self> {
        Ok(match &invocation.linker.dependency_file {
            Some(path) => Self { path: path.clone(), own_file: None },
            None => response_file::in_memory(b"").map(|(file, path)| Self { path, own_file: Some(file) })?,
        })
    }

    pub fn clang_arguments(&self) -> impl Iterator<Item = OsString> {
        self.own_file.iter().flat_map(|_| ["-Xlinker".into(), joined("--dependency-file=", &self.path)])
    }

    /// None if the linker linked nothing, as for `--version`.
    pub fn read(&self) -> Option<LinkerFiles> {
        let text = binary::read_file(&self.path).ok()?;
        let mut lines = text.split(|&byte| byte == b'\n');
        let first = lines.next()?;
        let output = first.strip_suffix(b": \\").or_else(|| Some(&first[..memchr::memmem::find(first, b": ")?]))?;
        // Each input ends as a target of its own.
        let inputs = lines.filter_map(|line| line.strip_suffix(b":")).map(unescaped).collect();
        Some(LinkerFiles { output: OsStr::from_bytes(output).into(), inputs })
    }
}

/// Only lld escapes names.
fn unescaped(name: &[u8]) -> PathBuf {
    if fs::exists(OsStr::from_bytes(name)).unwrap_or(false) {
        return OsStr::from_bytes(name).into();
    }
    let is_escape = |index: usize| matches!(name[index..], [b'\\', b' ' | b'#', ..] | [b'$', b'$', ..]);
    OsString::from_vec((0..name.len()).filter(|&index| !is_escape(index)).map(|index| name[index]).collect()).into()
}
