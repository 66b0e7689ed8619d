//! An ELF file seen through its sections alone. A separate debug file keeps segments whose bytes are gone.

use std::borrow::Cow;
use std::ffi::{CStr, OsStr};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use object::read::elf::{CompressionHeader as _, FileHeader as _, SectionHeader as _, SectionTable};
use object::{LittleEndian as LE, elf};

use crate::elf::Header;
use crate::{decompressed, read_whole};

pub(super) struct DebugFile<'data> {
    data: &'data [u8],
    sections: SectionTable<'data, Header>,
}

impl<'data> DebugFile<'data> {
    pub fn parse(data: &'data [u8]) -> Option<Self> {
        Some(Self { data, sections: Header::parse(data).ok()?.sections(LE, data).ok()? })
    }

    pub fn build_id(&self) -> Option<&'data [u8]> {
        let (_, section) = self.sections.section_by_name(LE, b".note.gnu.build-id")?;
        let note = section.notes(LE, self.data).ok()??.next().ok()??;
        (note.n_type(LE) == elf::NT_GNU_BUILD_ID).then(|| note.desc())
    }

    pub fn has_lines(&self) -> bool {
        self.stored(".debug_line").is_some_and(|bytes| !bytes.is_empty())
    }

    /// The name and checksum of the file that the debug information was moved to.
    pub fn debug_link(&self) -> Option<(&'data Path, u32)> {
        let (name, rest) = name_and_rest(self.stored(".gnu_debuglink")?)?;
        Some((name, u32::from_le_bytes(*rest.last_chunk()?)))
    }

    /// The name and build ID of the file in which dwz put what several debug files have in common.
    pub fn shared_link(&self) -> Option<(&'data Path, &'data [u8])> {
        name_and_rest(self.stored(".gnu_debugaltlink")?)
    }

    pub fn contents(&self, name: &str) -> Option<Cow<'data, [u8]>> {
        let (_, section) = self.sections.section_by_name(LE, name.as_bytes())?;
        let stored = section.data(LE, self.data).ok()?;
        let Some((header, ..)) = section.compression(LE, self.data).ok()? else { return Some(stored.into()) };
        let packed = stored.get(size_of_val(header)..)?;
        let unpacked: Box<dyn Read> = match header.ch_type(LE) {
            elf::ELFCOMPRESS_ZLIB => Box::new(flate2::bufread::ZlibDecoder::new(packed)),
            elf::ELFCOMPRESS_ZSTD => decompressed(packed).ok()?,
            _ => return None,
        };
        read_whole(unpacked, header.ch_size(LE)).ok().map(Cow::Owned)
    }

    fn stored(&self, name: &str) -> Option<&'data [u8]> {
        self.sections.section_by_name(LE, name.as_bytes())?.1.data(LE, self.data).ok()
    }
}

fn name_and_rest(link: &[u8]) -> Option<(&Path, &[u8])> {
    let name = CStr::from_bytes_until_nul(link).ok()?.to_bytes();
    Some((Path::new(OsStr::from_bytes(name)), &link[name.len() + 1..]))
}
