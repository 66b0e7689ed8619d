//! Which calls come back. What follows one that does not is no place to return to.

use crate::edges::Edges;
use crate::{Code, Exit};

/// For each block, whether it ends in a call that may return to the next.
pub fn calls_that_return(code: &Code) -> Vec<bool> {
    let mut search = Search { code, can_return: vec![false; code.blocks.len()] };
    let mut dependents = Vec::new();
    let mut pending = Vec::new();
    for (index, block) in code.blocks.iter().enumerate() {
        let callee = block.exit.callee().and_then(|target| code.block_at(target));
        let after = block.exit.is_call().then_some(index + 1);
        let inputs = code.successors(index).chain(callee).chain(after).chain(search.landing_pad(index));
        dependents.extend(inputs.map(|input| (input, index)));
        if search.leaves(index) {
            pending.push(index);
        }
    }
    // A function with a second entry, such as the receiver of `__builtin_longjmp`, may return from there.
    for &entry in &code.entries {
        let start = code.function_around(entry).map(|function| function.start);
        pending.extend(start.filter(|&start| start != entry).and_then(|start| code.block_at(start)));
    }
    let dependents = Edges::new(dependents);
    while let Some(index) = pending.pop() {
        if !std::mem::replace(&mut search.can_return[index], true) {
            pending.extend(dependents.leaving(index).filter(|&dependent| search.leads_to_return(dependent)));
        }
    }
    (0..code.blocks.len()).map(|index| search.comes_back(index)).collect()
}

struct Search<'a> {
    code: &'a Code,
    /// Whether a path is known from each block to a return from its function.
    can_return: Vec<bool>,
}

impl Search<'_> {
    fn leaves(&self, index: usize) -> bool {
        match self.code.blocks[index].exit {
            Exit::Return | Exit::JumpIndirect(_) => true,
            Exit::JumpImport(import) => self.import_returns(import),
            _ => self.code.calls_thunk(index),
        }
    }

    fn leads_to_return(&self, index: usize) -> bool {
        let after = self.comes_back(index).then_some(index + 1);
        self.code.successors(index).chain(after).chain(self.landing_pad(index)).any(|next| self.can_return[next])
    }

    fn comes_back(&self, index: usize) -> bool {
        let callee_returns = match self.code.blocks[index].exit {
            Exit::Call(target) => self.code.block_at(target).is_none_or(|callee| self.can_return[callee]),
            Exit::CallImport(import) => self.import_returns(import),
            Exit::CallIndirect => true,
            _ => false,
        };
        // If a function ends in a call, the compiler knew that the call never returns.
        callee_returns && self.code.next_in_function(index).is_some()
    }

    fn landing_pad(&self, index: usize) -> Option<usize> {
        self.code.block_at(self.code.landing_pad_for(self.code.blocks[index].last)?)
    }

    fn import_returns(&self, import: u32) -> bool {
        self.code.imports[import as usize].may_return()
    }
}
