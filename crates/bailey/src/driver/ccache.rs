//! Keeps a compiler cache from serving an object that another plugin, Clang, ignore list or flag made.
//!
//! ccache knows the driver and its command line, and hashes what the preprocessor prints. So when it preprocesses, one
//! more line marker follows, naming a file that stands for everything else. The file does not exist, which also turns
//! off the direct mode, where ccache would answer without running the driver.

use std::ffi::OsString;
use std::fs::{self, OpenOptions};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

pub fn is_caller() -> bool {
    let parent = fs::read_link(format!("/proc/{}/exe", std::os::unix::process::parent_id()));
    parent.is_ok_and(|parent| parent.file_name().is_some_and(|name| name == "ccache"))
}

pub fn line_marker(flags: &[OsString], programs: &[&Path], ignore_lists: &[PathBuf]) -> io::Result<String> {
    let mut hasher = DefaultHasher::new();
    flags.hash(&mut hasher);
    for program in programs {
        let file = fs::metadata(program)?;
        (file.len(), file.mtime(), file.mtime_nsec()).hash(&mut hasher);
    }
    for list in ignore_lists {
        fs::read(list)?.hash(&mut hasher);
    }
    Ok(format!("\n# 1 \"/nonexistent/bailey-{:016x}\"\n", hasher.finish()))
}

pub fn append(marker: &str, output: Option<&Path>) -> io::Result<()> {
    match output.filter(|&output| output != Path::new("-")) {
        Some(output) => OpenOptions::new().append(true).open(output)?.write_all(marker.as_bytes()),
        None => io::stdout().write_all(marker.as_bytes()),
    }
}
