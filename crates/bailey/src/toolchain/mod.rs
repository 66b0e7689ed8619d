//! Finds the parts that a hardened build needs: Bailey's own files and a stock Clang.

mod clang;
mod installation;

pub use clang::Clang;
pub use installation::Installation;

use std::path::PathBuf;
use std::{env, io};

use crate::build::aliases;
use crate::text::escape;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot find where Bailey is installed (is /proc mounted?): {0}")]
    LocateInstallation(io::Error),
    #[error("cannot find Clang {0}; install clang-{0}, or set BAILEY_CLANG to its path")]
    FindClang(u32),
    #[error("BAILEY_CLANG is '{}', which is not an executable file or a command on PATH", escape(.0))]
    FindChosenClang(PathBuf),
    #[error("cannot run {path}: {1}", path = escape(.0))]
    RunClang(PathBuf, io::Error),
    #[error("{} is not Clang; set BAILEY_CLANG to a stock Clang, or unset it", escape(.0))]
    NotClang(PathBuf),
    #[error("{} is Bailey itself; set BAILEY_CLANG to a stock Clang, or unset it", escape(.0))]
    ClangIsBailey(PathBuf),
    #[error("{} compiles for {}, and Bailey supports only x86-64 Linux with glibc", escape(.0), escape(.1))]
    CrossClang(PathBuf, String),
    #[error("{} is Clang {version}, which has no plugin here; use Clang {supported}", escape(.clang))]
    UnsupportedClang { clang: PathBuf, version: u32, supported: String },
    #[error("the plugin {} is missing; run make to build it", escape(.0))]
    FindPlugin(PathBuf),
    #[error("the runtime {} is missing; run make to build it", escape(.0))]
    FindRuntime(PathBuf),
}

pub fn path_folders() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_else(|| "/usr/bin:/bin".into())).collect()
}

/// Those where a compiler's name still means that compiler.
pub fn real_path_folders() -> Vec<PathBuf> {
    path_folders().into_iter().filter(|folder| !aliases::is_folder(folder)).collect()
}

/// Whether a target triple, in any spelling that Clang takes, is one that the runtime is built for.
pub fn is_supported_target(triple: &str) -> bool {
    let parts: Vec<&str> = triple.split('-').collect();
    matches!(parts[..], ["x86_64" | "amd64", .., "linux"] | ["x86_64" | "amd64", .., "linux", "gnu"])
}
