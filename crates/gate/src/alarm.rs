//! How another thread reaches the supervising one.

use std::sync::mpsc::Sender;

use crate::kernel::timer::Timer;
use crate::{SpaceId, Stop};

#[derive(Clone)]
pub struct Alarm {
    pub(crate) queue: Sender<(SpaceId, Stop)>,
    pub(crate) timer: Timer,
}

impl Alarm {
    /// Once this returns, no call of that address space is let through, even one that a judge is looking at. Only the
    /// first objection to a space is reported.
    pub fn raise(&self, space: SpaceId, stop: impl Into<Stop>) {
        if self.queue.send((space, stop.into())).is_ok() {
            self.timer.ring();
        }
    }

    /// Has the judges asked again about every task for which one said [`Stop::NotYet`].
    pub fn wake(&self) {
        self.raise(SpaceId::default(), Stop::NotYet);
    }
}
