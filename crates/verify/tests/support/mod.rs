//! Builds files from assembly, so that these tests do not depend on what the compiler chooses to emit.

use std::path::Path;
use std::process::Command;

pub const MACROS: &str = include_str!("macros.S");

/// Links `source`, which may use macros.S, and leaves the result in the folder as `output`.
pub fn link_in(folder: &Path, source: &str, flags: &[&str]) -> Vec<u8> {
    std::fs::write(folder.join("source.S"), format!("{MACROS}\n{source}\n")).unwrap();
    let runtime = concat!(env!("CARGO_MANIFEST_DIR"), "/../../runtime");
    let mut command = Command::new("cc");
    command.args(["-I", runtime, "source.S", "-Wl,-z,relro,-z,now", "-o", "output"]).args(flags);
    let result = command.current_dir(folder).output().unwrap();
    assert!(result.status.success(), "{}", String::from_utf8_lossy(&result.stderr));
    std::fs::read(folder.join("output")).unwrap()
}
