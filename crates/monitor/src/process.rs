//! One hardened address space: its log, and what the policies know of it. Any thread of the monitor may drain it.

use std::io;
use std::sync::atomic::AtomicBool;

use gate::{SpaceId, Stop};
use parking_lot::Mutex;
use protocol::{Halt, LogMemory, Reader};

use crate::log_file::LogFile;
use crate::policies::{Objection, Policies, Policy, Totals, add};
use crate::reporting;

/// Closing the log gives up after this many tries, or threads that flood it could keep the supervisor busy for ever.
const ATTEMPTS_TO_CLOSE: u32 = 1000;

pub struct Process {
    pub space: SpaceId,
    /// Whether a verifier thread is reading this log.
    pub is_watched: AtomicBool,
    id: i32,
    log: LogFile,
    judging: Mutex<Judging>,
}

struct Judging {
    reader: Reader,
    policies: Policies,
    /// Why reading stopped. It is kept, so that the program cannot lift it by repairing the log.
    halt: Option<Halt<Box<Objection>>>,
}

impl Process {
    pub fn new(space: SpaceId, id: i32, log: LogFile, policies: Policies) -> Self {
        Self::with(space, id, log, Judging { reader: Reader::default(), policies, halt: None })
    }

    fn with(space: SpaceId, id: i32, log: LogFile, judging: Judging) -> Self {
        Self { space, is_watched: AtomicBool::new(false), id, log, judging: Mutex::new(judging) }
    }

    /// The state for a child of fork. Drain the log first, and afterwards make the child map its own.
    pub fn fork(&self, space: SpaceId, id: i32) -> io::Result<Self> {
        let log = self.log.sibling()?;
        let mut parent = self.judging.lock();
        let reader = Reader::continuing(&parent.reader, log.memory());
        Ok(Self::with(space, id, log, Judging { reader, policies: parent.policies.fork(), halt: None }))
    }

    #[inline]
    pub fn memory(&self) -> LogMemory<'_> {
        self.log.memory()
    }

    pub fn offset_in_file(&self) -> u64 {
        self.log.offset()
    }

    pub fn key(&self) -> Option<u8> {
        self.judging.lock().policies.lifecycle.key()
    }

    /// Returns how many cells it read.
    pub fn drain(&self) -> Result<u64, Stop> {
        self.read(&mut self.judging.lock(), Judging::drain)
    }

    /// Drains only up to a position that the program has named. Reading further would take each cache line from the
    /// program while it is still filling it.
    pub fn catch_up(&self, position: u64) -> Result<u64, Stop> {
        self.read(&mut self.judging.lock(), |judging, log| judging.drain_before(log, position))
    }

    /// Drains, and makes sure that no event is hidden further on. A held call may pass only after this.
    pub fn drain_thoroughly(&self) -> Result<u64, Stop> {
        self.read(&mut self.judging.lock(), |judging, log| {
            let head = Reader::head(log);
            let count = judging.drain(log)?;
            judging.reader.confirm_end(log, head).map(|()| count).map_err(Halt::Damaged)
        })
    }

    /// Holds the other threads at their next event, so that a fork copies the records as the monitor has them.
    pub fn close(&self) -> Result<(), Stop> {
        let mut judging = self.judging.lock();
        for _ in 0..ATTEMPTS_TO_CLOSE {
            if judging.reader.try_close(self.memory()) {
                break;
            }
            self.read(&mut judging, Judging::drain)?;
        }
        Ok(())
    }

    pub fn reopen(&self) {
        self.judging.lock().reader.reopen(self.memory());
    }

    pub fn add_to(&self, totals: &mut Totals) {
        let judging = self.judging.lock();
        add(totals, "hardened processes", 1);
        add(totals, "events", judging.reader.events());
        judging.policies.add_to(totals);
    }

    fn read(
        &self,
        judging: &mut Judging,
        reading: impl FnOnce(&mut Judging, LogMemory) -> Result<u64, Halt<Box<Objection>>>,
    ) -> Result<u64, Stop> {
        let halt = match judging.halt.take().map_or_else(|| reading(judging, self.memory()), Err) {
            Ok(count) => return Ok(count),
            Err(halt) => halt,
        };
        let position = judging.reader.position();
        let report = reporting::report(self.id, &halt, position, self.memory().site(position));
        judging.halt = Some(halt);
        Err(report.into())
    }
}

impl Judging {
    fn drain(&mut self, log: LogMemory) -> Result<u64, Halt<Box<Objection>>> {
        self.drain_before(log, u64::MAX)
    }

    #[inline(never)]
    fn drain_before(&mut self, log: LogMemory, limit: u64) -> Result<u64, Halt<Box<Objection>>> {
        self.reader.drain(
            log,
            limit,
            #[inline(always)]
            |event| self.policies.judge(event),
        )
    }
}
