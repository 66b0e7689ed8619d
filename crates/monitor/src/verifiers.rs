//! The threads that read logs while events flow. They stop watching a quiet log until its process next makes a held
//! call, so an idle program costs nothing.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Relaxed, Release};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};
use std::{hint, thread};

use gate::Alarm;
use protocol::Reader;

use crate::crowding::Crowding;
use crate::process::Process;

/// How often a log is read. Reading each event as it lands would take its cache line from the program every time.
const POLL_PERIOD: Duration = Duration::from_micros(20);
const PATIENCE: Duration = Duration::from_micros(300);
const REST: Duration = Duration::from_millis(250);

pub struct Verifiers {
    limit: usize,
    alarm: Alarm,
    threads: Vec<Handle>,
}

struct Handle {
    inbox: Sender<Arc<Process>>,
    load: Arc<AtomicUsize>,
}

impl Verifiers {
    pub fn new(limit: usize, alarm: Alarm) -> Self {
        Self { limit, alarm, threads: Vec::new() }
    }

    pub fn count(&self) -> usize {
        self.threads.len()
    }

    /// Gives a log to a verifier thread. If there is none, the log is still read at every held call.
    pub fn watch(&mut self, process: &Arc<Process>) {
        if process.is_watched.swap(true, AcqRel) {
            return;
        }
        if self.threads.len() < self.limit && self.threads.iter().all(|handle| handle.load.load(Relaxed) > 0) {
            self.threads.extend(start_thread(self.alarm.clone()));
        }
        if let Some(handle) = self.threads.iter().min_by_key(|handle| handle.load.load(Relaxed)) {
            handle.load.fetch_add(1, Relaxed);
            let _ = handle.inbox.send(Arc::clone(process));
        }
    }
}

fn start_thread(alarm: Alarm) -> Option<Handle> {
    let (inbox, arrivals) = channel();
    let load = Arc::new(AtomicUsize::new(0));
    let verifier = Verifier { arrivals, load: Arc::clone(&load), alarm, watches: Vec::new() };
    thread::Builder::new().name("verifier".into()).spawn(|| verifier.run()).ok()?;
    Some(Handle { inbox, load })
}

struct Verifier {
    arrivals: Receiver<Arc<Process>>,
    load: Arc<AtomicUsize>,
    alarm: Alarm,
    watches: Vec<Watch>,
}

struct Watch {
    process: Arc<Process>,
    doorbell: u64,
    has_had_events: bool,
    has_failed: bool,
    last_active: Instant,
}

impl Verifier {
    fn run(mut self) {
        let mut crowding = Crowding::new(Instant::now());
        while let Ok(process) = self.arrivals.recv() {
            self.watches.push(Watch::new(process));
            while !self.watches.is_empty() {
                let start = Instant::now();
                self.watches.extend(self.arrivals.try_iter().map(Watch::new));
                let processor = rustix::thread::sched_getcpu() as u64;
                let was_busy = self.poll(processor);
                self.answer_doorbells(processor);
                if !was_busy {
                    thread::yield_now();
                }
                if crowding.is_crowded_after(start..Instant::now()) {
                    self.rest();
                }
            }
        }
    }

    /// Sleeps, for when the processor is crowded. Meanwhile calls are held, and the supervisor reads the logs.
    fn rest(&self) {
        self.watches.iter().for_each(|watch| watch.process.memory().announce_verifier(None));
        thread::sleep(REST);
    }

    /// Reads every log, and stops watching the quiet ones. Returns whether any has had events since the last time.
    fn poll(&mut self, processor: u64) -> bool {
        let now = Instant::now();
        let mut was_busy = false;
        self.watches.retain_mut(|watch| {
            watch.catch_up(&self.alarm, Reader::head(watch.process.memory()).max(watch.doorbell));
            if std::mem::take(&mut watch.has_had_events) {
                (watch.last_active, was_busy) = (now, true);
            }
            let stays = !watch.has_failed && now - watch.last_active < PATIENCE;
            watch.process.memory().announce_verifier(stays.then_some(processor));
            if !stays {
                self.load.fetch_sub(1, Relaxed);
                watch.process.is_watched.store(watch.has_failed, Release);
            }
            stays
        });
        was_busy
    }

    fn answer_doorbells(&mut self, processor: u64) {
        let deadline = Instant::now() + POLL_PERIOD;
        while !self.watches.is_empty() && Instant::now() < deadline {
            for watch in &mut self.watches {
                let doorbell = watch.process.memory().doorbell();
                if std::mem::replace(&mut watch.doorbell, doorbell) != doorbell {
                    watch.catch_up(&self.alarm, doorbell);
                }
                // A thread that waits on our own processor cannot go on until we let it.
                if watch.process.memory().waiter_runs_on(processor) {
                    thread::yield_now();
                }
            }
            hint::spin_loop();
        }
    }
}

impl Watch {
    fn new(process: Arc<Process>) -> Self {
        let doorbell = process.memory().doorbell();
        Self { process, doorbell, has_had_events: false, has_failed: false, last_active: Instant::now() }
    }

    fn catch_up(&mut self, alarm: &Alarm, position: u64) {
        if self.has_failed {
            return;
        }
        match self.process.catch_up(position) {
            Ok(count) => self.has_had_events |= count > 0,
            Err(stop) => {
                self.has_failed = true;
                alarm.raise(self.process.space, stop);
            }
        }
    }
}
