//! Symbols that name code, or that might.

use object::read::elf::{Sym as _, SymbolTable};
use object::{LittleEndian as LE, SymbolIndex, elf};

use crate::elf::Header;
use crate::{Elf, Error, Kind, Location};

#[derive(Clone, Copy, Debug)]
pub struct Symbol<'data> {
    pub name: &'data [u8],
    /// None if another file must define it.
    pub definition: Option<Location>,
    /// Zero if unknown.
    pub size: u64,
    pub is_local: bool,
    pub is_weak: bool,
    /// It names code that the loader runs to choose the real function.
    pub is_resolver: bool,
}

impl<'data> Elf<'data> {
    /// The code symbols of the full table, which `strip` removes.
    pub fn static_symbols(&self) -> Result<Vec<Symbol<'data>>, Error> {
        self.code_symbols(elf::SHT_SYMTAB)
    }

    /// The code symbols that the file exports and imports.
    pub fn dynamic_symbols(&self) -> Result<Vec<Symbol<'data>>, Error> {
        self.code_symbols(elf::SHT_DYNSYM)
    }

    fn code_symbols(&self, table_kind: u32) -> Result<Vec<Symbol<'data>>, Error> {
        let table = self.sections.symbols(LE, self.data, table_kind)?;
        let mut symbols = Vec::new();
        for (index, symbol) in table.enumerate() {
            // Imports, and labels in assembly, often have no type.
            if matches!(symbol.st_type(), elf::STT_FUNC | elf::STT_GNU_IFUNC | elf::STT_NOTYPE) {
                let name = table.symbol_name(LE, symbol)?;
                if !name.is_empty() {
                    symbols.push(Symbol {
                        name,
                        definition: self.definition(&table, index)?,
                        size: symbol.st_size(LE),
                        is_local: symbol.is_local(),
                        is_weak: symbol.is_weak(),
                        is_resolver: symbol.st_type() == elf::STT_GNU_IFUNC,
                    });
                }
            }
        }
        Ok(symbols)
    }

    pub(crate) fn definition(
        &self,
        table: &SymbolTable<'data, Header>,
        index: SymbolIndex,
    ) -> Result<Option<Location>, Error> {
        let symbol = table.symbol(index)?;
        Ok(table.symbol_section(LE, symbol, index)?.map(|section| match self.kind() {
            Kind::Object => Location::InSection { section: section.0, offset: symbol.st_value(LE) },
            _ => Location::Address(symbol.st_value(LE)),
        }))
    }
}
