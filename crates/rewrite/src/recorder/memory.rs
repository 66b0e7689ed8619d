//! A process's memory, through a descriptor that outlasts changes of user and `PR_SET_DUMPABLE`.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use gate::{Sysno, Task};

pub struct Memory(File);

impl Memory {
    pub fn open(task: &mut Task) -> io::Result<Self> {
        let path = task.proc_path("mem");
        let open = || File::options().read(true).write(true).open(&path);
        let opened = match open() {
            // The child of a process that is not dumpable. It has yet to run an instruction.
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                let set_dumpable = gate::bits(libc::PR_SET_DUMPABLE);
                task.inject_checked(Sysno::prctl, &[set_dumpable, 1])?;
                let opened = open();
                task.inject_checked(Sysno::prctl, &[set_dumpable, 0])?;
                opened
            }
            opened => opened,
        };
        opened.map(Self).or_else(|error| {
            // This fails with ESRCH if the task has been killed.
            task.registers()?;
            let advice = "a program that changes its user needs a monitor with CAP_SYS_PTRACE";
            Err(io::Error::other(format!("cannot open {}: {error}; {advice}", path.display())))
        })
    }

    pub fn read(&self, address: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.0.read_exact_at(buffer, address).map_err(explain)
    }

    pub fn word(&self, address: u64) -> io::Result<u64> {
        let mut bytes = [0; 8];
        self.read(address, &mut bytes).map(|()| u64::from_le_bytes(bytes))
    }

    /// Even to code, which stays read-only for the program.
    pub fn write(&self, address: u64, bytes: &[u8]) -> io::Result<()> {
        self.0.write_all_at(bytes, address).map_err(explain)
    }
}

/// Reads and writes transfer nothing once the address space has gone. This turns that into ESRCH.
fn explain(error: io::Error) -> io::Error {
    match error.kind() {
        io::ErrorKind::UnexpectedEof | io::ErrorKind::WriteZero => io::Error::from_raw_os_error(libc::ESRCH),
        kind => io::Error::new(kind, format!("cannot reach the program's memory through /proc: {error}")),
    }
}
