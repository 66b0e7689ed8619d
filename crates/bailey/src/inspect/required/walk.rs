//! Finds the ELF files and archives in folders and packages.

use std::fmt::Display;
use std::io::Read;
use std::path::{Path, PathBuf};

use binary::Error;
use walkdir::WalkDir;

use super::judge::{Finding, judge};
use super::{File, Skipped, Verdict};
use crate::inspect;

/// Enough to tell what a file is, so that the others are never read.
const START_BYTES: u64 = 64;
const PACKAGE_EXTENSIONS: [&str; 3] = ["deb", "udeb", "ddeb"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    Argument,
    Folder,
    Package,
    InnerPackage,
}

pub struct Walk {
    least_share: u8,
    pub(super) files: Vec<File>,
    pub(super) skipped: Vec<Skipped>,
}

impl Walk {
    pub fn new(least_share: u8) -> Self {
        Self { least_share, files: Vec::new(), skipped: Vec::new() }
    }

    /// Links inside a folder are not followed: in a staged tree they lead to this machine's files, or to ones that the
    /// walk finds anyway.
    pub fn add_argument(&mut self, path: &Path) {
        if !path.is_dir() {
            return self.add_from_disk(path, Origin::Argument);
        }
        for entry in WalkDir::new(path).sort_by_file_name() {
            match entry {
                Ok(entry) if entry.file_type().is_file() => self.add_from_disk(entry.path(), Origin::Folder),
                Ok(_) => {}
                Err(error) => {
                    let place = error.path().unwrap_or(path).to_owned();
                    let cause = error.into_io_error().unwrap_or_else(|| rustix::io::Errno::LOOP.into());
                    self.add_unreadable(&place, Error::Read(cause));
                }
            }
        }
    }

    fn add_from_disk(&mut self, path: &Path, origin: Origin) {
        match binary::open_file(path) {
            Ok((mut file, size)) => self.add(path, size, &mut file, origin),
            Err(error) => self.add_unreadable(path, error),
        }
    }

    fn add(&mut self, path: &Path, size: u64, contents: &mut dyn Read, origin: Origin) {
        if let Err(error) = self.try_add(path, size, contents, origin) {
            self.add_unreadable(path, error);
        }
    }

    fn try_add(
        &mut self,
        path: &Path,
        size: u64,
        contents: &mut dyn Read,
        origin: Origin,
    ) -> Result<(), inspect::Error> {
        let mut start = Vec::new();
        contents.take(START_BYTES).read_to_end(&mut start).map_err(Error::Read)?;
        let is_on_disk = matches!(origin, Origin::Argument | Origin::Folder);
        let is_named_as_package = PACKAGE_EXTENSIONS.iter().any(|&name| path.extension() == Some(name.as_ref()));
        if is_on_disk && is_named_as_package && !binary::is_package(&start) {
            return Err(Error::Damaged("it is not a Debian package").into());
        }
        if binary::is_core_dump(&start) || !(binary::is_elf(&start) || binary::is_archive(&start)) {
            return Ok(());
        }
        let bytes = binary::read_whole(start.chain(contents), size)?;
        if binary::is_package(&bytes) {
            return Ok(self.add_package(path, &bytes, origin)?);
        }
        if !is_on_disk && binary::is_thin_archive(&bytes) {
            return Err(Error::Damaged("a thin archive in a package has lost its members").into());
        }
        let name = path.display().to_string();
        match judge(path, &bytes, self.least_share, origin == Origin::Argument)? {
            Finding::Code(file) => self.files.push(File { path: name, ..file }),
            Finding::Exempt(reason) => self.skipped.push(Skipped { path: name, reason }),
        }
        Ok(())
    }

    fn add_package(&mut self, package: &Path, bytes: &[u8], origin: Origin) -> Result<(), Error> {
        let inner = match origin {
            Origin::Argument | Origin::Folder => Origin::Package,
            Origin::Package => Origin::InnerPackage,
            Origin::InnerPackage => return Err(Error::Damaged("packages are nested more than two deep")),
        };
        binary::for_each_packaged_file(bytes, |path, size, contents| {
            let mut name = package.as_os_str().to_owned();
            name.push(":/");
            name.push(path.strip_prefix(".").unwrap_or(path));
            self.add(&PathBuf::from(name), size, contents, inner);
        })
    }

    fn add_unreadable(&mut self, path: &Path, problem: impl Display) {
        let (path, problem) = (path.display().to_string(), Some(problem.to_string()));
        self.files.push(File { path, status: Verdict::Unreadable, problem, ..File::default() });
    }
}
