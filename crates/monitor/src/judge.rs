//! The monitor as the gate sees it: it answers the runtime's requests, follows forks, and drains before each held call.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::Arc;

use abi::address_space::{HIDDEN_LIMIT, HIDDEN_LOG, WINDOW};
use abi::{DOMAIN_ZONE, REGION_ZONE, log};
use gate::{
    Birth, BirthKind, Call, Context, Judge, PAGE_BYTES, Registers, Signal, SpaceId, Stop, Sysno, Task, TaskId, Verdict,
    bits,
};

use crate::log_file::LogFile;
use crate::policies::{Policies, Totals};
use crate::process::Process;
use crate::table::Budget;
use crate::verifiers::Verifiers;

/// The most copies of the runtime in a process: one for each of glibc's 16 `dlmopen` namespaces.
const RUNTIME_COPIES: usize = 16;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The most threads that read logs between held calls.
    pub verifiers: usize,
    /// In bytes, for the whole tree.
    pub max_records: u64,
    pub call_limit: Option<u64>,
    /// Whether processes log their return addresses too.
    pub returns: bool,
}

pub struct Monitor {
    budget: Arc<Budget>,
    call_limit: Option<u64>,
    returns: bool,
    stub_page: Option<u64>,
    verifiers: Verifiers,
    runtimes: BTreeMap<SpaceId, Runtime>,
    /// Of the processes that have ended.
    totals: Totals,
}

/// What the runtime of one address space has told us.
struct Runtime {
    base: u64,
    stub_in_library: u64,
    copies: usize,
    process: Option<Arc<Process>>,
    forking_threads: BTreeSet<i32>,
}

impl Monitor {
    pub fn new(settings: Settings, context: &Context) -> Self {
        Self {
            budget: Budget::new(settings.max_records),
            call_limit: settings.call_limit,
            returns: settings.returns,
            stub_page: context.stub_page,
            verifiers: Verifiers::new(settings.verifiers, context.alarm.clone()),
            runtimes: BTreeMap::new(),
            totals: Totals::new(),
        }
    }

    fn answer(&mut self, task: &mut Task, call: &Call) -> Result<Verdict, Stop> {
        let [request, first, _advice, second, third, fourth] = call.arguments;
        let result = match request {
            log::REQUEST_HELLO => self.greet(task, first, second, third, fourth)?,
            log::REQUEST_ATTACH => self.attach(task, first)?,
            log::REQUEST_DRAIN => Some(0),
            _ => None,
        };
        Ok(Verdict::Return(result.and_then(|number| i64::try_from(number).ok()).unwrap_or(-i64::from(libc::EINVAL))))
    }

    fn greet(&mut self, task: &mut Task, version: u64, base: u64, call: u64, stub: u64) -> Result<Option<u64>, Stop> {
        if version != log::VERSION {
            let remedy = if version > log::VERSION { "upgrade Bailey" } else { "rebuild it with this Bailey" };
            return Err(Stop::Refusal(format!(
                "its runtime writes version {version} of the event log, and this monitor reads version {}; {remedy}",
                log::VERSION
            )));
        }
        let runtime = self.runtimes.entry(task.space().id()).or_insert(Runtime {
            base,
            stub_in_library: stub,
            copies: 0,
            process: None,
            forking_threads: BTreeSet::new(),
        });
        // Only a real copy of the runtime knows the GS base, so nothing else can add to the trusted code.
        if base != runtime.base || base >= REGION_ZONE.start || runtime.copies == RUNTIME_COPIES {
            return Ok(None);
        }
        runtime.copies += 1;
        let space = task.space_mut();
        space.trust_calls_from(call.saturating_sub(2)..call);
        space.hide(base + WINDOW..base + HIDDEN_LIMIT);
        space.protect(REGION_ZONE);
        space.protect(DOMAIN_ZONE);
        Ok(Some(self.stub_page.unwrap_or(0) | if self.returns { log::WANTS_RETURNS } else { 0 }))
    }

    fn attach(&mut self, task: &mut Task, descriptor: u64) -> Result<Option<u64>, Stop> {
        let space = task.space().id();
        let unattached = self.runtimes.get_mut(&space).filter(|runtime| runtime.process.is_none());
        let Some((runtime, descriptor)) = unattached.zip(i32::try_from(descriptor).ok()) else { return Ok(None) };
        let log = task.copy_descriptor(descriptor).and_then(LogFile::first_in).map_err(cannot_share_log)?;
        let policies = Policies::new(&self.budget, self.call_limit);
        runtime.process = Some(Arc::new(Process::new(space, task.id().process, log, policies)));
        Ok(Some(0))
    }

    fn end_fork(&mut self, space: SpaceId, thread: i32) {
        let Some(Runtime { process: Some(process), forking_threads, .. }) = self.runtimes.get_mut(&space) else {
            return;
        };
        if forking_threads.remove(&thread) && forking_threads.is_empty() {
            process.reopen();
        }
    }

    fn process_of(&self, space: SpaceId) -> Option<&Arc<Process>> {
        self.runtimes.get(&space)?.process.as_ref()
    }
}

fn cannot_share_log(error: io::Error) -> Stop {
    match error.raw_os_error() {
        Some(libc::ESRCH) => Stop::Gone,
        Some(libc::EPERM) => Stop::Refusal(
            "cannot share its event log, because the process is not dumpable: make its file readable, or load its \
             hardened libraries before it sets PR_SET_DUMPABLE to 0"
                .into(),
        ),
        _ => Stop::Failure(format!("cannot share the event log: {error}")),
    }
}

fn copies_address_space(call: &Call) -> bool {
    match call.sysno() {
        Some(Sysno::clone) => call.arguments[0] & bits(libc::CLONE_VM) == 0,
        other => other == Some(Sysno::fork),
    }
}

/// Maps the child's part of the log file where its parent's was. Both mappings keep their protection, but the
/// protection key must be set again.
fn map_own_log(child: &mut Task, log: u64, process: &Process) -> io::Result<()> {
    let writable = (log::WRITABLE, log::BYTES - log::WRITABLE);
    for (start, size) in [(0, log::WRITABLE), writable] {
        let page = (process.offset_in_file() + start) / PAGE_BYTES;
        child.inject_checked(Sysno::remap_file_pages, &[log + start, size, 0, page, bits(libc::MAP_NONBLOCK)])?;
    }
    if let Some(key) = process.key() {
        let rights = bits(libc::PROT_READ | libc::PROT_WRITE);
        child.inject_checked(Sysno::pkey_mprotect, &[log + writable.0, writable.1, rights, key.into()])?;
    }
    Ok(())
}

impl Judge for Monitor {
    fn call(&mut self, task: &mut Task, call: &Call) -> Result<Verdict, Stop> {
        if let Some(Runtime { process: Some(process), forking_threads, .. }) = self.runtimes.get_mut(&task.space().id())
        {
            process.memory().announce_alone(task.space().task_count() == 1);
            if process.drain_thoroughly()? > 0 {
                self.verifiers.watch(process);
            }
            if task.space().task_count() > 1 && copies_address_space(call) {
                forking_threads.insert(task.id().thread);
                process.close()?;
                return Ok(Verdict::Watch);
            }
        }
        if call.is_for_monitor() { self.answer(task, call) } else { Ok(Verdict::Allow) }
    }

    fn returned(&mut self, task: &mut Task, _call: &Call, _result: i64) -> Result<(), Stop> {
        self.end_fork(task.space().id(), task.id().thread);
        Ok(())
    }

    fn born(&mut self, task: &mut Task, birth: &Birth) -> Result<(), Stop> {
        let parent = self.runtimes.get(&birth.parent_space);
        let Some(parent @ Runtime { process: Some(original), .. }) = parent else { return Ok(()) };
        if birth.kind != BirthKind::Fork {
            original.memory().announce_alone(false);
            return Ok(());
        }
        original.drain()?;
        let process = Arc::new(original.fork(task.space().id(), task.id().process).map_err(cannot_share_log)?);
        let child = Runtime { process: Some(Arc::clone(&process)), forking_threads: BTreeSet::new(), ..*parent };
        self.end_fork(birth.parent_space, birth.parent.thread);
        map_own_log(task, child.base + HIDDEN_LOG, &process)?;
        self.runtimes.insert(task.space().id(), child);
        Ok(())
    }

    /// A handler may log events. So a call that was about to be made, or is restarted, has to wait again.
    fn signal(&mut self, task: &mut Task, _signal: &Signal) -> Result<(), Stop> {
        let Some(Runtime { process: Some(process), stub_in_library, .. }) = self.runtimes.get(&task.space().id())
        else {
            return Ok(());
        };
        process.memory().announce_signal();
        let registers = task.registers()?;
        let Some(offset @ ..PAGE_BYTES) = self.stub_page.map(|page| registers.rip.wrapping_sub(page)) else {
            return Ok(());
        };
        Ok(task.set_registers(&Registers { rip: stub_in_library.wrapping_add(offset), ..registers })?)
    }

    fn task_ended(&mut self, task: TaskId, space: SpaceId) {
        self.end_fork(space, task.thread);
    }

    fn space_ended(&mut self, space: SpaceId) -> Result<(), Stop> {
        let last_events = self.process_of(space).map(|process| process.drain()).transpose();
        if let Some(Runtime { process: Some(process), .. }) = self.runtimes.remove(&space) {
            process.add_to(&mut self.totals);
        }
        last_events.map(drop)
    }

    fn stats(&mut self) -> Vec<(&'static str, String)> {
        let mut totals = self.totals.clone();
        let living = self.runtimes.values().filter_map(|runtime| runtime.process.as_ref());
        living.for_each(|process| process.add_to(&mut totals));
        totals.entry("hardened processes").or_default();
        totals.insert("verifier threads", self.verifiers.count() as u64);
        totals.insert("KiB of records at most", self.budget.peak() >> 10);
        totals.into_iter().map(|(name, total)| (name, total.to_string())).collect()
    }
}
