//! Another process's memory.

use std::io;

use super::{checked, ptrace};

pub fn read(thread: i32, address: u64, buffer: &mut [u8]) -> io::Result<()> {
    let local = libc::iovec { iov_base: buffer.as_mut_ptr().cast(), iov_len: buffer.len() };
    let remote = libc::iovec { iov_base: address as *mut _, iov_len: buffer.len() };
    // SAFETY: the kernel writes only to `buffer`.
    let done = checked(unsafe { libc::process_vm_readv(thread, &local, 1, &remote, 1, 0) })?;
    if done.unsigned_abs() == buffer.len() { Ok(()) } else { Err(io::Error::from_raw_os_error(libc::EFAULT)) }
}

pub fn write(thread: i32, address: u64, bytes: &[u8]) -> io::Result<()> {
    let local = libc::iovec { iov_base: bytes.as_ptr().cast_mut().cast(), iov_len: bytes.len() };
    let remote = libc::iovec { iov_base: address as *mut _, iov_len: bytes.len() };
    // SAFETY: the kernel only reads our memory.
    let done = checked(unsafe { libc::process_vm_writev(thread, &local, 1, &remote, 1, 0) })?;
    if done.unsigned_abs() == bytes.len() { Ok(()) } else { Err(io::Error::from_raw_os_error(libc::EFAULT)) }
}

/// Writes even to read-only memory, through ptrace. It goes by aligned words, which never reach into the next page.
pub fn patch(thread: i32, mut address: u64, mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        let skipped = (address % 8) as usize;
        let (part, rest) = bytes.split_at(bytes.len().min(8 - skipped));
        let mut word = ptrace::peek(thread, address & !7)?;
        word[skipped..skipped + part.len()].copy_from_slice(part);
        ptrace::poke(thread, address & !7, word)?;
        (address, bytes) = (address.wrapping_add(part.len() as u64), rest);
    }
    Ok(())
}
