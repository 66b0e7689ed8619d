//! Keeps a program's own seccomp filter from judging the calls that the gate adds.
//!
//! Each filter gets a preface as it is installed. That passes a few harmless calls, and holds any other that is marked
//! as added. The gate lets such a call run if it has injected it, and otherwise answers ENOSYS. So the mark is no secret,
//! and no way out of the program's sandbox.

use std::io;
use std::mem::offset_of;

use libc::{sock_filter, sock_fprog};

use crate::kernel::ptrace;
use crate::{Abi, Call, Sysno, Task, bits, filter};

/// Of both `seccomp` and `prctl`.
const FILTER_ARGUMENT: usize = 2;
const INSTRUCTION_BYTES: usize = size_of::<sock_filter>();

/// Where a filter lies with its preface, while the kernel reads it.
#[derive(Clone, Copy)]
pub struct Draft {
    address: u64,
    size: u64,
}

pub fn is_installed_by(call: &Call) -> bool {
    match call.sysno() {
        Some(Sysno::seccomp) => call.word(0) == libc::SECCOMP_SET_MODE_FILTER,
        Some(Sysno::prctl) => {
            call.int(0) == libc::PR_SET_SECCOMP && call.arguments[1] == u64::from(libc::SECCOMP_MODE_FILTER)
        }
        _ => false,
    }
}

/// Points the call at a copy of its filter that has the preface. None if the filter cannot be read or has no room, and
/// is left for the kernel to take or refuse as it is.
pub fn add_preface(task: &mut Task, call: &Call) -> io::Result<Option<Draft>> {
    let Some(own) = read_filter(task, call.arguments[FILTER_ARGUMENT]) else { return Ok(None) };
    let instructions: Vec<u8> = filter::preface().iter().flat_map(bytes_of).chain(own).collect();
    let count = (instructions.len() / INSTRUCTION_BYTES) as u64;
    if count > bits(libc::BPF_MAXINSNS) {
        return Ok(None);
    }
    let size = (size_of::<sock_fprog>() + instructions.len()) as u64;
    let address = match task.map(0, size, libc::PROT_READ | libc::PROT_WRITE, 0) {
        Err(error) if error.kind() == io::ErrorKind::OutOfMemory => return Ok(None),
        outcome => outcome?,
    };
    let header = [count, address + size_of::<sock_fprog>() as u64].map(u64::to_ne_bytes);
    task.write(address, &[header.as_flattened(), &instructions].concat())?;
    ptrace::set_argument(task.id.thread, Abi::X86_64, FILTER_ARGUMENT, address)?;
    Ok(Some(Draft { address, size }))
}

/// For the end of the call.
pub fn remove_draft(task: &mut Task, call: &Call, draft: Draft) -> io::Result<()> {
    ptrace::set_argument(task.id.thread, Abi::X86_64, FILTER_ARGUMENT, call.arguments[FILTER_ARGUMENT])?;
    task.inject(Sysno::munmap, &[draft.address, draft.size]).map(drop)
}

/// Whether a call that the preface has held may run. A runtime that starts under a filter needs one file for its log.
pub fn admits(task: &mut Task, call: &Call) -> bool {
    call.sysno() == Some(Sysno::memfd_create)
        && task.space.trusts(call.instruction_pointer)
        && !std::mem::replace(&mut task.space.has_made_log, true)
}

fn read_filter(task: &Task, header: u64) -> Option<Vec<u8>> {
    let mut count = [0; 2];
    task.read(header, &mut count).ok()?;
    let start = task.read_word(header.wrapping_add(offset_of!(sock_fprog, filter) as u64)).ok()?;
    let mut bytes = vec![0; usize::from(u16::from_ne_bytes(count)) * INSTRUCTION_BYTES];
    (!bytes.is_empty() && task.read(start, &mut bytes).is_ok()).then_some(bytes)
}

fn bytes_of(instruction: &sock_filter) -> Vec<u8> {
    [&instruction.code.to_ne_bytes()[..], &[instruction.jt, instruction.jf], &instruction.k.to_ne_bytes()].concat()
}
