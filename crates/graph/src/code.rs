//! Functions, blocks, and the places where an indirect transfer may land.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::Import;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Code {
    /// In order, with no overlap. They cover all the code but the padding between them.
    pub functions: Vec<Function>,
    /// In order. They tile the functions, end at every transfer, and start at every target. The one exception is a
    /// direct jump into the middle of an instruction, as over a `lock` prefix.
    pub blocks: Vec<Block>,
    /// Where a pointer to code may lead, in order.
    pub entries: Vec<u64>,
    /// Where the unwinder may resume, in order.
    pub landing_pads: Vec<u64>,
    /// In order of slot.
    pub imports: Vec<Import>,
    /// The labels of each family, in order.
    pub family_labels: Vec<Vec<u64>>,
    /// Code that returns to another place than its call, in order. See [`Code::calls_thunk`].
    pub(crate) thunks: Vec<u64>,
    /// The instructions that each landing pad covers, in order.
    pub(crate) handlers: Vec<(Range<u64>, u64)>,
}

/// A function, or a part that the compiler has moved away from the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Function {
    pub start: u64,
    pub end: u64,
    /// The same for all the parts of one function.
    pub family: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Block {
    pub start: u64,
    /// The address of its last instruction.
    pub last: u64,
    pub end: u64,
    pub exit: Exit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Exit {
    Next,
    Jump(u64),
    Branch(u64),
    Call(u64),
    /// Through the slot of the import with this index.
    CallImport(u32),
    JumpImport(u32),
    CallIndirect,
    JumpIndirect(Targets),
    Return,
    /// It always faults, or is not an instruction.
    Stop,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Targets {
    /// One of [`Code::labels_near`].
    Table,
    /// One of those, or a tail call through a pointer.
    Unknown,
    /// Its function loads the stack pointer, so it may resume another, as `longjmp` and the unwinder do.
    Nonlocal,
}

impl Exit {
    pub fn direct_target(self) -> Option<u64> {
        if let Self::Jump(target) | Self::Branch(target) | Self::Call(target) = self { Some(target) } else { None }
    }

    pub fn callee(self) -> Option<u64> {
        self.direct_target().filter(|_| self.is_call())
    }

    pub fn is_call(self) -> bool {
        matches!(self, Self::Call(_) | Self::CallImport(_) | Self::CallIndirect)
    }
}

impl Code {
    /// The index of the function that holds an address.
    pub fn function_at(&self, address: u64) -> Option<usize> {
        let index = self.functions.partition_point(|function| function.end <= address);
        self.functions.get(index).is_some_and(|function| function.start <= address).then_some(index)
    }

    pub fn function_around(&self, address: u64) -> Option<Function> {
        self.function_at(address).map(|index| self.functions[index])
    }

    pub fn starts_function(&self, address: u64) -> bool {
        self.function_around(address).is_some_and(|function| function.start == address)
    }

    /// The index of the block that holds an address.
    pub fn block_at(&self, address: u64) -> Option<usize> {
        let index = self.blocks.partition_point(|block| block.end <= address);
        self.blocks.get(index).is_some_and(|block| block.start <= address).then_some(index)
    }

    pub fn block_starting_at(&self, address: u64) -> Option<usize> {
        self.block_at(address).filter(|&index| self.blocks[index].start == address)
    }

    /// The index of the block whose last instruction is at an address.
    pub fn block_ending_at(&self, address: u64) -> Option<usize> {
        self.block_at(address).filter(|&index| self.blocks[index].last == address)
    }

    /// The blocks that can run next with no call, return or indirect jump.
    pub fn successors(&self, index: usize) -> impl Iterator<Item = usize> + use<> {
        let next = (index + 1 < self.blocks.len()).then_some(index + 1);
        let (next, target) = match self.blocks[index].exit {
            Exit::Next => (next, None),
            Exit::Branch(target) => (next, self.block_at(target)),
            Exit::Jump(target) => (None, self.block_at(target)),
            // A signal handler may step over the fault.
            Exit::Stop => (self.next_in_function(index), None),
            _ => (None, None),
        };
        next.into_iter().chain(target)
    }

    pub(crate) fn next_in_function(&self, index: usize) -> Option<usize> {
        let function = self.function_around(self.blocks[index].start)?;
        self.blocks.get(index + 1).is_some_and(|next| next.start < function.end).then_some(index + 1)
    }

    /// The family of the function that holds an address.
    pub fn family_at(&self, address: u64) -> Option<usize> {
        self.function_around(address).map(|function| function.family)
    }

    pub fn is_entry(&self, address: u64) -> bool {
        self.entries.binary_search(&address).is_ok()
    }

    /// The labels of all functions. A few may come twice.
    pub fn labels(&self) -> impl Iterator<Item = u64> {
        self.family_labels.iter().flatten().copied()
    }

    /// The labels in all the parts of the function that holds an address, in order.
    pub fn labels_near(&self, address: u64) -> &[u64] {
        self.family_at(address).and_then(|family| self.family_labels.get(family)).map_or(&[], Vec::as_slice)
    }

    /// Where an exception lands that passes through the instruction at an address.
    pub(crate) fn landing_pad_for(&self, address: u64) -> Option<u64> {
        let (covers, pad) =
            self.handlers[..self.handlers.partition_point(|(covers, _)| covers.start <= address)].last()?;
        covers.contains(&address).then_some(*pad)
    }

    /// Whether a block's call is part of a retpoline, and so is really a jump or a return.
    pub fn calls_thunk(&self, block: usize) -> bool {
        matches!(self.blocks[block].exit, Exit::Call(target) if self.thunks.binary_search(&target).is_ok())
    }

    /// The import that a block calls or jumps to, by itself or through a stub.
    pub fn import_of(&self, block: usize) -> Option<&Import> {
        let exit = match self.blocks[block].exit {
            Exit::Call(target) => self.blocks[self.block_at(target)?].exit,
            Exit::CallImport(import) => Exit::JumpImport(import),
            exit => exit,
        };
        if let Exit::JumpImport(import) = exit { self.imports.get(import as usize) } else { None }
    }
}
