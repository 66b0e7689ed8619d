//! The memory that a call would fill. Guard checks no store that the kernel makes, so the gate does.

use std::io;
use std::ops::Range;

use crate::filter::lists::{Filled, filled_memory};
use crate::{Abi, Call, Task};

/// The kernel refuses a longer list.
const MOST_VECTORS: u64 = 1024;
const VECTOR_BYTES: u64 = 16;
/// The offset of `msg_iov`, which `msg_iovlen` follows.
const MESSAGE_VECTORS: u64 = 16;

/// A list that cannot be read passes: ordinary programs that are not dumpable make these calls.
pub fn fills_hidden_memory(task: &Task, call: &Call) -> bool {
    let Some(filled) = call.sysno().and_then(filled_memory).filter(|_| task.space().hides_anything()) else {
        return false;
    };
    let ranges = match filled {
        Filled::Buffer(at) => Ok(vec![span(call.arguments[at], call.arguments[at + 1])]),
        Filled::Vectors(at) => listed_by(task, call, at),
        Filled::Message(at) => vectors(task, call.arguments[at].wrapping_add(MESSAGE_VECTORS), 1)
            .and_then(|list| vectors(task, list[0].start, list[0].end - list[0].start)),
    };
    ranges.is_ok_and(|ranges| ranges.iter().any(|range| task.space().hides(range)))
}

/// The ranges in the list at this argument, which the next argument counts.
pub fn listed_by(task: &Task, call: &Call, list: usize) -> io::Result<Vec<Range<u64>>> {
    if call.abi != Abi::X86_64 {
        return Err(io::ErrorKind::Unsupported.into());
    }
    vectors(task, call.arguments[list], call.word(list + 1).into())
}

fn vectors(task: &Task, list: u64, count: u64) -> io::Result<Vec<Range<u64>>> {
    let size = if count > MOST_VECTORS { 0 } else { VECTOR_BYTES * count };
    let mut bytes = vec![0; size.try_into().map_err(io::Error::other)?];
    task.read(list, &mut bytes)?;
    let word = |bytes: &[u8]| u64::from_ne_bytes(bytes.try_into().expect("half of 16 bytes"));
    Ok(bytes.chunks(16).map(|vector| span(word(&vector[..8]), word(&vector[8..]))).collect())
}

pub fn span(start: u64, size: u64) -> Range<u64> {
    start..start.saturating_add(size)
}
