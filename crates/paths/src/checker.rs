//! Checks paths, and remembers the good ones.

use std::collections::HashMap;
use std::sync::Arc;

use graph::Graph;
use rewrite::{Digest, Module};
use sha2::{Digest as _, Sha256};

use crate::census::Census;
use crate::{BadStep, File, Spot, Step, Tally, walk};

/// The most good paths that are remembered, which take about 4 MB. A full cache is emptied.
const MOST_VERDICTS: usize = 1 << 15;

#[derive(Default)]
pub struct Checker {
    files: Vec<File>,
    /// Which of the files has each content.
    indexes: HashMap<Digest, usize>,
    /// Keyed by a cryptographic hash, since an attacker chooses the paths and could otherwise aim for a collision.
    good_paths: HashMap<[u8; 32], Tally>,
    census: Option<Census>,
    hits: u64,
    misses: u64,
    /// The targets of every path that was checked, remembered or not. Zero unless targets are counted.
    tally: Tally,
}

impl Checker {
    pub fn new(counts_targets: bool) -> Self {
        Self { census: counts_targets.then(Census::default), ..Self::default() }
    }

    /// Gives the index that spots in this file must have.
    pub fn index_of(&mut self, module: &Module) -> usize {
        *self.indexes.entry(module.digest).or_insert_with(|| {
            self.files.push(File { graph: Arc::clone(&module.graph), reduction: Default::default() });
            self.files.len() - 1
        })
    }

    pub fn graph(&self, file: usize) -> &Graph {
        &self.files[file].graph
    }

    pub fn check(&mut self, path: &[Step]) -> Result<(), BadStep> {
        let key = hash(path);
        if let Some(&tally) = self.good_paths.get(&key) {
            self.hits += 1;
            self.tally += tally;
            return Ok(());
        }
        self.misses += 1;
        let exact = walk::check(&mut self.files, path)?;
        let tally = self.census.as_mut().map(|census| census.tally(&self.files, path, &exact)).unwrap_or_default();
        self.tally += tally;
        if self.good_paths.len() == MOST_VERDICTS {
            self.good_paths.clear();
        }
        self.good_paths.insert(key, tally);
        Ok(())
    }

    /// Names and values for `--stats`.
    pub fn stats(&self) -> [(&'static str, String); 6] {
        let Tally { edges, coarse, fine, in_context } = self.tally;
        let checks = self.hits + self.misses;
        let mean = |sum: u64, count: u64| sum as f64 / count.max(1) as f64;
        [
            ("paths checked", checks.to_string()),
            ("verdict cache hits", format!("{} ({:.1}%)", self.hits, 100.0 * mean(self.hits, checks))),
            ("indirect edges checked", edges.to_string()),
            ("targets per edge, coarse", format!("{:.1}", mean(coarse, edges))),
            ("targets per edge, fine", format!("{:.1}", mean(fine, edges))),
            ("targets per edge, context-sensitive", format!("{:.1}", mean(in_context, edges))),
        ]
    }
}

fn hash(path: &[Step]) -> [u8; 32] {
    let mut hash = Sha256::new();
    for step in path {
        let (kind, ends) = match *step {
            Step::Edge { kind, from, to } => (4 + kind as u8, [Some(from), to]),
            Step::Arrival { to } => (0, [None, Some(to)]),
            Step::SystemCall { at } => (1, [None, at]),
            Step::Signal => (2, [None, None]),
            Step::Forged => (3, [None, None]),
        };
        hash.update([kind]);
        for Spot { file, address } in ends.map(|end| end.unwrap_or(Spot { file: usize::MAX, address: 0 })) {
            hash.update(file.to_le_bytes());
            hash.update(address.to_le_bytes());
        }
    }
    hash.finalize().into()
}
