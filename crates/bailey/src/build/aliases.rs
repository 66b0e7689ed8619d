//! A folder of links to Bailey under the compilers' names, with the flags that go with them.
//!
//! CMake and Meson remember a compiler's path, so the folder outlives the build and has the same name next time.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::{Error, debian, folders_named, is_named};
use crate::toolchain::{self, Installation, is_supported_target};

const PREFIX: &str = "bailey-aliases-";
/// Each flag ends in a NUL.
const FLAGS_FILE: &str = "flags";
const DRIVERS: [(&str, &str); 6] = [
    ("cc", "bailey-cc"),
    ("gcc", "bailey-cc"),
    ("clang", "bailey-cc"),
    ("c++", "bailey-c++"),
    ("g++", "bailey-c++"),
    ("clang++", "bailey-c++"),
];
const USUAL_TARGETS: [&str; 3] = ["", "x86_64-linux-gnu-", "x86_64-pc-linux-gnu-"];

pub fn is_folder(folder: &Path) -> bool {
    is_named(folder, PREFIX)
}

/// For the driver: the flags of the `bailey build` that is running, or else of the alias that was called.
pub fn flags_in_force() -> io::Result<Option<Vec<OsString>>> {
    let called = env::args_os().next().map(PathBuf::from);
    let beside = called.as_deref().and_then(Path::parent).filter(|folder| is_folder(folder)).map(Path::to_owned);
    let Some(folder) = folders_named(PREFIX).next().or(beside) else { return Ok(None) };
    let text = fs::read(folder.join(FLAGS_FILE))?;
    let flags = text.split(|&byte| byte == 0).filter(|flag| !flag.is_empty());
    Ok(Some(flags.map(|flag| OsStr::from_bytes(flag).to_owned()).collect()))
}

pub(super) fn make(installation: &Installation, flags: &[OsString]) -> Result<PathBuf, Error> {
    let mut hasher = DefaultHasher::new();
    (installation.executable("bailey"), flags).hash(&mut hasher);
    let name = format!("{PREFIX}{:016x}", hasher.finish());
    let make_in = |home: PathBuf| {
        let folder = home.join(&name);
        let made = make_own_folder(&home).and_then(|()| fill(&folder, installation, flags));
        made.map(|()| folder.clone()).map_err(|error| Error::MakeAliases(folder, error))
    };
    // Package builders have no home.
    let home = env::var_os("HOME").map(PathBuf::from).filter(|home| home.is_dir()).map(|home| home.join(".cache"));
    let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or(home).filter(|cache| cache.is_absolute());
    let temporary = env::temp_dir().join(format!("bailey-{}", rustix::process::geteuid().as_raw()));
    match cache.map(|cache| make_in(cache.join("bailey"))) {
        Some(Ok(folder)) => Ok(folder),
        _ => make_in(std::path::absolute(&temporary).unwrap_or(temporary)),
    }
}

/// Whoever could write there would choose what the build runs.
fn make_own_folder(folder: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o755).create(folder)?;
    let found = fs::symlink_metadata(folder)?;
    let is_ours = found.is_dir() && found.uid() == rustix::process::geteuid().as_raw() && found.mode() & 0o022 == 0;
    if is_ours { Ok(()) } else { Err(io::Error::other("another user can write to its parent")) }
}

/// Other builds may be using the folder, or filling it too.
fn fill(folder: &Path, installation: &Installation, flags: &[OsString]) -> io::Result<()> {
    make_own_folder(folder)?;
    let file = tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o644)).tempfile_in(folder)?;
    fs::write(&file, flags.iter().flat_map(|flag| [flag.as_bytes(), b"\0"]).collect::<Vec<_>>().concat())?;
    file.persist(folder.join(FLAGS_FILE))?;

    let usual = USUAL_TARGETS.iter().flat_map(|target| DRIVERS.map(|(name, _)| format!("{target}{name}")));
    for name in usual.chain(commands_on_path()).collect::<BTreeSet<_>>() {
        let Some(stand_in) = driver_for(&name).or(debian::TOOLS.contains(&name.as_str()).then_some("bailey")) else {
            continue;
        };
        match symlink(installation.executable(stand_in), folder.join(name)) {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
            _ => {}
        }
    }
    Ok(())
}

fn commands_on_path() -> impl Iterator<Item = String> {
    let entries = toolchain::real_path_folders().into_iter().flat_map(fs::read_dir).flatten().flatten();
    entries.filter_map(|entry| entry.file_name().into_string().ok())
}

/// A compiler's name may have a target before it and a version after it. Cross compilers are left alone.
fn driver_for(command: &str) -> Option<&'static str> {
    let is_version = |word: &str| word.split('.').all(|number| number.parse::<u32>().is_ok());
    let command = command.rsplit_once('-').filter(|(_, last)| is_version(last)).map_or(command, |(rest, _)| rest);
    let name = match command.rsplit_once('-') {
        Some((target, name)) => is_supported_target(target).then_some(name)?,
        None => command,
    };
    DRIVERS.iter().find(|(compiler, _)| *compiler == name).map(|(_, driver)| *driver)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_compilers_for_this_target_get_an_alias() {
        for name in ["cc", "gcc-12", "clang-19", "gcc-4.9", "x86_64-linux-gnu-gcc-12", "x86_64-conda-linux-gnu-cc"] {
            assert_eq!(driver_for(name), Some("bailey-cc"), "{name}");
        }
        assert_eq!(driver_for("x86_64-linux-gnu-g++-12"), Some("bailey-c++"));
        for name in
            ["gcc-ar-12", "clang-format-19", "aarch64-linux-gnu-gcc", "musl-gcc", "c89-gcc", "bailey-cc", "gcc-"]
        {
            assert_eq!(driver_for(name), None, "{name}");
        }
    }
}
