//! What is left of the original code: a jump at each landing, and a call that ends at each return address.
//!
//! A call is made from its old place so that it pushes its old return address, and the processor predicts the return.

use std::ops::Range;

use graph::Exit;

use super::assembler::{CALL, JUMP, SHORT_JUMP, through_register};
use super::mover::Place;
use super::plan::Plan;
use super::text::Text;
use super::{Relocatable, TRAP, indexes, narrow};

const LONG: usize = 5;
const SHORT: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Long,
    /// A short jump to a long one at this offset.
    Short(usize),
    /// A short jump with one byte of room. The next landing's first byte serves as its distance.
    Overlapped(usize),
    /// A trap, which the monitor follows.
    Cramped,
}

struct Landing {
    block: usize,
    at: usize,
    form: Form,
}

pub struct Layout {
    landings: Vec<Landing>,
    /// For each block that ends in a call, where the call's instruction is. None if there is no room.
    pub calls: Vec<Option<u32>>,
    is_free: Vec<bool>,
}

impl Layout {
    pub fn new(text: &Text, plan: &Plan) -> Self {
        let mut layout =
            Self { landings: Vec::new(), calls: vec![None; plan.0.len()], is_free: vec![false; text.size()] };
        text.replaced.iter().for_each(|range| layout.is_free[indexes(range)].fill(true));
        let mut landings = Vec::new();
        // Backwards, so that where two landings are a byte apart, the later one gets its two bytes.
        for (block, extent) in text.blocks().rev().filter(|&(block, _)| plan.0[block].is_landing) {
            let at = text.offset(extent.start) as usize;
            let form = if layout.take(at..at + SHORT) { Form::Short(at) } else { Form::Cramped };
            layout.is_free[at] = false;
            landings.push(Landing { block, at, form });
        }
        landings.reverse();
        let mut long_calls = layout.place_calls(text, plan);
        for landing in &mut landings {
            if landing.form != Form::Cramped && layout.take(landing.at + SHORT..landing.at + LONG) {
                landing.form = Form::Long;
            }
        }
        for landing in landings.iter_mut().filter(|landing| matches!(landing.form, Form::Short(_))) {
            landing.form = layout.find_room(landing.at + SHORT, &mut long_calls).map_or(Form::Cramped, Form::Short);
        }
        for index in (1..landings.len()).rev() {
            let (at, next) = (landings[index - 1].at, &landings[index]);
            let distance = i8::from_le_bytes([next.form.first_byte()]);
            let onward = (at + SHORT).checked_add_signed(distance.into()).filter(|_| next.at == at + 1);
            if let Some(onward) = onward.filter(|&onward| layout.take(onward..onward + LONG)) {
                landings[index - 1].form = Form::Overlapped(onward);
            }
        }
        Self { landings, ..layout }
    }

    /// Gives the offset and the block of each direct call that was placed.
    fn place_calls(&mut self, text: &Text, plan: &Plan) -> Vec<(usize, usize)> {
        let mut long_calls = Vec::new();
        for (index, block) in text.blocks().filter(|(_, block)| block.exit.is_call()) {
            let size = match (block.exit, plan.0[index].carrier) {
                _ if text.callee_of(block).is_some() => LONG,
                (Exit::Call(target), _) if text.block_at(target).is_none() => continue,
                (_, None) => continue,
                (_, Some(carrier)) => through_register(true, carrier).len(),
            };
            let end = text.offset(block.end) as usize;
            if end >= size && self.take(end - size..end) {
                self.calls[index] = Some(narrow(end - size));
                long_calls.extend((size == LONG).then_some((end - size, index)));
            }
        }
        long_calls
    }

    /// Five bytes within reach of a short jump that ends at `from`. A call gives way if it must, since a trap costs more.
    fn find_room(&mut self, from: usize, long_calls: &mut [(usize, usize)]) -> Option<usize> {
        let mut nearby = (from..from + 128).chain((from.saturating_sub(128)..from).rev());
        nearby.find(|&at| self.take(at..at + LONG)).or_else(|| {
            let later = &long_calls[long_calls.partition_point(|&(at, _)| at + 128 < from)..];
            let mut reached = later.iter().take_while(|&&(at, _)| at < from + 128);
            reached.find(|&&(_, block)| self.calls[block].take().is_some()).map(|&(at, _)| at)
        })
    }

    fn take(&mut self, range: Range<usize>) -> bool {
        let bytes = self.is_free.get_mut(range).filter(|bytes| bytes.iter().all(|&is_free| is_free));
        bytes.map(|bytes| bytes.fill(false)).is_some()
    }

    /// Also gives the cramped landings, each with where it should lead.
    pub fn write(&self, text: &Text, plan: &Plan, places: &[Place]) -> (Relocatable, Vec<(u32, u32)>) {
        let mut stubs = Relocatable { bytes: vec![TRAP; text.size()], ..Relocatable::default() };
        let mut cramped = Vec::new();
        for &Landing { block, at, form } in &self.landings {
            let target = places[block].landing;
            stubs.bytes[at] = form.first_byte();
            match form {
                Form::Long => write_long(&mut stubs, at, JUMP, target),
                Form::Short(onward) => {
                    stubs.bytes[at + 1] = onward.wrapping_sub(at + SHORT).to_le_bytes()[0];
                    write_long(&mut stubs, onward, JUMP, target);
                }
                Form::Overlapped(onward) => write_long(&mut stubs, onward, JUMP, target),
                Form::Cramped => cramped.push((narrow(at), target)),
            }
        }
        for (index, block) in text.blocks() {
            let Some(at) = self.calls[index].map(|at| at as usize) else { continue };
            if let Some(callee) = text.callee_of(block) {
                write_long(&mut stubs, at, CALL, places[callee].called);
            } else if let Some(carrier) = plan.0[index].carrier {
                let call = through_register(true, carrier);
                stubs.bytes[at..][..call.len()].copy_from_slice(&call);
            }
        }
        (stubs, cramped)
    }
}

impl Form {
    fn first_byte(self) -> u8 {
        match self {
            Self::Long => JUMP,
            Self::Short(_) | Self::Overlapped(_) => SHORT_JUMP,
            Self::Cramped => TRAP,
        }
    }
}

fn write_long(stubs: &mut Relocatable, at: usize, opcode: u8, moved: u32) {
    stubs.bytes[at] = opcode;
    stubs.bytes[at + 1..at + LONG].copy_from_slice(&moved.wrapping_sub(narrow(at + LONG)).to_le_bytes());
    stubs.displacements.push(narrow(at + 1));
}
