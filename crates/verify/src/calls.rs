//! What a function may assume on entry and after a call, and what it must show at a call and at a return.

use iced_x86::Register;

use crate::Reason;
use crate::contract::{PRESERVED, Word};
use crate::frame::Frame;
use crate::state::{State, X87};
use crate::value::{Shape, Value};

impl State {
    pub fn on_entry(word: Word) -> Self {
        let mut state = Self {
            registers: [Value::STALE; 16],
            vectors: [[u128::MAX; 2]; 16],
            x87: X87::default(),
            secret_flags: u32::MAX,
            frame: Frame::default(),
            live_jumps: 0,
        };
        state.registers[Register::RSP.number()] = Value::public(Shape::Frame(0));
        for register in PRESERVED {
            state.registers[register.number()].shape = Shape::Saved(register);
        }
        word.public_arguments().for_each(|(register, bits)| state.make_public(register, bits));
        state
    }

    pub fn call(&mut self, callee: Word) -> Result<(), Reason> {
        self.check_arguments(callee)?;
        let top = self.stack_pointer()?;
        self.frame.check_depth(top - 8)?;
        self.frame.touch(top - 8);
        self.frame.forget_below(top);
        for register in (0..16u32).map(|number| Register::RAX + number) {
            if register != Register::RSP && !PRESERVED.contains(&register) {
                self.registers[register.number()] = Value::STALE;
            }
        }
        (self.vectors, self.secret_flags) = ([[u128::MAX; 2]; 16], u32::MAX);
        callee.public_results().for_each(|(register, bits)| self.make_public(register, bits));
        // If the callee left nothing in st0 after all, the register is empty and cannot be read.
        if callee.has(Word::RETURNS_X87) {
            self.x87 = X87 { depth: 1, is_private: callee.has(Word::HIDES_X87) };
        }
        Ok(())
    }

    pub fn check_tail_call(&self, own: Word, callee: Word) -> Result<(), Reason> {
        self.check_restored()?;
        self.check_arguments(callee)?;
        if callee.0 & !own.0 & !Word::TAKES_ALL == 0 { Ok(()) } else { Err(Reason::TailCallResults) }
    }

    pub fn check_return(&self, own: Word) -> Result<(), Reason> {
        self.check_restored()?;
        if self.x87.depth > own.has(Word::RETURNS_X87).into() {
            return Err(Reason::X87Stack);
        }
        let x87 = (self.x87.is_private && !own.has(Word::HIDES_X87)).then_some(Register::ST0);
        self.first_private(own.public_results()).or(x87).map_or(Ok(()), |it| Err(Reason::PrivateResult(it)))
    }

    fn check_arguments(&self, callee: Word) -> Result<(), Reason> {
        if self.x87.depth != 0 {
            return Err(Reason::X87Stack);
        }
        self.first_private(callee.public_arguments()).map_or(Ok(()), |it| Err(Reason::PrivateArgument(it)))
    }

    fn check_restored(&self) -> Result<(), Reason> {
        if self.live_jumps != 0 {
            return Err(Reason::LiveJump);
        }
        if self.stack_pointer()? != 0 {
            return Err(Reason::NotRestored(Register::RSP));
        }
        let changed = PRESERVED.into_iter().find(|&register| self.register(register).shape != Shape::Saved(register));
        changed.map_or(Ok(()), |register| Err(Reason::NotRestored(register)))
    }

    fn first_private(&self, mut registers: impl Iterator<Item = (Register, u128)>) -> Option<Register> {
        registers.find(|&(register, bits)| self.secret_bits(register)[0] & bits != 0).map(|(register, _)| register)
    }

    fn make_public(&mut self, register: Register, bits: u128) {
        match register.is_gpr() {
            true => self.registers[register.number()] = Value::labelled(false),
            false => self.vectors[register.number()][0] &= !bits,
        }
    }
}
