//! A drop-in for `clang`.

fn main() -> std::process::ExitCode {
    bailey::driver::main("--driver-mode=gcc")
}
