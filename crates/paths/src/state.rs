//! What the steps so far say about a thread.

use graph::Context;

use crate::Spot;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Position {
    /// Unknown: the path has just begun, or the walk has lost track.
    Anywhere,
    /// In code that is not recorded.
    Outside,
    /// Here, or wherever direct jumps lead from here.
    After(Spot, Option<Context>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Frame {
    /// Where a call returns to, and the context there.
    Call(Spot, Option<Context>),
    /// A call to a library that may switch stacks, so that any call to a library may be the next to return.
    Switching,
    /// Code that is not recorded made a call.
    Callback,
    /// Where a signal interrupted the thread.
    Signal(Position),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct State {
    pub position: Position,
    /// Innermost last. Nothing is known of the frames before the first.
    pub stack: Vec<Frame>,
    /// The last step went through the slot of an import that returns as usual. If the loader had not bound the slot
    /// yet, one more jump follows.
    pub is_binding: bool,
}

impl State {
    /// With nothing known of the stack.
    pub const fn at(position: Position) -> Self {
        Self { position, stack: Vec::new(), is_binding: false }
    }

    pub fn moved(mut self, position: Position) -> Self {
        self.position = position;
        self
    }

    pub fn pushing(mut self, frame: Frame) -> Self {
        self.stack.push(frame);
        self
    }

    pub fn context(&self) -> Option<Context> {
        if let Position::After(_, context) = self.position { context } else { None }
    }

    /// The state after a signal's handler has ended, if one may have. That leaves no trace in the record.
    pub fn resumed(&self) -> Option<Self> {
        match (self.position, self.stack.split_last()) {
            (Position::Outside, Some((&Frame::Signal(position), rest))) => {
                Some(Self { stack: rest.to_vec(), ..Self::at(position) })
            }
            (Position::Outside, None) => Some(Self::at(Position::Anywhere)),
            _ => None,
        }
    }
}
