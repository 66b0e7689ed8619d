//! Joins the parts of each function into a *family*. Compilers move cold code away, and give it an unwind entry of its
//! own.

use binary::Unwinding;

use crate::Exit;
use crate::sweep::Listing;

pub struct Families {
    /// For each piece, the index of one piece that stands for its family.
    pub of_piece: Vec<usize>,
    /// Whether each piece may be a part that is entered by jumps alone.
    pub is_part: Vec<bool>,
}

impl Families {
    /// `starts`, in order, are known to start whole functions.
    pub fn find(listing: &Listing, unwinding: &Unwinding, starts: &[u64]) -> Self {
        let count = listing.pieces.len();
        let mut families = Self { of_piece: (0..count).collect(), is_part: vec![false; count] };
        let mut join = |from: u64, to: u64| {
            let (Some(from), Some(part)) = (listing.piece_at(from), listing.piece_at(to)) else { return };
            if from != part && starts.binary_search(&to).is_err() {
                families.is_part[part] |= listing.pieces[part].extent.start == to;
                let (from, part) = (families.root(from), families.root(part));
                families.of_piece[part] = from;
            }
        };
        for transfer in &listing.transfers {
            if let Exit::Jump(target) | Exit::Branch(target) = transfer.exit {
                join(transfer.address, target);
            }
        }
        for pad in &unwinding.landing_pads {
            join(pad.covers.start, pad.address);
        }
        // A cold part may be reached only through a jump table. It is then known by its unwind entry, which follows its
        // function's, out of address order.
        for pair in unwinding.extents.windows(2).filter(|pair| pair[1].start < pair[0].start) {
            join(pair[0].start, pair[1].start);
        }
        for piece in 0..count {
            families.of_piece[piece] = families.root(piece);
        }
        families
    }

    fn root(&mut self, mut piece: usize) -> usize {
        while self.of_piece[piece] != piece {
            self.of_piece[piece] = self.of_piece[self.of_piece[piece]];
            piece = self.of_piece[piece];
        }
        piece
    }
}
