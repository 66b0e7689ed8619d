//! Finds a program's libraries by the rules of glibc's loader. `ldd` would run code to do the same.

mod search_paths;

pub use search_paths::SearchPaths;

use std::collections::{HashSet, VecDeque};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::{Elf, Error, read_file};
use search_paths::{expand_tokens, split_directories};

const SET_USER_OR_GROUP_ID: u32 = 0o6000;

pub struct Library {
    /// The name by which it was asked for.
    pub name: OsString,
    /// The first file that asked for it.
    pub needed_by: PathBuf,
    /// The file that the loader would choose, and its contents.
    pub found: Option<(PathBuf, Result<Vec<u8>, Error>)>,
}

/// Yields each library once, breadth first: the order in which the loader searches them for a symbol.
pub struct LibraryWalk<'paths> {
    paths: &'paths SearchPaths,
    environment_directories: Vec<PathBuf>,
    loaded: Vec<Loaded>,
    /// Each name with the index in `loaded` of the file that needs it.
    pending: VecDeque<(OsString, usize)>,
    known_names: HashSet<OsString>,
    missing_names: HashSet<OsString>,
    known_files: HashSet<(u64, u64)>,
}

struct Loaded {
    path: PathBuf,
    origin: PathBuf,
    parent: Option<usize>,
    rpath: Vec<PathBuf>,
    runpath: Option<Vec<PathBuf>>,
    skips_system_directories: bool,
}

impl<'paths> LibraryWalk<'paths> {
    pub fn new(path: &Path, file: &Elf, paths: &'paths SearchPaths) -> Self {
        // The program's $ORIGIN comes from the kernel, with links resolved. A library's does not.
        let origin = directory_of(&fs::canonicalize(path).unwrap_or_else(|_| path.to_owned()));
        let is_privileged = fs::metadata(path).is_ok_and(|file| file.mode() & SET_USER_OR_GROUP_ID != 0);
        let environment = if is_privileged { OsStr::new("") } else { &paths.library_path };
        let mut walk = Self {
            paths,
            environment_directories: split_directories(environment.as_bytes(), b":;", &origin),
            loaded: Vec::new(),
            pending: VecDeque::new(),
            known_names: HashSet::new(),
            missing_names: HashSet::new(),
            known_files: identity(path).into_iter().collect(),
        };
        walk.load(path, origin, file, None);
        walk
    }

    fn load(&mut self, path: &Path, origin: PathBuf, file: &Elf, parent: Option<usize>) {
        let Some(dynamic) = file.dynamic() else { return };
        let owned = |name: &[u8]| OsStr::from_bytes(name).to_owned();
        self.known_names.extend(dynamic.soname.map(owned));
        self.pending.extend(dynamic.needed.iter().map(|name| (owned(name), self.loaded.len())));
        let directories = |list| split_directories(list, b":", &origin);
        let runpath = dynamic.runpath.map(directories);
        let rpath = dynamic.rpath.filter(|_| runpath.is_none()).map(directories).unwrap_or_default();
        let skips_system_directories = dynamic.skips_system_directories;
        self.loaded.push(Loaded { path: path.to_owned(), origin, parent, rpath, runpath, skips_system_directories });
    }

    fn candidates(&self, name: &OsStr, requester: &Loaded) -> Vec<PathBuf> {
        if name.as_bytes().contains(&b'/') {
            return vec![name.into()];
        }
        let mut directories = Vec::new();
        // An RPATH also serves what its libraries need. A RUNPATH serves its own file only, and turns those off.
        if requester.runpath.is_none() {
            let ancestors = std::iter::successors(Some(requester), |file| Some(&self.loaded[file.parent?]));
            directories.extend(ancestors.flat_map(|file| &file.rpath));
        }
        directories.extend(&self.environment_directories);
        directories.extend(requester.runpath.iter().flatten());
        directories.extend(self.paths.system_directories(requester.skips_system_directories));
        directories.into_iter().map(|directory| directory.join(name)).collect()
    }

    /// None if the library has been reported already, under this name or another.
    fn resolve(&mut self, name: &OsStr, requester: usize) -> Option<Library> {
        let name = expand_tokens(name.as_bytes(), &self.loaded[requester].origin).into_os_string();
        if self.known_names.contains(&name) {
            return None;
        }
        let needed_by = self.loaded[requester].path.clone();
        for path in self.candidates(&name, &self.loaded[requester]) {
            let Some(identity) = identity(&path) else { continue };
            if self.known_files.contains(&identity) {
                self.known_names.insert(name);
                return None;
            }
            let contents = read_file(&path);
            match contents.as_deref().map(Elf::parse) {
                // The loader skips a file that it may not read, or for another processor. Other bad files stop it.
                Ok(Err(Error::WrongArchitecture)) => continue,
                Err(Error::Read(error)) if error.kind() == std::io::ErrorKind::PermissionDenied => continue,
                Ok(Ok(file)) => self.load(&path, directory_of(&path), &file, Some(requester)),
                _ => {}
            }
            self.known_files.insert(identity);
            self.known_names.insert(name.clone());
            return Some(Library { name, needed_by, found: Some((path, contents)) });
        }
        self.missing_names.insert(name.clone()).then_some(Library { name, needed_by, found: None })
    }
}

impl Iterator for LibraryWalk<'_> {
    type Item = Library;

    fn next(&mut self) -> Option<Library> {
        loop {
            let (name, requester) = self.pending.pop_front()?;
            if let Some(library) = self.resolve(&name, requester) {
                return Some(library);
            }
        }
    }
}

fn identity(path: &Path) -> Option<(u64, u64)> {
    fs::metadata(path).ok().map(|file| (file.dev(), file.ino()))
}

fn directory_of(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    path.parent().unwrap_or(&path).to_owned()
}
