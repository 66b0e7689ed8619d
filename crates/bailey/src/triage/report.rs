//! One JSON report of format 1, from any release. docs/reference/reports.md has the fields.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use serde::Deserialize;

use crate::text::escape;

pub const FORMAT: u64 = 1;
pub const REPEATS: &str = "repeats";
const LONGEST_SHOWN: usize = 1024;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Report {
    pub format: u64,
    pub kind: String,
    pub message: String,
    pub time: Option<u64>,
    pub pid: u64,
    pub function: String,
    pub file: String,
    pub line: u64,
    pub expected: String,
    pub found: String,
    pub instruction: String,
    pub name: String,
    pub ignore: String,
    pub executable: String,
    pub backtrace: Vec<Frame>,
    pub of: String,
    pub count: u64,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Frame {
    pub module: String,
    pub build_id: Option<String>,
    pub offset: String,
    pub function: Option<String>,
}

impl Report {
    pub fn is_whole(&self) -> bool {
        self.format == FORMAT
            && !self.kind.is_empty()
            && (self.kind != REPEATS || (self.count > 0 && !self.of.is_empty()))
    }
}

/// The program's own bytes, of which the runtime writes all but printable ASCII as `\xNN`.
pub fn unescaped(text: &str) -> OsString {
    let mut pieces = text.split("\\x");
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        match piece.get(..2).and_then(bytes_of_hex) {
            Some(byte) => bytes.extend(byte.into_iter().chain(piece[2..].bytes())),
            None => bytes.extend("\\x".bytes().chain(piece.bytes())),
        }
    }
    OsString::from_vec(bytes)
}

pub fn bytes_of_hex(hex: &str) -> Option<Vec<u8>> {
    let digit = |byte: u8| u8::try_from(char::from(byte).to_digit(16)?).ok();
    hex.as_bytes().chunks(2).map(|pair| Some(digit(pair[0])? << 4 | digit(*pair.get(1)?)?)).collect()
}

/// A report's text, fit for one line of a terminal or a comment.
pub fn shown(text: &str) -> String {
    let mut bytes = unescaped(text).into_vec();
    if bytes.len() > LONGEST_SHOWN {
        bytes.splice(LONGEST_SHOWN.., *b"...");
    }
    escape(OsString::from_vec(bytes))
}
