//! `bailey run`: chooses the judges, and runs a program under them.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, ValueEnum};
use gate::{Context, Coverage, Judges, Options, Program};

use crate::text::{complain, escape};

#[derive(Args)]
pub struct Arguments {
    /// Which system calls wait for the monitor's verdict
    #[arg(long, value_enum, default_value = "all")]
    gate: Gate,
    /// Also append each report to this file, as JSON Lines
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Print counts and the monitor's costs on standard error at the end
    #[arg(long)]
    stats: bool,
    /// Return only when every process that the program started has ended too
    #[arg(long)]
    wait: bool,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Gate {
    /// All but those with no effect outside the process
    All,
    /// Those that run or map code, or change signal handling or privileges
    Minimal,
}

pub fn run(arguments: &Arguments) -> ExitCode {
    let program =
        Program { path: arguments.command[0].clone(), arguments: arguments.command.clone(), environment: None };
    let options = Options {
        coverage: match arguments.gate {
            Gate::All => Coverage::All,
            Gate::Minimal => Coverage::Minimal,
        },
        isolation: true,
        stub_page: true,
        report: arguments.report.clone(),
        stats: arguments.stats,
        wait: arguments.wait,
    };
    ExitCode::from(gate::run(&program, &options, |context| judges(arguments, context)).unwrap_or_else(|error| {
        complain("bailey", escape(error.to_string()));
        gate::OWN_FAILURE
    }))
}

/// Runs in the monitor's process.
fn judges(_arguments: &Arguments, _context: &Context) -> Result<Judges, String> {
    Ok(Vec::new())
}
