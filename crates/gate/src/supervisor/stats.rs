//! Counts what the gate does, and prints that for `--stats`.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::io::Write as _;

use rustix::time::{ClockId, clock_gettime};

use super::Supervisor;
use crate::kernel::status::Status;
use crate::{Call, Sysno};

const COMMONEST_SHOWN: usize = 5;

#[derive(Default)]
pub struct Counts {
    pub stops: u64,
    /// None stands for unknown numbers and other ABIs.
    held: BTreeMap<Option<Sysno>, u64>,
    pub refused: u64,
    pub restarts: u64,
    pub signals: u64,
    /// Not counting the program's own process.
    pub processes: u64,
    pub threads: u64,
    pub execs: u64,
    pub violations: u64,
}

impl Counts {
    pub fn count_call(&mut self, call: &Call) {
        *self.held.entry(call.sysno()).or_default() += 1;
    }

    fn commonest_calls(&self) -> String {
        let mut calls: Vec<_> = self.held.iter().collect();
        calls.sort_by_key(|&(_, count)| Reverse(count));
        let shown = calls.iter().take(COMMONEST_SHOWN);
        let shown = shown.map(|(call, count)| format!("{} {count}", call.map_or("other", |call| call.name())));
        shown.collect::<Vec<_>>().join(", ")
    }
}

impl Supervisor {
    pub(super) fn print_stats(&mut self) {
        self.judges.iter_mut().flat_map(|judge| judge.warnings()).for_each(super::complain);
        if !self.filter.options.stats {
            return;
        }
        let counts = &self.counts;
        let time = clock_gettime(ClockId::ProcessCPUTime);
        let mut lines = vec![
            ("processes", (counts.processes + 1).to_string()),
            ("threads", (counts.threads + 1).to_string()),
            ("execs", counts.execs.to_string()),
            ("held calls", counts.held.values().sum::<u64>().to_string()),
            ("most held", counts.commonest_calls()),
            ("refused calls", counts.refused.to_string()),
            ("signals", counts.signals.to_string()),
            ("restarted waits", counts.restarts.to_string()),
            ("violations", counts.violations.to_string()),
            ("monitor CPU time", format!("{}.{:03} s", time.tv_sec, time.tv_nsec / 1_000_000)),
            ("monitor peak memory", Status::of("self").field("VmHWM").unwrap_or("unknown").to_owned()),
        ];
        lines.extend(self.judges.iter_mut().flat_map(|judge| judge.stats()));
        let width = lines.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
        let mut text = String::from("bailey run: statistics\n");
        for (name, value) in lines {
            let _ = writeln!(text, "  {name:<width$}  {value}");
        }
        let _ = std::io::stderr().write_all(text.as_bytes());
    }
}
