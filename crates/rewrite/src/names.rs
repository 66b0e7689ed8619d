//! The files that an option names.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::Error;

#[derive(Default)]
pub struct Names(Vec<Named>);

struct Named {
    name: String,
    /// If the name is a path.
    file: Option<PathBuf>,
    is_used: bool,
}

impl Names {
    pub fn new(names: Vec<String>) -> Result<Self, Error> {
        let named = |name: String| match name.contains('/').then(|| fs::canonicalize(&name)).transpose() {
            Ok(file) => Ok(Named { name, file, is_used: false }),
            Err(source) => Err(Error::NoFile { name, source }),
        };
        names.into_iter().map(named).collect::<Result<_, _>>().map(Self)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a file was named. `libz` and `libz.so.1` both name `libz.so.1.3`.
    pub fn claim(&mut self, path: &Path) -> bool {
        let file_name = path.file_name().unwrap_or_default().as_bytes();
        let mut is_named = false;
        for named in &mut self.0 {
            let rest = file_name.strip_prefix(named.name.as_bytes());
            if named.file.as_deref() == Some(path) || matches!(rest, Some([] | [b'.', ..])) {
                (named.is_used, is_named) = (true, true);
            }
        }
        is_named
    }

    pub fn unused(&self) -> Vec<String> {
        self.0.iter().filter(|named| !named.is_used).map(|named| named.name.clone()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_ends_at_a_dot() {
        let mut names = Names::new(vec!["libz".into(), "libssl.so.3".into()]).unwrap();
        assert!(!names.claim(Path::new("/lib/libzstd.so.1")));
        assert!(names.claim(Path::new("/lib/libz.so.1.3")));
        assert_eq!(names.unused(), ["libssl.so.3"]);
    }
}
