//! What Rust shares with the C runtime. Each module is generated from the header of its name in runtime/abi/, which
//! explains the constants; `monitor` is from <bailey/monitor.h>. A number is a `u64`, or an `i64` if it is negative.

use std::ops::Range;

pub mod system_calls;

include!(concat!(env!("OUT_DIR"), "/constants.rs"));

pub const HIDDEN_ZONE: Range<u64> = address_space::HIDDEN_ZONE_START..address_space::HIDDEN_ZONE_END;
pub const PATH_ZONE: Range<u64> = address_space::PATH_ZONE_START..address_space::PATH_ZONE_END;
pub const STUB_ZONE: Range<u64> = address_space::STUB_ZONE_START..address_space::STUB_ZONE_END;
pub const REGION_ZONE: Range<u64> = address_space::REGION_ZONE_START..address_space::REGION_ZONE_END;
pub const DOMAIN_ZONE: Range<u64> = address_space::DOMAIN_ZONE_START..address_space::DOMAIN_ZONE_END;

/// For a constant that must fit 32 bits: the build fails if it does not.
#[allow(clippy::cast_possible_truncation)]
pub const fn narrow(constant: u64) -> u32 {
    assert!(constant <= u32::MAX as u64);
    constant as u32
}
