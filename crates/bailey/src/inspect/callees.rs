//! Decides which possible foreign calls are real.
//!
//! The compiler sees one file at a time, so it lists every call that leaves the file with a slot's address. Such a
//! call relaxes nothing if the callee turns out to be hardened.

use std::collections::HashMap;

use binary::{Elf, Error, Kind, Symbol};

use super::marks;

/// For each callee, whether its definition is hardened; None until a definition is found.
pub struct Callees(HashMap<Vec<u8>, Option<bool>>);

impl Callees {
    pub fn new<'name>(names: impl Iterator<Item = &'name str>) -> Self {
        Self(names.map(|name| (name.into(), None)).collect())
    }

    pub fn is_hardened(&self, name: &str) -> bool {
        self.0.get(name.as_bytes()) == Some(&Some(true))
    }

    /// Looks in the inspected file, or a member of it. As in a link, the first definition wins.
    pub fn resolve_in_own_code(&mut self, file: &Elf) -> Result<(), Error> {
        let (locals, globals): (Vec<_>, Vec<_>) =
            file.static_symbols()?.into_iter().partition(|symbol| symbol.is_local);
        self.resolve_symbols(file, &globals);
        if file.kind() == Kind::Object {
            return Ok(());
        }
        let dynamic = file.dynamic_symbols()?;
        self.resolve_symbols(file, &dynamic);
        // Linking makes hidden functions local, and stripping leaves only the names in their prefixes. Either may
        // be a namesake of the callee, so an import of that name takes precedence.
        let mut internal: HashMap<&[u8], bool> = HashMap::new();
        let starts = file.function_starts()?;
        let names: Vec<_> = starts.iter().filter_map(|&start| marks::hardened_function_name(file, start)).collect();
        internal.extend(names.iter().map(|&name| (name, true)));
        // A function's prefix does not hold its C++ symbol. But if _start is the only foreign function, every C++
        // callee in this file is hardened.
        let cxx_callees: Vec<_> = self.0.keys().filter(|name| name.starts_with(b"_Z")).cloned().collect();
        if !names.is_empty() && starts.len() - names.len() <= usize::from(file.kind() == Kind::Executable) {
            internal.extend(cxx_callees.iter().map(|name| (&name[..], true)));
        }
        for (name, is_hardened) in definitions(file, &locals) {
            *internal.entry(name).or_insert(true) &= is_hardened;
        }
        for symbol in &dynamic {
            internal.remove(symbol.name);
        }
        self.resolve(internal.into_iter());
        Ok(())
    }

    /// Libraries must be given in the loader's order.
    pub fn resolve_in_library(&mut self, library: &Elf) -> Result<(), Error> {
        if self.0.values().any(Option::is_none) {
            self.resolve_symbols(library, &library.dynamic_symbols()?);
        }
        Ok(())
    }

    fn resolve_symbols(&mut self, file: &Elf, symbols: &[Symbol]) {
        self.resolve(definitions(file, symbols));
    }

    fn resolve<'data>(&mut self, definitions: impl Iterator<Item = (&'data [u8], bool)>) {
        for (name, is_hardened) in definitions {
            if let Some(verdict) = self.0.get_mut(name) {
                verdict.get_or_insert(is_hardened);
            }
        }
    }
}

fn definitions<'data>(file: &Elf, symbols: &[Symbol<'data>]) -> impl Iterator<Item = (&'data [u8], bool)> {
    symbols.iter().filter_map(move |symbol| Some((symbol.name, marks::is_hardened_function(file, symbol.definition?))))
}
