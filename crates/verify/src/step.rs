//! One instruction's operands: where each may lie in memory, and what may be stored there.

use binary::Relocation;
use iced_x86::{Instruction, InstructionInfoFactory, Mnemonic, OpAccess, OpKind, Register};

use crate::Reason;
use crate::contract::{PUBLIC_END, REGIONS_END, THREAD, THREAD_BYTES};
use crate::frame::RED_ZONE;
use crate::image::Image;
use crate::range::Range;
use crate::state::{State, extent};
use crate::value::{Shape, Value};
use crate::vector::is_vector_arithmetic;

pub struct Step<'a> {
    pub image: &'a Image<'a>,
    pub instruction: &'a Instruction,
    pub state: &'a mut State,
    pub effects: &'a mut InstructionInfoFactory,
}

#[derive(Clone, Copy)]
pub enum Place {
    Public { has_private_address: bool },
    Private,
    Frame(i64),
    ReadOnly(Value),
}

impl Step<'_> {
    /// For an instruction that goes on to the next.
    pub fn run(&mut self) -> Result<(), Reason> {
        let is_x87 = |feature| matches!(feature, &iced_x86::CpuidFeature::FPU | &iced_x86::CpuidFeature::FPU387);
        if self.instruction.mnemonic() == Mnemonic::Vzeroupper {
            self.state.vectors.iter_mut().for_each(|vector| vector[1] = 0);
            Ok(())
        } else if is_vector_arithmetic(self.instruction) {
            self.vector()
        } else if self.instruction.cpuid_features().iter().any(is_x87) {
            self.x87()
        } else {
            self.integer()
        }
    }

    pub fn memory_size(&self) -> u32 {
        u32::try_from(self.instruction.memory_size().size()).unwrap_or(u32::MAX)
    }

    pub fn bits(&self, operand: u32) -> u32 {
        match self.instruction.op_kind(operand) {
            OpKind::Register => extent(self.instruction.op_register(operand)).1,
            OpKind::Memory => 8 * self.memory_size().clamp(1, 8),
            _ => 64,
        }
    }

    fn has_short_address(&self) -> bool {
        let (base, index) = (self.instruction.memory_base(), self.instruction.memory_index());
        base.is_gpr32() || index.is_gpr32() || base == Register::EIP
    }

    /// Without the segment's base.
    pub fn address(&self) -> Value {
        let instruction = self.instruction;
        let displacement = Range::exactly(instruction.memory_displacement64());
        let part =
            |register: Register| if register.is_gpr() { self.state.register(register) } else { Value::constant(0) };
        let index = part(instruction.memory_index()).scaled(instruction.memory_index_scale().into());
        let sum = match instruction.is_ip_rel_memory_operand() {
            true => Value::public(Shape::Image(displacement)),
            false => part(instruction.memory_base()).plus(index).plus(Value::number(0, displacement)),
        };
        sum.truncated(if self.has_short_address() { 32 } else { 64 })
    }

    /// Every load and store passes here.
    pub fn place(&self) -> Result<Place, Reason> {
        let (instruction, address, size) = (self.instruction, self.address(), u64::from(self.memory_size()));
        let public = Place::Public { has_private_address: address.is_private() };
        let (base, displacement) = (instruction.memory_base(), instruction.memory_displacement64());
        let has_index = instruction.memory_index() != Register::None;
        match (instruction.memory_segment(), address.shape) {
            _ if !(1..=32).contains(&size) => Err(Reason::Unconfined),
            (Register::FS, _) if base.is_gpr64() && !has_index && displacement.saturating_add(size) <= THREAD_BYTES => {
                (self.state.register(base).shape == Shape::Thread).then_some(public).ok_or(Reason::Unconfined)
            }
            (Register::FS | Register::GS, _) => Err(Reason::Unconfined),
            _ if self.has_short_address() => Ok(public),
            // A small negative address is safe too: the top of the address space is the kernel's, so the access faults.
            _ if base == Register::None && !has_index && displacement.wrapping_add(1 << 31) < PUBLIC_END => Ok(public),
            (_, Shape::Number(range)) if range.bounds().0 >= PUBLIC_END && range.bounds().1 <= REGIONS_END - size => {
                Ok(Place::Private)
            }
            (_, Shape::Frame(offset)) => {
                if offset < self.state.stack_pointer()? - RED_ZONE || offset > -i64::from(self.memory_size()) {
                    return Err(Reason::OutsideFrame);
                }
                self.state.frame.check_depth(offset).map(|()| Place::Frame(offset))
            }
            (_, Shape::Image(range)) => {
                let (first, last) = (range.bounds().0, range.bounds().1.saturating_add(size - 1));
                let is_public = self.image.is_read_only(first, last) || self.image.is_address_slot(first, last);
                is_public.then_some(Place::ReadOnly(address)).ok_or(Reason::TrustedMemory)
            }
            _ => Err(Reason::Unconfined),
        }
    }

    /// Up to 8 bytes of the operand.
    pub fn load(&self, place: Place, offset: u32) -> Value {
        let bits = 8 * (self.memory_size() - offset).min(8);
        match place {
            Place::Public { has_private_address } => Value::labelled(has_private_address),
            Place::Private => Value::labelled(true),
            Place::Frame(start) => self.state.frame.load(start + i64::from(offset), bits),
            Place::ReadOnly(address) => match address.image_address().and_then(|slot| self.image.relocated(slot)) {
                Some(Relocation::ThreadImport(THREAD)) if offset == 0 => Value::public(Shape::Thread),
                _ => Value::labelled(address.is_private()),
            },
        }
        .truncated(bits)
    }

    pub fn loads_private(&self) -> Result<bool, Reason> {
        let place = self.place()?;
        Ok((0..self.memory_size()).step_by(8).any(|offset| self.load(place, offset).is_private()))
    }

    /// Fills the whole operand, with a value for each 8 bytes.
    pub fn store(&mut self, word_at: impl Fn(u32) -> Value) -> Result<(), Reason> {
        let place = self.place()?;
        for offset in (0..self.memory_size()).step_by(8) {
            let bits = 8 * (self.memory_size() - offset).min(8);
            let value = word_at(offset / 8).truncated(bits);
            match place {
                Place::Public { .. } if value.is_private() => return Err(Reason::PrivateStore),
                Place::Public { has_private_address: true } => return Err(Reason::PrivateAddress),
                Place::Public { .. } | Place::Private => {}
                Place::Frame(start) => self.state.frame.store(start + i64::from(offset), bits, value),
                Place::ReadOnly(_) => return Err(Reason::TrustedMemory),
            }
        }
        Ok(())
    }

    pub fn read(&self, operand: u32) -> Result<Value, Reason> {
        let (instruction, register) = (self.instruction, self.instruction.op_register(operand));
        match instruction.op_kind(operand) {
            OpKind::Register if register.is_gpr() => Ok(self.state.register(register)),
            OpKind::Memory => Ok(self.load(self.place()?, 0)),
            _ => match instruction.try_immediate(operand) {
                Ok(number) => Ok(Value::constant(number).truncated(self.bits(0))),
                Err(_) => Err(Reason::Instruction(instruction.mnemonic())),
            },
        }
    }

    /// To the first operand.
    pub fn write(&mut self, value: Value) -> Result<(), Reason> {
        let register = self.instruction.op0_register();
        match self.instruction.op0_kind() {
            OpKind::Register if register.is_gpr() => self.state.set_register(register, value),
            OpKind::Register if register.is_segment_register() => Err(Reason::SegmentChange),
            OpKind::Memory => {
                if let Place::Frame(offset) = self.place()? {
                    self.state.frame.touch(offset);
                }
                self.store(|_| value)
            }
            _ => Err(Reason::Instruction(self.instruction.mnemonic())),
        }
    }

    pub fn reads_private_flags(&self) -> bool {
        self.instruction.rflags_read() & self.state.secret_flags != 0
    }

    /// A flag that the manuals leave undefined could be anything.
    pub fn set_flags(&mut self, is_private: bool) {
        let instruction = self.instruction;
        let secret = instruction.rflags_undefined() | if is_private { instruction.rflags_written() } else { 0 };
        self.state.secret_flags = self.state.secret_flags & !instruction.rflags_modified() | secret;
    }

    /// The rule of last resort: every output depends on every input, as the decoder lists them.
    pub fn mix(&mut self) -> Result<(), Reason> {
        use OpAccess::*;
        let instruction = self.instruction;
        let info = self.effects.info(instruction);
        let registers = info.used_registers().to_vec();
        let memory = match info.used_memory() {
            [] => None,
            [only] if instruction.op_kinds().any(|kind| kind == OpKind::Memory) => only.access(),
            _ => return Err(Reason::Unconfined),
        };
        let mut is_private = self.reads_private_flags();
        // The decoder does not say that a masked store leaves some of its operand as it was.
        let is_masked = matches!(
            instruction.mnemonic(),
            Mnemonic::Vmaskmovps | Mnemonic::Vmaskmovpd | Mnemonic::Vpmaskmovd | Mnemonic::Vpmaskmovq
        );
        is_private |= (is_masked || !matches!(memory, None | Write)) && self.loads_private()?;
        for used in registers.iter().filter(|used| !matches!(used.access(), Write | CondWrite)) {
            is_private |= self.state.holds_private(used.register());
        }
        let result = Value::labelled(is_private);
        if matches!(memory, Write | CondWrite | ReadWrite | ReadCondWrite) {
            self.store(|_| result)?;
        }
        // An older processor takes these for bsf and bsr, which may leave their destination as it was.
        let may_keep = matches!(instruction.mnemonic(), Mnemonic::Tzcnt | Mnemonic::Lzcnt);
        for used in registers.iter().filter(|used| !matches!(used.access(), Read | CondRead)) {
            let register = used.register();
            let is_kept = may_keep || matches!(used.access(), CondWrite | ReadCondWrite);
            let is_private = is_private || is_kept && self.state.holds_private(register);
            if register.is_gpr() {
                self.state.set_register(register, Value::labelled(is_private))?;
            } else if register.is_vector_register() {
                self.set_vector(register, |_| if is_private { u128::MAX } else { 0 });
            } else {
                return Err(Reason::Instruction(instruction.mnemonic()));
            }
        }
        // A shift by zero leaves the flags alone.
        let shifts = matches!(instruction.mnemonic(), Mnemonic::Shld | Mnemonic::Shrd);
        let kept = if shifts { self.state.secret_flags } else { 0 };
        self.set_flags(is_private);
        self.state.secret_flags |= kept;
        Ok(())
    }
}
