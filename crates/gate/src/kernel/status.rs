//! The fields of /proc/PID/status, which can be read even after `PR_SET_DUMPABLE=0`.

use std::fmt::Display;
use std::{fs, io};

use super::signals::mask_of;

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

    /// Whether a set such as `SigCgt` holds the signal.
    pub fn has_signal(&self, set: &str, signal: i32) -> Option<bool> {
        Some(u64::from_str_radix(self.field(set)?, 16).ok()? & mask_of(signal) != 0)
    }
}
