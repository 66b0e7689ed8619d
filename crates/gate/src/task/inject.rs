//! Makes a stopped task run a system call of ours, and puts it back as it was.

use std::io;

use super::{Position, Task};
use crate::call::bits;
use crate::kernel::events::Event;
use crate::kernel::memory;
use crate::kernel::ptrace::{self, CODE_SEGMENT_64, CallStop, NO_CALL, Resume};
use crate::space::pages;
use crate::{Registers, Sysno};

const SYSCALL: [u8; 2] = [0x0f, 0x05];

impl Task<'_> {
    /// Runs a call that does not block, fork or exec, and gives its result or negated errno. No judge sees it. Nor
    /// do the program's own seccomp filters, unless it needs its sixth argument. Missing arguments are zero.
    pub fn inject(&mut self, call: Sysno, arguments: &[u64]) -> io::Result<i64> {
        let saved = self.registers()?;
        if self.position == Position::Elsewhere || saved.cs != CODE_SEGMENT_64 {
            return Err(io::Error::other("a system call cannot be injected here"));
        }
        if self.position == Position::Interrupted {
            self.space.call_instruction = Some(self.instruction_at(Some(saved.rip.wrapping_sub(2)))?);
        }
        let thread = self.id.thread;
        let mask = ptrace::signal_mask(thread)?;
        ptrace::set_signal_mask(thread, !0)?;
        let result = match self.position {
            Position::AfterExec => self.call_at_entry_point(&saved, call, arguments)?,
            Position::BeforeCall => self.call_before_held_one(&saved, call, arguments)?,
            _ => self.call_from(self.known_instruction()?, &saved, call, arguments)?,
        };
        if let (Sysno::mmap, Ok(start), &[_, size, ..]) = (call, u64::try_from(result), arguments) {
            self.space.give_to_runtime(&pages(start, size));
        }
        self.set_registers(&saved)?;
        ptrace::set_signal_mask(thread, mask)?;
        // Only this makes the kernel look again for signals, and for a group stop that the task has run through.
        ptrace::interrupt(thread)?;
        Ok(result)
    }

    /// As [`Self::inject`], with an errno as an error.
    pub fn inject_checked(&mut self, call: Sysno, arguments: &[u64]) -> io::Result<u64> {
        let result = self.inject(call, arguments)?;
        u64::try_from(result).map_err(|_| {
            let error = io::Error::from_raw_os_error(i32::try_from(-result).unwrap_or(libc::EINVAL));
            io::Error::new(error.kind(), format!("{call} failed in the program: {error}"))
        })
    }

    /// Maps unshared, anonymous memory in the program.
    pub fn map(&mut self, address: u64, size: u64, protection: i32, flags: i32) -> io::Result<u64> {
        let flags = flags | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        self.inject_checked(Sysno::mmap, &[address, size, bits(protection), bits(flags), u64::MAX, 0])
    }

    /// Just after exec no `syscall` instruction is known, so one is patched in for a moment. No other thread exists to
    /// see it.
    fn call_at_entry_point(&mut self, saved: &Registers, call: Sysno, arguments: &[u64]) -> io::Result<i64> {
        let mut original = [0; 2];
        self.read(saved.rip, &mut original)?;
        memory::patch(self.id.thread, saved.rip, &SYSCALL)?;
        let result = self.call_from(saved.rip, saved, call, arguments)?;
        memory::patch(self.id.thread, saved.rip, &original)?;
        Ok(result)
    }

    fn call_before_held_one(&mut self, saved: &Registers, call: Sysno, arguments: &[u64]) -> io::Result<i64> {
        let instruction = self.known_instruction()?;
        self.cancel_call()?;
        let result = self.call_from(instruction, saved, call, arguments)?;
        self.set_registers(&Registers { rip: saved.rip - 2, rax: saved.orig_rax, orig_rax: NO_CALL, ..*saved })?;
        while self.step()? != Event::Held {}
        Ok(result)
    }

    /// Moves from before a call to after it, without running it.
    fn cancel_call(&mut self) -> io::Result<()> {
        ptrace::skip_call(self.id.thread, -i64::from(libc::ENOSYS))?;
        self.finish_call().map(drop)
    }

    fn known_instruction(&self) -> io::Result<u64> {
        self.instruction_at(self.space.call_instruction)
    }

    fn instruction_at(&self, address: Option<u64>) -> io::Result<u64> {
        let mut bytes = SYSCALL;
        // Code that cannot be read is taken to be as it was when it ran.
        let is_intact = |&address: &u64| self.read(address, &mut bytes).is_err() || bytes == SYSCALL;
        address.filter(is_intact).ok_or_else(|| io::Error::other("no syscall instruction is known"))
    }

    fn call_from(&mut self, at: u64, base: &Registers, call: Sysno, arguments: &[u64]) -> io::Result<i64> {
        let [rdi, rsi, rdx, r10, r8, r9] = std::array::from_fn(|index| arguments.get(index).copied().unwrap_or(0));
        let rax = bits(call.id());
        let is_anonymous = call == Sysno::mmap && r10 & bits(libc::MAP_ANONYMOUS) != 0;
        let r9 = if arguments.len() < 6 || is_anonymous { abi::gate::ADDED_CALL } else { r9 };
        self.set_registers(&Registers { rip: at, rax, orig_rax: NO_CALL, rdi, rsi, rdx, r10, r8, r9, ..*base })?;
        self.finish_call()
    }

    /// Runs to the end of the current or next call.
    pub(crate) fn finish_call(&mut self) -> io::Result<i64> {
        loop {
            if self.step()? == Event::CallEdge && matches!(ptrace::call_stop(self.id.thread)?, CallStop::Exit(_)) {
                return Ok(self.registers()?.rax.cast_signed());
            }
        }
    }

    /// Runs to the next stop at a call, with signals blocked.
    fn step(&mut self) -> io::Result<Event> {
        let mut signal = 0;
        loop {
            ptrace::resume(self.id.thread, Resume::ToCallEdge, signal)?;
            signal = match self.events.next_of(self.id.thread)? {
                event @ (Event::Held | Event::CallEdge) => return Ok(event),
                Event::Signal(libc::SIGSTOP) => libc::SIGSTOP,
                Event::Signal(number) => {
                    return Err(io::Error::other(format!("an injected system call raised signal {number}")));
                }
                _ => 0,
            };
        }
    }
}
