//! What is known of a function in another file, from its name alone.

use binary::NamedSlot;
use serde::{Deserialize, Serialize};

/// Functions that never return. The standards reserve these names, so no library can give them another meaning.
const NEVER_RETURN: [&str; 22] = [
    "_Exit",
    "_Unwind_Resume",
    "_ZSt9terminatev",
    "__assert_fail",
    "__assert_perror_fail",
    "__chk_fail",
    "__cxa_bad_cast",
    "__cxa_bad_typeid",
    "__cxa_call_unexpected",
    "__cxa_rethrow",
    "__cxa_throw",
    "__cxa_throw_bad_array_new_length",
    "__longjmp_chk",
    "__stack_chk_fail",
    "_exit",
    "_longjmp",
    "abort",
    "exit",
    "longjmp",
    "pthread_exit",
    "quick_exit",
    "siglongjmp",
];

/// These, like `setjmp`, can return when another call is pending, or on another stack.
const SWITCH_CONTEXT: [&str; 3] = ["getcontext", "setcontext", "swapcontext"];
const SETJMPS: [&str; 4] = ["__sigsetjmp", "_setjmp", "setjmp", "sigsetjmp"];
const LONGJMPS: [&str; 4] = ["__longjmp_chk", "_longjmp", "longjmp", "siglongjmp"];
const STANDARD_VERSIONS: [&[u8]; 3] = [b"GLIBC_", b"GLIBCXX_", b"CXXABI_"];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Import {
    pub slot: u64,
    pub name: String,
    is_standard: bool,
    own_values: Option<[u64; 2]>,
}

impl Import {
    pub(crate) fn new(slot: &NamedSlot) -> Self {
        Self {
            slot: slot.address,
            name: String::from_utf8_lossy(slot.name).into_owned(),
            is_standard: STANDARD_VERSIONS.iter().any(|prefix| slot.version.starts_with(prefix)),
            own_values: slot.own_values,
        }
    }

    pub(crate) fn may_return(&self) -> bool {
        !NEVER_RETURN.contains(&self.name.as_str())
    }

    /// Whether it is known to return at most once, and before its caller. Any other import might switch coroutines.
    pub fn returns_in_turn(&self) -> bool {
        self.is_standard && !self.is_setjmp() && !SWITCH_CONTEXT.contains(&self.name.as_str())
    }

    pub fn is_setjmp(&self) -> bool {
        SETJMPS.contains(&self.name.as_str())
    }

    pub fn is_longjmp(&self) -> bool {
        LONGJMPS.contains(&self.name.as_str())
    }

    /// Whether the loader can put an address from the importing file itself in the slot.
    pub fn may_hold(&self, address: u64) -> bool {
        self.own_values.is_none_or(|values| values.contains(&address))
    }
}
