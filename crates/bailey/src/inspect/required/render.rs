//! The survey as text: the files that fail, those that pass with foreign code, and a total.

use std::fmt::{self, Display, Formatter};

use super::{Exemption, File, Outcome, Survey, Verdict};
use crate::text::{counted, escape};

impl Survey {
    /// Why there is no verdict, as lines for standard error.
    pub fn errors(&self) -> Vec<String> {
        if self.outcome == Outcome::NothingToCheck {
            let besides = if self.files.is_empty() { "" } else { " besides Bailey's runtime" };
            return vec![format!("found no executable or library to check{besides}{}", self.describe_skipped())];
        }
        self.files
            .iter()
            .filter_map(|file| Some(format!("{}: {}", escape(&file.path), file.problem.as_ref()?)))
            .collect()
    }

    fn describe_skipped(&self) -> String {
        let nouns = [
            (Exemption::DebugInformation, "debug file"),
            (Exemption::Object, "object"),
            (Exemption::NoCode, "data file"),
        ];
        let counts =
            nouns.map(|(reason, noun)| (self.skipped.iter().filter(|file| file.reason == reason).count(), noun));
        let parts: Vec<_> =
            counts.iter().filter(|(count, _)| *count > 0).map(|&(count, noun)| counted(count, noun)).collect();
        if parts.is_empty() { String::new() } else { format!(" (skipped: {})", parts.join(", ")) }
    }
}

impl Display for Survey {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let judged: Vec<_> =
            self.files.iter().filter(|file| !matches!(file.status, Verdict::Unreadable | Verdict::Runtime)).collect();
        if judged.is_empty() {
            return Ok(());
        }
        for file in judged.iter().filter(|file| !file.status.passes() || file.has_foreign_code()) {
            writeln!(out, "{}: {}", escape(&file.path), describe(file))?;
        }
        let passed = judged.iter().filter(|file| file.status.passes()).count();
        let unread = match self.files.iter().filter(|file| file.status == Verdict::Unreadable).count() {
            0 => String::new(),
            count => format!(", and {count} could not be read"),
        };
        writeln!(out, "{passed} of {} hardened{unread}{}", counted(judged.len(), "file"), self.describe_skipped())
    }
}

fn describe(file: &File) -> String {
    let all = file.hardened_functions + file.foreign_functions;
    let share = format!("{} of {all} functions were built without Bailey", file.foreign_functions);
    match file.status {
        Verdict::Unprotected => "not hardened: built without Bailey".to_owned(),
        Verdict::OtherArchitecture => "not hardened: built for another architecture than x86-64".to_owned(),
        Verdict::PartlyHardened => format!("not hardened enough: {share}"),
        _ if file.is_static => format!("passes, but is static: {share}, and glibc's cannot be told from others"),
        _ => format!("passes, but {share}"),
    }
}
