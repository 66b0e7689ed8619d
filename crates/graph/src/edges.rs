//! A set of directed edges between numbered things, for the searches that several analyses share.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Edges(Vec<(usize, usize)>);

impl Edges {
    pub fn new(mut edges: Vec<(usize, usize)>) -> Self {
        edges.sort_unstable();
        edges.dedup();
        Self(edges)
    }

    pub fn leaving(&self, from: usize) -> impl Iterator<Item = usize> {
        let later = &self.0[self.0.partition_point(|&(start, _)| start < from)..];
        later.iter().take_while(move |&&(start, _)| start == from).map(|&(_, end)| end)
    }

    /// The seeds, and all that they lead to.
    pub fn closure(&self, seeds: impl IntoIterator<Item = usize>) -> BTreeSet<usize> {
        reachable(Vec::from_iter(seeds), |from| self.leaving(from))
    }
}

pub fn reachable<I: Iterator<Item = usize>>(seeds: Vec<usize>, leaving: impl Fn(usize) -> I) -> BTreeSet<usize> {
    let (mut reached, mut pending) = (BTreeSet::new(), seeds);
    while let Some(next) = pending.pop() {
        if reached.insert(next) {
            pending.extend(leaving(next));
        }
    }
    reached
}
