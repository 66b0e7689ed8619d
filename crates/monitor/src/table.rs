//! A sparse copy of an address space, in which every byte starts as zero. A child of fork shares its parent's pages.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use protocol::Span;

use crate::page_map::PageMap;

const PAGE_BYTES: usize = 4096;
const PAGE_SIZE: u64 = PAGE_BYTES as u64;
const WORD_BYTES: usize = 8;

/// How much memory the tables of a whole tree of processes may take.
#[derive(Debug)]
pub struct Budget {
    limit: u64,
    used: AtomicU64,
    peak: AtomicU64,
}

#[derive(Debug, PartialEq, Eq)]
pub struct OverBudget {
    pub limit: u64,
}

impl Budget {
    pub fn new(limit: u64) -> Arc<Self> {
        Arc::new(Self { limit, used: AtomicU64::new(0), peak: AtomicU64::new(0) })
    }

    pub fn peak(&self) -> u64 {
        self.peak.load(Relaxed)
    }

    #[cold]
    fn allocate(self: &Arc<Self>, bytes: &[u8; PAGE_BYTES]) -> Result<Box<Block>, OverBudget> {
        let grown = |used| Some(used + PAGE_SIZE).filter(|&total| total <= self.limit);
        let before = self.used.fetch_update(Relaxed, Relaxed, grown).map_err(|_| OverBudget { limit: self.limit })?;
        self.peak.fetch_max(before + PAGE_SIZE, Relaxed);
        Ok(Box::new(Block { bytes: *bytes, budget: Arc::clone(self) }))
    }
}

struct Block {
    bytes: [u8; PAGE_BYTES],
    budget: Arc<Budget>,
}

impl Drop for Block {
    fn drop(&mut self) {
        self.budget.used.fetch_sub(PAGE_SIZE, Relaxed);
    }
}

/// A page is shared only after a fork. With an `Arc` for every page, each write would cost an atomic operation.
enum Page {
    Own(Box<Block>),
    Shared(Arc<Block>),
}

impl Page {
    #[inline]
    fn bytes(&self) -> &[u8; PAGE_BYTES] {
        match self {
            Self::Own(block) => &block.bytes,
            Self::Shared(block) => &block.bytes,
        }
    }

    #[inline]
    fn bytes_mut(&mut self) -> Result<&mut [u8; PAGE_BYTES], OverBudget> {
        if let Self::Shared(block) = self {
            *self = Self::Own(block.budget.allocate(&block.bytes)?);
        }
        match self {
            Self::Own(block) => Ok(&mut block.bytes),
            Self::Shared(_) => unreachable!("the page has just been copied"),
        }
    }

    fn into_shared(self) -> Arc<Block> {
        match self {
            Self::Own(block) => Arc::from(block),
            Self::Shared(block) => block,
        }
    }
}

pub struct Table {
    pages: PageMap<Page>,
    budget: Arc<Budget>,
}

/// A page's number, and an offset within it.
#[inline]
fn split(address: u64) -> (u64, usize) {
    (address / PAGE_SIZE, usize::try_from(address % PAGE_SIZE).unwrap_or_default())
}

impl Table {
    pub fn new(budget: &Arc<Budget>) -> Self {
        Self { pages: Default::default(), budget: Arc::clone(budget) }
    }

    pub fn fork(&mut self) -> Self {
        let mut child = Self::new(&self.budget);
        for (number, page) in std::mem::take(&mut self.pages).into_entries() {
            let block = page.into_shared();
            child.pages.insert(number, Page::Shared(Arc::clone(&block)));
            self.pages.insert(number, Page::Shared(block));
        }
        child
    }

    /// The size is from 1 to 8.
    #[inline(always)]
    pub fn read(&self, address: u64, size: u8) -> u64 {
        let (number, offset) = split(address);
        let word = match self.pages.get(number).map(|page| page.bytes()[offset..].first_chunk()) {
            Some(Some(word)) => u64::from_le_bytes(*word),
            None if offset <= PAGE_BYTES - WORD_BYTES => 0,
            _ => self.read_across_pages(address),
        };
        word & (u64::MAX >> (64 - 8 * size))
    }

    #[inline(always)]
    pub fn write(&mut self, address: u64, size: u8, value: u64) -> Result<(), OverBudget> {
        let (number, offset) = split(address);
        if let Some(Page::Own(block)) = self.pages.get_mut(number) {
            if let Some(place) = block.bytes.get_mut(offset..offset + usize::from(size)) {
                place.copy_from_slice(&value.to_le_bytes()[..size.into()]);
                return Ok(());
            }
        }
        self.write_bytes(address, &value.to_le_bytes()[..size.into()])
    }

    /// Zeroes a range, and frees the pages that lie wholly in it.
    pub fn clear(&mut self, span: Span) -> Result<(), OverBudget> {
        let (mut address, end) = (span.address, span.address + span.size);
        while address < end {
            let (number, offset) = split(address);
            let size = usize::try_from(end - address).unwrap_or(PAGE_BYTES).min(PAGE_BYTES - offset);
            if size == PAGE_BYTES {
                self.pages.remove(number);
            } else if let Some(page) = self.pages.get_mut(number) {
                page.bytes_mut()?[offset..offset + size].fill(0);
            }
            address += size as u64;
        }
        Ok(())
    }

    #[cold]
    fn read_across_pages(&self, address: u64) -> u64 {
        u64::from_le_bytes(std::array::from_fn(|index| {
            let (number, offset) = split(address + index as u64);
            self.pages.get(number).map_or(0, |page| page.bytes()[offset])
        }))
    }

    #[cold]
    fn write_bytes(&mut self, address: u64, bytes: &[u8]) -> Result<(), OverBudget> {
        for (at, &byte) in (address..).zip(bytes) {
            let (number, offset) = split(at);
            if self.pages.get(number).is_none() {
                self.pages.insert(number, Page::Own(self.budget.allocate(&[0; PAGE_BYTES])?));
            }
            if let Some(page) = self.pages.get_mut(number) {
                page.bytes_mut()?[offset] = byte;
            }
        }
        Ok(())
    }
}
