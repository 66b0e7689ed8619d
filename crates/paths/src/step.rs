//! A path, in terms that do not depend on where files are loaded.

use std::sync::Arc;

use graph::{Graph, Reduction};
use rewrite::EdgeKind;

/// An address in a recorded file, as the file has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spot {
    /// An index into the checker's files.
    pub file: usize,
    pub address: u64,
}

/// None is anywhere outside the recorded files.
pub type Target = Option<Spot>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Edge {
        kind: EdgeKind,
        from: Spot,
        to: Target,
    },
    /// From code that is not recorded, or from an indirect jump that stays in its function.
    Arrival {
        to: Spot,
    },
    Signal,
    /// The end of a path: the instruction of the call that is being held.
    SystemCall {
        at: Target,
    },
    /// An entry that no recorded code could have written.
    Forged,
}

pub struct File {
    pub graph: Arc<Graph>,
    pub(crate) reduction: Reduction,
}
