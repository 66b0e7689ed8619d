//! The kernel's version.

pub fn name() -> String {
    rustix::system::uname().release().to_string_lossy().into_owned()
}

/// A name that cannot be read is taken for a recent one.
pub fn is_at_least(wanted: (u32, u32)) -> bool {
    let name = name();
    let mut numbers = name.split(|character: char| !character.is_ascii_digit()).map(|number| number.parse().ok());
    numbers.next().flatten().zip(numbers.next().flatten()).is_none_or(|version| version >= wanted)
}
