//! The monitor of `bailey run`: it reads each hardened process's event log, keeps records of its own, and lets the gate
//! pass a system call only when every earlier event has been judged. See docs/reference/monitor.md.

mod crowding;
mod judge;
#[allow(unsafe_code)]
mod log_file;
mod page_map;
pub mod policies;
mod process;
mod records;
mod reporting;
mod table;
mod verifiers;

pub use judge::{Monitor, Settings};
pub use table::Budget;
