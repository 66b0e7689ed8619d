//! C++ symbols as their authors wrote them.

use std::fmt;

/// Back references let a short mangled name stand for gigabytes.
const LONGEST_NAME: usize = 1024;

/// The symbol as it is, if it is not a C++ one or would be too long.
pub fn demangled(symbol: &[u8]) -> String {
    let mut name = BoundedName(String::new());
    let is_demangled = symbol.starts_with(b"_Z")
        && cpp_demangle::Symbol::new(symbol)
            .is_ok_and(|symbol| symbol.structured_demangle(&mut name, &Default::default()).is_ok());
    if is_demangled { name.0 } else { String::from_utf8_lossy(symbol).into_owned() }
}

struct BoundedName(String);

impl fmt::Write for BoundedName {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() <= LONGEST_NAME { Ok(()) } else { Err(fmt::Error) }
    }
}
