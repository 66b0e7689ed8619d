//! Puts rewritten code into each process of a tree as it starts, and reads its threads' paths.
//!
//! The kernel runs the user's own file, so the program's name, path and `$ORIGIN` are as they always were.

mod image;
mod libraries;
mod memory;
mod process;
mod signals;
mod traps;
mod window;

use std::collections::HashMap;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::rc::Rc;
use std::{fs, io};

use gate::{
    Birth, BirthKind, Call, Judge, PAGE_BYTES, Signal, SpaceId, Stop, Sysno, Task, TaskId, Verdict, bits, overlap,
};
pub use traps::Trap;

use self::libraries::Libraries;
use self::memory::Memory;
use self::process::Process;
use self::traps::Cause;
use crate::module::Store;
use crate::record::Ring;
use crate::{Error, Event, Module, Refusal, vet};

#[derive(Default)]
pub struct Recorder {
    store: Store,
    libraries: Libraries,
    processes: HashMap<SpaceId, Process>,
    /// By thread: the library that its `mmap` is mapping.
    loading: HashMap<i32, Rc<Module>>,
    trap: Option<Trap>,
    has_entered_handler: bool,
    harmless_traps: u64,
    data_bytes: u64,
}

impl Recorder {
    /// The system calls that the recorder must be shown.
    pub const CALLS: &[Sysno] =
        &[Sysno::mmap, Sysno::mprotect, Sysno::mlockall, Sysno::arch_prctl, Sysno::rt_sigreturn];

    /// Call it in the monitor's process. Libraries are named by path, or by the start of their file's name.
    pub fn new(libraries: Vec<String>) -> Result<Self, Error> {
        Ok(Self { libraries: Libraries::new(libraries)?, store: Store::new(), ..Self::default() })
    }

    /// A thread's latest events, oldest first.
    pub fn path(&self, task: &Task, length: usize) -> Result<Vec<Event>, Stop> {
        let process = self.processes.get(&task.space().id()).ok_or_else(unknown_space)?;
        Ok(process.path(task.id().thread, length)?)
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

    fn process(&mut self, space: SpaceId) -> io::Result<&mut Process> {
        self.processes.get_mut(&space).ok_or_else(unknown_space)
    }

    fn install(&mut self, task: &mut Task, module: Rc<Module>, bias: u64) -> Result<(), Stop> {
        self.data_bytes += module.translation.data_bytes;
        self.process(task.space().id())?.install(task, module, bias)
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
                    self.loading.insert(task.id().thread, self.store.load(&link, false)?);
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
        Ok(self.process(task.space().id())?.images.first().map(|image| image.module.path.clone()).unwrap_or_default())
    }
}

impl Judge for Recorder {
    fn started(&mut self, task: &mut Task) -> Result<(), Stop> {
        // A task that has been killed has no file, which is no reason to refuse it.
        let module = self.store.load(&task.proc_path("exe"), true);
        task.registers()?;
        let module = module?;
        let bias = loaded_entry_point(task)?.wrapping_sub(module.entry_point);
        let mut process = Process::new(Memory::open(task)?);
        process.add_thread(task, &Ring::EMPTY)?;
        self.processes.insert(task.space().id(), process);
        self.install(task, module, bias)
    }

    fn born(&mut self, task: &mut Task, birth: &Birth) -> Result<(), Stop> {
        let parent = self.process(birth.parent_space)?;
        if birth.kind == BirthKind::Fork {
            let child = parent.forked(task, birth.parent.thread)?;
            self.processes.insert(task.space().id(), child);
            return Ok(());
        }
        // The child of vfork goes on along its parent's path.
        let ring = match birth.kind {
            BirthKind::Vfork => parent.window(birth.parent.thread)?.ring(&parent.memory)?,
            _ => Ring::EMPTY,
        };
        Ok(parent.add_thread(task, &ring)?)
    }

    fn call(&mut self, task: &mut Task, call: &Call) -> Result<Verdict, Stop> {
        let [first, size, protection, ..] = call.arguments;
        match call.sysno() {
            Some(Sysno::mmap) if has(protection, libc::PROT_EXEC) => return self.before_mapping_code(task, call),
            Some(Sysno::mprotect) if has(protection, libc::PROT_WRITE) => {
                let range = first..first.saturating_add(size).checked_next_multiple_of(PAGE_BYTES).unwrap_or(u64::MAX);
                let program = self.process(task.space().id())?.images.first();
                if let Some(image) = program.filter(|image| overlap(&image.original(), &range)) {
                    return Err(Refusal::Packed.of(&image.module.path).into());
                }
            }
            // Locking all memory would fill each thread's sparse 4 GiB window with real pages.
            Some(Sysno::mlockall) => {
                set_first_argument(task, first | bits(libc::MCL_ONFAULT))?;
                return Ok(Verdict::Watch);
            }
            Some(Sysno::arch_prctl) if first == u64::from(gate::ARCH_SET_GS) => {
                return Err(Refusal::SetsGs.of(self.program(task)?).into());
            }
            Some(Sysno::rt_sigreturn) => self.process(task.space().id())?.leave_handler(task, call.stack_pointer)?,
            _ => {}
        }
        Ok(Verdict::Allow)
    }

    fn returned(&mut self, task: &mut Task, call: &Call, result: i64) -> Result<(), Stop> {
        if call.sysno() == Some(Sysno::mlockall) {
            return Ok(set_first_argument(task, call.arguments[0])?);
        }
        let module = self.loading.remove(&task.id().thread);
        let (Some(Sysno::mmap), Ok(start)) = (call.sysno(), u64::try_from(result)) else { return Ok(()) };
        let [_, size, _, _, _, offset] = call.arguments;
        self.process(task.space().id())?.forget(task, &(start..start + size))?;
        let Some(module) = module else { return Ok(()) };
        let [code] = module.segments[..] else { return Err(Refusal::SeveralSegments.of(&module.path).into()) };
        // An old layout has its code in the first segment, which the loader maps with the size of the whole file.
        if offset == code.file_offset & !(PAGE_BYTES - 1) {
            self.install(task, module, start.wrapping_sub(code.address & !(PAGE_BYTES - 1)))?;
        }
        Ok(())
    }

    fn signal(&mut self, task: &mut Task, signal: &Signal) -> Result<(), Stop> {
        let process = self.process(task.space().id())?;
        match process.explain(task, signal)? {
            Cause::Program if task.has_handler(signal.number)? => {
                process.enter_handler(task)?;
                self.has_entered_handler = true;
                return Ok(());
            }
            Cause::Program => return Ok(()),
            Cause::Harmless => self.harmless_traps += 1,
            Cause::Suspect(trap) => self.trap = Some(trap),
        }
        task.discard_signal();
        Ok(())
    }

    fn task_ended(&mut self, task: TaskId, space: SpaceId) {
        self.loading.remove(&task.thread);
        if let Ok(process) = self.process(space) {
            process.remove_thread(task.thread);
        }
    }

    fn space_ended(&mut self, space: SpaceId) -> Result<(), Stop> {
        self.processes.remove(&space);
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
            ("bytes among code left as data", self.data_bytes),
            ("harmless traps", self.harmless_traps),
        ];
        counts.map(|(name, count)| (name, count.to_string())).into()
    }
}

fn has(argument: u64, flags: i32) -> bool {
    argument & bits(flags) == bits(flags)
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
