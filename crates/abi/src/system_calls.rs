//! The rows of runtime/abi/system_calls.def, which explains them. They are Rust as they stand, given these names.
#![allow(non_camel_case_types, non_snake_case, clippy::upper_case_acronyms)]

use syscalls::x86_64::Sysno;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    START,
    BYTES,
    TYPED_BYTES,
    VECTORS,
    REMOTE_VECTORS,
    MESSAGE,
    MESSAGES,
    STRINGS,
}

#[derive(Clone, Copy, Debug)]
pub struct Buffer {
    /// A length or count is in the next argument.
    pub argument: usize,
    pub shape: Shape,
    pub is_written: bool,
}

const fn IN(argument: usize, shape: Shape) -> Buffer {
    Buffer { argument, shape, is_written: false }
}

const fn OUT(argument: usize, shape: Shape) -> Buffer {
    Buffer { argument, shape, is_written: true }
}

/// Empty for a call that has no row.
pub const fn buffers_of(call: Sysno) -> &'static [Buffer] {
    use Shape::*;
    include!(concat!(env!("OUT_DIR"), "/system_calls.rs"))
}
