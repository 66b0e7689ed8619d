//! Names an address of another process, from the file that is mapped there.

use std::ffi::OsStr;
use std::fmt::{self, Display, Formatter};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use binary::{Elf, Functions, Location};

/// A line of /proc/PID/maps.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mapping {
    pub range: Range<u64>,
    pub is_writable: bool,
    pub is_executable: bool,
    pub is_shared: bool,
    pub file_offset: u64,
    pub inode: u64,
    /// Empty for anonymous memory, and in brackets for the kernel's own.
    pub path: PathBuf,
}

impl Mapping {
    pub fn all_of(thread: i32) -> io::Result<Vec<Self>> {
        let text = fs::read(format!("/proc/{thread}/maps"))?;
        Ok(text.split(|&byte| byte == b'\n').filter_map(Self::parse).collect())
    }

    fn parse(line: &[u8]) -> Option<Self> {
        let mut columns = line.splitn(6, |&byte| byte == b' ');
        let mut column = || std::str::from_utf8(columns.next()?).ok();
        let hexadecimal = |text| u64::from_str_radix(text, 16).ok();
        let ((start, end), rights, offset) = (column()?.split_once('-')?, column()?, column()?);
        let (_device, inode) = (column()?, column()?);
        Some(Self {
            range: hexadecimal(start)?..hexadecimal(end)?,
            is_writable: rights.contains('w'),
            is_executable: rights.contains('x'),
            is_shared: rights.contains('s'),
            file_offset: hexadecimal(offset)?,
            inode: inode.parse().ok()?,
            path: OsStr::from_bytes(columns.next().unwrap_or_default().trim_ascii_start()).into(),
        })
    }
}

/// Prints as `function (file:line)`, or failing that with the module and offset, or as a bare address.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub address: u64,
    pub function: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    /// The name of the mapped file, and the address as that file has it.
    pub module: Option<(String, u64)>,
}

impl Place {
    /// Any thread of the monitor may call this, while the process lives.
    pub fn in_process(process: i32, address: u64) -> Self {
        Self { address, ..place_in_mapped_file(process, address).unwrap_or_default() }
    }

    /// Names an address as a file has it, before the loader moves it.
    pub fn in_file(path: &Path, file: &Elf, address: u64) -> Self {
        let (source, line) = source_line(file, address).unzip();
        Self {
            address,
            function: function_name(file, address),
            file: source,
            line,
            module: Some((path.file_name().unwrap_or_default().to_string_lossy().into_owned(), address)),
        }
    }
}

impl Display for Place {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match (&self.function, self.file.as_ref().zip(self.line), &self.module) {
            (Some(function), Some((file, line)), _) => write!(out, "{function} ({file}:{line})"),
            (Some(function), None, Some((module, offset))) => write!(out, "{function} ({module}+{offset:#x})"),
            (Some(function), None, None) => write!(out, "{function}"),
            (None, _, Some((module, offset))) => write!(out, "{module}+{offset:#x}"),
            (None, _, None) => write!(out, "{:#x}", self.address),
        }
    }
}

fn place_in_mapped_file(thread: i32, address: u64) -> Option<Place> {
    let mapping = Mapping::all_of(thread).ok()?.into_iter().find(|mapping| mapping.range.contains(&address))?;
    let in_own_root = Path::new(&format!("/proc/{thread}/root")).join(mapping.path.strip_prefix("/").ok()?);
    let bytes = binary::read_file(&mapping.path).or_else(|_| binary::read_file(&in_own_root)).ok()?;
    let file = Elf::parse(&bytes).ok()?;
    let offset = mapping.file_offset.checked_add(address - mapping.range.start)?;
    Some(Place::in_file(&mapping.path, &file, file.address_of_offset(offset)?))
}

fn function_name(file: &Elf, address: u64) -> Option<String> {
    let functions = Functions::of(file).ok()?;
    let (name, start) = functions.nearest_symbol(Location::Address(address))?;
    // In a stripped file the nearest symbol is often another function's.
    (functions.start_around(Location::Address(address))? <= start).then(|| binary::demangled(name))
}

fn source_line(file: &Elf, address: u64) -> Option<(String, u32)> {
    let section = |id: gimli::SectionId| {
        let bytes = file.sections_named(id.name()).next().unwrap_or_default();
        Ok::<_, gimli::Error>(gimli::EndianSlice::new(bytes, gimli::LittleEndian))
    };
    let lines = addr2line::Context::from_dwarf(gimli::Dwarf::load(section).ok()?).ok()?;
    let location = lines.find_location(address).ok()??;
    Some((location.file?.rsplit('/').next()?.to_owned(), location.line?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mapping_may_have_any_name() {
        let mapping = Mapping::parse(b"1000-3000 r-xp 00002000 fe:00 77       /a b/\xff").unwrap();
        assert_eq!((mapping.range, mapping.file_offset, mapping.is_executable), (0x1000..0x3000, 0x2000, true));
        assert_eq!(mapping.path.as_os_str().as_bytes(), b"/a b/\xff");
    }

    #[test]
    fn a_function_of_this_process_is_named() {
        let process = i32::try_from(std::process::id()).unwrap();
        let place = Place::in_process(process, function_name as *const () as u64);
        assert!(place.function.unwrap().contains("function_name"));
        assert_eq!(Place::in_process(process, 16).to_string(), "0x10");
    }
}
