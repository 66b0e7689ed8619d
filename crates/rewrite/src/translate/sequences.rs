//! The code that appends to the ring, and that copies and checks return addresses.
//!
//! A signal may come at any point. The monitor puts the ring's page back when the handler returns.

use super::assembler::{Operand, Reg, SHORT_JUMP, Width};
use super::liveness::Live;
use super::{Leaving, Relocatable, Site, SiteKind, TRAP, Translation, narrow};
use crate::record::{MASK, NEXT, SPILLS, TARGETS, WORDS};

/// `lahf; seto %al`, and `add $127, %al; sahf`.
const SAVE_FLAGS: [u8; 4] = [0x9f, 0x0f, 0x90, 0xc0];
const RESTORE_FLAGS: [u8; 3] = [0x04, 0x7f, 0x9e];
/// No sequence borrows so many registers that it needs this one.
const LAST_SPILL: Operand = Operand::Field(SPILLS + 24);

/// Hands out scratch registers, and leaves all that is live as it was.
pub struct Sequence<'a> {
    pub output: &'a mut Translation,
    live: Live,
    in_use: Live,
    spilled: Vec<Reg>,
}

/// A branch that is taken when a return address differs from its copy. Its target is yet to be written.
#[must_use]
pub struct Mismatch {
    after_branch: Option<u32>,
    leaving: Leaving,
}

impl<'a> Sequence<'a> {
    pub fn new(output: &'a mut Translation, live: Live) -> Self {
        let in_use = if live.meets(Live::FLAGS) { Live::of(Reg::RAX) } else { Live::default() };
        Self { output, live, in_use, spilled: Vec::new() }
    }

    /// For code that changes the flags. If they are live, `rax` holds them meanwhile.
    pub fn keeping_flags(&mut self, write: impl FnOnce(&mut Relocatable)) {
        let code = &mut self.output.moved;
        if !self.live.meets(Live::FLAGS) {
            return write(code);
        }
        code.store(LAST_SPILL, Reg::RAX);
        code.put(&SAVE_FLAGS);
        write(code);
        code.put(&RESTORE_FLAGS);
        code.load(Reg::RAX, LAST_SPILL);
    }

    /// Keeps a register from being handed out.
    pub fn reserve(&mut self, register: Reg) {
        self.in_use |= Live::of(register);
    }

    /// Gives a scratch register, which keeps its value until the caller writes it.
    pub fn borrow(&mut self) -> Reg {
        let register = Reg::free(self.live | self.in_use).unwrap_or_else(|| {
            let register = Reg::free(self.in_use).expect("no sequence needs nine registers");
            self.output.moved.store(Operand::Field(SPILLS + 8 * self.spilled.len()), register);
            self.spilled.push(register);
            register
        });
        self.reserve(register);
        register
    }

    pub fn finish(self) {
        for (index, &register) in self.spilled.iter().enumerate() {
            self.output.moved.load(register, Operand::Field(SPILLS + 8 * index));
        }
    }

    /// Overwrites `scratch`.
    pub fn append(&mut self, kind: SiteKind, original: u32, target: Option<Reg>, scratch: Reg) {
        let (code, sites) = (&mut self.output.moved, &mut self.output.sites);
        // Loads a whole word, which the processor forwards from the last store sooner than a byte.
        code.instruction(Width::Narrow, &[0x8b], scratch, Operand::Field(NEXT));
        if let Some(target) = target {
            code.store(Operand::Element(TARGETS, scratch, 3), target);
        }
        code.instruction(Width::Narrow, &[0xc7], Reg(0), Operand::Element(WORDS, scratch, 2));
        let number = narrow(sites.len());
        sites.push(Site { kind, original, word: code.here() });
        code.put(&number.to_le_bytes());
        if self.live.meets(Live::FLAGS) {
            code.instruction(Width::Narrow, &[0x8d], scratch, Operand::Member(scratch, 1));
            code.instruction(Width::Byte, &[0x0f, 0xb6], scratch, Operand::Register(scratch));
        } else {
            code.instruction(Width::Byte, &[0xfe], Reg(0), Operand::Register(scratch));
        }
        code.instruction(Width::Narrow, &[0x89], scratch, Operand::Field(NEXT));
    }

    /// Leaves the return address in `register`, and overwrites `scratch`.
    pub fn copy_return_address(&mut self, register: Reg, scratch: Reg) {
        self.load_return_address(register, scratch);
        self.output.moved.store(Operand::Copy(scratch), register);
        self.output.moved.store(Operand::CopyOwner(scratch), Reg::RSP);
    }

    /// For one that has just been stored at the address in `place`. Overwrites `scratch`.
    pub fn copy_moved_return_address(&mut self, value: Reg, place: Reg, scratch: Reg) {
        self.find_copy(scratch, place);
        self.output.moved.store(Operand::Copy(scratch), value);
        self.output.moved.store(Operand::CopyOwner(scratch), place);
    }

    fn load_return_address(&mut self, register: Reg, offset: Reg) {
        self.output.moved.load(register, Operand::StackTop);
        self.find_copy(offset, Reg::RSP);
    }

    fn find_copy(&mut self, offset: Reg, address: Reg) {
        self.output.moved.instruction(Width::Narrow, &[0x8b], offset, Operand::Field(MASK));
        self.keeping_flags(|code| code.instruction(Width::Narrow, &[0x23], offset, Operand::Register(address)));
    }

    /// Compares the return address with its copy. Neither register may be `rcx`.
    pub fn check_return_address(&mut self, register: Reg, scratch: Reg, leaving: Leaving) -> Mismatch {
        self.load_return_address(register, scratch);
        let code = &mut self.output.moved;
        if !self.live.meets(Live::FLAGS) {
            code.instruction(Width::Wide, &[0x3b], register, Operand::Copy(scratch));
            code.put(&[0x75, 0]);
            return Mismatch { after_branch: Some(code.here()), leaving };
        }
        // Assembly may return a result in the flags. `not`, `lea` and `jrcxz` leave them alone.
        code.store(LAST_SPILL, Reg::RCX);
        code.load(Reg::RCX, Operand::Copy(scratch));
        code.instruction(Width::Wide, &[0xf7], Reg(2), Operand::Register(Reg::RCX));
        code.instruction(Width::Wide, &[0x8d], Reg::RCX, Operand::SumAndOne(Reg::RCX, register));
        code.put(&[0xe3, 1]);
        self.output.mismatch_traps.push((code.here(), leaving));
        code.put(&[TRAP]);
        code.load(Reg::RCX, LAST_SPILL);
        Mismatch { after_branch: None, leaving }
    }
}

impl Mismatch {
    /// Writes the trap for a mismatch. It follows the transfer, so the usual case takes no branch. If the monitor finds
    /// nothing wrong, the code goes on.
    pub fn write_trap(self, output: &mut Translation) {
        let Some(resume) = self.after_branch else { return };
        let code = &mut output.moved;
        let distance = i8::try_from(code.here() - resume).expect("a sequence is short");
        code.bytes[resume as usize - 1] = distance.to_le_bytes()[0];
        output.mismatch_traps.push((code.here(), self.leaving));
        code.put(&[TRAP, SHORT_JUMP, (-distance - 3).to_le_bytes()[0]]);
    }
}
