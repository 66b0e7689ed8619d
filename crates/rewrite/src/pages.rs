//! A large buffer. It asks for huge pages, since faulting in small ones would take most of a warm start.

use std::io::{self, Read};
use std::ops::Deref;

use memmap2::{Advice, MmapMut};

pub const HUGE_PAGE_BYTES: u64 = 2 << 20;

pub struct Pages(MmapMut);

impl Pages {
    /// Fails if the input has fewer bytes.
    pub fn read(mut input: impl Read, size: u64) -> io::Result<Self> {
        let mut pages = MmapMut::map_anon(size.try_into().map_err(io::Error::other)?)?;
        if size >= HUGE_PAGE_BYTES {
            // A kernel may have none.
            let _ = pages.advise(Advice::HugePage);
        }
        input.read_exact(&mut pages).map(|()| Self(pages))
    }
}

impl Deref for Pages {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}
