//! What is left of a transfer that ended short, and the calls that would move it.

use std::io;
use std::ops::Range;

use libc::{MSG_DONTWAIT, MSG_ERRQUEUE, MSG_FASTOPEN, MSG_OOB, MSG_PEEK, MSG_TRUNC, MSG_WAITALL, MSG_ZEROCOPY};

use super::buffers::{in_message, listed_by};
use crate::space::span;
use crate::task::open_file::{Direction, Kind, OpenFile, Timeout};
use crate::{Call, Sysno, Task};

/// The kernel moves no more in one call.
const MOST_BYTES: u64 = 0x7fff_f000;
/// With these flags a call does not wait, or its halves would not add up to it.
const UNSUITABLE_FLAGS: i32 =
    MSG_DONTWAIT | MSG_OOB | MSG_PEEK | MSG_TRUNC | MSG_ERRQUEUE | MSG_FASTOPEN | MSG_ZEROCOPY;

/// How a call's arguments name its bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Layout {
    /// An address in this argument, and a size in the next.
    Bytes(usize),
    Vectors,
    Message,
    /// Only a size, in this argument: the kernel keeps the place.
    Count(usize),
}

pub struct Rest {
    call: Call,
    layout: Layout,
    buffers: Vec<Range<u64>>,
    /// How many bytes in all the call would have waited for.
    goal: u64,
    /// Whether it would then also have taken whatever else had come.
    takes_more: bool,
    pub timeout: Option<Timeout>,
}

fn form_of(call: &Call) -> Option<(Layout, Direction)> {
    use Sysno::*;
    Some(match call.sysno()? {
        getrandom => (Layout::Bytes(0), Direction::In),
        read | pread64 | recvfrom => (Layout::Bytes(1), Direction::In),
        readv | preadv | preadv2 => (Layout::Vectors, Direction::In),
        recvmsg => (Layout::Message, Direction::In),
        write | sendto => (Layout::Bytes(1), Direction::Out),
        writev | pwritev2 => (Layout::Vectors, Direction::Out),
        sendmsg => (Layout::Message, Direction::Out),
        sendfile => (Layout::Count(3), Direction::Out),
        copy_file_range => (Layout::Count(4), Direction::Out),
        _ => return None,
    })
}

pub fn is_transfer(call: &Call) -> bool {
    form_of(call).is_some()
}

pub fn message_flags(call: &Call) -> i32 {
    match call.sysno() {
        Some(Sysno::sendto | Sysno::recvfrom) => call.int(3),
        Some(Sysno::sendmsg | Sysno::recvmsg) => call.int(2),
        _ => 0,
    }
}

/// Whether a call's registers show that it may well wait with some of its bytes moved. A small write seldom does.
pub fn may_end_short(call: &Call) -> bool {
    let flags = message_flags(call);
    flags & UNSUITABLE_FLAGS == 0
        && match form_of(call) {
            Some((Layout::Bytes(_), Direction::Out)) => call.arguments[2] > libc::PIPE_BUF as u64,
            Some((_, Direction::Out)) => call.sysno() != Some(Sysno::copy_file_range),
            _ => flags & MSG_WAITALL != 0,
        }
}

impl Rest {
    /// None if the call could have ended with this count by itself.
    pub fn of(task: &mut Task, call: &Call, done: u64) -> io::Result<Option<Self>> {
        let Some((layout, direction)) = form_of(call) else { return Ok(None) };
        let (buffers, has_control) = match layout {
            Layout::Bytes(at) => (vec![span(call.arguments[at], call.arguments[at + 1])], false),
            Layout::Count(at) => (vec![span(0, call.arguments[at])], false),
            Layout::Vectors => (listed_by(task, call, 1)?, false),
            Layout::Message => in_message(task, call.arguments[1])?,
        };
        let size = buffers.iter().fold(0, |size: u64, buffer| size.saturating_add(buffer.end - buffer.start));
        let size = size.min(MOST_BYTES);
        // The kernel has overwritten the size of the room for control data, so any that came with the rest would be lost.
        if done >= size || message_flags(call) & UNSUITABLE_FLAGS != 0 || (has_control && direction == Direction::In) {
            return Ok(None);
        }
        let (least, timeout) = match call.sysno() {
            Some(Sysno::getrandom | Sysno::copy_file_range) => (size, None),
            _ => awaited(&mut OpenFile::of(task, call.int(0)), call, direction)?,
        };
        let (goal, takes_more) = (least.min(size), least < size);
        Ok((done < goal).then_some(Self { call: *call, layout, buffers, goal, takes_more, timeout }))
    }

    pub fn call(&self) -> &Call {
        &self.call
    }

    /// The arguments with which the same call moves the next buffer, or None if there is no more to move.
    pub fn next_piece(&mut self, task: &mut Task, done: u64) -> io::Result<Option<[u64; 6]>> {
        if done >= self.goal && std::mem::take(&mut self.takes_more) {
            self.goal = done + OpenFile::of(task, self.call.int(0)).waiting_bytes()?;
        }
        let mut skipped = done;
        let unfinished = self.buffers.iter().find_map(|buffer| {
            let start = buffer.start.saturating_add(skipped);
            skipped = skipped.saturating_sub(buffer.end - buffer.start);
            (start < buffer.end).then(|| (start, buffer.end - start))
        });
        let Some((start, room)) = unfinished.filter(|_| done < self.goal) else { return Ok(None) };
        let size = room.min(self.goal - done);
        let mut arguments = self.call.arguments;
        match self.layout {
            Layout::Bytes(at) => (arguments[at], arguments[at + 1]) = (start, size),
            Layout::Count(at) => arguments[at] = size,
            Layout::Vectors | Layout::Message => {
                // One `iovec`, and a `msghdr` that has nothing else.
                let vector = task.scratch()?;
                task.write(vector, [start, size, 0, 0, vector, 1, 0, 0, 0].map(u64::to_ne_bytes).as_flattened())?;
                (arguments[1], arguments[2]) =
                    if self.layout == Layout::Vectors { (vector, 1) } else { (vector + 16, arguments[2]) };
            }
        }
        Ok(Some(arguments))
    }
}

/// How many bytes a call on this file waits for, and for how long.
fn awaited(file: &mut OpenFile, call: &Call, direction: Direction) -> io::Result<(u64, Option<Timeout>)> {
    const ALL: u64 = u64::MAX;
    let is_sendfile = call.sysno() == Some(Sysno::sendfile);
    Ok(match (file.kind, direction) {
        (Kind::MemoryDevice, _) => (ALL, None),
        (Kind::Socket, Direction::Out) => (ALL, file.socket_timeout(direction)?),
        (Kind::Socket, Direction::In) if file.socket_option(libc::SO_TYPE)? == libc::SOCK_STREAM => {
            let wants_all = message_flags(call) & MSG_WAITALL != 0;
            let least = if wants_all { ALL } else { file.socket_option(libc::SO_RCVLOWAT)?.unsigned_abs().into() };
            (least, file.socket_timeout(direction)?)
        }
        (Kind::Device, Direction::In) => file.terminal_wait()?,
        (Kind::Device, Direction::Out) => file.terminal_wait().map(|_| (ALL, None))?,
        // `sendfile` only fills a pipe, but unlike `write` it looks for signals between the pages of a file.
        (Kind::Pipe | Kind::TerminalMaster | Kind::Unknown, Direction::Out) if !is_sendfile => (ALL, None),
        (Kind::File, Direction::Out) if is_sendfile => (ALL, None),
        _ => (0, None),
    })
}
