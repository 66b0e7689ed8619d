//! Signal handlers see original addresses, and leave an interrupted sequence as they found it.

use std::io;
use std::rc::Rc;

use gate::{Registers, Task};

use super::process::Process;
use crate::record::{Ring, SIGNAL_WORD};

/// Offsets in `ucontext_t`.
const SAVED_STACK_POINTER: u64 = 160;
const SAVED_INSTRUCTION_POINTER: u64 = 168;
/// The most interruptions that are remembered. A handler that leaves by `siglongjmp` never removes its own.
const MOST_INTERRUPTIONS: usize = 1024;
const SYSCALL_SIZE: u64 = 2;

pub struct Interruption {
    stack_pointer: u64,
    /// Where the thread was, and where its handler is told that it was.
    real: u64,
    shown: u64,
    ring: Ring,
}

impl Interruption {
    pub fn is_in_moved_code(&self) -> bool {
        self.real != self.shown
    }
}

impl Process {
    pub fn enter_handler(&mut self, task: &mut Task) -> io::Result<()> {
        let registers = task.registers()?;
        let real = self.past_stubs(registers.rip)?;
        let shown = self.original(real);
        let ring = self.note(task.id().thread, SIGNAL_WORD, 0)?;
        self.interruptions.retain(|earlier| earlier.stack_pointer != registers.rsp);
        if self.interruptions.len() == MOST_INTERRUPTIONS {
            self.interruptions.remove(0);
        }
        self.interruptions.push(Rc::new(Interruption { stack_pointer: registers.rsp, real, shown, ring }));
        if shown == registers.rip { Ok(()) } else { task.set_registers(&Registers { rip: shown, ..registers }) }
    }

    /// Before `rt_sigreturn`. A context that we do not know is left alone: it leads to a stub, or to a trap.
    pub fn leave_handler(&mut self, task: &Task, context: u64) -> io::Result<()> {
        let saved = |offset| self.memory.word(context.wrapping_add(offset));
        // The kernel will not be able to read it either.
        let (Ok(stack_pointer), Ok(resumed)) = (saved(SAVED_STACK_POINTER), saved(SAVED_INSTRUCTION_POINTER)) else {
            return Ok(());
        };
        let Some(index) = self.interruptions.iter().position(|known| known.stack_pointer == stack_pointer) else {
            return Ok(());
        };
        let interruption = self.interruptions.remove(index);
        let Some(real) = self.place_to_resume(&interruption, resumed) else { return Ok(()) };
        if real != resumed {
            self.memory.write(context + SAVED_INSTRUCTION_POINTER, &real.to_le_bytes())?;
        }
        // If the handler has moved the thread, the path has to show why it goes on from there.
        if ![0, SYSCALL_SIZE].contains(&interruption.shown.wrapping_sub(resumed)) {
            return Ok(());
        }
        self.window(task.id().thread)?.set_ring(&self.memory, &interruption.ring)
    }

    /// None if the handler has sent the thread to another function.
    fn place_to_resume(&self, interruption: &Interruption, resumed: u64) -> Option<u64> {
        match (self.locate(interruption.shown), self.locate(resumed)) {
            _ if resumed == interruption.shown => Some(interruption.real),
            // The kernel steps back to restart a call, and a handler may step over a fault.
            (Some((image, before)), Some((same, after))) if image.number == same.number => {
                let code = &image.module.graph.code;
                let stays = code.family_at(before) == code.family_at(after) || after + SYSCALL_SIZE == before;
                image.module.translation.moved_of(after).filter(|_| stays).map(|offset| image.moved_address(offset))
            }
            (None, None) => Some(resumed),
            _ => None,
        }
    }

    /// Follows the jumps of stubs. A stub's onward jump may lie in another function, which would mislead an unwinder.
    fn past_stubs(&self, mut address: u64) -> io::Result<u64> {
        for _ in 0..2 {
            if self.locate(address).is_none() {
                break;
            }
            let (mut opcode, mut short, mut long) = ([0], [0], [0; 4]);
            self.memory.read(address, &mut opcode)?;
            address = address.wrapping_add_signed(match opcode {
                [0xeb] => {
                    self.memory.read(address + 1, &mut short).map(|()| 2 + i64::from(i8::from_le_bytes(short)))?
                }
                [0xe9] => self.memory.read(address + 1, &mut long).map(|()| 5 + i64::from(i32::from_le_bytes(long)))?,
                _ => 0,
            });
        }
        Ok(address)
    }
}
