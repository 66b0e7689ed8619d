//! Where debug files are kept. Wherever one is found, it counts only if it has the right build ID.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::file::DebugFile;
use crate::{is_elf, open_file, read_whole};

const SYSTEM_FOLDER: &str = "/usr/lib/debug";

pub struct DebugSearch {
    /// The user's, which may have any layout.
    folders: Vec<PathBuf>,
    /// The files under them by build ID. It is made only once the usual places have failed.
    index: OnceCell<HashMap<Vec<u8>, Vec<PathBuf>>>,
}

impl DebugSearch {
    pub fn new(folders: Vec<PathBuf>) -> Self {
        Self { folders, index: OnceCell::new() }
    }

    pub(super) fn debug_file(&self, module: &Path, build_id: Option<&[u8]>) -> Option<(PathBuf, Vec<u8>)> {
        let fits =
            |bytes: &[u8]| DebugFile::parse(bytes).is_some_and(|file| file.build_id() == build_id && file.has_lines());
        first_that(fits, self.named_after(build_id).chain([module.to_owned()]))
            .or_else(|| {
                let bytes = read_elf(module)?;
                let (name, checksum) = DebugFile::parse(&bytes)?.debug_link()?;
                // dwz and compression may change a debug file after it is linked, so a build ID overrules the checksum.
                let is_linked = |bytes: &[u8]| fits(bytes) && (build_id.is_some() || crc32(bytes) == checksum);
                first_that(is_linked, self.linked_from(module, name.file_name()?.as_ref()))
            })
            .or_else(|| first_that(fits, self.indexed(build_id?)))
    }

    pub(super) fn shared_file(&self, debug_file: &Path, name: &Path, build_id: &[u8]) -> Option<Vec<u8>> {
        let fits = |bytes: &[u8]| DebugFile::parse(bytes).is_some_and(|file| file.build_id() == Some(build_id));
        let named = debug_file.canonicalize().ok()?.with_file_name(name);
        let found = first_that(fits, self.named_after(Some(build_id)).chain([named]));
        Some(found.or_else(|| first_that(fits, self.indexed(build_id)))?.1)
    }

    fn roots(&self) -> impl Iterator<Item = &Path> {
        self.folders.iter().map(PathBuf::as_path).chain([Path::new(SYSTEM_FOLDER)])
    }

    fn named_after(&self, build_id: Option<&[u8]>) -> impl Iterator<Item = PathBuf> {
        let name = build_id.and_then(<[u8]>::split_first).map(|(first, rest)| {
            let rest: String = rest.iter().map(|byte| format!("{byte:02x}")).collect();
            format!(".build-id/{first:02x}/{rest}.debug")
        });
        self.roots().filter_map(move |root| Some(root.join(name.as_ref()?)))
    }

    /// The places where GDB looks, and the top of each folder.
    fn linked_from(&self, module: &Path, name: &Path) -> Vec<PathBuf> {
        let beside = module.canonicalize().unwrap_or_else(|_| module.to_owned()).with_file_name(name);
        let mirrored = beside.strip_prefix("/").unwrap_or(&beside);
        let under_roots = self.roots().flat_map(|root| [root.join(mirrored), root.join(name)]);
        [beside.clone(), beside.with_file_name(".debug").join(name)].into_iter().chain(under_roots).collect()
    }

    fn indexed(&self, build_id: &[u8]) -> Vec<PathBuf> {
        let index = self.index.get_or_init(|| {
            let mut index: HashMap<_, Vec<_>> = HashMap::new();
            for entry in self.folders.iter().flat_map(WalkDir::new).flatten() {
                let bytes = read_elf(entry.path()).unwrap_or_default();
                if let Some(id) = DebugFile::parse(&bytes).and_then(|file| file.build_id()) {
                    index.entry(id.to_vec()).or_default().push(entry.into_path());
                }
            }
            index
        });
        index.get(build_id).cloned().unwrap_or_default()
    }
}

fn first_that(fits: impl Fn(&[u8]) -> bool, paths: impl IntoIterator<Item = PathBuf>) -> Option<(PathBuf, Vec<u8>)> {
    paths.into_iter().find_map(|path| read_elf(&path).filter(|bytes| fits(bytes)).map(|bytes| (path, bytes)))
}

fn read_elf(path: &Path) -> Option<Vec<u8>> {
    let (mut file, size) = open_file(path).ok()?;
    let mut magic = [0; 4];
    file.read_exact(&mut magic).ok().filter(|()| is_elf(&magic))?;
    read_whole(magic.chain(file), size).ok()
}

fn crc32(bytes: &[u8]) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum()
}
