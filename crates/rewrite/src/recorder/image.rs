//! A recorded file in one address space.

use std::io;
use std::ops::Range;
use std::rc::Rc;

use gate::{Mapping, PAGE_BYTES, Stop, Sysno, Task};

use super::memory::Memory;
use crate::pages::HUGE_PAGE_BYTES;
use crate::translate::distance;
use crate::{Module, Refusal};

/// Above the usual `vm.mmap_min_addr`.
const LOWEST_ADDRESS: u64 = 1 << 20;
const HIGHEST_ADDRESS: u64 = 0x7fff_0000_0000;
/// How far above its original the moved code goes, if there is no room below. The heap grows into the gap.
const HEADROOM: u64 = 3 << 29;
/// How often placing the moved code is tried, since another thread may map the chosen hole first.
const MOST_TRIES: usize = 8;

#[derive(Clone)]
pub struct Image {
    pub module: Rc<Module>,
    /// The module's number in the ring's words.
    pub number: u8,
    /// How far the loader has moved the file.
    pub bias: u64,
    pub moved: Range<u64>,
}

impl Image {
    /// Maps room for the moved code. The file must be mapped, and none of its code may have run.
    pub fn reserve(task: &mut Task, module: Rc<Module>, bias: u64, number: u8) -> Result<Self, Stop> {
        let translation = &module.translation;
        let original = translation.start.wrapping_add(bias);
        let size = translation.moved_size().next_multiple_of(PAGE_BYTES);
        for _ in 0..MOST_TRIES {
            let mut holes = holes_near(&task.mappings()?, original, size).into_iter();
            let Some(address) = holes.find(|&hole| translation.reaches(distance(hole, original))) else { break };
            match task.map(address, size, libc::PROT_READ | libc::PROT_EXEC, libc::MAP_FIXED_NOREPLACE) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => continue,
                mapped => mapped?,
            };
            if size >= 2 * HUGE_PAGE_BYTES {
                task.inject(Sysno::madvise, &[address, size, gate::bits(libc::MADV_HUGEPAGE)])?;
            }
            return Ok(Self { module: module.clone(), number, bias, moved: address..address + size });
        }
        Err(Refusal::NoRoom.of(&module.path).into())
    }

    /// The work of writing both copies, which any thread can do.
    pub fn writer(&self, memory: &Memory) -> impl FnOnce() -> io::Result<()> + use<> {
        let (translation, code, memory) = (self.module.translation.clone(), self.module.code.clone(), memory.kept());
        let (moved, original, number) = (self.moved.start, self.original().start, self.number);
        move || {
            let distance = distance(moved, original);
            translation.write_moved(&code, distance, number, &|at, bytes| memory.write(moved + at, bytes))?;
            translation.write_stubs(&code, distance, &|at, bytes| memory.write(original + at, bytes))
        }
    }

    pub fn original(&self) -> Range<u64> {
        let start = self.module.translation.start.wrapping_add(self.bias);
        start..start + self.module.translation.original_size()
    }

    /// The file's own address for one in the original code.
    pub fn in_file(&self, address: u64) -> Option<u64> {
        Some(address.wrapping_sub(self.bias)).filter(|&address| self.module.translation.replaces(address))
    }

    pub fn moved_offset(&self, address: u64) -> Option<u32> {
        self.moved.contains(&address).then(|| (address - self.moved.start).try_into().ok())?
    }

    pub fn moved_address(&self, offset: u32) -> u64 {
        self.moved.start + u64::from(offset)
    }
}

/// The nearest free place below an address, and the furthest within reach above it.
fn holes_near(mappings: &[Mapping], address: u64, size: u64) -> Vec<u64> {
    let ends = [0].into_iter().chain(mappings.iter().map(|mapping| mapping.range.end));
    let starts = mappings.iter().map(|mapping| mapping.range.start);
    let holes: Vec<_> = ends.zip(starts).map(|(start, end)| start.max(LOWEST_ADDRESS)..end).collect();
    let last_below = |limit: u64| {
        let top = |hole: &Range<u64>| (hole.end.min(limit) & !(PAGE_BYTES - 1)).checked_sub(size);
        holes.iter().rev().find_map(|hole| top(hole).filter(|&start| start >= hole.start))
    };
    [address, address.saturating_add(HEADROOM).min(HIGHEST_ADDRESS)].into_iter().filter_map(last_below).collect()
}
