//! Stands in front of two of dpkg's tools, so that a package comes out right wherever Bailey is installed.
//!
//! Programs keep their run path to the runtime while the build tests them, and lose it as they are packed.

use std::collections::HashSet;
use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File, Permissions};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus};

use binary::Elf;

use super::command;
use crate::text::{complain, escape, joined};
use crate::toolchain::{self, Installation};

pub(super) const TOOLS: [&str; 2] = ["dpkg-shlibdeps", "dpkg-deb"];
const RUNTIMES: [&str; 2] = ["libbailey", "libbailey-private"];
const SONAME_VERSION: u32 = 2;

/// Does the tool's job if `bailey` was called by the name of one.
pub fn run_if_called_as_tool() -> Option<ExitCode> {
    let mut words = env::args_os();
    let called = PathBuf::from(words.next()?);
    let tool = TOOLS.into_iter().find(|tool| called.file_name() == Some(OsStr::new(tool)))?;
    Some(run_tool(tool, &words.collect::<Vec<_>>()).map_or_else(
        |error| {
            complain(format_args!("{tool}: {error}"));
            ExitCode::FAILURE
        },
        command::end_as,
    ))
}

fn run_tool(tool: &str, arguments: &[OsString]) -> io::Result<ExitStatus> {
    let runtime_folder = Installation::locate().map_err(io::Error::other)?.library_directory();
    let mut real = Command::new(tool);
    real.env("PATH", env::join_paths(toolchain::real_path_folders()).map_err(io::Error::other)?).args(arguments);
    if tool == "dpkg-shlibdeps" {
        let folder = describe_runtime(&runtime_folder, arguments)?;
        return command::run(real.arg(joined("-l", folder.path())).arg(joined("-L", folder.path().join("shlibs"))));
    }
    if arguments.iter().any(|word| word == "--build" || word == "-b") {
        for tree in arguments.iter().map(Path::new).filter(|tree| tree.join("DEBIAN/control").is_file()) {
            prepare_tree(tree, &runtime_folder)?;
        }
    }
    command::run(&mut real)
}

fn runtime_package() -> String {
    format!("libbailey{SONAME_VERSION}")
}

fn runtime_dependency() -> String {
    format!("{} (>= {})", runtime_package(), env!("CARGO_PKG_VERSION"))
}

/// A folder with the runtime alone, and a `shlibs` file that names its package. That file replaces the build's own.
fn describe_runtime(runtime_folder: &Path, arguments: &[OsString]) -> io::Result<tempfile::TempDir> {
    let folder = tempfile::tempdir()?;
    let own = arguments.iter().rev().find_map(|word| word.as_bytes().strip_prefix(b"-L"));
    let mut shlibs = fs::read(OsStr::from_bytes(own.unwrap_or(b"debian/shlibs.local"))).unwrap_or_default();
    if shlibs.last().is_some_and(|&last| last != b'\n') {
        shlibs.push(b'\n');
    }
    for name in RUNTIMES {
        shlibs.extend(format!("{name} {SONAME_VERSION} {}\n", runtime_dependency()).bytes());
        let file = format!("{name}.so.{SONAME_VERSION}");
        symlink(runtime_folder.join(&file), folder.path().join(&file))?;
    }
    fs::write(folder.path().join("shlibs"), shlibs)?;
    Ok(folder)
}

fn prepare_tree(tree: &Path, runtime_folder: &Path) -> io::Result<()> {
    let soname = format!("libbailey.so.{SONAME_VERSION}");
    let mut hardened = HashSet::new();
    for entry in walkdir::WalkDir::new(tree) {
        let entry = entry?;
        let path = entry.path();
        let named = |error: io::Error| io::Error::other(format!("{}: {error}", escape(path)));
        if !entry.file_type().is_file() || !is_elf(path).map_err(named)? {
            continue;
        }
        let bytes = binary::read_file(path).map_err(io::Error::other).map_err(named)?;
        // Firmware, and files that a package keeps as samples of damage, are none of ours.
        let Ok(file) = Elf::parse(&bytes) else { continue };
        if file.dynamic().is_some_and(|dynamic| dynamic.needed.contains(&soname.as_bytes())) {
            patch(path, &file.without_run_path(runtime_folder.as_os_str().as_bytes())).map_err(named)?;
            hardened.insert(path.to_owned());
        }
    }
    if hardened.is_empty() {
        return Ok(());
    }
    renew_checksums(tree, &hardened)?;
    let control = tree.join("DEBIAN/control");
    fs::write(&control, depending_on_runtime(&fs::read_to_string(&control)?))
}

fn is_elf(path: &Path) -> io::Result<bool> {
    let mut magic = Vec::new();
    File::open(path)?.take(4).read_to_end(&mut magic)?;
    Ok(binary::is_elf(&magic))
}

/// In place, since fakeroot knows a file's owner by its inode. A write clears the set-user-ID bit.
fn patch(path: &Path, patches: &[binary::Patch]) -> io::Result<()> {
    let before = fs::metadata(path)?;
    fs::set_permissions(path, Permissions::from_mode(before.mode() | 0o200))?;
    let file = File::options().write(true).open(path)?;
    patches.iter().try_for_each(|patch| file.write_all_at(&patch.bytes, patch.offset))?;
    file.set_modified(before.modified()?)?;
    fs::set_permissions(path, before.permissions())
}

/// A line of `md5sums` is 32 digits, two spaces and a path.
fn renew_checksums(tree: &Path, changed: &HashSet<PathBuf>) -> io::Result<()> {
    const DIGITS: usize = 32;
    let list = tree.join("DEBIAN/md5sums");
    let Ok(mut text) = fs::read(&list) else { return Ok(()) };
    for line in text.split_mut(|&byte| byte == b'\n') {
        let path = tree.join(OsStr::from_bytes(line.get(DIGITS + 2..).unwrap_or_default()));
        if changed.contains(&path) {
            let output = Command::new("md5sum").stdin(File::open(path)?).output()?.stdout;
            line[..DIGITS].copy_from_slice(output.get(..DIGITS).ok_or(io::Error::other("md5sum failed"))?);
        }
    }
    fs::write(list, text)
}

/// For a package that does not ask dpkg-shlibdeps for its dependencies.
fn depending_on_runtime(control: &str) -> String {
    let mut words = control.split(|letter: char| letter.is_whitespace() || ",|(:".contains(letter));
    if words.any(|word| word == runtime_package()) {
        return control.to_owned();
    }
    let dependency = runtime_dependency();
    let lines = format!("\n{}", control.trim());
    match lines.split_once("\nDepends:") {
        Some((before, after)) => format!("{before}\nDepends: {dependency},{after}\n").trim_start().to_owned(),
        None => format!("{}\nDepends: {dependency}\n", control.trim()),
    }
}
