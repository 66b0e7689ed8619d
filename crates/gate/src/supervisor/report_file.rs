//! The file of `--report`. It never makes the monitor wait, since every held call would wait too.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;

pub struct ReportFile {
    file: File,
    /// To find a torn line, and so that a FIFO needs no other reader yet. It is apart from `file`, since 9P repeats
    /// parts of a file that is appended to through a descriptor that can read.
    reader: Option<File>,
    /// Whether our last write stopped in the middle of a line.
    is_torn: bool,
}

impl ReportFile {
    pub fn open(path: &Path) -> io::Result<Self> {
        let flags = libc::O_NOCTTY | libc::O_NONBLOCK;
        let open_reader = || File::options().read(true).custom_flags(flags).open(path).ok();
        let reader = open_reader();
        let file = File::options().append(true).create(true).mode(0o600).custom_flags(flags).open(path)?;
        Ok(Self { file, reader: reader.or_else(open_reader), is_torn: false })
    }

    pub fn append(&mut self, line: &[u8]) -> io::Result<()> {
        let is_torn = self.last_byte().map_or(self.is_torn, |byte| byte != b'\n');
        let bytes = [if is_torn { &b"\n"[..] } else { &[] }, line].concat();
        let written = self.file.write(&bytes)?;
        self.is_torn = written < bytes.len();
        if self.is_torn { Err(ErrorKind::StorageFull.into()) } else { Ok(()) }
    }

    fn last_byte(&self) -> Option<u8> {
        let mut byte = [0];
        self.reader.as_ref()?.read_exact_at(&mut byte, self.file.metadata().ok()?.len().checked_sub(1)?).ok()?;
        Some(byte[0])
    }
}
