//! A read-only model of x86-64 ELF files. Every byte is untrusted, and nothing is ever run or mapped.

mod archive;
mod code;
mod demangle;
mod dynamic;
mod elf;
mod error;
mod file;
mod frames;
mod functions;
mod key_instructions;
mod landing_pads;
mod layout;
mod libraries;
mod linking;
mod loading;
mod memory;
mod symbols;
mod unwind;

pub use archive::{Member, indexed_symbols, is_archive, members};
pub use demangle::demangled;
pub use dynamic::Dynamic;
pub use elf::{Elf, Kind, Location};
pub use error::Error;
pub use file::{SIZE_LIMIT, read_file};
pub use frames::FrameState;
pub use functions::Functions;
pub use key_instructions::{Intent, KeySequence};
pub use landing_pads::{LandingPad, Unwinding};
pub use layout::Span;
pub use libraries::{Library, LibraryWalk, SearchPaths};
pub use linking::{Linking, NamedSlot};
pub use loading::CodeSegment;
pub use memory::{Mapping, Memory, Relocation};
pub use symbols::Symbol;
