//! The seccomp filter, which picks the calls that are held.
//!
//! lists.rs gives each call a condition on its registers, a [`When`]. bpf.rs compiles the conditions for the kernel.
//! The gate evaluates the same ones to learn whether a held call is for the judges, or only for its own rules.

mod bpf;
pub mod lists;
#[cfg(test)]
mod tests;
mod when;

use std::io;

use bpf::Action;
pub use bpf::{OUR_MARK, PREFACE_MARK};
use when::When;

use crate::call::MONITOR_ADVICE;
use crate::{Call, Options, Sysno, random_page_in};

/// The calls that judges see. They also see every call of another ABI, and requests for the monitor.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Coverage {
    /// All but those with no outside effect.
    All,
    /// Those that run or map code, or change signal handling or privileges; forks, `exit_group` and unknown ones.
    Minimal,
    /// These, whatever their arguments, and even from the stub page.
    Only(Vec<Sysno>),
}

impl Coverage {
    /// The calls that are covered for at least some arguments.
    pub fn calls(&self) -> Vec<Sysno> {
        every_number().flatten().filter(|&call| coverage_of(Some(call), self) != When::Never).collect()
    }
}

pub struct Filter {
    /// When the judges see each call, by its number.
    covered: Vec<When>,
    pub options: Options,
    pub stub_page: Option<u64>,
}

impl Filter {
    pub fn new(options: &Options) -> io::Result<Self> {
        Ok(Self {
            covered: every_number().map(|call| coverage_of(call, &options.coverage)).collect(),
            options: options.clone(),
            stub_page: options.stub_page.then(|| random_page_in(abi::STUB_ZONE)).transpose()?,
        })
    }

    pub fn covers(&self, call: &Call) -> bool {
        let when = &self.covered[(call.number as usize).min(self.covered.len() - 1)];
        call.abi != crate::Abi::X86_64 || when.holds_for(call, self.stub_page)
    }

    pub fn is_from_stub(&self, call: &Call) -> bool {
        When::FromStub.holds_for(call, self.stub_page)
    }

    pub fn isolates(&self) -> bool {
        self.options.isolation || self.options.stub_page
    }

    pub fn is_unavailable(&self, call: Sysno) -> bool {
        lists::is_unavailable(call, !self.isolates() && matches!(self.options.coverage, Coverage::Only(_)))
    }

    pub fn is_fragile_wait(&self, call: &Call) -> bool {
        call.sysno().is_some_and(|known| lists::is_fragile_wait(known).holds_for(call, None))
    }

    pub fn is_indivisible(&self, call: &Call) -> bool {
        call.sysno().is_some_and(|known| lists::is_indivisible(known).holds_for(call, None))
    }

    pub fn sets_socket_timeout(&self, call: &Call) -> bool {
        call.sysno().is_some_and(|known| lists::sets_socket_timeout(known).holds_for(call, None))
    }

    /// `monitor` is the monitor's process id.
    pub fn compile(&self, monitor: i32) -> Vec<libc::sock_filter> {
        bpf::compile(&self.actions(monitor), self.stub_page)
    }

    fn actions(&self, monitor: i32) -> Vec<Action> {
        let action = |(call, covered): (Option<Sysno>, &When)| match call {
            Some(call) if self.is_unavailable(call) => Action::Unavailable,
            Some(call) => Action::Hold(covered.clone().or(self.need_for(call, monitor))),
            None => Action::Hold(covered.clone()),
        };
        every_number().zip(&self.covered).map(action).collect()
    }

    fn need_for(&self, call: Sysno, monitor: i32) -> When {
        let times_waits = !matches!(self.options.coverage, Coverage::Only(_));
        let names_monitor = lists::target_argument(call).map(|index| When::one_of(index, &[monitor]));
        lists::concerns_gate(call)
            .or(names_monitor.unwrap_or(When::Never))
            .or(lists::concerns_isolation(call).or(lists::may_fill_hidden(call)).only_if(self.isolates()))
            .or((!When::FromStub).and(lists::is_fragile_wait(call)).only_if(times_waits))
            .or(lists::sets_socket_timeout(call).or(lists::is_indivisible(call)).only_if(times_waits))
    }
}

/// The instructions that go before a program's own filter.
pub fn preface() -> Vec<libc::sock_filter> {
    bpf::compile_preface(&lists::harmless_additions(), &lists::IS_ADDED)
}

/// Each call in order of number, or None if the number is unknown. The last is None, and stands for all higher ones.
fn every_number() -> impl Iterator<Item = Option<Sysno>> {
    (0..=Sysno::last().id().unsigned_abs() as usize + 1).map(Sysno::new)
}

fn coverage_of(call: Option<Sysno>, coverage: &Coverage) -> When {
    let Some(call) = call else { return When::Always.only_if(!matches!(coverage, Coverage::Only(_))) };
    let always = lists::is_sensitive(call).or(lists::is_milestone(call));
    let chosen = match coverage {
        Coverage::All => always.or((!When::FromStub).and(lists::has_effect(call))),
        Coverage::Minimal => always,
        Coverage::Only(calls) => When::Always.only_if(calls.contains(&call)),
    };
    chosen.or(When::equals(2, MONITOR_ADVICE).only_if(call == Sysno::madvise))
}
