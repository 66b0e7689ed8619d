//! The steps from a file to its blocks.

use binary::{Elf, Kind, Linking};

use crate::families::Families;
use crate::sweep::{Listing, Sweep};
use crate::targets::Search;
use crate::{Block, CODE_LIMIT, Code, Error, Exit, Function, Import};

const MOST_BYTES_OF_NAMES: usize = 64 << 20;

impl Code {
    pub fn recover(file: &Elf) -> Result<Self, Error> {
        if file.kind() == Kind::Object {
            return Err(Error::NotLinked);
        }
        let spans = file.code_spans()?;
        if spans.iter().map(|span| span.bytes.len() as u64).sum::<u64>() > CODE_LIMIT {
            return Err(Error::TooLarge);
        }
        let unwinding = file.unwinding()?;
        let mut linking = file.linking()?;
        linking.exports.extend(&unwinding.personalities);
        let imports = imports_of(&linking)?;

        let sweep = Sweep { imports: &imports, has_fixed_addresses: file.has_fixed_addresses() };
        let mut listing = sweep.run(&spans, &unwinding.extents);
        if listing.pieces.is_empty() {
            return Err(Error::NoCode);
        }
        let callees = listing.transfers.iter().filter_map(|transfer| transfer.exit.callee());
        let starts = in_order(callees.chain(linking.exports.iter().copied()));
        listing.split_at(&starts);

        let families = Families::find(&listing, &unwinding, &starts);
        let search = Search::run(file, &listing, &families, &linking)?;
        let mut handlers: Vec<_> = unwinding.landing_pads.into_iter().map(|pad| (pad.covers, pad.address)).collect();
        handlers.retain(|&(_, pad)| listing.is_instruction(pad));
        handlers.sort_by_key(|(covers, _)| covers.start);
        let functions = listing.pieces.iter().zip(&families.of_piece).map(|(piece, &family)| Function {
            start: piece.extent.start,
            end: piece.extent.end,
            family,
        });
        let mut code = Self {
            functions: functions.collect(),
            blocks: Vec::new(),
            entries: search.entries.clone(),
            landing_pads: in_order(handlers.iter().map(|&(_, pad)| pad)),
            imports,
            family_labels: Vec::new(),
            thunks: listing.thunks.clone(),
            handlers,
        };
        code.blocks = code.cut_blocks(&listing, &search);
        code.family_labels = search.labels;
        Ok(code)
    }

    fn cut_blocks(&self, listing: &Listing, search: &Search) -> Vec<Block> {
        let direct = listing.transfers.iter().filter_map(|transfer| transfer.exit.direct_target());
        let indirect = self.entries.iter().chain(search.labels.iter().flatten()).chain(&self.landing_pads).copied();
        let targets = direct.chain(indirect).filter(|&target| listing.is_instruction(target));
        let ends = self.functions.iter().map(|function| function.end);
        let cuts = in_order(targets.chain(ends).chain(listing.transfers.iter().map(|transfer| transfer.end)));

        let mut cuts = cuts.into_iter().peekable();
        let mut transfers = listing.transfers.iter().peekable();
        let mut blocks = Vec::with_capacity(cuts.len());
        for function in &self.functions {
            let mut start = function.start;
            while let Some(end) = cuts.next_if(|&cut| cut <= function.end) {
                if end <= start {
                    continue;
                }
                let (last, exit) = match transfers.next_if(|transfer| transfer.end == end) {
                    Some(transfer) => match transfer.exit {
                        Exit::JumpIndirect(guess) => (
                            transfer.address,
                            Exit::JumpIndirect(search.classify(transfer.address, guess, transfer.table)),
                        ),
                        exit => (transfer.address, exit),
                    },
                    None => {
                        ((start..end).rfind(|&address| listing.is_instruction(address)).unwrap_or(start), Exit::Next)
                    }
                };
                blocks.push(Block { start, last, end, exit });
                start = end;
            }
        }
        blocks
    }
}

fn imports_of(linking: &Linking) -> Result<Vec<Import>, Error> {
    if linking.imports.iter().map(|slot| slot.name.len()).sum::<usize>() > MOST_BYTES_OF_NAMES {
        return Err(Error::Overlapping);
    }
    let mut imports: Vec<_> = linking.imports.iter().map(Import::new).collect();
    imports.sort_by_key(|import| import.slot);
    Ok(imports)
}

fn in_order(addresses: impl Iterator<Item = u64>) -> Vec<u64> {
    let mut addresses: Vec<_> = addresses.collect();
    addresses.sort_unstable();
    addresses.dedup();
    addresses
}
