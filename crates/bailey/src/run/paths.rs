//! `bailey run --paths`, for programs that were built without Bailey.

use std::ffi::OsString;

use clap::Args;
use gate::{Context, Coverage, Judges, Options, Sysno};
use paths::{PathJudge, SENSITIVE_CALLS, Settings};
use rewrite::{DEFAULT_PATH_LENGTH, LONGEST_PATH, Names, Recorder};

use crate::text::{complain, escape};

#[derive(Args)]
#[group(id = "path_checks")]
pub struct Arguments {
    /// Check the recent calls, returns and jumps of a program built without Bailey, before each sensitive system call
    #[arg(long, conflicts_with_all = ["verifiers", "max_records", "call_limit", "returns"])]
    pub paths: bool,
    /// Record and check this library too, such as libssl.so.3. Repeatable
    #[arg(long, value_name = "NAME", requires = "paths")]
    paths_library: Vec<String>,
    /// Run this program with no record or path checks, such as a Go or hardened one. Repeatable
    #[arg(long, value_name = "NAME", requires = "paths")]
    paths_skip: Vec<String>,
    /// How many calls, returns and jumps a check looks at
    #[arg(long, value_name = "N", requires = "paths", value_parser = parse_length, default_value_t = DEFAULT_PATH_LENGTH)]
    paths_length: usize,
    /// Check the path before this system call too. Repeatable, or a list with commas
    #[arg(long, value_name = "NAME", requires = "paths", value_parser = parse_call, value_delimiter = ',')]
    paths_call: Vec<Sysno>,
}

impl Arguments {
    /// Every call that `gate` could hold counts as sensitive too.
    pub fn settings(&self, gate: Option<Coverage>, counts_targets: bool) -> Settings {
        let gated = gate.map(|coverage| coverage.calls()).unwrap_or_default();
        let calls = [&SENSITIVE_CALLS[..], &self.paths_call, &gated].concat();
        Settings { length: self.paths_length, calls, counts_targets }
    }

    pub fn judges(&self, settings: Settings, context: &Context) -> Result<Judges, String> {
        let names = |names: &[String]| Names::new(names.to_vec()).map_err(|error| error.to_string());
        let recorder = Recorder::new(&context.alarm, names(&self.paths_library)?, names(&self.paths_skip)?);
        Ok(vec![Box::new(PathJudge::new(settings, recorder))])
    }

    /// Says why a program cannot be checked, and gives the status to exit with.
    pub fn refusal_of(&self, command: &[OsString]) -> Option<u8> {
        let error =
            Names::new(self.paths_skip.clone()).and_then(|mut names| rewrite::vet(command, &mut names)).err()?;
        complain(escape(error.to_string()));
        Some(if matches!(error, rewrite::Error::Refused { .. }) { gate::CANNOT_RUN } else { gate::OWN_FAILURE })
    }
}

/// There is no runtime in the program, so nothing to isolate and no stub to make calls from.
pub fn adjust(options: Options, settings: &Settings) -> Options {
    Options { coverage: Coverage::Only(settings.held_calls()), isolation: false, stub_page: false, ..options }
}

fn parse_length(text: &str) -> Result<usize, String> {
    let length = text.parse().ok().filter(|length| (1..=LONGEST_PATH).contains(length));
    length.ok_or_else(|| format!("it must be a number from 1 to {LONGEST_PATH}"))
}

fn parse_call(name: &str) -> Result<Sysno, &'static str> {
    name.parse().map_err(|()| "no x86-64 system call has this name")
}
