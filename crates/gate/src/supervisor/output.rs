//! Where reports and messages go.

use std::collections::HashMap;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use rustix::fs::FileType;

use super::report_file::ReportFile;
use crate::report::printable;
use crate::task::copy_descriptor;
use crate::{Call, Error, Report, TaskId};

const LINE_LIMIT: usize = 16 << 10;

pub struct Output {
    report_file: Option<ReportFile>,
    has_stderr: bool,
    /// By thread: the start of a JSON line from the runtime.
    partial_lines: HashMap<i32, Vec<u8>>,
}

/// One write, so that it does not mix with the program's output.
pub fn complain(message: impl Display) {
    let _ = io::stderr().write_all(format!("bailey: {}\n", printable(&message.to_string())).as_bytes());
}

impl Output {
    pub fn open(report: Option<&Path>) -> Result<Self, Error> {
        let open =
            |path: &Path| ReportFile::open(path).map_err(|cause| Error::ReportFile { path: path.to_owned(), cause });
        Ok(Self { report_file: report.map(open).transpose()?, has_stderr: true, partial_lines: HashMap::new() })
    }

    /// Closes standard error if it is a pipe or a socket, so that its reader need not wait for a daemon to end.
    pub fn release_stderr(&mut self) {
        let kind = rustix::fs::fstat(io::stderr()).map(|stat| FileType::from_raw_mode(stat.st_mode));
        if let (Ok(FileType::Fifo | FileType::Socket), Ok(null)) = (kind, File::options().write(true).open("/dev/null"))
        {
            self.has_stderr = rustix::stdio::dup2_stderr(null).is_err();
        }
    }

    pub fn report(&mut self, report: &Report, offender: TaskId) {
        self.print(&report.to_text(), offender);
        self.append(report.to_json_line(offender.process).as_bytes());
    }

    pub fn print(&self, text: &str, about: TaskId) {
        let _ = if self.has_stderr {
            io::stderr().write_all(text.as_bytes())
        } else {
            copy_descriptor(about, libc::STDERR_FILENO).and_then(|own| File::from(own).write_all(text.as_bytes()))
        };
    }

    /// Takes a piece of a report that the runtime made, and gives the call's result. The pieces come in registers,
    /// which can be read whatever the process has done to its privileges.
    pub fn collect(&mut self, thread: i32, call: &Call) -> i64 {
        if self.report_file.is_none() {
            return -i64::from(libc::EINVAL);
        }
        let mut line = self.partial_lines.remove(&thread).unwrap_or_default();
        let bytes = [0, 1, 3, 4, 5].into_iter().flat_map(|index| call.arguments[index].to_ne_bytes());
        line.extend(bytes.take_while(|&byte| byte != 0));
        if line.len() > LINE_LIMIT {
            return -i64::from(libc::EMSGSIZE);
        }
        if !line.ends_with(b"\n") {
            self.partial_lines.insert(thread, line);
        } else if serde_json::from_slice::<serde_json::Map<_, _>>(&line).is_ok() {
            line.retain(|&byte| byte >= b' ');
            line.push(b'\n');
            self.append(&line);
        }
        0
    }

    pub fn forget(&mut self, thread: i32) {
        self.partial_lines.remove(&thread);
    }

    fn append(&mut self, line: &[u8]) {
        if let Some(Err(error)) = self.report_file.as_mut().map(|file| file.append(line)) {
            complain(format_args!("cannot write to the report file: {error}"));
        }
    }
}
