//! Where functions start and end, as far as the symbols and the unwind table say.

use std::cmp::Reverse;

use crate::{Elf, Error, Kind, Location, Symbol};

pub struct Functions<'data> {
    /// Starts and sizes, in order, with no overlap.
    extents: Vec<(Location, u64)>,
    /// In order. Of several names for one place, the one that a reader would know best comes last.
    symbols: Vec<(Location, Symbol<'data>)>,
}

impl<'data> Functions<'data> {
    pub fn of(file: &Elf<'data>) -> Result<Self, Error> {
        let all_symbols = file.static_symbols()?.into_iter().chain(file.dynamic_symbols()?);
        let mut symbols: Vec<_> = all_symbols.filter_map(|symbol| Some((symbol.definition?, symbol))).collect();
        symbols.sort_by_key(|&(start, symbol)| (start, symbol.size > 0, !symbol.name.starts_with(b"__")));

        let mut all: Vec<_> = symbols.iter().map(|&(start, symbol)| (start, symbol.size)).collect();
        if file.kind() != Kind::Object {
            all.extend(file.unwound_extents()?.into_iter().map(|(start, size)| (Location::Address(start), size)));
        }
        all.sort_by_key(|&(start, size)| (start, Reverse(size)));
        let mut extents: Vec<(Location, u64)> = Vec::new();
        for (start, size) in all {
            if size > 0 && !extents.last().is_some_and(|&outer| contains(outer, start)) {
                extents.push((start, size));
            }
        }
        Ok(Self { extents, symbols })
    }

    /// The start of the function that holds a location.
    pub fn start_around(&self, location: Location) -> Option<Location> {
        let earlier = &self.extents[..self.extents.partition_point(|&(start, _)| start <= location)];
        earlier.last().filter(|&&extent| contains(extent, location)).map(|&(start, _)| start)
    }

    /// The name and start of the last symbol at or before a location.
    pub fn nearest_symbol(&self, location: Location) -> Option<(&'data [u8], Location)> {
        let &(start, symbol) = self.symbols[..self.symbols.partition_point(|&(start, _)| start <= location)].last()?;
        location.distance_from(start).map(|_| (symbol.name, start))
    }
}

fn contains((start, size): (Location, u64), location: Location) -> bool {
    location.distance_from(start).is_some_and(|distance| distance < size)
}
