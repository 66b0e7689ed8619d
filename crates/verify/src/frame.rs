//! A function's part of the machine stack, by distance from its return address.

use crate::Reason;
use crate::value::Value;

/// What a signal handler leaves alone below the stack pointer.
pub const RED_ZONE: i64 = 128;
/// The smallest guard below a stack. No step down may be longer.
pub const GUARD: i64 = 4096;

#[derive(Clone, Debug, Default)]
pub struct Frame {
    /// Aligned words, from the highest down. A missing one holds whatever was left there, and so counts as private.
    words: Vec<(i64, Value)>,
    /// The lowest place that is sure to have been touched.
    touched: i64,
}

impl Frame {
    fn find(&self, offset: i64) -> Result<usize, usize> {
        self.words.binary_search_by(|&(other, _)| offset.cmp(&other))
    }

    fn word(&self, offset: i64) -> Value {
        self.find(offset).map_or(Value::STALE, |index| self.words[index].1)
    }

    fn set_word(&mut self, offset: i64, value: Value) {
        match self.find(offset) {
            Ok(index) => self.words[index].1 = value,
            Err(index) => self.words.insert(index, (offset, value)),
        }
    }

    /// Up to 8 bytes, at any alignment.
    pub fn load(&self, offset: i64, bits: u32) -> Value {
        let (word, position) = split(offset);
        let low = self.word(word).field(position, bits.min(64 - position));
        match (position + bits).saturating_sub(64) {
            0 => low,
            rest => Value::unknown(low.secret | self.word(word + 8).truncated(rest).secret << (64 - position)),
        }
    }

    pub fn store(&mut self, offset: i64, bits: u32, value: Value) {
        let (word, position) = split(offset);
        self.set_word(word, self.word(word).with_field(position, bits.min(64 - position), value));
        if let rest @ 1.. = (position + bits).saturating_sub(64) {
            self.set_word(word + 8, self.word(word + 8).with_field(0, rest, value.field(64 - position, rest)));
        }
    }

    pub fn forget_below(&mut self, offset: i64) {
        self.words.truncate(self.words.partition_point(|&(word, _)| word >= offset));
    }

    pub fn check_depth(&self, offset: i64) -> Result<(), Reason> {
        if offset < self.touched - GUARD { Err(Reason::SkipsStackGuard) } else { Ok(()) }
    }

    pub fn touch(&mut self, offset: i64) {
        self.touched = self.touched.min(offset);
    }

    pub fn len(&self) -> usize {
        self.words.len()
    }

    /// Returns whether anything changed.
    pub fn join(&mut self, other: &Self) -> bool {
        let mut changed = other.touched > self.touched;
        self.touched = self.touched.max(other.touched);
        let mut others = other.words.iter().peekable();
        self.words.retain_mut(|(offset, value)| {
            while others.next_if(|(other, _)| other > offset).is_some() {}
            let other = others.next_if(|(other, _)| other == offset).map_or(Value::STALE, |&(_, other)| other);
            let joined = value.join(other);
            changed |= joined != *value;
            *value = joined;
            joined != Value::STALE
        });
        changed
    }
}

/// The word that holds a byte, and the byte's position there in bits.
fn split(offset: i64) -> (i64, u32) {
    (offset & !7, 8 * u32::from(offset.to_le_bytes()[0] & 7))
}
