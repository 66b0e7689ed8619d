//! Collapses the direct jumps between two recorded transfers into one edge, so that a check never explores a loop.
//!
//! Done ahead of time, this is quadratic in the size of an interpreter's loop. Few places ever lie on a path to a
//! sensitive call, so each is reduced when it is first met.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use crate::edges::reachable;
use crate::{Code, Exit};

/// The most edges that are remembered, which take about 8 MB.
const MOST_EDGES: usize = 1 << 20;

/// The edges that have been found so far, for one file.
#[derive(Default)]
pub struct Reduction {
    exits: HashMap<usize, Rc<[usize]>>,
    edges: usize,
}

impl Reduction {
    /// The blocks whose call, return or indirect jump can be the first after the start of a block. In order.
    pub fn exits(&mut self, code: &Code, block: usize) -> Rc<[usize]> {
        if self.edges > MOST_EDGES {
            *self = Self::default();
        }
        let exits = self.exits.entry(block).or_insert_with(|| {
            let is_direct = |exit| matches!(exit, Exit::Next | Exit::Jump(_) | Exit::Branch(_) | Exit::Stop);
            let reached = code.directly_reached(block).into_iter();
            let exits: Rc<[usize]> = reached.filter(|&index| !is_direct(code.blocks[index].exit)).collect();
            self.edges += exits.len() + 8;
            exits
        });
        Rc::clone(exits)
    }
}

impl Code {
    /// A block, and those that can follow it with no call, return or indirect jump.
    pub fn directly_reached(&self, block: usize) -> BTreeSet<usize> {
        reachable(vec![block], |next| self.successors(next))
    }
}
