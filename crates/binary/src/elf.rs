//! Headers, segments, sections and notes.

use object::read::elf::{FileHeader as _, ProgramHeader as _, SectionHeader as _, SectionTable};
use object::{LittleEndian as LE, SectionIndex, elf};

use crate::{Dynamic, Error, is_bitcode, is_elf};

pub(crate) type Header = elf::FileHeader64<LE>;
pub(crate) type Segment = elf::ProgramHeader64<LE>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Executable,
    SharedLibrary,
    Object,
}

/// A place in a file's code or data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Location {
    /// In a linked file, before the loader moves it.
    Address(u64),
    /// In an object, whose sections have no addresses yet.
    InSection { section: usize, offset: u64 },
}

impl Location {
    pub fn offset_by(self, distance: i64) -> Option<Self> {
        Some(match self {
            Self::Address(address) => Self::Address(address.checked_add_signed(distance)?),
            Self::InSection { section, offset } => {
                Self::InSection { section, offset: offset.checked_add_signed(distance)? }
            }
        })
    }

    /// None if `start` is later, or in another section.
    pub fn distance_from(self, start: Self) -> Option<u64> {
        match (self, start) {
            (Self::Address(address), Self::Address(start)) => address.checked_sub(start),
            (Self::InSection { section, offset }, Self::InSection { section: other, offset: start }) => {
                offset.checked_sub(start).filter(|_| section == other)
            }
            _ => None,
        }
    }
}

pub struct Elf<'data> {
    pub(crate) data: &'data [u8],
    pub(crate) segments: &'data [Segment],
    pub(crate) sections: SectionTable<'data, Header>,
    pub(crate) header: &'data Header,
    dynamic: Option<Dynamic<'data>>,
}

impl<'data> Elf<'data> {
    /// Fails unless every segment and section lies within `data`, so a truncated file is never half understood.
    pub fn parse(data: &'data [u8]) -> Result<Self, Error> {
        let header = parse_header(data)?;
        let segments = header.program_headers(LE, data)?;
        let sections = header.sections(LE, data)?;
        if segments.iter().any(|segment| segment.p_filesz(LE) != 0 && segment.data(LE, data).is_err()) {
            return Err(Error::Damaged("a segment runs past the end of the file"));
        }
        if sections.iter().any(|section| section.data(LE, data).is_err()) {
            return Err(Error::Damaged("a section runs past the end of the file"));
        }
        let mut file = Self { data, segments, sections, header, dynamic: None };
        file.dynamic = Dynamic::parse(&file)?;
        Ok(file)
    }

    pub fn kind(&self) -> Kind {
        match self.header.e_type.get(LE) {
            elf::ET_REL => Kind::Object,
            elf::ET_DYN if !self.dynamic().is_some_and(|dynamic| dynamic.is_executable) => Kind::SharedLibrary,
            _ => Kind::Executable,
        }
    }

    /// Absent from objects and from static executables that are not position-independent.
    pub fn dynamic(&self) -> Option<&Dynamic<'data>> {
        self.dynamic.as_ref()
    }

    /// Whether relocated data becomes read-only after loading.
    pub fn has_relro(&self) -> bool {
        self.segment(elf::PT_GNU_RELRO).is_some()
    }

    /// The contents of each section of this name. An object can have several.
    pub fn sections_named(&self, name: &str) -> impl Iterator<Item = &'data [u8]> {
        self.sections
            .iter()
            .filter(move |section| self.sections.section_name(LE, section) == Ok(name.as_bytes()))
            .filter_map(|section| section.data(LE, self.data).ok())
    }

    pub fn section_name(&self, section: usize) -> Option<&'data [u8]> {
        self.sections.section_name(LE, self.sections.section(SectionIndex(section)).ok()?).ok()
    }

    /// The descriptions of the notes with this owner and type.
    pub fn notes(&self, owner: &str, kind: u32) -> Result<Vec<&'data [u8]>, Error> {
        // Segments outlive every kind of stripping; only objects need the sections.
        let tables: Vec<_> = match self.kind() {
            Kind::Object => self.sections.iter().map(|section| section.notes(LE, self.data)).collect(),
            _ => self.segments.iter().map(|segment| segment.notes(LE, self.data)).collect(),
        };
        let mut descriptions = Vec::new();
        let mut unclaimed = self.data.len();
        for table in tables {
            let Some(mut notes) = table? else { continue };
            while let Some(note) = notes.next()? {
                // Limits the number of notes, which tables that overlap could make quadratic in the file's size.
                let size = size_of::<elf::NoteHeader64<LE>>();
                unclaimed = unclaimed.checked_sub(size).ok_or(Error::Damaged("notes overlap"))?;
                if note.name() == owner.as_bytes() && note.n_type(LE) == kind {
                    descriptions.push(note.desc());
                }
            }
        }
        Ok(descriptions)
    }

    /// The bytes from a location to the end of its segment or section.
    pub fn bytes_at(&self, location: Location) -> Option<&'data [u8]> {
        let tail = |bytes: &'data [u8], offset: u64| bytes.get(usize::try_from(offset).ok()?..);
        match location {
            Location::InSection { section, offset } => {
                tail(self.sections.section(SectionIndex(section)).ok()?.data(LE, self.data).ok()?, offset)
            }
            Location::Address(address) => self.segments_of(elf::PT_LOAD).find_map(|segment| {
                let offset = address.checked_sub(segment.p_vaddr(LE))?;
                tail(segment.data(LE, self.data).ok()?, offset).filter(|bytes| !bytes.is_empty())
            }),
        }
    }

    /// The address at which a byte of the file is loaded.
    pub fn address_of_offset(&self, offset: u64) -> Option<u64> {
        self.segments_of(elf::PT_LOAD).find_map(|segment| {
            let distance = offset.checked_sub(segment.p_offset(LE)).filter(|&distance| distance < segment.p_filesz(LE));
            segment.p_vaddr(LE).checked_add(distance?)
        })
    }

    /// The NUL-terminated string at a location.
    pub fn string_at(&self, location: Location) -> Option<&'data [u8]> {
        Some(std::ffi::CStr::from_bytes_until_nul(self.bytes_at(location)?).ok()?.to_bytes())
    }

    pub(crate) fn segment(&self, kind: u32) -> Option<&'data Segment> {
        self.segments_of(kind).next()
    }

    pub(crate) fn segments_of(&self, kind: u32) -> impl Iterator<Item = &'data Segment> {
        self.segments.iter().filter(move |segment| segment.p_type(LE) == kind)
    }
}

fn parse_header(data: &[u8]) -> Result<&Header, Error> {
    if is_bitcode(data) {
        return Err(Error::Bitcode);
    }
    if !is_elf(data) {
        return Err(Error::NotElf);
    }
    let (header, _) = object::from_bytes::<Header>(data).map_err(|()| Error::Damaged("the ELF header is cut short"))?;
    let identity = (header.e_ident.class, header.e_ident.data, header.e_machine.get(LE));
    if identity != (elf::ELFCLASS64, elf::ELFDATA2LSB, elf::EM_X86_64) {
        return Err(Error::WrongArchitecture);
    }
    match header.e_type.get(LE) {
        elf::ET_REL | elf::ET_EXEC | elf::ET_DYN => Ok(Header::parse(data)?),
        _ => Err(Error::UnsupportedKind),
    }
}
