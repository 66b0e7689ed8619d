//! The text of `bailey verify`.

use std::ffi::OsStr;
use std::fmt::Write as _;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use verify::{Name, Rejection, Report};

use crate::text::escape;

/// The most rejections, and entries of each note, that are printed. Trusted functions are always listed in full.
const MOST_LINES: usize = 100;

pub fn describe(file: &Path, report: &Report) -> String {
    if !report.rejections.is_empty() {
        let mut text = format!("{}: rejected\n", escape(file));
        list(&mut text, report.rejections.iter().map(rejection), MOST_LINES);
        return text;
    }
    let mut text = format!("{}: accepted, {} functions checked\n", escape(file), report.checked_functions);
    text += if report.trusted.is_empty() { "\ntrusted functions: none\n" } else { "\ntrusted functions:\n" };
    let trusted = report.trusted.iter().map(|(function, prototype)| format!("{}: {}", name(function), safe(prototype)));
    list(&mut text, trusted, usize::MAX);
    let notes: [(&str, Vec<String>); 3] = [
        ("called in other files, which need verifying too", report.imported.iter().map(|it| safe(it)).collect()),
        ("functions that branch on private data", report.branching_on_private.iter().map(|(it, _)| name(it)).collect()),
        ("trusted and start-up code, which is not checked", report.unchecked.iter().map(name).collect()),
    ];
    for (title, lines) in notes.into_iter().filter(|(_, lines)| !lines.is_empty()) {
        let _ = writeln!(text, "\n{title}:");
        list(&mut text, lines.into_iter(), MOST_LINES);
    }
    text
}

fn list(text: &mut String, lines: impl ExactSizeIterator<Item = String>, limit: usize) {
    let more = lines.len().saturating_sub(limit);
    for line in lines.take(limit).chain((more > 0).then(|| format!("and {more} more"))) {
        let _ = writeln!(text, "  {line}");
    }
}

fn rejection(rejection: &Rejection) -> String {
    match &rejection.place {
        Some((function, address)) => format!("{} at {address:#x}: {}", name(function), rejection.reason),
        None => rejection.reason.to_string(),
    }
}

fn name(name: &Name) -> String {
    match (name.text, name.entry) {
        (b"", Some(entry)) => format!("function {entry:#x}"),
        (b"", None) => "a function that the loader chooses".to_owned(),
        (text, _) => safe(text),
    }
}

fn safe(text: &[u8]) -> String {
    escape(OsStr::from_bytes(text))
}
