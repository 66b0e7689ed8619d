//! Whether `bailey run` can work here. A hardened program needs none of this to run by itself.

use super::{Finding, Verdict};

const REFUSED: &str = "under bailey run, ptrace, strict seccomp, seccomp listeners and io_uring do not work, nor do \
                       userfaultfd and /proc/PID/mem in a hardened program; run debuggers and LeakSanitizer outside";

pub fn examine() -> Vec<Finding> {
    let [tracing, filtering] = gate::check_support();
    [("ptrace", tracing, "can follow a program"), ("seccomp", filtering, "can hold system calls")]
        .into_iter()
        .map(|(subject, outcome, ability)| match outcome {
            Ok(()) => Verdict::Ok.on(subject, format_args!("bailey run {ability}")),
            Err(error) => Verdict::Warning.on(subject, format_args!("bailey run will not work: {error}")),
        })
        .chain([Verdict::Info.on("refused calls", REFUSED)])
        .collect()
}
