//! Makes each thread of a program record its calls, returns and indirect jumps. See docs/internals/rewriting.md.

mod cache;
mod error;
mod job;
mod module;
mod names;
mod pages;
mod record;
mod recorder;
mod translate;
mod vet;

pub use cache::Digest;
pub use error::{Error, Refusal};
pub use module::{Module, try_bytes};
pub use names::Names;
pub use record::{DEFAULT_PATH_LENGTH, EdgeKind, Event, LONGEST_PATH};
pub use recorder::{Recorder, Trap};
pub use vet::vet;
