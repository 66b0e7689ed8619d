//! How many targets each indirect edge of a path could have had, under three policies.

use std::collections::HashMap;
use std::ops::AddAssign;

use graph::{Exit, Graph, Targets};
use rewrite::EdgeKind;

use crate::{File, Spot, Step};

/// Sums over edges.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub edges: u64,
    /// A return may follow any call, and a call or jump may go to any function or label.
    pub coarse: u64,
    /// The edge must be in the graph.
    pub fine: u64,
    /// It must fit the steps before it too.
    pub in_context: u64,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.edges += other.edges;
        self.coarse += other.coarse;
        self.fine += other.fine;
        self.in_context += other.in_context;
    }
}

#[derive(Default)]
pub struct Census {
    /// The coarse and fine counts of each instruction. Each takes a pass over its file.
    counts: HashMap<(usize, u64), Option<(usize, usize)>>,
}

impl Census {
    /// Counts the edges that have both ends in one recorded file, and are not a way to an import.
    pub fn tally(&mut self, files: &[File], path: &[Step], exact: &[bool]) -> Tally {
        let mut tally = Tally::default();
        for (step, &is_exact) in path.iter().zip(exact) {
            let Step::Edge { kind, from, to } = *step else { continue };
            if kind != EdgeKind::Switch && to.is_some_and(|to| to.file == from.file) {
                let counts = self
                    .counts
                    .entry((from.file, from.address))
                    .or_insert_with(|| count(&files[from.file].graph, from));
                if let Some((coarse, fine)) = *counts {
                    let (coarse, fine) = (coarse as u64, fine as u64);
                    // A return is exact even if its call is not in the path, since it was compared with the copy of its
                    // address.
                    let is_exact = is_exact || kind == EdgeKind::Return;
                    tally += Tally { edges: 1, coarse, fine, in_context: if is_exact { 1 } else { fine } };
                }
            }
        }
        tally
    }
}

fn count(graph: &Graph, from: Spot) -> Option<(usize, usize)> {
    let code = &graph.code;
    let block = code.block_ending_at(from.address)?;
    let labels = code.labels_near(from.address).len();
    let pointed_to = if graph.callbacks.target(code, block, None).is_some() { 1 } else { code.entries.len() };
    let starts = code.functions.len().max(code.entries.len());
    match code.blocks[block].exit {
        Exit::Return => {
            let callers = graph.callers(from.address);
            let calls = code.blocks.iter().filter(|block| block.exit.is_call()).count();
            Some((calls, graph.returning_calls().filter(|&call| callers.include(graph, call)).count()))
        }
        Exit::CallIndirect => Some((starts, pointed_to)),
        Exit::JumpIndirect(Targets::Table) => Some((starts + code.labels().count(), labels)),
        Exit::JumpIndirect(Targets::Unknown) => Some((starts + code.labels().count(), labels + pointed_to)),
        _ => None,
    }
}
