//! Reads an ignore list as the compiler and the runtime do.

use std::io::Read;
use std::path::Path;

use super::glob::Glob;

const SIZE_LIMIT: u64 = 1 << 20;
const KINDS: [&[u8]; 5] = [b"fun", b"src", b"global", b"type", b"field"];

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Read(#[from] std::io::Error),
    #[error("{0}")]
    File(&'static str),
    #[error("line {0}: {1}")]
    Line(usize, &'static str),
}

pub struct Entry {
    pub line: usize,
    /// As it was written, without its comment.
    pub text: Vec<u8>,
    /// `KIND:` or `KIND=CATEGORY:`, as a name starts.
    pub head: Vec<u8>,
    pub glob: Glob,
}

/// The entries of the sections that are for Bailey.
pub fn read(path: &Path) -> Result<Vec<Entry>, Error> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(SIZE_LIMIT + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > SIZE_LIMIT {
        return Err(Error::File("larger than the limit of 1 MiB"));
    }
    let text = decoded(bytes).ok_or(Error::File("broken UTF-16 text"))?;
    if text.contains(&0) {
        return Err(Error::File("not a text file; save it as UTF-8"));
    }
    let lines = text.split(|&byte| byte == b'\n');
    let lines = lines.flat_map(|line| line.strip_suffix(b"\r").unwrap_or(line).split(|&byte| byte == b'\r'));
    let (mut entries, mut is_ours) = (Vec::new(), true);
    for (number, line) in (1..).zip(lines.map(without_comment)) {
        let mistake = |problem| Error::Line(number, problem);
        match line {
            b"#!special-case-list-v1" if number == 1 => {
                return Err(mistake(
                    "regular expressions work only with -fbailey-ignore; remove this line, and write globs",
                ));
            }
            [] | [b'#', ..] => {}
            [b'[', name @ .., b']'] => is_ours = Glob::parse(name).map_err(mistake)?.matches(b"bailey"),
            [b'[', ..] => return Err(mistake("a section's name needs a ] after it")),
            _ => entries.extend(Some(entry(number, line).map_err(mistake)?).filter(|_| is_ours)),
        }
    }
    Ok(entries)
}

fn decoded(bytes: Vec<u8>) -> Option<Vec<u8>> {
    let unit = match bytes[..] {
        [0xff, 0xfe, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] => u16::from_be_bytes,
        _ => return Some(bytes),
    };
    let units: Option<Vec<_>> = bytes[2..].chunks(2).map(|pair| pair.try_into().ok().map(unit)).collect();
    String::from_utf16(&units?).ok().map(String::into_bytes)
}

fn trimmed(mut text: &[u8]) -> &[u8] {
    while let [b' ' | b'\t' | b'\x0b' | b'\x0c', rest @ ..] | [rest @ .., b' ' | b'\t' | b'\x0b' | b'\x0c'] = text {
        text = rest;
    }
    text
}

fn without_comment(line: &[u8]) -> &[u8] {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    trimmed(&line[..line.windows(2).position(|pair| pair == b" #" || pair == b"\t#").unwrap_or(line.len())])
}

fn split(text: &[u8], separator: u8) -> (&[u8], &[u8]) {
    text.iter().position(|&byte| byte == separator).map_or((text, &[]), |at| (&text[..at], &text[at + 1..]))
}

fn entry(line: usize, text: &[u8]) -> Result<Entry, &'static str> {
    let (kind, name) = split(text, b':');
    let (kind, mut name) = (trimmed(kind), trimmed(name));
    if !KINDS.contains(&kind) || name.is_empty() {
        return Err("expected fun:, src:, global:, type: or field: and a name");
    }
    if kind == b"type" || kind == b"field" {
        name =
            ["struct ", "union ", "class "].iter().find_map(|word| name.strip_prefix(word.as_bytes())).unwrap_or(name);
    }
    let (pattern, category) = split(name, b'=');
    let head = if category.is_empty() { [kind, b":"].concat() } else { [kind, b"=", category, b":"].concat() };
    Ok(Entry { line, text: text.to_vec(), head, glob: Glob::parse(pattern)? })
}
