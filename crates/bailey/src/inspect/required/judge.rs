//! Decides whether one ELF file or archive is hardened.

use std::path::Path;

use binary::{Elf, Purpose};

use super::{Exemption, File, Verdict};
use crate::inspect::report::{Kind, Status};
use crate::inspect::{Error, marks};

/// A link adds a few functions of its own, such as `_start`, `atexit` and libgcc's arithmetic.
const TOOLCHAIN_FUNCTIONS: usize = 4;
/// Only the static runtime defines it.
const RUNTIME_SYMBOL: &[u8] = b"__bailey_check_return";

pub(super) enum Finding {
    Code(File),
    Exempt(Exemption),
}

/// A loose object counts only if it was asked for by name.
pub(super) fn judge(path: &Path, bytes: &[u8], least_share: u8, is_named: bool) -> Result<Finding, Error> {
    let mut file = File::default();
    if binary::is_archive(bytes) {
        let mut has_code = false;
        for member in binary::members(path, bytes)? {
            let contents = member.contents?;
            if binary::is_elf(&contents) {
                has_code |= binary::purpose(&contents)? == Purpose::Object;
                file.add(&contents)?;
            } else if binary::is_bitcode(&contents) {
                return Err(binary::Error::Bitcode.into());
            }
        }
        if !has_code {
            return Ok(Finding::Exempt(Exemption::NoCode));
        }
        file.kind = Some(Kind::Archive);
        if binary::indexed_symbols(bytes)?.contains(&RUNTIME_SYMBOL) {
            file.status = Verdict::Runtime;
        }
    } else {
        match binary::purpose(bytes)? {
            Purpose::DebugInformation => return Ok(Finding::Exempt(Exemption::DebugInformation)),
            Purpose::NoCode => return Ok(Finding::Exempt(Exemption::NoCode)),
            Purpose::Object if !is_named => return Ok(Finding::Exempt(Exemption::Object)),
            Purpose::Object | Purpose::Linked => file.add(bytes)?,
        }
    }
    if matches!(file.status, Verdict::Hardened | Verdict::Confined) && file.lacks_share(least_share) {
        file.status = Verdict::PartlyHardened;
    }
    Ok(Finding::Code(file))
}

impl File {
    /// Adds a file, or one member of an archive.
    fn add(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let elf = match Elf::parse(bytes) {
            Err(binary::Error::WrongArchitecture) => {
                self.status = Verdict::OtherArchitecture;
                return Ok(());
            }
            parsed => parsed?,
        };
        self.kind = Some(elf.kind().into());
        self.is_static =
            elf.kind() == binary::Kind::Executable && elf.dynamic().is_none_or(|dynamic| dynamic.needed.is_empty());
        self.status = match (self.status, marks::status(&elf)?) {
            (Verdict::Unprotected | Verdict::Confined, Status::Hardened) => Verdict::Hardened,
            (Verdict::Unprotected, Status::Confined) => Verdict::Confined,
            (Verdict::Unprotected, Status::Runtime) if elf.kind() == binary::Kind::SharedLibrary => Verdict::Runtime,
            (earlier, _) => earlier,
        };
        self.units += marks::abi_versions(&elf)?.len();
        for unit in marks::summaries(&elf)? {
            self.summarised_units += 1;
            self.exact_checks += u64::from(unit.counts.exact_checks);
            self.relaxed_checks += u64::from(unit.counts.relaxed_checks);
            self.vtable_checks += u64::from(unit.counts.vtable_checks);
        }
        let starts = elf.function_starts()?;
        let foreign = starts.iter().filter(|&&start| marks::is_foreign_function(&elf, start)).count();
        self.foreign_functions += foreign;
        self.hardened_functions += starts.len() - foreign;
        Ok(())
    }

    /// Whether it has foreign code that the link itself does not explain.
    pub(super) fn has_foreign_code(&self) -> bool {
        let is_linked = matches!(self.kind, Some(Kind::Executable | Kind::SharedLibrary));
        self.foreign_functions > if is_linked { TOOLCHAIN_FUNCTIONS } else { 0 }
    }

    /// Nothing tells a static program's own foreign functions from glibc's, so it has no share to judge.
    fn lacks_share(&self, least_percent: u8) -> bool {
        let all = self.hardened_functions + self.foreign_functions;
        !self.is_static && self.has_foreign_code() && self.hardened_functions * 100 < all * usize::from(least_percent)
    }
}
