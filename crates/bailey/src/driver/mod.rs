//! The compiler driver: stock Clang's command line, plus the plugin and the runtime.

mod additions;
mod ccache;
mod clang_options;
mod error;
mod flags;
mod invocation;
mod like_gcc;
mod linker;
mod linker_files;
mod portals;
mod private;
mod response_file;
mod run_path;
mod static_link;
mod toolchain_code;

use std::env;
use std::ffi::OsString;
use std::io::Write;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitCode};

use crate::build::{aliases, tally};
use crate::text::{complain, joined};
use crate::toolchain::{self, Clang, Installation};
pub use error::Error;
pub use flags::flags_for_any_folder;
use invocation::{Invocation, Job};
use linker_files::{LinkerFiles, Rule};

/// Replaces this process with Clang, unless there is work to do afterwards, so that signals need no forwarding.
pub fn main(driver_mode: &str) -> ExitCode {
    if let Some(answer) = Clang::answer_to_probe() {
        let _ = writeln!(std::io::stdout(), "{answer}");
        return ExitCode::FAILURE;
    }
    run_clang(driver_mode).unwrap_or_else(|error| {
        complain(error);
        ExitCode::FAILURE
    })
}

fn run_clang(driver_mode: &str) -> Result<ExitCode, Error> {
    let words = response_file::expand(env::args_os().skip(1).collect())?;
    let build_flags = aliases::flags_in_force().map_err(Error::ReadBuildFlags)?;
    let mut invocation = Invocation::parse(build_flags.iter().flatten().cloned().chain(words).collect())?;
    invocation.expects_gcc = build_flags.is_some();
    invocation.is_cached = ccache::is_caller();
    invocation.flags.check_ignore_lists()?;
    let installation = Installation::locate()?;
    let clang = Clang::find(&installation)?;
    let arguments = additions::clang_arguments(&invocation, &installation, &clang)?;
    for keyword in &invocation.linker.weakening_keywords {
        complain(format_args!("note: -z {keyword} is ignored; hardened code links with -z relro -z now"));
    }
    let arguments = response_file::shorten(arguments).map_err(Error::WriteResponseFile)?;
    let mut command = Command::new(&clang.path);
    command.arg(driver_mode);
    if let Some(path) = build_flags.as_ref().and_then(|_| env::join_paths(toolchain::real_path_folders()).ok()) {
        // Clang hands other languages to gcc, which must not lead back here.
        command.env("PATH", path);
    }
    // After a hit, preprocessing is all that ccache asks for.
    let is_lookup = invocation.is_cached && invocation.arguments.iter().any(|word| word == "-E");
    if invocation.job != Job::PassThrough && (is_lookup || !invocation.stops_before_code) {
        tally::add(&invocation.sources);
    }
    if is_lookup && invocation.job != Job::PassThrough {
        return run_then(command.args(&arguments.words), &clang, || {
            mark_for_ccache(&invocation, &build_flags.unwrap_or_default(), &installation, &clang)
        });
    }
    if invocation.job == Job::LinkDynamic && !invocation.arguments.iter().any(|word| word == "-###") {
        return link(&mut command, &arguments.words, &invocation, &clang);
    }
    Err(toolchain::Error::RunClang(clang.path, command.args(&arguments.words).exec()).into())
}

/// If Clang fails, gives the status that a shell would.
fn run_then(command: &mut Command, clang: &Clang, then: impl FnOnce() -> Result<(), Error>) -> Result<ExitCode, Error> {
    let status = command.status().map_err(|error| toolchain::Error::RunClang(clang.path.clone(), error))?;
    if status.success() {
        then()?;
    }
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    Ok(code.and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from))
}

fn link(command: &mut Command, words: &[OsString], invocation: &Invocation, clang: &Clang) -> Result<ExitCode, Error> {
    let rule = Rule::for_link(invocation).map_err(Error::MakeLinkerFile)?;
    let script = toolchain_code::script_for(invocation, &clang.path);
    let script = script.map(|text| response_file::in_memory(text.as_bytes())).transpose();
    let script = script.map_err(Error::MakeLinkerFile)?;
    command.arg("--start-no-unused-arguments").args(rule.clang_arguments());
    command.args(script.iter().flat_map(|(_, path)| ["-Xlinker".into(), joined("--script=", path)]));
    command.arg("--end-no-unused-arguments").args(words);
    run_then(command, clang, || rule.read().map_or(Ok(()), |files| check_portals(&files)))
}

fn check_portals(files: &LinkerFiles) -> Result<(), Error> {
    let problem = match portals::first_missing(files) {
        Ok(None) => return Ok(()),
        Ok(Some(name)) => Error::MissingPortal(OsString::from_vec(name)),
        Err(error) => return Err(Error::CheckPortals(files.output.clone(), error)),
    };
    // As a linker does, or the next `make` would find it up to date.
    let _ = std::fs::remove_file(&files.output);
    Err(problem)
}

fn mark_for_ccache(
    invocation: &Invocation,
    build_flags: &[OsString],
    installation: &Installation,
    clang: &Clang,
) -> Result<(), Error> {
    let plugin = installation.plugin_for(clang)?;
    ccache::line_marker(build_flags, &[&plugin, &clang.path], &invocation.flags.ignore_lists)
        .and_then(|marker| ccache::append(&marker, invocation.output.as_deref()))
        .map_err(Error::MarkForCcache)
}

#[cfg(test)]
mod tests;
