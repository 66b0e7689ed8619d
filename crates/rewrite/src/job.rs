//! Slow work, done on another thread so that the rest of the tree is not held up.

use std::sync::mpsc::{self, Receiver};
use std::{io, thread};

use gate::Alarm;

pub struct Job<T>(Receiver<T>);

impl<T: Send + 'static> Job<T> {
    /// The gate is woken when the work is done.
    pub fn start(alarm: &Alarm, work: impl FnOnce() -> T + Send + 'static) -> io::Result<Self> {
        let (alarm, (sender, receiver)) = (alarm.clone(), mpsc::channel());
        thread::Builder::new().spawn(move || {
            // Nobody listens if the process that needed it has been killed.
            let _ = sender.send(work());
            alarm.wake();
        })?;
        Ok(Self(receiver))
    }

    /// Gives the result once.
    pub fn take_result(&self) -> Option<T> {
        self.0.try_recv().ok()
    }
}
