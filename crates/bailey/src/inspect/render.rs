//! The full report as text. Every string from a file passes through `escape`.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use super::protection::{FOREIGN_CALL, UNGUARDED};
use super::report::{
    KeyInstructions, KeyPlace, Kind, Library, Linking, Member, Place, PrivateCode, Protection, Report, Status,
};
use crate::text::{counted, escape};

const NAMES_SHOWN: usize = 5;
const KEY_PLACES_SHOWN: usize = 10;

/// The title and the rows under it.
pub struct Totals<'report> {
    pub report: &'report Report,
    /// Leaves out the rarer kinds of check, if there are none.
    pub is_brief: bool,
}

impl Display for Totals<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let Self { report, is_brief } = *self;
        let kind = match report.kind {
            Kind::Executable => "executable",
            Kind::SharedLibrary => "shared library",
            Kind::Object => "object",
            Kind::Archive => "archive",
        };
        let path = escape(&report.path);
        match report.status {
            Status::Runtime => writeln!(out, "{path}: Bailey's runtime")?,
            Status::Unprotected => writeln!(out, "{path}: unprotected {kind}, built without Bailey")?,
            status => writeln!(out, "{path}: {} {kind}", status_name(status))?,
        }
        if let Some(protection) = &report.protection {
            write_totals(out, protection, is_brief)?;
        }
        if let Some(private) = &report.private {
            write_private_totals(out, private)?;
        }
        if let Some(linking) = &report.linking {
            write_linking(out, linking)?;
        }
        Ok(())
    }
}

impl Display for Report {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        Totals { report: self, is_brief: false }.fmt(out)?;
        if let Some(protection) = &self.protection {
            write_places(out, protection)?;
        }
        if let Some(private) = &self.private {
            write_list(
                out,
                "trusted functions, which can release private data",
                private.trusted_functions.iter().map(escape),
            )?;
        }
        write_list(out, "libraries", self.libraries.iter().map(describe_library))?;
        let other_members =
            self.members.iter().filter(|member| !matches!(member.status, Status::Hardened | Status::Confined));
        write_list(out, "members that are not hardened", other_members.map(describe_member))?;
        write_key_instructions(out, self)
    }
}

pub fn status_name(status: Status) -> &'static str {
    match status {
        Status::Hardened => "hardened",
        Status::PartlyHardened => "partly hardened",
        Status::Confined => "confined",
        Status::Unprotected => "unprotected",
        Status::Runtime => "runtime",
        Status::NotFound => "not found",
        Status::Unreadable => "unreadable",
    }
}

pub fn write_row(out: &mut Formatter, label: &str, value: impl Display) -> fmt::Result {
    writeln!(out, "  {label:<19}{value}")
}

fn write_list(out: &mut Formatter, title: &str, lines: impl Iterator<Item = String>) -> fmt::Result {
    for (index, line) in lines.enumerate() {
        if index == 0 {
            writeln!(out, "\n{title}:")?;
        }
        writeln!(out, "  {line}")?;
    }
    Ok(())
}

fn write_stripped(out: &mut Formatter, units: usize, summarised: usize, consequence: &str) -> fmt::Result {
    match units.saturating_sub(summarised) {
        0 => Ok(()),
        stripped => write_row(out, "summary", format_args!("stripped from {stripped} of {units}: {consequence}")),
    }
}

fn write_totals(out: &mut Formatter, protection: &Protection, is_brief: bool) -> fmt::Result {
    let Protection { units, summarised_units, counts, .. } = protection;
    write_row(out, "source files", units)?;
    write_stripped(out, *units, *summarised_units, "their checks and places are unknown")?;
    if *summarised_units > 0 {
        let modes = protection.returns.iter().map(escape).collect::<Vec<_>>().join(" and ");
        let frames = format!("split frames: {}, checked returns: {}", counts.split_frames, counts.checked_returns);
        write_row(out, "returns", format_args!("{modes} ({frames})"))?;
        write_guard(out, protection)?;
        write_row(out, "exact checks", with_share(counts.exact_checks, counts.relaxed_checks))?;
        write_row(out, "relaxed checks", counts.relaxed_checks)?;
        write_row(out, "vtable checks", counts.vtable_checks)?;
        for (label, count) in [("jump buffer checks", counts.jump_buffer_checks), ("data checks", counts.data_checks)] {
            if count > 0 || !is_brief {
                write_row(out, label, count)?;
            }
        }
        write_row(out, "hardened functions", counts.functions)?;
    }
    match protection.foreign_functions {
        Some(count) => write_row(out, "foreign functions", name_some(count, &protection.foreign_function_names)),
        None => write_row(out, "foreign functions", "unknown: there is no unwind table"),
    }
}

/// Rounded down, so that 100% means all.
fn with_share(exact: u64, relaxed: u64) -> String {
    match (u128::from(exact) * 1000).checked_div(u128::from(exact) + u128::from(relaxed)) {
        Some(share) => format!("{exact} ({}.{}% of function pointer checks)", share / 10, share % 10),
        None => exact.to_string(),
    }
}

fn write_private_totals(out: &mut Formatter, private: &PrivateCode) -> fmt::Result {
    let PrivateCode { units, summarised_units, .. } = private;
    write_row(out, "confined files", name_some(*units, &private.sources))?;
    write_stripped(out, *units, *summarised_units, "`bailey verify` lists their trusted functions")?;
    if *summarised_units > 0 {
        write_row(out, "confined functions", private.functions)?;
    }
    write_row(out, "confined calls", "checked by their labels only, with no pointer integrity")
}

fn write_guard(out: &mut Formatter, protection: &Protection) -> fmt::Result {
    let checks = protection.counts.guard_checks;
    match protection.guard.iter().collect::<Vec<_>>()[..] {
        [(mode, _)] if mode == UNGUARDED => write_row(out, "guard", mode),
        [(mode, _)] => write_row(out, "guard", format_args!("{} (checks: {checks})", escape(mode))),
        ref modes => {
            let modes: Vec<_> =
                modes.iter().map(|&(mode, &units)| format!("{} in {}", escape(mode), counted(units, "file"))).collect();
            write_row(out, "guard", format_args!("mixed: {} (checks: {checks})", modes.join(", ")))?;
            match protection.guard.get(UNGUARDED) {
                Some(&units) => write_row(out, "unguarded files", name_some(units, &protection.unguarded_sources)),
                None => Ok(()),
            }
        }
    }
}

fn name_some(count: usize, names: &BTreeSet<String>) -> String {
    let shown: Vec<String> = names.iter().take(NAMES_SHOWN).map(|name| readable(name)).collect();
    match shown.len() {
        0 => count.to_string(),
        all if all == count => format!("{count} ({})", shown.join(", ")),
        _ => format!("{count} ({}, ...)", shown.join(", ")),
    }
}

fn write_linking(out: &mut Formatter, linking: &Linking) -> fmt::Result {
    let relro = match (linking.relro, linking.immediate_binding) {
        (true, true) => "full",
        (true, false) => "partial",
        (false, _) => "none",
    };
    write_row(out, "RELRO", relro)?;
    write_row(out, "binding", if linking.immediate_binding { "immediate" } else { "lazy" })
}

fn write_places(out: &mut Formatter, protection: &Protection) -> fmt::Result {
    let indirect = protection.indirect_foreign_calls;
    let indirect = (indirect > 0)
        .then(|| format!("indirect calls that relax a slot only if they reach code built without Bailey: {indirect}"));
    write_list(out, "relaxed places", protection.relaxed.iter().map(describe_place).chain(indirect))?;
    write_list(out, "unprotected places", protection.unprotected.iter().map(describe_place))
}

fn describe_place(place: &Place) -> String {
    let reason = match &place.reason[..] {
        "union" => "the pointer shares a union with data".to_owned(),
        "from-data" => "the pointer is made from an integer or a void *".to_owned(),
        "cast-storage" => "the pointer is read through a cast of other storage".to_owned(),
        "atomic" => "the slot is atomic".to_owned(),
        "volatile" => "the slot is volatile".to_owned(),
        "address-cast" => "the slot's address is cast to another type".to_owned(),
        "assembly" => "inline assembly can write the slot".to_owned(),
        "captured" => "a block, an OpenMP region or a handler copies the slot".to_owned(),
        "message" => "the program sends itself this type through a descriptor".to_owned(),
        "by-offset" => "a store at a computed offset may fill a slot".to_owned(),
        "word-filled" if place.field.is_empty() => "a table of functions is reached through a void *".to_owned(),
        "word-filled" => format!("integer words may fill {} anywhere in the program", escape(&place.field)),
        "reference" => "it is a reference to a function".to_owned(),
        "trivial-abi" => "its class has the trivial_abi attribute".to_owned(),
        "ignore-list" => "the ignore list names it".to_owned(),
        "ignored-return" => "the ignore list turns off the check of its return address".to_owned(),
        "parts-left-out" => "it was built for a benchmark, with parts of the protection switched off".to_owned(),
        "naked-function" => "the function is naked".to_owned(),
        "foreign-caller" => "code built without Bailey may call it with slots of its own".to_owned(),
        "prefix-in-use" => "another compiler feature uses the bytes before the function".to_owned(),
        "huge-frame" => "its locals are too large for the split stack".to_owned(),
        "data-maybe-cleared" => "a call may have cleared checked data, so zero is accepted".to_owned(),
        "data-shared" => "checked data lies in shared memory, where it is not checked".to_owned(),
        "data-lent" => "checked data is entrusted to a call, which may change it freely".to_owned(),
        "data-escapes" => "a const pointer to checked data leaves, and reads through it are unchecked".to_owned(),
        "data-in-union" => "checked data shares a union, and is copied without a check".to_owned(),
        "assembly-writes" => "inline assembly writes memory, which guard cannot check".to_owned(),
        FOREIGN_CALL => format!("a slot is passed to {}, which is not known to be hardened", readable(&place.callee)),
        unknown => escape(unknown),
    };
    let is_field_unsaid = !place.field.is_empty() && place.reason != "word-filled";
    let reason = if is_field_unsaid { format!("{reason} ({})", escape(&place.field)) } else { reason };
    let function = if place.function.is_empty() { "file scope".to_owned() } else { readable(&place.function) };
    match (escape(&place.file), place.line) {
        (file, _) if file.is_empty() => format!("{function}: {reason}"),
        (file, 0) => format!("{function} ({file}): {reason}"),
        (file, line) => format!("{function} ({file}:{line}): {reason}"),
    }
}

fn describe_library(library: &Library) -> String {
    let detail = match (&library.path, &library.problem) {
        (None, _) => format!("needed by {}", escape(&library.needed_by)),
        (Some(path), None) => escape(path),
        (Some(path), Some(problem)) => format!("{}: {problem}", escape(path)),
    };
    format!("{:<13}{} ({detail})", status_name(library.status), escape(&library.name))
}

fn describe_member(member: &Member) -> String {
    let problem = member.problem.as_ref().map(|problem| format!(" ({problem})")).unwrap_or_default();
    format!("{:<13}{}{problem}", status_name(member.status), escape(&member.name))
}

fn write_key_instructions(out: &mut Formatter, report: &Report) -> fmt::Result {
    let name = report.path.rsplit('/').next().unwrap_or_default();
    let files = std::iter::once((name, &report.key_instructions))
        .chain(report.libraries.iter().map(|library| (&library.name[..], &library.key_instructions)))
        .chain(report.members.iter().map(|member| (&member.name[..], &member.key_instructions)));
    let lines = files.filter_map(|(name, found)| Some(describe_key_instructions(name, found.as_ref()?))).flatten();
    write_list(out, "code outside the runtime that can open protection keys", lines)
}

fn describe_key_instructions(file: &str, found: &KeyInstructions) -> Vec<String> {
    let file = escape(file);
    let shown = found.places.iter().take(KEY_PLACES_SHOWN);
    let mut lines: Vec<_> = shown.map(|place| describe_key_place(&file, place)).collect();
    if found.count > lines.len() {
        lines.push(format!("and {} more in {file}; see --json", found.count - lines.len()));
    }
    lines
}

fn describe_key_place(file: &str, place: &KeyPlace) -> String {
    let section = place.section.as_ref().map(|name| escape(name) + "+").unwrap_or_default();
    let symbol = match &place.symbol {
        Some(symbol) if symbol.inside => format!(" in {}+{:#x}", readable(&symbol.name), symbol.offset),
        Some(symbol) => format!(" after {}", readable(&symbol.name)),
        None => String::new(),
    };
    let intent = match place.intended {
        Some(true) => "intended",
        Some(false) => "unintended",
        None => "intent unknown",
    };
    format!("{:<13}{file} {section}{:#x}{symbol} ({intent})", place.instruction, place.address)
}

/// A symbol as its author wrote it.
pub fn readable(symbol: &str) -> String {
    escape(binary::demangled(symbol.as_bytes()))
}
