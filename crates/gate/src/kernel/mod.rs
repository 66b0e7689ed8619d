//! Safe forms of the kernel's interfaces that rustix lacks. All the crate's unsafe code is here.

pub mod descriptor;
pub mod events;
pub mod identity;
pub mod inherited;
pub mod memory;
pub mod process;
pub mod ptrace;
pub mod release;
pub mod signals;
pub mod status;
pub mod timer;

use std::io;

fn checked<T: PartialEq + From<i8>>(result: T) -> io::Result<T> {
    if result == T::from(-1) { Err(io::Error::last_os_error()) } else { Ok(result) }
}

fn gone() -> io::Error {
    io::Error::from_raw_os_error(libc::ESRCH)
}
