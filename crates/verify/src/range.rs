//! Intervals of 64-bit numbers. They wrap as the processor's arithmetic does, so a negative offset is just an addition.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    start: u64,
    /// The last member is `start + span`.
    span: u64,
}

/// A word with its low `bits` set.
pub fn ones(bits: u32) -> u64 {
    u64::MAX.checked_shr(64 - bits).unwrap_or(0)
}

impl Range {
    pub const ANY: Self = Self { start: 0, span: u64::MAX };

    pub fn exactly(number: u64) -> Self {
        Self { start: number, span: 0 }
    }

    pub fn between(low: u64, high: u64) -> Self {
        Self { start: low, span: high.wrapping_sub(low) }
    }

    /// The least and greatest members.
    pub fn bounds(self) -> (u64, u64) {
        self.start.checked_add(self.span).map_or((0, u64::MAX), |high| (self.start, high))
    }

    pub fn constant(self) -> Option<u64> {
        (self.span == 0).then_some(self.start)
    }

    /// The bits that can be set in a member.
    pub fn possible_bits(self) -> u64 {
        self.constant().unwrap_or_else(|| ones(64 - self.bounds().1.leading_zeros()))
    }

    pub fn plus(self, other: Self) -> Self {
        let start = self.start.wrapping_add(other.start);
        self.span.checked_add(other.span).map_or(Self::ANY, |span| Self { start, span })
    }

    pub fn negated(self) -> Self {
        Self { start: self.start.wrapping_add(self.span).wrapping_neg(), span: self.span }
    }

    pub fn times(self, factor: u64) -> Self {
        self.span.checked_mul(factor).map_or(Self::ANY, |span| Self { start: self.start.wrapping_mul(factor), span })
    }

    pub fn shifted_right(self, count: u32) -> Self {
        let (low, high) = self.bounds();
        Self::between(low >> count, high >> count)
    }

    pub fn and(self, other: Self) -> Self {
        match (self.constant(), other.constant()) {
            (Some(left), Some(right)) => Self::exactly(left & right),
            _ => Self::between(0, self.bounds().1.min(other.bounds().1)),
        }
    }

    pub fn or(self, other: Self) -> Self {
        if self.possible_bits() & other.possible_bits() == 0 {
            return self.plus(other);
        }
        Self::between(self.bounds().0.max(other.bounds().0), self.possible_bits() | other.possible_bits())
    }

    pub fn truncated(self, bits: u32) -> Self {
        let start = self.start & ones(bits);
        if bits == 64 || self.span <= ones(bits) - start {
            Self { start, span: self.span }
        } else {
            Self::between(0, ones(bits))
        }
    }

    /// A range that holds both. It can grow only twice, so that loops end: to an aligned block of 4 GiB, then to
    /// everything.
    pub fn widened(self, other: Self) -> Self {
        let ((low, high), (other_low, other_high)) = (self.bounds(), other.bounds());
        match (low.min(other_low), high.max(other_high)) {
            _ if self == other => self,
            (low, high) if low >> 32 == high >> 32 => Self::between(low & !ones(32), high | ones(32)),
            _ => Self::ANY,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Mostly near zero or a power of two, where the mistakes are.
    fn number() -> impl Strategy<Value = u64> {
        (any::<u64>(), 0..=64u32, 0..64u32, any::<bool>()).prop_map(|(noise, width, power, near_power)| {
            (u64::from(near_power) << power).wrapping_add(noise & ones(width)).wrapping_sub(noise >> 62)
        })
    }

    fn range_and_member() -> impl Strategy<Value = (Range, u64)> {
        (number(), number(), number()).prop_map(|(start, first, second)| {
            (Range { start, span: first.max(second) }, start.wrapping_add(first.min(second)))
        })
    }

    fn holds(range: Range, number: u64) -> bool {
        number.wrapping_sub(range.start) <= range.span
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 50_000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn no_operation_loses_a_member((a, x) in range_and_member(), (b, y) in range_and_member(), count in 0..64u32) {
            for (b, y) in [(b, y), (Range::exactly(y), y)] {
                prop_assert!(holds(a.plus(b), x.wrapping_add(y)));
                prop_assert!(holds(a.and(b), x & y));
                prop_assert!(holds(a.or(b), x | y));
                prop_assert!(holds(a.widened(b), x) && holds(a.widened(b), y));
            }
            prop_assert!(holds(a.negated(), x.wrapping_neg()));
            prop_assert!(holds(a.times(y), x.wrapping_mul(y)));
            prop_assert!(holds(a.shifted_right(count), x >> count));
            prop_assert!(holds(a.truncated(count + 1), x & ones(count + 1)));
            prop_assert_eq!(x & !a.possible_bits(), 0);
        }
    }
}
