//! Follows arguments and the addresses of functions through one function's registers.
//!
//! They are followed through its frame too, if nothing else can have a pointer to the frame and the slot is written in
//! one place only. With less than that, a correct program could change a slot unseen.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use binary::{Elf, Location};
use iced_x86::{Decoder, DecoderOptions, FlowControl, Instruction, InstructionInfoFactory};
use iced_x86::{Mnemonic, OpAccess, OpKind, Register};
use serde::{Deserialize, Serialize};

use crate::sweep::offset;
use crate::{Code, Exit};

pub const ARGUMENTS: [Register; 6] =
    [Register::RDI, Register::RSI, Register::RDX, Register::RCX, Register::R8, Register::R9];
const OTHER_SCRATCH: [Register; 3] = [Register::RAX, Register::R10, Register::R11];
const WORD: i64 = 8;
/// Unoptimised code copies an argument to its slot, and perhaps from there to a local's.
const MOST_COPIES: usize = 2;
/// Past this many edges from its jump tables, a function's labels start with nothing known.
const MOST_TABLE_EDGES: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Value {
    Unknown,
    /// What this argument was when the function started.
    Argument(usize),
    Function(u64),
    /// The stack pointer that the function started with, plus this.
    Frame(i64),
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Registers([Value; 16]);

/// What is known as a block's last instruction takes effect.
#[derive(Clone, Copy)]
pub struct AtExit {
    pub block: usize,
    pub arguments: [Value; 6],
    /// Of an indirect call or jump.
    pub target: Value,
}

pub struct Flow<'a> {
    file: &'a Elf<'a>,
    code: &'a Code,
    comes_back: &'a [bool],
    /// Whether each block can be entered from another function, or from an unknown place.
    is_side_entry: &'a [bool],
    info: InstructionInfoFactory,
    slots: BTreeMap<i64, Value>,
    /// Offset, size and value, for each instruction that writes to the frame.
    stores: Vec<(i64, i64, Value)>,
    is_frame_unexposed: bool,
}

impl Registers {
    const UNKNOWN: Self = Self([Value::Unknown; 16]);

    fn at_start() -> Self {
        let mut registers = Self::UNKNOWN;
        ARGUMENTS.into_iter().enumerate().for_each(|(index, register)| registers.set(register, Value::Argument(index)));
        registers.set(Register::RSP, Value::Frame(0));
        registers
    }

    fn get(&self, register: Register) -> Value {
        if register.is_gpr64() { self.0[register.number()] } else { Value::Unknown }
    }

    fn set(&mut self, register: Register, value: Value) {
        if register.is_gpr() {
            self.0[register.full_register().number()] = value;
        }
    }

    fn frame(&self, register: Register, distance: i64) -> Value {
        match self.get(register) {
            Value::Frame(base) => Value::Frame(base.wrapping_add(distance)),
            _ => Value::Unknown,
        }
    }
}

impl<'a> Flow<'a> {
    pub fn new(file: &'a Elf, code: &'a Code, comes_back: &'a [bool], is_side_entry: &'a [bool]) -> Self {
        let info = InstructionInfoFactory::new();
        let (slots, stores) = Default::default();
        Self { file, code, comes_back, is_side_entry, info, slots, stores, is_frame_unexposed: false }
    }

    /// `blocks` are those of one function. `is_whole` says that no other part of it shares its frame.
    pub fn run(&mut self, blocks: &Range<usize>, is_whole: bool) -> Vec<AtExit> {
        self.slots.clear();
        for _ in 0..MOST_COPIES {
            self.is_frame_unexposed = is_whole;
            let exits = self.pass(blocks);
            let slots = if self.is_frame_unexposed { self.slots_written_once() } else { BTreeMap::new() };
            if slots == self.slots {
                return exits;
            }
            self.slots = slots;
        }
        self.pass(blocks)
    }

    fn pass(&mut self, blocks: &Range<usize>) -> Vec<AtExit> {
        let code = self.code;
        let own_labels = code.labels_near(code.blocks[blocks.start].start);
        let jumps = code.blocks[blocks.clone()].iter().filter(|block| matches!(block.exit, Exit::JumpIndirect(_)));
        let follows_tables = jumps.count() * own_labels.len() <= MOST_TABLE_EDGES;

        let mut states = vec![None; blocks.len()];
        for index in blocks.clone() {
            let is_label = || own_labels.binary_search(&code.blocks[index].start).is_ok();
            if self.is_side_entry[index] || (!follows_tables && is_label()) {
                states[index - blocks.start] = Some(Registers::UNKNOWN);
                self.is_frame_unexposed = false;
            }
        }
        states[0] = Some(Registers::at_start());
        let mut pending: BTreeSet<_> = blocks.clone().filter(|index| states[index - blocks.start].is_some()).collect();
        while let Some(index) = pending.pop_first() {
            let Some(mut registers) = states[index - blocks.start] else { continue };
            self.run_block(index, &mut registers);
            let labels = match code.blocks[index].exit {
                Exit::JumpIndirect(_) if follows_tables => own_labels,
                _ => &[],
            };
            let after = self.comes_back[index].then_some(index + 1);
            let nexts =
                code.successors(index).chain(after).chain(labels.iter().filter_map(|&label| code.block_at(label)));
            // A jump to the function's own start is a tail call like any other.
            for next in nexts.filter(|next| blocks.contains(next) && *next != blocks.start) {
                if self.merge(&mut states[next - blocks.start], &registers) {
                    pending.insert(next);
                }
            }
        }
        self.stores.clear();
        let states = blocks.clone().zip(states);
        states.map(|(index, registers)| self.run_block(index, &mut registers.unwrap_or(Registers::UNKNOWN))).collect()
    }

    /// Whether the state changed.
    fn merge(&mut self, state: &mut Option<Registers>, incoming: &Registers) -> bool {
        let before = *state;
        for (value, other) in state.get_or_insert(*incoming).0.iter_mut().zip(incoming.0) {
            if *value != other {
                self.is_frame_unexposed &= !matches!(*value, Value::Frame(_)) && !matches!(other, Value::Frame(_));
                *value = Value::Unknown;
            }
        }
        *state != before
    }

    fn run_block(&mut self, index: usize, registers: &mut Registers) -> AtExit {
        let block = self.code.blocks[index];
        let bytes = self.file.bytes_at(Location::Address(block.start)).unwrap_or_default();
        let bytes = bytes.get(..offset(block.start, block.end)).unwrap_or_default();
        let mut target = Value::Unknown;
        let mut arguments = None;
        for instruction in Decoder::with_ip(64, bytes, block.start, DecoderOptions::NONE) {
            match instruction.flow_control() {
                FlowControl::IndirectCall | FlowControl::IndirectBranch => {
                    target = self.read(&instruction, 0, registers)
                }
                FlowControl::Call | FlowControl::Interrupt => {}
                _ => {
                    self.step(&instruction, registers);
                    continue;
                }
            }
            if instruction.ip() == block.last && block.exit != Exit::Next {
                arguments = Some(ARGUMENTS.map(|register| registers.get(register)));
            }
            if instruction.flow_control() != FlowControl::IndirectBranch {
                ARGUMENTS.into_iter().chain(OTHER_SCRATCH).for_each(|register| registers.set(register, Value::Unknown));
            }
        }
        let arguments = arguments.unwrap_or_else(|| ARGUMENTS.map(|register| registers.get(register)));
        AtExit { block: index, arguments, target }
    }

    fn step(&mut self, instruction: &Instruction, registers: &mut Registers) {
        let before = *registers;
        let written = instruction.op0_register();
        let is_frame_register = matches!(written, Register::RSP | Register::RBP);
        let constant = || instruction.try_immediate(1).ok().map(u64::cast_signed);
        let result = match instruction.mnemonic() {
            Mnemonic::Mov => self.read(instruction, 1, &before),
            Mnemonic::Push => self.read(instruction, 0, &before),
            Mnemonic::Lea if instruction.is_ip_rel_memory_operand() && written.is_gpr64() => {
                self.function(instruction.ip_rel_memory_address())
            }
            Mnemonic::Lea => operand_address(instruction, &before),
            Mnemonic::Add => constant().map_or(Value::Unknown, |size| before.frame(written, size)),
            Mnemonic::Sub => constant().map_or(Value::Unknown, |size| before.frame(written, size.wrapping_neg())),
            _ => Value::Unknown,
        };
        let is_frame_upkeep = is_frame_register && matches!(result, Value::Frame(_));
        let is_pointer = |register: Register| {
            register.full_register() == Register::RSP || matches!(before.get(register.full_register()), Value::Frame(_))
        };
        let info = self.info.info(instruction);
        if self.is_frame_unexposed && !is_frame_upkeep {
            let is_read = |&operand: &u32| info.op_access(operand) != OpAccess::Write;
            let mut read = (0..instruction.op_count()).filter(is_read).map(|operand| instruction.op_register(operand));
            let takes_address = instruction.mnemonic() == Mnemonic::Lea && is_pointer(instruction.memory_base());
            self.is_frame_unexposed =
                !takes_address && !is_pointer(instruction.memory_index()) && !read.any(is_pointer);
        }
        for memory in info.used_memory().iter().filter(|memory| is_write(memory.access()) && is_pointer(memory.base()))
        {
            let size = i64::try_from(memory.memory_size().size()).unwrap_or(0);
            match before.frame(memory.base(), memory.displacement().cast_signed()) {
                Value::Frame(slot) if memory.index() == Register::None && size > 0 => {
                    self.stores.push((slot, size, result))
                }
                _ => self.is_frame_unexposed = false,
            }
        }
        for used in info.used_registers().iter().filter(|used| is_write(used.access())) {
            registers.set(used.register(), Value::Unknown);
        }
        match instruction.mnemonic() {
            Mnemonic::Push | Mnemonic::Pop if written != Register::RSP => {
                registers.set(Register::RSP, before.frame(Register::RSP, instruction.stack_pointer_increment().into()));
            }
            Mnemonic::Leave => registers.set(Register::RSP, before.frame(Register::RBP, WORD)),
            // Writing 32 bits clears the rest, which is how a fixed address is loaded.
            Mnemonic::Mov if written.is_gpr32() && instruction.op1_kind() == OpKind::Immediate32 => {
                registers.set(written, result)
            }
            Mnemonic::Mov | Mnemonic::Lea | Mnemonic::Add | Mnemonic::Sub if written.is_gpr64() => {
                registers.set(written, result)
            }
            _ => {}
        }
    }

    fn read(&self, instruction: &Instruction, operand: u32, registers: &Registers) -> Value {
        match instruction.op_kind(operand) {
            OpKind::Register => registers.get(instruction.op_register(operand)),
            OpKind::Memory => match operand_address(instruction, registers) {
                Value::Frame(slot) => self.slots.get(&slot).copied().unwrap_or(Value::Unknown),
                _ => Value::Unknown,
            },
            _ if !self.file.has_fixed_addresses() => Value::Unknown,
            _ => instruction.try_immediate(operand).map_or(Value::Unknown, |address| self.function(address)),
        }
    }

    fn function(&self, address: u64) -> Value {
        if self.code.is_entry(address) { Value::Function(address) } else { Value::Unknown }
    }

    fn slots_written_once(&mut self) -> BTreeMap<i64, Value> {
        self.stores.sort_by_key(|&(slot, ..)| slot);
        let mut slots = BTreeMap::new();
        let mut written_up_to = i64::MIN;
        for (index, &(slot, size, value)) in self.stores.iter().enumerate() {
            let end = slot.saturating_add(size);
            let is_alone = written_up_to <= slot && self.stores.get(index + 1).is_none_or(|&(next, ..)| next >= end);
            // Slots from offset zero up are the caller's, which has written them too.
            if is_alone && size == WORD && end <= 0 && matches!(value, Value::Argument(_) | Value::Function(_)) {
                slots.insert(slot, value);
            }
            written_up_to = written_up_to.max(end);
        }
        slots
    }
}

fn operand_address(instruction: &Instruction, registers: &Registers) -> Value {
    if instruction.memory_index() != Register::None {
        return Value::Unknown;
    }
    registers.frame(instruction.memory_base(), instruction.memory_displacement64().cast_signed())
}

fn is_write(access: OpAccess) -> bool {
    matches!(access, OpAccess::Write | OpAccess::CondWrite | OpAccess::ReadWrite | OpAccess::ReadCondWrite)
}
