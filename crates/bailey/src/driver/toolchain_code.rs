//! Declares trusted the code that Clang adds to a link from its own archives and libc's, such as `atexit` and the
//! runtime of `--coverage`. `bailey verify` could not otherwise tell it from a file that missed its flag.

use std::path::Path;

use binary::Glance;

use super::invocation::Invocation;
use super::linker;
use crate::inspect::private::UNITS_SECTION;

/// With a colon, every member of an archive.
const FILES: [&str; 6] =
    ["libc_nonshared.a:*", "libgcc.a:*", "libgcc_eh.a:*", "libgcov.a:*", "libclang_rt.*.a:*", "crtfastmath.o"];
/// Every untrusted file defines it.
const UNIT_LOADER: &str = "__bailey_private_load_units";

/// A linker script, if the link is in private mode and its linker can add one to its own.
pub fn script_for(invocation: &Invocation, clang: &Path) -> Option<String> {
    if !is_private(invocation) || invocation.linker.has_script {
        return None;
    }
    let version = linker::version(&invocation.linker_choice, clang);
    let rules = FILES.map(|file| format!("*/{file}(.text .text.*)")).join(" ");
    (version.starts_with("GNU ld") || version.contains("LLD"))
        .then(|| format!("SECTIONS {{ bailey_trusted : {{ *(bailey_trusted) {rules} }} }} INSERT AFTER .text;"))
}

/// Makefiles often link without the flags that they compile with.
fn is_private(invocation: &Invocation) -> bool {
    let libraries = &invocation.libraries;
    let mut inputs = libraries.files.iter().cloned().chain(libraries.named_archives()).map(|path| Glance::at(&path));
    invocation.flags.private.is_some()
        || inputs.any(|input| input.has_section(UNITS_SECTION) || input.has_indexed_symbol(UNIT_LOADER))
}
