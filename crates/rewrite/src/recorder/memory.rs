//! A process's memory, through /proc.
//!
//! Only the latest processes keep a descriptor open. So does one that the monitor could not open again, since it has
//! changed its user or is not dumpable.

use std::collections::VecDeque;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::{Arc, Weak};

use gate::{Call, Sysno, Task};
use rustix::thread::{CapabilitySet, capabilities};

const RECENT_DESCRIPTORS: usize = 32;

/// The calls after which a process may be closed to a monitor without privileges.
const CLOSING_CALLS: [Sysno; 11] = [
    Sysno::prctl,
    Sysno::setuid,
    Sysno::setgid,
    Sysno::setreuid,
    Sysno::setregid,
    Sysno::setresuid,
    Sysno::setresgid,
    Sysno::setfsuid,
    Sysno::setfsgid,
    Sysno::setns,
    Sysno::unshare,
];

#[derive(Default)]
pub struct Memory {
    file: Weak<File>,
    kept: Option<Arc<File>>,
}

pub struct Descriptors {
    recent: VecDeque<Arc<File>>,
    closing_calls: &'static [Sysno],
}

pub fn closing_calls() -> &'static [Sysno] {
    let needed = CapabilitySet::SYS_PTRACE | CapabilitySet::DAC_OVERRIDE;
    if capabilities(None).is_ok_and(|own| own.effective.contains(needed)) { &[] } else { &CLOSING_CALLS }
}

impl Descriptors {
    pub fn new() -> Self {
        Self { recent: VecDeque::new(), closing_calls: closing_calls() }
    }

    /// Makes the memory usable until the next task is judged.
    pub fn open(&mut self, memory: &mut Memory, task: &Task) -> io::Result<()> {
        if memory.file.strong_count() == 0 {
            let file = Arc::new(open(task).map_err(|error| explain_opening(task, &error))?);
            memory.file = Arc::downgrade(&file);
            self.recent.truncate(RECENT_DESCRIPTORS - 1);
            self.recent.push_front(file);
        }
        Ok(())
    }

    /// For a process that has yet to run an instruction. If its parent's descriptor was kept, so is its own.
    pub fn open_new(&mut self, task: &mut Task, is_kept: bool) -> io::Result<Memory> {
        let mut memory = Memory::default();
        match self.open(&mut memory, task) {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                let set_dumpable = gate::bits(libc::PR_SET_DUMPABLE);
                task.inject_checked(Sysno::prctl, &[set_dumpable, 1])?;
                let opened = self.open(&mut memory, task);
                task.inject_checked(Sysno::prctl, &[set_dumpable, 0])?;
                opened.map(|()| memory.kept())
            }
            opened => opened.map(|()| if is_kept { memory.kept() } else { memory }),
        }
    }

    pub fn may_be_closed_by(&self, call: &Call) -> bool {
        match call.sysno() {
            Some(Sysno::prctl) if call.int(0) != libc::PR_SET_DUMPABLE => false,
            Some(name) => self.closing_calls.contains(&name),
            None => !self.closing_calls.is_empty(),
        }
    }
}

impl Memory {
    /// The same memory, with a descriptor that stays open.
    pub fn kept(&self) -> Self {
        Self { file: self.file.clone(), kept: self.file.upgrade() }
    }

    pub fn is_kept(&self) -> bool {
        self.kept.is_some()
    }

    pub fn read(&self, address: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.file()?.read_exact_at(buffer, address).map_err(explain)
    }

    pub fn word(&self, address: u64) -> io::Result<u64> {
        let mut bytes = [0; 8];
        self.read(address, &mut bytes).map(|()| u64::from_le_bytes(bytes))
    }

    /// Even to code, which stays read-only for the program.
    pub fn write(&self, address: u64, bytes: &[u8]) -> io::Result<()> {
        self.file()?.write_all_at(bytes, address).map_err(explain)
    }

    fn file(&self) -> io::Result<Arc<File>> {
        self.file.upgrade().ok_or_else(|| io::Error::other("a process's memory is not open"))
    }
}

fn open(task: &Task) -> io::Result<File> {
    File::options().read(true).write(true).open(task.proc_path("mem"))
}

fn explain_opening(task: &Task, error: &io::Error) -> io::Error {
    // This fails with ESRCH if the task has been killed.
    if let Err(gone) = task.registers() {
        return gone;
    }
    let advice = match error.raw_os_error() {
        Some(libc::EACCES | libc::EPERM) => "; a program that changes its user needs a monitor with CAP_SYS_PTRACE",
        Some(libc::EMFILE) => "; raise the hard limit of ulimit -n, or give the monitor CAP_SYS_PTRACE",
        _ => "",
    };
    io::Error::new(error.kind(), format!("cannot open {}: {error}{advice}", task.proc_path("mem").display()))
}

/// Reads and writes transfer nothing once the address space has gone. This turns that into ESRCH.
fn explain(error: io::Error) -> io::Error {
    match error.kind() {
        io::ErrorKind::UnexpectedEof | io::ErrorKind::WriteZero => io::Error::from_raw_os_error(libc::ESRCH),
        kind => io::Error::new(kind, format!("cannot reach the program's memory through /proc: {error}")),
    }
}
