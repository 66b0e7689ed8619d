//! Code that can be put at any distance from the other copy.

use std::io;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{indexes, narrow};

/// Code is relocated in pieces that stay in the processor's cache.
const PIECE_BYTES: u32 = 128 << 10;

/// Code with 32-bit displacements that lead to the other copy. They are right if both start at the same address.
#[derive(Default, Serialize, Deserialize)]
pub struct Relocatable {
    /// Only until it is finished.
    #[serde(skip)]
    pub bytes: Vec<u8>,
    pub size: u32,
    pub displacements: Vec<u32>,
    /// The least and the greatest of their values.
    pub extremes: (i32, i32),
}

impl Relocatable {
    /// Gives up the bytes, which are stored apart.
    pub fn finish(&mut self) -> Vec<u8> {
        self.size = narrow(self.bytes.len());
        self.displacements.sort_unstable();
        let values = self.displacements.iter().map(|&at| displacement(&self.bytes, at));
        self.extremes = values.fold((0, 0), |(least, most), value| (least.min(value), most.max(value)));
        std::mem::take(&mut self.bytes)
    }

    pub fn reaches(&self, distance: i64) -> bool {
        [self.extremes.0, self.extremes.1].iter().all(|&value| i32::try_from(i64::from(value) + distance).is_ok())
    }

    /// Passes on a range of the code, relocated, with the offset of each piece.
    pub fn relocate(
        &self,
        bytes: &[u8],
        range: &Range<u32>,
        distance: i64,
        mut write: impl FnMut(u32, &mut [u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut piece = Vec::new();
        for start in range.clone().step_by(PIECE_BYTES as usize) {
            let end = range.end.min(start + PIECE_BYTES);
            // With the whole of any displacement that lies across an edge.
            let wider = start.saturating_sub(3)..self.size.min(end + 3);
            bytes[indexes(&wider)].clone_into(&mut piece);
            let later = &self.displacements[self.displacements.partition_point(|&at| at < wider.start)..];
            for &at in later.iter().take_while(|&&at| at < end) {
                let value = i64::from(displacement(bytes, at)) + distance;
                piece[(at - wider.start) as usize..][..4].copy_from_slice(&value.to_le_bytes()[..4]);
            }
            write(start, &mut piece[indexes(&(start - wider.start..end - wider.start))])?;
        }
        Ok(())
    }
}

fn displacement(bytes: &[u8], at: u32) -> i32 {
    i32::from_le_bytes(*bytes[at as usize..].first_chunk().expect("a displacement has four bytes"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_displacement_may_lie_across_pieces() {
        for at in PIECE_BYTES - 4..=PIECE_BYTES {
            let bytes = vec![0; 2 * PIECE_BYTES as usize];
            let mut code = Relocatable { bytes, displacements: vec![at], ..Relocatable::default() };
            let (bytes, mut written) = (code.finish(), Vec::new());
            code.relocate(&bytes, &(0..code.size), -2, |_, piece| io::Write::write_all(&mut written, piece)).unwrap();
            assert_eq!((displacement(&written, at), written.len()), (-2, bytes.len()));
        }
    }
}
