//! An address space, and the parts of it that belong to the runtime.

use std::io;
use std::ops::Range;

pub const PAGE_BYTES: u64 = 4096;

/// Never reused within a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SpaceId(pub(crate) u64);

const KEY_COUNT: usize = 16;

/// A child of fork inherits all that is said here. Exec starts afresh.
#[derive(Clone, Debug, Default)]
pub struct Space {
    pub(crate) id: SpaceId,
    pub(crate) task_count: usize,
    protected: Vec<Range<u64>>,
    hidden: Vec<Range<u64>>,
    /// What the program itself has mapped in the free parts of protected ranges. No two of these touch.
    programs_own: Vec<Range<u64>>,
    trusted_code: Vec<Range<u64>>,
    /// For each protection key, the instruction that allocated it.
    pub(crate) key_origins: [Option<u64>; KEY_COUNT],
    /// The latest `syscall` instruction that was seen to run.
    pub(crate) call_instruction: Option<u64>,
}

impl Space {
    pub(crate) fn new(id: SpaceId) -> Self {
        Self { id, task_count: 1, ..Self::default() }
    }

    pub(crate) fn forked(&self, id: SpaceId) -> Self {
        Self { id, task_count: 1, ..self.clone() }
    }

    pub fn id(&self) -> SpaceId {
        self.id
    }

    /// A main thread that has ended is counted until the rest of its process has ended too.
    pub fn task_count(&self) -> usize {
        self.task_count
    }

    /// Refuses the calls that would remap or expose this range, apart from what the program maps in its free parts.
    /// It needs [`crate::Options::isolation`], and the range must lie in the zone of hidden memory, of regions or of
    /// domains: elsewhere the filter does not hold those calls.
    pub fn protect(&mut self, range: Range<u64>) {
        if !self.protected.contains(&range) {
            self.protected.push(range);
        }
    }

    /// As [`Self::protect`], and also refuses calls such as `read` that would fill the range. It must lie in
    /// [`abi::HIDDEN_ZONE`].
    pub fn hide(&mut self, range: Range<u64>) {
        if !self.hidden.contains(&range) {
            self.hidden.push(range.clone());
        }
        self.protect(range);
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
        self.protected.iter().any(|known| overlap(known, range)) && !self.is_programs_own(range)
    }

    pub(crate) fn hides_anything(&self) -> bool {
        !self.hidden.is_empty()
    }

    pub(crate) fn hides(&self, range: &Range<u64>) -> bool {
        self.hidden.iter().any(|known| overlap(known, range)) && !self.is_programs_own(range)
    }

    pub(crate) fn give_to_program(&mut self, mut range: Range<u64>) {
        self.programs_own.retain(|own| {
            let touches = own.start <= range.end && range.start <= own.end;
            if touches {
                range = own.start.min(range.start)..own.end.max(range.end);
            }
            !touches
        });
        self.programs_own.push(range);
    }

    pub(crate) fn take_from_program(&mut self, range: &Range<u64>) {
        let sides = |own: &Range<u64>| [own.start..own.end.min(range.start), own.start.max(range.end)..own.end];
        if self.programs_own.iter().any(|own| overlap(own, range)) {
            self.programs_own = self.programs_own.iter().flat_map(sides).filter(|side| !side.is_empty()).collect();
        }
    }

    fn is_programs_own(&self, range: &Range<u64>) -> bool {
        self.programs_own.iter().any(|own| own.start <= range.start && range.end <= own.end)
    }

    pub(crate) fn trusts(&self, instruction_pointer: u64) -> bool {
        self.trusted_code.iter().any(|code| code.contains(&instruction_pointer.wrapping_sub(1)))
    }
}

pub fn random_page_in(zone: Range<u64>) -> io::Result<u64> {
    let mut random = [0; 8];
    rustix::rand::getrandom(&mut random, rustix::rand::GetRandomFlags::empty())?;
    Ok((zone.start + u64::from_ne_bytes(random) % (zone.end - zone.start)) & !(PAGE_BYTES - 1))
}

pub fn overlap(one: &Range<u64>, other: &Range<u64>) -> bool {
    one.start.max(other.start) < one.end.min(other.end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_program_has_mapped_is_its_own() {
        let mut space = Space::new(SpaceId(1));
        space.protect(100..200);
        for range in [110..120, 130..140, 120..130] {
            space.give_to_program(range);
        }
        assert!(!space.protects(&(110..140)) && space.protects(&(110..141)));
        space.take_from_program(&(120..125));
        assert!(space.protects(&(119..121)) && !space.protects(&(110..120)) && !space.protects(&(125..140)));
    }
}
