//! What the user says straight to the linker, by `-Wl,`, `-Xlinker` or `-z`.

use std::path::{Path, PathBuf};
use std::process::Command;

/// Linker options whose value is the next word, and could be mistaken for an option.
const SEPARATE: [&str; 6] = ["o", "h", "soname", "rpath-link", "Map", "version-script"];

#[derive(Debug, Default)]
pub struct LinkerRequests {
    pub relocatable: bool,
    pub shared: bool,
    /// Whether only archives are searched when the user's arguments end, which is where Clang names libc.
    pub ends_static: bool,
    pub has_run_path: bool,
    pub has_script: bool,
    pub dependency_file: Option<PathBuf>,
    /// The `-z` keywords that would leave the global offset table writable.
    pub weakening_keywords: Vec<&'static str>,
}

impl LinkerRequests {
    pub fn parse(words: &[String]) -> Self {
        let mut requests = Self::default();
        let mut pushed = Vec::new();
        let mut words = words.iter().map(String::as_str);
        while let Some(word) = words.next() {
            // A long option may have one dash or two.
            let Some(option) = word.strip_prefix("--").or_else(|| word.strip_prefix('-')) else { continue };
            match option {
                "r" | "i" | "Ur" | "relocatable" => requests.relocatable = true,
                "shared" | "Bshareable" => requests.shared = true,
                "static" | "Bstatic" | "dn" | "non_shared" => requests.ends_static = true,
                "Bdynamic" | "dy" | "call_shared" => requests.ends_static = false,
                "push-state" => pushed.push(requests.ends_static),
                "pop-state" => requests.ends_static = pushed.pop().unwrap_or(requests.ends_static),
                "rpath" => requests.has_run_path |= words.next().is_some(),
                "R" => requests.note_directory_or_symbols(words.next()),
                "T" | "script" => requests.has_script |= words.next().is_some(),
                "dependency-file" => requests.dependency_file = words.next().map(PathBuf::from),
                "z" => requests.note_keyword(words.next()),
                _ if SEPARATE.contains(&option) => drop(words.next()),
                _ if option.starts_with("rpath=") => requests.has_run_path = true,
                _ if option.starts_with('T') || option.starts_with("script=") => requests.has_script = true,
                _ if option.starts_with("dependency-file=") => {
                    requests.dependency_file = option.split_once('=').map(|(_, path)| path.into());
                }
                _ => {
                    requests.note_directory_or_symbols(word.strip_prefix("-R"));
                    requests.note_keyword(word.strip_prefix("-z"));
                }
            }
        }
        requests
    }

    /// `-R` is `-rpath`, unless it names a file to take symbols from.
    fn note_directory_or_symbols(&mut self, path: Option<&str>) {
        self.has_run_path |= path.map(Path::new).is_some_and(|path| path.is_dir() || !path.exists());
    }

    fn note_keyword(&mut self, keyword: Option<&str>) {
        for weakening in ["lazy", "norelro"] {
            if keyword == Some(weakening) && !self.weakening_keywords.contains(&weakening) {
                self.weakening_keywords.push(weakening);
            }
        }
    }
}

/// What the linker says that it is. Asks through Clang, since `ld` itself may be another linker.
pub fn version(choice: &[String], clang: &Path) -> String {
    let output = Command::new(clang).args(choice).arg("-Wl,--version").output();
    output.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default()
}
