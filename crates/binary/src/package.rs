//! The files in a Debian package. They are streamed, and nothing is written to disk.

use std::cell::Cell;
use std::io::{self, Read};
use std::path::Path;

use object::read::archive::ArchiveFile;

use crate::{Error, decompressed};

const MAGIC: &[u8] = b"!<arch>\ndebian-binary";
const DATA_MEMBERS: [&[u8]; 4] = [b"data.tar", b"data.tar.gz", b"data.tar.xz", b"data.tar.zst"];
pub(crate) const UNPACKED_LIMIT: u64 = 32 << 30;
/// For the headers of one file, and for the padding at the end. The tar library keeps long names in memory.
const HEADER_LIMIT: u64 = 1 << 20;

/// Needs only the start of the file.
pub fn is_package(data: &[u8]) -> bool {
    data.starts_with(MAGIC)
}

/// Calls `visit` with the path, size and contents of each regular file.
pub fn for_each_packaged_file(package: &[u8], mut visit: impl FnMut(&Path, u64, &mut dyn Read)) -> Result<(), Error> {
    let allowance = Cell::new(HEADER_LIMIT);
    let input = decompressed(data_member(package)?).map_err(Error::Unpack)?;
    let mut archive = tar::Archive::new(Metered { input, allowance: &allowance });
    let mut unpacked: u64 = 0;
    for entry in archive.entries().map_err(tar_error)? {
        let mut entry = entry.map_err(tar_error)?;
        let (size, kind) = (entry.size(), entry.header().entry_type());
        unpacked = unpacked.saturating_add(size).saturating_add(size_of::<tar::Header>() as u64);
        if unpacked > UNPACKED_LIMIT {
            return Err(Error::PackageTooLarge);
        }
        allowance.set(size);
        if kind.is_file() || kind.is_contiguous() || kind.is_gnu_sparse() {
            let path = entry.path().map_err(tar_error)?.into_owned();
            visit(&path, size, &mut entry);
        }
        io::copy(&mut entry, &mut io::sink()).map_err(Error::Unpack)?;
        allowance.set(HEADER_LIMIT);
    }
    // The checksum comes last.
    io::copy(&mut archive.into_inner(), &mut io::sink()).map_err(Error::Unpack)?;
    Ok(())
}

/// The library's own messages quote the package's bytes.
fn tar_error(_: io::Error) -> Error {
    Error::Damaged("the package's list of files is not valid")
}

fn data_member(package: &[u8]) -> Result<&[u8], Error> {
    for member in ArchiveFile::parse(package)?.members() {
        let member = member?;
        if DATA_MEMBERS.contains(&member.name()) {
            return Ok(member.data(package)?);
        } else if member.name().starts_with(b"data.tar") {
            return Err(Error::UnknownCompression);
        }
    }
    Err(Error::Damaged("the package has no data.tar"))
}

/// Fails once more than the allowance has been read.
struct Metered<'allowance, Input> {
    input: Input,
    allowance: &'allowance Cell<u64>,
}

impl<Input: Read> Read for Metered<'_, Input> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(buffer)?;
        let left = self.allowance.get().checked_sub(count as u64);
        self.allowance.set(left.ok_or_else(|| io::Error::other("too many bytes outside the files"))?);
        Ok(count)
    }
}
