//! What a task's descriptor leads to, and so how long a call on it waits, and for how many bytes.

use std::io;
use std::mem::offset_of;
use std::os::fd::AsFd;
use std::time::Duration;

use rustix::fs::{AtFlags, CWD, FileType, StatxFlags};

use super::{Task, copy_descriptor};
use crate::kernel::descriptor::{Question, Room};
use crate::kernel::identity::as_owner_of;

const MEMORY_DEVICES: u32 = 1;
/// It answers with the settings of the other end, which do not apply to it.
const TERMINAL_MASTER: (u32, u32) = (5, 2);
const DECISECOND: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Socket,
    Pipe,
    /// Such as /dev/zero and /dev/urandom.
    MemoryDevice,
    TerminalMaster,
    /// Any other character device, which may be a terminal.
    Device,
    /// Only a fatal signal interrupts its reads and writes.
    File,
    /// The process is not dumpable.
    Unknown,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    In,
    Out,
}

#[derive(Clone, Copy)]
pub struct Timeout {
    pub length: Duration,
    /// Whether it begins again whenever bytes move.
    pub renews: bool,
}

pub struct OpenFile<'a, 'gate> {
    task: &'a mut Task<'gate>,
    descriptor: i32,
    pub kind: Kind,
}

impl<'a, 'gate> OpenFile<'a, 'gate> {
    pub fn of(task: &'a mut Task<'gate>, descriptor: i32) -> Self {
        let path = task.proc_path(&format!("fd/{descriptor}"));
        // Cached attributes only. A file server could be a process of the tree, which may be waiting for us.
        let describe = || Ok(rustix::fs::statx(CWD, &path, AtFlags::STATX_DONT_SYNC, StatxFlags::TYPE)?);
        let kind = as_owner_of(task.id.thread, describe).map_or(Kind::Unknown, |file| {
            match (FileType::from_raw_mode(file.stx_mode.into()), (file.stx_rdev_major, file.stx_rdev_minor)) {
                (FileType::Socket, _) => Kind::Socket,
                (FileType::Fifo, _) => Kind::Pipe,
                (FileType::CharacterDevice, (MEMORY_DEVICES, _)) => Kind::MemoryDevice,
                (FileType::CharacterDevice, TERMINAL_MASTER) => Kind::TerminalMaster,
                (FileType::CharacterDevice, _) => Kind::Device,
                _ => Kind::File,
            }
        });
        Self { task, descriptor, kind }
    }

    pub fn socket_option(&mut self, name: i32) -> io::Result<i32> {
        Ok(i32::from_ne_bytes(field(&self.ask(Question::SocketOption(name))?, 0)))
    }

    pub fn is_local_socket(&mut self) -> io::Result<bool> {
        Ok(self.socket_option(libc::SO_DOMAIN)? == libc::AF_UNIX)
    }

    pub fn socket_timeout(&mut self, direction: Direction) -> io::Result<Option<Timeout>> {
        let name = if direction == Direction::In { libc::SO_RCVTIMEO } else { libc::SO_SNDTIMEO };
        let answer = self.ask(Question::SocketOption(name))?;
        let [seconds, microseconds] = [0, 8].map(|offset| u64::from_ne_bytes(field(&answer, offset)));
        let length = Duration::from_secs(seconds).saturating_add(Duration::from_micros(microseconds));
        if length.is_zero() {
            return Ok(None);
        }
        Ok(Some(Timeout { length, renews: direction == Direction::Out && self.is_local_socket()? }))
    }

    /// How many bytes a read of a terminal waits for, and for how long. Fails for any other device.
    pub fn terminal_wait(&mut self) -> io::Result<(u64, Option<Timeout>)> {
        // The kernel's struct is the start of libc's.
        let settings = self.ask(Question::TerminalSettings)?;
        if u32::from_ne_bytes(field(&settings, offset_of!(libc::termios, c_lflag))) & libc::ICANON != 0 {
            return Ok((1, None));
        }
        let [least, time] = [libc::VMIN, libc::VTIME].map(|index| settings[offset_of!(libc::termios, c_cc) + index]);
        Ok((least.into(), (time > 0).then(|| Timeout { length: DECISECOND * time.into(), renews: true })))
    }

    pub fn waiting_bytes(&mut self) -> io::Result<u64> {
        Ok(u32::from_ne_bytes(field(&self.ask(Question::WaitingBytes)?, 0)).into())
    }

    /// Where `pidfd_getfd` is denied, the task is made to ask for us.
    fn ask(&mut self, question: Question) -> io::Result<Room> {
        if let Ok(copy) = copy_descriptor(self.task.id, self.descriptor) {
            return question.put_to(copy.as_fd());
        }
        let (mut room, address) = (Question::empty_room(), self.task.scratch()?);
        self.task.write(address, &room)?;
        let (call, arguments) = question.as_call(self.descriptor, address);
        self.task.inject_checked(call, &arguments)?;
        self.task.read(address, &mut room).map(|()| room)
    }
}

/// Takes a question that could not be answered for one whose answer is None, unless the task has gone.
pub fn if_known<T>(answer: io::Result<Option<T>>) -> io::Result<Option<T>> {
    answer.or_else(|error| if error.raw_os_error() == Some(libc::ESRCH) { Err(error) } else { Ok(None) })
}

fn field<const SIZE: usize>(answer: &Room, offset: usize) -> [u8; SIZE] {
    *answer[offset..].first_chunk().expect("a field lies within its answer")
}
