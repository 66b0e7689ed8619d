//! Recognises /proc/PID/mem once it is open, since its name can be anything and can change.

use std::io;
use std::path::Path;

use rustix::fs::{AtFlags, CWD, Statx, StatxFlags};

use crate::{Sysno, Task};

const MEMORY_FILE_MODE: u32 = libc::S_IFREG | 0o600;
const PROC_BLOCK_BYTES: u32 = 1024;

/// A process with nothing to protect may open its own memory, and no process may open another's.
pub fn is_forbidden(task: &mut Task, descriptor: u64) -> io::Result<bool> {
    let link = task.proc_path(&format!("fd/{descriptor}"));
    // If we may not look at the process's descriptors, only the seek below can tell.
    if let Ok(file) = describe(&link) {
        let looks_alike =
            (file.stx_mode.into(), file.stx_size, file.stx_blksize) == (MEMORY_FILE_MODE, 0, PROC_BLOCK_BYTES);
        if !looks_alike || rustix::fs::statfs(&link).is_ok_and(|system| system.f_type != rustix::fs::PROC_SUPER_MAGIC) {
            return Ok(false);
        }
        let id = task.id();
        let own_names = [format!("/proc/{}/mem", id.process), format!("/proc/{}/task/{}/mem", id.process, id.thread)];
        let identity = |file: Statx| (file.stx_dev_major, file.stx_dev_minor, file.stx_ino);
        let is_same = |name: String| describe(name.as_ref()).is_ok_and(|own| identity(own) == identity(file));
        if !task.space().has_protection() && own_names.into_iter().any(is_same) {
            return Ok(false);
        }
    }
    // Offsets in a memory file are unsigned, so it accepts a seek that any ordinary file refuses as negative.
    Ok(task.inject(Sysno::lseek, &[descriptor, i64::MIN.cast_unsigned(), 0])? == i64::MIN)
}

/// Uses cached attributes only. A file server could be a process of the tree, which may be waiting for us.
fn describe(path: &Path) -> rustix::io::Result<Statx> {
    rustix::fs::statx(CWD, path, AtFlags::STATX_DONT_SYNC, StatxFlags::BASIC_STATS)
}
