//! A system call that is being held.

use crate::Sysno;

/// `madvise` with this advice is held in every mode, and shown to the judges. The kernel answers it with EINVAL.
pub(crate) const MONITOR_ADVICE: u32 = abi::narrow(abi::log::ADVICE);
/// `madvise` with this advice carries 40 bytes of a report's JSON line in its other arguments.
pub(crate) const REPORT_ADVICE: u32 = abi::narrow(abi::log::REPORT_ADVICE);
/// `madvise` with this advice asks for the rest of a transfer that the gate did not see.
pub(crate) const REST_ADVICE: u32 = abi::narrow(abi::gate::REST_ADVICE);

pub(crate) const ARCH_X86_64: u32 = 0xc000_003e;
pub(crate) const X32_BIT: u32 = 0x4000_0000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Abi {
    X86_64,
    I386,
    X32,
}

#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub abi: Abi,
    /// The call's number in its own ABI.
    pub number: u32,
    pub arguments: [u64; 6],
    /// Just after the two bytes of the instruction that made the call.
    pub instruction_pointer: u64,
    pub stack_pointer: u64,
}

impl Call {
    pub(crate) fn new(arch: u32, number: u64, arguments: [u64; 6], instruction: u64, stack: u64) -> Self {
        let number = low_half(number);
        let (abi, arguments) = match arch {
            ARCH_X86_64 if number & X32_BIT != 0 => (Abi::X32, arguments),
            ARCH_X86_64 => (Abi::X86_64, arguments),
            _ => (Abi::I386, arguments.map(|argument| low_half(argument).into())),
        };
        Self { abi, number, arguments, instruction_pointer: instruction, stack_pointer: stack }
    }

    /// None for another ABI, or a number that this version does not know.
    pub fn sysno(&self) -> Option<Sysno> {
        Sysno::new(self.number as usize).filter(|_| self.abi == Abi::X86_64)
    }

    /// Whether this is `madvise` with a request for the monitor.
    pub fn is_for_monitor(&self) -> bool {
        self.has_advice(MONITOR_ADVICE)
    }

    /// Such as `write`, `write (i386)` or `system call 999`.
    pub fn name(&self) -> String {
        match (self.sysno(), self.i386_name()) {
            (Some(known), _) => known.name().to_owned(),
            (_, Some(name)) => format!("{name} (i386)"),
            _ => format!("system call {}", self.number),
        }
    }

    pub(crate) fn has_advice(&self, advice: u32) -> bool {
        self.sysno() == Some(Sysno::madvise) && self.word(2) == advice
    }

    /// The x86-64 call of the same name, whose arguments may be laid out differently.
    pub(crate) fn namesake(&self) -> Option<Sysno> {
        self.sysno().or_else(|| self.i386_name()?.parse().ok())
    }

    /// An argument of which the kernel reads 32 bits.
    pub(crate) fn word(&self, index: usize) -> u32 {
        low_half(self.arguments[index])
    }

    pub fn int(&self, index: usize) -> i32 {
        self.word(index).cast_signed()
    }

    fn i386_name(&self) -> Option<&'static str> {
        syscalls::x86::Sysno::new(self.number as usize).filter(|_| self.abi == Abi::I386).map(|known| known.name())
    }
}

#[allow(clippy::cast_possible_truncation)]
pub(crate) const fn low_half(value: u64) -> u32 {
    value as u32
}

/// One of libc's flags, as a register holds it.
pub fn bits(flag: i32) -> u64 {
    flag.cast_unsigned().into()
}
