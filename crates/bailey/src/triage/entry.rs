//! The ignore list entry that a report suggests. Anyone who can write to a log can forge a report, so an entry is
//! accepted only in a form that the compiler could have given it.

use std::os::unix::ffi::OsStringExt;

use super::report::{Report, unescaped};

const KINDS: [&str; 5] = ["field", "type", "global", "fun", "src"];
pub const RETURN_ADDRESS: &str = "return-address";
const RETURN_SUFFIX: &str = "=return";
/// The runtime cuts an entry at this length.
const CUT_LENGTH: usize = 511;
/// What a list's syntax gives a meaning to, besides wildcards.
const SPECIAL: &[u8] = b"\\[]{}=#";

/// One valid line of a list.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Entry(String);

impl Entry {
    pub fn covering(report: &Report) -> Option<Self> {
        if is_already_relaxed(&report.message) || report.ignore.len() > 2 * CUT_LENGTH {
            return None;
        }
        let is_return = report.kind == RETURN_ADDRESS || report.of == RETURN_ADDRESS;
        let suffix = if is_return { RETURN_SUFFIX } else { "" };
        let (kind, name) = report.ignore.strip_suffix(suffix)?.split_once(':')?;
        let is_cut = report.ignore.len() == CUT_LENGTH;
        let name = if is_cut { without_cut_escape(name) } else { name };
        let is_valid = KINDS.contains(&kind) && !name.is_empty() && name.trim() == name;
        let bytes = unescaped(name).into_vec();
        if !is_valid || bytes.iter().any(|byte| SPECIAL.contains(byte) || byte.is_ascii_control()) {
            return None;
        }
        let name = pattern_of(&bytes, b"");
        if name.contains('*') && !(kind == "fun" && stars_are_template_arguments(&name, &report.function)) {
            return None;
        }
        Some(Self(format!("{kind}:{name}{}{suffix}", if is_cut { "*" } else { "" })))
    }

    /// The entry that would cover every read in a function.
    pub fn for_function(function: &str) -> Self {
        Self(format!("fun:{}", pattern_of(&unescaped(function).into_vec(), b"*")))
    }

    /// For a member, the entry that would cover its whole struct.
    pub fn for_whole_type(&self) -> Option<Self> {
        Some(Self(format!("type:{}", self.0.strip_prefix("field:")?.rsplit_once('.')?.0)))
    }

    pub fn names_storage(&self) -> bool {
        !self.0.starts_with("fun:") && !self.0.starts_with("src:")
    }

    pub fn text(&self) -> &str {
        &self.0
    }
}

/// These failed the check that a relaxed place still gets.
pub fn is_already_relaxed(message: &str) -> bool {
    message.starts_with("not a ")
}

fn without_cut_escape(name: &str) -> &str {
    name.rsplit_once('\\').filter(|(_, escape)| escape.len() < "xNN".len()).map_or(name, |(whole, _)| whole)
}

/// A question mark matches any one byte.
fn pattern_of(name: &[u8], also_special: &[u8]) -> String {
    let is_plain = |byte: &u8| (b' '..=b'~').contains(byte) && !SPECIAL.contains(byte) && !also_special.contains(byte);
    name.iter().map(|byte| if is_plain(byte) { char::from(*byte) } else { '?' }).collect()
}

/// The compiler writes a star where the function's name leaves out a template's arguments, and nowhere else. Stored
/// reports may lack the angle brackets around it.
fn stars_are_template_arguments(name: &str, function: &str) -> bool {
    !name.starts_with('*') && name.replace("<*>", "").replace('*', "") == function.replace('*', "")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(ignore: &str, function: &str) -> Option<String> {
        let report = Report { ignore: ignore.into(), function: function.into(), ..Report::default() };
        Entry::covering(&report).map(|entry| entry.0)
    }

    #[test]
    fn the_compilers_entries_are_kept() {
        for text in ["field:a.b", "fun:Box*::open", "global:caf??", "type:(anonymous namespace)::T", "fun:_Z1fv"] {
            assert_eq!(entry(text, "Box::open").as_deref(), Some(text));
        }
        assert_eq!(entry("fun:Box<*>::open", "Box::open").as_deref(), Some("fun:Box<*>::open"));
        assert_eq!(entry(r"fun:_Z5caf\xc3\xa9v", "").as_deref(), Some("fun:_Z5caf??v"));
    }

    #[test]
    fn nothing_else_gets_into_a_list() {
        let texts =
            ["fun:*", "src:*", "field:a.*", "fun:m*", "fun:", "fun:a\nsrc:b", r"fun:a\x0ab", "fun:[a-z]", "fun:{a,b}"];
        for text in texts.into_iter().chain(["fun:main=return", "[x]", "other:a", "fun:a #", r"fun:\x2a", "fun: "]) {
            assert_eq!(entry(text, "main"), None, "{text}");
        }
    }
}
