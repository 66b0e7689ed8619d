//! An address space, and the parts of it that belong to the runtime.

use std::collections::BTreeMap;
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
    /// What the program itself is known to have mapped in the free parts of protected ranges.
    programs_own: Ranges,
    /// All that the runtime has ever mapped. Whatever else is mapped is the program's.
    runtimes_own: Ranges,
    /// What the runtime is asking for at this moment.
    claims: Vec<Range<u64>>,
    trusted_code: Vec<Range<u64>>,
    /// For each protection key, the instruction that allocated it.
    pub(crate) key_origins: [Option<u64>; KEY_COUNT],
    /// The latest `syscall` instruction that was seen to run.
    pub(crate) call_instruction: Option<u64>,
    /// Whether the runtime has made the file for its log, for which it may pass the program's own filter once.
    pub(crate) has_made_log: bool,
}

/// A set of addresses, as the end of each range by its start. No two ranges touch.
#[derive(Clone, Debug, Default)]
struct Ranges(BTreeMap<u64, u64>);

impl Ranges {
    /// Those that overlap or touch the range.
    fn near(&self, range: &Range<u64>) -> Vec<Range<u64>> {
        let below_end = self.0.range(..=range.end).rev().map(|(&start, &end)| start..end);
        below_end.take_while(|known| known.end >= range.start).collect()
    }

    fn add(&mut self, range: &Range<u64>) {
        let mut whole = range.clone();
        for known in self.near(range) {
            self.0.remove(&known.start);
            whole = known.start.min(whole.start)..known.end.max(whole.end);
        }
        self.0.extend((!whole.is_empty()).then_some((whole.start, whole.end)));
    }

    fn remove(&mut self, range: &Range<u64>) {
        for known in self.near(range).into_iter().filter(|known| overlap(known, range)) {
            self.0.remove(&known.start);
            self.0.extend(
                [(known.start, range.start), (range.end, known.end)].into_iter().filter(|(from, to)| from < to),
            );
        }
    }

    fn covers(&self, range: &Range<u64>) -> bool {
        self.0.range(..=range.start).next_back().is_some_and(|(_, &end)| range.end <= end)
    }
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
        self.protected.iter().any(|known| overlap(known, range)) && !self.programs_own.covers(range)
    }

    pub(crate) fn hides_anything(&self) -> bool {
        !self.hidden.is_empty()
    }

    pub(crate) fn hides(&self, range: &Range<u64>) -> bool {
        self.hidden.iter().any(|known| overlap(known, range)) && !self.programs_own.covers(range)
    }

    pub(crate) fn give_to_program(&mut self, range: Range<u64>) {
        self.programs_own.add(&range);
    }

    pub(crate) fn take_from_program(&mut self, range: &Range<u64>) {
        self.programs_own.remove(range);
    }

    pub(crate) fn give_to_runtime(&mut self, range: &Range<u64>) {
        self.take_from_program(range);
        if overlap(range, &(abi::HIDDEN_ZONE.start..abi::DOMAIN_ZONE.end)) {
            self.runtimes_own.add(range);
        }
    }

    pub(crate) fn claim(&mut self, range: Range<u64>) {
        self.take_from_program(&range);
        self.claims.push(range);
    }

    pub(crate) fn settle_claim(&mut self, claimed: &Range<u64>, mapped: Option<Range<u64>>) {
        if let Some(index) = self.claims.iter().position(|claim| claim == claimed) {
            self.claims.swap_remove(index);
        }
        mapped.inspect(|range| self.give_to_runtime(range));
    }

    /// Given all that is mapped, gives the program whatever cannot be the runtime's.
    pub(crate) fn adopt(&mut self, mapped: impl Iterator<Item = Range<u64>>) {
        let mut found = Ranges::default();
        for range in mapped.filter(|range| self.protected.iter().any(|known| overlap(known, range))) {
            found.add(&range);
            self.runtimes_own.near(&range).iter().chain(&self.claims).for_each(|taken| found.remove(taken));
        }
        found.0.into_iter().for_each(|(start, end)| self.give_to_program(start..end));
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

pub(crate) fn span(start: u64, size: u64) -> Range<u64> {
    start..start.saturating_add(size)
}

pub(crate) fn pages(start: u64, size: u64) -> Range<u64> {
    span(start & !(PAGE_BYTES - 1), size.checked_next_multiple_of(PAGE_BYTES).unwrap_or(u64::MAX))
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

    #[test]
    fn what_the_runtime_has_or_is_asking_for_is_never_adopted() {
        let at = |start, end| abi::REGION_ZONE.start + start..abi::REGION_ZONE.start + end;
        let mut space = Space::new(SpaceId(1));
        space.protect(abi::REGION_ZONE);
        space.give_to_runtime(&at(10, 20));
        for claim in [at(30, 40), at(50, 60), at(70, 80)] {
            space.claim(claim);
        }
        space.settle_claim(&at(50, 60), Some(at(50, 60)));
        space.settle_claim(&at(70, 80), None);
        space.adopt([at(0, 15), at(15, 90)].into_iter());
        assert!([at(0, 10), at(20, 30), at(40, 50), at(60, 90)].iter().all(|range| !space.protects(range)));
        assert!([at(9, 11), at(19, 20), at(30, 31), at(59, 60), at(89, 91)].iter().all(|range| space.protects(range)));
    }
}
