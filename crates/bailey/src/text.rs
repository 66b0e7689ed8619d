//! Printing text that someone else chose.

use std::ffi::OsStr;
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
