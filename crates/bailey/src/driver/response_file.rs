//! `@FILE` arguments, read and written by Clang's rules.
//!
//! Clang never sees the user's files: they may hold Bailey's flags, and a pipe can be read only once.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::{MemfdFlags, memfd_create};

use super::Error;
use crate::text::joined;

/// Linux always allows 128 KiB of arguments and environment together.
const LONGEST_COMMAND_LINE: usize = 64 << 10;
const LARGEST_FILE: u64 = 256 << 20;

pub fn expand(words: Vec<OsString>) -> Result<Vec<OsString>, Error> {
    if words.iter().any(|word| word == "--rsp-quoting=windows") {
        return Err(Error::WindowsQuoting);
    }
    let mut expanded = Vec::new();
    expand_into(&mut expanded, words, &mut Vec::new())?;
    Ok(expanded)
}

fn expand_into(
    expanded: &mut Vec<OsString>,
    words: Vec<OsString>,
    open_files: &mut Vec<(u64, u64)>,
) -> Result<(), Error> {
    for word in words {
        // Like Clang, take nested names from the current directory, and leave a name that is no file as it is.
        let path = word.as_bytes().strip_prefix(b"@").map(|path| Path::new(OsStr::from_bytes(path)));
        let Some((path, file)) = path.and_then(|path| Some((path, path.metadata().ok()?))) else {
            expanded.push(word);
            continue;
        };
        let identity = (file.dev(), file.ino());
        if open_files.contains(&identity) {
            return Err(Error::RecursiveResponseFile(path.to_owned()));
        }
        let text = read(path).map_err(|error| Error::ReadResponseFile(path.to_owned(), error))?;
        open_files.push(identity);
        expand_into(expanded, split(&text), open_files)?;
        open_files.pop();
    }
    Ok(())
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if File::open(path)?.take(LARGEST_FILE).read_to_end(&mut bytes)? as u64 == LARGEST_FILE {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    match &bytes[..] {
        [0xef, 0xbb, 0xbf, text @ ..] => Ok(text.to_vec()),
        [0xff, 0xfe, text @ ..] => from_utf16(text, u16::from_le_bytes),
        [0xfe, 0xff, text @ ..] => from_utf16(text, u16::from_be_bytes),
        _ => Ok(bytes),
    }
}

fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> io::Result<Vec<u8>> {
    let units: Vec<u16> = bytes.chunks_exact(2).map(|pair| unit([pair[0], pair[1]])).collect();
    String::from_utf16(&units).map(String::into_bytes).map_err(io::Error::other)
}

/// Unlike in a shell, a backslash escapes inside single quotes too, and an empty word is dropped.
fn split(text: &[u8]) -> Vec<OsString> {
    let mut words = vec![Vec::new()];
    let mut quote = None;
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        let word = words.last_mut().expect("there is always a current word");
        match (byte, quote) {
            (b'\\', _) => word.push(bytes.next().unwrap_or(byte)),
            (b'"' | b'\'', None) => quote = Some(byte),
            (b' ' | b'\t' | b'\r' | b'\n', None) if word.is_empty() => {}
            (b' ' | b'\t' | b'\r' | b'\n', None) => words.push(Vec::new()),
            _ if quote == Some(byte) => quote = None,
            _ => word.push(byte),
        }
    }
    words.into_iter().filter(|word| !word.is_empty()).map(OsString::from_vec).collect()
}

fn join(words: &[OsString]) -> Vec<u8> {
    let mut text = Vec::new();
    for word in words {
        for &byte in word.as_bytes() {
            if !byte.is_ascii_alphanumeric() {
                text.push(b'\\');
            }
            text.push(byte);
        }
        text.push(b'\n');
    }
    text
}

/// Arguments that `exec` will accept.
pub struct ShortCommandLine {
    pub words: Vec<OsString>,
    /// The response files, kept open for Clang to inherit. They have no name, so there is nothing to clean up.
    _files: Vec<File>,
}

/// A file for Clang and the linker, and the path by which they find it while it is open.
pub fn in_memory(contents: &[u8]) -> io::Result<(File, PathBuf)> {
    let mut file = File::from(memfd_create("bailey", MemfdFlags::empty())?);
    file.write_all(contents)?;
    // By this process's number, since a wrapper of the linker may close its own descriptors.
    let path = std::fs::canonicalize("/proc/self")?.join(format!("fd/{}", file.as_raw_fd()));
    Ok((file, path))
}

/// Moves a command line that may be too long for the kernel into response files in memory.
pub fn shorten(words: Vec<OsString>) -> io::Result<ShortCommandLine> {
    let overhead = size_of::<usize>() + 1;
    if words.iter().map(|word| word.len() + overhead).sum::<usize>() <= LONGEST_COMMAND_LINE {
        return Ok(ShortCommandLine { words, _files: Vec::new() });
    }
    let (mut short, mut files) = (Vec::new(), Vec::new());
    // A response file cannot hold an empty word, so those stay on the command line.
    for run in words.chunk_by(|left, right| left.is_empty() == right.is_empty()) {
        if run[0].is_empty() {
            short.extend_from_slice(run);
            continue;
        }
        let (file, path) = in_memory(&join(run))?;
        short.push(joined("@", &path));
        files.push(file);
    }
    Ok(ShortCommandLine { words: short, _files: files })
}
