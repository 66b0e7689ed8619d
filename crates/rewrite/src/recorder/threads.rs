//! Which thread has which window.

use std::io;
use std::ops::Range;

use gate::Task;

use super::process::Process;
use super::stacks::USUAL_SPAN;
use super::window::Window;
use crate::record::Ring;

#[derive(Clone)]
pub struct Thread {
    pub window: Window,
    /// The windows that it has outgrown, newest first. They still hold the copies for its older calls.
    outgrown: Vec<Window>,
    /// The stack that it began on.
    pub stack: Range<u64>,
    /// There was no room for a wider window.
    is_confined: bool,
}

impl Thread {
    /// Newest first.
    pub fn windows(&self) -> impl Iterator<Item = Window> {
        [self.window].into_iter().chain(self.outgrown.iter().copied())
    }
}

impl Process {
    pub fn add_thread(&mut self, task: &mut Task, ring: &Ring) -> io::Result<()> {
        let (stack, span) = self.stacks.around(task.registers()?.rsp);
        let window = match self.find_window(task, span) {
            Err(error) if error.kind() == io::ErrorKind::OutOfMemory && span > USUAL_SPAN => {
                self.find_window(task, USUAL_SPAN)
            }
            found => found,
        }?;
        self.threads.insert(task.id().thread, Thread { window, outgrown: Vec::new(), stack, is_confined: false });
        window.set_ring(&self.memory, ring)?;
        window.give_to(task)
    }

    pub fn remove_thread(&mut self, thread: i32) {
        self.spare_windows.extend(self.threads.remove(&thread).iter().flat_map(Thread::windows));
    }

    pub fn thread(&self, thread: i32) -> io::Result<&Thread> {
        self.threads.get(&thread).ok_or_else(|| io::Error::other("a thread has no record"))
    }

    pub fn window(&self, thread: i32) -> io::Result<Window> {
        Ok(self.thread(thread)?.window)
    }

    pub fn all_windows(&self) -> impl Iterator<Item = Window> {
        self.threads.values().flat_map(Thread::windows).chain(self.spare_windows.iter().copied())
    }

    /// After a thread has changed the process's limits, which may let the main stack grow further.
    pub fn follow_limits(&mut self, task: &mut Task) -> io::Result<()> {
        let main = self.stacks.read_limits(task)?;
        match self.threads.get_mut(&task.id().thread) {
            Some(thread) if thread.stack.end == main.end && main.start < thread.stack.start => {
                thread.stack = main.clone();
                self.widen(task, main.end - main.start)
            }
            _ => Ok(()),
        }
    }

    /// Moves a thread to a window that spans this many bytes, if it can have one.
    pub fn widen(&mut self, task: &mut Task, size: u64) -> io::Result<()> {
        let (mut thread, span) = (self.thread(task.id().thread)?.clone(), self.stacks.span_for(size));
        // A sequence that a signal has interrupted may hold an offset that is right for the old window only.
        let is_in_sequence = self.interruptions.iter().any(|interruption| interruption.is_in_moved_code());
        if span <= thread.window.span || thread.is_confined || is_in_sequence {
            return Ok(());
        }
        match Window::map(task, &self.memory, span) {
            Err(error) if error.raw_os_error().is_some() => return Err(error),
            Err(_) => thread.is_confined = true,
            Ok(wider) => {
                wider.set_ring(&self.memory, &thread.window.ring(&self.memory)?)?;
                wider.give_to(task)?;
                thread.outgrown.insert(0, std::mem::replace(&mut thread.window, wider));
            }
        }
        self.threads.insert(task.id().thread, thread);
        Ok(())
    }

    fn find_window(&mut self, task: &mut Task, span: u64) -> io::Result<Window> {
        match self.spare_windows.iter().rposition(|spare| spare.span >= span) {
            Some(index) => Ok(self.spare_windows.swap_remove(index)),
            None => Window::map(task, &self.memory, span),
        }
    }
}
