//! Judges a `longjmp` whose buffer has no seal in its thread's window. See translate/jump_buffers.rs.

use std::io;

use gate::Registers;

use super::process::Process;
use super::traps::{Cause, Trap};
use crate::record::{BUFFER_PLACE, BUFFER_STACK, buffer_field, seal_field};

/// glibc hides the pointers in a buffer with the word at this offset from the FS base, and a rotation.
const POINTER_GUARD: u64 = 0x30;
const ROTATION: u32 = 17;

impl Process {
    pub fn explain_long_jump(&self, thread: i32, from: u64, registers: &Registers) -> io::Result<Cause> {
        let buffer = registers.rdi;
        let saved = |offset: u8| self.memory.word(buffer.wrapping_add(offset.into()));
        let place = saved(BUFFER_PLACE)?;
        let seal = seal_field(buffer, place, saved(BUFFER_STACK)?);
        let (mut is_known, mut is_sealed) = (false, false);
        for window in self.all_windows() {
            if self.memory.word(window.field(buffer_field(buffer)))? == buffer {
                is_known = true;
                is_sealed |= self.memory.word(window.field(seal))? & 0xff != 0;
            }
        }
        let to = place.rotate_right(ROTATION) ^ self.memory.word(registers.fs_base.wrapping_add(POINTER_GUARD))?;
        // A library may have filled the buffer since. One that no recorded `setjmp` was given is a library's too, or a
        // copy, and its jump is judged by the path alone.
        let is_librarys = || [to, place].iter().any(|&to| self.locate(to).is_none() && self.follows_call(to));
        if is_known && !is_sealed && !is_librarys() {
            return Ok(Cause::Suspect(Trap::LongJump { from, to }));
        }
        self.memory.write(self.window(thread)?.field(seal), &[1]).map(|()| Cause::Harmless)
    }

    /// Whether the bytes before an address are a direct call, or one through an import's slot.
    fn follows_call(&self, address: u64) -> bool {
        let mut bytes = [0; 2];
        self.memory.read(address.wrapping_sub(6), &mut bytes).is_ok() && matches!(bytes, [_, 0xe8] | [0xff, 0x15])
    }
}
