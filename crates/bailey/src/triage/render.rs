//! The findings as text. Every string from a report passes through `shown`.

use std::fmt::{self, Display, Formatter};
use std::time::{Duration, UNIX_EPOCH};

use super::causes::{Cause, Findings};
use super::entry::{Entry, RETURN_ADDRESS, is_already_relaxed};
use super::input::Skipped;
use super::report::shown;
use super::stacks::Stacks;
use super::tally::{Place, Subject};
use crate::text::counted;

pub const REMINDER: &str = "A report may be a real bug, which an entry would hide. Read the code before you relax it.";
const PLACES_SHOWN: usize = 10;
const EXECUTABLES_SHOWN: usize = 3;
/// The year 10000, which RFC 3339 cannot write.
const END_OF_TIME: u64 = 253_402_300_800;

pub struct Overview<'report> {
    pub findings: &'report Findings,
    pub skipped: &'report Skipped,
    pub stacks: &'report Stacks<'report>,
}

impl Display for Overview<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "{}", headline(self.findings, self.skipped))?;
        for cause in &self.findings.causes {
            writeln!(out, "\n{}", title(cause))?;
            self.write_details(out, cause)?;
        }
        if self.findings.unlisted > 0 {
            writeln!(
                out,
                "\nNot grouped: {} of too many different causes.",
                counted(self.findings.unlisted, "report")
            )?;
        }
        if self.findings.causes.iter().any(|cause| matches!(cause.subject, Subject::Entry(_))) {
            writeln!(out, "\n{REMINDER}\nbailey triage --ignore-list prints the list.")?;
        }
        Ok(())
    }
}

impl Overview<'_> {
    fn write_details(&self, out: &mut Formatter, cause: &Cause) -> fmt::Result {
        write_rows(out, "count", [cause.seen.count.to_string()])?;
        write_rows(out, "first", cause.seen.times.map(|(first, _)| describe_time(first)))?;
        write_rows(out, "last", cause.seen.times.map(|(_, last)| describe_time(last)))?;
        let executables = &cause.seen.executables;
        let others = (executables.len() > EXECUTABLES_SHOWN).then(|| "and others".to_owned());
        write_rows(out, "program", executables.iter().take(EXECUTABLES_SHOWN).map(|path| shown(path)).chain(others))?;
        write_rows(out, "place", describe_places(cause))?;
        if let Subject::Data(name) = &cause.subject {
            write_rows(out, "name", [shown(name)])?;
        }
        if let Some(example) = &cause.seen.example {
            for (label, text) in
                [("expected", &example.expected), ("found", &example.found), ("at", &example.instruction)]
            {
                write_rows(out, label, [shown(text)])?;
            }
            write_rows(out, "stack", example.backtrace.iter().flat_map(|frame| self.stacks.describe(frame)))?;
        }
        match &cause.subject {
            Subject::Entry(entry) => write_rows(out, "entry", [entry.text().to_owned()]),
            _ => write_rows(out, "no entry", why_uncovered(cause)),
        }
    }
}

pub fn headline(findings: &Findings, skipped: &Skipped) -> String {
    let at_least = if findings.unlisted > 0 { "at least " } else { "" };
    format!("{}, {at_least}{}{skipped}", counted(findings.total, "report"), counted(findings.causes.len(), "cause"))
}

/// A whole cause, for a comment.
pub fn one_line(cause: &Cause) -> String {
    let place = cause.places.iter().find_map(|(place, _)| place.as_ref()).map(describe_place).unwrap_or_default();
    let place = if place.is_empty() { place } else { format!(" in {place}") };
    let others = match cause.places.len() - 1 {
        0 => String::new(),
        others => format!(" and {}", counted(others, "other place")),
    };
    format!("{}{place}{others}, {}", title(cause), counted(cause.seen.count, "time"))
}

/// None if an entry covers it.
pub fn why_uncovered(cause: &Cause) -> Option<String> {
    let has_suggestion = cause.seen.example.as_ref().is_some_and(|example| !example.ignore.is_empty());
    let reason = match (&cause.subject, &cause.kind[..]) {
        (Subject::Entry(_), _) => return None,
        _ if is_already_relaxed(cause.message()) => "the place is relaxed already, and the value fails even that check",
        _ if has_suggestion => "the entry in the report is not one that Bailey suggests",
        (_, RETURN_ADDRESS) => {
            let function = cause.places[0].0.as_ref().map_or("", |place| &place.function);
            let entry =
                Entry::for_function(if function.is_empty() || function.len() > 512 { "NAME" } else { function });
            return Some(format!(
                "only code that copies stacks should turn this check off, with {}=return",
                entry.text()
            ));
        }
        (Subject::Unknown, _) => "only its repeats are here, and the first report has the entry",
        (_, "function-pointer" | "stale-pointer" | "vtable" | "jump-buffer") => "the report suggests none",
        _ => "no entry relaxes this kind of check",
    };
    Some(reason.to_owned())
}

fn title(cause: &Cause) -> String {
    match cause.message() {
        "" => shown(&cause.kind),
        message => format!("{}: {}", shown(&cause.kind), shown(message)),
    }
}

/// The label goes on the first row. An empty value has no row.
fn write_rows(out: &mut Formatter, label: &str, values: impl IntoIterator<Item = String>) -> fmt::Result {
    let labels = std::iter::once(label).chain(std::iter::repeat(""));
    let mut rows = labels.zip(values.into_iter().filter(|value| !value.is_empty()));
    rows.try_for_each(|(label, value)| writeln!(out, "  {label:<10}{value}"))
}

fn describe_places(cause: &Cause) -> Vec<String> {
    let name = |place: &Option<Place>| place.as_ref().map_or("places that were not kept".to_owned(), describe_place);
    if let [(place, _)] = &cause.places[..] {
        return vec![name(place)];
    }
    let first = cause.places.iter().take(PLACES_SHOWN);
    let rest = cause.places.len().checked_sub(PLACES_SHOWN).filter(|&rest| rest > 0);
    first
        .map(|(place, count)| format!("{}, {}", name(place), counted(count, "time")))
        .chain(rest.map(|rest| format!("and {}", counted(rest, "other place"))))
        .collect()
}

fn describe_place(place: &Place) -> String {
    match (shown(&place.function), shown(&place.file), place.line) {
        (function, file, _) if file.is_empty() => function,
        (function, file, 0) => format!("{function} ({file})"),
        (function, file, line) => format!("{function} ({file}:{line})"),
    }
}

fn describe_time(seconds: u64) -> String {
    if seconds >= END_OF_TIME {
        return seconds.to_string();
    }
    humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(seconds)).to_string()
}
