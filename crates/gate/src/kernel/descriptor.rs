//! Questions about an open file, in a form that this process or a traced one can put.

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};

use super::checked;
use crate::{Sysno, bits};

/// The most that the kernel writes for any question.
const ANSWER_BYTES: u8 = 64;

#[derive(Clone, Copy)]
pub enum Question {
    SocketOption(i32),
    TerminalSettings,
    WaitingBytes,
}

/// Room for an answer, and then its size, which `getsockopt` reads and writes.
pub type Room = [u8; ANSWER_BYTES as usize + 4];

impl Question {
    pub fn empty_room() -> Room {
        let mut room: Room = [0; size_of::<Room>()];
        room[usize::from(ANSWER_BYTES)] = ANSWER_BYTES;
        room
    }

    /// `room` is the address of a [`Room`].
    pub fn as_call(self, descriptor: i32, room: u64) -> (Sysno, [u64; 5]) {
        let size = room + u64::from(ANSWER_BYTES);
        match self {
            Self::SocketOption(name) => {
                (Sysno::getsockopt, [bits(descriptor), bits(libc::SOL_SOCKET), bits(name), room, size])
            }
            Self::TerminalSettings => (Sysno::ioctl, [bits(descriptor), libc::TCGETS, room, 0, 0]),
            Self::WaitingBytes => (Sysno::ioctl, [bits(descriptor), libc::FIONREAD, room, 0, 0]),
        }
    }

    pub fn put_to(self, descriptor: BorrowedFd) -> io::Result<Room> {
        let mut room = Self::empty_room();
        let address = room.as_mut_ptr().expose_provenance() as u64;
        let (call, [a, b, c, d, e]) = self.as_call(descriptor.as_raw_fd(), address);
        // SAFETY: each of these calls writes only to `room`.
        checked(unsafe { libc::syscall(call.id().into(), a, b, c, d, e) }).map(|_| room)
    }
}
