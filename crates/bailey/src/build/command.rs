//! Runs the build's command as if nothing stood between it and the caller.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitCode, ExitStatus};

use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process, setrlimit};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;

pub fn run(command: &mut Command) -> io::Result<ExitStatus> {
    // The handlers come after the child, which must inherit what `nohup` and the like have ignored.
    let mut child = command.spawn()?;
    let mut signals = Signals::new([SIGCHLD, SIGHUP, SIGTERM, SIGINT, SIGQUIT])?;
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        // A terminal sends its own signals to the child too, and a second one would cut make's clean-up short.
        let is_passed_on = |signal: &Signal| [Signal::HUP, Signal::TERM].contains(signal);
        for signal in signals.wait().filter_map(Signal::from_named_raw).filter(is_passed_on) {
            kill_process(Pid::from_child(&child), signal)?;
        }
    }
}

/// Does not return if a signal ended the command: a shell stops its script only if we die of that signal too.
pub fn end_as(status: ExitStatus) -> ExitCode {
    if let Some(signal) = status.signal() {
        // Our core file would replace the command's.
        let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    }
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    code.and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from)
}
