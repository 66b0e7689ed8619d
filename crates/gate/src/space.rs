//! An address space, and the parts of it that belong to the runtime.

use std::ops::Range;

/// Never reused within a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SpaceId(pub(crate) u64);

const KEY_COUNT: usize = 16;

/// A child of fork inherits all that is said here. Exec starts afresh.
#[derive(Clone, Debug)]
pub struct Space {
    pub(crate) id: SpaceId,
    pub(crate) task_count: usize,
    protected: Vec<Range<u64>>,
    trusted_code: Vec<Range<u64>>,
    /// Where each protection key was allocated from.
    pub(crate) key_origins: [Option<u64>; KEY_COUNT],
    /// The latest `syscall` instruction that was seen to run.
    pub(crate) call_instruction: Option<u64>,
}

impl Space {
    pub(crate) fn new(id: SpaceId) -> Self {
        Self {
            id,
            task_count: 1,
            protected: Vec::new(),
            trusted_code: Vec::new(),
            key_origins: [None; KEY_COUNT],
            call_instruction: None,
        }
    }

    pub(crate) fn forked(&self, id: SpaceId) -> Self {
        Self { id, task_count: 1, ..self.clone() }
    }

    pub fn id(&self) -> SpaceId {
        self.id
    }

    /// A main thread that has ended counts until the rest of its process has.
    pub fn task_count(&self) -> usize {
        self.task_count
    }

    /// Refuses the calls that would remap or expose this range. Mapping calls are sure to be held only between 2^40 and
    /// 0x5400_0000_0000, and only under [`crate::Options::isolation`].
    pub fn protect(&mut self, range: Range<u64>) {
        if !self.protected.contains(&range) {
            self.protected.push(range);
        }
    }

    /// Takes back a range that was given to [`Self::protect`].
    pub fn unprotect(&mut self, range: &Range<u64>) {
        self.protected.retain(|known| known != range);
    }

    /// Calls made by instructions in this range are the runtime's own, and may touch protected ranges and the
    /// stub page.
    pub fn trust_calls_from(&mut self, code: Range<u64>) {
        if !self.trusted_code.contains(&code) {
            self.trusted_code.push(code);
        }
    }

    pub(crate) fn has_protection(&self) -> bool {
        !self.protected.is_empty()
    }

    pub(crate) fn protects(&self, range: &Range<u64>) -> bool {
        self.protected.iter().any(|known| overlap(known, range))
    }

    pub(crate) fn trusts(&self, instruction_pointer: u64) -> bool {
        self.trusted_code.iter().any(|code| code.contains(&instruction_pointer.wrapping_sub(1)))
    }
}

pub(crate) fn overlap(one: &Range<u64>, other: &Range<u64>) -> bool {
    one.start.max(other.start) < one.end.min(other.end)
}
