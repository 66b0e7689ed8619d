//! Gathers from hardened files the names that an entry could match. runtime/abi/hardened.h has their form.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::Path;

use abi::hardened::{MATCHED_SECTION, NAMES_SECTION};
use binary::{Elf, Error, LibraryWalk, SearchPaths};

/// Enough to tell what a file is, so that the others are never read.
const START_BYTES: u64 = 64;

#[derive(Default)]
pub struct Names(BTreeSet<Vec<u8>>);

impl Names {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn starting_with(&self, prefix: &[u8]) -> impl Iterator<Item = &[u8]> {
        self.0.range(prefix.to_vec()..).map(Vec::as_slice).take_while(move |name| name.starts_with(prefix))
    }

    /// A file that is asked for by name must hold code, and the libraries that it needs count too.
    pub fn add_named_file(&mut self, path: &Path, search_paths: &SearchPaths) -> Result<(), Error> {
        let bytes = binary::read_file(path)?;
        if binary::is_archive(&bytes) {
            return self.add(path, &bytes, true);
        }
        let file = Elf::parse(&bytes)?;
        self.add_elf(&file);
        for (path, contents) in LibraryWalk::new(path, &file, search_paths).filter_map(|library| library.found) {
            self.add(&path, &contents?, false)?;
        }
        Ok(())
    }

    pub fn add_file_in_folder(&mut self, path: &Path) -> Result<(), Error> {
        let (mut file, size) = binary::open_file(path)?;
        self.add_if_code(path, size, &mut file, true)
    }

    fn add_if_code(&mut self, path: &Path, size: u64, contents: &mut dyn Read, is_on_disk: bool) -> Result<(), Error> {
        let mut start = Vec::new();
        contents.take(START_BYTES).read_to_end(&mut start).map_err(Error::Read)?;
        if binary::is_core_dump(&start) || !(binary::is_elf(&start) || binary::is_archive(&start)) {
            return Ok(());
        }
        self.add(path, &binary::read_whole(start.chain(contents), size)?, is_on_disk)
    }

    /// What cannot be parsed here, such as code for another processor, was not built with Bailey.
    fn add(&mut self, path: &Path, bytes: &[u8], is_on_disk: bool) -> Result<(), Error> {
        if !binary::is_archive(bytes) {
            Elf::parse(bytes).iter().for_each(|file| self.add_elf(file));
        } else if binary::is_package(bytes) && is_on_disk {
            let mut outcome = Ok(());
            binary::for_each_packaged_file(bytes, |path, size, contents| {
                if outcome.is_ok() {
                    outcome = self.add_if_code(path, size, contents, false);
                }
            })?;
            return outcome;
        } else if is_on_disk || !binary::is_thin_archive(bytes) {
            for member in binary::members(path, bytes)? {
                Elf::parse(&member.contents?).iter().for_each(|file| self.add_elf(file));
            }
        }
        Ok(())
    }

    fn add_elf(&mut self, file: &Elf) {
        let sections = file.sections_named(NAMES_SECTION).chain(file.sections_named(MATCHED_SECTION));
        let strings = sections.flat_map(|section| section.split(|&byte| byte == 0));
        self.0.extend(strings.filter(|name| name.contains(&b':')).map(<[u8]>::to_vec));
    }
}
