//! Decodes all the code once, in order, starting afresh at each unwind entry.

use std::ops::Range;

use binary::Span;
use iced_x86::{Decoder, DecoderOptions, FlowControl, Instruction, Mnemonic, OpKind, Register};

use crate::{Exit, Import, Targets};

const STUB_SECTIONS: [&[u8]; 5] = [b".plt", b".plt.got", b".plt.sec", b".plt.bnd", b".iplt"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// An unwind entry gives its exact extent.
    Unwound,
    Stub,
    /// It lies between unwind entries, and may hold several functions.
    Undescribed,
}

#[derive(Clone)]
pub struct Piece {
    pub extent: Range<u64>,
    pub origin: Origin,
}

pub struct Transfer {
    pub address: u64,
    pub end: u64,
    pub exit: Exit,
    /// The table, in `jmp *table(,%index,8)`.
    pub table: Option<u64>,
}

/// Each list is in order of address.
#[derive(Default)]
pub struct Listing {
    pub pieces: Vec<Piece>,
    pub transfers: Vec<Transfer>,
    /// An instruction, and an address that it puts in a register or in memory.
    pub references: Vec<(u64, u64)>,
    /// The instructions that set the stack pointer to something other than the frame pointer.
    pub stack_switches: Vec<u64>,
    /// The instructions that nothing falls into, since they follow a jump or a return, and perhaps padding.
    pub unreached: Vec<u64>,
    /// The instructions that replace or drop the return address, just before a `ret`.
    pub thunks: Vec<u64>,
    /// For each span, its address and whether each byte starts an instruction.
    starts: Vec<(u64, Vec<bool>)>,
}

pub struct Sweep<'a> {
    pub imports: &'a [Import],
    pub has_fixed_addresses: bool,
}

impl Listing {
    pub fn is_instruction(&self, address: u64) -> bool {
        let earlier = &self.starts[..self.starts.partition_point(|&(start, _)| start <= address)];
        earlier.last().is_some_and(|(start, marks)| marks.get(offset(*start, address)) == Some(&true))
    }

    pub fn piece_at(&self, address: u64) -> Option<usize> {
        let index = self.pieces.partition_point(|piece| piece.extent.end <= address);
        self.pieces.get(index).is_some_and(|piece| piece.extent.start <= address).then_some(index)
    }

    /// Cuts undescribed code where a function is known to start.
    pub fn split_at(&mut self, starts: &[u64]) {
        for mut piece in std::mem::take(&mut self.pieces) {
            if piece.origin == Origin::Undescribed {
                let later = &starts[starts.partition_point(|&start| start <= piece.extent.start)..];
                for &start in later.iter().take_while(|&&start| start < piece.extent.end) {
                    if self.is_instruction(start) {
                        self.pieces.push(Piece { extent: piece.extent.start..start, origin: piece.origin });
                        piece.extent.start = start;
                    }
                }
            }
            self.pieces.push(piece);
        }
    }
}

impl Sweep<'_> {
    pub fn run(&self, spans: &[Span], unwound: &[Range<u64>]) -> Listing {
        let mut unwound = unwound.to_vec();
        unwound.sort_by_key(|extent| (extent.start, std::cmp::Reverse(extent.end)));
        let mut listing = Listing::default();
        for span in spans {
            listing.starts.push((span.address, vec![false; span.bytes.len()]));
            if STUB_SECTIONS.contains(&span.name) {
                self.decode(span, span.address..span.end(), Origin::Stub, &mut listing);
                continue;
            }
            let mut next = span.address;
            let later = &unwound[unwound.partition_point(|extent| extent.start < span.address)..];
            for extent in later.iter().take_while(|extent| extent.start < span.end()) {
                if extent.start >= next && !extent.is_empty() {
                    self.decode(span, next..extent.start, Origin::Undescribed, &mut listing);
                    next = extent.end.min(span.end());
                    self.decode(span, extent.start..next, Origin::Unwound, &mut listing);
                }
            }
            self.decode(span, next..span.end(), Origin::Undescribed, &mut listing);
        }
        listing
    }

    fn decode(&self, span: &Span, extent: Range<u64>, origin: Origin, listing: &mut Listing) {
        let bytes = &span.bytes[offset(span.address, extent.start)..offset(span.address, extent.end)];
        let mut decoder = Decoder::with_ip(64, bytes, extent.start, DecoderOptions::NONE);
        let mut instruction = Instruction::default();
        let mut piece: Option<Range<u64>> = None;
        // Padding is only ever found where control cannot fall in. Code may follow an unwind entry's last instruction.
        let mut may_be_padding = origin != Origin::Unwound;
        let mut sums = Sums::default();
        let (mut is_unreached, mut thunk) = (false, None);
        while decoder.can_decode() {
            let (address, position) = (decoder.ip(), decoder.position());
            decoder.decode_out(&mut instruction);
            let is_zero_fill = may_be_padding && bytes[position] == 0;
            if is_zero_fill || instruction.is_invalid() {
                decoder.set_position(position + 1).expect("a byte was there to decode");
                decoder.set_ip(address + 1);
            }
            let is_padding = may_be_padding && matches!(instruction.mnemonic(), Mnemonic::Nop | Mnemonic::Int3);
            if is_zero_fill || (is_padding && piece.is_none()) {
                listing.pieces.extend(piece.take().map(|extent| Piece { extent, origin }));
                continue;
            }
            piece.get_or_insert(address..address).end = decoder.ip();
            if let Some((start, marks)) = listing.starts.last_mut() {
                marks[offset(*start, address)] = true;
            }
            listing.references.extend(self.address_taken_by(&instruction).map(|target| (address, target)));
            if switches_stack(&instruction) {
                listing.stack_switches.push(address);
            }
            let exit = self.exit_of(&instruction, &sums);
            sums.follow(&instruction);
            listing.thunks.extend(thunk.filter(|_| exit == Exit::Return));
            thunk = discards_return_address(&instruction).then_some(address);
            if exit != Exit::Next {
                let table = absolute_table(&instruction);
                listing.transfers.push(Transfer { address, end: decoder.ip(), exit, table });
            }
            let is_last = !exit.is_call() && !matches!(exit, Exit::Next | Exit::Branch(_));
            let is_fill = bytes[position] == 0 || matches!(instruction.mnemonic(), Mnemonic::Nop | Mnemonic::Int3);
            if is_unreached && !is_fill {
                listing.unreached.push(address);
            }
            is_unreached = is_last || (is_unreached && is_fill);
            may_be_padding = origin != Origin::Unwound && (is_last || is_padding);
            if is_last && origin == Origin::Stub {
                listing.pieces.extend(piece.take().map(|extent| Piece { extent, origin }));
            }
        }
        listing.pieces.extend(piece.map(|extent| Piece { extent, origin }));
    }

    fn exit_of(&self, instruction: &Instruction, sums: &Sums) -> Exit {
        let is_direct = instruction.op0_kind() == OpKind::NearBranch64;
        let target = instruction.near_branch_target();
        let import = || {
            let slot = instruction.is_ip_rel_memory_operand().then(|| instruction.ip_rel_memory_address())?;
            u32::try_from(self.imports.binary_search_by_key(&slot, |import| import.slot).ok()?).ok()
        };
        match instruction.flow_control() {
            FlowControl::UnconditionalBranch if is_direct => Exit::Jump(target),
            FlowControl::ConditionalBranch | FlowControl::XbeginXabortXend if is_direct => Exit::Branch(target),
            FlowControl::Call if is_direct => Exit::Call(target),
            FlowControl::IndirectCall => import().map_or(Exit::CallIndirect, Exit::CallImport),
            FlowControl::IndirectBranch if sums.holds(instruction.op0_register()) => Exit::JumpIndirect(Targets::Table),
            FlowControl::IndirectBranch => import().map_or(Exit::JumpIndirect(Targets::Unknown), Exit::JumpImport),
            FlowControl::Return => Exit::Return,
            FlowControl::Exception => Exit::Stop,
            _ if instruction.mnemonic() == Mnemonic::Hlt => Exit::Stop,
            _ => Exit::Next,
        }
    }

    fn address_taken_by(&self, instruction: &Instruction) -> Option<u64> {
        match instruction.mnemonic() {
            Mnemonic::Lea if instruction.is_ip_rel_memory_operand() => Some(instruction.ip_rel_memory_address()),
            _ if !self.has_fixed_addresses => None,
            Mnemonic::Lea => Some(instruction.memory_displacement64()),
            // Arithmetic can choose between two pointers. One of them is then null or is loaded by a mov, so both are
            // seen.
            Mnemonic::Mov | Mnemonic::And | Mnemonic::Add | Mnemonic::Or | Mnemonic::Xor => {
                instruction.try_immediate(1).ok()
            }
            Mnemonic::Push => instruction.try_immediate(0).ok(),
            _ => None,
        }
    }
}

/// The registers that were last written by adding another, which is how a switch turns an offset into its target.
#[derive(Default)]
struct Sums(u16);

impl Sums {
    fn holds(&self, register: Register) -> bool {
        register.is_gpr64() && self.0 >> register.number() & 1 != 0
    }

    fn follow(&mut self, instruction: &Instruction) {
        let written = instruction.op0_register().full_register();
        if instruction.flow_control() != FlowControl::Next {
            self.0 = 0;
        } else if written.is_gpr64() {
            let is_sum = match instruction.mnemonic() {
                Mnemonic::Add => instruction.op1_register().is_gpr64(),
                Mnemonic::Lea => instruction.memory_base().is_gpr64() && instruction.memory_index().is_gpr64(),
                _ => false,
            };
            self.0 = self.0 & !(1 << written.number()) | u16::from(is_sum) << written.number();
        }
    }
}

fn switches_stack(instruction: &Instruction) -> bool {
    let (target, source) = (instruction.op0_register(), instruction.op1_register());
    match instruction.mnemonic() {
        Mnemonic::Mov => target == Register::RSP && source != Register::RBP,
        Mnemonic::Lea => target == Register::RSP && !matches!(instruction.memory_base(), Register::RSP | Register::RBP),
        Mnemonic::Pop | Mnemonic::Xchg => target == Register::RSP || source == Register::RSP,
        _ => false,
    }
}

fn discards_return_address(instruction: &Instruction) -> bool {
    let is_on_stack = (instruction.memory_base(), instruction.memory_index()) == (Register::RSP, Register::None);
    match (instruction.mnemonic(), instruction.memory_displacement64()) {
        (Mnemonic::Mov, 0) => is_on_stack && instruction.op1_register().is_gpr64(),
        (Mnemonic::Lea, 8) => is_on_stack && instruction.op0_register() == Register::RSP,
        _ => false,
    }
}

fn absolute_table(instruction: &Instruction) -> Option<u64> {
    let is_indexed = instruction.memory_base() == Register::None && instruction.memory_index_scale() == 8;
    (instruction.is_jmp_near_indirect() && is_indexed).then(|| instruction.memory_displacement64())
}

pub fn offset(start: u64, address: u64) -> usize {
    usize::try_from(address - start).unwrap_or(usize::MAX)
}
