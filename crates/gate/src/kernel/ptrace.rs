//! Requests to a traced thread.

use std::io;
use std::mem::{MaybeUninit, offset_of};

use libc::c_uint;

use super::checked;
use super::signals::SignalInfo;
use crate::call::bits;
use crate::{Abi, Call};

pub type Registers = libc::user_regs_struct;

/// In `orig_rax`: the thread is in no system call, so none is run or restarted.
pub const NO_CALL: u64 = !0;

/// In `cs`: the thread runs 64-bit code.
pub const CODE_SEGMENT_64: u64 = 0x33;

/// For the program, and by inheritance its whole tree.
pub const FOLLOW_TREE: i32 = libc::PTRACE_O_EXITKILL
    | libc::PTRACE_O_TRACESECCOMP
    | libc::PTRACE_O_TRACESYSGOOD
    | libc::PTRACE_O_TRACEEXEC
    | libc::PTRACE_O_TRACECLONE
    | libc::PTRACE_O_TRACEFORK
    | libc::PTRACE_O_TRACEVFORK;

#[derive(Clone, Copy)]
#[repr(u32)]
pub enum Resume {
    Run = libc::PTRACE_CONT,
    /// Also stop when a call begins or ends.
    ToCallEdge = libc::PTRACE_SYSCALL,
}

pub enum CallStop {
    Entry(Call),
    /// With the data of the filter that held it.
    Held(Call, u32),
    Exit(i64),
}

fn request(request: c_uint, thread: i32, address: u64, data: u64) -> io::Result<()> {
    // SAFETY: callers pass only requests that treat neither argument as an address of ours.
    checked(unsafe { libc::ptrace(request, thread, address, data) }).map(drop)
}

/// # Safety
/// The request must write at most a `T`, and any bytes must be a valid `T`.
unsafe fn fetch<T>(request: c_uint, thread: i32, address: u64) -> io::Result<T> {
    let mut value = MaybeUninit::<T>::zeroed();
    // SAFETY: as the caller promises.
    unsafe {
        checked(libc::syscall(libc::SYS_ptrace, request, thread, address, value.as_mut_ptr()))?;
        Ok(value.assume_init())
    }
}

pub fn seize(thread: i32, options: i32) -> io::Result<()> {
    request(libc::PTRACE_SEIZE, thread, 0, bits(options))
}

pub fn resume(thread: i32, how: Resume, signal: i32) -> io::Result<()> {
    request(how as c_uint, thread, 0, bits(signal))
}

pub fn detach(thread: i32) -> io::Result<()> {
    request(libc::PTRACE_DETACH, thread, 0, 0)
}

/// Leaves a thread in its group stop, from which SIGCONT can wake it.
pub fn listen(thread: i32) -> io::Result<()> {
    request(libc::PTRACE_LISTEN, thread, 0, 0)
}

/// A thread that is stopped already will stop once more before it runs an instruction.
pub fn interrupt(thread: i32) -> io::Result<()> {
    request(libc::PTRACE_INTERRUPT, thread, 0, 0)
}

pub fn registers(thread: i32) -> io::Result<Registers> {
    // SAFETY: the request writes this struct of integers.
    unsafe { fetch(libc::PTRACE_GETREGS, thread, 0) }
}

pub fn set_registers(thread: i32, registers: &Registers) -> io::Result<()> {
    // SAFETY: the request reads this struct.
    checked(unsafe { libc::ptrace(libc::PTRACE_SETREGS, thread, 0_u64, registers) }).map(drop)
}

pub fn set_result(thread: i32, result: i64) -> io::Result<()> {
    request(libc::PTRACE_POKEUSER, thread, offset_of!(Registers, rax) as u64, result.cast_unsigned())
}

/// For one of the first three arguments.
pub fn set_argument(thread: i32, abi: Abi, index: usize, value: u64) -> io::Result<()> {
    let registers = match abi {
        Abi::I386 => [offset_of!(Registers, rbx), offset_of!(Registers, rcx), offset_of!(Registers, rdx)],
        _ => [offset_of!(Registers, rdi), offset_of!(Registers, rsi), offset_of!(Registers, rdx)],
    };
    request(libc::PTRACE_POKEUSER, thread, registers[index] as u64, value)
}

/// Makes the call that is about to run give this result instead.
pub fn skip_call(thread: i32, result: i64) -> io::Result<()> {
    request(libc::PTRACE_POKEUSER, thread, offset_of!(Registers, orig_rax) as u64, NO_CALL)?;
    set_result(thread, result)
}

pub fn call_stop(thread: i32) -> io::Result<CallStop> {
    let size = size_of::<libc::ptrace_syscall_info>() as u64;
    // SAFETY: the request writes at most `size` bytes of this struct of integers.
    let info: libc::ptrace_syscall_info = unsafe { fetch(libc::PTRACE_GET_SYSCALL_INFO, thread, size)? };
    // SAFETY: the union holds only integers. The entry form is a prefix of the seccomp form.
    let (held, exit) = unsafe { (info.u.seccomp, info.u.exit) };
    let call = Call::new(info.arch, held.nr, held.args, info.instruction_pointer, info.stack_pointer);
    match info.op {
        libc::PTRACE_SYSCALL_INFO_SECCOMP => Ok(CallStop::Held(call, held.ret_data)),
        libc::PTRACE_SYSCALL_INFO_ENTRY => Ok(CallStop::Entry(call)),
        libc::PTRACE_SYSCALL_INFO_EXIT => Ok(CallStop::Exit(exit.sval)),
        // A sibling's exec has killed the thread, and taken its id.
        _ => Err(super::gone()),
    }
}

/// The new task at a birth, or the thread's former id at an exec.
pub fn event_task(thread: i32) -> io::Result<i32> {
    // SAFETY: the request writes one word.
    let id: u64 = unsafe { fetch(libc::PTRACE_GETEVENTMSG, thread, 0)? };
    i32::try_from(id).map_err(io::Error::other)
}

pub fn signal_info(thread: i32) -> io::Result<SignalInfo> {
    // SAFETY: the request writes this struct of integers.
    unsafe { fetch(libc::PTRACE_GETSIGINFO, thread, 0).map(SignalInfo) }
}

pub fn set_signal_info(thread: i32, info: &SignalInfo) -> io::Result<()> {
    // SAFETY: the request reads this struct.
    checked(unsafe { libc::ptrace(libc::PTRACE_SETSIGINFO, thread, 0_u64, &info.0) }).map(drop)
}

pub fn signal_mask(thread: i32) -> io::Result<u64> {
    // SAFETY: the request writes the 8 bytes that it is asked for.
    unsafe { fetch(libc::PTRACE_GETSIGMASK, thread, 8) }
}

pub fn set_signal_mask(thread: i32, mask: u64) -> io::Result<()> {
    // SAFETY: the request reads 8 bytes.
    checked(unsafe { libc::ptrace(libc::PTRACE_SETSIGMASK, thread, 8_u64, &mask) }).map(drop)
}

pub fn peek(thread: i32, address: u64) -> io::Result<[u8; 8]> {
    // SAFETY: without libc's wrapper, the request writes one word.
    unsafe { fetch(libc::PTRACE_PEEKDATA, thread, address) }
}

pub fn poke(thread: i32, address: u64, word: [u8; 8]) -> io::Result<()> {
    request(libc::PTRACE_POKEDATA, thread, address, u64::from_ne_bytes(word))
}
