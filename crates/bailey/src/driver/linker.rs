//! What the user says straight to the linker, by `-Wl,`, `-Xlinker` or `-z`.

/// Linker options whose value is the next word, and could be mistaken for an option.
const SEPARATE: [&str; 10] =
    ["-o", "-h", "-soname", "--soname", "-rpath", "--rpath", "-rpath-link", "-Map", "-T", "--version-script"];

#[derive(Debug, Default)]
pub struct LinkerRequests {
    pub relocatable: bool,
    /// The `-z` keywords that would leave the global offset table writable.
    pub weakening_keywords: Vec<&'static str>,
}

impl LinkerRequests {
    pub fn parse(words: &[String]) -> Self {
        let mut requests = Self::default();
        let mut words = words.iter().map(String::as_str);
        while let Some(word) = words.next() {
            match word {
                "-r" | "-i" | "-Ur" | "--relocatable" | "-relocatable" => requests.relocatable = true,
                "-z" => requests.note_keyword(words.next()),
                _ if SEPARATE.contains(&word) => drop(words.next()),
                _ => requests.note_keyword(word.strip_prefix("-z")),
            }
        }
        requests
    }

    fn note_keyword(&mut self, keyword: Option<&str>) {
        for weakening in ["lazy", "norelro"] {
            if keyword == Some(weakening) && !self.weakening_keywords.contains(&weakening) {
                self.weakening_keywords.push(weakening);
            }
        }
    }
}
