//! What is recorded in one address space.

use std::collections::HashMap;
use std::io;
use std::ops::Range;
use std::rc::Rc;

use gate::{Stop, Sysno, Task, overlap};

use super::image::Image;
use super::memory::Memory;
use super::signals::Interruption;
use super::stacks::Stacks;
use super::threads::Thread;
use super::window::Window;
use crate::record::{ARRIVAL_WORD, EMPTY_WORD, Ring, SIGNAL_WORD, SITE_BITS, path_of};
use crate::{Event, Module, Refusal};

/// The number of the first image.
const PROGRAM: u8 = 1;

pub struct Process {
    pub memory: Memory,
    /// The program comes first.
    pub images: Vec<Image>,
    /// The highest number that an image has had, until they wrap.
    last_number: u8,
    has_unloaded: bool,
    pub threads: HashMap<i32, Thread>,
    pub spare_windows: Vec<Window>,
    pub stacks: Stacks,
    pub interruptions: Vec<Rc<Interruption>>,
}

impl Process {
    pub fn new(memory: Memory, stacks: Stacks) -> Self {
        let (images, threads, spare_windows, interruptions) = Default::default();
        Self { memory, images, last_number: 0, has_unloaded: false, threads, spare_windows, stacks, interruptions }
    }

    /// The child has a copy of every window, and the GS base of the thread that forked.
    pub fn forked(&self, memory: Memory, child: i32, parent_thread: i32) -> io::Result<Self> {
        let own = self.thread(parent_thread)?;
        Ok(Self {
            memory,
            images: self.images.clone(),
            threads: [(child, own.clone())].into(),
            spare_windows: self.all_windows().filter(|&window| own.windows().all(|own| own != window)).collect(),
            stacks: self.stacks.clone(),
            interruptions: self.interruptions.clone(),
            ..*self
        })
    }

    /// Gives the work that remains: see [`Image::writer`].
    pub fn install(
        &mut self,
        task: &mut Task,
        module: Rc<Module>,
        bias: u64,
    ) -> Result<impl FnOnce() -> io::Result<()> + use<>, Stop> {
        // Numbers are taken in rotation, so that one is not reused while rings are likely to hold it.
        let mut numbers = (self.last_number..u8::MAX).chain(0..self.last_number).map(|number| number + 1);
        let number = numbers.find(|&number| self.images.iter().all(|image| image.number != number));
        self.last_number = number.ok_or_else(|| Refusal::TooManyFiles.of(&module.path))?;
        let image = Image::reserve(task, module, bias, self.last_number)?;
        let writer = image.writer(&self.memory);
        self.images.push(image);
        Ok(writer)
    }

    /// Drops the images that new code has been mapped over. They must have been unloaded.
    pub fn forget(&mut self, task: &mut Task, range: &Range<u64>) -> io::Result<()> {
        while let Some(index) = self.images.iter().skip(1).position(|image| overlap(&image.original(), range)) {
            let Image { moved, .. } = self.images.remove(index + 1);
            self.has_unloaded = true;
            task.inject_checked(Sysno::munmap, &[moved.start, moved.end - moved.start])?;
        }
        Ok(())
    }

    /// The image whose original code holds an address, and the file's own address for it.
    pub fn locate(&self, address: u64) -> Option<(&Image, u64)> {
        self.images.iter().find_map(|image| Some((image, image.in_file(address)?)))
    }

    /// The image whose moved code holds an address, and the offset in that.
    pub fn locate_moved(&self, address: u64) -> Option<(&Image, u32)> {
        self.images.iter().find_map(|image| Some((image, image.moved_offset(address)?)))
    }

    pub fn original(&self, address: u64) -> u64 {
        let original =
            |(image, offset): (&Image, u32)| image.module.translation.original_of(offset).wrapping_add(image.bias);
        self.locate_moved(address).map_or(address, original)
    }

    pub fn path(&self, thread: i32, length: usize) -> io::Result<Vec<Event>> {
        let mut events = Vec::new();
        for (word, target) in self.window(thread)?.ring(&self.memory)?.slots() {
            let image = self.images.iter().find(|image| u32::from(image.number) == word >> SITE_BITS);
            match (word, image) {
                (EMPTY_WORD, _) if events.is_empty() => {}
                (SIGNAL_WORD, _) => events.push(Event::Signal),
                (ARRIVAL_WORD, _) => events.push(Event::Arrival { to: target }),
                (_, Some(image)) => {
                    // Control cannot leave a recorded library without an event. If it seems to have, other code lay at
                    // that address at the time.
                    let entered = events.last().and_then(|event: &Event| self.locate(event.target()?));
                    if entered.is_some_and(|(entered, _)| ![PROGRAM, image.number].contains(&entered.number)) {
                        events.clear();
                    }
                    image.module.translation.decode(word & ((1 << SITE_BITS) - 1), target, image.bias, &mut events);
                }
                // The addresses of an unloaded library mean something else now.
                _ if self.has_unloaded && word >> SITE_BITS != 0 => events.clear(),
                _ => events.push(Event::Forged),
            }
        }
        Ok(path_of(events.into_iter(), length))
    }

    /// Appends to the ring of a stopped thread, and gives the ring as it was.
    pub fn note(&self, thread: i32, word: u32, target: u64) -> io::Result<Ring> {
        let window = self.window(thread)?;
        let before = window.ring(&self.memory)?;
        let mut ring = before.clone();
        ring.append(word, target);
        window.set_ring(&self.memory, &ring).map(|()| before)
    }
}
