//! What it means when a thread meets one of the rewriter's traps.

use std::io;

use gate::{Registers, Signal, Task};

use super::process::Process;
use super::stacks::MOST_SPAN;
use super::window::Saved;
use crate::record::ARRIVAL_WORD;
use crate::translate::Leaving;

/// A finding that is judged at once. By the next sensitive call, harmless calls could have pushed it out of the ring.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trap {
    /// The return or tail call at `from` found `to` as its return address, where the call had left `expected`.
    /// The path does not have this edge.
    Diverted { from: u64, to: u64, expected: Option<u64> },
    /// The `longjmp` at `from` would go to `to`, by contents that no `setjmp` left in its buffer.
    LongJump { from: u64, to: u64 },
    /// Control entered original code where the graph has no target. The path ends with that arrival.
    Stray,
}

pub enum Cause {
    /// The signal is the program's own.
    Program,
    Harmless,
    Suspect(Trap),
}

impl Process {
    pub fn explain(&mut self, task: &mut Task, signal: &Signal) -> io::Result<Cause> {
        let is_trap = signal.number == libc::SIGTRAP && signal.code == libc::SI_KERNEL;
        // Control that lands inside a stub runs the bytes of a displacement.
        let is_fault = matches!(signal.number, libc::SIGSEGV | libc::SIGILL | libc::SIGBUS) && signal.code > 0;
        if !is_trap && !is_fault {
            return Ok(Cause::Program);
        }
        let registers = task.registers()?;
        let at = registers.rip.wrapping_sub(is_trap.into());
        if let Some((image, offset)) = self.locate_moved(at).filter(|_| is_trap) {
            let Some(leaving) = image.module.translation.mismatch_trap(offset) else { return Ok(Cause::Program) };
            return match leaving {
                Leaving::LongJump => self.explain_long_jump(task.id().thread, self.original(at), &registers),
                _ => self.explain_mismatch(task, self.original(at), registers.rsp, leaving),
            };
        }
        let Some((image, address)) = self.locate(at) else { return Ok(Cause::Program) };
        let translation = &image.module.translation;
        let mut go_to = |offset| task.set_registers(&Registers { rip: image.moved_address(offset), ..registers });
        if let Some(offset) = translation.cramped_landing(address).filter(|_| is_trap) {
            return go_to(offset).map(|()| Cause::Harmless);
        }
        // A call faults when the stack is full, or its target is no address at all.
        if is_fault && self.is_call(at)? {
            return Ok(Cause::Program);
        }
        translation.moved_of(address).map_or(Ok(()), go_to)?;
        self.note(task.id().thread, ARRIVAL_WORD, at)?;
        Ok(Cause::Suspect(Trap::Stray))
    }

    fn explain_mismatch(
        &mut self,
        task: &mut Task,
        from: u64,
        stack_pointer: u64,
        leaving: Leaving,
    ) -> io::Result<Cause> {
        let to = self.memory.word(stack_pointer)?;
        let thread = self.thread(task.id().thread)?;
        let mut own = thread.windows().map(|window| window.saved(&self.memory, stack_pointer));
        let saved = own.find(|saved| !matches!(saved, Ok(Saved::Nothing))).unwrap_or(Ok(Saved::Nothing))?;
        drop(own);
        let expected = match saved {
            Saved::Copy(copy) if copy == to => return Ok(Cause::Harmless),
            Saved::Copy(copy) => Some(copy),
            // Only the unwind table says that a jump has a return address under it, and assembly's can be wrong.
            _ if leaving == Leaving::TailCall => return Ok(Cause::Harmless),
            Saved::Displaced(other) => {
                // The least span in which the two have places of their own.
                let span = 2 << (other ^ stack_pointer).trailing_zeros();
                task.discard_signal();
                return if span > MOST_SPAN { Ok(()) } else { self.widen(task, span) }.map(|()| Cause::Harmless);
            }
            Saved::Nothing => None,
        };
        // A fiber may have made the call on another thread. Threads' own stacks share places all the time, so for
        // those a place that is taken proves nothing.
        let may_be_fiber = !thread.stack.contains(&stack_pointer);
        for window in self.all_windows().filter(|&window| thread.windows().all(|own| own != window)) {
            match window.saved(&self.memory, stack_pointer)? {
                Saved::Copy(copy) if copy == to => return Ok(Cause::Harmless),
                Saved::Displaced(_) if may_be_fiber => return Ok(Cause::Harmless),
                _ => {}
            }
        }
        Ok(Cause::Suspect(Trap::Diverted { from, to, expected }))
    }

    fn is_call(&self, address: u64) -> io::Result<bool> {
        let mut opcode = [0; 2];
        self.memory.read(address, &mut opcode)?;
        Ok(matches!(opcode, [0xe8, _] | [0xff, 0xd0..=0xd7] | [0x41, 0xff]))
    }
}
