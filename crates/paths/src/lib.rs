//! Before each sensitive system call, checks that a thread's recent calls, returns and indirect jumps form a path that
//! its program's graph allows. See docs/reference/paths.md.

mod calls;
mod census;
mod checker;
mod fault;
mod judge;
mod libraries;
mod report;
mod state;
mod step;
mod trace;
mod walk;

pub use calls::SENSITIVE_CALLS;
use census::Tally;
pub use checker::Checker;
pub use fault::{BadStep, Fault};
pub use judge::{PathJudge, Settings};
use step::File;
pub use step::{Spot, Step, Target};
