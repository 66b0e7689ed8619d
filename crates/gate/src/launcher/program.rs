//! The program's process, from fork to exec.

use std::ffi::{CString, OsString};
use std::io::{self, PipeReader, PipeWriter, Write};
use std::os::unix::ffi::OsStrExt;

use super::{allow_tracing_by, read_byte};
use crate::filter::Filter;
use crate::kernel::signals::{self, Disposition};
use crate::kernel::{inherited, process};
use crate::supervisor::complain;
use crate::{CANNOT_RUN, Error, NOT_FOUND, OWN_FAILURE};

/// These name the process that a service manager's descriptors and watchdog are for, so they get the program's id.
const OWN_ID_VARIABLES: [&str; 2] = ["LISTEN_PID", "WATCHDOG_PID"];

pub struct Start {
    arguments: Vec<CString>,
    environment: Vec<CString>,
    launcher: i32,
    signal_mask: u64,
    ignores_children: bool,
}

impl Start {
    /// Also blocks all signals, until each of the three processes is ready for them.
    pub fn prepare(command: &[OsString]) -> io::Result<Self> {
        let start = Self {
            arguments: command.iter().map(|word| CString::new(word.as_bytes())).collect::<Result<_, _>>()?,
            environment: process::environment(),
            launcher: process::own_id(),
            signal_mask: signals::set_mask(!0),
            ignores_children: signals::is_ignored(libc::SIGCHLD),
        };
        signals::set_disposition(libc::SIGCHLD, Disposition::Default);
        Ok(start)
    }

    pub fn run(mut self, monitor: i32, filter: &Filter, mut hello: PipeWriter, mut go: PipeReader) -> ! {
        allow_tracing_by(monitor);
        if hello.write_all(&process::own_id().to_ne_bytes()).is_err() || read_byte(&mut go).is_none() {
            process::exit(OWN_FAILURE);
        }
        allow_tracing_by(0);
        inherited::restore();
        self.take_launchers_place();
        if self.ignores_children {
            signals::set_disposition(libc::SIGCHLD, Disposition::Ignore);
        }
        if let Err(error) = process::install_filter(&filter.compile(monitor)) {
            complain(Error::Filter(error));
            process::exit(OWN_FAILURE);
        }
        signals::set_mask(self.signal_mask);
        let error = process::exec(&self.arguments[0], &self.arguments, &self.environment);
        let cause = error.to_string();
        let cause = cause.split(" (os error").next().unwrap_or_default();
        complain(format_args!("cannot run '{}': {cause}", self.arguments[0].to_string_lossy()));
        process::exit(if error.kind() == io::ErrorKind::NotFound { NOT_FOUND } else { CANNOT_RUN })
    }

    fn take_launchers_place(&mut self) {
        for name in OWN_ID_VARIABLES {
            let naming = |id: i32| CString::new(format!("{name}={id}")).expect("it has no zero byte");
            for entry in self.environment.iter_mut().filter(|entry| **entry == naming(self.launcher)) {
                *entry = naming(process::own_id());
            }
        }
    }
}
