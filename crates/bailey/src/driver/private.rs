//! What `-fbailey-private` cannot be combined with, and why.

use super::Error;
use super::flags::Flags;

struct Conflict {
    /// An option, with or without `=` and a value.
    options: &'static [&'static str],
    /// Later options that undo it.
    undone_by: &'static [&'static str],
    reason: &'static str,
}

const LOW_ADDRESSES: &str = "the lowest addresses hold the public region, so code must be position-independent";

const NO_PORTAL: &str = "its runtime would be handed private data with no portal";

const CONFLICTS: [Conflict; 9] = [
    Conflict { options: &["-flto"], undone_by: &["-fno-lto"], reason: "the linker would emit unconfined code" },
    Conflict {
        options: &["-static", "--static", "-static-pie"],
        undone_by: &[],
        reason: "its runtime is a shared library",
    },
    Conflict { options: &["-no-pie", "-nopie"], undone_by: &["-pie"], reason: LOW_ADDRESSES },
    Conflict {
        options: &["-fno-pic", "-fno-PIC", "-fno-pie", "-fno-PIE"],
        undone_by: &["-fpic", "-fPIC", "-fpie", "-fPIE"],
        reason: LOW_ADDRESSES,
    },
    Conflict {
        options: &["-save-temps", "--save-temps", "-emit-llvm", "-fembed-bitcode"],
        undone_by: &[],
        reason: "one process must take a file from its source to its machine code",
    },
    Conflict { options: &["-fsanitize"], undone_by: &["-fno-sanitize=all"], reason: NO_PORTAL },
    Conflict {
        options: &["-mcmodel=large"],
        undone_by: &["-mcmodel=small"],
        reason: "calls would go through unchecked registers",
    },
    Conflict {
        options: &[
            "-fxray-instrument",
            "-finstrument-functions",
            "-fsanitize-coverage",
            "-pg",
            "--coverage",
            "-fprofile-arcs",
            "-fprofile-generate",
            "-fprofile-instr-generate",
        ],
        undone_by: &[],
        reason: NO_PORTAL,
    },
    Conflict {
        options: &["-fopenmp", "-fsplit-stack", "-fblocks"],
        undone_by: &[],
        reason: "its runtime has no portals",
    },
];

pub fn check_combination(flags: &Flags, options: &[String], has_ir: bool) -> Result<(), Error> {
    let conflict =
        |option: &str, reason| Err(Error::ConflictWithPrivate { option: crate::text::escape(option), reason });
    if has_ir {
        return conflict("LLVM IR", "it needs C source, in which to find the labels");
    }
    if flags.guard.is_some() {
        return conflict("-fbailey-guard", "untrusted code is confined already; use guard for the trusted files");
    }
    let is_among = |option: &str, names: &[&str]| {
        names.contains(&option) || option.split_once('=').is_some_and(|(name, _)| names.contains(&name))
    };
    for Conflict { options: names, undone_by, reason } in CONFLICTS {
        let last = options.iter().rfind(|option| is_among(option, names) || is_among(option, undone_by));
        if let Some(option) = last.filter(|option| is_among(option, names)) {
            return conflict(option, reason);
        }
    }
    Ok(())
}
