//! `bailey triage`: the reports of a trial, grouped by cause, and the ignore list that covers them.

mod causes;
mod entry;
mod ignore_list;
mod input;
mod render;
mod report;
mod stacks;
mod tally;

use std::fs::File;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use crate::text::{counted, escape};
use input::Skipped;
use tally::Tally;

const BUFFER_BYTES: usize = 64 << 10;

#[derive(clap::Args)]
pub struct Arguments {
    /// Print the shortest ignore list that covers the reports
    #[arg(long)]
    ignore_list: bool,
    /// Look for debug files under this folder, as well as in /usr/lib/debug. Repeatable
    #[arg(long, value_name = "FOLDER")]
    debug_dir: Vec<PathBuf>,
    /// JSON reports, or a system log that has some, plain or compressed. "-" is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
}

#[derive(Default)]
pub struct Outcome {
    pub output: String,
    /// Lines for standard error.
    pub complaints: Vec<String>,
    /// Some input could not be read. The output covers the rest.
    pub is_incomplete: bool,
}

pub fn triage(arguments: &Arguments) -> Outcome {
    if let Some(folder) = arguments.debug_dir.iter().find(|folder| !folder.is_dir()) {
        let complaints = vec![format!("--debug-dir {}: not a folder", escape(folder))];
        return Outcome { complaints, is_incomplete: true, ..Outcome::default() };
    }
    let (mut tally, mut skipped, mut outcome) = (Tally::default(), Skipped::default(), Outcome::default());
    for path in &arguments.files {
        if let Err(error) = read(path, &mut tally, &mut skipped) {
            outcome.complaints.push(format!("{}: cannot read it: {error}", escape(path)));
            outcome.is_incomplete = true;
        }
    }
    let findings = causes::group(tally);
    if skipped.unknown_format > 0 {
        let reports = counted(skipped.unknown_format, "report");
        outcome
            .complaints
            .push(format!("skipped {reports} of an unknown format; this version of Bailey reads format 1"));
        outcome.is_incomplete |= findings.total == 0;
    }
    if skipped.as_text > 0 && findings.total == 0 {
        outcome.complaints.push("these reports are text; for JSON, run with BAILEY_OPTIONS=report=FILE".to_owned());
        outcome.is_incomplete = true;
    }
    if skipped.torn > 0 && findings.total == 0 {
        let lines = counted(skipped.torn, "torn line");
        outcome.complaints.push(format!("found {lines} and no whole report; each must be on one line"));
        outcome.is_incomplete = true;
    }
    if outcome.is_incomplete && findings.total == 0 {
        return outcome;
    }
    if arguments.ignore_list {
        let list = ignore_list::write(&findings, &skipped);
        if list.uncovered > 0 {
            let reports = counted(findings.total, "report");
            outcome
                .complaints
                .push(format!("the list does not cover {} of {reports}; see its comments", list.uncovered));
        }
        outcome.output = list.text;
    } else {
        let stacks = stacks::Stacks::of(&findings, &binary::DebugSearch::new(arguments.debug_dir.clone()));
        outcome.output = render::Overview { findings: &findings, skipped: &skipped, stacks: &stacks }.to_string();
    }
    outcome
}

fn read(path: &Path, tally: &mut Tally, skipped: &mut Skipped) -> io::Result<()> {
    let bytes = if path == Path::new("-") {
        binary::decompressed(io::stdin().lock())?
    } else {
        binary::decompressed(BufReader::new(File::open(path)?))?
    };
    let text = BufReader::with_capacity(BUFFER_BYTES, encoding_rs_io::DecodeReaderBytes::new(bytes));
    input::read_reports(text, skipped, |report| tally.add(report))
}
