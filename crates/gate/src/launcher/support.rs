//! Whether this machine allows the gate, and what to do if not.

use std::fs;
use std::io::{self, Read, Write, pipe};

use super::{read_byte, reap_until};
use crate::Error;
use crate::kernel::status::Status;
use crate::kernel::{process, ptrace, release};

/// The first version of Linux with `pidfd_getfd`.
const OLDEST_KERNEL: (u32, u32) = (5, 6);

pub fn check_surroundings() -> Result<(), Error> {
    if !release::is_at_least(OLDEST_KERNEL) {
        return Err(Error::OldKernel(release::name()));
    }
    let status = Status::of("self");
    match status.id("TracerPid") {
        _ if status.id("Pid") != Some(process::own_id()) => Err(Error::NoProc),
        Some(tracer @ 1..) => Err(Error::AlreadyTraced(tracer)),
        _ => Ok(()),
    }
}

pub fn trace_error(cause: io::Error) -> Error {
    let advice = match fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope").unwrap_or_default().trim() {
        "2" => "Yama keeps ptrace for root; run sysctl kernel.yama.ptrace_scope=1",
        "3" => "Yama forbids ptrace; set kernel.yama.ptrace_scope=1 in /etc/sysctl.d and reboot",
        _ if Status::of("self").field("Seccomp") == Some("2") => {
            "a seccomp filter is in force, and must allow ptrace: with Docker add --cap-add=SYS_PTRACE, \
             and with systemd SystemCallFilter=@debug"
        }
        _ => "allow ptrace in the security module that confines it (AppArmor's ptrace rule, SELinux's deny_ptrace)",
    };
    Error::Trace { cause, advice }
}

/// Tries ptrace and then seccomp on a child, and gives the outcome of each. The caller must have one thread.
pub fn check_support() -> [Result<(), Error>; 2] {
    [check_surroundings().and_then(|()| try_tracing()), try_filtering()]
}

fn try_tracing() -> Result<(), Error> {
    let (mut reader, writer) = pipe()?;
    let Some(child) = process::fork()? else {
        drop(writer);
        read_byte(&mut reader);
        process::exit(0)
    };
    let outcome = ptrace::seize(child, ptrace::FOLLOW_TREE).map_err(trace_error);
    drop(writer);
    reap_until(child, |_, _| ());
    outcome
}

fn try_filtering() -> Result<(), Error> {
    let (mut reader, mut writer) = pipe()?;
    let Some(child) = process::fork()? else {
        let allow_all = libc::sock_filter { code: 6, jt: 0, jf: 0, k: libc::SECCOMP_RET_ALLOW };
        let errno = process::install_filter(&[allow_all]).err().and_then(|error| error.raw_os_error());
        let _ = writer.write_all(&errno.unwrap_or(0).to_ne_bytes());
        process::exit(0)
    };
    drop(writer);
    let mut errno = [0; 4];
    let heard = reader.read_exact(&mut errno);
    reap_until(child, |_, _| ());
    match heard.map(|()| i32::from_ne_bytes(errno)) {
        Ok(0) => Ok(()),
        Ok(errno) => Err(Error::Filter(io::Error::from_raw_os_error(errno))),
        Err(_) => Err(Error::Filter(io::Error::other("the attempt was killed"))),
    }
}
