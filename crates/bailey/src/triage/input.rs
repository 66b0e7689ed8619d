//! Finds the reports in a log. A line may have a prefix, as a syslog daemon adds, or the remains of a torn report.

use std::fmt::{self, Display, Formatter};
use std::io::{self, BufRead};

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Deserializer, Value};

use super::report::{FORMAT, Report};
use crate::text::counted;

/// Several times the longest report. Of a much longer line only the end is kept, since a log that was truncated under
/// its writer starts with a hole of any size.
const LONGEST_REPORT: usize = 256 << 10;
/// Each try may read to the end of the line.
const MOST_FAILED_TRIES: usize = 64;

#[derive(Default)]
pub struct Skipped {
    pub torn: u64,
    pub unknown_format: u64,
    /// Lines that were never reports.
    pub other: u64,
    /// Those of them that start a report as standard error has it.
    pub as_text: u64,
}

/// What any format has.
#[derive(Deserialize)]
struct Heading {
    format: Option<Value>,
    kind: Option<IgnoredAny>,
}

pub fn read_reports(mut input: impl BufRead, skipped: &mut Skipped, mut take: impl FnMut(Report)) -> io::Result<()> {
    let (mut line, mut is_cut) = (Vec::new(), false);
    loop {
        let buffer = match input.fill_buf() {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            buffer => buffer?,
        };
        let end = memchr::memchr2(b'\n', b'\r', buffer);
        let (used, is_last) = (end.map_or(buffer.len(), |end| end + 1), buffer.is_empty());
        line.extend_from_slice(&buffer[..used]);
        input.consume(used);
        if end.is_some() || is_last {
            read_line(String::from_utf8_lossy(&line).trim(), is_cut, skipped, &mut take);
            line.clear();
            is_cut = false;
        } else if line.len() > 2 * LONGEST_REPORT {
            line.drain(..line.len() - LONGEST_REPORT);
            is_cut = true;
        }
        if is_last {
            return Ok(());
        }
    }
}

fn read_line(line: &str, is_cut: bool, skipped: &mut Skipped, take: &mut impl FnMut(Report)) {
    let (mut rest, mut is_torn, mut has_report, mut failures) = (line, is_cut, false, 0);
    while let Some(start) = object_start(rest).filter(|_| failures < MOST_FAILED_TRIES) {
        // The end of a report whose start is lost.
        is_torn |= has_member(&rest[..start]);
        let text = &rest[start..];
        if let Some((report, after)) = parse::<Report>(text).filter(|(report, _)| report.is_whole()) {
            take(report);
            (rest, has_report) = (after, true);
        } else if let Some((heading, after)) = parse::<Heading>(text) {
            match heading.format {
                Some(format) if format == FORMAT => is_torn = true,
                Some(format) if format.is_number() || heading.kind.is_some() => {
                    skipped.unknown_format += 1;
                    has_report = true;
                }
                _ => {}
            }
            rest = after;
        } else {
            (rest, is_torn) = (&text[1..], true);
            failures += 1;
        }
    }
    if is_torn || has_member(rest) || line == "{" {
        skipped.torn += 1;
    } else if !has_report && !line.is_empty() {
        skipped.other += 1;
        skipped.as_text += u64::from(line.starts_with("bailey: ") && line.contains(" in "));
    }
}

fn object_start(text: &str) -> Option<usize> {
    memchr::memchr_iter(b'{', text.as_bytes()).find(|&start| text[start + 1..].trim_start().starts_with('"'))
}

fn has_member(text: &str) -> bool {
    text.contains("\":")
}

/// The object at the start of the text, and what follows it.
fn parse<Object: DeserializeOwned>(text: &str) -> Option<(Object, &str)> {
    let mut objects = Deserializer::from_str(text).into_iter();
    let object = objects.next()?.ok()?;
    Some((object, &text[objects.byte_offset()..]))
}

/// Empty, or a clause that follows the totals.
impl Display for Skipped {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let parts = [
            (self.torn, "torn line", ""),
            (self.unknown_format, "report", " of an unknown format"),
            (self.other, "line", " with no report"),
        ];
        for (index, (count, noun, rest)) in parts.into_iter().filter(|&(count, ..)| count > 0).enumerate() {
            write!(out, "{}{}{rest}", if index == 0 { "; skipped " } else { ", " }, counted(count, noun))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const REPORT: &str = r#"{"format":1,"kind":"vtable","backtrace":[{"module":"a"},{"module":"{\"b"}],"line":7}"#;

    fn read(text: &str) -> (usize, u64) {
        let (mut skipped, mut count) = (Skipped::default(), 0);
        read_reports(text.as_bytes(), &mut skipped, |_| count += 1).unwrap();
        (count, skipped.torn)
    }

    #[test]
    fn a_report_survives_any_torn_one_before_it() {
        for length in 2..REPORT.len() {
            assert_eq!(read(&format!("{}{REPORT}", &REPORT[..length])), (1, 1), "{length}");
            assert_eq!(read(&format!("{}\n{REPORT}\n", &REPORT[..length])), (1, 1), "{length}");
        }
    }

    #[test]
    fn the_end_of_a_report_is_torn() {
        for start in 1..REPORT.len() - r#"":7}"#.len() {
            assert_eq!(read(&REPORT[start..]), (0, 1), "{start}");
        }
    }
}
