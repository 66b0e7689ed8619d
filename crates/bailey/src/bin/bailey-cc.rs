//! A drop-in for `clang`.

fn main() -> std::process::ExitCode {
    bailey::driver::main(bailey::driver::Language::C)
}
