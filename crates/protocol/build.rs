//! Turns the runtime's `#define LOG_NAME value` lines into constants, so that the layout has one definition.

use std::path::Path;
use std::{env, fs, io};

const HEADER: &str = "../../runtime/abi/log.h";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={HEADER}");
    let constants: Vec<_> = fs::read_to_string(HEADER)?.lines().filter_map(constant).collect();
    let folder = env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    fs::write(Path::new(&folder).join("layout.rs"), constants.join("\n"))
}

fn constant(line: &str) -> Option<String> {
    let (name, rest) = line.strip_prefix("#define LOG_")?.split_once(' ')?;
    let value = rest.split("/*").next()?.trim().replace("LOG_", "");
    Some(format!("#[allow(unused_parens)] pub const {name}: u64 = {value};"))
}
