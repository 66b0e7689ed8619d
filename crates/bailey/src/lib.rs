//! Bailey's compiler driver and the commands of `bailey`.

pub mod driver;
pub mod text;
pub mod toolchain;
