//! Bailey's compiler driver and the commands of `bailey`.

pub mod build;
pub mod doctor;
pub mod driver;
pub mod inspect;
pub mod manuals;
pub mod run;
pub mod text;
pub mod toolchain;
pub mod triage;
pub mod unmatched;
pub mod verdict;
