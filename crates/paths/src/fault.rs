//! Why a path is not one that the graph allows.

use crate::{Spot, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BadStep {
    pub index: usize,
    pub fault: Fault,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The graph has no such instruction, or it goes elsewhere.
    NoSuchEdge,
    /// No direct jumps lead here from where the step before led.
    Disconnected,
    NotAnEntry,
    NotALabel,
    WrongImport,
    WrongCallback {
        expected: Spot,
    },
    WrongReturn {
        expected: Target,
    },
    NotACaller,
    UnexpectedArrival,
    InsideLibraryFunction,
    NeverTaken,
    NoSignal,
    WrongLongJump,
}

impl Fault {
    pub fn description(self) -> &'static str {
        match self {
            Self::NoSuchEdge => "an edge that the program does not have",
            Self::Disconnected => "code ran that the path does not lead to",
            Self::NotAnEntry => "call to a place that does not start a function whose address is taken",
            Self::NotALabel => "jump to a place that is not one of its targets",
            Self::WrongImport => "call to a library's function went elsewhere",
            Self::WrongCallback { .. } => "call to a function other than the callback that was passed",
            Self::WrongReturn { .. } => "return to a place other than its call",
            Self::NotACaller => "return to a place that does not call the function",
            Self::UnexpectedArrival => "control arrived where no return, callback or jump leads",
            Self::InsideLibraryFunction => "call into the middle of a library's function",
            Self::NeverTaken => "call to a sensitive function of libc that no loaded file refers to",
            Self::NoSignal => "return from a signal that was never delivered",
            Self::WrongLongJump => "longjmp to a place that no setjmp left in its buffer",
        }
    }

    pub fn expected(self) -> Target {
        match self {
            Self::WrongCallback { expected } => Some(expected),
            Self::WrongReturn { expected } => expected,
            _ => None,
        }
    }
}
