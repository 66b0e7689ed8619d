#!/usr/bin/env bash
# Usage: fuzz/run.sh TARGET [SECONDS]. Fuzzes one of targets/. Those that read files start from small programs of our
# own. An input that fails is left in build/fuzz/.
set -euo pipefail
cd "$(dirname "$0")/.."

target=${1:?name one of fuzz/targets, such as loader}
seconds=${2:-60}
out=build/fuzz
triple=x86_64-unknown-linux-gnu

coverage=(level=4 inline-8bit-counters pc-table trace-compares)
RUSTFLAGS="-Cpasses=sancov-module ${coverage[*]/#/-Cllvm-args=-sanitizer-coverage-}" \
    CUSTOM_LIBFUZZER_PATH=$(clang-19 -print-file-name=libclang_rt.fuzzer-x86_64.a) \
    cargo build --release --manifest-path fuzz/Cargo.toml --target-dir "$out" --target "$triple" --bin "$target"

corpus=$out/corpus/$target
mkdir -p "$corpus"
if [[ $target == verifier ]]; then
    samples=crates/verify/tests/support
    gcc -shared -nostdlib -s -Iruntime -include "$samples/macros.S" "$samples/sample.S" \
        -Wl,-z,noseparate-code,-z,now -o "$corpus/private"
elif [[ $target != log ]]; then
    # Without padding, most changes hit something that is parsed.
    small=(-O2 -s -w -Itests/paths/Inputs "-Wl,-z,noseparate-code,-z,norelro")
    gcc "${small[@]}" crates/graph/tests/sample.c -o "$corpus/pie"
    gcc "${small[@]}" -fno-pie -no-pie tests/paths/ordinary/jumps.c -o "$corpus/fixed"
    gcc "${small[@]}" -shared -fPIC -Wl,-z,pack-relative-relocs crates/graph/tests/sample.c -o "$corpus/library"
    g++ "${small[@]}" tests/paths/ordinary/exceptions.cpp -o "$corpus/exceptions"
fi

"$out/$triple/release/$target" "$corpus" -max_total_time="$seconds" -timeout=10 -artifact_prefix="$out/"
