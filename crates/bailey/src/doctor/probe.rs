//! Builds and runs a real program, which must work, and must be stopped when it overwrites a callback.

use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use rustix::process::{Resource, Rlimit, Signal, setrlimit};

use super::{Finding, Verdict};
use crate::text::escape;
use crate::toolchain::Installation;

const SOURCE: &str = include_str!("probe.c");
const TIME_LIMIT: Duration = Duration::from_secs(60);

#[derive(Debug, thiserror::Error)]
enum Error {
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
    #[error("an overwritten function pointer was not stopped with a report: {0}")]
    Stop(String),
}

pub fn examine(installation: &Installation) -> Vec<Finding> {
    // The probe aborts on purpose. If this fails, the cost is one small core file.
    let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    [
        ("C program", "bailey-cc", "probe.c", "libc6-dev and binutils", Verdict::Failed),
        ("C++ program", "bailey-c++", "probe.cpp", "g++ and binutils", Verdict::Warning),
    ]
    .into_iter()
    .map(|(subject, driver, source, packages, if_broken)| {
        match probe(&installation.executable(driver), source, packages) {
            Ok(()) => Verdict::Ok.on(subject, "builds and runs, and an overwritten function pointer is stopped"),
            Err(error) => if_broken.on(subject, error),
        }
    })
    .collect()
}

fn probe(driver: &Path, source: &str, packages: &'static str) -> Result<(), Error> {
    let folder = tempfile::Builder::new().prefix("bailey-doctor-").tempdir()?;
    let folder = folder.path();
    let (source, program) = (folder.join(source), folder.join("probe"));
    fs::write(&source, SOURCE)?;

    // Unoptimised, so that the overflow happens as it is written.
    let build = run(Command::new(driver).arg("-O0").arg(&source).arg("-o").arg(&program), folder)?;
    if !build.status.success() {
        return Err(Error::Build { packages, problem: build.summary() });
    }
    let correct = run(&mut Command::new(&program), folder)?;
    if !correct.status.success() || correct.output != "intended\n" {
        return Err(Error::Run(correct.summary()));
    }
    let faulty = run(Command::new(&program).arg("overflow"), folder)?;
    if faulty.status.signal() != Some(Signal::ABORT.as_raw()) || !faulty.output.starts_with("bailey: function-pointer:")
    {
        return Err(Error::Stop(faulty.summary()));
    }
    Ok(())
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
    // The user's options could turn the report off, or add ours to their log.
    command.env_remove("BAILEY_OPTIONS").stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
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
