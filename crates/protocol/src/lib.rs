//! The event log as the monitor reads it. The program can write anything there at any moment, so each word is read
//! once, and nothing that was read is an index or a bound. See docs/reference/monitor.md.

mod event;
mod memory;
mod reader;

pub use event::{Bytes, Check, DataChange, DataCheck, Event, Span};
pub use memory::{LOG_WORDS, LogMemory, free_cell};
pub use reader::{Damage, Halt, Reader};
