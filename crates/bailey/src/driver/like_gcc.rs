//! What a build that was written for GCC needs from Clang. The build's own options come later, and win.

use std::ffi::OsString;

const ALWAYS: [&str; 3] = [
    // dwz, which debhelper runs, cannot read Clang's DWARF 5.
    "-fdebug-default-version=4",
    "-Wno-unknown-warning-option",
    "-Wno-ignored-optimization-argument",
];

/// Errors in Clang, and warnings in GCC 12.
const WITHOUT_WERROR: [&str; 5] = [
    "-Wno-error=implicit-function-declaration",
    "-Wno-error=implicit-int",
    "-Wno-error=int-conversion",
    "-Wno-error=incompatible-function-pointer-types",
    "-Wno-error=c++11-narrowing",
];

/// A configure script that probes with `-Werror` must still get its error.
pub fn options(arguments: &[OsString]) -> impl Iterator<Item = &'static str> {
    let is_strict = arguments.iter().any(|word| word == "-Werror" || word == "-pedantic-errors");
    ALWAYS.into_iter().chain(WITHOUT_WERROR.into_iter().filter(move |_| !is_strict))
}
