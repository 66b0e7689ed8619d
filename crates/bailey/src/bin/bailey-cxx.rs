//! A drop-in for `clang++`, installed as `bailey-c++`: Cargo does not allow that name.

fn main() -> std::process::ExitCode {
    bailey::driver::main("--driver-mode=g++")
}
