//! The fields of /proc/PID/status, which can be read even after `PR_SET_DUMPABLE=0`.

use std::fmt::Display;
use std::{fs, io};

use super::signals::{FAULTS, mask_of};

#[derive(Default)]
pub struct Status(String);

impl Status {
    /// Has no fields if the task is gone.
    pub fn of(task: impl Display) -> Self {
        Self::read(task).unwrap_or_default()
    }

    pub fn read(task: impl Display) -> io::Result<Self> {
        Ok(Self(String::from_utf8_lossy(&fs::read(format!("/proc/{task}/status"))?).into_owned()))
    }

    pub fn field(&self, name: &str) -> Option<&str> {
        self.0.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':')).map(str::trim)
    }

    pub fn id(&self, name: &str) -> Option<i32> {
        self.field(name)?.parse().ok()
    }

    /// Whether the task's process has the id 1 in its own PID namespace.
    pub fn is_first_process(&self) -> bool {
        self.field("NStgid").and_then(|ids| ids.split_whitespace().last()) == Some("1")
    }

    /// A set such as `SigCgt`.
    pub fn signals(&self, set: &str) -> Option<u64> {
        u64::from_str_radix(self.field(set)?, 16).ok()
    }

    pub fn has_signal(&self, set: &str, signal: i32) -> Option<bool> {
        Some(self.signals(set)? & mask_of(signal) != 0)
    }

    /// The signals that would not even wake the task if it were not traced.
    pub fn ignored_signals(&self) -> u64 {
        let mask = |signals: &[i32]| signals.iter().fold(0, |mask, &signal| mask | mask_of(signal));
        let by_default = if self.is_first_process() {
            !(mask(&FAULTS) | mask(&[libc::SIGKILL, libc::SIGSTOP]))
        } else {
            mask(&[libc::SIGCHLD, libc::SIGCONT, libc::SIGURG, libc::SIGWINCH])
        };
        self.signals("SigIgn").unwrap_or(0) | (by_default & !self.signals("SigCgt").unwrap_or(!0))
    }
}
