//! Why the driver itself stopped. Each message is one line.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

use crate::text::escape;
use crate::toolchain;

const FLAGS: &str = "-fbailey-returns=split|exact, -fbailey-guard[=stores|all], -fbailey-private[=all], \
     -fbailey-trusted and -fbailey-ignore=FILE";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("unknown flag '{}'; the flags are {FLAGS}", escape(.0))]
    UnknownFlag(OsString),
    #[error("cannot read the flags of bailey build: {0}")]
    ReadBuildFlags(io::Error),
    #[error("cannot tell ccache what the object depends on: {0}")]
    MarkForCcache(io::Error),
    #[error("invalid '{}'; write -fbailey-private or -fbailey-private=all", escape(.0))]
    ParsePrivate(OsString),
    #[error(
        "untrusted code calls '{}', which has no labels; build its file with -fbailey-private, or declare it \
         BAILEY_TRUSTED",
        escape(.0)
    )]
    MissingPortal(OsString),
    #[error("cannot make a file for the linker: {0}")]
    MakeLinkerFile(io::Error),
    #[error("cannot check the calls of {}: {}", escape(.0), .1)]
    CheckPortals(PathBuf, binary::Error),
    #[error("-fbailey-private cannot be combined with {option}: {reason}")]
    ConflictWithPrivate { option: String, reason: &'static str },
    #[error("invalid '{}'; write -fbailey-returns=split or -fbailey-returns=exact", escape(.0))]
    ParseReturns(OsString),
    #[error("invalid '{}'; write -fbailey-guard, -fbailey-guard=stores or -fbailey-guard=all", escape(.0))]
    ParseGuard(OsString),
    #[error("-fbailey-guard needs exact returns; remove -fbailey-returns=split")]
    GuardWithSplitStack,
    #[error("-fbailey-ignore needs a file; write -fbailey-ignore=FILE")]
    ParseIgnoreList,
    #[error("cannot read the ignore list {path}: {1}", path = escape(.0))]
    ReadIgnoreList(PathBuf, io::Error),
    #[error("cannot read the response file {path}: {1}", path = escape(.0))]
    ReadResponseFile(PathBuf, io::Error),
    #[error("the response file {} includes itself", escape(.0))]
    RecursiveResponseFile(PathBuf),
    #[error("--rsp-quoting=windows is not supported; quote response files as a shell would")]
    WindowsQuoting,
    #[error("cannot pass a long command line to Clang: {0}")]
    WriteResponseFile(io::Error),
    #[error("cannot harden code for '{}'; Bailey supports only x86-64 Linux with glibc", escape(.0))]
    UnsupportedTarget(OsString),
    #[error("-fsanitize={0} cannot be combined with Bailey; use plain Clang for that build")]
    ConflictingSanitizer(&'static str),
    #[error("{} skips the driver, so nothing would be hardened; run Clang itself", escape(.0))]
    DirectFrontEnd(OsString),
    #[error("programs could not find the runtime in {}, because a run path cannot hold ':'; move Bailey", escape(.0))]
    UnusableRunPath(PathBuf),
    #[error(transparent)]
    Toolchain(#[from] toolchain::Error),
}
