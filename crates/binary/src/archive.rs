//! Static libraries, thin ones included.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use object::archive::{MAGIC, THIN_MAGIC};
use object::read::archive::ArchiveFile;

use crate::{Error, SIZE_LIMIT, read_file};

pub struct Member<'data> {
    pub name: &'data OsStr,
    /// An error here means that a thin archive names a file that cannot be read.
    pub contents: Result<Cow<'data, [u8]>, Error>,
}

pub fn is_archive(data: &[u8]) -> bool {
    data.starts_with(&MAGIC) || is_thin_archive(data)
}

pub fn is_thin_archive(data: &[u8]) -> bool {
    data.starts_with(&THIN_MAGIC)
}

/// The members of the archive that was read from `path`. The size limit applies to their total.
pub fn members<'data>(path: &Path, data: &'data [u8]) -> Result<Vec<Member<'data>>, Error> {
    let archive = ArchiveFile::parse(data)?;
    // A cut between two members leaves a well-formed archive, except that its index points past the end.
    for symbol in archive.symbols()?.into_iter().flatten() {
        archive.member(symbol?.offset())?;
    }
    let mut members = Vec::new();
    let mut total_size = 0;
    for member in archive.members() {
        let member = member?;
        let name = OsStr::from_bytes(member.name());
        let contents = if member.is_thin() {
            read_file(&path.with_file_name(name)).map(Cow::Owned)
        } else {
            Ok(Cow::Borrowed(member.data(data)?))
        };
        total_size += (name.len() + contents.as_ref().map_or(0, |contents| contents.len())) as u64;
        if total_size > SIZE_LIMIT {
            return Err(Error::TooLarge);
        }
        members.push(Member { name, contents });
    }
    Ok(members)
}

/// The names in the archive's index.
pub fn indexed_symbols(data: &[u8]) -> Result<Vec<&[u8]>, Error> {
    let symbols = ArchiveFile::parse(data)?.symbols()?;
    symbols.into_iter().flatten().map(|symbol| Ok(symbol?.name())).collect()
}
