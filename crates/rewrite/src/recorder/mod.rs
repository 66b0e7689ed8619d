//! Puts rewritten code into each process of a tree as it starts, and reads its threads' paths.
//!
//! The kernel runs the user's own file, so the program's name, path and `$ORIGIN` are as they always were.

mod image;
mod long_jumps;
mod memory;
mod process;
mod signals;
mod stacks;
mod threads;
mod traps;
mod window;

use std::collections::{HashMap, HashSet};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::{fs, io};

use gate::{
    Alarm, Birth, BirthKind, Call, Judge, PAGE_BYTES, Signal, SpaceId, Stop, Sysno, Task, TaskId, Verdict, bits,
    overlap,
};
pub use traps::Trap;

use self::memory::Descriptors;
use self::process::Process;
use self::stacks::Stacks;
use self::traps::Cause;
use crate::job::Job;
use crate::module::Store;
use crate::record::Ring;
use crate::{Event, Module, Names, Refusal, vet};

/// Less moved code than this is written at once: that takes about as long as a few held calls.
const SMALL_CODE: u64 = 256 << 10;
const STACK_LIMIT: i32 = libc::RLIMIT_STACK.cast_signed();

pub struct Recorder {
    alarm: Alarm,
    store: Store,
    libraries: Names,
    skipped: Names,
    descriptors: Descriptors,
    processes: HashMap<SpaceId, Process>,
    /// The processes whose program is being written into them.
    starting: HashMap<SpaceId, Job<io::Result<()>>>,
    unrecorded: HashSet<SpaceId>,
    /// By thread: the library that its `mmap` is mapping.
    loading: HashMap<i32, Rc<Module>>,
    trap: Option<Trap>,
    has_entered_handler: bool,
    counts: Counts,
}

#[derive(Default)]
struct Counts {
    unrecorded: u64,
    harmless_traps: u64,
    data_bytes: u64,
}

impl Recorder {
    /// The system calls that the recorder must be shown.
    pub fn calls() -> Vec<Sysno> {
        use Sysno::{arch_prctl, mlockall, mmap, mprotect, prlimit64, rt_sigreturn, setrlimit};
        [&[mmap, mprotect, mlockall, arch_prctl, rt_sigreturn, setrlimit, prlimit64], memory::closing_calls()].concat()
    }

    /// Call it in the monitor's process, with the libraries to record and the programs not to.
    pub fn new(alarm: &Alarm, libraries: Names, skipped: Names) -> Self {
        Self {
            alarm: alarm.clone(),
            store: Store::new(alarm.clone()),
            libraries,
            skipped,
            descriptors: Descriptors::new(),
            processes: HashMap::new(),
            starting: HashMap::new(),
            unrecorded: HashSet::new(),
            loading: HashMap::new(),
            trap: None,
            has_entered_handler: false,
            counts: Counts::default(),
        }
    }

    /// False for a program that was named to be skipped, and for a loader that only lists.
    pub fn records(&self, task: &Task) -> bool {
        !self.unrecorded.contains(&task.space().id())
    }

    /// A thread's latest events, oldest first.
    pub fn path(&mut self, task: &Task, length: usize) -> Result<Vec<Event>, Stop> {
        Ok(self.process(task)?.path(task.id().thread, length)?)
    }

    /// The recorded file whose original code holds an address, and the file's own address for it.
    pub fn locate(&self, space: SpaceId, address: u64) -> Option<(Rc<Module>, u64)> {
        self.processes.get(&space)?.locate(address).map(|(image, address)| (image.module.clone(), address))
    }

    /// The address that one in moved code stands for. Any other is given back.
    pub fn original(&self, space: SpaceId, address: u64) -> u64 {
        self.processes.get(&space).map_or(address, |process| process.original(address))
    }

    /// What the signal that was just shown has revealed.
    pub fn take_trap(&mut self) -> Option<Trap> {
        self.trap.take()
    }

    /// Whether the signal that was just shown will run a handler.
    pub fn take_handler_entry(&mut self) -> bool {
        std::mem::take(&mut self.has_entered_handler)
    }

    /// With its memory open.
    fn process(&mut self, task: &Task) -> io::Result<&mut Process> {
        let process = self.processes.get_mut(&task.space().id()).ok_or_else(unknown_space)?;
        self.descriptors.open(&mut process.memory, task).map(|()| process)
    }

    /// None if the program is to run with no record.
    fn load_program(&mut self, task: &Task) -> Result<Option<Rc<Module>>, Stop> {
        let link = task.proc_path("exe");
        let path = fs::read_link(&link).unwrap_or_else(|_| link.clone());
        if self.skipped.claim(&path) {
            return Ok(None);
        }
        let loaded = self.store.load(&link, &path);
        // A task that has been killed has no file, which is no reason to refuse it.
        task.registers()?;
        match loaded {
            Ok(None) => Err(Stop::NotYet),
            Ok(Some(module)) if module.translation.replaces(module.entry_point) => Ok(Some(module)),
            Ok(Some(_)) => Err(Refusal::NoCode.of(path).into()),
            Err(reason) if only_lists(task, &reason, &path) => Ok(None),
            Err(reason) => Err(reason.of(path).into()),
        }
    }

    fn start(&mut self, task: &mut Task, module: Rc<Module>) -> Result<(), Stop> {
        let (space, is_small) = (task.space().id(), module.translation.moved_size() < SMALL_CODE);
        let bias = loaded_entry_point(task)?.wrapping_sub(module.entry_point);
        self.counts.data_bytes += module.translation.data_bytes;
        let mut process = Process::new(self.descriptors.open_new(task, false)?, Stacks::new(task)?);
        process.add_thread(task, &Ring::EMPTY)?;
        let write = process.install(task, module, bias)?;
        self.processes.insert(space, process);
        if is_small {
            return Ok(write()?);
        }
        self.starting.insert(space, Job::start(&self.alarm, write)?);
        Err(Stop::NotYet)
    }

    fn before_mapping_code(&mut self, task: &Task, call: &Call) -> Result<Verdict, Stop> {
        self.loading.remove(&task.id().thread);
        if !has(call.arguments[3], libc::MAP_ANONYMOUS) {
            let link = task.proc_path(&format!("fd/{}", call.arguments[4] & u64::from(u32::MAX)));
            match fs::read_link(&link) {
                Ok(path) if vet::is_runtime(path.file_name().unwrap_or_default().as_bytes()) => {
                    return Err(Refusal::LoadsHardened.of(self.program(task)?).into());
                }
                Ok(path) if self.libraries.claim(&path) => {
                    let module = self.store.load(&link, &path).map_err(|reason| reason.of(path))?;
                    self.loading.insert(task.id().thread, module.ok_or(Stop::NotYet)?);
                }
                Err(error) if error.kind() == io::ErrorKind::PermissionDenied && !self.libraries.is_empty() => {
                    return Err(Refusal::HidesLibraries.of(self.program(task)?).into());
                }
                _ => {}
            }
        }
        Ok(if self.libraries.is_empty() { Verdict::Allow } else { Verdict::Watch })
    }

    fn program(&mut self, task: &Task) -> io::Result<PathBuf> {
        Ok(self.process(task)?.images.first().map(|image| image.module.path.clone()).unwrap_or_default())
    }
}

impl Judge for Recorder {
    fn started(&mut self, task: &mut Task) -> Result<(), Stop> {
        let space = task.space().id();
        if let Some(job) = self.starting.get(&space) {
            let written = job.take_result().ok_or(Stop::NotYet)?;
            self.starting.remove(&space);
            return Ok(written?);
        }
        if let Some(module) = self.load_program(task)? {
            return self.start(task, module);
        }
        self.counts.unrecorded += 1;
        self.unrecorded.insert(space);
        Ok(())
    }

    fn born(&mut self, task: &mut Task, birth: &Birth) -> Result<(), Stop> {
        if self.unrecorded.contains(&birth.parent_space) {
            self.unrecorded.insert(task.space().id());
            return Ok(());
        }
        if birth.kind == BirthKind::Fork {
            let parent = self.processes.get(&birth.parent_space).ok_or_else(unknown_space)?;
            let memory = self.descriptors.open_new(task, parent.memory.is_kept())?;
            let child = parent.forked(memory, task.id().thread, birth.parent.thread)?;
            self.processes.insert(task.space().id(), child);
            return Ok(());
        }
        let process = self.process(task)?;
        // The child of vfork goes on along its parent's path.
        let ring = match birth.kind {
            BirthKind::Vfork => process.window(birth.parent.thread)?.ring(&process.memory)?,
            _ => Ring::EMPTY,
        };
        Ok(process.add_thread(task, &ring)?)
    }

    fn call(&mut self, task: &mut Task, call: &Call) -> Result<Verdict, Stop> {
        let [first, size, protection, flags, ..] = call.arguments;
        if self.descriptors.may_be_closed_by(call) {
            let memory = &mut self.process(task)?.memory;
            *memory = memory.kept();
        }
        match call.sysno() {
            Some(Sysno::mmap) if has(flags, libc::MAP_STACK | libc::MAP_ANONYMOUS) => return Ok(Verdict::Watch),
            Some(Sysno::setrlimit) if call.int(0) == STACK_LIMIT => return Ok(Verdict::Watch),
            Some(Sysno::prlimit64) if call.int(1) == STACK_LIMIT && call.arguments[2] != 0 => {
                return Ok(Verdict::Watch);
            }
            Some(Sysno::mmap) if has(protection, libc::PROT_EXEC) => return self.before_mapping_code(task, call),
            Some(Sysno::mprotect) if has(protection, libc::PROT_WRITE) => {
                let range = first..first.saturating_add(size).checked_next_multiple_of(PAGE_BYTES).unwrap_or(u64::MAX);
                let program = self.process(task)?.images.first();
                if let Some(image) = program.filter(|image| overlap(&image.original(), &range)) {
                    return Err(Refusal::Packed.of(&image.module.path).into());
                }
            }
            // Locking all memory would fill each thread's sparse window with real pages.
            Some(Sysno::mlockall) => {
                set_first_argument(task, first | bits(libc::MCL_ONFAULT))?;
                return Ok(Verdict::Watch);
            }
            Some(Sysno::arch_prctl) if first == u64::from(gate::ARCH_SET_GS) => {
                return Err(Refusal::SetsGs.of(self.program(task)?).into());
            }
            Some(Sysno::rt_sigreturn) => self.process(task)?.leave_handler(task, call.stack_pointer)?,
            _ => {}
        }
        Ok(Verdict::Allow)
    }

    fn returned(&mut self, task: &mut Task, call: &Call, result: i64) -> Result<(), Stop> {
        match call.sysno() {
            Some(Sysno::mlockall) => return Ok(set_first_argument(task, call.arguments[0])?),
            Some(Sysno::setrlimit | Sysno::prlimit64) => return Ok(self.process(task)?.follow_limits(task)?),
            _ => {}
        }
        let module = self.loading.remove(&task.id().thread);
        let (Some(Sysno::mmap), Ok(start)) = (call.sysno(), u64::try_from(result)) else { return Ok(()) };
        let [_, size, _, flags, _, offset] = call.arguments;
        if has(flags, libc::MAP_STACK) {
            self.process(task)?.stacks.add(start..start + size);
        }
        self.process(task)?.forget(task, &(start..start + size))?;
        let Some(module) = module else { return Ok(()) };
        let [code] = module.segments[..] else { return Err(Refusal::SeveralSegments.of(&module.path).into()) };
        // An old layout has its code in the first segment, which the loader maps with the size of the whole file.
        if offset == code.file_offset & !(PAGE_BYTES - 1) {
            self.counts.data_bytes += module.translation.data_bytes;
            let write =
                self.process(task)?.install(task, module, start.wrapping_sub(code.address & !(PAGE_BYTES - 1)))?;
            write()?;
        }
        Ok(())
    }

    fn signal(&mut self, task: &mut Task, signal: &Signal) -> Result<(), Stop> {
        let process = self.process(task)?;
        match process.explain(task, signal)? {
            Cause::Program if task.has_handler(signal.number)? => {
                process.enter_handler(task)?;
                self.has_entered_handler = true;
                return Ok(());
            }
            Cause::Program => return Ok(()),
            Cause::Harmless => self.counts.harmless_traps += 1,
            Cause::Suspect(trap) => self.trap = Some(trap),
        }
        task.discard_signal();
        Ok(())
    }

    fn task_ended(&mut self, task: TaskId, space: SpaceId) {
        self.loading.remove(&task.thread);
        if let Some(process) = self.processes.get_mut(&space) {
            process.remove_thread(task.thread);
        }
    }

    fn space_ended(&mut self, space: SpaceId) -> Result<(), Stop> {
        self.processes.remove(&space);
        self.starting.remove(&space);
        self.unrecorded.remove(&space);
        Ok(())
    }

    fn warnings(&mut self) -> Vec<String> {
        let unused = self.libraries.unused().into_iter();
        unused.map(|name| format!("warning: --paths-library {name} has matched no library that was loaded")).collect()
    }

    fn stats(&mut self) -> Vec<(&'static str, String)> {
        let counts = [
            ("files rewritten", self.store.rewritten),
            ("files from the cache", self.store.cached),
            ("programs not recorded", self.counts.unrecorded),
            ("bytes among code left as data", self.counts.data_bytes),
            ("harmless traps", self.counts.harmless_traps),
        ];
        counts.map(|(name, count)| (name, count.to_string())).into()
    }
}

fn has(argument: u64, flags: i32) -> bool {
    argument & bits(flags) == bits(flags)
}

fn only_lists(task: &Task, reason: &Refusal, path: &Path) -> bool {
    let [arguments, environment] =
        ["cmdline", "environ"].map(|name| fs::read(task.proc_path(name)).unwrap_or_default());
    let setting = format!("{}=", vet::TRACING_VARIABLE);
    let is_tracing = environment.split(|&byte| byte == 0).any(|entry| entry.starts_with(setting.as_bytes()));
    vet::only_lists(reason, path, arguments.split(|&byte| byte == 0).nth(1), is_tracing)
}

fn set_first_argument(task: &mut Task, rdi: u64) -> io::Result<()> {
    task.set_registers(&gate::Registers { rdi, ..task.registers()? })
}

fn unknown_space() -> io::Error {
    io::Error::other("a process has no record")
}

fn loaded_entry_point(task: &Task) -> io::Result<u64> {
    let vector = fs::read(task.proc_path("auxv"))?;
    let entry =
        vector.chunks_exact(16).find_map(|pair| pair.strip_prefix(&libc::AT_ENTRY.to_le_bytes())?.first_chunk());
    entry.copied().map(u64::from_le_bytes).ok_or_else(|| io::Error::from_raw_os_error(libc::ESRCH))
}
