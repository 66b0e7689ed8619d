//! Text that someone else chose: printing it, and passing it on.

use std::ffi::{OsStr, OsString};
use std::fmt::Write as _;
use std::io::Write as _;
use std::os::unix::ffi::OsStrExt;

/// Makes a name safe for one line of a terminal: controls, invisible characters and stray bytes become escapes.
pub fn escape(text: impl AsRef<OsStr>) -> String {
    let mut escaped = String::new();
    for chunk in text.as_ref().as_bytes().utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                '"' | '\'' => escaped.push(character),
                _ => escaped.extend(character.escape_debug()),
            }
        }
        for byte in chunk.invalid() {
            let _ = write!(escaped, "\\x{byte:02x}");
        }
    }
    escaped
}

/// The output is all ASCII, since JSON would let a file's names carry characters that control a terminal.
pub fn to_json(value: &impl serde::Serialize) -> String {
    let json = serde_json::to_string_pretty(value).expect("a report has only string keys");
    let mut ascii = String::with_capacity(json.len());
    for unit in json.encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte) if byte < 0x7f => ascii.push(byte.into()),
            _ => drop(write!(ascii, "\\u{unit:04x}")),
        }
    }
    ascii + "\n"
}

/// "1 file", or "2 files".
pub fn counted(count: impl std::fmt::Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// An option with its value in the same word.
pub fn joined(option: &str, value: impl AsRef<OsStr>) -> OsString {
    let mut word = OsString::from(option);
    word.push(value);
    word
}

/// Prints one line on standard error. Unlike `eprintln!`, it does not panic when nobody is listening.
pub fn complain(message: impl std::fmt::Display) {
    // One write, so that the lines of a parallel build do not mix.
    let _ = std::io::stderr().write_all(format!("bailey: {message}\n").as_bytes());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_could_mislead_is_escaped() {
        assert_eq!(escape("naïve 'file'.c"), "naïve 'file'.c");
        assert_eq!(escape("a\n\x1b[2J\u{9b}\u{202e}\\"), r"a\n\u{1b}[2J\u{9b}\u{202e}\\");
        assert_eq!(escape(OsStr::from_bytes(b"a\xff")), r"a\xff");
    }
}
