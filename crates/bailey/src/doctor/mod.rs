//! `bailey doctor`: what this machine supports, and how to get the rest.

mod hardening;
mod isolation;
mod machine;
mod monitoring;
mod probe;
mod tools;

use std::fmt::{self, Display, Formatter};

use crate::toolchain::Installation;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Verdict {
    Ok,
    /// A fact that needs no action.
    Info,
    /// Some builds or programs will not work.
    Warning,
    /// Hardening cannot work.
    Failed,
}

#[derive(Debug)]
struct Finding {
    verdict: Verdict,
    subject: &'static str,
    detail: String,
}

impl Verdict {
    fn on(self, subject: &'static str, detail: impl Display) -> Finding {
        Finding { verdict: self, subject, detail: detail.to_string() }
    }
}

pub struct Diagnosis(Vec<Finding>);

pub fn examine() -> Diagnosis {
    let installation = match Installation::locate() {
        Ok(installation) => installation,
        Err(error) => return Diagnosis(vec![Verdict::Failed.on("installation", error)]),
    };
    let mut diagnosis = Diagnosis(tools::examine(&installation));
    let has_tools = diagnosis.can_harden();
    diagnosis.0.extend(machine::examine());
    diagnosis.0.extend(monitoring::examine());
    if has_tools {
        diagnosis.0.extend(hardening::examine(&installation));
    }
    if diagnosis.can_harden() {
        diagnosis.0.extend(isolation::examine(&installation));
    }
    diagnosis
}

impl Diagnosis {
    pub fn can_harden(&self) -> bool {
        self.0.iter().all(|finding| finding.verdict != Verdict::Failed)
    }
}

impl Display for Diagnosis {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        for Finding { verdict, subject, detail } in &self.0 {
            let verdict = match verdict {
                Verdict::Ok => "ok",
                Verdict::Info => "info",
                Verdict::Warning => "warning",
                Verdict::Failed => "FAILED",
            };
            writeln!(out, "{verdict:<9}{subject:<17}{detail}")?;
        }
        if self.can_harden() {
            writeln!(out, "\nHardening works on this machine.")
        } else {
            writeln!(out, "\nHardening cannot work until each FAILED line is fixed.")
        }
    }
}
