//! Builds and runs a real program, which must work, and must be stopped when it commits a fault.

use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use rustix::process::{Resource, Rlimit, Signal, setrlimit};
use tempfile::TempDir;

use crate::text::escape;
use crate::toolchain::Installation;

const TIME_LIMIT: Duration = Duration::from_secs(60);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot use a temporary folder: {0}; set TMPDIR to one that is writable and allows execution")]
    UseFolder(#[from] io::Error),
    #[error("cannot start {path}: {1}; check that it exists, on a file system that allows execution", path = .0)]
    Start(String, io::Error),
    #[error("{0} did not finish in {seconds} seconds", seconds = TIME_LIMIT.as_secs())]
    TimeOut(String),
    #[error("a small program does not build (are {packages} installed?): {problem}")]
    Build { packages: &'static str, problem: String },
    #[error("a correct program does not run: {0}")]
    Run(String),
    #[error("{fault} was not stopped with a report: {outcome}")]
    Stop { fault: &'static str, outcome: String },
}

/// A program that prints "intended", and that commits its fault instead when it is given an argument.
pub struct Recipe {
    pub driver: &'static str,
    pub file_name: &'static str,
    pub source: &'static str,
    /// What to install if it does not build.
    pub packages: &'static str,
    pub fault: &'static str,
    /// The kind of report that must stop the fault.
    pub report: &'static str,
}

pub struct Probe {
    recipe: &'static Recipe,
    folder: TempDir,
}

impl Probe {
    pub fn build(installation: &Installation, recipe: &'static Recipe, flags: &[&str]) -> Result<Self, Error> {
        let folder = tempfile::Builder::new().prefix("bailey-doctor-").tempdir()?;
        let probe = Self { recipe, folder };
        let source = probe.folder.path().join(recipe.file_name);
        fs::write(&source, recipe.source)?;
        // Unoptimised, so that the fault happens as it is written.
        let mut compiler = Command::new(installation.executable(recipe.driver));
        let build =
            run(compiler.arg("-O0").args(flags).arg(&source).arg("-o").arg(probe.program()), probe.folder.path())?;
        if !build.status.success() {
            return Err(Error::Build { packages: recipe.packages, problem: build.summary() });
        }
        Ok(probe)
    }

    /// `options` replaces the user's, which could turn the report off, or add ours to their log.
    pub fn check(&self, options: &str) -> Result<(), Error> {
        // The probe aborts on purpose. If this fails, the cost is one small core file.
        let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
        let mut program = Command::new(self.program());
        let correct = run(program.env("BAILEY_OPTIONS", options), self.folder.path())?;
        if !correct.status.success() || correct.output != "intended\n" {
            return Err(Error::Run(correct.summary()));
        }
        let faulty = run(program.arg("fault"), self.folder.path())?;
        let is_reported = faulty.output.starts_with(&format!("bailey: {}:", self.recipe.report));
        if faulty.status.signal() != Some(Signal::ABORT.as_raw()) || !is_reported {
            return Err(Error::Stop { fault: self.recipe.fault, outcome: faulty.summary() });
        }
        Ok(())
    }

    fn program(&self) -> PathBuf {
        self.folder.path().join("probe")
    }
}

struct Outcome {
    status: ExitStatus,
    output: String,
}

impl Outcome {
    fn summary(&self) -> String {
        let mut lines = self.output.lines();
        match lines.clone().find(|line| line.contains("error")).or(lines.next()) {
            Some(line) => format!("{} ({})", escape(line), self.status),
            None => self.status.to_string(),
        }
    }
}

fn run(command: &mut Command, folder: &Path) -> Result<Outcome, Error> {
    let name = escape(command.get_program());
    let log_path = folder.join("output");
    let log = fs::File::create(&log_path)?;
    command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
    let mut child = command.spawn().map_err(|error| Error::Start(name.clone(), error))?;
    let deadline = Instant::now() + TIME_LIMIT;
    while Instant::now() < deadline {
        if let Some(status) = child.try_wait()? {
            return Ok(Outcome { status, output: String::from_utf8_lossy(&fs::read(log_path)?).into_owned() });
        }
        thread::sleep(Duration::from_millis(5));
    }
    child.kill()?;
    child.wait()?;
    Err(Error::TimeOut(name))
}
