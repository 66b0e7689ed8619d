//! A held call: first the judges, then the gate's own rules.

use super::rules::{Aftermath, Ruling};
use super::{Next, Supervisor, own_filters};
use crate::call::{REPORT_ADVICE, REST_ADVICE};
use crate::filter::{OUR_MARK, PREFACE_MARK};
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
        let is_ours = mark == OUR_MARK
            || (mark == PREFACE_MARK && own_filters::admits(&mut self.task(thread, Position::BeforeCall), &call));
        let result = if !is_ours {
            // The program's own filter asked for a tracer. Without the gate there would be none, and the kernel gives
            // ENOSYS.
            Some(-i64::from(libc::ENOSYS))
        } else if call.has_advice(REPORT_ADVICE) {
            Some(self.output.collect(thread, &call))
        } else if call.has_advice(REST_ADVICE) {
            Some(self.note_request_for_rest(thread, &call))
        } else {
            self.decide(thread, &mut watch)?
        };
        match result {
            Some(result) => ptrace::skip_call(thread, result)?,
            None => {
                self.note_call_start(thread, &call);
                self.raise_shield(thread, &call)?;
            }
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
        task.space.has_made_log |= call.is_for_monitor() && call.arguments[0] == abi::log::REQUEST_ATTACH;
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
            Ruling::Forbid(what) => return Ok(Some(self.forbid(thread, what))),
            Ruling::Refuse(errno) => {
                self.counts.refused += 1;
                return Ok(Some(-i64::from(errno)));
            }
        }
        Ok(None)
    }

    pub(super) fn on_call_edge(&mut self, thread: i32) -> Result<Next, Stop> {
        let result = match ptrace::call_stop(thread)? {
            CallStop::Exit(_) if self.keeps_shield(thread) => {
                self.tracee(thread).watch = None;
                return Ok(Next::Run);
            }
            CallStop::Exit(result) => self.pay_owed_error(thread, result)?,
            CallStop::Entry(call) | CallStop::Held(call, _) => {
                self.note_call_entry(thread, &call);
                self.look_for_owed_error(thread, &call);
                return Ok(Next::Run);
            }
        };
        self.lower_shield(thread)?;
        let result = self.show_result(thread, result)?;
        if self.tracee(thread).transfer.is_some() {
            self.end_piece(thread, result)?;
        } else {
            self.note_call_end(thread, result)?;
        }
        Ok(Next::Run)
    }

    /// To the rules and judges that asked for it. Gives the result as it now stands.
    fn show_result(&mut self, thread: i32, mut result: i64) -> Result<i64, Stop> {
        let Some(watch) = self.tracee(thread).watch.take() else { return Ok(result) };
        if let Some(aftermath) = watch.aftermath {
            result = self.inspect_result(thread, &watch.call, aftermath, result)?;
        }
        let (mut task, judges) = self.task_and_judges(thread, Position::AfterCall);
        for index in watch.judges {
            judges[index].returned(&mut task, &watch.call, result)?;
        }
        Ok(result)
    }
}
