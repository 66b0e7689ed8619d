//! The addresses that the loader writes, calls and hands to other files. Read from the segments, as the loader does.

use object::read::elf::{GnuHashTable, HashTable, ProgramHeader as _, Rela as _, Sym as _};
use object::{LittleEndian as LE, Pod, SymbolIndex, U64, elf};

use crate::elf::Header;
use crate::{Elf, Error, Location, dynamic};

pub(crate) const DT_RELRSZ: u32 = 35;
pub(crate) const DT_RELR: u32 = 36;
const WORD: u64 = 8;
const LONGEST_NAME: usize = 1 << 16;

#[derive(Debug, Default)]
pub struct Linking<'data> {
    /// Every address in this file that a relocation stores or calls.
    pub pointers: Vec<u64>,
    /// What the file exports, its entry point, and the functions that the loader runs at start and exit.
    pub exports: Vec<u64>,
    pub imports: Vec<NamedSlot<'data>>,
}

/// A slot of the global offset table that is filled by name.
#[derive(Debug)]
pub struct NamedSlot<'data> {
    pub address: u64,
    pub name: &'data [u8],
    /// Such as `GLIBC_2.34`. Empty if there is none, or the file has no sections.
    pub version: &'data [u8],
    /// The addresses in this file that it can hold: the symbol's, and its stub's until it is bound. Either may be zero.
    /// None if a resolver chooses.
    pub own_values: Option<[u64; 2]>,
}

type Symbol = elf::Sym64<LE>;

impl<'data> Elf<'data> {
    pub fn linking(&self) -> Result<Linking<'data>, Error> {
        let mut linking = Linking::default();
        linking.exports.push(self.entry_point());
        linking.exports.extend([elf::DT_INIT, elf::DT_FINI].into_iter().filter_map(|tag| self.tag(tag)));

        let symbols: &[Symbol] = self.tag(elf::DT_SYMTAB).map_or(&[], |address| self.array_from(address));
        // In a file with fixed addresses, an undefined function has a value too: its stub, which stands for it.
        let exported = symbols.iter().take(self.hashed_symbol_count()).filter(|sym| sym.st_type() != elf::STT_TLS);
        linking.exports.extend(exported.map(|symbol| symbol.st_value(LE)).filter(|&address| address != 0));

        let strings = self.tag(elf::DT_STRTAB).map_or(&[][..], |address| self.array_from::<u8>(address));
        let versions = self.sections.versions(LE, self.data)?.unwrap_or_default();
        for relocation in self.loaded_relocations()? {
            let (slot, addend) = (relocation.r_offset(LE), relocation.r_addend(LE));
            let symbol = || {
                let symbol = symbols.get(relocation.r_sym(LE, false) as usize);
                symbol.ok_or(Error::Damaged("a relocation names a symbol that is not there"))
            };
            match relocation.r_type(LE, false) {
                elf::R_X86_64_RELATIVE | elf::R_X86_64_IRELATIVE => {
                    linking.pointers.push(addend.cast_unsigned());
                }
                elf::R_X86_64_64 => linking.pointers.push(symbol()?.st_value(LE).wrapping_add_signed(addend)),
                kind @ (elf::R_X86_64_GLOB_DAT | elf::R_X86_64_JUMP_SLOT) => {
                    let symbol = symbol()?;
                    let unbound = self.word_at(slot).filter(|_| kind == elf::R_X86_64_JUMP_SLOT);
                    let own_values = [symbol.st_value(LE), unbound.unwrap_or(0)];
                    let index = versions.version_index(LE, SymbolIndex(relocation.r_sym(LE, false) as usize));
                    linking.pointers.extend(own_values);
                    linking.imports.push(NamedSlot {
                        address: slot,
                        name: name_in(strings, symbol)?,
                        version: versions.version(index).ok().flatten().map_or(b"", |version| version.name()),
                        own_values: (symbol.st_type() != elf::STT_GNU_IFUNC).then_some(own_values),
                    });
                }
                _ => {}
            }
        }
        self.unpack_relative(&mut linking.pointers)?;
        Ok(linking)
    }

    /// Whether the file works at one address only, so that pointers in it need no relocations.
    pub fn has_fixed_addresses(&self) -> bool {
        self.header.e_type.get(LE) == elf::ET_EXEC
    }

    fn loaded_relocations(&self) -> Result<impl Iterator<Item = &'data elf::Rela64<LE>>, Error> {
        let mut tables = [self.table(elf::DT_RELA, elf::DT_RELASZ)?, self.table(elf::DT_JMPREL, elf::DT_PLTRELSZ)?];
        if self.dynamic().is_none() {
            // A static program applies these itself, and finds them by symbols that stripping removes.
            tables[0] = self.sections_named(".rela.plt").next().map_or(&[], whole_items);
        }
        Ok(tables.into_iter().flatten())
    }

    fn unpack_relative(&self, pointers: &mut Vec<u64>) -> Result<(), Error> {
        let most = self.data.len() / size_of::<u64>();
        let mut words = packed_slots(self.table(DT_RELR, DT_RELRSZ)?).filter_map(|slot| self.word_at(slot));
        pointers.extend(words.by_ref().take(most));
        if words.next().is_none() { Ok(()) } else { Err(Error::Damaged("relocations overlap")) }
    }

    /// The symbol table does not state its size, but other files can find only the symbols in its hash table.
    fn hashed_symbol_count(&self) -> usize {
        let table = |tag| self.tag(tag).map(|address| self.array_from::<u8>(address));
        let gnu = || GnuHashTable::<Header>::parse(LE, table(elf::DT_GNU_HASH)?).ok()?.symbol_table_length(LE);
        let classic = || Some(HashTable::<Header>::parse(LE, table(elf::DT_HASH)?).ok()?.symbol_table_length());
        gnu().or_else(classic).unwrap_or(0) as usize
    }

    pub(crate) fn tag(&self, tag: u32) -> Option<u64> {
        dynamic::values(self.segment(elf::PT_DYNAMIC)?.dynamic(LE, self.data).ok()??, tag).last()
    }

    fn table<T: Pod>(&self, address_tag: u32, size_tag: u32) -> Result<&'data [T], Error> {
        let (Some(address), Some(size)) = (self.tag(address_tag), self.tag(size_tag)) else { return Ok(&[]) };
        let bytes = usize::try_from(size).ok().and_then(|size| self.array_from::<u8>(address).get(..size));
        bytes.map(whole_items).ok_or(Error::Damaged("relocations run past the end of their segment"))
    }

    /// As many as fit between an address and the end of its segment.
    pub(crate) fn array_from<T: Pod>(&self, address: u64) -> &'data [T] {
        self.bytes_at(Location::Address(address)).map_or(&[], whole_items)
    }

    pub(crate) fn word_at(&self, address: u64) -> Option<u64> {
        self.array_from::<U64<LE>>(address).first().map(|word| word.get(LE))
    }
}

/// The words that a table of packed relocations names. Each entry is an address, or a bitmap of the next 63 words.
pub(crate) fn packed_slots(table: &[U64<LE>]) -> impl Iterator<Item = u64> {
    let mut next = 0;
    table.iter().map(|entry| entry.get(LE)).flat_map(move |entry| {
        let (start, bitmap, count) = if entry & 1 == 0 { (entry, 1, 1) } else { (next, entry >> 1, 63) };
        next = start.wrapping_add(WORD * count);
        (0..count).filter(move |bit| bitmap >> bit & 1 != 0).map(move |bit| start.wrapping_add(WORD * bit))
    })
}

fn whole_items<T: Pod>(bytes: &[u8]) -> &[T] {
    object::slice_from_bytes(bytes, bytes.len() / size_of::<T>()).map_or(&[], |(items, _)| items)
}

fn name_in<'data>(strings: &'data [u8], symbol: &Symbol) -> Result<&'data [u8], Error> {
    let rest = strings.get(symbol.st_name(LE) as usize..).unwrap_or_default();
    let name = std::ffi::CStr::from_bytes_until_nul(&rest[..rest.len().min(LONGEST_NAME)]);
    name.map(|name| name.to_bytes()).map_err(|_| Error::Damaged("a symbol's name has no end"))
}
