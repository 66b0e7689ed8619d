//! What Rust shares with the C runtime. Each module is generated from the header of its name in runtime/abi/, which
//! explains the constants; `monitor` is from <bailey/monitor.h>. A number is a `u64`, or an `i64` if it is negative.

pub mod system_calls;

include!(concat!(env!("OUT_DIR"), "/constants.rs"));

/// For a constant that must fit 32 bits: the build fails if it does not.
#[allow(clippy::cast_possible_truncation)]
pub const fn narrow(constant: u64) -> u32 {
    assert!(constant <= u32::MAX as u64);
    constant as u32
}
