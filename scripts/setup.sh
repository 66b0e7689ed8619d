#!/usr/bin/env bash
# Installs what this machine lacks for one job, and says so first.
#   setup.sh JOB             JOB names a list of Debian packages in scripts/packages/
#   setup.sh --kernel NAME   unpacks another of Debian's kernels for the emulator, such as linux-image-amd64
#   setup.sh --newest-glibc  unpacks the glibc of Debian unstable, for lit's --param glibc=newest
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

libc_headers_version() {
    dpkg-query --show libc6-dev 2>/dev/null || true
}

install_missing() {
    local package headers missing=()
    for package in "$@"; do
        dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    command -v apt-get >/dev/null || fail "this is not Debian; install the equivalents of: ${missing[*]}"
    ((EUID == 0)) || command -v sudo >/dev/null || fail "run as root: apt-get install ${missing[*]}"
    echo "setup: installing with apt-get: ${missing[*]}"
    update_package_lists
    headers=$(libc_headers_version)
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "${missing[@]}"
    # Upgraded headers keep old times, so Ninja would go on with a precompiled header that Clang refuses.
    [[ $headers == "$(libc_headers_version)" ]] || rm -f build/plugin-*/CMakeFiles/plugin.dir/*.pch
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

# apt-get for Debian unstable alone. It keeps its state in the current folder, and runs none of the system's hooks.
unstable_apt() {
    apt-get -qq --config-file apt.conf -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=/dev/null \
        -o Dir::State::Lists="$PWD/lists" -o Dir::State::Status=/dev/null -o Dir::Cache="$PWD" \
        -o Acquire::Languages=none -o APT::Sandbox::User="$(id -un)" "$@"
}

debian_mirror() {
    # shellcheck disable=SC2016 # apt expands it
    apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p
}

# Only test programs are linked with it, so it is unpacked and not installed. Delete the folder to get a newer one.
fetch_newest_glibc() {
    local home=.cache/glibc-newest partial mirror package
    [[ -d $home ]] && return 0
    command -v apt-get >/dev/null || fail "this is not Debian; unpack Debian unstable's libc6 and libc6-dev in $home"
    install_missing debian-archive-keyring
    [[ $(debian_mirror) ]] || update_package_lists
    mirror=$(debian_mirror)
    [[ $mirror ]] || fail "apt's sources name no mirror of Debian"
    echo "setup: downloading Debian unstable's glibc (about 15 MB) to $home; it is not installed"
    partial=$home.partial
    rm -rf "$partial"
    mkdir -p "$partial/apt/lists/partial"
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror sid main" >"$partial/apt/sources.list"
    printf '#clear APT::Update::%s;\n' Pre-Invoke Post-Invoke Post-Invoke-Success >"$partial/apt/apt.conf"
    (cd "$partial/apt" && unstable_apt update && unstable_apt download libc6 libc6-dev) ||
        fail "cannot download libc6 and libc6-dev from Debian unstable; upgrade debian-archive-keyring if it is old"
    for package in "$partial"/apt/*.deb; do
        dpkg-deb --extract "$package" "$partial"
    done
    rm -r "$partial/apt"
    # These linker scripts name the installed libraries. Without a folder, the linker finds the ones beside them.
    sed -i -E 's|/[^ ]*/||g' "$partial"/usr/lib/x86_64-linux-gnu/{libc.so,libm.so,libm.a}
    mv "$partial" "$home"
}

job=${1:?usage: setup.sh JOB}
if [[ $job == --newest-glibc ]]; then
    fetch_newest_glibc
    exit
fi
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
