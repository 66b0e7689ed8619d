//! Instructions on the general registers. One that is not named here is rejected.

use iced_x86::{Code, Mnemonic, OpKind, Register};

use crate::Reason;
use crate::range::Range;
use crate::step::Step;
use crate::value::{Shape, Table, Value, carried};

impl Step<'_> {
    pub fn integer(&mut self) -> Result<(), Reason> {
        use Mnemonic::*;
        let instruction = self.instruction;
        match instruction.mnemonic() {
            Nop | Endbr64 | Pause | Lfence | Mfence | Sfence => Ok(()),
            Prefetcht0 | Prefetcht1 | Prefetcht2 | Prefetchnta | Prefetchw => Ok(()),
            Mov | Movzx | Movnti => self.map(1, |value| value),
            Movsx | Movsxd => {
                let (bits, entry) = (self.bits(1), self.table_entry());
                self.map(1, |value| {
                    let value = value.sign_extended(bits);
                    Value { shape: entry.map_or(value.shape, Shape::TableEntry), ..value }
                })
            }
            Cdqe => self.state.set_register(Register::RAX, self.state.register(Register::EAX).sign_extended(32)),
            Lea => self.write(self.address()),
            Push if instruction.stack_pointer_increment() == -8 => {
                let value = self.read(0)?;
                self.push(value)
            }
            Pop if instruction.op0_register().is_gpr64() => {
                let value = self.pop()?;
                self.write(value)
            }
            Not => self.map(0, |value| match value.range().constant() {
                Some(number) => Value::number(value.secret, Range::exactly(!number)),
                None => Value::unknown(value.secret),
            }),
            Bswap if self.bits(0) >= 32 => {
                let unused = 64 - self.bits(0);
                self.map(0, |value| Value::unknown(value.secret.swap_bytes() >> unused))
            }
            Add | Sub | And | Or | Xor | Adc | Sbb => self.binary(),
            Inc | Dec | Neg => self.unary(),
            Imul if instruction.op_count() > 1 => self.multiply(),
            Cmp | Test => self.compare(),
            Shl | Shr | Sar | Rol | Ror | Shlx | Shrx | Sarx | Rorx => self.shift(),
            Bt | Bts | Btr | Btc => self.single_bit(),
            Bsf | Bsr if self.read(1)?.range().bounds().0 > 0 => {
                // With a source of zero these would leave the destination as it was.
                let is_private = self.read(1)?.is_private();
                self.set_flags(is_private);
                self.write(Value::labelled(is_private).truncated(6))
            }
            Cmovo | Cmovno | Cmovb | Cmovae | Cmove | Cmovne | Cmovbe | Cmova | Cmovs | Cmovns | Cmovp | Cmovnp
            | Cmovl | Cmovge | Cmovle | Cmovg => {
                let (old, choice) = (self.read(0)?, Value::labelled(self.reads_private_flags()).secret);
                self.map(1, |new| Value { secret: old.secret | new.secret | choice, ..old.join(new) })
            }
            Seto | Setno | Setb | Setae | Sete | Setne | Setbe | Seta | Sets | Setns | Setp | Setnp | Setl | Setge
            | Setle | Setg => self.write(Value::labelled(self.reads_private_flags()).truncated(1)),
            Mul | Imul | Mulx | Div | Idiv | Cbw | Cwde | Cwd | Cdq | Cqo | Shld | Shrd | Xchg | Xadd | Cmpxchg
            | Cmpxchg16b | Bsf | Bsr | Tzcnt | Lzcnt | Popcnt | Andn | Bextr | Blsi | Blsmsk | Blsr | Bzhi | Pdep
            | Pext | Movbe | Crc32 => self.mix(),
            Wrfsbase | Wrgsbase | Lfs | Lgs | Lss | Swapgs => Err(Reason::SegmentChange),
            _ => Err(Reason::Instruction(instruction.mnemonic())),
        }
    }

    fn map(&mut self, source: u32, operation: impl Fn(Value) -> Value) -> Result<(), Reason> {
        let value = self.read(source)?;
        self.write(operation(value))
    }

    fn push(&mut self, value: Value) -> Result<(), Reason> {
        let top = self.state.stack_pointer()? - 8;
        self.state.set_register(Register::RSP, Value::public(Shape::Frame(top)))?;
        self.state.frame.touch(top);
        self.state.frame.store(top, 64, value);
        Ok(())
    }

    fn pop(&mut self) -> Result<Value, Reason> {
        let top = self.state.stack_pointer()?;
        self.state.set_register(Register::RSP, Value::public(Shape::Frame(top + 8)))?;
        Ok(self.state.frame.load(top, 64))
    }

    /// If this is `movslq (B,I,4)`, with B an address in the file and I bounded.
    fn table_entry(&self) -> Option<Table> {
        let instruction = self.instruction;
        let (base, index) = (instruction.memory_base(), instruction.memory_index());
        let form = (instruction.code(), instruction.memory_index_scale(), instruction.memory_displacement64());
        if form != (Code::Movsxd_r64_rm32, 4, 0) || !base.is_gpr64() || !index.is_gpr64() {
            return None;
        }
        let address = self.state.register(base).image_address()?.try_into().ok()?;
        Some(Table { address, last_index: self.state.register(index).range().bounds().1.try_into().ok()? })
    }

    fn compare(&mut self) -> Result<(), Reason> {
        let (a, b) = (self.read(0)?, self.read(1)?);
        let tested = match self.instruction.mnemonic() {
            Mnemonic::Test => a.range().possible_bits() & b.range().possible_bits(),
            _ => u64::MAX,
        };
        self.set_flags((a.secret | b.secret) & tested != 0);
        Ok(())
    }

    fn binary(&mut self) -> Result<(), Reason> {
        use Mnemonic::*;
        let instruction = self.instruction;
        let (a, b, bits) = (self.read(0)?, self.read(1)?, self.bits(0));
        let with_itself =
            instruction.op0_register().is_gpr() && instruction.op0_register() == instruction.op1_register();
        let (either, carry) = (a.secret | b.secret, u64::from(self.reads_private_flags()));
        let public_ones = |value: Value| value.range().constant().map_or(0, |number| number & !value.secret);
        let result = match instruction.mnemonic() {
            Sub | Xor if with_itself => Value::constant(0),
            Sbb if with_itself => Value::unknown(carried(carry)),
            Add if with_itself => a.scaled(2),
            Add => a.plus(b),
            Sub => a.plus(b.negated()),
            And => {
                let possible = a.range().possible_bits() & b.range().possible_bits();
                Value::number(either & possible, a.range().and(b.range()))
            }
            Or => Value::number(either & !public_ones(a) & !public_ones(b), a.range().or(b.range())),
            Xor => Value::number(either, Range::between(0, a.range().possible_bits() | b.range().possible_bits())),
            _ => Value::unknown(carried(either | carry)),
        };
        // A carry out depends on bits that may have left no trace in the result.
        let carries =
            matches!(instruction.mnemonic(), Add | Adc) || !with_itself && matches!(instruction.mnemonic(), Sub | Sbb);
        self.set_flags(result.truncated(bits).is_private() || carries && either != 0);
        self.write(result)
    }

    fn unary(&mut self) -> Result<(), Reason> {
        let value = self.read(0)?;
        self.set_flags(value.is_private());
        let result = match self.instruction.mnemonic() {
            Mnemonic::Inc => value.plus(Value::constant(1)),
            Mnemonic::Dec => value.plus(Value::constant(u64::MAX)),
            _ => value.negated(),
        };
        self.write(result)
    }

    fn multiply(&mut self) -> Result<(), Reason> {
        let last = self.instruction.op_count() - 1;
        let (a, b) = (self.read(last - 1)?, self.read(last)?);
        self.set_flags(a.is_private() || b.is_private());
        let range = b.range().constant().map_or(Range::ANY, |factor| a.range().times(factor));
        self.write(Value::number(carried(a.secret | b.secret), range))
    }

    fn shift(&mut self) -> Result<(), Reason> {
        use Mnemonic::*;
        let last = self.instruction.op_count() - 1;
        let (value, bits) = (self.read(last - 1)?, self.bits(0));
        let count = self.read(last)?.truncated(if bits == 64 { 6 } else { 5 });
        let constant = count.range().constant().filter(|_| !count.is_private());
        let constant = constant.and_then(|count| u32::try_from(count).ok()).filter(|count| (1..bits).contains(count));
        let (secret, is_private) = (value.secret, value.is_private() || count.is_private());
        let result = match (self.instruction.mnemonic(), constant) {
            (Shl | Shlx, Some(count)) => value.scaled(1 << count),
            (Shr | Shrx, Some(count)) => Value::number(secret >> count, value.range().shifted_right(count)),
            (Sar | Sarx, Some(count)) => Value::unknown(secret >> count).sign_extended(bits - count),
            (Rol, Some(count)) => Value::unknown(secret << count | secret >> (bits - count)),
            (Ror | Rorx, Some(count)) => Value::unknown(secret >> count | secret << (bits - count)),
            (Shl | Shlx, None) if !count.is_private() => Value::unknown(carried(secret)),
            _ => Value::labelled(is_private),
        };
        // A count of zero leaves the flags alone.
        let kept = if constant.is_some() { 0 } else { self.state.secret_flags };
        self.set_flags(is_private);
        self.state.secret_flags |= kept;
        self.write(result)
    }

    fn single_bit(&mut self) -> Result<(), Reason> {
        if self.instruction.op0_kind() == OpKind::Memory && self.instruction.op1_kind() == OpKind::Register {
            // The index then reaches any distance from the operand.
            return Err(Reason::Unconfined);
        }
        let (value, index) = (self.read(0)?, self.read(1)?.truncated(self.bits(0).ilog2()));
        let bit = index.range().constant().map(|index| 1 << index);
        self.set_flags(index.is_private() || value.secret & bit.unwrap_or(u64::MAX) != 0);
        let range = match (self.instruction.mnemonic(), bit) {
            (Mnemonic::Bt, _) => return Ok(()),
            (Mnemonic::Bts, Some(bit)) => value.range().or(Range::exactly(bit)),
            _ => Range::ANY,
        };
        self.write(Value::number(value.secret | Value::labelled(index.is_private()).secret, range))
    }
}
