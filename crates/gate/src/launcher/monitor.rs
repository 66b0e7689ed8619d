//! The monitor's process, from fork until it supervises.

use std::io::{PipeReader, PipeWriter, Read, Write};
use std::sync::mpsc;

use rustix::process::{DumpableBehavior, Resource, Rlimit, getrlimit, set_dumpable_behavior, setrlimit};

use super::support::trace_error;
use super::{Context, Judges};
use crate::filter::Filter;
use crate::kernel::timer::{Timer, WAKE_SIGNAL};
use crate::kernel::{inherited, process, ptrace, signals};
use crate::supervisor::{Output, Relay, Supervisor, complain};
use crate::{Alarm, Error, OWN_FAILURE};

pub struct Pipes {
    /// Brings the program's id, once it may be traced.
    pub hello: PipeReader,
    /// Tells the program that it is traced.
    pub go: PipeWriter,
    /// Tells the launcher that the program is traced, and later which status to exit with.
    pub news: PipeWriter,
}

pub fn run(attached: Result<Supervisor, Error>) -> ! {
    let status = attached.and_then(|mut supervisor| {
        let status = supervisor.run().map_err(Error::Supervise);
        // The judges' threads end with the process, so that none of them can hold up the exit.
        std::mem::forget(supervisor);
        status
    });
    process::exit(status.unwrap_or_else(|error| {
        complain(error);
        OWN_FAILURE
    }))
}

pub fn attach(
    launcher: i32,
    mut pipes: Pipes,
    filter: Filter,
    output: Output,
    make_judges: impl FnOnce(&Context) -> Result<Judges, String>,
) -> Result<Supervisor, Error> {
    inherited::release_descriptors();
    // A signal that reaches both the monitor and the launcher is taken for one to the whole process group. So `pkill
    // bailey` must not match the monitor's name.
    let _ = rustix::thread::set_name(c"monitor");
    shed_limits();

    let mut id = [0; 4];
    pipes.hello.read_exact(&mut id)?;
    let program = i32::from_ne_bytes(id);
    ptrace::seize(program, ptrace::FOLLOW_TREE).and_then(|()| ptrace::seize(launcher, 0)).map_err(trace_error)?;
    // This keeps all but root from our memory and descriptors.
    set_dumpable_behavior(DumpableBehavior::NotDumpable).map_err(std::io::Error::from)?;

    let timer = Timer::for_this_thread()?;
    let (queue, objections) = mpsc::channel();
    let judges = make_judges(&Context { alarm: Alarm { queue, timer }, stub_page: filter.stub_page });
    let judges = judges.map_err(Error::Judge)?;
    signals::set_mask(!signals::mask_of(WAKE_SIGNAL));
    pipes.news.write_all(&[0])?;
    pipes.go.write_all(&[0])?;
    Ok(Supervisor::new(Relay::new(launcher, program, pipes.news), filter, judges, output, timer, objections))
}

/// The caller's limits are meant for each process of the program, and the monitor serves them all. If this fails, only
/// a large tree will notice.
fn shed_limits() {
    for resource in [Resource::Nofile, Resource::As, Resource::Data, Resource::Cpu] {
        let maximum = getrlimit(resource).maximum;
        let _ = setrlimit(resource, Rlimit { current: maximum, maximum });
    }
    if getrlimit(Resource::As).current.is_some() {
        process::share_one_heap();
    }
}
