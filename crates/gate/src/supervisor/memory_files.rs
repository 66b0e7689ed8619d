//! Recognises /proc/PID/mem once it is open, since its name can be anything and can change.

use std::os::unix::fs::MetadataExt;
use std::{fs, io};

use crate::call::unsigned;
use crate::{Sysno, Task};

const MEMORY_FILE_MODE: u32 = libc::S_IFREG | 0o600;
const PROC_BLOCK_BYTES: u64 = 1024;

/// A process with nothing to protect may open its own memory, and no process may open another's.
pub fn is_forbidden(task: &mut Task, descriptor: u64) -> io::Result<bool> {
    let link = task.proc_path(&format!("fd/{descriptor}"));
    // If the process is closed to us, only the last test is left.
    if let Ok(file) = fs::metadata(&link) {
        let looks_alike = (file.mode(), file.size(), file.blksize()) == (MEMORY_FILE_MODE, 0, PROC_BLOCK_BYTES);
        if !looks_alike || rustix::fs::statfs(&link).is_ok_and(|system| system.f_type != rustix::fs::PROC_SUPER_MAGIC) {
            return Ok(false);
        }
        let id = task.id();
        let own_names = [format!("/proc/{}/mem", id.process), format!("/proc/{}/task/{}/mem", id.process, id.thread)];
        let is_same = |name| fs::metadata(name).is_ok_and(|own| (own.dev(), own.ino()) == (file.dev(), file.ino()));
        if !task.space().has_protection() && own_names.into_iter().any(is_same) {
            return Ok(false);
        }
    }
    // No ordinary file has unsigned offsets.
    Ok(task.inject(Sysno::lseek, &[descriptor, unsigned(i64::MIN), 0])? == i64::MIN)
}
