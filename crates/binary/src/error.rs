//! Why a file cannot be used. No message quotes the file's own text.

use std::io;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read it: {0}")]
    Read(#[from] io::Error),
    #[error("it is {0}, not a regular file")]
    NotRegular(&'static str),
    #[error("it is larger than the limit of {} GiB", crate::SIZE_LIMIT >> 30)]
    TooLarge,
    #[error("it unpacks to more than the limit of {} GiB", crate::package::UNPACKED_LIMIT >> 30)]
    PackageTooLarge,
    #[error("its files are compressed with something other than gzip, xz or zstd")]
    UnknownCompression,
    #[error("truncated or damaged: cannot unpack it: {0}")]
    Unpack(io::Error),
    #[error("not an ELF file")]
    NotElf,
    #[error("it is LLVM bitcode, which has no machine code until it is linked")]
    Bitcode,
    #[error("an ELF file for another architecture; only x86-64 is supported")]
    WrongArchitecture,
    #[error("an ELF file that is not an executable, a shared library or an object")]
    UnsupportedKind,
    #[error("truncated or damaged: {0}")]
    Damaged(&'static str),
    #[error("truncated or damaged: {0}")]
    Structure(#[from] object::Error),
    #[error("truncated or damaged: invalid unwind table")]
    UnwindTable(#[from] gimli::Error),
}
