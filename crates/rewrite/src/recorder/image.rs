//! A recorded file in one address space.

use std::io;
use std::ops::Range;
use std::rc::Rc;

use gate::{Mapping, PAGE_BYTES, Stop, Task};

use super::memory::Memory;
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
            return Ok(Self { module: module.clone(), number, bias, moved: address..address + size });
        }
        Err(Refusal::NoRoom.of(&module.path).into())
    }

    /// The work of writing both copies, which any thread can do.
    pub fn writer(&self, memory: &Memory) -> impl FnOnce() -> io::Result<()> + use<> {
        let (translation, memory) = (self.module.translation.clone(), memory.kept());
        let (address, original, bias, number) = (self.moved.start, self.original().start, self.bias, self.number);
        move || {
            let placed = translation.place(distance(address, original), number);
            memory.write(address, &placed.moved)?;
            translation.replacements(&placed).try_for_each(|(at, bytes)| memory.write(at.wrapping_add(bias), bytes))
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
