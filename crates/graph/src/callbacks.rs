//! Callbacks that are passed as constants: the calls that led to a function say what it may call.

use std::collections::{BTreeMap, BTreeSet};

use binary::Elf;
use serde::{Deserialize, Serialize};

use crate::edges::Edges;
use crate::values::{ARGUMENTS, Flow, Value};
use crate::{Code, Exit};

/// The search through tail calls gives up, and allows any callback, after this many steps.
const MOST_TAIL_CALLS: usize = 256;

type Arguments = [Value; ARGUMENTS.len()];
/// A function, and its arguments if anything is known of them.
type TailCall = (usize, Option<Box<Arguments>>);

const NOTHING: Arguments = [Value::Unknown; ARGUMENTS.len()];

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Callbacks {
    /// By block, for the indirect calls and jumps about which something is known.
    targets: BTreeMap<usize, Value>,
    /// By block, for the direct calls that pass a callback.
    calls: BTreeMap<usize, Arguments>,
    /// By function: the functions that it tail-calls, and what it passes to each. Paths do not record these jumps.
    jumps: BTreeMap<usize, Vec<TailCall>>,
}

/// A function that was called, and the callbacks that it was given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Context {
    function: usize,
    arguments: [Option<u64>; ARGUMENTS.len()],
}

impl Context {
    /// The context of a function whose arguments are unknown. It may still pass a constant on by a tail call.
    pub fn entering(code: &Code, address: u64) -> Option<Self> {
        Some(Self { function: code.function_at(address)?, arguments: Default::default() })
    }
}

/// A direct call or a jump from one function to another.
struct Handover {
    from: usize,
    to: usize,
    /// Its block, if it is a call.
    call: Option<usize>,
    arguments: Arguments,
}

impl Callbacks {
    pub(crate) fn find(file: &Elf, code: &Code, comes_back: &[bool]) -> Self {
        let is_side_entry = side_entries(code);
        let mut flow = Flow::new(file, code, comes_back, &is_side_entry);
        let mut parts = vec![0usize; code.functions.len()];
        code.functions.iter().for_each(|function| parts[function.family] += 1);

        let (mut targets, mut handovers, mut called) = (BTreeMap::new(), Vec::new(), Vec::new());
        let mut blocks = 0..0;
        for (from, function) in code.functions.iter().enumerate() {
            blocks = blocks.end..code.blocks.partition_point(|block| block.start < function.end);
            for exit in flow.run(&blocks, parts[function.family] == 1) {
                if let Value::Argument(_) | Value::Function(_) = exit.target {
                    targets.insert(exit.block, exit.target);
                }
                if let Value::Argument(argument) = exit.target {
                    called.push(parameter(from, argument));
                }
                let mut hand_over = |target: u64, call| {
                    let Some(to) = code.function_at(target) else { return };
                    let arguments = if code.functions[to].start == target { exit.arguments } else { NOTHING };
                    handovers.push(Handover { from, to, call, arguments });
                };
                if let Exit::Call(target) = code.blocks[exit.block].exit {
                    hand_over(target, Some(exit.block));
                }
                for next in code.successors(exit.block).filter(|next| !blocks.contains(next) || *next == blocks.start) {
                    hand_over(code.blocks[next].start, None);
                }
            }
        }
        Self::keeping_callbacks(targets, handovers, called)
    }

    /// Keeps only the arguments that are called in the end, however far they are passed on. Most never are.
    fn keeping_callbacks(targets: BTreeMap<usize, Value>, handovers: Vec<Handover>, called: Vec<usize>) -> Self {
        let sources = handovers.iter().flat_map(|handover| {
            handover.arguments.iter().enumerate().filter_map(|(position, value)| match *value {
                Value::Argument(own) => Some((parameter(handover.to, position), parameter(handover.from, own))),
                _ => None,
            })
        });
        let called = Edges::new(sources.collect()).closure(called);
        let mut callbacks = Self { targets, calls: BTreeMap::new(), jumps: BTreeMap::new() };
        for Handover { from, to, call, mut arguments } in handovers {
            for (position, value) in arguments.iter_mut().enumerate() {
                if !called.contains(&parameter(to, position)) {
                    *value = Value::Unknown;
                }
            }
            let arguments = (arguments != NOTHING).then_some(arguments);
            if let Some(block) = call {
                callbacks.calls.extend(arguments.map(|arguments| (block, arguments)));
            } else {
                let (jumps, jump) = (callbacks.jumps.entry(from).or_default(), (to, arguments.map(Box::new)));
                if jumps.last() != Some(&jump) {
                    jumps.push(jump);
                }
            }
        }
        callbacks
    }

    /// The context that the direct call at the end of a block gives its callee, if the caller had this one.
    pub fn pass(&self, code: &Code, block: usize, context: Option<Context>) -> Option<Context> {
        let Exit::Call(target) = code.blocks[block].exit else { return None };
        let passed = self.calls.get(&block).unwrap_or(&NOTHING);
        let own = self.arguments_in(code, block, context);
        Some(Context { function: code.function_at(target)?, arguments: passed.map(|value| resolve(value, &own)) })
    }

    /// The one target of the indirect call or jump at the end of a block, if there is only one in this context.
    pub fn target(&self, code: &Code, block: usize, context: Option<Context>) -> Option<u64> {
        let &value = self.targets.get(&block)?;
        resolve(value, &self.arguments_in(code, block, context))
    }

    /// What the function around a block was given, by whichever tail calls it was reached.
    fn arguments_in(&self, code: &Code, block: usize, context: Option<Context>) -> [Option<u64>; ARGUMENTS.len()] {
        let (mut reached, mut pending) = (BTreeSet::new(), Vec::from_iter(context));
        while let Some(context) = pending.pop() {
            if reached.len() == MOST_TAIL_CALLS {
                return Default::default();
            }
            if reached.insert(context) {
                pending.extend(self.jumps.get(&context.function).into_iter().flatten().map(|(function, passed)| {
                    let passed = passed.as_deref().unwrap_or(&NOTHING);
                    Context { function: *function, arguments: passed.map(|value| resolve(value, &context.arguments)) }
                }));
            }
        }
        let function = code.function_at(code.blocks[block].start);
        let ways = reached.iter().filter(|context| Some(context.function) == function).map(|context| context.arguments);
        ways.reduce(|one, other| std::array::from_fn(|at| one[at].filter(|_| one[at] == other[at]))).unwrap_or_default()
    }
}

fn resolve(value: Value, arguments: &[Option<u64>]) -> Option<u64> {
    match value {
        Value::Function(address) => Some(address),
        Value::Argument(position) => *arguments.get(position)?,
        Value::Unknown | Value::Frame(_) => None,
    }
}

/// A number for one argument of one function, unique in the file.
fn parameter(function: usize, position: usize) -> usize {
    function * ARGUMENTS.len() + position
}

/// For each block, whether control can come to it other than from the start of its function.
fn side_entries(code: &Code) -> Vec<bool> {
    let mut targets: Vec<u64> = code.entries.iter().chain(&code.landing_pads).copied().collect();
    for block in &code.blocks {
        let is_own_block =
            |to| code.block_starting_at(to).is_some() && code.function_at(to) == code.function_at(block.start);
        match block.exit {
            Exit::Call(target) => targets.push(target),
            Exit::Jump(target) | Exit::Branch(target) if !is_own_block(target) => targets.push(target),
            _ => {}
        }
    }
    // A label that an indirect jump in another part of the function may reach is a side entry too.
    let mut jumpers = vec![BTreeSet::new(); code.functions.len()];
    for block in code.blocks.iter().filter(|block| matches!(block.exit, Exit::JumpIndirect(_))) {
        let Some(function) = code.function_at(block.start) else { continue };
        jumpers[code.functions[function].family].insert(function);
    }
    for (labels, jumpers) in code.family_labels.iter().zip(&jumpers) {
        targets.extend(
            labels.iter().filter(|&&label| jumpers.iter().any(|&jumper| Some(jumper) != code.function_at(label))),
        );
    }
    let mut is_side_entry = vec![false; code.blocks.len()];
    for target in targets {
        if let (false, Some(block)) = (code.starts_function(target), code.block_at(target)) {
            is_side_entry[block] = true;
        }
    }
    is_side_entry
}
