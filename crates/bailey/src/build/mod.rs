//! `bailey build`: runs a build with the usual compilers' names leading to Bailey.
//!
//! Two folders go in front of `PATH`: the [`aliases`], and the [`tally`] of compiled files. The driver finds both
//! through `PATH` too, which is the one variable that a build cannot drop and still reach us.

pub mod aliases;
mod command;
pub mod debian;
pub mod tally;

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode, ExitStatus};
use std::{env, io};

use clap::Args;

use crate::driver;
use crate::text::{complain, counted, escape};
use crate::toolchain::{self, Clang, Installation};
use tally::Tally;

const OWN_FAILURE: u8 = 125;
const CANNOT_RUN: u8 = 126;
const NOT_FOUND: u8 = 127;

#[derive(Args)]
pub struct Arguments {
    /// Flags of bailey-cc for every compilation, such as -fbailey-guard; then -- and the build's command
    #[arg(
        required = true,
        trailing_var_arg = true,
        allow_hyphen_values = true,
        value_name = "[BAILEY-FLAG...] -- COMMAND"
    )]
    words: Vec<OsString>,
}

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("no command to run; write bailey build [BAILEY-FLAG...] -- COMMAND...")]
    NoCommand,
    #[error("cannot make the folder for the compilers' aliases, {path}: {1}", path = escape(.0))]
    MakeAliases(PathBuf, io::Error),
    #[error("cannot make a temporary folder; set TMPDIR to a writable one: {0}")]
    MakeTally(io::Error),
    #[error("PATH cannot hold a folder with ':' in its name; set TMPDIR and XDG_CACHE_HOME to others")]
    JoinPath(#[from] env::JoinPathsError),
    #[error("cannot run {command}: {1}", command = escape(.0))]
    Run(OsString, io::Error),
    #[error(transparent)]
    Driver(#[from] driver::Error),
    #[error(transparent)]
    Toolchain(#[from] toolchain::Error),
}

pub fn run(arguments: &Arguments) -> ExitCode {
    match build(&arguments.words) {
        Ok(status) => command::end_as(status),
        Err(error) => {
            complain(&error);
            ExitCode::from(match error {
                Error::Run(_, error) if error.kind() == io::ErrorKind::NotFound => NOT_FOUND,
                Error::Run(..) => CANNOT_RUN,
                _ => OWN_FAILURE,
            })
        }
    }
}

fn build(words: &[OsString]) -> Result<ExitStatus, Error> {
    let (flags, rest) = words.split_at(words.iter().take_while(|word| is_flag(word)).count());
    let flags = driver::flags_for_any_folder(flags)?;
    let (program, arguments) =
        rest.strip_prefix(&["--".into()]).unwrap_or(rest).split_first().ok_or(Error::NoCommand)?;
    // A configure script would hide these errors in its log.
    let installation = Installation::locate()?;
    installation.plugin_for(&Clang::find(&installation)?)?;
    installation.runtime_stub()?;

    let aliases = aliases::make(&installation, &flags)?;
    let tally = Tally::start().map_err(Error::MakeTally)?;
    let path = env::join_paths([aliases, tally.folder().to_owned()].into_iter().chain(toolchain::path_folders()))?;
    let mut command = Command::new(program);
    command.args(arguments).env("PATH", path);
    // In these modes ccache can answer without running the driver, and so without seeing the flags.
    command.env_remove("CCACHE_DIRECT").env("CCACHE_NODIRECT", "1");
    command.env_remove("CCACHE_DEPEND").env("CCACHE_NODEPEND", "1");
    let status = command::run(&mut command).map_err(|error| Error::Run(program.clone(), error))?;
    match tally.count() {
        Ok(0) => complain(
            "warning: compiled no files, so nothing was hardened. Start from a clean tree, and have the build find its \
             compiler through PATH",
        ),
        Ok(count) => complain(format_args!("compiled {}", counted(count, "file"))),
        Err(error) => complain(format_args!("warning: cannot count the compiled files: {error}")),
    }
    Ok(status)
}

fn is_flag(word: &OsString) -> bool {
    word != "--" && word.as_bytes().starts_with(b"-")
}

/// The folders on `PATH` that a `bailey build` put there under this prefix, innermost build first.
fn folders_named(prefix: &str) -> impl Iterator<Item = PathBuf> {
    toolchain::path_folders().into_iter().filter(move |folder| is_named(folder, prefix))
}

fn is_named(folder: &std::path::Path, prefix: &str) -> bool {
    folder.is_absolute() && folder.file_name().is_some_and(|name| name.as_bytes().starts_with(prefix.as_bytes()))
}
