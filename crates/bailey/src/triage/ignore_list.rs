//! Writes the shortest list that covers the reports. It drops an entry that another covers, and never widens one.

use std::collections::{HashMap, HashSet};

use glob::Pattern;

use super::causes::{Cause, Findings};
use super::entry::Entry;
use super::input::Skipped;
use super::render::{REMINDER, headline, one_line, why_uncovered};
use super::tally::Subject;
use crate::text::counted;

/// The compiler's limit.
const LIST_BYTES: usize = 1 << 20;
/// Kept free for the first and last comments.
const FRAME_BYTES: usize = 4096;
/// Each is tried against every entry.
const MOST_PATTERNS: usize = 256;

pub struct List {
    pub text: String,
    /// A number of reports.
    pub uncovered: u64,
}

pub fn write(findings: &Findings, skipped: &Skipped) -> List {
    let mut room = LIST_BYTES - FRAME_BYTES;
    let mut fits = |line: &str| room.checked_sub(line.len()).map(|rest| room = rest).is_some();
    // Entries get their room before any comment does.
    let (entries, left_out): (Vec<_>, Vec<_>) =
        needed_entries(&findings.causes).into_iter().partition(|(entry, _)| fits(&format!("{}\n", entry.text())));

    let mut text = format!("# {}\n# {REMINDER}\n", headline(findings, skipped));
    for (entry, causes) in &entries {
        let comments: String = causes.iter().map(|cause| format!("# {}\n", one_line(cause))).collect();
        text.extend(Some(format!("\n{comments}")).filter(|comments| fits(comments)));
        text += &format!("{}\n", entry.text());
    }
    let lost = left_out.iter().flat_map(|(_, causes)| causes).map(|cause| cause.seen.count);
    let mut unexplained = lost.fold(findings.unlisted, u64::saturating_add);
    let mut explained: u64 = 0;
    for cause in &findings.causes {
        let Some(reason) = why_uncovered(cause) else { continue };
        let comment = format!("\n# Not covered: {}\n#   {reason}\n", one_line(cause));
        let count = if fits(&comment) {
            text += &comment;
            &mut explained
        } else {
            &mut unexplained
        };
        *count = count.saturating_add(cause.seen.count);
    }
    if unexplained > 0 {
        text += &format!("\n# Not covered: {} that a list of 1 MiB has no room for.\n", counted(unexplained, "report"));
    }
    List { text, uncovered: explained.saturating_add(unexplained) }
}

/// Each entry with the causes that suggest it, the most frequent first.
fn needed_entries(causes: &[Cause]) -> Vec<(&Entry, Vec<&Cause>)> {
    let mut indexes = HashMap::new();
    let mut entries: Vec<(&Entry, Vec<&Cause>)> = Vec::new();
    for cause in causes {
        let Subject::Entry(entry) = &cause.subject else { continue };
        let index = *indexes.entry(entry).or_insert(entries.len());
        if index == entries.len() {
            entries.push((entry, Vec::new()));
        }
        entries[index].1.push(cause);
    }
    let cover = Cover::of(entries.iter().map(|&(entry, _)| entry).collect());
    entries.retain(|(entry, causes)| !cover.makes_needless(entry, causes));
    let kept: HashSet<_> = entries.iter().map(|&(entry, _)| entry).collect();
    entries.retain(|(entry, _)| !entry.for_whole_type().is_some_and(|whole| kept.contains(&whole)));
    entries
}

struct Cover<'list> {
    entries: HashSet<&'list Entry>,
    patterns: Vec<Pattern>,
}

impl<'list> Cover<'list> {
    fn of(entries: Vec<&'list Entry>) -> Self {
        let patterns = entries.iter().filter(|entry| entry.text().contains('*') && !entry.text().contains('='));
        let patterns = patterns.filter_map(|entry| Pattern::new(entry.text()).ok()).take(MOST_PATTERNS).collect();
        Self { entries: entries.into_iter().collect(), patterns }
    }

    /// An entry for storage yields to one for code, and a plain name to a pattern, so no two can remove each other.
    fn makes_needless(&self, entry: &Entry, causes: &[&Cause]) -> bool {
        if !entry.names_storage() {
            return !entry.text().contains(['*', '=']) && self.matches(entry);
        }
        causes.iter().flat_map(|cause| &cause.places).all(|(place, _)| {
            let function = place.as_ref().map(|place| Entry::for_function(&place.function));
            function.is_some_and(|function| self.entries.contains(&function) || self.matches(&function))
        })
    }

    fn matches(&self, entry: &Entry) -> bool {
        self.patterns.iter().any(|pattern| pattern.matches(entry.text()))
    }
}
