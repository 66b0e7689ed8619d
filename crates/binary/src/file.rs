//! Reads a file that may be anything.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::FileTypeExt;
use std::path::Path;

use rustix::fs::{Mode, OFlags};

use crate::Error;

/// The largest file that is read. Files are copied into memory, since a mapping would raise SIGBUS if one shrank.
pub const SIZE_LIMIT: u64 = 2 << 30;

pub fn read_file(path: &Path) -> Result<Vec<u8>, Error> {
    let (file, size) = open_file(path)?;
    read_whole(file, size)
}

/// Opens a regular file of any size, and gives the size.
pub fn open_file(path: &Path) -> Result<(File, u64), Error> {
    // Opening a device can have effects, so check the path first. It may be replaced meanwhile, so check the open file
    // too.
    check(&fs::metadata(path)?)?;
    let flags = OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NONBLOCK | OFlags::NOCTTY;
    let file = File::from(rustix::fs::open(path, flags, Mode::empty()).map_err(io::Error::from)?);
    let size = check(&file.metadata()?)?;
    Ok((file, size))
}

/// Reads up to `size` bytes, if that is within the limit.
pub fn read_whole(input: impl Read, size: u64) -> Result<Vec<u8>, Error> {
    let capacity = usize::try_from(size).ok().filter(|_| size <= SIZE_LIMIT).ok_or(Error::TooLarge)?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(capacity).map_err(io::Error::from)?;
    input.take(size).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The size of a regular file.
fn check(metadata: &Metadata) -> Result<u64, Error> {
    match metadata.file_type() {
        kind if kind.is_dir() => Err(Error::NotRegular("a directory")),
        kind if kind.is_fifo() => Err(Error::NotRegular("a pipe")),
        kind if kind.is_socket() => Err(Error::NotRegular("a socket")),
        kind if !kind.is_file() => Err(Error::NotRegular("a device")),
        _ => Ok(metadata.len()),
    }
}
