//! One thread's record, in the program's memory.

use std::io;

use gate::{PAGE_BYTES, Sysno, Task};

use super::memory::Memory;
use crate::record::{BASE_OFFSET, MASK, Ring};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Window {
    start: u64,
    /// How many bytes of stack it has copies for, a power of two. Addresses that differ by a multiple share a place.
    pub span: u64,
}

/// What a window knows of the return address at one place on a stack.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Saved {
    Copy(u64),
    /// The return address at this other address has taken its place.
    Displaced(u64),
    Nothing,
}

impl Window {
    pub fn map(task: &mut Task, memory: &Memory, span: u64) -> io::Result<Self> {
        // The kernel puts nothing in this zone, so no other address gives a window away, and libraries stay together.
        let hint = gate::random_page_in(abi::PATH_ZONE)?;
        let size = (BASE_OFFSET + 2 * span).next_multiple_of(PAGE_BYTES);
        // MAP_STACK keeps huge pages away.
        let flags = libc::MAP_NORESERVE | libc::MAP_STACK;
        let start = task.map(hint, size, libc::PROT_READ | libc::PROT_WRITE, flags).map_err(|error| {
            let advice = "of address space for a thread's record: see ulimit -v and vm.overcommit_memory";
            let explained = || io::Error::new(error.kind(), format!("{error}; it needs {} KiB {advice}", size >> 10));
            if error.raw_os_error().is_some() { error } else { explained() }
        })?;
        task.inject(Sysno::madvise, &[start, size, gate::bits(libc::MADV_DONTDUMP)])?;
        let window = Self { start, span };
        memory.write(window.field(MASK), &window.mask().to_le_bytes()).map(|()| window)
    }

    pub fn give_to(self, task: &mut Task) -> io::Result<()> {
        task.set_registers(&gate::Registers { gs_base: self.start + BASE_OFFSET, ..task.registers()? })
    }

    /// The address of an offset that record.rs names.
    pub fn field(self, offset: usize) -> u64 {
        self.start + offset as u64
    }

    pub fn ring(self, memory: &Memory) -> io::Result<Ring> {
        let mut ring = Ring::EMPTY;
        memory.read(self.start, &mut ring.0).map(|()| ring)
    }

    pub fn set_ring(self, memory: &Memory, ring: &Ring) -> io::Result<()> {
        memory.write(self.start, &ring.0)
    }

    pub fn saved(self, memory: &Memory, stack_pointer: u64) -> io::Result<Saved> {
        let place = self.start + BASE_OFFSET + 2 * (stack_pointer & self.mask());
        Ok(match memory.word(place + 8)? {
            0 => Saved::Nothing,
            owner if owner == stack_pointer => Saved::Copy(memory.word(place)?),
            owner => Saved::Displaced(owner),
        })
    }

    fn mask(self) -> u64 {
        self.span - 8
    }
}
