//! Finds a stock Clang and learns its version, without running it where that is possible.

use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use super::{Error, Installation, is_supported_target, real_path_folders};

const PREFERRED_VERSION: u32 = 19;

/// Set while a candidate is asked for its version. A candidate that leads back to Bailey, through any number of
/// links and scripts, gives `PROBE_ANSWER` instead of searching again for ever.
const PROBE_VARIABLE: &str = "BAILEY_IDENTIFYING_CLANG";
const PROBE_ANSWER: &str = "this is Bailey's driver";

#[derive(Debug, PartialEq, Eq)]
pub struct Clang {
    pub path: PathBuf,
    /// The major version.
    pub version: u32,
}

impl Clang {
    /// `$BAILEY_CLANG`, else the best Clang on this machine.
    pub fn find(installation: &Installation) -> Result<Self, Error> {
        let mut directories = real_path_folders();
        if let Some(chosen) = env::var_os("BAILEY_CLANG").filter(|chosen| !chosen.is_empty()) {
            return Self::chosen(Path::new(&chosen), &directories);
        }
        directories.push(format!("/usr/lib/llvm-{PREFERRED_VERSION}/bin").into());
        Self::search(&directories, installation)
    }

    /// What the driver must print, and then stop, if another driver has mistaken it for Clang.
    pub fn answer_to_probe() -> Option<&'static str> {
        env::var_os(PROBE_VARIABLE).map(|_| PROBE_ANSWER)
    }

    fn chosen(name: &Path, directories: &[PathBuf]) -> Result<Self, Error> {
        let found = if name.as_os_str().as_bytes().contains(&b'/') {
            is_executable(name).then(|| name.to_owned())
        } else {
            executables_named(name, directories).next()
        };
        Self::identify(found.ok_or_else(|| Error::FindChosenClang(name.to_owned()))?)
    }

    fn search(directories: &[PathBuf], installation: &Installation) -> Result<Self, Error> {
        // A build may put links to Bailey under these names first on PATH, so a bad candidate is passed over.
        let working =
            |name: &str| executables_named(Path::new(name), directories).find_map(|path| Self::identify(path).ok());
        if let Some(clang) = working(&format!("clang-{PREFERRED_VERSION}")) {
            return Ok(clang);
        }
        let versions = installation.plugin_versions();
        let versioned =
            versions.iter().filter(|&&other| other != PREFERRED_VERSION).map(|other| format!("clang-{other}"));
        std::iter::once("clang".to_owned())
            .chain(versioned)
            .filter_map(|name| working(&name))
            .find(|clang| versions.contains(&clang.version))
            .ok_or(Error::FindClang(PREFERRED_VERSION))
    }

    fn identify(path: PathBuf) -> Result<Self, Error> {
        let version = match version_from_layout(&path) {
            Some(version) => version,
            None => version_from_banner(&path)?,
        };
        Ok(Self { path, version })
    }
}

fn is_executable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

fn executables_named(name: &Path, directories: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
    // An empty entry in PATH means the current directory.
    directories
        .iter()
        .map(move |directory| Path::new(".").join(directory).join(name))
        .filter(|path| is_executable(path))
}

/// An installed Clang is `bin/clang` beside `lib/clang/VERSION`. Reading that saves a process on every compilation.
fn version_from_layout(path: &Path) -> Option<u32> {
    let real = fs::canonicalize(path).ok()?;
    // Clang takes its target from a name such as aarch64-linux-gnu-clang, so both names must be plain.
    if !has_plain_name(path) || !has_plain_name(&real) {
        return None;
    }
    let resources = fs::read_dir(real.ancestors().nth(2)?.join("lib/clang")).ok()?;
    let versions: Vec<u32> = resources.flatten().filter_map(|entry| major(entry.file_name().to_str()?)).collect();
    let first = *versions.first()?;
    versions.iter().all(|&version| version == first).then_some(first)
}

fn has_plain_name(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let stem = name.rsplit_once('-').filter(|(_, version)| major(version).is_some()).map_or(name, |(stem, _)| stem);
    matches!(stem, "clang" | "clang++")
}

fn version_from_banner(path: &Path) -> Result<u32, Error> {
    let output = Command::new(path)
        .arg("--version")
        .env(PROBE_VARIABLE, "1")
        .stdin(Stdio::null())
        .output()
        .map_err(|error| Error::RunClang(path.to_owned(), error))?;
    let banner = String::from_utf8_lossy(&output.stdout);
    if banner.contains(PROBE_ANSWER) {
        return Err(Error::ClangIsBailey(path.to_owned()));
    }
    let version = banner.split_once("clang version ").and_then(|(_, version)| major(version));
    let version = version.filter(|_| output.status.success()).ok_or_else(|| Error::NotClang(path.to_owned()))?;
    match banner.lines().find_map(|line| line.strip_prefix("Target: ")) {
        Some(target) if !is_supported_target(target) => Err(Error::CrossClang(path.to_owned(), target.to_owned())),
        _ => Ok(version),
    }
}

fn major(version: &str) -> Option<u32> {
    version.split(|character: char| !character.is_ascii_digit()).next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create(root: &Path, name: &str) {
        let path = root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        // Empty, so that any attempt to run it fails: these versions must come from the layout alone.
        fs::write(&path, "").unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    #[test]
    fn a_plain_clang_serves_only_if_it_has_a_plugin_and_clang_19_is_absent() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        let directories = ["broken", "new/bin", "old/bin"].map(|directory| root.join(directory));
        let found = || Clang::search(&directories, &Installation::at(root)).map(|clang| clang.version).ok();
        for name in ["broken/clang-19", "new/bin/clang", "new/lib/clang/22/include"] {
            create(root, name);
        }
        assert_eq!(found(), None);
        create(root, "lib/bailey/plugin-22.so");
        assert_eq!(found(), Some(22));
        create(root, "old/bin/clang-19");
        create(root, "old/lib/clang/19.1.7/include");
        assert_eq!(found(), Some(19));
    }

    #[test]
    fn other_tools_and_cross_compilers_do_not_pass_by_name() {
        for name in ["clang-format", "clang-format-19", "aarch64-linux-gnu-clang", "ccache"] {
            assert!(!has_plain_name(Path::new(name)), "{name}");
        }
    }
}
