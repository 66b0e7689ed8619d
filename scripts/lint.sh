#!/usr/bin/env bash
# Runs every formatter check, linter and type checker, with warnings as errors. `make lint` installs them.
set -euo pipefail
cd "$(dirname "$0")/.."

files() {
    git ls-files -z --cached --others --exclude-standard -- "$@"
}

tidy() {
    xargs -0 --no-run-if-empty --max-procs="$(nproc)" --max-args=1 "$@"
}

echo "lint: layers"
python3 scripts/check_layers.py compiler runtime

echo "lint: clang-format"
files '*.c' '*.h' '*.cpp' '*.hpp' | xargs -0 clang-format-19 --dry-run --Werror

echo "lint: rustfmt and clippy"
cargo fmt --check
cargo clippy --quiet --release --locked --all-targets --target-dir build/cargo -- -D warnings

echo "lint: shellcheck"
files '*.sh' .ci/run | xargs -0 shellcheck

echo "lint: ruff and mypy"
build/lint-venv/bin/ruff check --quiet --cache-dir build/ruff-cache
build/lint-venv/bin/ruff format --quiet --check --cache-dir build/ruff-cache
build/lint-venv/bin/mypy --no-error-summary --cache-dir build/mypy-cache

echo "lint: clang-tidy"
# Version 22 skips system headers, on which 19 spends most of a minute for each of the plugin's files. It cannot read
# the build's precompiled header.
files 'runtime/*.c' | tidy clang-tidy-22 --quiet --extra-arg=-fno-caret-diagnostics -p build/runtime
mkdir -p build/lint-plugin
sed 's/-Xclang -include-pch -Xclang [^ ]*//' build/plugin-19/compile_commands.json >build/lint-plugin/compile_commands.json
files 'compiler/*.cpp' | tidy clang-tidy-22 --quiet --extra-arg=-fno-caret-diagnostics -p build/lint-plugin
# Debian installs this LevelDB header under another name than the source tree has.
mkdir -p build/lint-include/helpers
ln -sfn /usr/include/leveldb/helpers build/lint-include/helpers/memenv
files '*.c' '*.cpp' ':!runtime' ':!compiler' | tidy scripts/tidy-program.sh
