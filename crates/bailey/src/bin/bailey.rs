//! The `bailey` command.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use bailey::text::{complain, escape, to_json};
use bailey::{build, doctor, inspect, manuals, run, triage};
use clap::error::ErrorKind;
use clap::{Args, CommandFactory, Parser, Subcommand};

const UNUSABLE_INPUT: u8 = 2;

/// Hardens C and C++ programs. Build them with CC=bailey-cc and CXX=bailey-c++.
#[derive(Parser)]
#[command(name = "bailey", version)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a build, hardening whatever it compiles with cc, gcc, clang and their kin
    Build(build::Arguments),
    /// Run a program under the monitor
    Run(run::Arguments),
    /// Say what is protected in a binary and its libraries, and what is not
    Inspect(InspectArguments),
    /// Group the reports of a trial by cause, or write an ignore list for them
    Triage(triage::Arguments),
    /// List the entries of an ignore list that match nothing in some hardened files
    Unmatched(bailey::unmatched::Arguments),
    /// Check that the machine code of -fbailey-private cannot leak private data
    Verify {
        /// An x86-64 executable or shared library of at most 2 GiB. It is never run
        file: PathBuf,
        /// Accept branches on private data in any function, not only in those that are marked for it
        #[arg(long)]
        allow_branches: bool,
    },
    /// Say what this machine supports, and how to get the rest
    Doctor,
    /// For `make install`: write man pages and shell completions under this folder
    #[command(hide = true)]
    WriteManuals { share: PathBuf },
}

#[derive(Args)]
struct InspectArguments {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// List every place, library and instruction, not only a summary
    #[arg(long, conflicts_with = "require_hardened")]
    all: bool,
    /// Walk files, folders and Debian packages, and fail unless every executable and library is hardened
    #[arg(long)]
    require_hardened: bool,
    /// The share of a file's functions that must have been built with Bailey
    #[arg(long, value_name = "PERCENT", default_value_t = 50, requires = "require_hardened")]
    #[arg(value_parser = clap::value_parser!(u8).range(0..=100))]
    min_share: u8,
    /// An x86-64 executable, shared library, object or archive of at most 2 GiB. It is never run
    #[arg(value_name = "FILE", required = true)]
    paths: Vec<PathBuf>,
}

fn main() -> ExitCode {
    if let Some(status) = build::debian::run_if_called_as_tool() {
        return status;
    }
    match CommandLine::try_parse().map(|line| line.command) {
        Ok(Command::Build(arguments)) => build::run(&arguments),
        Ok(Command::Run(arguments)) => run::run(&arguments),
        Ok(Command::Inspect(arguments)) if arguments.require_hardened => require_hardened(&arguments),
        Ok(Command::Inspect(arguments)) => run_inspect(&arguments),
        Ok(Command::Triage(arguments)) => run_triage(&arguments),
        Ok(Command::Unmatched(arguments)) => run_unmatched(&arguments),
        Ok(Command::Verify { file, allow_branches }) => {
            run_verify(&file, allow_branches).unwrap_or_else(|error| refuse(&file, error))
        }
        Ok(Command::Doctor) => {
            let diagnosis = doctor::examine();
            print(&diagnosis.to_string(), if diagnosis.can_harden() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
        }
        Ok(Command::WriteManuals { share }) => write_manuals(&share),
        Err(error) => explain_usage(&error),
    }
}

fn run_inspect(arguments: &InspectArguments) -> ExitCode {
    let [file] = &arguments.paths[..] else {
        complain("inspect takes one file, unless it is given --require-hardened");
        return ExitCode::from(UNUSABLE_INPUT);
    };
    match inspect::inspect(file, &binary::SearchPaths::of_this_machine()) {
        Ok(report) if arguments.json => print(&to_json(&report), ExitCode::SUCCESS),
        Ok(report) if arguments.all => print(&report.to_string(), ExitCode::SUCCESS),
        Ok(report) => print(&inspect::Summary(&report).to_string(), ExitCode::SUCCESS),
        Err(error) => refuse(file, error),
    }
}

fn require_hardened(arguments: &InspectArguments) -> ExitCode {
    let survey = inspect::survey(&arguments.paths, arguments.min_share);
    survey.errors().iter().for_each(complain);
    let status = match survey.outcome {
        inspect::Outcome::Passed => ExitCode::SUCCESS,
        inspect::Outcome::Failed => ExitCode::FAILURE,
        inspect::Outcome::Incomplete | inspect::Outcome::NothingToCheck => ExitCode::from(UNUSABLE_INPUT),
    };
    print(&if arguments.json { to_json(&survey) } else { survey.to_string() }, status)
}

fn run_triage(arguments: &triage::Arguments) -> ExitCode {
    let outcome = triage::triage(arguments);
    outcome.complaints.iter().for_each(complain);
    print(&outcome.output, if outcome.is_incomplete { ExitCode::from(UNUSABLE_INPUT) } else { ExitCode::SUCCESS })
}

fn run_unmatched(arguments: &bailey::unmatched::Arguments) -> ExitCode {
    match bailey::unmatched::find(arguments) {
        Ok(lines) => print(&lines, if lines.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }),
        Err(problem) => {
            complain(problem);
            ExitCode::from(UNUSABLE_INPUT)
        }
    }
}

fn run_verify(file: &Path, allows_branches: bool) -> Result<ExitCode, verify::Error> {
    let bytes = binary::read_file(file)?;
    let mut report = verify::verify(&bytes)?;
    report.reject_what_is_not_declared(&binary::Elf::parse(&bytes)?, allows_branches);
    let status = if report.rejections.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE };
    Ok(print(&bailey::verdict::describe(file, &report), status))
}

fn refuse(file: &Path, error: impl std::fmt::Display) -> ExitCode {
    complain(format_args!("{}: {error}", escape(file)));
    ExitCode::from(UNUSABLE_INPUT)
}

fn write_manuals(share: &Path) -> ExitCode {
    let Err(error) = manuals::write(CommandLine::command(), share) else { return ExitCode::SUCCESS };
    complain(format_args!("cannot write under {}: {error}", escape(share)));
    ExitCode::FAILURE
}

/// A reader that stops early, as `head` does, is not a failure.
fn print(text: &str, status: ExitCode) -> ExitCode {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            complain(format_args!("cannot write the output: {error}"));
            ExitCode::from(UNUSABLE_INPUT)
        }
        _ => status,
    }
}

fn explain_usage(error: &clap::Error) -> ExitCode {
    if !error.use_stderr() || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
        error.exit();
    }
    // Clap's first paragraph is the problem; the rest repeats the help.
    let text = error.to_string();
    let problem = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
    let problem = problem.split_whitespace().collect::<Vec<_>>().join(" ");
    complain(format_args!("{}; see bailey --help", escape(problem)));
    // Any lower status of these could be the command's own.
    let runs_a_command = std::env::args_os().nth(1).is_some_and(|command| command == "run" || command == "build");
    ExitCode::from(if runs_a_command { gate::OWN_FAILURE } else { UNUSABLE_INPUT })
}
