//! The `bailey` command.

use clap::Parser;

/// Hardens C and C++ programs. Build them with CC=bailey-cc and CXX=bailey-c++.
#[derive(Parser)]
#[command(name = "bailey", version, arg_required_else_help = true)]
struct CommandLine {}

fn main() {
    CommandLine::parse();
}
