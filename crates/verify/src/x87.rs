//! `long double`. No instruction that reads the status word or an empty register is allowed.

use iced_x86::{Mnemonic, OpKind};

use crate::Reason;
use crate::step::Step;
use crate::value::Value;

impl Step<'_> {
    pub fn x87(&mut self) -> Result<(), Reason> {
        use Mnemonic::*;
        let instruction = self.instruction;
        let has_memory = instruction.op_count() > 0 && instruction.op0_kind() == OpKind::Memory;
        let label = Value::labelled(self.state.x87.is_private);
        match instruction.mnemonic() {
            // The control word outlives the function, so it stays public.
            Fnstcw => self.store(|_| Value::labelled(false))?,
            Fldcw if self.loads_private()? => return Err(Reason::PrivateControlWord),
            Fldcw | Fld1 | Fldz | Fxch | Fchs | Fabs | Fsqrt => {}
            Fst | Fstp | Fist | Fistp | Fisttp if has_memory => self.store(|_| label)?,
            Fst | Fstp => {}
            Fld | Fild | Fadd | Faddp | Fiadd | Fsub | Fsubp | Fisub | Fsubr | Fsubrp | Fisubr | Fmul | Fmulp
            | Fimul | Fdiv | Fdivp | Fidiv | Fdivr | Fdivrp | Fidivr => {
                self.state.x87.is_private |= has_memory && self.loads_private()?;
            }
            Fcomi | Fcomip | Fucomi | Fucomip => self.set_flags(label.is_private()),
            Fcmovb | Fcmove | Fcmovbe | Fcmovu | Fcmovnb | Fcmovne | Fcmovnbe | Fcmovnu => {
                self.state.x87.is_private |= self.reads_private_flags();
            }
            other => return Err(Reason::Instruction(other)),
        }
        // Otherwise a register beyond the counted depth could be filled, and we would take it for empty.
        let x87 = &mut self.state.x87;
        let pushed = -instruction.fpu_stack_increment_info().increment();
        let deepest = (0..instruction.op_count()).map(|operand| instruction.op_register(operand));
        let deepest = deepest.filter(|register| register.is_st()).map(|register| register.number()).max();
        let is_filled = |number| i32::try_from(number).is_ok_and(|number| number < x87.depth);
        let reads_top = pushed <= 0 && !matches!(instruction.mnemonic(), Fldcw | Fnstcw);
        if !deepest.or(reads_top.then_some(0)).is_none_or(is_filled) || !(0..=8).contains(&(x87.depth + pushed)) {
            return Err(Reason::X87Stack);
        }
        x87.depth += pushed;
        x87.is_private &= x87.depth > 0;
        Ok(())
    }
}
