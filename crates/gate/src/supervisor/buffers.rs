//! The memory that a call would fill. Guard checks no store that the kernel makes, so the gate does.

use std::io;
use std::mem::offset_of;
use std::ops::Range;

use abi::system_calls::{Buffer, Shape, buffers_of};
use libc::{iovec, mmsghdr, msghdr};

use crate::call::low_half;
use crate::space::{PAGE_BYTES, span};
use crate::{Abi, Call, Task};

/// The kernel refuses a longer list.
const MOST_VECTORS: u64 = 1024;

/// Keeps the last page that it read. One call may have a thousand headers, and each read of a task is a system call.
struct Pages<'a, 'task> {
    task: &'a Task<'task>,
    page: Option<u64>,
    bytes: Vec<u8>,
}

impl<'a, 'task> Pages<'a, 'task> {
    fn of(task: &'a Task<'task>) -> Self {
        Self { task, page: None, bytes: Vec::new() }
    }

    fn read(&mut self, address: u64, into: &mut [u8]) -> io::Result<()> {
        let (page, offset) = (address - address % PAGE_BYTES, low_half(address % PAGE_BYTES) as usize);
        self.bytes.resize(low_half(PAGE_BYTES) as usize, 0);
        if into.is_empty() || offset + into.len() > self.bytes.len() {
            return self.task.read(address, into);
        }
        if self.page.take() != Some(page) {
            self.task.read(page, &mut self.bytes)?;
        }
        self.page = Some(page);
        into.copy_from_slice(&self.bytes[offset..][..into.len()]);
        Ok(())
    }
}

/// A list that cannot be read passes: ordinary programs that are not dumpable make these calls.
pub fn fills_hidden_memory(task: &Task, call: &Call) -> bool {
    let is_hidden = |range: &Range<u64>| task.space().hides(range);
    let fills = |&Buffer { argument, shape, is_written }| {
        let start = call.arguments[argument];
        let messages_fill = |count: u32| {
            let headers = (0..count.into()).map(|index: u64| start.wrapping_add(index * size_of::<mmsghdr>() as u64));
            let (mut of_headers, mut of_vectors) = (Pages::of(task), Pages::of(task));
            let read = |header| message(&mut of_headers, &mut of_vectors, header).ok();
            // The kernel, too, fills every message before the first that it cannot read.
            headers.map_while(read).flatten().any(|range| is_hidden(&range))
        };
        match shape {
            _ if !is_written => false,
            Shape::START => is_hidden(&span(start, 1)),
            Shape::BYTES => is_hidden(&span(start, call.arguments[argument + 1])),
            Shape::TYPED_BYTES => is_hidden(&span(start, call.arguments[argument + 1].saturating_add(8))),
            Shape::VECTORS => listed_by(task, call, argument).is_ok_and(|ranges| ranges.iter().any(is_hidden)),
            Shape::MESSAGE => messages_fill(1),
            Shape::MESSAGES => messages_fill(call.word(argument + 1)),
            Shape::REMOTE_VECTORS | Shape::STRINGS => false,
        }
    };
    task.space().hides_anything() && call.sysno().is_some_and(|known| buffers_of(known).iter().any(fills))
}

/// The ranges in the list at this argument, which the next argument counts.
pub fn listed_by(task: &Task, call: &Call, list: usize) -> io::Result<Vec<Range<u64>>> {
    if call.abi != Abi::X86_64 {
        return Err(io::ErrorKind::Unsupported.into());
    }
    vectors(&mut Pages::of(task), call.arguments[list], call.word(list + 1).into())
}

/// The data of the message whose header is here, and whether it has room for control data.
pub fn in_message(task: &Task, header: u64) -> io::Result<(Vec<Range<u64>>, bool)> {
    let field = |offset: usize| task.read_word(header.wrapping_add(offset as u64));
    let data =
        vectors(&mut Pages::of(task), field(offset_of!(msghdr, msg_iov))?, field(offset_of!(msghdr, msg_iovlen))?)?;
    Ok((data, field(offset_of!(msghdr, msg_control))? != 0))
}

/// What receiving a message writes: its header, name, control data and vectors.
fn message(of_headers: &mut Pages, of_vectors: &mut Pages, header: u64) -> io::Result<Vec<Range<u64>>> {
    let mut bytes = [0; size_of::<msghdr>()];
    of_headers.read(header, &mut bytes)?;
    let field = |offset| word_at(&bytes, offset);
    let mut ranges = vectors(of_vectors, field(offset_of!(msghdr, msg_iov)), field(offset_of!(msghdr, msg_iovlen)))?;
    let others = [
        span(header, bytes.len() as u64),
        span(field(offset_of!(msghdr, msg_name)), low_half(field(offset_of!(msghdr, msg_namelen))).into()),
        span(field(offset_of!(msghdr, msg_control)), field(offset_of!(msghdr, msg_controllen))),
    ];
    // Beside a null pointer, the length may be anything.
    ranges.extend(others.into_iter().filter(|range| range.start != 0));
    Ok(ranges)
}

fn vectors(pages: &mut Pages, list: u64, count: u64) -> io::Result<Vec<Range<u64>>> {
    let count = if count > MOST_VECTORS { 0 } else { low_half(count) as usize };
    let mut bytes = vec![0; count * size_of::<iovec>()];
    pages.read(list, &mut bytes)?;
    let range =
        |vector| span(word_at(vector, offset_of!(iovec, iov_base)), word_at(vector, offset_of!(iovec, iov_len)));
    Ok(bytes.chunks(size_of::<iovec>()).map(range).collect())
}

pub fn word_at(bytes: &[u8], offset: usize) -> u64 {
    u64::from_ne_bytes(*bytes[offset..].first_chunk().expect("a field lies within its struct"))
}
