//! One thread's ring and copies of return addresses, in the program's memory.

use std::io;

use gate::{Sysno, Task};

use super::memory::Memory;
use crate::record::{BASE_OFFSET, Ring, WINDOW_SIZE};

const HALF: u64 = 0xffff_ffff;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Window(u64);

/// What a window knows of the return address at one place on a stack.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Saved {
    Copy(u64),
    /// A stack that lies a multiple of 4 GiB away has used the same place since.
    Displaced,
    Nothing,
}

impl Window {
    pub fn map(task: &mut Task) -> io::Result<Self> {
        // The kernel puts nothing in this zone, so no other address gives a window away, and libraries stay together.
        let hint = gate::random_page_in(abi::PATH_ZONE)?;
        // MAP_STACK keeps huge pages away.
        let flags = libc::MAP_NORESERVE | libc::MAP_STACK;
        let start = task.map(hint, WINDOW_SIZE, libc::PROT_READ | libc::PROT_WRITE, flags).map_err(|error| {
            let advice = "each recorded thread needs 4 GiB of address space: see ulimit -v and vm.overcommit_memory";
            if error.raw_os_error().is_some() { error } else { io::Error::other(format!("{error}; {advice}")) }
        })?;
        task.inject(Sysno::madvise, &[start, WINDOW_SIZE, gate::bits(libc::MADV_DONTDUMP)])?;
        Ok(Self(start))
    }

    pub fn give_to(self, task: &mut Task) -> io::Result<()> {
        task.set_registers(&gate::Registers { gs_base: self.0 + BASE_OFFSET, ..task.registers()? })
    }

    pub fn ring(self, memory: &Memory) -> io::Result<Ring> {
        let mut ring = Ring::EMPTY;
        memory.read(self.0, &mut ring.0).map(|()| ring)
    }

    pub fn set_ring(self, memory: &Memory, ring: &Ring) -> io::Result<()> {
        memory.write(self.0, &ring.0)
    }

    pub fn saved(self, memory: &Memory, stack_pointer: u64) -> io::Result<Saved> {
        let word = |address: u64| memory.word(self.0 + BASE_OFFSET + (address & HALF));
        let (copy, owner) = (word(stack_pointer)?, word(stack_pointer.wrapping_sub(8))?);
        let is_alias_of = |word: u64, address: u64| word != address && word & HALF == address & HALF;
        // The other stack may be a word out of step with ours, so that its stack pointer was stored where our copy lay.
        Ok(if is_alias_of(owner, stack_pointer) || is_alias_of(copy, stack_pointer.wrapping_add(8)) {
            Saved::Displaced
        } else if copy == 0 {
            Saved::Nothing
        } else {
            Saved::Copy(copy)
        })
    }

    pub fn has_had_call_at(self, memory: &Memory, stack_pointer: u64) -> io::Result<bool> {
        Ok(memory.word(self.0 + BASE_OFFSET + (stack_pointer.wrapping_sub(8) & HALF))? == stack_pointer)
    }
}
