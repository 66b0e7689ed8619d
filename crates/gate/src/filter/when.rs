//! A condition on a call's registers, which both the kernel and the gate can evaluate.

use std::ops::{Not, Range};

use abi::{DOMAIN_ZONE, HIDDEN_ZONE, REGION_ZONE, STUB_ZONE};

use crate::{Call, PAGE_BYTES};

/// BPF compares 32 bits at a time, so the filter knows an address by its high half: in units of 4 GiB.
const UNIT: u64 = 1 << 32;
/// A range of less than one unit can run into a zone from the unit below, and huge pages round it up by less than
/// another. A longer range is held wherever below the zones it starts.
const MARGIN: u64 = 2 * UNIT;

/// The addresses at which a change to mappings is held.
pub const NEAR_ZONES: Range<u32> = units_near(&[HIDDEN_ZONE, STUB_ZONE, REGION_ZONE, DOMAIN_ZONE]);
/// The addresses at which a call that fills a buffer is held.
pub const NEAR_HIDDEN: Range<u32> = units_near(&[HIDDEN_ZONE]);

// The kernel places programs and their heaps from this address up.
const _: () = assert!(NEAR_ZONES.end as u64 * UNIT <= 0x5555_5555_4000, "every program's own mappings would be held");
const _: () = assert!(NEAR_ZONES.start >= 2, "the rules take it that no i386 call can reach a zone");
const _: () = assert!(STUB_ZONE.start.is_multiple_of(PAGE_BYTES), "the stub page is found by rounding down");

/// One run of units that covers all these zones, in whatever order they lie, and the margin below them.
const fn units_near(mut zones: &[Range<u64>]) -> Range<u32> {
    let (mut start, mut end) = (u64::MAX, 0);
    while let [zone, rest @ ..] = zones {
        start = if zone.start < start { zone.start } else { start };
        end = if zone.end > end { zone.end } else { end };
        zones = rest;
    }
    abi::narrow((start - MARGIN) / UNIT)..abi::narrow(end.div_ceil(UNIT))
}

/// The first number is an argument's index. Only its low 32 bits are tested, unless said otherwise.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum When {
    Always,
    Never,
    AnyBit(usize, u32),
    /// The argument, under the mask, equals the value.
    Masked(usize, u32, u32),
    /// All 64 bits of the argument equal the value.
    Exactly(usize, u64),
    /// Any of the argument's 64 bits is set.
    NonZero(usize),
    /// The argument is at least 4 GiB.
    Huge(usize),
    /// The address and size in the first two arguments may touch the zones.
    NearZones,
    /// The address may lie in hidden memory, or just below it.
    NearHidden(usize),
    FromStub,
    Not(Box<When>),
    Or(Box<When>, Box<When>),
}

impl When {
    pub fn any_bit(index: usize, flags: i32) -> Self {
        Self::AnyBit(index, flags.cast_unsigned())
    }

    pub fn equals(index: usize, value: u32) -> Self {
        Self::Masked(index, !0, value)
    }

    pub fn one_of(index: usize, values: &[i32]) -> Self {
        values.iter().fold(Self::Never, |earlier, &value| earlier.or(Self::equals(index, value.cast_unsigned())))
    }

    pub fn only_if(self, is_wanted: bool) -> Self {
        if is_wanted { self } else { Self::Never }
    }

    pub fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Always, _) | (_, Self::Always) => Self::Always,
            (Self::Never, only) | (only, Self::Never) => only,
            (one, other) => Self::Or(one.into(), other.into()),
        }
    }

    pub fn and(self, other: Self) -> Self {
        !(!self).or(!other)
    }

    pub fn holds_for(&self, call: &Call, stub_page: Option<u64>) -> bool {
        let high = |index: usize| crate::call::low_half(call.arguments[index] >> 32);
        match *self {
            Self::Always => true,
            Self::Never => false,
            Self::AnyBit(index, mask) => call.word(index) & mask != 0,
            Self::Masked(index, mask, value) => call.word(index) & mask == value,
            Self::Exactly(index, value) => call.arguments[index] == value,
            Self::NonZero(index) => call.arguments[index] != 0,
            Self::Huge(index) => high(index) != 0,
            Self::NearZones => high(0) < NEAR_ZONES.end && (high(0) >= NEAR_ZONES.start || high(1) != 0),
            Self::NearHidden(index) => NEAR_HIDDEN.contains(&high(index)),
            Self::FromStub => stub_page == Some(call.instruction_pointer & !(PAGE_BYTES - 1)),
            Self::Not(ref inner) => !inner.holds_for(call, stub_page),
            Self::Or(ref one, ref other) => one.holds_for(call, stub_page) || other.holds_for(call, stub_page),
        }
    }
}

impl Not for When {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Always => Self::Never,
            Self::Never => Self::Always,
            Self::Not(inner) => *inner,
            other => Self::Not(other.into()),
        }
    }
}
