//! Reaches a process that has changed its user, where root lacks CAP_SYS_PTRACE, as in most containers.

use std::io;

use super::checked;
use super::status::Status;

const UNCHANGED: u32 = !0;

/// If the action is forbidden, tries again with this thread's real and file system ids set to those of the other.
pub fn as_owner_of<T>(thread: i32, mut action: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let refusal = match action() {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied && rustix::process::geteuid().is_root() => error,
        outcome => return outcome,
    };
    let status = Status::of(thread);
    let real_id = |name| status.field(name)?.split_whitespace().next()?.parse().ok();
    let Some((user, group)) = real_id("Uid").zip(real_id("Gid")) else { return Err(refusal) };
    let (own_user, own_group) = (rustix::process::getuid().as_raw(), rustix::process::getgid().as_raw());
    let outcome = set_real_ids(user, group).map_or(Err(refusal), |()| {
        set_file_system_ids(user, group);
        action()
    });
    set_file_system_ids(0, rustix::process::getegid().as_raw());
    set_real_ids(own_user, own_group).and(outcome)
}

/// Changes this thread alone, by raw calls. libc's wrappers would change every thread.
fn set_real_ids(user: u32, group: u32) -> io::Result<()> {
    // SAFETY: no memory is involved.
    unsafe {
        checked(libc::syscall(libc::SYS_setresuid, user, UNCHANGED, UNCHANGED))?;
        checked(libc::syscall(libc::SYS_setresgid, group, UNCHANGED, UNCHANGED)).map(drop)
    }
}

/// /proc goes by these. They are always this thread's alone.
fn set_file_system_ids(user: u32, group: u32) {
    // SAFETY: no memory is involved.
    unsafe { (libc::setfsuid(user), libc::setfsgid(group)) };
}
