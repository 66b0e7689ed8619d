//! All that a check needs to know about one file, in a form that can be stored.

use std::ops::Range;

use binary::{Elf, Location};
use serde::{Deserialize, Serialize};

use crate::callers::TailCalls;
use crate::returning::calls_that_return;
use crate::{Callbacks, Code, Error};

/// `rt_sigreturn`, with its number loaded into `rax` or `eax`.
const RESTORERS: [&[u8]; 2] = [b"\x48\xc7\xc0\x0f\0\0\0\x0f\x05", b"\xb8\x0f\0\0\0\x0f\x05"];

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Graph {
    pub code: Code,
    pub callbacks: Callbacks,
    pub(crate) tail_calls: TailCalls,
    /// For each block, whether it ends in a call that may return.
    comes_back: Vec<bool>,
    restorers: Vec<Range<u64>>,
}

impl Graph {
    pub fn recover(file: &Elf) -> Result<Self, Error> {
        let code = Code::recover(file)?;
        let comes_back = calls_that_return(&code);
        let restorers = code.entries.iter().filter_map(|&entry| {
            let bytes = file.bytes_at(Location::Address(entry))?;
            RESTORERS.iter().find(|form| bytes.starts_with(form)).map(|form| entry..entry + form.len() as u64)
        });
        let restorers = restorers.collect();
        let callbacks = Callbacks::find(file, &code, &comes_back);
        Ok(Self { callbacks, tail_calls: TailCalls::find(&code), comes_back, restorers, code })
    }

    /// The blocks that end in a call that may return.
    pub fn returning_calls(&self) -> impl Iterator<Item = usize> {
        (0..self.comes_back.len()).filter(|&block| self.comes_back[block])
    }

    /// The block of the call that may return to an address.
    pub fn call_before(&self, address: u64) -> Option<usize> {
        let block = self.code.block_at(address.checked_sub(1)?)?;
        (self.code.blocks[block].end == address && self.comes_back[block]).then_some(block)
    }

    /// Whether an address is in the code that signal handlers return to. A static program has its own.
    pub fn is_in_restorer(&self, address: u64) -> bool {
        self.restorers.iter().any(|restorer| restorer.contains(&address))
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("a graph is made of numbers and lists")
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let graph: Self = postcard::from_bytes(bytes).map_err(|_| Error::Stored)?;
        if graph.comes_back.len() == graph.code.blocks.len() { Ok(graph) } else { Err(Error::Stored) }
    }
}
