//! What is known about one word: which bits may be private, and what it may be equal to.

use iced_x86::Register;

use crate::contract::Word;
use crate::range::{Range, ones};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    /// The bits that may be private. Bits that other code left behind count, since they may hold anything.
    pub secret: u64,
    pub shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Number(Range),
    /// A distance from where this file is loaded.
    Image(Range),
    /// A distance from the function's return address on the machine stack.
    Frame(i64),
    /// What the caller had in a register that it expects back.
    Saved(Register),
    /// An address whose prefix has been checked.
    Function(Word),
    /// The distance from the FS base to the data stacks' pointers.
    Thread,
    /// One of the distances in a jump table.
    TableEntry(Table),
    /// The same, added to the table's address.
    TableTarget(Table),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Table {
    pub address: u32,
    pub last_index: u32,
}

impl Value {
    pub const STALE: Self = Self::unknown(u64::MAX);

    pub const fn unknown(secret: u64) -> Self {
        Self { secret, shape: Shape::Number(Range::ANY) }
    }

    pub fn labelled(is_private: bool) -> Self {
        Self::unknown(if is_private { u64::MAX } else { 0 })
    }

    pub fn public(shape: Shape) -> Self {
        Self { secret: 0, shape }
    }

    pub fn constant(number: u64) -> Self {
        Self::number(0, Range::exactly(number))
    }

    /// A bit that is always zero holds no secret.
    pub fn number(secret: u64, range: Range) -> Self {
        Self { secret: secret & range.possible_bits(), shape: Shape::Number(range) }
    }

    pub fn range(self) -> Range {
        if let Shape::Number(range) = self.shape { range } else { Range::ANY }
    }

    pub fn image_address(self) -> Option<u64> {
        if let Shape::Image(range) = self.shape { range.constant() } else { None }
    }

    pub fn is_private(self) -> bool {
        self.secret != 0
    }

    /// Its low bits, extended with zeroes.
    pub fn truncated(self, bits: u32) -> Self {
        if bits == 64 { self } else { Self::number(self.secret, self.range().truncated(bits)) }
    }

    pub fn sign_extended(self, bits: u32) -> Self {
        let sign = 1 << (bits - 1);
        if self.range().bounds().1 < sign {
            return self;
        }
        let secret = if self.secret & sign == 0 { self.secret } else { self.secret | !ones(bits) };
        Self::number(secret, Range::between(sign.wrapping_neg(), sign - 1))
    }

    /// The `bits` bits from `position` on.
    pub fn field(self, position: u32, bits: u32) -> Self {
        if position == 0 { self } else { Self::unknown(self.secret >> position) }.truncated(bits)
    }

    pub fn with_field(self, position: u32, bits: u32, field: Self) -> Self {
        let field = field.truncated(bits);
        let secret = self.secret & !(ones(bits) << position) | field.secret << position;
        match (position, bits) {
            (0, 64) => field,
            (0, _) if self.range().bounds().1 <= ones(bits) => field,
            _ => Self::unknown(secret),
        }
    }

    pub fn plus(self, other: Self) -> Self {
        let secret = carried(self.secret | other.secret);
        let moved = |base: Shape, by: Shape| match (base, by) {
            (_, Shape::Number(by)) if by.constant() == Some(0) => Some(base),
            (Shape::Image(range), Shape::Number(by)) => Some(Shape::Image(range.plus(by))),
            (Shape::Frame(offset), Shape::Number(by)) => {
                let sum = i32::try_from(offset.wrapping_add_unsigned(by.constant()?)).ok()?;
                Some(Shape::Frame(sum.into()))
            }
            (Shape::TableEntry(table), Shape::Image(base)) if base.constant() == Some(table.address.into()) => {
                Some(Shape::TableTarget(table))
            }
            _ => None,
        };
        match moved(self.shape, other.shape).or_else(|| moved(other.shape, self.shape)) {
            Some(Shape::Number(_)) | None => Self::number(secret, self.range().plus(other.range())),
            Some(shape) => Self { secret, shape },
        }
    }

    pub fn negated(self) -> Self {
        Self::number(carried(self.secret), self.range().negated())
    }

    pub fn scaled(self, power_of_two: u64) -> Self {
        match power_of_two {
            1 => self,
            _ => Self::number(self.secret.wrapping_mul(power_of_two), self.range().times(power_of_two)),
        }
    }

    /// What holds on both of two paths.
    pub fn join(self, other: Self) -> Self {
        let shape = match (self.shape, other.shape) {
            (old, new) if old == new => old,
            (Shape::Number(old), Shape::Number(new)) => Shape::Number(old.widened(new)),
            (Shape::Function(old), Shape::Function(new)) => Shape::Function(Word(old.0 | new.0)),
            _ => Shape::Number(Range::ANY),
        };
        Self { secret: self.secret | other.secret, shape }
    }
}

/// The bits that a carry can reach from these.
pub fn carried(secret: u64) -> u64 {
    secret | secret.wrapping_neg()
}
