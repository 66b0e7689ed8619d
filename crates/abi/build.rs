//! Writes a C program that prints the headers' contents as Rust, and runs it. The C compiler works out each value, so
//! Rust cannot read a header differently from C, and a definition that is no number or string stops the build.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const RUNTIME: &str = "../../runtime";

/// Each module's name, its header, and the prefix that its constants lose.
const MODULES: [(&str, &str, &str); 7] = [
    ("address_space", "abi/address_space.h", "BAILEY_"),
    ("gate", "abi/gate.h", "GATE_"),
    ("hardened", "abi/hardened.h", "BAILEY_"),
    ("interposed", "abi/interposed.h", "BAILEY_"),
    ("log", "abi/log.h", "LOG_"),
    ("monitor", "../include/bailey/monitor.h", "BAILEY_"),
    ("private", "abi/private.h", "BAILEY_"),
];

/// What no plain `#define` gives: a module, a constant's name, and its value in C.
const DERIVED: [(&str, &str, &str); 14] = [
    ("hardened", "PREFIX_BYTES", "sizeof(struct bailey_function_prefix)"),
    ("private", "PREFIX_BYTES", "sizeof(struct bailey_private_prefix)"),
    ("private", "THREAD_BYTES", "sizeof(struct bailey_private_thread)"),
    ("private", "UNIT_BYTES", "sizeof(struct bailey_private_unit)"),
    ("private", "UNIT_IMPORT_COUNT", "__builtin_offsetof(struct bailey_private_unit, import_count)"),
    ("private", "UNIT_IMPORTS", "__builtin_offsetof(struct bailey_private_unit, imports)"),
    ("private", "IMPORT_BYTES", "sizeof(struct bailey_private_import)"),
    ("private", "PORTAL_BYTES", "sizeof(struct bailey_portal)"),
    ("private", "PORTAL_ARGUMENT_BYTES", "sizeof(struct bailey_portal_argument)"),
    ("private", "PORTAL_PROTOTYPE_OFFSET", "offsetof(struct bailey_portal, prototype)"),
    ("private", "PORTAL_WORD_OFFSET", "offsetof(struct bailey_portal, word)"),
    ("private", "PORTAL_BUFFER_BYTES_OFFSET", "offsetof(struct bailey_portal, buffer_bytes)"),
    ("private", "PORTAL_ARGUMENT_COUNT_OFFSET", "offsetof(struct bailey_portal, argument_count)"),
    ("private", "TAKES_FIRST_FLOAT", "BAILEY_TAKES_FLOATS(1)"),
];

const PRINT_CONSTANTS: &str = r#"
#include <stddef.h>
#include <stdio.h>
static void text(const char *name, const char *value) { printf("pub const %s: &str = \"%s\";\n", name, value); }
static void number(const char *name, __int128 value) {
    printf(value < 0 ? "pub const %s: i64 = %lld;\n" : "pub const %s: u64 = %#llx;\n", name, (long long)value);
}
#define CONSTANT(name, value) _Generic((value), char *: text, default: number)(name, value);
"#;

const PRINT_SYSTEM_CALLS: &str = r#"
#include <stdio.h>
#define SYSTEM_CALL(name, ...) puts("Sysno::" #name " => const { &[" #__VA_ARGS__ "] },");
int main(void) {
    puts("match call {");
#include "abi/system_calls.def"
    puts("_ => &[] }");
}
"#;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={RUNTIME}/abi");
    let (mut includes, mut body) = (String::new(), String::new());
    for (module, header, prefix) in MODULES {
        println!("cargo::rerun-if-changed={RUNTIME}/{header}");
        writeln!(includes, "#include \"{header}\"")?;
        writeln!(body, "puts(\"pub mod {module} {{\");")?;
        let text = fs::read_to_string(Path::new(RUNTIME).join(header))?;
        let defined = text.lines().filter_map(defined_name).map(|name| (name.trim_start_matches(prefix), name));
        let derived = DERIVED.into_iter().filter(|row| row.0 == module).map(|(_, name, value)| (name, value));
        for (name, value) in defined.chain(derived) {
            writeln!(body, "CONSTANT(\"{name}\", {value})")?;
        }
        writeln!(body, "puts(\"}}\");")?;
    }
    generate("constants", &format!("{includes}{PRINT_CONSTANTS}int main(void) {{\n{body}}}\n"))?;
    generate("system_calls", PRINT_SYSTEM_CALLS)
}

/// None for an include guard, and for a macro with parameters.
fn defined_name(line: &str) -> Option<&str> {
    let (name, _value) = line.strip_prefix("#define ")?.split_once(' ')?;
    (!name.contains('(')).then_some(name)
}

/// Leaves what the program prints in NAME.rs. Rust links with `cc`, so wherever this runs there is one.
fn generate(name: &str, source: &str) -> Result<(), Box<dyn Error>> {
    let program = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?).join(name);
    fs::write(program.with_extension("c"), source)?;
    run(Command::new("cc").args(["-Werror", "-I", RUNTIME, "-o"]).arg(&program).arg(program.with_extension("c")))?;
    run(Command::new(&program).stdout(fs::File::create(program.with_extension("rs"))?))
}

fn run(command: &mut Command) -> Result<(), Box<dyn Error>> {
    let status = command.status().map_err(|error| format!("cannot run {command:?}: {error}"))?;
    if status.success() { Ok(()) } else { Err(format!("{command:?} failed: {status}").into()) }
}
