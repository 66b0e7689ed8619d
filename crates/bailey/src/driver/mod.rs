//! The compiler driver: stock Clang's command line, plus the plugin and the runtime.

mod additions;
mod ccache;
mod clang_options;
mod error;
mod flags;
mod invocation;
mod like_gcc;
mod linker;
mod portals;
mod private;
mod response_file;
mod run_path;
mod static_link;

use std::env;
use std::ffi::OsString;
use std::io::Write;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};

use crate::build::{aliases, tally};
use crate::text::{complain, joined};
use crate::toolchain::{self, Clang, Installation};
pub use error::Error;
pub use flags::flags_for_any_folder;
use invocation::{Invocation, Job};

/// Replaces this process with Clang, so that its output, signals and exit status need no forwarding.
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
    let has_labels = invocation.flags.private.is_some() || invocation.flags.is_trusted;
    let linker_inputs = (has_labels && invocation.job == Job::LinkDynamic)
        .then(tempfile::NamedTempFile::new)
        .transpose()
        .map_err(Error::ListLinkerInputs)?;
    if let Some(list) = &linker_inputs {
        // First, so that the build's own request for this list wins.
        command.arg("-Xlinker").arg(joined("--dependency-file=", list.path()));
    }
    command.args(&arguments.words);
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
        return preprocess_for_ccache(
            &mut command,
            &invocation,
            &build_flags.unwrap_or_default(),
            &installation,
            &clang,
        );
    }
    if let Some(inputs) = linker_inputs {
        return link_and_check(&mut command, &invocation, &clang, inputs.path());
    }
    Err(toolchain::Error::RunClang(clang.path, command.exec()).into())
}

fn link_and_check(
    command: &mut Command,
    invocation: &Invocation,
    clang: &Clang,
    inputs: &Path,
) -> Result<ExitCode, Error> {
    if !command.status().map_err(|error| toolchain::Error::RunClang(clang.path.clone(), error))?.success() {
        return Ok(ExitCode::FAILURE);
    }
    let output = invocation.output.clone().unwrap_or_else(|| "a.out".into());
    // Clang may have been asked only to print its commands, or to write to a device.
    if !output.is_file() || invocation.arguments.iter().any(|word| word == "-###") {
        return Ok(ExitCode::SUCCESS);
    }
    let inputs = std::fs::read(inputs).map_err(Error::ListLinkerInputs)?;
    let problem = match portals::first_missing(&output, &inputs) {
        Ok(None) => return Ok(ExitCode::SUCCESS),
        Ok(Some(name)) => Error::MissingPortal(OsString::from_vec(name)),
        Err(error) => return Err(Error::CheckPortals(output, error)),
    };
    // As a linker does, or the next `make` would find it up to date.
    let _ = std::fs::remove_file(&output);
    Err(problem)
}

fn preprocess_for_ccache(
    command: &mut Command,
    invocation: &Invocation,
    build_flags: &[OsString],
    installation: &Installation,
    clang: &Clang,
) -> Result<ExitCode, Error> {
    if !command.status().map_err(|error| toolchain::Error::RunClang(clang.path.clone(), error))?.success() {
        return Ok(ExitCode::FAILURE);
    }
    let plugin = installation.plugin_for(clang)?;
    ccache::line_marker(build_flags, &[&plugin, &clang.path], &invocation.flags.ignore_lists)
        .and_then(|marker| ccache::append(&marker, invocation.output.as_deref()))
        .map_err(Error::MarkForCcache)?;
    Ok(ExitCode::SUCCESS)
}

#[cfg(test)]
mod tests;
