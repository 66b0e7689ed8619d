//! Runs a tree of processes so that chosen system calls wait for the verdict of a [`Judge`].
//! See docs/reference/gate.md.

mod alarm;
mod call;
mod error;
mod filter;
mod judge;
#[allow(unsafe_code)]
mod kernel;
mod launcher;
mod naming;
mod report;
mod space;
mod supervisor;
mod task;

pub use alarm::Alarm;
pub use call::{Abi, Call, bits};
pub use error::Error;
pub use filter::Coverage;
pub use filter::lists::ARCH_SET_GS;
pub use judge::{Birth, BirthKind, Judge, Signal, Stop, Verdict};
pub use kernel::ptrace::Registers;
pub use launcher::{Context, Judges, Options, check_support, run};
pub use naming::{Mapping, Place};
pub use report::Report;
pub use space::{PAGE_BYTES, Space, SpaceId, overlap, random_page_in};
pub use syscalls::x86_64::Sysno;
pub use task::{Task, TaskId};

/// The exit status for a failure of the gate or of a judge.
pub const OWN_FAILURE: u8 = 125;
/// The exit status for a program that exists but cannot be run.
pub const CANNOT_RUN: u8 = 126;
pub const NOT_FOUND: u8 = 127;
/// The exit status for a violation in the program, as for SIGABRT.
pub const VIOLATION: u8 = 134;
