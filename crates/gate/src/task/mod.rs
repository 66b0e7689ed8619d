//! A stopped thread, as a judge sees it.

mod inject;
pub(crate) mod open_file;

use std::io;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::path::{Path, PathBuf};

use rustix::fs::{FileType, Mode, OFlags};
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};

use crate::kernel::events::Events;
use crate::kernel::identity::as_owner_of;
use crate::kernel::status::Status;
use crate::kernel::{memory, ptrace};
use crate::{Mapping, Place, Registers, Space};

const RED_ZONE_BYTES: u64 = 128;
const SCRATCH_BYTES: u64 = 72;

/// Ids in the monitor's PID namespace, which may not be the task's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TaskId {
    pub process: i32,
    pub thread: i32,
}

/// Where in the kernel a task is stopped, which decides how it can be made to run a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Position {
    BeforeCall,
    AfterCall,
    AfterExec,
    /// On its way out of a call that a signal has disturbed. To inject one there discards that signal.
    Interrupted,
    /// On its way back to any instruction.
    Elsewhere,
}

/// Any method fails with ESRCH once the task has been killed, which `?` turns into [`crate::Stop::Gone`].
pub struct Task<'gate> {
    pub(crate) id: TaskId,
    pub(crate) space: &'gate mut Space,
    pub(crate) events: &'gate mut Events,
    pub(crate) position: Position,
    pub(crate) discards_signal: bool,
}

impl Task<'_> {
    pub fn id(&self) -> TaskId {
        self.id
    }

    pub fn space(&self) -> &Space {
        self.space
    }

    pub fn space_mut(&mut self) -> &mut Space {
        self.space
    }

    pub fn registers(&self) -> io::Result<Registers> {
        ptrace::registers(self.id.thread)
    }

    pub fn set_registers(&mut self, registers: &Registers) -> io::Result<()> {
        ptrace::set_registers(self.id.thread, registers)
    }

    /// In [`crate::Judge::signal`]: the program will not get this signal. If it was a trap, calls can then be injected.
    pub fn discard_signal(&mut self) {
        self.discards_signal = true;
        self.position = Position::AfterCall;
    }

    /// Fills the buffer or fails. This and all below fail for an ordinary user after `PR_SET_DUMPABLE=0`.
    pub fn read(&self, address: u64, buffer: &mut [u8]) -> io::Result<()> {
        as_owner_of(self.id.thread, || memory::read(self.id.thread, address, buffer))
    }

    pub fn read_word(&self, address: u64) -> io::Result<u64> {
        let mut bytes = [0; 8];
        self.read(address, &mut bytes)?;
        Ok(u64::from_ne_bytes(bytes))
    }

    pub(crate) fn write(&self, address: u64, bytes: &[u8]) -> io::Result<()> {
        as_owner_of(self.id.thread, || memory::write(self.id.thread, address, bytes))
    }

    /// Room for a few words that a call of ours can use. It lies where the task's next signal frame would.
    pub(crate) fn scratch(&self) -> io::Result<u64> {
        Ok(self.registers()?.rsp.wrapping_sub(RED_ZONE_BYTES + SCRATCH_BYTES) & !7)
    }

    /// Where `pidfd_getfd` is denied, as in most containers, a regular file is opened anew for reading and writing.
    pub fn copy_descriptor(&self, descriptor: RawFd) -> io::Result<OwnedFd> {
        copy_descriptor(self.id, descriptor).or_else(|refusal| reopen(self, descriptor).map_err(|_| refusal))
    }

    /// The path of one of the task's files in /proc, such as `exe` or `auxv`.
    pub fn proc_path(&self, name: &str) -> PathBuf {
        format!("/proc/{}/{name}", self.id.thread).into()
    }

    pub fn has_handler(&self, signal: i32) -> io::Result<bool> {
        let is_caught = Status::read(self.id.thread)?.has_signal("SigCgt", signal);
        is_caught.ok_or_else(|| io::Error::other("/proc does not list signal handlers"))
    }

    pub fn mappings(&self) -> io::Result<Vec<Mapping>> {
        Mapping::all_of(self.id.thread)
    }

    /// Names an address as well as its file allows. It reads that file, so keep it for reports.
    pub fn place_of(&self, address: u64) -> Place {
        Place::in_process(self.id.thread, address)
    }
}

pub(crate) fn copy_descriptor(task: TaskId, descriptor: RawFd) -> io::Result<OwnedFd> {
    let open = |id, flags| pidfd_open(Pid::from_raw(id).ok_or(rustix::io::Errno::SRCH)?, flags);
    // PIDFD_THREAD, from Linux 6.9, also serves a thread with its own table, or whose main thread has ended.
    let for_thread = PidfdFlags::from_bits_retain(libc::O_EXCL.cast_unsigned());
    let handle = open(task.thread, for_thread).or_else(|_| open(task.process, PidfdFlags::empty()))?;
    as_owner_of(task.thread, || Ok(pidfd_getfd(&handle, descriptor, PidfdGetfdFlags::empty())?))
}

/// Only for a regular file, since we may have more privilege than the task, and opening a device can have effects.
fn reopen(task: &Task, descriptor: RawFd) -> io::Result<OwnedFd> {
    let open = |path: &Path, flags| Ok(rustix::fs::open(path, flags | OFlags::CLOEXEC, Mode::empty())?);
    let place = as_owner_of(task.id.thread, || open(&task.proc_path(&format!("fd/{descriptor}")), OFlags::PATH))?;
    if FileType::from_raw_mode(rustix::fs::fstat(&place)?.st_mode) != FileType::RegularFile {
        return Err(io::ErrorKind::Unsupported.into());
    }
    open(format!("/proc/self/fd/{}", place.as_raw_fd()).as_ref(), OFlags::RDWR | OFlags::NONBLOCK)
}
