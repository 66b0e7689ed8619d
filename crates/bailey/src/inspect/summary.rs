//! The report on one screen, however large the program.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use super::protection::FOREIGN_CALL;
use super::render::{Totals, readable, status_name, write_row};
use super::report::{Place, Report, Status};
use crate::text::{counted, escape};

const ROWS: usize = 24;
const COLUMNS: usize = 80;
const REASON_COLUMNS: usize = 16;

pub struct Summary<'report>(pub &'report Report);

/// The rows that stand for the lists of the full report.
struct Digest<'report>(&'report Report);

impl Display for Summary<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let rows = format!("{}{}", Totals { report: self.0, is_brief: true }, Digest(self.0));
        let mut lines: Vec<_> = rows.lines().map(str::to_owned).collect();
        if let Some(protection) = self.0.protection.as_ref().filter(|protection| !protection.relaxed.is_empty()) {
            lines.push(String::new());
            lines.push(format!(
                "{} by reason and field (--all lists them):",
                counted(protection.relaxed.len(), "relaxed place")
            ));
            lines.extend(describe_groups(protection.relaxed.iter(), ROWS.saturating_sub(lines.len()).max(2)));
        }
        // The title has the file's name, which a script may look for.
        writeln!(out, "{}", lines[0])?;
        lines[1..].iter().try_for_each(|line| writeln!(out, "{}", clipped(line)))
    }
}

impl Display for Digest<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let report = self.0;
        if let Some(private) = report.private.as_ref().filter(|private| private.summarised_units > 0) {
            write_row(out, "trusted functions", private.trusted_functions.len())?;
        }
        if let Some(places) =
            report.protection.as_ref().map(|protection| &protection.unprotected).filter(|places| !places.is_empty())
        {
            let reasons = by_frequency(places.iter().map(|place| &place.reason));
            let reasons: Vec<_> = reasons.iter().map(|(reason, count)| format!("{count} {}", escape(reason))).collect();
            write_row(out, "unprotected places", reasons.join(", "))?;
        }
        write_statuses(out, "libraries", report.libraries.iter().map(|library| (library.status, &library.name)))?;
        write_statuses(out, "members", report.members.iter().map(|member| (member.status, &member.name)))?;
        let in_parts = report
            .libraries
            .iter()
            .map(|library| &library.key_instructions)
            .chain(report.members.iter().map(|member| &member.key_instructions));
        let own = report.key_instructions.as_ref().map_or(0, |found| found.count);
        match own + in_parts.flatten().map(|found| found.count).sum::<usize>() {
            0 => Ok(()),
            all => write_row(out, "key instructions", format_args!("{all} outside the runtime, {own} in this file")),
        }
    }
}

/// Counts each status, and then names the parts that are not hardened.
fn write_statuses<'name>(
    out: &mut Formatter,
    label: &str,
    parts: impl Iterator<Item = (Status, &'name String)> + Clone,
) -> fmt::Result {
    let counts = by_frequency(
        parts.clone().filter(|&(status, _)| status != Status::Runtime).map(|(status, _)| status_name(status)),
    );
    if counts.is_empty() {
        return Ok(());
    }
    let counts: Vec<_> = counts.iter().map(|(status, count)| format!("{count} {status}")).collect();
    let plain = parts.filter(|(status, _)| !matches!(status, Status::Hardened | Status::Confined | Status::Runtime));
    let names: Vec<_> = plain.map(|(_, name)| escape(name)).collect();
    let names = if names.is_empty() { String::new() } else { format!(" ({})", names.join(", ")) };
    write_row(out, label, format_args!("{}{names}", counts.join(", ")))
}

fn describe_groups<'report>(places: impl Iterator<Item = &'report Place>, rows: usize) -> Vec<String> {
    let groups = by_frequency(places.map(|place| match &place.reason[..] {
        FOREIGN_CALL => (&place.reason, &place.callee),
        _ => (&place.reason, &place.field),
    }));
    let (shown, rest) = groups.split_at(if groups.len() > rows { rows - 1 } else { groups.len() });
    let describe = |&((reason, name), count): &((&String, &String), usize)| {
        let name = match &reason[..] {
            FOREIGN_CALL => format!("passed to {}", readable(name)),
            _ if name.is_empty() => "(no named field)".to_owned(),
            _ => escape(name),
        };
        format!("  {count:>6}  {:<REASON_COLUMNS$}{name}", escape(reason) + " ")
    };
    let others: usize = rest.iter().map(|(_, count)| count).sum();
    let others = (others > 0).then(|| format!("  {others:>6}  in {}", counted(rest.len(), "other group")));
    shown.iter().map(describe).chain(others).collect()
}

fn by_frequency<Key: Ord>(keys: impl Iterator<Item = Key>) -> Vec<(Key, usize)> {
    let mut counts = BTreeMap::new();
    keys.for_each(|key| *counts.entry(key).or_default() += 1);
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, count)| Reverse(count));
    counts
}

fn clipped(line: &str) -> String {
    if line.chars().count() <= COLUMNS {
        line.to_owned()
    } else {
        line.chars().take(COLUMNS - 3).chain("...".chars()).collect()
    }
}
