//! The programs and files that a hardened build needs.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use super::{Finding, Verdict};
use crate::text::escape;
use crate::toolchain::{Clang, Error, Installation};

pub fn examine(installation: &Installation) -> Vec<Finding> {
    let clang = Clang::find(installation);
    let mut findings = match &clang {
        Ok(clang) => vec![
            Verdict::Ok.on("Clang", format_args!("version {}, {}", clang.version, escape(&clang.path))),
            file("plugin", installation.plugin_for(clang), Verdict::Failed),
        ],
        Err(error) => vec![Verdict::Failed.on("Clang", error)],
    };
    findings.push(file(
        "runtime",
        installation.runtime_stub().and_then(|_| installation.shared_runtime()),
        Verdict::Failed,
    ));
    findings.push(file("static runtime", installation.static_runtime(), Verdict::Warning));
    if let Ok(clang) = &clang {
        // Either linker will do. The probe finds out whether the default one works.
        findings.push(linker(clang, "GNU ld", "bfd", "binutils"));
        findings.push(linker(clang, "lld", "lld", &format!("lld-{}", clang.version)));
    }
    findings
}

fn file(subject: &'static str, path: Result<PathBuf, Error>, if_missing: Verdict) -> Finding {
    match path {
        Ok(path) => Verdict::Ok.on(subject, escape(path)),
        Err(error) => if_missing.on(subject, error),
    }
}

/// Asks through Clang, which looks in more places than PATH.
fn linker(clang: &Clang, subject: &'static str, name: &str, package: &str) -> Finding {
    match first_line_of(Command::new(&clang.path).arg(format!("-fuse-ld={name}")).arg("-Wl,--version")) {
        Some(banner) => Verdict::Ok.on(subject, banner),
        None => Verdict::Warning.on(subject, format_args!("not found; install {package} to link with -fuse-ld={name}")),
    }
}

/// The first line of a command's output, escaped, if the command succeeds.
pub fn first_line_of(command: &mut Command) -> Option<String> {
    let output = command.stdin(Stdio::null()).output().ok().filter(|output| output.status.success())?;
    String::from_utf8_lossy(&output.stdout).lines().next().map(escape)
}
