//! Turns a halt into a report, with the names that the process can still give.

use std::fs::File;
use std::os::unix::fs::FileExt;

use gate::{Place, Report};
use protocol::Halt;

use crate::policies::{Objection, Value};

const LONGEST_SITE: usize = 2048;

pub fn report(process: i32, halt: &Halt<Box<Objection>>, position: u64, site: u64) -> Report {
    let objection = match halt {
        Halt::Damaged(damage) => return Report::new("log", format!("damaged: {damage}")).field("position", position),
        Halt::Objected(objection) => objection,
    };
    let mut report = Report::new(objection.kind, &objection.problem);
    let Some(mismatch) = &objection.mismatch else { return report };
    if let Some((place, name)) = read_site(process, site) {
        report = report.at(place);
        if objection.kind == "data" && !name.is_empty() {
            report = report.field("name", name);
        }
    }
    report = report.field("slot", format!("{:#x}", mismatch.slot));
    report = with_value(report, process, "expected", mismatch.expected);
    with_value(report, process, "found", mismatch.found)
}

fn with_value(report: Report, process: i32, name: &str, value: Value) -> Report {
    let (text, number) = match value {
        Value::Words(words) => return report.field(name, words),
        Value::Number(number) => (format!("{number:#x}"), number),
        Value::Address(address) => (Place::in_process(process, address).to_string(), address),
    };
    report.field(name, text).json_field(&format!("{name}_address"), format!("{number:#x}"))
}

/// A site is four strings that compiled code has for each check: three give its place, and the last names its data.
/// The address comes from the program, so whatever does not look like a site is left out.
fn read_site(process: i32, address: u64) -> Option<(Place, String)> {
    let mut bytes = [0; LONGEST_SITE];
    let size = File::open(format!("/proc/{process}/mem")).ok()?.read_at(&mut bytes, address).ok()?;
    let mut strings = bytes[..size].split(|&byte| byte == 0).map(|text| String::from_utf8_lossy(text).into_owned());
    let (function, file, line) = (strings.next()?, strings.next()?, strings.next()?.parse().ok()?);
    let place = Place { function: Some(function), file: Some(file), line: Some(line), ..Place::default() };
    Some((place, strings.next()?))
}
