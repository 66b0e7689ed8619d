#!/usr/bin/env bash
# Installs what this machine lacks for one job, and says so first.
#   setup.sh JOB      JOB names a list of Debian packages in scripts/packages/
#   setup.sh --check  only says whether the toolchain can be built
set -euo pipefail
cd "$(dirname "$0")/.."

oldest_rust=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)

fail() {
    echo "setup: $*" >&2
    exit 1
}

rust_is_recent() {
    local version
    command -v cargo >/dev/null && version=$(rustc --version 2>/dev/null | cut -d' ' -f2) &&
        printf '%s\n' "$oldest_rust" "$version" | sort --check=quiet --version-sort
}

rust_has_linters() {
    cargo clippy --version >/dev/null 2>&1 && cargo fmt --version >/dev/null 2>&1
}

install_missing() {
    local package missing=() as_root=()
    for package in "$@"; do
        dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    command -v apt-get >/dev/null || fail "this is not Debian; install the equivalents of: ${missing[*]}"
    if ((EUID != 0)); then
        command -v sudo >/dev/null || fail "run as root: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    echo "setup: installing with apt-get: ${missing[*]}"
    # One broken third-party source should not stop the install, which fails clearly enough by itself.
    "${as_root[@]}" apt-get update -qq || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "${missing[@]}"
}

# The Makefile puts build/rust first on PATH, ahead of any older toolchain.
use_debian_rust() {
    install_missing rustc-web cargo-web rust-web-clippy rustfmt-web
    mkdir -p build/rust
    for tool in cargo rustc rustdoc cargo-clippy clippy-driver cargo-fmt rustfmt; do
        ln -sf "/usr/bin/$tool" build/rust/
    done
}

install_python_linters() {
    cmp --silent scripts/lint-requirements.txt build/lint-venv/requirements.txt && return 0
    echo "setup: installing ruff and mypy in build/lint-venv"
    /usr/bin/python3 -m venv build/lint-venv
    build/lint-venv/bin/pip install --quiet --requirement scripts/lint-requirements.txt
    cp scripts/lint-requirements.txt build/lint-venv/requirements.txt
}

job=${1:?usage: setup.sh JOB}
if [[ $job == --check ]]; then
    [[ -f /usr/lib/llvm-19/include/clang/AST/ASTConsumer.h && -x /usr/lib/llvm-19/bin/clang ]] &&
        command -v cmake >/dev/null && command -v ninja >/dev/null && rust_is_recent && exit 0
    fail "building needs Clang 19 with its headers, CMake, Ninja and Rust $oldest_rust; 'make setup' installs them"
fi

[[ -f scripts/packages/$job.txt ]] || fail "no list of packages for '$job' in scripts/packages"
mapfile -t packages <"scripts/packages/$job.txt"
install_missing "${packages[@]}"
case $job in
build) rust_is_recent || use_debian_rust ;;
lint)
    rust_has_linters || use_debian_rust
    install_python_linters
    ;;
esac
