//! Tells a file's instructions from data that lies among them, and refuses those that cannot be moved.

use std::ops::Range;

use binary::{Elf, Span};
use graph::{Block, Code, Exit};
use iced_x86::{Code as Opcode, Decoder, DecoderOptions, FlowControl, Instruction, Mnemonic, Register};

use super::{CODE_LIMIT, contains, indexes, narrow};
use crate::Refusal;

pub struct Text<'a> {
    pub code: &'a Code,
    pub start: u64,
    /// From `start` to the end of the last function.
    bytes: Vec<u8>,
    /// For each block, whether it is code after all.
    is_code: Vec<bool>,
    /// The code and the padding in it, in order.
    pub replaced: Vec<Range<u32>>,
    pub data_bytes: u64,
}

impl<'a> Text<'a> {
    pub fn find(file: &Elf, code: &'a Code) -> Result<Self, Refusal> {
        let (Some(first), Some(last)) = (code.blocks.first(), code.blocks.last()) else { return Err(Refusal::NoCode) };
        if last.end - first.start > CODE_LIMIT {
            return Err(Refusal::TooMuchCode);
        }
        let mut text = Self {
            code,
            start: first.start,
            bytes: vec![0; narrow(last.end - first.start) as usize],
            is_code: vec![true; code.blocks.len()],
            replaced: Vec::new(),
            data_bytes: 0,
        };
        let spans = file.code_spans()?;
        for span in &spans {
            let shared = span.address.max(first.start)..span.end().min(last.end);
            if !shared.is_empty() {
                let inside = indexes(&(narrow(shared.start - span.address)..narrow(shared.end - span.address)));
                let place = indexes(&(text.offset(shared.start)..text.offset(shared.end)));
                text.bytes[place].copy_from_slice(span.bytes.get(inside).ok_or(Refusal::TooMuchCode)?);
            }
        }
        text.set_data_aside(file, &spans)?;
        text.find_replaced();
        text.blocks().try_for_each(|(_, block)| text.check_reads(block))?;
        Ok(text)
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// Of an address in the text.
    pub fn offset(&self, address: u64) -> u32 {
        narrow(address - self.start)
    }

    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = (usize, &'a Block)> {
        self.code.blocks.iter().enumerate().filter(|&(index, _)| self.is_code[index])
    }

    pub fn block_at(&self, address: u64) -> Option<usize> {
        self.code.block_at(address).filter(|&index| self.is_code[index])
    }

    pub fn block_starting_at(&self, address: u64) -> Option<usize> {
        self.block_at(address).filter(|&index| self.code.blocks[index].start == address)
    }

    pub fn bytes(&self, extent: Range<u64>) -> &[u8] {
        &self.bytes[indexes(&(self.offset(extent.start)..self.offset(extent.end)))]
    }

    pub fn decoder(&self, extent: Range<u64>) -> Decoder<'_> {
        Decoder::with_ip(64, self.bytes(extent.clone()), extent.start, DecoderOptions::NONE)
    }

    pub fn last_instruction(&self, block: &Block) -> Instruction {
        self.decoder(block.last..block.end).decode()
    }

    /// Assembly keeps tables and strings between its functions. They have no unwind entry and make no sense as code.
    fn set_data_aside(&mut self, file: &Elf, spans: &[Span]) -> Result<(), Refusal> {
        let mut described = file.unwinding()?.extents;
        described.sort_by_key(|extent| extent.start);
        let blocks = &self.code.blocks;
        let region = |block: &Block| {
            let earlier = described.partition_point(|extent| extent.start <= block.start);
            let is_described = described[..earlier].last().is_some_and(|extent| extent.contains(&block.start));
            (earlier, is_described, spans.partition_point(|span| span.address <= block.start))
        };
        let mut faults = Vec::new();
        let mut first = 0;
        for run in blocks.chunk_by(|one, next| region(one) == region(next)) {
            let (_, is_described, _) = region(&run[0]);
            let extent = run[0].start..run[run.len() - 1].end;
            let fault = run.iter().try_for_each(|block| self.check(block, is_described)).err();
            match fault.or_else(|| self.falls_off(&run[run.len() - 1]).filter(|_| !is_described)) {
                Some(fault) if is_described => return Err(fault),
                Some(fault) => {
                    self.is_code[first..first + run.len()].fill(false);
                    self.data_bytes += extent.end - extent.start;
                    faults.push((extent, fault));
                }
                None => {}
            }
            first += run.len();
        }
        // What is known to run is no data, and leaving it would leave it unrecorded.
        let direct = self.blocks().filter_map(|(_, block)| direct_target(block));
        let mut needed = direct.chain([file.entry_point()].into_iter().filter(|&entry| entry != 0));
        let fault_at = |address| {
            let index = faults.partition_point(|(extent, _)| extent.end <= address);
            faults.get(index).is_some_and(|(extent, _)| extent.start <= address).then_some(index)
        };
        needed.find_map(fault_at).map_or(Ok(()), |index| Err(faults.swap_remove(index).1))
    }

    fn check(&self, block: &Block, is_described: bool) -> Result<(), Refusal> {
        for instruction in self.decoder(block.start..block.end) {
            let uses_gs = instruction.segment_prefix() == Register::GS
                || matches!(instruction.mnemonic(), Mnemonic::Rdgsbase | Mnemonic::Wrgsbase)
                || (instruction.op0_register() == Register::GS);
            let is_odd = instruction.is_privileged() && instruction.mnemonic() != Mnemonic::Hlt;
            if !is_movable(&instruction) || (is_odd && !is_described) {
                return Err(Refusal::Undecodable(instruction.ip()));
            } else if uses_gs {
                return Err(Refusal::UsesGs(instruction.ip()));
            }
        }
        Ok(())
    }

    fn falls_off(&self, block: &Block) -> Option<Refusal> {
        let is_padding = matches!(self.last_instruction(block).mnemonic(), Mnemonic::Nop | Mnemonic::Int3);
        let goes_on = matches!(block.exit, Exit::Next | Exit::Branch(_)) && !is_padding;
        goes_on.then_some(Refusal::Undecodable(block.last))
    }

    fn find_replaced(&mut self) {
        let mut replaced: Vec<Range<u32>> = Vec::new();
        for (index, block) in self.blocks() {
            let extent = self.offset(block.start)..self.offset(block.end);
            // The graph skips zeros as it does padding, but they may be constants, or lie outside any section.
            let adjoins = |end: u32| end == extent.start || self.bytes[end as usize] != 0;
            match replaced.last_mut() {
                Some(last) if self.is_code[index - 1] && adjoins(last.end) && extent.start - last.end < 64 => {
                    last.end = extent.end;
                }
                _ => replaced.push(extent),
            }
        }
        self.replaced = replaced;
    }

    /// Such an instruction would find traps in place of its data.
    fn check_reads(&self, block: &Block) -> Result<(), Refusal> {
        let reads_code = |instruction: &Instruction| {
            instruction.is_ip_rel_memory_operand()
                && instruction.memory_size().size() > 1
                && contains(&self.replaced, narrow(instruction.ip_rel_memory_address().wrapping_sub(self.start)))
        };
        let reader = self.decoder(block.start..block.end).into_iter().find(reads_code);
        reader.map_or(Ok(()), |instruction| Err(Refusal::ReadsCode(instruction.ip())))
    }
}

pub fn direct_target(block: &Block) -> Option<u64> {
    match block.exit {
        Exit::Jump(target) | Exit::Branch(target) | Exit::Call(target) => Some(target),
        _ => None,
    }
}

/// Far transfers, and those of 16 bits, are not.
fn is_movable(instruction: &Instruction) -> bool {
    match instruction.flow_control() {
        _ if instruction.is_invalid() || instruction.memory_base() == Register::EIP => false,
        FlowControl::IndirectBranch => instruction.code() == Opcode::Jmp_rm64,
        FlowControl::IndirectCall => instruction.code() == Opcode::Call_rm64,
        FlowControl::Return => matches!(instruction.code(), Opcode::Retnq | Opcode::Retnq_imm16),
        _ => instruction.code() != Opcode::Xbegin_rel16,
    }
}
