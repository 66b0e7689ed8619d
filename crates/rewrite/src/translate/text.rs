//! Tells a file's instructions from data that lies among them, and refuses those that cannot be moved.

use std::collections::BTreeSet;
use std::ops::Range;

use binary::{Elf, Span};
use graph::{Block, Code, Exit, Targets};
use iced_x86::{Code as Opcode, Decoder, DecoderOptions, FlowControl, Instruction, Mnemonic, Register};

use super::{CODE_LIMIT, contains, indexes, narrow};
use crate::Refusal;

/// Bounds the work on each pointer to what may be data.
const MOST_DOUBTFUL_BLOCKS: usize = 1024;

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
            is_code: vec![false; code.blocks.len()],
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
        if text.replaced.is_empty() {
            return Err(Refusal::NoCode);
        }
        text.blocks().try_for_each(|(_, block)| text.check_reads(block))?;
        Ok(text)
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// The offset of an address in the text.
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
        self.code.block_starting_at(address).filter(|&index| self.is_code[index])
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

    /// Whether a block's last instruction is its first, but for a mark that does nothing.
    pub fn is_lone_transfer(&self, block: &Block) -> bool {
        self.decoder(block.start..block.last).into_iter().all(|instruction| instruction.mnemonic() == Mnemonic::Endbr64)
    }

    /// A block that only jumps through an import's slot. Its callers do that themselves, which halves their cost.
    pub fn import_stub_at(&self, address: u64) -> Option<&'a Block> {
        let block = &self.code.blocks[self.block_starting_at(address)?];
        (matches!(block.exit, Exit::JumpImport(_)) && self.is_lone_transfer(block)).then_some(block)
    }

    /// The block that a direct call enters, unless the call goes past it.
    pub fn callee_of(&self, block: &Block) -> Option<usize> {
        let target = block.exit.callee()?;
        self.block_at(target).filter(|_| self.import_stub_at(target).is_none())
    }

    /// Assembly keeps tables and strings between its functions. They have no unwind entry, nothing branches to them,
    /// and they make no sense as code. Functions with no unwind entry may lie beside them, as the start-up code does.
    fn set_data_aside(&mut self, file: &Elf, spans: &[Span]) -> Result<(), Refusal> {
        let mut described = file.unwinding()?.extents;
        described.sort_by_key(|extent| extent.start);
        let blocks = &self.code.blocks;
        let region = |block: &Block| {
            let earlier = described.partition_point(|extent| extent.start <= block.start);
            let is_described = described[..earlier].last().is_some_and(|extent| extent.contains(&block.start));
            (earlier, is_described, spans.partition_point(|span| span.address <= block.start))
        };
        let mut known: Vec<_> = self.code.block_at(file.entry_point()).into_iter().collect();
        let (mut first, mut doubtful) = (0, Vec::new());
        for run in blocks.chunk_by(|one, next| region(one) == region(next)) {
            let (_, is_described, _) = region(&run[0]);
            if is_described || self.makes_sense(run) {
                known.extend(first..first + run.len());
            } else {
                doubtful.extend(self.functions_among_data(first..first + run.len()));
            }
            first += run.len();
        }
        while !known.is_empty() {
            while let Some(index) = known.pop() {
                if !std::mem::replace(&mut self.is_code[index], true) {
                    let block = &blocks[index];
                    self.decoder(block.start..block.end).into_iter().try_for_each(|instruction| check(&instruction))?;
                    known.extend(block.exit.direct_target().and_then(|target| self.code.block_at(target)));
                    // What follows a call that ends an unwind entry is not its continuation.
                    let is_joined = |next: &Block| next.start == block.end && region(next) == region(block);
                    let next = blocks.get(index + 1).filter(|&next| goes_on(block) && is_joined(next));
                    known.extend(next.map(|_| index + 1));
                }
            }
            let proved = doubtful.extract_if(.., |function| function.iter().any(|&block| self.enters_code(block)));
            known.extend(proved.flatten());
        }
        let data = blocks.iter().zip(&self.is_code).filter(|&(_, is_code)| !is_code);
        self.data_bytes = data.map(|(block, _)| block.end - block.start).sum();
        Ok(())
    }

    /// The blocks that each pointer into a run would lead through, if they all make sense.
    fn functions_among_data(&self, run: Range<usize>) -> Vec<BTreeSet<usize>> {
        let blocks = &self.code.blocks;
        let follow = |entry| {
            let (mut reached, mut pending) = (BTreeSet::new(), vec![entry]);
            while let Some(index) = pending.pop() {
                if !run.contains(&index) || !reached.insert(index) {
                    continue;
                }
                let block = &blocks[index];
                let has_next = index + 1 < run.end && blocks[index + 1].start == block.end;
                let runs_off = !has_next && matches!(block.exit, Exit::Next | Exit::Branch(_));
                if runs_off || !self.is_usual(block) || reached.len() > MOST_DOUBTFUL_BLOCKS {
                    return None;
                }
                let is_switch = block.exit == Exit::JumpIndirect(Targets::Table);
                let labels = self.code.labels_near(block.last).iter().copied().take_while(|_| is_switch);
                pending.extend(labels.chain(block.exit.direct_target()).filter_map(|to| self.code.block_at(to)));
                pending.extend((has_next && goes_on(block)).then_some(index + 1));
            }
            Some(reached)
        };
        run.clone().filter(|&index| self.code.is_entry(blocks[index].start)).filter_map(follow).collect()
    }

    /// Whether a block leads into known code by four bytes of displacement, which data does not do by chance.
    fn enters_code(&self, index: usize) -> bool {
        let Block { last, end, exit, .. } = self.code.blocks[index];
        end - last > 4 && exit.direct_target().is_some_and(|target| self.block_starting_at(target).is_some())
    }

    /// Whether blocks are usual, and never run off.
    fn makes_sense(&self, run: &[Block]) -> bool {
        let is_padding =
            |block: &&Block| self.decoder(block.start..block.end).iter().all(|instruction| is_padding(&instruction));
        let ends_well = |stretch: &[Block]| {
            let last = stretch.iter().rfind(|block| !is_padding(block));
            last.is_none_or(|last| !matches!(last.exit, Exit::Next | Exit::Branch(_)))
        };
        run.iter().all(|block| self.is_usual(block)) && run.chunk_by(|one, next| one.end == next.start).all(ends_well)
    }

    /// Whether a block holds only what a compiler could have written, and branches to a whole instruction.
    fn is_usual(&self, block: &Block) -> bool {
        let is_usual = |instruction: Instruction| {
            check(&instruction).is_ok() && (!instruction.is_privileged() || instruction.mnemonic() == Mnemonic::Hlt)
        };
        // A call to a weak function that is missing goes to address zero.
        let is_target = |to| to == 0 || self.code.block_starting_at(to).is_some();
        self.decoder(block.start..block.end).into_iter().all(is_usual)
            && block.exit.direct_target().is_none_or(is_target)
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

    /// Refuses an instruction that reads the code as data, since it would find traps there.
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

fn goes_on(block: &Block) -> bool {
    block.exit.is_call() || matches!(block.exit, Exit::Next | Exit::Branch(_))
}

fn is_padding(instruction: &Instruction) -> bool {
    matches!(instruction.mnemonic(), Mnemonic::Nop | Mnemonic::Int3)
}

fn check(instruction: &Instruction) -> Result<(), Refusal> {
    let uses_gs = [instruction.segment_prefix(), instruction.op0_register()].contains(&Register::GS)
        || matches!(instruction.mnemonic(), Mnemonic::Rdgsbase | Mnemonic::Wrgsbase);
    match () {
        () if !is_movable(instruction) => Err(Refusal::Undecodable(instruction.ip())),
        () if uses_gs => Err(Refusal::UsesGs(instruction.ip())),
        () => Ok(()),
    }
}

/// Far transfers, and those of 16 bits, cannot be moved.
fn is_movable(instruction: &Instruction) -> bool {
    match instruction.flow_control() {
        _ if instruction.is_invalid() || instruction.memory_base() == Register::EIP => false,
        FlowControl::IndirectBranch => instruction.code() == Opcode::Jmp_rm64,
        FlowControl::IndirectCall => instruction.code() == Opcode::Call_rm64,
        FlowControl::Return => matches!(instruction.code(), Opcode::Retnq | Opcode::Retnq_imm16),
        _ => instruction.code() != Opcode::Xbegin_rel16,
    }
}
