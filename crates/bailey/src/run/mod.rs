//! `bailey run`: chooses the judges, and runs a program under them.

mod paths;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, ValueEnum, value_parser};
use gate::{Context, Coverage, Judges, Options};
use monitor::{Monitor, Settings};

use crate::text::{complain, escape};

const MOST_VERIFIERS: i64 = 256;

#[derive(Args)]
pub struct Arguments {
    /// Which system calls wait for the monitor's verdict [default: all, or with --paths only the sensitive ones]
    #[arg(long, value_enum)]
    gate: Option<Gate>,
    /// Also append each report to this file, as JSON Lines
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Print counts and the monitor's costs on standard error at the end
    #[arg(long)]
    stats: bool,
    /// Return only when every process that the program started has ended too
    #[arg(long)]
    wait: bool,
    /// The most threads that read event logs between held calls [default: half the processors, from 1 to 8]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(..=MOST_VERIFIERS))]
    verifiers: Option<u16>,
    /// The most memory that the monitor's records may take, for the whole tree
    #[arg(long, value_name = "MIB", default_value_t = 4096, value_parser = value_parser!(u32).range(1..))]
    max_records: u32,
    /// Stop a process that counts more calls than this on BAILEY_CHANNEL_CALLS
    #[arg(long, value_name = "N")]
    call_limit: Option<u64>,
    /// Judge return addresses too, which is slow. Without this they are checked in the process alone
    #[arg(long)]
    returns: bool,
    /// Hold input and output calls too, which is slow but does not rest on intact control flow
    #[arg(long)]
    no_fast_path: bool,
    #[command(flatten)]
    paths: paths::Arguments,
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
    let coverage = arguments.gate.map(|gate| match gate {
        Gate::All => Coverage::All,
        Gate::Minimal => Coverage::Minimal,
    });
    let options = Options {
        coverage: coverage.clone().unwrap_or(Coverage::All),
        isolation: true,
        stub_page: !arguments.no_fast_path,
        report: arguments.report.clone(),
        stats: arguments.stats,
        wait: arguments.wait,
    };
    let outcome = if !arguments.paths.paths {
        gate::run(&arguments.command, &options, |context| judges(arguments, context))
    } else if let Some(status) = arguments.paths.refusal_of(&arguments.command) {
        Ok(status)
    } else {
        let settings = arguments.paths.settings(coverage, arguments.stats);
        gate::run(&arguments.command, &paths::adjust(options, &settings), |context| {
            arguments.paths.judges(settings, context)
        })
    };
    ExitCode::from(outcome.unwrap_or_else(|error| {
        complain(escape(error.to_string()));
        gate::OWN_FAILURE
    }))
}

/// Runs in the monitor's process.
fn judges(arguments: &Arguments, context: &Context) -> Result<Judges, String> {
    let half_the_processors = || std::thread::available_parallelism().map_or(1, |count| (count.get() / 2).clamp(1, 8));
    let settings = Settings {
        verifiers: arguments.verifiers.map_or_else(half_the_processors, usize::from),
        max_records: u64::from(arguments.max_records) << 20,
        call_limit: arguments.call_limit,
        returns: arguments.returns,
    };
    Ok(vec![Box::new(Monitor::new(settings, context))])
}
