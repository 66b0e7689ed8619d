//! Undoes what Rust's start-up code does to SIGPIPE and to closed standard descriptors, so that the program inherits
//! them as the launcher did.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::signals::{self, Disposition};

static IGNORED_SIGPIPE: AtomicBool = AtomicBool::new(false);
static WAS_CLOSED: [AtomicBool; 3] = [const { AtomicBool::new(false) }; 3];

#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = remember;

extern "C" fn remember() {
    IGNORED_SIGPIPE.store(signals::is_ignored(libc::SIGPIPE), Relaxed);
    for (descriptor, was_closed) in (0..).zip(&WAS_CLOSED) {
        // SAFETY: F_GETFD changes nothing, and takes no pointer.
        was_closed.store(unsafe { libc::fcntl(descriptor, libc::F_GETFD) } == -1, Relaxed);
    }
}

/// Call this just before exec.
pub fn restore() {
    let sigpipe = if IGNORED_SIGPIPE.load(Relaxed) { Disposition::Ignore } else { Disposition::Default };
    signals::set_disposition(libc::SIGPIPE, sigpipe);
    for (descriptor, _) in (0..).zip(&WAS_CLOSED).filter(|(_, was_closed)| was_closed.load(Relaxed)) {
        // SAFETY: the descriptor stays open until exec.
        unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
    }
}

/// Lets go of the caller's descriptors but for standard error, so that a pipe ends when the program closes it.
pub fn release_descriptors() {
    if let Ok(null) = std::fs::File::options().read(true).write(true).open("/dev/null") {
        let _ = (rustix::stdio::dup2_stdin(&null), rustix::stdio::dup2_stdout(&null));
    }
    let entries = std::fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
    let descriptors: Vec<i32> = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    for descriptor in descriptors.into_iter().filter(|&descriptor| descriptor > 2) {
        // SAFETY: all that Rust opens is close-on-exec, so nothing owns the others.
        unsafe {
            if libc::fcntl(descriptor, libc::F_GETFD) == 0 {
                libc::close(descriptor);
            }
        }
    }
}
