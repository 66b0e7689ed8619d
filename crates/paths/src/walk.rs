//! Follows a path through the graph, and finds the first step that the graph does not allow.
//!
//! A step can have several readings: an arrival from a library may be a return, a callback or a `longjmp`. So the walk
//! keeps every state that some reading allows, and rejects the path when none is left.

use std::rc::Rc;

use graph::{Context, Exit, Graph, Targets};
use rewrite::EdgeKind;

use crate::state::{Frame, Position, State};
use crate::{BadStep, Fault, File, Spot, Step, Target};

/// Only a run of signals makes this many states. The walk then forgets them, and still checks each edge by itself.
const MOST_STATES: usize = 64;

/// For each step of a good path, whether its context left it one target only.
pub fn check(files: &mut [File], path: &[Step]) -> Result<Vec<bool>, BadStep> {
    let mut walk = Walk { files, next: vec![State::at(Position::Anywhere)], is_exact: false };
    path.iter().enumerate().map(|(index, &step)| walk.take(step).map_err(|fault| BadStep { index, fault })).collect()
}

struct Walk<'a> {
    files: &'a mut [File],
    next: Vec<State>,
    /// Whether the reading that is being tried left the step only one target.
    is_exact: bool,
}

impl Walk<'_> {
    fn take(&mut self, step: Step) -> Result<bool, Fault> {
        let (mut fault, mut is_exact) = (Fault::Disconnected, true);
        for state in self.readings() {
            self.is_exact = false;
            match self.advance(state, step) {
                Ok(()) => is_exact &= self.is_exact,
                Err(found) if fault == Fault::Disconnected => fault = found,
                Err(_) => {}
            }
        }
        if self.next.is_empty() { Err(fault) } else { Ok(is_exact) }
    }

    /// The current states, and those that they can turn into with nothing recorded.
    fn readings(&mut self) -> Vec<State> {
        let mut states = Vec::new();
        while let Some(state) = self.next.pop() {
            if states.len() == MOST_STATES {
                self.next.clear();
                return vec![State::at(Position::Anywhere)];
            }
            if !states.contains(&state) {
                self.next.extend(state.resumed());
                if self.may_switch_stacks(state.position) {
                    self.next.push(State::at(Position::Anywhere));
                }
                states.push(state);
            }
        }
        states
    }

    fn may_switch_stacks(&mut self, position: Position) -> bool {
        let Position::After(spot, _) = position else { return false };
        let exits = self.exits(spot);
        exits.iter().any(|&block| self.graph(spot).code.blocks[block].exit == Exit::JumpIndirect(Targets::Nonlocal))
    }

    /// Adds the states that follow from one, if any do.
    fn advance(&mut self, mut state: State, step: Step) -> Result<(), Fault> {
        let is_binding = std::mem::take(&mut state.is_binding);
        let next = match step {
            Step::Edge { kind, from, to } => {
                let block = self.reach(&state, from)?;
                match (kind, self.graph(from).code.blocks[block].exit) {
                    (EdgeKind::Call | EdgeKind::IndirectCall, _) => self.call(state, from, block, to)?,
                    (EdgeKind::Jump, _) => self.jump(state, from, block, to, is_binding)?,
                    (EdgeKind::Return, Exit::Return) => self.ret(state, from, to)?,
                    (EdgeKind::Switch, Exit::Return) => self.switch(to)?,
                    _ => return Err(Fault::NoSuchEdge),
                }
            }
            Step::Arrival { to } => return self.arrive(&state, to),
            Step::Signal => {
                let interrupted = Frame::Signal(state.position);
                state.pushing(interrupted).moved(Position::Outside)
            }
            Step::SystemCall { at } if self.leads_to(state.position, at) => state,
            Step::SystemCall { .. } => return Err(Fault::Disconnected),
            Step::Forged => return Err(Fault::NoSuchEdge),
        };
        self.next.push(next);
        Ok(())
    }

    /// The block that ends in the instruction which made a step.
    fn reach(&mut self, state: &State, from: Spot) -> Result<usize, Fault> {
        let block = self.graph(from).code.block_ending_at(from.address).ok_or(Fault::NoSuchEdge)?;
        match state.position {
            Position::Anywhere => Ok(block),
            Position::After(spot, _) if spot.file == from.file && self.exits(spot).binary_search(&block).is_ok() => {
                Ok(block)
            }
            _ => Err(Fault::Disconnected),
        }
    }

    fn leads_to(&self, position: Position, target: Target) -> bool {
        match (position, target) {
            (Position::Anywhere, _) | (Position::Outside, None) => true,
            (Position::After(spot, _), Some(target)) if spot.file == target.file => {
                let code = &self.graph(spot).code;
                let blocks = code.block_at(spot.address).zip(code.block_at(target.address));
                blocks.is_some_and(|(start, end)| code.directly_reached(start).contains(&end))
            }
            _ => false,
        }
    }

    fn call(&mut self, state: State, from: Spot, block: usize, to: Target) -> Result<State, Fault> {
        let Graph { code, callbacks, .. } = self.graph(from);
        let context = state.context();
        let frame = Frame::Call(Spot { address: code.blocks[block].end, ..from }, context);
        let state = if code.calls_thunk(block) { state } else { state.pushing(frame) };
        match code.blocks[block].exit {
            Exit::Call(address) if to == Some(Spot { address, ..from }) => {
                Ok(state.moved(Position::After(Spot { address, ..from }, callbacks.pass(code, block, context))))
            }
            Exit::CallImport(_) | Exit::CallIndirect => self.follow_pointer(state, from, block, to, false),
            _ => Err(Fault::NoSuchEdge),
        }
    }

    fn jump(&mut self, state: State, from: Spot, block: usize, to: Target, is_binding: bool) -> Result<State, Fault> {
        let code = &self.graph(from).code;
        let is_own =
            |to: &Spot| to.file == from.file && code.labels_near(from.address).binary_search(&to.address).is_ok();
        match (code.blocks[block].exit, to.filter(is_own)) {
            (Exit::JumpIndirect(Targets::Nonlocal), None) => self.switch(to),
            (Exit::JumpIndirect(_), Some(label)) => {
                // The context describes the arguments of one run of one part of a function. It is lost on a jump to a
                // start, or to another part.
                let stays = code.function_at(label.address) == code.function_at(from.address)
                    && !code.starts_function(label.address);
                let context = state.context().filter(|_| stays);
                Ok(state.moved(Position::After(label, context)))
            }
            (Exit::JumpIndirect(Targets::Table), None) => Err(Fault::NotALabel),
            (Exit::JumpIndirect(_) | Exit::JumpImport(_), _) => self.follow_pointer(state, from, block, to, is_binding),
            _ => Err(Fault::NoSuchEdge),
        }
    }

    /// A call or a tail call, to a function's address.
    fn follow_pointer(
        &mut self,
        mut state: State,
        from: Spot,
        block: usize,
        to: Target,
        is_binding: bool,
    ) -> Result<State, Fault> {
        let Graph { code, callbacks, .. } = &*self.files[from.file].graph;
        if let Some(address) = callbacks.target(code, block, state.context()) {
            let expected = Spot { address, ..from };
            if to != Some(expected) {
                return Err(Fault::WrongCallback { expected });
            }
            self.is_exact = true;
        }
        let import = code.import_of(block);
        let returns_in_turn = import.map_or(is_binding, |import| import.returns_in_turn());
        let Some(to) = to else {
            // A callback's tail call returns to the library unseen.
            let is_called = matches!(state.stack.last(), Some(Frame::Call(..)));
            if state.stack.last() == Some(&Frame::Callback) {
                state.stack.pop();
            }
            if !returns_in_turn {
                state.stack = Vec::from_iter(is_called.then_some(Frame::Switching));
            }
            return Ok(state.moved(Position::Outside));
        };
        if to.file == from.file && import.is_some_and(|import| !import.may_hold(to.address)) {
            return Err(Fault::WrongImport);
        }
        state.is_binding = import.is_some() && returns_in_turn && to.file == from.file;
        Ok(state.moved(self.entering(to).ok_or(Fault::NotAnEntry)?))
    }

    fn ret(&mut self, mut state: State, from: Spot, to: Target) -> Result<State, Fault> {
        match (state.stack.pop(), to) {
            (Some(Frame::Call(site, context)), _) => {
                let is_matched = to == Some(site) && self.graph(site).call_before(site.address).is_some();
                is_matched
                    .then(|| state.moved(Position::After(site, context)))
                    .ok_or(Fault::WrongReturn { expected: Some(site) })
            }
            (Some(Frame::Callback), None) => Ok(state.moved(Position::Outside)),
            // The library reached the callback by a tail call, so this return is the library's own.
            (Some(Frame::Callback), Some(to)) => self
                .library_return(&state, to)
                .or_else(|| self.end_of_fiber(from, to))
                .ok_or(Fault::WrongReturn { expected: None }),
            (_, None) if self.graph(from).callers(from.address).include_pointers => Ok(State::at(Position::Outside)),
            (_, Some(to)) if self.may_answer(from, to) => Ok(State::at(Position::After(to, None))),
            _ => to.and_then(|to| self.end_of_fiber(from, to)).ok_or(Fault::NotACaller),
        }
    }

    /// No call starts a fiber's first function. Its return address was planted, and starts another function.
    fn end_of_fiber(&self, from: Spot, to: Spot) -> Option<State> {
        self.entering(to).filter(|_| self.graph(from).callers(from.address).include_pointers).map(State::at)
    }

    /// Whether a return may go to a place, when the path no longer holds its call.
    fn may_answer(&self, from: Spot, to: Spot) -> bool {
        let (callers, graph) = (self.graph(from).callers(from.address), self.graph(to));
        graph.call_before(to.address).is_some_and(|call| {
            if to.file == from.file {
                callers.include(graph, call)
            } else {
                callers.include_pointers && graph.is_open_call(call)
            }
        })
    }

    fn switch(&self, to: Target) -> Result<State, Fault> {
        let Some(to) = to else { return Ok(State::at(Position::Outside)) };
        let graph = self.graph(to);
        let is_landing = graph.code.is_entry(to.address)
            || graph.call_before(to.address).is_some()
            || self.is_landing_pad(to)
            || graph.code.labels().any(|label| label == to.address);
        is_landing.then(|| State::at(Position::After(to, None))).ok_or(Fault::UnexpectedArrival)
    }

    fn arrive(&mut self, state: &State, to: Spot) -> Result<(), Fault> {
        let mut found = Vec::new();
        let mut fault = Fault::UnexpectedArrival;
        match state.position {
            Position::Anywhere => found.extend(self.switch(Some(to))),
            Position::Outside => {
                found.extend(self.library_return(state, to));
                found.extend(self.entering(to).map(|entered| state.clone().pushing(Frame::Callback).moved(entered)));
                found.extend(self.is_landing_pad(to).then(|| State::at(Position::After(to, None))));
            }
            Position::After(spot, _) => {
                // A signal can come between an edge and the arrival that repeats it.
                found.extend((spot == to).then(|| state.clone()));
                for &block in self.exits(spot).iter() {
                    let jump = self.graph(spot).code.blocks[block];
                    if let Exit::JumpIndirect(_) = jump.exit {
                        match self.jump(state.clone(), Spot { address: jump.last, ..spot }, block, Some(to), false) {
                            Ok(next) if found.last() != Some(&next) => found.push(next),
                            Ok(_) => {}
                            Err(_) => fault = Fault::NotALabel,
                        }
                    }
                }
            }
        }
        let result = if found.is_empty() { Err(fault) } else { Ok(()) };
        self.next.append(&mut found);
        result
    }

    /// Code that is not recorded returns to a place, or resumes there as `longjmp` does.
    fn library_return(&self, state: &State, to: Spot) -> Option<State> {
        let graph = self.graph(to);
        let call = graph.call_before(to.address)?;
        match state.stack.split_last() {
            Some((&Frame::Call(site, context), rest)) if site == to => {
                Some(State { stack: rest.to_vec(), ..State::at(Position::After(to, context)) })
            }
            Some((Frame::Call(..), _)) if graph.code.import_of(call).is_some_and(|import| import.returns_in_turn()) => {
                None
            }
            _ => graph.is_open_call(call).then(|| State::at(Position::After(to, None))),
        }
    }

    fn entering(&self, to: Spot) -> Option<Position> {
        let code = &self.graph(to).code;
        code.is_entry(to.address).then(|| Position::After(to, Context::entering(code, to.address)))
    }

    fn is_landing_pad(&self, spot: Spot) -> bool {
        self.graph(spot).code.landing_pads.binary_search(&spot.address).is_ok()
    }

    fn exits(&mut self, spot: Spot) -> Rc<[usize]> {
        let File { graph, reduction } = &mut self.files[spot.file];
        graph.code.block_at(spot.address).map_or_else(Rc::default, |block| reduction.exits(&graph.code, block))
    }

    fn graph(&self, spot: Spot) -> &Graph {
        &self.files[spot.file].graph
    }
}
