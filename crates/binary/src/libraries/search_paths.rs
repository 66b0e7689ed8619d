//! The directories that this machine's loader searches.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::read_file;

/// Built into the loader: Debian's multiarch pair, then other distributions'.
const DEFAULT_DIRECTORIES: [&str; 6] =
    ["/lib/x86_64-linux-gnu", "/usr/lib/x86_64-linux-gnu", "/lib64", "/usr/lib64", "/lib", "/usr/lib"];

pub struct SearchPaths {
    pub(super) library_path: OsString,
    configured: Vec<PathBuf>,
    defaults: Vec<PathBuf>,
}

impl SearchPaths {
    pub fn of_this_machine() -> Self {
        Self::new(env::var_os("LD_LIBRARY_PATH").unwrap_or_default(), Path::new("/etc/ld.so.conf"))
    }

    pub fn new(library_path: OsString, configuration: &Path) -> Self {
        let mut configured = Vec::new();
        read_configuration(configuration, &mut configured, &mut HashSet::new());
        Self { library_path, configured, defaults: DEFAULT_DIRECTORIES.iter().map(PathBuf::from).collect() }
    }

    pub(super) fn system_directories(&self, skip_defaults: bool) -> impl Iterator<Item = &PathBuf> {
        let is_default = |directory: &Path| self.defaults.iter().any(|default| directory.starts_with(default));
        self.configured.iter().chain(&self.defaults).filter(move |directory| !(skip_defaults && is_default(directory)))
    }
}

fn read_configuration(path: &Path, directories: &mut Vec<PathBuf>, visited: &mut HashSet<PathBuf>) {
    if !fs::canonicalize(path).is_ok_and(|real| visited.insert(real)) {
        return;
    }
    for line in String::from_utf8_lossy(&read_file(path).unwrap_or_default()).lines() {
        let line = line.split('#').next().unwrap_or_default().trim();
        if let Some(("include", patterns)) = line.split_once([' ', '\t']) {
            for pattern in patterns.split_whitespace() {
                let matches = glob::glob(&path.with_file_name(pattern).to_string_lossy());
                for included in matches.into_iter().flatten().flatten() {
                    read_configuration(&included, directories, visited);
                }
            }
        } else if line.starts_with('/') {
            directories.push(line.into());
        }
    }
}

/// The directories of a search path that exist, each once. An empty entry is the current directory.
pub(super) fn split_directories(list: &[u8], separators: &[u8], origin: &Path) -> Vec<PathBuf> {
    if list.is_empty() {
        return Vec::new();
    }
    let mut seen = HashSet::new();
    list.split(|byte| separators.contains(byte))
        .map(|entry| expand_tokens(if entry.is_empty() { b"." } else { entry }, origin))
        .filter(|directory| fs::canonicalize(directory).is_ok_and(|real| seen.insert(real)))
        .collect()
}

/// Replaces `$ORIGIN`, `$LIB` and `$PLATFORM`, with or without braces.
pub(super) fn expand_tokens(text: &[u8], origin: &Path) -> PathBuf {
    let mut pieces = text.split(|&byte| byte == b'$');
    let mut expanded = pieces.next().unwrap_or_default().to_vec();
    for piece in pieces {
        let token = ["ORIGIN", "LIB", "PLATFORM"].into_iter().find_map(|name| Some((name, strip_token(piece, name)?)));
        let (value, rest) = match token {
            Some(("ORIGIN", rest)) => (origin.as_os_str(), rest),
            Some(("LIB", rest)) if Path::new(DEFAULT_DIRECTORIES[0]).is_dir() => {
                (OsStr::new("lib/x86_64-linux-gnu"), rest)
            }
            Some(("LIB", rest)) => (OsStr::new("lib64"), rest),
            Some((_, rest)) => (OsStr::new("x86_64"), rest),
            None => (OsStr::new("$"), piece),
        };
        expanded.extend_from_slice(value.as_bytes());
        expanded.extend_from_slice(rest);
    }
    OsString::from_vec(expanded).into()
}

fn strip_token<'text>(text: &'text [u8], name: &str) -> Option<&'text [u8]> {
    match text.strip_prefix(b"{") {
        Some(braced) => braced.strip_prefix(name.as_bytes())?.strip_prefix(b"}"),
        None => text
            .strip_prefix(name.as_bytes())
            .filter(|rest| !rest.first().is_some_and(|&next| next.is_ascii_alphanumeric() || next == b'_')),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_are_replaced_only_when_whole() {
        let expand = |text: &str| expand_tokens(text.as_bytes(), Path::new("/app"));
        assert_eq!(expand("$ORIGIN/../lib"), Path::new("/app/../lib"));
        assert_eq!(expand("${ORIGIN}s/$PLATFORM"), Path::new("/apps/x86_64"));
        assert_eq!(expand("$ORIGINAL/${ORIGIN/$"), Path::new("$ORIGINAL/${ORIGIN/$"));
    }

    #[test]
    fn configuration_follows_includes_in_order_and_survives_a_cycle() {
        let folder = tempfile::tempdir().unwrap();
        let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
        write("main", "/first # comment\ninclude *.conf\n\n# /not\n/last\n");
        write("b.conf", "/b\ninclude main\n");
        write("a.conf", "  /a\r\n");
        let paths = SearchPaths::new(OsString::new(), &folder.path().join("main"));
        assert_eq!(paths.configured, ["/first", "/a", "/b", "/last"].map(PathBuf::from));
    }

    #[test]
    fn nodefaultlib_keeps_only_directories_outside_the_defaults() {
        let mut paths = SearchPaths::new(OsString::new(), Path::new(""));
        paths.configured = vec!["/usr/lib/x86_64-linux-gnu/extra".into(), "/opt/lib".into()];
        assert_eq!(paths.system_directories(true).collect::<Vec<_>>(), [Path::new("/opt/lib")]);
    }
}
