//! Follows every path through one function, until what is known at each branch target stops changing.
//!
//! This is abstract interpretation. Each branch target has a [`State`], which says which bits of the registers and the
//! frame may be private. A path that arrives with more is joined in, and the code from there is checked again.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use iced_x86::{Code, FlowControl, Instruction, InstructionInfoFactory, Mnemonic, OpKind, Register};

use crate::Reason;
use crate::contract::{BAD_CALL, LEAVE_JUMPS, PORTAL, Word, arguments_told_by, tells_of_memory};
use crate::frame::GUARD;
use crate::image::Image;
use crate::portal::Portal;
use crate::sequences::{ProbeLoop, TargetCheck, import_behind, import_in};
use crate::state::State;
use crate::step::Step;
use crate::value::{Shape, Table, Value};

/// Limits, with which a function takes at most about 1 GiB and a few seconds, and a file time in proportion to its
/// size.
const MOST_KEPT_WORDS: usize = 1 << 25;
const MOST_WORK: usize = 1 << 29;
const WORK_PER_BYTE: usize = 1 << 13;
/// What a state costs apart from its frame, in words.
const STATE_COST: usize = 40;

pub struct Function<'a, 'data> {
    image: &'a Image<'data>,
    extent: Range<u64>,
    word: Word,
    states: BTreeMap<u64, State>,
    pending: BTreeSet<u64>,
    /// Where each call to `setjmp` returns, in the order of `State::live_jumps`.
    jump_returns: Vec<u64>,
    kept_words: usize,
    work_left: usize,
    effects: InstructionInfoFactory,
    /// The instruction that is being checked.
    pub address: u64,
    pub portals: BTreeMap<u64, Portal<'data>>,
    pub private_branch: Option<u64>,
}

impl<'a, 'data> Function<'a, 'data> {
    pub fn new(image: &'a Image<'data>, extent: Range<u64>) -> Self {
        let size = usize::try_from(extent.end.saturating_sub(extent.start)).unwrap_or(usize::MAX);
        Self {
            image,
            address: extent.start,
            extent,
            word: Word(0),
            states: BTreeMap::new(),
            pending: BTreeSet::new(),
            jump_returns: Vec::new(),
            kept_words: 0,
            work_left: size.saturating_mul(WORK_PER_BYTE).min(MOST_WORK),
            effects: InstructionInfoFactory::new(),
            portals: BTreeMap::new(),
            private_branch: None,
        }
    }

    pub fn check(&mut self) -> Result<(), Reason> {
        self.word = self.image.word(self.extent.start)?;
        self.flow(self.extent.start, &State::on_entry(self.word))?;
        // Takes pending targets in sweeps of rising address, so that a loop's head waits for all of its back edges.
        let mut last = 0;
        while let Some(&start) = self.pending.range(last + 1..).next().or(self.pending.first()) {
            self.pending.remove(&start);
            self.run_from(start)?;
            last = start;
        }
        Ok(())
    }

    /// Checks straight-line code, up to a transfer or a known branch target. If a target is later found in the middle,
    /// this run need not be repeated: it has already been followed past there.
    fn run_from(&mut self, start: u64) -> Result<(), Reason> {
        let mut state = self.states[&start].clone();
        let mut decoder = self.image.decoder(start);
        loop {
            let instruction = decoder.decode();
            self.address = instruction.ip();
            self.spend(1)?;
            self.allow_for_longjmp(&state)?;
            if !self.step(&instruction, &mut state)? {
                return Ok(());
            }
            if self.states.contains_key(&instruction.next_ip()) || instruction.next_ip() >= self.extent.end {
                return self.flow(instruction.next_ip(), &state);
            }
        }
    }

    /// Returns whether the same state goes on to the next instruction.
    fn step(&mut self, instruction: &Instruction, state: &mut State) -> Result<bool, Reason> {
        if let Some(check) = TargetCheck::at(instruction, self.image) {
            return self.check_target(&check, state).map(|()| false);
        }
        if let Some(probes) = ProbeLoop::at(instruction, self.image) {
            return self.probe(&probes, state).map(|()| false);
        }
        let is_direct = instruction.op0_kind() == OpKind::NearBranch64;
        match (instruction.code(), instruction.flow_control()) {
            (Code::INVALID, _) => return Err(Reason::Undecodable),
            (Code::Ud2 | Code::Ud1_r32_rm32, _) => {}
            (Code::Int3, _) => return Ok(true),
            (Code::Retnq, _) => state.check_return(self.word)?,
            (Code::Call_rel32_64 | Code::Call_rm64, _) => return self.call(instruction, state),
            (Code::Jmp_rm64, _) => self.jump_indirectly(instruction, state)?,
            (_, FlowControl::UnconditionalBranch) if is_direct => self.jump(instruction.near_branch64(), state)?,
            _ if is_direct && instruction.is_jcc_short_or_near() => {
                self.note_branch(instruction, instruction.rflags_read() & state.secret_flags != 0);
                return self.jump(instruction.near_branch64(), state).map(|()| true);
            }
            (_, FlowControl::Next) => {
                return Step { image: self.image, instruction, state, effects: &mut self.effects }.run().map(|()| true);
            }
            _ => {
                return Err(match instruction.mnemonic() {
                    Mnemonic::Syscall | Mnemonic::Sysenter | Mnemonic::Int => Reason::SystemCall,
                    other => Reason::Instruction(other),
                });
            }
        }
        Ok(false)
    }

    fn check_target(&mut self, check: &TargetCheck, state: &mut State) -> Result<(), Reason> {
        state.set_register(Register::R11, Value::STALE)?;
        state.secret_flags = u32::MAX;
        check.failed.iter().try_for_each(|&address| self.flow(address, state))?;
        state
            .set_register(check.target, Value { shape: Shape::Function(check.word), ..state.register(check.target) })?;
        self.flow(check.passed, state)
    }

    fn probe(&mut self, probes: &ProbeLoop, state: &mut State) -> Result<(), Reason> {
        let (top, limit) = (state.stack_pointer()?, state.register(probes.limit));
        let Shape::Frame(bottom) = limit.shape else { return Err(Reason::StackPointer) };
        if !(8..=GUARD).contains(&probes.step) || bottom >= top || (top - bottom) % probes.step != 0 {
            return Err(Reason::StackPointer);
        }
        state.frame.check_depth(top - probes.step)?;
        state.frame.forget_below(top);
        state.frame.touch(bottom);
        state.secret_flags = u32::MAX;
        state.set_register(Register::RSP, limit)?;
        self.flow(probes.end, state)
    }

    fn call(&mut self, instruction: &Instruction, state: &mut State) -> Result<bool, Reason> {
        let (target, next) = (instruction.near_branch_target(), instruction.next_ip());
        let callee = match instruction.op0_kind() {
            OpKind::NearBranch64 if self.image.is_entry(target) => self.word_for_call(target, state)?,
            OpKind::NearBranch64 => return Err(Reason::CallWithoutPrefix),
            OpKind::Memory if import_in(instruction, self.image) == Some(BAD_CALL) => {
                return state.call(Word(0)).map(|()| false);
            }
            _ => match self.indirect_target(instruction, state)? {
                Shape::Function(word) => word,
                _ => return Err(Reason::UncheckedTarget),
            },
        };
        state.call(callee)?;
        // The runtime tells one frame's jumps from another's by the stack pointer.
        if self.live_returns(state).any(|address| self.states[&address].stack_pointer() != state.stack_pointer()) {
            return Err(Reason::LiveJump);
        }
        if state.live_jumps != 0 && instruction.is_call_near() && import_behind(target, self.image) == Some(LEAVE_JUMPS)
        {
            self.allow_for_longjmp(state)?;
            state.live_jumps = 0;
        }
        if !callee.has(Word::RETURNS_TWICE) {
            return Ok(true);
        }
        let index = self.jump_returns.iter().position(|&known| known == next).unwrap_or(self.jump_returns.len());
        if index == u64::BITS as usize {
            return Err(Reason::TooComplex);
        } else if index == self.jump_returns.len() {
            self.jump_returns.push(next);
        }
        state.live_jumps |= 1 << index;
        self.flow(next, state).map(|()| false)
    }

    /// Some of libc's portals branch on the caller's behalf.
    fn word_for_call(&mut self, entry: u64, state: &State) -> Result<Word, Reason> {
        let branches = import_behind(entry, self.image).is_some_and(|name| {
            tells_of_memory(name) || arguments_told_by(name).iter().any(|&register| state.holds_private(register))
        });
        self.private_branch = self.private_branch.or(branches.then_some(self.address));
        self.image.word(entry)
    }

    /// `setjmp` returns again with the registers that it had, and the frame as it is now. A signal's handler can do
    /// that between any two instructions.
    fn allow_for_longjmp(&mut self, state: &State) -> Result<(), Reason> {
        if state.live_jumps == 0 {
            return Ok(());
        }
        for address in self.live_returns(state).collect::<Vec<_>>() {
            let mut again = self.states[&address].clone();
            (again.frame, again.live_jumps) = (state.frame.clone(), state.live_jumps);
            self.flow(address, &again)?;
        }
        Ok(())
    }

    fn live_returns(&self, state: &State) -> impl Iterator<Item = u64> {
        let live = state.live_jumps;
        (0..).zip(&self.jump_returns).filter(move |(index, _)| live >> index & 1 != 0).map(|(_, &address)| address)
    }

    fn indirect_target(&mut self, instruction: &Instruction, state: &mut State) -> Result<Shape, Reason> {
        let step = Step { image: self.image, instruction, state, effects: &mut self.effects };
        let target = step.read(0).map_err(|_| Reason::UncheckedTarget)?;
        self.note_branch(instruction, target.is_private());
        Ok(target.shape)
    }

    fn note_branch(&mut self, instruction: &Instruction, is_private: bool) {
        self.private_branch = self.private_branch.or(is_private.then_some(instruction.ip()));
    }

    fn jump_indirectly(&mut self, instruction: &Instruction, state: &mut State) -> Result<(), Reason> {
        if import_in(instruction, self.image) == Some(PORTAL) {
            let address = state.register(Register::R11).image_address().ok_or(Reason::Portal)?;
            let portal = Portal::at(address, self.image).ok_or(Reason::Portal)?;
            self.portals.insert(address, portal);
            return state.check_tail_call(self.word, portal.word);
        }
        match self.indirect_target(instruction, state)? {
            Shape::Function(callee) => state.check_tail_call(self.word, callee),
            Shape::TableTarget(table) => self.targets_in(table)?.into_iter().try_for_each(|to| self.flow(to, state)),
            _ => Err(Reason::UncheckedTarget),
        }
    }

    fn targets_in(&mut self, table: Table) -> Result<BTreeSet<u64>, Reason> {
        self.spend(table.last_index as usize)?;
        let target = |index| {
            let distance = self.image.constant(u64::from(table.address) + 4 * u64::from(index))?;
            u64::from(table.address).checked_add_signed(i32::from_le_bytes(distance).into())
        };
        (0..=table.last_index).map(target).collect::<Option<_>>().ok_or(Reason::UncheckedTarget)
    }

    fn jump(&mut self, target: u64, state: &State) -> Result<(), Reason> {
        if !self.extent.contains(&target) && self.image.is_entry(target) {
            let callee = self.word_for_call(target, state)?;
            return state.check_tail_call(self.word, callee);
        }
        self.flow(target, state)
    }

    fn flow(&mut self, target: u64, state: &State) -> Result<(), Reason> {
        if !self.extent.contains(&target) {
            return Err(Reason::LeavesFunction);
        }
        let cost = STATE_COST + state.frame.len();
        let changed = match self.states.get_mut(&target) {
            Some(known) => known.join(state)?,
            None => {
                self.kept_words += cost;
                self.states.insert(target, state.clone()).is_none()
            }
        };
        if changed {
            self.pending.insert(target);
        }
        self.spend(cost)
    }

    fn spend(&mut self, work: usize) -> Result<(), Reason> {
        let left = self.work_left.checked_sub(work).filter(|_| self.kept_words <= MOST_KEPT_WORDS);
        self.work_left = left.ok_or(Reason::TooComplex)?;
        Ok(())
    }
}
