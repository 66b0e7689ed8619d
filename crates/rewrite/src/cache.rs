//! The per-user cache of what is derived from a file, keyed by the file's contents.

use std::fs::{self, DirBuilder, File, Metadata};
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};
use sha2::{Digest as _, Sha256};

use crate::pages::Pages;

pub type Digest = [u8; 32];

/// Past this, the entries that were written first are removed.
const SIZE_LIMIT: u64 = 1 << 30;

pub fn digest(bytes: &[u8]) -> Digest {
    Sha256::digest(bytes).into()
}

pub struct Cache {
    /// Held open, so that the directory which was checked is the one that is used.
    directory: File,
    /// Tells this build of Bailey from others, whose entries may have another meaning.
    build: String,
}

impl Cache {
    /// Opens `$XDG_CACHE_HOME/bailey`, or `~/.cache/bailey`.
    pub fn open() -> io::Result<Self> {
        let absolute = |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let parent = absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")));
        let path = parent.ok_or_else(|| io::Error::other("neither XDG_CACHE_HOME nor HOME is set"))?.join("bailey");
        Self::open_at(&path).map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", path.display())))
    }

    fn open_at(path: &Path) -> io::Result<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(path)?;
        let directory = File::from(rustix::fs::open(path, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?);
        if !is_ours_alone(&directory.metadata()?) {
            return Err(io::Error::other("another user can write to it"));
        }
        let own = fs::metadata("/proc/self/exe")?;
        Ok(Self { directory, build: format!("{} {} {}", own.len(), own.mtime(), own.mtime_nsec()) })
    }

    /// None if the entry is missing or damaged, or if another user could have written it.
    pub fn get(&self, file: Digest, kind: &str) -> Option<Pages> {
        let name = self.name(file, kind);
        let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let mut entry = File::from(rustix::fs::openat(&self.directory, &name, flags, Mode::empty()).ok()?);
        let status = entry.metadata().ok().filter(|entry| entry.is_file() && is_ours_alone(entry))?;
        let mut sum = [0; 4];
        entry.read_exact(&mut sum).ok()?;
        let size = status.len().checked_sub(sum.len() as u64).filter(|&size| size <= SIZE_LIMIT)?;
        Pages::read(entry, size).ok().filter(|bytes| sum == checksum(&name, bytes))
    }

    /// Readers see the whole entry or none.
    pub fn put(&self, file: Digest, kind: &str, bytes: &[u8]) -> io::Result<()> {
        let name = self.name(file, kind);
        let directory = PathBuf::from(format!("/proc/self/fd/{}", self.directory.as_raw_fd()));
        make_room(&directory, SIZE_LIMIT.saturating_sub(bytes.len() as u64))?;
        let mut draft = tempfile::NamedTempFile::new_in(&directory)?;
        draft.write_all(&checksum(&name, bytes))?;
        draft.write_all(bytes)?;
        draft.persist(directory.join(name))?;
        Ok(())
    }

    fn name(&self, file: Digest, kind: &str) -> String {
        format!("{:x}.{kind}", Sha256::new().chain_update(file).chain_update(&self.build).finalize())
    }
}

fn is_ours_alone(file: &Metadata) -> bool {
    file.uid() == rustix::process::geteuid().as_raw() && file.mode() & 0o022 == 0
}

/// It finds damage: whoever can write an entry can also sum it. It covers the name too, so a renamed entry is rejected.
fn checksum(name: &str, bytes: &[u8]) -> [u8; 4] {
    let mut sum = crc32fast::Hasher::new_with_initial(crc32fast::hash(name.as_bytes()));
    sum.update(bytes);
    sum.finalize().to_le_bytes()
}

fn make_room(directory: &Path, allowed: u64) -> io::Result<()> {
    let describe = |entry: fs::DirEntry| Some((entry.metadata().ok().filter(Metadata::is_file)?, entry.path()));
    let mut entries: Vec<_> = fs::read_dir(directory)?.flatten().filter_map(describe).collect();
    entries.sort_by_key(|(entry, _)| std::cmp::Reverse((entry.mtime(), entry.mtime_nsec())));
    let mut total = 0;
    for (entry, path) in entries {
        total += entry.len();
        if total > allowed {
            // Another monitor may have removed it already.
            fs::remove_file(path).ok();
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    const FILE: Digest = [1; 32];

    fn filled() -> (tempfile::TempDir, Cache, PathBuf) {
        let parent = tempfile::tempdir().unwrap();
        let cache = Cache::open_at(&parent.path().join("bailey")).unwrap();
        cache.put(FILE, "code", b"contents").unwrap();
        assert_eq!(&*cache.get(FILE, "code").unwrap(), b"contents");
        let entry = parent.path().join("bailey").join(cache.name(FILE, "code"));
        (parent, cache, entry)
    }

    #[test]
    fn an_entry_that_others_can_write_is_ignored() {
        let (_parent, cache, entry) = filled();
        fs::set_permissions(entry, fs::Permissions::from_mode(0o660)).unwrap();
        assert!(cache.get(FILE, "code").is_none());
    }

    #[test]
    fn a_directory_that_others_can_write_is_refused() {
        let (_parent, _, entry) = filled();
        fs::set_permissions(entry.parent().unwrap(), fs::Permissions::from_mode(0o1777)).unwrap();
        assert!(Cache::open_at(entry.parent().unwrap()).is_err());
    }

    #[test]
    fn a_truncated_entry_is_ignored() {
        let (_parent, cache, entry) = filled();
        File::options().write(true).open(entry).unwrap().set_len(8).unwrap();
        assert!(cache.get(FILE, "code").is_none());
    }

    #[test]
    fn an_entry_is_worthless_for_another_file() {
        let (_parent, cache, entry) = filled();
        fs::rename(&entry, entry.with_file_name(cache.name([2; 32], "code"))).unwrap();
        assert!(cache.get([2; 32], "code").is_none());
    }

    #[test]
    fn old_entries_make_room() {
        let (_parent, cache, entry) = filled();
        File::open(&entry).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        cache.put([2; 32], "code", b"contents").unwrap();
        make_room(entry.parent().unwrap(), 20).unwrap();
        assert_eq!((cache.get(FILE, "code").is_some(), cache.get([2; 32], "code").is_some()), (false, true));
    }
}
