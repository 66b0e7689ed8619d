//! The control-flow graph of a linked file, with or without symbols. When in doubt it allows more.
//!
//! Every address is the file's own, before the loader moves it.

mod callbacks;
mod callers;
mod code;
mod edges;
mod error;
mod families;
mod graph;
mod import;
mod recover;
mod reduction;
mod returning;
mod sweep;
mod targets;
mod values;

pub use callbacks::{Callbacks, Context};
pub use callers::Callers;
pub use code::{Block, Code, Exit, Function, Targets};
pub use edges::Edges;
pub use error::{CODE_LIMIT, Error};
pub use graph::Graph;
pub use import::Import;
pub use reduction::Reduction;
