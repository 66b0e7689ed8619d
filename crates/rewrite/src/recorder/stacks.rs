//! Where a process's threads have their stacks, which decides the span of each one's window.

use std::collections::BTreeMap;
use std::ops::Range;
use std::{fs, io};

use gate::{PAGE_BYTES, Task};

/// The span for a stack whose size is not known.
pub const USUAL_SPAN: u64 = 8 << 20;
const LEAST_SPAN: u64 = 64 << 10;
/// For a stack with no limit.
const MOST_FIRST_SPAN: u64 = 256 << 20;
/// Rewritten code works with the low half of the stack pointer.
pub const MOST_SPAN: u64 = 1 << 32;
/// Under `ulimit -v`, a span is at most this fraction of the limit.
const SHARE_OF_LIMIT: u64 = 32;
const MOST_STACKS: usize = 1 << 16;

#[derive(Clone, Default)]
pub struct Stacks {
    /// The start of each, by its end. One that has been unmapped stays until another takes its place.
    starts: BTreeMap<u64, u64>,
    main_top: u64,
    address_space_limit: u64,
}

impl Stacks {
    /// Just after exec.
    pub fn new(task: &Task) -> io::Result<Self> {
        let mut stacks = Self { main_top: task.registers()?.rsp, ..Self::default() };
        stacks.read_limits(task).map(|_| stacks)
    }

    /// Gives the extent that the main stack may now reach.
    pub fn read_limits(&mut self, task: &Task) -> io::Result<Range<u64>> {
        let limits = fs::read_to_string(task.proc_path("limits"))?;
        let soft_limit = |name| {
            let value = limits.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next());
            value.and_then(|value| value.parse::<u64>().ok())
        };
        self.address_space_limit = soft_limit("Max address space").unwrap_or(u64::MAX);
        let size = soft_limit("Max stack size").unwrap_or(MOST_FIRST_SPAN).min(MOST_SPAN);
        let main = self.main_top.saturating_sub(size)..self.main_top;
        self.add(main.clone());
        Ok(main)
    }

    pub fn add(&mut self, stack: Range<u64>) {
        while let Some((&end, _)) = self.starts.range(stack.start + 1..).next().filter(|&(_, &at)| at < stack.end) {
            self.starts.remove(&end);
        }
        if self.starts.len() < MOST_STACKS {
            self.starts.insert(stack.end, stack.start);
        }
    }

    /// A new thread's stack, and the span for it. Of one that was not mapped as a stack, only the top is sure.
    pub fn around(&self, stack_pointer: u64) -> (Range<u64>, u64) {
        match self.starts.range(stack_pointer..).next().filter(|&(_, &start)| start < stack_pointer) {
            Some((&end, &start)) => (start..end, self.span_for(end - start)),
            None => (stack_pointer.saturating_sub(LEAST_SPAN)..stack_pointer, self.span_for(USUAL_SPAN)),
        }
    }

    /// A stack's guard page needs no copies.
    pub fn span_for(&self, size: u64) -> u64 {
        let most = 1 << (self.address_space_limit / SHARE_OF_LIMIT).clamp(LEAST_SPAN, MOST_SPAN).ilog2();
        size.saturating_sub(PAGE_BYTES).clamp(LEAST_SPAN, most).next_power_of_two()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_fits_the_latest_stack_at_its_place() {
        let mut stacks = Stacks { address_space_limit: u64::MAX, ..Stacks::default() };
        let megabytes = |start: u64, end: u64| (start << 20)..(end << 20) + PAGE_BYTES;
        stacks.add(megabytes(100, 132));
        assert_eq!(stacks.around(132 << 20), (megabytes(100, 132), 32 << 20));
        stacks.add(megabytes(110, 111));
        assert_eq!((stacks.around(111 << 20).1, stacks.around(132 << 20).1), (1 << 20, USUAL_SPAN));
    }
}
