//! Why a program could not be started, and what to do about it.

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "process {0} is tracing this one already, and Linux allows only one tracer; \
         run this outside the debugger, strace or the other bailey run"
    )]
    AlreadyTraced(i32),
    #[error("cannot trace the program: {cause}; {advice}")]
    Trace { cause: io::Error, advice: &'static str },
    #[error(
        "cannot install the system call filter: {0}; it needs a kernel with CONFIG_SECCOMP_FILTER, \
         and a container or service that allows the seccomp system call"
    )]
    Filter(io::Error),
    #[error("Linux {0} is too old for bailey run, which needs 5.6 or later")]
    OldKernel(String),
    #[error("/proc does not show this process; mount it for this PID namespace, as with unshare --mount-proc")]
    NoProc,
    #[error("cannot open the report file {path}: {cause}")]
    ReportFile { path: PathBuf, cause: io::Error },
    #[error("cannot start the monitor: {0}")]
    Start(#[from] io::Error),
    #[error("the monitor failed, and the program was killed: {0}")]
    Supervise(io::Error),
    #[error("the monitor was killed by signal {0}, and the program with it")]
    MonitorKilled(i32),
    #[error("{0}")]
    Judge(String),
}
