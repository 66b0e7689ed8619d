//! What the words of an event mean.

use abi::log;

const WORD_BYTES: u8 = 8;
/// How many bits of a header lie between its address and its kind. They are all zero in an event on a whole word.
#[allow(clippy::cast_possible_truncation)]
const FORM_BITS: u32 = (log::KIND_SHIFT - log::UNUSED_BYTES_SHIFT) as u32;
const ADDRESS_MASK: u64 = (1 << log::UNUSED_BYTES_SHIFT) - 1;

/// Up to a word of the program's memory, or of its records. An address has 47 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bytes {
    pub address: u64,
    /// From 1 to 8.
    pub size: u8,
    /// The bits of each byte that count.
    pub bits: u8,
    /// Little-endian, and zero beyond the size.
    pub value: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub address: u64,
    pub size: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    Function,
    Vtable,
    Return,
    JumpBuffer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DataChange {
    Define,
    /// Memory that has not been initialised, and that the program may zero by any means.
    Begin,
    /// As `Define`, but bytes that are entrusted stay entrusted.
    Store,
    TakeBack,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DataCheck {
    Whole,
    /// Bytes with no record pass.
    Partial,
    /// A copy found records for all of these bytes.
    Source,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// The runtime has read its options. The key is the records' protection key, or 0.
    Started {
        is_tolerant: bool,
        key: u8,
    },
    /// The process found a violation, and goes on.
    Tolerated {
        slot: u64,
        found: u64,
    },
    RolledBack {
        arena: u64,
    },
    /// From `bailey_send`.
    Message {
        channel: u64,
        value: u64,
    },
    /// What an index stands for from now on.
    Value {
        index: u16,
        value: u64,
    },
    /// The record of the slot that starts in this word.
    Define {
        word: u64,
        index: u16,
    },
    /// The same, for a value that has no index.
    DefineWide(Bytes),
    DefineReturn(Bytes),
    Forget(Span),
    /// The process found this in its records, and relies on it.
    Check(Check, Bytes),
    ChangeData(DataChange, Bytes),
    EntrustData(Span),
    ForgetData(Span),
    /// The process found this in its memory, and accepts it.
    CheckData(DataCheck, Bytes),
}

impl Bytes {
    #[inline]
    fn word(header: u64, payload: u64) -> Self {
        Self { address: header & ADDRESS_MASK, size: WORD_BYTES, bits: u8::MAX, value: payload }
    }
}

impl Event {
    /// None unless the cell holds a short event.
    #[inline(always)]
    pub fn short(cell: u64) -> Option<Self> {
        let is_short = cell & (log::SHORT | u64::from(WORD_BYTES - 1)) == log::SHORT;
        is_short.then(|| Self::Define { word: cell & ADDRESS_MASK, index: low_half(cell >> log::INDEX_SHIFT) })
    }

    /// The same as giving `decode`'s result to `judge`. Most long events are on a whole slot, and for those the
    /// compiler makes copies of the judge that know the kind and the size.
    #[inline(always)]
    pub fn dispatch<T>(header: u64, payload: u64, mut judge: impl FnMut(Self) -> T) -> Option<T> {
        const CHECKS: [Check; 4] = [Check::Function, Check::Vtable, Check::Return, Check::JumpBuffer];
        let kind = (header >> log::UNUSED_BYTES_SHIFT).rotate_right(FORM_BITS);
        let index = usize::try_from(kind.wrapping_sub(log::CHECK_FUNCTION)).ok()?;
        if let Some(&check) = CHECKS.get(index) {
            Some(judge(Self::Check(check, Bytes::word(header, payload))))
        } else if kind == log::DEFINE_WIDE {
            Some(judge(Self::DefineWide(Bytes::word(header, payload))))
        } else if kind == log::DEFINE_RETURN {
            Some(judge(Self::DefineReturn(Bytes::word(header, payload))))
        } else {
            Self::decode(header, payload).map(judge)
        }
    }

    /// For a long event. None for an unknown kind, or a size beyond its limit.
    #[inline]
    pub fn decode(header: u64, payload: u64) -> Option<Self> {
        let address = header & ADDRESS_MASK;
        let unused = low_byte(header >> log::UNUSED_BYTES_SHIFT) % WORD_BYTES;
        let bytes = Bytes {
            address,
            size: WORD_BYTES - unused,
            bits: !low_byte(header >> log::IGNORED_BITS_SHIFT),
            value: payload & (u64::MAX >> (8 * unused)),
        };
        let span = |longest| (payload <= longest).then_some(Span { address, size: payload });
        Some(match header >> log::KIND_SHIFT {
            log::STARTED => Self::Started {
                is_tolerant: payload & log::STARTED_TOLERANT != 0,
                key: low_byte(payload >> log::STARTED_KEY_SHIFT),
            },
            log::TOLERATED => Self::Tolerated { slot: address, found: payload },
            log::ROLLED_BACK => Self::RolledBack { arena: address },
            log::MESSAGE => Self::Message { channel: address, value: payload },
            log::VALUE => Self::Value { index: address.try_into().ok()?, value: payload },
            log::DEFINE_WIDE => Self::DefineWide(bytes),
            log::DEFINE_RETURN => Self::DefineReturn(bytes),
            log::FORGET => Self::Forget(span(log::LONGEST_FORGET)?),
            log::CHECK_FUNCTION => Self::Check(Check::Function, bytes),
            log::CHECK_VTABLE => Self::Check(Check::Vtable, bytes),
            log::CHECK_RETURN => Self::Check(Check::Return, bytes),
            log::CHECK_JUMP_BUFFER => Self::Check(Check::JumpBuffer, bytes),
            log::DATA_DEFINE => Self::ChangeData(DataChange::Define, bytes),
            log::DATA_BEGIN => Self::ChangeData(DataChange::Begin, bytes),
            log::DATA_STORE => Self::ChangeData(DataChange::Store, bytes),
            log::DATA_TAKE_BACK => Self::ChangeData(DataChange::TakeBack, bytes),
            log::DATA_ENTRUST => Self::EntrustData(span(log::LONGEST_ENTRUST)?),
            log::DATA_FORGET => Self::ForgetData(span(log::LONGEST_FORGET)?),
            log::DATA_CHECK => Self::CheckData(DataCheck::Whole, bytes),
            log::DATA_CHECK_PARTIAL => Self::CheckData(DataCheck::Partial, bytes),
            log::DATA_CHECK_SOURCE => Self::CheckData(DataCheck::Source, bytes),
            _ => return None,
        })
    }
}

fn low_byte(word: u64) -> u8 {
    word.to_le_bytes()[0]
}

#[inline(always)]
#[allow(clippy::cast_possible_truncation)]
fn low_half(word: u64) -> u16 {
    word as u16
}
