//! What `bailey inspect` found. These types are the JSON format: fields may be added, but not changed.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

pub const FORMAT: u32 = 1;

#[derive(Debug, Serialize)]
pub struct Report {
    pub format: u32,
    pub path: String,
    pub kind: Kind,
    pub status: Status,
    pub protection: Option<Protection>,
    pub private: Option<PrivateCode>,
    pub linking: Option<Linking>,
    pub libraries: Vec<Library>,
    pub members: Vec<Member>,
    /// None for the runtime, and for an archive, whose members have their own.
    pub key_instructions: Option<KeyInstructions>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Executable,
    SharedLibrary,
    Object,
    Archive,
}

impl From<binary::Kind> for Kind {
    fn from(kind: binary::Kind) -> Self {
        match kind {
            binary::Kind::Executable => Self::Executable,
            binary::Kind::SharedLibrary => Self::SharedLibrary,
            binary::Kind::Object => Self::Object,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Hardened,
    /// An archive in which only some members are hardened.
    PartlyHardened,
    /// It has code built with `-fbailey-private`, and none that is hardened in the usual way.
    Confined,
    Unprotected,
    Runtime,
    NotFound,
    Unreadable,
}

#[derive(Debug, Default, Serialize)]
pub struct Protection {
    /// Translation units.
    pub units: usize,
    /// Fewer than `units` if summaries were stripped. Return modes, counts and places come from these only.
    pub summarised_units: usize,
    pub abi_versions: BTreeSet<u32>,
    pub returns: BTreeSet<String>,
    /// How many units have each mode of guard.
    pub guard: BTreeMap<String, usize>,
    /// Empty unless some other unit is guarded.
    pub unguarded_sources: BTreeSet<String>,
    #[serde(flatten)]
    pub counts: Counts<u64>,
    pub relaxed: BTreeSet<Place>,
    pub indirect_foreign_calls: usize,
    pub unprotected: BTreeSet<Place>,
    /// None without an unwind table.
    pub foreign_functions: Option<usize>,
    pub foreign_function_names: BTreeSet<String>,
}

/// The units built with `-fbailey-private`, which `Protection` leaves out.
#[derive(Debug, Default, Serialize)]
pub struct PrivateCode {
    pub units: usize,
    /// Fewer than `units` if summaries were stripped. The rest comes from these only.
    pub summarised_units: usize,
    pub sources: BTreeSet<String>,
    pub functions: u64,
    /// The prototypes of the trusted functions that these units call.
    pub trusted_functions: BTreeSet<String>,
}

/// A unit's have 32 bits and their sums 64, so no file within the size limit can overflow them.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, bound(deserialize = "Number: Default + Deserialize<'de>"))]
pub struct Counts<Number> {
    pub functions: Number,
    pub split_frames: Number,
    pub checked_returns: Number,
    pub exact_checks: Number,
    pub relaxed_checks: Number,
    pub vtable_checks: Number,
    pub jump_buffer_checks: Number,
    pub data_checks: Number,
    pub guard_checks: Number,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct Place {
    pub file: String,
    /// Zero if unknown.
    pub line: u32,
    pub function: String,
    pub reason: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub callee: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub field: String,
}

#[derive(Debug, Serialize)]
pub struct Linking {
    pub relro: bool,
    pub immediate_binding: bool,
}

#[derive(Debug, Serialize)]
pub struct Library {
    pub name: String,
    pub needed_by: String,
    pub path: Option<String>,
    pub status: Status,
    pub problem: Option<String>,
    pub key_instructions: Option<KeyInstructions>,
}

#[derive(Debug, Serialize)]
pub struct Member {
    pub name: String,
    pub status: Status,
    pub problem: Option<String>,
    pub key_instructions: Option<KeyInstructions>,
}

/// The byte sequences in one file that, if run, can change a thread's rights to protection keys.
#[derive(Debug, Default, Serialize)]
pub struct KeyInstructions {
    /// Exceeds the number of `places` only in a file with absurdly many.
    pub count: usize,
    pub places: Vec<KeyPlace>,
}

#[derive(Debug, Serialize)]
pub struct KeyPlace {
    pub instruction: String,
    /// In an object, an offset in `section`.
    pub address: u64,
    pub section: Option<String>,
    /// Whether the compiler meant these bytes as this instruction. None if there is no telling.
    pub intended: Option<bool>,
    pub symbol: Option<NearestSymbol>,
}

#[derive(Debug, Serialize)]
pub struct NearestSymbol {
    pub name: String,
    pub offset: u64,
    /// False if the place is not known to be in the function of that name.
    pub inside: bool,
}
