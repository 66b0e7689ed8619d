//! The compiler driver: stock Clang's command line, plus the plugin and the runtime.

mod additions;
mod clang_options;
mod error;
mod flags;
mod invocation;
mod linker;
mod private;
mod response_file;
mod run_path;
mod static_link;

use std::convert::Infallible;
use std::env;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use crate::text::complain;
use crate::toolchain::{self, Clang, Installation};
use error::Error;
use invocation::Invocation;

/// Replaces this process with Clang, so that its output, signals and exit status need no forwarding.
pub fn main(driver_mode: &str) -> ExitCode {
    if let Some(answer) = Clang::answer_to_probe() {
        let _ = writeln!(std::io::stdout(), "{answer}");
        return ExitCode::FAILURE;
    }
    let Err(error) = exec_clang(driver_mode);
    complain(error);
    ExitCode::FAILURE
}

fn exec_clang(driver_mode: &str) -> Result<Infallible, Error> {
    let invocation = Invocation::parse(response_file::expand(env::args_os().skip(1).collect())?)?;
    invocation.flags.check_ignore_lists()?;
    let installation = Installation::locate()?;
    let clang = Clang::find(&installation)?;
    let arguments = additions::clang_arguments(&invocation, &installation, &clang)?;
    for keyword in &invocation.linker.weakening_keywords {
        complain(format_args!("note: -z {keyword} is ignored; hardened code links with -z relro -z now"));
    }
    let arguments = response_file::shorten(arguments).map_err(Error::WriteResponseFile)?;
    let error = Command::new(&clang.path).arg(driver_mode).args(&arguments.words).exec();
    Err(toolchain::Error::RunClang(clang.path, error).into())
}

#[cfg(test)]
mod tests;
