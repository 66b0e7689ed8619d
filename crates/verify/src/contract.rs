//! The numbers and names of runtime/abi/private.h. docs/private-code.md explains them.

use iced_x86::Register;

pub const MAGIC: u64 = 0xcc9d_17a7_e5b1_f40f;
pub const PREFIX_BYTES: u64 = 16;
pub const MAGIC_DISTANCE: u64 = 8;
pub const WORD_DISTANCE: u64 = 12;

/// Above this, and below `REGIONS_END`, only the private region is mapped.
pub const PUBLIC_END: u64 = 1 << 32;
pub const REGIONS_END: u64 = 1 << 34;

pub const ADDRESS_SECTION: &str = "bailey_private_addresses";
pub const RUNTIME_PREFIX: &[u8] = b"__bailey_";
pub const THREAD: &[u8] = b"__bailey_private_thread";
pub const THREAD_BYTES: u64 = 16;
pub const PORTAL: &[u8] = b"__bailey_private_portal";
pub const BAD_CALL: &[u8] = b"__bailey_private_bad_call";
pub const LEAVE_JUMPS: &[u8] = b"__bailey_private_leave_jumps";

pub const PRESERVED: [Register; 6] =
    [Register::RBX, Register::RBP, Register::R12, Register::R13, Register::R14, Register::R15];
const INTEGER_ARGUMENTS: [Register; 7] =
    [Register::RDI, Register::RSI, Register::RDX, Register::RCX, Register::R8, Register::R9, Register::R10];
const LOW_WORD: u128 = u64::MAX as u128;

/// A function's label word. Each bit that is set asks more of a caller, so a union stands for either function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word(pub u32);

impl Word {
    pub const TAKES_BUFFER: u32 = 0x40;
    pub const TAKES_FIRST_FLOAT: u32 = 0x100;
    pub const TAKES_ALL: u32 = 0xff7f;
    pub const HIDES_X87: u32 = 0x20_0000;
    pub const RETURNS_X87: u32 = 0x40_0000;
    pub const RETURNS_TWICE: u32 = 0x100_0000;
    pub const KNOWN: u32 = 0x17f_ff7f;

    pub fn has(self, bit: u32) -> bool {
        self.0 & bit != 0
    }

    /// The registers that the function takes for public, with the bits of each.
    pub fn public_arguments(self) -> impl Iterator<Item = (Register, u128)> {
        let integers = (0..).zip(INTEGER_ARGUMENTS).map(|(index, register)| (1 << index, register));
        let floats = (0..8u32).map(|index| (Self::TAKES_FIRST_FLOAT << index, Register::XMM0 + index));
        integers.chain(floats).filter(move |&(bit, _)| self.has(bit)).map(|(_, register)| (register, LOW_WORD))
    }

    /// The same for what it promises to be public when it returns.
    pub fn public_results(self) -> impl Iterator<Item = (Register, u128)> {
        let results = [
            (0x1_0000, Register::RAX, LOW_WORD),
            (0x2_0000, Register::RDX, LOW_WORD),
            (0x4_0000, Register::XMM0, LOW_WORD),
            (0x8_0000, Register::XMM1, LOW_WORD),
            (0x10_0000, Register::XMM0, !LOW_WORD),
        ];
        results.into_iter().filter(move |&(hides, ..)| !self.has(hides)).map(|(_, register, bits)| (register, bits))
    }
}
