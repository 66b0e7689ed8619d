//! Who can have called a function. This judges a return whose call is no longer in the recorded path. A function may
//! have been reached by tail calls, so finding its callers is a search.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::edges::Edges;
use crate::{Code, Exit, Graph, Targets};

/// Which functions jump to which. Each number is a family: a function with its cold parts.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct TailCalls {
    /// Edges from the target of a tail call to the function that makes it.
    jumpers: Edges,
    /// The families whose return may be made by another file, or by any function whose address is taken.
    open: BTreeSet<usize>,
    /// The families that a pointer may lead into.
    entered: BTreeSet<usize>,
}

/// The calls that one function may return to.
pub struct Callers {
    families: BTreeSet<usize>,
    /// Whether those include calls through pointers, and calls from other files.
    pub include_pointers: bool,
}

impl TailCalls {
    pub fn find(code: &Code) -> Self {
        let (mut jumpers, mut open) = (Vec::new(), Vec::new());
        for (index, block) in code.blocks.iter().enumerate() {
            let Some(own) = code.family_at(block.start) else { continue };
            let targets = code.successors(index).filter_map(|next| code.family_at(code.blocks[next].start));
            jumpers.extend(targets.filter(|&target| target != own).map(|target| (target, own)));
            if matches!(block.exit, Exit::JumpImport(_) | Exit::JumpIndirect(Targets::Unknown | Targets::Nonlocal)) {
                open.push(own);
            }
            if let (true, Exit::Call(thunk)) = (code.calls_thunk(index), block.exit) {
                open.push(own);
                jumpers.extend(code.family_at(thunk).map(|thunk| (thunk, own)));
            }
        }
        for (own, labels) in code.family_labels.iter().enumerate() {
            let targets = labels.iter().filter_map(|&label| code.family_at(label));
            jumpers.extend(targets.filter(|&target| target != own).map(|target| (target, own)));
        }
        let jumpers = Edges::new(jumpers);
        let entered = code.entries.iter().filter_map(|&entry| code.family_at(entry)).collect();
        Self { open: jumpers.closure(open), jumpers, entered }
    }
}

impl Graph {
    /// The callers of the function that holds an address.
    pub fn callers(&self, address: u64) -> Callers {
        let families = self.tail_calls.jumpers.closure(self.code.family_at(address));
        let include_pointers = families.iter().any(|family| self.tail_calls.entered.contains(family));
        Callers { families, include_pointers }
    }

    /// Whether the return from the call that ends a block may be made by code that the graph cannot name.
    pub fn is_open_call(&self, block: usize) -> bool {
        match self.code.blocks[block].exit {
            Exit::Call(target) => {
                self.code.family_at(target).is_none_or(|family| self.tail_calls.open.contains(&family))
            }
            exit => exit.is_call(),
        }
    }
}

impl Callers {
    /// Whether they include the call that ends a block of the same file.
    pub fn include(&self, graph: &Graph, block: usize) -> bool {
        let callee = graph.code.blocks[block].exit.callee().and_then(|target| graph.code.family_at(target));
        callee.is_some_and(|family| self.families.contains(&family))
            || (self.include_pointers && graph.is_open_call(block))
    }
}
