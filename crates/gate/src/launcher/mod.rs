//! Starts the monitor and the program, and stands for the program in its caller's eyes.
//!
//! The launcher is the parent of both. The monitor is a process of its own, so that it can stay with a daemon when the
//! launcher returns. It traces the launcher too, and so sees each signal that is sent there.

mod monitor;
mod program;
mod support;

use std::ffi::OsString;
use std::io::{PipeReader, Read, pipe};
use std::path::PathBuf;

use rustix::process::{PTracer, Pid, WaitOptions, WaitStatus};

use crate::filter::Filter;
use crate::kernel::signals::{self, Disposition};
use crate::kernel::{inherited, process};
use crate::supervisor::Output;
use crate::{Alarm, Coverage, Error, Judge, OWN_FAILURE};
pub use support::check_support;

#[derive(Clone, Debug)]
pub struct Options {
    pub coverage: Coverage,
    /// Hold and refuse the calls that would get round [`crate::Space::protect`].
    pub isolation: bool,
    /// Set a page aside, from which most calls pass unheld. Implies `isolation`.
    pub stub_page: bool,
    /// Reports are appended to this file, as JSON Lines.
    pub report: Option<PathBuf>,
    pub stats: bool,
    /// Return when the whole tree has ended, not when the program has.
    pub wait: bool,
}

pub struct Context {
    pub alarm: Alarm,
    /// The same in every process of the run. Only trusted or injected calls can put code there.
    pub stub_page: Option<u64>,
}

pub type Judges = Vec<Box<dyn Judge>>;

/// Runs a command, whose first word is looked up in PATH, and gives the status to exit with. The caller must have one
/// thread, and must then exit. `make_judges` runs in the monitor's process, where it may start threads.
pub fn run(
    command: &[OsString],
    options: &Options,
    make_judges: impl FnOnce(&Context) -> Result<Judges, String>,
) -> Result<u8, Error> {
    support::check_surroundings()?;
    let filter = Filter::new(options)?;
    let output = Output::open(options.report.as_deref())?;
    let start = program::Start::prepare(command)?;
    let (news, news_writer) = pipe()?;
    let (hello, hello_writer) = pipe()?;
    let (go, go_writer) = pipe()?;
    let launcher = process::own_id();

    let Some(monitor) = process::fork()? else {
        drop((news, hello_writer, go));
        let pipes = monitor::Pipes { hello, go: go_writer, news: news_writer };
        monitor::run(monitor::attach(launcher, pipes, filter, output, make_judges))
    };
    drop((news_writer, hello, go_writer, output));
    allow_tracing_by(monitor);
    let Some(program) = process::fork()? else { start.run(monitor, &filter, hello_writer, go) };
    drop((hello_writer, go));
    inherited::release_descriptors();
    await_end(monitor, program, news)
}

fn await_end(monitor: i32, program: i32, mut news: PipeReader) -> Result<u8, Error> {
    // Job control must be able to stop us. Other signals arrive only once the monitor has gone, and are then too late.
    for signal in 1..=signals::LAST_SIGNAL {
        let is_kept = matches!(signal, libc::SIGTSTP | libc::SIGTTIN | libc::SIGTTOU | libc::SIGSEGV | libc::SIGBUS);
        signals::set_disposition(signal, if is_kept { Disposition::Default } else { Disposition::Interrupt });
    }
    if read_byte(&mut news).is_some() {
        signals::set_mask(0);
    }
    let mut monitor_status = None;
    reap_until(program, |child, status| monitor_status = (child == monitor).then_some(status).or(monitor_status));
    // The monitor sends a status only if it outlives the launcher, to stay with a daemon.
    if let Some(status) = read_byte(&mut news) {
        return Ok(status);
    }
    let status = monitor_status.or_else(|| reap_until(monitor, |_, _| ()));
    match status.and_then(WaitStatus::terminating_signal) {
        Some(signal) => Err(Error::MonitorKilled(signal)),
        None => Ok(status.and_then(|status| status.exit_status()?.try_into().ok()).unwrap_or(OWN_FAILURE)),
    }
}

/// As the first process of a container, the launcher inherits every orphan.
fn reap_until(wanted: i32, mut note_other: impl FnMut(i32, WaitStatus)) -> Option<WaitStatus> {
    loop {
        let (child, status) = rustix::io::retry_on_intr(|| rustix::process::wait(WaitOptions::empty())).ok()??;
        if child.as_raw_nonzero().get() == wanted {
            return Some(status);
        }
        note_other(child.as_raw_nonzero().get(), status);
    }
}

/// Yama lets a process trace only its descendants, unless it is invited. Without Yama this fails, and is not needed.
fn allow_tracing_by(monitor: i32) {
    let _ = rustix::process::set_ptracer(Pid::from_raw(monitor).map_or(PTracer::None, PTracer::ProcessID));
}

fn read_byte(pipe: &mut PipeReader) -> Option<u8> {
    let mut byte = [0];
    pipe.read_exact(&mut byte).ok().map(|()| byte[0])
}
