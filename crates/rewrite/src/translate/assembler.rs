//! Encodes the few instructions that the sequences are made of.

use iced_x86::Register;

use super::liveness::Live;
use super::{Relocatable, narrow};
use crate::record::BASE_OFFSET;

pub const CALL: u8 = 0xe8;
pub const JUMP: u8 = 0xe9;
pub const SHORT_JUMP: u8 = 0xeb;
const GS: u8 = 0x65;
const ADDRESS_32: u8 = 0x67;
const REX: u8 = 0x40;
const REX_W: u8 = 0x48;

/// A general register, by its number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Reg(pub u8);

impl Reg {
    pub const RAX: Self = Self(0);
    pub const RCX: Self = Self(1);
    pub const RSP: Self = Self(4);
    pub const RDI: Self = Self(7);
    pub const R10: Self = Self(10);
    pub const R11: Self = Self(11);
    /// The registers that a sequence may use. The unwinder restores the others for a landing pad, which liveness does
    /// not follow.
    const SCRATCH: [u8; 9] = [11, 10, 0, 1, 2, 6, 7, 8, 9];

    pub fn holding(part: Register) -> Option<Self> {
        let whole = part.full_register();
        whole.is_gpr64().then(|| Self(whole.number().to_le_bytes()[0]))
    }

    pub fn free(live: Live) -> Option<Self> {
        Self::SCRATCH.into_iter().map(Self).find(|&register| !live.meets(Live::of(register)))
    }
}

/// A base must be a scratch register: the encodings differ for `rsp`, `rbp`, `r12` and `r13`.
#[derive(Clone, Copy)]
pub enum Operand {
    Register(Reg),
    /// `(%rsp)`.
    StackTop,
    /// The copy of a stack word, given a register with the masked bits of its address.
    Copy(Reg),
    /// The word after that copy, which holds the whole stack pointer.
    CopyOwner(Reg),
    /// At this offset in the ring's page.
    Field(usize),
    /// An element of the array at this offset, with the logarithm of its size.
    Element(usize, Reg, u8),
    /// One more than the sum of two registers.
    SumAndOne(Reg, Reg),
    /// At a small offset from a register.
    Member(Reg, u8),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Width {
    Byte,
    /// Of 32 bits, or as the opcode says.
    Narrow,
    Wide,
}

impl Relocatable {
    pub fn here(&self) -> u32 {
        narrow(self.bytes.len())
    }

    pub fn put(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    /// Makes the short branch that ends at `from` lead here.
    pub fn end_short_branch(&mut self, from: u32) {
        let distance = i8::try_from(self.here() - from).expect("a sequence is short");
        self.bytes[from as usize - 1] = distance.to_le_bytes()[0];
    }

    pub fn load(&mut self, register: Reg, from: Operand) {
        self.instruction(Width::Wide, &[0x8b], register, from);
    }

    pub fn store(&mut self, to: Operand, register: Reg) {
        self.instruction(Width::Wide, &[0x89], register, to);
    }

    /// `register` stands for the opcode's extension where it has one.
    pub fn instruction(&mut self, width: Width, opcode: &[u8], register: Reg, operand: Operand) {
        let (prefixes, index, base): (&[u8], _, _) = match operand {
            Operand::Register(base) | Operand::Member(base, _) => (&[], 0, base.0),
            Operand::StackTop => (&[], 0, 0),
            Operand::Copy(base) | Operand::CopyOwner(base) => (&[GS], base.0, base.0),
            Operand::Field(_) => (&[GS], 0, 0),
            Operand::Element(_, index, _) => (&[GS], index.0, 0),
            Operand::SumAndOne(base, index) => (&[], index.0, base.0),
        };
        self.put(prefixes);
        let rex = if width == Width::Wide { REX_W } else { REX } | register.0 >> 3 << 2 | index >> 3 << 1 | base >> 3;
        // Without a prefix, `sil` and `dil` would be `dh` and `bh`.
        if rex != REX || width == Width::Byte {
            self.put(&[rex]);
        }
        self.put(opcode);
        let (register, index, base) = ((register.0 & 7) << 3, (index & 7) << 3, base & 7);
        match operand {
            Operand::Register(_) => self.put(&[0xc0 | register | base]),
            Operand::StackTop => self.put(&[0x04 | register, 0x24]),
            Operand::Copy(_) => self.put(&[0x04 | register, index | base]),
            Operand::CopyOwner(_) => self.put(&[0x44 | register, index | base, 8]),
            Operand::Member(_, offset) => self.put(&[0x40 | register | base, offset]),
            Operand::SumAndOne(..) => self.put(&[0x44 | register, index | base, 1]),
            Operand::Field(offset) => self.put_field([0x04 | register, 0x25], offset),
            Operand::Element(offset, _, scale) => self.put_field([0x04 | register, scale << 6 | index | 5], offset),
        }
    }

    fn put_field(&mut self, form: [u8; 2], offset: usize) {
        self.put(&form);
        self.put(&narrow(offset).wrapping_sub(narrow(BASE_OFFSET)).to_le_bytes());
    }

    /// Makes the displacement at `at`, in an instruction that ends here, lead to an offset from the original's start.
    pub fn aim_at_original(&mut self, at: u32, offset: i64) -> Option<()> {
        let distance = i32::try_from(offset.checked_sub(self.here().into())?).ok()?;
        self.bytes[at as usize..][..4].copy_from_slice(&distance.to_le_bytes());
        self.displacements.push(at);
        Some(())
    }

    /// Turns the bytes of an indirect call or jump into a load of its target.
    pub fn load_target(&mut self, register: Reg, transfer: &[u8]) {
        let opcode = transfer.iter().position(|&byte| byte == 0xff).expect("no prefix is 0xff");
        let (prefixes, operand) = (&transfer[..opcode], &transfer[opcode + 1..]);
        self.bytes.extend([0x64, ADDRESS_32].iter().filter(|prefix| prefixes.contains(prefix)));
        let extensions = prefixes.last().filter(|&&last| last & 0xf0 == REX).map_or(0, |rex| rex & 3);
        self.put(&[REX_W | register.0 >> 3 << 2 | extensions, 0x8b, operand[0] & 0xc7 | (register.0 & 7) << 3]);
        self.put(&operand[1..]);
    }

    /// Turns the bytes of a store of a whole register into a `lea` of its address.
    pub fn load_destination(&mut self, register: Reg, store: &[u8]) {
        let opcode = store.iter().position(|&byte| byte == 0x89).expect("no prefix is 0x89");
        let (extensions, operand) = (store[opcode - 1] & 3, &store[opcode + 1..]);
        self.put(&[REX_W | register.0 >> 3 << 2 | extensions, 0x8d, operand[0] & 0xc7 | (register.0 & 7) << 3]);
        self.put(&operand[1..]);
    }
}

/// `call *%register` or `jmp *%register`.
pub fn through_register(is_call: bool, register: Reg) -> Vec<u8> {
    let prefix = (register.0 >= 8).then_some(REX | 1);
    prefix.into_iter().chain([0xff, if is_call { 0xd0 } else { 0xe0 } | register.0 & 7]).collect()
}
