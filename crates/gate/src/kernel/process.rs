//! Starting, filtering and ending processes.

use std::ffi::{CStr, CString};
use std::{io, ptr};

use super::checked;
use super::status::Status;

/// Gives the child's id, or None in the child.
pub fn fork() -> io::Result<Option<i32>> {
    if Status::of("self").id("Threads").is_some_and(|count| count > 1) {
        return Err(io::Error::other("the launcher has more than one thread"));
    }
    // SAFETY: with one thread, no lock is held.
    checked(unsafe { libc::fork() }).map(|child| (child != 0).then_some(child))
}

/// Every entry, even those that Rust's own list leaves out as malformed.
pub fn environment() -> Vec<CString> {
    unsafe extern "C" {
        static environ: *const *const libc::c_char;
    }
    // SAFETY: the list ends with a null pointer, and the launcher has no other thread to change it.
    unsafe {
        let entries = (0..).map(|index| *environ.add(index)).take_while(|entry| !entry.is_null());
        entries.map(|entry| CStr::from_ptr(entry).to_owned()).collect()
    }
}

/// Searches PATH, and falls back on the shell, as `env` does.
pub fn exec(path: &CStr, arguments: &[CString], environment: &[CString]) -> io::Error {
    let pointers = |list: &[CString]| list.iter().map(|item| item.as_ptr()).chain([ptr::null()]).collect::<Vec<_>>();
    // SAFETY: each list ends with a null pointer, and outlives the call.
    unsafe { libc::execvpe(path.as_ptr(), pointers(arguments).as_ptr(), pointers(environment).as_ptr()) };
    io::Error::last_os_error()
}

/// Runs no destructor and flushes nothing, since those belong to the launcher.
pub fn exit(status: u8) -> ! {
    // SAFETY: it does not return.
    unsafe { libc::_exit(status.into()) }
}

/// Sets `no_new_privs` only if the kernel demands it, so that set-user-ID programs keep working under root.
pub fn install_filter(instructions: &[libc::sock_filter]) -> io::Result<()> {
    let len = instructions.len().try_into().map_err(io::Error::other)?;
    let program = libc::sock_fprog { len, filter: instructions.as_ptr().cast_mut() };
    // Before Linux 5.16, a filter would otherwise turn on slow mitigations that the program does not ask for.
    let flags = libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    // SAFETY: the kernel only reads the program.
    let install =
        || checked(unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program) });
    match install() {
        Err(error) if error.raw_os_error() == Some(libc::EACCES) => {
            rustix::thread::set_no_new_privs(true)?;
            install().map(drop)
        }
        result => result.map(drop),
    }
}

/// glibc would otherwise reserve 64 MiB of addresses for each thread that allocates.
pub fn share_one_heap() {
    // SAFETY: it takes no pointer.
    unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
}

pub fn own_id() -> i32 {
    rustix::process::getpid().as_raw_nonzero().get()
}

pub fn group_of(process: i32) -> Option<i32> {
    // SAFETY: no memory is involved.
    checked(unsafe { libc::getpgid(process) }).ok()
}
