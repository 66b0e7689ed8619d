#!/usr/bin/env bash
# Installs what this machine lacks for one job, and says so first.
#   setup.sh JOB             JOB names a list of Debian packages in scripts/packages/
#   setup.sh --kernel NAME   unpacks another of Debian's kernels for the emulator, such as linux-image-amd64
#   setup.sh --check         only says whether the toolchain can be built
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

as_root() {
    if ((EUID == 0)); then
        "$@"
    else
        command -v sudo >/dev/null || fail "run as root: $*"
        sudo "$@"
    fi
}

# One broken third-party source should not stop what follows, which fails clearly enough by itself.
update_package_lists() {
    as_root apt-get update -qq || true
}

install_missing() {
    local package missing=()
    for package in "$@"; do
        dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    command -v apt-get >/dev/null || fail "this is not Debian; install the equivalents of: ${missing[*]}"
    ((EUID == 0)) || command -v sudo >/dev/null || fail "run as root: apt-get install ${missing[*]}"
    echo "setup: installing with apt-get: ${missing[*]}"
    update_package_lists
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "${missing[@]}"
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

# Downloads, into the current folder, the kernel that a metapackage stands for today.
download_kernel() {
    local package
    package=$(apt-cache depends "$1" 2>/dev/null | sed -n 's/^ *Depends: \(linux-image-.*\)/\1/p' | head -1)
    [[ $package ]] && apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$package"
}

# The kernel is only ever booted in the emulator, so it is unpacked and not installed.
fetch_kernel() {
    [[ $1 =~ ^linux-image-[a-z0-9.+-]+$ ]] || fail "'$1' is not the name of a kernel package"
    local home=.cache/kernels/$1 partial
    [[ -d $home ]] && return 0
    command -v apt-get >/dev/null || fail "this is not Debian; unpack the kernel behind Debian's $1 in $home"
    echo "setup: downloading Debian's $1 (about 100 MB) to $home, for the emulator; it is not installed"
    partial=$home.partial
    rm -rf "$partial"
    mkdir -p "$partial"
    # The lists may be missing, or name a version that the mirror has since dropped.
    (cd "$partial" && { download_kernel "$1" || { update_package_lists && download_kernel "$1"; }; }) ||
        fail "cannot download $1; apt's sources must include Debian's security updates"
    dpkg-deb --extract "$partial"/*.deb "$partial"
    rm "$partial"/*.deb
    mv "$partial" "$home"
}

job=${1:?usage: setup.sh JOB}
if [[ $job == --kernel ]]; then
    fetch_kernel "${2:?usage: setup.sh --kernel NAME}"
    exit
fi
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
test) fetch_kernel linux-image-6.12-amd64 ;;
lint)
    rust_has_linters || use_debian_rust
    install_python_linters
    ;;
esac
