//! Who can have called a function, for a return whose call is older than the record. Tail calls make it a search.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::edges::Edges;
use crate::{Code, Exit, Graph, Targets};

/// In terms of families.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct TailCalls {
    /// From the one that is jumped to, to the one that jumps.
    jumpers: Edges,
    /// Those whose return may be made by another file, or by any function whose address is taken.
    open: BTreeSet<usize>,
    /// Those that a pointer may lead into.
    entered: BTreeSet<usize>,
}

/// The calls that one function's return may answer.
pub struct Callers {
    families: BTreeSet<usize>,
    /// Whether those include calls through pointers, and calls from other files.
    pub include_pointers: bool,
}

impl TailCalls {
    pub fn find(code: &Code) -> Self {
        let family = |address| code.family_at(address).map(|family| family as usize);
        let (mut jumpers, mut open) = (Vec::new(), Vec::new());
        for (index, block) in code.blocks.iter().enumerate() {
            let Some(own) = family(block.start) else { continue };
            let targets = code.successors(index).filter_map(|next| family(code.blocks[next].start));
            jumpers.extend(targets.filter(|&target| target != own).map(|target| (target, own)));
            if matches!(block.exit, Exit::JumpImport(_) | Exit::JumpIndirect(Targets::Unknown | Targets::Nonlocal)) {
                open.push(own);
            }
        }
        for (own, labels) in code.family_labels.iter().enumerate() {
            let targets = labels.iter().filter_map(|&label| family(label));
            jumpers.extend(targets.filter(|&target| target != own).map(|target| (target, own)));
        }
        let jumpers = Edges::new(jumpers);
        let entered = code.entries.iter().filter_map(|&entry| family(entry)).collect();
        Self { open: jumpers.closure(open), jumpers, entered }
    }
}

impl Graph {
    /// Of the function that holds an address.
    pub fn callers(&self, address: u64) -> Callers {
        let families = self.tail_calls.jumpers.closure(self.code.family_at(address).map(|family| family as usize));
        let include_pointers = families.iter().any(|family| self.tail_calls.entered.contains(family));
        Callers { families, include_pointers }
    }

    /// Whether the call that ends a block may be answered by code that the graph cannot name.
    pub fn is_open_call(&self, block: usize) -> bool {
        match self.code.blocks[block].exit {
            Exit::Call(target) => {
                self.code.family_at(target).is_none_or(|family| self.tail_calls.open.contains(&(family as usize)))
            }
            exit => exit.is_call(),
        }
    }
}

impl Callers {
    /// Whether they include the call that ends a block of the same file.
    pub fn include(&self, graph: &Graph, block: usize) -> bool {
        let callee =
            if let Exit::Call(target) = graph.code.blocks[block].exit { graph.code.family_at(target) } else { None };
        callee.is_some_and(|family| self.families.contains(&(family as usize)))
            || (self.include_pointers && graph.is_open_call(block))
    }
}
