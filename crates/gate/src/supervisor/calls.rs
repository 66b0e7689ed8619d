//! A held call: first the judges, then the gate's own rules.

use super::rules::{Aftermath, Ruling};
use super::{Next, Supervisor};
use crate::call::REPORT_ADVICE;
use crate::filter::OUR_MARK;
use crate::kernel::ptrace::{self, CallStop};
use crate::task::Position;
use crate::{Abi, Call, Stop, Verdict};

pub struct Watch {
    call: Call,
    /// The indexes of the judges that asked to see the call's result.
    judges: Vec<usize>,
    aftermath: Option<Aftermath>,
}

impl Supervisor {
    pub(super) fn on_held(&mut self, thread: i32) -> Result<Next, Stop> {
        let CallStop::Held(call, mark) = ptrace::call_stop(thread)? else { return Err(Stop::Gone) };
        self.counts.count_call(&call);
        self.relay.note_call(self.tracees[&thread].id.process, &call);
        let mut watch = Watch { call, judges: Vec::new(), aftermath: None };
        let result = match mark {
            // The program's own filter asked for a tracer. Without the gate there would be none, and the kernel gives
            // ENOSYS.
            _ if mark != OUR_MARK => Some(-i64::from(libc::ENOSYS)),
            _ if call.has_advice(REPORT_ADVICE) => Some(self.output.collect(thread, &call)),
            _ => self.decide(thread, &mut watch)?,
        };
        match result {
            Some(result) => ptrace::skip_call(thread, result)?,
            None => self.note_call_start(thread, &call),
        }
        self.tracee(thread).watch = (watch.aftermath.is_some() || !watch.judges.is_empty()).then_some(watch);
        Ok(Next::Run)
    }

    /// Gives the result if the call is not to run.
    fn decide(&mut self, thread: i32, watch: &mut Watch) -> Result<Option<i64>, Stop> {
        let call = &watch.call;
        let is_covered = self.filter.covers(call);
        let (mut task, judges) = self.task_and_judges(thread, Position::BeforeCall);
        if call.abi == Abi::X86_64 {
            task.space.call_instruction = Some(call.instruction_pointer.wrapping_sub(2));
        }
        for (index, judge) in judges.iter_mut().enumerate().filter(|_| is_covered) {
            match judge.call(&mut task, call)? {
                Verdict::Allow => {}
                Verdict::Return(result) => return Ok(Some(result)),
                Verdict::Watch => watch.judges.push(index),
            }
        }
        match self.rule_on(thread, call)? {
            Ruling::Pass => {}
            Ruling::Inspect(aftermath) => watch.aftermath = Some(aftermath),
            Ruling::Refuse(errno) => {
                self.counts.refused += 1;
                return Ok(Some(-i64::from(errno)));
            }
        }
        Ok(None)
    }

    pub(super) fn on_call_edge(&mut self, thread: i32) -> Result<Next, Stop> {
        let mut result = match ptrace::call_stop(thread)? {
            CallStop::Exit(result) => self.note_call_end(thread, result)?,
            CallStop::Entry(call) | CallStop::Held(call, _) => {
                self.note_call_entry(thread, &call);
                return Ok(Next::Run);
            }
        };
        self.add_up_transfer(thread, result)?;
        let Some(watch) = self.tracee(thread).watch.take() else { return Ok(Next::Run) };
        if let Some(aftermath) = watch.aftermath {
            result = self.inspect_result(thread, &watch.call, aftermath, result)?;
        }
        let (mut task, judges) = self.task_and_judges(thread, Position::AfterCall);
        for index in watch.judges {
            judges[index].returned(&mut task, &watch.call, result)?;
        }
        Ok(Next::Run)
    }
}
