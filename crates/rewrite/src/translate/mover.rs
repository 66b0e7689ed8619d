//! Writes the moved code, block by block.

use graph::{Block, Exit};
use iced_x86::{ConstantOffsets, Instruction, Mnemonic};

use super::assembler::{CALL, JUMP, Operand, Reg, SHORT_JUMP, Width, through_register};
use super::liveness::Live;
use super::plan::{Ending, Needs, Plan};
use super::sequences::Sequence;
use super::stubs::Layout;
use super::text::Text;
use super::{CALL_SIZE, Leaving, Mark, SiteKind, TRAP, Translation, jump_buffers, moved_of, narrow};
use crate::record::DESTINATION;
use crate::{EdgeKind, Refusal};

const FUNCTION_ALIGNMENT: usize = 16;

/// The ways into a moved block.
#[derive(Clone, Copy, Default)]
pub struct Place {
    /// From its stub in the original.
    pub landing: u32,
    /// By a direct call.
    pub called: u32,
    body: u32,
    end: u32,
}

#[derive(Clone, Copy)]
enum Goal {
    Body(usize),
    Called(usize),
    /// Past a prefix, at this offset in the original.
    Inside(u32),
}

/// A displacement that ends its instruction, and is yet to be written.
struct Link {
    end: u32,
    size: usize,
    goal: Goal,
    source: u64,
}

struct Mover<'a> {
    text: &'a Text<'a>,
    plan: &'a Plan,
    layout: &'a Layout,
    /// The blocks' places in a first pass, in which every branch was long. No distance within a function can have grown
    /// since.
    draft: Option<Vec<Place>>,
    output: Translation,
    places: Vec<Place>,
    links: Vec<Link>,
}

pub fn move_code(text: &Text, plan: &Plan, layout: &Layout) -> Result<(Translation, Vec<Place>), Refusal> {
    let write = |draft| {
        let places = vec![Place::default(); plan.0.len()];
        Mover { text, plan, layout, draft, output: Translation::default(), places, links: Vec::new() }.run()
    };
    let (_, draft) = write(None)?;
    write(Some(draft))
}

impl Mover<'_> {
    fn run(mut self) -> Result<(Translation, Vec<Place>), Refusal> {
        let mut falls_in = false;
        for (index, block) in self.text.blocks() {
            self.write_ways_in(index, block, falls_in);
            self.write_body(index, block)?;
            self.mark(block.end);
            self.places[index].end = self.output.moved.here();
            falls_in = matches!(block.exit, Exit::Next | Exit::Branch(_) | Exit::Stop);
        }
        self.output.moved.put(&[TRAP]);
        for Link { end, size, goal, source } in self.links {
            let target = match goal {
                Goal::Body(block) => self.places[block].body,
                Goal::Called(block) => self.places[block].called,
                Goal::Inside(offset) => moved_of(&self.output.marks, offset).ok_or(Refusal::Overlapping(source))?,
            };
            let field = &mut self.output.moved.bytes[end as usize - size..end as usize];
            field.copy_from_slice(&target.wrapping_sub(end).to_le_bytes()[..size]);
        }
        Ok((self.output, self.places))
    }

    fn write_ways_in(&mut self, index: usize, block: &Block, falls_in: bool) {
        let needs = self.plan.0[index];
        let original = self.text.offset(block.start);
        self.mark(block.start);
        if falls_in && (needs.notes_arrival || needs.is_called) {
            self.link(&[JUMP], 4, Goal::Body(index), block.start);
        } else if !falls_in && self.text.code.starts_function(block.start) {
            let code = &mut self.output.moved.bytes;
            code.resize(code.len().next_multiple_of(FUNCTION_ALIGNMENT), TRAP);
        }
        let landing = self.output.moved.here();
        if needs.notes_arrival {
            let mut sequence = Sequence::new(&mut self.output, needs.live_at_start);
            let scratch = sequence.borrow();
            if needs.is_entry {
                let return_address = sequence.borrow();
                sequence.copy_return_address(return_address, scratch);
            }
            sequence.append(SiteKind::Arrival, original, None, scratch);
            sequence.finish();
        }
        // Saving the flags can make the sequence too long for a short jump.
        let is_short = !needs.live_at_start.meets(Live::FLAGS);
        if needs.notes_arrival && needs.is_called && is_short {
            self.output.moved.put(&[SHORT_JUMP, 0]);
        } else if needs.notes_arrival && needs.is_called {
            self.link(&[JUMP], 4, Goal::Body(index), block.start);
        }
        let called = self.output.moved.here();
        if needs.is_called {
            let mut sequence = Sequence::new(&mut self.output, needs.live_at_start);
            let (return_address, scratch) = (sequence.borrow(), sequence.borrow());
            sequence.copy_return_address(return_address, scratch);
            sequence.append(SiteKind::Called, original, Some(return_address), scratch);
            sequence.finish();
        }
        let body = self.output.moved.here();
        if needs.notes_arrival && needs.is_called && is_short {
            self.output.moved.end_short_branch(called);
        }
        jump_buffers::after_return(&mut self.output, self.text, index, needs.live_at_start);
        self.places[index] = Place { landing: if needs.notes_arrival { landing } else { body }, called, body, end: 0 };
        self.mark(block.start);
    }

    fn write_body(&mut self, index: usize, block: &Block) -> Result<(), Refusal> {
        let needs = self.plan.0[index];
        let mut decoder = self.text.decoder(block.start..block.end);
        while decoder.can_decode() {
            let instruction = decoder.decode();
            let is_plain = match block.exit {
                _ if instruction.ip() != block.last => true,
                Exit::JumpIndirect(_) => needs.ending == Ending::Plain,
                exit => matches!(exit, Exit::Next | Exit::Stop),
            };
            // Padding is dropped: it would align nothing in the moved code.
            if instruction.mnemonic() == Mnemonic::Nop && instruction.len() > 1 {
                self.mark(instruction.ip());
                self.mark(instruction.next_ip());
            } else if is_plain {
                self.copy(&instruction, &decoder.get_constant_offsets(&instruction))?;
            } else {
                self.mark(instruction.ip());
                self.write_exit(index, block, &instruction)?;
            }
            if needs.moves_return_at == Some(instruction.ip()) {
                self.follow_return_address(&instruction);
            }
        }
        Ok(())
    }

    fn copy(&mut self, instruction: &Instruction, constants: &ConstantOffsets) -> Result<(), Refusal> {
        let start = self.output.moved.here();
        self.output.moved.put(self.text.bytes(instruction.ip()..instruction.next_ip()));
        if instruction.is_ip_rel_memory_operand() {
            let at = start + narrow(constants.displacement_offset());
            self.aim(at, instruction.ip_rel_memory_address(), instruction)?;
        }
        Ok(())
    }

    fn follow_return_address(&mut self, store: &Instruction) {
        let Some(value) = Reg::holding(store.op1_register()) else { return };
        self.mark(store.next_ip());
        let mut sequence = Sequence::new(&mut self.output, Live::ALL);
        sequence.reserve(value);
        let (place, scratch) = (sequence.borrow(), sequence.borrow());
        sequence.output.moved.load_destination(place, self.text.bytes(store.ip()..store.next_ip()));
        sequence.copy_moved_return_address(value, place, scratch);
        sequence.finish();
        self.mark(store.next_ip());
    }

    fn write_exit(&mut self, index: usize, block: &Block, instruction: &Instruction) -> Result<(), Refusal> {
        let needs = self.plan.0[index];
        jump_buffers::before_exit(&mut self.output, self.text, index);
        match block.exit {
            Exit::Jump(target) | Exit::Branch(target) => self.write_branch(index, instruction, target),
            Exit::Return => {
                self.write_return(&needs, instruction);
                Ok(())
            }
            Exit::Call(target) => {
                if let Some(stub) = self.text.import_stub_at(target) {
                    let kind =
                        SiteKind::ImportCall { stub: self.text.offset(target), jump: self.text.offset(stub.last) };
                    return self.write_indirect(index, &self.text.last_instruction(stub), kind);
                }
                if narrow(instruction.len()) != CALL_SIZE {
                    self.output.long_calls.push((self.text.offset(block.end), narrow(instruction.len())));
                }
                match (self.enter_call(index, instruction, needs.live_at_exit)?, self.text.block_at(target)) {
                    (true, _) => {}
                    (false, Some(callee)) => self.link(&[JUMP], 4, Goal::Called(callee), block.last),
                    (false, None) => self.leave(&[JUMP], target, instruction)?,
                }
                Ok(())
            }
            exit if exit.is_call() => self.write_indirect(index, instruction, SiteKind::Edge(EdgeKind::IndirectCall)),
            _ => self.write_indirect(index, instruction, SiteKind::Edge(EdgeKind::Jump)),
        }
    }

    fn write_branch(&mut self, index: usize, instruction: &Instruction, target: u64) -> Result<(), Refusal> {
        let bytes = self.text.bytes(instruction.ip()..instruction.next_ip());
        let condition = || bytes[bytes.len() - if instruction.is_jcc_short() { 2 } else { 5 }] & 0xf;
        let (short, long) = if instruction.is_jcc_short_or_near() {
            (Some(0x70 | condition()), vec![0x0f, 0x80 | condition()])
        } else if instruction.is_jmp_short_or_near() {
            (Some(SHORT_JUMP), vec![JUMP])
        } else if instruction.mnemonic() == Mnemonic::Xbegin {
            (None, vec![0xc7, 0xf8])
        } else {
            // `loop` and `jrcxz` have no long form.
            (None, [&bytes[..bytes.len() - 1], &[2, SHORT_JUMP, 5, JUMP]].concat())
        };
        let Some(goal) = self.text.block_at(target) else { return self.leave(&long, target, instruction) };
        if self.text.code.blocks[goal].start != target {
            // Only a prefix can be skipped: other bytes would be an instruction that nothing has looked at.
            if self.text.bytes(target - 1..target) != [0xf0] {
                return Err(Refusal::Overlapping(instruction.ip()));
            }
            self.link(&long, 4, Goal::Inside(self.text.offset(target)), instruction.ip());
        } else if let Some(short) = short.filter(|_| self.is_near(index, goal)) {
            self.link(&[short], 1, Goal::Body(goal), instruction.ip());
        } else {
            self.link(&long, 4, Goal::Body(goal), instruction.ip());
        }
        Ok(())
    }

    fn is_near(&self, from: usize, to: usize) -> bool {
        let fits = |draft: &Vec<Place>| i8::try_from(i64::from(draft[to].body) - i64::from(draft[from].end)).is_ok();
        let function_of = |block: usize| self.text.code.function_at(self.text.code.blocks[block].start);
        self.draft.as_ref().is_some_and(fits) && function_of(from) == function_of(to)
    }

    fn write_return(&mut self, needs: &Needs, instruction: &Instruction) {
        let mut sequence = Sequence::new(&mut self.output, needs.live_at_exit);
        sequence.reserve(Reg::RCX);
        let (target, scratch) = (sequence.borrow(), sequence.borrow());
        let (kind, mismatch) = if needs.ending == Ending::Checked {
            (EdgeKind::Return, Some(sequence.check_return_address(target, scratch, Leaving::Return)))
        } else {
            sequence.output.moved.load(target, Operand::StackTop);
            (EdgeKind::Switch, None)
        };
        sequence.append(SiteKind::Edge(kind), self.text.offset(instruction.ip()), Some(target), scratch);
        sequence.finish();
        self.output.moved.put(self.text.bytes(instruction.ip()..instruction.next_ip()));
        mismatch.into_iter().for_each(|mismatch| mismatch.write_trap(&mut self.output));
    }

    /// The target is read once, so that what is recorded is where control goes.
    fn write_indirect(&mut self, index: usize, instruction: &Instruction, kind: SiteKind) -> Result<(), Refusal> {
        let block = &self.text.code.blocks[index];
        let Needs { carrier, live_at_exit, ending, .. } = self.plan.0[index];
        let mut sequence = Sequence::new(&mut self.output, live_at_exit);
        sequence.reserve(Reg::RCX);
        let target = carrier.unwrap_or_else(|| sequence.borrow());
        sequence.reserve(target);
        if Reg::holding(instruction.op0_register()).is_none() {
            let code = &mut sequence.output.moved;
            code.load_target(target, self.text.bytes(instruction.ip()..instruction.next_ip()));
            if instruction.is_ip_rel_memory_operand() {
                let offset = distance(self.text.start, instruction.ip_rel_memory_address());
                code.aim_at_original(code.here() - 4, offset).ok_or(Refusal::Undecodable(instruction.ip()))?;
            }
        }
        let scratch = sequence.borrow();
        let mismatch = (ending == Ending::Checked).then(|| {
            let return_address = sequence.borrow();
            sequence.check_return_address(return_address, scratch, Leaving::TailCall)
        });
        sequence.append(kind, self.text.offset(block.last), Some(target), scratch);
        if carrier.is_none() {
            sequence.output.moved.store(Operand::Field(DESTINATION), target);
        }
        sequence.finish();

        let live = live_at_exit | carrier.map(Live::of).unwrap_or_default();
        if block.exit.is_call() && self.enter_call(index, instruction, live)? {
            return Ok(());
        }
        match carrier {
            Some(carrier) => self.output.moved.put(&through_register(false, carrier)),
            None => self.output.moved.instruction(Width::Narrow, &[0xff], Reg(4), Operand::Field(DESTINATION)),
        }
        mismatch.into_iter().for_each(|mismatch| mismatch.write_trap(&mut self.output));
        Ok(())
    }

    /// Jumps to the call in the original, and returns true. If the original has no room for one, pushes the return
    /// address instead.
    fn enter_call(&mut self, index: usize, instruction: &Instruction, live: Live) -> Result<bool, Refusal> {
        if let Some(call) = self.layout.calls[index] {
            return self.leave(&[JUMP], self.text.start + u64::from(call), instruction).map(|()| true);
        }
        // A real call costs one mispredicted return, where a push would cost one for every frame. Processors take a
        // call to the very next instruction for a push.
        self.output.moved.put(&[CALL, 1, 0, 0, 0, TRAP]);
        let mut sequence = Sequence::new(&mut self.output, live);
        let scratch = sequence.borrow();
        let code = &mut sequence.output.moved;
        code.put(&[0x48 | scratch.0 >> 3 << 2, 0x8d, (scratch.0 & 7) << 3 | 5, 0, 0, 0, 0]);
        code.aim_at_original(code.here() - 4, self.text.offset(self.text.code.blocks[index].end).into())
            .ok_or(Refusal::TooMuchCode)?;
        code.store(Operand::StackTop, scratch);
        sequence.finish();
        Ok(false)
    }

    /// A transfer to an address of the original.
    fn leave(&mut self, opcode: &[u8], address: u64, source: &Instruction) -> Result<(), Refusal> {
        self.output.moved.put(opcode);
        self.output.moved.put(&[0; 4]);
        self.aim(self.output.moved.here() - 4, address, source)
    }

    fn aim(&mut self, at: u32, address: u64, source: &Instruction) -> Result<(), Refusal> {
        let offset = distance(self.text.start, address);
        self.output.moved.aim_at_original(at, offset).ok_or(Refusal::Undecodable(source.ip()))
    }

    fn link(&mut self, opcode: &[u8], size: usize, goal: Goal, source: u64) {
        self.output.moved.put(opcode);
        self.output.moved.put(&[0; 4][..size]);
        self.links.push(Link { end: self.output.moved.here(), size, goal, source });
    }

    fn mark(&mut self, address: u64) {
        let mark = Mark { original: self.text.offset(address), moved: self.output.moved.here() };
        if self.output.marks.last().is_none_or(|last| (last.original, last.moved) != (mark.original, mark.moved)) {
            self.output.marks.push(mark);
        }
    }
}

pub fn distance(from: u64, to: u64) -> i64 {
    to.wrapping_sub(from).cast_signed()
}
