//! The calls that the gate refuses whatever the judges say: ways round the gate, and ways round isolation.
//!
//! A rule sees only the calls that the filter holds, so each has its condition in filter/lists.rs.

use std::ops::Range;
use std::{fs, io};

use libc::{EFAULT, ENOSYS, EPERM};

use super::Supervisor;
use super::buffers::{fills_hidden_memory, listed_by};
use super::own_filters::{self, Draft};
use super::refusals::Forbidden;
use crate::call::{bits, low_half};
use crate::filter::lists::{ARCH_SET_GS, SHM_EXEC, USERFAULT_IOCTL, remote_ranges_argument, target_argument};
use crate::kernel::process::own_id;
use crate::kernel::ptrace;
use crate::space::{overlap, pages, span};
use crate::task::Position;
use crate::{Abi, Call, Mapping, PAGE_BYTES, Space, Sysno};

const LARGEST_HUGE_PAGE: u64 = 1 << 30;
/// What a System V segment is taken to measure, at most.
const LARGEST_SEGMENT: u64 = 1 << 40;
const QUERY_PERSONALITY: u32 = !0;

pub enum Ruling {
    Pass,
    /// Fail it with this errno, as the kernel or the runtime might have.
    Refuse(i32),
    /// Fail it, and tell the user why.
    Forbid(Forbidden),
    /// Let it run, and look at what it did.
    Inspect(Aftermath),
}

#[derive(Clone, Copy)]
pub enum Aftermath {
    OpenedFile,
    AllocatedKey,
    /// The program has mapped memory of its own, perhaps among protected memory.
    Mapped,
    /// The runtime has asked for memory in a place that may be taken.
    Claimed,
    InstalledFilter(Draft),
}

impl Supervisor {
    pub(super) fn rule_on(&mut self, thread: i32, call: &Call) -> io::Result<Ruling> {
        let Some(name) = call.namesake() else {
            return Ok(if call.abi == Abi::X32 { Ruling::Refuse(ENOSYS) } else { Ruling::Pass });
        };
        Ok(match name {
            _ if call.abi != Abi::X86_64 && self.filter.is_unavailable(name) => Ruling::Refuse(ENOSYS),
            _ if target_argument(name).is_some_and(|at| is_monitor(thread, call.int(at))) => {
                Ruling::Forbid(Forbidden::ActingOnMonitor)
            }
            // Tasks of the tree have a tracer already, and any other would run calls that nobody holds.
            Sysno::ptrace => Ruling::Forbid(Forbidden::Tracing),
            // A listener outranks a tracer. libseccomp asks for one with no filter, only to learn whether it could.
            Sysno::seccomp if call.word(1) & low_half(libc::SECCOMP_FILTER_FLAG_NEW_LISTENER) != 0 => {
                if call.arguments[2] == 0 {
                    Ruling::Refuse(libc::EINVAL)
                } else {
                    Ruling::Forbid(Forbidden::SeccompListener)
                }
            }
            _ if asks_for_strict_seccomp(call, name) => Ruling::Forbid(Forbidden::StrictSeccomp),
            _ if own_filters::is_installed_by(call) => {
                let draft = own_filters::add_preface(&mut self.task(thread, Position::BeforeCall), call)?;
                draft.map_or(Ruling::Pass, |draft| Ruling::Inspect(Aftermath::InstalledFilter(draft)))
            }
            Sysno::clone | Sysno::fork | Sysno::vfork => {
                self.cloning.insert(thread, traced_clone_flags(thread, call, name)?);
                Ruling::Pass
            }
            Sysno::pkey_alloc => Ruling::Inspect(Aftermath::AllocatedKey),
            _ if !self.filter.isolates() => Ruling::Pass,
            _ => self.rule_on_isolation(thread, call, name),
        })
    }

    fn rule_on_isolation(&mut self, thread: i32, call: &Call, name: Sysno) -> Ruling {
        let mut ruling = self.rule_on_untrusted(thread, call, name);
        if matches!(ruling, Ruling::Refuse(_)) {
            // The kernel may have put a mapping of the program's there, by a call that was not held.
            let mappings = Mapping::all_of(thread).unwrap_or_default();
            self.task(thread, Position::BeforeCall).space.adopt(mappings.into_iter().map(|mapping| mapping.range));
            ruling = self.rule_on_untrusted(thread, call, name);
        }
        if !matches!(ruling, Ruling::Pass) {
            return ruling;
        }
        let space = self.task(thread, Position::BeforeCall).space;
        let is_trusted = space.trusts(call.instruction_pointer);
        let ranges = remapped_ranges(call, name);
        match name {
            Sysno::munmap => space.take_from_program(&ranges[0]),
            Sysno::mmap if is_trusted && call.int(3) & libc::MAP_FIXED == 0 => {
                space.claim(ranges[0].clone());
                return Ruling::Inspect(Aftermath::Claimed);
            }
            // The runtime maps its window before it has said which calls are its own.
            Sysno::mmap | Sysno::mremap if is_trusted || !space.has_protection() => {
                ranges.iter().chain([&growth(call, name)]).for_each(|range| space.give_to_runtime(range));
            }
            _ => {}
        }
        Ruling::Pass
    }

    fn rule_on_untrusted(&mut self, thread: i32, call: &Call, name: Sysno) -> Ruling {
        let space = &self.spaces[&self.tracees[&thread].space];
        // The runtime's own calls pass. It makes process_madvise only on the program's behalf, so that one is judged.
        // So is the rest of a transfer.
        let is_programs = name == Sysno::process_madvise || self.tracees[&thread].transfer.is_some();
        if space.trusts(call.instruction_pointer) && !is_programs {
            return Ruling::Pass;
        }
        let stub_page = self.filter.stub_page.map_or(0..0, |page| page..page + PAGE_BYTES);
        let ranges = remapped_ranges(call, name);
        if may_map_code(call, name)
            && ranges.iter().chain([&growth(call, name)]).any(|range| overlap(range, &stub_page))
        {
            return Ruling::Refuse(EPERM);
        }
        if let Some(what) = undermining(call, name).filter(|_| space.has_protection()) {
            return Ruling::Forbid(Forbidden::Undermining(what));
        }
        let is_protected = ranges.iter().any(|range| space.protects(range));
        let opens = |flags| call.int(flags) & (libc::O_DIRECTORY | libc::O_PATH) == 0 && !is_exclusive(call.int(flags));
        match name {
            Sysno::mmap if is_protected && replaces_nothing(thread, space, call, &ranges[0]) => {
                Ruling::Inspect(Aftermath::Mapped)
            }
            _ if is_protected => Ruling::Refuse(EPERM),
            _ if uses_runtimes_key(space, call, name) => Ruling::Refuse(EPERM),
            // READ_IMPLIES_EXEC would make code of readable mappings, whose calls are not held.
            Sysno::personality if call.word(0) != QUERY_PERSONALITY && call.int(0) & libc::READ_IMPLIES_EXEC != 0 => {
                Ruling::Forbid(Forbidden::ReadImpliesExec)
            }
            _ if remote_ranges_argument(name).is_some_and(|list| self.names_protected(thread, call, list)) => {
                Ruling::Refuse(if name == Sysno::process_madvise { EPERM } else { EFAULT })
            }
            _ if fills_hidden_memory(&self.task(thread, Position::BeforeCall), call) => Ruling::Refuse(EFAULT),
            _ if self.filter.is_from_stub(call) => Ruling::Pass,
            Sysno::open if opens(1) => Ruling::Inspect(Aftermath::OpenedFile),
            Sysno::openat if opens(2) => Ruling::Inspect(Aftermath::OpenedFile),
            Sysno::creat | Sysno::openat2 => Ruling::Inspect(Aftermath::OpenedFile),
            _ => Ruling::Pass,
        }
    }

    /// Whether the list of ranges at this argument touches what any process of the tree protects. The call's process id
    /// is ignored: it means little across namespaces, and relatives have the same secrets at the same addresses.
    fn names_protected(&mut self, thread: i32, call: &Call, list: usize) -> bool {
        if !self.spaces.values().any(Space::has_protection) {
            return false;
        }
        let Ok(ranges) = listed_by(&self.task(thread, Position::BeforeCall), call, list) else { return true };
        ranges.iter().any(|range| self.spaces.values().any(|space| space.protects(range)))
    }

    /// Gives the result that the program gets.
    pub(super) fn inspect_result(&mut self, thread: i32, call: &Call, what: Aftermath, result: i64) -> io::Result<i64> {
        let mut task = self.task(thread, Position::AfterCall);
        match (what, u64::try_from(result)) {
            (Aftermath::InstalledFilter(draft), _) => own_filters::remove_draft(&mut task, call, draft)?,
            (Aftermath::Claimed, made) => {
                let [asked_for, _] = remapped_ranges(call, Sysno::mmap);
                task.space.settle_claim(&asked_for, made.ok().map(|start| pages(start, call.arguments[1])));
            }
            (Aftermath::AllocatedKey, Ok(made)) => {
                if let Some(origin) = task.space.key_origins.get_mut(low_half(made) as usize) {
                    *origin = Some(call.instruction_pointer);
                }
            }
            (Aftermath::Mapped, Ok(made)) if task.space.protects(&pages(made, call.arguments[1])) => {
                task.space.give_to_program(pages(made, call.arguments[1]));
            }
            (Aftermath::OpenedFile, Ok(made)) if super::memory_files::is_forbidden(&mut task, made)? => {
                task.inject_checked(Sysno::close, &[made])?;
                let refusal = self.forbid(thread, Forbidden::MemoryFile);
                return ptrace::set_result(thread, refusal).map(|()| refusal);
            }
            _ => {}
        }
        Ok(result)
    }
}

fn is_monitor(thread: i32, id: i32) -> bool {
    let namespace = |task: &str| fs::read_link(format!("/proc/{task}/ns/pid")).ok();
    id == own_id() && namespace(&thread.to_string()).is_none_or(|theirs| Some(theirs) == namespace("self"))
}

/// Gives a new task's flags, and clears CLONE_UNTRACED in the call so that the task is traced too.
fn traced_clone_flags(thread: i32, call: &Call, name: Sysno) -> io::Result<u64> {
    let untraced = bits(libc::CLONE_UNTRACED);
    match name {
        Sysno::fork => Ok(bits(libc::SIGCHLD)),
        Sysno::vfork => Ok(bits(libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD)),
        _ if call.arguments[0] & untraced == 0 => Ok(call.arguments[0]),
        _ => ptrace::set_argument(thread, call.abi, 0, call.arguments[0] & !untraced).map(|()| call.arguments[0]),
    }
}

/// What a call may map, unmap or change. The i386 calls cannot reach past 4 GiB.
fn remapped_ranges(call: &Call, name: Sysno) -> [Range<u64>; 2] {
    let [start, size, new_size, _, new_start, _] = call.arguments;
    let only = |range| [range, 0..0];
    match name {
        _ if call.abi != Abi::X86_64 => only(0..0),
        // Huge pages round the size up. A file on hugetlbfs does so with no flag, but then its start is aligned too.
        Sysno::mmap if call.int(3) & libc::MAP_HUGETLB != 0 => only(span(start, size.max(LARGEST_HUGE_PAGE))),
        Sysno::mmap | Sysno::munmap | Sysno::mprotect | Sysno::pkey_mprotect | Sysno::mseal => only(pages(start, size)),
        Sysno::remap_file_pages => only(pages(start, size)),
        Sysno::madvise if !call.is_for_monitor() => only(pages(start, size)),
        // An old size of 0 asks for a second mapping of shared pages.
        Sysno::mremap if call.int(3) & (libc::MREMAP_FIXED | libc::MREMAP_DONTUNMAP) != 0 => {
            [pages(start, size.max(1)), pages(new_start, new_size)]
        }
        // It grows only into free addresses.
        Sysno::mremap => only(pages(start, size.max(1))),
        // The second argument is the address. The segment's size is not in a register, and its id means nothing in our
        // namespace.
        Sysno::shmat if size != 0 && call.word(2) & (libc::SHM_REMAP.cast_unsigned() | SHM_EXEC) != 0 => {
            only(pages(size, LARGEST_SEGMENT))
        }
        _ => only(0..0),
    }
}

/// What a mapping would cover if it grew where it is.
fn growth(call: &Call, name: Sysno) -> Range<u64> {
    let may_stay = name == Sysno::mremap && call.int(3) & (libc::MREMAP_FIXED | libc::MREMAP_DONTUNMAP) == 0;
    if may_stay { pages(call.arguments[0], call.arguments[2]) } else { 0..0 }
}

/// Whether an mmap among protected memory is harmless. The runtime will need the free parts of hidden memory, so
/// MAP_FIXED is not allowed there.
fn replaces_nothing(thread: i32, space: &Space, call: &Call, range: &Range<u64>) -> bool {
    let is_free = || Mapping::all_of(thread).is_ok_and(|all| !all.iter().any(|mapping| overlap(&mapping.range, range)));
    call.int(3) & libc::MAP_FIXED == 0 || (!space.hides(range) && is_free())
}

fn may_map_code(call: &Call, name: Sysno) -> bool {
    match name {
        Sysno::mmap | Sysno::mprotect | Sysno::pkey_mprotect => call.int(2) & libc::PROT_EXEC != 0,
        Sysno::shmat => call.word(2) & SHM_EXEC != 0,
        _ => name == Sysno::mremap,
    }
}

/// Names a call that could defeat protection without naming a range. It is harmless in a process with nothing to protect.
fn undermining(call: &Call, name: Sysno) -> Option<&'static str> {
    match name {
        Sysno::userfaultfd => Some("userfaultfd"),
        Sysno::ioctl if call.word(1) & !0xff == USERFAULT_IOCTL => Some("userfaultfd"),
        Sysno::arch_prctl if call.word(0) == ARCH_SET_GS => Some("ARCH_SET_GS"),
        Sysno::prctl if call.int(0) == libc::PR_SET_MM => Some("PR_SET_MM"),
        _ => None,
    }
}

fn uses_runtimes_key(space: &Space, call: &Call, name: Sysno) -> bool {
    let key = match name {
        Sysno::pkey_free => call.word(0),
        Sysno::pkey_mprotect => call.word(3),
        _ => return false,
    };
    space.key_origins.get(key as usize).copied().flatten().is_some_and(|origin| space.trusts(origin))
}

/// With other arguments the kernel refuses it anyway, which is how libseccomp tests for the call.
fn asks_for_strict_seccomp(call: &Call, name: Sysno) -> bool {
    match name {
        Sysno::seccomp => (call.word(0), call.word(1), call.arguments[2]) == (libc::SECCOMP_SET_MODE_STRICT, 0, 0),
        Sysno::prctl => call.int(0) == libc::PR_SET_SECCOMP && call.word(1) == libc::SECCOMP_MODE_STRICT,
        _ => false,
    }
}

/// With O_CREAT and O_EXCL, an open makes a new file or fails, so it cannot give /proc/PID/mem.
fn is_exclusive(flags: i32) -> bool {
    flags & (libc::O_CREAT | libc::O_EXCL) == libc::O_CREAT | libc::O_EXCL
}
