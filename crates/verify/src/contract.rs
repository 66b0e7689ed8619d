//! What compiled code and the runtime agree on, from runtime/abi/private.h. docs/internals/private-code.md explains it.

use abi::{narrow, private};
use iced_x86::Register;

/// Above `PUBLIC_END`, and below `REGIONS_END`, only the private region is mapped.
pub use abi::address_space::{REGION_BYTES as PUBLIC_END, REGIONS_END};
pub use abi::private::{PREFIX_BYTES, PRIVATE_MAGIC as MAGIC, THREAD_BYTES};

pub const MAGIC_DISTANCE: u64 = private::PRIVATE_MAGIC_OFFSET.unsigned_abs();
pub const WORD_DISTANCE: u64 = private::PRIVATE_WORD_OFFSET.unsigned_abs();

pub const ADDRESS_SECTION: &str = "bailey_private_addresses";
pub const TRUSTED_SECTION: &str = "bailey_trusted";
pub const BRANCHING_SECTION: &str = "bailey_may_branch";
pub const RUNTIME_PREFIX: &[u8] = b"__bailey_";
pub const THREAD: &[u8] = b"__bailey_private_thread";
pub const PORTAL: &[u8] = b"__bailey_private_portal";
pub const BAD_CALL: &[u8] = b"__bailey_private_bad_call";
pub const LEAVE_JUMPS: &[u8] = b"__bailey_private_leave_jumps";

/// Whether a portal tells of the memory that it reads: by the calls of its comparison, an address or `errno`.
pub fn tells_of_memory(portal: &[u8]) -> bool {
    let name = portal.strip_prefix(b"__bailey_private_").unwrap_or_default();
    match name.strip_prefix(b"__isoc23_").unwrap_or(name) {
        b"qsort" | b"strdup" | b"strndup" | b"mbstowcs" | b"wcstombs" => true,
        b"strtok_r" => false,
        other => other.starts_with(b"strto"),
    }
}

/// The arguments that a portal takes as private, but then tells of by an address or by `errno`.
pub fn arguments_told_by(portal: &[u8]) -> &'static [Register] {
    match portal.strip_prefix(b"__bailey_private_").unwrap_or_default() {
        b"malloc" | b"strdup_of_public" => &[Register::RDI],
        b"realloc" => &[Register::RSI],
        b"reallocarray" => &[Register::RSI, Register::RDX],
        b"strndup_of_public" | b"calloc" | b"aligned_alloc" | b"memalign" | b"mlock" | b"munlock" | b"getentropy" => {
            &[Register::RDI, Register::RSI]
        }
        b"getrandom" => &[Register::RDI, Register::RSI, Register::EDX],
        _ => &[],
    }
}

pub const PRESERVED: [Register; 6] =
    [Register::RBX, Register::RBP, Register::R12, Register::R13, Register::R14, Register::R15];
const INTEGER_ARGUMENTS: [Register; 7] =
    [Register::RDI, Register::RSI, Register::RDX, Register::RCX, Register::R8, Register::R9, Register::R10];
const LOW_WORD: u128 = u64::MAX as u128;

/// A function's label word. Each bit that is set asks more of a caller, so a union stands for either function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word(pub u32);

impl Word {
    pub const TAKES_BUFFER: u32 = narrow(private::TAKES_BUFFER);
    pub const TAKES_FIRST_FLOAT: u32 = narrow(private::TAKES_FIRST_FLOAT);
    pub const TAKES_ALL: u32 = narrow(private::TAKES_ALL);
    pub const HIDES_X87: u32 = narrow(private::HIDES_X87);
    pub const RETURNS_X87: u32 = narrow(private::RETURNS_X87);
    pub const RETURNS_TWICE: u32 = narrow(private::RETURNS_TWICE);
    pub const KNOWN: u32 = Self::TAKES_ALL | narrow(private::HIDES_ALL) | Self::RETURNS_X87 | Self::RETURNS_TWICE;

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
            (narrow(private::HIDES_RAX), Register::RAX, LOW_WORD),
            (narrow(private::HIDES_RDX), Register::RDX, LOW_WORD),
            (narrow(private::HIDES_XMM0), Register::XMM0, LOW_WORD),
            (narrow(private::HIDES_XMM1), Register::XMM1, LOW_WORD),
            (narrow(private::HIDES_VECTOR), Register::XMM0, !LOW_WORD),
        ];
        results.into_iter().filter(move |&(hides, ..)| !self.has(hides)).map(|(_, register, bits)| (register, bits))
    }
}
