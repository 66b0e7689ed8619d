//! Notices that a verifier thread is competing for its processor. Each time that it yields it then loses a whole time
//! slice, and so does the program that waits for it.

use std::ops::Range;
use std::time::{Duration, Instant};

/// A turn of the loop that takes this long has lost the processor. It is shorter than a time slice.
const STALL: Duration = Duration::from_micros(700);
/// One stall says little: a hypervisor causes them too.
const STALLS_TO_GIVE_UP: u32 = 3;
const MEMORY: Duration = Duration::from_millis(5);

pub struct Crowding {
    stalls: u32,
    end_of_last_stall: Instant,
}

impl Crowding {
    pub fn new(now: Instant) -> Self {
        Self { stalls: 0, end_of_last_stall: now }
    }

    /// Takes note of one turn of the thread's loop.
    pub fn is_crowded_after(&mut self, turn: Range<Instant>) -> bool {
        if turn.end - turn.start < STALL {
            return false;
        }
        self.stalls = if turn.start - self.end_of_last_stall < MEMORY { self.stalls + 1 } else { 1 };
        self.end_of_last_stall = turn.end;
        self.stalls >= STALLS_TO_GIVE_UP
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdicts(turns_in_milliseconds: &[Range<u64>]) -> Vec<bool> {
        let start = Instant::now();
        let at = |milliseconds| start + Duration::from_millis(milliseconds);
        let mut crowding = Crowding::new(start);
        turns_in_milliseconds.iter().map(|turn| crowding.is_crowded_after(at(turn.start)..at(turn.end))).collect()
    }

    #[test]
    fn only_stalls_in_a_row_count() {
        assert_eq!(verdicts(&[10..13, 13..13, 14..17, 18..21]), [false, false, false, true]);
        assert_eq!(verdicts(&[10..40, 50..80, 90..120, 130..160]), [false; 4]);
    }
}
