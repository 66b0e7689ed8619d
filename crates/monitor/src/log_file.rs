//! The memory behind logs. A process and all its forks use parts of one file, so that a child needs no descriptor and no
//! privilege to get a log of its own.

use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::sync::Arc;

use abi::log;
use memmap2::{MmapOptions, MmapRaw};
use parking_lot::Mutex;
use protocol::{LOG_WORDS, LogMemory};
use rustix::fs::{FallocateFlags, SealFlags, fallocate, fcntl_add_seals};
use rustix::process::{Resource, getrlimit};

struct Family {
    file: File,
    parts: Mutex<Parts>,
}

#[derive(Default)]
struct Parts {
    end: u64,
    vacant: Vec<u64>,
}

pub struct LogFile {
    family: Arc<Family>,
    offset: u64,
    mapping: MmapRaw,
}

impl LogFile {
    /// Takes the start of a memfd that the program has made.
    pub fn first_in(descriptor: OwnedFd) -> io::Result<Self> {
        // If the program could shrink the file, our next read would be a SIGBUS. Only a memfd takes seals.
        fcntl_add_seals(&descriptor, SealFlags::SHRINK | SealFlags::SEAL)?;
        let file = File::from(descriptor);
        if file.metadata()?.len() != 0 {
            return Err(io::Error::other("it is not empty"));
        }
        Self::part_of(Arc::new(Family { file, parts: Mutex::default() }))
    }

    /// A zeroed log in the same file.
    pub fn sibling(&self) -> io::Result<Self> {
        Self::part_of(Arc::clone(&self.family))
    }

    pub fn offset(&self) -> u64 {
        self.offset
    }

    #[inline]
    pub fn memory(&self) -> LogMemory<'_> {
        // SAFETY: The mapping is page-aligned, has LOG_WORDS words and lives as long as `self`. Its file cannot shrink,
        // and atomic words may hold anything and change at any time.
        LogMemory(unsafe { &*self.mapping.as_ptr().cast() })
    }

    fn part_of(family: Arc<Family>) -> io::Result<Self> {
        let offset = family.take_part()?;
        let mapping = MmapOptions::new().offset(offset).len(8 * LOG_WORDS).map_raw(&family.file)?;
        Ok(Self { family, offset, mapping })
    }
}

impl Family {
    fn take_part(&self) -> io::Result<u64> {
        let mut parts = self.parts.lock();
        if let Some(offset) = parts.vacant.pop() {
            return Ok(offset);
        }
        let end = parts.end + log::BYTES;
        // Past the limit the kernel would send us SIGXFSZ.
        if getrlimit(Resource::Fsize).current.is_some_and(|limit| end > limit) {
            return Err(io::Error::other("it would pass the limit on a file's size; raise that (ulimit -f)"));
        }
        self.file.set_len(end)?;
        Ok(std::mem::replace(&mut parts.end, end))
    }
}

impl Drop for LogFile {
    fn drop(&mut self) {
        let punch = FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE;
        if fallocate(&self.family.file, punch, self.offset, log::BYTES).is_ok() {
            self.family.parts.lock().vacant.push(self.offset);
        }
    }
}
