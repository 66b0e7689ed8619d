//! Lists the code outside the runtime that could reopen a region behind a protection key.

use binary::{Elf, Error, Functions, Intent, KeySequence, Location};

use super::marks;
use super::protection::bounded_name;
use super::report::{KeyInstructions, KeyPlace, NearestSymbol, Status};

/// Real files have a handful. A crafted one could have hundreds of millions.
const MOST_PLACES: usize = 10_000;

pub fn outside_runtime(file: &Elf, status: Status) -> Result<Option<KeyInstructions>, Error> {
    if status == Status::Runtime {
        return Ok(None);
    }
    let mut all = file.key_sequences()?.filter(|sequence| !marks::is_runtime_key_switch(file, sequence.location));
    let mut sequences: Vec<_> = all.by_ref().take(MOST_PLACES).collect();
    if sequences.is_empty() {
        return Ok(Some(KeyInstructions::default()));
    }
    let functions = Functions::of(file)?;
    file.judge(&mut sequences, &functions);
    let places: Vec<_> = sequences.iter().map(|sequence| describe(file, &functions, sequence)).collect();
    Ok(Some(KeyInstructions { count: places.len() + all.count(), places }))
}

fn describe(file: &Elf, functions: &Functions, sequence: &KeySequence) -> KeyPlace {
    let (address, section) = match sequence.location {
        Location::Address(address) => (address, None),
        Location::InSection { section, offset } => (offset, file.section_name(section).map(bounded_name)),
    };
    KeyPlace {
        instruction: format!("{:?}", sequence.instruction).to_lowercase(),
        address,
        section,
        intended: (sequence.intent != Intent::Unknown).then_some(sequence.intent == Intent::Intended),
        symbol: nearest_symbol(file, functions, sequence.location),
    }
}

fn nearest_symbol(file: &Elf, functions: &Functions, location: Location) -> Option<NearestSymbol> {
    let function = functions.start_around(location);
    let is_inside = |start| function.is_some_and(|function| function <= start);
    let symbol = functions.nearest_symbol(location);
    // A hardened function keeps its name when its symbol is stripped.
    let own_name = || {
        let start = function.filter(|start| matches!(start, Location::Address(_)))?;
        Some((marks::hardened_function_name(file, start)?, start))
    };
    let (name, start) = symbol.filter(|&(_, start)| is_inside(start)).or_else(own_name).or(symbol)?;
    Some(NearestSymbol { name: bounded_name(name), offset: location.distance_from(start)?, inside: is_inside(start) })
}
