//! A violation's report, as text and as JSON. See docs/reference/reports.md.

use std::fmt::{Display, Write as _};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::SystemTime;

use serde_json::{Map, Value, json};

use crate::Place;

const NAME_COLUMN: usize = 9;
const BUILD_ID_NOTE: u32 = 3;

#[derive(Clone, Debug)]
pub struct Report {
    kind: String,
    problem: String,
    place: Option<Place>,
    lines: Vec<(String, String)>,
    json: Map<String, Value>,
}

impl Report {
    /// The first line reads `bailey: KIND: PROBLEM in PLACE`.
    pub fn new(kind: impl Display, problem: impl Display) -> Self {
        Self { kind: kind.to_string(), problem: problem.to_string(), place: None, lines: Vec::new(), json: Map::new() }
    }

    pub fn at(self, place: Place) -> Self {
        Self { place: Some(place), ..self }
    }

    /// A line of the text, and a string in the JSON.
    pub fn field(mut self, name: &str, value: impl Display) -> Self {
        self.lines.push((name.to_owned(), value.to_string()));
        self.json_field(name, value.to_string())
    }

    /// Several lines of the text under one name, and an array in the JSON.
    pub fn list(mut self, name: &str, items: impl IntoIterator<Item = impl Display>) -> Self {
        let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
        let names = std::iter::once(name).chain(std::iter::repeat(""));
        self.lines.extend(names.map(str::to_owned).zip(items.iter().cloned()));
        self.json_field(name, items)
    }

    /// For the JSON alone.
    pub fn json_field(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.json.insert(name.to_owned(), value.into());
        self
    }

    pub fn to_text(&self) -> String {
        let place = self.place.as_ref().map(|place| format!(" in {place}")).unwrap_or_default();
        let mut text = printable(&format!("bailey: {}: {}{place}", self.kind, self.problem)) + "\n";
        for (name, value) in &self.lines {
            let _ = writeln!(text, "  {name:<NAME_COLUMN$} {}", printable(value));
        }
        text
    }

    pub(crate) fn to_json_line(&self, process: i32) -> String {
        let place = self.place.clone().unwrap_or_default();
        let mut object = json!({
            "format": 1,
            "kind": self.kind,
            "message": self.problem,
            "action": "abort",
            "source": "monitor",
            "time": SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs(),
            "pid": process,
            "function": place.function.unwrap_or_default(),
            "file": place.file.unwrap_or_default(),
            "line": place.line.unwrap_or_default(),
        });
        let executable = format!("/proc/{process}/exe");
        if let Some(path) = path_behind(Path::new(&executable)) {
            object["executable"] = path.into();
        }
        if let Some(id) = build_id(Path::new(&executable)) {
            object["build_id"] = id.into();
        }
        for (name, value) in &self.json {
            object[name] = value.clone();
        }
        format!("{object}\n")
    }
}

/// Escaped as in the runtime's reports, so that both name a program alike.
fn path_behind(link: &Path) -> Option<String> {
    let path = fs::read_link(link).ok()?;
    let bytes = path.as_os_str().as_bytes();
    let parts = bytes.strip_suffix(b" (deleted)").unwrap_or(bytes).split(|&byte| byte == b'\\');
    Some(parts.map(printable).collect::<Vec<_>>().join("\\x5c"))
}

fn build_id(path: &Path) -> Option<String> {
    let bytes = binary::read_file(path).ok()?;
    let notes = binary::Elf::parse(&bytes).ok()?.notes("GNU", BUILD_ID_NOTE).ok()?;
    Some(notes.first()?.iter().map(|byte| format!("{byte:02x}")).collect())
}

/// Makes a name safe to print. Names come from the program, and must not be able to drive a terminal or forge a line.
pub(crate) fn printable(text: &(impl AsRef<[u8]> + ?Sized)) -> String {
    text.as_ref().iter().fold(String::new(), |mut escaped, &byte| {
        let _ = match byte {
            b' '..=b'~' => escaped.write_char(byte.into()),
            _ => write!(escaped, "\\x{byte:02x}"),
        };
        escaped
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_and_json_say_the_same() {
        let place =
            Place { function: Some("serve".into()), file: Some("a.c".into()), line: Some(7), ..Place::default() };
        let report = Report::new("path", "bad edge").at(place).field("call", "exec\n").list("edges", ["one", "two"]);
        let text = "bailey: path: bad edge in serve (a.c:7)\n  call      exec\\x0a\n  edges     one\n            two\n";
        assert_eq!(report.to_text(), text);
        let json: Value = serde_json::from_str(&report.to_json_line(5)).unwrap();
        assert_eq!((&json["pid"], &json["line"], &json["edges"]), (&json!(5), &json!(7), &json!(["one", "two"])));
    }
}
