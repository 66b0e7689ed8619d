//! Why a file has no graph.

/// Recovery takes about ten bytes of memory for each byte of code.
pub const CODE_LIMIT: u64 = 256 << 20;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] binary::Error),
    #[error("it is an object file, which has not been linked")]
    NotLinked,
    #[error("it has no code")]
    NoCode,
    #[error("it has more code than the limit of {} MiB", CODE_LIMIT >> 20)]
    TooLarge,
    #[error("its jump tables or imported names overlap too much to have come from a linker")]
    Overlapping,
    #[error("its stored graph is damaged")]
    Stored,
}
