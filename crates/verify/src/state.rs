//! What holds at one point of a function, on every path that leads there.

use iced_x86::Register;

use crate::Reason;
use crate::frame::{Frame, RED_ZONE};
use crate::value::{Shape, Value};

/// The bits of a YMM register that may be private, the XMM half first.
pub type Vector = [u128; 2];

/// The x87 registers have one label between them. Empty ones cannot be read.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct X87 {
    pub depth: i32,
    pub is_private: bool,
}

#[derive(Clone, Debug)]
pub struct State {
    pub registers: [Value; 16],
    pub vectors: [Vector; 16],
    pub x87: X87,
    /// A set of `RflagsBits`.
    pub secret_flags: u32,
    pub frame: Frame,
    /// A bit for each of the function's calls to `setjmp` that may still return again.
    pub live_jumps: u64,
}

impl State {
    pub fn register(&self, register: Register) -> Value {
        let (position, bits) = extent(register);
        self.registers[register.full_register().number()].field(position, bits)
    }

    pub fn secret_bits(&self, register: Register) -> Vector {
        match register {
            _ if register.is_gpr() => [self.register(register).secret.into(), 0],
            _ if register.is_xmm() => [self.vectors[register.number()][0], 0],
            _ if register.is_vector_register() => self.vectors[register.number()],
            _ => [if register.is_segment_register() { 0 } else { u128::MAX }; 2],
        }
    }

    pub fn holds_private(&self, register: Register) -> bool {
        self.secret_bits(register) != [0; 2]
    }

    pub fn set_register(&mut self, register: Register, value: Value) -> Result<(), Reason> {
        let whole = register.full_register();
        self.registers[whole.number()] = match extent(register) {
            (_, 32) => value.truncated(32),
            (position, bits) => self.registers[whole.number()].with_field(position, bits, value),
        };
        if whole == Register::RSP {
            let top = self.stack_pointer()?;
            self.frame.check_depth(top)?;
            self.frame.forget_below(top - RED_ZONE);
        }
        Ok(())
    }

    /// Its distance from the return address.
    pub fn stack_pointer(&self) -> Result<i64, Reason> {
        match self.register(Register::RSP) {
            Value { secret: 0, shape: Shape::Frame(offset) } if offset <= 0 && offset % 8 == 0 => Ok(offset),
            _ => Err(Reason::StackPointer),
        }
    }

    /// Returns whether anything changed.
    pub fn join(&mut self, other: &Self) -> Result<bool, Reason> {
        if self.stack_pointer()? != other.stack_pointer()? {
            return Err(Reason::StackPointer);
        }
        if self.x87.depth != other.x87.depth {
            return Err(Reason::X87Stack);
        }
        let summary = |s: &Self| (s.registers, s.vectors, s.x87, s.secret_flags, s.live_jumps);
        let before = summary(self);
        for (register, &other) in self.registers.iter_mut().zip(&other.registers) {
            *register = register.join(other);
        }
        for (vector, other) in self.vectors.iter_mut().zip(&other.vectors) {
            *vector = [vector[0] | other[0], vector[1] | other[1]];
        }
        self.x87.is_private |= other.x87.is_private;
        self.secret_flags |= other.secret_flags;
        self.live_jumps |= other.live_jumps;
        Ok(self.frame.join(&other.frame) || summary(self) != before)
    }
}

/// The position and number of a general register's bits.
pub fn extent(register: Register) -> (u32, u32) {
    let is_high = matches!(register, Register::AH | Register::BH | Register::CH | Register::DH);
    (if is_high { 8 } else { 0 }, 8 * u32::try_from(register.size()).unwrap_or(8).min(8))
}
