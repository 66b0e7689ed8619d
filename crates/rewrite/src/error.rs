//! Why a program cannot run with its paths recorded.

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot check the paths of {}: {reason}", path.display())]
    Refused { path: PathBuf, reason: Refusal },
    #[error("cannot find {name}: {source}")]
    NoFile { name: String, source: io::Error },
}

/// What is wrong with a file.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error(transparent)]
    File(#[from] binary::Error),
    #[error(transparent)]
    Graph(#[from] graph::Error),
    #[error("it is neither an ELF program nor a script that starts with #!")]
    NotProgram,
    #[error("it is a 32-bit file; only x86-64 is supported")]
    ThirtyTwoBit,
    #[error("it is an object file, which must be linked before it can run")]
    Object,
    #[error("it is the dynamic loader, which would run a program unrecorded; name the program itself")]
    Loader,
    #[error("it is packed, or changes its own code; unpack it first")]
    Packed,
    #[error(
        "it is already hardened by Bailey, whose runtime needs the GS base too; run it without --paths, or name it with --paths-skip"
    )]
    Hardened,
    #[error(
        "it is a Go program, whose runtime moves stacks and looks up its own instructions; name it with --paths-skip"
    )]
    Go,
    #[error("the loader would change its code (text relocations); build it with -fPIC")]
    TextRelocations,
    #[error("the instruction at {0:#x} uses the GS base, which holds the record")]
    UsesGs(u64),
    #[error("the bytes at {0:#x} should be code, but are no instruction that can be moved")]
    Undecodable(u64),
    #[error("the branch at {0:#x} leads into the middle of an instruction")]
    Overlapping(u64),
    #[error("the instruction at {0:#x} reads data that lies among the code")]
    ReadsCode(u64),
    #[error("there is no room for its rewritten code within 2 GiB of it")]
    NoRoom,
    #[error("the limit of {} recorded files in one process has been reached", u8::MAX)]
    TooManyFiles,
    #[error("it loads code that is already hardened by Bailey, whose runtime needs the GS base too")]
    LoadsHardened,
    #[error("it loads a library while it is not dumpable, so the monitor cannot tell whether that one was named")]
    HidesLibraries,
    #[error("it is a library whose code is not in one segment")]
    SeveralSegments,
    #[error("it sets the GS base, which holds the record")]
    SetsGs,
    #[error("it has no code at its entry point")]
    NoCode,
    #[error("it has more than the limit of {} MiB of code", crate::translate::CODE_LIMIT >> 20)]
    TooMuchCode,
    #[error("its #! line names no interpreter")]
    NoInterpreter,
    #[error("its interpreters are scripts too many levels deep")]
    TooManyInterpreters,
}

impl Refusal {
    pub(crate) fn of(self, path: impl Into<PathBuf>) -> Error {
        Error::Refused { path: path.into(), reason: self }
    }
}

impl From<Error> for gate::Stop {
    fn from(error: Error) -> Self {
        match error {
            Error::Refused { .. } => Self::Refusal(error.to_string()),
            Error::NoFile { .. } => Self::Failure(error.to_string()),
        }
    }
}
