//! What the monitor holds a process to. To add a policy, implement [`Policy`] and give it a place in [`Policies`].

mod calls;
mod data;
mod lifecycle;
mod pointers;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use calls::CallCounter;
pub use data::Data;
pub use lifecycle::Lifecycle;
pub use pointers::Pointers;
use protocol::Event;

use crate::table::{Budget, OverBudget};

/// Sums over the whole tree, by the name that `--stats` prints.
pub type Totals = BTreeMap<&'static str, u64>;
pub type Ruling = Result<(), Box<Objection>>;

/// Each process has its own instance, which sees every event in order. Events are hostile input.
pub trait Policy {
    /// An objection ends the process before its next system call with an outside effect.
    fn judge(&mut self, event: Event) -> Ruling;
    /// The instance for a child of fork.
    fn fork(&mut self) -> Self;
    /// Called once, when the process has ended or the statistics are printed.
    fn add_to(&self, _totals: &mut Totals) {}
}

#[derive(Debug, PartialEq, Eq)]
pub struct Objection {
    /// The KIND of the report.
    pub kind: &'static str,
    pub problem: String,
    pub mismatch: Option<Mismatch>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Mismatch {
    pub slot: u64,
    pub expected: Value,
    pub found: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    /// Named in the report, if a file is mapped there.
    Address(u64),
    Number(u64),
    Words(&'static str),
}

impl Objection {
    #[cold]
    pub fn new(kind: &'static str, problem: impl Into<String>) -> Box<Self> {
        Box::new(Self { kind, problem: problem.into(), mismatch: None })
    }

    #[cold]
    pub fn to_slot(kind: &'static str, problem: &str, mismatch: Mismatch) -> Box<Self> {
        Box::new(Self { kind, problem: problem.into(), mismatch: Some(mismatch) })
    }
}

impl From<OverBudget> for Box<Objection> {
    fn from(OverBudget { limit }: OverBudget) -> Self {
        let limit = limit >> 20;
        Objection::new("log", format!("the monitor's records would pass {limit} MiB; raise --max-records"))
    }
}

/// A struct and not a list, so that the compiler makes one switch of them all.
pub struct Policies {
    pub lifecycle: Lifecycle,
    pointers: Pointers,
    data: Data,
    calls: CallCounter,
}

impl Policies {
    pub fn new(budget: &Arc<Budget>, call_limit: Option<u64>) -> Self {
        Self {
            lifecycle: Lifecycle::default(),
            pointers: Pointers::new(budget),
            data: Data::new(budget),
            calls: CallCounter::new(call_limit),
        }
    }
}

impl Policy for Policies {
    #[inline(always)]
    fn judge(&mut self, event: Event) -> Ruling {
        self.lifecycle.judge(event)?;
        self.pointers.judge(event)?;
        self.data.judge(event)?;
        self.calls.judge(event)
    }

    fn fork(&mut self) -> Self {
        Self {
            lifecycle: self.lifecycle.fork(),
            pointers: self.pointers.fork(),
            data: self.data.fork(),
            calls: self.calls.fork(),
        }
    }

    fn add_to(&self, totals: &mut Totals) {
        self.lifecycle.add_to(totals);
        self.pointers.add_to(totals);
        self.data.add_to(totals);
        self.calls.add_to(totals);
    }
}

/// Adds to a total, which a hostile program must not be able to overflow.
pub fn add(totals: &mut Totals, name: &'static str, count: u64) {
    let total = totals.entry(name).or_default();
    *total = total.saturating_add(count);
}
